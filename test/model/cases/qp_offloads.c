/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-XTS against OpenSSL's own, and CRC32C against one made bit by bit. */
#include <openssl/evp.h>
#include <stdlib.h>

#include "test/model/cases/qp_rig.h"

#define WRITE MLXK_OPCODE_WRITE
#define READ MLXK_OPCODE_READ
#define TWEAK_BYTES 16
#define LONGEST (3 * 4160)

static const uint32_t unit_bytes[] = {
	[MLXK_SELECTOR_512] = 512,   [MLXK_SELECTOR_520] = 520,	   [MLXK_SELECTOR_4096] = 4096,
	[MLXK_SELECTOR_4160] = 4160, [MLXK_SELECTOR_1M] = 1 << 20, [MLXK_SELECTOR_4048] = 4048
};

struct xts {
	uint8_t aes_key[64];
	unsigned int key_size;
	uint32_t dek;
	unsigned int selector;
	uint8_t tweak[TWEAK_BYTES]; /* In IEEE order. */
};

static void reference_xts(const struct xts *xts, bool encrypts, const uint8_t *in, uint8_t *out,
			  uint32_t length)
{
	const EVP_CIPHER *cipher = xts->key_size ? EVP_aes_256_xts() : EVP_aes_128_xts();
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	uint32_t unit = unit_bytes[xts->selector];
	uint8_t tweak[TWEAK_BYTES];
	int made;

	memcpy(tweak, xts->tweak, sizeof(tweak));
	for (uint32_t at = 0; at < length; at += unit) {
		CHECK(EVP_CipherInit_ex(context, cipher, NULL, xts->aes_key, tweak, encrypts));
		CHECK(EVP_CipherUpdate(context, out + at, &made, in + at,
				       (int)(length - at < unit ? length - at : unit)));
		for (size_t i = 0; i < sizeof(tweak) && !++tweak[i]; i++)
			continue;
	}
	EVP_CIPHER_CTX_free(context);
}

/* The tweak's low 64 bits are about to carry. */
static struct xts new_xts(unsigned int key_size, unsigned int selector)
{
	struct xts xts = { .key_size = key_size, .selector = selector };

	for (size_t i = 0; i < sizeof(xts.aes_key); i++)
		xts.aes_key[i] = random();
	for (size_t i = 0; i < sizeof(xts.tweak); i++)
		xts.tweak[i] = i < 8 ? UINT8_MAX : random();
	xts.dek = create(dek_command(xts.aes_key, 32 << key_size, key_size, false))->id;
	return xts;
}

static bool wants_reversed_tweak(void)
{
	uint8_t in[MLXK_SIZE(query_hca_cap_in)] = { 0 }, out[MLXK_SIZE(query_hca_cap_out)];

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_HCA_CAP);
	CHECK(!try_command(NULL, in, sizeof(in), out, sizeof(out)));
	return MLXK_GET(cmd_hca_cap, MLXK_ADDR(query_hca_cap_out, &out[0], capability),
			aes_xts_multi_block_be_tweak);
}

static struct mlxk_crypto_bsf *add_xts(struct wqe *umr, const struct xts *xts, unsigned int order)
{
	struct mlxk_crypto_bsf *bsf = add_crypto(umr, xts->dek, order, xts->selector);
	bool reversed = wants_reversed_tweak();

	for (size_t i = 0; i < TWEAK_BYTES; i++)
		bsf->tweak[i] = xts->tweak[reversed ? TWEAK_BYTES - 1 - i : i];
	return bsf;
}

/* An mkey over the side that the transfer does not name itself, in two uneven pieces. */
static struct wqe *split_umr(uint32_t mkey, unsigned int opcode, uint32_t length)
{
	size_t start = opcode == READ ? SOURCE : TARGET;
	uint32_t cut = 1 + random() % (length - 1);

	return end_list(
		add_data(add_data(umr_start(mkey, length), start, cut), start + cut, length - cut));
}

