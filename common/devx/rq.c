/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates receive queues and their counters, and changes their state. */

#include "common/devx/rq.h"

#include <errno.h>

/* A striding WQE's two sizes are stated relative to these. */
#define LOG_BASE_STRIDES 9
#define LOG_BASE_STRIDE_BYTES 6

int mlxk_devx_rq_create(struct mlxk_device *dev, const struct mlxk_devx_rq_attr *attr,
			struct mlxk_devx_wq *rq)
{
	MLXK_COMMAND_IN(in, create_rq, CREATE_RQ);
	void *context = MLXK_ADDR(create_rq_in, in, ctx);
	void *wq = MLXK_ADDR(rqc, context, wq);
	int err = mlxk_devx_wq_prepare(dev, attr->log_wqes, MLXK_LOG_SEG_BYTES + attr->log_segments,
				       0, 0, attr->batch, rq, wq);

	if (err)
		return err;
	MLXK_SET(wq, wq, wq_type, attr->log_strides ? MLXK_WQ_CYCLIC_STRIDING : MLXK_WQ_CYCLIC);
	if (attr->log_strides) {
		/* Fewer strides than the base are a negative number of four bits. */
		MLXK_SET(wq, wq, log_wqe_num_of_strides, attr->log_strides - LOG_BASE_STRIDES);
		MLXK_SET(wq, wq, log_wqe_stride_size,
			 attr->log_stride_bytes - LOG_BASE_STRIDE_BYTES);
	}
	MLXK_SET(rqc, context, flush_in_error_en, 1);
	MLXK_SET(rqc, context, vsd, !attr->strip_vlan);
	MLXK_SET(rqc, context, scatter_fcs, attr->keep_fcs);
	MLXK_SET(rqc, context, ts_format, mlxk_ts_format(dev->caps.rq_timestamps));
	MLXK_SET(rqc, context, cqn, attr->cqn);
	MLXK_SET(rqc, context, counter_set_id, attr->counter_set);
	return mlxk_devx_create(dev, in, sizeof(in), &rq->object);
}

static int move(const struct mlxk_devx_wq *rq, enum mlxk_queue_state from, enum mlxk_queue_state to,
		void *in)
{
	MLXK_SET(modify_rq_in, in, rqn, rq->object.id);
	MLXK_SET(modify_rq_in, in, rq_state, from);
	MLXK_SET(rqc, MLXK_ADDR(modify_rq_in, in, ctx), state, to);
	return mlxk_devx_modify(&rq->object, in, MLXK_SIZE(modify_rq_in));
}

int mlxk_devx_rq_start(const struct mlxk_devx_wq *rq)
{
	MLXK_COMMAND_IN(in, modify_rq, MODIFY_RQ);

	return move(rq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY, in);
}

/* A change must name the present state, which an error changes unasked. */
static int query_state(const struct mlxk_devx_wq *rq, enum mlxk_queue_state *state)
{
	MLXK_COMMAND_IN(query, query_rq, QUERY_RQ);
	uint8_t out[MLXK_SIZE(query_rq_out)];
	int err;

	MLXK_SET(query_rq_in, query, rqn, rq->object.id);
	err = mlxk_devx_query(&rq->object, query, sizeof(query), out, sizeof(out));
	*state = MLXK_GET(rqc, MLXK_ADDR(query_rq_out, out, rq_context), state);
	return err;
}

int mlxk_devx_rq_reset(const struct mlxk_devx_wq *rq)
{
	MLXK_COMMAND_IN(modify, modify_rq, MODIFY_RQ);
	enum mlxk_queue_state state;
	int err = query_state(rq, &state);

	if (!err && state != MLXK_QUEUE_RESET)
		err = move(rq, state, MLXK_QUEUE_RESET, modify);
	if (!err)
		rq->record->rx_wqes = 0;
	return err;
}

int mlxk_devx_rq_strip_vlan(const struct mlxk_devx_wq *rq, bool strip)
{
	MLXK_COMMAND_IN(in, modify_rq, MODIFY_RQ);
	enum mlxk_queue_state state;
	int err = query_state(rq, &state);

	if (err || state != MLXK_QUEUE_READY)
		return err ? err : -ENETDOWN;
	MLXK_SET(modify_rq_in, in, modify_bitmask, MLXK_MODIFY_RQ_VSD);
	MLXK_SET(rqc, MLXK_ADDR(modify_rq_in, in, ctx), vsd, !strip);
	return move(rq, MLXK_QUEUE_READY, MLXK_QUEUE_READY, in);
}

int mlxk_devx_counter_set_create(struct mlxk_device *dev, struct mlxk_devx_object *set)
{
	MLXK_COMMAND_IN(in, alloc_q_counter, ALLOC_Q_COUNTER);

	*set = (struct mlxk_devx_object){ 0 };
	return mlxk_devx_create(dev, in, sizeof(in), set);
}

int mlxk_devx_counter_set_missed(const struct mlxk_devx_object *set, uint32_t *missed)
{
	MLXK_COMMAND_IN(in, query_q_counter, QUERY_Q_COUNTER);
	uint8_t out[MLXK_SIZE(query_q_counter_out)];
	int err;

	MLXK_SET(query_q_counter_in, in, counter_set_id, set->id);
	err = mlxk_devx_query(set, in, sizeof(in), out, sizeof(out));
	if (!err)
		*missed = MLXK_GET(query_q_counter_out, out, out_of_buffer);
	return err;
}
