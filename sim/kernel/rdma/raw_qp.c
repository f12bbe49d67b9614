/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A raw-packet queue pair is no QP to firmware, but an SQ with its TIS and an RQ with its TIR
 * (Linux: hw/mlx5/qp.c, create_raw_packet_qp).
 */
#include "sim/kernel/flow.h"
#include "sim/kernel/rdma/qp_attr.h"
#include "sim/kernel/rdma/verbs.h"

static int make_td(const struct sim_call *call, struct sim_raw_qp *raw)
{
	uint8_t in[MLXK_SIZE(alloc_transport_domain_in)] = { 0 };
	uint8_t out[MLXK_SIZE(alloc_transport_domain_out)];

	return sim_verbs_command(call, MLXK_CMD_ALLOC_TRANSPORT_DOMAIN, in, sizeof(in), out,
				 sizeof(out), &raw->td);
}

static int make_tis(const struct sim_call *call, struct sim_raw_qp *raw)
{
	uint8_t in[MLXK_SIZE(create_tis_in)] = { 0 }, out[MLXK_SIZE(create_tis_out)];

	MLXK_SET(tisc, MLXK_ADDR(create_tis_in, &in[0], ctx), transport_domain,
		 sim_object_id(raw->td));
	return sim_verbs_command(call, MLXK_CMD_CREATE_TIS, in, sizeof(in), out, sizeof(out),
				 &raw->tis);
}

static int make_sq(const struct sim_call *call, const struct mlx5_ib_create_qp *request,
		   struct sim_raw_qp *raw)
{
	uint8_t in[MLXK_SIZE(create_sq_in)] = { 0 }, out[MLXK_SIZE(create_sq_out)];
	uint8_t *sqc = MLXK_ADDR(create_sq_in, &in[0], ctx);
	const struct sim_verbs_ring ring = {
		.entries = request->sq_buf_addr,
		.record = request->db_addr,
		.count = request->sq_wqe_count,
		.log_stride = MLXK_LOG_BLOCK_BYTES,
		.pdn = sim_id_of(call, UVERBS_ATTR_CREATE_QP_PD_HANDLE),
	};
	struct sim_pinned pinned;
	int err = make_tis(call, raw);

	if (!err)
		err = sim_verbs_pin_ring(call, &ring, MLXK_ADDR(sqc, sqc, wq), &pinned);
	if (err)
		return err;
	MLXK_SET(wq, MLXK_ADDR(sqc, sqc, wq), uar_page, request->bfreg_index);
	MLXK_SET(sqc, sqc, flush_in_error_en, 1);
	MLXK_SET(sqc, sqc, allow_swp, sim_run()->model.swp);
	MLXK_SET(sqc, sqc, ts_format,
		 sim_verbs_ts_format(sim_handle_of(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE)));
	MLXK_SET(sqc, sqc, user_index, request->uidx);
	MLXK_SET(sqc, sqc, cqn, sim_id_of(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE));
	MLXK_SET(sqc, sqc, tis_lst_sz, 1);
	MLXK_SET(sqc, sqc, tis_num_0, sim_object_id(raw->tis));
	err = sim_verbs_command(call, MLXK_CMD_CREATE_SQ, in, sizeof(in), out, sizeof(out),
				&raw->sq);
	sim_unpin(&pinned);
	return err;
}

static int make_rq_and_tir(const struct sim_call *call, const struct mlx5_ib_create_qp *request,
			   struct sim_raw_qp *raw)
{
	uint8_t in[MLXK_SIZE(create_tir_in)] = { 0 }, out[MLXK_SIZE(create_tir_out)];
	uint8_t *tirc = MLXK_ADDR(create_tir_in, &in[0], ctx);
	const struct sim_verbs_ring ring = {
		.entries = request->buf_addr,
		.record = request->db_addr,
		.count = request->rq_wqe_count,
		.log_stride = request->rq_wqe_shift,
		.pdn = sim_id_of(call, UVERBS_ATTR_CREATE_QP_PD_HANDLE),
		.cq = sim_handle_of(call, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE),
		.user_index = request->uidx,
	};
	int err = sim_verbs_make_rq(call, &ring, &raw->rq);

	if (err)
		return err;
	MLXK_SET(tirc, tirc, inline_rqn, sim_object_id(raw->rq));
	MLXK_SET(tirc, tirc, transport_domain, sim_object_id(raw->td));
	return sim_verbs_command(call, MLXK_CMD_CREATE_TIR, in, sizeof(in), out, sizeof(out),
				 &raw->tir);
}

