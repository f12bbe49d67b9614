/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and modifies RQs, and the queue counters that count their out_of_buffer drops. */
#include "sim/device/rq.h"

#include <stdlib.h>

/*
 * log_wqe_num_of_strides counts from 2^9, in four bits of two's complement (Linux: hw/mlx5/qp.c,
 * create_rq).
 */
#define LOG_STRIDES_BASE 9
#define LOG_STRIDES_MIN 3
#define LOG_STRIDES_SIGN 8
#define END_PAD_ALIGN 1
#define MODIFIABLE                                                              \
	(MLXK_MODIFY_RQ_LWM | MLXK_MODIFY_RQ_VSD | MLXK_MODIFY_RQ_SCATTER_FCS | \
	 MLXK_MODIFY_RQ_COUNTER_SET)

static int set_strides(struct sim_command *command, struct sim_rq *rq, const uint8_t *wq)
{
	const struct sim_model *model = &command->adapter->model;
	int log_count = LOG_STRIDES_BASE - LOG_STRIDES_SIGN +
			(int)(MLXK_GET(wq, wq, log_wqe_num_of_strides) ^ LOG_STRIDES_SIGN);

	if (!model->striding_rq)
		return sim_bad_parameter(command, "multi-packet RQs are not offered");
	if (log_count < (model->short_stride_counts ? LOG_STRIDES_MIN : LOG_STRIDES_BASE))
		return sim_bad_parameter(command, "2^%d strides are too few", log_count);
	if (MLXK_GET(wq, wq, log_wq_stride) == MLXK_LOG_SEG_BYTES)
		return sim_bad_parameter(command, "its WQE has no room for a link and a buffer");
	rq->strides = 1u << log_count;
	rq->log_stride_bytes = SIM_LOG_MIN_STRIDE + MLXK_GET(wq, wq, log_wqe_stride_size);
	rq->shift = MLXK_GET(wq, wq, two_byte_shift_en) ? 2 : 0;
	return 0;
}

static int set_shape(struct sim_command *command, struct sim_rq *rq)
{
	const uint8_t *wq = MLXK_ADDR(rqc, rq->context, wq);
	unsigned int wqe_size = 1u << MLXK_GET(wq, wq, log_wq_stride);
	unsigned int type = MLXK_GET(wq, wq, wq_type);

	if (MLXK_GET(rqc, rq->context, mem_rq_type))
		return sim_bad_parameter(command, "shared memory pools are not offered");
	if (wqe_size < MLXK_SEG_BYTES || wqe_size > command->adapter->model.max_wqe_sz_rq)
		return sim_bad_parameter(command, "a WQE of %u bytes is not within %u to %u",
					 wqe_size, MLXK_SEG_BYTES,
					 command->adapter->model.max_wqe_sz_rq);
	if (MLXK_GET(wq, wq, end_padding_mode) > END_PAD_ALIGN)
		return sim_bad_parameter(command, "that end_padding_mode is reserved");
	rq->pads_end = MLXK_GET(wq, wq, end_padding_mode);
	if (type == MLXK_WQ_CYCLIC_STRIDING)
		return set_strides(command, rq, wq);
	return type == MLXK_WQ_CYCLIC ?
		       0 :
		       sim_bad_parameter(command, "wq_type %u is not offered", type);
}

/* Takes the chosen MODIFIABLE fields from an rqc, all or none. */
static int apply(struct sim_command *command, struct sim_rq *rq, const uint8_t *rqc,
		 uint64_t fields)
{
	struct sim_object *object = &rq->wq.object;
	uint32_t counter_id = MLXK_GET(rqc, rqc, counter_set_id);
	uint32_t lwm = MLXK_GET(wq, MLXK_ADDR(rqc, rqc, wq), lwm);
	struct sim_q_counter *counter = NULL;

	if (fields & MLXK_MODIFY_RQ_LWM && lwm >= rq->wq.size)
		return sim_bad_parameter(command, "lwm %u is not below the queue's size", lwm);
	if (fields & MLXK_MODIFY_RQ_SCATTER_FCS && MLXK_GET(rqc, rqc, scatter_fcs) &&
	    !command->adapter->model.scatter_fcs)
		return sim_bad_parameter(command, "keeping the FCS is not offered");
	if (fields & MLXK_MODIFY_RQ_COUNTER_SET) {
		if (counter_id &&
		    !(counter = sim_object_get(command, SIM_TYPE_q_counter, counter_id)))
			return command->status;
		if (rq->counter)
			sim_object_release(object, object->held_count - 1, 1);
		if (counter)
			sim_object_hold(object, &counter->object);
		rq->counter = counter;
	}
	if (fields & MLXK_MODIFY_RQ_LWM)
		rq->lwm = lwm;
	if (fields & MLXK_MODIFY_RQ_VSD)
		rq->strips_vlan = !MLXK_GET(rqc, rqc, vsd);
	if (fields & MLXK_MODIFY_RQ_SCATTER_FCS)
		rq->keeps_fcs = MLXK_GET(rqc, rqc, scatter_fcs);
	return 0;
}

static int create_rq(struct sim_command *command)
{
	const uint8_t *rqc = MLXK_ADDR(create_rq_in, command->in, ctx);
	struct sim_rq *rq;

	if (sim_fault_hits(SIM_FAULT_rq)) {
		command->excused = true;
		return sim_decline(command, MLXK_STATUS_NO_RESOURCES, "--fault chose it");
	}
	rq = sim_object_new(command, SIM_TYPE_rq);
	if (!rq)
		return command->status;
	sim_object_keep_context(&rq->wq.object, rq->context, rqc, sizeof(rq->context));
	if (set_shape(command, rq) ||
	    sim_wq_init(command, &rq->wq, SIM_WQ_SETTINGS(rqc, rqc, SIM_LOCAL_WRITE)) ||
	    apply(command, rq, rqc, MODIFIABLE))
		return command->status;
	MLXK_SET(create_rq_out, command->out, rqn, rq->wq.object.id);
	return 0;
}

