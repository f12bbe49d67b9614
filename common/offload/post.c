/* SPDX-License-Identifier: BSD-3-Clause */
/* The public fast path: checks a request, posts its WQE, and rings the doorbell. */

#include "common/offload/post.h"

#include <rte_atomic.h>

#include "common/devx/queue.h"
#include "common/offload/sgl.h"

#define CRC_BYTES 4
#define DEK_ID_MAX 0xffffff

_Static_assert((int)MLXK_XTS_BLOCK_512 == MLXK_SELECTOR_512 &&
		       (int)MLXK_XTS_BLOCK_4160 == MLXK_SELECTOR_4160,
	       "block sizes are the adapter's selectors");
_Static_assert((int)MLXK_XTS_WIRE_SIGNED == MLXK_ORDER_WIRE_WITH_SIGNATURE &&
		       (int)MLXK_XTS_MEMORY == MLXK_ORDER_MEMORY,
	       "orders are the adapter's");
_Static_assert(MLXK_MAX_READ_SGES == MLXK_READ_MAX_DATA_SEGS, "the adapter's limit");
_Static_assert(MLXK_FENCES == 4 && MLXK_SIGNALS == 4, "one comparison checks both");

struct list {
	unsigned int count;
	uint64_t bytes;
};

static uint8_t *block(const struct mlxk_qp *qp, uint32_t index)
{
	return qp->ring + (size_t)(index & qp->mask) * MLXK_BLOCK_BYTES;
}

static void place_next(struct mlxk_qp *qp)
{
	uint8_t *limit = block(qp, qp->mask + 1 - qp->max_blocks);
	bool fits = block(qp, qp->head) <= limit;

	qp->next = fits ? block(qp, qp->head) : qp->spill;
	qp->limit = fits ? (uintptr_t)limit : 0;
}

int mlxk_offload_qp_wrap(struct mlxk_qp *qp)
{
	for (uint32_t i = 0; !qp->limit && i < qp->head - qp->newest; i++)
		memcpy(block(qp, qp->newest + i), qp->spill + (size_t)i * MLXK_BLOCK_BYTES,
		       MLXK_BLOCK_BYTES);
	place_next(qp);
	return 0;
}

void mlxk_qp_ring(struct mlxk_qp *qp)
{
	struct mlxk_ctrl_seg *newest = (struct mlxk_ctrl_seg *)block(qp, qp->newest);

	if (qp->rung == qp->posted)
		return;
	qp->rung = qp->posted;
	if (qp->signal_last && !(newest->flags & MLXK_CTRL_CQE_ALWAYS))
		newest->flags = (newest->flags & ~MLXK_CTRL_CQE_MASK) | MLXK_CTRL_CQE_ALWAYS;
	mlxk_doorbell_send(qp->send_register, qp->record, qp->head, newest);
}

unsigned int mlxk_qp_room(const struct mlxk_qp *qp)
{
	return mlxk_qp_free_slots(qp);
}

void mlxk_offload_qp_clear(struct mlxk_qp *qp)
{
	qp->connection = 0;
	qp->head = qp->newest = qp->posted = qp->rung = qp->ceiling = 0;
	/* So that a CQE with a wrong index cannot match an old request. */
	memset(qp->slots, 0, (qp->mask + 1) * sizeof(qp->slots[0]));
	qp->record->tx_blocks = 0;
	place_next(qp);
}

/*
 * The next functions keep a CRC32C mismatch from going unreported.
 *
 * The adapter reports one only if the mkey's last UMR gave the parity of the mismatches so far,
 * which nobody knows while a check is in flight. Nor is it known whether the PSV needs a reset. A
 * UMR does not say whether its transfer will check or generate, so a queue pair that has posted one
 * looks up the mkeys of all its transfers.
 */
static bool is_in_flight(const struct mlxk_qp *qp, const struct mlxk_last_check *check)
{
	return check->connection == qp->connection &&
	       qp->posted - check->posted < mlxk_qp_flight(qp).pending;
}

static bool ends_checksum(const struct mlxk_crc *crc)
{
	return crc->part == MLXK_CRC_WHOLE || crc->part == MLXK_CRC_LAST;
}

