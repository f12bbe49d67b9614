/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of doc/features.md for a cryptodev: each works, and one more is refused. */

#include "test/driver/crypto/rig.h"

#define QUEUES 64
#define DESCRIPTORS (1 << 20)
#define CHAIN 48
#define GCM_MESSAGE (2 << 20)
#define TAG_BYTES 16
/* As meson.build sets it. */
#define KEYS 32

static struct test_crypto rig;
static struct test_crypto_session session;

static void encrypt_one(const struct test_crypto_session *with)
{
	test_crypto_run(&rig, &(struct test_crypto_job){ with, .bytes = 512 }, 1);
}

/* One operation stands for all, since a million would take a million buffers. */
TEST(queues_and_descriptors)
{
	struct rte_cryptodev_config config = { .nb_queue_pairs = QUEUES + 1 };
	const struct rte_cryptodev_qp_conf deep = { .nb_descriptors = DESCRIPTORS + 1 };
	struct test_crypto_job job = { &session, .bytes = 16 };

	test_crypto_probe(&rig, NULL);
	assert_int_equal(rig.info.max_nb_queue_pairs, QUEUES);
	assert_int_equal(rte_cryptodev_configure(rig.id, &config), -EINVAL);
	test_crypto_start(&rig, 1, DESCRIPTORS);
	test_crypto_session_create(&rig, &session);
	encrypt_one(&session);
	test_crypto_job_build(&rig, &job);
	for (unsigned int i = 0; i <= DESCRIPTORS; i++)
		assert_int_equal(rte_cryptodev_enqueue_burst(rig.id, 0, &job.op, 1),
				 i < DESCRIPTORS);
	rte_cryptodev_stop(rig.id);
	test_log_begin();
	assert_int_equal(rte_cryptodev_queue_pair_setup(rig.id, 0, &deep, 0), -EINVAL);
	test_assert_logged("1 to 1048576 descriptors");
	assert_int_equal(rte_cryptodev_close(rig.id), 0);
	test_crypto_job_free(&job);
	test_crypto_close(&rig);
}

TEST(the_longest_xts_operation)
{
	struct test_crypto_session units = { .unit = 512 };
	const uint32_t most = CHAIN * UINT16_MAX / 512 * 512;
	struct test_crypto_job jobs[] = {
		{ &units, .bytes = most, .source_mbufs = CHAIN, .target_mbufs = CHAIN },
		{ &units, .bytes = most + 512, .source_mbufs = CHAIN + 1,
		  .status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS },
	};

	test_crypto_open(&rig, "max_segs_num=48", 2);
	test_crypto_session_create(&rig, &units);
	test_crypto_run(&rig, jobs, RTE_DIM(jobs));
	test_crypto_close(&rig);
}

TEST(the_longest_gcm_message)
{
	struct test_crypto_session gcm = { .gcm = true, .aad_bytes = UINT16_MAX };
	const uint32_t most = GCM_MESSAGE - UINT16_MAX - TAG_BYTES;
	struct test_crypto_job jobs[] = {
		{ &gcm, .bytes = most, .source_mbufs = 40 },
		{ &gcm, .bytes = most + 1, .source_mbufs = 40,
		  .status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS },
	};

	test_crypto_open(&rig, TEST_CRYPTO_GCM, 2);
	test_crypto_session_create(&rig, &gcm);
	test_crypto_run(&rig, jobs, RTE_DIM(jobs));
	test_crypto_close(&rig);
}

TEST(sessions)
{
	static struct test_crypto_session sessions[KEYS];
	struct rte_crypto_sym_xform xform;

	test_crypto_open(&rig, NULL, 2);
	for (int i = 0; i < KEYS; i++)
		test_crypto_session_create(&rig, &sessions[i]);
	xform = test_crypto_xform(&rig, &sessions[0]);
	test_log_begin();
	assert_null(rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions));
	test_assert_logged("limit exceeded");
	encrypt_one(&sessions[KEYS - 1]);
	test_crypto_session_free(&rig, &sessions[0]);
	test_crypto_session_create(&rig, &sessions[0]);
	encrypt_one(&sessions[0]);
	test_crypto_close(&rig);
}

MLXK_TEST_SUITE(crypto_limits, cmocka_unit_test(queues_and_descriptors),
		cmocka_unit_test(the_longest_xts_operation),
		cmocka_unit_test(the_longest_gcm_message))
MLXK_TEST_SUITE(session_limits, cmocka_unit_test(sessions))
