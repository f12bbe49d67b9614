/* SPDX-License-Identifier: BSD-3-Clause */
/* The stock driver's own functions, called on one of our ports. */

#include <dlfcn.h>
#include <string.h>

#include <rte_byteorder.h> /* The next needs it, and does not include it on DPDK 24.11. */
#include <rte_pmd_mlx5.h>

#include "drivers/net/port.h"
#include "test/driver/net/paths.h"

#define STOCK(name) ((typeof(&rte_pmd_mlx5_##name))stock_function("rte_pmd_mlx5_" #name))

static void *stock_function(const char *name)
{
	void *library = dlopen("librte_net_mlx5.so", RTLD_NOW);
	void *function = library ? dlsym(library, name) : NULL;

	assert_non_null(function);
	return function;
}

static void call_each(uint16_t id)
{
	/* It writes its rate down first, and then needs a library that Debian's build lacks. */
	assert_int_not_equal(STOCK(host_shaper_config)(id, UINT8_MAX, 0), 0);
	assert_int_not_equal(STOCK(host_shaper_config)(id, 1, 1), 0);
	assert_int_equal(STOCK(external_rx_queue_id_map)(id, UINT16_MAX, 1), -ENOTSUP);
	assert_int_equal(STOCK(external_rx_queue_id_unmap)(id, UINT16_MAX), -ENOTSUP);
	assert_int_equal(STOCK(external_sq_enable)(id, 1), -EINVAL);
	/* Our rules are in the adapter when their create returns. */
	assert_int_equal(STOCK(sync_flow)(id, UINT32_MAX), 0);
}

TEST(they_change_nothing_of_ours)
{
	static struct mlxk_port before;
	static struct test_frame frame;
	struct rte_mbuf *packet;
	struct mlxk_port *ours;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	ours = mlxk_port_of(&rte_eth_devices[port.id]);
	memcpy(&before, ours, sizeof(before));
	call_each(port.id);
	assert_memory_equal(&before.decoy + 1, &ours->decoy + 1,
			    sizeof(before) - sizeof(before.decoy));
	/* So the shaper's rate went there. */
	assert_memory_not_equal(before.decoy.sh, ours->decoy.sh, sizeof(before.decoy.sh));

	test_frame_build(&(struct test_spec){ .length = 100 }, &frame);
	test_inject(&port, &frame);
	test_step();
	assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 1);
	test_send(&port, 0, &packet, 1);
	test_assert_sent(&port, frame.bytes, frame.length);
	test_port_close(&port);
}

MLXK_TEST_SUITE(stock_calls_autotest, cmocka_unit_test(they_change_nothing_of_ours))
