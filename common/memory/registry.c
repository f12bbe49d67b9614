/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps each device's regions, and publishes them as its table of ranges. */

#include "common/memory/registry.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/device/obstacle.h"

#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/*
 * The remote rights let a range's key be the far side of a loopback read or write. They open
 * nothing to the network: every queue pair of the domain is connected to itself.
 */
#define ACCESS                                                                    \
	(MLXK_GLUE_LOCAL_WRITE | MLXK_GLUE_REMOTE_READ | MLXK_GLUE_REMOTE_WRITE | \
	 MLXK_GLUE_RELAXED_ORDERING)

struct region {
	struct mlxk_glue_mr mr;
	const void *owner;
	unsigned int pieces;
};

/* A part of a region that is still the memory that was registered. Pieces may overlap. */
struct piece {
	uintptr_t start;
	uintptr_t end;
	struct region *region;
};

struct mlxk_mem_registry {
	LIST_ENTRY(mlxk_mem_registry) link;
	struct mlxk_device *dev;
	struct mlxk_mem *table;
	uint64_t failures; /* Since a range was last added. */
	unsigned int count;
	struct piece pieces[MLXK_MEM_MAX_RANGES];
};

/* EAL's memory events take this lock, so nothing may call rte_malloc while holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mlxk_mem_registry) registries;

/* By start, and the longer first. */
static int compare(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end < b->end) - (a->end > b->end);
}

static void publish(struct mlxk_mem_registry *registry)
{
	struct mlxk_mem *table = registry->table;
	uintptr_t reach = 0;
	uint32_t count = 0;

	qsort(registry->pieces, registry->count, sizeof(struct piece), compare);
	STORE(table->version, table->version + 1);
	__atomic_thread_fence(__ATOMIC_RELEASE); /* The odd version, before any range. */
	for (unsigned int i = 0; i < registry->count; i++) {
		const struct piece *piece = &registry->pieces[i];

		if (piece->end <= reach)
			continue;
		reach = piece->end;
		STORE(table->ranges[count].start, piece->start);
		STORE(table->ranges[count].end, piece->end);
		STORE(table->ranges[count].key, rte_cpu_to_be_32(piece->region->mr.lkey));
		count++;
	}
	STORE(table->count, count);
	__atomic_store_n(&table->version, table->version + 1, __ATOMIC_RELEASE);
}

/* Moves the last piece into its place. */
static void drop_piece(struct mlxk_mem_registry *registry, struct piece *piece)
{
	struct region *region = piece->region;
	struct mlxk_device *dev = registry->dev;
	int err;

	*piece = registry->pieces[--registry->count];
	if (--region->pieces)
		return;
	err = dev->glue->mr_deregister(region->mr.handle);
	if (err && !mlxk_dev_has_gone(dev))
		MLXK_LOG(WARNING, dev->name, "a region stays pinned until the device closes (%s)",
			 strerror(-err));
	free(region);
}

static bool cut(struct mlxk_mem_registry *registry, uintptr_t start, uintptr_t end)
{
	bool changed = false;

	for (unsigned int i = registry->count; i-- > 0;) {
		struct piece *piece = &registry->pieces[i];
		const struct piece above = { end, piece->end, piece->region };

		if (piece->end <= start || piece->start >= end)
			continue;
		changed = true;
		if (piece->start >= start && piece->end <= end) {
			drop_piece(registry, piece);
		} else if (piece->start >= start) {
			*piece = above;
		} else {
			piece->end = start;
			/* With no room, that part is registered again when it is next used. */
			if (above.end > end && registry->count < MLXK_MEM_MAX_RANGES) {
				above.region->pieces++;
				registry->pieces[registry->count++] = above;
			}
		}
	}
	if (changed)
		publish(registry);
	return changed;
}

/* A burst asks again for every packet, so the log grows ever more slowly. */
static bool is_worth_logging(struct mlxk_mem_registry *registry)
{
	registry->failures++;
	return !(registry->failures & (registry->failures - 1));
}

