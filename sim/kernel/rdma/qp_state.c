/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * ibv_modify_qp() and ibv_query_qp(). As in Linux, a transition is checked against the state that
 * the kernel remembers (core/verbs.c, qp_state_table), which DevX commands and errors do not
 * change. Only a query brings it up to date (hw/mlx5/qp.c, query_qp_attr).
 */

#include "sim/kernel/rdma/qp_attr.h"
#include "sim/kernel/rdma/verbs.h"
#include "sim/mlx4/kernel.h"

#define LOG_MAX_MESSAGE 30
#define MAX_READS 16
#define ANY_STATE 0xff
#define RUNNING_OPTIONS (IB_QP_CUR_STATE | IB_QP_ACCESS_FLAGS | IB_QP_MIN_RNR_TIMER)
#define INIT_FIELDS (IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS)
#define UD_INIT_FIELDS (IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY)
#define MTU_4096 5
#define LOG_MAX_DATAGRAM 12

/* clang-format off */
static const struct step {
	uint8_t from;
	uint8_t to;
	uint16_t opcode;
	uint32_t required;
	uint32_t optional;
} steps[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, MLXK_CMD_RST2INIT_QP, INIT_FIELDS, 0 },
	{ IB_QPS_INIT, IB_QPS_INIT, MLXK_CMD_INIT2INIT_QP, 0, INIT_FIELDS },
	{ IB_QPS_INIT, IB_QPS_RTR, MLXK_CMD_INIT2RTR_QP,
	  IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
	  IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
	  IB_QP_ACCESS_FLAGS | IB_QP_PKEY_INDEX },
	{ IB_QPS_RTR, IB_QPS_RTS, MLXK_CMD_RTR2RTS_QP,
	  IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN |
	  IB_QP_MAX_QP_RD_ATOMIC, RUNNING_OPTIONS },
	{ IB_QPS_RTS, IB_QPS_RTS, MLXK_CMD_RTS2RTS_QP, 0, RUNNING_OPTIONS },
	{ ANY_STATE, IB_QPS_RESET, MLXK_CMD_2RST_QP, 0, 0 },
	{ ANY_STATE, IB_QPS_ERR, MLXK_CMD_2ERR_QP, 0, 0 },
}, ud_steps[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, MLXK_CMD_RST2INIT_QP, UD_INIT_FIELDS, 0 },
	{ IB_QPS_INIT, IB_QPS_INIT, MLXK_CMD_INIT2INIT_QP, 0, UD_INIT_FIELDS },
	{ IB_QPS_INIT, IB_QPS_RTR, MLXK_CMD_INIT2RTR_QP, 0, IB_QP_PKEY_INDEX | IB_QP_QKEY },
	{ IB_QPS_RTR, IB_QPS_RTS, MLXK_CMD_RTR2RTS_QP, IB_QP_SQ_PSN, IB_QP_CUR_STATE | IB_QP_QKEY },
	{ IB_QPS_RTS, IB_QPS_RTS, MLXK_CMD_RTS2RTS_QP, 0, IB_QP_CUR_STATE | IB_QP_QKEY },
	{ ANY_STATE, IB_QPS_RESET, MLXK_CMD_2RST_QP, 0, 0 },
	{ ANY_STATE, IB_QPS_ERR, MLXK_CMD_2ERR_QP, 0, 0 },
};
/* clang-format on */

_Static_assert(sizeof(steps) == sizeof(ud_steps), "both have the same transitions");

static const struct step *find_step(uint8_t from, const struct sim_verbs_qp *qp)
{
	const struct step *table = qp->is_ud ? ud_steps : steps;

	if (from == IB_QPS_RESET && qp->state == IB_QPS_ERR)
		return NULL;
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++)
		if ((table[i].from == from || table[i].from == ANY_STATE) &&
		    table[i].to == qp->state)
			return &table[i];
	return NULL;
}

