/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-XTS through a UMR, against OpenSSL and the vectors of IEEE 1619. */

#include <stdlib.h>

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "test/driver/offload/ieee1619.h"
#include "test/driver/offload/rig.h"

#define MAX_BYTES (6 * 4160)
#define ROUNDS 6

struct loaded {
	uint8_t bytes[72];
	size_t length;
	struct mlxk_key *key;
	struct mlxk_xts xts;
};

static void load(struct loaded *loaded)
{
	OK(mlxk_key_create(&(struct mlxk_key_attr){ loaded->bytes, loaded->length }, &loaded->key));
	loaded->xts = (struct mlxk_xts){ .block = MLXK_XTS_BLOCK_512, .order = MLXK_XTS_WIRE };
	OK(mlxk_key_get_dek(loaded->key, rig.device, &loaded->xts.dek));
	if (loaded->length % 32)
		memcpy(loaded->xts.tag, loaded->bytes + loaded->length - 8, 8);
}

static struct loaded load_random(size_t length)
{
	struct loaded loaded = { .length = length };

	test_random_fill(&rig.seed, loaded.bytes, length);
	load(&loaded);
	return loaded;
}

static bool takes_many_blocks(void)
{
	return rig.caps.xts_multi_block_be || rig.caps.xts_multi_block_le;
}

/* Moves `from` to `to`, with the mkey over the one or the other. */
static void transfer(const struct mlxk_xts *xts, bool mkey_is_source, const struct rig_list *to,
		     const struct rig_list *from)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_CRYPTO)[test_random(&rig.seed) % RIG_MKEYS];
	const struct rig_list *under = mkey_is_source ? from : to;
	const struct mlxk_request *request = SIGNALED(5, MLXK_FENCE_UMR);

	OK(mlxk_umr_xts(rig.qp, SILENT, mkey, under->sges, under->count, xts));
	OK(mkey_is_source ?
		   mlxk_qp_read(rig.qp, request, to->sges, to->count, rig_through(mkey)) :
		   mlxk_qp_write(rig.qp, request, from->sges, from->count, rig_through(mkey)));
	OK(rig_finish(5));
}

static uint32_t random_length(uint32_t unit, unsigned int round)
{
	uint32_t blocks = takes_many_blocks() ? test_random_in(&rig.seed, 1, 5) : 1;
	uint32_t tail = 16 * test_random_in(&rig.seed, 1, unit / 16 - 1);

	/* A short last piece needs a length that is a multiple of 16, so pairs of 520 bytes. */
	return round % 3 == 2 ? blocks / 2 * 2 * unit + tail : blocks * unit;
}

static void check_random(struct loaded *loaded, bool mkey_is_source, unsigned int round)
{
	static uint8_t input[MAX_BYTES], expected[MAX_BYTES];
	struct mlxk_xts *xts = &loaded->xts;
	bool on_wire = xts->order == MLXK_XTS_WIRE || xts->order == MLXK_XTS_WIRE_SIGNED;
	uint32_t unit = rig_block_bytes[xts->block], length = random_length(unit, round);
	struct rig_list from =
		rig_scatter(rig.source, length, test_random_in(&rig.seed, 1, RIG_SGES));
	struct rig_list to =
		rig_scatter(rig.target, length, test_random_in(&rig.seed, 1, RIG_SGES));

	/* Every other tweak carries into its high half. */
	xts->tweak.low = round % 2 ? UINT64_MAX - round / 4 : test_random(&rig.seed);
	xts->tweak.high = round ? test_random(&rig.seed) : 0;
	rig_gather(&from, input);
	reference_xts(on_wire == mkey_is_source, loaded->bytes, loaded->length, xts->tweak, unit,
		      input, expected, length);
	if (round == ROUNDS - 2)
		to = from;
	transfer(xts, mkey_is_source, &to, &from);
	rig_assert_list(&to, expected);
}

