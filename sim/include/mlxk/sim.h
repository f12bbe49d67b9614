/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Controls the software adapter from inside a program that runs under mlxk-sim.
 *
 * The adapter's queues are normally served by a thread of its own. A test or a benchmark can park
 * that thread and step the adapter itself, which makes a run repeatable and keeps the adapter's
 * work out of what is measured. The driver is set up as usual:
 *
 *	mlxk_sim_park();
 *	mlxk_sim_route(0, MLXK_SIM_COLLECT);
 *	mlxk_sim_inject(0, frame, length);
 *	mlxk_sim_step();
 *	n = rte_eth_rx_burst(port, 0, mbufs, 32);
 *	rte_eth_tx_burst(port, 0, mbufs, n);
 *	mlxk_sim_step();
 *	length = mlxk_sim_collect(0, frame, sizeof(frame));
 *
 * There is no library to link: the functions are found at run time, so the same binary starts on
 * a card. Define _GNU_SOURCE. Every function may be called from any thread, acts on the calling
 * process alone unless it says otherwise, and returns a negative errno on failure:
 *
 * - -ENODEV: the program does not run under mlxk-sim.
 * - -ENOTSUP: that mlxk-sim is older than the function.
 * - -EINVAL: no such port. Ports count from 0, in the order of the --wire options. Those of --vf,
 *   --sf and --host-pf follow. Unless this process has queues on such a function, the frames that
 *   it injects and collects there are those of the function's kernel interface.
 */
#ifndef MLXK_SIM_H
#define MLXK_SIM_H

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where the frames that a port sends go. */
enum mlxk_sim_route {
	MLXK_SIM_WIRE, /**< To its wire. This is the default. */
	MLXK_SIM_COLLECT, /**< To a queue without limit, which mlxk_sim_collect() empties. */
	MLXK_SIM_DISCARD, /**< Nowhere. They are still checked and counted. */
};

/** The adapter's side of the functions below; call those instead. It only grows at its end. */
struct mlxk_sim_table {
	size_t size;
	int (*park)(void);
	int (*resume)(void);
	int (*step)(void);
	int (*inject)(unsigned int port, const void *frame, size_t length);
	int (*route)(unsigned int port, enum mlxk_sim_route route);
	int (*collect)(unsigned int port, void *frame, size_t size);
	int (*objects)(unsigned int port, const char *type, uint32_t *ids, size_t max_ids);
	int (*context)(unsigned int port, const char *type, uint32_t id, void *data, size_t size);
	int (*counter)(unsigned int port, const char *name, uint64_t *value);
	int (*set)(const char *assignment);
	int (*seed)(uint64_t seed);
	int (*fault)(const char *kind, uint64_t nth);
	int (*cause)(unsigned int port, const char *event);
	int (*advance)(uint64_t ns);
};

static inline const struct mlxk_sim_table *mlxk_sim_find_table(void)
{
	static const void *found;
	const void *table = __atomic_load_n(&found, __ATOMIC_RELAXED);

	if (!table) {
		table = dlsym(RTLD_DEFAULT, "mlxk_sim_table_v1");
		__atomic_store_n(&found, table, __ATOMIC_RELAXED);
	}
	return (const struct mlxk_sim_table *)table;
}

static inline int mlxk_sim_check_entry(size_t offset)
{
	const struct mlxk_sim_table *table = mlxk_sim_find_table();

	if (!table)
		return -ENODEV;
	return offset < table->size ? 0 : -ENOTSUP;
}

#define MLXK_SIM_CALL(entry, arguments)                                                     \
	(__extension__({                                                                    \
		int missing = mlxk_sim_check_entry(offsetof(struct mlxk_sim_table, entry)); \
		missing ? missing : mlxk_sim_find_table()->entry arguments;                 \
	}))

/** Whether the program runs under mlxk-sim. */
static inline bool mlxk_sim_present(void)
{
	return mlxk_sim_find_table() != NULL;
}