static int track_crc_umr(struct mlxk_qp *qp, struct mlxk_mkey *mkey, const struct mlxk_crc *crc)
{
	if (ends_checksum(crc) && is_in_flight(qp, &mkey->check.last))
		return -EBUSY;
	mkey->check.when_read = ends_checksum(crc) && crc->domain == MLXK_CRC_MEMORY;
	mkey->check.when_written = ends_checksum(crc) && crc->domain == MLXK_CRC_WIRE;
	mkey->check.errors_at_umr = __atomic_load_n(&mkey->signature_errors, __ATOMIC_RELAXED);
	if (mkey->check.psv != crc->psv)
		mlxk_offload_mkey_set_psv(mkey, crc->psv);
	if (mkey->pool != qp->signature_pool) {
		mlxk_offload_pool_set(&qp->signature_pool, mkey->pool);
		qp->max_fast_bytes = 0;
	}
	return 0;
}

/* Whether the mkey may have had its one report. */
static bool may_have_reported(const struct mlxk_qp *qp, const struct mlxk_mkey *mkey)
{
	return is_in_flight(qp, &mkey->check.last) ||
	       mlxk_mkey_signature_errors(mkey) != mkey->check.errors_at_umr;
}

static int track_transfer(const struct mlxk_qp *qp, const struct mlxk_sge *sges, unsigned int count,
			  struct mlxk_remote far, bool writes_far)
{
	const struct mlxk_last_check now = { qp->connection, qp->posted + 1 };
	struct mlxk_mkey *checked[MLXK_WQE_MAX_SEGS], *mkey;
	unsigned int found = 0;

	for (unsigned int i = 0; i <= count; i++) {
		struct mlxk_remote place =
			i < count ? (struct mlxk_remote){ sges[i].address, sges[i].key } : far;
		bool checks;

		if (place.address > MLXK_MAX_LENGTH || (i < count && !sges[i].length) ||
		    mlxk_mkey_pool_find(qp->signature_pool, place.key, &mkey) || !mkey->check.psv)
			continue;
		checks = (i == count) == writes_far ? mkey->check.when_written :
						      mkey->check.when_read;
		/* A later address continues the checksum that an earlier transfer began. */
		if (!place.address && (is_in_flight(qp, &mkey->check.psv->last) ||
				       (checks && may_have_reported(qp, mkey))))
			return -EBUSY;
		if (checks)
			checked[found++] = mkey;
	}
	while (found--)
		checked[found]->check.last = checked[found]->check.psv->last = now;
	return 0;
}

/* What every request must pass before it touches the ring. */
static __rte_always_inline int check_request(const struct mlxk_qp *qp,
					     const struct mlxk_request *request, unsigned int count,
					     uint8_t *flags)
{
	unsigned int fence = request->fence, signal = request->signal;

	if (unlikely((fence | signal) >= MLXK_SIGNALS))
		return -EINVAL;
	if (unlikely(count > 1 && count > qp->max_sges))
		return -E2BIG;
	if (unlikely(!mlxk_qp_free_slots(qp)))
		return -EAGAIN;
	*flags =
		qp->flags[fence * MLXK_SIGNALS + signal] | request->solicited * MLXK_CTRL_SOLICITED;
	return 0;
}

static __rte_always_inline struct list copy_list(struct mlxk_data_seg *segs,
						 const struct mlxk_sge *sges, unsigned int count)
{
	struct list list = { 0 };

	for (; count; count--, sges++) {
		uint32_t length = sges->length;

		if (unlikely(!length))
			continue;
		mlxk_data_seg_set(&segs[list.count++], sges->address, length,
				  rte_cpu_to_be_32(sges->key));
		list.bytes += length;
	}
	return list;
}

/* An mkey's addresses start at 0, so equal low addresses under two mkeys may be apart. */
static bool overlaps_far_side(const struct mlxk_sge *sges, unsigned int count,
			      struct mlxk_remote far, uint64_t bytes)
{
	for (uint64_t offset = 0; count; count--, offset += sges++->length)
		if (sges->length && sges->address != far.address + offset &&
		    mlxk_ranges_overlap(sges->address, sges->length, far.address, bytes) &&
		    (sges->key == far.key || RTE_MIN(sges->address, far.address) > MLXK_MAX_LENGTH))
			return true;
	return false;
}

static __rte_always_inline int transfer(struct mlxk_qp *qp, uint8_t opcode,
					const struct mlxk_request *request,
					const struct mlxk_sge *sges, unsigned int count,
					struct mlxk_remote far, bool plain)
{
	struct list list;
	uint8_t flags;
	int err = check_request(qp, request, count, &flags);

