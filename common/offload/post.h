/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A queue pair's send queue, and how the library and the class drivers post a WQE, with no checks:
 *
 *	if (!mlxk_qp_free_slots(qp))
 *		return -EAGAIN;
 *	wqe = mlxk_wqe_begin(qp);
 *	... fill all that follows the control segment ...
 *	mlxk_wqe_post(qp, MLXK_OPCODE_..., segs, flags, imm, id);
 *
 * The ring has room for `depth` of the largest WQE, so only requests are counted. A WQE is always
 * built in one piece: near the ring's end, in a spill area from which it is copied. One that was
 * begun need not be posted. Ring, poll and reconnect with the public functions.
 */
#ifndef MLXK_OFFLOAD_POST_H
#define MLXK_OFFLOAD_POST_H

#include <endian.h>
#include <errno.h>

#include <mlxk/umr.h>
#include <rte_branch_prediction.h>
#include <rte_byteorder.h>

#include "common/devx/qp.h"
#include "common/offload/mkey.h"

#define MLXK_AES_BYTES 16
#define MLXK_FENCES (MLXK_FENCE_ALL + 1)
#define MLXK_SIGNALS (MLXK_SIGNAL_EVENT + 1)

/* One for each block of the ring; a request uses its first block's. */
struct mlxk_qp_slot {
	uint64_t id;
	uint32_t posted; /* Including this request. */
};

struct mlxk_qp {
	uint8_t *next; /* Where the next WQE is built. */
	uintptr_t limit; /* The last place in the ring where any WQE fits; 0 while spilling. */
	uint32_t head; /* In blocks. This and the next three run freely. */
	uint32_t newest; /* The first block of the last WQE. */
	uint32_t posted; /* In requests. */
	uint32_t ceiling; /* `posted`, when the queue is full. */
	uint32_t mask;
	uint32_t depth;
	uint32_t max_sges;
	uint32_t max_fast_bytes; /* Of a transfer that needs no search for signature mkeys. */
	rte_be32_t qpn_ds;
	uint8_t flags[MLXK_FENCES * MLXK_SIGNALS];

	struct mlxk_devx_qp devx;
	struct mlxk_qp *in_bucket;
	struct mlxk_cq *cq;
	uint8_t *ring;
	volatile struct mlxk_wq_record *record;
	void *send_register;
	uint32_t rung; /* `posted`, at the last doorbell. */
	uint32_t max_blocks;
	uint32_t flushed; /* In blocks: how far the flush has come, once the adapter has gone. */
	bool signal_last;
	uint64_t connection; /* Unique in the process for each connect; 0 if the last one failed. */
	struct mlxk_mkey_pool *signature_pool; /* Held, from the first CRC32C UMR on. */

	uint8_t spill[(MLXK_WQE_MAX_SEGS + 1) * MLXK_SEG_BYTES] __rte_aligned(MLXK_BLOCK_BYTES);
	struct mlxk_qp_slot slots[];
};

/* As mlxk_qp_create(). `engines` allows MMO WQEs; the caller has checked that capability. */
int mlxk_offload_qp_create(struct mlxk_cq *cq, struct mlxk_qp_attr attr, bool engines,
			   struct mlxk_qp **created);

/* Makes the send queue empty, with no free slot, and moves it to block 0. */
void mlxk_offload_qp_clear(struct mlxk_qp *qp);

/* Moves the last WQE out of the spill area, and chooses where to build the next. Returns 0. */
int mlxk_offload_qp_wrap(struct mlxk_qp *qp);

static __rte_always_inline unsigned int mlxk_qp_free_slots(const struct mlxk_qp *qp)
{
	return qp->ceiling - qp->posted;
}

/* The requests in flight: a copy, which stays in registers while a poll stores completions. */
struct mlxk_flight {
	uint32_t mask;
	uint32_t posted;
	uint32_t pending;
};

static __rte_always_inline struct mlxk_flight mlxk_qp_flight(const struct mlxk_qp *qp)
{
	return (struct mlxk_flight){ qp->mask, qp->posted, qp->depth - mlxk_qp_free_slots(qp) };
}

/* Completes the request that a CQE names, and all before it. NULL if it is not in flight. */
static __rte_always_inline const struct mlxk_qp_slot *
mlxk_qp_answer(const struct mlxk_qp *qp, struct mlxk_flight *flight, uint32_t wqe_index)
{
	const struct mlxk_qp_slot *slot = &qp->slots[wqe_index & flight->mask];
	uint32_t later = flight->posted - slot->posted;

	if (unlikely(later >= flight->pending))
		return NULL;
	flight->pending = later;
	return slot;
}

