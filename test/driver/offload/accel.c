/* SPDX-License-Identifier: BSD-3-Clause */
/* The accelerator: mixed operations of any size, and what it does with bad ones. */

#include <stdlib.h>

#include "common/offload/ring.h"
#include "test/driver/offload/rig.h"

#define DEPTH 7
#define SLOT_BYTES 65536
#define MAX_BYTES 40000

enum kind {
	COPY,
	ENCRYPT,
	DECRYPT,
	CRC,
	KINDS,
};

struct operation {
	enum kind kind;
	struct rig_list from, to;
	struct mlxk_cipher cipher;
	uint32_t before, crc;
	uint8_t *expected;
};

static struct mlxk_accel *accel;
static struct mlxk_key *key;
static uint8_t key_bytes[72];
static struct operation operations[DEPTH];

static int open_accel(void **state)
{
	rig_open(state);
	test_random_fill(&rig.seed, key_bytes, sizeof(key_bytes));
	OK(mlxk_key_create(&(struct mlxk_key_attr){ key_bytes, sizeof(key_bytes) }, &key));
	OK(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ .depth = DEPTH }, &accel));
	return 0;
}

static int close_accel(void **state)
{
	for (size_t i = 0; i < DEPTH; i++) {
		free(operations[i].expected);
		operations[i].expected = NULL;
	}
	OK(mlxk_accel_destroy(accel));
	OK(mlxk_key_destroy(key));
	return rig_close(state);
}

#define ACCEL_TEST(name) cmocka_unit_test_setup_teardown(name, open_accel, close_accel)

static struct mlxk_sgl sgl(const struct rig_list *list)
{
	return (struct mlxk_sgl){ list->sges, list->count };
}

/* With the lists in place, works out what must come of them. */
static void predict(struct operation *op, uint32_t bytes)
{
	free(op->expected);
	op->expected = malloc(bytes + 1);
	assert_non_null(op->expected);
	rig_gather(&op->from, op->expected);
	op->cipher.key = key;
	op->cipher.tweak.low = UINT64_MAX - test_random_in(&rig.seed, 0, 40);
	op->cipher.tweak.high = test_random(&rig.seed);
	memcpy(op->cipher.tag, key_bytes + 64, MLXK_KEY_TAG_BYTES);
	if (op->kind == CRC) {
		op->before = test_random(&rig.seed) % 2 ? test_random(&rig.seed) : 0;
		op->crc = reference_crc32c(~op->before, op->expected, bytes);
		op->to = op->from;
	} else if (op->kind != COPY) {
		reference_xts(op->kind == ENCRYPT, key_bytes, 64, op->cipher.tweak,
			      rig_block_bytes[op->cipher.block], op->expected, op->expected, bytes);
	}
}

static struct operation *prepare(uint64_t id, enum kind kind, bool in_place)
{
	struct operation *op = &operations[id % DEPTH];
	uint32_t bytes = test_random_in(&rig.seed, 1, MAX_BYTES), pieces = RIG_MAX_PIECES;
	size_t slot = id % DEPTH * SLOT_BYTES;

	op->kind = kind;
	op->cipher.block = test_random_in(&rig.seed, MLXK_XTS_BLOCK_512, MLXK_XTS_BLOCK_4160);
	if (kind == ENCRYPT || kind == DECRYPT) {
		uint32_t unit = rig_block_bytes[op->cipher.block], blocks = bytes / unit + 1;

		bytes = blocks * unit + (id % 3 ? 0 : 16 * test_random_in(&rig.seed, 1, 31));
		pieces = RTE_MIN(pieces, 6 * blocks);
	}
	op->from = rig_scatter(rig.source + slot, bytes, test_random_in(&rig.seed, 1, pieces));
	op->to = rig_scatter(rig.target + slot, bytes, test_random_in(&rig.seed, 1, pieces));
	if (in_place && kind != COPY)
		op->to = op->from;
	predict(op, bytes);
	return op;
}

static int start(uint64_t id, const struct operation *op)
{
	switch (op->kind) {
	case COPY:
		return mlxk_accel_copy(accel, id, sgl(&op->to), sgl(&op->from));
	case ENCRYPT:
		return mlxk_accel_encrypt(accel, id, &op->cipher, sgl(&op->to), sgl(&op->from));
	case DECRYPT:
		return mlxk_accel_decrypt(accel, id, &op->cipher, sgl(&op->to), sgl(&op->from));
	default:
		return mlxk_accel_crc32c(accel, id, op->before, sgl(&op->from));
	}
}

