/* SPDX-License-Identifier: BSD-3-Clause */
/* What only the class drivers use, and what the library does on an adapter that lacks something. */

#include <stdlib.h>

#include <openssl/evp.h>

#include "common/devx/crypto.h"
#include "common/mr/registry.h"
#include "common/offload/post.h"
#include "test/driver/offload/rig.h"

#define MEBIBYTE (1u << 20)

/* Encrypts the source's first bytes into the target, as a driver would. */
static void encrypt_unchecked(const struct mlxk_xts *xts, uint32_t bytes)
{
	const rte_be32_t lkey = rte_cpu_to_be_32(mlxk_region_local_key(rig.region));
	const struct mlxk_mkey *mkey = rig_mkeys(MLXK_KIND_CRYPTO)[0];

	mlxk_data_seg_set(mlxk_umr_list(rig.qp), (uintptr_t)rig.target, bytes, lkey);
	mlxk_xts_bsf_set(mlxk_umr_close_list(rig.qp, 1, bytes, true), xts, bytes);
	mlxk_umr_post(rig.qp, mkey, 1, true, 0, 0);
	mlxk_data_seg_set(mlxk_transfer_list(rig.qp), (uintptr_t)rig.source, bytes, lkey);
	mlxk_transfer_post(rig.qp, MLXK_OPCODE_WRITE, 1, 0, rte_cpu_to_be_32(mkey->devx.value),
			   MLXK_CTRL_FENCE_SMALL | MLXK_CTRL_CQE_ALWAYS, 3);
	OK(rig_finish(3));
}

static void check_dek(const struct mlxk_devx_dek_attr *attr, const uint8_t *plain, size_t length,
		      enum mlxk_block_selector selector, uint32_t unit)
{
	struct mlxk_xts xts = { .block = (enum mlxk_xts_block)selector,
				.order = MLXK_XTS_MEMORY,
				.tweak = { UINT64_MAX, 77 } };
	uint8_t *expected = rig.target + RIG_AREA_BYTES / 2;
	struct mlxk_devx_object dek;

	OK(mlxk_devx_dek_create(rig.device, attr, &dek));
	xts.dek = (struct mlxk_dek){ dek.id, rig.device->offload.tweak_mode };
	if (length % 32)
		memcpy(xts.tag, plain + length - sizeof(xts.tag), sizeof(xts.tag));
	encrypt_unchecked(&xts, 2 * unit);
	reference_xts(true, plain, length, xts.tweak, unit, rig.source, expected, (size_t)2 * unit);
	OK(memcmp(rig.target, expected, (size_t)2 * unit));
	OK(mlxk_devx_destroy(&dek));
}

TEST(the_data_unit_of_one_mebibyte)
{
	const struct mlxk_devx_dek_attr attr = { .bytes = rig.source, .length = 64 };

	check_dek(&attr, rig.source, 64, MLXK_SELECTOR_1M, MEBIBYTE);
}

TEST(the_dma_engine_copies_before_and_after_a_reconnect)
{
	const rte_be32_t lkey = rte_cpu_to_be_32(mlxk_region_local_key(rig.region));

	OK(mlxk_qp_destroy(rig.qp));
	OK(mlxk_offload_qp_create(rig.cq, (struct mlxk_qp_attr){ .depth = 2 }, true, &rig.qp));
	for (uint64_t id = 0; id < 40; id++) {
		struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(rig.qp);

		wqe->control2 = 0;
		wqe->opaque_lkey = lkey;
		wqe->opaque_addr = rte_cpu_to_be_64((uintptr_t)rig.target + 4096);
		mlxk_data_seg_set(&wqe->gather, (uintptr_t)rig.source + id, 1000, lkey);
		mlxk_data_seg_set(&wqe->scatter, (uintptr_t)rig.target, 1000, lkey);
		mlxk_mmo_post(rig.qp, MLXK_MMO_DMA, 0, MLXK_CTRL_CQE_ALWAYS, id);
		OK(rig_finish(id));
		assert_memory_equal(rig.target, rig.source + id, 1000);
		if (id == 20)
			OK(mlxk_qp_reconnect(rig.qp));
	}
}

