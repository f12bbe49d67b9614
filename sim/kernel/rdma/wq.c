/* SPDX-License-Identifier: BSD-3-Clause */
/* Verbs WQs, each of which is one RQ (Linux: hw/mlx5/qp.c, mlx5_ib_create_wq). */
#include "sim/kernel/rdma/verbs.h"

/* ibv_wq_state and ibv_wq_attr_mask, which Linux's exported headers lack. */
#define WQ_STATES 3
#define WQ_ATTR_STATE 0x1
#define WQ_ATTR_CURRENT_STATE 0x2

const struct sim_handle_type sim_wq_type = { .name = "WQ" };

int sim_verbs_pin_ring(const struct sim_call *call, const struct sim_verbs_ring *ring, uint8_t *wq,
		       struct sim_pinned *pinned)
{
	int err;

	if (__builtin_popcount(ring->count) != 1 || ring->log_stride > MLXK_LOG_ADAPTER_PAGE)
		return sim_refuse(call, EINVAL, "a ring's size or stride is not valid");
	err = sim_pin(call, ring->entries, (uint64_t)ring->count << ring->log_stride, ring->record,
		      pinned);
	if (err)
		return err;
	MLXK_SET(wq, wq, wq_type, MLXK_WQ_CYCLIC);
	MLXK_SET(wq, wq, pd, ring->pdn);
	MLXK_SET(wq, wq, log_wq_stride, ring->log_stride);
	MLXK_SET(wq, wq, log_wq_sz, __builtin_ctz(ring->count));
	MLXK_SET(wq, wq, wq_umem_valid, 1);
	MLXK_SET(wq, wq, wq_umem_id, sim_object_id(pinned->entries));
	MLXK_SET(wq, wq, dbr_umem_valid, 1);
	MLXK_SET(wq, wq, dbr_umem_id, sim_object_id(pinned->record));
	return 0;
}

int sim_verbs_make_rq(const struct sim_call *call, const struct sim_verbs_ring *ring,
		      struct sim_object **rq)
{
	uint8_t in[MLXK_SIZE(create_rq_in)] = { 0 }, out[MLXK_SIZE(create_rq_out)];
	uint8_t *rqc = MLXK_ADDR(create_rq_in, &in[0], ctx);
	struct sim_pinned pinned;
	int err = sim_verbs_pin_ring(call, ring, MLXK_ADDR(rqc, rqc, wq), &pinned);

	if (err)
		return err;
	MLXK_SET(rqc, rqc, vsd, 1);
	MLXK_SET(rqc, rqc, flush_in_error_en, 1);
	MLXK_SET(rqc, rqc, ts_format, sim_verbs_ts_format(ring->cq));
	MLXK_SET(rqc, rqc, user_index, ring->user_index);
	MLXK_SET(rqc, rqc, cqn, sim_object_id(ring->cq->object));
	err = sim_verbs_command(call, MLXK_CMD_CREATE_RQ, in, sizeof(in), out, sizeof(out), rq);
	sim_unpin(&pinned);
	return err;
}

/* An SQ's commands have their number and states where an RQ's have. */
static bool sends(const struct sim_object *queue)
{
	return !strcmp(sim_object_type_name(queue), "sq");
}

int sim_verbs_queue_state(const struct sim_call *call, const struct sim_object *queue,
			  unsigned int *state)
{
	uint8_t in[MLXK_SIZE(query_rq_in)] = { 0 }, out[MLXK_SIZE(query_rq_out)];
	int err;

	MLXK_SET(query_rq_in, in, rqn, sim_object_id(queue));
	err = sim_verbs_command(call, sends(queue) ? MLXK_CMD_QUERY_SQ : MLXK_CMD_QUERY_RQ, in,
				sizeof(in), out, sizeof(out), NULL);
	*state = MLXK_GET(rqc, MLXK_ADDR(query_rq_out, &out[0], rq_context), state);
	return err;
}

int sim_verbs_change_queue(const struct sim_call *call, const struct sim_object *queue,
			   unsigned int to)
{
	uint8_t in[MLXK_SIZE(modify_rq_in)] = { 0 }, out[MLXK_SIZE(modify_rq_out)];
	unsigned int from;
	int err = sim_verbs_queue_state(call, queue, &from);

	/* A queue in reset has nothing to flush. */
	if (err || from == to || (from == MLXK_QUEUE_RESET && to == MLXK_QUEUE_ERROR))
		return err;
	MLXK_SET(modify_rq_in, in, rqn, sim_object_id(queue));
	MLXK_SET(modify_rq_in, in, rq_state, from);
	MLXK_SET(rqc, MLXK_ADDR(modify_rq_in, &in[0], ctx), state, to);
	return sim_verbs_command(call, sends(queue) ? MLXK_CMD_MODIFY_SQ : MLXK_CMD_MODIFY_RQ, in,
				 sizeof(in), out, sizeof(out), NULL);
}

