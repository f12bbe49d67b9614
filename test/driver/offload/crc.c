/* SPDX-License-Identifier: BSD-3-Clause */
/* CRC32C through UMRs, against a reference that works bit by bit. */

#include <endian.h>

#include "test/driver/offload/rig.h"

#define CRC_BYTES 4
#define MAX_PARTS 4
#define MAX_PART_BYTES 2000
#define PART_ROOM 8192

/* One checksum over data that moves from the source area to the target area, through mkeys. */
struct job {
	struct mlxk_crc crc;
	bool check;
	unsigned int parts;
	uint32_t lengths[MAX_PARTS];
	uint32_t total;
	uint8_t bytes[MAX_PARTS * MAX_PART_BYTES + CRC_BYTES]; /* The data, then its checksum. */
};

static struct job make_job(struct mlxk_crc crc, bool check, unsigned int parts, uint32_t length)
{
	struct job job = { .crc = crc, .check = check, .parts = parts };
	uint32_t checksum;

	for (unsigned int i = 0; i < parts; i++) {
		job.lengths[i] = length ? length : test_random_in(&rig.seed, 1, MAX_PART_BYTES);
		job.total += job.lengths[i];
	}
	test_random_fill(&rig.seed, job.bytes, job.total);
	checksum = htole32(
		reference_crc32c(crc.seed == MLXK_CRC_SEED_ONES ? ~0u : 0, job.bytes, job.total));
	memcpy(job.bytes + job.total, &checksum, CRC_BYTES);
	return job;
}

/* To check, the source has the checksum; to generate, the target gets it. */
static struct rig_list post_part(const struct job *job, size_t part, const uint8_t *bytes)
{
	static const enum mlxk_crc_part names[2][2] = { { MLXK_CRC_MIDDLE, MLXK_CRC_LAST },
							{ MLXK_CRC_FIRST, MLXK_CRC_WHOLE } };
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_SIGNATURE)[part];
	bool last = part == job->parts - 1;
	bool mkey_is_source = job->check == (job->crc.domain == MLXK_CRC_MEMORY);
	struct rig_list from =
		rig_scatter(rig.source + part * PART_ROOM,
			    job->lengths[part] + (last && job->check ? CRC_BYTES : 0),
			    test_random_in(&rig.seed, 1, RIG_SGES));
	struct rig_list to = rig_scatter(rig.target + part * PART_ROOM,
					 job->lengths[part] + (last && !job->check ? CRC_BYTES : 0),
					 test_random_in(&rig.seed, 1, RIG_SGES));
	const struct rig_list *under = mkey_is_source ? &from : &to;
	const struct mlxk_request request = {
		.id = part,
		.fence = part ? MLXK_FENCE_ALL : MLXK_FENCE_UMR,
		.signal = last ? MLXK_SIGNAL_ALWAYS : MLXK_SIGNAL_ON_ERROR,
	};
	struct mlxk_crc crc = job->crc;

	crc.part = names[part == 0][last];
	rig_fill(&from, bytes);
	OK(mlxk_umr_crc32c(rig.qp, SILENT, mkey, under->sges, under->count, &crc));
	OK(mkey_is_source ?
		   mlxk_qp_read(rig.qp, &request, to.sges, to.count, rig_through(mkey)) :
		   mlxk_qp_write(rig.qp, &request, from.sges, from.count, rig_through(mkey)));
	return to;
}

/* Returns the mkey that a signature error named, if one was due. */
static struct mlxk_mkey *run(const struct job *job, bool mismatch)
{
	static struct rig_list targets[MAX_PARTS];
	struct mlxk_completion completions[2];
	struct mlxk_mkey *named = NULL;
	const uint8_t *bytes = job->bytes;

	for (unsigned int part = 0; part < job->parts; bytes += job->lengths[part++])
		targets[part] = post_part(job, part, bytes);
	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, completions, 1 + mismatch);
	OK(completions[mismatch].result);
	assert_int_equal(completions[mismatch].id, job->parts - 1);
	bytes = job->bytes;
	for (unsigned int part = 0; part < job->parts; bytes += job->lengths[part++])
		rig_assert_list(&targets[part], bytes);
	if (mismatch) {
		assert_int_equal(completions[0].result, MLXK_RESULT_SIGNATURE);
		assert_null(completions[0].qp);
		OK(mlxk_mkey_pool_find(rig.pools[MLXK_KIND_SIGNATURE], completions[0].mkey,
				       &named));
	}
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	return named;
}

