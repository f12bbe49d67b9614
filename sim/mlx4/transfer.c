/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Carries out one send WQE of a ConnectX-3, on both sides of its connection at once. Each step
 * returns 0, or the syndrome with which the WQE is to complete.
 */
#include <inttypes.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <stdlib.h>

#include "sim/mlx4/queue.h"

#define SEGMENT_BYTES 16
#define MAX_MESSAGE_BYTES (1u << 30)
#define ENDLESS_RNR_RETRIES 7
/* Returned in place of a syndrome: try the WQE again later. */
#define WAIT (-1)

/* Inline bytes in the WQE, or a range of an mkey. */
struct piece {
	const uint8_t *bytes;
	uint32_t length;
	uint32_t mkey_value;
	uint64_t address;
};

struct list {
	uint64_t length;
	unsigned int count;
	struct piece pieces[SIM_MLX4_WQE_SIZE_MASK];
};

struct transfer {
	struct sim_mlx4_qp *qp;
	struct sim_mlx4_qp *peer;
	const struct sim_mlx4_control *control;
	struct sim_trace_entry wqe;
	unsigned int opcode;
	struct list local;
	struct list remote;
	uint8_t *message;
};

#define BREAKS(transfer, rule, ...)                                                      \
	(sim_violation(SIM_RULE_##rule, &(transfer)->qp->queue.object, &(transfer)->wqe, \
		       __VA_ARGS__),                                                     \
	 SIM_MLX4_LOCAL_OPERATION)
#define ANSWER(transfer, syndrome, ...) \
	(sim_error_answer(&(transfer)->qp->queue.object, &(transfer)->wqe, __VA_ARGS__), syndrome)

static void append(struct list *list, struct piece piece)
{
	list->pieces[list->count++] = piece;
	list->length += piece.length;
}

static struct piece piece_of(const struct sim_mlx4_data *data)
{
	return (struct piece){ .length = be32toh(data->byte_count),
			       .mkey_value = be32toh(data->lkey),
			       .address = be64toh(data->address) };
}

static bool is_send(const struct transfer *transfer)
{
	return transfer->opcode == SIM_MLX4_SEND || transfer->opcode == SIM_MLX4_SEND_IMMEDIATE;
}

static bool takes_receive(const struct transfer *transfer)
{
	return is_send(transfer) || transfer->opcode == SIM_MLX4_WRITE_IMMEDIATE;
}

static int parse_segments(struct transfer *transfer, size_t at)
{
	const uint8_t *wqe = transfer->wqe.data;

	while (at < transfer->wqe.size) {
		struct piece piece = piece_of((const struct sim_mlx4_data *)(wqe + at));
		size_t bytes = SEGMENT_BYTES;

		if (!piece.length)
			return BREAKS(transfer, EMPTY_SEGMENT, "a count of 0 stands for 2 GiB");
		if (piece.length & SIM_MLX4_INLINE) {
			piece.length &= ~SIM_MLX4_INLINE;
			piece.bytes = wqe + at + sizeof(uint32_t);
			bytes = sizeof(uint32_t) + piece.length;
		}
		if (at + bytes > transfer->wqe.size)
			return BREAKS(transfer, WQE_SIZE, "its inline bytes end past it");
		if (at % SIM_MLX4_CHUNK_BYTES + bytes > SIM_MLX4_CHUNK_BYTES)
			return BREAKS(transfer, INLINE_CHUNK,
				      "%u inline bytes follow the count at byte %zu", piece.length,
				      at);
		if (piece.bytes && piece.length && transfer->opcode == SIM_MLX4_READ)
			return ANSWER(transfer, SIM_MLX4_LOCAL_OPERATION, "a read has inline data");
		append(&transfer->local, piece);
		at += roundup(bytes, SEGMENT_BYTES);
	}
	if (transfer->local.length > MAX_MESSAGE_BYTES)
		return ANSWER(transfer, SIM_MLX4_LOCAL_LENGTH, "the message has %" PRIu64 " bytes",
			      transfer->local.length);
	return 0;
}

