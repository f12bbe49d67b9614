/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * AES-XTS (IEEE 1619) as a layer of an mkey. It is built on AES-ECB, because OpenSSL's XTS refuses
 * a DEK of equal halves, which DPDK's test vectors use.
 */
#include <openssl/evp.h>
#include <stdlib.h>

#include "sim/device/rdma/access.h"
#include "sim/device/rdma/dek.h"

#define BLOCK 16
#define BATCH_BLOCKS 64
#define ORDER_MASK 0xff
#define FORMAT_RESERVED 0xffff
#define DEK_MASK 0xffffff
/* x^128 = x^7 + x^2 + x + 1 */
#define FIELD_REDUCTION 0x87

/* A block as a little-endian number, which is IEEE 1619's order and the host's. */
__extension__ typedef unsigned __int128 block_t;

struct cipher {
	EVP_CIPHER_CTX *data_key;
	EVP_CIPHER_CTX *tweak_key;
	bool encrypts;
};

/* OpenSSL is torn down at exit, when the engine may still be running. */
static bool openssl_is_gone;

static unsigned int order_of(const struct mlxk_crypto_bsf *bsf)
{
	return be32toh(bsf->format) >> MLXK_CRYPTO_ORDER_SHIFT & ORDER_MASK;
}

static uint32_t unit_of(const struct mlxk_crypto_bsf *bsf)
{
	return sim_selector_bytes(be32toh(bsf->selector) >> MLXK_CRYPTO_SELECTOR_SHIFT);
}

const char *sim_xts_check_bsf(const struct mlxk_crypto_bsf *bsf)
{
	static const uint8_t zeros[sizeof(bsf->reserved48)];

	if (order_of(bsf) > MLXK_ORDER_MEMORY || !unit_of(bsf))
		return "its order or its block size is reserved";
	if (be32toh(bsf->format) & FORMAT_RESERVED || be32toh(bsf->selector) << CHAR_BIT ||
	    be32toh(bsf->dek) & ~DEK_MASK || bsf->reserved12 || bsf->reserved36 ||
	    memcmp(bsf->reserved48, zeros, sizeof(zeros)) != 0)
		return "a reserved bit is set";
	return NULL;
}

bool sim_xts_is_outermost(const struct mlxk_crypto_bsf *bsf)
{
	return order_of(bsf) == MLXK_ORDER_WIRE_WITH_SIGNATURE ||
	       order_of(bsf) == MLXK_ORDER_MEMORY;
}

static block_t doubled(block_t mask)
{
	return mask << 1 ^ (mask >> 127 ? FIELD_REDUCTION : 0);
}

static void note_exit(void)
{
	sim_adapter_lock();
	openssl_is_gone = true;
	sim_adapter_unlock();
}

static EVP_CIPHER_CTX *new_aes(const uint8_t *aes_key, unsigned int bytes, bool encrypts)
{
	EVP_CIPHER_CTX *aes = EVP_CIPHER_CTX_new();
	static bool watches_exit;

	if (!aes || !EVP_CipherInit_ex(aes, bytes == BLOCK ? EVP_aes_128_ecb() : EVP_aes_256_ecb(),
				       NULL, aes_key, NULL, encrypts)) {
		sim_say("OpenSSL offers no AES");
		abort();
	}
	EVP_CIPHER_CTX_set_padding(aes, 0);
	/* OpenSSL has registered its own handler by now, so ours runs before it. */
	if (!watches_exit)
		watches_exit = !atexit(note_exit);
	return aes;
}

static void run_aes(EVP_CIPHER_CTX *aes, block_t *blocks, size_t count)
{
	int made;

	EVP_CipherUpdate(aes, (uint8_t *)blocks, &made, (uint8_t *)blocks, (int)(count * BLOCK));
}

/* Returns the XTS mask for the next block. */
static block_t crypt_blocks(const struct cipher *cipher, uint8_t *data, size_t count, block_t mask)
{
	block_t blocks[BATCH_BLOCKS], masks[BATCH_BLOCKS];

	for (size_t part; count; count -= part, data += part * BLOCK) {
		part = MIN(count, BATCH_BLOCKS);
		memcpy(blocks, data, part * BLOCK);
		for (size_t i = 0; i < part; i++, mask = doubled(mask))
			blocks[i] ^= masks[i] = mask;
		run_aes(cipher->data_key, blocks, part);
		for (size_t i = 0; i < part; i++)
			blocks[i] ^= masks[i];
		memcpy(data, blocks, part * BLOCK);
	}
	return mask;
}