static struct mlxk_accel_done wait_for(uint64_t id)
{
	struct mlxk_accel_done done;
	unsigned long spins = 0;

	while (!mlxk_accel_poll(accel, &done, 1))
		rig_spin(&spins);
	assert_int_equal(done.id, id);
	return done;
}

static void expect_good(uint64_t id)
{
	const struct operation *op = &operations[id % DEPTH];
	struct mlxk_accel_done done = wait_for(id);

	OK(done.result);
	rig_assert_list(&op->to, op->expected);
	if (op->kind == CRC)
		assert_int_equal(done.crc32c, op->crc);
}

TEST(mixed_operations_equal_the_references)
{
	uint64_t started = 0;

	for (uint64_t id = 0; id < 400; id++) {
		while (started < id + DEPTH && (started == id || test_random(&rig.seed) % 4)) {
			OK(start(started, prepare(started, test_random(&rig.seed) % KINDS,
						  test_random(&rig.seed) % 2)));
			started++;
		}
		if (id % 2)
			mlxk_accel_submit(accel);
		expect_good(id);
	}
}

TEST(an_operation_may_be_longer_than_the_queue)
{
	const uint32_t bytes = 6000 * 520;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		struct operation *op = &operations[kind];

		op->kind = kind;
		op->cipher.block = MLXK_XTS_BLOCK_520;
		op->from = rig_scatter(rig.source, bytes, kind == CRC ? 2 : RIG_MAX_PIECES);
		op->to = rig_scatter(rig.target, bytes, RIG_MAX_PIECES);
		predict(op, bytes);
		OK(start(kind, op));
		expect_good(kind);
	}
}

TEST(submit_starts_the_work_without_a_poll)
{
	struct operation *op = &operations[0];

	test_needs_model();
	*op = (struct operation){ COPY, rig_scatter(rig.source, 99, 2),
				  rig_scatter(rig.target, 99, 3), .expected = NULL };
	predict(op, 99);
	OK(start(0, op));
	mlxk_accel_submit(accel);
	assert_true(mlxk_sim_step() > 0);
	rig_assert_list(&op->to, op->expected);
}

TEST(a_full_accelerator_takes_nothing_until_a_poll)
{
	for (uint64_t id = 0; id < DEPTH; id++)
		OK(start(id, prepare(id, ENCRYPT, true)));
	assert_int_equal(start(DEPTH, &operations[0]), -EAGAIN);
	expect_good(0);
	OK(start(DEPTH, prepare(DEPTH, ENCRYPT, true)));
	for (uint64_t id = 1; id <= DEPTH; id++)
		expect_good(id);
}

/* Two blocks, of which the second lies in that many pieces. */
static struct operation *splinter(unsigned int pieces, bool source)
{
	struct operation *op = prepare(0, ENCRYPT, false);
	struct rig_list *list = source ? &op->from : &op->to;
	uint8_t *area = source ? rig.source : rig.target;

	op->cipher.block = MLXK_XTS_BLOCK_512;
	memset(rig.target, RIG_UNTOUCHED, SLOT_BYTES);
	op->from = rig_scatter(rig.source, 1024, 1);
	op->to = rig_scatter(rig.target, 1024, 1);
	list->count = pieces;
	list->sges[0] = rig_sge(area, 1024 - 2 * (pieces - 1));
	for (size_t i = 1; i < pieces; i++)
		list->sges[i] = rig_sge(area + 1024 + 4 * i, 2);
	predict(op, 1024);
	return op;
}

TEST(a_block_in_too_many_pieces_is_refused_whole)
{
	for (int source = 0; source < 2; source++) {
		OK(start(0, splinter(MLXK_MAX_READ_SGES, source)));
		expect_good(0);
		assert_int_equal(start(0, splinter(MLXK_MAX_READ_SGES + 1, source)), -E2BIG);
		OK(start(1, prepare(1, COPY, false)));
		expect_good(1);
		assert_int_equal(rig.target[0], RIG_UNTOUCHED);
	}
}

