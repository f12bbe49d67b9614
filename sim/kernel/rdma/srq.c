/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and destroys basic shared receive queues. */
#include "sim/kernel/rdma/verbs.h"

const struct sim_handle_type sim_srq_type = { .name = "SRQ" };

/* The sizes are those of Linux's hw/mlx5/srq.c: one WQE is spare, and each starts with a link. */
static int make_srq(const struct sim_call *call, struct sim_object **srq, uint32_t *size)
{
	uint8_t in[MLXK_SIZE(create_rmp_in)] = { 0 }, out[MLXK_SIZE(create_rmp_out)];
	uint8_t *rmpc = MLXK_ADDR(create_rmp_in, &in[0], ctx), *wq = MLXK_ADDR(rmpc, rmpc, wq);
	const struct sim_model *model = &sim_run()->model;
	uint64_t wrs = sim_number(call, UVERBS_ATTR_CREATE_SRQ_MAX_WR);
	uint64_t sges = sim_number(call, UVERBS_ATTR_CREATE_SRQ_MAX_SGE);
	unsigned int log_stride = MLXK_LOG_SEG_BYTES + sim_log2_up(sges ? sges + 1 : 2);
	struct mlx5_ib_create_srq request;
	struct sim_pinned pinned;
	int err;

	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	if (sim_is_mlx4() ||
	    sim_number(call, UVERBS_ATTR_CREATE_SRQ_TYPE) != IB_UVERBS_SRQT_BASIC || request.flags)
		return sim_refuse(call, EOPNOTSUPP, "only mlx5's basic SRQs are modelled");
	if (wrs >= 1u << model->log_max_wq_sz || sges >= model->max_wqe_sz_rq / MLXK_SEG_BYTES)
		return sim_refuse(call, EINVAL, "it has too many WQEs, or too many segments");
	*size = 1u << sim_log2_up(wrs + 1);
	err = sim_pin(call, request.buf_addr, (uint64_t)*size << log_stride, request.db_addr,
		      &pinned);
	if (err)
		return err;
	MLXK_SET(rmpc, rmpc, state, SIM_RMPC_STATE_RDY);
	MLXK_SET(wq, wq, wq_type, SIM_WQ_TYPE_LINKED_LIST);
	MLXK_SET(wq, wq, pd, sim_id_of(call, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE));
	MLXK_SET(wq, wq, log_wq_sz, __builtin_ctz(*size));
	MLXK_SET(wq, wq, log_wq_stride, log_stride);
	MLXK_SET(wq, wq, wq_umem_valid, 1);
	MLXK_SET(wq, wq, wq_umem_id, sim_object_id(pinned.entries));
	MLXK_SET(wq, wq, dbr_umem_valid, 1);
	MLXK_SET(wq, wq, dbr_umem_id, sim_object_id(pinned.record));
	err = sim_verbs_command(call, MLXK_CMD_CREATE_RMP, in, sizeof(in), out, sizeof(out), srq);
	sim_unpin(&pinned);
	return err;
}

static int create_srq(struct sim_call *call)
{
	struct mlx5_ib_create_srq_resp response = { 0 };
	struct sim_object *srq = NULL;
	struct sim_handle *handle;
	uint32_t size = 0, wrs, sges;
	int err = make_srq(call, &srq, &size);

	if (err)
		return err;
	handle = sim_handle_add(call->context, &sim_srq_type, srq, 0);
	if (!handle)
		return -ENOMEM;
	sim_handle_set_parent(handle, sim_handle_of(call, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE));
	response.srqn = sim_object_id(srq);
	wrs = size - 1;
	sges = sim_number(call, UVERBS_ATTR_CREATE_SRQ_MAX_SGE);
	sim_write(call, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, &wrs, sizeof(wrs));
	sim_write(call, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, &sges, sizeof(sges));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &response, sizeof(response));
	sim_give(call, UVERBS_ATTR_CREATE_SRQ_HANDLE, handle->number);
	return 0;
}

static int destroy_srq(struct sim_call *call)
{
	const struct ib_uverbs_destroy_srq_resp no_events = { 0 };
	const struct sim_object *srq = sim_handle_of(call, UVERBS_ATTR_DESTROY_SRQ_HANDLE)->object;
	int err;

	if (srq && sim_object_is_used(srq))
		return sim_refuse(call, EBUSY, "a queue pair still uses the SRQ");
	err = sim_handle_destroy(call);
	if (!err)
		sim_write(call, UVERBS_ATTR_DESTROY_SRQ_RESP, &no_events, sizeof(no_events));
	return err;
}

/* clang-format off */
const struct sim_method sim_srq_methods[] = {
	{ "SRQ_CREATE", UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, create_srq,
	  { SIM_NEW(UVERBS_ATTR_CREATE_SRQ_HANDLE),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, sim_pd_type),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_SRQ_TYPE, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_SRQ_MAX_WR, uint32_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_SRQ_MAX_SGE, uint32_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_SRQ_LIMIT, uint32_t),
	    { UVERBS_ATTR_CREATE_SRQ_EVENT_FD, SIM_ATTR_FD, .optional = true },
	    SIM_OUT(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, sizeof(uint32_t)),
	    SIM_OUT(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, sizeof(uint32_t)),
	    SIM_IN(UVERBS_ATTR_UHW_IN, 0, UINT16_MAX),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, 0, .optional = true) } },
	{ "SRQ_DESTROY", UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY, destroy_srq,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_SRQ_HANDLE, sim_srq_type),
	    SIM_OUT(UVERBS_ATTR_DESTROY_SRQ_RESP, sizeof(struct ib_uverbs_destroy_srq_resp)) } },
	{ 0 },
};
/* clang-format on */
