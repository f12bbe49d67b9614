/* SPDX-License-Identifier: BSD-3-Clause */
/* The MTU, and configurations past a limit: each names the limit and leaves the port as it was. */

#include "test/driver/control/outside.h"

static const struct test_setup jumbo = { .mtu = 9000,
					 .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
					 .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS };

static void assert_mtus(const struct test_port *port, uint16_t ours, uint16_t kernels)
{
	char command[64];
	uint16_t mtu;

	assert_int_equal(rte_eth_dev_get_mtu(port->id, &mtu), 0);
	assert_int_equal(mtu, ours);
	snprintf(command, sizeof(command), "ip link show $IF | grep -q 'mtu %u '", kernels);
	assert_true(test_shell(port->wire, command));
}

static void assert_limit_logged(unsigned int limit)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", limit);
	test_assert_logged(text);
}

TEST(configure_alone_sets_the_mtu)
{
	struct test_port port;

	test_port_open(&port, &jumbo);
	assert_mtus(&port, 9000, 9000);
	test_forward(&port, NULL, 8000);
	test_port_close(&port);
}

TEST(the_interface_gives_the_first_mtu_and_the_limits)
{
	for (int stock = 0; stock <= 1; stock++) {
		struct test_port port;

		assert_true(test_shell(0, "ip link set $IF mtu 4000"));
		test_port_probe(&port, &(struct test_setup){ .stock = stock });
		assert_mtus(&port, 4000, 4000);
		assert_int_equal(port.info.min_mtu, 68);
		assert_int_equal(port.info.max_mtu, 9978);
		test_port_configure(&port, &jumbo);
		assert_int_equal(rte_eth_dev_set_mtu(port.id, port.info.max_mtu), 0);
		test_log_begin();
		assert_int_equal(rte_eth_dev_set_mtu(port.id, port.info.max_mtu + 1), -EINVAL);
		assert_limit_logged(port.info.max_mtu);
		assert_mtus(&port, port.info.max_mtu, port.info.max_mtu);
		test_port_start(&port);
		test_forward(&port, NULL, port.info.max_mtu + RTE_ETHER_HDR_LEN);
		test_port_close(&port);
	}
}

TEST(a_running_port_takes_an_mtu_past_its_buffers_with_a_warning)
{
	const uint16_t most = RTE_MBUF_DEFAULT_DATAROOM - RTE_ETHER_HDR_LEN - RTE_VLAN_HLEN;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_dev_set_mtu(port.id, most), 0);
	test_log_begin();
	assert_int_equal(rte_eth_dev_set_mtu(port.id, 9000), 0);
	assert_limit_logged(most);
	assert_mtus(&port, 9000, 9000);
	test_forward(&port, NULL, most + RTE_ETHER_HDR_LEN);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_log_begin();
	test_port_start(&port);
	assert_limit_logged(most);
	test_forward(&port, NULL, most + RTE_ETHER_HDR_LEN);
	test_port_close(&port);
}

TEST(an_mtu_lowered_from_outside_is_reported_at_start)
{
	struct test_port port;

	test_port_probe(&port, &jumbo);
	test_port_configure(&port, &jumbo);
	assert_true(test_shell(0, "ip link set $IF mtu 2000"));
	test_log_begin();
	test_port_start(&port);
	test_assert_logged("lowered from 9000 to 2000");
	test_port_close(&port);
}

TEST(a_frame_past_an_mtu_lowered_from_outside_counts_as_an_error)
{
	static struct test_frame frame;
	struct rte_mbuf *packet, *burst[8];
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	test_forward(&port, NULL, 1400);
	test_frame_build(&(struct test_spec){ .length = 1400 }, &frame);
	packet = test_mbuf_of(port.pool, frame.bytes, frame.length, 0);
	assert_true(test_shell(0, "ip link set $IF mtu 1000"));
	WAIT_UNTIL(!rte_eth_tx_prepare(port.id, 0, &packet, 1));
	test_settle();
	/* Enough for the vector kernel, which knows the MTU only through its window. */
	burst[0] = packet;
	for (unsigned int i = 1; i < RTE_DIM(burst); i++)
		burst[i] = test_mbuf_of(port.pool, frame.bytes, frame.length, 0);
	test_send(&port, 0, burst, RTE_DIM(burst));
	test_assert_nothing_sent(&port);
	assert_int_equal(test_stats(&port).opackets, 1);
	assert_int_equal(test_stats(&port).oerrors, RTE_DIM(burst));
	test_forward(&port, NULL, 1000);
	assert_int_equal(rte_eth_dev_set_mtu(port.id, 1500), 0);
	test_port_close(&port);
}

