/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks a QP's access to an mkey, and copies through its crypto and signature layers and KLMs. */
#include "sim/device/rdma/access.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/device/rdma/psv.h"

uint32_t sim_selector_bytes(unsigned int selector)
{
	static const uint32_t bytes[] = {
		[MLXK_SELECTOR_512] = 512,    [MLXK_SELECTOR_520] = 520,
		[MLXK_SELECTOR_4096] = 4096,  [MLXK_SELECTOR_4160] = 4160,
		[MLXK_SELECTOR_1M] = 1 << 20, [MLXK_SELECTOR_4048] = 4048,
	};

	return selector < SIM_COUNT(bytes) ? bytes[selector] : 0;
}

static struct sim_mkey *find_mkey(struct sim_qp *qp, uint32_t mkey_value)
{
	struct sim_mkey *mkey =
		sim_object_find(sim_qp_object(qp)->adapter, SIM_TYPE_mkey, 0, mkey_value >> 8);

	return mkey && mkey->value == mkey_value ? mkey : NULL;
}

static bool has_signature(const struct sim_mkey *mkey)
{
	return mkey->setup && mkey->setup->has_signature && MLXK_GET(mkc, mkey->context, bsf_en);
}

static bool has_crypto(const struct sim_mkey *mkey)
{
	return mkey->setup && mkey->setup->has_crypto && MLXK_GET(mkc, mkey->context, bsf_en);
}

void sim_mkey_note_use(struct sim_work *work, uint32_t mkey_value, bool late)
{
	struct sim_mkey *mkey = find_mkey(work->qp, mkey_value);

	if (!mkey || !mkey->setup)
		return;
	sim_work_check_after(work, &mkey->setup->changed, "set mkey", mkey_value);
	if (late)
		mkey->setup->used = work->mark;
	if (has_signature(mkey))
		sim_psvs_note_use(work, &mkey->setup->signature, late);
}

bool sim_mkey_invalidate(struct sim_qp *qp, uint32_t mkey_value)
{
	struct sim_mkey *mkey = find_mkey(qp, mkey_value);

	if (!mkey || mkey->pd != qp->sq.wq.window.pd || !MLXK_GET(mkc, mkey->context, en_rinval))
		return false;
	MLXK_SET(mkc, mkey->context, free, 1);
	sim_mkey_refresh(mkey);
	return true;
}

bool sim_access_fail(struct sim_access *access)
{
	access->syndrome =
		access->remote ? MLXK_SYNDROME_REMOTE_OPERATION : MLXK_SYNDROME_LOCAL_QP_OPERATION;
	return false;
}

bool sim_access_refuse(struct sim_access *access, const char *reason)
{
	sim_error_answer(sim_qp_object(access->qp), &access->work->wqe.entry, "%s", reason);
	return sim_access_fail(access);
}

static bool deny(struct sim_access *access, uint32_t mkey_value, const char *reason)
{
	sim_error_answer(sim_qp_object(access->qp), &access->work->wqe.entry,
			 "protection error: mkey %#x %s", mkey_value, reason);
	access->syndrome =
		access->remote ? MLXK_SYNDROME_REMOTE_ACCESS : MLXK_SYNDROME_LOCAL_PROTECTION;
	return false;
}

/* The mkeys in a KLM list need only local rights, even for a remote access. */
static unsigned int right_needed(const struct sim_access *access, unsigned int depth)
{
	if (access->remote && !depth)
		return access->writes ? SIM_REMOTE_WRITE : SIM_REMOTE_READ;
	return access->writes ? SIM_LOCAL_WRITE : SIM_LOCAL_READ;
}

static const char *why_invalid(const struct sim_view *view, uint64_t address, uint64_t length)
{
	const struct sim_mkey *mkey = view->mkey;
	uint64_t span, qpn;

	if (!mkey)
		return "does not exist";
	span = has_signature(mkey) ? sim_signature_wire_length(mkey) : mkey->length;
	qpn = MLXK_GET(mkc, mkey->context, qpn);
	if (mkey->pd != (view->access->pd ? view->access->pd : view->access->qp->sq.wq.window.pd))
		return "is of another protection domain";
	if (MLXK_GET(mkc, mkey->context, free))
		return "is free";
	if (qpn != MLXK_MKEY_ANY_QP && qpn != sim_qp_object(view->access->qp)->id)
		return "is bound to another queue pair";
	if (!(mkey->rights & right_needed(view->access, view->depth)))
		return "lacks the access right";
	if (address - mkey->address > span || length > span - (address - mkey->address))
		return "does not hold those bytes";
	if (view->depth > SIM_MAX_INDIRECTION)
		return "is nested too deeply";
	if (MLXK_GET(mkc, mkey->context, crypto_en) && !has_crypto(mkey))
		return "has no crypto BSF yet";
	if (MLXK_GET(mkc, mkey->context, bsf_en) && !mkey->setup)
		return "has no BSF yet";
	return NULL;
}

