/* SPDX-License-Identifier: BSD-3-Clause */
/* What the adapter answers with an error, and the way back from it. */

#include "test/driver/offload/rig.h"

static void expect_results(const enum mlxk_result *results, const uint64_t *ids, unsigned int count)
{
	struct mlxk_completion completions[RIG_DEPTH];

	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, completions, count);
	for (unsigned int i = 0; i < count; i++) {
		assert_int_equal(completions[i].result, results[i]);
		assert_int_equal(completions[i].id, ids[i]);
	}
}

static void post(uint64_t id, enum mlxk_signal signal, struct mlxk_sge from, struct mlxk_remote to)
{
	OK(mlxk_qp_write(rig.qp, &(struct mlxk_request){ .id = id, .signal = signal }, &from, 1,
			 to));
}

static void recover(void)
{
	OK(mlxk_qp_reconnect(rig.qp));
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	rig_assert_usable();
}

TEST(a_wrong_lkey_fails_and_flushes_the_rest)
{
	const struct mlxk_sge from = rig_sge(rig.source, 64);
	const struct mlxk_remote to = rig_remote(rig.target);
	struct mlxk_sge wrong = from;

	wrong.key ^= 1;
	post(1, MLXK_SIGNAL_ALWAYS, from, rig_remote(rig.target + 64));
	post(2, MLXK_SIGNAL_ON_FIRST_ERROR, wrong, to);
	post(3, MLXK_SIGNAL_ON_FIRST_ERROR, from, to);
	post(4, MLXK_SIGNAL_ON_ERROR, from, to);
	post(5, MLXK_SIGNAL_ALWAYS, from, to);
	expect_results((const enum mlxk_result[]){ MLXK_RESULT_OK, MLXK_RESULT_LOCAL_PROTECTION,
						   MLXK_RESULT_FLUSHED, MLXK_RESULT_FLUSHED },
		       (const uint64_t[]){ 1, 2, 4, 5 }, 4);
	assert_int_equal(rig.target[0], RIG_UNTOUCHED);
	recover();
}

TEST(the_far_side_is_checked)
{
	struct mlxk_remote fars[] = { rig_remote(rig.target),
				      rig_remote(rig.target + RIG_AREA_BYTES - 1),
				      rig_through(rig_mkeys(MLXK_KIND_PLAIN)[0]),
				      rig_remote(rig.target) };
	struct mlxk_completion completion;
	struct mlxk_region *read_only;

	OK(mlxk_region_register(rig.device, rig.target, 64, MLXK_ACCESS_READ_ONLY, &read_only));
	fars[0].key ^= 1;
	fars[3].key = mlxk_region_remote_key(read_only);
	for (size_t i = 0; i < RTE_DIM(fars); i++) {
		post(i, MLXK_SIGNAL_ON_ERROR, rig_sge(rig.source, 64), fars[i]);
		mlxk_qp_ring(rig.qp);
		rig_wait(rig.cq, &completion, 1);
		assert_int_equal(completion.id, i);
		assert_string_equal(mlxk_result_text(completion.result), "remote access error");
		assert_int_equal(completion.syndromes & 0xff, 0x13);
		recover();
	}
	assert_int_equal(rig.target[0], RIG_UNTOUCHED);
	OK(mlxk_region_deregister(read_only));
}

TEST(flushing_completes_what_is_pending_and_what_follows)
{
	const struct mlxk_sge from = rig_sge(rig.source, 64);

	test_needs_model();
	for (uint64_t id = 1; id <= 3; id++)
		post(id, MLXK_SIGNAL_ON_ERROR, from, rig_remote(rig.target));
	OK(mlxk_qp_flush(rig.qp));
	post(4, MLXK_SIGNAL_ALWAYS, from, rig_remote(rig.target));
	expect_results((const enum mlxk_result[]){ MLXK_RESULT_FLUSHED, MLXK_RESULT_FLUSHED,
						   MLXK_RESULT_FLUSHED, MLXK_RESULT_FLUSHED },
		       (const uint64_t[]){ 1, 2, 3, 4 }, 4);
	assert_int_equal(rig.target[0], RIG_UNTOUCHED);
	recover();
}

