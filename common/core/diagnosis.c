/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds out why an adapter cannot be used, and names the cure. */

#include "common/core/diagnosis.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/netlink.h>

#define NODES "/dev/infiniband/"
#define RESET "then reboot, or reset the firmware with mlxfwreset"
/* The most that the rest of a probe holds at once. */
#define SPARE_DESCRIPTORS 4

static __thread struct mlxk_diagnosis last_diagnosis;

void mlxk_dev_note_diagnosis(const char *id, bool declined)
{
	last_diagnosis = (struct mlxk_diagnosis){ id, declined };
}

struct mlxk_diagnosis mlxk_dev_take_diagnosis(void)
{
	struct mlxk_diagnosis diagnosis = last_diagnosis;

	mlxk_dev_note_diagnosis(NULL, false);
	return diagnosis;
}

int mlxk_dev_explain_dpdk(const char *subject, const char *built, const char *loaded)
{
	return MLXK_DECLINE(
		"other_dpdk", -ELIBBAD, subject,
		"the drivers were built with DPDK %s, and take no device under %s; build and install mlxkit again",
		built, loaded);
}

int mlxk_dev_check_descriptors(const char *subject)
{
	int fds[SPARE_DESCRIPTORS], count = 0, err;

	while (count < SPARE_DESCRIPTORS && (fds[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
		count++;
	err = count < SPARE_DESCRIPTORS ? -errno : 0;
	while (count)
		close(fds[--count]);
	if (err != -EMFILE && err != -ENFILE)
		return 0;
	return MLXK_DIAGNOSE(
		"no_descriptors", err, subject,
		"too few file descriptors are free (%s); close some, or raise ulimit -n",
		strerror(-err));
}

static int check_driver(const char *name, const struct mlxk_dev_sysfs *function)
{
	if (function->is_mlx4)
		return MLXK_DIAGNOSE(
			"connectx3", -ENODEV, name,
			"it is a ConnectX-3 or older, for which mlxkit has only <mlxk/direct_cq.h>; for packets, use DPDK's mlx4 driver");
	if (!function->driver[0] && mlxk_is_subfunction(function->address))
		return MLXK_DIAGNOSE(
			"no_driver", -ENODEV, name,
			"it is bound to no driver; run: echo %s >/sys/bus/auxiliary/drivers/" MLXK_SF_DRIVER
			"/bind",
			function->address);
	if (!function->driver[0])
		return MLXK_DIAGNOSE(
			"no_driver", -ENODEV, name,
			"it is bound to no driver; run: modprobe mlx5_core && dpdk-devbind.py -b mlx5_core %s",
			function->address);
	if (strcmp(function->driver, "mlx5_core") != 0 &&
	    strcmp(function->driver, MLXK_SF_DRIVER) != 0)
		return MLXK_DIAGNOSE(
			"wrong_driver", -ENODEV, name,
			"it is bound to %s, but mlxkit works through the kernel's driver; run: dpdk-devbind.py -b mlx5_core %s",
			function->driver, function->address);
	return 0;
}

static int check_verbs(const char *name, const struct mlxk_dev_sysfs *function)
{
	char node[sizeof(NODES) + NAME_MAX];
	bool is_withheld = !function->verbs[0] && access("/sys/module/mlx5_ib", F_OK) == 0;

	/* A bond has one verbs device, under its first function. */
	if (is_withheld && function->bond[0] && !function->is_virtual)
		return MLXK_DIAGNOSE(
			"bond", -ENODEV, name,
			"its port is in the hardware bond %s; use the adapter's first function, which has one port over all members",
			function->bond);
	if (is_withheld)
		return MLXK_DIAGNOSE(
			"no_verbs_device", -ENODEV, name,
			"mlx5_ib is loaded, but shows no verbs device for it here; in a container, run on the host: rdma dev set DEVICE netns NAMESPACE; else check: devlink dev param show %s/%s name enable_rdma",
			mlxk_is_subfunction(function->address) ? "auxiliary" : "pci",
			function->address);
	if (!function->verbs[0] || !function->node[0])
		return MLXK_DIAGNOSE(
			"no_module", -ENODEV, name,
			"the kernel module %s is not loaded; run: modprobe -a ib_uverbs mlx5_ib",
			function->verbs[0] ? "ib_uverbs" : "mlx5_ib");
	snprintf(node, sizeof(node), NODES "%s", function->node);
	if (access(node, F_OK) && errno == ENOENT)
		return MLXK_DIAGNOSE(
			"no_device_node", -ENODEV, name,
			"the kernel has a verbs device for it, but %s is missing; start the container with --device %s (Kubernetes: isRdma in the SR-IOV device plugin)",
			node, node);
	return 0;
}

int mlxk_dev_check_kernel(const char *name)
{
	struct mlxk_dev_sysfs function;
	int err = mlxk_dev_check_descriptors(name);

	if (err)
		return err;
	if (!mlxk_dev_read_sysfs(name, &function) || !function.is_adapter)
		return MLXK_DIAGNOSE("no_adapter", -ENODEV, name,
				     "there is no such adapter; list them with: lspci -D -d 15b3:");
	err = check_driver(name, &function);
	return err ? err : check_verbs(name, &function);
}

static int check_node(const char *name, const char *node_name)
{
	char node[sizeof(NODES) + NAME_MAX];
	int fd, err;

	snprintf(node, sizeof(node), NODES "%s", node_name);
	/* Not access(), which judges the real user and no capability. */
	fd = open(node, O_RDWR | O_CLOEXEC);
	err = fd < 0 ? -errno : close(fd);
	if (err != -EACCES && err != -EPERM)
		return 0;
	return MLXK_DIAGNOSE(
		"node_forbidden", err, name,
		"this program may not open %s; run: chmod a+rw %s (to a container, pass it with --device, not as a volume)",
		node, node);
}

int mlxk_dev_explain_absence(const char *name)
{
	struct mlxk_dev_sysfs function;
	int err = mlxk_dev_check_descriptors(name);

	if (err)
		return err;
	mlxk_dev_read_sysfs(name, &function);
	/* rdma-core passes over a node in a folder that it may not search. */
	if (mlxk_dev_check_kernel(name) || check_node(name, function.node))
		return -ENODEV;
	return MLXK_DECLINE(
		"no_rdma_core", -ENODEV, name,
		"rdma-core does not list its verbs device %s; install a newer libibverbs1 and ibverbs-providers",
		function.verbs);
}

/* Settings belong to a physical function, which a virtual machine cannot reach. */
static const char *configured_through(const struct mlxk_dev_sysfs *function)
{
	if (function->physical[0])
		return function->physical;
	return function->is_virtual ? "ADDRESS_ON_THE_HOST" : function->address;
}

int mlxk_dev_explain_open(const char *name, const char *node_name, int err)
{
	struct mlxk_dev_sysfs function;

	if (mlxk_dev_check_descriptors(name) || check_node(name, node_name))
		return err;
	/* Linux answers EINVAL if the firmware has no user contexts. */
	if (err != -EINVAL)
		return MLXK_FAIL(err, name, "cannot open " NODES "%s (%s); see the kernel's log",
				 node_name, strerror(-err));
	mlxk_dev_read_sysfs(name, &function);
	return MLXK_DECLINE(
		"no_devx", err, name,
		"it does not open with DevX (%s); run: mlxconfig -d %s set UCTX_EN=1, " RESET,
		strerror(-err), configured_through(&function));
}

int mlxk_dev_check_ethernet(const struct mlxk_device *dev, struct mlxk_dev_ethernet *found)
{
	struct mlxk_dev_sysfs function;
	const char *physical, *number;
	int err = mlxk_dev_check_descriptors(dev->name);

	if (err)
		return err;
	mlxk_dev_read_sysfs(dev->verbs_name, &function);
	physical = configured_through(&function);
	number = strrchr(physical, '.');
	if (!dev->caps.eth.supported)
		return MLXK_DIAGNOSE(
			"infiniband", -ENOTSUP, dev->name,
			"its port is in InfiniBand mode; run: mlxconfig -d %s set LINK_TYPE_P%ld=2, " RESET,
			physical, number ? strtol(number + 1, NULL, 10) + 1 : 1);
	mlxk_dev_read_bond(&function, &found->bond);
	found->interface = if_nametoindex(found->bond.count ? function.bond : function.interface);
	if (!found->interface)
		return MLXK_DIAGNOSE(
			"no_interface", -ENODEV, dev->name,
			"its network interface is not in this namespace; where it is, run: ip link set INTERFACE netns NAMESPACE");
	return mlxk_dev_find_uplink(dev, &found->uplink);
}

int mlxk_dev_check_rdma_netlink(const char *name)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);

	if (fd >= 0)
		return close(fd);
	return MLXK_DIAGNOSE(
		"no_rdma_netlink", -errno, name,
		"its representors are found by RDMA netlink, which is refused (%s); let the program open AF_NETLINK sockets",
		strerror(errno));
}

/* The stock PMD makes such interfaces as rules need them: see its mlx5_vlan_os.c. */
int mlxk_dev_check_hypervisor(const struct mlxk_device *dev)
{
	char vendor[MLXK_SYSFS_NAME_BYTES];
	struct mlxk_dev_sysfs function;

	mlxk_dev_read_sysfs(dev->verbs_name, &function);
	mlxk_sysfs_line("/sys/class/dmi/id", "sys_vendor", vendor);
	if (!function.is_virtual || !strstr(vendor, "VMware"))
		return 0;
	return MLXK_DECLINE(
		"vmware", -ENOTSUP, dev->name,
		"VMware passes a virtual function only the VLANs that have an interface, and mlxkit makes none; use DPDK's mlx5 driver, or give vf_nl_en=0 and run for each VLAN: ip link add link %s type vlan id ID",
		function.interface);
}

/* The kernel asks for these capabilities in the host's user namespace, whatever ours grants. */
static const char *namespace_note(void)
{
	char line[MLXK_SYSFS_NAME_BYTES];

	mlxk_sysfs_line("/proc/self", "uid_map", line);
	if (!line[0] || strstr(line, "4294967295"))
		return "";
	return "; this is a user namespace (a rootless container?), whose own capabilities do not count";
}

int mlxk_dev_explain_net_raw(const char *name, int err)
{
	return MLXK_DIAGNOSE(
		"no_net_raw", err, name,
		"Ethernet takes CAP_NET_RAW; if the program lacks it, run it as root, or run: setcap cap_net_raw,cap_net_admin+ep PROGRAM, or start the container with --cap-add NET_RAW%s",
		namespace_note());
}

int mlxk_dev_explain_pinning(const char *name, uint64_t bytes, int err)
{
	struct rlimit limit;

	/* Over the limit Linux answers ENOMEM, and at a limit of 0, EPERM. */
	if ((err != -ENOMEM && err != -EPERM) || getrlimit(RLIMIT_MEMLOCK, &limit) ||
	    limit.rlim_cur == RLIM_INFINITY)
		return MLXK_FAIL(err, name, "cannot register %" PRIu64 " bytes (%s)", bytes,
				 strerror(-err));
	return MLXK_DIAGNOSE(
		"memlock", err, name,
		"cannot register %" PRIu64 " bytes (%s), and locked memory is limited to %" PRIu64
		" KB; run: ulimit -l unlimited (systemd: LimitMEMLOCK=infinity; a container: --ulimit memlock=-1), or grant CAP_IPC_LOCK%s",
		bytes, strerror(-err), (uint64_t)limit.rlim_cur >> 10, namespace_note());
}
