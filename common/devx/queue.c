/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates CQs, RQs, SQs and what they need, and changes their state. */

#include "common/devx/queue.h"

#include <errno.h>
#include <unistd.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/log.h"

/* An MPRQ's log_wqe_num_of_strides and log_wqe_stride_size count from these. */
#define LOG_BASE_STRIDES 9
#define LOG_BASE_STRIDE_BYTES 6

int mlxk_devx_uar_alloc(struct mlxk_device *dev, struct mlxk_devx_uar *uar)
{
	int err;

	*uar = (struct mlxk_devx_uar){ .dev = dev };
	err = dev->glue->mlx5->uar_alloc(dev->context, true, &uar->page);
	/* Some virtual machines fail the kernel's test of write-combining. */
	if (err)
		err = dev->glue->mlx5->uar_alloc(dev->context, false, &uar->page);
	if (err)
		MLXK_LOG(ERR, dev->name, "cannot get a doorbell page (%s)", strerror(-err));
	return err;
}

void mlxk_devx_uar_free(struct mlxk_devx_uar *uar)
{
	if (uar->page.handle)
		uar->dev->glue->mlx5->uar_free(uar->page.handle);
	*uar = (struct mlxk_devx_uar){ 0 };
}

int mlxk_devx_cq_create(struct mlxk_device *dev, const struct mlxk_devx_cq_attr *attr,
			struct mlxk_devx_cq *cq)
{
	MLXK_COMMAND_IN(in, create_cq, CREATE_CQ);
	void *context = MLXK_ADDR(create_cq_in, in, cq_context);
	struct mlxk_devx_umem *ring = &cq->object.ring;
	uint64_t bytes, record_offset;
	uint32_t eqn;
	int err;

	*cq = (struct mlxk_devx_cq){ 0 };
	if (attr->entry_bytes != 64 && attr->entry_bytes != 128)
		return MLXK_FAIL(-EINVAL, dev->name, "a completion takes 64 or 128 bytes, not %u",
				 attr->entry_bytes);
	if (attr->log_size > dev->caps.log_max_cq_size)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "a CQ of 2^%u entries is past the adapter's limit of 2^%u",
				 attr->log_size, dev->caps.log_max_cq_size);
	/* The kernel wants one of its own event queues, even for a CQ that is never armed. */
	err = dev->glue->mlx5->eq_number(dev->context, attr->vector, &eqn);
	if (err)
		return MLXK_FAIL(err, dev->name, "no event queue for vector %u of %d (%s)",
				 attr->vector, dev->vectors, strerror(-err));
	bytes = (uint64_t)attr->entry_bytes << attr->log_size;
	err = mlxk_devx_umem_create_ring(dev, bytes, MLXK_GLUE_LOCAL_WRITE, attr->batch, ring,
					 &record_offset);
	if (err)
		return err;
	cq->first = RTE_PTR_ADD(ring->start, attr->entry_bytes - sizeof(struct mlxk_cqe));
	cq->record = RTE_PTR_ADD(ring->start, record_offset);
	/* A zeroed entry would pass for a completion. */
	for (uint64_t at = 0; at < bytes; at += attr->entry_bytes)
		((struct mlxk_cqe *)RTE_PTR_ADD(cq->first, at))->op_own = MLXK_CQE_EMPTY;

	MLXK_SET(create_cq_in, in, cq_umem_valid, 1);
	MLXK_SET(create_cq_in, in, cq_umem_id, ring->id);
	MLXK_SET(create_cq_in, in, cq_umem_offset, ring->offset);
	MLXK_SET(cqc, context, dbr_umem_valid, 1);
	MLXK_SET(cqc, context, dbr_umem_id, ring->id);
	MLXK_SET(cqc, context, dbr_addr, ring->offset + record_offset);
	MLXK_SET(cqc, context, log_page_size,
		 rte_log2_u64(sysconf(_SC_PAGESIZE)) - MLXK_LOG_ADAPTER_PAGE);
	MLXK_SET(cqc, context, log_cq_size, attr->log_size);
	MLXK_SET(cqc, context, cqe_sz,
		 attr->entry_bytes == 128 ? MLXK_CQE_SIZE_128 : MLXK_CQE_SIZE_64);
	MLXK_SET(cqc, context, uar_page, attr->uar_page);
	MLXK_SET(cqc, context, c_eqn_or_apu_element, eqn);
	MLXK_SET(cqc, context, cqe_comp_en, attr->compress);
	MLXK_SET(cqc, context, mini_cqe_res_format, attr->compress ? attr->mini_format : 0);
	return mlxk_devx_create(dev, in, sizeof(in), &cq->object);
}

