/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the ConnectX-3's model share. They run under the adapter's lock. */
#ifndef SIM_MLX4_QUEUE_H
#define SIM_MLX4_QUEUE_H

#include "sim/device/memory.h"
#include "sim/mlx4/card.h"
#include "sim/mlx4/layout.h"

/* What a CQ and a queue pair start with. */
struct sim_mlx4_queue {
	struct sim_object object;
	struct sim_object *uar;
	struct sim_pages ring;
	struct sim_pages record;
};

struct sim_mlx4_cq {
	struct sim_mlx4_queue queue;
	uint32_t count;
	uint32_t entry_bytes;
	uint32_t produced;
	uint32_t after_solicited; /* The index after the last solicited or error entry. */
	uint32_t arm_word; /* The last one acted on. */
	uint32_t command; /* 0 while it is not armed. */
	uint32_t events;
	bool overrun;
};

struct sim_mlx4_wq {
	struct sim_mlx4_cq *cq;
	uint8_t *entries;
	uint32_t count;
	uint32_t stride;
	uint32_t next;
};

struct sim_mlx4_qp {
	struct sim_mlx4_queue queue;
	const struct sim_object *pd;
	struct sim_mlx4_wq sq;
	struct sim_mlx4_wq rq;
	struct sim_mlx4_connection connection;
	bool prefetches;
	bool rung; /* A doorbell has made the card look for send WQEs. */
};

/* uar.c. A queue holds a reference to its UAR, and tracks whether its memory gets unmapped. */
void sim_mlx4_queue_bind(struct sim_mlx4_queue *queue, struct sim_object *uar, void *ring,
			 uint64_t ring_bytes, void *record, uint64_t record_bytes);
void sim_mlx4_queue_unbind(struct sim_object *object);
unsigned int sim_mlx4_uar_poll(struct sim_object *uar);

/* An unmapped queue is skipped without a report: a program may exit with its queues running. */
static inline bool sim_mlx4_is_mapped(const struct sim_mlx4_queue *queue)
{
	return !queue->ring.lost_end && !queue->record.lost_end;
}

static inline uint8_t *sim_mlx4_wqe(const struct sim_mlx4_wq *wq, uint32_t index)
{
	return wq->entries + (size_t)(index & (wq->count - 1)) * wq->stride;
}

/* cq.c. `word` is the arm word that the doorbell stands for, or NULL if it names another CQ. */
void sim_mlx4_cq_rung(struct sim_mlx4_cq *cq, const uint32_t *word);
void sim_mlx4_cq_complete(struct sim_mlx4_cq *cq, struct sim_mlx4_cqe *cqe, bool solicited);

/* qp.c. Completes the queue's next WQE. It fills in the QP number, the index and the send bit. */
void sim_mlx4_complete(struct sim_mlx4_qp *qp, struct sim_mlx4_wq *wq, struct sim_mlx4_cqe cqe,
		       bool solicited);
/* The same with an error, which puts the queue pair in the error state. */
void sim_mlx4_fail(struct sim_mlx4_qp *qp, struct sim_mlx4_wq *wq, enum sim_mlx4_syndrome syndrome);
bool sim_mlx4_has_receive(struct sim_mlx4_qp *qp);

/* transfer.c. Carries out the next send WQE. False if it has to wait for the other side. */
bool sim_mlx4_transfer(struct sim_mlx4_qp *qp);

#endif
