/* SPDX-License-Identifier: BSD-3-Clause */
/* What the offload library does when the adapter lies, refuses or dies. */

#include <pthread.h>

#include "test/unit/offload/rig.h"

#define DEPTH 8
#define BYTES 64
#define ROUNDS 400

static struct mlxk_accel *accel;
static uint64_t started, reported;

static int copy(void)
{
	static struct mlxk_sge from, to;
	int err;

	from = rig_sge(rig.source, BYTES);
	to = rig_sge(rig.target, BYTES);
	err = mlxk_accel_copy(accel, started, (struct mlxk_sgl){ &to, 1 },
			      (struct mlxk_sgl){ &from, 1 });
	started += !err;
	return err;
}

/* Returns how many have failed. */
static unsigned int poll_once(void)
{
	struct mlxk_accel_done done[DEPTH];
	unsigned int count = mlxk_accel_poll(accel, done, DEPTH), failed = 0;

	for (unsigned int i = 0; i < count; i++) {
		assert_int_equal(done[i].id, reported++);
		failed += done[i].result != MLXK_RESULT_OK;
	}
	assert_in_range(reported, 0, started);
	return failed;
}

static unsigned int drain(void)
{
	unsigned long spins = 0;
	unsigned int failed = 0;

	for (; reported != started; rig_spin(&spins))
		failed += poll_once();
	return failed;
}

static void open_accel(void)
{
	test_needs_model();
	started = reported = 0;
	OK(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ .depth = DEPTH }, &accel));
}

TEST(a_wrong_index_gives_no_id_twice_and_none_that_was_not_posted)
{
	const struct mlxk_sge from = rig_sge(rig.source, BYTES);
	uint64_t next = 1, newest = 0;
	unsigned int stops = 0;

	test_needs_model();
	assert_int_equal(mlxk_sim_fault("garble:one_in", 5), 0);
	for (int round = 0; round < ROUNDS; round++) {
		struct mlxk_completion completion;
		bool stopped = false;

		for (int i = round % 5; i >= 0 && mlxk_qp_room(rig.qp); i--)
			OK(mlxk_qp_write(rig.qp, SIGNALED(next++, MLXK_FENCE_NONE), &from, 1,
					 rig_remote(rig.target)));
		mlxk_qp_ring(rig.qp);
		assert_true(mlxk_sim_step() > 0);
		while (mlxk_cq_poll(rig.cq, &completion, 1)) {
			assert_in_range(completion.id, newest + 1, next - 1);
			assert_in_range(mlxk_qp_room(rig.qp), 1, RIG_DEPTH);
			newest = completion.id;
			stopped |= completion.result == MLXK_RESULT_OTHER;
		}
		if (stopped)
			OK(mlxk_qp_reconnect(rig.qp));
		stops += stopped;
	}
	assert_int_equal(mlxk_sim_fault("garble", 0), 0);
	assert_int_not_equal(stops, 0);
	rig_assert_usable();
}

TEST(an_accelerator_reports_each_operation_once_whatever_it_is_told)
{
	unsigned int failed = 0;

	open_accel();
	assert_int_equal(mlxk_sim_fault("garble:one_in", 5), 0);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = round % 5; i >= 0; i--)
			copy();
		failed += poll_once();
		mlxk_sim_step();
	}
	assert_int_equal(mlxk_sim_fault("garble", 0), 0);
	drain();
	assert_in_range(failed, 1, reported - 1);
	OK(mlxk_accel_destroy(accel));
}

TEST(an_accelerator_that_cannot_recover_does_not_flood_the_log)
{
	unsigned int lines = 0;

	open_accel();
	OK(mlxk_sim_fault("qp", 1));
	OK(mlxk_sim_fault("cmd:one_in", 1));
	test_log_begin();
	for (int i = 0; i < 20; i++) {
		OK(copy());
		assert_int_equal(drain(), 1);
	}
	for (const char *at = test_log_end(); *at; at++)
		lines += *at == '\n';
	assert_int_equal(lines, 5);
	OK(mlxk_sim_fault("cmd", 0));
	OK(copy());
	assert_int_equal(drain(), 0);
	OK(mlxk_accel_destroy(accel));
}

/* The fixture then destroys all the rest, and the next test opens the device again. */
TEST(an_accelerator_finds_out_that_the_adapter_has_gone)
{
	open_accel();
	OK(mlxk_sim_fault("fatal@qp", 2));
	for (int i = 0; i < 5; i++)
		OK(copy());
	assert_int_equal(drain(), 3);
	assert_int_equal(copy(), -ENODEV);
	OK(mlxk_accel_destroy(accel));
}

static void *sleep_on(void *channel)
{
	static int result;
	struct mlxk_cq *cq;

	result = mlxk_channel_take(channel, &cq);
	return &result;
}

TEST(a_sleeper_on_a_channel_wakes_when_the_adapter_dies)
{
	struct mlxk_cq_attr attr = { .depth = 2 };
	struct mlxk_cq *cq;
	pthread_t sleeper;
	void *result;

	test_needs_model();
	OK(mlxk_channel_create(rig.device, &attr.channel));
	OK(mlxk_cq_create(rig.device, &attr, &cq));
	OK(mlxk_cq_arm(cq));
	OK(pthread_create(&sleeper, NULL, sleep_on, attr.channel));
	OK(mlxk_sim_cause(0, "fatal"));
	mlxk_sim_step();
	OK(pthread_join(sleeper, &result));
	assert_int_equal(*(int *)result, -EIO);
	OK(mlxk_cq_destroy(cq));
	OK(mlxk_channel_destroy(attr.channel));
}

TEST(everything_can_be_destroyed_though_nobody_read_the_event)
{
	test_needs_model();
	rig_assert_usable();
	assert_non_null(rig_mkeys(MLXK_KIND_SIGNATURE));
	OK(mlxk_sim_cause(0, "fatal"));
}

TEST(the_device_can_be_opened_again)
{
	rig_assert_usable();
}

MLXK_TEST_SUITE(library_failure_autotest,
		RIG_TEST(a_wrong_index_gives_no_id_twice_and_none_that_was_not_posted),
		RIG_TEST(an_accelerator_reports_each_operation_once_whatever_it_is_told),
		RIG_TEST(an_accelerator_that_cannot_recover_does_not_flood_the_log),
		RIG_TEST(an_accelerator_finds_out_that_the_adapter_has_gone),
		RIG_TEST(a_sleeper_on_a_channel_wakes_when_the_adapter_dies),
		RIG_TEST(everything_can_be_destroyed_though_nobody_read_the_event),
		RIG_TEST(the_device_can_be_opened_again))