/* Gives `wq` its ring, with `slack` spare bytes after it, and describes that in `context`. */
static int prepare_wq(struct mlxk_device *dev, unsigned int log_size, unsigned int log_stride,
		      size_t slack, unsigned int access, struct mlxk_devx_ring_batch *batch,
		      struct mlxk_devx_wq *wq, void *context)
{
	unsigned int log_max = RTE_MIN(dev->caps.log_max_wq_size, MLXK_LOG_MAX_WQ_SIZE);
	struct mlxk_devx_umem *ring = &wq->object.ring;
	uint64_t record_offset;
	int err;

	*wq = (struct mlxk_devx_wq){ 0 };
	if (log_size > log_max)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "a queue of 2^%u entries is past the adapter's limit of 2^%u",
				 log_size, log_max);
	err = mlxk_devx_umem_create_ring(dev, (UINT64_C(1) << (log_size + log_stride)) + slack,
					 access, batch, ring, &record_offset);
	if (err)
		return err;
	wq->wqes = ring->start;
	wq->log_size = log_size;
	wq->record = RTE_PTR_ADD(ring->start, record_offset);

	MLXK_SET(wq, context, pd, dev->pdn);
	MLXK_SET(wq, context, log_wq_sz, log_size);
	MLXK_SET(wq, context, log_wq_stride, log_stride);
	MLXK_SET(wq, context, log_wq_pg_sz,
		 rte_log2_u64(sysconf(_SC_PAGESIZE)) - MLXK_LOG_ADAPTER_PAGE);
	MLXK_SET(wq, context, wq_umem_valid, 1);
	MLXK_SET(wq, context, wq_umem_id, ring->id);
	MLXK_SET(wq, context, wq_umem_offset, ring->offset);
	MLXK_SET(wq, context, dbr_umem_valid, 1);
	MLXK_SET(wq, context, dbr_umem_id, ring->id);
	MLXK_SET(wq, context, dbr_addr, ring->offset + record_offset);
	return 0;
}

/* A queue's ts_format follows the clock's mode, as in Linux (core/en_main.c, mlx5e_create_rq). */
static enum mlxk_timestamp_format ts_format(const struct mlxk_device *dev, enum mlxk_ts_cap cap)
{
	return cap == MLXK_TS_CAP_REAL_TIME || (cap == MLXK_TS_CAP_BOTH && dev->caps.real_time) ?
		       MLXK_TS_REAL_TIME :
		       MLXK_TS_FREE_RUNNING;
}

int mlxk_devx_rq_create(struct mlxk_device *dev, const struct mlxk_devx_rq_attr *attr,
			struct mlxk_devx_wq *rq)
{
	MLXK_COMMAND_IN(in, create_rq, CREATE_RQ);
	void *context = MLXK_ADDR(create_rq_in, in, ctx);
	void *wq = MLXK_ADDR(rqc, context, wq);
	int err = prepare_wq(dev, attr->log_wqes, MLXK_LOG_SEG_BYTES + attr->log_segments, 0, 0,
			     attr->batch, rq, wq);

