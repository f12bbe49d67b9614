/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread that sleeps on an accelerator's descriptor. A lost wake-up shows as a hang. */

#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/core/device.h"
#include "test/driver/offload/rig.h"

#define DEPTH 16
#define OPERATIONS 100000
#define HANG_MS 60000
#define IDLE_MS 500

static struct mlxk_accel *accel;
static uint64_t started, reported, failed, sleeps;
static nlink_t threads_before;
static int epoll;

/* The folder has a link for each thread, and two more. */
static nlink_t threads(void)
{
	struct stat folder;

	OK(stat("/proc/self/task", &folder));
	return folder.st_nlink - 2;
}

static int open_accel(void **state)
{
	threads_before = threads();
	rig_open(state);
	started = reported = failed = sleeps = 0;
	OK(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ .depth = DEPTH }, &accel));
	epoll = epoll_create1(EPOLL_CLOEXEC);
	return epoll_ctl(epoll, EPOLL_CTL_ADD, mlxk_accel_fd(accel),
			 &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

static int close_accel(void **state)
{
	close(epoll);
	OK(mlxk_accel_destroy(accel));
	return rig_close(state);
}

#define SLEEP_TEST(name) cmocka_unit_test_setup_teardown(name, open_accel, close_accel)

static bool is_awake(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0);
}

/* Copies that many pieces, each of which takes a request. */
static int copy(unsigned int pieces, uint32_t wrong_key)
{
	static struct mlxk_sge from[2 * DEPTH][RIG_MAX_PIECES], to[2 * DEPTH];
	size_t slot = started % RTE_DIM(to);
	int err;

	for (size_t i = 0; i < pieces; i++)
		from[slot][i] = rig_sge(rig.source + i, 1);
	to[slot] = rig_sge(rig.target + slot * RIG_MAX_PIECES, pieces);
	to[slot].key ^= wrong_key;
	err = mlxk_accel_copy(accel, started, (struct mlxk_sgl){ &to[slot], 1 },
			      (struct mlxk_sgl){ from[slot], pieces });
	started += !err;
	return err;
}

/* Takes up to `max`, or sleeps. Returns what the arming did. */
static int poll_or_sleep(unsigned int max)
{
	struct mlxk_accel_done done[DEPTH];
	unsigned int count = mlxk_accel_poll(accel, done, max);
	int err = count ? 0 : mlxk_accel_arm(accel);

	for (unsigned int i = 0; i < count; i++) {
		assert_int_equal(done[i].id, reported++);
		failed += done[i].result != MLXK_RESULT_OK;
	}
	if (!count && !err) {
		assert_int_equal(epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, HANG_MS), 1);
		sleeps++;
	}
	return err;
}

/* One in `bad` fails, if that is not 0. */
static void sleep_through(uint64_t operations, unsigned int bad)
{
	mlxk_sim_resume();
	while (reported < operations) {
		for (unsigned int more = test_random_in(&rig.seed, 0, DEPTH);
		     started < operations && (started == reported || more--);)
			if (copy(started % 1000 ? 1 : RIG_MAX_PIECES, bad && started % bad == 0))
				break;
		assert_int_not_equal(poll_or_sleep(test_random_in(&rig.seed, 1, DEPTH)), -ENODEV);
	}
	assert_int_not_equal(sleeps, 0);
}

TEST(a_sleeper_misses_no_operation)
{
	sleep_through(OPERATIONS, 0);
	assert_int_equal(failed, 0);
}

TEST(an_idle_accelerator_does_not_wake)
{
	sleep_through(DEPTH, 0);
	test_needs_model();
	mlxk_sim_park();
	for (int i = 0; i < 3; i++) {
		OK(mlxk_accel_arm(accel));
		mlxk_sim_step();
	}
	assert_false(is_awake(mlxk_accel_fd(accel)));
}

/* A parked adapter has no thread, so all that the process uses is the library's. */
TEST(an_idle_accelerator_uses_no_cpu)
{
	clock_t before;

	test_needs_model();
	OK(copy(1, 0));
	mlxk_accel_submit(accel);
	mlxk_sim_step();
	OK(poll_or_sleep(1));
	OK(mlxk_accel_arm(accel));
	before = clock();
	assert_int_equal(epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, IDLE_MS), 0);
	assert_in_range((clock() - before) * 1000 / CLOCKS_PER_SEC, 0, IDLE_MS / 10);
	assert_in_range(threads(), 1, threads_before);
}

TEST(work_that_is_finished_forbids_sleep)
{
	test_needs_model();
	OK(copy(1, 0));
	OK(copy(1, 0));
	OK(mlxk_accel_arm(accel));
	assert_false(is_awake(mlxk_accel_fd(accel)));
	assert_int_equal(mlxk_sim_step(), 2);
	assert_true(is_awake(mlxk_accel_fd(accel)));
	while (reported < started) {
		assert_int_equal(mlxk_accel_arm(accel), -EAGAIN);
		OK(poll_or_sleep(1));
	}
	OK(mlxk_accel_arm(accel));
	assert_false(is_awake(mlxk_accel_fd(accel)));
}

MLXK_TEST_SUITE(offload_sleep_autotest, SLEEP_TEST(a_sleeper_misses_no_operation),
		SLEEP_TEST(an_idle_accelerator_does_not_wake),
		SLEEP_TEST(an_idle_accelerator_uses_no_cpu),
		SLEEP_TEST(work_that_is_finished_forbids_sleep))

TEST(a_sleeper_misses_neither_a_bad_operation_nor_a_fatal_error)
{
	sleep_through(OPERATIONS, 5000);
	assert_int_equal(failed, OPERATIONS / 5000);
	failed = 0;
	mlxk_sim_park();
	OK(mlxk_sim_fault("fatal@qp", 3));
	while (!copy(1, 0))
		;
	OK(mlxk_accel_arm(accel));
	mlxk_sim_resume();
	while (poll_or_sleep(DEPTH) != -ENODEV)
		;
	assert_int_equal(reported, OPERATIONS + DEPTH);
	assert_int_equal(failed, DEPTH - 3);
	assert_int_equal(copy(1, 0), -ENODEV);
}

TEST(an_idle_sleeper_wakes_when_the_adapter_fails)
{
	OK(mlxk_accel_arm(accel));
	OK(mlxk_sim_cause(0, "fatal"));
	mlxk_sim_resume();
	assert_int_equal(epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, HANG_MS), 1);
	assert_int_equal(mlxk_accel_arm(accel), -ENODEV);
}

/* With late_reset=1, the adapter is still at work when its event comes. */
TEST(a_destroy_waits_for_a_failed_adapters_reset_and_leaves_the_program_its_event)
{
	uint32_t eqn;

	OK(copy(1, 0));
	mlxk_accel_submit(accel);
	OK(mlxk_sim_cause(0, "fatal"));
	OK(mlxk_accel_destroy(accel));
	accel = NULL;
	assert_int_equal(rig.device->glue->mlx5->eq_number(rig.device->context, 0, &eqn), -EIO);
	assert_true(is_awake(rig.device->async_fd));
}

MLXK_TEST_SUITE(
	offload_sleep_failure_autotest,
	SLEEP_TEST(a_sleeper_misses_neither_a_bad_operation_nor_a_fatal_error),
	SLEEP_TEST(an_idle_sleeper_wakes_when_the_adapter_fails),
	SLEEP_TEST(a_destroy_waits_for_a_failed_adapters_reset_and_leaves_the_program_its_event))
