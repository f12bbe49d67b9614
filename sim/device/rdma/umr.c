/* SPDX-License-Identifier: BSD-3-Clause */
/* The UMR WQE: changes an mkey's context, its KLM list and its BSFs. */
#include "sim/device/rdma/access.h"

#define KNOWN_FLAGS \
	(MLXK_UMR_INLINE | MLXK_UMR_CHECK_FREE | MLXK_UMR_TRANSLATION_OFFSET | MLXK_UMR_CHECK_QPN)
#define BSF_TYPE_MASK 0x0f

struct umr {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_umr_ctrl_seg control;
	uint8_t context[MLXK_SIZE(mkc)];
	union {
		struct mlxk_klm klms[1];
		struct mlxk_data_seg pointer;
	};
};

#define FIELD(bit, field)                                                           \
	{                                                                           \
		MLXK_UMR_SET_##bit, MLXK_OFFSET_mkc_##field, MLXK_WIDTH_mkc_##field \
	}

static const struct {
	uint64_t mask;
	unsigned int offset;
	unsigned int width;
} fields[] = {
	FIELD(LENGTH, len),
	FIELD(START, start_addr),
	FIELD(SIGERR_PARITY, expected_sigerr_count),
	FIELD(BSF_ENABLE, bsf_en),
	FIELD(KEY_BYTE, mkey_7_0),
	FIELD(QPN, qpn),
	FIELD(LOCAL_READ, lr),
	FIELD(LOCAL_WRITE, lw),
	FIELD(REMOTE_READ, rr),
	FIELD(REMOTE_WRITE, rw),
	FIELD(ATOMIC, a),
	FIELD(FREE, free),
};

/* The KLM and BSF counts that the UMR control segment gives. */
struct shape {
	uint32_t first_klm;
	uint32_t klms;
	uint32_t bsf_octwords;
};

static int check_shape(struct sim_work *work, const struct umr *umr, struct shape *shape)
{
	static const struct mlxk_umr_ctrl_seg blank;
	const struct mlxk_umr_ctrl_seg *control = &umr->control;
	bool is_inline = control->flags & MLXK_UMR_INLINE;
	uint64_t unknown = be64toh(control->mkey_mask);
	size_t size = offsetof(struct umr, klms);

	for (size_t i = 0; i < SIM_COUNT(fields); i++)
		unknown &= ~fields[i].mask;
	if (unknown || control->flags & ~KNOWN_FLAGS ||
	    memcmp(control->reserved1, blank.reserved1, sizeof(blank.reserved1)) != 0 ||
	    memcmp(control->reserved16, blank.reserved16, sizeof(blank.reserved16)) != 0)
		return sim_work_violation(work, WQE_RESERVED,
					  "one is set in the UMR control segment");
	*shape = (struct shape){ .klms = be16toh(control->klm_octwords) };
	if (control->flags & MLXK_UMR_TRANSLATION_OFFSET)
		shape->first_klm = be16toh(control->bsf_octwords);
	else
		shape->bsf_octwords = be16toh(control->bsf_octwords);
	if (shape->klms % SIM_KLM_ALIGNMENT || shape->first_klm % SIM_KLM_ALIGNMENT)
		return sim_work_violation(work, UMR_LIST, "it does not fill whole blocks");
	if (!is_inline && be64toh(umr->pointer.addr) % MLXK_UMR_LIST_ALIGNMENT)
		return sim_work_violation(work, UMR_LIST, "its address is not a multiple of %u",
					  MLXK_UMR_LIST_ALIGNMENT);
	size += is_inline ? (size_t)(shape->klms + shape->bsf_octwords) * MLXK_SEG_BYTES :
			    sizeof(umr->pointer);
	if (size != work->wqe.size || (!is_inline && shape->bsf_octwords))
		return sim_work_violation(work, WQE_SIZE, "its list and BSFs make %zu bytes", size);
	return 0;
}

static const char *why_invalid(const struct sim_work *work, const struct umr *umr,
			       const struct sim_mkey *mkey, const struct shape *shape)
{
	bool renames = be64toh(umr->control.mkey_mask) & MLXK_UMR_SET_KEY_BYTE;
	uint32_t qpn;

	if (!mkey || (mkey->value != be32toh(umr->ctrl.imm) && !renames))
		return "does not exist";
	qpn = MLXK_GET(mkc, mkey->context, qpn);
	if (mkey->pd != work->qp->sq.wq.window.pd)
		return "is of another protection domain";
	if (!MLXK_GET(mkc, mkey->context, umr_en) || mkey->host)
		return "is not a list with umr_en";
	if (!sim_qp_model(work->qp)->umr_indirect)
		return "is indirect, which umr_indirect_mkey_disabled forbids";
	if (umr->control.flags & MLXK_UMR_CHECK_FREE && !MLXK_GET(mkc, mkey->context, free))
		return "is not free";
	if (umr->control.flags & MLXK_UMR_CHECK_QPN && qpn != MLXK_MKEY_ANY_QP &&
	    qpn != work->mark.qpn)
		return "is bound to another queue pair";
	if (shape->first_klm + shape->klms >
	    MLXK_GET(mkc, mkey->context, translations_octword_size))
		return "has no room for the list";
	if (shape->bsf_octwords > MLXK_GET(mkc, mkey->context, bsf_octword_size))
		return "has no room for the BSF";
	return NULL;
}

