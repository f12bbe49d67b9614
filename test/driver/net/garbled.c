/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An adapter that reports wrong lengths, indexes, sizes of compressed runs and stride counts.
 * Frames may be lost or wrong then, but each lies within its buffers, and each mbuf comes back
 * once.
 */

#include "test/driver/net/paths.h"
#include "test/support/random.h"

#define LIVES 40
#define ROUNDS 12
#define BURST 48
#define LONGEST 1500

static struct test_frame frame;

static void restart(const struct test_port *port)
{
	assert_int_equal(rte_eth_dev_stop(port->id), 0);
	assert_true(rte_mempool_full(port->pool));
	test_port_start(port);
}

static void assert_within_buffers(const struct rte_mbuf *packet)
{
	static uint8_t copy[UINT16_MAX];
	uint32_t left = packet->pkt_len;

	for (const struct rte_mbuf *mbuf = packet; mbuf; mbuf = mbuf->next) {
		assert_in_range(mbuf->data_off + mbuf->data_len, 0, mbuf->buf_len);
		memcpy(copy, rte_pktmbuf_mtod(mbuf, void *), mbuf->data_len);
		left -= mbuf->data_len;
	}
	assert_int_equal(left, 0);
}

/* Returns how many packets had another length than was sent. */
static unsigned int receive_round(const struct test_port *port, uint32_t length, uint64_t *seed)
{
	struct rte_mbuf *packets[2 * BURST];
	unsigned int got, wrong = 0;

	test_frame_build(&(struct test_spec){ .length = length }, &frame);
	for (uint32_t i = test_random_in(seed, 1, BURST); i; i--)
		test_inject(port, &frame);
	got = test_receive(port, 0, packets, RTE_DIM(packets));
	assert_in_range(rte_eth_rx_queue_count(port->id, 0), 0, UINT16_MAX);
	for (unsigned int i = 0; i < got; i++) {
		assert_within_buffers(packets[i]);
		wrong += packets[i]->pkt_len != length;
	}
	rte_pktmbuf_free_bulk(packets, got);
	return wrong;
}

static void receive_lies(const struct path *path, struct test_setup setup, uint32_t longest)
{
	unsigned int wrong = 0;
	struct test_port port;
	uint64_t seed = 1;

	open_rx_path(&port, path, setup);
	assert_true(mlxk_sim_fault("garble:one_in", 4) >= 0);
	for (int life = 0; life < LIVES; life++) {
		for (int round = 0; round < ROUNDS; round++)
			wrong += receive_round(&port, test_random_in(&seed, 60, longest), &seed);
		restart(&port);
	}
	assert_int_equal(mlxk_sim_fault("garble", 0), 0);
	assert_int_not_equal(wrong, 0);
	assert_int_not_equal(test_stats(&port).ierrors, 0);
	assert_int_equal(receive_round(&port, longest, &seed), 0);
	test_port_close(&port);
}

TEST(received_packets_stay_within_their_buffers)
{
	static const struct path scatter = { VECTOR, "", 0, false };
	static const struct path mprq = { VECTOR " MPRQ", MPRQ, 0, false };
	const struct test_setup jumbo = { .mtu = 9000, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER };

	FOREACH_RX_PATH (path)
		receive_lies(path, (struct test_setup){ .descriptors = 64 }, LONGEST);
	receive_lies(&scatter, jumbo, jumbo.mtu);
	receive_lies(&mprq, jumbo, jumbo.mtu);
}

/* The test keeps a reference, so a packet that is freed twice shows. */
static void send_lies(const struct test_port *port, uint64_t *seed)
{
	struct rte_mbuf *kept[LIVES * BURST];
	unsigned int count = 0;

	for (int round = 0; round < LIVES; round++) {
		uint16_t offered = test_random_in(seed, 1, BURST), taken;

		for (uint16_t i = 0; i < offered; i++) {
			kept[count + i] = test_mbuf_of(port->pool, frame.bytes, frame.length, 0);
			rte_mbuf_refcnt_set(kept[count + i], 3);
		}
		taken = rte_eth_tx_burst(port->id, 0, kept + count, offered);
		rte_pktmbuf_free_bulk(kept + count + taken, offered - taken);
		count += offered;
		test_step();
	}
	assert_int_equal(rte_eth_dev_stop(port->id), 0);
	while (count--) {
		assert_int_equal(rte_mbuf_refcnt_read(kept[count]), 2);
		rte_mbuf_refcnt_set(kept[count], 1);
		rte_pktmbuf_free(kept[count]);
	}
}

TEST(sent_packets_are_freed_once)
{
	struct test_port port;
	uint64_t seed = 2;

	test_frame_build(&(struct test_spec){ .length = 100 }, &frame);
	FOREACH_TX_PATH (path) {
		if (path->offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)
			continue;
		open_tx_path(&port, path, (struct test_setup){ .mbufs = 2 * LIVES * BURST });
		assert_int_equal(mlxk_sim_route(port.wire, MLXK_SIM_DISCARD), 0);
		assert_true(mlxk_sim_fault("garble:one_in", 2) >= 0);
		test_log_begin();
		for (int life = 0; life < 3; life++) {
			send_lies(&port, &seed);
			test_port_start(&port);
		}
		test_assert_logged("Tx queue 0 failed");
		assert_int_equal(mlxk_sim_fault("garble", 0), 0);
		test_port_close(&port);
	}
}

MLXK_TEST_SUITE(garbled_autotest, cmocka_unit_test(received_packets_stay_within_their_buffers),
		cmocka_unit_test(sent_packets_are_freed_once))
