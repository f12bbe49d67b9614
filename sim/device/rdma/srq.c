/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared receive queues, which firmware calls RMPs. Each of their WQEs starts with a link. */
#include "sim/device/rdma/adapter.h"
#include "sim/device/rdma/qp.h"

static int create_rmp(struct sim_command *command)
{
	const struct sim_model *model = &command->adapter->model;
	const uint8_t *rmpc = MLXK_ADDR(create_rmp_in, command->in, ctx);
	const uint8_t *wq = MLXK_ADDR(rmpc, rmpc, wq);
	unsigned int log_size = MLXK_GET(wq, wq, log_wq_sz), type = MLXK_GET(wq, wq, wq_type);
	unsigned int log_stride = MLXK_GET(wq, wq, log_wq_stride);
	struct sim_srq *srq;

	if (MLXK_GET(rmpc, rmpc, state) != SIM_RMPC_STATE_RDY ||
	    (type != SIM_WQ_TYPE_LINKED_LIST && type != MLXK_WQ_CYCLIC))
		return sim_bad_parameter(command, "an RMP is created ready, as a list or a ring");
	if (log_size > model->log_max_wq_sz || log_stride <= MLXK_LOG_SEG_BYTES ||
	    1u << log_stride > model->max_wqe_sz_rq)
		return sim_bad_parameter(command, "log_wq_sz or log_wq_stride is out of range");
	srq = sim_object_new(command, SIM_TYPE_srq);
	if (!srq)
		return command->status;
	srq->pd = sim_object_use(command, SIM_TYPE_pd, MLXK_GET(wq, wq, pd));
	if (!srq->pd || sim_wq_bind_ring(command, wq, &srq->ring))
		return command->status;
	srq->list = (struct sim_receive_ring){ .entries = srq->ring.entries,
					       .size = 1u << log_size,
					       .log_stride = log_stride };
	srq->cyclic = type == MLXK_WQ_CYCLIC;
	MLXK_SET(create_rmp_out, command->out, rmpn, srq->object.id);
	return 0;
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_CREATE_RMP, create_rmp, 0 },
	{ 0 },
};

const struct sim_object_type sim_srq_class = {
	.name = "srq",
	.size = sizeof(struct sim_srq),
	.id_bits = 24,
	.log_max = SIM_LOG_MAX_SRQS,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_RMP,
};
