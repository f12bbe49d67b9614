/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One port of the card within one process, and the services that all of sim/device/ uses.
 * Everything in this folder runs under sim_adapter_lock().
 */
#ifndef SIM_DEVICE_CARD_H
#define SIM_DEVICE_CARD_H

#include <mlxk/sim.h>
#include <sys/param.h>

#include "sim/device/model.h"
#include "sim/device/object.h"
#include "sim/layout/layout.h"
#include "sim/run/run.h"
#include "sim/trace/trace.h"

#define SIM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SIM_NS_PER_S 1000000000ull

/* A FIFO of frames, each preceded by its length. */
struct sim_frame_queue {
	uint8_t *bytes;
	size_t size;
	size_t head;
	size_t tail;
};

/* What mlxk_sim_counter() reads. */
struct sim_adapter_counters {
	uint64_t tx_frames;
	uint64_t tx_bytes;
	uint64_t rx_frames;
	uint64_t rx_no_buffer;
	uint64_t rx_unclaimed;
	uint64_t rx_compressed;
	uint64_t rx_failed;
	uint64_t rx_discarded;
	uint64_t rx_lost;
	uint64_t rx_bad_fcs;
	uint64_t rx_damaged;
	uint64_t tx_discarded;
	uint64_t fdb_dropped;
	uint64_t commands;
	uint64_t doorbells;
	uint64_t bus_reads;
	uint64_t bus_read_bytes;
	uint64_t bus_writes;
	uint64_t bus_write_bytes;
};

/* The faults (drop, corrupt, flip, truncate) that are injected into one frame. */
struct sim_damage {
	bool chosen;
	bool fatal;
	uint64_t flip; /* 0, or a random number that selects the bit to flip. */
	uint64_t cut; /* 0, or a random number that selects the truncated length. */
};

struct sim_adapter {
	unsigned int index;
	uint32_t generation; /* The port's generation in which these objects were created. */
	struct sim_model model;
	struct sim_run_port *shared;
	const _Atomic unsigned int *fault_count; /* The run's. */
	struct sim_adapter_counters counters;

	struct sim_hash names;
	struct sim_object_list objects[SIM_TYPE_COUNT];
	uint32_t live[SIM_TYPE_COUNT];
	uint32_t ids_made[SIM_TYPE_COUNT];
	uint32_t bulks_tried; /* Places tried for bulks of flow counters. */
	uint16_t uids_made;
	uint64_t mkey_generation; /* Incremented whenever an mkey changes or is destroyed. */
	LIST_HEAD(, sim_subscription) subscriptions;
	/* NULL, or a front end that takes every event. */
	void (*on_event)(struct sim_object *object, const uint8_t eqe[SIM_EQE_BYTES]);

	/* By flow table type; NULL while there is no rule. */
	struct sim_root *root[MLXK_FLOW_TABLE_FDB + 1];
	struct sim_eswitch *eswitch; /* Only for an uplink in switchdev mode, or in a bond. */
	uint64_t changed_ns; /* When firmware last made, changed or destroyed something. */
	uint64_t random; /* PRNG state, for the lengths of compressed runs. */

	struct sim_wire *wire; /* NULL until this process serves the port's queues. */
	bool link_up;
	uint64_t fed_ns; /* When the last batch of a pcap input was released. */
	struct sim_damage damage; /* For the wire's next frame; kept while that frame waits. */
	bool has_garbled; /* The `garble` fault has hit since the port was opened. */
	bool evicts_completions;
	bool completes_late;
	enum mlxk_sim_route route;
	struct sim_frame_queue injected;
	struct sim_frame_queue collected;
	void *clock_words;
	uint64_t ticks;
	uint64_t real_time; /* Seconds << 32 | nanoseconds. */
};

/* NULL until opened. */
extern struct sim_adapter *sim_adapters[SIM_MAX_PORTS];
extern unsigned int sim_adapter_count; /* None from this one on is open. */