static void check_xts(struct object *qp, const struct xts *xts, uint32_t length)
{
	uint32_t mkey = new_mkey(true, 1);
	uint8_t expected[LONGEST];

	for (unsigned int run = 0; run < 8; run++) {
		unsigned int order = run / 2, opcode = run % 2 ? WRITE : READ;
		bool on_wire = order == MLXK_ORDER_WIRE || order == MLXK_ORDER_WIRE_WITH_SIGNATURE;
		struct wqe *umr = split_umr(mkey, opcode, length);

		add_xts(umr, xts, order);
		submit(qp, umr);
		CHECK(!run_wqe(qp, mkey_wqe(opcode, MLXK_CTRL_FENCE_SMALL | SIGNAL, mkey, length)));
		reference_xts(xts, on_wire == (opcode == READ), rig.memory + SOURCE, expected,
			      length);
		CHECK(!memcmp(expected, rig.memory + TARGET, length));
	}
}

static void xts_equals_openssl(void)
{
	struct object *qp = new_qp(false);

	for (unsigned int size = MLXK_DEK_128; size <= MLXK_DEK_256; size++) {
		for (unsigned int selector = 1; selector <= MLXK_SELECTOR_4048; selector++) {
			struct xts xts = new_xts(size, selector);

			check_xts(qp, &xts, 16);
			check_xts(qp, &xts, 496);
			if (selector == MLXK_SELECTOR_1M)
				continue;
			check_xts(qp, &xts, 3 * unit_bytes[selector]);
			/* With 520-byte units, the short one too ends in part of a block. */
			check_xts(qp, &xts, unit_bytes[selector] / 16 * 16 + 48);
		}
	}
}

static int try_xts(uint32_t dek, unsigned int selector, uint8_t tag, uint32_t length)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(true, 1);
	struct wqe *umr = umr_wqe(mkey, SOURCE, length);

	if (selector)
		add_crypto(umr, dek, MLXK_ORDER_WIRE, selector)->keytag[7] = tag;
	submit(qp, umr);
	return run_wqe(qp, mkey_wqe(READ, FENCED, mkey, length));
}

static void xts_errors(void)
{
	const uint8_t aes_key[40] = { [39] = 7 };
	uint32_t dek = create(dek_command(aes_key, sizeof(aes_key), MLXK_DEK_128, true))->id;

	CHECK(!try_xts(dek, MLXK_SELECTOR_520, 7, 496));
	CHECK(try_xts(dek, MLXK_SELECTOR_520, 7, 512) == MLXK_SYNDROME_REMOTE_OPERATION);
	CHECK(try_xts(dek, MLXK_SELECTOR_512, 7, 24) == MLXK_SYNDROME_REMOTE_OPERATION);
	CHECK(try_xts(dek, MLXK_SELECTOR_512, 8, 512) == MLXK_SYNDROME_REMOTE_OPERATION);
	CHECK(try_xts(dek + 1, MLXK_SELECTOR_512, 7, 512) == MLXK_SYNDROME_REMOTE_OPERATION);
	CHECK(try_xts(dek, 0, 7, 512) == MLXK_SYNDROME_REMOTE_ACCESS);
}

static void no_short_units(void)
{
	CHECK(!try_xts(new_dek(), MLXK_SELECTOR_512, 0, 512));
	CHECK(try_xts(new_dek(), MLXK_SELECTOR_512, 0, 496) == MLXK_SYNDROME_REMOTE_OPERATION);
}

static void wrap(const uint8_t *plain, int length, uint8_t *wrapped)
{
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	const uint8_t kek[16] = { 0 };

	CHECK(EVP_EncryptInit_ex(context, EVP_aes_128_wrap(), NULL, kek, NULL));
	CHECK(EVP_EncryptUpdate(context, wrapped, &length, plain, length));
	EVP_CIPHER_CTX_free(context);
}

