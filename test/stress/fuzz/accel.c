/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An accelerator's operations, on lists and settings that may be wrong. Each that is taken is
 * reported once, in order. One with good keys equals ISA-L and OpenSSL, whatever its neighbours do.
 */
#include "test/driver/offload/rig.h"
#include "test/stress/fuzz/eal.h"
#include "test/stress/fuzz/fuzz.h"

#define DEPTH 6
#define MAX_PIECES 40
#define MAX_BYTES 16640
#define SLOT_BYTES ((size_t)4 * MAX_BYTES)

enum kind {
	COPY,
	CRC,
	COPY_CRC,
	ENCRYPT,
	CRC_ENCRYPT,
	ENCRYPT_CRC,
	INSERT,
	VERIFY,
	STRIP,
	KINDS
};

static struct operation {
	enum kind kind;
	struct rig_list from, to;
	bool bad_key;
	uint32_t before;
	struct mlxk_cipher cipher;
	struct mlxk_dif dif;
	struct mlxk_dif_error error;
	uint32_t bytes;
	uint8_t source[2 * MAX_BYTES];
} operations[DEPTH];

static const uint8_t key_bytes[32] = "the data key....the tweak key..";
static struct mlxk_accel *accel;
static struct mlxk_key *key;

void fuzz_prepare(void)
{
	fuzz_start_eal();
	rig_open(NULL);
	assert(!mlxk_key_create(&(struct mlxk_key_attr){ key_bytes, sizeof(key_bytes) }, &key));
	assert(!mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ DEPTH }, &accel));
}

static void choose_list(struct input *input, struct operation *op, struct rig_list *list,
			uint8_t *at, uint32_t bytes)
{
	list->count = 1 + input_below(input, MAX_PIECES);
	for (unsigned int i = 0; i < list->count; i++) {
		uint32_t length = i + 1 < list->count ? input_below(input, bytes + 1) : bytes;

		list->sges[i] = rig_sge(at, length);
		at += length + 1;
		bytes -= length;
		if (length && input_byte(input) == UINT8_MAX) {
			list->sges[i].key ^= 1;
			op->bad_key = true;
		}
	}
}

static uint32_t near(struct input *input, uint32_t bytes)
{
	return input_byte(input) % 8 == 7 ? input_number(input, bytes) % MAX_BYTES : bytes;
}

static void choose(struct input *input, struct operation *op, size_t slot)
{
	uint32_t blocks = 1 + input_below(input, 4), data, protected;

	*op = (struct operation){ input_below(input, KINDS), .before = input_number(input, 0) };
	op->cipher = (struct mlxk_cipher){ .key = key,
					   .block = input_below(input, 6),
					   .tweak.low = input_number(input, 0) };
	op->dif.block_bytes = near(input, input_byte(input) % 2 ? 4096 : 512);
	op->dif.type = near(input, input_byte(input) % 2 ? MLXK_DIF_TYPE_3 : MLXK_DIF_TYPE_1);
	op->dif.reference_tag = input_number(input, 0);
	op->dif.application_tag = input_number(input, 0);
	data = blocks * RTE_MIN(op->dif.block_bytes, 4096u);
	protected = data + blocks * MLXK_DIF_BYTES;
	op->bytes = near(input, op->kind > INSERT ? protected : data);
	memcpy(op->source, rig.source + (DEPTH + slot) * SLOT_BYTES, sizeof(op->source));
	if (op->kind > INSERT && op->dif.block_bytes <= 4096)
		reference_dif(&op->dif, rig.source + DEPTH * SLOT_BYTES, op->source, blocks);
	op->source[input_below(input, MAX_BYTES)] ^= input_byte(input);
	choose_list(input, op, &op->from, rig.source + slot * SLOT_BYTES, op->bytes);
	rig_fill(&op->from, op->source);
	op->to = op->from;
	if (op->kind != CRC && op->kind != VERIFY && input_byte(input) % 4 != 3)
		choose_list(input, op, &op->to, rig.target + slot * SLOT_BYTES,
			    near(input, op->kind == INSERT ? protected :
					op->kind == STRIP  ? data :
							     op->bytes));
}

