/* SPDX-License-Identifier: BSD-3-Clause */
/* A callback and another thread that both remove or close what has failed, in either order. */

#include "test/driver/failure/twice.h"

#include <bus_pci_driver.h>
#include <ethdev_driver.h>

#include "test/driver/control/outside.h"

#define NOT_YET 1

static struct test_port port;
static struct rte_device *device;
static unsigned int entered, tried;
static int second_result;

static struct rte_device *find_device(void)
{
	struct rte_dev_iterator iterator;
	struct rte_device *found;

	RTE_DEV_FOREACH (found, "bus=pci", &iterator)
		if (strcmp(rte_dev_name(found), test_device_address(0)) == 0)
			break;
	return found;
}

/* At other times, a probe that adds no class gets -EEXIST. */
static bool is_being_removed(void)
{
	struct rte_pci_device *pci = container_of(device, struct rte_pci_device, device);

	return pci->driver->probe(pci->driver, pci) == -EBUSY;
}

static void set(unsigned int *flag, unsigned int value)
{
	__atomic_exchange_n(flag, value, __ATOMIC_ACQ_REL);
}

/* Returns the device once a callback has said that it runs. */
static struct rte_device *fail_adapter(void)
{
	device = find_device();
	assert_false(is_being_removed());
	second_result = NOT_YET;
	set(&entered, 0);
	set(&tried, 0);
	assert_int_equal(mlxk_sim_cause(0, "fatal"), 0);
	WAIT_UNTIL(test_load(&entered));
	return device;
}

void twice_remove_first(void)
{
	assert_int_equal(rte_dev_remove(fail_adapter()), 0);
	assert_int_equal(second_result, -ENOENT);
	assert_null(find_device());
}

void twice_remove_second(void)
{
	set(&entered, 1);
	WAIT_UNTIL(is_being_removed());
	second_result = rte_dev_remove(device);
}

static int run_step(uint16_t id __rte_unused, enum rte_eth_event_type type __rte_unused, void *step,
		    void *result __rte_unused)
{
	((void (*)(void))step)();
	return 0;
}

static void listen_for(enum rte_eth_event_type type, void (*step)(void))
{
	assert_int_equal(rte_eth_dev_callback_register(port.id, type, run_step, (void *)step), 0);
}

static void begin(void (*on_removal)(void))
{
	test_port_probe(&port, &(struct test_setup){ 0 });
	test_configure_with_events(&port);
	test_port_start(&port);
	listen_for(RTE_ETH_EVENT_INTR_RMV, on_removal);
}

static void end(void)
{
	test_settle();
	assert_false(rte_eth_dev_is_valid_port(port.id));
	rte_eth_dev_callback_unregister(RTE_ETH_ALL, RTE_ETH_EVENT_INTR_RMV, run_step, (void *)-1);
	rte_eth_dev_callback_unregister(RTE_ETH_ALL, RTE_ETH_EVENT_DESTROY, run_step, (void *)-1);
	test_device_remove(0);
	test_pool_free(port.pool);
}

TEST(a_callbacks_removal_is_refused_during_another_threads)
{
	begin(twice_remove_second);
	twice_remove_first();
	end();
}

static void remove_at_once(void)
{
	second_result = rte_dev_remove(port.info.device);
}

static void linger_in_the_removal(void)
{
	set(&entered, 1);
	WAIT_UNTIL(test_load(&tried));
}

TEST(another_threads_removal_is_refused_during_a_callbacks)
{
	begin(remove_at_once);
	listen_for(RTE_ETH_EVENT_DESTROY, linger_in_the_removal);
	assert_int_equal(rte_dev_remove(fail_adapter()), -ENOENT);
	set(&tried, 1);
	end();
	assert_int_equal(second_result, 0);
}

static void close_second(void)
{
	set(&entered, 1);
	WAIT_UNTIL(
		!__atomic_load_n(&rte_eth_devices[port.id].dev_ops, __ATOMIC_ACQUIRE)->dev_close);
	second_result = rte_eth_dev_close(port.id);
}

TEST(a_callbacks_close_is_refused_during_another_threads)
{
	begin(close_second);
	fail_adapter();
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	assert_int_equal(second_result, -ENOTSUP);
	end();
}

static void close_during_the_removal(void)
{
	set(&entered, 1);
	WAIT_UNTIL(is_being_removed());
	second_result = rte_eth_dev_stop(port.id) ?: rte_eth_dev_close(port.id);
}

TEST(a_removal_waits_for_a_callback_that_closes_the_port)
{
	begin(close_during_the_removal);
	assert_int_equal(rte_dev_remove(fail_adapter()), 0);
	assert_int_equal(second_result, 0);
	end();
}

MLXK_TEST_SUITE(removal_twice_autotest,
		cmocka_unit_test(a_callbacks_removal_is_refused_during_another_threads),
		cmocka_unit_test(another_threads_removal_is_refused_during_a_callbacks),
		cmocka_unit_test(a_callbacks_close_is_refused_during_another_threads),
		cmocka_unit_test(a_removal_waits_for_a_callback_that_closes_the_port))
