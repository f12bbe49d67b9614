/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and destroys verbs queue pairs. RC is modelled, and on mlx5 UD and raw packets. */
#include "sim/kernel/rdma/verbs.h"
#include "sim/mlx4/kernel.h"

#define KNOWN_DRIVER_FLAGS \
	(MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_ALLOW_SCATTER_CQE | MLX5_QP_FLAG_UAR_PAGE_INDEX)
/* qpc.cs_res and cs_req: a message of up to 32 bytes goes into its completion. */
#define RESPONDER_SCATTERS_32 0x01
#define REQUESTER_SCATTERS_32 0x11

static void release_qp(struct sim_context *context __attribute__((unused)),
		       struct sim_handle *handle)
{
	sim_raw_qp_release(&((struct sim_verbs_qp *)handle->data)->raw);
}

const struct sim_handle_type sim_qp_type = { .name = "queue pair", .release = release_qp };

static bool is_raw(const struct sim_call *call)
{
	return sim_number(call, UVERBS_ATTR_CREATE_QP_TYPE) == IB_UVERBS_QPT_RAW_PACKET &&
	       !sim_is_mlx4();
}

static bool is_ud(const struct sim_call *call)
{
	return sim_number(call, UVERBS_ATTR_CREATE_QP_TYPE) == IB_UVERBS_QPT_UD && !sim_is_mlx4();
}

static bool hashes(const struct sim_call *call)
{
	return sim_has(call, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE);
}

static bool signals_all(const struct sim_call *call)
{
	return sim_number(call, UVERBS_ATTR_CREATE_QP_FLAGS) & IB_UVERBS_QP_CREATE_SQ_SIG_ALL;
}

static bool is_ring_size(uint32_t count)
{
	return !(count & (count - 1)) && count <= 1u << sim_run()->model.log_max_wq_sz;
}

static int check_request(const struct sim_call *call)
{
	if (sim_number(call, UVERBS_ATTR_CREATE_QP_TYPE) != IB_UVERBS_QPT_RC && !is_raw(call) &&
	    !is_ud(call))
		return sim_refuse(call, EOPNOTSUPP,
				  "only RC, and mlx5's UD and raw packets, are modelled");
	if (is_raw(call) && sim_has(call, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE))
		return sim_refuse(call, EOPNOTSUPP, "raw packets take no SRQ");
	if (sim_number(call, UVERBS_ATTR_CREATE_QP_FLAGS) &
	    ~(uint64_t)IB_UVERBS_QP_CREATE_SQ_SIG_ALL)
		return sim_refuse(call, EOPNOTSUPP, "it has flags that are not modelled");
	if (hashes(call) && (!is_raw(call) || sim_has(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE)))
		return sim_refuse(call, EOPNOTSUPP, "one that hashes only receives raw packets");
	if (!sim_has(call, UVERBS_ATTR_CREATE_QP_PD_HANDLE) ||
	    (!hashes(call) && (!sim_has(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE) ||
			       !sim_has(call, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE))))
		return sim_refuse(call, EINVAL, "it lacks its PD or a CQ");
	if (!is_raw(call) &&
	    sim_verbs_ts_format(sim_handle_of(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE)) !=
		    sim_verbs_ts_format(sim_handle_of(call, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE)))
		return sim_refuse(call, EOPNOTSUPP, "its CQs differ in their timestamps");
	return 0;
}

static int check_driver_part(const struct sim_call *call, const struct mlx5_ib_create_qp *request)
{
	if (request->flags & ~KNOWN_DRIVER_FLAGS || !(request->flags & MLX5_QP_FLAG_UAR_PAGE_INDEX))
		return sim_refuse(call, EOPNOTSUPP,
				  "it has flags that are not modelled, or names no UAR");
	if (!is_ring_size(request->sq_wqe_count) || !is_ring_size(request->rq_wqe_count) ||
	    (request->rq_wqe_count &&
	     (request->rq_wqe_shift < MLXK_LOG_SEG_BYTES ||
	      request->rq_wqe_shift > (uint32_t)__builtin_ctz(sim_run()->model.max_wqe_sz_rq))))
		return sim_refuse(call, EINVAL, "a ring's size or stride is not valid");
	return 0;
}

