/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * mlxk-testpmd's commands, on a stopped port of our driver. The input's first byte says how the
 * rest comes: 't' from a terminal, 'f' as --cmdline-file, and else through a pipe.
 *
 * The linker gives the program the __wrap_ functions below, so that no command waits, ends the
 * program, or opens any file but ours.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "app/testpmd/command.h"
#include "app/testpmd/flow.h"
#include "app/testpmd/forward.h"
#include "app/testpmd/options.h"
#include "test/stress/fuzz/eal.h"

#define COMMANDS "commands"
#define OUTPUT "output"

static struct options first_options;
static struct port first_port, *port;
static bool on_terminal, all_read, complained;
static off_t input_size;

FILE *__real_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode);
int __real_command_run(char *line);
int __wrap_command_run(char *line);
int __wrap_cli_fail(int err, const char *format, ...) __attribute__((format(printf, 2, 3)));
int __wrap_tcgetattr(int fd, struct termios *settings);
enum forward_event __wrap_forward_wait(int fd, uint64_t timeout_ms);
void __wrap_forward_request_quit(void);

/* The build's _FILE_OFFSET_BITS gives fopen() this name. */
FILE *__wrap_fopen64(const char *path __rte_unused, const char *mode)
{
	return __real_fopen64(*mode == 'r' ? COMMANDS : OUTPUT, mode);
}

int __wrap_cli_fail(int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	complained |= vfprintf(stdout, format, arguments) > 0;
	va_end(arguments);
	putchar('\n');
	return err;
}

/* A command that fails says why. */
int __wrap_command_run(char *line)
{
	char *copy = strdup(line);
	int err;

	complained = false;
	err = __real_command_run(copy);
	assert(!err || complained);
	free(copy);
	return err;
}

int __wrap_tcgetattr(int fd __rte_unused, struct termios *settings)
{
	*settings = (struct termios){ 0 };
	return on_terminal ? 0 : -1;
}

enum forward_event __wrap_forward_wait(int fd, uint64_t timeout_ms __rte_unused)
{
	if (fd < 0)
		return FORWARD_TIMEOUT;
	all_read = lseek(fd, 0, SEEK_CUR) == input_size;
	return FORWARD_INPUT;
}

void __wrap_forward_request_quit(void)
{
}

static void close_port(void)
{
	assert(!ports_close());
}

void fuzz_prepare(void)
{
	fuzz_start_eal();
	assert(!test_device_probe(0, NULL) && !mlxk_sim_route(0, MLXK_SIM_DISCARD));
	options.leave_ports_stopped = true;
	options.rx_descriptors = options.tx_descriptors = 64;
	options.mbufs = 4096;
	assert(!ports_open());
	port = &ports[rte_eth_find_next(0)];
	first_port = *port;
	first_options = options;
	assert(dup2(open(COMMANDS, O_RDONLY | O_CREAT, 0600), STDIN_FILENO) == STDIN_FILENO);
	/* A wrapper that has missed its function must not go unnoticed. */
	assert(!command_run((char[]){ "flow dump 0 all named" }));
	assert(access("named", F_OK) && !access(OUTPUT, F_OK));
	atexit(close_port);
}

/* What the driver itself remembers, such as addresses, stays for the next input. */
static void reset(void)
{
	forward_stop();
	assert(!port_stop(port) && !flow_flush(port) && !mlxk_sim_park());
	assert(!packet_pool || rte_mempool_full(packet_pool));
	assert(!fuzz_violations());
	*port = first_port;
	options = first_options;
}

void fuzz_run(struct input *input)
{
	uint8_t source = input_byte(input);

	input_size = (off_t)input->size;
	if (!input_size)
		return;
	input_to_file(input, COMMANDS);
	assert(lseek(STDIN_FILENO, 0, SEEK_SET) == 0);
	on_terminal = source == 't';
	if (source == 'f')
		script_run(COMMANDS);
	/* Ctrl-D ends the prompt early, with the rest in its buffer. */
	for (all_read = source == 'f'; !all_read;)
		prompt_run();
	reset();
}
