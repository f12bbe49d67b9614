/* SPDX-License-Identifier: BSD-3-Clause */
/* What the offload library does when the adapter lies, refuses or dies. */

#include <pthread.h>

#include "test/driver/offload/rig.h"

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

static void post_write(struct mlxk_qp *qp, uint64_t id, enum mlxk_signal signal)
{
	struct mlxk_sge pieces[RIG_SGES];

	/* WQEs of several sizes. */
	for (size_t i = 0; i < RTE_DIM(pieces); i++)
		pieces[i] = rig_sge(rig.source, 1);
	OK(mlxk_qp_write(qp, &(struct mlxk_request){ .id = id, .signal = signal }, pieces,
			 1 + id % RIG_SGES, rig_remote(rig.target)));
}

static void expect(const struct mlxk_qp *qp, uint64_t id, enum mlxk_result result)
{
	struct mlxk_completion completion;
	unsigned long spins = 0;

	while (!mlxk_cq_poll(rig.cq, &completion, 1))
		rig_spin(&spins);
	assert_ptr_equal(completion.qp, qp);
	assert_int_equal(completion.id, id);
	assert_int_equal(completion.result, result);
}

TEST(requests_of_queue_pairs_are_flushed_once_the_adapter_has_gone)
{
	struct mlxk_completion completion;
	struct mlxk_qp *other;

	test_needs_model();
	OK(mlxk_qp_create(rig.cq, &(struct mlxk_qp_attr){ 2, RIG_SGES, 0 }, &other));
	OK(mlxk_sim_fault("fatal@qp", 2));
	for (uint64_t id = 0; id < RIG_DEPTH; id++)
		post_write(rig.qp, id, MLXK_SIGNAL_ALWAYS);
	mlxk_qp_ring(rig.qp);
	for (uint64_t id = 0; id < RIG_DEPTH; id++)
		expect(rig.qp, id, id < 2 ? MLXK_RESULT_OK : MLXK_RESULT_FLUSHED);
	/* Later ones too, round the ring. */
	for (uint64_t id = 0; id < ROUNDS; id++) {
		struct mlxk_qp *qp = id % 3 ? rig.qp : other;

		post_write(qp, ROUNDS + id, MLXK_SIGNAL_ON_FIRST_ERROR);
		post_write(qp, id, MLXK_SIGNAL_ON_ERROR);
		mlxk_qp_ring(qp);
		expect(qp, id, MLXK_RESULT_FLUSHED);
	}
	assert_int_equal(mlxk_cq_poll(rig.cq, &completion, 1), 0);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	OK(mlxk_qp_destroy(other));
}

TEST(a_queue_pair_that_did_not_reconnect_has_nothing_to_flush)
{
	struct mlxk_completion completion;
	struct mlxk_device *fresh;

	test_needs_model();
	OK(mlxk_sim_fault("cmd", 2));
	assert_int_not_equal(mlxk_qp_reconnect(rig.qp), 0);
	OK(mlxk_sim_cause(0, "fatal"));
	OK(mlxk_device_open(rig_device_name(0), &fresh)); /* It finds that the old one has gone. */
	assert_int_equal(mlxk_cq_poll(rig.cq, &completion, 1), 0);
	OK(mlxk_device_close(fresh));
}

static int create_key(struct mlxk_key **key)
{
	return mlxk_key_create(&(struct mlxk_key_attr){ rig.source, 64 }, key);
}

TEST(the_failure_of_another_adapter_does_not_stop_new_deks)
{
	struct mlxk_key *before, *after;
	struct mlxk_dek dek;

	test_needs_model();
	OK(create_key(&before));
	OK(mlxk_sim_cause(1, "fatal"));
	OK(create_key(&after));
	OK(mlxk_key_get_dek(after, rig.device, &dek));
	OK(mlxk_key_destroy(before));
	OK(mlxk_key_destroy(after));
}

TEST(an_open_after_a_failure_gives_a_device_that_works)
{
	struct mlxk_key *before, *after;
	struct mlxk_device *fresh;
	struct mlxk_dek dek;

	test_needs_model();
	OK(create_key(&before));
	OK(mlxk_sim_cause(0, "fatal"));
	OK(mlxk_device_open(rig_device_name(0), &fresh));
	OK(mlxk_accel_create(fresh, &(struct mlxk_accel_attr){ .depth = 1 }, &accel));
	assert_int_equal(mlxk_key_get_dek(before, fresh, &dek), -ENOKEY);
	OK(create_key(&after));
	OK(mlxk_key_get_dek(after, fresh, &dek));
	OK(mlxk_accel_destroy(accel));
	OK(mlxk_key_destroy(before));
	OK(mlxk_key_destroy(after));
	OK(mlxk_device_close(fresh));
}

TEST(a_shortage_leaves_no_adapter_without_the_dek)
{
	unsigned int refusals = 0;
	int unspent = 0;

	test_needs_model();
	for (unsigned int nth = 1; !unspent; nth++) {
		struct mlxk_key *key;
		bool hidden;
		int err;

		OK(mlxk_sim_fault("call", nth));
		test_log_begin();
		err = create_key(&key);
		/* rdma-core tries again in an older way, whose refusal hides the shortage. */
		hidden = strstr(test_log_end(), "uverbs1 (Operation not supported)");
		unspent = mlxk_sim_fault("call", 0);
		refusals += err != 0;
		if (err)
			continue;
		assert_int_equal(mlxk_sim_objects(1, "dek", NULL, 0), !hidden);
		OK(mlxk_key_destroy(key));
	}
	assert_int_not_equal(refusals, 0);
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
		RIG_TEST(requests_of_queue_pairs_are_flushed_once_the_adapter_has_gone),
		RIG_TEST(a_queue_pair_that_did_not_reconnect_has_nothing_to_flush),
		RIG_TEST(the_failure_of_another_adapter_does_not_stop_new_deks),
		RIG_TEST(an_open_after_a_failure_gives_a_device_that_works),
		RIG_TEST(a_shortage_leaves_no_adapter_without_the_dek),
		RIG_TEST(a_sleeper_on_a_channel_wakes_when_the_adapter_dies),
		RIG_TEST(everything_can_be_destroyed_though_nobody_read_the_event),
		RIG_TEST(the_device_can_be_opened_again))