static __rte_always_inline void mlxk_qp_keep_flight(struct mlxk_qp *qp, struct mlxk_flight flight)
{
	qp->ceiling = flight.posted - flight.pending + qp->depth;
}

/* Stale bytes, aligned to a block, with room for a UMR of max_sges entries and a BSF. */
static __rte_always_inline void *mlxk_wqe_begin(const struct mlxk_qp *qp)
{
	return qp->next;
}

/*
 * `opcode` may have an opmod in its top byte. `segs` counts the control segment too. `flags` are
 * MLXK_CTRL_*, as they are: the queue pair's signaling does not change them, but for the last.
 * It returns 0, so that a caller can end in a tail call, with no stack frame.
 */
static __rte_always_inline int mlxk_wqe_post(struct mlxk_qp *qp, uint32_t opcode, unsigned int segs,
					     uint8_t flags, uint32_t imm, uint64_t id)
{
	uint32_t head = qp->head, blocks = (segs + MLXK_SEGS_PER_BLOCK - 1) / MLXK_SEGS_PER_BLOCK;
	struct mlxk_qp_slot *slot = &qp->slots[head & qp->mask];
	const rte_be16_t index = htobe16(head);
	uint8_t *wqe = qp->next, *next = wqe + (size_t)blocks * MLXK_BLOCK_BYTES;
	struct mlxk_ctrl_seg *ctrl = (struct mlxk_ctrl_seg *)wqe;

	slot->id = id;
	slot->posted = ++qp->posted;
	qp->newest = head;
	qp->head = head + blocks;
	qp->next = next;
	/* Narrow stores over wide ones take fewer instructions than assembling each word. */
	ctrl->opmod_idx_opcode = htobe32(opcode);
	ctrl->qpn_ds = qp->qpn_ds | htobe32(segs);
	memset(wqe + offsetof(struct mlxk_ctrl_seg, signature), 0, sizeof(uint32_t));
	ctrl->imm = htobe32(imm);
	memcpy(wqe + 1, &index, sizeof(index));
	ctrl->flags = flags;
	return unlikely((uintptr_t)next > qp->limit) ? mlxk_offload_qp_wrap(qp) : 0;
}

/* A data segment, or a KLM. `bytes` may not be 0, which stands for 2 GiB. */
static __rte_always_inline void mlxk_data_seg_set(struct mlxk_data_seg *seg, uint64_t address,
						  uint32_t bytes, rte_be32_t lkey)
{
	seg->byte_count = rte_cpu_to_be_32(bytes);
	seg->lkey = lkey;
	seg->addr = rte_cpu_to_be_64(address);
}

/* For pieces that are not empty, and whose lkeys are big-endian. */
static inline void mlxk_data_segs_set(struct mlxk_data_seg *segs, const struct mlxk_sge *sges,
				      unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		mlxk_data_seg_set(&segs[i], sges[i].address, sges[i].length, sges[i].key);
}

/* The data segments of a READ or WRITE that is begun. */
static __rte_always_inline struct mlxk_data_seg *mlxk_transfer_list(const struct mlxk_qp *qp)
{
	return (struct mlxk_data_seg *)mlxk_wqe_begin(qp) + 2;
}

/* Posts a READ or WRITE whose `count` data segments are set. */
static __rte_always_inline int mlxk_transfer_post(struct mlxk_qp *qp, uint8_t opcode,
						  unsigned int count, uint64_t address,
						  rte_be32_t rkey, uint8_t flags, uint64_t id)
{
	struct mlxk_remote_seg *far = (struct mlxk_remote_seg *)mlxk_wqe_begin(qp) + 1;

	far->addr = rte_cpu_to_be_64(address);
	far->rkey = rkey;
	far->reserved = 0;
	return mlxk_wqe_post(qp, opcode, 2 + count, flags, 0, id);
}

/* Posts an MMO WQE whose other fields are set. */
static __rte_always_inline void mlxk_mmo_post(struct mlxk_qp *qp, uint8_t engine, uint32_t control,
					      uint8_t flags, uint64_t id)
{
	mlxk_wqe_post(qp, (uint32_t)engine << 24 | MLXK_OPCODE_MMO, MLXK_SEGS_PER_BLOCK, flags,
		      control, id);
}

/* A UMR: set this list, close it, fill in the BSF if there is one, and call mlxk_umr_post(). */
static __rte_always_inline struct mlxk_data_seg *mlxk_umr_list(const struct mlxk_qp *qp)
{
	return ((struct mlxk_umr_wqe *)mlxk_wqe_begin(qp))->list;
}

