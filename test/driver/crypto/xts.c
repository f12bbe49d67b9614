/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-XTS against OpenSSL, and its bad operations. */

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include <rte_errno.h>
#include <rte_malloc.h>

#include "test/driver/crypto/rig.h"

#define MB (1u << 20)
#define JOBS 400
#define SESSIONS 12

static struct test_crypto rig;
static struct test_crypto_job jobs[JOBS];

static bool steps_the_tweak(void)
{
	return rig.info.feature_flags & RTE_CRYPTODEV_FF_CIPHER_MULTIPLE_DATA_UNITS;
}

static struct test_crypto_job random_job(const struct test_crypto_session *session)
{
	uint64_t *seed = &rig.seed;
	struct test_crypto_job job = { session, .bytes = 16 * test_random_in(seed, 1, 256) };

	if (session->unit)
		job.bytes = session->unit * (steps_the_tweak() ? test_random_in(seed, 1, 3) : 1);
	job.offset = test_random(seed) % 2 ? test_random_in(seed, 0, 700) : 0;
	job.source_mbufs = test_random(seed) % 3 ? 1 : test_random_in(seed, 1, 8);
	job.target_mbufs =
		test_random(seed) % 3 ? test_random_in(seed, 0, 1) : test_random_in(seed, 0, 8);
	return job;
}

TEST(random_operations_equal_openssl_at_every_depth)
{
	static const uint32_t units[] = { 0, 512, 4096 }, depths[] = { 1, 6, 128, 2048 };
	struct test_crypto_session sessions[SESSIONS];

	test_crypto_probe(&rig, NULL);
	for (unsigned int i = 0; i < SESSIONS; i++) {
		sessions[i] = (struct test_crypto_session){ .decrypts = i & 1,
							    .long_key = i & 2,
							    .unit = units[i / 4] };
		test_crypto_session_create(&rig, &sessions[i]);
	}
	for (unsigned int depth = 0; depth < RTE_DIM(depths); depth++) {
		test_crypto_start(&rig, 1, depths[depth]);
		for (unsigned int i = 0; i < JOBS; i++)
			jobs[i] = random_job(&sessions[test_random(&rig.seed) % SESSIONS]);
		test_crypto_run(&rig, jobs, JOBS);
		rte_cryptodev_stop(rig.id);
	}
	test_crypto_close(&rig);
}

/* 14,000 of five blocks each take the 16-bit count of blocks round. */
TEST(long_runs_of_like_operations)
{
	struct test_crypto_session session = { .unit = 512 };

	test_crypto_open(&rig, "qp_lock_en=0", 512);
	test_crypto_session_create(&rig, &session);
	for (unsigned int round = 0; round < 35; round++) {
		for (unsigned int i = 0; i < JOBS; i++)
			jobs[i] = (struct test_crypto_job){ &session, .bytes = 512,
							    .target_mbufs = round % 2 };
		test_crypto_run(&rig, jobs, JOBS);
	}
	test_crypto_close(&rig);
}

TEST(a_mebibyte_in_many_pieces)
{
	struct test_crypto_session unit = { .unit = MB }, whole = { .decrypts = true };
	struct test_crypto_job large[] = {
		{ &unit, .bytes = 2 * MB, .source_mbufs = 40 },
		{ &whole, .bytes = MB, .source_mbufs = 20, .target_mbufs = 48 },
		{ &whole, .bytes = 4096 + 16, .source_mbufs = 20 },
		{ &whole, .bytes = MB + 16, .source_mbufs = 20,
		  .status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS },
	};
	struct rte_crypto_sym_xform xform;

	test_crypto_open(&rig, "max_segs_num=48", 8);
	if (steps_the_tweak()) {
		test_crypto_session_create(&rig, &unit);
		test_crypto_session_create(&rig, &whole);
		test_crypto_run(&rig, large, RTE_DIM(large));
	} else {
		xform = test_crypto_xform(&rig, &unit);
		test_log_begin();
		assert_null(rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions));
		test_assert_logged("no data unit of 1048576 bytes");
	}
	test_crypto_close(&rig);
}

