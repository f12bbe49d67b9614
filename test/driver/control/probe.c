/* SPDX-License-Identifier: BSD-3-Clause */
/* Device arguments, hot plug, and that each model forwards as either kind of function. */

#include <net/if.h>

#include <rte_dev.h>
#include <rte_malloc.h>

#include "test/driver/control/outside.h"

#define IN_SYSFS "cd $MLXK_SIM_RUN/root/sys/bus/pci/devices/0000:08:00.0/net && "

static void forward_with(const char *args)
{
	struct rte_ether_addr own;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = args, .not_promiscuous = true });
	assert_int_equal(rte_eth_macaddr_get(port.id, &own), 0);
	test_forward(&port, &own, 60);
	test_forward(&port, &own, 200);
	test_forward(&port, &own, 1514);
	test_port_close(&port);
}

TEST(no_arguments)
{
	forward_with("");
}

TEST(published_tuning_lines)
{
	forward_with("txq_inline_max=0,dv_flow_en=1");
	forward_with("txq_inline_min=1,txq_inline_max=700");
	forward_with(
		"mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=9,txq_inline_mpw=128,rxq_pkt_pad_en=1");
	forward_with("class=eth,driver=mlx5,tx_pp=0,txqs_min_inline=0,txq_inline=0x80");
}

MLXK_TEST_SUITE(forward_autotest, cmocka_unit_test(no_arguments),
		cmocka_unit_test(published_tuning_lines))

TEST(a_refused_argument_is_named_and_leaves_nothing)
{
	static const struct {
		const char *args;
		const char *message;
	} cases[] = {
		{ "mprq_enn=1", "unknown device argument mprq_enn" },
		{ "mprq_en=1,keytag=0", "unknown device argument keytag" },
		{ "class=eth:", "class=;" },
		{ "mprq_en=yes", "mprq_en=yes; give a number from 0 to 65535" },
		{ "mprq_en", "mprq_en=; give a number" },
		{ "rxq_cqe_comp_en=5", "from 0 to 4" },
		{ "txq_inline_max=-1", "txq_inline_max=-1" },
		{ "txq_inline=99999999999999999999", "txq_inline=9" },
		{ "dv_flow_en=two", "dv_flow_en=two" },
	};

	test_needs_model();
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		uint16_t id;

		test_log_begin();
		assert_true(test_device_probe(0, cases[i].args) < 0);
		test_assert_logged(cases[i].message);
		assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &id),
				 -ENODEV);
		assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	}
	forward_with("");
}

static const char *driver_of(unsigned int device)
{
	struct rte_eth_dev_info info;
	uint16_t id;

	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(device), &id), 0);
	assert_int_equal(rte_eth_dev_info_get(id, &info), 0);
	return info.driver_name;
}

TEST(only_a_first_probe_is_left_to_the_stock_driver)
{
	struct test_port port;
	char again[64];

	snprintf(again, sizeof(again), "%s,allow_duplicate_pattern=0", test_device_address(0));
	test_port_probe(&port, &(struct test_setup){ 0 });
	test_log_begin();
	rte_dev_probe(again); /* EAL reports no failure for a device that is probed. */
	test_assert_logged("allow_duplicate_pattern=0 is not supported");
	assert_string_equal(driver_of(0), "mlxk_pci");
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	rte_dev_probe(again);
	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), -ENODEV);

	test_log_begin();
	assert_int_equal(test_device_probe(0, "allow_duplicate_pattern=0"), 0);
	test_assert_logged("leaving it to the stock driver");
	assert_string_equal(driver_of(0), "mlx5_pci");
	test_device_remove(0);
}

TEST(a_probe_that_is_short_of_descriptors_says_so_or_is_whole)
{
	struct rte_eth_dev_info info;
	struct test_port port;
	int counters, err = -1;

	test_port_probe(&port, &(struct test_setup){ 0 });
	counters = rte_eth_xstats_get_names(port.id, NULL, 0);
	/* EAL's own scan of the bus takes two. */
	for (unsigned int spare = 2; err; spare++) {
		assert_in_range(spare, 2, 32);
		test_device_remove(0);
		test_log_begin();
		test_use_up_descriptors(spare);
		err = test_device_probe(0, "");
		test_free_descriptors();
		test_assert_logged(err ? "Too many open files" : "");
	}
	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), 0);
	assert_int_equal(rte_eth_dev_info_get(port.id, &info), 0);
	assert_string_equal(info.driver_name, "mlxk_pci");
	assert_true(*info.dev_flags & RTE_ETH_DEV_INTR_LSC);
	assert_int_equal(info.min_mtu, port.info.min_mtu);
	assert_int_equal(info.speed_capa, port.info.speed_capa);
	assert_int_equal(rte_eth_xstats_get_names(port.id, NULL, 0), counters);
	test_port_close(&port);
}

