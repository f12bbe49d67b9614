/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates queue pairs, and takes them through their states. */
#include "sim/device/rdma/qp.h"

#include "sim/device/layout.h"
#include "sim/device/rdma/mmo.h"
#include "sim/device/ste/ste.h"

#define LOG_MIN_RQ_STRIDE MLXK_LOG_SEG_BYTES
#define LARGEST_MTU 5
#define ACCESS_OPTIONS (MLXK_QP_SET_RRE | MLXK_QP_SET_RAE | MLXK_QP_SET_RWE)

static const char *state_name(enum mlxk_qp_state state)
{
	static const char *const names[] = { [MLXK_QP_RESET] = "reset",
					     [MLXK_QP_INIT] = "INIT",
					     [MLXK_QP_RTR] = "RTR",
					     [MLXK_QP_RTS] = "RTS",
					     [MLXK_QP_ERROR] = "error" };

	return names[state];
}

void sim_qp_fail(struct sim_qp *qp)
{
	qp->state = MLXK_QP_ERROR;
	sim_wq_enter(&qp->sq.wq, MLXK_QUEUE_ERROR);
}

/* Checks reserved bits in the parts of a command that command.c does not check. */
static int refuse_stray_bit(struct sim_command *command, enum sim_layout layout, const void *data)
{
	long bit = sim_layout_stray_bit(layout, data, sim_layout_size(layout));

	return bit < 0 ? 0 :
			 sim_bad_parameter(command, "bit %#lx is reserved, or beyond this model",
					   bit);
}

/* The QPC extension starts at bit 0x880 in both CREATE_QP and INIT2INIT_QP. */
static int take_extension(struct sim_command *command, struct sim_qp *qp)
{
	const uint8_t *extension = command->in + MLXK_SIZE(create_qp_in);

	if (sim_check_list(command, MLXK_SIZE(create_qp_in), 1, MLXK_SIZE(qpc_extension)) ||
	    refuse_stray_bit(command, SIM_LAYOUT_qpc_extension, extension))
		return command->status;
	if (MLXK_GET(qpc_extension, extension, mmo) && !sim_mmo_has_any(sim_qp_model(qp)))
		return sim_bad_parameter(command, "the card has no MMO engine");
	qp->has_mmo = MLXK_GET(qpc_extension, extension, mmo);
	return 0;
}

static struct sim_cq *use_cq(struct sim_command *command, uint32_t cqn)
{
	struct sim_cq *cq = sim_object_use(command, SIM_TYPE_cq, cqn);

	if (cq && !sim_run()->strict)
		cq->may_start_blank = true;
	return cq;
}

static int set_send_ring(struct sim_command *command, struct sim_qp *qp)
{
	struct sim_wq *wq = &qp->sq.wq;

	wq->log_stride = MLXK_LOG_BLOCK_BYTES;
	wq->user_index = htobe32(SIM_QPC(qp, user_index));
	if (SIM_QPC(qp, no_sq))
		return 0;
	if (SIM_QPC(qp, log_sq_size) > sim_qp_model(qp)->log_max_wq_sz)
		return sim_bad_parameter(command, "log_sq_size is above the limit");
	wq->size = 1u << SIM_QPC(qp, log_sq_size);
	wq->cq = use_cq(command, SIM_QPC(qp, cqn_snd));
	if (!wq->cq)
		return command->status;
	return sim_doorbell_attach(command, SIM_QPC(qp, uar_page), SIM_DOORBELL_SEND,
				   &qp->sq.doorbell, sim_requester_rung);
}

