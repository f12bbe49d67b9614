/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes a firmware command and its reply. */
#include <stdbool.h>

#include "common/prm/offload.h"
#include "sim/layout/layout.h"
#include "sim/trace/decode.h"

#define GET(type, bytes, field) \
	sim_trace_bits(bytes, MLXK_OFFSET_##type##_##field, MLXK_WIDTH_##type##_##field)

static const struct command {
	unsigned int opcode;
	enum trace_layout in;
	enum trace_layout out;
} commands[] = {
#define MLXK_COMMAND(name, opcode, layout) { opcode, LAYOUT_##layout##_in, LAYOUT_##layout##_out },
#include "common/prm/commands.def"
#include "sim/layout/commands.def"
#undef MLXK_COMMAND
};

static const struct command *find_command(unsigned int opcode)
{
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++)
		if (commands[i].opcode == opcode)
			return &commands[i];
	return NULL;
}

static enum trace_layout capability_layout(unsigned int page)
{
	switch (page) {
	case MLXK_CAP_GENERAL:
		return LAYOUT_cmd_hca_cap;
	case MLXK_CAP_ETHERNET:
		return LAYOUT_per_protocol_networking_offload_caps;
	case MLXK_CAP_FLOW_TABLE:
		return LAYOUT_flow_table_nic_cap;
	case MLXK_CAP_ROCE:
		return LAYOUT_roce_cap;
	case MLXK_CAP_CRYPTO:
		return LAYOUT_crypto_caps;
	default:
		return LAYOUT_NONE;
	}
}

static void print_capabilities(struct trace_text *text, unsigned int page, struct trace_bytes out)
{
	size_t start = MLXK_OFFSET_query_hca_cap_out_capability / 8;

	sim_trace_fields(text, "out.", LAYOUT_cmd_out, LAYOUT_NONE, trace_first(out, start));
	sim_trace_fields(text, "out.capability.", LAYOUT_NONE, capability_layout(page),
			 trace_skip(out, start));
}

/* An object of unknown type is not printed, since it could hold key material. */
static void print_general_object(struct trace_text *text, struct trace_bytes in,
				 struct trace_bytes out)
{
	unsigned int type = GET(general_obj_in, in, obj_type);
	enum trace_layout object = type == MLXK_OBJECT_DEK ? LAYOUT_dek : LAYOUT_crypto_login;
	bool known = type == MLXK_OBJECT_DEK || type == MLXK_OBJECT_LOGIN;
	size_t header = MLXK_SIZE(general_obj_in);

	sim_trace_fields(text, "", LAYOUT_cmd_in, LAYOUT_general_obj_in, trace_first(in, header));
	if (known)
		sim_trace_fields(text, "object.", LAYOUT_NONE, object, trace_skip(in, header));
	sim_trace_fields(text, "out.", LAYOUT_cmd_out, LAYOUT_general_obj_out,
			 trace_first(out, header));
	if (known)
		sim_trace_fields(text, "out.object.", LAYOUT_NONE, object, trace_skip(out, header));
}

void sim_trace_command(struct trace_text *text, struct trace_bytes in, struct trace_bytes out)
{
	const struct command *command = find_command(GET(cmd_in, in, opcode));

	if (!command) {
		/* Print only the headers: an unknown command could hold key material. */
		trace_printf(text, " op=UNKNOWN size=0x%zx", in.size);
		sim_trace_fields(text, "", LAYOUT_cmd_in, LAYOUT_NONE,
				 trace_first(in, MLXK_SIZE(cmd_in)));
		sim_trace_fields(text, "out.", LAYOUT_cmd_out, LAYOUT_NONE,
				 trace_first(out, MLXK_SIZE(cmd_out)));
		return;
	}
	trace_printf(text, " op=%s size=0x%zx", sim_cmd_name(command->opcode), in.size);
	if (command->in == LAYOUT_general_obj_in) {
		print_general_object(text, in, out);
		return;
	}
	sim_trace_fields(text, "", LAYOUT_cmd_in, command->in, in);
	if (command->opcode == MLXK_CMD_QUERY_HCA_CAP)
		print_capabilities(text, GET(cmd_in, in, op_mod) >> 1, out);
	else
		sim_trace_fields(text, "out.", LAYOUT_cmd_out, command->out, out);
}
