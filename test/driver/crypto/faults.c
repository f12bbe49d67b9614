/* SPDX-License-Identifier: BSD-3-Clause */
/* Error completions and failed commands, which meson.build has injected at fixed counts. */

#include "drivers/common/queue.h"
#include "test/driver/crypto/rig.h"

#define JOBS 600
#define WQE_FAULTS 8
/* Every COMMAND_STRIDEth command fails. */
#define COMMAND_STRIDE 200

static struct test_crypto rig;
static struct test_crypto_job jobs[JOBS];

/* Checks jobs in place, of which any may have failed, and counts those. */
static unsigned int check_and_count_errors(unsigned int count)
{
	unsigned int errors = 0;

	for (struct test_crypto_job *job = jobs; job != jobs + count; job++) {
		if (job->op->status == RTE_CRYPTO_OP_STATUS_ERROR) {
			errors++;
			job->status = RTE_CRYPTO_OP_STATUS_ERROR;
			memcpy(job->after, job->before, job->source->pkt_len);
		}
		test_crypto_job_check(job);
	}
	return errors;
}

/* In place, so that an operation that was done twice shows. */
static void build_jobs(const struct test_crypto_session *session, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		jobs[i] = (struct test_crypto_job){ session, .bytes = 512,
						    .source_mbufs = i % 5 ? 1 : 3 };
		if (i % 7 == 6 && !session->gcm) {
			jobs[i].bytes = 100;
			jobs[i].status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
		}
		test_crypto_job_build(&rig, &jobs[i]);
	}
}

static void each_fault_costs_one_operation(struct test_crypto_session session)
{
	test_crypto_open(&rig, session.gcm ? TEST_CRYPTO_GCM : NULL, 256);
	test_crypto_session_create(&rig, &session);
	build_jobs(&session, JOBS);
	test_crypto_pass(&rig, jobs, JOBS);
	assert_int_equal(check_and_count_errors(JOBS), WQE_FAULTS);
	test_crypto_close(&rig);
}

TEST(xts_recovers_from_errors_of_either_wqe)
{
	each_fault_costs_one_operation((struct test_crypto_session){ .unit = 512 });
}

TEST(gcm_recovers_and_blames_no_tag)
{
	each_fault_costs_one_operation(
		(struct test_crypto_session){ .gcm = true, .decrypts = true });
}

/* Nobody knows then which of them were done, and to do one twice would spoil its data. */
TEST(operations_in_flight_fail_when_a_queue_is_stopped_from_outside)
{
	struct test_crypto_session session = { .unit = 512 };
	const struct mlxk_op_queue *queue;
	struct rte_crypto_op *ops[5];

	test_crypto_open(&rig, NULL, 16);
	test_crypto_session_create(&rig, &session);
	queue = rte_crypto_fp_ops[rig.id].qp.data[0];
	build_jobs(&session, RTE_DIM(ops));
	for (unsigned int i = 0; i < RTE_DIM(ops); i++)
		ops[i] = jobs[i].op;
	assert_int_equal(mlxk_qp_flush(queue->ring.qp), 0);
	assert_int_equal(rte_cryptodev_enqueue_burst(rig.id, 0, ops, RTE_DIM(ops)), RTE_DIM(ops));
	test_step();
	test_log_begin();
	assert_int_equal(rte_cryptodev_dequeue_burst(rig.id, 0, ops, RTE_DIM(ops)), RTE_DIM(ops));
	test_assert_logged("operations in flight fail");
	assert_int_equal(check_and_count_errors(RTE_DIM(ops)), RTE_DIM(ops));
	test_crypto_run(&rig, &(struct test_crypto_job){ &session, .bytes = 512 }, 1);
	test_crypto_close(&rig);
}

static uint64_t all_commands(void)
{
	uint64_t others = 0;

	assert_int_equal(mlxk_sim_counter(1, "commands", &others), 0);
	return test_crypto_commands() + others;
}