static int try_login(uint8_t first_byte)
{
	struct object *login =
		new_command(MLXK_CMD_CREATE_GENERAL_OBJECT, MLXK_SIZE(create_crypto_login_in));
	const uint8_t credential[40] = { first_byte };

	MLXK_SET(general_obj_in, login->in, obj_type, MLXK_OBJECT_LOGIN);
	wrap(credential, sizeof(credential),
	     MLXK_ADDR(crypto_login, MLXK_ADDR(create_crypto_login_in, &login->in[0], crypto_login),
		       credential));
	return try_create(login);
}

static void wrapped_deks(void)
{
	struct xts xts = { .aes_key = { 1, 2, 3 },
			   .key_size = MLXK_DEK_256,
			   .selector = MLXK_SELECTOR_512 };
	uint8_t wrapped[sizeof(xts.aes_key) + MLXK_WRAP_BYTES];

	wrap(xts.aes_key, sizeof(xts.aes_key), wrapped);
	CHECK(try_create(dek_command(wrapped, sizeof(wrapped), MLXK_DEK_256, false)));
	CHECK(try_login(1) && !try_login(0) && try_login(0));
	CHECK(try_create(dek_command(xts.aes_key, sizeof(xts.aes_key), MLXK_DEK_256, false)));
	xts.dek = create(dek_command(wrapped, sizeof(wrapped), MLXK_DEK_256, false))->id;
	check_xts(new_qp(false), &xts, SECTOR);
}

/* Puts the CRC after the data, and returns it. */
static uint32_t append_crc(uint32_t crc, uint8_t *data, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		crc ^= data[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
	}
	for (size_t i = 0; i < CRC_BYTES; i++)
		data[length + i] = ~crc >> 8 * i;
	return ~crc;
}

static void crc_chain(void)
{
	uint32_t psv = new_psv(), mkeys[3];
	struct object *qp = new_qp(false);

	CHECK(append_crc(UINT32_MAX, memcpy(rig.memory + SPARE, "123456789", 9), 9) == 0xe3069283);
	/* From all ones, from zero, and from what SET_PSV gave. */
	for (unsigned int start = 0; start < 3; start++) {
		for (size_t i = 0; i < 3; i++) {
			struct wqe *umr =
				umr_wqe(mkeys[i] = new_mkey(false, 1), SOURCE + 100 * i, 100);
			uint32_t flags = (i || start == 2 ? 0 : MLXK_SIG_WIRE_INIT) |
					 (i == 2 ? MLXK_SIG_WIRE_CHECK_GEN : 0);

			add_crc(umr, psv, flags)->wire_transfer |=
				htobe32((start == 1) << MLXK_SIG_FORMAT_SHIFT);
			submit(qp, umr);
		}
		submit(qp, set_psv_wqe(psv, 0x12345678, 0));
		for (size_t i = 0; i < 3; i++)
			submit(qp, add_data(remote_wqe(READ, MLXK_CTRL_FENCE_STRONG, mkeys[i], 0),
					    TARGET + 100 * i, 100));
		CHECK(!run_wqe(qp, add_data(remote_wqe(READ, FENCED, mkeys[2], 100), TARGET + 300,
					    CRC_BYTES)));
		append_crc((uint32_t[]){ UINT32_MAX, 0, 0x12345678 }[start], rig.memory + SOURCE,
			   300);
		CHECK(!memcmp(rig.memory + SOURCE, rig.memory + TARGET, 300 + CRC_BYTES));
	}
}