TEST(the_reference_gives_the_published_check_value)
{
	assert_int_equal(reference_crc32c(~0u, (const uint8_t *)"123456789", 9), 0xe3069283);
}

TEST(every_domain_seed_and_chain_equals_the_reference)
{
	struct mlxk_crc crc;

	OK(mlxk_psv_create(rig.device, &crc.psv));
	for (unsigned int i = 0; i < 10 * 8 * MAX_PARTS; i++) {
		struct job job;

		crc.domain = i % 2 ? MLXK_CRC_MEMORY : MLXK_CRC_WIRE;
		crc.seed = i / 2 % 2 ? MLXK_CRC_SEED_ZERO : MLXK_CRC_SEED_ONES;
		job = make_job(crc, i / 4 % 2, 1 + i / 8 % MAX_PARTS, i < 8 * MAX_PARTS);
		run(&job, false);
	}
	OK(mlxk_psv_destroy(crc.psv));
}

/* Each mkey fails several times, since its count of errors arms the next report. */
TEST(a_flipped_bit_names_its_mkey_and_does_not_stick)
{
	uint32_t errors[MAX_PARTS] = { 0 };
	struct mlxk_crc crc = { 0 };

	OK(mlxk_psv_create(rig.device, &crc.psv));
	for (unsigned int i = 0; i < 6 * MAX_PARTS; i++) {
		unsigned int last = i / 2 % MAX_PARTS;
		struct mlxk_mkey *named;
		struct job job;
		uint32_t bit;

		crc.domain = i % 2 ? MLXK_CRC_MEMORY : MLXK_CRC_WIRE;
		job = make_job(crc, true, last + 1, last ? 0 : 4096);
		bit = i < 2 ? 8 * job.total : test_random_in(&rig.seed, 0, 8 * job.total + 31);
		job.bytes[bit / 8] ^= 1 << bit % 8;
		named = run(&job, true);
		assert_ptr_equal(named, rig_mkeys(MLXK_KIND_SIGNATURE)[last]);
		assert_int_equal(mlxk_mkey_signature_errors(named), ++errors[last]);

		job.bytes[bit / 8] ^= 1 << bit % 8;
		OK(mlxk_psv_reset(rig.qp, SILENT, crc.psv, ~0u));
		run(&job, false);
		assert_int_equal(mlxk_mkey_signature_errors(named), errors[last]);
	}
	OK(mlxk_psv_destroy(crc.psv));
}

/* A count that fell behind the adapter's would hide the mkey's next error. */
TEST(an_error_that_is_dropped_unpolled_is_still_counted)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_SIGNATURE)[0];
	const struct mlxk_qp_attr attr = { .depth = RIG_DEPTH, .max_sges = RIG_SGES };
	struct mlxk_crc crc = { 0 };
	struct job job;

	test_needs_model();
	OK(mlxk_psv_create(rig.device, &crc.psv));
	job = make_job(crc, true, 1, 100);
	job.bytes[0] ^= 1;
	for (unsigned int round = 0; round < 2; round++) {
		post_part(&job, 0, job.bytes);
		mlxk_qp_ring(rig.qp);
		while (mlxk_sim_step() > 0)
			;
		if (round) {
			OK(mlxk_qp_reconnect(rig.qp));
		} else {
			OK(mlxk_qp_destroy(rig.qp));
			OK(mlxk_cq_destroy(rig.cq));
			OK(mlxk_cq_create(rig.device, &(struct mlxk_cq_attr){ .depth = RIG_DEPTH },
					  &rig.cq));
			OK(mlxk_qp_create(rig.cq, &attr, &rig.qp));
		}
		assert_int_equal(mlxk_mkey_signature_errors(mkey), 2 * round + 1);
		OK(mlxk_psv_reset(rig.qp, SILENT, crc.psv, ~0u));
		assert_ptr_equal(run(&job, true), mkey);
		OK(mlxk_psv_reset(rig.qp, SILENT, crc.psv, ~0u));
	}
	OK(mlxk_psv_destroy(crc.psv));
}

