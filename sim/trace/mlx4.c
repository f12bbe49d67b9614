/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes a ConnectX-3's send WQEs and CQEs. */
#include <stdbool.h>

#include "sim/mlx4/layout.h"
#include "sim/trace/decode.h"

#define SEGMENT_BYTES 16

static struct trace_bytes print_segment(struct trace_text *text, const char *prefix,
					enum trace_layout layout, struct trace_bytes wqe)
{
	sim_trace_fields(text, prefix, LAYOUT_NONE, layout, trace_first(wqe, SEGMENT_BYTES));
	return trace_skip(wqe, SEGMENT_BYTES);
}

static struct trace_bytes print_data(struct trace_text *text, const char *prefix,
				     struct trace_bytes wqe)
{
	uint32_t count = sim_trace_bits(wqe, 0, 32);

	if (!(count & SIM_MLX4_INLINE))
		return print_segment(text, prefix, LAYOUT_data_seg, wqe);
	count &= ~SIM_MLX4_INLINE;
	trace_printf(text, " %sbyte_count=0x%x", prefix, count);
	sim_trace_string(text, prefix, "inline",
			 trace_first(trace_skip(wqe, sizeof(count)), count));
	return trace_skip(wqe, (sizeof(count) + count + SEGMENT_BYTES - 1) & -SEGMENT_BYTES);
}

void sim_trace_mlx4_wqe(struct trace_text *text, struct trace_bytes wqe)
{
	static const struct {
		const char *name;
		bool has_remote;
	} formats[SIM_MLX4_OPCODE_MASK + 1] = {
		[SIM_MLX4_NOP] = { "NOP", false },
		[SIM_MLX4_WRITE] = { "RDMA_WRITE", true },
		[SIM_MLX4_WRITE_IMMEDIATE] = { "RDMA_WRITE_IMM", true },
		[SIM_MLX4_SEND] = { "SEND", false },
		[SIM_MLX4_SEND_IMMEDIATE] = { "SEND_IMM", false },
		[SIM_MLX4_READ] = { "RDMA_READ", true },
	};
	unsigned int opcode = sim_trace_bits(wqe, 0, 32) & SIM_MLX4_OPCODE_MASK;
	char prefix[32];

	trace_printf(text, " op=%s", formats[opcode].name ? formats[opcode].name : "UNKNOWN");
	wqe = print_segment(text, "ctrl.", LAYOUT_mlx4_control, wqe);
	if (formats[opcode].has_remote)
		wqe = print_segment(text, "remote.", LAYOUT_mlx4_remote, wqe);
	for (unsigned int i = 0; formats[opcode].name && wqe.size; i++) {
		snprintf(prefix, sizeof(prefix), "data[%u].", i);
		wqe = print_data(text, prefix, wqe);
	}
	sim_trace_fields(text, "rest.", LAYOUT_NONE, LAYOUT_NONE, wqe);
}

void sim_trace_mlx4_cqe(struct trace_text *text, struct trace_bytes cqe)
{
	unsigned int last = sim_trace_bits(cqe, offsetof(struct sim_mlx4_cqe, owner_opcode) * 8, 8);

	trace_printf(text, " op=%s%s", last & SIM_MLX4_CQE_OF_SEND ? "TX" : "RX",
		     (last & SIM_MLX4_OPCODE_MASK) == SIM_MLX4_ERROR ? "_ERROR" : "");
	sim_trace_fields(text, "", LAYOUT_NONE, LAYOUT_mlx4_cqe, cqe);
}
