/* SPDX-License-Identifier: BSD-3-Clause */
/* What Linux's mlx4 driver does differently. sim/kernel/ has all that verbs does for any driver. */
#ifndef SIM_MLX4_KERNEL_H
#define SIM_MLX4_KERNEL_H

#include "sim/kernel/rdma/verbs.h"

/* On a ConnectX-3, these are searched before the tables of sim/kernel/. */
extern const struct sim_method sim_mlx4_methods[];
extern const struct sim_write_command sim_mlx4_commands[];

/* The card's part of CQ_CREATE, QP_CREATE, MODIFY_QP and QUERY_QP. */
int sim_mlx4_make_cq(const struct sim_call *call, struct sim_object **cq, uint32_t *entries);
int sim_mlx4_make_qp(const struct sim_call *call, struct sim_object **qp,
		     struct sim_verbs_qp *kept);
int sim_mlx4_change_qp(struct sim_object *qp, const struct ib_uverbs_modify_qp *request,
		       const struct sim_verbs_qp *kept);
int sim_mlx4_report_qp(struct sim_object *qp, struct ib_uverbs_query_qp_resp *response);

#endif
