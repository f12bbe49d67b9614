/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One port of the card within one process, and the services that all of sim/device/ uses.
 * Everything in this folder runs under mlxk_adapter_lock().
 */
#ifndef MLXK_SIM_DEVICE_CARD_H
#define MLXK_SIM_DEVICE_CARD_H

#include <mlxk/sim.h>
#include <sys/param.h>

#include "common/prm/command.h"
#include "sim/device/model.h"
#include "sim/device/object.h"
#include "sim/run/run.h"
#include "sim/trace/trace.h"

#define SIM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SIM_NS_PER_S 1000000000ull

/* Frames in order, each after its length. */
struct sim_frame_queue {
	uint8_t *bytes;
	size_t size;
	size_t head;
	size_t tail;
};

/* What mlxk_sim_counter() reads. */
struct sim_tally {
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
	uint64_t commands;
	uint64_t doorbells;
	uint64_t bus_reads;
	uint64_t bus_read_bytes;
	uint64_t bus_writes;
	uint64_t bus_write_bytes;
};

/* What the wire does to one frame. */
struct sim_damage {
	bool chosen;
	bool fatal;
	uint64_t flip; /* 0, or chooses the bit. */
	uint64_t cut; /* 0, or chooses the length. */
};

struct sim_adapter {
	unsigned int index;
	uint32_t life; /* The port's, to which the objects belong. */
	struct mlxk_model model;
	struct sim_run_port *shared;
	struct sim_tally tally;

	struct sim_hash names;
	struct sim_object_list objects[SIM_TYPE_COUNT];
	uint32_t live[SIM_TYPE_COUNT];
	uint32_t ids_made[SIM_TYPE_COUNT];
	uint16_t uids_made;
	uint64_t key_generation; /* Grows whenever a key changes or dies. */
	LIST_HEAD(, mlxk_subscription) subscriptions;

	struct sim_root *root[2]; /* By flow table type; NULL while there is no rule. */
	uint64_t changed_ns; /* When firmware last made, changed or destroyed something. */
	uint64_t random; /* Chooses the lengths of compressed sessions. */

	struct sim_wire *wire; /* NULL until this process runs the port's queues. */
	bool link_up;
	uint64_t fed_ns; /* When a capture was last let through. */
	struct sim_damage damage; /* Of the wire's next frame, which may have to wait. */
	bool has_lied; /* Since the port was opened, a driver has been given a wrong value. */
	bool evicts_completions;
	enum mlxk_sim_route route;
	struct sim_frame_queue injected;
	struct sim_frame_queue collected;
	void *clock_words;
};

/* NULL until opened. */
extern struct sim_adapter *sim_adapters[SIM_MAX_PORTS];

/* A card has its own memory, so running out of ours is nothing to answer: these end the process. */
void *sim_zalloc(size_t size);
void *sim_resize(void *block, size_t size);

/* Whether other threads are waiting for the lock. */
bool sim_lock_is_wanted(void);
/* Takes the lock, unless that takes over a millisecond. */
bool sim_lock_briefly(void);

/* Whether a user context may send raw frames. */
bool sim_uid_has_raw_tx(uint16_t uid);
bool sim_eqn_exists(const struct sim_adapter *adapter, uint32_t eqn);

/* clock.c. Time stands still between calls of sim_clock_advance(). */
void sim_clock_advance(void);
uint64_t sim_clock_now_ns(void);
uint64_t sim_clock_stamp(const struct sim_adapter *adapter, bool real_time);

/* event.c. `detail` is a CQ error's syndrome, or a WQ error's kind of queue. */
void sim_event_raise(struct mlxk_object *object, enum mlxk_event_type type, uint8_t detail);
void sim_events_forget(const struct mlxk_object *object);
void sim_events_end(struct sim_adapter *adapter);

/* garble.c: any other number of that many bits. */
uint32_t sim_garble(struct sim_adapter *adapter, uint32_t value, unsigned int bits, uint64_t noise);

/* incident.c */
void sim_incident_cause(unsigned int index, enum sim_incident incident);
/* Counts a command, WQE or frame that is done, and causes what is to follow it. */
void sim_incidents_count(struct sim_adapter *adapter, struct mlxk_object *queue,
			 enum sim_fault_kind counted);
void sim_adapter_read_link(struct sim_adapter *adapter);

/* A function that has failed or left touches no memory. */
static inline bool sim_adapter_lives(const struct sim_adapter *adapter)
{
	return adapter->life == adapter->shared->life;
}

/* Whether a queue takes its next WQE. One in error is flushed even if it was stalled. */
static inline bool sim_queue_moves(const struct mlxk_object *queue, bool in_error)
{
	const struct sim_run_port *port = queue->adapter->shared;

	return sim_adapter_lives(queue->adapter) &&
	       (in_error || (!port->stalled && queue->stall <= port->stalls_ended));
}

/* engine.c */
int sim_engine_attach(struct sim_adapter *adapter);
void sim_engine_detach(struct sim_adapter *adapter);
/* Does what a card would long have done about the doorbells rung so far. */
void sim_engine_catch_up(struct sim_adapter *adapter);
int sim_engine_park(bool parked);
int sim_engine_step(void);
/* Whether a step is under way, so that no driver is between two of its stores. */
bool sim_engine_is_stepping(void);
void sim_engine_forget_after_fork(void);

extern int sim_trace_fd;

static inline void sim_trace(const struct mlxk_trace_entry *entry)
{
	if (sim_trace_fd >= 0)
		mlxk_trace_record(sim_trace_fd, entry);
}

static inline struct mlxk_trace_entry sim_entry(const struct mlxk_object *queue,
						enum mlxk_trace_kind kind, uint32_t index,
						const void *data, size_t size)
{
	return (struct mlxk_trace_entry){ .kind = kind,
					  .port = queue->adapter->index,
					  .queue = queue->id,
					  .index = index,
					  .data = data,
					  .size = size };
}

#endif
