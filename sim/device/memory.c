/* SPDX-License-Identifier: BSD-3-Clause */
/* Protection domains, umems and the rings in them. Tracks registered pages that get unmapped. */
#include "sim/device/memory.h"

#include <inttypes.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <sys/mman.h>
#include <unistd.h>

static LIST_HEAD(, sim_pages) watched;
static atomic_uint watched_count;

void sim_pages_watch(struct sim_pages *pages, struct sim_object *owner, void *start,
		     uint64_t length)
{
	*pages = (struct sim_pages){ .owner = owner, .start = start, .length = length };
	LIST_INSERT_HEAD(&watched, pages, link);
	watched_count++;
}

void sim_pages_unwatch(struct sim_pages *pages)
{
	if (!pages->owner)
		return;
	if (pages->mapped_here)
		munmap(pages->start - (uintptr_t)pages->start % getpagesize(),
		       pages->length + (uintptr_t)pages->start % getpagesize());
	LIST_REMOVE(pages, link);
	watched_count--;
}

void sim_adapter_pages_lost(const void *start, size_t length)
{
	struct sim_pages *pages;

	if (!watched_count)
		return;
	length = roundup(length, (size_t)getpagesize());
	sim_adapter_lock();
	LIST_FOREACH (pages, &watched, link) {
		uintptr_t from = MAX((uintptr_t)start, (uintptr_t)pages->start);
		uintptr_t to =
			MIN((uintptr_t)start + length, (uintptr_t)pages->start + pages->length);

		if (from >= to)
			continue;
		sim_engine_catch_up(pages->owner->adapter);
		pages->lost_start = pages->lost_end ? MIN(pages->lost_start, from) : from;
		pages->lost_end = MAX(pages->lost_end, to);
		pages->owner->adapter->mkey_generation++;
	}
	sim_adapter_unlock();
}

static int alloc_pd(struct sim_command *command)
{
	struct sim_object *pd = sim_object_new(command, SIM_TYPE_pd);

	if (!pd)
		return command->status;
	MLXK_SET(alloc_pd_out, command->out, pd, pd->id);
	return 0;
}

int sim_adapter_alloc_pd(struct sim_adapter *adapter, uint16_t uid, struct sim_object **pd)
{
	uint8_t in[MLXK_SIZE(alloc_pd_in)] = { 0 };

	return sim_kernel_command(adapter, uid, MLXK_CMD_ALLOC_PD, in, alloc_pd, NULL, pd);
}

const struct sim_object_type sim_pd_class = {
	.name = "pd",
	.size = sizeof(struct sim_object),
	.id_bits = 24,
	.log_max = 23,
	.handlers = (const struct sim_handler[]){ { MLXK_CMD_ALLOC_PD, alloc_pd, 0 }, { 0 } },
	.destroy_opcode = MLXK_CMD_DEALLOC_PD,
};

int sim_umem_create(struct sim_command *command)
{
	const struct sim_umem *wanted = command->argument;
	struct sim_umem *umem = sim_object_new(command, SIM_TYPE_umem);

	if (!umem)
		return command->status;
	umem->writable = wanted->writable;
	umem->page_size = wanted->page_size;
	umem->largest_page = wanted->largest_page;
	sim_pages_watch(&umem->pages, &umem->object, wanted->pages.start, wanted->pages.length);
	MLXK_SET(create_umem_out, command->out, umem_id, umem->object.id);
	return 0;
}

static uint64_t highest_bit(uint64_t bits)
{
	return 1ull << (63 - __builtin_clzll(bits));
}

/*
 * Linux takes the largest allowed page size that divides both the start and the length
 * (hw/mlx5/devx.c, devx_umem_find_best_pgsize).
 */
static uint64_t pick_page_size(uintptr_t start, uint64_t length, uint64_t allowed)
{
	uint64_t both = start | length;
	uint64_t dividers = both ^ (both - 1);
	uint64_t cpu_page = getpagesize();

	return allowed & dividers ? MAX(highest_bit(allowed & dividers), cpu_page) : cpu_page;
}

