/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes the tree that stands in for /sys, /dev/infiniband and the list of hugetlbfs mounts. */
#include "sim/kernel/sysfs.h"

#include <errno.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/kernel/interface.h"
#include "sim/kernel/switchdev.h"
#include "sim/kernel/verbs_device.h"

#define SUBSYSTEM_DEVICE 0x0016
#define FUNCTION_PATH_SIZE 64
#define PCI_RESOURCES 13
#define PCI_SUBCLASS_INFINIBAND 7

/* Steps do nothing after the first failure, so that only the end needs a check. */
struct writer {
	char folder[PATH_MAX];
	int error;
};

static void check(struct writer *writer, bool ok)
{
	if (!ok && !writer->error)
		writer->error = errno;
}

/* Makes a folder of the tree, with those above it, and goes there. */
__attribute__((format(printf, 2, 3))) static void enter(struct writer *writer, const char *format,
							...)
{
	char inner[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(inner, sizeof(inner), format, arguments);
	va_end(arguments);
	sim_run_path(writer->folder, SIM_ROOT "%s/", inner);
	for (char *at = writer->folder + strlen(sim_run()->folder) + 1; (at = strchr(at, '/'));
	     at++) {
		*at = '\0';
		check(writer, !mkdir(writer->folder, 0755) || errno == EEXIST);
		*at = '/';
	}
}

static const char *path_of(const struct writer *writer, const char *name, char *path)
{
	snprintf(path, PATH_MAX, "%.3000s%s", writer->folder, name);
	return path;
}

/* Adds a line to a file. */
__attribute__((format(printf, 3, 4))) static void put(struct writer *writer, const char *name,
						      const char *format, ...)
{
	char path[PATH_MAX];
	FILE *file = fopen(path_of(writer, name, path), "ae");
	va_list arguments;

	check(writer, file);
	if (!file)
		return;
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	fputc('\n', file);
	check(writer, !fclose(file));
}

static void put_link(struct writer *writer, const char *name, const char *prefix, const char *rest)
{
	char path[PATH_MAX], target[256];

	snprintf(target, sizeof(target), "%s%s", prefix, rest);
	check(writer, !symlink(target, path_of(writer, name, path)));
}

/* A function's folder, from /sys. A subfunction's lies within its parent's. */
static const char *function_path(unsigned int index, char path[FUNCTION_PATH_SIZE])
{
	const struct sim_run_port *ports = sim_run()->ports, *port = &ports[index];
	bool is_sf = port->function == SIM_SF;

	snprintf(path, FUNCTION_PATH_SIZE, "bus/pci/devices/%s%s%s",
		 is_sf ? ports[port->parent].pci_address : "", is_sf ? "/" : "", port->pci_address);
	return path;
}

/* Makes a device's folder within its function's, lists it in its class, and goes there. */
static void enter_class(struct writer *writer, unsigned int port, const char *class,
			const char *name)
{
	char path[FUNCTION_PATH_SIZE], from_class[2 * FUNCTION_PATH_SIZE];

	snprintf(from_class, sizeof(from_class), "../../%s/%s/", function_path(port, path), class);
	enter(writer, "/sys/class/%s", class);
	put_link(writer, name, from_class, name);
	enter(writer, "/sys/%s/%s/%s", path, class, name);
	put_link(writer, "device", "../../../", sim_run()->ports[port].pci_address);
}

void sim_sysfs_guid(unsigned int port, uint8_t *guid)
{
	const uint8_t *mac = sim_run()->ports[port].netdev.mac;
	const uint8_t eui64[] = { mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5] };

	memcpy(guid, eui64, sizeof(eui64));
}

/* Linux copies the number as it lies in memory (core/esw/devlink_port.c). */
void sim_sysfs_switch_id(uint8_t *id)
{
	uint8_t guid[SIM_GUID_BYTES];

	sim_sysfs_guid(0, guid);
	for (size_t i = 0; i < sizeof(guid); i++)
		id[i] = guid[sizeof(guid) - 1 - i];
}

unsigned int sim_sysfs_uverbs_abi(void)
{
	return sim_model_is_mlx4(&sim_run()->model) ? 4 : 1;
}

static void put_guid(struct writer *writer, const char *name, unsigned int port)
{
	uint8_t id[8];

	sim_sysfs_guid(port, id);
	put(writer, name, "%02x%02x:%02x%02x:%02x%02x:%02x%02x", id[0], id[1], id[2], id[3], id[4],
	    id[5], id[6], id[7]);
}

