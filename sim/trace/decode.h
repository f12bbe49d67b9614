/* SPDX-License-Identifier: BSD-3-Clause */
/* Each of these prints one type of entry, after the common start of its line. */
#ifndef SIM_TRACE_DECODE_H
#define SIM_TRACE_DECODE_H

#include "sim/trace/fields.h"

void sim_trace_command(struct trace_text *text, struct trace_bytes in, struct trace_bytes out);
void sim_trace_send_wqe(struct trace_text *text, struct trace_bytes wqe);
void sim_trace_qp_wqe(struct trace_text *text, struct trace_bytes wqe);
void sim_trace_recv_wqe(struct trace_text *text, struct trace_bytes wqe);
void sim_trace_cqe(struct trace_text *text, struct trace_bytes cqe);
void sim_trace_mini_cqes(struct trace_text *text, struct trace_bytes array);
void sim_trace_mlx4_wqe(struct trace_text *text, struct trace_bytes wqe);
void sim_trace_mlx4_cqe(struct trace_text *text, struct trace_bytes cqe);

/* Prints a send WQE's data segments, and returns what follows them. */
struct trace_bytes sim_trace_data(struct trace_text *text, struct trace_bytes wqe);

#endif