	if (err)
		return err;
	if (plain) {
		rte_compiler_barrier(); /* To load the piece again costs less than to keep it. */
		mlxk_data_seg_set(mlxk_transfer_list(qp), sges->address, sges->length,
				  rte_cpu_to_be_32(sges->key));
		list.count = 1;
	} else {
		list = copy_list(mlxk_transfer_list(qp), sges, count);
		if (unlikely(list.bytes > MLXK_MAX_LENGTH))
			return -EMSGSIZE;
		if (unlikely(overlaps_far_side(sges, count, far, list.bytes)))
			return -EINVAL;
		if (qp->signature_pool)
			err = track_transfer(qp, sges, count, far, opcode == MLXK_OPCODE_WRITE);
		if (unlikely(err))
			return err;
	}
	return mlxk_transfer_post(qp, opcode, list.count, far.address, rte_cpu_to_be_32(far.key),
				  flags, request->id);
}

static __rte_noinline int write_list(struct mlxk_qp *qp, const struct mlxk_request *request,
				     const struct mlxk_sge *from, unsigned int count,
				     struct mlxk_remote to)
{
	return transfer(qp, MLXK_OPCODE_WRITE, request, from, count, to, false);
}

static __rte_noinline int read_list(struct mlxk_qp *qp, const struct mlxk_request *request,
				    const struct mlxk_sge *to, unsigned int count,
				    struct mlxk_remote from)
{
	if (unlikely(count > MLXK_MAX_READ_SGES))
		return -E2BIG;
	return transfer(qp, MLXK_OPCODE_READ, request, to, count, from, false);
}

/* For one piece, the compiler knows the whole shape of the WQE. */
static __rte_always_inline bool is_one_piece(const struct mlxk_sge *sges, unsigned int count,
					     uint32_t max_bytes)
{
	return count == 1 && sges->length - 1 < max_bytes;
}

/* One piece, apart from the far side, with no signature mkey to look up. */
static __rte_always_inline bool is_plain(const struct mlxk_qp *qp, const struct mlxk_sge *sges,
					 unsigned int count, struct mlxk_remote far)
{
	/* The low halves of the addresses do for a first check, and cost less. */
	return is_one_piece(sges, count, qp->max_fast_bytes) &&
	       (uint32_t)(sges->address - far.address) + (sges->length - 1) >
		       2 * (sges->length - 1);
}

int mlxk_qp_write(struct mlxk_qp *qp, const struct mlxk_request *request,
		  const struct mlxk_sge *from, unsigned int count, struct mlxk_remote to)
{
	if (likely(is_plain(qp, from, count, to)))
		return transfer(qp, MLXK_OPCODE_WRITE, request, from, 1, to, true);
	return write_list(qp, request, from, count, to);
}

int mlxk_qp_read(struct mlxk_qp *qp, const struct mlxk_request *request, const struct mlxk_sge *to,
		 unsigned int count, struct mlxk_remote from)
{
	if (likely(is_plain(qp, to, count, from)))
		return transfer(qp, MLXK_OPCODE_READ, request, to, 1, from, true);
	return read_list(qp, request, to, count, from);
}

static __rte_always_inline int begin_umr(struct mlxk_qp *qp, const struct mlxk_request *request,
					 const struct mlxk_mkey *mkey, enum mlxk_mkey_kind kind,
					 const struct mlxk_sge *sges, unsigned int count,
					 struct list *list, uint8_t *flags)
{
	int err;

	if (unlikely(mkey->kind != kind || mkey->devx.object.dev != qp->devx.dev))
		return -EINVAL;
	err = check_request(qp, request, count, flags);
	if (err)
		return err;
	*list = copy_list(mlxk_umr_list(qp), sges, count);
	return unlikely(!list->bytes || list->bytes > MLXK_MAX_LENGTH) ? -EMSGSIZE : 0;
}

int mlxk_umr_plain(struct mlxk_qp *qp, const struct mlxk_request *request, struct mlxk_mkey *mkey,
		   const struct mlxk_sge *sges, unsigned int count)
{
	struct list list;
	uint8_t flags;
	int err = begin_umr(qp, request, mkey, MLXK_KIND_PLAIN, sges, count, &list, &flags);

	if (err)
		return err;
	mlxk_umr_close_list(qp, list.count, list.bytes, false);
	mlxk_umr_post(qp, mkey, list.count, false, flags, request->id);
	return 0;
}