static void describe(const struct sim_call *call, const struct mlx5_ib_create_qp *request,
		     uint8_t *qpc)
{
	MLXK_SET(qpc, qpc, st, is_ud(call) ? SIM_QP_SERVICE_UD : MLXK_QP_SERVICE_RC);
	MLXK_SET(qpc, qpc, pm_state, MLXK_QP_MIGRATED);
	MLXK_SET(qpc, qpc, pd, sim_id_of(call, UVERBS_ATTR_CREATE_QP_PD_HANDLE));
	MLXK_SET(qpc, qpc, cqn_snd, sim_id_of(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE));
	MLXK_SET(qpc, qpc, cqn_rcv, sim_id_of(call, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE));
	MLXK_SET(qpc, qpc, uar_page, request->bfreg_index);
	MLXK_SET(qpc, qpc, user_index, request->uidx);
	MLXK_SET(qpc, qpc, ts_format,
		 sim_verbs_ts_format(sim_handle_of(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE)));
	MLXK_SET(qpc, qpc, no_sq, !request->sq_wqe_count);
	if (request->sq_wqe_count)
		MLXK_SET(qpc, qpc, log_sq_size, __builtin_ctz(request->sq_wqe_count));
	MLXK_SET(qpc, qpc, rq_type, request->rq_wqe_count ? MLXK_QP_RQ_OWN : MLXK_QP_RQ_NONE);
	if (request->rq_wqe_count) {
		MLXK_SET(qpc, qpc, log_rq_size, __builtin_ctz(request->rq_wqe_count));
		MLXK_SET(qpc, qpc, log_rq_stride, request->rq_wqe_shift - MLXK_LOG_SEG_BYTES);
	}
	if (sim_has(call, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE)) {
		MLXK_SET(qpc, qpc, rq_type, SIM_QP_RQ_SHARED);
		MLXK_SET(qpc, qpc, srqn_rmpn_xrqn,
			 sim_id_of(call, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE));
	}
	if (!(request->flags & MLX5_QP_FLAG_SCATTER_CQE) || is_ud(call))
		return;
	MLXK_SET(qpc, qpc, cs_res, RESPONDER_SCATTERS_32);
	if (signals_all(call) || request->flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE)
		MLXK_SET(qpc, qpc, cs_req, REQUESTER_SCATTERS_32);
}

static int send_create(const struct sim_call *call, const struct mlx5_ib_create_qp *request,
		       struct sim_object **qp)
{
	uint8_t in[MLXK_SIZE(create_qp_in)] = { 0 }, out[MLXK_SIZE(create_qp_out)];
	uint8_t *qpc = MLXK_ADDR(create_qp_in, &in[0], qpc);
	uint64_t size = (uint64_t)request->sq_wqe_count * MLXK_BLOCK_BYTES;
	struct sim_pinned pinned;
	int err;

	if (request->rq_wqe_count)
		size += (uint64_t)request->rq_wqe_count << request->rq_wqe_shift;
	err = sim_pin(call, request->buf_addr, size, request->db_addr, &pinned);
	if (err)
		return err;
	describe(call, request, qpc);
	MLXK_SET(create_qp_in, in, wq_umem_valid, 1);
	MLXK_SET(create_qp_in, in, wq_umem_id, sim_object_id(pinned.entries));
	MLXK_SET(qpc, qpc, dbr_umem_valid, 1);
	MLXK_SET(qpc, qpc, dbr_umem_id, sim_object_id(pinned.record));
	err = sim_verbs_command(call, MLXK_CMD_CREATE_QP, in, sizeof(in), out, sizeof(out), qp);
	sim_unpin(&pinned);
	return err;
}

static int make_qp(const struct sim_call *call, struct sim_object **qp, struct sim_verbs_qp *kept,
		   struct mlx5_ib_create_qp_resp *response)
{
	struct mlx5_ib_create_qp request;
	int err;

	if (hashes(call))
		return sim_raw_qp_make_rss(call, &kept->raw, response);
	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	err = check_driver_part(call, &request);
	if (err)
		return err;
	kept->max_recv_wr = request.rq_wqe_count;
	if (request.rq_wqe_count)
		kept->max_recv_sge = 1u << (request.rq_wqe_shift - MLXK_LOG_SEG_BYTES);
	return is_raw(call) ? sim_raw_qp_make(call, &request, &kept->raw, response) :
			      send_create(call, &request, qp);
}

