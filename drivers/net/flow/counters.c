/* SPDX-License-Identifier: BSD-3-Clause */
/* Hands out the counters of one bulk after another, and takes bulks back into use or frees them. */

#include "drivers/net/flow/counters.h"

#include <stdlib.h>

/* Past this many queries, a sweep reads each bulk only once in a while. */
#define EXACT_QUERIES 64
#define STALE_MS 100

uint64_t mlxk_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000) + now.tv_nsec / 1000000;
}

void mlxk_counters_init(struct mlxk_counter_pool *pool, struct mlxk_resources *resources)
{
	*pool = (struct mlxk_counter_pool){ .resources = resources };
	TAILQ_INIT(&pool->bulks);
}

static int read_bulk(struct mlxk_bulk *bulk)
{
	struct mlxk_devx_flow_count counts[MLXK_FLOW_COUNTER_BULK];
	int err = mlxk_devx_flow_counter_query(&bulk->object, bulk->size, counts);

	if (err)
		return err;
	bulk->read_ms = mlxk_now_ms();
	for (uint32_t i = 0; i < bulk->size; i++) {
		struct mlxk_counter *counter = &bulk->counters[i];

		if (counter->age && counter->now.packets != counts[i].packets)
			counter->age->hit_ms = bulk->read_ms;
		counter->now = counts[i];
	}
	return 0;
}

static int create_bulk(struct mlxk_counter_pool *pool, uint32_t size, struct mlxk_bulk **result)
{
	struct mlxk_bulk *bulk = calloc(1, sizeof(*bulk) + size * sizeof(*bulk->counters));
	int err = bulk ? mlxk_devx_flow_counter_create(pool->resources->port->dev, size,
						       &bulk->object) :
			 -ENOMEM;

	if (err) {
		free(bulk);
		return err;
	}
	bulk->size = size;
	bulk->poll = pool->poll;
	TAILQ_INSERT_TAIL(&pool->bulks, bulk, link);
	*result = bulk;
	return 0;
}

static void destroy_bulk(struct mlxk_counter_pool *pool, struct mlxk_bulk *bulk)
{
	for (uint32_t i = 0; i < bulk->size; i++)
		mlxk_destroy_handle(pool->resources, MLXK_DR_ACTION, bulk->counters[i].dr_action);
	mlxk_destroy_or_defer(pool->resources, &bulk->object);
	if (bulk->reusable)
		LIST_REMOVE(bulk, reusable_link);
	if (bulk == pool->current)
		pool->current = NULL;
	TAILQ_REMOVE(&pool->bulks, bulk, link);
	free(bulk);
}

/* A free counter stands still only once its last rule has left the adapter. */
static int next_bulk(struct mlxk_counter_pool *pool)
{
	struct mlxk_bulk *bulk = LIST_FIRST(&pool->reusable);
	int err;

	if (!bulk || !TAILQ_EMPTY(&pool->resources->deferred))
		return create_bulk(pool, MLXK_FLOW_COUNTER_BULK, &pool->current);
	err = mlxk_resources_sync(pool->resources) ?: read_bulk(bulk);
	if (err)
		return err;
	for (uint32_t i = 0; i < bulk->size; i++)
		bulk->counters[i].dirty = false;
	LIST_REMOVE(bulk, reusable_link);
	bulk->reusable = false;
	pool->current = bulk;
	return 0;
}

/* Leaves the cursor just past a counter that is free and stands still. */
static int advance(struct mlxk_counter_pool *pool)
{
	for (;;) {
		int err;

		while (pool->current && pool->cursor < pool->current->size) {
			const struct mlxk_counter *at = &pool->current->counters[pool->cursor++];

			if (!at->users && !at->dirty)
				return 0;
		}
		err = next_bulk(pool);
		if (err)
			return err;
		pool->cursor = 0;
	}
}

static void end_sweep(struct mlxk_counter_pool *pool)
{
	pool->sweep = (pool->sweep + 1) & INT32_MAX;
	pool->sweep_length = 0;
}

int mlxk_counter_get(struct mlxk_counter_pool *pool, bool in_bulk, struct mlxk_counter **result)
{
	struct mlxk_counter *counter;
	struct mlxk_bulk *bulk = NULL;
	int err;

	in_bulk &= pool->resources->port->caps.flow.counter_bulks;
	err = in_bulk ? advance(pool) : create_bulk(pool, 1, &bulk);
	if (err)
		return err;
	bulk = in_bulk ? pool->current : bulk;
	counter = &bulk->counters[in_bulk ? pool->cursor - 1 : 0];
	counter->bulk = bulk;
	counter->at_reset = counter->now;
	counter->users = 1;
	bulk->used++;
	pool->used++;
	end_sweep(pool);
	*result = counter;
	return 0;
}

void mlxk_counter_put(struct mlxk_counter_pool *pool, struct mlxk_counter *counter)
{
	struct mlxk_bulk *bulk = counter->bulk, *next;

	if (--counter->users)
		return;
	bulk->watched -= counter->age != NULL;
	counter->age = NULL;
	counter->dirty = true;
	end_sweep(pool);
	if (!--bulk->used && bulk != pool->current) {
		destroy_bulk(pool, bulk);
	} else if (!bulk->reusable && bulk->used <= bulk->size / 4 * 3) {
		LIST_INSERT_HEAD(&pool->reusable, bulk, reusable_link);
		bulk->reusable = true;
	}
	if (--pool->used)
		return;
	RTE_TAILQ_FOREACH_SAFE (bulk, &pool->bulks, link, next)
		destroy_bulk(pool, bulk);
}

/* A reset only moves the base, so no frame is lost between reading and clearing. */
int mlxk_counter_query(struct mlxk_counter_pool *pool, struct mlxk_counter *counter,
		       struct rte_flow_query_count *result)
{
	struct mlxk_bulk *bulk = counter->bulk;

	if (counter->sweep == pool->sweep)
		end_sweep(pool);
	counter->sweep = pool->sweep;
	if (++pool->sweep_length <= EXACT_QUERIES || bulk->sweep != pool->sweep ||
	    mlxk_now_ms() - bulk->read_ms > STALE_MS) {
		int err = read_bulk(bulk);

		if (err)
			return err;
		bulk->sweep = pool->sweep;
	}
	result->hits_set = 1;
	result->bytes_set = 1;
	result->hits = counter->now.packets - counter->at_reset.packets;
	result->bytes = counter->now.bytes - counter->at_reset.bytes;
	if (result->reset)
		counter->at_reset = counter->now;
	return 0;
}

/* The list is turned like a wheel, so that bulks may come and go between calls. */
int mlxk_counters_poll(struct mlxk_counter_pool *pool)
{
	struct mlxk_bulk *bulk;

	while ((bulk = TAILQ_FIRST(&pool->bulks)) && bulk->poll != pool->poll) {
		bulk->poll = pool->poll;
		TAILQ_REMOVE(&pool->bulks, bulk, link);
		TAILQ_INSERT_TAIL(&pool->bulks, bulk, link);
		if (bulk->watched)
			return read_bulk(bulk) ?: 1;
	}
	return 0;
}