static int set_receive_ring(struct sim_command *command, struct sim_qp *qp)
{
	const struct sim_model *model = sim_qp_model(qp);
	unsigned int type = SIM_QPC(qp, rq_type);

	if (type == SIM_QP_RQ_SHARED) {
		qp->srq = sim_object_use(command, SIM_TYPE_srq, SIM_QPC(qp, srqn_rmpn_xrqn));
		if (!qp->srq)
			return command->status;
	} else if (type != MLXK_QP_RQ_OWN && type != MLXK_QP_RQ_NONE) {
		return sim_bad_parameter(command, "rq_type %u is not offered", type);
	}
	if (type == MLXK_QP_RQ_OWN) {
		qp->rq.size = 1u << SIM_QPC(qp, log_rq_size);
		qp->rq.log_stride = SIM_QPC(qp, log_rq_stride) + LOG_MIN_RQ_STRIDE;
	}
	if (qp->rq.size > 1u << model->log_max_wq_sz ||
	    1u << qp->rq.log_stride > model->max_wqe_sz_rq)
		return sim_bad_parameter(command,
					 "log_rq_size or log_rq_stride is above the limit");
	if (!qp->rq.size && !qp->srq && !SIM_QPC(qp, cqn_rcv)) {
		qp->rq.cq = qp->sq.wq.cq;
		return 0;
	}
	qp->rq.cq = use_cq(command, SIM_QPC(qp, cqn_rcv));
	return qp->rq.cq ? 0 : command->status;
}

/* One buffer holds the receive ring, then the send ring. */
static int bind_rings(struct sim_command *command, struct sim_qp *qp)
{
	struct sim_wq *wq = &qp->sq.wq;
	uint64_t receive_bytes = (uint64_t)qp->rq.size << qp->rq.log_stride;
	const struct sim_ring_place place = {
		.in_umems = MLXK_GET(create_qp_in, command->in, wq_umem_valid) &&
			    SIM_QPC(qp, dbr_umem_valid),
		.entries_umem = MLXK_GET(create_qp_in, command->in, wq_umem_id),
		.entries_offset = MLXK_GET(create_qp_in, command->in, wq_umem_offset),
		.size = receive_bytes + (uint64_t)wq->size * MLXK_BLOCK_BYTES,
		.record_umem = SIM_QPC(qp, dbr_umem_id),
		.record_offset = SIM_QPC(qp, dbr_addr),
	};

	if (!place.size || (wq->size && receive_bytes % MLXK_BLOCK_BYTES))
		return sim_bad_parameter(command,
					 "it has no ring, or its send ring is not aligned");
	if (sim_ring_bind(command, &place, &wq->ring))
		return command->status;
	qp->rq.entries = wq->ring.entries;
	wq->ring.entries += receive_bytes;
	return 0;
}

static int create_qp(struct sim_command *command)
{
	struct sim_qp *qp = sim_object_new(command, SIM_TYPE_qp);

	if (!qp)
		return command->status;
	sim_object_keep_context(sim_qp_object(qp), qp->context,
				MLXK_ADDR(create_qp_in, command->in, qpc), sizeof(qp->context));
	if ((SIM_QPC(qp, st) != MLXK_QP_SERVICE_RC && !sim_qp_is_ud(qp)) || SIM_QPC(qp, state) ||
	    SIM_QPC(qp, pm_state) != MLXK_QP_MIGRATED)
		return sim_bad_parameter(command,
					 "a queue pair is RC or UD, migrated and created in reset");
	if (SIM_QPC(qp, cd_master) || SIM_QPC(qp, cd_slave_send))
		return sim_bad_parameter(command, "cross-channel queue pairs are not offered");
	if (MLXK_GET(create_qp_in, command->in, qpc_ext) && take_extension(command, qp))
		return command->status;
	qp->sq.wq.window.pd = sim_object_use(command, SIM_TYPE_pd, SIM_QPC(qp, pd));
	if (!qp->sq.wq.window.pd ||
	    sim_wq_set_timestamps(command, &qp->sq.wq, SIM_QPC(qp, ts_format)) ||
	    set_send_ring(command, qp) || set_receive_ring(command, qp) || bind_rings(command, qp))
		return command->status;
	/*
	 * A card names its port even in reset: SPDK passes what ibv_query_qp() then says to
	 * ibv_query_port(), where Linux refuses 0 (lib/mlx5/mlx5_qp.c, mlx5_qp_connect).
	 */
	MLXK_SET(ads, MLXK_ADDR(qpc, &qp->context[0], primary_address_path), vhca_port_num, 1);
	sim_requester_reset(qp);
	MLXK_SET(create_qp_out, command->out, qpn, sim_qp_object(qp)->id);
	return 0;
}