TEST(bad_operations_are_refused)
{
	const struct mlxk_sge sges[] = { rig_sge(rig.source, 512), rig_sge(rig.target, 0),
					 rig_sge(rig.target, 100) };
	const struct mlxk_sgl block = { sges, 1 }, empty = { sges + 1, 1 }, odd = { sges + 2, 1 };
	struct mlxk_cipher cipher = { .key = key, .block = MLXK_XTS_BLOCK_512 };
	struct mlxk_accel *deep;

	assert_int_equal(mlxk_accel_copy(accel, 0, odd, block), -EMSGSIZE);
	assert_int_equal(mlxk_accel_copy(accel, 0, empty, empty), -EMSGSIZE);
	assert_int_equal(mlxk_accel_crc32c(accel, 0, 0, (struct mlxk_sgl){ 0 }), -EMSGSIZE);
	assert_int_equal(mlxk_accel_encrypt(accel, 0, &cipher, odd, odd), -EMSGSIZE);
	cipher.block = MLXK_XTS_BLOCK_520;
	assert_int_equal(mlxk_accel_decrypt(accel, 0, &cipher, block, block), -EMSGSIZE);
	cipher.block = 0;
	assert_int_equal(mlxk_accel_encrypt(accel, 0, &cipher, block, block), -EINVAL);
	assert_int_equal(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ 65537 }, &deep),
			 -EINVAL);
	OK(start(1, prepare(1, DECRYPT, false)));
	expect_good(1);
}

TEST(lists_that_overlap_in_part_are_refused)
{
	const struct mlxk_cipher cipher = { .key = key, .block = MLXK_XTS_BLOCK_512 };
	const struct mlxk_sge sges[] = { rig_sge(rig.source, 1024),
					 rig_sge(rig.source + 1023, 1024) };
	const struct mlxk_sgl low = { sges, 1 }, high = { sges + 1, 1 };

	assert_int_equal(mlxk_accel_copy(accel, 0, low, high), -EINVAL);
	assert_int_equal(mlxk_accel_encrypt(accel, 0, &cipher, high, low), -EINVAL);
	assert_int_equal(mlxk_accel_decrypt(accel, 0, &cipher, low, high), -EINVAL);
}

/* The addresses of a list's bytes, in order. */
static size_t spell_out(const struct rig_list *list, uint64_t *addresses)
{
	size_t count = 0;

	for (unsigned int i = 0; i < list->count; i++)
		for (uint32_t at = 0; at < list->sges[i].length; at++)
			addresses[count++] = list->sges[i].address + at;
	return count;
}

TEST(a_copy_is_refused_exactly_if_a_written_byte_appears_at_another_offset)
{
	static uint64_t to[4 * RIG_MAX_PIECES], from[RTE_DIM(to)];
	struct operation *op = operations;
	unsigned int refusals = 0;

	for (unsigned int round = 0; round < 600; round++) {
		unsigned int pieces = round % 10 ? test_random_in(&rig.seed, 2, 5) : 100;
		uint32_t area = 8 * pieces * pieces;
		bool clash = false;
		size_t bytes;

		op->kind = COPY;
		op->to.count = op->from.count = pieces;
		for (unsigned int i = 0; i < pieces; i++) {
			uint32_t length = test_random_in(&rig.seed, !i, 4);

			op->to.sges[i] =
				rig_sge(rig.source + test_random_in(&rig.seed, 0, area), length);
			op->from.sges[i] = op->to.sges[i];
			if (test_random(&rig.seed) % 2)
				op->from.sges[i] = rig_sge(
					rig.source + test_random_in(&rig.seed, 0, area), length);
		}
		spell_out(&op->from, from);
		bytes = spell_out(&op->to, to);
		for (size_t i = 0; i < bytes; i++)
			for (size_t j = 0; j < bytes; j++)
				clash |= i != j && to[i] == from[j];
		assert_int_equal(start(0, op), clash ? -EINVAL : 0);
		if (!clash)
			OK(wait_for(0).result);
		refusals += clash;
	}
	assert_in_range(refusals, 100, 500);
}

MLXK_TEST_SUITE(offload_accel_autotest, ACCEL_TEST(lists_that_overlap_in_part_are_refused),
		ACCEL_TEST(a_copy_is_refused_exactly_if_a_written_byte_appears_at_another_offset),
		ACCEL_TEST(mixed_operations_equal_the_references),
		ACCEL_TEST(an_operation_may_be_longer_than_the_queue),
		ACCEL_TEST(submit_starts_the_work_without_a_poll),
		ACCEL_TEST(a_full_accelerator_takes_nothing_until_a_poll),
		ACCEL_TEST(a_block_in_too_many_pieces_is_refused_whole),
		ACCEL_TEST(bad_operations_are_refused))

