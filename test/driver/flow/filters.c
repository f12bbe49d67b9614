/* SPDX-License-Identifier: BSD-3-Clause */
/* Which frames the port takes by its addresses, modes and VLANs, and which stay the kernel's. */

#include "test/driver/flow/rig.h"

#define OTHER_MAC MAC(2, 0, 0, 0, 0, 7)

static struct test_port port;
static struct test_frame tagged;

TEST(only_its_own_traffic_by_default)
{
	steer_open(&port, 0);
	assert_queue(&port, 0, .destination = OWN_MAC);
	assert_queue(&port, 0, .destination = OWN_MAC, .vlan_tci = 9);
	assert_queue(&port, 0, .destination = BROADCAST, .ip.l3 = TEST_NOT_IP);
	assert_queue(&port, 0, .destination = MAC(0x33, 0x33, 0xff, 0, 0, 1), .ip.l3 = TEST_IPV6);
	assert_queue(&port, TO_KERNEL, .destination = OTHER_MAC);
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(5));
	assert_int_equal(steer_objects(&port, "flow_table"), 0);
	test_port_close(&port);
}

TEST(modes_change_while_running)
{
	steer_open(&port, 0);
	assert_int_equal(rte_eth_allmulticast_enable(port.id), 0);
	assert_queue(&port, 0, .destination = GROUP_MAC(5));
	assert_queue(&port, 0, .destination = BROADCAST);
	assert_queue(&port, TO_KERNEL, .destination = OTHER_MAC);
	assert_int_equal(rte_eth_promiscuous_enable(port.id), 0);
	assert_int_equal(rte_eth_allmulticast_disable(port.id), 0);
	assert_queue(&port, 0, .destination = GROUP_MAC(5));
	assert_queue(&port, 0, .destination = OTHER_MAC);
	assert_int_equal(rte_eth_promiscuous_disable(port.id), 0);
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(5));
	assert_queue(&port, TO_KERNEL, .destination = OTHER_MAC);
	assert_queue(&port, 0, .destination = OWN_MAC);
	test_port_close(&port);
}

TEST(a_multicast_address_added_before_start)
{
	const struct test_setup setup = { .not_promiscuous = true };

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &GROUP_MAC(5), 0), 0);
	test_port_start(&port);
	assert_queue(&port, 0, .destination = GROUP_MAC(5));
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(6));
	test_port_close(&port);
}

TEST(addresses_come_and_go)
{
	steer_open(&port, 0);
	for (unsigned int i = 1; i < port.info.max_mac_addrs; i++)
		assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &MAC(2, 1, 0, 0, 0, i), 0), 0);
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &OTHER_MAC, 0), -ENOSPC);
	assert_int_equal(rte_eth_dev_mac_addr_remove(port.id, &MAC(2, 1, 0, 0, 0, 9)), 0);
	assert_int_equal(rte_eth_dev_default_mac_addr_set(port.id, &OTHER_MAC), 0);
	for (int round = 0; round < 2; round++) {
		for (unsigned int i = 1; i < port.info.max_mac_addrs; i++)
			assert_queue(&port, i == 9 ? TO_KERNEL : 0,
				     .destination = MAC(2, 1, 0, 0, 0, i));
		assert_queue(&port, 0, .destination = OTHER_MAC);
		assert_queue(&port, TO_KERNEL, .destination = OWN_MAC);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		assert_int_equal(steer_objects(&port, "root_rule") + steer_objects(&port, "tir"),
				 0);
		test_port_start(&port);
	}
	test_port_close(&port);
}

TEST(the_multicast_list_is_replaced_whole)
{
	static struct rte_ether_addr too_many[513];
	struct rte_ether_addr list[] = { GROUP_MAC(1), GROUP_MAC(2), GROUP_MAC(2), GROUP_MAC(3) };

	steer_open(&port, 0);
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &GROUP_MAC(1), 0), 0);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, list, 3), 0);
	assert_queue(&port, 0, .destination = GROUP_MAC(2));
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(3));
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, list + 3, 1), 0);
	test_log_begin();
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &MAC(0), 1), -EINVAL);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, too_many, RTE_DIM(too_many)),
			 -ENOSPC);
	test_assert_logged("at most 512");
	assert_queue(&port, 0, .destination = GROUP_MAC(1));
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(2));
	assert_queue(&port, 0, .destination = GROUP_MAC(3));
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, NULL, 0), 0);
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(3));
	test_port_close(&port);
}

