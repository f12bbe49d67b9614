/* SPDX-License-Identifier: BSD-3-Clause */
/* The uverbs ioctl: finds the method, checks its attributes against its table, and runs it. */
#include <pthread.h>
#include <string.h>

#include "sim/kernel/kernel.h"
#include "sim/kernel/uverbs.h"
#include "sim/mlx4/kernel.h"

static int invoke_write(struct sim_call *call);

/* clang-format off */
static const struct sim_method write_methods[] = {
	{ "INVOKE_WRITE", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, invoke_write,
	  { SIM_NUMBER(UVERBS_ATTR_WRITE_CMD, uint64_t),
	    SIM_IN(UVERBS_ATTR_CORE_IN, 0, UINT16_MAX, .optional = true),
	    SIM_OUT(UVERBS_ATTR_CORE_OUT, 0, .optional = true),
	    SIM_IN(UVERBS_ATTR_UHW_IN, 0, UINT16_MAX, .optional = true),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, 0, .optional = true) } },
	{ 0 },
};

/* The first table of each list is for a ConnectX-3 alone. */
static const struct sim_method *const method_tables[] = {
	sim_mlx4_methods,
	write_methods,
	sim_ah_methods,
	sim_context_methods,
	sim_cq_methods,
	sim_devx_methods,
	sim_dm_methods,
	sim_pacing_methods,
	sim_event_methods,
	sim_flow_action_methods,
	sim_flow_methods,
	sim_memory_methods,
	sim_qp_methods,
	sim_query_methods,
	sim_rss_methods,
	sim_srq_methods,
	sim_uar_methods,
	sim_wq_methods,
	NULL,
};

static const struct sim_write_command *const command_tables[] = {
	sim_mlx4_commands,
	sim_ah_commands,
	sim_channel_commands,
	sim_flow_commands,
	sim_memory_commands,
	sim_qp_commands,
	sim_query_commands,
	sim_rss_commands,
	sim_wq_commands,
	NULL,
};
/* clang-format on */

static const struct sim_write_command *find_command(uint64_t number)
{
	for (const struct sim_write_command *const *table = command_tables + !sim_is_mlx4(); *table;
	     table++)
		for (const struct sim_write_command *command = *table; command->name; command++)
			if (command->number == number)
				return command;
	return NULL;
}

static int invoke_write(struct sim_call *call)
{
	uint64_t number = sim_number(call, UVERBS_ATTR_WRITE_CMD);
	const struct sim_write_command *command = find_command(number);

	/*
	 * libibverbs probes for INVOKE_WRITE with no buffers, also when it imports a context
	 * (libibverbs/device.c, has_ioctl_write).
	 */
	if (number == IB_USER_VERBS_CMD_QUERY_DEVICE && !sim_has(call, UVERBS_ATTR_CORE_IN) &&
	    !sim_has(call, UVERBS_ATTR_CORE_OUT))
		return -ENOSPC;
	if (!command)
		return sim_refuse(call, EOPNOTSUPP, "command %#lx is not modelled", number);
	call->name = command->name;
	if (!call->context->ready)
		return sim_refuse(call, EINVAL, "GET_CONTEXT must come first");
	if (sim_size(call, UVERBS_ATTR_CORE_IN) < command->request_size ||
	    sim_size(call, UVERBS_ATTR_CORE_OUT) < command->response_size)
		return sim_refuse(call, ENOSPC, "the request or the response is too short");
	return command->run(call);
}

static const struct sim_method *find_method(const struct ib_uverbs_ioctl_hdr *header)
{
	/* On mlx4, hide the driver-specific methods and QUERY_CONTEXT: those here are mlx5's. */
	if (sim_is_mlx4() && ((header->object_id | header->method_id) & UVERBS_ID_NS_MASK ||
			      (header->object_id == UVERBS_OBJECT_DEVICE &&
			       header->method_id == UVERBS_METHOD_QUERY_CONTEXT)))
		return NULL;
	for (const struct sim_method *const *table = method_tables + !sim_is_mlx4(); *table;
	     table++)
		for (const struct sim_method *method = *table; method->name; method++)
			if (method->object_id == header->object_id &&
			    method->method_id == header->method_id)
				return method;
	return NULL;
}

