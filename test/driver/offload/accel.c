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
	COPY_CRC,
	CRC_ENCRYPT,
	ENCRYPT_CRC,
	INSERT,
	VERIFY,
	STRIP,
	KINDS,
};

struct operation {
	enum kind kind;
	struct rig_list from, to;
	struct mlxk_cipher cipher;
	uint32_t before, crc;
	uint8_t *expected;
	struct mlxk_dif dif;
	enum mlxk_result result;
	uint64_t bad_block;
	struct mlxk_dif_error error;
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

static bool is_xts(enum kind kind)
{
	return kind == ENCRYPT || kind == DECRYPT || kind == CRC_ENCRYPT || kind == ENCRYPT_CRC;
}

static bool is_dif(enum kind kind)
{
	return kind == INSERT || kind == VERIFY || kind == STRIP;
}

static bool only_reads(enum kind kind)
{
	return kind == CRC || kind == VERIFY;
}

/* Makes the two lists, for `bytes` of data and whatever fields go with them. */
static void lay_out(struct operation *op, size_t at, uint32_t bytes, unsigned int from_pieces,
		    unsigned int to_pieces)
{
	uint32_t fields = is_dif(op->kind) ? bytes / op->dif.block_bytes * MLXK_DIF_BYTES : 0;

	op->from = rig_scatter(rig.source + at, bytes + (op->kind == INSERT ? 0 : fields),
			       from_pieces);
	op->to = rig_scatter(rig.target + at, bytes + (op->kind == INSERT ? fields : 0), to_pieces);
}

/* `expected` holds the data. A source that is checked gets its fields here, and perhaps a flaw. */
static void predict_dif(struct operation *op, uint32_t bytes)
{
	uint32_t blocks = bytes / op->dif.block_bytes;
	uint8_t *protected = malloc(bytes + blocks * MLXK_DIF_BYTES);

	assert_non_null(protected);
	op->dif.type = test_random(&rig.seed) % 2 ? MLXK_DIF_TYPE_1 : MLXK_DIF_TYPE_3;
	op->dif.reference_tag = UINT32_MAX - test_random_in(&rig.seed, 0, 100);
	op->dif.application_tag = test_random(&rig.seed);
	reference_dif(&op->dif, op->expected, protected, blocks);
	if (op->kind != INSERT && test_random(&rig.seed) % 2) {
		op->result = MLXK_RESULT_SIGNATURE;
		op->bad_block = test_random_in(&rig.seed, 0, blocks - 1);
		protected[op->bad_block * (op->dif.block_bytes + MLXK_DIF_BYTES) +
			  op->dif.block_bytes] ^= 1;
	}
	if (op->kind != INSERT)
		rig_fill(&op->from, protected);
	free(op->kind == STRIP ? protected : op->expected);
	op->expected = op->kind == STRIP ? op->expected : protected;
}

/* With the lists in place, works out what must come of them, by OpenSSL and ISA-L. */
static void predict(struct operation *op, uint32_t bytes)
{
	free(op->expected);
	op->expected = malloc(2 * (size_t)bytes);
	assert_non_null(op->expected);
	rig_gather(&op->from, op->expected);
	op->result = MLXK_RESULT_OK;
	op->cipher.key = key;
	op->cipher.tweak.low = UINT64_MAX - test_random_in(&rig.seed, 0, 40);
	op->cipher.tweak.high = test_random(&rig.seed);
	memcpy(op->cipher.tag, key_bytes + 64, MLXK_KEY_TAG_BYTES);
	op->before = test_random(&rig.seed) % 2 ? test_random(&rig.seed) : 0;
	op->crc = 0;
	if (op->kind == CRC || op->kind == COPY_CRC || op->kind == CRC_ENCRYPT)
		op->crc = ~crc32_iscsi(op->expected, (int)bytes, ~op->before);
	if (is_xts(op->kind))
		reference_xts(op->kind != DECRYPT, key_bytes, 64, op->cipher.tweak,
			      rig_block_bytes[op->cipher.block], op->expected, op->expected, bytes);
	if (op->kind == ENCRYPT_CRC)
		op->crc = ~crc32_iscsi(op->expected, (int)bytes, ~op->before);
	if (is_dif(op->kind))
		predict_dif(op, bytes);
	if (only_reads(op->kind))
		op->to = op->from;
}

static struct operation *prepare(uint64_t id, enum kind kind, bool in_place)
{
	struct operation *op = &operations[id % DEPTH];
	uint32_t bytes = test_random_in(&rig.seed, 1, MAX_BYTES), pieces = RIG_MAX_PIECES;
	size_t slot = id % DEPTH * SLOT_BYTES;
	unsigned int from_pieces;

