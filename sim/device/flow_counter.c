/* SPDX-License-Identifier: BSD-3-Clause */
/* Flow counters, single and in bulk. */
#include <stdlib.h>

#include "sim/device/mkey.h"
#include "sim/device/steering.h"

/*
 * A bulk's id has BULK_MARK set, and is a multiple of its size. An STE holds 24 bits of an id;
 * without software steering a bulk's has WIDE_MARK too, since firmware's field has 32.
 */
#define BULK_MARK 0x800000u
#define WIDE_MARK 0x80000000u

struct flow_counter {
	struct sim_object object;
	uint32_t size;
	struct sim_flow_count *counts;
};

static struct flow_counter *find_counter(struct sim_adapter *adapter, uint32_t id)
{
	if (!(id & BULK_MARK))
		return sim_object_find(adapter, SIM_TYPE_flow_counter, 0, id);
	for (uint32_t size = MLXK_FLOW_COUNTER_BULK_UNIT; size <= 1u << SIM_LOG_MAX_COUNTER_BULK;
	     size *= 2) {
		struct flow_counter *bulk =
			sim_object_find(adapter, SIM_TYPE_flow_counter, 0, id & ~(size - 1));

		if (bulk)
			return id - bulk->object.id < bulk->size ? bulk : NULL;
	}
	return NULL;
}

static bool is_free(struct sim_adapter *adapter, uint32_t id, uint32_t size)
{
	for (uint32_t at = 0; at < size; at += MLXK_FLOW_COUNTER_BULK_UNIT)
		if (find_counter(adapter, id + at))
			return false;
	return true;
}

/* Every other place stays free, so that the id after a bulk's last is seldom a counter. */
static struct flow_counter *new_bulk(struct sim_command *command, uint32_t size)
{
	struct sim_adapter *adapter = command->adapter;
	uint32_t mark = BULK_MARK | (sim_has_sw_steering(&adapter->model) ? 0 : WIDE_MARK);

	for (uint32_t tries = BULK_MARK / size / 2; tries; tries--) {
		uint32_t id = mark | adapter->bulks_tried++ * 2 * size % BULK_MARK;

		if (is_free(adapter, id, size))
			return sim_object_new_named(command, SIM_TYPE_flow_counter, 0, id);
	}
	sim_decline(command, MLXK_STATUS_LIMIT_EXCEEDED, "there are too many flow counters");
	return NULL;
}

static int alloc_counter(struct sim_command *command)
{
	unsigned int bulk = MLXK_GET(alloc_flow_counter_in, command->in, flow_counter_bulk);
	struct flow_counter *counter;

	if (bulk && (!powerof2(bulk) || !command->adapter->model.flow_counter_bulk))
		return sim_bad_parameter(command, "flow_counter_bulk %#x is not offered", bulk);
	counter = bulk ? new_bulk(command, bulk * MLXK_FLOW_COUNTER_BULK_UNIT) :
			 sim_object_new(command, SIM_TYPE_flow_counter);
	if (!counter)
		return command->status;
	counter->size = bulk ? bulk * MLXK_FLOW_COUNTER_BULK_UNIT : 1;
	counter->counts = sim_zalloc(counter->size * sizeof(*counter->counts));
	MLXK_SET(alloc_flow_counter_out, command->out, flow_counter_id, counter->object.id);
	return 0;
}

static struct flow_counter *get_range(struct sim_command *command, uint32_t id, uint32_t count)
{
	const struct flow_counter *found = find_counter(command->adapter, id);
	uint32_t offset = found ? id - found->object.id : 0;
	struct flow_counter *counter = sim_object_get(command, SIM_TYPE_flow_counter, id - offset);

	if (!counter || offset + count <= counter->size)
		return counter;
	sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "%u counters from %#x end past their bulk",
		    count, id);
	return NULL;
}

struct sim_flow_count *sim_flow_count_find(struct sim_adapter *adapter, uint32_t id)
{
	struct flow_counter *counter = find_counter(adapter, id);

	return counter ? &counter->counts[id - counter->object.id] : NULL;
}