static void check_crc_in(unsigned int domain)
{
	uint32_t psv = new_psv(), mkey = new_mkey(false, 1), errors = 0;
	bool wire = domain == MLXK_SIGERR_WIRE;
	struct object *qp = new_qp(false);

	for (unsigned int round = 0; round < 6; round++) {
		uint32_t crc = append_crc(UINT32_MAX, rig.memory + SOURCE, SECTOR);
		struct wqe *umr = wire ? split_umr(mkey, WRITE, SECTOR) :
					 split_umr(mkey, READ, SECTOR + CRC_BYTES);
		const struct mlxk_sigerr_cqe *cqe;

		rig.memory[SOURCE + round] ^= round % 2;
		add_crc(umr, psv, wire ? WIRE_CRC : MEMORY_CRC);
		umr->umr.mkey.flags_pd = errors % 2 ? 0 : htobe32(MLXK_MKEY_SIGERR_PARITY);
		submit(qp, umr);
		submit(qp, set_psv_wqe(psv, 0, 0));
		submit(qp, wire ? mkey_wqe(WRITE, FENCED, mkey, SECTOR + CRC_BYTES) :
				  mkey_wqe(READ, FENCED, mkey, SECTOR));
		step();
		if (round % 2) {
			cqe = (void *)poll_cq(qp->cq);
			CHECK(cqe->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_SIGNATURE_ERROR);
			CHECK(be32toh(cqe->mkey) == mkey && cqe->domain == domain &&
			      be32toh(cqe->expected) == crc);
			CHECK(be32toh(cqe->actual) ==
			      append_crc(UINT32_MAX, rig.memory + SOURCE, SECTOR));
			errors++;
		}
		CHECK(!next_syndrome(qp->cq) && !poll_cq(qp->cq));
		CHECK(!memcmp(rig.memory + SOURCE, rig.memory + TARGET, SECTOR) &&
		      !rig.memory[TARGET + SECTOR]);
	}
}

static void crc_errors(void)
{
	check_crc_in(MLXK_SIGERR_WIRE);
	check_crc_in(MLXK_SIGERR_MEMORY);
}

static void crc_into_memory(void)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(false, 1);
	struct wqe *umr = split_umr(mkey, WRITE, SECTOR + CRC_BYTES);

	add_crc(umr, new_psv(), MEMORY_CRC);
	submit(qp, umr);
	CHECK(!run_wqe(qp, mkey_wqe(WRITE, FENCED, mkey, SECTOR)));
	append_crc(UINT32_MAX, rig.memory + SOURCE, SECTOR);
	CHECK(!memcmp(rig.memory + SOURCE, rig.memory + TARGET, SECTOR + CRC_BYTES));
}

static void xts_with_crc(void)
{
	struct xts xts = new_xts(MLXK_DEK_128, MLXK_SELECTOR_512);
	uint32_t mkey = new_mkey(true, 2), psv = new_psv();
	struct object *qp = new_qp(false);
	struct wqe *umr = umr_wqe(mkey, SOURCE, SECTOR);
	uint8_t expected[SECTOR + CRC_BYTES];

	add_crc(umr, psv, WIRE_CRC);
	add_xts(umr, &xts, MLXK_ORDER_WIRE);
	submit(qp, umr);
	CHECK(!run_wqe(qp, mkey_wqe(READ, FENCED, mkey, SECTOR + CRC_BYTES)));
	reference_xts(&xts, true, rig.memory + SOURCE, expected, SECTOR);
	append_crc(UINT32_MAX, expected, SECTOR);
	CHECK(!memcmp(expected, rig.memory + TARGET, SECTOR + CRC_BYTES));
}

const struct test_case qp_offload_cases[] = {
	{ "good/xts/le", xts_equals_openssl },
	{ "good/xts/be", xts_equals_openssl },
	{ "good/xts/both", xts_equals_openssl },
	{ "good/xts/with-crc", xts_with_crc },
	{ "good/crc/chain", crc_chain },
	{ "good/crc/errors", crc_errors },
	{ "good/crc/into-memory", crc_into_memory },
	{ "answer/xts/errors", xts_errors },
	{ "answer/xts/no-short-units", no_short_units },
	{ "answer/xts/wrapped", wrapped_deks },
	{ 0 },
};