TEST(a_reset_completes_and_sets_the_running_value)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_SIGNATURE)[0];
	const struct mlxk_sge from = rig_sge(rig.source, 100), to = rig_sge(rig.target, 104);
	struct mlxk_crc crc = { .part = MLXK_CRC_LAST };

	OK(mlxk_psv_create(rig.device, &crc.psv));
	for (uint32_t i = 0; i < 2; i++) {
		const uint32_t expected = htole32(reference_crc32c(-i, rig.source, 100));

		OK(mlxk_psv_reset(rig.qp, SIGNALED(1, MLXK_FENCE_NONE), crc.psv, -i));
		OK(rig_finish(1));
		OK(mlxk_umr_crc32c(rig.qp, SILENT, mkey, &from, 1, &crc));
		OK(mlxk_qp_read(rig.qp, SIGNALED(2, MLXK_FENCE_ALL), &to, 1, rig_through(mkey)));
		OK(rig_finish(2));
		assert_memory_equal(rig.target + 100, &expected, CRC_BYTES);
	}
	OK(mlxk_psv_destroy(crc.psv));
}

/* Moves 100 bytes, and the checksum on one side, in the direction that checks or generates. */
static int transfer(struct mlxk_mkey *mkey, enum mlxk_crc_domain domain, bool check,
		    bool mkey_is_far)
{
	bool mkey_is_read = check == (domain == MLXK_CRC_MEMORY);
	uint32_t bytes = domain == MLXK_CRC_WIRE ? 100 + CRC_BYTES : 100;
	struct mlxk_sge near = mkey_is_far ? rig_sge(rig.target, bytes) :
					     (struct mlxk_sge){ 0, bytes, mlxk_mkey_value(mkey) };

	return (mkey_is_read == mkey_is_far ? mlxk_qp_read : mlxk_qp_write)(
		rig.qp, SIGNALED(1, MLXK_FENCE_ALL), &near, 1,
		mkey_is_far ? rig_through(mkey) : rig_remote(rig.target));
}

static int configure(struct mlxk_mkey *mkey, const struct mlxk_crc *crc)
{
	const struct mlxk_sge list =
		rig_sge(rig.source, crc->domain == MLXK_CRC_MEMORY ? 100 + CRC_BYTES : 100);

	return mlxk_umr_crc32c(rig.qp, &(struct mlxk_request){ .fence = MLXK_FENCE_ALL }, mkey,
			       &list, 1, crc);
}

TEST(a_second_check_is_refused_until_its_mismatch_can_be_reported)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_SIGNATURE)[0];
	struct mlxk_completion completions[2];
	struct mlxk_crc crc = { 0 };

	OK(mlxk_psv_create(rig.device, &crc.psv));
	for (unsigned int i = 0; i < 4; i++) {
		crc.domain = i % 2 ? MLXK_CRC_MEMORY : MLXK_CRC_WIRE;
		OK(configure(mkey, &crc));
		OK(transfer(mkey, crc.domain, true, i / 2));
		assert_int_equal(configure(mkey, &crc), -EBUSY);
		assert_int_equal(transfer(mkey, crc.domain, true, i / 2), -EBUSY);
		mlxk_qp_ring(rig.qp);
		rig_wait(rig.cq, completions, 2);
		assert_int_equal(completions[0].result, MLXK_RESULT_SIGNATURE);
		assert_int_equal(mlxk_mkey_signature_errors(mkey), i + 1);
		assert_int_equal(transfer(mkey, crc.domain, true, i / 2), -EBUSY);
		OK(mlxk_psv_reset(rig.qp, SILENT, crc.psv, ~0u));
	}
	OK(mlxk_psv_destroy(crc.psv));
}