/* A raw-packet queue pair has no attribute but its port, which it gets on leaving reset. */
static bool takes_mask(const struct step *step, const struct sim_verbs_qp *qp, uint32_t mask)
{
	uint32_t required = step->required & (qp->raw.td ? IB_QP_PORT : UINT32_MAX);
	uint32_t optional = qp->raw.td ? 0 : step->optional;

	return !(required & ~mask) && !(mask & ~(required | optional | IB_QP_STATE));
}

static int check_values(const struct sim_call *call, const struct ib_uverbs_modify_qp *request,
			bool is_raw)
{
	uint32_t mask = request->attr_mask;

	if ((mask & IB_QP_PORT && request->port_num != 1 &&
	     !(is_raw && sim_manages_switch(call))) ||
	    (mask & IB_QP_PKEY_INDEX && request->pkey_index))
		return sim_refuse(call, EINVAL, "the only port is 1, and its only partition key 0");
	if (mask & IB_QP_AV &&
	    (request->dest.port_num != 1 || !request->dest.is_global || request->dest.sgid_index))
		return sim_refuse(call, EINVAL,
				  "an Ethernet path needs a GRH, from GID 0 of port 1");
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC && request->max_rd_atomic > MAX_READS) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC && request->max_dest_rd_atomic > MAX_READS))
		return sim_refuse(call, EINVAL, "at most %d READs can be under way", MAX_READS);
	return 0;
}

/* Firmware reads only the fields that the transition and opt_param_mask select. */
static void describe(const struct ib_uverbs_modify_qp *request, const struct sim_verbs_qp *qp,
		     uint8_t *qpc)
{
	uint8_t *path = MLXK_ADDR(qpc, qpc, primary_address_path);

	MLXK_SET(qpc, qpc, pm_state, MLXK_QP_MIGRATED);
	MLXK_SET(qpc, qpc, log_msg_max, qp->is_ud ? LOG_MAX_DATAGRAM : LOG_MAX_MESSAGE);
	MLXK_SET(qpc, qpc, rwe, !!(qp->access & IB_UVERBS_ACCESS_REMOTE_WRITE));
	MLXK_SET(qpc, qpc, rre,
		 qp->max_dest_rd_atomic && qp->access & IB_UVERBS_ACCESS_REMOTE_READ);
	MLXK_SET(qpc, qpc, rae,
		 qp->max_dest_rd_atomic && qp->access & IB_UVERBS_ACCESS_REMOTE_ATOMIC);
	MLXK_SET(qpc, qpc, log_rra_max, sim_log2_up(qp->max_dest_rd_atomic));
	MLXK_SET(qpc, qpc, log_sra_max, sim_log2_up(request->max_rd_atomic));
	MLXK_SET(qpc, qpc, mtu, qp->is_ud ? MTU_4096 : request->path_mtu);
	MLXK_SET(qpc, qpc, q_key, request->qkey);
	MLXK_SET(qpc, qpc, remote_qpn, request->dest_qp_num);
	MLXK_SET(qpc, qpc, next_rcv_psn, request->rq_psn);
	MLXK_SET(qpc, qpc, next_send_psn, request->sq_psn);
	MLXK_SET(qpc, qpc, min_rnr_nak, request->min_rnr_timer);
	MLXK_SET(qpc, qpc, retry_count, request->retry_cnt);
	MLXK_SET(qpc, qpc, rnr_retry, request->rnr_retry);
	MLXK_SET(ads, path, ack_timeout, request->timeout);
	MLXK_SET(ads, path, vhca_port_num, 1);
	MLXK_SET(ads, path, hop_limit, request->dest.hop_limit);
	MLXK_SET(ads, path, tclass, request->dest.traffic_class);
	MLXK_SET(ads, path, flow_label, request->dest.flow_label);
	memcpy(MLXK_ADDR(ads, path, rgid_rip), request->dest.dgid, sizeof(request->dest.dgid));
}

