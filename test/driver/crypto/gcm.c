/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-GCM against OpenSSL, wrong tags, and its bad operations. */

#include <rte_errno.h>

#include "test/driver/crypto/rig.h"

#define JOBS 400
#define SESSIONS 32

static struct test_crypto rig;
static struct test_crypto_job jobs[JOBS];
static struct test_crypto_session sessions[SESSIONS];

static struct test_crypto_job random_job(void)
{
	uint64_t *seed = &rig.seed;
	struct test_crypto_job job = { .session = &sessions[test_random(seed) % SESSIONS] };

	job.bytes = test_random(seed) % 6 ? test_random_in(seed, 1, 9000) : 0;
	job.joined = test_random(seed) % 2;
	job.offset = test_random_in(seed, 0, 50) + (job.joined ? job.session->aad_bytes : 0);
	job.source_mbufs = job.joined ? 1 : test_random_in(seed, 1, 12);
	job.target_mbufs = test_random(seed) % 2 ? test_random_in(seed, 1, 12) : 0;
	return job;
}

static void run_random_jobs(unsigned int wrong_tags_in_ten)
{
	static const uint16_t aad_bytes[] = { 0, 8, 13, 300 };
	static const uint32_t depths[] = { 1, 6, 2048 };

	test_crypto_probe(&rig, TEST_CRYPTO_GCM);
	for (unsigned int i = 0; i < SESSIONS; i++) {
		sessions[i] = (struct test_crypto_session){ .gcm = true,
							    .decrypts = i & 1,
							    .long_key = i & 2,
							    .short_tag = i & 4,
							    .aad_bytes = aad_bytes[i / 8] };
		test_crypto_session_create(&rig, &sessions[i]);
	}
	for (unsigned int depth = 0; depth < RTE_DIM(depths); depth++) {
		test_crypto_start(&rig, 1, depths[depth]);
		for (unsigned int i = 0; i < JOBS; i++) {
			jobs[i] = random_job();
			if (jobs[i].session->decrypts &&
			    test_random(&rig.seed) % 10 < wrong_tags_in_ten)
				jobs[i].status = RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
		}
		test_crypto_run(&rig, jobs, JOBS);
		rte_cryptodev_stop(rig.id);
	}
	test_crypto_close(&rig);
}

TEST(random_operations_equal_openssl)
{
	run_random_jobs(0);
}

TEST(a_wrong_tag_fails_alone_and_shows_no_text)
{
	run_random_jobs(3);
}

TEST(messages_longer_than_the_bounce_pool_and_than_the_engine_takes)
{
	struct test_crypto_session session = { .gcm = true, .aad_bytes = UINT16_MAX };
	struct test_crypto_job large[] = {
		{ &session, .bytes = 100 },
		{ &session, .bytes = 1 << 20, .source_mbufs = 20, .target_mbufs = 30 },
		{ &session, .bytes = 2 << 20, .source_mbufs = 40,
		  .status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS },
		{ &session, .bytes = 0 },
	};

	test_crypto_open(&rig, TEST_CRYPTO_GCM, 8);
	test_crypto_session_create(&rig, &session);
	test_crypto_run(&rig, large, RTE_DIM(large));
	test_crypto_close(&rig);
}

TEST(a_bad_operation_fails_alone)
{
	struct test_crypto_session session = { .gcm = true, .aad_bytes = 8 };
	const unsigned int count = 13;

	test_crypto_open(&rig, TEST_CRYPTO_GCM, 16);
	test_crypto_session_create(&rig, &session);
	for (unsigned int i = 0; i < count; i++) {
		jobs[i] = (struct test_crypto_job){ &session, .bytes = 100, .target_mbufs = 1 };
		if (i % 2)
			jobs[i].status = i == 1 ? RTE_CRYPTO_OP_STATUS_INVALID_SESSION :
						  RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
		test_crypto_job_build(&rig, &jobs[i]);
	}
	jobs[1].op->sym->session = NULL;
	jobs[3].op->sym->aead.aad.data = NULL;
	jobs[5].op->sym->aead.digest.data = NULL;
	jobs[7].op->sym->aead.data.length = 1000;
	jobs[9].op->sym->m_src = NULL;
	jobs[11].target->data_len = 99;
	test_crypto_pass(&rig, jobs, count);
	for (unsigned int i = 0; i < count; i++)
		test_crypto_job_check(&jobs[i]);
	test_crypto_close(&rig);
}

TEST(transforms_that_the_engine_lacks_are_refused)
{
	static const char *const reasons[] = { "key has 16 or 32 bytes, not 24", "not 8",
					       "IV has 12", "only AES-GCM" };
	struct test_crypto_session session = { .gcm = true };

	test_crypto_open(&rig, TEST_CRYPTO_GCM, 16);
	for (unsigned int i = 0; i < RTE_DIM(reasons); i++) {
		struct rte_crypto_sym_xform xform = test_crypto_xform(&rig, &session);

		xform.aead.key.length = i == 0 ? 24 : 16;
		xform.aead.digest_length = i == 1 ? 8 : 16;
		xform.aead.iv.length = i == 2 ? 16 : 12;
		xform.aead.algo = i == 3 ? RTE_CRYPTO_AEAD_AES_CCM : RTE_CRYPTO_AEAD_AES_GCM;
		test_log_begin();
		assert_null(rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions));
		assert_int_equal(rte_errno, ENOTSUP);
		test_assert_logged(reasons[i]);
	}
	test_crypto_close(&rig);
}

MLXK_TEST_SUITE(gcm_autotest, cmocka_unit_test(random_operations_equal_openssl),
		cmocka_unit_test(messages_longer_than_the_bounce_pool_and_than_the_engine_takes),
		cmocka_unit_test(a_bad_operation_fails_alone),
		cmocka_unit_test(transforms_that_the_engine_lacks_are_refused))
MLXK_TEST_SUITE(gcm_tag_autotest, cmocka_unit_test(a_wrong_tag_fails_alone_and_shows_no_text))