static void spoil(struct operation *op, unsigned int how)
{
	struct rig_list *list = how % 2 || op->kind == CRC ? &op->from : &op->to;
	struct mlxk_sge *sge = &list->sges[test_random(&rig.seed) % list->count];

	while (!sge->length)
		sge = sge == list->sges ? &list->sges[list->count - 1] : sge - 1;
	if (how % 3 == 2 && (op->kind == ENCRYPT || op->kind == DECRYPT))
		op->cipher.tag[3] ^= 1;
	else
		sge->key ^= 0x55;
}

/* The others encrypt in place, so one that ran twice would show. */
TEST(a_bad_operation_fails_alone)
{
	for (uint64_t round = 0, first = 0; round < 48; round++, first += DEPTH) {
		uint64_t bad = first + round % DEPTH;

		for (uint64_t id = first; id < first + DEPTH; id++) {
			struct operation *op =
				prepare(id, id == bad ? round % KINDS : id % KINDS, id != bad);

			if (id == bad)
				spoil(op, round / KINDS);
			OK(start(id, op));
		}
		for (uint64_t id = first; id < first + DEPTH; id++) {
			if (id == bad)
				assert_true(wait_for(id).result > MLXK_RESULT_FLUSHED);
			else
				expect_good(id);
		}
	}
}

/* A copy takes a request for each piece of its source, so a long one is posted only in part. */
TEST(an_error_while_an_operation_is_half_posted_fails_only_the_bad_one)
{
	static const unsigned int pieces[] = { RIG_MAX_PIECES, RIG_MAX_PIECES, 1, RIG_MAX_PIECES };

	for (uint64_t id = 0; id < RTE_DIM(pieces); id++) {
		struct operation *op = &operations[id];

		op->kind = COPY;
		op->from = rig_scatter(rig.source + id * SLOT_BYTES, MAX_BYTES, pieces[id]);
		op->to = rig_scatter(rig.target + id * SLOT_BYTES, MAX_BYTES, 1);
		predict(op, MAX_BYTES);
		if (id % 2 == 0)
			spoil(op, 0);
		OK(start(id, op));
	}
	for (uint64_t id = 0; id < RTE_DIM(pieces); id += 2) {
		assert_int_equal(wait_for(id).result, MLXK_RESULT_LOCAL_PROTECTION);
		expect_good(id + 1);
	}
}

/* A card may have stored any part of what it flushes, so work in place cannot be done again. */
TEST(after_a_flush_nothing_in_place_is_repeated)
{
	static const struct {
		enum kind kind;
		bool in_place;
		enum mlxk_result result;
	} cases[] = {
		{ COPY, false, MLXK_RESULT_FLUSHED },
		{ ENCRYPT, true, MLXK_RESULT_FLUSHED },
		{ CRC, false, MLXK_RESULT_FLUSHED },
		{ DECRYPT, true, MLXK_RESULT_OK }, /* It is started after the others were posted. */
	};

	test_needs_model();
	for (uint64_t id = 0; id < RTE_DIM(cases); id++) {
		struct operation *op = &operations[id];

		op->kind = cases[id].kind;
		op->cipher.block = MLXK_XTS_BLOCK_512;
		op->from = rig_scatter(rig.source + id * SLOT_BYTES, 512, 1);
		op->to = cases[id].in_place ? op->from :
					      rig_scatter(rig.target + id * SLOT_BYTES, 512, 1);
		predict(op, 512);
		OK(start(id, op));
		if (cases[id].result != MLXK_RESULT_OK)
			mlxk_accel_submit(accel);
	}
	OK(mlxk_qp_flush(((struct mlxk_ring *)accel)->qp));
	while (mlxk_sim_step() > 0)
		;
	for (uint64_t id = 0; id < RTE_DIM(cases); id++) {
		if (cases[id].result == MLXK_RESULT_OK)
			expect_good(id);
		else
			assert_int_equal(wait_for(id).result, cases[id].result);
	}
}

MLXK_TEST_SUITE(offload_accel_error_autotest, ACCEL_TEST(a_bad_operation_fails_alone),
		ACCEL_TEST(an_error_while_an_operation_is_half_posted_fails_only_the_bad_one),
		ACCEL_TEST(after_a_flush_nothing_in_place_is_repeated))