/**
 * Parks the adapter's thread. From the return on, queues move only within mlxk_sim_step().
 * Firmware commands are still answered, and the writes of software steering, for which rdma-core
 * waits, still complete. It may be called before any device is open.
 */
static inline int mlxk_sim_park(void)
{
	return MLXK_SIM_CALL(park, ());
}

/** Lets the adapter's thread serve the queues again. */
static inline int mlxk_sim_resume(void)
{
	return MLXK_SIM_CALL(resume, ());
}

/**
 * Serves the queues and wires of all ports until nothing is left to do.
 *
 * No thread may be inside a burst meanwhile: rules that depend on timing are judged here, such as
 * that a posted WQE was followed by a doorbell.
 *
 * @return How many frames and WQEs were handled, or -EBUSY if the thread is not parked.
 */
static inline int mlxk_sim_step(void)
{
	return MLXK_SIM_CALL(step, ());
}

/**
 * Moves the adapter's clock on, perhaps by 0, and holds it there. Until mlxk_sim_resume(), only
 * this call moves it. Step afterwards, for the waits, rate limits and LRO timers that have ended.
 *
 * @return 0, or -EBUSY if the thread is not parked.
 */
static inline int mlxk_sim_advance(uint64_t ns)
{
	return MLXK_SIM_CALL(advance, (ns));
}

/**
 * Queues a copy of a frame, without its FCS, as arriving on a port.
 *
 * Frames queued before one step arrive together, so their completions can be compressed. As on a
 * wire, a frame under 60 bytes is padded, and one that finds no rule or no buffer is lost.
 *
 * @return 0, -EMSGSIZE (under 14 or over 16383 bytes) or -ENOMEM.
 */
static inline int mlxk_sim_inject(unsigned int port, const void *frame, size_t length)
{
	return MLXK_SIM_CALL(inject, (port, frame, length));
}

/** Chooses where the frames that a port sends go from now on. */
static inline int mlxk_sim_route(unsigned int port, enum mlxk_sim_route route)
{
	return MLXK_SIM_CALL(route, (port, route));
}

/**
 * Takes the oldest collected frame, as it would be on the wire but without its FCS.
 *
 * @return Its length, 0 if there is none, or -EMSGSIZE if it is longer than `size`; then it stays.
 */
static inline int mlxk_sim_collect(unsigned int port, void *frame, size_t size)
{
	return MLXK_SIM_CALL(collect, (port, frame, size));
}

/**
 * Counts and lists a port's live objects, oldest first.
 *
 * @param type "pd", "mkey" (memory regions too), "umem", "uar", "cq", "rq", "sq", "rqt",
 *             "tir", "tis", "td", "q_counter", "flow_counter", "flow_table", "flow_group",
 *             "flow_entry", "root_rule", "modify_header", "packet_reformat", "sw_icm", "sampler",
 *             "rate_limit", "qp", "dek", "login" or "psv"; NULL for all.
 * @param ids Receives the numbers of the first `max_ids` of them. It may be NULL.
 * @return How many there are, or -ENOENT for an unknown type.
 */
static inline int mlxk_sim_objects(unsigned int port, const char *type, uint32_t *ids,
				   size_t max_ids)
{
	return MLXK_SIM_CALL(objects, (port, type, ids, max_ids));
}

/**
 * Copies up to `size` bytes of an object's present context, in the hardware's layout (cqc, rqc,
 * sqc, tirc and so on).
 *
 * @return The context's whole size, 0 if the type has none, or -ENOENT for no such object.
 */
static inline int mlxk_sim_context(unsigned int port, const char *type, uint32_t id, void *data,
				   size_t size)
{
	return MLXK_SIM_CALL(context, (port, type, id, data, size));
}