TEST(the_mr_caches_lkey_serves_both_sides_of_a_transfer)
{
	struct mlxk_mr_cache cache = { 0 };
	struct mlxk_sge sge;

	OK(mlxk_mr_table_create(rig.device, &cache.mr_table));
	OK(mlxk_mr_add(cache.mr_table, (uintptr_t)rig.target, 4096, NULL));
	assert_true(mlxk_mr_cache_find(&cache, (uintptr_t)rig.target, 200));
	sge = rig_sge(rig.source, 100);
	OK(mlxk_qp_write(
		rig.qp, SILENT, &sge, 1,
		(struct mlxk_remote){ (uintptr_t)rig.target, rte_be_to_cpu_32(cache.range.lkey) }));
	sge = (struct mlxk_sge){ (uintptr_t)rig.target + 100, 100,
				 rte_be_to_cpu_32(cache.range.lkey) };
	OK(mlxk_qp_read(rig.qp, SIGNALED(1, MLXK_FENCE_ALL), &sge, 1,
			(struct mlxk_remote){ (uintptr_t)rig.target, sge.key }));
	OK(rig_finish(1));
	assert_memory_equal(rig.target + 100, rig.source, 100);
	mlxk_mr_table_destroy(cache.mr_table);
}

TEST(each_sort_of_dek_has_its_lengths)
{
	for (size_t length = 0; length < 100; length++) {
		const struct mlxk_devx_dek_attr gcm = { .length = length, .gcm = true };
		const struct mlxk_devx_dek_attr wrapped = { .length = length, .wrapped = true };

		assert_int_equal(!mlxk_devx_dek_check(&gcm), length == 16 || length == 32);
		assert_int_equal(!mlxk_devx_dek_check(&wrapped),
				 length == 40 || length == 48 || length == 72 || length == 80);
	}
}

MLXK_TEST_SUITE(offload_internal_autotest, RIG_TEST(the_data_unit_of_one_mebibyte),
		RIG_TEST(the_dma_engine_copies_before_and_after_a_reconnect),
		RIG_TEST(the_mr_caches_lkey_serves_both_sides_of_a_transfer),
		cmocka_unit_test(each_sort_of_dek_has_its_lengths))

/* RFC 3394, under the KEK with which the software adapter is commissioned. */
static size_t wrap(const uint8_t *plain, size_t length, uint8_t *wrapped)
{
	static const uint8_t kek[16];
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	int written;

	assert_true(EVP_EncryptInit(context, EVP_aes_128_wrap(), kek, NULL));
	assert_true(EVP_EncryptUpdate(context, wrapped, &written, plain, (int)length));
	EVP_CIPHER_CTX_free(context);
	return written;
}

TEST(wrapped_deks_work_after_a_login)
{
	static const size_t lengths[] = { 32, 40, 64, 72 };
	static const uint8_t credential[40];
	struct mlxk_devx_object login;
	uint8_t wrapped[128];

	test_needs_model();
	assert_true(rig.caps.wrapped_import_xts && rig.caps.wrapped_operational);
	assert_false(rig.caps.wrapped_going_to_commissioning);
	wrap(credential, sizeof(credential), wrapped);
	OK(mlxk_devx_login_create(rig.device, 0, 0, wrapped, &login));
	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		const struct mlxk_devx_dek_attr attr = {
			.bytes = wrapped,
			.length = wrap(rig.source, lengths[i], wrapped),
			.wrapped = true,
		};

		check_dek(&attr, rig.source, lengths[i], MLXK_SELECTOR_512, 512);
	}
	OK(mlxk_devx_destroy(&login));
}

MLXK_TEST_SUITE(offload_wrapped_autotest, RIG_TEST(wrapped_deks_work_after_a_login))

/* The run says what its model has, in the order of the list below. */
TEST(capabilities_are_the_models)
{
	const struct {
		bool has;
		const char *word;
	} words[] = {
		{ rig.caps.loopback, "loopback" },
		{ rig.caps.crc32c, "crc32c" },
		{ rig.caps.crypto, "crypto" },
		{ rig.caps.xts_single_block_le, "single" },
		{ rig.caps.xts_multi_block_le, "le" },
		{ rig.caps.xts_multi_block_be, "be" },
		{ rig.caps.wrapped_import_xts, "wrapped" },
	};
	char text[128] = "has", *end = text + strlen(text);

	test_needs_model();
	for (size_t i = 0; i < RTE_DIM(words); i++)
		if (words[i].has)
			end = stpcpy(stpcpy(end, " "), words[i].word);
	assert_non_null(getenv("MLXK_TEST_CAPS"));
	assert_string_equal(text, getenv("MLXK_TEST_CAPS"));
}

