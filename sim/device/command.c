/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks a command's sizes and reserved bits, runs its handler, and traces and logs the result. */
#include "sim/device/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "sim/device/layout.h"

#define SYNDROME_MASK 0xffffff

struct layouts {
	enum sim_layout in;
	enum sim_layout out;
};

static struct layouts layouts_of(uint16_t opcode)
{
	switch (opcode) {
#define MLXK_COMMAND(name, number, layout) \
	case number:                       \
		return (struct layouts){ SIM_LAYOUT_##layout##_in, SIM_LAYOUT_##layout##_out };
#include "common/prm/commands.def"
#include "sim/layout/commands.def"
#undef MLXK_COMMAND
	default:
		return (struct layouts){ SIM_LAYOUT_cmd_in, SIM_LAYOUT_cmd_out };
	}
}

static struct sim_trace_entry entry_of(const struct sim_command *command)
{
	return (struct sim_trace_entry){ .kind = SIM_TRACE_COMMAND,
					 .port = command->adapter->index,
					 .data = command->in,
					 .size = command->in_size };
}

static __attribute__((format(printf, 3, 0))) int
refuse(struct sim_command *command, enum mlxk_cmd_status status, const char *format, va_list values)
{
	uint64_t hash = 0;

	/* As on a card, each check has its own syndrome: here, a hash of its message's format. */
	for (const char *letter = format; *letter; letter++)
		hash = sim_mix(hash + *letter);
	command->syndrome = (hash & SYNDROME_MASK) | 1;
	vsnprintf(command->reason, sizeof(command->reason), format, values);
	return command->status = status;
}

int sim_decline(struct sim_command *command, enum mlxk_cmd_status status, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	refuse(command, status, format, values);
	va_end(values);
	return status;
}

int sim_decline_for_rule(struct sim_command *command, enum sim_rule rule, const char *format, ...)
{
	struct sim_trace_entry entry = entry_of(command);
	va_list values;

	va_start(values, format);
	refuse(command, MLXK_STATUS_BAD_PARAMETER, format, values);
	va_end(values);
	sim_violation(rule, NULL, &entry, "%s", command->reason);
	command->excused = true;
	return command->status;
}

int sim_claim_port(struct sim_command *command)
{
	int err = sim_engine_attach(command->adapter);

	if (!err)
		return 0;
	command->excused = true;
	return sim_decline(command, MLXK_STATUS_RESOURCE_BUSY,
			   "the port's queues can run in only one process at a time (%s)",
			   strerror(-err));
}

int sim_check_list(struct sim_command *command, size_t size, size_t count, size_t element_size)
{
	if (command->in_size >= size + count * element_size)
		return 0;
	return sim_decline(command, MLXK_STATUS_BAD_INPUT_LENGTH,
			   "%zu bytes cannot hold its list of %zu", command->in_size, count);
}

const struct sim_handler *sim_handler_find(const struct sim_handler *handlers, uint16_t opcode)
{
	for (; handlers && handlers->opcode; handlers++)
		if (handlers->opcode == opcode)
			return handlers;
	return NULL;
}

static int dispatch(struct sim_command *command)
{
	uint16_t opcode = MLXK_GET(cmd_in, command->in, opcode);
	const struct sim_handler *handler = sim_handler_find(sim_query_handlers, opcode);
	struct layouts layouts = layouts_of(opcode);
	long stray;

	/* Not an error under --strict: a refusal is how UCX learns that the port is in no bond. */
	if (opcode == MLXK_CMD_QUERY_LAG)
		command->excused = true;
	/* General objects share their opcodes, and have their type in place of op_mod. */
	if (command->op_mod == SIM_GENERAL_OBJECT_TYPES_SAMPLER && !handler)
		handler = sim_handler_find(sim_sampler_class.handlers, opcode);
	for (int type = 0; type < SIM_TYPE_COUNT && !handler; type++)
		handler = sim_handler_find(sim_types[type]->handlers, opcode);
	if (!handler)
		return sim_decline(command, MLXK_STATUS_BAD_OPCODE, "opcode %#x is not offered",
				   opcode);
	if (command->in_size < sim_layout_size(layouts.in))
		return sim_decline(command, MLXK_STATUS_BAD_INPUT_LENGTH, "it has %zu bytes of %zu",
				   command->in_size, sim_layout_size(layouts.in));
	if (command->out_size < sim_layout_size(layouts.out) &&
	    !(handler->flags & SIM_CHECKS_REPLY))
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has %zu bytes of %zu", command->out_size,
				   sim_layout_size(layouts.out));
	stray = sim_layout_stray_bit(layouts.in, command->in, command->in_size);
	if (stray >= 0 && !(handler->flags & SIM_CHECKS_BITS))
		return sim_bad_parameter(command, "bit %#lx is reserved, or beyond this model",
					 stray);
	if (command->op_mod && !(handler->flags & SIM_HAS_OP_MOD))
		return sim_bad_parameter(command, "op_mod %#x is reserved", command->op_mod);
	if (!(handler->flags & SIM_READS))
		command->adapter->changed_ns = sim_clock_now_ns();
	return handler->run(command);
}