static int modify_rq(struct sim_command *command)
{
	const uint8_t *in = command->in;
	const uint8_t *rqc = MLXK_ADDR(modify_rq_in, in, ctx);
	struct sim_rq *rq = sim_object_get(command, SIM_TYPE_rq, MLXK_GET(modify_rq_in, in, rqn));
	uint64_t fields = MLXK_GET(modify_rq_in, in, modify_bitmask);
	unsigned int to = MLXK_GET(rqc, rqc, state);

	if (!rq || sim_wq_check_change(command, &rq->wq, MLXK_GET(modify_rq_in, in, rq_state), to))
		return command->status;
	if (fields & ~(uint64_t)MODIFIABLE)
		return sim_bad_parameter(command, "modify_bitmask names what cannot be changed");
	/*
	 * A card would take the stale doorbell record to mean that WQEs are posted. Drivers zero it
	 * first (DPDK: net/mlx5/mlx5_rxq.c, rxq_sync_cq).
	 */
	if (rq->wq.state == MLXK_QUEUE_RESET && rq->was_ready && sim_ring_is_mapped(&rq->wq.ring) &&
	    sim_wq_record(&rq->wq)->rx_wqes)
		return sim_decline_for_rule(command, SIM_RULE_RQ_RECORD_STALE,
					    "the record of rq %#x is still %#x", rq->wq.object.id,
					    be32toh(sim_wq_record(&rq->wq)->rx_wqes));
	if (apply(command, rq, rqc, fields))
		return command->status;
	if (to == MLXK_QUEUE_RESET) {
		rq->next_stride = 0;
		rq->lwm = 0;
	}
	if (to != MLXK_QUEUE_READY)
		sim_lro_discard(rq);
	rq->was_ready = true;
	sim_wq_enter(&rq->wq, to);
	return 0;
}

static int query_rq(struct sim_command *command)
{
	return sim_object_query(command, SIM_TYPE_rq,
				MLXK_ADDR(query_rq_out, command->out, rq_context));
}

static void refresh_rq(struct sim_object *object)
{
	struct sim_rq *rq = (struct sim_rq *)object;

	MLXK_SET(rqc, rq->context, state, rq->wq.state);
	MLXK_SET(rqc, rq->context, vsd, !rq->strips_vlan);
	MLXK_SET(rqc, rq->context, scatter_fcs, rq->keeps_fcs);
	MLXK_SET(rqc, rq->context, counter_set_id, rq->counter ? rq->counter->object.id : 0);
	MLXK_SET(wq, MLXK_ADDR(rqc, rq->context, wq), lwm, rq->lwm);
	sim_wq_refresh(&rq->wq, MLXK_ADDR(rqc, rq->context, wq));
}

static void destroy_rq(struct sim_object *object)
{
	struct sim_rq *rq = (struct sim_rq *)object;

	sim_lro_discard(rq);
	free(rq->session);
}

static const struct sim_handler rq_handlers[] = {
	{ MLXK_CMD_CREATE_RQ, create_rq, 0 },
	{ MLXK_CMD_MODIFY_RQ, modify_rq, 0 },
	{ MLXK_CMD_QUERY_RQ, query_rq, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_rq_class = {
	.name = "rq",
	.size = sizeof(struct sim_rq),
	.id_bits = 24,
	.log_max = 23,
	.handlers = rq_handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_RQ,
	.refresh = refresh_rq,
	.destroy = destroy_rq,
	.serve = sim_rq_serve,
};

static int alloc_q_counter(struct sim_command *command)
{
	struct sim_q_counter *counter;

	if (!command->adapter->model.q_counters) {
		command->excused = true;
		return sim_decline(command, MLXK_STATUS_LIMIT_EXCEEDED, "q_counters is set to 0");
	}
	counter = sim_object_new(command, SIM_TYPE_q_counter);
	if (!counter)
		return command->status;
	MLXK_SET(alloc_q_counter_out, command->out, counter_set_id, counter->object.id);
	return 0;
}

static int query_q_counter(struct sim_command *command)
{
	struct sim_q_counter *counter =
		sim_object_get(command, SIM_TYPE_q_counter,
			       MLXK_GET(query_q_counter_in, command->in, counter_set_id));

	if (!counter)
		return command->status;
	MLXK_SET(query_q_counter_out, command->out, out_of_buffer, counter->out_of_buffer);
	if (MLXK_GET(query_q_counter_in, command->in, clear))
		counter->out_of_buffer = 0;
	return 0;
}

static bool q_counter_named_by(const struct sim_object *object, const void *in)
{
	return MLXK_GET(query_q_counter_in, in, counter_set_id) == object->id;
}

static const struct sim_handler q_counter_handlers[] = {
	{ MLXK_CMD_ALLOC_Q_COUNTER, alloc_q_counter, 0 },
	{ MLXK_CMD_QUERY_Q_COUNTER, query_q_counter, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_q_counter_class = {
	.name = "q_counter",
	.size = sizeof(struct sim_q_counter),
	.id_bits = 8,
	.log_max = 7,
	.handlers = q_counter_handlers,
	.destroy_opcode = MLXK_CMD_DEALLOC_Q_COUNTER,
	.named_by = q_counter_named_by,
};