static int send_step(const struct sim_call *call, const struct step *step, uint32_t qpn,
		     const struct ib_uverbs_modify_qp *request, const struct sim_verbs_qp *qp)
{
	uint8_t in[MLXK_SIZE(rst2init_qp_in)] = { 0 }, out[MLXK_SIZE(rst2init_qp_out)];
	uint32_t options = 0;

	MLXK_SET(rst2init_qp_in, in, qpn, qpn);
	if (step->from == ANY_STATE)
		return sim_verbs_command(call, step->opcode, in, MLXK_SIZE(qp_2err_in), out,
					 sizeof(out), NULL);
	if (request->attr_mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC))
		options |= MLXK_QP_SET_RRE | MLXK_QP_SET_RAE | MLXK_QP_SET_RWE;
	if (request->attr_mask & step->optional & IB_QP_MIN_RNR_TIMER)
		options |= MLXK_QP_SET_RNR_TIMEOUT;
	if (request->attr_mask & step->optional & IB_QP_QKEY)
		options |= SIM_QP_SET_Q_KEY;
	MLXK_SET(rst2init_qp_in, in, opt_param_mask, options);
	describe(request, qp, MLXK_ADDR(rst2init_qp_in, &in[0], qpc));
	return sim_verbs_command(call, step->opcode, in, sizeof(in), out, sizeof(out), NULL);
}

static int modify_qp(struct sim_call *call)
{
	struct ib_uverbs_modify_qp request;
	struct sim_handle *handle;
	const struct step *step;
	struct sim_verbs_qp qp;
	uint32_t mask;
	uint8_t from;
	int err;

	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	handle = sim_handle_find(call->context, request.qp_handle, &sim_qp_type);
	if (!handle)
		return sim_refuse(call, EINVAL, "%u is not the handle of a queue pair",
				  request.qp_handle);
	qp = *(struct sim_verbs_qp *)handle->data;
	mask = request.attr_mask;
	from = mask & IB_QP_CUR_STATE ? request.cur_qp_state : qp.state;
	qp.state = mask & IB_QP_STATE ? request.qp_state : from;
	step = find_step(from, &qp);
	if (!step || !takes_mask(step, &qp, mask))
		return sim_refuse(call, EINVAL, "verbs state %u cannot become %u with mask %#x",
				  from, qp.state, mask);
	if (mask & IB_QP_ACCESS_FLAGS)
		qp.access = request.qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp.max_dest_rd_atomic = request.max_dest_rd_atomic;
	err = check_values(call, &request, qp.raw.td);
	if (!err && qp.raw.td && mask & IB_QP_PORT) {
		err = sim_raw_qp_set_port(call, &qp.raw, request.port_num);
		((struct sim_verbs_qp *)handle->data)->raw = qp.raw;
	}
	if (!err && qp.raw.td)
		err = sim_raw_qp_change(call, &qp.raw, qp.state);
	else if (!err)
		err = sim_is_mlx4() ?
			      sim_mlx4_change_qp(handle->object, &request, &qp) :
			      send_step(call, step, sim_object_id(handle->object), &request, &qp);
	if (!err)
		*(struct sim_verbs_qp *)handle->data = qp;
	return err;
}

