/* SPDX-License-Identifier: BSD-3-Clause */
/* The counts of a crypto or compress queue. No enqueue fails: a bad operation comes back. */
#ifndef MLXK_COMMON_STATS_H
#define MLXK_COMMON_STATS_H

#include <string.h>

#include <rte_common.h>

struct mlxk_op_stats {
	uint64_t enqueued_count;
	uint64_t dequeued_count;
	uint64_t dequeue_err_count;
};

/* Each queue that is set up has its counts `offset` bytes in. */
static inline struct mlxk_op_stats mlxk_op_stats_sum(void *const *queues, uint16_t count,
						     size_t offset)
{
	struct mlxk_op_stats sum = { 0 };

	for (uint16_t i = 0; i < count; i++) {
		const struct mlxk_op_stats *own;

		if (!queues[i])
			continue;
		own = RTE_PTR_ADD(queues[i], offset);
		sum.enqueued_count += own->enqueued_count;
		sum.dequeued_count += own->dequeued_count;
		sum.dequeue_err_count += own->dequeue_err_count;
	}
	return sum;
}

static inline void mlxk_op_stats_reset(void *const *queues, uint16_t count, size_t offset)
{
	for (uint16_t i = 0; i < count; i++)
		if (queues[i])
			memset(RTE_PTR_ADD(queues[i], offset), 0, sizeof(struct mlxk_op_stats));
}

#endif
