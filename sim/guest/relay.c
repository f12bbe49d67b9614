/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's end of the channel: COMMAND's input, output and signals, and the guest's health. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "sim/guest/channel.h"
#include "sim/guest/machine.h"
#include "sim/guest/pci.h"

#define TICK_MS 100
#define SHOWN_LOG_BYTES 32768
/* A bad page, an oops and a warning (Linux: admin-guide/tainted-kernels.rst). */
#define BAD_TAINTS (1 << 5 | 1 << 7 | 1 << 9)
#define FAILURE W_EXITCODE(EXIT_FAILURE, 0)

struct relay {
	struct sim_machine *machine;
	bool started;
	bool wants_input;
	bool over;
	int status;
	unsigned int silent_ticks;
	unsigned int fault_count;
	struct sim_message output; /* Not yet written, while its size is above 0. */
	bool removed[SIM_MAX_PHYSICAL_PORTS];
};

/* Prints the end of the kernel's log, if `needle` is NULL or in the log. */
static bool show_log(const struct sim_machine *machine, const char *needle, const char *heading)
{
	size_t size = lseek(machine->log_fd, 0, SEEK_END);
	char *log = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, machine->log_fd, 0) : MAP_FAILED;
	size_t shown = MIN(size, SHOWN_LOG_BYTES);
	bool wanted = !needle || (log != MAP_FAILED && memmem(log, size, needle, strlen(needle)));

	if (wanted)
		sim_say("%s; its log follows", heading);
	if (log == MAP_FAILED)
		return wanted;
	if (wanted)
		sim_transfer_all(STDERR_FILENO, log + size - shown, shown, true);
	munmap(log, size);
	return wanted;
}

static void give_up(struct relay *relay, const char *why)
{
	show_log(relay->machine, NULL, why);
	/* Before COMMAND starts, only the set-up can be at fault. */
	sim_run()->violations += relay->started;
	relay->status = FAILURE;
	relay->over = true;
}

/* Faults are for COMMAND, not for the guest's boot and shutdown. */
static void allow_faults(const struct relay *relay, bool allowed)
{
	sim_adapter_lock();
	sim_run()->fault_count = allowed ? relay->fault_count : 0;
	sim_adapter_unlock();
}

static void take_message(struct relay *relay)
{
	struct sim_message message;

	relay->silent_ticks = 0;
	if (!sim_message_receive(relay->machine->channel_fd, &message)) {
		give_up(relay, "the guest has stopped");
	} else if (message.type == SIM_MESSAGE_READY) {
		relay->started = relay->wants_input = true;
		allow_faults(relay, true);
		sim_message_tell(relay->machine->channel_fd, SIM_MESSAGE_START, 0);
	} else if (message.type == SIM_MESSAGE_TAKEN) {
		relay->wants_input = true;
	} else if (message.type == SIM_MESSAGE_OUTPUT) {
		relay->output = message;
		relay->output.value =
			message.value == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO;
	} else if (message.type == SIM_MESSAGE_ENDED) {
		relay->status = message.value;
		allow_faults(relay, false);
	} else if (message.type == SIM_MESSAGE_DONE) {
		sim_run()->violations +=
			show_log(relay->machine, message.value & BAD_TAINTS ? NULL : "Call Trace:",
				 "the guest's kernel has warned");
		relay->over = true;
	}
}

static void pass_input(struct relay *relay)
{
	struct sim_message message = { .type = SIM_MESSAGE_INPUT };
	ssize_t size = read(STDIN_FILENO, message.bytes, sizeof(message.bytes));

	if (size < 0 && errno == EAGAIN)
		return;
	message.size = MAX(size, 0);
	relay->wants_input = false;
	sim_message_send(relay->machine->channel_fd, &message);
}

static void pass_output(struct relay *relay)
{
	struct sim_message *output = &relay->output;
	ssize_t done = write(output->value, output->bytes, output->size);

	if (done < 0 && errno == EAGAIN)
		return;
	if (done < 0) {
		sim_message_tell(relay->machine->channel_fd, SIM_MESSAGE_CLOSE, output->value);
		done = output->size;
	}
	output->size -= done;
	memmove(output->bytes, output->bytes + done, output->size);
}

static void pass_signal(struct relay *relay, int signals)
{
	struct signalfd_siginfo info;
	int number;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return;
	number = (int)info.ssi_signo;
	if (relay->started) {
		/* A terminal signals the whole process group. */
		sim_message_tell(relay->machine->channel_fd, SIM_MESSAGE_SIGNAL,
				 info.ssi_code == SI_KERNEL ? -number : number);
	} else if (number != SIGWINCH) {
		relay->status = W_EXITCODE(0, number);
		relay->over = true;
	}
}

/* QEMU's bridges have no hot plug, so init tells Linux what an injected event has done. */
static void pass_removals(struct relay *relay)
{
	for (unsigned int i = 0; i < sim_pci_count(); i++) {
		if (relay->removed[i] == sim_run()->ports[i].removed)
			continue;
		relay->removed[i] = !relay->removed[i];
		sim_message_tell(relay->machine->channel_fd,
				 relay->removed[i] ? SIM_MESSAGE_REMOVE : SIM_MESSAGE_RESCAN,
				 (int)i);
	}
}

/* Time counts in ticks that found nothing to do, so a stopped launcher's does not. */
int sim_relay(struct sim_machine *machine, int signals)
{
	struct relay relay = { .machine = machine, .fault_count = sim_run()->fault_count };

	allow_faults(&relay, false);
	relay.status = FAILURE;
	relay.over = sim_qemu_start(machine);
	while (!relay.over) {
		bool writes = relay.output.size;
		struct pollfd fds[] = {
			{ signals, POLLIN, 0 },
			{ relay.wants_input ? STDIN_FILENO : -1, POLLIN, 0 },
			{ writes ? relay.output.value : machine->channel_fd,
			  writes ? POLLOUT : POLLIN, 0 },
		};

		if (!poll(fds, SIM_COUNT(fds), TICK_MS) && !writes &&
		    ++relay.silent_ticks / (1000 / TICK_MS) >= machine->timeout_s)
			give_up(&relay, "the guest has not answered within --guest-timeout");
		if (fds[0].revents)
			pass_signal(&relay, signals);
		if (fds[1].revents)
			pass_input(&relay);
		if (fds[2].revents)
			(writes ? pass_output : take_message)(&relay);
		pass_removals(&relay);
	}
	if (machine->qemu > 0) {
		kill(machine->qemu, SIGKILL);
		waitpid(machine->qemu, NULL, 0);
	}
	/* The card's threads stop here, and the launcher reports on the faults. */
	sim_adapter_lock();
	allow_faults(&relay, true);
	return relay.status;
}
