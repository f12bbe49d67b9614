/* SPDX-License-Identifier: BSD-3-Clause */
/* What a function that shares its port asks of the kernel, and takes back. */

#include "test/driver/control/outside.h"

static struct rte_ether_addr friend = { { 2, 0, 0, 0, 0, 0x77 } };
static struct rte_ether_addr group = { { 1, 0, 0x5e, 0, 0, 5 } };
static struct rte_ether_addr stranger = { { 2, 0, 0, 0, 0, 0x99 } };

#define HAS_NO_ADDRESS "test -z \"$(bridge fdb show dev $IF)\""
#define HAS_NO_MODE "! ip link show $IF | grep -E 'PROMISC|ALLMULTI'"

static void assert_not_received(const struct test_port *port, const struct rte_ether_addr *to)
{
	static struct test_frame frame;
	struct rte_mbuf *packet;

	test_frame_build(&(struct test_spec){ .destination = *to }, &frame);
	test_inject(port, &frame);
	assert_int_equal(test_receive(port, 0, &packet, 1), 0);
}

static void ask_for_everything(const struct test_port *port)
{
	assert_int_equal(rte_eth_dev_mac_addr_add(port->id, &friend, 0), 0);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port->id, &group, 1), 0);
	assert_int_equal(rte_eth_allmulticast_enable(port->id), 0);
	assert_int_equal(rte_eth_promiscuous_enable(port->id), 0);
}

TEST(addresses_and_modes_pass_the_switch_until_close)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &friend, 0), 0);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &group, 1), 0);
	test_forward(&port, &friend, 60);
	test_forward(&port, &group, 60);
	assert_not_received(&port, &stranger);
	ask_for_everything(&port);
	test_forward(&port, &stranger, 60);
	test_port_close(&port);
	assert_true(test_shell(0, HAS_NO_ADDRESS " && " HAS_NO_MODE));
}

TEST(what_the_administrator_has_set_stays)
{
	struct test_port port;

	assert_true(test_shell(
		0, "bridge fdb add 02:00:00:00:00:77 dev $IF && ip link set $IF promisc on"));
	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	ask_for_everything(&port);
	assert_int_equal(rte_eth_promiscuous_disable(port.id), 0);
	assert_int_equal(rte_eth_dev_mac_addr_remove(port.id, &friend), 0);
	test_port_close(&port);
	assert_true(
		test_shell(0, "ip link show $IF | grep -q PROMISC && ip link set $IF promisc off"));
	assert_true(test_shell(0, "bridge fdb del 02:00:00:00:00:77 dev $IF"));
	assert_true(test_shell(0, HAS_NO_ADDRESS " && " HAS_NO_MODE));
}

TEST(a_list_that_the_kernel_cannot_hold_changes_nothing)
{
	struct rte_ether_addr list[200];
	struct test_port port;

	for (unsigned int i = 0; i < RTE_DIM(list); i++)
		list[i] = (struct rte_ether_addr){ { 1, 0, 0x5e, 0, 1, i } };
	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &group, 1), 0);
	test_log_begin();
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, list, RTE_DIM(list)), -ENOMEM);
	test_assert_logged("cannot add 01:00:5E:00:01:");
	assert_true(test_shell(
		0, "test \"$(bridge fdb show dev $IF)\" = '01:00:5e:00:00:05 self permanent'"));
	test_forward(&port, &group, 60);
	test_port_close(&port);
}

TEST(the_kernel_is_left_alone_on_request)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = "vf_nl_en=0" });
	ask_for_everything(&port);
	assert_true(test_shell(0, HAS_NO_ADDRESS " && " HAS_NO_MODE));
	assert_not_received(&port, &friend);
	test_port_close(&port);
}

TEST(a_close_with_no_free_descriptor_takes_everything_back)
{
	struct test_port port;
	int err;

	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	ask_for_everything(&port);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_use_up_descriptors(0);
	err = rte_eth_dev_set_mc_addr_list(port.id, NULL, 0) ?: rte_eth_dev_close(port.id);
	test_free_descriptors();
	assert_int_equal(err, 0);
	assert_true(test_shell(0, HAS_NO_ADDRESS " && " HAS_NO_MODE));
	test_device_remove(0);
	test_pool_free(port.pool);
}

TEST(a_physical_function_asks_the_switch_too)
{
	struct rte_ether_addr other_group = { { 1, 0, 0x5e, 0, 0, 6 } };
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = "vf_nl_en=0" });
	assert_not_received(&port, &friend);
	assert_not_received(&port, &group);
	test_port_close(&port);

	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	assert_int_equal(rte_eth_dev_mac_addr_add(port.id, &friend, 0), 0);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &group, 1), 0);
	test_forward(&port, &friend, 60);
	test_forward(&port, &group, 60);
	assert_int_equal(rte_eth_promiscuous_enable(port.id), 0);
	test_forward(&port, &other_group, 60);
	assert_int_equal(rte_eth_allmulticast_enable(port.id), 0);
	assert_int_equal(rte_eth_promiscuous_disable(port.id), 0);
	test_forward(&port, &other_group, 60);
	test_port_close(&port);
	assert_true(test_shell(0, HAS_NO_ADDRESS " && " HAS_NO_MODE));
}

MLXK_TEST_SUITE(shared_port_autotest, cmocka_unit_test(a_physical_function_asks_the_switch_too),
		cmocka_unit_test(a_close_with_no_free_descriptor_takes_everything_back))
MLXK_TEST_SUITE(virtual_autotest, cmocka_unit_test(addresses_and_modes_pass_the_switch_until_close),
		cmocka_unit_test(a_close_with_no_free_descriptor_takes_everything_back),
		cmocka_unit_test(what_the_administrator_has_set_stays),
		cmocka_unit_test(a_list_that_the_kernel_cannot_hold_changes_nothing),
		cmocka_unit_test(the_kernel_is_left_alone_on_request))