/* These abort when memory runs out: a card has its own, so no status could report that. */
void *sim_zalloc(size_t size);
void *sim_resize(void *block, size_t size);

/* Whether other threads are waiting for the lock. */
bool sim_lock_is_wanted(void);
/* Takes the lock, or returns false after a millisecond. */
bool sim_lock_briefly(void);

/* Whether a user context may send raw frames. */
bool sim_uid_has_raw_tx(uint16_t uid);

/* clock.c. The model's time only moves in sim_clock_advance(). */
void sim_clock_advance(void);
uint64_t sim_clock_now_ns(void);
/* From a jump to the release, only jumps move it. It never goes back. */
void sim_clock_jump(uint64_t ns);
void sim_clock_release(void);
bool sim_clock_is_held(void);

static inline uint64_t sim_clock_stamp(const struct sim_adapter *adapter, bool real_time)
{
	return real_time ? adapter->real_time : adapter->ticks;
}

/* event.c. `detail` is a CQ error's syndrome, or a WQ error's queue type. */
void sim_event_raise(struct sim_object *object, enum mlxk_event_type type, uint8_t detail);
void sim_events_forget(const struct sim_object *object);
void sim_events_end(struct sim_adapter *adapter);

/* garble.c: returns a value of `bits` bits that differs from `value`. */
uint32_t sim_garble(struct sim_adapter *adapter, uint32_t value, unsigned int bits, uint64_t noise);

/* inject.c */
void sim_inject_event(unsigned int index, enum sim_injected_event event);
/* Counts a finished command, WQE or frame, and injects the events that are due at that count. */
void sim_inject_due_events(struct sim_adapter *adapter, struct sim_object *queue,
			   enum sim_fault_kind counted);
void sim_adapter_read_link(struct sim_adapter *adapter);

/* False once the PCI function has failed or been removed. It then does no more DMA. */
static inline bool sim_adapter_is_alive(const struct sim_adapter *adapter)
{
	return adapter->generation == adapter->shared->generation;
}

/* Whether the run has ever asked for a fault. Until then, nothing on a frame's way counts. */
static inline bool sim_has_faults(const struct sim_adapter *adapter)
{
	return atomic_load_explicit(adapter->fault_count, memory_order_relaxed);
}

/* Whether a queue may process its next WQE. One in error is flushed even if it is stalled. */
static inline bool sim_queue_moves(const struct sim_object *queue, bool in_error)
{
	const struct sim_run_port *port = queue->adapter->shared;

	return sim_adapter_is_alive(queue->adapter) &&
	       (in_error || (!port->stalled && queue->stall <= port->stalls_ended));
}

/* engine.c */
int sim_engine_attach(struct sim_adapter *adapter);
void sim_engine_detach(struct sim_adapter *adapter);
/* Processes the doorbells rung so far, as a card would have done by now. */
void sim_engine_catch_up(struct sim_adapter *adapter);
/* A queue has work at that time, so the idle thread must not sleep past it. Lasts for one pass. */
void sim_engine_wake_at(uint64_t ns);
int sim_engine_park(bool parked);
int sim_engine_step(void);
int sim_engine_advance(uint64_t ns);
/* Whether mlxk_sim_step() is running. No driver is then in the middle of a burst. */
bool sim_engine_is_stepping(void);
void sim_engine_forget_after_fork(void);

extern int sim_trace_fd;

static inline void sim_trace(const struct sim_trace_entry *entry)
{
	if (sim_trace_fd >= 0)
		sim_trace_record(sim_trace_fd, entry);
}

static inline struct sim_trace_entry sim_entry(const struct sim_object *queue,
					       enum sim_trace_kind kind, uint32_t index,
					       const void *data, size_t size)
{
	return (struct sim_trace_entry){ .kind = kind,
					 .port = queue->adapter->index,
					 .queue = queue->id,
					 .index = index,
					 .data = data,
					 .size = size };
}

#endif
