/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A ring of operations over a loopback queue pair, which recovers from errors. Its owner is an
 * accelerator, or a queue of the crypto, compress or DMA driver, and keeps the operations, by
 * index & mask. It belongs to one thread at a time, and needs no EAL.
 *
 *	tail <= done <= posted <= head
 *
 * To accept an operation, while mlxk_ring_room(), store it at `head` and advance that.
 *
 * To post, while the queue pair has free slots, post the WQEs of the operation at `posted` with its
 * index as their id, or mlxk_ring_refuse() it, and advance `posted`. Then mlxk_qp_ring(). An
 * operation's last WQE is MLXK_CTRL_CQE_ON_ERROR or MLXK_CTRL_CQE_ALWAYS; an earlier one that is
 * ALWAYS has MLXK_RING_MORE. If only some of its WQEs fit, set `partial`.
 *
 * To return operations, mlxk_ring_poll(), and mlxk_ring_take() those from `tail` to `done`. Post
 * again if mlxk_ring_has_backlog().
 *
 * So the queue pair may be shallower than the ring. After an error the poll waits until the adapter
 * has answered every WQE, connects again, and moves `posted` back to the first operation that was
 * flushed: to the owner, those are backlog again. So are the refused ones among them, which may
 * pass this time, while later operations still hold what they took.
 *
 * Once the adapter has gone there is no room, and the poll fails all that is not done.
 */
#ifndef MLXK_OFFLOAD_RING_H
#define MLXK_OFFLOAD_RING_H

#include "common/offload/post.h"

/* In a WQE's id: its completion does not end the operation. */
#define MLXK_RING_MORE (UINT64_C(1) << 32)

enum mlxk_op_state {
	MLXK_OP_DONE,
	MLXK_OP_REFUSED, /* By the owner. The adapter never saw it. */
	MLXK_OP_FAILED, /* It may have been done in part. */
};

struct mlxk_outcome {
	uint8_t state;
	uint8_t result; /* FAILED: an enum mlxk_result. */
	union {
		uint32_t reason; /* REFUSED: the owner's own. */
		uint32_t syndromes; /* FAILED: as in struct mlxk_completion. */
	};
};

enum mlxk_ring_state {
	MLXK_RING_READY,
	MLXK_RING_FAILED, /* After an error. A later success shows that the queue pair lives on. */
	MLXK_RING_FLUSHING, /* Operations from `done` on were not started. */
	MLXK_RING_LOST, /* No operation is to blame, so nobody knows which were started. */
	MLXK_RING_UNMATCHED, /* A CQE named no request. Only a reset ends all work for sure. */
	MLXK_RING_DOWN, /* It could not connect again. Operations fail until it can. */
};

struct mlxk_ring {
	uint32_t head; /* These four run freely. */
	uint32_t posted;
	uint32_t done;
	uint32_t tail;
	uint32_t mask;
	uint32_t failures; /* Outcomes not yet taken that are not DONE. */
	const struct mlxk_device *dev;
	struct mlxk_qp *qp;
	struct mlxk_outcome *outcomes;

	struct mlxk_cq *cq;
	enum mlxk_ring_state state;
	uint64_t partial; /* How much of the operation at `posted` is posted, in any unit. */
	uint32_t retry_ms;
	uint64_t retry_at; /* These three are of mlxk_now_ms(). */
	uint64_t log_stop_at;
	uint64_t log_error_at;
};

struct mlxk_ring_attr {
	uint32_t operations; /* Rounded up to a power of 2. */
	uint32_t requests; /* WQEs in flight. */
	uint32_t max_sges;
	enum mlxk_signaling signaling;
	uint32_t retry_ms; /* Between attempts to recover, when the firmware refuses. */
	bool engines; /* It may post MMO WQEs. */
	struct mlxk_channel *channel; /* Optional. */
};

/* After mlxk_offload_prepare(). A failure leaves the ring zeroed. */
int mlxk_ring_create(struct mlxk_device *dev, const struct mlxk_ring_attr *attr,
		     struct mlxk_ring *ring);

/* Drops the operations. After a failure the adapter may still be at work; call it again. */
int mlxk_ring_destroy(struct mlxk_ring *ring);

/* Advances `done`. It never waits, but recovering from an error takes firmware commands. */
void mlxk_ring_poll(struct mlxk_ring *ring);

/* Fails the operation at `posted`, in its turn. The caller advances `posted`. */
void mlxk_ring_refuse(struct mlxk_ring *ring, uint32_t reason);

static __rte_always_inline uint32_t mlxk_ring_room(const struct mlxk_ring *ring)
{
	return unlikely(mlxk_dev_is_removed(ring->dev)) ?
		       0 :
		       ring->mask + 1 - (ring->head - ring->tail);
}

static __rte_always_inline bool mlxk_ring_has_backlog(const struct mlxk_ring *ring)
{
	return ring->posted != ring->head;
}

static __rte_always_inline uint32_t mlxk_ring_finished(const struct mlxk_ring *ring)
{
	return ring->done - ring->tail;
}

/* The outcome of the operation at `tail`. While `failures` is 0, just advancing `tail` will do. */
static __rte_always_inline struct mlxk_outcome mlxk_ring_take(struct mlxk_ring *ring)
{
	struct mlxk_outcome *kept = &ring->outcomes[ring->tail++ & ring->mask];
	const struct mlxk_outcome outcome = *kept;

	if (unlikely(outcome.state != MLXK_OP_DONE)) {
		kept->state = MLXK_OP_DONE;
		ring->failures--;
	}
	return outcome;
}

#endif