TEST(too_many_queues_or_descriptors)
{
	const struct rte_eth_conf plain = { 0 }, too_long = { .rxmode.mtu = 9979 };
	struct test_port port;
	const struct rte_eth_dev_info *info = &port.info;

	test_port_probe(&port, &(struct test_setup){ 0 });
	test_port_configure(&port, &(struct test_setup){ 0 });
	test_log_begin();
	assert_int_equal(rte_eth_dev_configure(port.id, info->max_rx_queues + 1, 1, &plain),
			 -EINVAL);
	assert_limit_logged(info->max_rx_queues);
	test_log_begin();
	assert_int_equal(rte_eth_dev_configure(port.id, 1, info->max_tx_queues + 1, &plain),
			 -EINVAL);
	assert_limit_logged(info->max_tx_queues);
	test_log_begin();
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &too_long), -EINVAL);
	assert_limit_logged(info->max_mtu);
	test_log_begin();
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, info->rx_desc_lim.nb_max + 1,
						SOCKET_ID_ANY, NULL, port.pool),
			 -EINVAL);
	assert_limit_logged(info->rx_desc_lim.nb_max);
	test_log_begin();
	assert_int_equal(rte_eth_tx_queue_setup(port.id, 0, info->tx_desc_lim.nb_max + 1,
						SOCKET_ID_ANY, NULL),
			 -EINVAL);
	assert_limit_logged(info->tx_desc_lim.nb_max);

	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &plain), 0);
	test_port_start(&port);
	assert_mtus(&port, RTE_ETHER_MTU, RTE_ETHER_MTU);
	test_forward(&port, NULL, 1514);
	test_port_close(&port);
}

TEST(the_largest_rings_work)
{
	struct test_setup setup = { .buffer_bytes = 512, .mtu = 300, .mbufs = 34000 };
	struct test_port port;

	test_port_probe(&port, &setup);
	setup.descriptors = RTE_MIN(port.info.rx_desc_lim.nb_max, port.info.tx_desc_lim.nb_max);
	test_port_configure(&port, &setup);
	test_port_start(&port);
	test_forward(&port, NULL, 314);
	test_port_close(&port);
}

TEST(a_setup_whose_frames_do_not_fit_can_be_mended)
{
	struct test_port port;
	int objects;

	test_port_probe(&port, &(struct test_setup){ 0 });
	test_port_configure(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_dev_set_mtu(port.id, 3000), 0);
	objects = mlxk_sim_objects(port.wire, NULL, NULL, 0);
	test_log_begin();
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL, port.pool),
			 -ENOSPC);
	assert_limit_logged(RTE_MBUF_DEFAULT_DATAROOM);
	assert_int_equal(mlxk_sim_objects(port.wire, NULL, NULL, 0), objects);
	assert_int_equal(rte_eth_dev_set_mtu(port.id, RTE_ETHER_MTU), 0);
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL, port.pool), 0);
	test_port_start(&port);
	test_forward(&port, NULL, 1514);
	test_port_close(&port);
}

TEST(modes_that_the_port_lacks_leave_the_interface_alone)
{
	static const struct rte_eth_conf refused[] = {
		{ .rxmode.mtu = 2000, .txmode.hw_vlan_insert_pvid = 1 },
		{ .rxmode.mtu = 2000, .txmode.hw_vlan_reject_tagged = 1 },
		{ .rxmode.mtu = 2000, .txmode.hw_vlan_reject_untagged = 1 },
	};
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	test_port_configure(&port, &(struct test_setup){ 0 });
	for (size_t i = 0; i < RTE_DIM(refused); i++) {
		test_log_begin();
		assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &refused[i]), -ENOTSUP);
		test_assert_logged("mlxk: ");
		assert_mtus(&port, RTE_ETHER_MTU, RTE_ETHER_MTU);
	}
	test_port_configure(&port, &(struct test_setup){ 0 });
	test_port_start(&port);
	test_forward(&port, NULL, 60);
	test_port_close(&port);
}

