/* SPDX-License-Identifier: BSD-3-Clause */
/* Numbers, finds, references and destroys objects. */
#include "sim/device/object.h"

#include <stdlib.h>

#include "sim/device/card.h"
#include "sim/device/command.h"

const struct sim_object_type *const sim_types[SIM_TYPE_COUNT] = {
#define OBJECT_TYPE(name) &sim_##name##_class,
#include "sim/device/types.def"
#undef OBJECT_TYPE
};

/* A scope has 24 bits and sim_mix() is bijective, so different objects never share a hash. */
static uint64_t hash_name(enum sim_type type, uint32_t scope, uint32_t id)
{
	return sim_mix((uint64_t)type << 56 | (uint64_t)scope << 32 | id);
}

void *sim_object_find(struct sim_adapter *adapter, enum sim_type type, uint32_t scope, uint32_t id)
{
	uint64_t hash = hash_name(type, scope, id);
	struct sim_hash_node *node = sim_hash_chain(&adapter->names, hash);

	while (node && node->hash != hash)
		node = node->next;
	return node;
}

/* SQs and QPs share one number space, since a doorbell carries only the number. */
static bool is_taken(struct sim_adapter *adapter, enum sim_type type, uint32_t id)
{
	if (type == SIM_TYPE_sq || type == SIM_TYPE_qp)
		return sim_object_find(adapter, SIM_TYPE_sq, 0, id) ||
		       sim_object_find(adapter, SIM_TYPE_qp, 0, id);
	return sim_object_find(adapter, type, 0, id);
}

/*
 * All types draw ids from one seeded sequence, each at its own offset. So ids collide between
 * types, but two objects created together get different ones: a driver that swaps them fails.
 */
uint32_t sim_object_next_id(struct sim_adapter *adapter, enum sim_type type, unsigned int bits,
			    unsigned int shift, uint32_t mark)
{
	uint64_t seed = sim_mix(sim_run()->seed + adapter->index + 1);
	uint32_t mask = mlxk_bits_mask(bits);

	for (;;) {
		uint32_t id =
			((adapter->ids_made[type]++ + type) * (seed | 1) + (seed >> 32)) & mask;

		/*
		 * Mkey index 1 is lkey 0x100, which ends a scatter list. All ones often means
		 * "none".
		 */
		if (id > 1 && id != mask && !is_taken(adapter, type, id << shift | mark))
			return id << shift | mark;
	}
}

static bool has_room(struct sim_command *command, enum sim_type type)
{
	unsigned int log_max =
		MIN(sim_types[type]->log_max, command->adapter->model.log_max_objects);

	if (command->adapter->live[type] < 1u << log_max)
		return true;
	sim_decline(command, MLXK_STATUS_LIMIT_EXCEEDED, "there are %u objects of type %s already",
		    command->adapter->live[type], sim_types[type]->name);
	return false;
}

void *sim_object_new_named(struct sim_command *command, enum sim_type type, uint32_t scope,
			   uint32_t id)
{
	struct sim_adapter *adapter = command->adapter;
	struct sim_object *object;

	if (!has_room(command, type))
		return NULL;
	object = sim_zalloc(sim_types[type]->size);
	object->adapter = adapter;
	object->type = type;
	object->id = id;
	object->scope = scope;
	object->uid = command->uid;
	sim_hash_add(&adapter->names, &object->node, hash_name(type, scope, id));
	TAILQ_INSERT_TAIL(&adapter->objects[type], object, link);
	adapter->live[type]++;
	command->created = object;
	return object;
}

void *sim_object_new(struct sim_command *command, enum sim_type type)
{
	if (!has_room(command, type))
		return NULL;
	return sim_object_new_named(
		command, type, 0,
		sim_object_next_id(command->adapter, type, sim_types[type]->id_bits, 0, 0));
}

/* The kernel's root rules and MRs name a user's objects (Linux: hw/mlx5/fs.c, mr.c). */
static bool may_use(uint16_t uid, const struct sim_object *object)
{
	return !uid || !object->uid || object->uid == uid || object->uid == SIM_SHARED_UID;
}

void *sim_object_get(struct sim_command *command, enum sim_type type, uint32_t id)
{
	struct sim_object *object = sim_object_find(command->adapter, type, 0, id);

	if (object && !object->abandoned && may_use(command->uid, object))
		return object;
	sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "this context has no %s %#x",
		    sim_types[type]->name, id);
	return NULL;
}