static int start(struct operation *op, uint64_t id)
{
	const struct mlxk_sgl to = { op->to.sges, op->to.count },
			      from = { op->from.sges, op->from.count };

	switch (op->kind) {
	case COPY:
		return mlxk_accel_copy(accel, id, to, from);
	case CRC:
		return mlxk_accel_crc32c(accel, id, op->before, from);
	case COPY_CRC:
		return mlxk_accel_copy_crc32c(accel, id, op->before, to, from);
	case ENCRYPT:
		return mlxk_accel_encrypt(accel, id, &op->cipher, to, from);
	case INSERT:
		return mlxk_accel_dif_insert(accel, id, &op->dif, to, from);
	case VERIFY:
		return mlxk_accel_dif_verify(accel, id, &op->dif, from, &op->error);
	case STRIP:
		return mlxk_accel_dif_strip(accel, id, &op->dif, to, from, &op->error);
	default:
		return mlxk_accel_encrypt_crc32c(accel, id, &op->cipher,
						 op->kind == CRC_ENCRYPT ?
							 MLXK_CHECKSUM_OF_PLAINTEXT :
							 MLXK_CHECKSUM_OF_CIPHERTEXT,
						 op->before, to, from);
	}
}

/* Strips the source into `data`, and returns its first bad block, or -1. */
static int strip(const struct operation *op, uint8_t *data)
{
	const size_t bytes = op->dif.block_bytes, stride = bytes + MLXK_DIF_BYTES;
	const size_t checked = op->dif.type == MLXK_DIF_TYPE_1 ? stride : stride - sizeof(uint32_t);
	static uint8_t good[2 * MAX_BYTES];

	for (size_t i = 0; i < op->bytes / stride; i++)
		memcpy(data + i * bytes, op->source + i * stride, bytes);
	reference_dif(&op->dif, data, good, op->bytes / stride);
	for (size_t i = 0; i < op->bytes / stride; i++)
		if (memcmp(good + i * stride, op->source + i * stride, checked) != 0)
			return (int)i;
	return -1;
}

static void judge(struct operation *op, struct mlxk_accel_done done)
{
	static uint8_t expected[2 * MAX_BYTES], written[2 * MAX_BYTES];
	int bad_block = -1;
	size_t bytes = 0;

	if (op->bad_key) {
		assert(done.result > MLXK_RESULT_FLUSHED);
		return;
	}
	memcpy(expected, op->source, op->bytes);
	if (op->kind >= ENCRYPT && op->kind <= ENCRYPT_CRC)
		reference_xts(true, key_bytes, sizeof(key_bytes), op->cipher.tweak,
			      rig_block_bytes[op->cipher.block], op->source, expected, op->bytes);
	else if (op->kind == INSERT)
		reference_dif(&op->dif, op->source, expected, op->bytes / op->dif.block_bytes);
	else if (op->kind > INSERT)
		bad_block = strip(op, expected);
	assert(done.result == (bad_block < 0 ? MLXK_RESULT_OK : MLXK_RESULT_SIGNATURE));
	assert(bad_block < 0 || op->error.block == (uint64_t)bad_block);
	if (op->kind != COPY && op->kind != ENCRYPT && op->kind < INSERT)
		assert(done.crc32c == ~crc32_iscsi(op->kind == ENCRYPT_CRC ? expected : op->source,
						   (int)op->bytes, ~op->before));
	for (unsigned int i = 0; i < op->to.count; i++)
		bytes += op->to.sges[i].length;
	rig_gather(&op->to, written);
	assert(memcmp(written, op->kind == VERIFY ? op->source : expected, bytes) == 0);
}

void fuzz_run(struct input *input)
{
	unsigned int started = 0;

	for (unsigned int tries = 0; tries < DEPTH && input->size; tries++) {
		int err;

		choose(input, &operations[started], started);
		err = start(&operations[started], started);
		assert(!err || err == -EINVAL || err == -EMSGSIZE || err == -E2BIG);
		started += !err;
		if (input_byte(input) % 2)
			assert(!mlxk_accel_arm(accel));
	}
	for (unsigned int id = 0; id < started; id++)
		judge(&operations[id], rig_accel_wait(accel, id));
	assert(!mlxk_accel_arm(accel) && !fuzz_violations());
}
