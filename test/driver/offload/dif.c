/* SPDX-License-Identifier: BSD-3-Clause */
/* T10 DIF: what an accelerator reports of damaged blocks. accel.c has the good ones. */

#include "test/driver/offload/rig.h"

#define DEPTH 32
#define SLOT_BYTES 32768
#define BLOCKS 3

static struct mlxk_accel *accel;

static int open_accel(void **state)
{
	rig_open(state);
	return mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ .depth = DEPTH }, &accel);
}

static int close_accel(void **state)
{
	OK(mlxk_accel_destroy(accel));
	return rig_close(state);
}

#define DIF_TEST(name) cmocka_unit_test_setup_teardown(name, open_accel, close_accel)

static uint32_t stride_of(const struct mlxk_dif *dif)
{
	return dif->block_bytes + MLXK_DIF_BYTES;
}

static uint32_t big_endian(const uint8_t *bytes, size_t count)
{
	uint32_t value = 0;

	while (count--)
		value = value << 8 | *bytes++;
	return value;
}

/* What must be said of a block with one bit flipped in that byte. */
static struct mlxk_dif_error error_for(const struct mlxk_dif *dif, const uint8_t *blocks,
				       size_t byte)
{
	size_t number = byte / stride_of(dif), within = byte % stride_of(dif);
	const uint8_t *block = blocks + number * stride_of(dif), *field = block + dif->block_bytes;

	if (within < dif->block_bytes + 2)
		return (struct mlxk_dif_error){ number, MLXK_DIF_GUARD,
						crc16_t10dif(0, block, dif->block_bytes),
						big_endian(field, 2) };
	if (within < dif->block_bytes + 4)
		return (struct mlxk_dif_error){ number, MLXK_DIF_APPLICATION_TAG,
						dif->application_tag, big_endian(field + 2, 2) };
	if (dif->type == MLXK_DIF_TYPE_3)
		return (struct mlxk_dif_error){ 0 };
	return (struct mlxk_dif_error){ number, MLXK_DIF_REFERENCE_TAG, dif->reference_tag + number,
					big_endian(field + 4, 4) };
}

static void expect(uint64_t id, const struct mlxk_dif_error *got, struct mlxk_dif_error wanted)
{
	assert_int_equal(rig_accel_wait(accel, id).result,
			 wanted.field ? MLXK_RESULT_SIGNATURE : MLXK_RESULT_OK);
	assert_int_equal(got->field, wanted.field);
	assert_int_equal(got->block, wanted.block);
	assert_int_equal(got->expected, wanted.expected);
	assert_int_equal(got->actual, wanted.actual);
}

/* Each bit of a block is flipped in its turn, in one of the operation's blocks. */
static void flip_each_bit(const struct mlxk_dif *dif)
{
	const uint32_t stride = stride_of(dif), bits = 8 * stride;
	static struct mlxk_dif_error got[DEPTH], wanted[DEPTH];
	static struct mlxk_sge from[DEPTH], to[DEPTH];
	static uint8_t good[SLOT_BYTES];

	reference_dif(dif, rig.source, good, BLOCKS);
	for (uint32_t bit = 0; bit < bits + DEPTH; bit++) {
		size_t slot = bit % DEPTH, byte = bit % BLOCKS * stride + bit / 8;
		uint8_t *blocks = rig.source + slot * SLOT_BYTES;
		const struct mlxk_sgl list = { &from[slot], 1 };

		if (bit >= DEPTH)
			expect(bit - DEPTH, &got[slot], wanted[slot]);
		if (bit >= bits)
			continue;
		memcpy(blocks, good, (size_t)BLOCKS * stride);
		blocks[byte] ^= 1 << bit % 8;
		wanted[slot] = error_for(dif, blocks, byte);
		got[slot] = (struct mlxk_dif_error){ 0 };
		from[slot] = rig_sge(blocks, BLOCKS * stride);
		to[slot] = rig_sge(rig.target + slot * SLOT_BYTES, BLOCKS * dif->block_bytes);
		if (bit / 7 % 2)
			OK(mlxk_accel_dif_verify(accel, bit, dif, list, &got[slot]));
		else
			OK(mlxk_accel_dif_strip(accel, bit, dif, (struct mlxk_sgl){ &to[slot], 1 },
						list, &got[slot]));
	}
}

