/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * mlxk-sim's command line, one word a line, then a zero byte and the capture "in". Nothing that
 * starts a command, or opens a TAP device or a socket, is linked in.
 */
#include <getopt.h>
#include <net/ethernet.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "sim/launcher/launcher.h"
#include "test/stress/fuzz/fuzz.h"

#define MAX_WORDS 300

const struct sim_far_end_ops sim_socket_ops, sim_tap_ops;

static struct sim_options options;
static unsigned int complaints;
static jmp_buf exited;
static bool parsing;

_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);
void __wrap_sim_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

void __wrap_exit(int status)
{
	if (!parsing)
		__real_exit(status);
	assert(status == (complaints ? SIM_EXIT_USAGE : 0));
	longjmp(exited, 1);
}

void __wrap_sim_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	assert(vsnprintf(NULL, 0, format, arguments) > 0);
	va_end(arguments);
	complaints++;
}

static bool parse(int count, char **words)
{
	memset(&options, 0, sizeof(options));
	complaints = 0;
	/* Only 0 makes getopt forget the last line, but the parser expects to start at 1. */
	optind = 0;
	getopt(1, words, "+");
	if (setjmp(exited))
		return parsing = false;
	parsing = true;
	sim_options_parse(&options, count, words);
	parsing = false;
	return true;
}

static void check_run(const struct sim_run *run)
{
	assert(!complaints && options.command[0] && run->model.name[0]);
	assert(run->port_count >= 1 && run->port_count <= SIM_MAX_PORTS);
	assert(run->fault_count <= SIM_MAX_FAULTS);
	for (unsigned int i = 0; i < run->port_count; i++) {
		const struct sim_run_port *port = &run->ports[i];

		assert(port->netdev.mtu >= SIM_MTU_MIN && port->netdev.mtu <= SIM_MTU_MAX);
		assert(port->wire != SIM_WIRE_CABLE ||
		       (port->peer != i && run->ports[port->peer].peer == i));
	}
}

/* A capture that was accepted gives all its frames, and each fits a wire. */
static void read_capture(struct sim_far_end *end)
{
	struct sim_frame frame;

	while (sim_pcap_ops.read(end, &frame)) {
		assert(frame.length >= ETHER_HDR_LEN && frame.length <= SIM_FRAME_MAX);
		free(fuzz_copy(frame.data, frame.length));
	}
	assert(!end->failed);
}

static void try_captures(void)
{
	struct sim_far_end *end = options.ends;
	int err = 0;

	for (; !err && end < options.ends + options.run.port_count; end++) {
		if (end->ops != &sim_pcap_ops)
			continue;
		err = sim_pcap_ops.open(end);
		assert(complaints == !!err);
		if (!err)
			read_capture(end);
	}
	if (options.trace)
		sim_pcap_uses(options.trace);
	while (end-- > options.ends)
		if (end->ops == &sim_pcap_ops)
			sim_pcap_ops.close(end, false);
}

void fuzz_prepare(void)
{
}

void fuzz_run(struct input *input)
{
	char *text = input_text(input), *rest = text;
	char *words[MAX_WORDS + 1] = { strdup("mlxk-sim") };
	int count = 1;

	while (rest && count < MAX_WORDS)
		words[count++] = strdup(strsep(&rest, "\n"));
	if (parse(count, words)) {
		check_run(&options.run);
		input_to_file(input, "in");
		try_captures();
	}
	while (count)
		free(words[--count]);
	free(text);
}