TEST(every_dek_block_and_order_equals_openssl)
{
	static const size_t lengths[] = { 32, 40, 64, 72 };

	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		struct loaded loaded = load_random(lengths[i]);
		struct mlxk_xts *xts = &loaded.xts;

		for (xts->block = MLXK_XTS_BLOCK_512; xts->block <= MLXK_XTS_BLOCK_4160;
		     xts->block++)
			for (xts->order = 0; xts->order <= MLXK_XTS_MEMORY; xts->order++)
				for (unsigned int round = 0; round < 2 * ROUNDS; round++)
					check_random(&loaded, round / ROUNDS, round % ROUNDS);
		OK(mlxk_key_destroy(loaded.key));
	}
}

static size_t from_hex(uint8_t *bytes, size_t room, const char *hex)
{
	size_t length;

	assert_true(OPENSSL_hexstr2buf_ex(bytes, room, &length, hex, '\0'));
	return length;
}

TEST(ieee_1619_vectors)
{
	uint8_t plain[512], digest[SHA256_DIGEST_LENGTH], expected[SHA256_DIGEST_LENGTH];
	uint8_t cipher[sizeof(plain)] = { 0 };
	uint64_t unit = 0;

	for (size_t i = 0; i < RTE_DIM(ieee_vectors); i++) {
		const struct ieee_vector *vector = &ieee_vectors[i];
		struct rig_list from = rig_scatter(rig.source, vector->bytes, 3);
		struct rig_list to = rig_scatter(rig.target, vector->bytes, 4);
		struct loaded loaded;

		loaded.length = from_hex(loaded.bytes, sizeof(loaded.bytes), vector->key);
		while (vector->text == IEEE_PREVIOUS && ++unit < vector->unit)
			reference_xts(true, loaded.bytes, loaded.length,
				      (struct mlxk_tweak){ unit, 0 }, 512, cipher, cipher, 512);
		for (size_t at = 0; at < sizeof(plain); at++)
			plain[at] = vector->text == IEEE_COUNTING ? at :
				    vector->text == IEEE_PREVIOUS ? cipher[at] :
								    (uint8_t)vector->text;
		load(&loaded);
		loaded.xts.tweak.low = unit = vector->unit;
		rig_fill(&from, plain);
		transfer(&loaded.xts, true, &to, &from);
		rig_gather(&to, cipher);
		from_hex(expected, sizeof(expected), vector->digest);
		if (memcmp(SHA256(cipher, vector->bytes, digest), expected, sizeof(digest)) != 0)
			fail_msg("vector %u", vector->number);
		transfer(&loaded.xts, false, &to, &to);
		rig_assert_list(&to, plain);
		OK(mlxk_key_destroy(loaded.key));
	}
}

TEST(one_block_in_20_pieces)
{
	struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_CRYPTO)[0];
	struct rig_list from = { .count = 20 }, to = rig_scatter(rig.target, 512, 1);
	struct loaded loaded = load_random(64);
	uint8_t plain[512], expected[512];

	for (size_t i = 0; i < from.count; i++)
		from.sges[i] = rig_sge(rig.source + 100 * i, i ? 25 : 37);
	rig_gather(&from, plain);
	reference_xts(true, loaded.bytes, 64, loaded.xts.tweak, 512, plain, expected, 512);
	transfer(&loaded.xts, true, &to, &from);
	rig_assert_list(&to, expected);

	rig_replace_qp(&(struct mlxk_qp_attr){ .depth = 2, .max_sges = 16 });
	assert_int_equal(mlxk_umr_xts(rig.qp, SILENT, mkey, from.sges, from.count, &loaded.xts),
			 -E2BIG);
	rig_assert_usable();
	OK(mlxk_key_destroy(loaded.key));
}

static int configure(const struct mlxk_xts *xts, enum mlxk_mkey_kind kind, uint32_t length)
{
	const struct mlxk_sge sge = rig_sge(rig.source, length);

	return mlxk_umr_xts(rig.qp, SILENT, rig_mkeys(kind)[0], &sge, 1, xts);
}

