/* SPDX-License-Identifier: BSD-3-Clause */
/* The first and the last step of a cycle. */

#include <rte_dev.h>

#include "test/stress/walk/walk.h"
#include "test/support/compat.h"

static void choose_arguments(char *text, size_t size)
{
	static const struct {
		const char *name;
		uint32_t one_in, low, high;
	} devargs[] = {
		{ "rxq_cqe_comp_en", 4, 0, 1 },
		{ "rx_vec_en", 4, 0, 1 },
		{ "mprq_en", 3, 1, 1 },
		{ "rxqs_min_mprq", 1, 1, 2 },
		{ "mprq_log_stride_num", 2, 3, 7 },
		{ "mprq_log_stride_size", 1, 6, 11 },
		{ "mprq_max_memcpy_len", 2, 0, 600 },
		{ "txq_mpw_en", 4, 0, 1 },
		{ "txq_inline_min", 8, 0, 300 },
		{ "txq_inline_max", 4, 0, 1000 },
		{ "txq_inline_mpw", 4, 0, 1000 },
		{ "txqs_min_inline", 3, 0, 4 },
	};
	size_t used = snprintf(text, size, "%s", walk_classes_choose());

	for (size_t i = 0; i < RTE_DIM(devargs); i++) {
		size_t added;

		if (!ONE_IN(devargs[i].one_in))
			continue;
		added = snprintf(text + used, size - used, ",%s=%u", devargs[i].name,
				 PICK(devargs[i].low, devargs[i].high));
		if (used + added <= MLXK_HOTPLUG_ARGS_MAX)
			used += added;
		text[used] = '\0';
	}
}

void walk_probe(void)
{
	static const char *const compressions[] = { "compression=mixed", "compression=full",
						    "compression=never" };
	const char *address = test_device_address(0);
	char args[512];

	assert_int_equal(mlxk_sim_set(compressions[PICK(0, RTE_DIM(compressions) - 1)]), 0);
	assert_int_equal(mlxk_sim_set(ONE_IN(2) ? "wrap_sessions=1" : "wrap_sessions=0"), 0);
	if (ONE_IN(16))
		ATTEMPT(false, rte_eal_hotplug_add("pci", address, "mprq_en=x"));
	choose_arguments(args, sizeof(args));
	NOTE("  %s", args);
	if (!ATTEMPT(true, rte_eal_hotplug_add("pci", address, args)))
		walk_judge(true, "the second probe", rte_eal_hotplug_add("pci", address, args));
	walk_classes_attach();
	assert_int_equal(rte_eth_dev_get_port_by_name(address, &walk.port.id), 0);
	assert_int_equal(rte_eth_dev_info_get(walk.port.id, &walk.port.info), 0);
	/* A port goes on without these counters if the firmware refuses them. */
	walk.counts_missed = steer_objects(&walk.port, "q_counter");
	walk_filters_reset();
	walk_flows_reset();
}

void walk_remove(void)
{
	const char *address = test_device_address(0);

	walk_classes_detach();
	if (walk.stalled && !walk.dead)
		walk_stall();
	if (ONE_IN(2))
		walk_free_held();
	if (ONE_IN(2)) {
		walk_stop();
		/* ethdev releases the port even if the driver fails to close it. */
		ATTEMPT(true, rte_eth_dev_close(walk.port.id));
		walk.hides_objects |= walk.struck;
		assert_false(rte_eth_dev_is_valid_port(walk.port.id));
	}
	if (!ATTEMPT(true, rte_eal_hotplug_remove("pci", address))) {
		walk.hides_objects = true;
		test_device_remove(0);
	}
	walk.hides_objects |= walk.struck;
	walk_stopped();
	walk_free_held();
	walk_check_pools();
	/* Closing the device would make the kernel free leaked objects, and so hide them. */
	if (!walk.dead && !walk.hides_objects)
		assert_null(strstr(test_log_end(), "objects left"));
	assert_int_equal(mlxk_sim_cause(0, "restore"), 0);
	assert_int_equal(mlxk_sim_cause(0, "unstall"), 0);
	assert_int_equal(mlxk_sim_cause(0, "link_up"), 0);
}