/* A state change in the making: it takes effect only if all of it is valid. */
struct change {
	struct sim_command *command;
	struct sim_qp *qp;
	const uint8_t *given;
	uint32_t options;
	uint8_t context[MLXK_SIZE(qpc)];
};

#define PATH_OF(context) MLXK_ADDR(qpc, &(context)[0], primary_address_path)
#define TAKE(field) MLXK_SET(qpc, change->context, field, MLXK_GET(qpc, change->given, field))
#define TAKE_PATH(field) \
	MLXK_SET(ads, PATH_OF(change->context), field, MLXK_GET(ads, PATH_OF(change->given), field))

static void take_options(struct change *change)
{
	if (change->options & MLXK_QP_SET_RRE)
		TAKE(rre);
	if (change->options & MLXK_QP_SET_RWE)
		TAKE(rwe);
	if (change->options & MLXK_QP_SET_RAE)
		TAKE(rae);
	if (change->options & MLXK_QP_SET_RNR_TIMEOUT)
		TAKE(min_rnr_nak);
	if (change->options & MLXK_QP_SET_PKEY_INDEX)
		TAKE_PATH(pkey_index);
	if (change->options & MLXK_QP_SET_PORT)
		TAKE_PATH(vhca_port_num);
	if (change->options & SIM_QP_SET_Q_KEY)
		TAKE(q_key);
}

static int to_init(struct change *change)
{
	change->options |=
		ACCESS_OPTIONS | MLXK_QP_SET_PKEY_INDEX | MLXK_QP_SET_PORT | SIM_QP_SET_Q_KEY;
	return 0;
}

static int to_rtr(struct change *change)
{
	const struct sim_model *model = sim_qp_model(change->qp);
	const uint8_t *path = PATH_OF(change->given);
	unsigned int mtu = MLXK_GET(qpc, change->given, mtu);

	if (!mtu || mtu > LARGEST_MTU ||
	    MLXK_GET(qpc, change->given, log_msg_max) > SIM_LOG_MAX_MESSAGE ||
	    MLXK_GET(qpc, change->given, log_rra_max) > SIM_LOG_MAX_READS)
		return sim_bad_parameter(change->command,
					 "mtu, log_msg_max or log_rra_max is out of range");
	if (MLXK_GET(ads, path, fl) && !model->force_loopback) {
		/* Not an error under --strict: trying is a driver's only sure way to find out. */
		change->command->excused = true;
		return sim_bad_parameter(change->command, "force loopback is not offered");
	}
	if (!MLXK_GET(ads, path, fl) && (!model->roce || MLXK_GET(ads, path, src_addr_index)))
		return sim_bad_parameter(change->command,
					 "RoCE is off, or there is no such source GID");
	memcpy(PATH_OF(change->context), path, MLXK_SIZE(ads));
	/*
	 * SPDK gives no port here (lib/mlx5/mlx5_qp.c, mlx5_qp_loopback_conn), so keep the old one.
	 */
	if (!MLXK_GET(ads, path, vhca_port_num))
		MLXK_SET(ads, PATH_OF(change->context), vhca_port_num,
			 SIM_PATH(change->qp, vhca_port_num));
	TAKE(mtu), TAKE(log_msg_max), TAKE(remote_qpn), TAKE(next_rcv_psn);
	TAKE(log_rra_max), TAKE(min_rnr_nak);
	return 0;
}

static int to_rts(struct change *change)
{
	if (MLXK_GET(qpc, change->given, log_sra_max) > SIM_LOG_MAX_READS)
		return sim_bad_parameter(change->command, "log_sra_max is above the limit");
	TAKE(log_sra_max), TAKE(retry_count), TAKE(rnr_retry), TAKE(next_send_psn);
	TAKE_PATH(ack_timeout);
	return 0;
}