int sim_adapter_reg_umem(struct sim_adapter *adapter, uint16_t uid, void *start, uint64_t length,
			 uint32_t access, uint64_t page_sizes, struct sim_object **umem)
{
	uint64_t allowed = page_sizes ? page_sizes : UINT64_MAX;
	struct sim_umem wanted = {
		.pages = { .start = start, .length = length },
		.writable = access & IB_UVERBS_ACCESS_LOCAL_WRITE,
		.page_size = pick_page_size((uintptr_t)start, length, allowed),
		/* Ignore the start, which could be better aligned in another run. */
		.largest_page = MIN(pick_page_size(0, length, allowed),
				    MAX(highest_bit(allowed), 1u << MLXK_LOG_ADAPTER_PAGE)),
	};
	uint64_t offset = (uintptr_t)start % wanted.page_size;
	uint8_t in[MLXK_SIZE(create_umem_in)] = { 0 };
	uint8_t *context = MLXK_ADDR(create_umem_in, in, umem);

	MLXK_SET(umem, context, log_page_size,
		 __builtin_ctzll(wanted.page_size) - MLXK_LOG_ADAPTER_PAGE);
	MLXK_SET(umem, context, page_offset, offset);
	MLXK_SET(umem, context, num_of_mtt, howmany(offset + length, wanted.page_size));
	return sim_kernel_command(adapter, uid, MLXK_CMD_CREATE_UMEM, in, sim_umem_create, &wanted,
				  umem);
}

static void destroy_umem(struct sim_object *object)
{
	sim_pages_unwatch(&((struct sim_umem *)object)->pages);
}

const struct sim_object_type sim_umem_class = {
	.name = "umem",
	.size = sizeof(struct sim_umem),
	.id_bits = 24,
	.log_max = 23,
	.destroy_opcode = MLXK_CMD_DESTROY_UMEM,
	.destroy = destroy_umem,
};

static bool fits(const struct sim_umem *umem, uint64_t offset, uint64_t size)
{
	return offset <= umem->pages.length && size <= umem->pages.length - offset;
}

int sim_ring_bind(struct sim_command *command, const struct sim_ring_place *place,
		  struct sim_ring *ring)
{
	const size_t record_size = sizeof(struct mlxk_wq_record);
	struct sim_umem *entries, *record;
	/* A ring at an offset within a page, like the stock PMD's small Tx CQs since DPDK 25.07. */
	bool shares_a_page;

	if (!place->in_umems)
		return sim_bad_parameter(command, "a user's ring must lie in a umem");
	entries = sim_object_use(command, SIM_TYPE_umem, place->entries_umem);
	record = sim_object_use(command, SIM_TYPE_umem, place->record_umem);
	if (!entries || !record)
		return command->status;
	if (!fits(entries, place->entries_offset, place->size) ||
	    !fits(record, place->record_offset, record_size))
		return sim_decline_for_rule(command, SIM_RULE_RING_PLACE,
					    "the ring of %" PRIu64
					    " bytes or its record ends past its umem",
					    place->size);
	*ring = (struct sim_ring){ .entries = entries->pages.start + place->entries_offset,
				   .record = record->pages.start + place->record_offset,
				   .entries_umem = entries,
				   .record_umem = record };
	shares_a_page = place->size < entries->largest_page &&
			entries->largest_page <= (uint64_t)getpagesize() &&
			place->entries_offset % place->size == 0;
	if (!shares_a_page && place->entries_offset % entries->largest_page)
		return sim_decline_for_rule(command, SIM_RULE_RING_PLACE,
					    "the ring is at offset %#" PRIx64
					    " of a umem whose pages may be larger",
					    place->entries_offset);
	if ((uintptr_t)(shares_a_page ? entries->pages.start : ring->entries) %
		    (entries->of_verbs ? MLXK_BLOCK_BYTES : 1u << MLXK_LOG_ADAPTER_PAGE) ||
	    (uintptr_t)ring->record % record_size)
		return sim_decline_for_rule(command, SIM_RULE_RING_PLACE,
					    "the ring at %p or its record at %p is not aligned",
					    (void *)ring->entries, ring->record);
	if (place->card_writes && !entries->writable)
		return sim_decline_for_rule(command, SIM_RULE_CQ_READ_ONLY,
					    "umem %#x was registered without local write access",
					    entries->object.id);
	return 0;
}
