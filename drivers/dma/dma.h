/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The DMA class. A copy is an RDMA write on a queue pair that is looped back to itself, which
 * every adapter can do; a write has one destination, so a list of them takes one for each.
 * There is one channel, and only the primary process has the device.
 */
#ifndef MLXK_DMA_DMA_H
#define MLXK_DMA_DMA_H

#include <rte_dmadev_pmd.h>

#include "drivers/bus/adapter.h"
#include "drivers/common/ring.h"

#define MLXK_DMA_MAX_PIECES 16

struct mlxk_dma_lists {
	uint16_t sources;
	uint16_t destinations;
	struct rte_dma_sge source[MLXK_DMA_MAX_PIECES];
	struct rte_dma_sge destination[MLXK_DMA_MAX_PIECES];
};

struct mlxk_dma_job {
	uint64_t source;
	uint64_t destination;
	uint32_t length;
	bool fence;
	bool has_lists; /* They are at the same index of `lists`, and the rest is unset. */
};

struct mlxk_dma_channel {
	struct mlxk_ring ring; /* It holds what is submitted. Its keys serve the sources. */
	struct mlxk_mr_cache destination_keys;
	struct mlxk_dma_job *jobs;
	struct mlxk_dma_lists *lists;
	uint32_t enqueued; /* At or after ring.head. */
	uint32_t started_at; /* Programs count jobs from 0 at each start. */
	struct rte_dma_stats stats;
	struct mlxk_adapter *adapter;
};

/* Collects completions, and posts what has been waiting for room. */
void mlxk_dma_advance(struct mlxk_dma_channel *channel);

void mlxk_dma_set_calls(struct rte_dma_fp_object *calls);

#endif
