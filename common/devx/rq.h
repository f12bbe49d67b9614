/* SPDX-License-Identifier: BSD-3-Clause */
/* An Ethernet receive queue. It starts in reset; from error, the only way leads through reset. */
#ifndef MLXK_DEVX_RQ_H
#define MLXK_DEVX_RQ_H

#include "common/devx/wq.h"

struct mlxk_devx_rq_attr {
	unsigned int log_wqes;
	unsigned int log_segments; /* In each WQE. A striding WQE counts as two. */
	unsigned int log_strides; /* In each WQE; 0 for one packet in each. */
	unsigned int log_stride_bytes;
	uint32_t cqn;
	uint32_t counter_set;
	bool strip_vlan;
	bool keep_fcs;
	struct mlxk_devx_ring_batch *batch; /* Or NULL. */
};

int mlxk_devx_rq_create(struct mlxk_device *dev, const struct mlxk_devx_rq_attr *attr,
			struct mlxk_devx_wq *rq);

/* From reset. Post WQEs only afterwards. */
int mlxk_devx_rq_start(const struct mlxk_devx_wq *rq);

/* From any state. The adapter then fills no more buffers, and will start again at WQE 0. */
int mlxk_devx_rq_reset(const struct mlxk_devx_wq *rq);

/* -ENETDOWN, which is not logged, unless it is ready. */
int mlxk_devx_rq_strip_vlan(const struct mlxk_devx_wq *rq, bool strip);

/* A set of counters that RQs share. It counts the frames that found no buffer, in 32 bits. */
int mlxk_devx_counter_set_create(struct mlxk_device *dev, struct mlxk_devx_object *set);
int mlxk_devx_counter_set_missed(const struct mlxk_devx_object *set, uint32_t *missed);

#endif
