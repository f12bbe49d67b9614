/* SPDX-License-Identifier: BSD-3-Clause */
/* The guest's modules, file systems and interfaces. */
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sim/guest/init/init.h"

#define ROOT "/host"
#define NINE_P "trans=virtio,version=9p2000.L,msize=512000,"
#define DEVICES "/sys/bus/pci/devices/"
#define SETTLE_POLLS 200
#define SETTLE_POLL_US 10000

void sim_init_fail(const char *what)
{
	dprintf(STDERR_FILENO, "init: %s: %s\n", what, strerror(errno));
	exit(EXIT_FAILURE);
}

bool sim_init_write(const char *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list values;
	bool taken;
	int fd;

	va_start(values, path_format);
	vsnprintf(path, sizeof(path), path_format, values);
	va_end(values);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	taken = write(fd, text, strlen(text)) >= 0;
	close(fd);
	return taken;
}

/* Leaves the line empty if the file cannot be read. */
static void read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	memset(line, 0, size);
	if (fd < 0)
		return;
	if (read(fd, line, size - 1) > 0)
		line[strcspn(line, "\n")] = 0;
	close(fd);
}

/* Their names sort in the order of loading. With prof_sel=0, mlx5_ib makes no mkeys ahead. */
static void load_modules(void)
{
	glob_t found;

	sim_init_check(glob("/modules/*", 0, NULL, &found), "/modules");
	for (char **path = found.gl_pathv; *path; path++) {
		const char *options = strstr(*path, "mlx5_core") ? "prof_sel=0" : "";
		int fd = open(*path, O_RDONLY | O_CLOEXEC);

		sim_init_check(fd < 0 || syscall(SYS_finit_module, fd, options, 0), *path);
		close(fd);
		unlink(*path);
	}
	globfree(&found);
}

static void make_folders(const char *path)
{
	char part[2 * PATH_MAX];

	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		snprintf(part, sizeof(part), "%.*s", (int)(end - path), path);
		mkdir(part, 0755);
	}
}

static void mount_at(const char *root, const char *path, const char *source, const char *type,
		     unsigned long flags, const char *options)
{
	char target[2 * PATH_MAX];

	snprintf(target, sizeof(target), "%s%s", root, path);
	make_folders(target);
	sim_init_check(mount(source, target, type, flags, options), target);
}

/* The host's files show through, and what is written there is dropped with the guest. */
static void cover(const char *path)
{
	static int count;
	char layers[32], lower[2 * PATH_MAX];
	struct stat status;

	snprintf(lower, sizeof(lower), ROOT "%s", path);
	if (stat(lower, &status) || !S_ISDIR(status.st_mode))
		return;
	snprintf(layers, sizeof(layers), "/layers%d", count++);
	mount_at("", layers, "tmpfs", "tmpfs", 0, NULL);
	sim_init_check(chdir(layers) || mkdir("upper", 0) || chmod("upper", 01777) ||
			       mkdir("work", 0700) || symlink(lower, "lower"),
		       layers);
	mount_at(ROOT, path, "overlay", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work");
}

static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return path && !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

static void mount_all(const struct sim_job *job)
{
	const char *temporary = getenv("TMPDIR"), *runtime = getenv("XDG_RUNTIME_DIR");
	bool at_root = !strcmp(job->folder, "/");

	if (at_root)
		mount_at(ROOT, "", "folder", "9p", 0, NINE_P "cache=mmap");
	else
		mount_at(ROOT, "", "root", "9p", MS_RDONLY, NINE_P "cache=loose");
	cover("/tmp");
	cover("/var/tmp");
	if (temporary && temporary[0] == '/' && temporary[1] && !is_within(temporary, "/tmp"))
		cover(temporary);
	mount_at(ROOT, "/proc", "proc", "proc", 0, NULL);
	mount_at(ROOT, "/sys", "sysfs", "sysfs", 0, NULL);
	mount_at(ROOT, "/run", "tmpfs", "tmpfs", 0, "mode=755");
	mount_at(ROOT, "/dev", "devtmpfs", "devtmpfs", 0, NULL);
	mount_at(ROOT, "/dev/pts", "devpts", "devpts", 0, NULL);
	mount_at(ROOT, "/dev/shm", "tmpfs", "tmpfs", 0, NULL);
	mount_at(ROOT, "/dev/hugepages", "hugetlbfs", "hugetlbfs", 0, "mode=1777");
	if (!at_root)
		mount_at(ROOT, job->folder, "folder", "9p", 0, NINE_P "cache=mmap");
	sim_init_check(chdir(ROOT) || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."), ROOT);
	sim_init_check(symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
			       symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr"),
		       "/dev/fd");
	/* The guest's own /run and /dev/shm start empty. */
	if (is_within(runtime, "/run"))
		make_folders(runtime);
	if (is_within(temporary, "/run") || is_within(temporary, "/dev/shm"))
		make_folders(temporary);
}

static int ask(const char *name, unsigned long request, struct ifreq *interface)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), result;

	snprintf(interface->ifr_name, IF_NAMESIZE, "%s", name);
	result = ioctl(fd, request, interface);
	close(fd);
	return result;
}

