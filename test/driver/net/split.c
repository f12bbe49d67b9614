/* SPDX-License-Identifier: BSD-3-Clause */
/* Buffer split, on both drivers. */

#include <sys/mman.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define SPLIT (RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT | RTE_ETH_RX_OFFLOAD_SCATTER)
#define DESCRIPTORS 256
#define POOLS 3
#define MAX_PARTS 5
#define ROUNDS 30
#define BURST 8
#define PAGE 4096

struct split {
	uint16_t mtu;
	uint64_t offloads;
	uint16_t count;
	union rte_eth_rxseg parts[MAX_PARTS];
};

static int configure(const struct test_port *port, struct split *split)
{
	const struct rte_eth_conf conf = { .rxmode = { .mtu = split->mtu,
						       .offloads = split->offloads } };
	const struct rte_eth_rxconf rx = { .rx_seg = split->parts, .rx_nseg = split->count };

	assert_int_equal(rte_eth_dev_configure(port->id, 1, 1, &conf), 0);
	assert_int_equal(rte_eth_dev_set_mtu(port->id, split->mtu), 0);
	assert_int_equal(rte_eth_promiscuous_enable(port->id), 0);
	assert_int_equal(rte_eth_tx_queue_setup(port->id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL), 0);
	return rte_eth_rx_queue_setup(port->id, 0, DESCRIPTORS, SOCKET_ID_ANY, &rx, NULL);
}

/* Each segment has its part's pool, offset and length. The last pool gives whole buffers for more.
 */
static void check_segments(const struct split *split, const struct rte_mbuf *mbuf)
{
	for (unsigned int i = 0; mbuf; mbuf = mbuf->next, i++) {
		const struct rte_eth_rxseg_split *part =
			&split->parts[RTE_MIN(i, split->count - 1u)].split;
		const bool described = i < split->count;
		const uint32_t offset =
			(i ? 0 : RTE_PKTMBUF_HEADROOM) + (described ? part->offset : 0);
		const uint32_t length =
			described && part->length ? part->length : mbuf->buf_len - offset;

		assert_ptr_equal(mbuf->pool, part->mp);
		assert_int_equal(mbuf->data_off, offset);
		assert_in_range(mbuf->data_len, mbuf->next ? length : 1, length);
		assert_int_equal(!!RTE_MBUF_HAS_EXTBUF(mbuf),
				 rte_pktmbuf_priv_flags(part->mp) &
					 RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF);
	}
}

static void protect(const struct rte_pktmbuf_extmem *area, int rights)
{
	if (area)
		assert_int_equal(mprotect(area->buf_ptr, area->buf_len, rights), 0);
}

/* The CPU cannot touch `area`, if there is one, during any burst. The adapter is stepped outside.
 */
static void receive_frames(const struct test_port *port, const struct split *split, uint64_t seed,
			   const struct rte_pktmbuf_extmem *area)
{
	static struct test_frame frames[BURST];
	const uint64_t before = test_stats(port).ibytes;
	uint64_t bytes = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct rte_mbuf *packets[2 * BURST];
		uint16_t count = 0;

		for (int i = 0; i < BURST; i++) {
			const struct test_spec spec = test_spec_random(
				&seed, i % 2 ? 300 : split->mtu + RTE_ETHER_HDR_LEN);

			test_frame_build(&spec, &frames[i]);
			test_inject(port, &frames[i]);
			bytes += frames[i].length;
		}
		test_step();
		protect(area, PROT_NONE);
		for (int poll = 0; poll < 3; poll++)
			count += rte_eth_rx_burst(port->id, 0, packets + count, BURST);
		protect(area, PROT_READ | PROT_WRITE);
		assert_int_equal(count, BURST);
		for (int i = 0; i < BURST; i++) {
			test_assert_mbuf(packets[i], frames[i].bytes, frames[i].length);
			check_segments(split, packets[i]);
		}
		rte_pktmbuf_free_bulk(packets, BURST);
	}
	assert_int_equal(test_stats(port).ibytes - before, bytes);
}

