/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What all of firmware's objects share: a type, a number, an owner, and the references that keep
 * one from being destroyed before another. Each type's structure starts with struct mlxk_object.
 */
#ifndef MLXK_SIM_DEVICE_OBJECT_H
#define MLXK_SIM_DEVICE_OBJECT_H

#include <sys/queue.h>

#include "sim/device/adapter.h"
#include "sim/device/hash.h"

struct sim_command;
struct sim_handler;

enum sim_type {
#define OBJECT_TYPE(name) SIM_TYPE_##name,
#include "sim/device/types.def"
#undef OBJECT_TYPE
	SIM_TYPE_COUNT
};

struct mlxk_object {
	struct sim_hash_node node;
	TAILQ_ENTRY(mlxk_object) link;
	struct sim_adapter *adapter;
	enum sim_type type;
	uint32_t id;
	uint32_t scope; /* 0, or the object within which the id is unique. */
	uint16_t uid;
	bool abandoned; /* Its handle is gone, and it dies with its last user. */
	uint32_t stall; /* A queue stands still while this is above its port's stalls_ended. */
	uint32_t users;
	uint32_t held_count;
	struct mlxk_object **held;
	void *context; /* In the hardware's layout, within the type's structure. */
	size_t context_size;
};

TAILQ_HEAD(sim_object_list, mlxk_object);

/* Every function is optional. */
struct sim_object_type {
	const char *name;
	size_t size;
	unsigned int id_bits;
	unsigned int log_max; /* How many may live. */
	const struct sim_handler *handlers; /* Its commands, up to an opcode of 0. */
	uint16_t destroy_opcode;
	bool outlives_handle; /* Its handle can be destroyed while it is in use. */
	/* Undoes a creation, even one that failed half way. */
	void (*destroy)(struct mlxk_object *object);
	/* Writes its name into its destroy command, if that is not the usual 24 bits. */
	void (*name_in)(const struct mlxk_object *object, void *in);
	/* The reverse, for a modify or query command of full length. */
	bool (*named_by)(const struct mlxk_object *object, const void *in);
	/* Brings `context` up to date. */
	void (*refresh)(struct mlxk_object *object);
	/* For queues: does a bounded amount of pending work, and returns how much. */
	unsigned int (*serve)(struct mlxk_object *object);
};

#define OBJECT_TYPE(name) extern const struct sim_object_type sim_##name##_class;
#include "sim/device/types.def"
#undef OBJECT_TYPE
extern const struct sim_object_type *const sim_types[SIM_TYPE_COUNT];

/*
 * Makes a zeroed object, which is undone if the command goes on to fail. Where these functions
 * return NULL they have refused the command, whose handler is to return command->status.
 */
void *sim_object_new(struct sim_command *command, enum sim_type type);
void *sim_object_new_named(struct sim_command *command, enum sim_type type, uint32_t scope,
			   uint32_t id);

/* Finds an object of the command's own user context. */
void *sim_object_get(struct sim_command *command, enum sim_type type, uint32_t id);
/* The same, and makes the command's new object hold it. */
void *sim_object_use(struct sim_command *command, enum sim_type type, uint32_t id);

void *sim_object_find(struct sim_adapter *adapter, enum sim_type type, uint32_t scope, uint32_t id);

/* A number of this many bits that no live object of the type has once `shift`ed and `mark`ed. */
uint32_t sim_object_next_id(struct sim_adapter *adapter, enum sim_type type, unsigned int bits,
			    unsigned int shift, uint32_t mark);

void sim_object_hold(struct mlxk_object *holder, struct mlxk_object *object);
/* Ends the holder's references from the `first` that it took, `count` of them. */
void sim_object_release(struct mlxk_object *holder, uint32_t first, uint32_t count);

void sim_object_keep_context(struct mlxk_object *object, void *store, const void *context,
			     size_t size);
/* Answers a query: copies the context of the object that the command names to `to`. */
int sim_object_query(struct sim_command *command, enum sim_type type, void *to);

void sim_object_free(struct mlxk_object *object);

#endif
