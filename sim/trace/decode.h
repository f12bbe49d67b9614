/* SPDX-License-Identifier: BSD-3-Clause */
/* Each of these prints what follows the start of a line, for one kind of entry. */
#ifndef MLXK_SIM_TRACE_DECODE_H
#define MLXK_SIM_TRACE_DECODE_H

#include "sim/trace/fields.h"

void mlxk_trace_command(struct trace_text *text, struct trace_bytes in, struct trace_bytes out);
void mlxk_trace_send_wqe(struct trace_text *text, struct trace_bytes wqe);
void mlxk_trace_qp_wqe(struct trace_text *text, struct trace_bytes wqe);
void mlxk_trace_recv_wqe(struct trace_text *text, struct trace_bytes wqe);
void mlxk_trace_cqe(struct trace_text *text, struct trace_bytes cqe);
void mlxk_trace_mini_cqes(struct trace_text *text, struct trace_bytes array);
void mlxk_trace_mlx4_wqe(struct trace_text *text, struct trace_bytes wqe);
void mlxk_trace_mlx4_cqe(struct trace_text *text, struct trace_bytes cqe);

/* Prints a send WQE's data segments, and returns what follows them. */
struct trace_bytes mlxk_trace_data(struct trace_text *text, struct trace_bytes wqe);

#endif