static struct split random_split(uint64_t seed, struct rte_mempool *pools[POOLS])
{
	struct split split = { .mtu = test_random_in(&seed, 0, 2) ? 1500 : 9000,
			       .offloads = SPLIT,
			       .count = test_random_in(&seed, 1, MAX_PARTS) };

	for (unsigned int i = 0; i < split.count; i++) {
		struct rte_eth_rxseg_split *part = &split.parts[i].split;
		uint32_t room;

		part->mp = pools[test_random_in(&seed, 0, POOLS - 1)];
		part->offset = test_random_in(&seed, 0, 1) ? 0 : test_random_in(&seed, 1, 100);
		room = rte_pktmbuf_data_room_size(part->mp) - RTE_PKTMBUF_HEADROOM - part->offset;
		/* ethdev takes a length of 0 only with no offset and no headroom. */
		if (!i || part->offset || test_random_in(&seed, 0, 2))
			part->length = test_random_in(&seed, 14, i % 2 ? room : 100);
	}
	return split;
}

static void check_random_splits(bool stock, const char *args)
{
	struct rte_mempool *pools[POOLS] = { test_pool_create(1200, 700),
					     test_pool_create(1200, 1500),
					     test_pool_create(1200, RTE_MBUF_DEFAULT_BUF_SIZE) };
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ .stock = stock, .args = args });
	for (uint64_t seed = 0; seed < 25; seed++) {
		struct split split = random_split(seed, pools);

		assert_int_equal(configure(&port, &split), 0);
		test_port_start(&port);
		receive_frames(&port, &split, seed, NULL);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
	}
	assert_int_equal(rte_eth_dev_set_mtu(port.id, RTE_ETHER_MTU), 0);
	test_port_close(&port);
	for (int i = 0; i < POOLS; i++)
		test_pool_free(pools[i]);
}

TEST(random_lengths_and_pools_give_the_same_segments)
{
	check_random_splits(true, NULL);
	check_random_splits(false, NULL);
	check_random_splits(false, "rx_vec_en=0,mprq_en=1,rxqs_min_mprq=1");
}

static void check_untouched_payload(bool stock)
{
	const unsigned int mbufs = 512;
	struct rte_pktmbuf_extmem area = { .buf_len = (size_t)mbufs * 2048,
					   .buf_iova = RTE_BAD_IOVA,
					   .elt_size = 2048 };
	struct split split = { RTE_ETHER_MTU, SPLIT, 2, { { .split.length = 64 } } };
	struct test_port port;

	area.buf_ptr = mmap(NULL, area.buf_len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	assert_ptr_not_equal(area.buf_ptr, MAP_FAILED);
	assert_int_equal(rte_extmem_register(area.buf_ptr, area.buf_len, NULL, 0, PAGE), 0);
	split.parts[0].split.mp = test_pool_create(mbufs, 256);
	split.parts[1].split.mp = rte_pktmbuf_pool_create_extbuf("payload", mbufs, 32, 0, 2048,
								 SOCKET_ID_ANY, &area, 1);
	assert_non_null(split.parts[1].split.mp);
	test_port_probe(&port, &(struct test_setup){ .stock = stock });
	assert_int_equal(configure(&port, &split), 0);
	test_port_start(&port);
	receive_frames(&port, &split, 1, &area);
	protect(&area, PROT_NONE);
	test_port_close(&port);
	test_pool_free(split.parts[0].split.mp);
	test_pool_free(split.parts[1].split.mp);
	assert_int_equal(rte_extmem_unregister(area.buf_ptr, area.buf_len), 0);
	munmap(area.buf_ptr, area.buf_len);
}

TEST(the_cpu_does_not_touch_a_pinned_payload)
{
	check_untouched_payload(true);
	check_untouched_payload(false);
}

static struct split two_pools(struct test_port *port, uint64_t offloads)
{
	test_port_probe(port, &(struct test_setup){ 0 });
	port->pool = test_pool_create(400, 256);
	return (struct split){ RTE_ETHER_MTU,
			       offloads,
			       2,
			       { { .split = { .mp = port->pool, .length = 42 } },
				 { .split.mp = test_pool_create(400, 2048) } } };
}

TEST(two_segments_need_no_scatter_and_keep_the_usual_burst)
{
	struct rte_eth_burst_mode usual, mode;
	struct test_port port;
	struct split split;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_rx_burst_mode_get(port.id, 0, &usual), 0);
	test_port_close(&port);
	split = two_pools(&port, RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT | RTE_ETH_RX_OFFLOAD_KEEP_CRC);
	assert_int_equal(configure(&port, &split), 0);
	test_port_start(&port);
	assert_int_equal(rte_eth_rx_burst_mode_get(port.id, 0, &mode), 0);
	assert_string_equal(mode.info, usual.info);
	receive_frames(&port, &split, 1, NULL);
	test_port_close(&port);
	test_pool_free(split.parts[1].split.mp);
}

