/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps each device's MRs, and publishes them as its MR table. */

#include "common/mr/registry.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#include <rte_bitops.h>

#include "common/core/diagnosis.h"

#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/*
 * The remote rights let an MR be the far side of a loopback read or write. They open
 * nothing to the network: every queue pair of the domain is connected to itself.
 */
#define ACCESS                                                                    \
	(MLXK_GLUE_LOCAL_WRITE | MLXK_GLUE_REMOTE_READ | MLXK_GLUE_REMOTE_WRITE | \
	 MLXK_GLUE_RELAXED_ORDERING)

/* Few MRs serve a large heap, yet freed pages do not stay pinned for long. */
#define MAX_WINDOW ((size_t)64 << 20)

struct region {
	struct mlxk_glue_mr mr;
	struct mlxk_mr_request request;
	uint32_t stamp;
	unsigned int pieces;
	SLIST_ENTRY(region) link;
};

/* A part of a region that is still the memory that was registered. Pieces may overlap. */
struct piece {
	uintptr_t start;
	uintptr_t end;
	struct region *region;
};

struct mlxk_mr_registry {
	LIST_ENTRY(mlxk_mr_registry) link;
	struct mlxk_device *dev;
	struct mlxk_mr_table *table;
	uint32_t failures; /* Since a range was last added. */
	SLIST_HEAD(, region) unused; /* They have no piece left, and are yet to be deregistered. */
	unsigned int count; /* Cuts can take it past MLXK_MR_MAX_RANGES. */
	unsigned int capacity;
	struct piece *pieces;
};

/* EAL's memory events take this lock, so nothing may call rte_malloc while holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mlxk_mr_registry) registries;
/* Of all devices, since RLIMIT_MEMLOCK applies to the whole process. */
static uint64_t pinned_bytes;

/* By start, and the longer first. */
static int compare(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end < b->end) - (a->end > b->end);
}

static void publish(struct mlxk_mr_registry *registry)
{
	struct mlxk_mr_table *table = registry->table;
	uintptr_t reach = 0;
	uint32_t count = 0;

	qsort(registry->pieces, registry->count, sizeof(struct piece), compare);
	STORE(table->version, table->version + 1);
	__atomic_thread_fence(__ATOMIC_RELEASE); /* The odd version, before any range. */
	for (unsigned int i = 0; i < registry->count && count < MLXK_MR_MAX_RANGES; i++) {
		const struct piece *piece = &registry->pieces[i];
		const struct region *region = piece->region;

		if (piece->end <= reach)
			continue;
		reach = piece->end;
		STORE(table->ranges[count].start, piece->start);
		STORE(table->ranges[count].end, piece->end);
		STORE(table->ranges[count].lkey, rte_cpu_to_be_32(region->mr.lkey));
		STORE(table->ranges[count].stamp,
		      region->stamp |
			      (region->request.check_each_burst ? MLXK_MR_CHECK_EACH_BURST : 0));
		STORE(table->ranges[count].stamp_at, region->request.stamp_at);
		count++;
	}
	STORE(table->count, count);
	__atomic_store_n(&table->version, table->version + 1, __ATOMIC_RELEASE);
}

/* If the firmware refuses to deregister an MR, each later call retries, until the `last`. */
static void deregister_unused(struct mlxk_mr_registry *registry, bool last)
{
	struct region **at = &SLIST_FIRST(&registry->unused), *region;
	struct mlxk_device *dev = registry->dev;

	while ((region = *at)) {
		int err = dev->glue->mr_deregister(region->mr.handle);

		if (err && !mlxk_dev_has_gone(dev)) {
			if (!last) {
				at = &SLIST_NEXT(region, link);
				continue;
			}
			MLXK_LOG(WARNING, dev->name,
				 "an MR stays pinned until the device closes (%s)", strerror(-err));
		}
		pinned_bytes -= region->request.end - region->request.start;
		*at = SLIST_NEXT(region, link);
		free(region);
	}
}

/* Moves the last piece into its place. The caller goes on to commit(). */
static void drop_piece(struct mlxk_mr_registry *registry, struct piece *piece)
{
	struct region *region = piece->region;

	*piece = registry->pieces[--registry->count];
	if (!--region->pieces)
		SLIST_INSERT_HEAD(&registry->unused, region, link);
}