void *sim_object_use(struct sim_command *command, enum sim_type type, uint32_t id)
{
	struct sim_object *object = sim_object_get(command, type, id);

	if (object)
		sim_object_hold(command->created, object);
	return object;
}

void sim_object_hold(struct sim_object *holder, struct sim_object *object)
{
	holder->held = sim_resize(holder->held, (holder->held_count + 1) * sizeof(*holder->held));
	holder->held[holder->held_count++] = object;
	object->users++;
}

void sim_object_release(struct sim_object *holder, uint32_t first, uint32_t count)
{
	if (!count)
		return;
	for (uint32_t i = first; i < first + count; i++) {
		struct sim_object *object = holder->held[i];

		if (!--object->users && object->abandoned)
			sim_object_free(object);
	}
	holder->held_count -= count;
	memmove(holder->held + first, holder->held + first + count,
		(holder->held_count - first) * sizeof(*holder->held));
}

void sim_object_keep_context(struct sim_object *object, void *store, const void *context,
			     size_t size)
{
	object->context = memcpy(store, context, size);
	object->context_size = size;
}

/* Most commands carry their object's id in the same 24 bits. */
static uint32_t usual_name(const void *in)
{
	return MLXK_GET(query_sq_in, in, sqn);
}

int sim_object_query(struct sim_command *command, enum sim_type type, void *to)
{
	struct sim_object *object = sim_object_get(command, type, usual_name(command->in));

	if (!object)
		return command->status;
	if (sim_types[type]->refresh)
		sim_types[type]->refresh(object);
	memcpy(to, object->context, object->context_size);
	return 0;
}

void sim_object_free(struct sim_object *object)
{
	struct sim_adapter *adapter = object->adapter;

	if (sim_types[object->type]->destroy)
		sim_types[object->type]->destroy(object);
	sim_events_forget(object);
	sim_hash_remove(&adapter->names, &object->node);
	TAILQ_REMOVE(&adapter->objects[object->type], object, link);
	adapter->live[object->type]--;
	sim_object_release(object, 0, object->held_count);
	free(object->held);
	free(object);
	/* An open device always has a UAR, so no object at all means that it was closed. */
	if (!adapter->names.count)
		sim_engine_detach(adapter);
}

uint32_t sim_object_id(const struct sim_object *object)
{
	return object->id;
}

const char *sim_object_type_name(const struct sim_object *object)
{
	return sim_types[object->type]->name;
}

bool sim_object_is_used(const struct sim_object *object)
{
	return object->users;
}

bool sim_object_named_by(const struct sim_object *object, const void *in, size_t in_len)
{
	const struct sim_object_type *type = sim_types[object->type];
	uint8_t start[MLXK_SIZE(delete_fte_in)] = { 0 };

	memcpy(start, in, MIN(in_len, sizeof(start)));
	if (!sim_handler_find(type->handlers, MLXK_GET(cmd_in, start, opcode)))
		return false;
	return type->named_by ? type->named_by(object, start) : usual_name(start) == object->id;
}

int sim_object_destroy_unused(struct sim_command *command)
{
	struct sim_object *object = command->argument;

	if (object->users && sim_types[object->type]->outlives_handle) {
		object->abandoned = true;
		return 0;
	}
	if (object->users)
		return sim_decline(command, MLXK_STATUS_RESOURCE_BUSY,
				   "%s %#x is still used by other objects, %u times",
				   sim_object_type_name(object), object->id, object->users);
	sim_object_free(object);
	return 0;
}

int sim_object_destroy(struct sim_object *object)
{
	const struct sim_object_type *type = sim_types[object->type];
	uint8_t in[MLXK_SIZE(delete_fte_in)] = { 0 };

	if (type->name_in)
		type->name_in(object, in);
	else
		MLXK_SET(destroy_sq_in, in, sqn, object->id);
	return sim_kernel_command(object->adapter, object->uid, type->destroy_opcode, in,
				  sim_object_destroy_unused, object, NULL);
}

void sim_object_abandon(struct sim_object *object)
{
	sim_adapter_lock();
	sim_engine_catch_up(object->adapter);
	object->abandoned = true;
	if (!object->users)
		sim_object_free(object);
	sim_adapter_unlock();
}