/* One flip makes this application tag all ones, and the reference tag wraps. */
TEST(every_flipped_bit_is_reported_with_its_block_and_field)
{
	for (uint32_t bytes = 512; bytes <= 4096; bytes *= 8) {
		flip_each_bit(&(struct mlxk_dif){ bytes, MLXK_DIF_TYPE_1, UINT32_MAX, 0xfffe, 0 });
		flip_each_bit(&(struct mlxk_dif){ bytes, MLXK_DIF_TYPE_3, 0x12345678, 0x9abc, 0 });
	}
}

/* Data and fields lie apart, so a step takes 15 blocks, and the steps go round several times. */
TEST(the_first_bad_block_of_a_long_list_is_named)
{
	const struct mlxk_dif dif = { 512, MLXK_DIF_TYPE_1, 77, 5, 0 };
	enum {
		MANY = 2000
	};
	static struct mlxk_sge pieces[2 * MANY];
	static uint8_t joined[MANY * 520];
	const struct mlxk_sge data = rig_sge(rig.source, MANY * 512);
	const struct mlxk_sgl list = { pieces, RTE_DIM(pieces) };
	uint8_t *fields = rig.target + RIG_AREA_BYTES / 2;
	struct mlxk_dif_error got = { 0 };

	for (size_t i = 0; i < MANY; i++) {
		pieces[2 * i] = rig_sge(rig.target + i * 512, 512);
		pieces[2 * i + 1] = rig_sge(fields + i * MLXK_DIF_BYTES, MLXK_DIF_BYTES);
	}
	OK(mlxk_accel_dif_insert(accel, 0, &dif, list, (struct mlxk_sgl){ &data, 1 }));
	OK(rig_accel_wait(accel, 0).result);
	reference_dif(&dif, rig.source, joined, MANY);
	for (size_t i = 0; i < MANY; i++)
		assert_memory_equal(fields + i * MLXK_DIF_BYTES, joined + i * 520 + 512,
				    MLXK_DIF_BYTES);
	for (size_t bad = MANY - 1; bad < MANY; bad -= 131) {
		fields[bad * MLXK_DIF_BYTES + 3] = 6;
		OK(mlxk_accel_dif_verify(accel, bad, &dif, list, &got));
		expect(bad, &got, (struct mlxk_dif_error){ bad, MLXK_DIF_APPLICATION_TAG, 5, 6 });
	}
}

static enum mlxk_result verify(enum mlxk_dif_type type, uint16_t flags, uint16_t application_tag,
			       uint32_t reference_tag, bool bad_guard)
{
	const struct mlxk_sge block = rig_sge(rig.target, 520);

	reference_dif(&(struct mlxk_dif){ 512, type, reference_tag, application_tag, 0 },
		      rig.source, rig.target, 1);
	rig.target[0] ^= bad_guard;
	OK(mlxk_accel_dif_verify(accel, 0, &(struct mlxk_dif){ 512, type, 1, 2, flags },
				 (struct mlxk_sgl){ &block, 1 }, NULL));
	return rig_accel_wait(accel, 0).result;
}