enum flaw {
	TOO_MANY_SOURCES,
	TOO_MANY_TARGETS,
	NO_BYTES,
	PART_OF_A_UNIT,
	PART_OF_A_BLOCK,
	PAST_THE_END,
	OFFSET_THAT_WRAPS,
	SHORT_TARGET,
	NO_SOURCE,
	NO_SESSION,
	SESSIONLESS,
	FREED_SESSION,
	UNKNOWN_SOURCE,
	UNKNOWN_TARGET,
	FLAWS,
};

/* Memory that DPDK knows nothing of. */
static void move_outside(struct rte_mbuf *mbuf)
{
	static uint8_t outside[2][2048];
	static struct rte_mbuf_ext_shared_info shared;
	uint8_t *buffer = outside[mbuf->pool == rig.mbufs];
	uint16_t bytes = mbuf->data_len;

	memcpy(buffer, rte_pktmbuf_mtod(mbuf, void *), bytes);
	rte_mbuf_ext_refcnt_set(&shared, 100); /* So that it is never freed. */
	rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, bytes, &shared);
	mbuf->data_len = bytes;
}

static void spoil(struct test_crypto_job *job, enum flaw flaw, void *freed_session)
{
	struct rte_crypto_sym_op *sym = job->op->sym;

	if (flaw == PAST_THE_END)
		sym->cipher.data.offset = 100;
	else if (flaw == OFFSET_THAT_WRAPS)
		sym->cipher.data.offset = UINT32_MAX - 100;
	else if (flaw == SHORT_TARGET)
		job->target->data_len = 511;
	else if (flaw == NO_SOURCE)
		sym->m_src = NULL;
	else if (flaw == NO_SESSION || flaw == FREED_SESSION)
		sym->session = flaw == NO_SESSION ? NULL : freed_session;
	else if (flaw == SESSIONLESS)
		job->op->sess_type = RTE_CRYPTO_OP_SESSIONLESS;
	else if (flaw == UNKNOWN_SOURCE || flaw == UNKNOWN_TARGET)
		move_outside(flaw == UNKNOWN_SOURCE ? job->source : job->target);
}

static struct test_crypto_job flawed_job(enum flaw flaw, const struct test_crypto_session *session,
					 const struct test_crypto_session *whole)
{
	struct test_crypto_job job = { flaw == PART_OF_A_BLOCK ? whole : session, .bytes = 512,
				       .status = RTE_CRYPTO_OP_STATUS_INVALID_ARGS };

	job.source_mbufs = flaw == TOO_MANY_SOURCES ? 20 : 1;
	job.target_mbufs =
		flaw == TOO_MANY_TARGETS ? 20 : flaw == SHORT_TARGET || flaw == UNKNOWN_TARGET;
	if (flaw == NO_BYTES || flaw == PART_OF_A_UNIT || flaw == PART_OF_A_BLOCK)
		job.bytes = flaw == NO_BYTES ? 0 : flaw == PART_OF_A_UNIT ? 528 : 100;
	if (flaw >= NO_SESSION)
		job.status = flaw >= UNKNOWN_SOURCE ? RTE_CRYPTO_OP_STATUS_ERROR :
						      RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	return job;
}

TEST(a_bad_operation_fails_alone_wherever_it_stands)
{
	struct test_crypto_session session = { .unit = 512 }, whole = { 0 },
				   freed = { .unit = 512 };
	struct rte_cryptodev_stats stats;
	uint64_t commands;

	test_crypto_open(&rig, NULL, 16);
	test_crypto_session_create(&rig, &session);
	test_crypto_session_create(&rig, &whole);
	test_crypto_session_create(&rig, &freed);
	test_crypto_session_free(&rig, &freed);
	for (unsigned int turn = 0; turn < 3 * FLAWS; turn++) {
		for (unsigned int i = 0; i < 3; i++) {
			jobs[i] = i == turn % 3 ?
					  flawed_job(turn / 3, &session, &whole) :
					  (struct test_crypto_job){ &session, .bytes = 512 };
			test_crypto_job_build(&rig, &jobs[i]);
		}
		spoil(&jobs[turn % 3], turn / 3, freed.handle);
		test_crypto_pass(&rig, jobs, 3);
		for (unsigned int i = 0; i < 3; i++)
			test_crypto_job_check(&jobs[i]);
	}
	/* With no good one to bring a completion. */
	commands = test_crypto_commands();
	jobs[0] = flawed_job(NO_BYTES, &session, &whole);
	test_crypto_run(&rig, jobs, 1);
	assert_int_equal(test_crypto_commands(), commands);
	assert_int_equal(rte_cryptodev_stats_get(rig.id, &stats), 0);
	assert_int_equal(stats.enqueued_count, 9 * FLAWS + 1);
	assert_int_equal(stats.dequeued_count, 9 * FLAWS + 1);
	assert_int_equal(stats.dequeue_err_count, 3 * FLAWS + 1);
	rte_cryptodev_stats_reset(rig.id);
	assert_int_equal(rte_cryptodev_stats_get(rig.id, &stats), 0);
	assert_int_equal(stats.enqueued_count + stats.dequeued_count + stats.dequeue_err_count, 0);
	test_crypto_close(&rig);
}

