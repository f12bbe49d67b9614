/* SPDX-License-Identifier: BSD-3-Clause */
/* What verbs CQs and queue pairs share. They are made of the same commands as DevX's. */
#ifndef SIM_KERNEL_RDMA_VERBS_H
#define SIM_KERNEL_RDMA_VERBS_H

#include "common/prm/offload.h"
#include "sim/device/rdma/adapter.h"
#include "sim/kernel/uverbs.h"
#include "sim/layout/layout.h"

extern const struct sim_handle_type sim_cq_type;
extern const struct sim_handle_type sim_qp_type;
extern const struct sim_handle_type sim_srq_type;
extern const struct sim_handle_type sim_wq_type;
extern const struct sim_handle_type sim_indirection_table_type;

/* A queue's entries and doorbell record, each as the umem that a command names. */
struct sim_pinned {
	struct sim_object *entries;
	struct sim_object *record;
};

int sim_pin(const struct sim_call *call, uint64_t entries, uint64_t size, uint64_t record,
	    struct sim_pinned *pinned);
/* Drops the caller's references. A queue that was created with the umems keeps them. */
void sim_unpin(const struct sim_pinned *pinned);

/* Writes the command's header and runs it. A refusal gives the errno that Linux makes of it. */
int sim_verbs_command(const struct sim_call *call, uint16_t opcode, void *in, size_t in_size,
		      void *out, size_t out_size, struct sim_object **created);

/* wq.c: the RQs and SQs behind WQs and raw-packet queue pairs. */
struct sim_verbs_ring {
	uint64_t entries;
	uint64_t record;
	uint32_t count;
	uint32_t log_stride;
	uint32_t pdn;
	const struct sim_handle *cq;
	uint32_t user_index;
};

/* Pins the ring, and describes it in a `wq` structure. */
int sim_verbs_pin_ring(const struct sim_call *call, const struct sim_verbs_ring *ring, uint8_t *wq,
		       struct sim_pinned *pinned);
int sim_verbs_make_rq(const struct sim_call *call, const struct sim_verbs_ring *ring,
		      struct sim_object **rq);
/* These take an RQ or an SQ, and firmware's states. */
int sim_verbs_queue_state(const struct sim_call *call, const struct sim_object *queue,
			  unsigned int *state);
int sim_verbs_change_queue(const struct sim_call *call, const struct sim_object *queue,
			   unsigned int to);

static inline uint32_t sim_id_of(const struct sim_call *call, uint16_t attribute)
{
	return sim_object_id(sim_handle_of(call, attribute)->object);
}

static inline unsigned int sim_log2_up(unsigned int count)
{
	return count > 1 ? 32 - __builtin_clz(count - 1) : 0;
}

/* cq.c: the format of a queue that completes on that CQ. */
enum mlxk_timestamp_format sim_verbs_ts_format(const struct sim_handle *cq);

/* The objects of a raw-packet queue pair. All are NULL in any other; so is an absent side's. */
struct sim_raw_qp {
	struct sim_object *td;
	struct sim_object *tis;
	struct sim_object *sq;
	struct sim_object *rq;
	struct sim_object *tir;
	struct sim_object *to_vport; /* In switchdev mode, the FDB rule for its SQ. */
};

/* rss.c: fills in the TIR of the queue pair that the call creates over an indirection table. */
int sim_rss_describe_tir(const struct sim_call *call, uint8_t *tirc);

/* raw_qp.c. Its states are those of verbs. One that hashes has only a TIR. */
int sim_raw_qp_make_rss(const struct sim_call *call, struct sim_raw_qp *raw,
			struct mlx5_ib_create_qp_resp *response);
int sim_raw_qp_make(const struct sim_call *call, const struct mlx5_ib_create_qp *request,
		    struct sim_raw_qp *raw, struct mlx5_ib_create_qp_resp *response);
void sim_raw_qp_release(struct sim_raw_qp *raw);
int sim_raw_qp_set_port(const struct sim_call *call, struct sim_raw_qp *raw, unsigned int number);
int sim_raw_qp_change(const struct sim_call *call, const struct sim_raw_qp *raw, uint8_t to);
/* Makes `state` the error state if a queue has failed. */
int sim_raw_qp_query(const struct sim_call *call, const struct sim_raw_qp *raw, uint8_t *state);

/* What the kernel keeps of a queue pair. Its state is the one that verbs last set or queried. */
struct sim_verbs_qp {
	uint8_t state;
	bool signals_all;
	bool is_ud;
	uint8_t max_dest_rd_atomic;
	uint32_t access;
	uint32_t max_recv_wr;
	uint32_t max_recv_sge;
	struct sim_raw_qp raw;
};

/* channel.c: how one CQ's events reach its completion channel. */
struct sim_notifier;

int sim_notifier_start(const struct sim_call *call, int fd, struct sim_object *cq,
		       uint64_t user_handle, struct sim_notifier **notifier);
/* Discards the events that were not read, and returns how many were read. */
uint32_t sim_notifier_end(struct sim_notifier *notifier);

#endif
