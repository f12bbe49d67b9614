/* SPDX-License-Identifier: BSD-3-Clause */
/* A ConnectX-3's completion queues: their entries, their arming and their events. */
#include "sim/mlx4/queue.h"

#define SEQUENCE_MASK 3
#define FIRST_SEQUENCE 1
#define CQ_ERROR_OVERRUN 1

static const struct sim_mlx4_cq_record *record_of(const struct sim_mlx4_cq *cq)
{
	return (const struct sim_mlx4_cq_record *)cq->queue.record.start;
}

static uint32_t entries_since(const struct sim_mlx4_cq *cq, uint32_t index)
{
	return (cq->produced - index) & SIM_MLX4_NUMBER_MASK;
}

static void notify(struct sim_mlx4_cq *cq, bool solicited)
{
	if (!cq->command || (cq->command == SIM_MLX4_ARM_SOLICITED && !solicited))
		return;
	cq->command = 0;
	cq->events++;
	sim_event_raise(&cq->queue.object, MLXK_EVENT_COMPLETION, 0);
}

static void arm(struct sim_mlx4_cq *cq, uint32_t word)
{
	uint32_t command = word & SIM_MLX4_ARM_COMMAND_MASK;
	uint32_t unread = entries_since(cq, word);

	cq->arm_word = word;
	if (command != SIM_MLX4_ARM_ANY && command != SIM_MLX4_ARM_SOLICITED) {
		sim_violation(SIM_RULE_DOORBELL_VALUE, &cq->queue.object, NULL,
			      "the arm word %#x holds no command", word);
		return;
	}
	/* An arm with an old sequence number is ignored: its event has been raised. */
	if ((word >> SIM_MLX4_ARM_SEQUENCE_SHIFT ^ (FIRST_SEQUENCE + cq->events)) & SEQUENCE_MASK)
		return;
	if (cq->command != SIM_MLX4_ARM_ANY)
		cq->command = command;
	if (unread)
		notify(cq, cq->produced - cq->after_solicited < unread);
}

void sim_mlx4_cq_rung(struct sim_mlx4_cq *cq, const uint32_t *word)
{
	uint32_t recorded = be32toh(__atomic_load_n(&record_of(cq)->arm, __ATOMIC_ACQUIRE));

	/* A running driver may have written its next arm word already. */
	if (word && *word != recorded && (!recorded || sim_engine_is_stepping()))
		sim_violation(SIM_RULE_DOORBELL_VALUE, &cq->queue.object, NULL,
			      "it was armed with %#x, which its record does not hold", *word);
	else if (word)
		arm(cq, *word);
	else if (recorded != cq->arm_word)
		arm(cq, recorded);
}

static bool has_room(struct sim_mlx4_cq *cq)
{
	uint32_t consumed;

	if (cq->overrun || !sim_mlx4_is_mapped(&cq->queue))
		return false;
	consumed = be32toh(__atomic_load_n(&record_of(cq)->consumer, __ATOMIC_ACQUIRE));
	if (entries_since(cq, consumed) < cq->count)
		return true;
	if (entries_since(cq, consumed) == cq->count)
		sim_violation(SIM_RULE_CQ_OVERRUN, &cq->queue.object, NULL,
			      "all %u entries are taken: its record stands at %#x", cq->count,
			      consumed);
	else
		sim_violation(SIM_RULE_CQ_CONSUMER, &cq->queue.object, NULL,
			      "its record says %#x, after %#x completions in a ring of %u",
			      consumed, cq->produced, cq->count);
	cq->overrun = true;
	sim_event_raise(&cq->queue.object, MLXK_EVENT_CQ_ERROR, CQ_ERROR_OVERRUN);
	return false;
}

void sim_mlx4_cq_complete(struct sim_mlx4_cq *cq, struct sim_mlx4_cqe *cqe, bool solicited)
{
	size_t end = ((size_t)(cq->produced & (cq->count - 1)) + 1) * cq->entry_bytes;
	struct sim_mlx4_cqe *to = (struct sim_mlx4_cqe *)(cq->queue.ring.start + end) - 1;
	uint8_t owner = cq->produced & cq->count ? SIM_MLX4_CQE_OWNER : 0;
	struct sim_trace_entry entry =
		sim_entry(&cq->queue.object, SIM_TRACE_MLX4_CQE, cq->produced, cqe, sizeof(*cqe));

	if (!has_room(cq))
		return;
	if ((__atomic_load_n(&to->owner_opcode, __ATOMIC_RELAXED) & SIM_MLX4_CQE_OWNER) == owner)
		sim_violation(SIM_RULE_CQ_STALE_ENTRY, &cq->queue.object, NULL,
			      "entry %#x was left with the owner bit of this lap", cq->produced);
	cqe->owner_opcode |= owner;
	sim_trace(&entry);
	memcpy(to, cqe, offsetof(struct sim_mlx4_cqe, owner_opcode));
	__atomic_store_n(&to->owner_opcode, cqe->owner_opcode, __ATOMIC_RELEASE);
	cq->produced++;
	if (solicited)
		cq->after_solicited = cq->produced;
	notify(cq, solicited);
}

static int create_cq(struct sim_command *command)
{
	const struct sim_mlx4_cq_shape *shape = command->argument;
	struct sim_mlx4_cq *cq = sim_object_new(command, SIM_TYPE_mlx4_cq);

	if (!cq)
		return command->status;
	cq->count = shape->count;
	cq->entry_bytes = shape->entry_bytes;
	sim_mlx4_queue_bind(&cq->queue, shape->uar, shape->entries,
			    (uint64_t)shape->count * shape->entry_bytes, shape->record,
			    sizeof(struct sim_mlx4_cq_record));
	return sim_claim_port(command);
}

int sim_mlx4_cq_create(const struct sim_mlx4_cq_shape *shape, struct sim_object **cq)
{
	uint8_t in[MLXK_SIZE(create_cq_in)] = { 0 };

	return sim_kernel_command(shape->uar->adapter, 0, MLXK_CMD_CREATE_CQ, in, create_cq,
				  (void *)shape, cq);
}

const struct sim_object_type sim_mlx4_cq_class = {
	.name = "mlx4_cq",
	.size = sizeof(struct sim_mlx4_cq),
	.id_bits = 17,
	.log_max = 16,
	.destroy_opcode = MLXK_CMD_DESTROY_CQ,
	.destroy = sim_mlx4_queue_unbind,
};