static int check_attr(const struct sim_call *call, const struct sim_attr *row,
		      const struct ib_uverbs_attr *attr)
{
	bool is_buffer = row->kind == SIM_ATTR_IN || row->kind == SIM_ATTR_OUT;
	bool by_pointer = attr->len > (row->kind == SIM_ATTR_IN ? sizeof(attr->data) : 0);

	if (attr->len < row->min || (row->kind != SIM_ATTR_OUT && attr->len > row->max))
		return sim_refuse(call, EINVAL, "attribute %#x cannot have %u bytes", row->id,
				  attr->len);
	if (is_buffer && by_pointer && !attr->data)
		return sim_refuse(call, EFAULT, "attribute %#x points nowhere", row->id);
	if (row->kind == SIM_ATTR_HANDLE && !sim_handle_find(call->context, attr->data, row->type))
		return sim_refuse(call,
				  sim_handle_exists(call->context, attr->data) ? EINVAL : ENOENT,
				  "%llu is not the handle of a %s", attr->data, row->type->name);
	return 0;
}

static int take_attr(struct sim_call *call, struct ib_uverbs_attr *attr)
{
	const struct sim_attr *rows = call->method->attrs;

	for (unsigned int i = 0; i < SIM_MAX_ATTRS && rows[i].kind != SIM_ATTR_END; i++) {
		if (rows[i].id != attr->attr_id)
			continue;
		if (call->given[i])
			return sim_refuse(call, EINVAL, "attribute %#x comes twice", attr->attr_id);
		call->given[i] = attr;
		return check_attr(call, &rows[i], attr);
	}
	if (attr->flags & UVERBS_ATTR_F_MANDATORY)
		return sim_refuse(call, EPROTONOSUPPORT, "attribute %#x is not modelled",
				  attr->attr_id);
	return 0;
}

static int take_attrs(struct sim_call *call, struct ib_uverbs_ioctl_hdr *header)
{
	const struct sim_attr *rows = call->method->attrs;

	for (unsigned int i = 0; i < header->num_attrs; i++) {
		int err = take_attr(call, &header->attrs[i]);

		if (err)
			return err;
	}
	for (unsigned int i = 0; i < SIM_MAX_ATTRS && rows[i].kind != SIM_ATTR_END; i++)
		if (!call->given[i] && !rows[i].optional)
			return sim_refuse(call, EINVAL, "attribute %#x is missing", rows[i].id);
	return 0;
}

static int dispatch(struct sim_context *context, struct ib_uverbs_ioctl_hdr *header)
{
	struct sim_call call = { .context = context, .name = "an ioctl" };
	int err;

	if (!header)
		return sim_refuse(&call, EFAULT, "it has no header");
	if (header->length != sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]) ||
	    header->driver_id != (sim_is_mlx4() ? RDMA_DRIVER_MLX4 : RDMA_DRIVER_MLX5))
		return sim_refuse(&call, EINVAL, "its length or its driver id is wrong");
	call.method = find_method(header);
	if (!call.method)
		return sim_refuse(&call, EPROTONOSUPPORT,
				  "method %#x of object %#x is not modelled", header->method_id,
				  header->object_id);
	call.name = call.method->name;
	if (!context->ready && header->object_id != UVERBS_OBJECT_DEVICE)
		return sim_refuse(&call, EINVAL, "GET_CONTEXT must come first");
	err = take_attrs(&call, header);
	if (!err && !context->ended && sim_fault_hits(SIM_FAULT_call))
		err = -ENOMEM;
	return err ? err : call.method->run(&call);
}

/* After a device is removed, Linux still runs only the methods that destroy. */
static bool destroys(const struct ib_uverbs_ioctl_hdr *header)
{
	const struct sim_method *method = header ? find_method(header) : NULL;

	return method && (method->run == sim_handle_destroy || strstr(method->name, "_DESTROY"));
}

int sim_uverbs_ioctl(int fd, void *request)
{
	struct sim_context *context = sim_context_of(fd);
	int err = -EIO, cancel_state;

	if (!context)
		return SIM_NOT_OURS;
	/* An ioctl is no cancellation point, and a thread must not end with the lock held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sim_adapter_lock();
	if (sim_context_survives(context) || (destroys(request) && !sim_run()->destroy_eio))
		err = dispatch(context, request);
	sim_adapter_unlock();
	pthread_setcancelstate(cancel_state, NULL);
	return err;
}
