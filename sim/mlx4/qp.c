/* SPDX-License-Identifier: BSD-3-Clause */
/* A ConnectX-3's RC queue pairs: their states, and which WQE of each ring comes next. */
#include "sim/mlx4/queue.h"

#define WQES_PER_PASS 64

static struct sim_mlx4_wq ring_of(struct sim_object *qp, const struct sim_mlx4_wq_shape *shape,
				  uint8_t *entries)
{
	sim_object_hold(qp, shape->cq);
	return (struct sim_mlx4_wq){ .cq = (struct sim_mlx4_cq *)shape->cq,
				     .entries = entries,
				     .count = shape->count,
				     .stride = shape->stride };
}

static int create_qp(struct sim_command *command)
{
	const struct sim_mlx4_qp_shape *shape = command->argument;
	struct sim_mlx4_qp *qp = sim_object_new(command, SIM_TYPE_mlx4_qp);
	size_t sq_bytes = (size_t)shape->sq.count * shape->sq.stride;
	size_t rq_bytes = (size_t)shape->rq.count * shape->rq.stride;
	bool rq_first = shape->rq.stride > shape->sq.stride;

	if (!qp)
		return command->status;
	qp->pd = shape->pd;
	sim_object_hold(command->created, shape->pd);
	qp->sq = ring_of(command->created, &shape->sq, shape->buffer + (rq_first ? rq_bytes : 0));
	qp->rq = ring_of(command->created, &shape->rq, shape->buffer + (rq_first ? 0 : sq_bytes));
	qp->prefetches = shape->prefetches;
	sim_mlx4_queue_bind(&qp->queue, shape->uar, shape->buffer, sq_bytes + rq_bytes,
			    shape->record, sizeof(uint32_t));
	return 0;
}

int sim_mlx4_qp_create(const struct sim_mlx4_qp_shape *shape, struct sim_object **qp)
{
	uint8_t in[MLXK_SIZE(create_qp_in)] = { 0 };

	return sim_kernel_command(shape->uar->adapter, 0, MLXK_CMD_CREATE_QP, in, create_qp,
				  (void *)shape, qp);
}

static bool is_posted(const struct sim_mlx4_wq *sq, uint32_t index)
{
	const struct sim_mlx4_control *control = (const void *)sim_mlx4_wqe(sq, index);
	uint32_t word = be32toh(__atomic_load_n(&control->owner_opcode, __ATOMIC_ACQUIRE));

	return !(word & SIM_MLX4_WQE_OWNER) == !(index & sq->count);
}

static void check_ownership(const struct sim_mlx4_qp *qp)
{
	for (uint32_t i = 0; i < qp->sq.count; i++) {
		if (is_posted(&qp->sq, i)) {
			sim_violation(SIM_RULE_WQE_OWNER, &qp->queue.object, NULL,
				      "send WQE %#x passes for a posted one", i);
			return;
		}
	}
}

struct change {
	struct sim_mlx4_qp *qp;
	const struct sim_mlx4_connection *connection;
};

static int modify_qp(struct sim_command *command)
{
	const struct change *change = command->argument;
	enum sim_mlx4_state state = change->connection->state;
	struct sim_mlx4_qp *qp = change->qp;

	sim_mlx4_uar_poll(qp->queue.uar);
	if (qp->connection.state == SIM_MLX4_FAILED && state != SIM_MLX4_FAILED &&
	    state != SIM_MLX4_RESET)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE,
				   "the queue pair is in the error state");
	if (qp->connection.state == SIM_MLX4_RESET && state == SIM_MLX4_INIT &&
	    sim_mlx4_is_mapped(&qp->queue))
		check_ownership(qp);
	qp->connection = *change->connection;
	if (state == SIM_MLX4_RESET) {
		qp->sq.next = 0;
		qp->rq.next = 0;
		qp->queue.object.stall = 0;
		qp->rung = false;
	}
	return 0;
}

int sim_mlx4_qp_modify(struct sim_object *qp, const struct sim_mlx4_connection *connection)
{
	static const uint16_t opcodes[] = {
		[SIM_MLX4_RESET] = MLXK_CMD_2RST_QP,   [SIM_MLX4_INIT] = MLXK_CMD_RST2INIT_QP,
		[SIM_MLX4_RTR] = MLXK_CMD_INIT2RTR_QP, [SIM_MLX4_RTS] = MLXK_CMD_RTR2RTS_QP,
		[SIM_MLX4_FAILED] = MLXK_CMD_2ERR_QP,
	};
	struct change change = { (struct sim_mlx4_qp *)qp, connection };
	uint8_t in[MLXK_SIZE(create_qp_in)] = { 0 };

	return sim_kernel_command(qp->adapter, 0, opcodes[connection->state], in, modify_qp,
				  &change, NULL);
}

struct sim_mlx4_connection sim_mlx4_qp_query(struct sim_object *qp)
{
	struct sim_mlx4_connection connection;