static void crypt_unit(const struct cipher *cipher, uint8_t *data, uint32_t length, block_t mask)
{
	size_t tail = length % BLOCK, whole = length / BLOCK - (tail > 0);

	run_aes(cipher->tweak_key, &mask, 1);
	mask = crypt_blocks(cipher, data, whole, mask);
	if (!tail)
		return;
	/* Ciphertext stealing: the tail trades places with the start of the last whole block. */
	data += whole * BLOCK;
	crypt_blocks(cipher, data, 1, cipher->encrypts ? mask : doubled(mask));
	for (size_t i = 0; i < tail; i++) {
		uint8_t byte = data[i];

		data[i] = data[BLOCK + i];
		data[BLOCK + i] = byte;
	}
	crypt_blocks(cipher, data, 1, cipher->encrypts ? doubled(mask) : mask);
}

static block_t first_tweak(const struct sim_view *view)
{
	const uint8_t *bytes = view->mkey->setup->crypto.tweak;
	bool reversed = sim_qp_model(view->access->qp)->xts >= SIM_MODEL_XTS_BE;
	block_t tweak = 0;

	for (unsigned int i = 0; i < BLOCK; i++)
		tweak = tweak << CHAR_BIT | bytes[reversed ? i : BLOCK - 1 - i];
	return tweak;
}

static void crypt_range(const struct sim_view *view, const struct sim_dek *dek, uint64_t offset,
			uint8_t *data, uint64_t length)
{
	const struct mlxk_crypto_bsf *bsf = &view->mkey->setup->crypto;
	bool on_wire =
		order_of(bsf) == MLXK_ORDER_WIRE || order_of(bsf) == MLXK_ORDER_WIRE_WITH_SIGNATURE;
	struct cipher cipher = { .encrypts = on_wire != view->access->writes };
	uint32_t unit = unit_of(bsf);
	block_t tweak = first_tweak(view) + offset / unit;

	cipher.data_key = new_aes(dek->data_key, dek->key_bytes, cipher.encrypts);
	cipher.tweak_key = new_aes(dek->tweak_key, dek->key_bytes, true);
	for (uint64_t done = 0; done < length; done += unit)
		crypt_unit(&cipher, data + done, MIN(unit, length - done), tweak++);
	EVP_CIPHER_CTX_free(cipher.data_key);
	EVP_CIPHER_CTX_free(cipher.tweak_key);
}

static bool is_valid_length(const struct sim_model *model, uint64_t length, uint32_t unit)
{
	uint32_t rest = length % unit;

	return !rest || (model->xts_short_units && length % BLOCK == 0 && rest >= BLOCK &&
			 rest <= unit - BLOCK);
}

static bool check_range(const struct sim_view *view, uint64_t offset, uint64_t length)
{
	const struct sim_mkey_setup *setup = view->mkey->setup;
	const struct sim_model *model = sim_qp_model(view->access->qp);
	uint32_t unit = unit_of(&setup->crypto);

	if (model->xts == SIM_MODEL_XTS_SINGLE && offset + length > unit)
		return sim_access_violation(view->access, WQE_CAPABILITY,
					    "this card encrypts one data unit per mkey");
	if (!setup->has_signature && offset + length > be32toh(setup->crypto.raw_data_size))
		return sim_access_violation(view->access, BSF_FORMAT,
					    "the transfer is longer than raw_data_size");
	if (offset % unit || !is_valid_length(model, length, unit))
		return sim_access_refuse(view->access,
					 "the transfer does not fit the mkey's data units");
	return true;
}

bool sim_xts_layer(const struct sim_view *inner, uint64_t offset, uint8_t *data, uint64_t length)
{
	const struct mlxk_crypto_bsf *bsf = &inner->mkey->setup->crypto;
	const struct sim_dek *dek =
		sim_dek_find(inner->mkey->pd, be32toh(bsf->dek), MLXK_DEK_FOR_XTS);

	if (openssl_is_gone)
		return sim_access_fail(inner->access);
	if (!dek)
		return sim_access_refuse(inner->access,
					 "the mkey's protection domain has no such XTS DEK");
	if (MLXK_GET(dek, dek->context, has_keytag) &&
	    memcmp(dek->tag, bsf->keytag, sizeof(dek->tag)) != 0)
		return sim_access_refuse(inner->access, "the keytag is not the DEK's");
	if (!check_range(inner, offset, length))
		return false;
	if (!inner->access->writes && !sim_view_copy(inner, offset, data, length))
		return false;
	crypt_range(inner, dek, offset, data, length);
	return !inner->access->writes || sim_view_copy(inner, offset, data, length);
}
