/* SPDX-License-Identifier: BSD-3-Clause */
/* Redirects device paths into the run's own tree, which also hides the host's devices. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/kernel/kernel.h"
#include "sim/kernel/sysfs.h"
#include "sim/run/run.h"

#define NET_CLASS "/sys/class/net/"

static const char *const device_trees[] = {
	"/sys/bus/pci",
	"/sys/bus/auxiliary",
	"/sys/class/dmi/id/sys_vendor",
	"/sys/class/infiniband",
	"/sys/class/infiniband_*",
	"/sys/module/mlx[45]_ib",
	"/dev/infiniband",
	/* rdma-core's fallback for a node that does not open (util/open_cdev.c). */
	"/dev/char/231:*",
	NULL,
};

static const char *const hugepage_trees[] = {
	"/sys/kernel/mm/hugepages",
	"/sys/devices/system/node/node*/hugepages",
	"/proc/mounts",
	"/proc/self/pagemap", /* Left out: our pages are not physically contiguous. */
	NULL,
};

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_within(const char *path, const char *const *trees)
{
	for (; *trees; trees++)
		if (!fnmatch(*trees, path, FNM_PATHNAME | FNM_LEADING_DIR))
			return true;
	return false;
}

static bool is_our_netdev(const char *path)
{
	char name[IF_NAMESIZE];

	if (!starts_with(path, NET_CLASS))
		return false;
	path += strlen(NET_CLASS);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(path, "/"), path);
	return sim_netdev_by_name(name) >= 0;
}

static bool is_missing_glue(const char *path)
{
	return starts_with(basename(path), "libmlxk_glue_") && sim_run() &&
	       sim_run()->model.glue == SIM_MODEL_GLUE_MISSING;
}

const char *sim_sysfs_redirect(const char *path, char *buffer)
{
	if (path && is_missing_glue(path))
		return sim_run_path(buffer, "no-glue");
	/* Most paths return here. So does the one that sim_run() opens, which avoids recursion. */
	if (!path || !(starts_with(path, "/sys/") || starts_with(path, "/dev/infiniband") ||
		       starts_with(path, "/dev/char/") || starts_with(path, "/proc/")))
		return path;
	if (!sim_run())
		return path;
	if (is_within(path, device_trees) || is_our_netdev(path) ||
	    (sim_run()->hugepage_mb && is_within(path, hugepage_trees)))
		return sim_run_path(buffer, SIM_ROOT "%s", path);
	return path;
}

void sim_sysfs_conceal(char *path)
{
	char root[PATH_MAX];
	size_t length = strlen(sim_run_path(root, SIM_ROOT));

	if (starts_with(path, root) && path[length] == '/')
		memmove(path, path + length, strlen(path + length) + 1);
}

int sim_sysfs_uverbs_port(const char *path)
{
	const char *number;
	unsigned long port;
	char *end;

	if (!path || !starts_with(path, SIM_UVERBS_PREFIX) || !sim_run())
		return -1;
	number = path + strlen(SIM_UVERBS_PREFIX);
	port = strtoul(number, &end, 10);
	return end > number && !*end && port < sim_run()->port_count ? (int)port : -1;
}