TEST(the_vlan_filter)
{
	steer_open(&port, 0);
	assert_int_equal(rte_eth_dev_set_vlan_offload(port.id, RTE_ETH_VLAN_FILTER_OFFLOAD), 0);
	assert_queue(&port, 0, .destination = OWN_MAC, .vlan_tci = 9);
	assert_int_equal(rte_eth_dev_vlan_filter(port.id, 5, 1), 0);
	assert_int_equal(rte_eth_dev_vlan_filter(port.id, 4095, 1), 0);
	assert_queue(&port, 0, .destination = OWN_MAC, .vlan_tci = 0xe005);
	assert_queue(&port, 0, .destination = BROADCAST, .vlan_tci = 4095);
	assert_queue(&port, 0, .destination = OWN_MAC);
	assert_queue(&port, TO_KERNEL, .destination = OWN_MAC, .vlan_tci = 9);
	assert_queue(&port, TO_KERNEL, .destination = BROADCAST, .vlan_tci = 9);
	assert_queue(&port, TO_KERNEL, .destination = OWN_MAC, .outer_vlan_tci = 9, .vlan_tci = 5);
	assert_queue(&port, TO_KERNEL, .destination = OTHER_MAC, .vlan_tci = 5);
	assert_int_equal(rte_eth_dev_vlan_filter(port.id, 5, 0), 0);
	assert_queue(&port, TO_KERNEL, .destination = OWN_MAC, .vlan_tci = 5);
	assert_int_equal(rte_eth_dev_set_vlan_offload(port.id, 0), 0);
	assert_queue(&port, 0, .destination = OWN_MAC, .vlan_tci = 5);
	test_port_close(&port);
}

TEST(a_change_leaves_the_other_filters_alone)
{
	uint64_t commands;

	steer_open(&port, 0);
	assert_int_equal(rte_eth_dev_set_vlan_offload(port.id, RTE_ETH_VLAN_FILTER_OFFLOAD), 0);
	for (uint16_t id = 1; id <= 200; id++)
		assert_int_equal(rte_eth_dev_vlan_filter(port.id, id, 1), 0);
	commands = test_adapter_counter(&port, "commands");
	assert_int_equal(rte_eth_dev_vlan_filter(port.id, 201, 1), 0);
	/* The port's address, broadcast and IPv6 multicast. */
	assert_int_equal(test_adapter_counter(&port, "commands") - commands, 3);
	test_port_close(&port);
}

TEST(stripping_changes_while_running)
{
	static struct test_frame frame;

	steer_open(&port, 0);
	test_frame_build(FRAME(.destination = OWN_MAC, .vlan_tci = 5, .length = 100), &frame);
	for (int on = 1; on >= 0; on--) {
		struct rte_mbuf *packet;

		assert_int_equal(
			rte_eth_dev_set_vlan_offload(port.id, on ? RTE_ETH_VLAN_STRIP_OFFLOAD : 0),
			0);
		packet = test_receive_one(&port, 0, &frame);
		assert_int_equal(packet->pkt_len, on ? 96 : 100);
		assert_int_equal(!!(packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED), on);
		rte_pktmbuf_free(packet);
	}
	test_port_close(&port);
}

static void fail_queue(void)
{
	assert_int_equal(mlxk_sim_fault("rx", 1), 0);
	test_frame_build(FRAME(.destination = OWN_MAC), &tagged);
	test_inject(&port, &tagged);
	test_step();
}

static bool strips(void)
{
	struct rte_mbuf *packet;
	bool stripped;

	assert_int_equal(test_receive(&port, 0, &packet, 1), 0); /* A failed queue restarts. */
	test_frame_build(FRAME(.destination = OWN_MAC, .vlan_tci = 5), &tagged);
	packet = test_receive_one(&port, 0, &tagged);
	stripped = packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED;
	rte_pktmbuf_free(packet);
	return stripped;
}

TEST(stripping_changes_on_a_queue_that_has_failed)
{
	steer_open(&port, 0);
	fail_queue();
	assert_int_equal(rte_eth_dev_set_vlan_offload(port.id, RTE_ETH_VLAN_STRIP_OFFLOAD), 0);
	assert_true(strips());
	/* A new configuration without the offload ends it, also on the queues that it keeps. */
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &(struct rte_eth_conf){ 0 }), 0);
	test_port_start(&port);
	assert_false(strips());
	test_port_close(&port);
}

TEST(a_refused_change_of_stripping_changes_no_queue)
{
	struct rte_eth_rxq_info info;

	steer_open(&port, 0);
	assert_int_equal(rte_eth_dev_set_vlan_strip_on_queue(port.id, 0, 1), 0);
	assert_int_equal(mlxk_sim_fault("cmd", 3), 0);
	assert_int_equal(rte_eth_dev_set_vlan_offload(port.id, RTE_ETH_VLAN_STRIP_OFFLOAD), -EIO);
	assert_true(strips());

	/* The change is made at the start, which then fails as a whole. */
	assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_set_vlan_strip_on_queue(port.id, 0, 0), 0);
	assert_int_equal(mlxk_sim_fault("cmd", 2), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), -EIO);
	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &info), 0);
	assert_int_equal(info.queue_state, RTE_ETH_QUEUE_STATE_STOPPED);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
	assert_false(strips());
	test_port_close(&port);
}

