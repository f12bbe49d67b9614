/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the algorithms' queue pairs have in common. One thread at a time enqueues and dequeues.
 *
 * Every operation that fits is accepted, and comes back in its turn: a bad one with its status.
 */
#ifndef MLXK_CRYPTO_QUEUE_H
#define MLXK_CRYPTO_QUEUE_H

#include "drivers/common/locked.h"
#include "drivers/common/ring.h"
#include "drivers/common/stats.h"
#include "drivers/crypto/device.h"

/* Operations that the adapter holds at once. The others wait in the ring. */
#define MLXK_CRYPTO_IN_FLIGHT 128u

struct mlxk_crypto_queue {
	struct mlxk_ring ring;
	struct rte_crypto_op **ops;
	uint64_t era;
	struct mlxk_op_stats stats;
	struct mlxk_crypto_device *device;
	bool half_released; /* A release failed, and must be repeated. */
	rte_spinlock_t lock; /* With qp_lock_en. */
};

/* `*slot` is NULL, or a queue to replace. */
int mlxk_crypto_queue_setup(struct mlxk_crypto_device *device, uint32_t operations, int socket,
			    void **slot);
int mlxk_crypto_queue_release(void **slot);

/* The algorithm's bursts, for a program that enqueues on one lcore and dequeues on another. */
uint16_t mlxk_crypto_enqueue_locked(void *given, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlxk_crypto_dequeue_locked(void *given, struct rte_crypto_op **ops, uint16_t room);

static __rte_always_inline uint16_t mlxk_crypto_accept(struct mlxk_crypto_queue *queue,
						       struct rte_crypto_op **ops, uint16_t offered)
{
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count = RTE_MIN((uint32_t)offered, mlxk_ring_room(ring));
	uint32_t at = ring->head & ring->mask, before_end = RTE_MIN(count, ring->mask + 1 - at);

	/* With nothing to enqueue, dpdk-test-crypto-perf passes no array. */
	if (unlikely(!count))
		return 0;
	memcpy(queue->ops + at, ops, before_end * sizeof(void *));
	if (unlikely(before_end != count))
		memcpy(queue->ops, ops + before_end, (count - before_end) * sizeof(void *));
	ring->head += count;
	queue->stats.enqueued_count += count;
	return count;
}

/* NULL unless the operation has a live session of this device. */
static __rte_always_inline const struct mlxk_crypto_session *
mlxk_crypto_session_of(const struct mlxk_crypto_queue *queue, const struct rte_crypto_op *op)
{
	const struct mlxk_crypto_session *session;

	if (unlikely(op->type != RTE_CRYPTO_OP_TYPE_SYMMETRIC ||
		     op->sess_type != RTE_CRYPTO_OP_WITH_SESSION || !op->sym->session))
		return NULL;
	session = CRYPTODEV_GET_SYM_SESS_PRIV(op->sym->session);
	return likely(session->era == queue->era) ? session : NULL;
}

static __rte_always_inline struct rte_mbuf *mlxk_crypto_target(const struct rte_crypto_sym_op *sym)
{
	return sym->m_dst ? sym->m_dst : sym->m_src;
}

/* A refusal's reason is the operation's status. */
static __rte_always_inline enum rte_crypto_op_status mlxk_crypto_status(struct mlxk_outcome outcome)
{
	if (outcome.fate == MLXK_FATE_DONE)
		return RTE_CRYPTO_OP_STATUS_SUCCESS;
	return outcome.fate == MLXK_FATE_REFUSED ? outcome.reason : RTE_CRYPTO_OP_STATUS_ERROR;
}

#endif