static int parse(struct transfer *transfer)
{
	const struct sim_mlx4_remote *remote = (const void *)(transfer->control + 1);
	size_t size =
		(size_t)(transfer->control->fence_size & SIM_MLX4_WQE_SIZE_MASK) * SEGMENT_BYTES;
	bool has_remote = transfer->opcode == SIM_MLX4_WRITE || transfer->opcode == SIM_MLX4_READ ||
			  transfer->opcode == SIM_MLX4_WRITE_IMMEDIATE;
	size_t header = sizeof(*transfer->control) + (has_remote ? sizeof(*remote) : 0);
	int syndrome;

	if (size < header || size > transfer->qp->sq.stride)
		return BREAKS(transfer, WQE_SIZE, "it has %zu bytes, in a stride of %u", size,
			      transfer->qp->sq.stride);
	transfer->wqe.size = size;
	if (transfer->opcode == SIM_MLX4_NOP)
		return 0;
	if (!has_remote && !is_send(transfer))
		return ANSWER(transfer, SIM_MLX4_LOCAL_OPERATION, "opcode %#x is not offered",
			      transfer->opcode);
	syndrome = parse_segments(transfer, header);
	if (has_remote)
		append(&transfer->remote, (struct piece){ .length = transfer->local.length,
							  .mkey_value = be32toh(remote->rkey),
							  .address = be64toh(remote->address) });
	return syndrome;
}

/* Copies the message to or from a list, as `right` says, in the PD of `qp`. */
static bool copy(struct transfer *transfer, struct sim_mlx4_qp *qp, const struct list *list,
		 unsigned int right)
{
	struct sim_window window = { .pd = qp->pd, .right = right };
	uint64_t done = 0;

	for (const struct piece *piece = list->pieces; done < transfer->local.length; piece++) {
		uint64_t part = MIN(piece->length, transfer->local.length - done);

		if (piece->bytes) {
			memcpy(transfer->message + done, piece->bytes, part);
		} else if (part && !sim_window_copy(&window, piece->mkey_value, piece->address,
						    transfer->message + done, part)) {
			sim_window_report(&window, &qp->queue.object, &transfer->wqe);
			return false;
		}
		done += part;
	}
	return true;
}

/* Why a request would get no answer from this peer, or NULL. */
static const char *why_silent(const struct sim_mlx4_qp *qp, const struct sim_mlx4_qp *peer)
{
	const struct sim_object *self = &qp->queue.object;

	if (!peer || !sim_mlx4_is_mapped(&peer->queue) ||
	    !sim_adapter_is_alive(peer->queue.object.adapter))
		return "is no queue pair of this process";
	if (peer->connection.state != SIM_MLX4_RTR && peer->connection.state != SIM_MLX4_RTS)
		return "is not ready to receive";
	if (peer->connection.dest_qp_num != self->id ||
	    peer->connection.remote_port != (int)self->adapter->index)
		return "is connected to another queue pair";
	if (peer->connection.rq_psn != qp->connection.sq_psn)
		return "expects another sequence number";
	return NULL;
}

/* Timers are not modelled: a WQE either retries for ever or fails at once. */
static int reach_peer(struct transfer *transfer)
{
	const struct sim_mlx4_connection *connection = &transfer->qp->connection;
	int port = connection->remote_port;
	const char *silence;

	if (port >= 0 && sim_adapters[port])
		transfer->peer = sim_object_find(sim_adapters[port], SIM_TYPE_mlx4_qp, 0,
						 connection->dest_qp_num);
	silence = why_silent(transfer->qp, transfer->peer);
	if (silence && !connection->timeout)
		return WAIT;
	if (silence)
		return ANSWER(transfer, SIM_MLX4_NO_ANSWER, "the other side %s", silence);
	if (!takes_receive(transfer) || sim_mlx4_has_receive(transfer->peer))
		return 0;
	if (connection->rnr_retry == ENDLESS_RNR_RETRIES)
		return WAIT;
	return ANSWER(transfer, SIM_MLX4_NOT_READY, "the other side has posted no receive");
}

static int access_remote(struct transfer *transfer, uint32_t access, unsigned int right)
{
	struct sim_mlx4_qp *peer = transfer->peer;

	if (!(peer->connection.qp_access_flags & access))
		sim_error_answer(&peer->queue.object, &transfer->wqe,
				 "the queue pair does not allow this remote access");
	else if (copy(transfer, peer, &transfer->remote, right))
		return 0;
	peer->connection.state = SIM_MLX4_FAILED;
	return SIM_MLX4_REMOTE_ACCESS;
}

static int fill_receive(struct transfer *transfer)
{
	struct sim_mlx4_qp *peer = transfer->peer;
	const struct sim_mlx4_data *data = (const void *)sim_mlx4_wqe(&peer->rq, peer->rq.next);
	const struct sim_mlx4_data *end = data + peer->rq.stride / sizeof(*data);

	for (; data < end && be32toh(data->lkey) != SIM_MLX4_END_OF_LIST_LKEY; data++)
		append(&transfer->remote, piece_of(data));
	if (transfer->remote.length < transfer->local.length) {
		sim_mlx4_fail(peer, &peer->rq, SIM_MLX4_LOCAL_LENGTH);
		return ANSWER(transfer, SIM_MLX4_REMOTE_REQUEST,
			      "the receive WQE has room for only %" PRIu64 " bytes",
			      transfer->remote.length);
	}
	sim_inject_due_events(peer->queue.object.adapter, &peer->queue.object, SIM_FAULT_rx);
	if (!sim_fault_hits(SIM_FAULT_rx) &&
	    copy(transfer, peer, &transfer->remote, SIM_LOCAL_WRITE))
		return 0;
	sim_mlx4_fail(peer, &peer->rq, SIM_MLX4_LOCAL_PROTECTION);
	return SIM_MLX4_REMOTE_OPERATION;
}

