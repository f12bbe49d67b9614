/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A context's UAR. As in sim/device/uar.h, a later store can overwrite an earlier one, so when a
 * register changes, all of the UAR's queues are checked for work.
 */
#include "sim/mlx4/queue.h"

struct uar {
	struct sim_object object;
	uint8_t *page;
};

static int create_uar(struct sim_command *command)
{
	struct uar *uar = sim_object_new(command, SIM_TYPE_mlx4_uar);

	if (!uar)
		return command->status;
	uar->page = command->argument;
	return 0;
}

int sim_mlx4_uar_create(struct sim_adapter *adapter, void *page, struct sim_object **uar)
{
	uint8_t in[MLXK_SIZE(alloc_uar_in)] = { 0 };

	return sim_kernel_command(adapter, 0, MLXK_CMD_ALLOC_UAR, in, create_uar, page, uar);
}

void sim_mlx4_queue_bind(struct sim_mlx4_queue *queue, struct sim_object *uar, void *ring,
			 uint64_t ring_bytes, void *record, uint64_t record_bytes)
{
	queue->uar = uar;
	sim_object_hold(&queue->object, uar);
	sim_pages_watch(&queue->ring, &queue->object, ring, ring_bytes);
	sim_pages_watch(&queue->record, &queue->object, record, record_bytes);
}

void sim_mlx4_queue_unbind(struct sim_object *object)
{
	struct sim_mlx4_queue *queue = (struct sim_mlx4_queue *)object;

	/*
	 * A parked engine may not have seen the last doorbell. Take it while its queue still
	 * exists.
	 */
	if (queue->uar)
		sim_mlx4_uar_poll(queue->uar);
	sim_pages_unwatch(&queue->ring);
	sim_pages_unwatch(&queue->record);
}

static void *named_queue(struct sim_object *uar, enum sim_type type, uint32_t number)
{
	struct sim_mlx4_queue *queue = sim_object_find(uar->adapter, type, 0, number);

	if (!queue)
		sim_violation(SIM_RULE_DOORBELL_QUEUE, uar, NULL, "no %s has the number %#x",
			      sim_types[type]->name, number);
	else if (queue->uar != uar)
		sim_violation(SIM_RULE_DOORBELL_UAR, &queue->object, NULL,
			      "its doorbell was rung on UAR %#x, not on %#x", uar->id,
			      queue->uar->id);
	else
		return queue;
	return NULL;
}

static void ring_send(struct sim_object *uar, uint32_t value)
{
	struct sim_mlx4_qp *named = named_queue(uar, SIM_TYPE_mlx4_qp, value >> 8);
	struct sim_object *object;

	if (!named)
		return;
	if (named->connection.state == SIM_MLX4_RESET)
		sim_violation(SIM_RULE_DOORBELL_QUEUE, &named->queue.object, NULL,
			      "it is in reset");
	TAILQ_FOREACH (object, &uar->adapter->objects[SIM_TYPE_mlx4_qp], link) {
		struct sim_mlx4_qp *qp = (struct sim_mlx4_qp *)object;

		if (qp->queue.uar == uar && qp->connection.state != SIM_MLX4_RESET)
			qp->rung = true;
	}
}

static void ring_arm(struct sim_object *uar, uint64_t value)
{
	uint32_t first = value >> 32;
	uint32_t word = (first & ~SIM_MLX4_NUMBER_MASK) | (value & SIM_MLX4_NUMBER_MASK);
	struct sim_mlx4_cq *named =
		named_queue(uar, SIM_TYPE_mlx4_cq, first & SIM_MLX4_NUMBER_MASK);
	struct sim_object *object;

	if (!named)
		return;
	TAILQ_FOREACH (object, &uar->adapter->objects[SIM_TYPE_mlx4_cq], link) {
		struct sim_mlx4_cq *cq = (struct sim_mlx4_cq *)object;

		if (cq->queue.uar == uar && sim_mlx4_is_mapped(&cq->queue))
			sim_mlx4_cq_rung(cq, cq == named ? &word : NULL);
	}
}

unsigned int sim_mlx4_uar_poll(struct sim_object *uar)
{
	uint8_t *page = ((struct uar *)uar)->page;
	uint32_t *send = (uint32_t *)(page + SIM_MLX4_SEND_REGISTER);
	uint64_t *arm = (uint64_t *)(page + SIM_MLX4_ARM_REGISTER);
	unsigned int found = 0;

	/* The kernel has unmapped an abandoned page. */
	if (uar->abandoned)
		return 0;
	/* No queue has the number 0, so no doorbell is all zero. */
	if (__atomic_load_n(arm, __ATOMIC_RELAXED)) {
		ring_arm(uar, be64toh(__atomic_exchange_n(arm, 0, __ATOMIC_ACQ_REL)));
		found++;
	}
	if (__atomic_load_n(send, __ATOMIC_RELAXED)) {
		ring_send(uar, be32toh(__atomic_exchange_n(send, 0, __ATOMIC_ACQ_REL)));
		found++;
	}
	return found;
}

const struct sim_object_type sim_mlx4_uar_class = {
	.name = "mlx4_uar",
	.size = sizeof(struct uar),
	.id_bits = 16,
	.log_max = 10,
	.destroy_opcode = MLXK_CMD_DEALLOC_UAR,
	.serve = sim_mlx4_uar_poll,
};