/*
 * libmlx5 enables MMO in INIT2INIT, with fields that the kernel's layout leaves reserved
 * (rdma-core: providers/mlx5/verbs.c, qp_enable_mmo).
 */
static int within_init(struct change *change)
{
	struct sim_command *command = change->command;
	uint8_t rest[MLXK_SIZE(init2init_qp_in)];

	memcpy(rest, command->in, sizeof(rest));
	mlxk_bits_set(rest, MLXK_INIT2INIT_BIT_EXTENDED, 1, 0);
	mlxk_bits_set(rest, MLXK_INIT2INIT_BIT_SET_MMO, 1, 0);
	if (refuse_stray_bit(command, SIM_LAYOUT_init2init_qp_in, rest))
		return command->status;
	if (!mlxk_bits_get(command->in, MLXK_INIT2INIT_BIT_SET_MMO, 1))
		return 0;
	if (!mlxk_bits_get(command->in, MLXK_INIT2INIT_BIT_EXTENDED, 1))
		return sim_bad_parameter(command, "it sets mmo, but has no extension");
	return take_extension(command, change->qp);
}

#define RUNNING_OPTIONS (ACCESS_OPTIONS | MLXK_QP_SET_RNR_TIMEOUT | MLXK_QP_SET_PM_STATE)
#define EARLY_OPTIONS (ACCESS_OPTIONS | MLXK_QP_SET_PKEY_INDEX | MLXK_QP_SET_PORT)

static const struct step {
	uint16_t opcode;
	enum mlxk_qp_state from;
	enum mlxk_qp_state to;
	uint32_t options;
	int (*take)(struct change *change);
} steps[] = {
	{ MLXK_CMD_RST2INIT_QP, MLXK_QP_RESET, MLXK_QP_INIT, EARLY_OPTIONS, to_init },
	{ MLXK_CMD_INIT2INIT_QP, MLXK_QP_INIT, MLXK_QP_INIT, EARLY_OPTIONS, within_init },
	{ MLXK_CMD_INIT2RTR_QP, MLXK_QP_INIT, MLXK_QP_RTR, ACCESS_OPTIONS | MLXK_QP_SET_PKEY_INDEX,
	  to_rtr },
	{ MLXK_CMD_RTR2RTS_QP, MLXK_QP_RTR, MLXK_QP_RTS, RUNNING_OPTIONS, to_rts },
	{ MLXK_CMD_RTS2RTS_QP, MLXK_QP_RTS, MLXK_QP_RTS, RUNNING_OPTIONS, NULL },
};

static void start_sending(struct sim_qp *qp)
{
	struct sim_wq *wq = &qp->sq.wq;

	if (!wq->size || !sim_ring_is_mapped(&wq->ring))
		return;
	if (qp->has_sent && sim_wq_record(wq)->tx_blocks)
		sim_violation(SIM_RULE_QP_RECORD_STALE, &wq->object, NULL,
			      "its record still says %#x", be32toh(sim_wq_record(wq)->tx_blocks));
	sim_wq_record(wq)->tx_blocks = 0;
	sim_wq_enter(wq, MLXK_QUEUE_READY);
}

static struct sim_qp *named_qp(struct sim_command *command)
{
	return sim_object_get(command, SIM_TYPE_qp, MLXK_GET(query_qp_in, command->in, qpn));
}