TEST(flags_leave_out_only_the_checks_that_they_name)
{
	const enum mlxk_result bad = MLXK_RESULT_SIGNATURE;

	OK(verify(MLXK_DIF_TYPE_1, MLXK_DIF_ANY_APPLICATION_TAG, 9, 1, false));
	assert_int_equal(verify(MLXK_DIF_TYPE_1, MLXK_DIF_ANY_APPLICATION_TAG, 9, 9, false), bad);
	assert_int_equal(verify(MLXK_DIF_TYPE_1, MLXK_DIF_ANY_APPLICATION_TAG, 0xffff, 1, true),
			 bad);
	OK(verify(MLXK_DIF_TYPE_1, MLXK_DIF_ESCAPE, 0xffff, 9, true));
	assert_int_equal(verify(MLXK_DIF_TYPE_1, MLXK_DIF_ESCAPE, 2, UINT32_MAX, false), bad);
	OK(verify(MLXK_DIF_TYPE_3, MLXK_DIF_ESCAPE, 0xffff, UINT32_MAX, true));
	assert_int_equal(verify(MLXK_DIF_TYPE_3, MLXK_DIF_ESCAPE, 0xffff, 9, true), bad);
	assert_int_equal(verify(MLXK_DIF_TYPE_3, 0, 0xffff, UINT32_MAX, true), bad);
}

TEST(bad_blocks_and_lists_are_refused)
{
	const struct mlxk_sge sges[] = { rig_sge(rig.source, 512), rig_sge(rig.target, 520),
					 rig_sge(rig.source, 520), rig_sge(rig.source, 0) };
	const struct mlxk_sgl data = { sges, 1 }, block = { sges + 1, 1 }, over = { sges + 2, 1 };
	const struct mlxk_dif dif = { 512, MLXK_DIF_TYPE_1, 0, 0, 0 };
	const struct mlxk_dif wrong[] = { { 520, MLXK_DIF_TYPE_1, 0, 0, 0 },
					  { 0 },
					  { 512, 2, 0, 0, 0 },
					  { 512, MLXK_DIF_TYPE_3, 0, 0, 4 } };
	struct mlxk_sge splinters[MLXK_MAX_READ_SGES + 1];

	for (size_t i = 0; i < RTE_DIM(wrong); i++)
		assert_int_equal(mlxk_accel_dif_insert(accel, 0, &wrong[i], block, data), -EINVAL);
	assert_int_equal(mlxk_accel_dif_insert(accel, 0, &dif, data, block), -EMSGSIZE);
	assert_int_equal(mlxk_accel_dif_insert(accel, 0, &dif, data, data), -EMSGSIZE);
	assert_int_equal(mlxk_accel_dif_strip(accel, 0, &dif, over, block, NULL), -EMSGSIZE);
	assert_int_equal(mlxk_accel_dif_verify(accel, 0, &dif, data, NULL), -EMSGSIZE);
	assert_int_equal(mlxk_accel_dif_verify(accel, 0, &dif, (struct mlxk_sgl){ 0 }, NULL),
			 -EMSGSIZE);
	assert_int_equal(mlxk_accel_dif_insert(accel, 0, &dif, over, data), -EINVAL);
	assert_int_equal(
		mlxk_accel_dif_strip(accel, 0, &dif, data, (struct mlxk_sgl){ sges + 2, 2 }, NULL),
		-EINVAL);
	for (size_t i = 0; i < RTE_DIM(splinters); i++)
		splinters[i] = rig_sge(rig.target + 64 * i, i ? 16 : 40);
	assert_int_equal(mlxk_accel_dif_insert(accel, 0, &dif,
					       (struct mlxk_sgl){ splinters, RTE_DIM(splinters) },
					       data),
			 -E2BIG);
	assert_int_equal(mlxk_accel_dif_verify(accel, 0, &dif,
					       (struct mlxk_sgl){ splinters, RTE_DIM(splinters) },
					       NULL),
			 -E2BIG);
	OK(mlxk_accel_dif_insert(accel, 1, &dif, block, data));
	OK(rig_accel_wait(accel, 1).result);
}

MLXK_TEST_SUITE(offload_dif_autotest,
		DIF_TEST(every_flipped_bit_is_reported_with_its_block_and_field),
		DIF_TEST(the_first_bad_block_of_a_long_list_is_named),
		DIF_TEST(flags_leave_out_only_the_checks_that_they_name),
		DIF_TEST(bad_blocks_and_lists_are_refused))
