/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion queues and queue pairs: transfers, signaling, fences, channels and refusals. */

#include <fcntl.h>
#include <poll.h>

#include "common/offload/cq.h"
#include "common/offload/post.h"
#include "test/driver/offload/rig.h"

#define MAX_BYTES 3000
#define SLOT_BYTES 8192

static void post_write(struct mlxk_qp *qp, uint64_t id, enum mlxk_signal signal)
{
	const struct mlxk_request request = { .id = id, .signal = signal };
	const struct mlxk_sge from = rig_sge(rig.source + id % 1000, 1);

	OK(mlxk_qp_write(qp, &request, &from, 1, rig_remote(rig.target + id % 1000)));
}

static void expect(struct mlxk_cq *cq, const uint64_t *ids, unsigned int count)
{
	struct mlxk_completion completions[4 * RIG_DEPTH];

	rig_wait(cq, completions, count);
	for (unsigned int i = 0; i < count; i++) {
		OK(completions[i].result);
		assert_int_equal(completions[i].id, ids[i]);
	}
}

#define EXPECT(cq, ...) \
	expect(cq, (const uint64_t[]){ __VA_ARGS__ }, RTE_DIM(((const uint64_t[]){ __VA_ARGS__ })))

/* A full queue of writes, then of reads, with WQEs of every size at every place in the ring. */
static void transfer_round(bool write)
{
	static struct rig_list lists[RIG_DEPTH];
	struct mlxk_completion completions[RIG_DEPTH];
	uint32_t lengths[RIG_DEPTH];
	uint8_t bytes[MAX_BYTES];

	for (size_t i = 0; i < RIG_DEPTH; i++) {
		uint8_t *source = rig.source + i * SLOT_BYTES,
			*target = rig.target + i * SLOT_BYTES;
		const struct mlxk_request *request = SIGNALED(UINT64_MAX - i, MLXK_FENCE_NONE);
		struct rig_list *list = &lists[i];

		lengths[i] = test_random_in(&rig.seed, 0, i ? MAX_BYTES : 3);
		memset(target, RIG_UNTOUCHED, SLOT_BYTES);
		*list = rig_scatter(write ? source : target, lengths[i],
				    test_random_in(&rig.seed, 1, RIG_SGES));
		OK(write ? mlxk_qp_write(rig.qp, request, list->sges, list->count,
					 rig_remote(target)) :
			   mlxk_qp_read(rig.qp, request, list->sges, list->count,
					rig_remote(source)));
	}
	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, completions, RIG_DEPTH);
	for (size_t i = 0; i < RIG_DEPTH; i++) {
		OK(completions[i].result);
		assert_int_equal(completions[i].id, UINT64_MAX - i);
		if (write) {
			rig_gather(&lists[i], bytes);
			OK(memcmp(rig.target + i * SLOT_BYTES, bytes, lengths[i]));
			assert_int_equal(rig.target[i * SLOT_BYTES + lengths[i]], RIG_UNTOUCHED);
		} else {
			rig_assert_list(&lists[i], rig.source + i * SLOT_BYTES);
			assert_int_equal(completions[i].length, lengths[i]);
		}
	}
}

TEST(random_lists_round_the_ring)
{
	for (unsigned int round = 0; round < 200; round++)
		transfer_round(round % 2);
	assert_true(rig.qp->head > 20 * (rig.qp->mask + 1));
}

TEST(the_16_bit_counters_wrap)
{
	for (uint64_t id = 0; id < 70000; id++) {
		bool last = id % 10 == 9;

		post_write(rig.qp, id, last ? MLXK_SIGNAL_ALWAYS : MLXK_SIGNAL_ON_ERROR);
		if (last)
			OK(rig_finish(id));
	}
	assert_memory_equal(rig.target, rig.source, 1000);
}

TEST(the_smallest_queues_work_with_both_entry_sizes)
{
	for (uint32_t entry_bytes = 64; entry_bytes <= 128; entry_bytes *= 2) {
		const struct mlxk_cq_attr attr = { .context = &rig,
						   .depth = 1,
						   .entry_bytes = entry_bytes };
		struct mlxk_cq *cq;
		struct mlxk_qp *qp;

		OK(mlxk_cq_create(rig.device, &attr, &cq));
		assert_int_equal(cq->entry_bytes, entry_bytes);
		assert_ptr_equal(mlxk_cq_context(cq), &rig);
		OK(mlxk_qp_create(cq, &(struct mlxk_qp_attr){ .depth = 1 }, &qp));
		for (uint64_t id = 0; id < 20; id++) {
			post_write(qp, id, MLXK_SIGNAL_ALWAYS);
			mlxk_qp_ring(qp);
			EXPECT(cq, id);
		}
		assert_int_equal(mlxk_cq_destroy(cq), -EBUSY);
		OK(mlxk_qp_destroy(qp));
		OK(mlxk_cq_destroy(cq));
	}
}

