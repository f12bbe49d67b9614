/* SPDX-License-Identifier: BSD-3-Clause */
/* What verbs CQs and queue pairs share. They are made of the same commands as DevX's. */
#ifndef SIM_KERNEL_RDMA_VERBS_H
#define SIM_KERNEL_RDMA_VERBS_H

#include "common/prm/offload.h"
#include "sim/kernel/uverbs.h"

extern const struct sim_handle_type sim_cq_type;
extern const struct sim_handle_type sim_qp_type;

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

/* What the kernel keeps of a queue pair. Its state is the one that verbs last set or queried. */
struct sim_verbs_qp {
	uint8_t state;
	bool signals_all;
	uint8_t max_dest_rd_atomic;
	uint32_t access;
	uint32_t max_recv_wr;
	uint32_t max_recv_sge;
};

/* channel.c: how one CQ's events reach its completion channel. */
struct sim_notifier;

int sim_notifier_start(const struct sim_call *call, int fd, struct sim_object *cq,
		       uint64_t user_handle, struct sim_notifier **notifier);
/* Discards the events that were not read, and returns how many were read. */
uint32_t sim_notifier_end(struct sim_notifier *notifier);

#endif