static void write_pci(struct writer *writer, unsigned int index)
{
	const struct sim_run_port *port = &sim_run()->ports[index];
	const struct sim_model *model = sim_port_model(index);
	unsigned int device_id = sim_model_device_id(model);
	unsigned int subclass = sim_model_is_ethernet(model) ? 0 : PCI_SUBCLASS_INFINIBAND;
	char driver[16] = "vfio-pci", bar[24];

	if (model->driver == SIM_MODEL_DRIVER_KERNEL)
		snprintf(driver, sizeof(driver), "%s_core", sim_model_family(model));
	enter(writer, "/sys/bus/pci/drivers/%s", driver);
	enter(writer, "/sys/bus/pci/devices/%s", port->pci_address);
	put(writer, "vendor", "0x%04x", SIM_MODEL_VENDOR_ID);
	put(writer, "device", "0x%04x", device_id);
	put(writer, "subsystem_vendor", "0x%04x", SIM_MODEL_VENDOR_ID);
	put(writer, "subsystem_device", "0x%04x", SUBSYSTEM_DEVICE);
	put(writer, "class", "0x02%02x00", subclass);
	put(writer, "numa_node", "0");
	for (int i = 0; i < PCI_RESOURCES; i++)
		put(writer, "resource", "0x%016x 0x%016x 0x%016x", 0, 0, 0);
	snprintf(bar, sizeof(bar), "clock.%u", index);
	put_link(writer, "resource0", "../../../../../../", bar);
	if (model->driver != SIM_MODEL_DRIVER_NONE) {
		put_link(writer, "driver", "../../drivers/", driver);
		put(writer, "uevent", "DRIVER=%s", driver);
	}
	put(writer, "uevent", "PCI_SLOT_NAME=%s", port->pci_address);
	put(writer, "modalias", "pci:v%08Xd%08Xsv%08Xsd%08Xbc02sc%02Xi00", SIM_MODEL_VENDOR_ID,
	    device_id, SIM_MODEL_VENDOR_ID, SUBSYSTEM_DEVICE, subclass);
}

static void write_sriov(struct writer *writer, unsigned int index)
{
	const struct sim_run *run = sim_run();
	unsigned int count = 0;
	char name[32];

	enter(writer, "/sys/bus/pci/devices/%s", run->ports[index].pci_address);
	if (run->ports[index].function == SIM_VF) {
		put_link(writer, "physfn", "../", run->ports[run->ports[index].parent].pci_address);
		return;
	}
	for (const struct sim_run_port *vf = run->ports; vf < run->ports + run->port_count; vf++) {
		if (vf->function != SIM_VF || vf->parent != index || vf->is_external)
			continue;
		snprintf(name, sizeof(name), "virtfn%u", count++);
		put_link(writer, name, "../", vf->pci_address);
	}
	put(writer, "sriov_numvfs", "%u", count);
	put(writer, "sriov_totalvfs", "%u", sim_switchdev_total_vfs(run, index));
}

static void write_auxiliary(struct writer *writer, unsigned int index)
{
	const struct sim_run_port *port = &sim_run()->ports[index];
	char path[FUNCTION_PATH_SIZE];

	enter(writer, "/sys/bus/auxiliary/drivers/mlx5_core.sf");
	enter(writer, "/sys/bus/auxiliary/devices");
	put_link(writer, port->pci_address, "../../../", function_path(index, path));
	enter(writer, "/sys/%s", path);
	put_link(writer, "driver", "../../../../auxiliary/drivers/", "mlx5_core.sf");
	put(writer, "uevent", "DRIVER=mlx5_core.sf\nMODALIAS=auxiliary:mlx5_core.sf");
	put(writer, "sfnum", "%u", port->number);
}

static void write_function(struct writer *writer, unsigned int index)
{
	const struct sim_run *run = sim_run();

	if (run->ports[index].function == SIM_SF) {
		write_auxiliary(writer, index);
		return;
	}
	write_pci(writer, index);
	if (sim_model_manages_switch(&run->model))
		write_sriov(writer, index);
}

static void write_switch_port(struct writer *writer, unsigned int port)
{
	uint8_t id[SIM_GUID_BYTES];
	char name[IF_NAMESIZE];

	sim_switchdev_port_name(port, name);
	sim_sysfs_switch_id(id);
	put(writer, "phys_port_name", "%s", name);
	put(writer, "phys_switch_id", "%02x%02x%02x%02x%02x%02x%02x%02x", id[0], id[1], id[2],
	    id[3], id[4], id[5], id[6], id[7]);
}

/* A representor is listed under the physical function. */
static void write_netdev(struct writer *writer, unsigned int interface)
{
	const struct sim_netdev *netdev = sim_netdev(interface);
	unsigned int port = sim_interface_port(interface);

	if (interface == SIM_BOND)
		enter(writer, "/sys/class/net/%s", netdev->name);
	else
		enter_class(writer,
			    sim_is_representor(interface) ? sim_run()->ports[port].parent : port,
			    "net", netdev->name);
	put(writer, "dev_port", "0");
	put(writer, "ifindex", "%u", netdev->ifindex);
	put(writer, "type", "1");
	if (sim_interface_is_switch_port(interface))
		write_switch_port(writer, port);
	if (sim_is_bond_member(interface)) {
		put_link(writer, "master", "../../../../../../class/net/",
			 sim_netdev(SIM_BOND)->name);
		enter(writer, "/sys/class/net/%s/bonding_slave", netdev->name);
	} else if (interface == SIM_BOND) {
		enter(writer, "/sys/class/net/%s/bonding", netdev->name);
		put(writer, "mode", "802.3ad 4");
		put(writer, "slaves", "%s %s", sim_netdev(0)->name, sim_netdev(1)->name);
	}
}

