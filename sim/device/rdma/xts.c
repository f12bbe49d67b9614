/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-XTS (IEEE 1619) as a layer of a key. OpenSSL's own XTS refuses a key of equal halves. */
#include "sim/device/rdma/access.h"
#include "sim/device/rdma/aes.h"
#include "sim/device/rdma/dek.h"

#define ORDER_MASK 0xff
#define FORMAT_RESERVED 0xffff
#define DEK_MASK 0xffffff
/* x^128 = x^7 + x^2 + x + 1 */
#define FIELD_REDUCTION 0x87

/* A block as IEEE 1619 counts it, which is also how this little-endian host does. */
__extension__ typedef unsigned __int128 block_t;

struct cipher {
	AES_KEY data_key;
	AES_KEY tweak_key;
	bool encrypts;
};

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

static void crypt_block(const struct cipher *cipher, uint8_t *data, block_t mask)
{
	block_t block;

	memcpy(&block, data, sizeof(block));
	block ^= mask;
	(cipher->encrypts ? AES_encrypt : AES_decrypt)((uint8_t *)&block, (uint8_t *)&block,
						       &cipher->data_key);
	block ^= mask;
	memcpy(data, &block, sizeof(block));
}

static void crypt_unit(const struct cipher *cipher, uint8_t *data, uint32_t length, block_t mask)
{
	uint32_t tail = length % AES_BLOCK_SIZE;
	const uint8_t *end = data + length - (tail ? tail + AES_BLOCK_SIZE : 0);

	AES_encrypt((uint8_t *)&mask, (uint8_t *)&mask, &cipher->tweak_key);
	for (; data < end; data += AES_BLOCK_SIZE, mask = doubled(mask))
		crypt_block(cipher, data, mask);
	if (!tail)
		return;
	/* Ciphertext stealing: the tail trades places with the start of the last whole block. */
	crypt_block(cipher, data, cipher->encrypts ? mask : doubled(mask));
	for (uint32_t i = 0; i < tail; i++) {
		uint8_t byte = data[i];

		data[i] = data[AES_BLOCK_SIZE + i];
		data[AES_BLOCK_SIZE + i] = byte;
	}
	crypt_block(cipher, data, cipher->encrypts ? doubled(mask) : mask);
}

static block_t first_tweak(const struct sim_view *view)
{
	const uint8_t *bytes = view->mkey->setup->crypto.tweak;
	bool reversed = sim_qp_model(view->access->qp)->xts >= MLXK_MODEL_XTS_BE;
	block_t tweak = 0;

	for (unsigned int i = 0; i < AES_BLOCK_SIZE; i++)
		tweak = tweak << CHAR_BIT | bytes[reversed ? i : AES_BLOCK_SIZE - 1 - i];
	return tweak;
}

static void crypt_range(const struct sim_view *view, const struct sim_dek *dek, uint64_t offset,
			uint8_t *data, uint64_t length)
{
	const struct mlxk_crypto_bsf *bsf = &view->mkey->setup->crypto;
	bool on_wire =
		order_of(bsf) == MLXK_ORDER_WIRE || order_of(bsf) == MLXK_ORDER_WIRE_WITH_SIGNATURE;
	struct cipher cipher = { .encrypts = on_wire != view->access->writes };
	int bits = (int)dek->key_bytes * CHAR_BIT;
	uint32_t unit = unit_of(bsf);
	block_t tweak = first_tweak(view) + offset / unit;

	(cipher.encrypts ? AES_set_encrypt_key : AES_set_decrypt_key)(dek->key, bits,
								      &cipher.data_key);
	AES_set_encrypt_key(dek->tweak_key, bits, &cipher.tweak_key);
	for (uint64_t done = 0; done < length; done += unit)
		crypt_unit(&cipher, data + done, MIN(unit, length - done), tweak++);
	explicit_bzero(&cipher, sizeof(cipher));
}

static bool is_valid_length(const struct mlxk_model *model, uint64_t length, uint32_t unit)
{
	uint32_t rest = length % unit;

	return !rest || (model->xts_short_units && length % AES_BLOCK_SIZE == 0 &&
			 rest >= AES_BLOCK_SIZE && rest <= unit - AES_BLOCK_SIZE);
}

static bool check_range(const struct sim_view *view, uint64_t offset, uint64_t length)
{
	const struct sim_key_setup *setup = view->mkey->setup;
	const struct mlxk_model *model = sim_qp_model(view->access->qp);
	uint32_t unit = unit_of(&setup->crypto);

	if (model->xts == MLXK_MODEL_XTS_SINGLE && offset + length > unit)
		return sim_access_violation(view->access, WQE_CAPABILITY,
					    "this card encrypts one data unit per key");
	if (!setup->has_signature && offset + length > be32toh(setup->crypto.raw_data_size))
		return sim_access_violation(view->access, BSF_FORMAT,
					    "the transfer is longer than raw_data_size");
	if (offset % unit || !is_valid_length(model, length, unit))
		return sim_access_refuse(view->access,
					 "the transfer does not fit the key's data units");
	return true;
}

bool sim_xts_layer(const struct sim_view *inner, uint64_t offset, uint8_t *data, uint64_t length)
{
	const struct mlxk_crypto_bsf *bsf = &inner->mkey->setup->crypto;
	const struct sim_dek *dek =
		sim_dek_find(inner->mkey->pd, be32toh(bsf->dek), MLXK_DEK_FOR_XTS);

	if (!dek)
		return sim_access_refuse(inner->access,
					 "the key's protection domain has no such XTS DEK");
	if (MLXK_GET(dek, dek->context, has_keytag) &&
	    memcmp(dek->tag, bsf->keytag, sizeof(dek->tag)) != 0)
		return sim_access_refuse(inner->access, "the key tag is not the DEK's");
	if (!check_range(inner, offset, length))
		return false;
	if (!inner->access->writes && !sim_view_copy(inner, offset, data, length))
		return false;
	crypt_range(inner, dek, offset, data, length);
	return !inner->access->writes || sim_view_copy(inner, offset, data, length);
}
