/* SPDX-License-Identifier: BSD-3-Clause */
/* What the adapter's results are held against. */

#include <endian.h>

#include <openssl/evp.h>

#include "test/driver/offload/rig.h"

/* Castagnoli's polynomial, with the highest power in the lowest bit. */
#define POLYNOMIAL 0x82f63b78

void reference_xts(bool encrypt, const uint8_t *key, size_t key_bytes, struct mlxk_tweak tweak,
		   uint32_t unit, const uint8_t *from, uint8_t *to, size_t bytes)
{
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();

	assert_true(EVP_CipherInit(context, key_bytes < 64 ? EVP_aes_128_xts() : EVP_aes_256_xts(),
				   key, NULL, encrypt));
	for (size_t at = 0; at < bytes; at += unit) {
		const uint64_t iv[2] = { htole64(tweak.low), htole64(tweak.high) };
		int length = (int)RTE_MIN(bytes - at, (size_t)unit);

		assert_true(EVP_CipherInit_ex(context, NULL, NULL, NULL, (const uint8_t *)iv, -1));
		assert_true(EVP_CipherUpdate(context, to + at, &length, from + at, length));
		tweak.high += ++tweak.low == 0;
	}
	EVP_CIPHER_CTX_free(context);
}

uint32_t reference_crc32c(uint32_t initial, const uint8_t *bytes, size_t count)
{
	uint32_t crc = initial;

	for (size_t bit = 0; bit < 8 * count; bit++)
		crc = crc >> 1 ^ (POLYNOMIAL & -((crc ^ bytes[bit / 8] >> bit % 8) & 1));
	return ~crc;
}

void reference_dif(const struct mlxk_dif *dif, const uint8_t *from, uint8_t *to, size_t blocks)
{
	for (size_t i = 0; i < blocks; i++, from += dif->block_bytes) {
		uint32_t reference_tag =
			dif->reference_tag + (dif->type == MLXK_DIF_TYPE_1 ? i : 0);
		uint64_t guard = crc16_t10dif(0, from, dif->block_bytes);
		uint64_t field =
			htobe64(guard << 48 | (uint64_t)dif->application_tag << 32 | reference_tag);

		to = mempcpy(mempcpy(to, from, dif->block_bytes), &field, sizeof(field));
	}
}