static void assert_refused(struct rte_crypto_sym_xform xform, const char *why)
{
	test_log_begin();
	assert_null(rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions));
	assert_int_equal(rte_errno, ENOTSUP);
	test_assert_logged(why);
	assert_int_equal(test_crypto_objects("dek"), 0);
}

TEST(cipher_keys_of_32_and_64_bytes_work_and_other_transforms_are_refused)
{
	static const uint8_t long_key[128] = { 1 };
	struct test_crypto_session session = { 0 };
	struct rte_crypto_sym_xform good, bad;

	test_crypto_open(&rig, NULL, 16);
	for (unsigned int i = 0; i < 2; i++) {
		session.long_key = i;
		test_crypto_session_create(&rig, &session);
		test_crypto_run(&rig, &(struct test_crypto_job){ &session, .bytes = 512 }, 1);
		test_crypto_session_free(&rig, &session);
	}
	bad = good = test_crypto_xform(&rig, &session);
	bad.cipher.key.data = long_key;
	bad.cipher.key.length = sizeof(long_key);
	assert_refused(bad, "bytes, not 128");
	bad = good, bad.cipher.dataunit_len = 1024;
	assert_refused(bad, "no data unit of 1024");
	bad = good, bad.cipher.iv.length = 8;
	assert_refused(bad, "IV");
	bad = good, bad.cipher.algo = RTE_CRYPTO_CIPHER_AES_CBC;
	assert_refused(bad, "only AES-XTS");
	bad = good, bad.next = &good;
	assert_refused(bad, "chained");
	test_crypto_close(&rig);
}

/* A wrapped DEK holds its own tag, of zeros here, so only that adapter finds a mismatch. */
TEST(the_keytag_argument_must_match_the_deks_tag)
{
	struct test_crypto_session session = { .unit = 512 };

	test_crypto_open(&rig, "keytag=0xfedcba9876543210", 16);
	test_crypto_session_create(&rig, &session);
	for (unsigned int i = 0; i < 5; i++) {
		jobs[i] = (struct test_crypto_job){ &session, .bytes = 512 };
		if (rig.info.feature_flags & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY)
			jobs[i].status = RTE_CRYPTO_OP_STATUS_ERROR;
	}
	test_crypto_run(&rig, jobs, 5);
	test_crypto_close(&rig);
}

/* With hugepages, a free unmaps the pages, and the next buffer gets new ones at that address. */
TEST(a_heap_buffer_that_is_freed_and_allocated_again)
{
	struct test_crypto_session session = { .unit = 512 };
	uint8_t *first = NULL;

	test_crypto_open(&rig, NULL, 16);
	test_crypto_session_create(&rig, &session);
	for (unsigned int round = 0; round < 4; round++) {
		struct test_crypto_job job = { &session, .bytes = 512, .target_mbufs = round / 2 };
		uint8_t *buffer = rte_malloc(NULL, (size_t)8 * MB, 0);
		struct rte_mbuf_ext_shared_info shared = { .refcnt = 2 };
		struct rte_mbuf *mbuf;
		uint16_t bytes;

		first = first ? first : buffer;
		assert_ptr_equal(buffer, first);
		test_crypto_job_build(&rig, &job);
		mbuf = job.target ? job.target : job.source;
		bytes = mbuf->data_len;
		memcpy(buffer + (size_t)4 * MB, rte_pktmbuf_mtod(mbuf, void *), bytes);
		rte_pktmbuf_attach_extbuf(mbuf, buffer + (size_t)4 * MB, RTE_BAD_IOVA, bytes,
					  &shared);
		mbuf->data_len = bytes;
		test_crypto_pass(&rig, &job, 1);
		test_crypto_job_check(&job);
		rte_free(buffer);
	}
	test_crypto_close(&rig);
}

