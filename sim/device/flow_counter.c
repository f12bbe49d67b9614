/* SPDX-License-Identifier: BSD-3-Clause */
/* Flow counters, single and in bulk. */
#include <stdlib.h>

#include "sim/device/steering.h"

/* A bulk's id has this bit set, and zeros in the low bits that index its counters. */
#define BULK_MARK 0x80000000u
#define BULK_ID_BITS (31 - SIM_LOG_MAX_COUNTER_BULK)
#define BULK_OFFSET_MASK ((1u << SIM_LOG_MAX_COUNTER_BULK) - 1)

struct flow_counter {
	struct sim_object object;
	uint32_t size;
	struct sim_flow_count *counts;
};

static struct flow_counter *new_bulk(struct sim_command *command)
{
	struct sim_adapter *adapter = command->adapter;

	if (adapter->live[SIM_TYPE_flow_counter] >= 1u << (BULK_ID_BITS - 1)) {
		sim_decline(command, MLXK_STATUS_LIMIT_EXCEEDED,
			    "there are too many flow counters");
		return NULL;
	}
	return sim_object_new_named(command, SIM_TYPE_flow_counter, 0,
				    sim_object_next_id(adapter, SIM_TYPE_flow_counter, BULK_ID_BITS,
						       SIM_LOG_MAX_COUNTER_BULK, BULK_MARK));
}

static int alloc_counter(struct sim_command *command)
{
	unsigned int bulk = MLXK_GET(alloc_flow_counter_in, command->in, flow_counter_bulk);
	struct flow_counter *counter;

	if (bulk && (!powerof2(bulk) || !command->adapter->model.flow_counter_bulk))
		return sim_bad_parameter(command, "flow_counter_bulk %#x is not offered", bulk);
	counter = bulk ? new_bulk(command) : sim_object_new(command, SIM_TYPE_flow_counter);
	if (!counter)
		return command->status;
	counter->size = bulk ? bulk * MLXK_FLOW_COUNTER_BULK_UNIT : 1;
	counter->counts = sim_zalloc(counter->size * sizeof(*counter->counts));
	MLXK_SET(alloc_flow_counter_out, command->out, flow_counter_id, counter->object.id);
	return 0;
}

static struct flow_counter *get_range(struct sim_command *command, uint32_t id, uint32_t count)
{
	uint32_t offset = id & BULK_MARK ? id & BULK_OFFSET_MASK : 0;
	struct flow_counter *counter = sim_object_get(command, SIM_TYPE_flow_counter, id - offset);

	if (!counter || offset + count <= counter->size)
		return counter;
	sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "%u counters from %#x end past their bulk",
		    count, id);
	return NULL;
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

static int query_counter(struct sim_command *command)
{
	const uint8_t *in = command->in;
	uint32_t id = MLXK_GET(query_flow_counter_in, in, flow_counter_id);
	uint32_t count = MLXK_GET(query_flow_counter_in, in, num_of_counters);
	uint8_t *to = MLXK_ADDR(query_flow_counter_out, command->out, flow_statistics);
	struct flow_counter *counter;

	/* 0 asks for one counter. A range's start and length must be multiples of 4. */
	if (count && (count % 4 || id % 4))
		return sim_bad_parameter(command, "%u counters from %#x are not aligned to 4",
					 count, id);
	count = MAX(count, 1);
	counter = get_range(command, id, count);
	if (!counter)
		return command->status;
	if (command->out_size <
	    MLXK_SIZE(query_flow_counter_out) + count * MLXK_SIZE(traffic_counter))
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for %u counters", count);
	for (uint32_t i = 0; i < count; i++, to += MLXK_SIZE(traffic_counter)) {
		struct sim_flow_count *one = &counter->counts[id - counter->object.id + i];

		MLXK_SET(traffic_counter, to, packets, one->packets);
		MLXK_SET(traffic_counter, to, octets, one->octets);
		if (MLXK_GET(query_flow_counter_in, in, clear))
			*one = (struct sim_flow_count){ 0 };
	}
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
	.id_bits = 24,
	.log_max = 23,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DEALLOC_FLOW_COUNTER,
	.destroy = destroy_counter,
	.name_in = name_counter,
	.named_by = counter_named_by,
};