static int take_step(struct sim_command *command)
{
	struct change change = { .command = command,
				 .qp = named_qp(command),
				 .given = MLXK_ADDR(rst2init_qp_in, command->in, qpc),
				 .options = MLXK_GET(rst2init_qp_in, command->in, opt_param_mask) };
	const struct step *step = steps;
	struct sim_qp *qp = change.qp;
	uint32_t stray;

	while (step->opcode != MLXK_GET(cmd_in, command->in, opcode))
		step++;
	if (!qp)
		return command->status;
	if (qp->state != step->from)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE,
				   "the queue pair's state is %s, not %s", state_name(qp->state),
				   state_name(step->from));
	stray = change.options & ~(step->options | (sim_qp_is_ud(qp) ? SIM_QP_SET_Q_KEY : 0));
	if (stray)
		return sim_bad_parameter(command, "options %#x cannot be set now", stray);
	memcpy(change.context, qp->context, sizeof(change.context));
	if (step->take && step->take(&change))
		return command->status;
	take_options(&change);
	if (MLXK_GET(ads, PATH_OF(change.context), vhca_port_num) != 1 ||
	    MLXK_GET(ads, PATH_OF(change.context), pkey_index))
		return sim_bad_parameter(command,
					 "the only port is 1, and its only partition key 0");
	memcpy(qp->context, change.context, sizeof(qp->context));
	qp->state = step->to;
	if (step->opcode == MLXK_CMD_RTR2RTS_QP)
		start_sending(qp);
	return 0;
}

static int to_error(struct sim_command *command)
{
	struct sim_qp *qp = named_qp(command);

	if (!qp)
		return command->status;
	if (qp->state == MLXK_QP_RESET)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE,
				   "the queue pair is in reset");
	sim_qp_fail(qp);
	return 0;
}

static int to_reset(struct sim_command *command)
{
	struct sim_qp *qp = named_qp(command);

	if (!qp)
		return command->status;
	qp->state = MLXK_QP_RESET;
	qp->rq.done = 0;
	sim_requester_reset(qp);
	return 0;
}

/* Newer headers add a QPC extension to the reply. Accept a buffer without room for it. */
static int query_qp(struct sim_command *command)
{
	if (command->out_size < MLXK_SIZE(create_qp_in))
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for the context");
	return sim_object_query(command, SIM_TYPE_qp, MLXK_ADDR(query_qp_out, command->out, qpc));
}

static void refresh_qp(struct sim_object *object)
{
	struct sim_qp *qp = (struct sim_qp *)object;

	MLXK_SET(qpc, qp->context, state, qp->state);
	MLXK_SET(qpc, qp->context, hw_sq_wqebb_counter, qp->sq.wq.done);
	MLXK_SET(qpc, qp->context, sw_sq_wqebb_counter, qp->sq.wq.posted);
	MLXK_SET(qpc, qp->context, hw_rq_counter, qp->rq.done);
}

static void destroy_qp(struct sim_object *object)
{
	struct sim_qp *qp = (struct sim_qp *)object;

	sim_requester_reset(qp);
	sim_doorbell_detach(&qp->sq.doorbell);
}

static unsigned int serve_qp(struct sim_object *object)
{
	struct sim_qp *qp = (struct sim_qp *)object;
	unsigned int work;

	if (qp->sq.wq.state == MLXK_QUEUE_RESET || !sim_ring_is_mapped(&qp->sq.wq.ring) ||
	    sim_ste_writes_wait(qp))
		return 0;
	work = sim_requester_serve(qp);
	return qp->state == MLXK_QP_ERROR ? work + sim_responder_flush(qp) : work;
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_CREATE_QP, create_qp, 0 },
	{ MLXK_CMD_RST2INIT_QP, take_step, 0 },
	{ MLXK_CMD_INIT2INIT_QP, take_step, SIM_CHECKS_BITS },
	{ MLXK_CMD_INIT2RTR_QP, take_step, 0 },
	{ MLXK_CMD_RTR2RTS_QP, take_step, 0 },
	{ MLXK_CMD_RTS2RTS_QP, take_step, 0 },
	{ MLXK_CMD_2ERR_QP, to_error, 0 },
	{ MLXK_CMD_2RST_QP, to_reset, 0 },
	{ MLXK_CMD_QUERY_QP, query_qp, SIM_READS | SIM_CHECKS_REPLY },
	{ 0 },
};

const struct sim_object_type sim_qp_class = {
	.name = "qp",
	.size = sizeof(struct sim_qp),
	.id_bits = 24,
	.log_max = 18,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_QP,
	.destroy = destroy_qp,
	.refresh = refresh_qp,
	.serve = serve_qp,
};