	sim_adapter_lock();
	sim_engine_catch_up(qp->adapter);
	connection = ((struct sim_mlx4_qp *)qp)->connection;
	sim_adapter_unlock();
	return connection;
}

void sim_mlx4_complete(struct sim_mlx4_qp *qp, struct sim_mlx4_wq *wq, struct sim_mlx4_cqe cqe,
		       bool solicited)
{
	cqe.qpn = htobe32(qp->queue.object.id);
	cqe.wqe_index = htobe16(wq->next++);
	if (wq == &qp->sq)
		cqe.owner_opcode |= SIM_MLX4_CQE_OF_SEND;
	sim_mlx4_cq_complete(wq->cq, &cqe, solicited);
}

void sim_mlx4_fail(struct sim_mlx4_qp *qp, struct sim_mlx4_wq *wq, enum sim_mlx4_syndrome syndrome)
{
	struct sim_mlx4_cqe cqe = { .syndrome = syndrome, .owner_opcode = SIM_MLX4_ERROR };

	qp->connection.state = SIM_MLX4_FAILED;
	sim_mlx4_complete(qp, wq, cqe, true);
}

bool sim_mlx4_has_receive(struct sim_mlx4_qp *qp)
{
	const uint32_t *record = (const uint32_t *)qp->queue.record.start;
	uint16_t waiting = be32toh(__atomic_load_n(record, __ATOMIC_ACQUIRE)) - qp->rq.next;

	if (waiting <= qp->rq.count)
		return waiting;
	if (qp->connection.state != SIM_MLX4_FAILED)
		sim_violation(SIM_RULE_RING_OVERRUN, &qp->queue.object, NULL,
			      "%u receive WQEs are posted in a ring of %u", waiting, qp->rq.count);
	qp->connection.state = SIM_MLX4_FAILED;
	return false;
}

/* A WQE's first chunk has the owner bit in place of a stamp. */
static void check_stamps(const struct sim_mlx4_qp *qp)
{
	const struct sim_mlx4_wq *sq = &qp->sq;

	for (uint32_t ahead = 0; ahead < SIM_MLX4_PREFETCH_BYTES; ahead += SIM_MLX4_CHUNK_BYTES) {
		uint32_t index = sq->next + ahead / sq->stride, offset = ahead % sq->stride;

		if (offset && *(uint32_t *)(sim_mlx4_wqe(sq, index) + offset) != SIM_MLX4_STAMP) {
			sim_violation(SIM_RULE_WQE_STAMP, &qp->queue.object, NULL,
				      "the chunk at byte %u of send WQE %#x has no stamp", offset,
				      index);
			return;
		}
	}
}

static unsigned int serve_sends(struct sim_mlx4_qp *qp)
{
	unsigned int work = 0;

	if (!qp->rung && sim_engine_is_stepping() && is_posted(&qp->sq, qp->sq.next)) {
		sim_violation(SIM_RULE_DOORBELL_MISSING, &qp->queue.object, NULL,
			      "send WQE %#x waits for its doorbell", qp->sq.next);
		qp->rung = true;
	}
	while (qp->rung && work < WQES_PER_PASS && qp->connection.state == SIM_MLX4_RTS &&
	       sim_queue_moves(&qp->queue.object, false)) {
		if (!is_posted(&qp->sq, qp->sq.next)) {
			qp->rung = false;
			/* A running driver stamps after its doorbell. */
			if (qp->prefetches && sim_engine_is_stepping())
				check_stamps(qp);
		} else if (sim_mlx4_transfer(qp)) {
			work++;
		} else {
			break;
		}
	}
	return work;
}

static unsigned int flush(struct sim_mlx4_qp *qp)
{
	unsigned int work = 0;

	for (; work < WQES_PER_PASS && is_posted(&qp->sq, qp->sq.next); work++)
		sim_mlx4_fail(qp, &qp->sq, SIM_MLX4_FLUSHED);
	for (; work < WQES_PER_PASS && sim_mlx4_has_receive(qp); work++)
		sim_mlx4_fail(qp, &qp->rq, SIM_MLX4_FLUSHED);
	return work;
}

static unsigned int serve(struct sim_object *object)
{
	struct sim_mlx4_qp *qp = (struct sim_mlx4_qp *)object;

	if (!sim_mlx4_is_mapped(&qp->queue))
		return 0;
	if (qp->connection.state == SIM_MLX4_FAILED)
		return flush(qp);
	return qp->connection.state == SIM_MLX4_RTS ? serve_sends(qp) : 0;
}

const struct sim_object_type sim_mlx4_qp_class = {
	.name = "mlx4_qp",
	.size = sizeof(struct sim_mlx4_qp),
	.id_bits = SIM_MLX4_LOG_MAX_QPS,
	.log_max = SIM_MLX4_LOG_MAX_QPS - 1,
	.destroy_opcode = MLXK_CMD_DESTROY_QP,
	.destroy = sim_mlx4_queue_unbind,
	.serve = serve,
};
