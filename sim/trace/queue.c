/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes WQEs and CQEs. A new send opcode is one more row of wqe_formats. */
#include <stdbool.h>

#include "common/prm/offload.h"
#include "sim/trace/decode.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BIT_OFFSET(type, member) (offsetof(struct type, member) * 8)

/* Prints one part of a WQE, and returns what follows it. */
typedef struct trace_bytes print_part(struct trace_text *text, struct trace_bytes wqe);

static struct trace_bytes print_segment(struct trace_text *text, const char *prefix,
					enum trace_layout layout, struct trace_bytes wqe)
{
	sim_trace_fields(text, prefix, LAYOUT_NONE, layout, trace_first(wqe, MLXK_SEG_BYTES));
	return trace_skip(wqe, MLXK_SEG_BYTES);
}

/* Inline bytes start inside a segment, and their padding may hold anything. */
static struct trace_bytes print_inline(struct trace_text *text, const char *prefix,
				       struct trace_bytes wqe, size_t start, size_t length)
{
	size_t segments = (start + length + MLXK_SEG_BYTES - 1) / MLXK_SEG_BYTES;

	sim_trace_string(text, prefix, "inline", trace_first(trace_skip(wqe, start), length));
	return trace_skip(wqe, segments * MLXK_SEG_BYTES);
}

static struct trace_bytes print_eth(struct trace_text *text, struct trace_bytes wqe)
{
	size_t length = sim_trace_bits(wqe, BIT_OFFSET(mlxk_eth_seg, inline_hdr_sz), 16);
	size_t start = offsetof(struct mlxk_eth_seg, inline_hdr_start);

	if (!length || length & MLXK_ETH_INSERT_VLAN)
		return print_segment(text, "eth.", LAYOUT_eth_seg, wqe);
	print_segment(text, "eth.", LAYOUT_eth_seg, trace_first(wqe, start));
	return print_inline(text, "eth.", wqe, start, length);
}

static struct trace_bytes print_data_list(struct trace_text *text, struct trace_bytes wqe,
					  bool may_inline)
{
	char prefix[32];

	for (unsigned int i = 0; wqe.size; i++) {
		uint32_t count = sim_trace_bits(wqe, BIT_OFFSET(mlxk_data_seg, byte_count), 32);

		snprintf(prefix, sizeof(prefix), "data[%u].", i);
		if (may_inline && count & MLXK_DATA_INLINE) {
			count &= ~MLXK_DATA_INLINE;
			trace_printf(text, " %sbyte_count=0x%x", prefix, count);
			wqe = print_inline(text, prefix, wqe, sizeof(count), count);
		} else {
			wqe = print_segment(text, prefix, LAYOUT_data_seg, wqe);
		}
	}
	return wqe;
}

struct trace_bytes sim_trace_data(struct trace_text *text, struct trace_bytes wqe)
{
	return print_data_list(text, wqe, true);
}

static struct trace_bytes print_wait(struct trace_text *text, struct trace_bytes wqe)
{
	sim_trace_fields(text, "wait.", LAYOUT_NONE, LAYOUT_wait_seg,
			 trace_first(wqe, sizeof(struct mlxk_wait_seg)));
	return trace_skip(wqe, sizeof(struct mlxk_wait_seg));
}

static const struct wqe_format {
	unsigned int opcode;
	const char *name;
	print_part *parts[4]; /* After the control segment. */
} wqe_formats[] = {
	{ MLXK_OPCODE_NOP, "NOP", { NULL } },
	{ MLXK_OPCODE_SEND, "SEND", { print_eth, sim_trace_data } },
	{ MLXK_OPCODE_TSO, "TSO", { print_eth, sim_trace_data } },
	{ MLXK_OPCODE_WAIT, "WAIT", { print_wait } },
	{ MLXK_OPCODE_EMPW, "EMPW", { print_eth, sim_trace_data } },
};

static const struct wqe_format *find_wqe_format(unsigned int opcode)
{
	static const struct wqe_format unknown = { .name = "UNKNOWN" };

	for (size_t i = 0; i < COUNT(wqe_formats); i++)
		if (wqe_formats[i].opcode == opcode)
			return &wqe_formats[i];
	return &unknown;
}

void sim_trace_send_wqe(struct trace_text *text, struct trace_bytes wqe)
{
	uint32_t first = sim_trace_bits(wqe, BIT_OFFSET(mlxk_ctrl_seg, opmod_idx_opcode), 32);
	const struct wqe_format *format = find_wqe_format(first & 0xff);

	trace_printf(text, " op=%s", format->name);
	wqe = print_segment(text, "ctrl.", LAYOUT_ctrl_seg, wqe);
	for (size_t i = 0; i < COUNT(format->parts) && format->parts[i]; i++)
		wqe = format->parts[i](text, wqe);
	sim_trace_fields(text, "rest.", LAYOUT_NONE, LAYOUT_NONE, wqe);
}

void sim_trace_recv_wqe(struct trace_text *text, struct trace_bytes wqe)
{
	print_data_list(text, wqe, false);
}

void sim_trace_cqe(struct trace_text *text, struct trace_bytes cqe)
{
	static const char *const names[MLXK_CQE_INVALID + 1] = {
		[MLXK_CQE_TX] = "TX",
		[MLXK_CQE_RX] = "RX",
		[MLXK_CQE_RX_WRITE_IMMEDIATE] = "RX_WRITE_IMMEDIATE",
		[MLXK_CQE_RX_IMMEDIATE] = "RX_IMMEDIATE",
		[MLXK_CQE_RX_INVALIDATE] = "RX_INVALIDATE",
		[MLXK_CQE_SIGNATURE_ERROR] = "SIGNATURE_ERROR",
		[MLXK_CQE_TX_ERROR] = "TX_ERROR",
		[MLXK_CQE_RX_ERROR] = "RX_ERROR",
		[MLXK_CQE_INVALID] = "INVALID",
	};
	unsigned int opcode = sim_trace_bits(cqe, BIT_OFFSET(mlxk_cqe, op_own), 4);
	enum trace_layout layout = LAYOUT_cqe;

	if (opcode == MLXK_CQE_TX_ERROR || opcode == MLXK_CQE_RX_ERROR)
		layout = LAYOUT_error_cqe;
	else if (opcode == MLXK_CQE_SIGNATURE_ERROR)
		layout = LAYOUT_sigerr_cqe;
	trace_printf(text, " op=%s", names[opcode] ? names[opcode] : "UNKNOWN");
	sim_trace_fields(text, "", LAYOUT_NONE, layout, cqe);
}

void sim_trace_mini_cqes(struct trace_text *text, struct trace_bytes array)
{
	size_t stride = sizeof(struct mlxk_mini_cqe);
	char prefix[32];

	for (unsigned int i = 0; array.size; i++, array = trace_skip(array, stride)) {
		snprintf(prefix, sizeof(prefix), "mini[%u].", i);
		sim_trace_fields(text, prefix, LAYOUT_NONE, LAYOUT_mini_cqe,
				 trace_first(array, stride));
	}
}