static void post_each_signal(enum mlxk_signaling signaling)
{
	rig_replace_qp(&(struct mlxk_qp_attr){ .depth = RIG_DEPTH, .signaling = signaling });
	post_write(rig.qp, 1, MLXK_SIGNAL_ON_ERROR);
	post_write(rig.qp, 2, MLXK_SIGNAL_ON_FIRST_ERROR);
	post_write(rig.qp, 3, MLXK_SIGNAL_ALWAYS);
	post_write(rig.qp, 4, MLXK_SIGNAL_EVENT);
	post_write(rig.qp, 5, MLXK_SIGNAL_ON_FIRST_ERROR);
	mlxk_qp_ring(rig.qp);
}

TEST(signaling_decides_what_completes)
{
	post_each_signal(MLXK_SIGNALING_AS_ASKED);
	EXPECT(rig.cq, 3, 4);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH - 1);
	post_each_signal(MLXK_SIGNALING_ALL);
	EXPECT(rig.cq, 1, 3, 4);
	post_each_signal(MLXK_SIGNALING_LAST);
	EXPECT(rig.cq, 4, 5);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	/* The last request may have been built in the spill area. */
	for (uint64_t id = 0; id < 300; id += 3) {
		for (uint64_t i = 0; i < 3; i++)
			post_write(rig.qp, id + i, MLXK_SIGNAL_ALWAYS);
		mlxk_qp_ring(rig.qp);
		OK(rig_finish(id + 2));
	}
}

/* The values are those of Linux's include/linux/mlx5/qp.h. */
TEST(requests_carry_their_fence_signal_and_solicited_bit)
{
	static const uint8_t fences[] = { 0x00, 0x20, 0x80, 0x60 }, signals[] = { 0, 4, 8, 12 };
	const struct mlxk_sge from = rig_sge(rig.source, 8);
	struct mlxk_completion completions[2];

	for (unsigned int i = 0; i < 32; i++) {
		const struct mlxk_request request = { .fence = i % 4,
						      .signal = i / 4 % 4,
						      .solicited = i / 16 };
		const uint8_t *wqe = rig.qp->ring + (size_t)(rig.qp->head & rig.qp->mask) * 64;

		OK(mlxk_qp_write(rig.qp, &request, &from, 1, rig_remote(rig.target)));
		assert_int_equal(wqe[11], fences[i % 4] | signals[i / 4 % 4] | i / 16 * 2);
		post_write(rig.qp, 9, MLXK_SIGNAL_ALWAYS);
		mlxk_qp_ring(rig.qp);
		rig_wait(rig.cq, completions, request.signal >= MLXK_SIGNAL_ALWAYS ? 2 : 1);
	}
}

TEST(a_fence_makes_a_write_wait_for_a_read)
{
	const struct mlxk_sge middle = rig_sge(rig.target, 4096);

	for (size_t i = 0; i < 100; i++) {
		OK(mlxk_qp_read(rig.qp, SILENT, &middle, 1, rig_remote(rig.source + i)));
		OK(mlxk_qp_write(rig.qp, SIGNALED(i, i % 2 ? MLXK_FENCE_READS : MLXK_FENCE_ALL),
				 &middle, 1, rig_remote(rig.target + SLOT_BYTES)));
		OK(rig_finish(i));
		OK(memcmp(rig.target + SLOT_BYTES, rig.source + i, middle.length));
	}
}

TEST(sides_that_overlap_in_part_are_refused)
{
	uint8_t *middle = rig.source + 1000;
	const struct mlxk_sge one = rig_sge(middle, 100);
	const struct mlxk_sge swapped[] = { rig_sge(middle + 50, 50), rig_sge(middle, 50) };

	for (int shift = -100; shift <= 100; shift++) {
		int wanted = shift % 100 ? -EINVAL : 0;
		struct mlxk_remote far = rig_remote(middle + shift);

		assert_int_equal(mlxk_qp_read(rig.qp, SILENT, &one, 1, far), wanted);
		assert_int_equal(mlxk_qp_write(rig.qp, SIGNALED(1, MLXK_FENCE_ALL), &one, 1, far),
				 wanted);
		if (!wanted)
			OK(rig_finish(1));
	}
	assert_int_equal(mlxk_qp_write(rig.qp, SILENT, swapped, 2, rig_remote(middle)), -EINVAL);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
}

