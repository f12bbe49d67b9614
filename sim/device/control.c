/* SPDX-License-Identifier: BSD-3-Clause */
/* The adapter's side of <mlxk/sim.h>. */
#include <errno.h>

#include "sim/device/bus.h"
#include "sim/device/caps.h"
#include "sim/device/packet.h"
#include "sim/device/port.h"

/* Holds the lock until the end of the block. */
#define LOCKED() \
	__attribute__((cleanup(unlock), unused)) const bool locked = (sim_adapter_lock(), true)

static void unlock(const bool *locked)
{
	(void)locked;
	sim_adapter_unlock();
}

static int park(void)
{
	LOCKED();
	return sim_engine_park(true);
}

static int resume(void)
{
	LOCKED();
	return sim_engine_park(false);
}

static int step(void)
{
	LOCKED();
	return sim_engine_step();
}

static int advance(uint64_t ns)
{
	LOCKED();
	return sim_engine_advance(ns);
}

static int inject(unsigned int port, const void *frame, size_t length)
{
	struct sim_adapter *adapter, *manager;
	int err = sim_adapter_open(port, &adapter);

	if (err)
		return err;
	if (length < SIM_ETHERNET_BYTES || length > SIM_LONGEST_FRAME)
		return -EMSGSIZE;
	LOCKED();
	manager = sim_adapters[sim_port_manager(port)];
	if (adapter->wire || (manager && manager->wire))
		return sim_frames_push(&adapter->injected, frame, length);
	/* Neither the port nor its e-switch has a queue yet, so the frame is dropped. */
	adapter->counters.rx_discarded++;
	return 0;
}

static int route(unsigned int port, enum mlxk_sim_route to)
{
	struct sim_adapter *adapter;
	int err = sim_adapter_open(port, &adapter);

	if (err)
		return err;
	if (to != MLXK_SIM_WIRE && to != MLXK_SIM_COLLECT && to != MLXK_SIM_DISCARD)
		return -EINVAL;
	LOCKED();
	adapter->route = to;
	return 0;
}

static int collect(unsigned int port, void *frame, size_t size)
{
	struct sim_adapter *adapter;
	int err = sim_adapter_open(port, &adapter);
	const uint8_t *oldest;
	uint32_t length;

	if (err)
		return err;
	LOCKED();
	oldest = sim_frames_peek(&adapter->collected, &length);
	if (!oldest)
		return 0;
	if (length > size)
		return -EMSGSIZE;
	memcpy(frame, oldest, length);
	sim_frames_pop(&adapter->collected);
	return (int)length;
}

static int type_named(const char *name)
{
	for (int type = 0; type < SIM_TYPE_COUNT && name; type++)
		if (!strcmp(sim_types[type]->name, name))
			return type;
	return -ENOENT;
}

static int objects(unsigned int port, const char *name, uint32_t *ids, size_t max_ids)
{
	struct sim_adapter *adapter;
	int err = sim_adapter_open(port, &adapter);
	int wanted = type_named(name);
	struct sim_object *object;
	size_t count = 0;

	if (err)
		return err;
	if (name && wanted < 0)
		return wanted;
	LOCKED();
	for (int type = 0; type < SIM_TYPE_COUNT; type++) {
		if (name && type != wanted)
			continue;
		TAILQ_FOREACH (object, &adapter->objects[type], link) {
			if (ids && count < max_ids)
				ids[count] = object->id;
			count++;
		}
	}
	return (int)count;
}

static int context(unsigned int port, const char *name, uint32_t id, void *data, size_t size)
{
	struct sim_adapter *adapter;
	int err = sim_adapter_open(port, &adapter);
	int type = type_named(name);
	struct sim_object *object;

	if (err || type < 0)
		return err ? err : type;
	LOCKED();
	TAILQ_FOREACH (object, &adapter->objects[type], link) {
		if (object->id != id)
			continue;
		if (sim_types[type]->refresh)
			sim_types[type]->refresh(object);
		if (size && object->context)
			memcpy(data, object->context, MIN(size, object->context_size));
		return (int)object->context_size;
	}
	return -ENOENT;
}

