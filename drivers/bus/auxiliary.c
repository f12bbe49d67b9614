/* SPDX-License-Identifier: BSD-3-Clause */
/* The front end for subfunctions, on the auxiliary bus. That bus probes no device twice. */

#include <bus_auxiliary_driver.h>
#include <rte_string_fns.h>

#include "drivers/bus/frontend.h"

static rte_auxiliary_probe_t probe;

static struct rte_auxiliary_driver driver = { .match = mlxk_is_subfunction, .probe = probe };

/* As a VF does, it sits behind the switch's filter. */
static struct mlxk_adapter describe(struct rte_auxiliary_device *auxiliary)
{
	struct mlxk_adapter found = { .device = &auxiliary->device, .is_virtual = true };

	rte_strscpy(found.name.text, auxiliary->name, sizeof(found.name.text));
	return found;
}

MLXK_DEFINE_FRONTEND(auxiliary)

static int probe(struct rte_auxiliary_driver *ours __rte_unused,
		 struct rte_auxiliary_device *auxiliary)
{
	const struct mlxk_adapter found = describe(auxiliary);

	/* The bus looks for the NUMA node in the subfunction's own folder, which has none. */
	auxiliary->device.numa_node = mlxk_dev_socket_of(auxiliary->name);
	return probe_first(&found);
}