static void report(const struct sim_raw_qp *raw, struct mlx5_ib_create_qp_resp *response)
{
	if (raw->sq) {
		response->comp_mask |=
			MLX5_IB_CREATE_QP_RESP_MASK_TISN | MLX5_IB_CREATE_QP_RESP_MASK_SQN;
		response->tisn = sim_object_id(raw->tis);
		response->sqn = sim_object_id(raw->sq);
	}
	if (raw->rq) {
		response->comp_mask |= MLX5_IB_CREATE_QP_RESP_MASK_RQN;
		response->rqn = sim_object_id(raw->rq);
	}
	if (raw->tir) {
		response->comp_mask |= MLX5_IB_CREATE_QP_RESP_MASK_TIRN;
		response->tirn = sim_object_id(raw->tir);
		response->tir_icm_addr = sim_object_icm_address(raw->tir);
	}
	if (response->tir_icm_addr)
		response->comp_mask |= MLX5_IB_CREATE_QP_RESP_MASK_TIR_ICM_ADDR;
}

int sim_raw_qp_make(const struct sim_call *call, const struct mlx5_ib_create_qp *request,
		    struct sim_raw_qp *raw, struct mlx5_ib_create_qp_resp *response)
{
	int err;

	if (!sim_run()->model.net_raw)
		return -EPERM;
	if (!sim_model_is_ethernet(&sim_run()->model))
		return sim_refuse(call, EOPNOTSUPP, "only an Ethernet port has raw packets");
	if (!request->sq_wqe_count && !request->rq_wqe_count)
		return sim_refuse(call, EINVAL, "it has no ring");
	err = make_td(call, raw);
	if (!err && request->sq_wqe_count)
		err = make_sq(call, request, raw);
	if (!err && request->rq_wqe_count)
		err = make_rq_and_tir(call, request, raw);
	if (err)
		sim_raw_qp_release(raw);
	else
		report(raw, response);
	return err;
}

int sim_raw_qp_make_rss(const struct sim_call *call, struct sim_raw_qp *raw,
			struct mlx5_ib_create_qp_resp *response)
{
	uint8_t in[MLXK_SIZE(create_tir_in)] = { 0 }, out[MLXK_SIZE(create_tir_out)];
	uint8_t *tirc = MLXK_ADDR(create_tir_in, &in[0], ctx);
	int err = sim_run()->model.net_raw ? sim_rss_describe_tir(call, tirc) : -EPERM;

	if (!err)
		err = make_td(call, raw);
	if (err)
		return err;
	MLXK_SET(tirc, tirc, transport_domain, sim_object_id(raw->td));
	err = sim_verbs_command(call, MLXK_CMD_CREATE_TIR, in, sizeof(in), out, sizeof(out),
				&raw->tir);
	if (err)
		sim_raw_qp_release(raw);
	else
		report(raw, response);
	return err;
}

void sim_raw_qp_release(struct sim_raw_qp *raw)
{
	struct sim_object *objects[] = { raw->to_vport, raw->tir, raw->rq,
					 raw->sq,	raw->tis, raw->td };

	for (size_t i = 0; i < sizeof(objects) / sizeof(struct sim_object *); i++)
		if (objects[i])
			sim_object_abandon(objects[i]);
	*raw = (struct sim_raw_qp){ 0 };
}

int sim_raw_qp_set_port(const struct sim_call *call, struct sim_raw_qp *raw, unsigned int number)
{
	if (!raw->sq || !sim_manages_switch(call))
		return 0;
	if (raw->to_vport)
		sim_object_abandon(raw->to_vport);
	raw->to_vport = NULL;
	return sim_flow_send_to_vport(call, number, raw->sq, &raw->to_vport);
}

/* The RQ is ready from INIT on, and the SQ from RTS (modify_raw_packet_qp). */
int sim_raw_qp_change(const struct sim_call *call, const struct sim_raw_qp *raw, uint8_t to)
{
	unsigned int state = to == IB_QPS_RESET ? MLXK_QUEUE_RESET :
			     to == IB_QPS_ERR	? MLXK_QUEUE_ERROR :
						  MLXK_QUEUE_READY;
	int err = raw->rq ? sim_verbs_change_queue(call, raw->rq, state) : 0;

	if (!raw->rq && !raw->sq)
		return sim_refuse(call, ENOSYS, "a queue pair that hashes has no state");
	if (err || !raw->sq || to == IB_QPS_INIT || to == IB_QPS_RTR)
		return err;
	return sim_verbs_change_queue(call, raw->sq, state);
}

int sim_raw_qp_query(const struct sim_call *call, const struct sim_raw_qp *raw, uint8_t *state)
{
	unsigned int rq = MLXK_QUEUE_RESET, sq = MLXK_QUEUE_RESET;
	int err = raw->rq ? sim_verbs_queue_state(call, raw->rq, &rq) : 0;

	if (!err && raw->sq)
		err = sim_verbs_queue_state(call, raw->sq, &sq);
	if (rq == MLXK_QUEUE_ERROR || sq == MLXK_QUEUE_ERROR)
		*state = IB_QPS_ERR;
	return err;
}