TEST(a_restart_by_hand_ends_the_wait_after_a_failed_one)
{
	struct rte_mbuf *packet;

	steer_open(&port, 0);
	fail_queue();
	assert_int_equal(mlxk_sim_fault("cmd", 1), 0);
	assert_int_equal(test_receive(&port, 0, &packet, 1), 0);
	assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
	fail_queue();
	assert_false(strips());
	test_port_close(&port);
}

MLXK_TEST_SUITE(filters_autotest, cmocka_unit_test(only_its_own_traffic_by_default),
		cmocka_unit_test(modes_change_while_running),
		cmocka_unit_test(a_multicast_address_added_before_start),
		cmocka_unit_test(addresses_come_and_go),
		cmocka_unit_test(the_multicast_list_is_replaced_whole),
		cmocka_unit_test(the_vlan_filter),
		cmocka_unit_test(a_change_leaves_the_other_filters_alone),
		cmocka_unit_test(stripping_changes_while_running),
		cmocka_unit_test(stripping_changes_on_a_queue_that_has_failed),
		cmocka_unit_test(a_refused_change_of_stripping_changes_no_queue),
		cmocka_unit_test(a_restart_by_hand_ends_the_wait_after_a_failed_one))

/* On an untrusted virtual function, the adapter's switch lets through only what was asked for. */
TEST(a_virtual_function_gets_its_added_addresses)
{
	steer_open(&port, RSS_PLAIN_TYPES);
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &OTHER_MAC, 0), 0);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &GROUP_MAC(5), 1), 0);
	assert_queue(&port, 0, .destination = OWN_MAC);
	assert_queue(&port, 0, .destination = OTHER_MAC);
	assert_queue(&port, 0, .destination = GROUP_MAC(5));
	assert_int_equal(rte_eth_promiscuous_enable(port.id), 0);
	assert_true(steer_fate(&port, FRAME(.destination = MAC(2, 0, 0, 0, 0, 8))).queue < 0);
	test_port_close(&port);
}

TEST(the_root_table_takes_what_it_keeps_in_order)
{
	struct rte_flow_error error;

	steer_open(&port, 0);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &GROUP_MAC(5), 1), 0);
	steer_rule(&port, ATTR(.priority = 3), UDP_PATTERN(53), ACTIONS(QUEUE(1)));
	assert_queue(&port, 1, .destination = OWN_MAC, .destination_port = 53);
	assert_null(rte_flow_create(port.id, ATTR(.priority = 4), UDP_PATTERN(54),
				    ACTIONS(QUEUE(1)), &error));
	assert_int_equal(error.type, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY);
	assert_null(rte_flow_create(port.id, ATTR(.group = 1), UDP_PATTERN(54), ACTIONS(QUEUE(1)),
				    &error));
	assert_int_equal(error.type, RTE_FLOW_ERROR_TYPE_ATTR_GROUP);
	assert_int_equal(
		rte_flow_validate(port.id, ATTR(), UDP_PATTERN(54), ACTIONS(JUMP(1)), &error),
		-ENOTSUP);
	assert_int_equal(error.type, RTE_FLOW_ERROR_TYPE_ACTION_CONF);

	/* First the filter for that address is in the way, then the rule on port 53. */
	assert_null(rte_flow_create(port.id, ATTR(.priority = 3), PATTERN(TO_MAC(GROUP_MAC(5))),
				    ACTIONS(QUEUE(2)), &error));
	assert_non_null(strstr(error.message, "multicast"));
	assert_int_equal(rte_flow_isolate(port.id, 1, NULL), 0);
	assert_null(rte_flow_create(port.id, ATTR(), PATTERN(TO_MAC(GROUP_MAC(5))),
				    ACTIONS(QUEUE(2)), &error));
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	steer_rule(&port, ATTR(), PATTERN(TO_MAC(GROUP_MAC(5))), ACTIONS(QUEUE(2)));
	assert_null(rte_flow_create(port.id, ATTR(.priority = 1), UDP_PATTERN(53),
				    ACTIONS(QUEUE(1)), &error));
	/* Promiscuous mode is a filter that the kernel would try first. */
	assert_int_equal(rte_eth_promiscuous_enable(port.id), 0);
	assert_int_equal(rte_flow_isolate(port.id, 0, NULL), -ENOTSUP);
	assert_queue(&port, 2, .destination = GROUP_MAC(5), .destination_port = 53);
	test_port_close(&port);
}

MLXK_TEST_SUITE(untrusted_vf_autotest,
		cmocka_unit_test(a_virtual_function_gets_its_added_addresses),
		cmocka_unit_test(the_root_table_takes_what_it_keeps_in_order))
