/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The program's memory, as the card reaches it: rings through umems, and data through mkeys. The
 * model cannot pin pages, so each registration remembers which of its pages were unmapped.
 */
#ifndef SIM_DEVICE_MEMORY_H
#define SIM_DEVICE_MEMORY_H

#include "common/prm/wqe.h"
#include "sim/device/command.h"

struct sim_pages {
	LIST_ENTRY(sim_pages) link;
	struct sim_object *owner;
	uint8_t *start;
	uint64_t length;
	uintptr_t lost_start; /* Bounds all that was unmapped; both are 0 while nothing was. */
	uintptr_t lost_end;
	bool mapped_here; /* A guest's pages, mapped side by side for this registration alone. */
};

void sim_pages_watch(struct sim_pages *pages, struct sim_object *owner, void *start,
		     uint64_t length);
void sim_pages_unwatch(struct sim_pages *pages);

static inline bool sim_pages_are_lost(const struct sim_pages *pages, const void *start,
				      uint64_t length)
{
	return (uintptr_t)start < pages->lost_end && (uintptr_t)start + length > pages->lost_start;
}

struct sim_umem {
	struct sim_object object;
	struct sim_pages pages;
	bool writable;
	bool of_verbs; /* It backs a verbs ring, which only needs 64-byte alignment. */
	uint64_t page_size; /* What the kernel picks if the pages are contiguous. */
	uint64_t largest_page; /* The largest size that it could pick for any start address. */
};

/* The handler of CREATE_UMEM. The command's argument is a umem to copy the range and sizes of. */
int sim_umem_create(struct sim_command *command);

/* A queue's entries and doorbell record. */
struct sim_ring {
	uint8_t *entries;
	void *record;
	struct sim_umem *entries_umem;
	struct sim_umem *record_umem;
};

/* The umems and offsets that a command gives for a ring and its doorbell record. */
struct sim_ring_place {
	bool in_umems;
	uint32_t entries_umem;
	uint64_t entries_offset;
	uint64_t size;
	uint32_t record_umem;
	uint64_t record_offset;
	bool card_writes;
};

/* Checks the place, and makes the command's new object hold the umems. */
int sim_ring_bind(struct sim_command *command, const struct sim_ring_place *place,
		  struct sim_ring *ring);

/* An unmapped ring is skipped without a report: a program may exit with its queues running. */
static inline bool sim_ring_is_mapped(const struct sim_ring *ring)
{
	return !ring->entries_umem->pages.lost_end && !ring->record_umem->pages.lost_end;
}

/* An mkey's access rights. */
#define SIM_LOCAL_READ 0x1
#define SIM_LOCAL_WRITE 0x2
#define SIM_REMOTE_READ 0x4
#define SIM_REMOTE_WRITE 0x8

/*
 * One queue's access to memory. It caches the last direct mkey, since the next WQE nearly always
 * uses the same one.
 */
struct sim_window {
	const struct sim_object *pd;
	unsigned int right;
	uint64_t generation;
	uint32_t mkey_value;
	uint64_t address;
	uint64_t length;
	uint8_t *host;
	/* About the last access that failed. */
	const char *failure;
	bool stale;
};

uint8_t *sim_window_open(struct sim_window *window, uint32_t mkey_value, uint64_t address,
			 uint64_t length);

/*
 * Translates a range to a host pointer. NULL if access is denied or the mkey is indirect: call
 * sim_window_copy() then, which handles both.
 */
static inline uint8_t *sim_window_find(struct sim_window *window, uint32_t mkey_value,
				       uint64_t address, uint64_t length)
{
	uint64_t offset = address - window->address;

	if (window->mkey_value == mkey_value &&
	    window->generation == window->pd->adapter->mkey_generation &&
	    offset <= window->length && length <= window->length - offset)
		return window->host + offset;
	return sim_window_open(window, mkey_value, address, length);
}

/* Where a data segment lies if it has the window's last mkey. Unchecked, so only to prefetch. */
static inline const void *sim_window_guess(const struct sim_window *window,
					   const struct mlxk_data_seg *segment)
{
	return (const void *)((uintptr_t)window->host + be64toh(segment->addr) - window->address);
}

/* Copies to `data` or, if the window's right is to write, from it. False sets `failure`. */
bool sim_window_copy(struct sim_window *window, uint32_t mkey_value, uint64_t address, void *data,
		     uint64_t length);

/* Reports that failure as an error answer or, for an mkey with unmapped pages, a violation. */
void sim_window_report(const struct sim_window *window, const struct sim_object *queue,
		       const struct sim_trace_entry *wqe);

#endif