TEST(two_mkeys_do_not_overlap_for_both_starting_at_0)
{
	struct mlxk_mkey **mkeys = rig_mkeys(MLXK_KIND_PLAIN);
	const struct mlxk_sge from = rig_sge(rig.source, 101), to = rig_sge(rig.target, 100);
	const struct mlxk_sge through = { 1, 100, mlxk_mkey_value(mkeys[0]) };

	OK(mlxk_umr_plain(rig.qp, SILENT, mkeys[0], &from, 1));
	OK(mlxk_umr_plain(rig.qp, SILENT, mkeys[1], &to, 1));
	assert_int_equal(mlxk_qp_write(rig.qp, SILENT, &through, 1, rig_through(mkeys[0])),
			 -EINVAL);
	OK(mlxk_qp_write(rig.qp, SIGNALED(1, MLXK_FENCE_UMR), &through, 1, rig_through(mkeys[1])));
	OK(rig_finish(1));
	assert_memory_equal(rig.target, rig.source + 1, 100);
}

TEST(queue_pairs_share_a_completion_queue)
{
	const struct mlxk_qp_attr attr = { .depth = 1 };
	struct mlxk_completion completions[MLXK_CQ_BUCKETS + 1];
	struct mlxk_qp *qps[RTE_DIM(completions)], *extra;
	struct mlxk_cq *cq;

	OK(mlxk_cq_create(rig.device, &(struct mlxk_cq_attr){ .depth = RTE_DIM(qps) }, &cq));
	for (size_t i = 0; i < RTE_DIM(qps); i++) {
		OK(mlxk_qp_create(cq, &attr, &qps[i]));
		post_write(qps[i], i, MLXK_SIGNAL_ALWAYS);
		mlxk_qp_ring(qps[i]);
	}
	assert_int_equal(mlxk_qp_create(cq, &attr, &extra), -ENOSPC);
	assert_int_equal(mlxk_cq_poll(cq, completions, 0), 0);
	rig_wait(cq, completions, RTE_DIM(qps));
	for (size_t i = 0; i < RTE_DIM(qps); i++) {
		assert_ptr_equal(completions[i].qp, qps[completions[i].id]);
		assert_int_equal(mlxk_qp_room(qps[i]), 1);
	}
	for (size_t i = 0; i < RTE_DIM(qps); i++)
		OK(mlxk_qp_destroy(qps[i]));
	OK(mlxk_cq_destroy(cq));
}

TEST(completions_go_with_their_queue_pair)
{
	test_needs_model();
	for (uint64_t round = 0; round < 60; round++) {
		struct mlxk_qp *other;

		OK(mlxk_qp_create(rig.cq, &(struct mlxk_qp_attr){ .depth = 3 }, &other));
		for (uint64_t i = 0; i < 5; i++) {
			struct mlxk_qp *qp = i % 2 ? rig.qp : other;

			post_write(qp, round + i, MLXK_SIGNAL_ALWAYS);
			mlxk_qp_ring(qp);
			assert_true(mlxk_sim_step() > 0);
		}
		if (round % 2) {
			OK(mlxk_qp_reconnect(other));
			assert_int_equal(mlxk_qp_room(other), 3);
			EXPECT(rig.cq, round + 1, round + 3);
		}
		OK(mlxk_qp_destroy(other));
		if (round % 2 == 0)
			EXPECT(rig.cq, round + 1, round + 3);
	}
}

static void expect_event(struct mlxk_channel *channel, struct mlxk_cq *expected)
{
	struct pollfd readable = { .fd = mlxk_channel_fd(channel), .events = POLLIN };
	unsigned long spins = 0;
	struct mlxk_cq *cq;

	do
		rig_spin(&spins);
	while (poll(&readable, 1, 0) == 0);
	OK(mlxk_channel_take(channel, &cq));
	assert_ptr_equal(cq, expected);
	assert_int_equal(mlxk_channel_take(channel, &cq), -EAGAIN);
}