static int counter(unsigned int port, const char *name, uint64_t *value)
{
#define COUNTER(field)                                               \
	{                                                            \
#field, offsetof(struct sim_adapter_counters, field) \
	}
	static const struct {
		const char *name;
		size_t offset;
	} counters[] = { COUNTER(tx_frames),	  COUNTER(tx_bytes),	 COUNTER(rx_frames),
			 COUNTER(rx_no_buffer),	  COUNTER(rx_unclaimed), COUNTER(rx_compressed),
			 COUNTER(commands),	  COUNTER(doorbells),	 COUNTER(bus_reads),
			 COUNTER(bus_read_bytes), COUNTER(bus_writes),	 COUNTER(bus_write_bytes),
			 COUNTER(rx_failed),	  COUNTER(rx_discarded), COUNTER(rx_lost),
			 COUNTER(rx_bad_fcs),	  COUNTER(rx_damaged),	 COUNTER(tx_discarded),
			 COUNTER(fdb_dropped) };
#undef COUNTER
	struct sim_adapter *adapter;
	int err = sim_adapter_open(port, &adapter);

	if (err)
		return err;
	if (!strcmp(name, "violations")) {
		*value = sim_run()->violations;
		return 0;
	}
	LOCKED();
	for (size_t i = 0; i < SIM_COUNT(counters); i++) {
		if (!strcmp(counters[i].name, name)) {
			memcpy(value, (char *)&adapter->counters + counters[i].offset,
			       sizeof(*value));
			return 0;
		}
	}
	return -ENOENT;
}

static bool names(const char *assignment, const char *name)
{
	return !strncmp(assignment, name, strlen(name)) && assignment[strlen(name)] == '=';
}

/* Sets the two benchmark switches, which are not properties of a card. */
static int set_probe(const char *assignment)
{
	const char *value = strchr(assignment, '=') + 1;
	struct sim_adapter *adapter;
	bool on = !strcmp(value, "1");

	if (!on && strcmp(value, "0") != 0)
		return -EINVAL;
	LOCKED();
	if (names(assignment, "count_doorbells"))
		return sim_bus_count_doorbells(on);
	for (unsigned int port = 0; !sim_adapter_open(port, &adapter); port++)
		if (names(assignment, "late_completions"))
			adapter->completes_late = on;
		else
			adapter->evicts_completions = on;
	return 0;
}

static int set(const char *assignment)
{
	struct sim_adapter *adapter;
	char error[1];
	int err = 0;

	if (names(assignment, "count_doorbells") || names(assignment, "cold_completions") ||
	    names(assignment, "late_completions"))
		return set_probe(assignment);
	if (!names(assignment, "compression") && !names(assignment, "wrap_sessions"))
		return -EINVAL;
	for (unsigned int port = 0; !err && !sim_adapter_open(port, &adapter); port++) {
		LOCKED();
		err = sim_model_set(&adapter->model, assignment, error, sizeof(error));
	}
	return err;
}

static int seed(uint64_t value)
{
	struct sim_adapter *adapter;

	for (unsigned int port = 0; !sim_adapter_open(port, &adapter); port++) {
		LOCKED();
		adapter->random = value;
	}
	return 0;
}

static int fault(const char *kind, uint64_t nth)
{
	LOCKED();
	return sim_run() ? sim_fault_replace(kind, nth) : -ENODEV;
}

static int cause(unsigned int port, const char *name)
{
	enum sim_injected_event event =
		name ? sim_injected_event_named(name) : SIM_NO_INJECTED_EVENT;
	struct sim_adapter *adapter;
	int err = sim_adapter_open(port, &adapter);

	if (err || event == SIM_NO_INJECTED_EVENT)
		return err ? err : -ENOENT;
	LOCKED();
	sim_inject_event(port, event);
	return 0;
}

__attribute__((visibility("default"))) const struct mlxk_sim_table mlxk_sim_table_v1 = {
	.size = sizeof(struct mlxk_sim_table),
	.park = park,
	.resume = resume,
	.step = step,
	.inject = inject,
	.route = route,
	.collect = collect,
	.objects = objects,
	.context = context,
	.counter = counter,
	.set = set,
	.seed = seed,
	.fault = fault,
	.cause = cause,
	.advance = advance,
};