static unsigned int count_allocations(void)
{
	struct rte_malloc_socket_stats stats;

	assert_int_equal(rte_malloc_get_socket_stats(rte_socket_id(), &stats), 0);
	return stats.alloc_count;
}

TEST(plugging_and_unplugging_leaks_nothing)
{
	unsigned int descriptors, allocations;

	forward_with("");
	test_settle();
	descriptors = test_open_files();
	allocations = count_allocations();
	for (int i = 0; i < 10; i++) {
		struct test_port port;

		/* Removal stops and closes a port that is running. */
		test_port_open(&port, &(struct test_setup){ 0 });
		test_device_remove(0);
		test_pool_free(port.pool);
	}
	test_settle();
	assert_int_equal(test_open_files(), descriptors);
	assert_int_equal(count_allocations(), allocations);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
}

TEST(a_second_probe_brings_a_closed_port_back_and_leaves_an_open_one)
{
	const char *address = test_device_address(0);
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	assert_int_equal(rte_dev_probe(address), 0);
	assert_int_equal(rte_eth_dev_get_port_by_name(address, &port.id), 0);
	test_port_configure(&port, &(struct test_setup){ 0 });
	test_port_start(&port);
	assert_int_equal(rte_dev_probe(address), 0);
	test_forward(&port, NULL, 60);
	test_port_close(&port);
}

/* The host's loopback interface stands in for one, in the run's own copy of sysfs. */
TEST(a_representor_beside_the_interface_is_passed_over)
{
	struct test_port port;

	assert_true(
		test_shell(0, IN_SYSFS
			   "mkdir lo && echo pf0vf0 | tee lo/phys_port_name > $IF/phys_port_name"));
	test_log_begin();
	assert_int_equal(test_device_probe(0, ""), -ENODEV);
	test_assert_logged("network interface");
	assert_true(test_shell(0, IN_SYSFS "echo p0 > $IF/phys_port_name"));
	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(port.info.if_index, if_nametoindex("enp8s0f0"));
	test_port_close(&port);
}

static int call_the_closed_port(uint16_t id, enum rte_eth_event_type type __rte_unused, void *calls,
				void *result __rte_unused)
{
	struct rte_eth_dev_info info;

	assert_int_equal(rte_eth_dev_info_get(id, &info), 0);
	assert_string_equal(info.driver_name, "mlxk_pci");
	assert_int_equal(rte_eth_read_clock(id, &(uint64_t){ 0 }), -ENOTSUP);
	assert_int_equal(rte_eth_dev_is_removed(id), 0);
	assert_int_equal(rte_eth_dev_close(id), -ENOTSUP);
	++*(unsigned int *)calls;
	return 0;
}

TEST(the_destroy_callback_reaches_nothing_that_was_freed)
{
	static unsigned int calls;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_dev_callback_register(port.id, RTE_ETH_EVENT_DESTROY,
						       call_the_closed_port, &calls),
			 0);
	test_port_close(&port);
	assert_int_equal(rte_eth_dev_callback_unregister(RTE_ETH_ALL, RTE_ETH_EVENT_DESTROY,
							 call_the_closed_port, &calls),
			 0);
	assert_int_equal(calls, 1);
}

MLXK_TEST_SUITE(probe_autotest,
		cmocka_unit_test(the_destroy_callback_reaches_nothing_that_was_freed),
		cmocka_unit_test(a_refused_argument_is_named_and_leaves_nothing),
		cmocka_unit_test(only_a_first_probe_is_left_to_the_stock_driver),
		cmocka_unit_test(a_probe_that_is_short_of_descriptors_says_so_or_is_whole),
		cmocka_unit_test(plugging_and_unplugging_leaks_nothing),
		cmocka_unit_test(a_second_probe_brings_a_closed_port_back_and_leaves_an_open_one),
		cmocka_unit_test(a_representor_beside_the_interface_is_passed_over))