/* The table first, so that no reader finds a deregistered lkey. */
static void commit(struct mlxk_mr_registry *registry)
{
	publish(registry);
	deregister_unused(registry, false);
}

/* On every device, drops the MRs of `owner` unless that is NULL, and those with a zeroed stamp. */
static void drop_all(const void *owner)
{
	struct mlxk_mr_registry *registry;

	LIST_FOREACH (registry, &registries, link) {
		unsigned int before = registry->count;

		for (unsigned int i = before; i-- > 0;) {
			const struct region *region = registry->pieces[i].region;

			if ((owner && region->request.owner == owner) ||
			    (region->stamp && *region->request.stamp_at != region->stamp))
				drop_piece(registry, &registry->pieces[i]);
		}
		if (registry->count != before)
			commit(registry);
	}
}

/* Makes sure of a place for one more piece. It may move the others. */
static bool reserve_piece(struct mlxk_mr_registry *registry)
{
	unsigned int capacity = 2 * registry->capacity + 1;
	struct piece *pieces;

	if (registry->count < registry->capacity)
		return true;
	pieces = reallocarray(registry->pieces, capacity, sizeof(*pieces));
	if (!pieces)
		return false;
	registry->pieces = pieces;
	registry->capacity = capacity;
	return true;
}

/* Takes the range out of every piece. False if it touched none. */
static bool cut(struct mlxk_mr_registry *registry, uintptr_t start, uintptr_t end)
{
	bool changed = false;

	for (unsigned int i = registry->count; i-- > 0;) {
		struct piece *piece = &registry->pieces[i];
		struct piece above = *piece;

		if (piece->end <= start || piece->start >= end)
			continue;
		changed = true;
		above.start = end;
		if (piece->start >= start && piece->end <= end) {
			drop_piece(registry, piece);
		} else if (piece->start >= start) {
			*piece = above;
		} else {
			piece->end = start;
			if (above.end > end && reserve_piece(registry)) {
				above.region->pieces++;
				registry->pieces[registry->count++] = above;
			}
		}
	}
	if (changed)
		commit(registry);
	return changed;
}

/* Under a limit, so small that scattered buffers fill half of the table before they reach it. */
size_t mlxk_mr_window(void)
{
	uint64_t bytes = MAX_WINDOW;
	struct rlimit limit;

	pthread_mutex_lock(&lock);
	/* If more than the limit is pinned, the process has CAP_IPC_LOCK and no limit applies. */
	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && pinned_bytes <= limit.rlim_cur)
		bytes = RTE_MIN(bytes, limit.rlim_cur / (MLXK_MR_MAX_RANGES / 2));
	pthread_mutex_unlock(&lock);
	return rte_align64prevpow2(RTE_MAX(bytes, (uint64_t)getpagesize()));
}

/* A burst asks again for every packet, so only the 1st, 2nd, 4th... failure is logged. */
static void explain(struct mlxk_mr_registry *registry, size_t bytes, int err)
{
	if (!rte_is_power_of_2(++registry->failures))
		return;
	if (err == -ENOSPC)
		MLXK_LOG(ERR, registry->dev->name,
			 "all %d ranges of the MR table are taken; use fewer, larger ones",
			 MLXK_MR_MAX_RANGES);
	else
		mlxk_dev_explain_pinning(registry->dev->name, bytes, err);
}

static bool is_registered(const struct mlxk_mr_registry *registry,
			  const struct mlxk_mr_request *request)
{
	for (unsigned int i = 0; i < registry->count; i++) {
		const struct piece *piece = &registry->pieces[i];

		if (piece->start <= request->start && piece->end >= request->end &&
		    piece->region->request.owner == request->owner)
			return true;
	}
	return false;
}

/* Stamps are even and never used twice, so new memory cannot pass for what was there before. */
static uint32_t stamp(volatile uint32_t *at)
{
	static uint32_t last;

	if (at && !*at)
		*at = last += 2;
	return at ? *at : 0;
}

