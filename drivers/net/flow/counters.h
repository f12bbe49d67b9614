/* SPDX-License-Identifier: BSD-3-Clause */
/* Flow counters, which come and are read in bulks, and the ages that watch them. */
#ifndef MLXK_NET_FLOW_COUNTERS_H
#define MLXK_NET_FLOW_COUNTERS_H

#include <rte_flow.h>

#include "drivers/net/flow/resources.h"

/* It runs out once none of its counters has moved for `timeout_s`. */
struct mlxk_age {
	TAILQ_ENTRY(mlxk_age) link;
	void *context;
	uint64_t hit_ms;
	uint32_t users;
	uint32_t timeout_s : 24;
	uint32_t aged : 1;
};

struct mlxk_counter {
	struct mlxk_bulk *bulk;
	struct mlx5dv_dr_action *dr_action; /* Made at first need. */
	struct mlxk_age *age;
	struct mlxk_devx_flow_count now, at_reset;
	uint32_t users;
	uint32_t dirty : 1; /* Its last rule may have counted since `now` was read. */
	uint32_t sweep : 31; /* The last that has queried it. */
};

struct mlxk_bulk {
	struct mlxk_devx_object object;
	TAILQ_ENTRY(mlxk_bulk) link;
	LIST_ENTRY(mlxk_bulk) reusable_link;
	bool reusable;
	uint32_t size, used, watched;
	uint32_t sweep, poll; /* The last of each that has read it. */
	uint64_t read_ms;
	struct mlxk_counter counters[];
};

struct mlxk_counter_pool {
	struct mlxk_resources *resources;
	TAILQ_HEAD(, mlxk_bulk) bulks;
	LIST_HEAD(, mlxk_bulk) reusable; /* A quarter of each has been free. */
	struct mlxk_bulk *current;
	uint32_t cursor; /* No counter of `current` before this one can be handed out. */
	uint32_t used;
	uint32_t sweep, sweep_length; /* Queries in a row, each of another counter. */
	uint32_t poll;
	uint64_t poll_ms; /* When it began. 0 if it failed. */
};

uint64_t mlxk_now_ms(void);

void mlxk_counters_init(struct mlxk_counter_pool *pool, struct mlxk_resources *resources);

/* It starts at zero. Unless `in_bulk`, it is a firmware object of its own. */
int mlxk_counter_get(struct mlxk_counter_pool *pool, bool in_bulk, struct mlxk_counter **result);
void mlxk_counter_put(struct mlxk_counter_pool *pool, struct mlxk_counter *counter);
int mlxk_counter_query(struct mlxk_counter_pool *pool, struct mlxk_counter *counter,
		       struct rte_flow_query_count *result);

static inline uint32_t mlxk_counter_offset(const struct mlxk_counter *counter)
{
	return counter - counter->bulk->counters;
}

/* Until the counter is put. */
static inline void mlxk_counter_watch(struct mlxk_counter *counter, struct mlxk_age *age)
{
	counter->age = age;
	counter->bulk->watched++;
}

/* Reads one more watched bulk for `pool->poll`. Returns 0 once all have been read. */
int mlxk_counters_poll(struct mlxk_counter_pool *pool);

#endif