/* Whether the UMR or the transfer fails is the adapter's choice. */
static void expect_no_good_status(const struct mlxk_xts *xts, uint32_t list_lkey)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_CRYPTO)[0];
	const struct mlxk_sge from = { (uintptr_t)rig.source, 512, list_lkey };
	const struct mlxk_sge to = rig_sge(rig.target, 512);
	struct mlxk_completion completions[2];

	OK(mlxk_umr_xts(rig.qp, SIGNALED(1, MLXK_FENCE_NONE), mkey, &from, 1, xts));
	OK(mlxk_qp_read(rig.qp, SIGNALED(2, MLXK_FENCE_UMR), &to, 1, rig_through(mkey)));
	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, completions, 2);
	assert_true(completions[1].result >= MLXK_RESULT_FLUSHED);
	assert_int_equal(rig.target[0], RIG_UNTOUCHED);
	recover();
}

TEST(a_wrong_dek_tag_or_list_never_completes_well)
{
	struct mlxk_xts good = { .block = MLXK_XTS_BLOCK_512, .order = MLXK_XTS_WIRE }, bad;
	uint32_t list_lkey = mlxk_region_local_key(rig.region);
	struct mlxk_key *key;

	OK(mlxk_key_create(&(struct mlxk_key_attr){ rig.source, 40 }, &key));
	OK(mlxk_key_get_dek(key, rig.device, &good.dek));
	expect_no_good_status(&good, list_lkey);
	memcpy(good.tag, rig.source + 32, sizeof(good.tag));
	bad = good;
	bad.tag[7] ^= 0x80;
	expect_no_good_status(&bad, list_lkey);
	bad = good;
	bad.dek.id ^= 0x1000;
	expect_no_good_status(&bad, list_lkey);
	expect_no_good_status(&good, list_lkey ^ 1);
	OK(mlxk_key_destroy(key));
	expect_no_good_status(&good, list_lkey);
}

TEST(objects_of_another_device_are_refused)
{
	const struct mlxk_sge sge = rig_sge(rig.source, 64);
	struct mlxk_cq_attr attr = { .depth = 1 };
	struct mlxk_device *other;
	struct mlxk_psv *psv;
	struct mlxk_cq *cq;
	struct mlxk_qp *qp;

	test_needs_model();
	OK(mlxk_device_open(rig_device_name(1), &other));
	OK(mlxk_psv_create(other, &psv));
	assert_int_equal(mlxk_psv_reset(rig.qp, SILENT, psv, 0), -EINVAL);
	OK(mlxk_channel_create(other, &attr.channel));
	assert_int_equal(mlxk_cq_create(rig.device, &attr, &cq), -EINVAL);
	OK(mlxk_cq_create(other, &attr, &cq));
	OK(mlxk_qp_create(cq, &(struct mlxk_qp_attr){ .depth = 1 }, &qp));
	assert_int_equal(mlxk_umr_plain(qp, SILENT, rig_mkeys(MLXK_KIND_PLAIN)[0], &sge, 1),
			 -EINVAL);
	OK(mlxk_qp_destroy(qp));
	OK(mlxk_cq_destroy(cq));
	OK(mlxk_channel_destroy(attr.channel));
	OK(mlxk_psv_destroy(psv));
	OK(mlxk_device_close(other));
}

MLXK_TEST_SUITE(offload_error_autotest, RIG_TEST(a_wrong_lkey_fails_and_flushes_the_rest),
		RIG_TEST(the_far_side_is_checked),
		RIG_TEST(flushing_completes_what_is_pending_and_what_follows),
		RIG_TEST(a_wrong_dek_tag_or_list_never_completes_well),
		RIG_TEST(objects_of_another_device_are_refused))
