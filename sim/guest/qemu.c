/* SPDX-License-Identifier: BSD-3-Clause */
/* QEMU's command line, and its process. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "sim/guest/machine.h"
#include "sim/guest/pci.h"

#define MAX_WORDS 128
/* Linux numbers the buses in turn, so the eighth bridge leads to 0000:08:00.0. */
#define BRIDGES 8
#define CALIBRATION_US 20000

/*
 * A loaded host can hold a virtual CPU up for long, so the kernel must trust its timers and leave
 * hangs to us.
 */
static const char kernel_arguments[] =
	"console=ttyS0 loglevel=5 panic=-1 oops=panic mitigations=off init_on_alloc=0 "
	"cryptomgr.notests tsc=reliable no_timer_check nowatchdog "
	"rcupdate.rcu_cpu_stall_suppress=1 sysctl.kernel.hung_task_panic=1";

struct words {
	const char *list[MAX_WORDS];
	int count;
};

static __attribute__((format(printf, 3, 4))) void add(struct words *words, const char *option,
						      const char *format, ...)
{
	va_list values;
	char *value;

	words->list[words->count++] = option;
	va_start(values, format);
	if (vasprintf(&value, format, values) < 0)
		_exit(EXIT_FAILURE);
	va_end(values);
	words->list[words->count++] = value;
}

/* Of several readings, takes the one that was held up least. */
static void read_clocks(uint64_t *ticks, uint64_t *ns)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		uint64_t before = __rdtsc(), spent;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		spent = __rdtsc() - before;
		if (spent > least)
			continue;
		least = spent;
		*ticks = before;
		*ns = now.tv_sec * SIM_NS_PER_S + now.tv_nsec;
	}
}

/* The guest reads the host's TSC. Its own calibration can hang on this machine type. */
static uint64_t tsc_khz(void)
{
	uint64_t ticks[2] = { 0 }, ns[2] = { 0 };

	read_clocks(&ticks[0], &ns[0]);
	usleep(CALIBRATION_US);
	read_clocks(&ticks[1], &ns[1]);
	return (ticks[1] - ticks[0]) * 1000000 / MAX(ns[1] - ns[0], 1);
}

static int inherit(int fd)
{
	fcntl(fd, F_SETFD, 0);
	return fd;
}

/* On q35, QEMU 10 and later crash when a proxy is added without KVM. */
static void add_machine(struct words *words, const struct sim_machine *machine)
{
	add(words, "-machine", "microvm,pcie=on,acpi=on,rtc=on,memory-backend=ram");
	/* QEMU drops an access to the proxy that another CPU makes while one waits for us. */
	add(words, "-accel", "tcg,thread=single");
	/* These three are slow to emulate. */
	add(words, "-cpu", "max,la57=off,erms=off,fsrm=off");
	add(words, "-smp", "2");
	add(words, "-m", "%" PRIu64 "M", sim_machine_memory_mb());
	add(words, "-object", "memory-backend-memfd,id=ram,size=%" PRIu64 "M,share=on",
	    sim_machine_memory_mb());
	add(words, "-display", "none");
	add(words, "-nic", "none");
	add(words, "-serial", "file:/proc/self/fd/%d", inherit(machine->log_fd));
	add(words, "-kernel", "%s/vmlinux", machine->kernel);
	add(words, "-initrd", "/proc/self/fd/%d", inherit(machine->initrd_fd));
	add(words, "-append", "%s tsc_early_khz=%" PRIu64 " hugepages=%u", kernel_arguments,
	    tsc_khz(), sim_run()->hugepage_mb / 2);
}

static void add_files_and_channel(struct words *words, int channel_fd)
{
	add(words, "-fsdev",
	    "local,id=root,path=/,security_model=none,multidevs=remap,readonly=on");
	add(words, "-device", "virtio-9p-device,fsdev=root,mount_tag=root");
	add(words, "-fsdev", "local,id=folder,path=.,security_model=none,multidevs=remap");
	add(words, "-device", "virtio-9p-device,fsdev=folder,mount_tag=folder");
	add(words, "-chardev", "socket,id=channel,fd=%d", inherit(channel_fd));
	add(words, "-device", "virtio-serial-device,max_ports=2");
	add(words, "-device", "virtserialport,chardev=channel");
}

static void add_card(struct words *words, const int *function_fds, int interrupt_fd)
{
	add(words, "-chardev", "socket,id=interrupts,fd=%d", inherit(interrupt_fd));
	add(words, "-object", "qtest,id=qtest,chardev=interrupts,log=none");
	for (int i = 1; i <= BRIDGES; i++)
		add(words, "-device", "pci-bridge,id=bus%d,chassis_nr=%d,addr=%d,shpc=off", i, i,
		    i);
	for (unsigned int i = 0; i < sim_pci_count(); i++)
		add(words, "-device",
		    "x-pci-proxy-dev,id=port%u,fd=%d,bus=bus%d,addr=0.%u,multifunction=on", i,
		    inherit(function_fds[i]), BRIDGES, i);
}

static _Noreturn void become_qemu(const struct sim_machine *machine, struct words *words,
				  pid_t parent)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	sigset_t none;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	/* Ctrl-C is for COMMAND. */
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* QEMU makes the guest's files with the modes that it asks for. */
	umask(0);
	dup2(nothing, STDIN_FILENO);
	dup2(machine->log_fd, STDOUT_FILENO);
	dup2(machine->log_fd, STDERR_FILENO);
	unsetenv("LD_PRELOAD");
	execvp(SIM_QEMU, (char *const *)words->list);
	sim_say("cannot run " SIM_QEMU ": %s", strerror(errno));
	_exit(EXIT_FAILURE);
}

int sim_qemu_start(struct sim_machine *machine)
{
	int function_fds[SIM_MAX_PHYSICAL_PORTS], interrupt_fd, channel[2];
	int err = sim_proxy_start(function_fds, &interrupt_fd);
	pid_t parent = getpid();

	machine->log_fd = memfd_create("log", MFD_CLOEXEC);
	if (err || machine->log_fd < 0 || fcntl(machine->log_fd, F_SETFL, O_APPEND) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) ||
	    (machine->qemu = fork()) < 0) {
		sim_say("cannot start the guest: %s", strerror(err ? -err : errno));
		return -EIO;
	}
	if (!machine->qemu) {
		struct words words = { { SIM_QEMU, "-nodefaults", "-no-user-config", "-no-reboot" },
				       4 };

		add_machine(&words, machine);
		add_files_and_channel(&words, channel[1]);
		add_card(&words, function_fds, interrupt_fd);
		become_qemu(machine, &words, parent);
	}
	machine->channel_fd = channel[0];
	close(channel[1]);
	close(interrupt_fd);
	close(machine->initrd_fd);
	for (unsigned int i = 0; i < sim_pci_count(); i++)
		close(function_fds[i]);
	return 0;
}
