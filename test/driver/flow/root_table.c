/* SPDX-License-Identifier: BSD-3-Clause */
/* An adapter with no table but the kernel's. */

#include "test/driver/flow/rig.h"

/* The kernel keeps all multicast rules in one table, and copies a frame to each equal one. */
TEST(a_multicast_rule_and_a_later_filter_for_its_address_deliver_once)
{
	struct rte_ether_addr group = GROUP_MAC(5);
	struct test_port port;
	struct rte_flow *flow;

	steer_open(&port, 0);
	flow = steer_rule(&port, ATTR(), PATTERN(TO_MAC(GROUP_MAC(5))), ACTIONS(QUEUE(2)));
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &group, 1), 0);
	assert_queue(&port, 2, .destination = group);
	assert_int_equal(rte_flow_destroy(port.id, flow, NULL), 0);
	assert_queue(&port, 0, .destination = group);
	test_port_close(&port);
}

MLXK_TEST_SUITE(root_table_autotest,
		cmocka_unit_test(a_multicast_rule_and_a_later_filter_for_its_address_deliver_once))
