/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of creating and changing a work queue that is the same in both directions. */
#include "sim/device/wq.h"

int sim_wq_set_timestamps(struct sim_command *command, struct sim_wq *wq, unsigned int format)
{
	uint32_t offered = command->adapter->model.timestamps;

	if (format > MLXK_TS_REAL_TIME ||
	    (format == MLXK_TS_FREE_RUNNING && offered == SIM_MODEL_TS_REAL) ||
	    (format != MLXK_TS_FREE_RUNNING && offered == SIM_MODEL_TS_FREE))
		return sim_bad_parameter(command, "ts_format %u is not offered", format);
	wq->real_time =
		format == MLXK_TS_REAL_TIME ||
		(format == MLXK_TS_DEFAULT && sim_model_keeps_real_time(&command->adapter->model));
	return 0;
}

int sim_wq_bind_ring(struct sim_command *command, const uint8_t *context, struct sim_ring *ring)
{
	const struct sim_ring_place place = {
		.in_umems = MLXK_GET(wq, context, wq_umem_valid) &&
			    MLXK_GET(wq, context, dbr_umem_valid),
		.entries_umem = MLXK_GET(wq, context, wq_umem_id),
		.entries_offset = MLXK_GET(wq, context, wq_umem_offset),
		.size = UINT64_C(1) << (MLXK_GET(wq, context, log_wq_sz) +
					MLXK_GET(wq, context, log_wq_stride)),
		.record_umem = MLXK_GET(wq, context, dbr_umem_id),
		.record_offset = MLXK_GET(wq, context, dbr_addr),
	};

	return sim_ring_bind(command, &place, ring);
}

int sim_wq_init(struct sim_command *command, struct sim_wq *wq, struct sim_wq_settings settings)
{
	unsigned int log_size = MLXK_GET(wq, settings.wq, log_wq_sz);

	if (settings.state != MLXK_QUEUE_RESET)
		return sim_bad_parameter(command, "a queue is created in reset, not in state %u",
					 settings.state);
	if (log_size > command->adapter->model.log_max_wq_sz)
		return sim_bad_parameter(command, "log_wq_sz %u is above the limit of %u", log_size,
					 command->adapter->model.log_max_wq_sz);
	wq->size = 1u << log_size;
	wq->log_stride = MLXK_GET(wq, settings.wq, log_wq_stride);
	wq->user_index = htobe32(settings.user_index);
	wq->flushes = settings.flushes;
	wq->window.right = settings.right;
	wq->window.pd = sim_object_use(command, SIM_TYPE_pd, MLXK_GET(wq, settings.wq, pd));
	wq->cq = sim_object_use(command, SIM_TYPE_cq, settings.cqn);
	if (!wq->window.pd || !wq->cq || sim_wq_set_timestamps(command, wq, settings.ts_format))
		return command->status;
	return sim_wq_bind_ring(command, settings.wq, &wq->ring);
}

static const char *state_name(unsigned int state)
{
	static const char *const names[] = {
		[MLXK_QUEUE_RESET] = "reset",
		[MLXK_QUEUE_READY] = "ready",
		[MLXK_QUEUE_ERROR] = "error",
	};

	return state < SIM_COUNT(names) && names[state] ? names[state] : "reserved";
}

int sim_wq_check_change(struct sim_command *command, const struct sim_wq *wq, unsigned int from,
			unsigned int to)
{
	bool allowed = (to == MLXK_QUEUE_READY && from != MLXK_QUEUE_ERROR) ||
		       (to == MLXK_QUEUE_RESET && from != MLXK_QUEUE_RESET) ||
		       (to == MLXK_QUEUE_ERROR && from == MLXK_QUEUE_READY);

	if (from != wq->state)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE,
				   "the queue's state is %s, not %s", state_name(wq->state),
				   state_name(from));
	if (!allowed)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE,
				   "no queue goes from %s to %s", state_name(from), state_name(to));
	return 0;
}

void sim_wq_enter(struct sim_wq *wq, enum mlxk_queue_state state)
{
	wq->state = state;
	if (state == MLXK_QUEUE_RESET) {
		wq->posted = wq->done = 0;
		wq->object.stall = 0;
	}
}

void sim_wq_refresh(const struct sim_wq *wq, uint8_t *context)
{
	MLXK_SET(wq, context, hw_counter, wq->done);
	MLXK_SET(wq, context, sw_counter, wq->posted);
}

void sim_wq_complete_error(struct sim_wq *wq, enum mlxk_cqe_syndrome syndrome, uint8_t wqe_opcode)
{
	bool sends = wq->object.type == SIM_TYPE_sq;
	const struct mlxk_error_cqe cqe = {
		.user_index = wq->user_index,
		.syndrome = syndrome,
		.opcode_qpn = htobe32((uint32_t)wqe_opcode << 24 | wq->object.id),
		.wqe_counter = htobe16(wq->done),
		.op_own = (sends ? MLXK_CQE_TX_ERROR : MLXK_CQE_RX_ERROR) << MLXK_CQE_OPCODE_SHIFT,
	};

	sim_cq_complete_error(wq->cq, &cqe);
}

void sim_wq_fail(struct sim_wq *wq)
{
	sim_wq_enter(wq, MLXK_QUEUE_ERROR);
	sim_event_raise(&wq->object, MLXK_EVENT_WQ_ERROR,
			wq->object.type == SIM_TYPE_sq ? SIM_QUEUE_KIND_SQ : SIM_QUEUE_KIND_RQ);
}
