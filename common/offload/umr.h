/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How the library and the class drivers build a UMR, with no checks of their own:
 *
 *	list = mlxk_umr_list(qp);
 *	... set `count` entries with mlxk_data_seg_set() ...
 *	bsf = mlxk_umr_close_list(qp, count, bytes, true);
 *	mlxk_xts_bsf_set(bsf, ...);
 *	mlxk_umr_post(qp, mkey, count, true, flags, id);
 */
#ifndef MLXK_OFFLOAD_UMR_H
#define MLXK_OFFLOAD_UMR_H

#include <mlxk/umr.h>

#include "common/offload/mkey.h"
#include "common/offload/qp.h"

#define MLXK_AES_BYTES 16

struct mlxk_umr_wqe {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_umr_ctrl_seg umr;
	struct mlxk_mkey_seg context;
	struct mlxk_data_seg list[]; /* A KLM has the same fields. */
};

static __rte_always_inline unsigned int mlxk_umr_padded(unsigned int count)
{
	return RTE_ALIGN_CEIL(count, MLXK_SEGS_PER_BLOCK);
}

static __rte_always_inline unsigned int mlxk_umr_segs(unsigned int count, bool bsf)
{
	return sizeof(struct mlxk_umr_wqe) / MLXK_SEG_BYTES + mlxk_umr_padded(count) +
	       (bsf ? MLXK_BSF_OCTWORDS : 0);
}

static __rte_always_inline struct mlxk_data_seg *mlxk_umr_list(const struct mlxk_qp *qp)
{
	return ((struct mlxk_umr_wqe *)mlxk_wqe_begin(qp))->list;
}

/* Fills in all round a list of 1 or more entries, and returns where its BSF goes. */
static __rte_always_inline void *mlxk_umr_close_list(const struct mlxk_qp *qp, unsigned int count,
						     uint32_t bytes, bool bsf)
{
	struct mlxk_umr_wqe *wqe = mlxk_wqe_begin(qp);
	struct mlxk_data_seg *after = wqe->list + count;

	/* Three entries pad any list. What is too much lands on the room for the BSF. */
	memset(after, 0, (MLXK_SEGS_PER_BLOCK - 1) * sizeof(*after));
	memset(&wqe->umr, 0, sizeof(wqe->umr));
	memset(&wqe->context, 0, sizeof(wqe->context));
	wqe->umr.flags = MLXK_UMR_INLINE;
	wqe->umr.klm_octwords = rte_cpu_to_be_16(mlxk_umr_padded(count));
	wqe->umr.bsf_octwords = rte_cpu_to_be_16(bsf ? MLXK_BSF_OCTWORDS : 0);
	wqe->umr.mkey_mask = RTE_BE64(MLXK_UMR_SET_LENGTH | MLXK_UMR_SET_FREE);
	wqe->context.len = rte_cpu_to_be_64(bytes);
	return wqe->list + mlxk_umr_padded(count);
}

static __rte_always_inline void mlxk_umr_post(struct mlxk_qp *qp, const struct mlxk_mkey *mkey,
					      unsigned int count, bool bsf, uint8_t flags,
					      uint64_t id)
{
	mlxk_wqe_post(qp, MLXK_OPCODE_UMR, mlxk_umr_segs(count, bsf), flags, mkey->devx.key, id);
}

/* `xts->block` may be any MLXK_SELECTOR_*, such as that of 1 MiB. */
static __rte_always_inline void mlxk_xts_bsf_set(struct mlxk_crypto_bsf *bsf,
						 const struct mlxk_xts *xts, uint32_t bytes)
{
	const uint32_t type = MLXK_BSF_SIZE_64 << MLXK_BSF_SIZE_SHIFT | MLXK_BSF_TYPE_CRYPTO;
	uint64_t first = rte_cpu_to_le_64(xts->tweak.low);
	uint64_t second = rte_cpu_to_le_64(xts->tweak.high);

	if (xts->dek.tweak_mode == MLXK_TWEAK_BIG_ENDIAN) {
		first = rte_cpu_to_be_64(xts->tweak.high);
		second = rte_cpu_to_be_64(xts->tweak.low);
	}
	memset(bsf, 0, sizeof(*bsf));
	bsf->format = rte_cpu_to_be_32(type << MLXK_CRYPTO_TYPE_SHIFT |
				       xts->order << MLXK_CRYPTO_ORDER_SHIFT);
	bsf->raw_data_size = rte_cpu_to_be_32(bytes);
	bsf->selector = rte_cpu_to_be_32(xts->block << MLXK_CRYPTO_SELECTOR_SHIFT);
	memcpy(bsf->tweak, &first, sizeof(first));
	memcpy(bsf->tweak + sizeof(first), &second, sizeof(second));
	bsf->dek = rte_cpu_to_be_32(xts->dek.id);
	memcpy(bsf->keytag, xts->tag, sizeof(bsf->keytag));
}

/* The bytes of a public block size, or 0 if it is none. */
static __rte_always_inline uint32_t mlxk_xts_block_bytes(enum mlxk_xts_block block)
{
	static const uint16_t bytes[] = {
		[MLXK_XTS_BLOCK_512] = 512,
		[MLXK_XTS_BLOCK_520] = 520,
		[MLXK_XTS_BLOCK_4096] = 4096,
		[MLXK_XTS_BLOCK_4160] = 4160,
	};

	return (unsigned int)block < RTE_DIM(bytes) ? bytes[block] : 0;
}

/* Whether one UMR may cover that many bytes. A short last piece is a data unit of its own. */
static __rte_always_inline bool mlxk_xts_length_is_valid(uint32_t bytes, uint32_t unit)
{
	uint32_t tail = bytes % unit;

	return !tail || (bytes % MLXK_AES_BYTES == 0 && tail >= MLXK_AES_BYTES &&
			 tail <= unit - MLXK_AES_BYTES);
}

#endif
