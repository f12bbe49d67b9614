/* SPDX-License-Identifier: BSD-3-Clause */
/* A completion queue's fields, for its queue pairs and for rings. */
#ifndef MLXK_OFFLOAD_CQ_H
#define MLXK_OFFLOAD_CQ_H

#include <time.h>

#include <mlxk/cq.h>

#include "common/devx/queue.h"
#include "common/offload/post.h"

#define MLXK_CQ_BUCKETS 64

struct mlxk_channel {
	struct mlxk_device *dev;
	struct ibv_comp_channel *verbs;
	int fd;
	unsigned int queues;
};

struct mlxk_cq {
	uint8_t *first; /* In a 128-byte entry, the second half. */
	uint32_t consumer;
	uint32_t count;
	uint32_t entry_bytes;
	volatile struct mlxk_cq_record *record;
	struct mlxk_qp *buckets[MLXK_CQ_BUCKETS]; /* By the low bits of their numbers. */

	struct mlxk_device *dev;
	struct ibv_cq *verbs;
	struct mlxk_channel *channel;
	void *context;
	void *uar;
	uint32_t number;
	uint32_t events;
	uint32_t depth;
	uint32_t taken; /* By queue pairs. */
	bool of_ring; /* After a removal, its ring fails the operations: see ring.h. */
	/* If set, it gets `context` and each signature error, which is then no completion. */
	void (*on_signature_error)(void *context, const struct mlxk_sigerr_cqe *cqe);
	uint32_t idle_at; /* `consumer`, when `ask_at_ms` was set. */
	uint64_t ask_at_ms; /* When to ask the kernel why nothing completes. */
};

static __rte_always_inline struct mlxk_cqe *mlxk_cq_entry(const struct mlxk_cq *cq, uint32_t index)
{
	return (struct mlxk_cqe *)(cq->first + (size_t)(index & (cq->count - 1)) * cq->entry_bytes);
}

static __rte_always_inline unsigned int mlxk_cq_lap(const struct mlxk_cq *cq, uint32_t index)
{
	return !!(index & cq->count);
}

static inline uint64_t mlxk_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void mlxk_cq_attach(struct mlxk_cq *cq, struct mlxk_qp *qp);
void mlxk_cq_detach(struct mlxk_cq *cq, struct mlxk_qp *qp);

/* For a poll that found nothing: now and then asks the kernel whether the adapter has gone. */
void mlxk_cq_check_removal_if_idle(struct mlxk_cq *cq);

/* Removes the waiting completions of a queue pair that makes no more. */
void mlxk_cq_purge(struct mlxk_cq *cq, const struct mlxk_qp *qp);

#endif
