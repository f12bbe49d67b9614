/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the kernel's tools on a port's interface, and waits for what follows from that. */

#include "test/driver/control/outside.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_alarm.h>
#include <rte_cycles.h>

#define PAUSE_US 1000
#define MAX_TRIES 120000
/* An event takes one round to be read, and another to be announced. */
#define SETTLE_ROUNDS 4

void test_pause(unsigned int tries, const char *what)
{
	if (tries == MAX_TRIES)
		fail_msg("timed out waiting until %s", what);
	rte_delay_us_sleep(PAUSE_US);
}

bool test_shell(unsigned int device, const char *command)
{
	char shell[] = "sh", option[] = "-c", script[512];
	char *words[] = { shell, option, script, NULL };
	pid_t child;
	int status;

	test_needs_model();
	snprintf(script, sizeof(script), "PATH=$PATH:/usr/sbin:/sbin IF=enp8s0f%u; exec >&2; %s",
		 device, command);
	assert_int_equal(posix_spawnp(&child, shell, NULL, NULL, words, environ), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	return status == 0;
}

static struct rlimit usual_limit;
static int held[256];
static unsigned int held_count;

void test_use_up_descriptors(unsigned int spare)
{
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual_limit), 0);
	assert_int_equal(
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ RTE_DIM(held), usual_limit.rlim_max }),
		0);
	while ((held[held_count] = dup(STDERR_FILENO)) >= 0)
		held_count++;
	while (spare--)
		close(held[--held_count]);
}

void test_free_descriptors(void)
{
	while (held_count)
		close(held[--held_count]);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual_limit), 0);
}

static void add_one(void *count)
{
	__atomic_add_fetch((unsigned int *)count, 1, __ATOMIC_RELEASE);
}

static int on_event(uint16_t port __rte_unused, enum rte_eth_event_type type __rte_unused,
		    void *count, void *result __rte_unused)
{
	add_one(count);
	return 0;
}

void test_count_events(const struct test_port *port, enum rte_eth_event_type type,
		       unsigned int *count)
{
	*count = 0;
	assert_int_equal(rte_eth_dev_callback_register(port->id, type, on_event, count), 0);
}

void test_stop_counting(const struct test_port *port, enum rte_eth_event_type type)
{
	WAIT_UNTIL(rte_eth_dev_callback_unregister(port->id, type, on_event, (void *)-1) == 0);
}

void test_settle(void)
{
	static unsigned int rounds;

	for (int i = 0; i < SETTLE_ROUNDS; i++) {
		unsigned int before = test_load(&rounds);

		assert_int_equal(rte_eal_alarm_set(PAUSE_US, add_one, &rounds), 0);
		WAIT_UNTIL(test_load(&rounds) != before);
	}
}

void test_configure_with_events(struct test_port *port)
{
	const struct rte_eth_conf conf = { .intr_conf = { .lsc = 1, .rmv = 1 } };

	test_port_configure(port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_dev_configure(port->id, 1, 1, &conf), 0);
}

void test_forward(const struct test_port *port, const struct rte_ether_addr *to, uint32_t length)
{
	static struct test_frame frame;
	struct test_spec spec = { .length = length, .payload_seed = length };
	struct rte_mbuf *packet;

	if (to)
		spec.destination = *to;
	test_frame_build(&spec, &frame);
	packet = test_receive_one(port, 0, &frame);
	test_assert_mbuf(packet, frame.bytes, length);
	test_send(port, 0, &packet, 1);
	test_assert_sent(port, frame.bytes, length);
}