MLXK_TEST_SUITE(limits_autotest, cmocka_unit_test(configure_alone_sets_the_mtu),
		cmocka_unit_test(the_interface_gives_the_first_mtu_and_the_limits),
		cmocka_unit_test(a_running_port_takes_an_mtu_past_its_buffers_with_a_warning),
		cmocka_unit_test(an_mtu_lowered_from_outside_is_reported_at_start),
		cmocka_unit_test(a_frame_past_an_mtu_lowered_from_outside_counts_as_an_error),
		cmocka_unit_test(too_many_queues_or_descriptors),
		cmocka_unit_test(the_largest_rings_work),
		cmocka_unit_test(a_setup_whose_frames_do_not_fit_can_be_mended),
		cmocka_unit_test(modes_that_the_port_lacks_leave_the_interface_alone))

/* The rest run as in a container: without CAP_NET_ADMIN, on an interface with an MTU of 4000. */

TEST(the_default_mtu_needs_no_privilege)
{
	static struct test_frame too_long;
	struct rte_ether_addr own;
	struct rte_mbuf *packet;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	assert_mtus(&port, RTE_ETHER_MTU, 4000);
	assert_int_equal(rte_eth_macaddr_get(port.id, &own), 0);
	test_frame_build(&(struct test_spec){ .destination = own, .length = 4000 }, &too_long);
	test_inject(&port, &too_long);
	assert_int_equal(test_receive(&port, 0, &packet, 1), 0);
	assert_int_equal(test_stats(&port).ierrors, 1);
	test_forward(&port, &own, 1514);
	test_port_close(&port);
}

TEST(only_a_change_needs_privilege)
{
	struct test_setup setup = jumbo;
	struct rte_eth_fc_conf pause;
	struct rte_ether_addr own;
	struct test_port port;

	setup.mtu = 4000;
	setup.not_promiscuous = true;
	test_port_open(&port, &setup);
	assert_int_equal(rte_eth_dev_set_link_up(port.id), 0);
	assert_int_equal(rte_eth_dev_flow_ctrl_get(port.id, &pause), 0);
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port.id, &pause), 0);

	test_log_begin();
	assert_int_equal(rte_eth_dev_set_mtu(port.id, 4001), -EPERM);
	test_assert_logged("from 4000 to 4001 takes CAP_NET_ADMIN");
	test_log_begin();
	assert_int_equal(rte_eth_dev_set_link_down(port.id), -EPERM);
	test_assert_logged("CAP_NET_ADMIN");
	pause.mode = RTE_ETH_FC_NONE;
	test_log_begin();
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port.id, &pause), -EPERM);
	test_assert_logged("CAP_NET_ADMIN");

	test_log_begin();
	assert_int_equal(
		rte_eth_dev_get_module_info(port.id, &(struct rte_eth_dev_module_info){ 0 }),
		-EPERM);
	test_assert_logged("CAP_NET_ADMIN");

	assert_mtus(&port, 4000, 4000);
	assert_int_equal(rte_eth_macaddr_get(port.id, &own), 0);
	test_forward(&port, &own, 4014);
	test_port_close(&port);
}

TEST(only_a_virtual_function_needs_privilege_for_its_filters)
{
	struct rte_ether_addr further = { { 2, 0, 0, 0, 0, 0x77 } };
	struct test_port port;
	int expected;

	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	expected = test_shell(0, "grep -q 0x101e /sys/bus/pci/devices/0000:08:00.0/device") ?
			   -EPERM :
			   0;
	test_log_begin();
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &further, 0), expected);
	assert_int_equal(rte_eth_promiscuous_enable(port.id), expected);
	test_assert_logged(expected ? "CAP_NET_ADMIN" : "only if other functions share the port");
	assert_int_equal(rte_eth_promiscuous_get(port.id), !expected);
	test_port_close(&port);
}

MLXK_TEST_SUITE(unprivileged_autotest,
		cmocka_unit_test(only_a_virtual_function_needs_privilege_for_its_filters),
		cmocka_unit_test(the_default_mtu_needs_no_privilege),
		cmocka_unit_test(only_a_change_needs_privilege))
