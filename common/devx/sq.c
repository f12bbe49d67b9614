/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates send queues and changes their state. */

#include "common/devx/sq.h"

int mlxk_devx_sq_create(struct mlxk_device *dev, const struct mlxk_devx_sq_attr *attr,
			struct mlxk_devx_wq *sq)
{
	MLXK_COMMAND_IN(in, create_sq, CREATE_SQ);
	void *context = MLXK_ADDR(create_sq_in, in, ctx);
	void *wq = MLXK_ADDR(sqc, context, wq);
	int err = mlxk_devx_wq_prepare(dev, attr->log_blocks, MLXK_LOG_BLOCK_BYTES,
				       MLXK_SQ_SLACK_BYTES, MLXK_GLUE_LOCAL_WRITE, attr->batch, sq,
				       wq);

	if (err)
		return err;
	MLXK_SET(wq, wq, wq_type, MLXK_WQ_CYCLIC);
	MLXK_SET(wq, wq, uar_page, attr->uar_page);
	MLXK_SET(sqc, context, flush_in_error_en, 1);
	MLXK_SET(sqc, context, allow_multi_pkt_send_wqe, attr->multi_packet);
	MLXK_SET(sqc, context, allow_swp, attr->software_parser);
	if (dev->caps.eth.inline_by_vport)
		MLXK_SET(sqc, context, min_wqe_inline_mode, dev->caps.eth.min_inline);
	MLXK_SET(sqc, context, ts_format, mlxk_ts_format(dev->caps.sq_timestamps));
	MLXK_SET(sqc, context, cqn, attr->cqn);
	MLXK_SET(sqc, context, tis_lst_sz, 1);
	MLXK_SET(sqc, context, tis_num_0, attr->tisn);
	return mlxk_devx_create(dev, in, sizeof(in), &sq->object);
}

static int move(const struct mlxk_devx_wq *sq, enum mlxk_queue_state from, enum mlxk_queue_state to)
{
	MLXK_COMMAND_IN(in, modify_sq, MODIFY_SQ);

	MLXK_SET(modify_sq_in, in, sqn, sq->object.id);
	MLXK_SET(modify_sq_in, in, sq_state, from);
	MLXK_SET(sqc, MLXK_ADDR(modify_sq_in, in, ctx), state, to);
	return mlxk_devx_modify(&sq->object, in, sizeof(in));
}

int mlxk_devx_sq_start(const struct mlxk_devx_wq *sq)
{
	return move(sq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY);
}

int mlxk_devx_sq_reset(const struct mlxk_devx_wq *sq)
{
	MLXK_COMMAND_IN(in, query_sq, QUERY_SQ);
	uint8_t out[MLXK_SIZE(query_sq_out)];
	enum mlxk_queue_state state;
	int err;

	/* The command must name the present state, which an error changes unasked. */
	MLXK_SET(query_sq_in, in, sqn, sq->object.id);
	err = mlxk_devx_query(&sq->object, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	state = MLXK_GET(sqc, MLXK_ADDR(query_sq_out, out, sq_context), state);
	if (state != MLXK_QUEUE_RESET)
		err = move(sq, state, MLXK_QUEUE_RESET);
	if (!err)
		sq->record->tx_blocks = 0;
	return err;
}