static void expect_pool(enum mlxk_mkey_kind kind, bool supported)
{
	assert_int_equal(
		mlxk_mkey_pool_create(rig.device, kind, &(struct mlxk_mkey_pool_attr){ 1, 0 }),
		supported ? 0 : -ENOTSUP);
	assert_int_equal(mlxk_mkey_pool_destroy(rig.device, kind), supported ? 0 : -ENOENT);
}

TEST(what_is_lacking_is_refused)
{
	bool takes_deks =
		rig.caps.loopback && rig.caps.xts_single_block_le && !rig.caps.wrapped_import_xts;
	struct mlxk_device_id *ids;
	struct mlxk_psv *psv = NULL;
	struct mlxk_key *key = NULL;
	struct mlxk_qp *qp = NULL;
	size_t count;

	OK(mlxk_device_list(MLXK_DEVICES_CRYPTO, &ids, &count));
	mlxk_device_list_free(ids);
	assert_int_equal(count > 0, takes_deks);
	assert_int_equal(mlxk_key_create(&(struct mlxk_key_attr){ rig.source, 32 }, &key),
			 takes_deks ? 0 : -ENOTSUP);
	assert_int_equal(mlxk_psv_create(rig.device, &psv), rig.caps.crc32c ? 0 : -ENOTSUP);
	assert_int_equal(mlxk_qp_create(rig.cq, &(struct mlxk_qp_attr){ .depth = 1 }, &qp),
			 rig.caps.loopback ? 0 : -ENOTSUP);
	expect_pool(MLXK_KIND_PLAIN, !rig.caps.crypto || rig.caps.xts_single_block_le);
	expect_pool(MLXK_KIND_CRYPTO, rig.caps.xts_single_block_le);
	expect_pool(MLXK_KIND_SIGNATURE, rig.caps.crc32c);
	OK(mlxk_key_destroy(key));
	OK(mlxk_psv_destroy(psv));
	OK(mlxk_qp_destroy(qp));
}

TEST(an_accelerator_offers_what_there_is)
{
	const struct mlxk_sge sges[] = { rig_sge(rig.target, 512), rig_sge(rig.source, 512) };
	const struct mlxk_sgl to = { sges, 1 }, from = { sges + 1, 1 };
	const struct mlxk_cipher keyless = { .block = MLXK_XTS_BLOCK_512 };
	struct mlxk_accel_done done;
	struct mlxk_accel *accel;
	unsigned long spins = 0;

	assert_int_equal(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ 2 }, &accel),
			 rig.caps.loopback ? 0 : -ENOTSUP);
	if (!rig.caps.loopback)
		return;
	OK(mlxk_accel_copy(accel, 0, to, from));
	assert_int_equal(mlxk_accel_encrypt(accel, 0, &keyless, to, from),
			 rig.caps.xts_single_block_le ? -EINVAL : -ENOTSUP);
	assert_int_equal(mlxk_accel_crc32c(accel, 0, 0, from), rig.caps.crc32c ? 0 : -ENOTSUP);
	assert_int_equal(rig.caps.t10dif, rig.caps.crc32c); /* The model has both or neither. */
	assert_int_equal(mlxk_accel_dif_verify(accel, 0, &(struct mlxk_dif){ 0 }, from, NULL),
			 rig.caps.t10dif ? -EINVAL : -ENOTSUP);
	assert_int_equal(mlxk_accel_encrypt_crc32c(accel, 0, &keyless, MLXK_CHECKSUM_OF_PLAINTEXT,
						   0, to, from),
			 rig.caps.crc32c && rig.caps.xts_single_block_le ? -EINVAL : -ENOTSUP);
	while (!mlxk_accel_poll(accel, &done, 1))
		rig_spin(&spins);
	OK(done.result);
	assert_memory_equal(rig.target, rig.source, 512);
	OK(mlxk_accel_destroy(accel));
}

MLXK_TEST_SUITE(offload_caps_autotest, RIG_TEST(capabilities_are_the_models),
		RIG_TEST(what_is_lacking_is_refused), RIG_TEST(an_accelerator_offers_what_there_is))