struct sim_flow_count *sim_flow_count_get(struct sim_command *command, uint32_t id,
					  struct sim_object **owner)
{
	struct flow_counter *counter = get_range(command, id, 1);

	if (!counter)
		return NULL;
	*owner = &counter->object;
	return &counter->counts[id - counter->object.id];
}

static void show_counts(const struct sim_flow_count *counts, uint32_t count, uint8_t *to)
{
	for (uint32_t i = 0; i < count; i++, to += MLXK_SIZE(traffic_counter)) {
		MLXK_SET(traffic_counter, to, packets, counts[i].packets);
		MLXK_SET(traffic_counter, to, octets, counts[i].octets);
	}
}

/* The command names no protection domain, so the mkey's own serves. */
static int dump_counts(struct sim_command *command, const struct sim_flow_count *counts,
		       uint32_t count)
{
	uint32_t value = MLXK_GET(query_flow_counter_in, command->in, mkey);
	size_t size = (size_t)count * MLXK_SIZE(traffic_counter);
	struct sim_window window = { .right = SIM_LOCAL_WRITE };
	const struct sim_mkey *mkey;
	uint8_t *dump;
	bool copied;

	if (!command->adapter->model.flow_counter_dump)
		return sim_bad_parameter(command, "dump_to_memory is not offered");
	mkey = sim_object_get(command, SIM_TYPE_mkey, value >> 8);
	if (!mkey)
		return command->status;
	window.pd = mkey->pd;
	dump = sim_zalloc(size);
	show_counts(counts, count, dump);
	copied = sim_window_copy(&window, value,
				 MLXK_GET(query_flow_counter_in, command->in, address), dump, size);
	free(dump);
	if (!copied)
		return sim_bad_parameter(command, "its dump goes to %s",
					 window.stale ? "unmapped pages" : window.failure);
	return 0;
}

static int query_counter(struct sim_command *command)
{
	const uint8_t *in = command->in;
	uint32_t id = MLXK_GET(query_flow_counter_in, in, flow_counter_id);
	uint32_t count = MLXK_GET(query_flow_counter_in, in, num_of_counters);
	struct flow_counter *counter;
	struct sim_flow_count *counts;

	/* 0 asks for one counter. A range's start and length must be multiples of 4. */
	if (count && (count % 4 || id % 4))
		return sim_bad_parameter(command, "%u counters from %#x are not aligned to 4",
					 count, id);
	count = MAX(count, 1);
	counter = get_range(command, id, count);
	if (!counter)
		return command->status;
	counts = &counter->counts[id - counter->object.id];
	if (MLXK_GET(query_flow_counter_in, in, dump_to_memory)) {
		if (dump_counts(command, counts, count))
			return command->status;
	} else if (command->out_size <
		   MLXK_SIZE(query_flow_counter_out) + count * MLXK_SIZE(traffic_counter)) {
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for %u counters", count);
	} else {
		show_counts(counts, count,
			    MLXK_ADDR(query_flow_counter_out, command->out, flow_statistics));
	}
	if (MLXK_GET(query_flow_counter_in, in, clear))
		memset(counts, 0, count * sizeof(*counts));
	return 0;
}

static void destroy_counter(struct sim_object *object)
{
	free(((struct flow_counter *)object)->counts);
}

static void name_counter(const struct sim_object *object, void *in)
{
	MLXK_SET(dealloc_flow_counter_in, in, flow_counter_id, object->id);
}

static bool counter_named_by(const struct sim_object *object, const void *in)
{
	uint32_t id = MLXK_GET(query_flow_counter_in, in, flow_counter_id);

	return id - object->id < ((const struct flow_counter *)object)->size;
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_ALLOC_FLOW_COUNTER, alloc_counter, 0 },
	{ MLXK_CMD_QUERY_FLOW_COUNTER, query_counter, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_flow_counter_class = {
	.name = "flow_counter",
	.size = sizeof(struct flow_counter),
	.id_bits = 23,
	.log_max = 22,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DEALLOC_FLOW_COUNTER,
	.destroy = destroy_counter,
	.name_in = name_counter,
	.named_by = counter_named_by,
};