/**
 * Reads one of a port's counters, which start at 0 with the process.
 *
 * Each frame that comes to a port is in one of these, once for each queue that it is steered to:
 *
 * - "rx_frames": written to a queue; "rx_failed": completed with an error instead.
 * - "rx_no_buffer": its queue was empty or stalled.
 * - "rx_unclaimed": no rule took it.
 * - "rx_discarded": too long, dropped by a rule or a filter, or its queue was not ready.
 * - "fdb_dropped", on an e-switch's manager: the FDB led it to no vport.
 * - "rx_bad_fcs": the `corrupt` fault chose it.
 * - "rx_lost": the `drop` fault chose it, the link was down, or the adapter had failed.
 *
 * @param name One of those, or "rx_damaged" (by `flip` or `truncate`), "rx_compressed" (frames
 *             completed by a mini-CQE), "tx_frames", "tx_bytes", "tx_discarded" (no link, too long
 *             or dropped by a rule) or "commands". For the Ethernet queues' share of the bus:
 *             "bus_reads" (WQEs and buffer segments), "bus_writes" (buffer segments, completions
 *             and arrays of mini-CQEs), "bus_read_bytes", "bus_write_bytes", and "doorbells" (see
 *             mlxk_sim_set()). "violations" counts the broken rules of the whole run.
 * @return 0, or -ENOENT for an unknown name.
 */
static inline int mlxk_sim_counter(unsigned int port, const char *name, uint64_t *value)
{
	return MLXK_SIM_CALL(counter, (port, name, value));
}

/**
 * Changes a property of all ports, as `mlxk-sim --set NAME=VALUE` does. Only those that no driver
 * can have queried may change:
 *
 * - `compression=mixed` (the default): as a loaded card; most alike frames that arrive together
 *   are compressed, in runs of varied length, between plain completions.
 * - `compression=never`, and `compression=full`: every compressed run is as long as it can be.
 * - `wrap_sessions=1`: a compressed run may wrap round the end of the ring.
 *
 * Three more serve benchmarks, and `--set` does not have them. Each is turned off by `=0`.
 *
 * - `cold_completions=1`: each completion is flushed from the caches once it is written.
 * - `late_completions=1`: a send queue completes a WQE only 256 frames later, like a card that has
 *   fallen behind. Its frames leave at once.
 * - `count_doorbells=1`: every store to a doorbell page that is mapped now is trapped and counted.
 *   This is slow, takes SIGSEGV and SIGTRAP, and is for one sending thread. Turn it off before
 *   closing a device. It fails with -ENOENT if there is no such page, and with -ENOTSUP but on
 *   x86-64.
 *
 * @return 0, or -EINVAL for any other name or value.
 */
static inline int mlxk_sim_set(const char *assignment)
{
	return MLXK_SIM_CALL(set, (assignment));
}

/**
 * Restarts each port's random choices. After equal seeds, equal traffic on rings of equal size
 * and position is completed in the same mix, whichever port or driver takes it.
 */
static inline int mlxk_sim_seed(uint64_t seed)
{
	return MLXK_SIM_CALL(seed, (seed));
}

/**
 * Injects a fault as `mlxk-sim --fault KIND=N` does, but counts from now. `kind` is all that
 * stands before the "=", such as "cmd", "stall@tx" or "drop:one_in". It replaces all earlier faults
 * of that kind, random or not, and an `nth` of 0 only removes them. It acts on every process of the
 * run.
 *
 * @return How many of the replaced faults were still pending, -ENOENT for an unknown kind, or
 *         -ENOSPC if 16 faults of other kinds are still pending.
 */
static inline int mlxk_sim_fault(const char *kind, uint64_t nth)
{
	return MLXK_SIM_CALL(fault, (kind, nth));
}

/**
 * Injects an event into a port now, in every process of the run. The events that Linux would
 * raise are readable from the return on.
 *
 * @param event "stall" (all its queues) or "unstall"; "link_down" or "link_up"; "fatal", after
 *              which the port can be opened anew at once; "remove" or "restore".
 * @return 0, also if the port is in that state already, or -ENOENT for an unknown name.
 */
static inline int mlxk_sim_cause(unsigned int port, const char *event)
{
	return MLXK_SIM_CALL(cause, (port, event));
}

#ifdef __cplusplus
}
#endif

#endif
