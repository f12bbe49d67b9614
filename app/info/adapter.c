/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes one adapter through the steps of a probe, as far as they go. */

#include "app/info/info.h"
#include "common/core/diagnosis.h"
#include "common/core/sysfs.h"

static const char *or_null(const char *name)
{
	return name[0] ? name : NULL;
}

/* EAL would not even call the PMDs. */
static json_t *unknown_model(const struct mlxk_dev_sysfs *function)
{
	return json_pack(
		"{ss sb so}", "id", "unknown_model", "declined", true, "message",
		json_sprintf(
			"the drivers do not take the PCI id %04x:%04x; use a newer mlxkit, or DPDK's mlx5 driver",
			MLXK_VENDOR_ID, function->device_id));
}

static json_t *open_and_examine(const char *address, json_t *problems)
{
	struct mlxk_device *dev;
	json_t *classes;

	if (mlxk_dev_open(address, &dev)) {
		json_array_append_new(problems, words_take_problem());
		return json_null();
	}
	classes = classes_examine(dev, problems);
	if (rights_try_pinning(dev))
		json_array_append_new(problems, words_take_problem());
	mlxk_dev_close(dev);
	json_decref(words_take());
	return classes;
}

json_t *adapter_examine(const char *name, bool have_glue)
{
	json_t *adapter, *problems = json_array(), *classes = json_null();
	struct mlxk_dev_sysfs function;

	if (!mlxk_dev_read_sysfs(name, &function) || !function.is_adapter)
		function = (struct mlxk_dev_sysfs){ 0 };
	if (function.is_adapter && !function.model && !function.is_mlx4)
		json_array_append_new(problems, unknown_model(&function));
	else if (mlxk_dev_check_kernel(name))
		json_array_append_new(problems, words_take_problem());
	else if (have_glue)
		classes = open_and_examine(function.address, problems);
	adapter = json_pack("{ss ss? ss? ss? ss?}", "address", or_null(function.address) ?: name,
			    "model", function.model, "verbs", or_null(function.verbs), "netdev",
			    or_null(function.interface), "firmware", or_null(function.firmware));
	link_examine(function.interface, adapter);
	json_object_set_new(adapter, "classes", classes);
	json_object_set_new(adapter, "problems", problems);
	return adapter;
}
