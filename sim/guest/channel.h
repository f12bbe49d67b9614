/* SPDX-License-Identifier: BSD-3-Clause */
/* What the host tells the guest's init: a job in the initrd, and then messages on a virtio port. */
#ifndef SIM_GUEST_CHANNEL_H
#define SIM_GUEST_CHANNEL_H

#include <errno.h>
#include <limits.h>
#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sim/run/run.h"

/* Holds the kernel's release for COMMAND. */
#define SIM_GUEST_VARIABLE "MLXK_SIM_GUEST"

/* The file /job. The strings of COMMAND follow, and then those of its environment. */
struct sim_job {
	char folder[PATH_MAX];
	unsigned int word_count;
	unsigned int variable_count;
	mode_t umask;
	struct rlimit open_files;
	struct rlimit locked_memory;
	uint64_t lacked_capabilities;
	bool is_terminal[3];
	bool shares_output; /* Standard output and error are one file, so their order matters. */
	bool switchdev;
	unsigned int port_count;
	unsigned int interface_count; /* The representors follow the ports. */
	struct sim_job_port {
		char pci_address[16];
		char name[IF_NAMESIZE];
		char phys_port_name[IF_NAMESIZE]; /* Only for a representor. */
		int mtu;
		bool up;
		bool has_link;
	} ports[SIM_MAX_PORTS];
};

enum sim_message_type {
	/* To the guest */
	SIM_MESSAGE_START,
	SIM_MESSAGE_INPUT, /* No bytes: its end. The next waits for SIM_MESSAGE_TAKEN. */
	SIM_MESSAGE_SIGNAL, /* Negative: for the whole process group. */
	SIM_MESSAGE_CLOSE, /* Nobody reads this descriptor of COMMAND's any more. */
	SIM_MESSAGE_REMOVE,
	SIM_MESSAGE_RESCAN,
	/* To the host */
	SIM_MESSAGE_ALIVE,
	SIM_MESSAGE_READY,
	SIM_MESSAGE_TAKEN,
	SIM_MESSAGE_OUTPUT, /* The value is the descriptor. */
	SIM_MESSAGE_ENDED, /* COMMAND's status, as from waitpid(). */
	SIM_MESSAGE_DONE, /* The kernel's taint flags. */
};

struct sim_message {
	uint32_t type;
	int32_t value;
	uint32_t size;
	char bytes[PIPE_BUF];
};

#define SIM_MESSAGE_HEADER offsetof(struct sim_message, bytes)

static inline bool sim_transfer_all(int fd, void *bytes, size_t size, bool writes)
{
	for (char *at = bytes; size;) {
		ssize_t done = writes ? write(fd, at, size) : read(fd, at, size);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return false;
		at += done;
		size -= done;
	}
	return true;
}

static inline bool sim_message_send(int fd, struct sim_message *message)
{
	return sim_transfer_all(fd, message, SIM_MESSAGE_HEADER + message->size, true);
}

static inline bool sim_message_tell(int fd, enum sim_message_type type, int value)
{
	return sim_message_send(fd, &(struct sim_message){ .type = type, .value = value });
}

static inline bool sim_message_receive(int fd, struct sim_message *message)
{
	return sim_transfer_all(fd, message, SIM_MESSAGE_HEADER, false) &&
	       message->size <= sizeof(message->bytes) &&
	       sim_transfer_all(fd, message->bytes, message->size, false);
}

#endif