static void set_up(const char *name)
{
	struct ifreq interface;

	if (ask(name, SIOCGIFFLAGS, &interface))
		return;
	interface.ifr_flags |= IFF_UP;
	ask(name, SIOCSIFFLAGS, &interface);
}

/* With dmfs, Linux makes its own rules by firmware commands. */
static void enter_switchdev(const char *address)
{
	char script[256];
	pid_t child;
	int status;

	snprintf(script, sizeof(script),
		 "devlink dev param set pci/%s name flow_steering_mode value dmfs cmode runtime && "
		 "devlink dev eswitch set pci/%s mode switchdev",
		 address, address);
	child = fork();
	if (!child) {
		execle("/bin/sh", "sh", "-c", script, NULL,
		       (const char *[]){ "PATH=/sbin:/bin", NULL });
		_exit(EXIT_FAILURE);
	}
	sim_init_check(child < 0 || waitpid(child, &status, 0) < 0 || status, script);
}

static void adopt(const struct sim_job *job, const struct sim_job_port *port, const char *name)
{
	struct ifreq interface;

	memcpy(interface.ifr_newname, port->name, IF_NAMESIZE);
	if (ask(name, SIOCSIFNAME, &interface))
		return;
	if (job->switchdev && !*port->phys_port_name)
		enter_switchdev(port->pci_address);
	/* Its router solicitations would end up in a wire's capture. */
	sim_init_write("1", "/proc/sys/net/ipv6/conf/%s/disable_ipv6", port->name);
	interface.ifr_mtu = port->mtu;
	ask(port->name, SIOCSIFMTU, &interface);
	if (port->up)
		set_up(port->name);
}

/* A physical port's name is like "p0", and a representor's has "pf" in it. */
static bool is_interface_of(const struct sim_job_port *port, const char *folder)
{
	char path[PATH_MAX], name[IF_NAMESIZE + 1];

	snprintf(path, sizeof(path), "%s/phys_port_name", folder);
	read_line(path, name, sizeof(name));
	return !strcmp(strstr(name, "pf") ? name : "", port->phys_port_name);
}

void sim_system_adopt_interfaces(const struct sim_job *job)
{
	for (unsigned int i = 0; i < job->interface_count; i++) {
		char pattern[64];
		glob_t found;

		snprintf(pattern, sizeof(pattern), DEVICES "%s/net/eth[0-9]*",
			 job->ports[i].pci_address);
		if (glob(pattern, 0, NULL, &found))
			continue;
		for (char **path = found.gl_pathv; *path; path++)
			if (is_interface_of(&job->ports[i], *path))
				adopt(job, &job->ports[i], strrchr(*path, '/') + 1);
		globfree(&found);
	}
}

void sim_system_settle(const struct sim_job *job)
{
	for (unsigned int i = 0; i < job->interface_count; i++) {
		struct ifreq interface;

		for (int polls = 0; job->ports[i].has_link && polls < SETTLE_POLLS; polls++) {
			if (ask(job->ports[i].name, SIOCGIFFLAGS, &interface) ||
			    interface.ifr_flags & IFF_RUNNING)
				break;
			usleep(SETTLE_POLL_US);
		}
	}
}

void sim_system_start(const struct sim_job *job)
{
	load_modules();
	mount_all(job);
	/* EAL's memory without hugepages is shared memory, and is then far quicker to pin. */
	sim_init_write("within_size", "/sys/kernel/mm/transparent_hugepage/shmem_enabled");
	set_up("lo");
	sim_system_adopt_interfaces(job);
}

int sim_system_stop(const struct sim_job *job)
{
	char taints[32];

	sync();
	for (unsigned int i = 0; i < job->port_count; i++)
		sim_init_write(job->ports[i].pci_address, "/sys/bus/pci/drivers/mlx5_core/unbind");
	read_line("/proc/sys/kernel/tainted", taints, sizeof(taints));
	sim_init_check(!*taints, "tainted");
	return (int)strtol(taints, NULL, 10);
}