	if (err)
		return err;
	MLXK_SET(wq, wq, wq_type, attr->log_strides ? MLXK_WQ_CYCLIC_STRIDING : MLXK_WQ_CYCLIC);
	if (attr->log_strides) {
		/* Fewer strides than the base are a negative number of four bits. */
		MLXK_SET(wq, wq, log_wqe_num_of_strides, attr->log_strides - LOG_BASE_STRIDES);
		MLXK_SET(wq, wq, log_wqe_stride_size,
			 attr->log_stride_bytes - LOG_BASE_STRIDE_BYTES);
	}
	MLXK_SET(wq, wq, end_padding_mode, attr->pad_end);
	MLXK_SET(rqc, context, flush_in_error_en, 1);
	MLXK_SET(rqc, context, vsd, !attr->strip_vlan);
	MLXK_SET(rqc, context, scatter_fcs, attr->keep_fcs);
	MLXK_SET(rqc, context, ts_format, ts_format(dev, dev->caps.rq_timestamps));
	MLXK_SET(rqc, context, cqn, attr->cqn);
	MLXK_SET(rqc, context, counter_set_id, attr->counter_set);
	return mlxk_devx_create(dev, in, sizeof(in), &rq->object);
}

static int move_rq(const struct mlxk_devx_wq *rq, enum mlxk_queue_state from,
		   enum mlxk_queue_state to, void *in)
{
	MLXK_SET(modify_rq_in, in, rqn, rq->object.id);
	MLXK_SET(modify_rq_in, in, rq_state, from);
	MLXK_SET(rqc, MLXK_ADDR(modify_rq_in, in, ctx), state, to);
	return mlxk_devx_modify(&rq->object, in, MLXK_SIZE(modify_rq_in));
}

static void put_lwm(void *in, uint16_t lwm)
{
	MLXK_SET(modify_rq_in, in, modify_bitmask, MLXK_MODIFY_RQ_LWM);
	MLXK_SET(wq, MLXK_ADDR(rqc, MLXK_ADDR(modify_rq_in, in, ctx), wq), lwm, lwm);
}

int mlxk_devx_rq_start(const struct mlxk_devx_wq *rq, int lwm)
{
	MLXK_COMMAND_IN(in, modify_rq, MODIFY_RQ);

	if (lwm != MLXK_DEVX_UNCHANGED)
		put_lwm(in, lwm);
	return move_rq(rq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY, in);
}

/* MODIFY_RQ must name the present state (rq_state), which an error may have changed. */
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
		err = move_rq(rq, state, MLXK_QUEUE_RESET, modify);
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
	return move_rq(rq, MLXK_QUEUE_READY, MLXK_QUEUE_READY, in);
}

