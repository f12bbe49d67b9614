/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a function's folder of sysfs. */

#include "common/core/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_common.h>

#define PCI_CLASS_NETWORK 0x02

static const struct {
	uint16_t id;
	const char *name;
	bool is_virtual;
	bool is_mlx4;
} models[] = {
	{ 0x1003, "ConnectX-3", false, true },
	{ 0x1004, "ConnectX-3 VF", true, true },
	{ 0x1007, "ConnectX-3 Pro", false, true },
#define MLXK_ADAPTER(id, name, is_virtual) { id, name, is_virtual, false },
#include "common/core/adapters.def"
#undef MLXK_ADAPTER
};

void mlxk_sysfs_link(const char *folder, const char *link, char name[MLXK_SYSFS_NAME_BYTES])
{
	char path[PATH_MAX], target[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "%s/%s", folder, link);
	length = readlink(path, target, sizeof(target) - 1);
	target[length < 0 ? 0 : length] = '\0';
	snprintf(name, MLXK_SYSFS_NAME_BYTES, "%.*s", NAME_MAX, basename(target));
}

void mlxk_sysfs_line(const char *folder, const char *file, char line[MLXK_SYSFS_NAME_BYTES])
{
	char path[PATH_MAX];
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	stream = fopen(path, "re");
	if (!stream || !fgets(line, MLXK_SYSFS_NAME_BYTES, stream))
		line[0] = '\0';
	if (stream)
		fclose(stream);
	line[strcspn(line, "\n")] = '\0';
}

int mlxk_dev_address_of(const struct mlxk_glue_device *info, char *address, size_t size)
{
	char name[MLXK_SYSFS_NAME_BYTES];

	mlxk_sysfs_link(info->sysfs_path, "device", name);
	if (!name[0])
		return -ENOENT;
	return (size_t)snprintf(address, size, "%s", name) < size ? 0 : -ENAMETOOLONG;
}

static unsigned long read_number(const char *folder, const char *file)
{
	char line[MLXK_SYSFS_NAME_BYTES];

	mlxk_sysfs_line(folder, file, line);
	return strtoul(line, NULL, 0);
}

/* In switchdev mode a function also has its representors' interfaces: pf0vf1, c1pf0. */
static bool is_own_interface(const char *folder, const char *interface)
{
	char port_name[MLXK_SYSFS_NAME_BYTES];

	mlxk_sysfs_line(folder, "phys_port_name", port_name);
	/* sysfs shows the namespace in which it was mounted, which need not be ours. */
	return !strstr(port_name, "pf") && if_nametoindex(interface);
}

/* The child with the lowest number: the others may be the verbs devices of representors. */
static void first_child(const char *folder, const char *kind,
			bool (*wanted)(const char *folder, const char *name),
			char name[MLXK_SYSFS_NAME_BYTES])
{
	const struct dirent *entry;
	char path[PATH_MAX / 2];
	DIR *children;

	name[0] = '\0';
	snprintf(path, sizeof(path), "%s/%s", folder, kind);
	children = opendir(path);
	if (!children)
		return;
	while ((entry = readdir(children))) {
		char child[PATH_MAX];

		snprintf(child, sizeof(child), "%s/%s", path, entry->d_name);
		if (entry->d_name[0] != '.' && (!name[0] || strverscmp(entry->d_name, name) < 0) &&
		    (!wanted || wanted(child, entry->d_name)))
			strcpy(name, entry->d_name);
	}
	closedir(children);
}

/* A subfunction's folder lies in that of its PCI function. */
static void find_pci_folder(const char *address, char folder[PATH_MAX])
{
	char link[2 * MLXK_SYSFS_NAME_BYTES];

	snprintf(link, sizeof(link), MLXK_SYSFS_AUXILIARY "/%s", address);
	if (mlxk_is_subfunction(address) && realpath(link, folder))
		*strrchr(folder, '/') = '\0';
	else
		snprintf(folder, PATH_MAX, MLXK_SYSFS_PCI "/%s", address);
}

int mlxk_dev_socket_of(const char *address)
{
	char folder[PATH_MAX], node[MLXK_SYSFS_NAME_BYTES];

	find_pci_folder(address, folder);
	mlxk_sysfs_line(folder, "numa_node", node);
	return node[0] ? (int)strtol(node, NULL, 10) : -1;
}

static void identify(struct mlxk_dev_sysfs *function)
{
	char folder[PATH_MAX];

	find_pci_folder(function->address, folder);
	if (mlxk_is_subfunction(function->address))
		snprintf(function->physical, sizeof(function->physical), "%.*s", NAME_MAX,
			 basename(folder));
	function->is_adapter = read_number(folder, "vendor") == MLXK_VENDOR_ID &&
			       read_number(folder, "class") >> 16 == PCI_CLASS_NETWORK;
	function->device_id = read_number(folder, "device");
	for (size_t i = 0; function->is_adapter && i < RTE_DIM(models); i++) {
		if (models[i].id != function->device_id)
			continue;
		function->model = models[i].name;
		function->is_virtual = models[i].is_virtual;
		function->is_mlx4 = models[i].is_mlx4;
	}
	function->is_mlx4 |= strcmp(function->driver, "mlx4_core") == 0;
}

bool mlxk_dev_read_sysfs(const char *name, struct mlxk_dev_sysfs *function)
{
	char folder[2 * MLXK_SYSFS_NAME_BYTES], file[2 * MLXK_SYSFS_NAME_BYTES], path[PATH_MAX];

	*function = (struct mlxk_dev_sysfs){ 0 };
	if (!isalnum((unsigned char)name[0]) || strchr(name, '/') || strlen(name) > NAME_MAX)
		return false;
	snprintf(folder, sizeof(folder), "/sys/class/infiniband/%s", name);
	mlxk_sysfs_link(folder, "device", function->address);
	if (function->address[0]) {
		snprintf(folder, sizeof(folder), "/sys/class/infiniband/%s/device", name);
	} else {
		for (size_t i = 0; name[i]; i++)
			function->address[i] = (char)tolower((unsigned char)name[i]);
		snprintf(folder, sizeof(folder), "%s/%s",
			 mlxk_is_subfunction(name) ? MLXK_SYSFS_AUXILIARY : MLXK_SYSFS_PCI,
			 function->address);
	}
	if (access(folder, F_OK))
		return false;
	mlxk_sysfs_link(folder, "driver", function->driver);
	mlxk_sysfs_link(folder, "physfn", function->physical);
	identify(function);
	first_child(folder, "infiniband", NULL, function->verbs);
	first_child(folder, "infiniband_verbs", NULL, function->node);
	first_child(folder, "net", is_own_interface, function->interface);
	snprintf(path, sizeof(path), "%s/net/%s/bonding_slave", folder, function->interface);
	snprintf(file, sizeof(file), "net/%s/master", function->interface);
	if (access(path, F_OK) == 0)
		mlxk_sysfs_link(folder, file, function->bond);
	snprintf(file, sizeof(file), "infiniband/%s/fw_ver", function->verbs);
	mlxk_sysfs_line(folder, file, function->firmware);
	return true;
}
