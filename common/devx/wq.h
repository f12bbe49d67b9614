/* SPDX-License-Identifier: BSD-3-Clause */
/* What send and receive queues share: a ring of WQEs, and the record of how many are posted. */
#ifndef MLXK_DEVX_WQ_H
#define MLXK_DEVX_WQ_H

#include "common/devx/object.h"
#include "common/prm/wqe.h"

/* The record counts in 16 bits, so a full ring of 2^16 would look empty. */
#define MLXK_LOG_MAX_WQ_SIZE 15

struct mlxk_devx_wq {
	struct mlxk_devx_object object;
	void *wqes;
	volatile struct mlxk_wq_record *record;
};

/* Gives `wq` its ring, with `slack` spare bytes after it, and describes that in `context`. */
int mlxk_devx_wq_prepare(struct mlxk_device *dev, unsigned int log_size, unsigned int log_stride,
			 size_t slack, unsigned int access, struct mlxk_devx_ring_batch *batch,
			 struct mlxk_devx_wq *wq, void *context);

#endif
