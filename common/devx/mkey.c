/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates direct and indirect mkeys. */

#include "common/devx/mkey.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/log.h"
#include "common/prm/offload.h"

#define KLM_MAX_BYTES (UINT64_C(1) << 31)
/* A list is read in blocks of 64 bytes. */
#define KLM_ALIGN 4
#define KLMS_PER_COMMAND                                                                   \
	RTE_ALIGN_FLOOR((MLXK_CMD_MAX_BYTES - MLXK_SIZE(create_mkey_in)) / MLXK_SIZE(klm), \
			KLM_ALIGN)
/* Translations are counted in units of 16 bytes, which hold one KLM or two page addresses. */
#define PAGES_PER_OCTWORD 2

struct mkey_range {
	enum mlxk_mkey_mode mode;
	unsigned int access;
	uint64_t start;
	uint64_t bytes;
	uint32_t octwords;
};

static int create(struct mlxk_device *dev, const struct mkey_range *range, void *in,
		  size_t in_bytes, struct mlxk_devx_mkey *mkey)
{
	/* Firmware reuses an mkey's index. A changing low byte makes a stale mkey fail. */
	static uint8_t variants;
	uint8_t variant = __atomic_add_fetch(&variants, 1, __ATOMIC_RELAXED);
	void *context = MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry);
	int err;

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_CREATE_MKEY);
	if (!MLXK_GET(mkc, context, free))
		MLXK_SET(create_mkey_in, in, translations_octword_actual_size, range->octwords);
	MLXK_SET(mkc, context, translations_octword_size, range->octwords);
	MLXK_SET(mkc, context, access_mode_1_0, range->mode);
	MLXK_SET(mkc, context, relaxed_ordering_write, dev->offload.relaxed_order_only);
	MLXK_SET(mkc, context, lr, 1);
	MLXK_SET(mkc, context, lw, !!(range->access & MLXK_GLUE_LOCAL_WRITE));
	MLXK_SET(mkc, context, rr, !!(range->access & MLXK_GLUE_REMOTE_READ));
	MLXK_SET(mkc, context, rw, !!(range->access & MLXK_GLUE_REMOTE_WRITE));
	MLXK_SET(mkc, context, qpn, MLXK_MKEY_ANY_QP);
	MLXK_SET(mkc, context, mkey_7_0, variant);
	MLXK_SET(mkc, context, pd, dev->pdn);
	MLXK_SET(mkc, context, start_addr, range->start);
	MLXK_SET(mkc, context, len, range->bytes);
	err = mlxk_devx_create(dev, in, in_bytes, &mkey->object);
	if (!err)
		mkey->value = mkey->object.id << 8 | variant;
	return err;
}

static int measure(const struct mlxk_device *dev, const struct mlxk_devx_klm *pieces, size_t count,
		   struct mkey_range *range)
{
	uint64_t limit = RTE_MIN(KLMS_PER_COMMAND, UINT64_C(1) << dev->caps.log_max_klms);

	if (!count || count > limit)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "an mkey takes 1 to %" PRIu64 " pieces, not %zu", limit, count);
	for (size_t i = 0; i < count; i++) {
		if (!pieces[i].bytes || pieces[i].bytes > KLM_MAX_BYTES)
			return MLXK_FAIL(-EINVAL, dev->name,
					 "an mkey's piece takes 1 byte to 2 GiB, not %" PRIu64,
					 pieces[i].bytes);
		range->bytes += pieces[i].bytes;
	}
	if (range->bytes > UINT64_MAX - range->start)
		return MLXK_FAIL(-EINVAL, dev->name, "an mkey's addresses may not wrap");
	range->octwords = RTE_ALIGN_CEIL(count, KLM_ALIGN);
	return 0;
}

int mlxk_devx_mkey_create_indirect(struct mlxk_device *dev, uint64_t start,
				   const struct mlxk_devx_klm *pieces, size_t count,
				   unsigned int access, struct mlxk_devx_mkey *mkey)
{
	struct mkey_range range = { .mode = MLXK_MKEY_KLM, .access = access, .start = start };
	int err = measure(dev, pieces, count, &range);
	size_t in_bytes = MLXK_SIZE(create_mkey_in) + range.octwords * MLXK_SIZE(klm);
	void *in;

	*mkey = (struct mlxk_devx_mkey){ 0 };
	if (err)
		return err;
	in = calloc(1, in_bytes);
	if (!in)
		return MLXK_FAIL(-ENOMEM, dev->name, "out of memory");
	for (size_t i = 0; i < count; i++) {
		void *klm = MLXK_ADDR(create_mkey_in, in, klm_pas_mtt) + i * MLXK_SIZE(klm);

		MLXK_SET(klm, klm, byte_count, pieces[i].bytes);
		MLXK_SET(klm, klm, mkey, pieces[i].lkey);
		MLXK_SET(klm, klm, address, pieces[i].address);
	}
	err = create(dev, &range, in, in_bytes, mkey);
	free(in);
	return err;
}

int mlxk_devx_mkey_create_direct(const struct mlxk_devx_umem *umem, unsigned int access,
				 struct mlxk_devx_mkey *mkey)
{
	uint8_t in[MLXK_SIZE(create_mkey_in)] = { 0 };
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t pages = (umem->bytes - 1) / page + 1;
	uint64_t octwords = (pages + PAGES_PER_OCTWORD - 1) / PAGES_PER_OCTWORD;
	const struct mkey_range range = {
		.mode = MLXK_MKEY_MTT,
		.access = access,
		.start = (uintptr_t)umem->start,
		.bytes = umem->bytes,
		.octwords = octwords,
	};

	*mkey = (struct mlxk_devx_mkey){ 0 };
	if (range.start % page || range.bytes % (2 * page) == 0 || octwords > UINT32_MAX)
		return MLXK_FAIL(
			-ENOTSUP, umem->dev->name,
			"the page size of %" PRIu64
			" bytes at %p is the kernel's secret; register them as a region instead",
			umem->bytes, umem->start);
	MLXK_SET(create_mkey_in, in, mkey_umem_valid, 1);
	MLXK_SET(create_mkey_in, in, mkey_umem_id, umem->id);
	MLXK_SET(mkc, MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry), log_page_size,
		 rte_log2_u64(page));
	return create(umem->dev, &range, in, sizeof(in), mkey);
}

int mlxk_devx_mkey_create_free(struct mlxk_device *dev, uint32_t max_pieces, unsigned int bsfs,
			       bool crypto, struct mlxk_devx_mkey *mkey)
{
	uint8_t in[MLXK_SIZE(create_mkey_in)] = { 0 };
	void *context = MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry);
	const struct mkey_range range = {
		.mode = MLXK_MKEY_KLM,
		.access = MLXK_GLUE_LOCAL_WRITE | MLXK_GLUE_REMOTE_READ | MLXK_GLUE_REMOTE_WRITE,
		.octwords = RTE_ALIGN_CEIL(max_pieces, KLM_ALIGN),
	};

	*mkey = (struct mlxk_devx_mkey){ 0 };
	MLXK_SET(mkc, context, free, 1);
	MLXK_SET(mkc, context, umr_en, 1);
	MLXK_SET(mkc, context, bsf_en, bsfs > 0);
	MLXK_SET(mkc, context, bsf_octword_size, bsfs * MLXK_BSF_OCTWORDS);
	MLXK_SET(mkc, context, crypto_en, crypto);
	return create(dev, &range, in, sizeof(in), mkey);
}
