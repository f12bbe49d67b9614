/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion queues. cq.c has their commands and events; completion.c writes their entries. */
#ifndef MLXK_SIM_DEVICE_CQ_H
#define MLXK_SIM_DEVICE_CQ_H

#include "common/prm/cqe.h"
#include "sim/device/caps.h"
#include "sim/device/memory.h"
#include "sim/device/uar.h"

/* The format that mini_cqe_res_format_ext selects. */
#define SIM_MINI_HEADERS 4

/* Receive completions that are held back to be written as one. */
struct sim_session {
	const struct mlxk_object *rq;
	uint32_t count; /* 0: none is open. */
	uint32_t limit;
	struct mlxk_cqe title;
	struct mlxk_mini_cqe minis[SIM_MAX_SESSION];
};

struct sim_cq {
	struct mlxk_object object;
	uint8_t context[MLXK_SIZE(cqc)];
	struct sim_ring ring;
	struct sim_bell bell;
	uint32_t size;
	uint32_t entry_size;
	uint32_t index_mask; /* The bits in which producer and consumer are compared. */
	uint32_t produced;
	uint32_t consumed; /* As last read from the record. */
	bool ignores_overrun;
	bool overrun;
	bool may_start_blank; /* rdma-core's DevX test knows an unwritten entry by its zeros. */
	bool armed;
	bool solicited_only;
	uint32_t after_solicited; /* The index after the last solicited or error entry. */
	uint32_t events;
	uint32_t arm_word; /* As last read from the record. */
	bool compresses;
	unsigned int mini_format;
	struct sim_session session;
};

/* In all three, `cqe` has its opcode in op_own, and zeros in what a card leaves undefined. */
void sim_cq_complete(struct sim_cq *cq, const struct mlxk_cqe *cqe);
void sim_cq_complete_error(struct sim_cq *cq, const struct mlxk_error_cqe *cqe);
/* Adds no noise, for an entry that uses those bytes. It sets the owner bit in `cqe`. */
void sim_cq_complete_exactly(struct sim_cq *cq, struct mlxk_cqe *cqe);
/* May hold the completion back for a session. */
void sim_cq_complete_rx(struct sim_cq *cq, const struct mlxk_object *rq,
			const struct mlxk_cqe *cqe);

/* garble.c. The second takes a session of several packets, once its title has their number. */
void sim_garble_entry(struct sim_adapter *adapter, struct mlxk_cqe *cqe, uint64_t noise);
void sim_garble_session(struct sim_adapter *adapter, struct sim_session *session, uint64_t noise);

/* Writes out what is held back. No session stays open once the lock is released. */
void sim_cqs_close_sessions(struct sim_adapter *adapter);

/* How many completions the driver has yet to release, by its record. */
uint32_t sim_cq_backlog(const struct sim_cq *cq);

/* Raises the completion event if the CQ is armed for it. */
void sim_cq_notify(struct sim_cq *cq, bool solicited);

#endif