TEST(segments_that_cannot_serve_are_refused)
{
	struct test_port port;
	struct split split = two_pools(&port, RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT);

	split.parts[1].split.length = 1000;
	test_log_begin();
	assert_int_equal(configure(&port, &split), -ENOSPC);
	test_assert_logged("do not fit the 1042");
	split.offloads |= RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_TCP_LRO;
	test_log_begin();
	assert_int_equal(configure(&port, &split), -ENOTSUP);
	test_assert_logged("TCP_LRO, the first segment of RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT");
	test_port_close(&port);
	test_pool_free(split.parts[1].split.mp);
}

TEST(an_empty_payload_pool_or_an_error_loses_no_mbuf)
{
	static struct test_frame frame;
	struct rte_mbuf *hoard[400], *packets[4];
	struct test_port port;
	struct split split = two_pools(&port, SPLIT);
	struct rte_mempool *payload = split.parts[1].split.mp;
	unsigned int held = 0;

	assert_int_equal(configure(&port, &split), 0);
	assert_int_equal(rte_pktmbuf_alloc_bulk(payload, hoard, 300), 0);
	assert_int_equal(rte_eth_dev_start(port.id), -ENOBUFS);
	rte_pktmbuf_free_bulk(hoard, 300);
	assert_true(rte_mempool_full(payload) && rte_mempool_full(port.pool));
	test_port_start(&port);
	while ((hoard[held] = rte_pktmbuf_alloc(payload)))
		held++;
	test_frame_build(&(struct test_spec){ .length = 500 }, &frame);
	test_inject(&port, &frame);
	assert_int_equal(test_receive(&port, 0, packets, RTE_DIM(packets)), 1);
	test_assert_mbuf(packets[0], frame.bytes, frame.length);
	assert_int_not_equal(test_stats(&port).rx_nombuf, 0);
	rte_pktmbuf_free(packets[0]);
	rte_pktmbuf_free_bulk(hoard, held);
	receive_frames(&port, &split, 1, NULL);
	assert_int_equal(mlxk_sim_fault("rx", 1), 0);
	test_inject(&port, &frame);
	assert_int_equal(test_receive(&port, 0, packets, RTE_DIM(packets)), 0);
	assert_int_equal(test_stats(&port).ierrors, 1);
	receive_frames(&port, &split, 2, NULL);
	test_port_close(&port);
	test_pool_free(payload);
}

MLXK_TEST_SUITE(split_autotest, cmocka_unit_test(random_lengths_and_pools_give_the_same_segments),
		cmocka_unit_test(two_segments_need_no_scatter_and_keep_the_usual_burst),
		cmocka_unit_test(segments_that_cannot_serve_are_refused),
		cmocka_unit_test(an_empty_payload_pool_or_an_error_loses_no_mbuf),
		cmocka_unit_test(the_cpu_does_not_touch_a_pinned_payload))