static void write_verbs(struct writer *writer, unsigned int index)
{
	const struct sim_model *model = &sim_run()->model;
	char name[SIM_VERBS_NAME_SIZE], node[32];

	sim_verbs_device_name(index, name);
	enter_class(writer, index, "infiniband", name);
	put(writer, "node_type", "1: CA");
	put_guid(writer, "node_guid", index);
	put_guid(writer, "sys_image_guid", 0);
	put(writer, "board_id", "MLXK_SIM_%s", model->name);
	put(writer, "fw_ver", "%u.%u.%04u", model->firmware[0], model->firmware[1],
	    model->firmware[2]);
	enter(writer, "/sys/class/infiniband/%s/ports/1/pkeys", name);
	put(writer, "0", "0xffff");
	if (!model->ib_uverbs)
		return;
	snprintf(node, sizeof(node), "uverbs%u", index);
	enter_class(writer, index, "infiniband_verbs", node);
	put(writer, "ibdev", "%s", name);
	put(writer, "dev", "%u:%u", SIM_UVERBS_MAJOR, SIM_UVERBS_FIRST_MINOR + index);
	put(writer, "abi_version", "%u", sim_sysfs_uverbs_abi());
	if (!sim_model_has_node(model))
		return;
	enter(writer, "/dev/infiniband");
	put(writer, node, "%s", "");
}

static void write_hugepage_pool(struct writer *writer, const char *parent)
{
	unsigned int pages = sim_run()->hugepage_mb / SIM_HUGEPAGE_MB;

	enter(writer, "%s/hugepages/hugepages-%ukB", parent, SIM_HUGEPAGE_MB * 1024);
	put(writer, "nr_hugepages", "%u", pages);
	put(writer, "free_hugepages", "%u", pages);
	put(writer, "resv_hugepages", "0");
	put(writer, "surplus_hugepages", "0");
	put(writer, "nr_overcommit_hugepages", "0");
}

/* The host's mounts, with a plain folder of ours as the only hugetlbfs. */
static void write_mounts(struct writer *writer)
{
	FILE *host = setmntent("/proc/self/mounts", "re");
	char pages[PATH_MAX], path[PATH_MAX];
	const struct mntent *mount;
	FILE *ours;

	check(writer, !mkdir(sim_run_path(pages, SIM_HUGEPAGE_FOLDER), 0700));
	enter(writer, "/proc");
	ours = setmntent(path_of(writer, "mounts", path), "we");
	check(writer, ours);
	while (host && ours && (mount = getmntent(host)))
		if (strcmp(mount->mnt_type, "hugetlbfs") != 0)
			addmntent(ours, mount);
	if (host)
		endmntent(host);
	if (ours)
		endmntent(ours);
	put(writer, "mounts", "none %s hugetlbfs rw,pagesize=%uM 0 0", pages, SIM_HUGEPAGE_MB);
}

int sim_sysfs_build(void)
{
	const struct sim_model *model = &sim_run()->model;
	struct writer writer = { .error = 0 };

	enter(&writer, "/sys/bus/auxiliary/devices");
	enter(&writer, "/sys/bus/pci/devices");
	if (model->hypervisor == SIM_MODEL_HYPERVISOR_VMWARE) {
		enter(&writer, "/sys/class/dmi/id");
		put(&writer, "sys_vendor", "VMware, Inc.");
	}
	if (model->mlx5_ib)
		enter(&writer, "/sys/module/%s_ib", sim_model_family(model));
	if (model->ib_uverbs) {
		enter(&writer, "/sys/class/infiniband_verbs");
		put(&writer, "abi_version", "6");
	}
	for (unsigned int i = 0; model->present && i < sim_run()->port_count; i++) {
		if (!sim_run()->ports[i].is_external)
			write_function(&writer, i);
		if (sim_verbs_device_exists(i))
			write_verbs(&writer, i);
	}
	for (unsigned int i = 0; i < SIM_INTERFACES; i++)
		if (sim_interface_exists(i))
			write_netdev(&writer, i);
	if (sim_run()->hugepage_mb) {
		write_hugepage_pool(&writer, "/sys/kernel/mm");
		write_hugepage_pool(&writer, "/sys/devices/system/node/node0");
		write_mounts(&writer);
	}
	return -writer.error;
}
