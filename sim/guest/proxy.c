/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Serves QEMU's x-pci-proxy-dev, one socket for each function (QEMU: hw/remote/mpqemu-link.c). The
 * proxy has interrupts only with KVM, so an MSI-X message is written to the APIC through qtest.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sim/guest/pci.h"

#define MAX_RANGES 8
#define WATCH_MS 20

enum {
	SYNC_MEMORY,
	REPLY,
	CONFIG_WRITE,
	CONFIG_READ,
	BAR_WRITE,
	BAR_READ,
	SET_IRQFD,
	RESET,
};

struct message {
	uint32_t command;
	uint64_t size;
	union {
		uint64_t reply;
		struct {
			uint32_t offset, value, size;
		} config;
		struct {
			uint64_t address, value;
			uint32_t size;
		} bar;
		struct {
			uint64_t addresses[MAX_RANGES], sizes[MAX_RANGES], offsets[MAX_RANGES];
		} memory;
	};
};

#define HEADER_BYTES offsetof(struct message, reply)

struct sim_pci sim_pcis[SIM_MAX_PHYSICAL_PORTS];
static int qtest_fd;

bool sim_proxy_write_memory(uint64_t address, uint32_t value)
{
	char line[64];
	int length = snprintf(line, sizeof(line), "writel %#" PRIx64 " %#x\n", address, value);

	/* QEMU reads nothing while one of its CPUs waits for us. */
	return send(qtest_fd, line, length, MSG_DONTWAIT | MSG_NOSIGNAL) == length;
}

/* Returns how many descriptors came, or -1 once QEMU has gone. */
static int receive(int socket, struct message *message, int fds[MAX_RANGES])
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_RANGES * sizeof(int))];
	struct msghdr header = { .msg_iov = &(struct iovec){ message, HEADER_BYTES },
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control) };
	const struct cmsghdr *rights;

	if (recvmsg(socket, &header, MSG_WAITALL | MSG_CMSG_CLOEXEC) != HEADER_BYTES ||
	    message->size > sizeof(message->memory))
		return -1;
	if (message->size &&
	    recv(socket, &message->reply, message->size, MSG_WAITALL) != (ssize_t)message->size)
		return -1;
	rights = CMSG_FIRSTHDR(&header);
	if (!rights)
		return 0;
	memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	return (int)((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
}

static void reply(const struct sim_pci *pci, uint64_t value)
{
	const struct message message = { .command = REPLY, .size = sizeof(value), .reply = value };

	send(pci->proxy_fd, &message, HEADER_BYTES + sizeof(value), MSG_NOSIGNAL);
}

static void map_memory(const struct message *message, const int *fds, int count)
{
	for (int i = 0; i < count; i++) {
		int err = sim_ram_map(message->memory.addresses[i], message->memory.sizes[i],
				      fds[i], message->memory.offsets[i]);

		if (err) {
			sim_say("cannot map the guest's memory: %s", strerror(-err));
			exit(EXIT_FAILURE);
		}
	}
}

static void answer(struct sim_pci *pci, const struct message *message)
{
	uint32_t offset = message->bar.address % SIM_BAR_BYTES;
	uint32_t size = MIN(message->bar.size, sizeof(uint64_t));

	switch (message->command) {
	case CONFIG_READ:
		reply(pci, sim_config_read(pci, message->config.offset, message->config.size));
		break;
	case CONFIG_WRITE:
		sim_config_write(pci, message->config.offset, message->config.value,
				 message->config.size);
		reply(pci, 0);
		break;
	case BAR_READ:
		reply(pci, sim_bar_read(pci, offset, size));
		break;
	case BAR_WRITE:
		/*
		 * The guest's CPU waits until the work is done. The model takes longer than a card,
		 * and programs allow only for a card: dpdk-test gives a compress job 90 ms.
		 */
		sim_bar_write(pci, offset, message->bar.value, size);
		reply(pci, 0);
		break;
	case RESET:
		reply(pci, 0);
		break;
	default:
		break;
	}
}

/* After an injected fatal error or removal, Linux finds the function disabled (core/health.c). */
static void watch(struct sim_pci *pci)
{
	struct sim_adapter *adapter = pci->adapter;

	if (!sim_adapter_is_alive(adapter)) {
		sim_firmware_reset(pci);
		sim_adapter_restart(adapter, adapter->shared->generation);
		pci->disabled = true;
	}
	sim_port_watch(pci);
	sim_msix_deliver(pci);
}

static bool serve(struct sim_pci *pci)
{
	struct message message = { 0 };
	int fds[MAX_RANGES];
	int count = receive(pci->proxy_fd, &message, fds);

	if (count < 0)
		return false;
	sim_adapter_lock();
	if (message.command == SYNC_MEMORY)
		map_memory(&message, fds, count);
	else
		answer(pci, &message);
	sim_adapter_unlock();
	while (count--)
		close(fds[count]);
	return true;
}

static void *run(void *unused)
{
	unsigned int count = sim_pci_count();
	struct pollfd fds[SIM_MAX_PHYSICAL_PORTS + 1];
	char answers[4096];

	for (unsigned int i = 0; i <= count; i++)
		fds[i] = (struct pollfd){ i < count ? sim_pcis[i].proxy_fd : qtest_fd, POLLIN, 0 };
	for (;;) {
		poll(fds, count + 1, WATCH_MS);
		if (fds[count].revents && read(qtest_fd, answers, sizeof(answers)) <= 0)
			return unused;
		for (unsigned int i = 0; i < count; i++)
			if (fds[i].revents && !serve(&sim_pcis[i]))
				return unused;
		sim_adapter_lock();
		sim_clock_advance();
		for (unsigned int i = 0; i < count; i++)
			watch(&sim_pcis[i]);
		sim_adapter_unlock();
	}
}

static int open_socket(int *ours, int *theirs)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	*ours = ends[0];
	*theirs = ends[1];
	return 0;
}

static int open_function(struct sim_pci *pci, unsigned int port, int *theirs)
{
	int err = sim_adapter_open(port, &pci->adapter);

	if (err)
		return err;
	pci->uar_pages = mmap(NULL, SIM_BAR_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (pci->uar_pages == MAP_FAILED)
		return -errno;
	pci->adapter->on_event = sim_eq_take_event;
	if (pci->adapter->eswitch)
		sim_switch_reset(pci->adapter->eswitch);
	sim_config_init(pci);
	return open_socket(&pci->proxy_fd, theirs);
}

int sim_proxy_start(int function_fds[SIM_MAX_PHYSICAL_PORTS], int *interrupt_fd)
{
	int err = sim_ram_reserve();
	pthread_t thread;

	if (!err)
		err = open_socket(&qtest_fd, interrupt_fd);
	for (unsigned int i = 0; !err && i < sim_pci_count(); i++)
		err = open_function(&sim_pcis[i], i, &function_fds[i]);
	return err ? err : -pthread_create(&thread, NULL, run, NULL);
}