static int add(struct mlxk_mem_registry *registry, uintptr_t start, size_t bytes, const void *owner)
{
	struct mlxk_device *dev = registry->dev;
	struct region *region;
	int err;

	for (unsigned int i = 0; i < registry->count; i++) {
		const struct piece *piece = &registry->pieces[i];

		if (piece->region->owner == owner && piece->start <= start &&
		    piece->end >= start + bytes)
			return 0;
	}
	if (registry->count == MLXK_MEM_MAX_RANGES) {
		if (is_worth_logging(registry))
			MLXK_LOG(ERR, dev->name,
				 "all %d ranges of memory are taken; use fewer, larger ones",
				 MLXK_MEM_MAX_RANGES);
		return -ENOSPC;
	}
	region = malloc(sizeof(*region));
	if (!region)
		return -ENOMEM;
	*region = (struct region){ .owner = owner, .pieces = 1 };
	err = dev->glue->mr_register(dev->pd, (void *)start, bytes, ACCESS, &region->mr);
	if (err) {
		free(region);
		return is_worth_logging(registry) ?
			       mlxk_dev_explain_pinning(dev->name, bytes, err) :
			       err;
	}
	registry->failures = 0;
	registry->pieces[registry->count++] = (struct piece){ start, start + bytes, region };
	publish(registry);
	return 0;
}

int mlxk_mem_add(struct mlxk_mem *mem, uintptr_t start, size_t bytes, const void *owner)
{
	struct mlxk_mem_registry *registry;
	int err = -ENODEV;

	if (!bytes || bytes > UINTPTR_MAX - start)
		return -EINVAL;
	pthread_mutex_lock(&lock);
	/* A secondary's request may name a table that has just gone. */
	LIST_FOREACH (registry, &registries, link)
		if (registry->table == mem && !mem->abandoned)
			err = add(registry, start, bytes, owner);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_mem_forget(struct mlxk_mem *mem, uintptr_t start, size_t bytes)
{
	bool changed;

	pthread_mutex_lock(&lock);
	changed = cut(mem->registry, start, start + bytes);
	pthread_mutex_unlock(&lock);
	return changed ? 0 : -ENOENT;
}

void mlxk_mem_abandon(struct mlxk_mem *mem)
{
	pthread_mutex_lock(&lock);
	STORE(mem->abandoned, true);
	cut(mem->registry, 0, UINTPTR_MAX);
	pthread_mutex_unlock(&lock);
}

void mlxk_mem_forget_everywhere(uintptr_t start, size_t bytes)
{
	struct mlxk_mem_registry *registry;

	pthread_mutex_lock(&lock);
	LIST_FOREACH (registry, &registries, link)
		cut(registry, start, start + bytes);
	pthread_mutex_unlock(&lock);
}

void mlxk_mem_forget_owner(const void *owner)
{
	struct mlxk_mem_registry *registry;

	pthread_mutex_lock(&lock);
	LIST_FOREACH (registry, &registries, link) {
		unsigned int before = registry->count;

		for (unsigned int i = before; i-- > 0;)
			if (registry->pieces[i].region->owner == owner)
				drop_piece(registry, &registry->pieces[i]);
		if (registry->count != before)
			publish(registry);
	}
	pthread_mutex_unlock(&lock);
}

int mlxk_mem_create(struct mlxk_device *dev, struct mlxk_mem **mem)
{
	struct mlxk_mem_registry *registry = calloc(1, sizeof(*registry));
	struct mlxk_mem *table = mlxk_dev_alloc(dev, sizeof(*table));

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
	*mem = table;
	return 0;
}

void mlxk_mem_destroy(struct mlxk_mem *mem)
{
	struct mlxk_mem_registry *registry = mem->registry;

	pthread_mutex_lock(&lock);
	LIST_REMOVE(registry, link);
	cut(registry, 0, UINTPTR_MAX);
	pthread_mutex_unlock(&lock);
	mlxk_dev_free(registry->dev, mem);
	free(registry);
}
