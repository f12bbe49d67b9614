/* SPDX-License-Identifier: BSD-3-Clause */
/* A context's handles: the small numbers by which a process names its objects. */
#include <stdlib.h>
#include <string.h>

#include "sim/kernel/uverbs.h"

const struct sim_handle_type sim_any_object_type = { .name = "firmware object" };

static bool find_free_slot(struct sim_context *context)
{
	uint32_t slots = context->handle_slots;
	uint32_t more = slots ? slots : 64;
	struct sim_handle **grown;

	while (context->first_free_slot < slots && context->handles[context->first_free_slot])
		context->first_free_slot++;
	if (context->first_free_slot < slots)
		return true;
	grown = reallocarray(context->handles, slots + more, sizeof(struct sim_handle *));
	if (!grown)
		return false;
	memset(grown + slots, 0, more * sizeof(struct sim_handle *));
	context->handles = grown;
	context->handle_slots += more;
	return true;
}

struct sim_handle *sim_handle_add(struct sim_context *context, const struct sim_handle_type *type,
				  struct sim_object *object, size_t size)
{
	struct sim_handle *handle =
		find_free_slot(context) ? calloc(1, sizeof(*handle) + size) : NULL;

	if (!handle) {
		if (object)
			sim_object_abandon(object);
		return NULL;
	}
	handle->type = type;
	handle->number = context->first_free_slot;
	handle->object = object;
	context->handles[handle->number] = handle;
	return handle;
}

struct sim_handle *sim_handle_find(const struct sim_context *context, uint64_t number,
				   const struct sim_handle_type *type)
{
	struct sim_handle *handle =
		number < context->handle_slots ? context->handles[number] : NULL;

	if (handle && handle->object && type == &sim_any_object_type)
		return handle;
	return handle && handle->type == type ? handle : NULL;
}

bool sim_handle_exists(const struct sim_context *context, uint64_t number)
{
	return number < context->handle_slots && context->handles[number];
}

void sim_handle_set_parent(struct sim_handle *handle, struct sim_handle *parent)
{
	handle->parent = parent;
	parent->children++;
}

static void remove_handle(struct sim_context *context, struct sim_handle *handle)
{
	if (handle->type->release && !context->ended)
		handle->type->release(context, handle);
	context->handles[handle->number] = NULL;
	if (handle->number < context->first_free_slot)
		context->first_free_slot = handle->number;
	free(handle);
}

int sim_handle_destroy(struct sim_call *call)
{
	struct sim_handle *handle = sim_handle_of(call, call->method->attrs[0].id);
	int err;

	if (handle->children)
		return sim_refuse(call, EBUSY, "the %s is still used by %u other objects",
				  handle->type->name, handle->children);
	err = handle->object ? sim_object_destroy(handle->object) : 0;
	if (err)
		return err;
	if (handle->parent)
		handle->parent->children--;
	remove_handle(call->context, handle);
	return 0;
}

void sim_handle_end_all(struct sim_context *context)
{
	if (context->ended)
		return;
	context->ended = true;
	for (uint32_t i = context->handle_slots; i-- > 0;) {
		struct sim_handle *handle = context->handles[i];

		if (!handle)
			continue;
		if (handle->object)
			sim_object_abandon(handle->object);
		if (handle->type->release)
			handle->type->release(context, handle);
		handle->object = NULL;
		handle->parent = NULL;
		handle->children = 0;
	}
}

void sim_handle_abandon_all(struct sim_context *context)
{
	sim_handle_end_all(context);
	for (uint32_t i = 0; i < context->handle_slots; i++)
		free(context->handles[i]);
	free(context->handles);
	context->handles = NULL;
	context->handle_slots = 0;
}
