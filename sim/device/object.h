/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What all firmware objects share: a type, an id, an owner, and the references that enforce the
 * order of destruction. Each type's structure starts with struct sim_object.
 */
#ifndef SIM_DEVICE_OBJECT_H
#define SIM_DEVICE_OBJECT_H

#include <sys/queue.h>

#include "sim/device/adapter.h"
#include "sim/device/hash.h"

/* The uid of objects that the kernel shares with all users. */
#define SIM_SHARED_UID 0xffff

struct sim_command;
struct sim_handler;

enum sim_type {
#define OBJECT_TYPE(name) SIM_TYPE_##name,
#include "sim/device/types.def"
#undef OBJECT_TYPE
	SIM_TYPE_COUNT
};

struct sim_object {
	struct sim_hash_node node;
	TAILQ_ENTRY(sim_object) link;
	struct sim_adapter *adapter;
	enum sim_type type;
	uint32_t id;
	uint32_t scope; /* 0, or the object within which the id is unique. */
	uint16_t uid;
	bool abandoned; /* Its handle is gone, and it is freed with its last reference. */
	uint32_t stall; /* A queue is stalled while this is above its port's stalls_ended. */
	uint32_t users;
	uint32_t held_count;
	struct sim_object **held;
	void *context; /* In the hardware's layout, within the type's structure. */
	size_t context_size;
};

TAILQ_HEAD(sim_object_list, sim_object);

/* Every function is optional. */
struct sim_object_type {
	const char *name;
	size_t size;
	unsigned int id_bits;
	unsigned int log_max; /* Log2 of how many may exist. */
	const struct sim_handler *handlers; /* Its commands; an opcode of 0 ends the list. */
	uint16_t destroy_opcode;
	bool outlives_handle; /* Its handle can be destroyed while it is in use. */
	/* Undoes a creation, even one that failed half way. */
	void (*destroy)(struct sim_object *object);
	/* Writes its id into its destroy command, if that is not in the usual 24 bits. */
	void (*name_in)(const struct sim_object *object, void *in);
	/* Whether a modify or query command names it, if the id is not in the usual 24 bits. */
	bool (*named_by)(const struct sim_object *object, const void *in);
	/* Brings `context` up to date. */
	void (*refresh)(struct sim_object *object);
	/* For queues: does a bounded amount of pending work, and returns how much. */
	unsigned int (*serve)(struct sim_object *object);
};

#define OBJECT_TYPE(name) extern const struct sim_object_type sim_##name##_class;
#include "sim/device/types.def"
#undef OBJECT_TYPE
extern const struct sim_object_type *const sim_types[SIM_TYPE_COUNT];

/*
 * Creates a zeroed object, which is freed if the command fails later. When these functions return
 * NULL they have failed the command, and the handler must return command->status.
 */
void *sim_object_new(struct sim_command *command, enum sim_type type);
void *sim_object_new_named(struct sim_command *command, enum sim_type type, uint32_t scope,
			   uint32_t id);

/* Finds an object of the command's own user context. */
void *sim_object_get(struct sim_command *command, enum sim_type type, uint32_t id);
/* The same, and gives the command's new object a reference to it. */
void *sim_object_use(struct sim_command *command, enum sim_type type, uint32_t id);

void *sim_object_find(struct sim_adapter *adapter, enum sim_type type, uint32_t scope, uint32_t id);

/* Returns an unused id of the form (n << shift | mark), where n has `bits` bits. */
uint32_t sim_object_next_id(struct sim_adapter *adapter, enum sim_type type, unsigned int bits,
			    unsigned int shift, uint32_t mark);

void sim_object_hold(struct sim_object *holder, struct sim_object *object);
/* Drops the references holder->held[first] to held[first + count - 1]. */
void sim_object_release(struct sim_object *holder, uint32_t first, uint32_t count);

void sim_object_keep_context(struct sim_object *object, void *store, const void *context,
			     size_t size);
/* Answers a query: copies the context of the object that the command names to `to`. */
int sim_object_query(struct sim_command *command, enum sim_type type, void *to);

/* The handler of every destroy command. The command's argument is the object. */
int sim_object_destroy_unused(struct sim_command *command);
void sim_object_free(struct sim_object *object);

#endif