static int create_wq(struct sim_call *call)
{
	const struct mlx5_ib_create_wq_resp response = { .response_length = sizeof(response) };
	uint32_t max_sge = sim_number(call, UVERBS_ATTR_CREATE_WQ_MAX_SGE), number;
	struct mlx5_ib_create_wq request;
	struct sim_verbs_ring ring;
	struct sim_handle *handle;
	struct sim_object *rq;
	int err;

	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	if (sim_is_mlx4() || request.flags || request.comp_mask ||
	    sim_number(call, UVERBS_ATTR_CREATE_WQ_TYPE) ||
	    sim_number(call, UVERBS_ATTR_CREATE_WQ_FLAGS))
		return sim_refuse(call, EOPNOTSUPP, "only mlx5's plain receive WQs are modelled");
	ring = (struct sim_verbs_ring){
		.entries = request.buf_addr,
		.record = request.db_addr,
		.count = request.rq_wqe_count,
		.log_stride = request.rq_wqe_shift,
		.pdn = sim_id_of(call, UVERBS_ATTR_CREATE_WQ_PD_HANDLE),
		.cq = sim_handle_of(call, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE),
		.user_index = request.user_index,
	};
	err = sim_verbs_make_rq(call, &ring, &rq);
	if (err)
		return err;
	number = sim_object_id(rq);
	handle = sim_handle_add(call->context, &sim_wq_type, rq, 0);
	if (!handle)
		return -ENOMEM;
	sim_handle_set_parent(handle, sim_handle_of(call, UVERBS_ATTR_CREATE_WQ_PD_HANDLE));
	sim_write(call, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, &ring.count, sizeof(ring.count));
	sim_write(call, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, &max_sge, sizeof(max_sge));
	sim_write(call, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, &number, sizeof(number));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &response, sizeof(response));
	sim_give(call, UVERBS_ATTR_CREATE_WQ_HANDLE, handle->number);
	return 0;
}

static int modify_wq(struct sim_call *call)
{
	static const unsigned int states[WQ_STATES] = { MLXK_QUEUE_RESET, MLXK_QUEUE_READY,
							MLXK_QUEUE_ERROR };
	struct ib_uverbs_ex_modify_wq request;
	const struct sim_handle *handle;

	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	handle = sim_handle_find(call->context, request.wq_handle, &sim_wq_type);
	if (!handle || request.wq_state >= WQ_STATES)
		return sim_refuse(call, EINVAL, "its handle or its state is not valid");
	if ((request.attr_mask & ~WQ_ATTR_CURRENT_STATE) != WQ_ATTR_STATE)
		return sim_refuse(call, EOPNOTSUPP, "only a change of state is modelled");
	return sim_verbs_change_queue(call, handle->object, states[request.wq_state]);
}

static int destroy_wq(struct sim_call *call)
{
	const uint32_t no_events = 0;
	int err = sim_handle_destroy(call);

	if (!err)
		sim_write(call, UVERBS_ATTR_DESTROY_WQ_RESP, &no_events, sizeof(no_events));
	return err;
}

/* clang-format off */
const struct sim_write_command sim_wq_commands[] = {
	{ "MODIFY_WQ", IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_WQ, modify_wq,
	  offsetof(struct ib_uverbs_ex_modify_wq, flags), 0 },
	{ 0 },
};

const struct sim_method sim_wq_methods[] = {
	{ "WQ_CREATE", UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, create_wq,
	  { SIM_NEW(UVERBS_ATTR_CREATE_WQ_HANDLE),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_WQ_PD_HANDLE, sim_pd_type),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, sim_cq_type),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_WQ_USER_HANDLE, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_WQ_TYPE, uint64_t),
	    { UVERBS_ATTR_CREATE_WQ_EVENT_FD, SIM_ATTR_FD, .optional = true },
	    SIM_NUMBER(UVERBS_ATTR_CREATE_WQ_MAX_WR, uint32_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_WQ_MAX_SGE, uint32_t),
	    SIM_FLAGS(UVERBS_ATTR_CREATE_WQ_FLAGS, .optional = true),
	    SIM_OUT(UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, sizeof(uint32_t)),
	    SIM_OUT(UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, sizeof(uint32_t)),
	    SIM_OUT(UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, sizeof(uint32_t)),
	    SIM_IN(UVERBS_ATTR_UHW_IN, 0, UINT16_MAX),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, 0, .optional = true) } },
	{ "WQ_DESTROY", UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_DESTROY, destroy_wq,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_WQ_HANDLE, sim_wq_type),
	    SIM_OUT(UVERBS_ATTR_DESTROY_WQ_RESP, sizeof(uint32_t)) } },
	{ 0 },
};
/* clang-format on */
