/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion queues. cq.c has their commands and events; completion.c writes their entries. */
#ifndef SIM_DEVICE_CQ_H
#define SIM_DEVICE_CQ_H

#include "common/prm/cqe.h"
#include "sim/device/caps.h"
#include "sim/device/memory.h"
#include "sim/device/uar.h"

/* The mini-CQE format with L3 and L4 header types, which mini_cqe_res_format_ext selects. */
#define SIM_MINI_CQE_HEADERS 4

/* Rx CQEs that are being collected, to be written as a title CQE and its mini-CQEs. */
struct sim_compressed_run {
	const struct sim_object *rq;
	uint32_t count; /* 0: no run is open. */
	uint32_t limit;
	struct mlxk_cqe title_cqe;
	struct mlxk_mini_cqe mini_cqes[SIM_MAX_COMPRESSED_RUN];
};

struct sim_cq {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(cqc)];
	struct sim_ring ring;
	struct sim_doorbell doorbell;
	uint32_t size;
	uint32_t entry_size;
	uint32_t index_mask; /* The bits in which producer and consumer are compared. */
	uint32_t produced;
	uint32_t consumed; /* As last read from the doorbell record. */
	bool ignores_overrun;
	bool overrun;
	/* Accept a zeroed ring: rdma-core's DevX test does not preset op_own. */
	bool may_start_blank;
	bool armed;
	bool solicited_only;
	uint32_t after_solicited; /* The index after the last solicited or error entry. */
	uint32_t events;
	uint32_t arm_word; /* As last read from the doorbell record. */
	bool compresses;
	unsigned int mini_cqe_format;
	struct sim_compressed_run compressed_run;
};

/* In all three, `cqe` has its opcode in op_own, and zeros in what a card leaves undefined. */
void sim_cq_complete(struct sim_cq *cq, const struct mlxk_cqe *cqe);
void sim_cq_complete_error(struct sim_cq *cq, const struct mlxk_error_cqe *cqe);
/*
 * Does not fill reserved bytes with noise, for a CQE that uses them. Sets the owner bit in `cqe`.
 */
void sim_cq_complete_exactly(struct sim_cq *cq, struct mlxk_cqe *cqe);
/* May add the CQE to a compressed run, which is written later. */
void sim_cq_complete_rx(struct sim_cq *cq, const struct sim_object *rq, const struct mlxk_cqe *cqe);

/* garble.c. The second needs a run of several packets, whose title CQE already has the count. */
void sim_garble_entry(struct sim_adapter *adapter, struct mlxk_cqe *cqe, uint64_t noise);
void sim_garble_compressed_run(struct sim_adapter *adapter, struct sim_compressed_run *run,
			       uint64_t noise);

/* Writes out every open compressed run. None stays open once the lock is released. */
void sim_cqs_close_compressed_runs(struct sim_adapter *adapter);

/* How many CQEs the driver has yet to consume, according to the doorbell record. */
uint32_t sim_cq_backlog(const struct sim_cq *cq);

/* Raises the completion event if the CQ is armed for it. */
void sim_cq_notify(struct sim_cq *cq, bool solicited);

#endif
