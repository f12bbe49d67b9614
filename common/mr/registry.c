/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps each device's regions, and publishes them as its table of ranges. */

#include "common/mr/registry.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <rte_cycles.h>

#include "common/core/diagnosis.h"

#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/*
 * The remote rights let a range's key be the far side of a loopback read or write. They open
 * nothing to the network: every queue pair of the domain is connected to itself.
 */
#define ACCESS                                                                    \
	(MLXK_GLUE_LOCAL_WRITE | MLXK_GLUE_REMOTE_READ | MLXK_GLUE_REMOTE_WRITE | \
	 MLXK_GLUE_RELAXED_ORDERING)

/* Few ranges serve a large heap, yet freed pages do not stay pinned for long. */
#define MAX_WINDOW ((size_t)64 << 20)
/* Evictable regions are retired each time that this part of the limit has been added to them. */
#define RETIRE_EVERY 8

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
	const void *owner;
	uint64_t retired_ms; /* When it left the table, or 0. */
};

struct mlxk_mr_registry {
	LIST_ENTRY(mlxk_mr_registry) link;
	struct mlxk_device *dev;
	struct mlxk_mr_table *table;
	uint64_t failures; /* Since a range was last added. */
	SLIST_HEAD(, region) unused; /* They have no piece left, and are yet to be deregistered. */
	unsigned int count; /* Cuts can take it past MLXK_MR_MAX_RANGES. */
	unsigned int capacity;
	struct piece *pieces;
};

/* EAL's memory events take this lock, so nothing may call rte_malloc while holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mlxk_mr_registry) registries;
/* Linux holds the whole process to one limit, so these are of all devices. */
static uint64_t pinned_bytes, evictable_bytes, bytes_since_retiring, last_retiring_ms;

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Only CAP_IPC_LOCK lets a process pin more than its limit, and then there is none. */
static uint64_t lock_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || pinned_bytes > limit.rlim_cur)
		return RLIM_INFINITY;
	return limit.rlim_cur;
}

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

		if (piece->end <= reach || piece->retired_ms)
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

