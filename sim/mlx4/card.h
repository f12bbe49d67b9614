/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A ConnectX-3's UARs and queues, as the kernel's driver sees them. PDs, MRs and the engine are
 * those of sim/device/, whose adapter.h has the conventions.
 */
#ifndef SIM_MLX4_CARD_H
#define SIM_MLX4_CARD_H

#include <rdma/ib_user_verbs.h>

#include "sim/device/adapter.h"

#define SIM_MLX4_LOG_MAX_QPS 18
#define SIM_MLX4_MAX_SGES 32

/* `page` is the kernel's own mapping of the doorbell page, all zero. */
int sim_mlx4_uar_create(struct sim_adapter *adapter, void *page, struct sim_object **uar);

struct sim_mlx4_cq_shape {
	struct sim_object *uar;
	uint8_t *entries;
	uint32_t count; /* A power of 2. */
	uint32_t entry_bytes;
	void *record;
};

/* It raises the completion event of sim_adapter_subscribe(). */
int sim_mlx4_cq_create(const struct sim_mlx4_cq_shape *shape, struct sim_object **cq);

struct sim_mlx4_wq_shape {
	struct sim_object *cq;
	uint32_t count; /* A power of 2. */
	uint32_t stride;
};

struct sim_mlx4_qp_shape {
	struct sim_object *uar;
	struct sim_object *pd;
	uint8_t *buffer; /* Both rings: first the one with the larger stride, or else the SQ. */
	void *record;
	struct sim_mlx4_wq_shape sq;
	struct sim_mlx4_wq_shape rq;
	bool prefetches;
};

/* Numbered as enum ibv_qp_state. */
enum sim_mlx4_state {
	SIM_MLX4_RESET = 0,
	SIM_MLX4_INIT = 1,
	SIM_MLX4_RTR = 2,
	SIM_MLX4_RTS = 3,
	SIM_MLX4_FAILED = 6,
};

/* What MODIFY_QP sets. The card itself then updates the state and the PSNs. */
struct sim_mlx4_connection {
	enum sim_mlx4_state state;
	int remote_port; /* The function that has the destination GID, or -1. */
	/* The rest is as in verbs. */
	struct ib_uverbs_qp_dest dest;
	uint32_t qp_access_flags;
	uint32_t dest_qp_num;
	uint32_t sq_psn;
	uint32_t rq_psn;
	uint8_t path_mtu;
	uint8_t timeout;
	uint8_t retry_cnt;
	uint8_t rnr_retry;
	uint8_t min_rnr_timer;
	uint8_t max_rd_atomic;
	uint8_t max_dest_rd_atomic;
};

int sim_mlx4_qp_create(const struct sim_mlx4_qp_shape *shape, struct sim_object **qp);
struct sim_mlx4_connection sim_mlx4_qp_query(struct sim_object *qp);
/* The kernel has already checked that the transition is legal. */
int sim_mlx4_qp_modify(struct sim_object *qp, const struct sim_mlx4_connection *connection);

#endif
