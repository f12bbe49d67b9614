/* SPDX-License-Identifier: BSD-3-Clause */
/* What send and receive queues share: the ring, the CQ, the states and the error completions. */
#ifndef SIM_DEVICE_WQ_H
#define SIM_DEVICE_WQ_H

#include "common/prm/wqe.h"
#include "sim/device/cq.h"

/* In a queue's events. */
#define SIM_QUEUE_KIND_RQ 1
#define SIM_QUEUE_KIND_SQ 2

struct sim_wq {
	struct sim_object object;
	struct sim_ring ring;
	struct sim_window window;
	struct sim_cq *cq;
	enum mlxk_queue_state state;
	uint32_t size; /* In WQEBBs on an SQ and in WQEs on an RQ, as are `posted` and `done`. */
	unsigned int log_stride;
	uint16_t posted;
	uint16_t done;
	uint32_t user_index; /* Big-endian. */
	bool real_time;
	bool flushes;
};

/* The fields that an sqc and an rqc both have. */
struct sim_wq_settings {
	const uint8_t *wq;
	unsigned int state;
	uint32_t cqn;
	uint32_t user_index;
	unsigned int ts_format;
	bool flushes;
	unsigned int right;
};

#define SIM_WQ_SETTINGS(type, context, access)                                               \
	(struct sim_wq_settings)                                                             \
	{                                                                                    \
		.wq = MLXK_ADDR(type, context, wq), .state = MLXK_GET(type, context, state), \
		.cqn = MLXK_GET(type, context, cqn),                                         \
		.user_index = MLXK_GET(type, context, user_index),                           \
		.ts_format = MLXK_GET(type, context, ts_format),                             \
		.flushes = MLXK_GET(type, context, flush_in_error_en), .right = (access),    \
	}

int sim_wq_init(struct sim_command *command, struct sim_wq *wq, struct sim_wq_settings settings);
/* Finds the ring and the record that a WQ context names. */
int sim_wq_bind_ring(struct sim_command *command, const uint8_t *context, struct sim_ring *ring);
int sim_wq_set_timestamps(struct sim_command *command, struct sim_wq *wq, unsigned int format);

/* Refuses unless the queue is in the state `from` and may go to `to`. */
int sim_wq_check_change(struct sim_command *command, const struct sim_wq *wq, unsigned int from,
			unsigned int to);
void sim_wq_enter(struct sim_wq *wq, enum mlxk_queue_state state);

/* Writes hw_counter and sw_counter into a WQ context. */
void sim_wq_refresh(const struct sim_wq *wq, uint8_t *context);

/* Completes the WQE at `done` with an error. */
void sim_wq_complete_error(struct sim_wq *wq, enum mlxk_cqe_syndrome syndrome, uint8_t wqe_opcode);
/* Moves the queue to the error state after a failed WQE, and raises the WQ error event. */
void sim_wq_fail(struct sim_wq *wq);

static inline uint8_t *sim_wq_entry(const struct sim_wq *wq, uint16_t index)
{
	return wq->ring.entries + ((size_t)(index & (wq->size - 1)) << wq->log_stride);
}

static inline struct mlxk_wq_record *sim_wq_record(const struct sim_wq *wq)
{
	return wq->ring.record;
}

#endif