static int set_interleaved(struct sim_work *work, struct sim_mkey *mkey, const void *list,
			   uint32_t room)
{
	const struct mlxk_repeat_header *header = list;
	const struct mlxk_repeat_entry *entry = (const struct mlxk_repeat_entry *)(header + 1);
	uint32_t count = be16toh(header->entry_count);
	uint64_t end = 0;

	if (!count || count >= room || !header->repeat_count)
		return sim_work_violation(work, UMR_LIST,
					  "it has no rounds, or no room for %u entries", count);
	mkey->klms = sim_resize(mkey->klms, count * sizeof(*mkey->klms));
	mkey->klm_count = count;
	mkey->setup->rounds = be32toh(header->repeat_count);
	for (uint32_t i = 0; i < count; i++, entry++) {
		end += be16toh(entry->byte_count);
		mkey->klms[i] = (struct sim_klm){ .end = end,
						  .mkey_value = be32toh(entry->mkey),
						  .stride = be16toh(entry->stride),
						  .address = be64toh(entry->address) };
	}
	if (end != be32toh(header->byte_count))
		return sim_work_violation(work, UMR_LIST, "its entries do not add up to its round");
	return 0;
}

static void set_plain(struct sim_mkey *mkey, const struct mlxk_klm *list, const struct shape *shape)
{
	uint32_t kept = shape->first_klm && !mkey->setup->rounds ? mkey->klm_count : 0;
	uint32_t count = MAX(kept, shape->first_klm + shape->klms);
	uint64_t end = 0, old_end = 0;

	mkey->klms = sim_resize(mkey->klms, count * sizeof(*mkey->klms));
	mkey->klm_count = count;
	mkey->setup->rounds = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct sim_klm klm = i < kept ? mkey->klms[i] : (struct sim_klm){ .end = old_end };
		uint64_t bytes = klm.end - old_end;

		old_end = klm.end;
		if (i - shape->first_klm < shape->klms) {
			bytes = be32toh(list->byte_count);
			klm = (struct sim_klm){ .mkey_value = be32toh(list->mkey),
						.address = be64toh(list->address) };
			list++;
		}
		klm.end = end += bytes;
		mkey->klms[i] = klm;
	}
}

/*
 * KLMs past the mkey's length may hold anything: DPDK leaves stale ones there
 * (crypto/mlx5/mlx5_crypto.c, mlx5_crypto_wqe_set).
 */
static int check_entries(struct sim_work *work, const struct sim_mkey *mkey)
{
	uint64_t total = mkey->klms[mkey->klm_count - 1].end;
	uint64_t start = 0;

	for (uint32_t i = 0; start < MIN(mkey->length, total); start = mkey->klms[i++].end)
		if (mkey->klms[i].end == start || mkey->klms[i].end - start > SIM_KLM_MAX_BYTES)
			return sim_work_violation(work, UMR_LIST,
						  "entry %u is empty, or longer than 2 GiB", i);
	return 0;
}

static int set_list(struct sim_work *work, const struct umr *umr, struct sim_mkey *mkey,
		    const struct shape *shape)
{
	const struct mlxk_klm *list = umr->klms;

	if (!(umr->control.flags & MLXK_UMR_INLINE)) {
		struct sim_access access = sim_local_access(work, false);

		sim_work_reserve(work, shape->klms * sizeof(*list));
		if (!sim_access_copy(&access, be32toh(umr->pointer.lkey),
				     be64toh(umr->pointer.addr), work->data, work->length))
			return access.syndrome;
		list = (const struct mlxk_klm *)work->data;
	}
	if (!shape->first_klm && be32toh(list->mkey) == MLXK_REPEAT_OP)
		return set_interleaved(work, mkey, list, shape->klms);
	set_plain(mkey, list, shape);
	return check_entries(work, mkey);
}

