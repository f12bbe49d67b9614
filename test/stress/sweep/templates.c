/* SPDX-License-Identifier: BSD-3-Clause */
/* Flow queues, templates and a rule of theirs, which are all still there at the port's removal. */

#include "test/driver/flow/rig.h"
#include "test/support/sweep.h"

static void life_cycle(void)
{
	const struct rte_flow_template_table_attr attr = { *ATTR(.group = 1), .nb_flows = 1 };
	const struct rte_flow_queue_attr *queues[] = { &(const struct rte_flow_queue_attr){ 1 } };
	const struct rte_flow_action *actions = ACTIONS(DO(COUNT), DO(DROP));
	struct rte_flow_actions_template *actions_template;
	struct rte_flow_pattern_template *pattern_template;
	struct rte_flow_template_table *table;
	struct rte_flow_op_result result;
	struct rte_flow_error error;
	uint16_t port;

	sweep_probe("");
	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port), 0);
	TWICE(rte_eth_dev_configure(port, 1, 1, &(struct rte_eth_conf){ 0 }));
	TWICE(rte_flow_configure(port, &(struct rte_flow_port_attr){ 0 }, 1, queues, &error));
	TWICE(!(pattern_template = rte_flow_pattern_template_create(
			port, &(struct rte_flow_pattern_template_attr){ .ingress = 1 },
			UDP_PATTERN(0), &error)));
	TWICE(!(actions_template = rte_flow_actions_template_create(
			port, &(struct rte_flow_actions_template_attr){ .ingress = 1 }, actions,
			actions, &error)));
	TWICE(!(table = rte_flow_template_table_create(port, &attr, &pattern_template, 1,
						       &actions_template, 1, &error)));
	TWICE(!rte_flow_async_create(port, 0, &(struct rte_flow_op_attr){ 0 }, table,
				     UDP_PATTERN(5), 0, actions, 0, &result, &error));
	assert_int_equal(rte_flow_pull(port, 0, &result, 1, &error), 1);
	assert_ptr_equal(result.user_data, &result);
	sweep_remove();
}

TEST(templates_survive_each_fault_and_leave_nothing)
{
	sweep(life_cycle);
}

MLXK_TEST_SUITE(templates_sweep, cmocka_unit_test(templates_survive_each_fault_and_leave_nothing))