static void report(const uint8_t *qpc, struct ib_uverbs_query_qp_resp *response)
{
	const uint8_t *path = MLXK_ADDR(qpc, qpc, primary_address_path);

	response->qp_access_flags = MLXK_GET(qpc, qpc, rwe) * IB_UVERBS_ACCESS_REMOTE_WRITE |
				    MLXK_GET(qpc, qpc, rre) * IB_UVERBS_ACCESS_REMOTE_READ |
				    MLXK_GET(qpc, qpc, rae) * IB_UVERBS_ACCESS_REMOTE_ATOMIC;
	response->path_mtu = MLXK_GET(qpc, qpc, mtu);
	response->qkey = MLXK_GET(qpc, qpc, q_key);
	response->rq_psn = MLXK_GET(qpc, qpc, next_rcv_psn);
	response->sq_psn = MLXK_GET(qpc, qpc, next_send_psn);
	response->dest_qp_num = MLXK_GET(qpc, qpc, remote_qpn);
	response->max_rd_atomic = 1u << MLXK_GET(qpc, qpc, log_sra_max);
	response->max_dest_rd_atomic = 1u << MLXK_GET(qpc, qpc, log_rra_max);
	response->min_rnr_timer = MLXK_GET(qpc, qpc, min_rnr_nak);
	response->retry_cnt = MLXK_GET(qpc, qpc, retry_count);
	response->rnr_retry = MLXK_GET(qpc, qpc, rnr_retry);
	response->timeout = MLXK_GET(ads, path, ack_timeout);
	response->port_num = response->dest.port_num = MLXK_GET(ads, path, vhca_port_num);
	response->dest.is_global = 1;
	response->dest.hop_limit = MLXK_GET(ads, path, hop_limit);
	response->dest.traffic_class = MLXK_GET(ads, path, tclass);
	response->dest.flow_label = MLXK_GET(ads, path, flow_label);
	memcpy(response->dest.dgid, MLXK_ADDR(ads, path, rgid_rip), sizeof(response->dest.dgid));
}

static int ask_firmware(const struct sim_call *call, const struct sim_object *qp,
			struct ib_uverbs_query_qp_resp *response)
{
	uint8_t in[MLXK_SIZE(query_qp_in)] = { 0 }, out[MLXK_SIZE(query_qp_out)];
	const uint8_t *qpc = MLXK_ADDR(query_qp_out, &out[0], qpc);
	int err;

	MLXK_SET(query_qp_in, in, qpn, sim_object_id(qp));
	err = sim_verbs_command(call, MLXK_CMD_QUERY_QP, in, sizeof(in), out, sizeof(out), NULL);
	if (err)
		return err;
	/* The states that are modelled have the same numbers in firmware and in verbs. */
	response->qp_state = MLXK_GET(qpc, qpc, state);
	report(qpc, response);
	return 0;
}

static int query_qp(struct sim_call *call)
{
	struct ib_uverbs_query_qp_resp response = { 0 };
	struct ib_uverbs_query_qp request;
	struct sim_handle *handle;
	struct sim_verbs_qp *qp;
	int err;

	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	handle = sim_handle_find(call->context, request.qp_handle, &sim_qp_type);
	if (!handle)
		return sim_refuse(call, EINVAL, "%u is not the handle of a queue pair",
				  request.qp_handle);
	qp = (struct sim_verbs_qp *)handle->data;
	if (qp->raw.td) {
		response.qp_state = qp->state;
		response.port_num = 1;
		err = sim_raw_qp_query(call, &qp->raw, &response.qp_state);
	} else {
		err = sim_is_mlx4() ? sim_mlx4_report_qp(handle->object, &response) :
				      ask_firmware(call, handle->object, &response);
	}
	if (err)
		return err;
	response.cur_qp_state = qp->state = response.qp_state;
	response.max_recv_wr = qp->max_recv_wr;
	response.max_recv_sge = qp->max_recv_sge;
	response.sq_sig_all = qp->signals_all;
	sim_write(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	return 0;
}

/* clang-format off */
const struct sim_write_command sim_qp_commands[] = {
	{ "MODIFY_QP", IB_USER_VERBS_CMD_MODIFY_QP, modify_qp,
	  sizeof(struct ib_uverbs_modify_qp), 0 },
	{ "QUERY_QP", IB_USER_VERBS_CMD_QUERY_QP, query_qp,
	  sizeof(struct ib_uverbs_query_qp), sizeof(struct ib_uverbs_query_qp_resp) },
	{ 0 },
};
/* clang-format on */
