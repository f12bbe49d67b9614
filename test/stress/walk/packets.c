/* SPDX-License-Identifier: BSD-3-Clause */
/* The pools, the frames that the walk makes up, and the packets that it holds on to. */

#include <rte_hash_crc.h>

#include "test/stress/walk/walk.h"

#define SMALL_BUFFER_BYTES 704
#define MAX_HELD 64

struct rte_mempool *walk_pools[WALK_POOLS];

static struct {
	struct rte_mbuf *packet;
	uint32_t sum;
} held[MAX_HELD];
static unsigned int held_count;

void walk_pools_create(void)
{
	for (int i = 0; i < WALK_POOLS; i++)
		walk_pools[i] = test_pool_create(WALK_MBUFS, i == WALK_POOL_RX_SMALL ?
								     SMALL_BUFFER_BYTES :
								     RTE_MBUF_DEFAULT_BUF_SIZE);
}

void walk_check_pools(void)
{
	for (int pool = 0; pool < WALK_POOLS; pool++) {
		unsigned int ours = 0;

		for (unsigned int i = 0; i < held_count; i++)
			ours += held[i].packet->pool == walk_pools[pool] ? held[i].packet->nb_segs :
									   0;
		assert_int_equal(rte_mempool_avail_count(walk_pools[pool]) + ours, WALK_MBUFS);
	}
}

uint32_t walk_sum(const void *bytes, uint32_t length)
{
	return rte_hash_crc(bytes, length, length);
}

uint32_t walk_sum_mbuf(const struct rte_mbuf *packet)
{
	static uint8_t copy[TEST_FRAME_MAX_BYTES];
	const char *reason = NULL;

	if (rte_mbuf_check(packet, 1, &reason))
		fail_msg("bad mbuf: %s", reason);
	assert_in_range(packet->pkt_len, RTE_ETHER_HDR_LEN, sizeof(copy));
	return walk_sum(rte_pktmbuf_read(packet, 0, packet->pkt_len, copy), packet->pkt_len);
}

struct test_spec walk_any_frame(void)
{
	const uint32_t longest = walk.mtu + WALK_FRAME_OVERHEAD;
	struct test_spec spec = test_spec_random(&walk.random, ONE_IN(4) ? longest : 200);

	if (ONE_IN(32))
		spec.length = longest + PICK(0, 2) - 1;
	spec.destination = walk_any_address();
	if (spec.vlan_tci)
		spec.vlan_tci = (spec.vlan_tci & ~RTE_ETHER_MAX_VLAN_ID) | PICK(1, WALK_VLANS);
	if (ONE_IN(2))
		spec.destination_port = WALK_FIRST_UDP_PORT + PICK(0, WALK_UDP_PORTS - 1);
	return spec;
}

void walk_hold(struct rte_mbuf *packet, uint32_t sum)
{
	if (held_count == MAX_HELD || ONE_IN(2)) {
		rte_pktmbuf_free(packet);
		return;
	}
	held[held_count].packet = packet;
	held[held_count++].sum = sum;
}

struct rte_mbuf *walk_take_held(void)
{
	unsigned int i = held_count ? PICK(0, held_count - 1) : 0;
	struct rte_mbuf *packet = held[i].packet;

	if (!held_count)
		return NULL;
	assert_int_equal(walk_sum_mbuf(packet), held[i].sum);
	held[i] = held[--held_count];
	return packet;
}

void walk_free_held(void)
{
	while (held_count)
		rte_pktmbuf_free(walk_take_held());
}