/* The first job leaves the pool's lkey cached, so that the others start on the fast path. */
TEST(a_clone_as_destination_works_in_place_and_is_refused_when_shifted)
{
	static const int shifts[] = { 0, 0, 1, -16, 0, 1 };
	struct test_crypto_session session = { 0 };

	test_crypto_open(&rig, NULL, 8);
	test_crypto_session_create(&rig, &session);
	for (size_t i = 0; i < RTE_DIM(shifts); i++) {
		struct test_crypto_job job = { &session, .bytes = 512,
					       .source_mbufs = i < 4 ? 1 : 3 };
		struct rte_mbuf *clone;

		job.status = shifts[i] ? RTE_CRYPTO_OP_STATUS_INVALID_ARGS :
					 RTE_CRYPTO_OP_STATUS_SUCCESS;
		test_crypto_job_build(&rig, &job);
		clone = rte_pktmbuf_clone(job.source, rig.mbufs);
		assert_non_null(clone);
		for (struct rte_mbuf *mbuf = clone; mbuf; mbuf = mbuf->next)
			mbuf->data_off += shifts[i];
		job.op->sym->m_dst = clone;
		test_crypto_pass(&rig, &job, 1);
		rte_pktmbuf_free(clone);
		test_crypto_job_check(&job);
	}
	test_crypto_close(&rig);
}

static void *enqueue_all(void *unused __rte_unused)
{
	for (unsigned int i = 0; i < JOBS; i++)
		while (!rte_cryptodev_enqueue_burst(rig.id, rig.queue, &jobs[i].op, 1))
			sched_yield();
	return NULL;
}

/* More than the adapter holds, so that dequeues post too. */
TEST(one_thread_enqueues_while_another_dequeues)
{
	struct test_crypto_session session = { 0 };

	test_crypto_open(&rig, NULL, 256);
	test_crypto_session_create(&rig, &session);
	/* No step may meet a thread inside a burst, so the adapter runs by itself. */
	if (!test_card())
		assert_int_equal(mlxk_sim_resume(), 0);
	for (unsigned int round = 0; round < 20; round++) {
		pthread_t thread;

		for (unsigned int i = 0; i < JOBS; i++) {
			jobs[i] = (struct test_crypto_job){ &session, .bytes = 64,
							    .source_mbufs = 2 };
			test_crypto_job_build(&rig, &jobs[i]);
		}
		assert_int_equal(pthread_create(&thread, NULL, enqueue_all, NULL), 0);
		for (unsigned int back = 0; back < JOBS;) {
			struct rte_crypto_op *op;

			if (rte_cryptodev_dequeue_burst(rig.id, rig.queue, &op, 1))
				assert_ptr_equal(op, jobs[back++].op);
			else
				sched_yield();
		}
		assert_int_equal(pthread_join(thread, NULL), 0);
		for (unsigned int i = 0; i < JOBS; i++)
			test_crypto_job_check(&jobs[i]);
	}
	test_crypto_session_free(&rig, &session);
	test_crypto_close(&rig);
}

MLXK_TEST_SUITE(crypto_pipeline_autotest,
		cmocka_unit_test(one_thread_enqueues_while_another_dequeues))
MLXK_TEST_SUITE(
	xts_autotest, cmocka_unit_test(random_operations_equal_openssl_at_every_depth),
	cmocka_unit_test(long_runs_of_like_operations), cmocka_unit_test(a_mebibyte_in_many_pieces),
	cmocka_unit_test(a_clone_as_destination_works_in_place_and_is_refused_when_shifted),
	cmocka_unit_test(a_bad_operation_fails_alone_wherever_it_stands),
	cmocka_unit_test(cipher_keys_of_32_and_64_bytes_work_and_other_transforms_are_refused),
	cmocka_unit_test(the_keytag_argument_must_match_the_deks_tag))
MLXK_TEST_SUITE(crypto_memory_autotest,
		cmocka_unit_test(a_heap_buffer_that_is_freed_and_allocated_again))