TEST(one_mkey_generates_checksums_in_a_row_without_a_poll)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_SIGNATURE)[0];
	struct mlxk_completion completions[4];
	struct mlxk_crc crc = { 0 };

	OK(mlxk_psv_create(rig.device, &crc.psv));
	for (unsigned int i = 0; i < RTE_DIM(completions); i++) {
		crc.domain = i % 2 ? MLXK_CRC_MEMORY : MLXK_CRC_WIRE;
		OK(configure(mkey, &crc));
		OK(transfer(mkey, crc.domain, false, i / 2));
	}
	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, completions, RTE_DIM(completions));
	for (unsigned int i = 0; i < RTE_DIM(completions); i++)
		OK(completions[i].result);
	OK(mlxk_psv_destroy(crc.psv));
}

TEST(a_queue_pair_outlives_the_pool_whose_mkey_it_configured)
{
	struct mlxk_mkey **mkeys = rig_mkeys(MLXK_KIND_SIGNATURE);
	struct mlxk_crc crc = { 0 };

	OK(mlxk_psv_create(rig.device, &crc.psv));
	OK(configure(mkeys[0], &crc));
	rig_assert_usable();
	OK(mlxk_mkey_pool_put(rig.pools[MLXK_KIND_SIGNATURE], mkeys, RIG_MKEYS));
	mlxk_mkey_pool_release(rig.pools[MLXK_KIND_SIGNATURE]);
	OK(mlxk_mkey_pool_destroy(rig.device, MLXK_KIND_SIGNATURE));
	rig.pools[MLXK_KIND_SIGNATURE] = NULL;
	rig_assert_usable();
	mkeys = rig_mkeys(MLXK_KIND_SIGNATURE);
	OK(configure(mkeys[0], &crc));
	OK(transfer(mkeys[0], crc.domain, true, true));
	assert_int_equal(configure(mkeys[0], &crc), -EBUSY);
	OK(mlxk_qp_reconnect(rig.qp));
	OK(configure(mkeys[0], &crc));
	OK(mlxk_psv_destroy(crc.psv));
}

TEST(bad_umrs_post_nothing)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_SIGNATURE)[0];
	const struct mlxk_sge sge = rig_sge(rig.source, CRC_BYTES);
	struct mlxk_crc good = { 0 }, bad[4];

	OK(mlxk_psv_create(rig.device, &good.psv));
	bad[0] = bad[1] = bad[2] = bad[3] = good;
	bad[0].psv = NULL;
	bad[1].domain = MLXK_CRC_MEMORY + 1;
	bad[2].seed = 0x1234;
	bad[3].part = MLXK_CRC_LAST + 1;
	for (size_t i = 0; i < RTE_DIM(bad); i++)
		assert_int_equal(mlxk_umr_crc32c(rig.qp, SILENT, mkey, &sge, 1, &bad[i]), -EINVAL);
	assert_int_equal(mlxk_umr_plain(rig.qp, SILENT, mkey, &sge, 1), -EINVAL);
	assert_int_equal(mlxk_psv_reset(rig.qp, SILENT, NULL, 0), -EINVAL);
	assert_int_equal(mlxk_umr_crc32c(rig.qp, SILENT, mkey, &sge, 0, &good), -EMSGSIZE);
	good.domain = MLXK_CRC_MEMORY;
	assert_int_equal(mlxk_umr_crc32c(rig.qp, SILENT, mkey, &sge, 1, &good), -EMSGSIZE);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	rig_assert_usable();
	OK(mlxk_psv_destroy(good.psv));
}

MLXK_TEST_SUITE(offload_crc_autotest,
		cmocka_unit_test(the_reference_gives_the_published_check_value),
		RIG_TEST(every_domain_seed_and_chain_equals_the_reference),
		RIG_TEST(a_flipped_bit_names_its_mkey_and_does_not_stick),
		RIG_TEST(an_error_that_is_dropped_unpolled_is_still_counted),
		RIG_TEST(a_reset_completes_and_sets_the_running_value),
		RIG_TEST(a_second_check_is_refused_until_its_mismatch_can_be_reported),
		RIG_TEST(one_mkey_generates_checksums_in_a_row_without_a_poll),
		RIG_TEST(a_queue_pair_outlives_the_pool_whose_mkey_it_configured),
		RIG_TEST(bad_umrs_post_nothing))