static const char *set_bsf(struct sim_mkey *mkey, const uint8_t *bsf, bool both)
{
	struct sim_mkey_setup *setup = mkey->setup;
	unsigned int size = bsf[0] >> MLXK_BSF_SIZE_SHIFT;

	if ((size == MLXK_BSF_SIZE_128) != both || !size)
		return "its size does not match bsf_octwords";
	if ((bsf[0] & BSF_TYPE_MASK) == MLXK_BSF_TYPE_SIGNATURE && !setup->has_crypto) {
		const struct mlxk_signature_bsf *signature =
			memcpy(&setup->signature, bsf, sizeof(*signature));

		/* libmlx5 posts a BSF with no domain when an mkey uses crypto but no signature. */
		setup->has_signature = signature->wire_block || signature->memory_block ||
				       signature->wire_transfer || signature->memory_transfer;
		setup->position = 0;
		return setup->has_signature ? sim_signature_check_bsf(signature) : NULL;
	}
	if ((bsf[0] & BSF_TYPE_MASK) != MLXK_BSF_TYPE_CRYPTO || setup->has_crypto ||
	    size == MLXK_BSF_SIZE_32)
		return "its type is reserved, or out of place";
	if (!MLXK_GET(mkc, mkey->context, crypto_en))
		return "the mkey was made without crypto_en";
	setup->has_crypto = true;
	return sim_xts_check_bsf(memcpy(&setup->crypto, bsf, sizeof(setup->crypto)));
}

/*
 * Beside AES-XTS, a signature of the whole transfer covers the ciphertext, in the ciphertext's
 * domain. NVIDIA's SPDK calls that a limit of the hardware (module/accel/mlx5/accel_mlx5.c).
 */
static bool can_combine(const struct sim_mkey_setup *setup)
{
	uint8_t order = be32toh(setup->crypto.format) >> MLXK_CRYPTO_ORDER_SHIFT;

	if (setup->signature.wire_transfer)
		return order == MLXK_ORDER_WIRE;
	return !setup->signature.memory_transfer || order == MLXK_ORDER_MEMORY;
}

static int set_bsfs(struct sim_work *work, struct sim_mkey *mkey, const struct shape *shape)
{
	const uint8_t *bsf =
		work->wqe.bytes + work->wqe.size - (size_t)shape->bsf_octwords * MLXK_SEG_BYTES;
	bool both = shape->bsf_octwords == 2 * MLXK_BSF_OCTWORDS;
	struct sim_mkey_setup *setup = mkey->setup;
	const char *fault = "it does not fill one block or two";

	setup->has_crypto = setup->has_signature = false;
	if (both || shape->bsf_octwords == MLXK_BSF_OCTWORDS)
		fault = set_bsf(mkey, bsf, both);
	if (both && !fault)
		fault = set_bsf(mkey, bsf + MLXK_BSF_BYTES, both);
	if (both && !fault && !can_combine(setup))
		fault = "a transfer's signature can only cover the ciphertext";
	if (!fault && setup->has_signature && !sim_qp_model(work->qp)->crc32c)
		fault = "the card has no signatures";
	if (!fault)
		return 0;
	setup->has_crypto = setup->has_signature = false;
	return sim_work_violation(work, BSF_FORMAT, "%s", fault);
}

static void set_context(const struct umr *umr, struct sim_mkey *mkey)
{
	for (size_t i = 0; i < SIM_COUNT(fields); i++)
		if (be64toh(umr->control.mkey_mask) & fields[i].mask)
			mlxk_bits_set(
				mkey->context, fields[i].offset, fields[i].width,
				mlxk_bits_get(umr->context, fields[i].offset, fields[i].width));
	sim_mkey_refresh(mkey);
}

int sim_umr_issue(struct sim_work *work)
{
	const struct umr *umr = (const struct umr *)work->wqe.bytes;
	uint32_t mkey_value = be32toh(umr->ctrl.imm);
	struct sim_mkey *mkey = sim_object_find(sim_qp_object(work->qp)->adapter, SIM_TYPE_mkey, 0,
						mkey_value >> 8);
	struct shape shape;
	int syndrome = check_shape(work, umr, &shape);
	const char *reason;

	if (syndrome)
		return syndrome;
	if (work->qp->has_mmo && !sim_qp_model(work->qp)->mmo_with_umr)
		return sim_work_violation(work, WQE_CAPABILITY, "an MMO queue pair takes no UMR");
	reason = why_invalid(work, umr, mkey, &shape);
	if (reason)
		return sim_work_error(work, BIND, "the UMR's mkey %#x %s", mkey_value, reason);
	if (!mkey->setup)
		mkey->setup = sim_zalloc(sizeof(*mkey->setup));
	sim_work_check_after(work, &mkey->setup->used, "uses mkey", mkey_value);
	mkey->setup->changed = work->mark;
	set_context(umr, mkey);
	if (shape.klms)
		syndrome = set_list(work, umr, mkey, &shape);
	return !syndrome && shape.bsf_octwords ? set_bsfs(work, mkey, &shape) : syndrome;
}
