/* SPDX-License-Identifier: BSD-3-Clause */
/* Allocates the ring of a send or receive queue. */

#include "common/devx/wq.h"

#include <errno.h>
#include <unistd.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/log.h"

int mlxk_devx_wq_prepare(struct mlxk_device *dev, unsigned int log_size, unsigned int log_stride,
			 size_t slack, unsigned int access, struct mlxk_devx_ring_batch *batch,
			 struct mlxk_devx_wq *wq, void *context)
{
	unsigned int log_max = RTE_MIN(dev->caps.log_max_wq_size, MLXK_LOG_MAX_WQ_SIZE);
	struct mlxk_devx_umem *ring = &wq->object.ring;
	uint64_t record_offset;
	int err;

	*wq = (struct mlxk_devx_wq){ 0 };
	if (log_size > log_max)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "a queue of 2^%u entries is past the adapter's limit of 2^%u",
				 log_size, log_max);
	err = mlxk_devx_umem_create_ring(dev, (UINT64_C(1) << (log_size + log_stride)) + slack,
					 access, batch, ring, &record_offset);
	if (err)
		return err;
	wq->wqes = ring->start;
	wq->record = RTE_PTR_ADD(ring->start, record_offset);

	MLXK_SET(wq, context, pd, dev->pdn);
	MLXK_SET(wq, context, log_wq_sz, log_size);
	MLXK_SET(wq, context, log_wq_stride, log_stride);
	MLXK_SET(wq, context, log_wq_pg_sz,
		 rte_log2_u64(sysconf(_SC_PAGESIZE)) - MLXK_LOG_ADAPTER_PAGE);
	MLXK_SET(wq, context, wq_umem_valid, 1);
	MLXK_SET(wq, context, wq_umem_id, ring->id);
	MLXK_SET(wq, context, wq_umem_offset, ring->offset);
	MLXK_SET(wq, context, dbr_umem_valid, 1);
	MLXK_SET(wq, context, dbr_umem_id, ring->id);
	MLXK_SET(wq, context, dbr_addr, ring->offset + record_offset);
	return 0;
}
