/* SPDX-License-Identifier: BSD-3-Clause */
/* An Ethernet send queue. It starts in reset; from error, the only way leads through reset. */
#ifndef MLXK_DEVX_SQ_H
#define MLXK_DEVX_SQ_H

#include "common/devx/wq.h"

/* The longest WQE may be written straight past the ring's end, and its tail then moved. */
#define MLXK_SQ_SLACK_BYTES ((size_t)MLXK_ETH_WQE_MAX_SEGS * MLXK_SEG_BYTES)

struct mlxk_devx_sq_attr {
	unsigned int log_blocks;
	uint32_t cqn;
	uint32_t tisn;
	uint32_t uar_page;
	bool multi_packet;
	bool software_parser;
	struct mlxk_devx_ring_batch *batch; /* Or NULL. */
};

int mlxk_devx_sq_create(struct mlxk_device *dev, const struct mlxk_devx_sq_attr *attr,
			struct mlxk_devx_wq *sq);

/* From reset. */
int mlxk_devx_sq_start(const struct mlxk_devx_wq *sq);

/* From any state. The adapter then reads no more WQEs, and will start again at block 0. */
int mlxk_devx_sq_reset(const struct mlxk_devx_wq *sq);

#endif
