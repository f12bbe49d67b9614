/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes the WQEs of queue pairs. A new opcode is one more row of wqe_formats. */
#include "common/prm/offload.h"
#include "sim/trace/decode.h"

#define BITS(bytes, type, member)                                \
	sim_trace_bits(bytes, offsetof(struct type, member) * 8, \
		       sizeof((struct type){ 0 }.member) * 8)
#define BSF_TYPE_MASK 0x0f

static struct trace_bytes print_part(struct trace_text *text, const char *prefix,
				     enum trace_layout layout, struct trace_bytes wqe, size_t size)
{
	sim_trace_fields(text, prefix, LAYOUT_NONE, layout, trace_first(wqe, size));
	return trace_skip(wqe, size);
}

static struct trace_bytes print_rdma(struct trace_text *text, struct trace_bytes wqe)
{
	return sim_trace_data(text,
			      print_part(text, "remote.", LAYOUT_remote_seg, wqe, MLXK_SEG_BYTES));
}

static void print_list(struct trace_text *text, struct trace_bytes list)
{
	enum trace_layout layout = LAYOUT_klm;
	char prefix[32];

	if (BITS(list, mlxk_repeat_header, op) == MLXK_REPEAT_OP) {
		list = print_part(text, "repeat.", LAYOUT_repeat_header, list, MLXK_SEG_BYTES);
		layout = LAYOUT_repeat_entry;
	}
	for (unsigned int i = 0; list.size; i++) {
		snprintf(prefix, sizeof(prefix), "klm[%u].", i);
		list = print_part(text, prefix, layout, list, MLXK_SEG_BYTES);
	}
}

static struct trace_bytes print_umr(struct trace_text *text, struct trace_bytes wqe)
{
	size_t list_bytes = BITS(wqe, mlxk_umr_ctrl_seg, klm_octwords) * MLXK_SEG_BYTES;
	unsigned int flags = BITS(wqe, mlxk_umr_ctrl_seg, flags);

	wqe = print_part(text, "umr.", LAYOUT_umr_ctrl_seg, wqe, sizeof(struct mlxk_umr_ctrl_seg));
	wqe = print_part(text, "mkc.", LAYOUT_mkc, wqe, MLXK_SIZE(mkc));
	if (!(flags & MLXK_UMR_INLINE))
		return print_part(text, "list.", LAYOUT_data_seg, wqe, MLXK_SEG_BYTES);
	print_list(text, trace_first(wqe, list_bytes));
	for (wqe = trace_skip(wqe, list_bytes); wqe.size;) {
		if ((wqe.data[0] & BSF_TYPE_MASK) == MLXK_BSF_TYPE_CRYPTO)
			wqe = print_part(text, "crypto.", LAYOUT_crypto_bsf, wqe, MLXK_BSF_BYTES);
		else
			wqe = print_part(text, "signature.", LAYOUT_signature_bsf, wqe,
					 MLXK_BSF_BYTES);
	}
	return wqe;
}

static struct trace_bytes print_psv(struct trace_text *text, struct trace_bytes wqe)
{
	return print_part(text, "psv.", LAYOUT_psv_seg, wqe, MLXK_SEG_BYTES);
}

static struct trace_bytes print_mmo(struct trace_text *text, struct trace_bytes wqe)
{
	wqe = print_part(text, "mmo.", LAYOUT_mmo_seg, wqe, MLXK_SEG_BYTES);
	wqe = print_part(text, "gather.", LAYOUT_data_seg, wqe, MLXK_SEG_BYTES);
	return print_part(text, "scatter.", LAYOUT_data_seg, wqe, MLXK_SEG_BYTES);
}

/* A NOP that pads the ring holds whatever was there. */
static struct trace_bytes skip_all(struct trace_text *text, struct trace_bytes wqe)
{
	(void)text;
	return trace_skip(wqe, wqe.size);
}

static const struct wqe_format {
	unsigned int opcode;
	const char *name;
	struct trace_bytes (*print)(struct trace_text *text, struct trace_bytes wqe);
} wqe_formats[] = {
	{ MLXK_OPCODE_NOP, "NOP", skip_all },
	{ MLXK_OPCODE_SEND, "SEND", sim_trace_data },
	{ MLXK_OPCODE_SEND_IMMEDIATE, "SEND_IMMEDIATE", sim_trace_data },
	{ MLXK_OPCODE_SEND_INVALIDATE, "SEND_INVALIDATE", sim_trace_data },
	{ MLXK_OPCODE_WRITE, "WRITE", print_rdma },
	{ MLXK_OPCODE_WRITE_IMMEDIATE, "WRITE_IMMEDIATE", print_rdma },
	{ MLXK_OPCODE_READ, "READ", print_rdma },
	{ MLXK_OPCODE_UMR, "UMR", print_umr },
	{ MLXK_OPCODE_SET_PSV, "SET_PSV", print_psv },
	{ MLXK_OPCODE_MMO, "MMO", print_mmo },
	{ 0 },
};

void sim_trace_qp_wqe(struct trace_text *text, struct trace_bytes wqe)
{
	unsigned int opcode = BITS(wqe, mlxk_ctrl_seg, opmod_idx_opcode) & UINT8_MAX;
	const struct wqe_format *format = wqe_formats;

	while (format->name && format->opcode != opcode)
		format++;
	trace_printf(text, " op=%s", format->name ? format->name : "UNKNOWN");
	wqe = print_part(text, "ctrl.", LAYOUT_ctrl_seg, wqe, MLXK_SEG_BYTES);
	sim_trace_fields(text, "rest.", LAYOUT_NONE, LAYOUT_NONE,
			 format->name ? format->print(text, wqe) : wqe);
}