/* Each call that meets the fault must leave nothing behind, and succeed when it is repeated. */
static void set_up_despite_a_fault(struct test_crypto_session *session)
{
	const struct rte_cryptodev_qp_conf conf = { .nb_descriptors = 2 };
	struct rte_crypto_sym_xform xform = test_crypto_xform(&rig, session);
	int objects = test_crypto_objects(NULL) - test_crypto_objects("uar");

	if (rte_cryptodev_queue_pair_setup(rig.id, 0, &conf, SOCKET_ID_ANY)) {
		assert_int_equal(test_crypto_objects(NULL) - test_crypto_objects("uar"), objects);
		assert_int_equal(rte_cryptodev_queue_pair_setup(rig.id, 0, &conf, SOCKET_ID_ANY),
				 0);
	}
	session->handle = rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions);
	if (!session->handle) {
		assert_int_equal(test_crypto_objects("dek"), 0);
		test_crypto_session_create(&rig, session);
	}
	assert_int_equal(rte_cryptodev_start(rig.id), 0);
}

static void live_once(struct test_crypto_session *session)
{
	set_up_despite_a_fault(session);
	if (session->gcm) {
		test_crypto_run(
			&rig,
			&(struct test_crypto_job){ session, .bytes = 16,
						   .status = RTE_CRYPTO_OP_STATUS_AUTH_FAILED },
			1);
		/* While it cannot connect again, operations fail. */
		do {
			build_jobs(session, 2);
			test_crypto_pass(&rig, jobs, 2);
		} while (check_and_count_errors(2));
	}
	test_crypto_session_free(&rig, session);
	rte_cryptodev_stop(rig.id);
	if (rte_cryptodev_close(rig.id))
		assert_int_equal(rte_cryptodev_close(rig.id), 0);
	assert_int_equal(test_crypto_objects("dek") + test_crypto_objects("qp") +
				 test_crypto_objects("cq"),
			 0);
}

/* Idle commands on the other port bring each fault to the next command of a device's life. */
static void fail_each_command(struct test_crypto_session session, unsigned int commands)
{
	struct rte_cryptodev_config config = { .nb_queue_pairs = 1 };
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	struct mlxk_device *other;

	test_crypto_probe(&rig, session.gcm ? TEST_CRYPTO_GCM : NULL);
	assert_int_equal(rte_cryptodev_configure(rig.id, &config), 0);
	assert_int_equal(mlxk_dev_open(test_device_address(1), &other), 0);
	test_random_fill(&rig.seed, session.key, sizeof(session.key));
	for (uint64_t fault = 1; fault <= commands; fault++) {
		assert_true(all_commands() <= fault * COMMAND_STRIDE - fault);
		while (all_commands() < fault * COMMAND_STRIDE - fault)
			assert_int_equal(mlxk_dev_query_cap_page(other, MLXK_CAP_GENERAL, page), 0);
		test_log_begin();
		live_once(&session);
		test_assert_logged("mlxk: ");
	}
	mlxk_dev_close(other);
	test_crypto_close(&rig);
}

/* Up to the destroying of the queue pair, whose failure the kernel hides. */
TEST(xts_outlives_the_failure_of_each_command)
{
	fail_each_command((struct test_crypto_session){ .unit = 512 }, 11);
}

TEST(gcm_outlives_the_failure_of_each_command)
{
	fail_each_command((struct test_crypto_session){ .gcm = true, .decrypts = true }, 16);
}

MLXK_TEST_SUITE(xts_fault_autotest, cmocka_unit_test(xts_recovers_from_errors_of_either_wqe),
		cmocka_unit_test(operations_in_flight_fail_when_a_queue_is_stopped_from_outside))
MLXK_TEST_SUITE(gcm_fault_autotest, cmocka_unit_test(gcm_recovers_and_blames_no_tag))
MLXK_TEST_SUITE(xts_command_fault_autotest,
		cmocka_unit_test(xts_outlives_the_failure_of_each_command))
MLXK_TEST_SUITE(gcm_command_fault_autotest,
		cmocka_unit_test(gcm_outlives_the_failure_of_each_command))