int mlxk_devx_rq_set_lwm(const struct mlxk_devx_wq *rq, uint16_t lwm)
{
	MLXK_COMMAND_IN(in, modify_rq, MODIFY_RQ);
	enum mlxk_queue_state state;
	int err = query_state(rq, &state);

	put_lwm(in, lwm);
	return err || state != MLXK_QUEUE_READY ? err : move_rq(rq, state, state, in);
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

int mlxk_devx_sq_create(struct mlxk_device *dev, const struct mlxk_devx_sq_attr *attr,
			struct mlxk_devx_wq *sq)
{
	MLXK_COMMAND_IN(in, create_sq, CREATE_SQ);
	void *context = MLXK_ADDR(create_sq_in, in, ctx);
	void *wq = MLXK_ADDR(sqc, context, wq);
	int err = prepare_wq(dev, attr->log_blocks, MLXK_LOG_BLOCK_BYTES, MLXK_SQ_SLACK_BYTES,
			     MLXK_GLUE_LOCAL_WRITE, attr->batch, sq, wq);

	if (err)
		return err;
	MLXK_SET(wq, wq, wq_type, MLXK_WQ_CYCLIC);
	MLXK_SET(wq, wq, uar_page, attr->uar_page);
	MLXK_SET(sqc, context, flush_in_error_en, 1);
	MLXK_SET(sqc, context, allow_multi_pkt_send_wqe, attr->multi_packet);
	MLXK_SET(sqc, context, allow_swp, attr->software_parser);
	if (dev->caps.eth.inline_by_vport)
		MLXK_SET(sqc, context, min_wqe_inline_mode, dev->caps.eth.min_inline);
	MLXK_SET(sqc, context, ts_format, ts_format(dev, dev->caps.sq_timestamps));
	MLXK_SET(sqc, context, cqn, attr->cqn);
	MLXK_SET(sqc, context, tis_lst_sz, 1);
	MLXK_SET(sqc, context, tis_num_0, attr->tisn);
	return mlxk_devx_create(dev, in, sizeof(in), &sq->object);
}

static int move_sq(const struct mlxk_devx_wq *sq, enum mlxk_queue_state from,
		   enum mlxk_queue_state to, int rate_index)
{
	MLXK_COMMAND_IN(in, modify_sq, MODIFY_SQ);
	void *context = MLXK_ADDR(modify_sq_in, in, ctx);

	MLXK_SET(modify_sq_in, in, sqn, sq->object.id);
	MLXK_SET(modify_sq_in, in, sq_state, from);
	MLXK_SET(sqc, context, state, to);
	if (rate_index != MLXK_DEVX_UNCHANGED) {
		MLXK_SET(modify_sq_in, in, modify_bitmask, MLXK_MODIFY_SQ_RATE_LIMIT);
		MLXK_SET(sqc, context, packet_pacing_rate_limit_index, rate_index);
	}
	return mlxk_devx_modify(&sq->object, in, sizeof(in));
}

int mlxk_devx_sq_start(const struct mlxk_devx_wq *sq, int rate_index)
{
	return move_sq(sq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY, rate_index);
}

/* MODIFY_SQ must name the present state (sq_state), which an error may have changed. */
static int query_sq_state(const struct mlxk_devx_wq *sq, enum mlxk_queue_state *state)
{
	MLXK_COMMAND_IN(in, query_sq, QUERY_SQ);
	uint8_t out[MLXK_SIZE(query_sq_out)];
	int err;

	MLXK_SET(query_sq_in, in, sqn, sq->object.id);
	err = mlxk_devx_query(&sq->object, in, sizeof(in), out, sizeof(out));
	*state = MLXK_GET(sqc, MLXK_ADDR(query_sq_out, out, sq_context), state);
	return err;
}

int mlxk_devx_sq_reset(const struct mlxk_devx_wq *sq)
{
	enum mlxk_queue_state state;
	int err = query_sq_state(sq, &state);

	if (!err && state != MLXK_QUEUE_RESET)
		err = move_sq(sq, state, MLXK_QUEUE_RESET, MLXK_DEVX_UNCHANGED);
	if (!err)
		sq->record->tx_blocks = 0;
	return err;
}

int mlxk_devx_sq_set_rate(const struct mlxk_devx_wq *sq, uint16_t rate_index)
{
	enum mlxk_queue_state state;
	int err = query_sq_state(sq, &state);

	return err || state != MLXK_QUEUE_READY ? err : move_sq(sq, state, state, rate_index);
}

int mlxk_devx_domain_create(struct mlxk_device *dev, struct mlxk_devx_object *domain)
{
	MLXK_COMMAND_IN(in, alloc_transport_domain, ALLOC_TRANSPORT_DOMAIN);

	*domain = (struct mlxk_devx_object){ 0 };
	return mlxk_devx_create(dev, in, sizeof(in), domain);
}

int mlxk_devx_tis_create(const struct mlxk_devx_object *domain, unsigned int affinity,
			 struct mlxk_devx_object *tis)
{
	MLXK_COMMAND_IN(in, create_tis, CREATE_TIS);

	*tis = (struct mlxk_devx_object){ 0 };
	MLXK_SET(tisc, MLXK_ADDR(create_tis_in, in, ctx), transport_domain, domain->id);
	MLXK_SET(tisc, MLXK_ADDR(create_tis_in, in, ctx), lag_tx_port_affinity, affinity);
	return mlxk_devx_create(domain->dev, in, sizeof(in), tis);
}