static void answer_refusal(struct sim_command *command)
{
	const char *name = sim_cmd_name(MLXK_GET(cmd_in, command->in, opcode));
	struct sim_trace_entry entry = entry_of(command);

	if (command->created)
		sim_object_free(command->created);
	command->created = NULL;
	memset(command->out, 0, command->out_size);
	MLXK_SET(cmd_out, command->out, status, command->status);
	MLXK_SET(cmd_out, command->out, syndrome, command->syndrome);
	if (command->excused)
		sim_say("port %u: %s is refused: %s", entry.port, name, command->reason);
	else
		sim_error_answer(NULL, &entry, "%s is refused with status %#x: %s", name,
				 command->status, command->reason);
}

/*
 * Linux does not report a failure to destroy a root rule, a rate limit or an mlx5 QP. No program
 * could handle that fault, so it is never injected.
 */
static bool can_be_failed(const struct sim_command *command)
{
	const struct sim_object *object = command->argument;
	uint16_t opcode = MLXK_GET(cmd_in, command->in, opcode);

	if (opcode == MLXK_CMD_DELETE_FLOW_TABLE_ENTRY)
		return !object || object->type != SIM_TYPE_root_rule;
	if (opcode == MLXK_CMD_SET_PP_RATE_LIMIT)
		return MLXK_GET(set_pp_rate_limit_context,
				MLXK_ADDR(set_pp_rate_limit_in, command->in, ctx), rate_limit);
	return opcode != MLXK_CMD_DESTROY_QP || !object || object->type != SIM_TYPE_qp;
}

static int execute(struct sim_command *command, sim_handler_fn *run)
{
	struct sim_trace_entry entry = entry_of(command);

	command->uid = MLXK_GET(cmd_in, command->in, uid);
	command->op_mod = MLXK_GET(cmd_in, command->in, op_mod);
	memset(command->out, 0, command->out_size);
	sim_adapter_lock();
	sim_engine_catch_up(command->adapter);
	command->adapter->counters.commands++;
	if (run != dispatch)
		command->adapter->changed_ns = sim_clock_now_ns();
	if (sim_fault_hits(SIM_FAULT_cmd) && can_be_failed(command)) {
		command->excused = true;
		sim_decline(command, MLXK_STATUS_INTERNAL_ERROR, "--fault chose it");
	} else {
		command->status = run(command);
	}
	if (command->status)
		answer_refusal(command);
	entry.output = command->out;
	entry.output_size = command->out_size;
	sim_trace(&entry);
	sim_inject_due_events(command->adapter, NULL, SIM_FAULT_cmd);
	sim_adapter_unlock();
	return command->status;
}

int sim_adapter_command(struct sim_adapter *adapter, const void *in, size_t in_len, void *out,
			size_t out_len, struct sim_object **created)
{
	struct sim_command command = {
		.adapter = adapter, .in = in, .in_size = in_len, .out = out, .out_size = out_len
	};

	if (in_len < MLXK_SIZE(cmd_in) || out_len < MLXK_SIZE(cmd_out))
		return -EINVAL;
	execute(&command, dispatch);
	if (created)
		*created = command.created;
	return command.status ? -EREMOTEIO : 0;
}

int sim_adapter_errno(unsigned int status)
{
	switch (status) {
	case MLXK_STATUS_OK:
		return 0;
	case MLXK_STATUS_BAD_OPCODE:
	case MLXK_STATUS_BAD_PARAMETER:
	case MLXK_STATUS_BAD_RESOURCE:
	case MLXK_STATUS_BAD_RESOURCE_STATE:
		return -EINVAL;
	case MLXK_STATUS_RESOURCE_BUSY:
		return -EBUSY;
	case MLXK_STATUS_LIMIT_EXCEEDED:
		return -ENOMEM;
	case MLXK_STATUS_NO_RESOURCES:
		return -EAGAIN;
	default:
		return -EIO;
	}
}

int sim_kernel_command(struct sim_adapter *adapter, uint16_t uid, uint16_t opcode, void *in,
		       sim_handler_fn *run, void *argument, struct sim_object **created)
{
	uint8_t out[MLXK_SIZE(alloc_pd_out)];
	struct sim_command command = { .adapter = adapter,
				       .in = in,
				       .in_size = sim_layout_size(layouts_of(opcode).in),
				       .out = out,
				       .out_size = sizeof(out),
				       .argument = argument };

	MLXK_SET(cmd_in, in, opcode, opcode);
	MLXK_SET(cmd_in, in, uid, uid);
	execute(&command, run);
	if (created)
		*created = command.created;
	return sim_adapter_errno(command.status);
}

void sim_command_execute(struct sim_command *command, sim_handler_fn *run)
{
	execute(command, run);
}

int sim_command_dispatch(struct sim_command *command)
{
	return dispatch(command);
}

void sim_command_clear_unnamed(uint8_t *in, size_t size)
{
	enum sim_layout layout = layouts_of(MLXK_GET(cmd_in, in, opcode)).in;
	long bit;

	while (size >= sim_layout_size(layout) &&
	       (bit = sim_layout_stray_bit(layout, in, size)) >= 0)
		in[bit / 8] &= ~(0x80 >> bit % 8);
}