	op->kind = kind;
	op->cipher.block = test_random_in(&rig.seed, MLXK_XTS_BLOCK_512, MLXK_XTS_BLOCK_4160);
	op->dif.block_bytes = test_random(&rig.seed) % 2 ? 512 : 4096;
	if (is_xts(kind) || is_dif(kind)) {
		uint32_t unit =
			is_dif(kind) ? op->dif.block_bytes : rig_block_bytes[op->cipher.block];
		uint32_t blocks = bytes / unit + 1;

		bytes = blocks * unit +
			(id % 3 || is_dif(kind) ? 0 : 16 * test_random_in(&rig.seed, 1, 31));
		pieces = RTE_MIN(pieces, 6 * blocks);
	}
	/* Lists of one piece take a way of their own. */
	if (test_random(&rig.seed) % 4 == 0)
		pieces = 1;
	from_pieces = test_random_in(&rig.seed, 1, pieces);
	lay_out(op, slot, bytes, from_pieces, test_random_in(&rig.seed, 1, pieces));
	if (in_place && kind != COPY && !is_dif(kind))
		op->to = op->from;
	predict(op, bytes);
	return op;
}

static int start(uint64_t id, struct operation *op)
{
	switch (op->kind) {
	case COPY:
		return mlxk_accel_copy(accel, id, sgl(&op->to), sgl(&op->from));
	case ENCRYPT:
		return mlxk_accel_encrypt(accel, id, &op->cipher, sgl(&op->to), sgl(&op->from));
	case DECRYPT:
		return mlxk_accel_decrypt(accel, id, &op->cipher, sgl(&op->to), sgl(&op->from));
	case COPY_CRC:
		return mlxk_accel_copy_crc32c(accel, id, op->before, sgl(&op->to), sgl(&op->from));
	case CRC_ENCRYPT:
	case ENCRYPT_CRC:
		return mlxk_accel_encrypt_crc32c(accel, id, &op->cipher,
						 op->kind == CRC_ENCRYPT ?
							 MLXK_CHECKSUM_OF_PLAINTEXT :
							 MLXK_CHECKSUM_OF_CIPHERTEXT,
						 op->before, sgl(&op->to), sgl(&op->from));
	case INSERT:
		return mlxk_accel_dif_insert(accel, id, &op->dif, sgl(&op->to), sgl(&op->from));
	case VERIFY:
		return mlxk_accel_dif_verify(accel, id, &op->dif, sgl(&op->from), &op->error);
	case STRIP:
		return mlxk_accel_dif_strip(accel, id, &op->dif, sgl(&op->to), sgl(&op->from),
					    &op->error);
	default:
		return mlxk_accel_crc32c(accel, id, op->before, sgl(&op->from));
	}
}

static void expect_good(uint64_t id)
{
	const struct operation *op = &operations[id % DEPTH];
	struct mlxk_accel_done done = rig_accel_wait(accel, id);

	assert_int_equal(done.result, op->result);
	rig_assert_list(&op->to, op->expected);
	assert_int_equal(done.crc32c, op->crc);
	if (op->result)
		assert_int_equal(op->error.block, op->bad_block);
}

TEST(mixed_operations_equal_the_references)
{
	uint64_t started = 0;

	for (uint64_t id = 0; id < 1000; id++) {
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
	for (enum kind kind = 0; kind < KINDS; kind++) {
		struct operation *op = &operations[kind % DEPTH];
		const uint32_t bytes = 6000 * (is_dif(kind) ? 512 : 520);

		op->kind = kind;
		op->cipher.block = MLXK_XTS_BLOCK_520;
		op->dif.block_bytes = 512;
		lay_out(op, 0, bytes, only_reads(kind) ? 2 : RIG_MAX_PIECES, RIG_MAX_PIECES);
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
static struct operation *splinter(enum kind kind, unsigned int pieces, bool source)
{
	struct operation *op = prepare(0, kind, false);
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
	static const struct {
		enum kind kind;
		bool source;
		unsigned int most;
	} limits[] = { { ENCRYPT, true, 30 },	  { ENCRYPT, false, 30 },
		       { CRC_ENCRYPT, true, 30 }, { CRC_ENCRYPT, false, 30 },
		       { ENCRYPT_CRC, true, 28 }, { ENCRYPT_CRC, false, 29 } };

	for (size_t i = 0; i < RTE_DIM(limits); i++) {
		enum kind kind = limits[i].kind;

		OK(start(0, splinter(kind, limits[i].most, limits[i].source)));
		expect_good(0);
		assert_int_equal(start(0, splinter(kind, limits[i].most + 1, limits[i].source)),
				 -E2BIG);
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
	assert_int_equal(mlxk_accel_copy_crc32c(accel, 0, 0, (struct mlxk_sgl){ 0 }, block),
			 -EMSGSIZE);
	assert_int_equal(mlxk_accel_encrypt_crc32c(accel, 0, &cipher, 0, 0, block, block), -EINVAL);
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
	assert_int_equal(mlxk_accel_copy_crc32c(accel, 0, 0, low, high), -EINVAL);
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
			OK(rig_accel_wait(accel, 0).result);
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
	struct rig_list *list = how % 2 || only_reads(op->kind) ? &op->from : &op->to;
	struct mlxk_sge *sge = &list->sges[test_random(&rig.seed) % list->count];

	while (!sge->length)
		sge = sge == list->sges ? &list->sges[list->count - 1] : sge - 1;
	if (how % 3 == 2 && is_xts(op->kind))
		op->cipher.tag[3] ^= 1;
	else
		sge->key ^= 0x55;
}

/* The others encrypt in place, so one that ran twice would show. */
TEST(a_bad_operation_fails_alone)
{
	for (uint64_t round = 0, first = 0; round < 12 * KINDS; round++, first += DEPTH) {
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
				assert_true(rig_accel_wait(accel, id).result > MLXK_RESULT_FLUSHED);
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
		assert_int_equal(rig_accel_wait(accel, id).result, MLXK_RESULT_LOCAL_PROTECTION);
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
			assert_int_equal(rig_accel_wait(accel, id).result, cases[id].result);
	}
}

MLXK_TEST_SUITE(offload_accel_error_autotest, ACCEL_TEST(a_bad_operation_fails_alone),
		ACCEL_TEST(an_error_while_an_operation_is_half_posted_fails_only_the_bad_one),
		ACCEL_TEST(after_a_flush_nothing_in_place_is_repeated))