TEST(a_channel_wakes_once_for_each_arming)
{
	struct mlxk_cq_attr attr = { .depth = 2, .vector = rig.device->vectors - 1 };
	struct mlxk_cq *cq, *woken;
	struct mlxk_qp *qp;

	assert_int_equal(mlxk_cq_arm(rig.cq), -EINVAL);
	OK(mlxk_channel_create(rig.device, &attr.channel));
	OK(fcntl(mlxk_channel_fd(attr.channel), F_SETFL, O_NONBLOCK));
	OK(mlxk_cq_create(rig.device, &attr, &cq));
	OK(mlxk_qp_create(cq, &(struct mlxk_qp_attr){ .depth = 2 }, &qp));
	for (uint64_t id = 0; id < 21; id++) {
		unsigned long spins = 0;

		post_write(qp, id, MLXK_SIGNAL_ALWAYS);
		mlxk_qp_ring(qp);
		EXPECT(cq, id);
		assert_int_equal(mlxk_channel_take(attr.channel, &woken), -EAGAIN);
		/* Armed before the completion, or after it. */
		if (id % 2 == 0)
			OK(mlxk_cq_arm(cq));
		post_write(qp, id, id % 3 == 2 ? MLXK_SIGNAL_EVENT : MLXK_SIGNAL_ALWAYS);
		mlxk_qp_ring(qp);
		rig_spin(&spins);
		if (id % 2 == 1)
			OK(mlxk_cq_arm(cq));
		expect_event(attr.channel, cq);
		EXPECT(cq, id);
	}
	assert_int_equal(mlxk_channel_destroy(attr.channel), -EBUSY);
	OK(mlxk_qp_destroy(qp));
	OK(mlxk_cq_destroy(cq));
	OK(mlxk_channel_destroy(attr.channel));
}

TEST(the_verbs_queue_pair_is_ours)
{
	struct mlxk_glue_qp_ring ring;

	OK(rig.device->glue->mlx5->qp_export(mlxk_qp_verbs(rig.qp), &ring));
	assert_ptr_equal(ring.blocks, rig.qp->ring);
}

TEST(bad_attributes_are_refused)
{
	const struct mlxk_cq_attr cqs[] = {
		{ .depth = 0 },
		{ .depth = rig.caps.max_cq_depth + 1 },
		{ .depth = 1, .entry_bytes = 32 },
		{ .depth = 1, .vector = rig.device->vectors },
	};
	struct mlxk_cq *cq = NULL;
	struct mlxk_qp *qp = NULL;

	for (size_t i = 0; i < RTE_DIM(cqs); i++)
		assert_int_equal(mlxk_cq_create(rig.device, &cqs[i], &cq), -EINVAL);
	assert_int_equal(mlxk_qp_create(rig.cq, &(struct mlxk_qp_attr){ 0 }, &qp), -EINVAL);
	assert_int_equal(
		mlxk_qp_create(rig.cq, &(struct mlxk_qp_attr){ 1, 1, (enum mlxk_signaling)3 }, &qp),
		-EINVAL);
	assert_int_equal(mlxk_qp_create(rig.cq,
					&(struct mlxk_qp_attr){ 1, rig.caps.max_sges + 1,
								MLXK_SIGNALING_ALL },
					&qp),
			 -E2BIG);
	assert_true(!cq && !qp);
}

TEST(bad_requests_post_nothing)
{
	const struct mlxk_sge huge[] = { rig_sge(rig.source, MLXK_MAX_LENGTH),
					 rig_sge(rig.source, UINT32_MAX) };
	struct rig_list list = rig_scatter(rig.target, 5000, RIG_SGES + 1);
	const struct mlxk_remote far = rig_remote(rig.source);

	assert_int_equal(mlxk_qp_write(rig.qp, SILENT, list.sges, list.count, far), -E2BIG);
	assert_int_equal(mlxk_qp_read(rig.qp, SILENT, list.sges, list.count, far), -E2BIG);
	assert_int_equal(mlxk_qp_write(rig.qp, SILENT, huge, 2, far), -EMSGSIZE);
	assert_int_equal(mlxk_qp_read(rig.qp, SILENT, huge + 1, 1, far), -EMSGSIZE);
	assert_int_equal(mlxk_qp_write(rig.qp, SIGNALED(1, (enum mlxk_fence)4), list.sges, 1, far),
			 -EINVAL);
	assert_int_equal(mlxk_qp_write(rig.qp,
				       &(struct mlxk_request){ .signal = (enum mlxk_signal)(-1) },
				       list.sges, 1, far),
			 -EINVAL);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	rig_assert_usable();
}

