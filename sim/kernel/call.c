/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and writes the attributes of a uverbs call, once ioctl.c has checked them. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sim/kernel/uverbs.h"

static struct ib_uverbs_attr *given(const struct sim_call *call, uint16_t id)
{
	for (unsigned int i = 0; i < SIM_MAX_ATTRS; i++)
		if (call->given[i] && call->given[i]->attr_id == id)
			return call->given[i];
	return NULL;
}

bool sim_has(const struct sim_call *call, uint16_t id)
{
	return given(call, id) != NULL;
}

size_t sim_size(const struct sim_call *call, uint16_t id)
{
	const struct ib_uverbs_attr *attr = given(call, id);

	return attr ? attr->len : 0;
}

const void *sim_bytes(const struct sim_call *call, uint16_t id)
{
	const struct ib_uverbs_attr *attr = given(call, id);

	if (!attr)
		return NULL;
	return attr->len <= sizeof(attr->data) ? (const void *)&attr->data :
						 (const void *)(uintptr_t)attr->data;
}

void sim_read(const struct sim_call *call, uint16_t id, void *data, size_t size)
{
	size_t length = sim_size(call, id);

	memset(data, 0, size);
	if (length)
		memcpy(data, sim_bytes(call, id), length < size ? length : size);
}

/* A handle or descriptor has length 0, and its number in `data`. This assumes little-endian. */
uint64_t sim_number(const struct sim_call *call, uint16_t id)
{
	const struct ib_uverbs_attr *attr = given(call, id);
	uint64_t number;

	if (attr && !attr->len)
		return attr->data;
	sim_read(call, id, &number, sizeof(number));
	return number;
}

struct sim_handle *sim_handle_of(const struct sim_call *call, uint16_t id)
{
	return sim_has(call, id) ? call->context->handles[sim_number(call, id)] : NULL;
}

void sim_write(const struct sim_call *call, uint16_t id, const void *data, size_t size)
{
	struct ib_uverbs_attr *attr = given(call, id);

	if (!attr || !attr->len)
		return;
	memset((void *)(uintptr_t)attr->data, 0, attr->len);
	memcpy((void *)(uintptr_t)attr->data, data, size < attr->len ? size : attr->len);
	attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

void sim_give(const struct sim_call *call, uint16_t id, uint32_t number)
{
	given(call, id)->data = number;
}

int sim_refuse(const struct sim_call *call, int error, const char *format, ...)
{
	struct sim_run *run = sim_run();
	va_list arguments;
	char reason[256];

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	sim_say("%s%s: the kernel refuses %s with %s: %s",
		run->strict ? "violation (strict): " : "",
		run->ports[call->context->port].pci_address, call->name, strerrorname_np(error),
		reason);
	if (run->strict)
		run->violations++;
	return -error;
}

int sim_need_devx(const struct sim_call *call)
{
	if (!sim_run()->model.devx)
		return -EPROTONOSUPPORT;
	return call->context->uid ? 0 : sim_refuse(call, EINVAL, "the context has no DevX");
}