/* One that the firmware refuses is tried again at each later call, until the `last`. */
static void deregister_unused(struct mlxk_mr_registry *registry, bool last)
{
	struct region **at = &SLIST_FIRST(&registry->unused), *region;
	struct mlxk_device *dev = registry->dev;

	while ((region = *at)) {
		size_t bytes = region->request.end - region->request.start;
		int err = dev->glue->mr_deregister(region->mr.handle);

		if (err && !mlxk_dev_has_gone(dev)) {
			if (!last) {
				at = &SLIST_NEXT(region, link);
				continue;
			}
			MLXK_LOG(WARNING, dev->name,
				 "a region stays pinned until the device closes (%s)",
				 strerror(-err));
		}
		pinned_bytes -= bytes;
		evictable_bytes -= region->request.evictable ? bytes : 0;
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

/* The table first, so that no reader finds a key that has gone. */
static void commit(struct mlxk_mr_registry *registry)
{
	publish(registry);
	deregister_unused(registry, false);
}

/* Drops, on every device, the pieces for which `is_due` holds. False if there were none. */
static bool drop_all(bool (*is_due)(const struct piece *, const void *), const void *argument)
{
	struct mlxk_mr_registry *registry;
	bool dropped = false;

	LIST_FOREACH (registry, &registries, link) {
		unsigned int before = registry->count;

		for (unsigned int i = before; i-- > 0;)
			if (is_due(&registry->pieces[i], argument))
				drop_piece(registry, &registry->pieces[i]);
		if (registry->count != before)
			commit(registry);
		dropped |= registry->count != before;
	}
	return dropped;
}

static bool is_owned_by(const struct piece *piece, const void *owner)
{
	return piece->owner == owner;
}

static bool is_evictable(const struct piece *piece)
{
	return piece->region->request.evictable && !piece->owner;
}

static bool is_stale(const struct piece *piece, const void *unused __rte_unused)
{
	const struct region *region = piece->region;

	return region->stamp && *region->request.stamp_at != region->stamp;
}

static bool is_past_grace(const struct piece *piece, const void *now)
{
	return piece->retired_ms && *(const uint64_t *)now - piece->retired_ms >= MLXK_MR_GRACE_MS;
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

/*
 * An Rx queue keeps its keys for as long as it likes, and the table may have given it that of any
 * piece that overlaps its buffers. So those are not retired. Returns how many are.
 */
static unsigned int retire_in(struct mlxk_mr_registry *registry, uint64_t now)
{
	unsigned int retired = 0, next_kept = 0;
	const struct piece *pieces = registry->pieces;
	uintptr_t kept_reach = 0;
	bool changed = false;

	/* They are in order of start. */
	for (unsigned int i = 0; i < registry->count; i++) {
		struct piece *piece = &registry->pieces[i];

		if (!is_evictable(piece)) {
			kept_reach = RTE_MAX(kept_reach, piece->end);
			continue;
		}
		while (next_kept < registry->count &&
		       (next_kept < i || is_evictable(&pieces[next_kept])))
			next_kept++;
		if (!piece->retired_ms && kept_reach <= piece->start &&
		    (next_kept == registry->count || pieces[next_kept].start >= piece->end)) {
			piece->retired_ms = now;
			changed = true;
		}
		retired += !!piece->retired_ms;
	}
	if (changed)
		publish(registry);
	return retired;
}

static unsigned int retire(void)
{
	struct mlxk_mr_registry *registry;
	uint64_t now = now_ms();
	unsigned int retired = 0;

	LIST_FOREACH (registry, &registries, link)
		retired += retire_in(registry, now);
	bytes_since_retiring = 0;
	last_retiring_ms = now;
	return retired;
}

static bool evict(void)
{
	uint64_t now = now_ms();

	return drop_all(is_past_grace, &now);
}

/* True if something was deregistered. It lets go of the lock while it waits. */
static bool make_room(size_t bytes, bool may_wait)
{
	/* What can never fit must not disturb the rest. */
	if (bytes + (pinned_bytes - evictable_bytes) > lock_limit())
		return false;
	if (evict())
		return true;
	/* Every packet may come here, and each region in use has to be asked for again. */
	if (!may_wait && now_ms() - last_retiring_ms < MLXK_MR_GRACE_MS)
		return false;
	if (!retire() || !may_wait)
		return false;
	pthread_mutex_unlock(&lock);
	rte_delay_us_sleep((MLXK_MR_GRACE_MS + 1) * 1000);
	pthread_mutex_lock(&lock);
	return evict();
}

bool mlxk_mr_make_room(size_t bytes)
{
	bool made;

	pthread_mutex_lock(&lock);
	made = make_room(bytes, true);
	pthread_mutex_unlock(&lock);
	return made;
}

/* So small a part of the limit that scattered buffers would fill half of the table first. */
size_t mlxk_mr_window(void)
{
	uint64_t share;

	pthread_mutex_lock(&lock);
	share = lock_limit() / (MLXK_MR_MAX_RANGES / 2);
	pthread_mutex_unlock(&lock);
	return rte_align64prevpow2(RTE_MIN(RTE_MAX(share, (uint64_t)getpagesize()), MAX_WINDOW));
}

/* A burst asks again for every packet, so the log grows ever more slowly. */
static bool is_worth_logging(struct mlxk_mr_registry *registry)
{
	registry->failures++;
	return !(registry->failures & (registry->failures - 1));
}

static void explain(struct mlxk_mr_registry *registry, size_t bytes, int err)
{
	if (!is_worth_logging(registry))
		return;
	if (err == -ENOSPC)
		MLXK_LOG(ERR, registry->dev->name,
			 "all %d ranges of memory are taken; use fewer, larger ones",
			 MLXK_MR_MAX_RANGES);
	else
		mlxk_dev_explain_pinning(registry->dev->name, bytes, err);
}

/* A piece that can serve the request, or NULL. */
static struct piece *find(struct mlxk_mr_registry *registry, const struct mlxk_mr_request *request)
{
	for (unsigned int i = 0; i < registry->count; i++) {
		struct piece *piece = &registry->pieces[i];

		if (piece->start <= request->start && piece->end >= request->end &&
		    piece->region->request.evictable == request->evictable &&
		    piece->owner == (request->evictable ? NULL : request->owner))
			return piece;
	}
	return NULL;
}

/* Stamps are even and never used twice, so new memory cannot pass for what was there before. */
static uint32_t stamp(volatile uint32_t *at)
{
	static uint32_t last;

	if (at && !*at)
		*at = last += 2;
	return at ? *at : 0;
}

/* Registers a region, and gives it the last piece. The caller goes on to publish(). */
static int pin(struct mlxk_mr_registry *registry, const struct mlxk_mr_request *request)
{
	const size_t bytes = request->end - request->start;
	struct mlxk_device *dev = registry->dev;
	struct region *region;
	int err;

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
	if (request->evictable) {
		/* Ahead of a shortage, so that by then some have had their grace. */
		if (bytes_since_retiring > lock_limit() / RETIRE_EVERY)
			retire();
		evictable_bytes += bytes;
		bytes_since_retiring += bytes;
	}
	registry->failures = 0;
	registry->pieces[registry->count++] =
		(struct piece){ request->start, request->end, region,
				request->evictable ? NULL : request->owner, 0 };
	return 0;
}

static int add(struct mlxk_mr_registry *registry, const struct mlxk_mr_request *request)
{
	const bool holds = request->evictable && request->owner;
	struct piece *piece = find(registry, request), held;
	int err;

	if (piece && !piece->retired_ms && !holds)
		return 0;
	if (!piece) {
		err = pin(registry, request);
		if (err)
			return err;
		piece = &registry->pieces[registry->count - 1];
	}
	piece->retired_ms = 0;
	held = (struct piece){ request->start, request->end, piece->region, request->owner, 0 };
	err = holds && !reserve_piece(registry) ? -ENOMEM : 0;
	if (holds && !err) {
		held.region->pieces++;
		registry->pieces[registry->count++] = held;
	}
	publish(registry);
	return err;
}

/* A secondary's request may name a table that has just gone, and so may one that has waited. */
static struct mlxk_mr_registry *registry_of(const struct mlxk_mr_table *mr_table)
{
	struct mlxk_mr_registry *registry;

	LIST_FOREACH (registry, &registries, link)
		if (registry->table == mr_table && !mr_table->abandoned)
			return registry;
	return NULL;
}

int mlxk_mr_register(struct mlxk_mr_table *mr_table, const struct mlxk_mr_request *request)
{
	const size_t bytes = request->end - request->start;
	struct mlxk_mr_registry *registry;
	int err;

	if (request->end <= request->start)
		return -EINVAL;
	pthread_mutex_lock(&lock);
	drop_all(is_stale, NULL);
	do {
		registry = registry_of(mr_table);
		err = registry ? add(registry, request) : -ENODEV;
	} while ((err == -ENOMEM || err == -ENOSPC) && !request->tentative &&
		 make_room(bytes, request->may_wait));
	if (err && !request->tentative && (registry = registry_of(mr_table)))
		explain(registry, bytes, err);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_mr_add(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes, const void *owner)
{
	const struct mlxk_mr_request request = { start, start + bytes, owner, .may_wait = true };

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
	drop_all(is_owned_by, owner);
	pthread_mutex_unlock(&lock);
}

void mlxk_mr_forget_stale(void)
{
	pthread_mutex_lock(&lock);
	drop_all(is_stale, NULL);
	pthread_mutex_unlock(&lock);
}

int mlxk_mr_table_create(struct mlxk_device *dev, struct mlxk_mr_table **mr_table)
{
	struct mlxk_mr_registry *registry = calloc(1, sizeof(*registry));
	struct mlxk_mr_table *table = mlxk_dev_alloc(dev, sizeof(*table));

	if (!registry || !table) {
		free(registry);
		mlxk_dev_free(dev, table);
		return MLXK_FAIL(-ENOMEM, dev->name, "no memory for the table of keys");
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