/* Fills in the segments around a list of 1 or more KLMs, and returns where its BSF goes. */
static __rte_always_inline void *mlxk_umr_close_list(const struct mlxk_qp *qp, unsigned int count,
						     uint32_t bytes, bool bsf)
{
	struct mlxk_umr_wqe *wqe = mlxk_wqe_begin(qp);
	struct mlxk_data_seg *after = wqe->list + count;

	/* Three entries pad any list. The excess falls in the space for the BSF. */
	memset(after, 0, (MLXK_SEGS_PER_BLOCK - 1) * sizeof(*after));
	memset(&wqe->umr, 0, sizeof(wqe->umr));
	memset(&wqe->context, 0, sizeof(wqe->context));
	wqe->umr.flags = MLXK_UMR_INLINE;
	wqe->umr.klm_octwords = rte_cpu_to_be_16(MLXK_UMR_PADDED(count));
	wqe->umr.bsf_octwords = rte_cpu_to_be_16(bsf ? MLXK_BSF_OCTWORDS : 0);
	wqe->umr.mkey_mask = RTE_BE64(MLXK_UMR_SET_LENGTH | MLXK_UMR_SET_FREE);
	wqe->context.len = rte_cpu_to_be_64(bytes);
	return wqe->list + MLXK_UMR_PADDED(count);
}

static __rte_always_inline void mlxk_umr_post(struct mlxk_qp *qp, const struct mlxk_mkey *mkey,
					      unsigned int count, bool bsf, uint8_t flags,
					      uint64_t id)
{
	mlxk_wqe_post(qp, MLXK_OPCODE_UMR, MLXK_UMR_SEGS(count, bsf), flags, mkey->devx.value, id);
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

/* One CRC32C over a transfer, of which this mkey's `bytes` may be the first or the last. */
static __rte_always_inline void mlxk_crc_bsf_set(struct mlxk_signature_bsf *bsf,
						 enum mlxk_crc_domain domain,
						 enum mlxk_crc_seed seed, bool first, bool last,
						 uint32_t psv, uint32_t bytes)
{
	uint32_t format = MLXK_SIG_CRC32C | (seed == MLXK_CRC_SEED_ZERO ? MLXK_SIG_FROM_ZERO : 0);
	rte_be32_t use = rte_cpu_to_be_32(format << MLXK_SIG_FORMAT_SHIFT | psv);
	bool wire = domain == MLXK_CRC_WIRE;
	uint32_t flags = 0;

	if (first)
		flags |= wire ? MLXK_SIG_WIRE_INIT : MLXK_SIG_MEMORY_INIT;
	if (last)
		flags |= wire ? MLXK_SIG_WIRE_CHECK_GEN : MLXK_SIG_MEMORY_CHECK_GEN;
	*bsf = (struct mlxk_signature_bsf){
		.size_type = MLXK_BSF_SIZE_32 << MLXK_BSF_SIZE_SHIFT | MLXK_BSF_TYPE_SIGNATURE,
		.check_mask = MLXK_SIG_CHECK_ALL,
		.raw_data_size = rte_cpu_to_be_32(bytes),
		.transfer_flags = rte_cpu_to_be_32(flags),
		.wire_transfer = wire ? use : 0,
		.memory_transfer = wire ? 0 : use,
	};
}

/* The adapter counts an mkey's signature errors from 1, and reports only if our parity matches. */
static __rte_always_inline void mlxk_umr_set_parity(struct mlxk_umr_wqe *wqe, uint32_t errors)
{
	wqe->umr.mkey_mask |= RTE_BE64(MLXK_UMR_SET_SIGERR_PARITY);
	if (errors % 2 == 0)
		wqe->context.flags_pd = RTE_BE32(MLXK_MKEY_SIGERR_PARITY);
}

/* For T10 DIF, `crc` is the guard's seed << 16 | the application tag. */
static __rte_always_inline int mlxk_psv_post(struct mlxk_qp *qp, uint32_t psv, uint32_t crc,
					     uint32_t reference_tag, uint8_t flags, uint64_t id)
{
	((struct mlxk_psv_seg *)mlxk_wqe_begin(qp))[1] = (struct mlxk_psv_seg){
		.psv = rte_cpu_to_be_32(psv),
		.crc = rte_cpu_to_be_32(crc),
		.reference_tag = rte_cpu_to_be_32(reference_tag),
	};
	return mlxk_wqe_post(qp, MLXK_OPCODE_SET_PSV, 2, flags, 0, id);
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
