/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts this program again as a secondary, and sends it functions by their offsets. */

#include "test/driver/control/peer.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_eal.h>

#include "test/driver/control/outside.h"

static pid_t peer;
static int channel = -1;

static void nothing(void)
{
}

TEST(obey_the_primary)
{
	intptr_t distance;

	if (rte_eal_process_type() != RTE_PROC_SECONDARY)
		fail_msg("this suite is the other half of secondary_autotest, which starts it");
	while (read(STDIN_FILENO, &distance, sizeof(distance)) == sizeof(distance)) {
		((void (*)(void))((intptr_t)nothing + distance))();
		assert_int_equal(write(STDIN_FILENO, "", 1), 1);
	}
}

MLXK_TEST_SUITE(secondary_peer, cmocka_unit_test(obey_the_primary))

/* For test_multi_process.py, whose primary has received a burst and is about to end. */
TEST(outlive_the_primary)
{
	const struct test_port port = { .id = 1 };
	struct rte_mbuf *packet;

	assert_int_equal(rte_eal_process_type(), RTE_PROC_SECONDARY);
	WAIT_UNTIL(test_stats(&port).ipackets == 32);
	assert_int_equal(test_stats(&port).opackets, 32);
	fputs("same counts\n", stderr);
	WAIT_UNTIL(!rte_eal_primary_proc_alive(NULL));
	if (!rte_eth_dev_is_valid_port(port.id)) {
		fputs("the port is closed already\n", stderr);
		assert_int_equal(rte_eth_dev_close(port.id), -ENODEV);
		return;
	}
	fputs("the port is still open\n", stderr);
	assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 0);
	assert_int_equal(test_stats(&port).ipackets, 32);
	assert_int_equal(rte_eth_dev_close(port.id), 0);
}

MLXK_TEST_SUITE(secondary_survivor, cmocka_unit_test(outlive_the_primary))

void test_peer_start(void)
{
	char program[PATH_MAX] = "", script[PATH_MAX], shell[] = "sh", option[] = "-c";
	char *words[] = { shell, option, script, program, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	test_peer_kill();
	assert_true(readlink("/proc/self/exe", program, sizeof(program) - 1) > 0);
	/* Its lcore differs from the primary's, or the two would share each pool's cache. */
	snprintf(
		script, sizeof(script),
		"unset MLXK_TEST_FILTER; exec \"$0\" --proc-type=secondary --lcores=%d@%d --no-telemetry "
		"--log-level=lib.eal:warning -a %s -a %s -- secondary_peer >&2",
		RTE_MAX_LCORE - 1, sched_getcpu(), test_device_address(0), test_device_address(1));
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	assert_int_equal(posix_spawnp(&peer, shell, &actions, NULL, words, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	channel = ends[0];
	test_peer_run(nothing);
}

void test_peer_run(void (*function)(void))
{
	intptr_t distance = (intptr_t)function - (intptr_t)nothing;
	char done;

	if (send(channel, &distance, sizeof(distance), MSG_NOSIGNAL) < 0 ||
	    read(channel, &done, 1) != 1)
		fail_msg("the secondary process failed; see standard error");
}

static int reap(void)
{
	int status = -1;

	close(channel);
	waitpid(peer, &status, 0);
	peer = 0;
	return status;
}

void test_peer_finish(void)
{
	assert_int_equal(reap(), 0);
}

bool test_peer_is_suspended(void)
{
	siginfo_t info = { 0 };

	return !waitid(P_PID, peer, &info, WSTOPPED | WNOHANG | WNOWAIT) && info.si_pid;
}

void test_peer_suspend(void)
{
	assert_int_equal(kill(peer, SIGSTOP), 0);
	WAIT_UNTIL(test_peer_is_suspended());
}

void test_peer_resume(void)
{
	assert_int_equal(kill(peer, SIGCONT), 0);
}

void test_peer_kill(void)
{
	if (peer) {
		kill(peer, SIGKILL);
		reap();
	}
}
