/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds an e-switch's uplink, the function behind a representor, and a bond's members. */

#include "common/core/eswitch.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/core/diagnosis.h"

#define QUEUE_AFFINITY 0 /* lagc.port_select_mode */

/*
 * In switchdev mode the verbs device has a port for each vport (ib_rep.c in Linux). Port 1 then
 * names its vport, or is unused and gives an error; with dual-port RoCE it does neither.
 */
bool mlxk_dev_manages_switch(const struct mlxk_device *dev)
{
	bool has_vport = false;

	return dev->attr.ports > 1 &&
	       (dev->glue->mlx5->query_vport(dev->context, 1, &has_vport) || has_vport);
}

/* Where several functions share the switch, the manager's own ports come first. */
int mlxk_dev_find_uplink(const struct mlxk_device *dev, struct mlxk_glue_vport *uplink)
{
	*uplink = (struct mlxk_glue_vport){ 0 };
	if (!mlxk_dev_manages_switch(dev))
		return 0;
	/* The count of ports stops at 255, and the ports do not. Past the last comes -EINVAL. */
	for (uint32_t port = 1; port <= UINT16_MAX; port++) {
		int err = dev->glue->mlx5->describe_vport(dev->context, port, uplink);

		if (!err && uplink->number == MLXK_VPORT_UPLINK)
			return 0;
		if (err == -EINVAL || err == -EPROTONOSUPPORT)
			break;
		if (err && err != -EOPNOTSUPP)
			return MLXK_FAIL(err, dev->name, "cannot query its vports (%s)",
					 strerror(-err));
	}
	return MLXK_DECLINE(
		"switchdev", -ENOTSUP, dev->name,
		"the kernel does not tell which verbs port is its e-switch's uplink; use Linux 5.14 or later, or run: devlink dev eswitch set pci/%s mode legacy",
		dev->name);
}

static bool take_number(char **text, const char *prefix, unsigned int *number)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*number = strtoul(*text + strlen(prefix), text, 10);
	return true;
}

bool mlxk_dev_read_represented(const char *interface, struct mlxk_dev_represented *function)
{
	char file[2 * MLXK_SYSFS_NAME_BYTES], name[MLXK_SYSFS_NAME_BYTES], *rest = name;

	*function = (struct mlxk_dev_represented){ .number = MLXK_HOST_FUNCTION };
	snprintf(file, sizeof(file), "%s/phys_port_name", interface);
	mlxk_sysfs_line(MLXK_SYSFS_NET, file, name);
	take_number(&rest, "c", &function->controller);
	if (!take_number(&rest, "pf", &function->pf))
		return false;
	if (!take_number(&rest, "vf", &function->number))
		function->is_sf = take_number(&rest, "sf", &function->number);
	return !*rest;
}

unsigned int mlxk_dev_parent_interface(const char *representor)
{
	char link[2 * MLXK_SYSFS_NAME_BYTES], address[MLXK_SYSFS_NAME_BYTES];
	struct mlxk_dev_sysfs parent;

	snprintf(link, sizeof(link), "%s/device", representor);
	mlxk_sysfs_link(MLXK_SYSFS_NET, link, address);
	mlxk_dev_read_sysfs(address, &parent);
	return if_nametoindex(parent.interface);
}

/* Linux names the verbs device mlx5_bond_N (hw/mlx5/main.c). The stock PMD tests that too. */
void mlxk_dev_read_bond(const struct mlxk_dev_sysfs *function, struct mlxk_dev_bond *bond)
{
	char file[2 * MLXK_SYSFS_NAME_BYTES], names[MLXK_SYSFS_NAME_BYTES], *rest = names;
	const char *name;

	*bond = (struct mlxk_dev_bond){ 0 };
	if (!function->bond[0] || !strstr(function->verbs, "bond"))
		return;
	snprintf(file, sizeof(file), "%s/bonding/slaves", function->bond);
	mlxk_sysfs_line(MLXK_SYSFS_NET, file, names);
	while (bond->count < MLXK_MAX_BOND_MEMBERS && (name = strsep(&rest, " ")))
		if ((bond->members[bond->count] = if_nametoindex(name)))
			bond->count++;
}

int mlxk_dev_query_bond_hash(struct mlxk_device *dev, bool *by_hash)
{
	MLXK_COMMAND_IN(in, query_lag, QUERY_LAG);
	uint8_t out[MLXK_SIZE(query_lag_out)];
	int err = mlxk_devx_command(dev, in, sizeof(in), out, sizeof(out));

	if (!err)
		*by_hash = MLXK_GET(lagc, MLXK_ADDR(query_lag_out, out, ctx), port_select_mode) !=
			   QUEUE_AFFINITY;
	return err;
}