TEST(the_longest_lists_work)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_PLAIN)[0];
	unsigned int reads = RTE_MIN(rig.caps.max_sges, (uint32_t)MLXK_MAX_READ_SGES);
	struct mlxk_sge from[RIG_MAX_PIECES], to[RIG_MAX_PIECES];

	for (size_t i = 0; i < RIG_MAX_PIECES; i++) {
		from[i] = rig_sge(rig.source + i, 1);
		to[i] = rig_sge(rig.target + i, 1);
	}
	rig_replace_qp(&(struct mlxk_qp_attr){ .depth = 3, .max_sges = rig.caps.max_sges });
	assert_int_equal(mlxk_qp_read(rig.qp, SILENT, to, reads + 1, rig_through(mkey)), -E2BIG);
	for (uint64_t id = 0; id < 20; id++) {
		memset(rig.target, 0, SLOT_BYTES);
		OK(mlxk_umr_plain(rig.qp, SILENT, mkey, from, rig.caps.max_sges));
		OK(mlxk_qp_read(rig.qp, &(struct mlxk_request){ .fence = MLXK_FENCE_UMR }, to,
				reads, rig_through(mkey)));
		OK(mlxk_qp_write(rig.qp, SIGNALED(id, MLXK_FENCE_READS), from, rig.caps.max_sges,
				 rig_remote(rig.target + 1000)));
		OK(rig_finish(id));
		assert_memory_equal(rig.target, rig.source, reads);
		assert_memory_equal(rig.target + 1000, rig.source, rig.caps.max_sges);
	}
}

TEST(a_plain_mkey_gathers_and_scatters)
{
	uint8_t bytes[MAX_BYTES];

	for (uint64_t id = 0; id < 400; id++) {
		struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_PLAIN)[id % RIG_MKEYS];
		uint32_t length = test_random_in(&rig.seed, 1, MAX_BYTES);
		unsigned int pieces = test_random_in(&rig.seed, 1, RIG_SGES);
		struct rig_list list =
			rig_scatter(id % 2 ? rig.source : rig.target, length, pieces);
		const struct mlxk_sge whole = { 0, length, mlxk_mkey_value(mkey) };
		const struct mlxk_sge flat = rig_sge(rig.source, length);

		OK(mlxk_umr_plain(rig.qp, SILENT, mkey, list.sges, list.count));
		if (id % 2) {
			OK(mlxk_qp_write(rig.qp, SIGNALED(id, MLXK_FENCE_UMR), &whole, 1,
					 rig_remote(rig.target)));
			OK(rig_finish(id));
			rig_gather(&list, bytes);
			OK(memcmp(rig.target, bytes, length));
		} else {
			OK(mlxk_qp_write(rig.qp, SIGNALED(id, MLXK_FENCE_UMR), &flat, 1,
					 rig_through(mkey)));
			OK(rig_finish(id));
			rig_assert_list(&list, rig.source);
		}
	}
}

/* An operation that needs two slots meets one. */
TEST(a_full_queue_refuses_until_a_poll)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_PLAIN)[0];
	const struct mlxk_sge from = rig_sge(rig.source, 512), to = rig_sge(rig.target + 4096, 512);
	struct mlxk_completion completions[RIG_DEPTH];

	for (uint64_t id = 0; id < RIG_DEPTH - 1; id++)
		post_write(rig.qp, id, MLXK_SIGNAL_ALWAYS);
	assert_int_equal(mlxk_qp_room(rig.qp), 1);
	OK(mlxk_umr_plain(rig.qp, SILENT, mkey, &from, 1));
	assert_int_equal(
		mlxk_qp_read(rig.qp, SIGNALED(99, MLXK_FENCE_UMR), &to, 1, rig_through(mkey)),
		-EAGAIN);
	assert_int_equal(mlxk_umr_plain(rig.qp, SILENT, mkey, &to, 1), -EAGAIN);
	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, completions, RIG_DEPTH - 1);
	OK(mlxk_qp_read(rig.qp, SIGNALED(99, MLXK_FENCE_UMR), &to, 1, rig_through(mkey)));
	OK(rig_finish(99));
	assert_memory_equal(rig.target + 4096, rig.source, 512);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
}

MLXK_TEST_SUITE(offload_queue_autotest, RIG_TEST(random_lists_round_the_ring),
		RIG_TEST(the_16_bit_counters_wrap),
		RIG_TEST(the_smallest_queues_work_with_both_entry_sizes),
		RIG_TEST(signaling_decides_what_completes),
		RIG_TEST(requests_carry_their_fence_signal_and_solicited_bit),
		RIG_TEST(a_fence_makes_a_write_wait_for_a_read),
		RIG_TEST(sides_that_overlap_in_part_are_refused),
		RIG_TEST(two_mkeys_do_not_overlap_for_both_starting_at_0),
		RIG_TEST(queue_pairs_share_a_completion_queue),
		RIG_TEST(completions_go_with_their_queue_pair),
		RIG_TEST(a_channel_wakes_once_for_each_arming),
		RIG_TEST(the_verbs_queue_pair_is_ours), RIG_TEST(bad_attributes_are_refused),
		RIG_TEST(bad_requests_post_nothing), RIG_TEST(the_longest_lists_work),
		RIG_TEST(a_plain_mkey_gathers_and_scatters),
		RIG_TEST(a_full_queue_refuses_until_a_poll))
