/* SPDX-License-Identifier: BSD-3-Clause */
/* The requester's half of SEND, WRITE and READ: their data segments and local memory. */
#include "sim/device/rdma/access.h"

/* One data segment. `bytes` is NULL unless the data is inline. */
struct piece {
	const uint8_t *bytes;
	uint32_t length;
	uint32_t lkey;
	uint64_t address;
};

/* Reads the segment at `*at`, and moves on. False at the WQE's end. */
static bool next_piece(const struct sim_send *wqe, size_t *at, struct piece *piece)
{
	const struct mlxk_data_seg *segment = (const struct mlxk_data_seg *)(wqe->bytes + *at);
	uint32_t count;

	if (*at >= wqe->size)
		return false;
	count = be32toh(segment->byte_count);
	*piece = (struct piece){ .length = count & ~MLXK_DATA_INLINE,
				 .lkey = be32toh(segment->lkey),
				 .address = be64toh(segment->addr) };
	if (count & MLXK_DATA_INLINE)
		piece->bytes = wqe->bytes + *at + sizeof(count);
	*at += piece->bytes ? roundup(sizeof(count) + piece->length, MLXK_SEG_BYTES) :
			      MLXK_SEG_BYTES;
	return true;
}

static size_t list_start(const struct sim_work *work)
{
	return (size_t)work->operation->least_segments * MLXK_SEG_BYTES;
}

/* Checks the list, and makes room for its message. */
static int measure(struct sim_work *work)
{
	bool reads = work->mark.class == SIM_CLASS_READ;
	size_t at = list_start(work);
	struct piece piece;
	uint64_t total = 0;

	if (reads && work->wqe.size - at > (size_t)MLXK_READ_MAX_DATA_SEGS * MLXK_SEG_BYTES)
		return sim_work_violation(work, WQE_SIZE, "a READ has at most %u data segments",
					  MLXK_READ_MAX_DATA_SEGS);
	while (next_piece(&work->wqe, &at, &piece)) {
		if (piece.bytes && (reads || at > work->wqe.size))
			return sim_work_violation(work, WQE_SIZE,
						  "inline data is in a READ, or runs past the WQE");
		if (!piece.bytes && !piece.length)
			return sim_work_violation(work, EMPTY_SEGMENT, "a card takes 0 for 2 GiB");
		if (!piece.bytes)
			sim_mkey_note_use(work, piece.lkey, reads);
		total += piece.length;
	}
	if (total > 1ull << SIM_QPC(work->qp, log_msg_max))
		return sim_work_error(work, LOCAL_LENGTH,
				      "the message is longer than log_msg_max allows");
	sim_work_reserve(work, total);
	return 0;
}

static int copy_local(struct sim_work *work, bool writes)
{
	struct sim_access access = sim_local_access(work, writes);
	size_t at = list_start(work);
	uint8_t *data = work->data;
	struct piece piece;

	for (; next_piece(&work->wqe, &at, &piece); data += piece.length) {
		if (piece.bytes)
			memcpy(data, piece.bytes, piece.length);
		else if (!sim_access_copy(&access, piece.lkey, piece.address, data, piece.length))
			return access.syndrome;
	}
	return 0;
}

int sim_send_issue(struct sim_work *work)
{
	int syndrome = measure(work);

	return syndrome ? syndrome : copy_local(work, false);
}

static void note_rkey_use(struct sim_work *work)
{
	if (work->length && sim_qp_peer(work->qp))
		sim_mkey_note_use(work, be32toh(sim_work_remote(work)->rkey), true);
}

int sim_write_issue(struct sim_work *work)
{
	int syndrome = sim_send_issue(work);

	note_rkey_use(work);
	return syndrome;
}

int sim_read_issue(struct sim_work *work)
{
	int syndrome = measure(work);

	note_rkey_use(work);
	return syndrome ? syndrome : sim_respond_to_read(work);
}

int sim_read_retire(struct sim_work *work)
{
	if (work->status == SIM_WAIT)
		work->status = sim_respond_to_read(work);
	if (work->status)
		return work->status;
	work->in_cqe = SIM_QPC(work->qp, cs_req) && work->wqe.ctrl.flags & MLXK_CTRL_CQE_ALWAYS &&
		       work->length && work->length <= SIM_CQE_DATA_BYTES;
	return work->in_cqe ? 0 : copy_local(work, true);
}