static int add(struct mlxk_mr_registry *registry, const struct mlxk_mr_request *request)
{
	const size_t bytes = request->end - request->start;
	struct mlxk_device *dev = registry->dev;
	struct region *region;
	int err;

	if (is_registered(registry, request))
		return 0;
	deregister_unused(registry, false);
	if (registry->count >= MLXK_MR_MAX_RANGES)
		return -ENOSPC;
	region = reserve_piece(registry) ? malloc(sizeof(*region)) : NULL;
	if (!region)
		return -ENOMEM;
	*region = (struct region){ .request = *request,
				   .stamp = stamp(request->stamp_at),
				   .pieces = 1 };
	err = dev->glue->mr_register(dev->pd, (void *)request->start, bytes, ACCESS, &region->mr);
	if (err) {
		free(region);
		return err;
	}
	pinned_bytes += bytes;
	registry->failures = 0;
	registry->pieces[registry->count++] =
		(struct piece){ request->start, request->end, region };
	publish(registry);
	return 0;
}

int mlxk_mr_register(struct mlxk_mr_table *mr_table, const struct mlxk_mr_request *request)
{
	struct mlxk_mr_registry *registry;
	int err;

	if (request->end <= request->start)
		return -EINVAL;
	pthread_mutex_lock(&lock);
	drop_all(NULL);
	/* A request from another process may name a table that has just been destroyed. */
	LIST_FOREACH (registry, &registries, link)
		if (registry->table == mr_table && !mr_table->abandoned)
			break;
	err = registry ? add(registry, request) : -ENODEV;
	if (err && registry && !request->tentative)
		explain(registry, request->end - request->start, err);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_mr_add(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes, const void *owner)
{
	const struct mlxk_mr_request request = { start, start + bytes, .owner = owner };

	return mlxk_mr_register(mr_table, &request);
}

int mlxk_mr_forget(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes)
{
	bool changed;

	pthread_mutex_lock(&lock);
	changed = cut(mr_table->registry, start, start + bytes);
	pthread_mutex_unlock(&lock);
	return changed ? 0 : -ENOENT;
}

void mlxk_mr_republish(struct mlxk_mr_table *mr_table)
{
	pthread_mutex_lock(&lock);
	if (mr_table->registry->count)
		publish(mr_table->registry);
	pthread_mutex_unlock(&lock);
}

void mlxk_mr_abandon(struct mlxk_mr_table *mr_table)
{
	pthread_mutex_lock(&lock);
	STORE(mr_table->abandoned, true);
	cut(mr_table->registry, 0, UINTPTR_MAX);
	pthread_mutex_unlock(&lock);
}

void mlxk_mr_forget_everywhere(uintptr_t start, size_t bytes)
{
	struct mlxk_mr_registry *registry;

	pthread_mutex_lock(&lock);
	LIST_FOREACH (registry, &registries, link)
		cut(registry, start, start + bytes);
	pthread_mutex_unlock(&lock);
}

void mlxk_mr_forget_owner(const void *owner)
{
	pthread_mutex_lock(&lock);
	drop_all(owner);
	pthread_mutex_unlock(&lock);
}

int mlxk_mr_table_create(struct mlxk_device *dev, struct mlxk_mr_table **mr_table)
{
	struct mlxk_mr_registry *registry = calloc(1, sizeof(*registry));
	struct mlxk_mr_table *table = mlxk_dev_alloc(dev, sizeof(*table));

	if (!registry || !table) {
		free(registry);
		mlxk_dev_free(dev, table);
		return MLXK_FAIL(-ENOMEM, dev->name, "no memory for the MR table");
	}
	registry->dev = dev;
	registry->table = table;
	table->registry = registry;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&registries, registry, link);
	pthread_mutex_unlock(&lock);
	*mr_table = table;
	return 0;
}

void mlxk_mr_table_destroy(struct mlxk_mr_table *mr_table)
{
	struct mlxk_mr_registry *registry = mr_table->registry;

	pthread_mutex_lock(&lock);
	LIST_REMOVE(registry, link);
	cut(registry, 0, UINTPTR_MAX);
	deregister_unused(registry, true);
	pthread_mutex_unlock(&lock);
	mlxk_dev_free(registry->dev, mr_table);
	free(registry->pieces);
	free(registry);
}