static __rte_always_inline int umr_xts(struct mlxk_qp *qp, const struct mlxk_request *request,
				       const struct mlxk_mkey *mkey, const struct mlxk_sge *sges,
				       unsigned int count, const struct mlxk_xts *xts)
{
	const struct mlxk_offload_state *state = &qp->devx.dev->offload;
	uint32_t unit = mlxk_xts_block_bytes(xts->block);
	struct list list;
	uint8_t flags;
	int err;

	if (unlikely(!unit || (unsigned int)xts->order > MLXK_XTS_MEMORY ||
		     xts->dek.id > DEK_ID_MAX))
		return -EINVAL;
	/* The adapter would take the other layout too, and make ciphertext that nobody can read. */
	if (unlikely(xts->dek.tweak_mode != state->tweak_mode))
		return xts->dek.tweak_mode ? -ENOTSUP : -EINVAL;
	err = begin_umr(qp, request, mkey, MLXK_KIND_CRYPTO, sges, count, &list, &flags);
	if (err)
		return err;
	if (unlikely(!mlxk_xts_length_is_valid(list.bytes, unit)))
		return -EMSGSIZE;
	if (unlikely(!state->many_blocks && list.bytes > unit))
		return -ENOTSUP;
	mlxk_xts_bsf_set(mlxk_umr_close_list(qp, list.count, list.bytes, true), xts, list.bytes);
	mlxk_umr_post(qp, mkey, list.count, true, flags, request->id);
	return 0;
}

static __rte_noinline int umr_xts_list(struct mlxk_qp *qp, const struct mlxk_request *request,
				       const struct mlxk_mkey *mkey, const struct mlxk_sge *sges,
				       unsigned int count, const struct mlxk_xts *xts)
{
	return umr_xts(qp, request, mkey, sges, count, xts);
}

int mlxk_umr_xts(struct mlxk_qp *qp, const struct mlxk_request *request, struct mlxk_mkey *mkey,
		 const struct mlxk_sge *sges, unsigned int count, const struct mlxk_xts *xts)
{
	if (likely(is_one_piece(sges, count, MLXK_MAX_LENGTH)))
		return umr_xts(qp, request, mkey, sges, 1, xts);
	return umr_xts_list(qp, request, mkey, sges, count, xts);
}

static bool is_usable(const struct mlxk_qp *qp, const struct mlxk_psv *psv)
{
	return psv && psv->object.dev == qp->devx.dev;
}

int mlxk_umr_crc32c(struct mlxk_qp *qp, const struct mlxk_request *request, struct mlxk_mkey *mkey,
		    const struct mlxk_sge *sges, unsigned int count, const struct mlxk_crc *crc)
{
	uint32_t stored = crc->domain == MLXK_CRC_MEMORY && ends_checksum(crc) ? CRC_BYTES : 0;
	struct mlxk_umr_wqe *wqe = mlxk_wqe_begin(qp);
	struct list list;
	uint8_t flags;
	int err;

	if (unlikely(!is_usable(qp, crc->psv) || (unsigned int)crc->domain > MLXK_CRC_MEMORY ||
		     (unsigned int)crc->seed > MLXK_CRC_SEED_ZERO ||
		     (unsigned int)crc->part > MLXK_CRC_LAST))
		return -EINVAL;
	err = begin_umr(qp, request, mkey, MLXK_KIND_SIGNATURE, sges, count, &list, &flags);
	if (err)
		return err;
	if (unlikely(list.bytes <= stored))
		return -EMSGSIZE;
	err = track_crc_umr(qp, mkey, crc);
	if (err)
		return err;
	mlxk_crc_bsf_set(mlxk_umr_close_list(qp, list.count, list.bytes, true), crc->domain,
			 crc->seed, crc->part == MLXK_CRC_WHOLE || crc->part == MLXK_CRC_FIRST,
			 ends_checksum(crc), crc->psv->object.id, list.bytes - stored);
	mlxk_umr_set_parity(wqe, mkey->check.errors_at_umr);
	mlxk_umr_post(qp, mkey, list.count, true, flags, request->id);
	return 0;
}

int mlxk_psv_reset(struct mlxk_qp *qp, const struct mlxk_request *request, struct mlxk_psv *psv,
		   uint32_t value)
{
	uint8_t flags;
	int err = is_usable(qp, psv) ? check_request(qp, request, 0, &flags) : -EINVAL;

	return err ? err : mlxk_psv_post(qp, psv->object.id, value, 0, flags, request->id);
}

/* One module of a program tells the others that it configures UMRs for them. */
static bool provided;

void mlxk_umr_set_provider(bool present)
{
	__atomic_store_n(&provided, present, __ATOMIC_RELEASE);
}

bool mlxk_umr_has_provider(void)
{
	return __atomic_load_n(&provided, __ATOMIC_ACQUIRE);
}