TEST(bad_umrs_post_nothing)
{
	static const uint32_t lengths[][2] = {
		{ MLXK_XTS_BLOCK_512, 0 },     { MLXK_XTS_BLOCK_512, 8 },
		{ MLXK_XTS_BLOCK_512, 100 },   { MLXK_XTS_BLOCK_512, 513 },
		{ MLXK_XTS_BLOCK_520, 512 },   { MLXK_XTS_BLOCK_520, 528 },
		{ MLXK_XTS_BLOCK_520, 536 },   { MLXK_XTS_BLOCK_4096, 4095 },
		{ MLXK_XTS_BLOCK_4160, 4161 }, { MLXK_XTS_BLOCK_512, MLXK_MAX_LENGTH + 512 },
	};
	struct loaded loaded = load_random(32);
	struct mlxk_xts xts = loaded.xts, bad[] = { xts, xts, xts, xts, xts };

	bad[0].block = 0;
	bad[1].block = MLXK_XTS_BLOCK_4160 + 1;
	bad[2].order = MLXK_XTS_MEMORY + 1;
	bad[3].dek.id |= 1 << 24;
	bad[4].dek = (struct mlxk_dek){ 0 }; /* On a card, 0 may be some other DEK's id. */
	for (size_t i = 0; i < RTE_DIM(bad); i++)
		assert_int_equal(configure(&bad[i], MLXK_KIND_CRYPTO, 512), -EINVAL);
	assert_int_equal(configure(&xts, MLXK_KIND_PLAIN, 512), -EINVAL);
	if (!takes_many_blocks())
		assert_int_equal(configure(&xts, MLXK_KIND_CRYPTO, 1024), -ENOTSUP);
	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		xts.block = lengths[i][0];
		assert_int_equal(configure(&xts, MLXK_KIND_CRYPTO, lengths[i][1]), -EMSGSIZE);
	}
	xts.dek.tweak_mode =
		rig.caps.xts_multi_block_be ? MLXK_TWEAK_LITTLE_ENDIAN : MLXK_TWEAK_BIG_ENDIAN;
	assert_int_equal(configure(&xts, MLXK_KIND_CRYPTO, 512), -ENOTSUP);
	assert_int_equal(mlxk_qp_room(rig.qp), RIG_DEPTH);
	rig_assert_usable();
	OK(mlxk_key_destroy(loaded.key));
}

TEST(only_four_dek_lengths_are_taken)
{
	struct mlxk_key *key = NULL;

	test_log_begin();
	for (size_t length = 0; length <= 128; length++)
		if (length != 32 && length != 40 && length != 64 && length != 72)
			assert_int_equal(
				mlxk_key_create(&(struct mlxk_key_attr){ rig.source, length },
						&key),
				-EKEYREJECTED);
	test_assert_logged("not 128");
	assert_int_equal(mlxk_key_create(&(struct mlxk_key_attr){ NULL, 32 }, &key), -EINVAL);
	assert_null(key);
}

TEST(the_tweak_mode_follows_the_adapter)
{
	struct loaded loaded = load_random(32);

	assert_int_equal(loaded.xts.dek.tweak_mode, rig.caps.xts_multi_block_be ?
							    MLXK_TWEAK_BIG_ENDIAN :
							    MLXK_TWEAK_LITTLE_ENDIAN);
	OK(mlxk_key_destroy(loaded.key));
}

MLXK_TEST_SUITE(offload_xts_autotest, RIG_TEST(every_dek_block_and_order_equals_openssl),
		RIG_TEST(ieee_1619_vectors), RIG_TEST(one_block_in_20_pieces),
		RIG_TEST(bad_umrs_post_nothing), RIG_TEST(only_four_dek_lengths_are_taken),
		RIG_TEST(the_tweak_mode_follows_the_adapter))