/*
 * UCX gives buffers to free() before it destroys their queue pair. A card has them pinned, and the
 * model does not see them go, so the kernel copies: a page that is gone then does no harm.
 */
static bool copy_by_kernel(void *host, void *data, size_t length, bool writes)
{
	const struct iovec theirs = { host, length }, ours = { data, length };

	if (!writes)
		memset(data, 0, length);
	return (writes ? process_vm_writev : process_vm_readv)(getpid(), &ours, 1, &theirs, 1, 0) >=
		       0 ||
	       errno == EFAULT;
}

static bool copy_pages(const struct sim_view *view, uint64_t offset, uint8_t *data, uint64_t length)
{
	uint8_t *host = view->mkey->host + offset;

	if (sim_pages_are_lost(view->mkey->pages, host, length))
		return sim_access_violation(
			view->access, STALE_MKEY,
			"a card would reach the pages that mkey %#x had when it was made",
			view->mkey->value);
	/* That is slow, so only for the kinds of queue pair that UCX makes. */
	if ((view->access->qp->srq || sim_qp_is_ud(view->access->qp)) &&
	    copy_by_kernel(host, data, length, view->access->writes))
		return true;
	if (view->access->writes)
		memcpy(host, data, length);
	else
		memcpy(data, host, length);
	return true;
}

static bool copy_mkey(struct sim_access *access, uint32_t mkey_value, uint64_t address,
		      uint8_t *data, uint64_t length, unsigned int depth);

/* The first entry that ends after the offset. */
static const struct sim_klm *entry_at(const struct sim_mkey *mkey, uint64_t offset)
{
	uint32_t low = 0, high = mkey->klm_count - 1;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (mkey->klms[middle].end > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return &mkey->klms[low];
}

static bool copy_list(const struct sim_view *view, uint64_t offset, uint8_t *data, uint64_t length)
{
	const struct sim_mkey *mkey = view->mkey;
	uint64_t round_bytes = mkey->klm_count ? mkey->klms[mkey->klm_count - 1].end : 0;
	uint64_t rounds = mkey->setup && mkey->setup->rounds ? mkey->setup->rounds : 1;

	if (!round_bytes || offset + length > round_bytes * rounds)
		return deny(view->access, mkey->value, "is longer than its list");
	while (length) {
		uint64_t within = offset % round_bytes;
		const struct sim_klm *klm = entry_at(mkey, within);
		uint64_t start = klm == mkey->klms ? 0 : klm[-1].end;
		uint64_t part = MIN(length, klm->end - within);

		if (!copy_mkey(view->access, klm->mkey_value,
			       klm->address + offset / round_bytes * klm->stride + (within - start),
			       data, part, view->depth + 1))
			return false;
		offset += part;
		data += part;
		length -= part;
	}
	return true;
}

bool sim_view_copy(const struct sim_view *view, uint64_t offset, uint8_t *data, uint64_t length)
{
	struct sim_view inner = *view;

	inner.layers++;
	return !length || view->layers[0](&inner, offset, data, length);
}

static bool copy_mkey(struct sim_access *access, uint32_t mkey_value, uint64_t address,
		      uint8_t *data, uint64_t length, unsigned int depth)
{
	sim_layer_fn *layers[3], **next = layers;
	struct sim_mkey *mkey = find_mkey(access->qp, mkey_value);
	const struct sim_view view = { access, mkey, layers, depth };
	const char *reason = why_invalid(&view, address, length);
	bool crypto_first;

	if (reason)
		return deny(access, mkey_value, reason);
	crypto_first = has_crypto(mkey) && sim_xts_is_outermost(&mkey->setup->crypto);
	if (crypto_first)
		*next++ = sim_xts_layer;
	if (has_signature(mkey))
		*next++ = sim_signature_layer;
	if (has_crypto(mkey) && !crypto_first)
		*next++ = sim_xts_layer;
	*next = mkey->host ? copy_pages : copy_list;
	return sim_view_copy(&view, address - mkey->address, data, length);
}

bool sim_access_copy(struct sim_access *access, uint32_t mkey_value, uint64_t address, void *data,
		     uint64_t length)
{
	return copy_mkey(access, mkey_value, address, data, length, 0);
}
