/* SPDX-License-Identifier: BSD-3-Clause */
/* Settings that are rare, or harmless alone and not together. */

#include <rte_flow.h>

#include "common/prm/layout.h"
#include "drivers/net/rx/rxq.h"
#include "test/driver/net/paths.h"

static struct test_frame frame;

static const struct test_frame *numbered(unsigned int number, uint32_t length)
{
	test_frame_build(&(struct test_spec){ .length = length, .payload_seed = number }, &frame);
	return &frame;
}

/* The tags of this burst add up to 2^32. */
TEST(marks_survive_a_long_burst)
{
	enum {
		BURST = 512,
		MARK = (1 << 23) - 1
	};
	const struct rte_flow_item pattern[] = { { .type = RTE_FLOW_ITEM_TYPE_ETH }, { 0 } };
	const struct rte_flow_action actions[] = {
		{ RTE_FLOW_ACTION_TYPE_MARK, &(struct rte_flow_action_mark){ MARK } },
		{ RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){ 0 } },
		{ 0 },
	};
	static struct rte_mbuf *packets[BURST];
	struct test_port port;

	assert_int_equal(mlxk_sim_set("compression=never"), 0);
	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .descriptors = 2 * BURST });
		assert_non_null(rte_flow_create(port.id, &(struct rte_flow_attr){ .ingress = 1 },
						pattern, actions, NULL));
		for (unsigned int i = 0; i < BURST; i++)
			test_inject(&port, numbered(i, 60));
		test_step();
		assert_int_equal(rte_eth_rx_burst(port.id, 0, packets, BURST), BURST);
		for (unsigned int i = 0; i < BURST; i++) {
			assert_true(packets[i]->ol_flags & RTE_MBUF_F_RX_FDIR_ID);
			assert_int_equal(packets[i]->hash.fdir.hi, MARK);
		}
		rte_pktmbuf_free_bulk(packets, BURST);
		test_port_close(&port);
	}
	assert_int_equal(mlxk_sim_set("compression=mixed"), 0);
}

TEST(the_longest_chain_leaves_beside_any_inline_minimum)
{
	static const char *const args[] = { "txq_inline_min=284", "txq_inline_min=287",
					    "txq_inline_min=65535" };
	struct test_port port;

	for (unsigned int i = 0; i < RTE_DIM(args); i++) {
		const struct test_spec tagged = { .length = 1204, .vlan_tci = 5 };
		struct rte_mbuf *packet;

		test_port_open(&port, &(struct test_setup){
					      .args = args[i],
					      .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS |
							     RTE_ETH_TX_OFFLOAD_VLAN_INSERT });
		packet = test_mbuf_of(port.pool, numbered(0, 1200)->bytes, 1200, 30);
		packet->ol_flags = RTE_MBUF_F_TX_VLAN;
		packet->vlan_tci = tagged.vlan_tci;
		assert_int_equal(packet->nb_segs, port.info.tx_desc_lim.nb_seg_max);
		assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), 1);
		test_send(&port, 0, &packet, 1);
		test_frame_build(&tagged, &frame);
		test_assert_sent(&port, frame.bytes, frame.length);
		test_port_close(&port);
	}
}

/* As any driver's fast free does, with no look at the mbuf. */
TEST(mprq_packets_may_go_straight_back_to_their_pool)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = MPRQ ",mprq_max_memcpy_len=0" });
	for (unsigned int i = 0; i < 300; i++) {
		struct rte_mbuf *packet = test_receive_one(&port, 0, numbered(i, 60 + i * 4));

		test_assert_mbuf(packet, frame.bytes, frame.length);
		assert_true(RTE_MBUF_DIRECT(packet));
		assert_ptr_equal(packet->buf_addr, rte_mbuf_to_baddr(packet));
		assert_ptr_equal(packet->pool, port.pool);
		rte_mempool_put(port.pool, packet);
	}
	test_port_close(&port);
}

/* testpmd turns fast free on wherever it is offered, and then forwards between any two ports. */
TEST(a_port_with_fast_free_forwards_for_an_mprq_port_that_came_later)
{
	struct rte_mbuf *packets[64];
	struct test_port in, out;

	test_port_open(&out,
		       &(struct test_setup){ .device = 1,
					     .tx_offloads = RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE });
	test_port_open(&in, &(struct test_setup){ .args = MPRQ, .rx_pool = out.pool });
	for (unsigned int round = 0; round < 40; round++) {
		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			test_inject(&in, numbered(round + i, 1000));
		assert_int_equal(test_receive(&in, 0, packets, RTE_DIM(packets)), RTE_DIM(packets));
		test_send(&out, 0, packets, RTE_DIM(packets));
		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			test_assert_sent(&out, numbered(round + i, 1000)->bytes, 1000);
	}
	test_port_close(&in);
	for (unsigned int i = 0; i < out.pool->size; i++) {
		packets[0] = test_receive_one(&out, 0, numbered(i, 500));
		test_assert_mbuf(packets[0], frame.bytes, 500);
		rte_pktmbuf_free(packets[0]);
	}
	test_port_close(&out);
}

/* As with every working driver, the record and the doorbell then name the same index. */
TEST(arming_publishes_what_has_been_read)
{
	struct test_port port;

	FOREACH_RX_PATH (path) {
		const struct mlxk_rxq *rxq;

		open_rx_path(&port, path, (struct test_setup){ .rx_interrupts = true });
		rxq = rte_eth_devices[port.id].data->rx_queues[0];
		for (unsigned int i = 0; i < 3; i++)
			rte_pktmbuf_free(test_receive_one(&port, 0, numbered(i, 60)));
		assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, 0), 0);
		assert_int_equal(rte_be_to_cpu_32(rxq->cq_record->consumer), 3);
		test_port_close(&port);
	}
}

static unsigned int inline_mode_of_sq(bool stock)
{
	uint8_t context[MLXK_SIZE(sqc)];
	struct test_port port;
	uint32_t id = 0;

	test_port_open(&port, &(struct test_setup){ .stock = stock });
	assert_int_equal(mlxk_sim_objects(port.wire, "sq", &id, 1), 1);
	assert_true(mlxk_sim_context(port.wire, "sq", id, context, sizeof(context)) > 0);
	test_port_close(&port);
	return MLXK_GET(sqc, context, min_wqe_inline_mode);
}

TEST(an_sq_names_its_inline_mode_as_the_stock_drivers_does)
{
	assert_int_equal(inline_mode_of_sq(false), inline_mode_of_sq(true));
}

TEST(a_missing_right_is_named)
{
	const struct test_setup setup = { 0 };
	struct test_port port;

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	test_log_begin();
	assert_int_equal(rte_eth_dev_start(port.id), -EINVAL);
	test_assert_logged("takes CAP_NET_RAW");
	test_port_close(&port);
}

MLXK_TEST_SUITE(no_net_raw_autotest, cmocka_unit_test(a_missing_right_is_named))
MLXK_TEST_SUITE(corners_autotest, cmocka_unit_test(marks_survive_a_long_burst),
		cmocka_unit_test(the_longest_chain_leaves_beside_any_inline_minimum),
		cmocka_unit_test(mprq_packets_may_go_straight_back_to_their_pool),
		cmocka_unit_test(a_port_with_fast_free_forwards_for_an_mprq_port_that_came_later),
		cmocka_unit_test(arming_publishes_what_has_been_read))
MLXK_TEST_SUITE(inline_mode_autotest,
		cmocka_unit_test(an_sq_names_its_inline_mode_as_the_stock_drivers_does))