static void complete_receive(const struct transfer *transfer)
{
	struct sim_mlx4_cqe cqe = { .remote_qpn = htobe32(transfer->qp->queue.object.id),
				    .byte_count = htobe32(transfer->local.length),
				    .owner_opcode = SIM_MLX4_GOT_SEND };

	if (transfer->opcode != SIM_MLX4_SEND) {
		cqe.immediate = transfer->control->immediate;
		cqe.owner_opcode = is_send(transfer) ? SIM_MLX4_GOT_SEND_IMMEDIATE :
						       SIM_MLX4_GOT_WRITE_IMMEDIATE;
	}
	sim_mlx4_complete(transfer->peer, &transfer->peer->rq, cqe,
			  be32toh(transfer->control->flags) & SIM_MLX4_WQE_SOLICITED);
}

static int move(struct transfer *transfer)
{
	int syndrome;

	if (transfer->opcode == SIM_MLX4_READ) {
		syndrome = access_remote(transfer, IB_UVERBS_ACCESS_REMOTE_READ, SIM_REMOTE_READ);
		if (!syndrome && !copy(transfer, transfer->qp, &transfer->local, SIM_LOCAL_WRITE))
			return SIM_MLX4_LOCAL_PROTECTION;
		return syndrome;
	}
	if (!copy(transfer, transfer->qp, &transfer->local, SIM_LOCAL_READ))
		return SIM_MLX4_LOCAL_PROTECTION;
	if (is_send(transfer))
		return fill_receive(transfer);
	return access_remote(transfer, IB_UVERBS_ACCESS_REMOTE_WRITE, SIM_REMOTE_WRITE);
}

static int exchange(struct transfer *transfer)
{
	struct sim_mlx4_connection *connection = &transfer->qp->connection;
	uint32_t packets = MAX(1, howmany(transfer->local.length, 128u << connection->path_mtu));
	int syndrome;

	transfer->message = sim_resize(NULL, transfer->local.length);
	syndrome = move(transfer);
	free(transfer->message);
	if (syndrome)
		return syndrome;
	connection->sq_psn = (connection->sq_psn + packets) & SIM_MLX4_NUMBER_MASK;
	transfer->peer->connection.rq_psn = connection->sq_psn;
	if (takes_receive(transfer))
		complete_receive(transfer);
	return 0;
}

bool sim_mlx4_transfer(struct sim_mlx4_qp *qp)
{
	const struct sim_mlx4_control *control = (const void *)sim_mlx4_wqe(&qp->sq, qp->sq.next);
	struct transfer transfer = {
		.qp = qp,
		.control = control,
		.wqe = sim_entry(&qp->queue.object, SIM_TRACE_MLX4_WQE, qp->sq.next, control,
				 sizeof(*control)),
		.opcode = be32toh(control->owner_opcode) & SIM_MLX4_OPCODE_MASK,
	};
	struct sim_mlx4_cqe cqe = { .owner_opcode = transfer.opcode };
	bool travels = transfer.opcode != SIM_MLX4_NOP;
	int syndrome = parse(&transfer);

	if (!syndrome && travels)
		syndrome = reach_peer(&transfer);
	if (syndrome == WAIT)
		return false;
	sim_trace(&transfer.wqe);
	if (!syndrome && sim_fault_hits(SIM_FAULT_qp))
		syndrome = SIM_MLX4_LOCAL_PROTECTION;
	if (!syndrome && travels)
		syndrome = exchange(&transfer);
	if (transfer.opcode == SIM_MLX4_READ)
		cqe.byte_count = htobe32(transfer.local.length);
	if (syndrome)
		sim_mlx4_fail(qp, &qp->sq, syndrome);
	else if (be32toh(control->flags) & SIM_MLX4_WQE_SIGNALLED)
		sim_mlx4_complete(qp, &qp->sq, cqe, false);
	else
		qp->sq.next++;
	sim_inject_due_events(qp->queue.object.adapter, &qp->queue.object, SIM_FAULT_qp);
	return true;
}
