/* SPDX-License-Identifier: BSD-3-Clause */
/* Packs init, the kernel's modules and the job into a cpio archive (Linux: buffer-format.rst). */
#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "sim/guest/channel.h"
#include "sim/guest/machine.h"
#include "sim/guest/pci.h"
#include "sim/kernel/switchdev.h"

/* QEMU 10 overwrites its ACPI tables with an initrd that does not end on a page. */
#define PAGE_BYTES 4096

static int pad(int fd, off_t multiple)
{
	off_t size = (lseek(fd, 0, SEEK_CUR) + multiple - 1) / multiple * multiple;

	return ftruncate(fd, size) || lseek(fd, size, SEEK_SET) < 0 ? -errno : 0;
}

static int start_entry(int fd, const char *name, mode_t mode, size_t size)
{
	if (pad(fd, 4) || dprintf(fd, "070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x%s%c", 0, mode,
				  0, 1, 0, size, 0, strlen(name) + 1, 0, name, 0) < 0)
		return -errno;
	return pad(fd, 4);
}

static int add_file(int fd, const char *name, const char *path)
{
	int from = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	int err;

	if (from < 0)
		return -errno;
	err = fstat(from, &status) ? -errno : start_entry(fd, name, S_IFREG | 0755, status.st_size);
	if (!err && sendfile(fd, from, NULL, status.st_size) != status.st_size)
		err = -EIO;
	close(from);
	return err;
}

static int is_wanted(const struct dirent *module)
{
	const struct sim_model *model = &sim_run()->model;

	return module->d_name[0] != '.' && (model->mlx5_ib || !strstr(module->d_name, "mlx5_ib"));
}

static int add_modules(int fd, const char *kernel)
{
	char path[PATH_MAX], name[sizeof("modules/") + NAME_MAX];
	struct dirent **modules;
	int count, err;

	snprintf(path, sizeof(path), "%s/modules", kernel);
	count = scandir(path, &modules, is_wanted, alphasort);
	if (count < 0)
		return -errno;
	err = start_entry(fd, "modules", S_IFDIR | 0755, 0);
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "modules/%s", modules[i]->d_name);
		snprintf(path, sizeof(path), "%s/%s", kernel, name);
		if (!err)
			err = add_file(fd, name, path);
		free(modules[i]);
	}
	free(modules);
	return err;
}

static bool is_one_file(int one, int other)
{
	struct stat a, b;

	return !fstat(one, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void describe_interface(unsigned int index, struct sim_job_port *to)
{
	const struct sim_run_port *port = &sim_run()->ports[index];
	bool is_physical = port->function == SIM_PHYSICAL;
	const struct sim_netdev *netdev = is_physical ? &port->netdev : &port->representor;

	memcpy(to->pci_address, sim_run()->ports[port->parent].pci_address,
	       sizeof(to->pci_address));
	memcpy(to->name, netdev->name, IF_NAMESIZE);
	if (!is_physical)
		sim_switchdev_port_name(index, to->phys_port_name);
	to->mtu = (int)netdev->mtu;
	to->up = netdev->flags & IFF_UP;
	to->has_link = sim_port_link_is_up(index);
}

static int describe_job(struct sim_job *job)
{
	const struct sim_run *run = sim_run();

	job->umask = umask(0);
	umask(job->umask);
	getrlimit(RLIMIT_NOFILE, &job->open_files);
	getrlimit(RLIMIT_MEMLOCK, &job->locked_memory);
	job->lacked_capabilities =
		!run->model.net_raw << CAP_NET_RAW | !run->net_admin << CAP_NET_ADMIN |
		!run->model.ipc_lock << CAP_IPC_LOCK | !run->model.sys_rawio << CAP_SYS_RAWIO;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		job->is_terminal[fd] = isatty(fd);
	job->shares_output = is_one_file(STDOUT_FILENO, STDERR_FILENO);
	job->switchdev = sim_model_manages_switch(&run->model);
	job->port_count = sim_pci_count();
	job->interface_count = run->port_count;
	for (unsigned int i = 0; i < run->port_count; i++)
		describe_interface(i, &job->ports[i]);
	return getcwd(job->folder, sizeof(job->folder)) ? 0 : -errno;
}

static unsigned int put_strings(FILE *to, char **strings)
{
	unsigned int count = 0;

	for (; strings[count]; count++)
		fwrite(strings[count], strlen(strings[count]) + 1, 1, to);
	return count;
}

static int add_job(int fd, char **command)
{
	static struct sim_job job;
	char *strings = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&strings, &size);
	int err;

	if (!stream)
		return -errno;
	unsetenv(SIM_RUN_VARIABLE);
	job.word_count = put_strings(stream, command);
	job.variable_count = put_strings(stream, environ);
	err = fclose(stream) ? -ENOMEM : describe_job(&job);
	if (!err)
		err = start_entry(fd, "job", S_IFREG | 0400, sizeof(job) + size);
	if (!err && (!sim_transfer_all(fd, &job, sizeof(job), true) ||
		     !sim_transfer_all(fd, strings, size, true)))
		err = -errno;
	free(strings);
	return err;
}

int sim_initrd_make(struct sim_machine *machine)
{
	int fd = machine->initrd_fd = memfd_create("initrd", MFD_CLOEXEC);
	int err = fd < 0 ? -errno : add_file(fd, "init", machine->init);

	if (!err)
		err = add_modules(fd, machine->kernel);
	if (!err)
		err = add_job(fd, machine->command);
	if (!err)
		err = start_entry(fd, "TRAILER!!!", 0, 0);
	if (!err)
		err = pad(fd, PAGE_BYTES);
	if (err)
		sim_say("cannot make the guest's initrd from %s and %s: %s", machine->init,
			machine->kernel, strerror(-err));
	return err;
}