static int create_qp(struct sim_call *call)
{
	struct mlx5_ib_create_qp_resp response = { 0 };
	struct sim_verbs_qp kept = { .signals_all = signals_all(call), .is_ud = is_ud(call) };
	struct ib_uverbs_qp_cap sizes;
	struct sim_object *qp = NULL;
	struct sim_handle *handle;
	uint32_t number;
	int err;

	sim_read(call, UVERBS_ATTR_CREATE_QP_CAP, &sizes, sizeof(sizes));
	err = check_request(call);
	if (!err)
		err = sim_is_mlx4() ? sim_mlx4_make_qp(call, &qp, &kept) :
				      make_qp(call, &qp, &kept, &response);
	if (err)
		return err;
	handle = sim_handle_add(call->context, &sim_qp_type, qp, sizeof(struct sim_verbs_qp));
	if (!handle) {
		sim_raw_qp_release(&kept.raw);
		return -ENOMEM;
	}
	sim_handle_set_parent(handle, sim_handle_of(call, UVERBS_ATTR_CREATE_QP_PD_HANDLE));
	*(struct sim_verbs_qp *)handle->data = kept;
	number = qp ? sim_object_id(qp) : kept.raw.sq ? response.sqn : response.rqn;
	/* libmlx4 takes the shape of its receive ring from these. */
	sizes.max_recv_wr = kept.max_recv_wr;
	sizes.max_recv_sge = kept.max_recv_sge;
	sim_write(call, UVERBS_ATTR_CREATE_QP_RESP_CAP, &sizes, sizeof(sizes));
	sim_write(call, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, &number, sizeof(number));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &response, sizeof(response));
	sim_give(call, UVERBS_ATTR_CREATE_QP_HANDLE, handle->number);
	return 0;
}

static int destroy_qp(struct sim_call *call)
{
	const struct ib_uverbs_destroy_qp_resp no_events = { 0 };
	const struct sim_verbs_qp *qp =
		(const void *)sim_handle_of(call, UVERBS_ATTR_DESTROY_QP_HANDLE)->data;
	int err;

	if (qp->raw.tir && sim_object_is_used(qp->raw.tir))
		return sim_refuse(call, EBUSY, "a rule still leads to the queue pair");
	err = sim_handle_destroy(call);
	if (!err)
		sim_write(call, UVERBS_ATTR_DESTROY_QP_RESP, &no_events, sizeof(no_events));
	return err;
}

/* clang-format off */
const struct sim_method sim_qp_methods[] = {
	{ "QP_CREATE", UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, create_qp,
	  { SIM_NEW(UVERBS_ATTR_CREATE_QP_HANDLE),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_QP_PD_HANDLE, sim_pd_type, .optional = true),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, sim_cq_type, .optional = true),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, sim_cq_type, .optional = true),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, sim_srq_type, .optional = true),
	    SIM_HANDLE(UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE, sim_indirection_table_type,
		       .optional = true),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_QP_USER_HANDLE, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_QP_CAP, struct ib_uverbs_qp_cap),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_QP_TYPE, uint64_t),
	    SIM_FLAGS(UVERBS_ATTR_CREATE_QP_FLAGS, .optional = true),
	    { UVERBS_ATTR_CREATE_QP_EVENT_FD, SIM_ATTR_FD, .optional = true },
	    SIM_OUT(UVERBS_ATTR_CREATE_QP_RESP_CAP, sizeof(struct ib_uverbs_qp_cap)),
	    SIM_OUT(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, sizeof(uint32_t)),
	    SIM_IN(UVERBS_ATTR_UHW_IN, 0, UINT16_MAX),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, 0, .optional = true) } },
	{ "QP_DESTROY", UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, destroy_qp,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_QP_HANDLE, sim_qp_type),
	    SIM_OUT(UVERBS_ATTR_DESTROY_QP_RESP, sizeof(struct ib_uverbs_destroy_qp_resp)) } },
	{ 0 },
};
/* clang-format on */
