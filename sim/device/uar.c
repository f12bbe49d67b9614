/* SPDX-License-Identifier: BSD-3-Clause */
/* Polls doorbell registers, and tells the queues. */
#include "sim/device/uar.h"

#include "common/prm/wqe.h"

/* Four send registers, each with two halves that drivers use in turn. */
#define SEND_REGISTER_STEP 0x100
#define QUEUE_NUMBER_MASK 0xffffff

struct sim_uar {
	struct mlxk_object object;
	uint8_t *page;
	LIST_HEAD(, sim_bell) bells[SIM_BELL_KINDS];
};

static int alloc_uar(struct sim_command *command)
{
	struct sim_uar *uar = sim_object_new(command, SIM_TYPE_uar);

	if (!uar)
		return command->status;
	uar->page = command->argument;
	MLXK_SET(alloc_uar_out, command->out, uar, uar->object.id);
	return 0;
}

int mlxk_adapter_alloc_uar(struct sim_adapter *adapter, uint16_t uid, void *page,
			   struct mlxk_object **uar)
{
	uint8_t in[MLXK_SIZE(alloc_uar_in)] = { 0 };

	return sim_kernel_command(adapter, uid, MLXK_CMD_ALLOC_UAR, in, alloc_uar, page, uar);
}

const struct sim_object_type sim_uar_class = {
	.name = "uar",
	.size = sizeof(struct sim_uar),
	.id_bits = 16, /* libmlx5 passes no more when it makes a CQ. */
	.log_max = 15,
	.destroy_opcode = MLXK_CMD_DEALLOC_UAR,
	/* rdma-core gives its UARs up when a device is closed, whatever queues are left. */
	.outlives_handle = true,
};

int sim_bell_hang(struct sim_command *command, uint32_t uar_page, enum sim_bell_kind kind,
		  struct sim_bell *bell, void (*rung)(struct mlxk_object *, const uint32_t *))
{
	struct sim_uar *uar = sim_object_use(command, SIM_TYPE_uar, uar_page);

	if (!uar)
		return command->status;
	bell->queue = command->created;
	bell->rung = rung;
	LIST_INSERT_HEAD(&uar->bells[kind], bell, link);
	return 0;
}

void *sim_uar_page(const struct mlxk_object *uar)
{
	return ((const struct sim_uar *)uar)->page;
}

void sim_bell_remove(struct sim_bell *bell)
{
	if (bell->queue)
		LIST_REMOVE(bell, link);
}

static void report_stranger(const struct sim_uar *uar, enum sim_bell_kind kind, uint32_t number)
{
	struct mlxk_object *other;
	struct sim_bell *bell;

	TAILQ_FOREACH (other, &uar->object.adapter->objects[SIM_TYPE_uar], link) {
		LIST_FOREACH (bell, &((struct sim_uar *)other)->bells[kind], link) {
			if (bell->queue->id != number)
				continue;
			sim_violation(SIM_RULE_DOORBELL_UAR, bell->queue, NULL,
				      "its doorbell was rung on UAR %#x, not on %#x",
				      uar->object.id, other->id);
			return;
		}
	}
	sim_violation(SIM_RULE_DOORBELL_QUEUE, &uar->object, NULL, "no %s has the number %#x",
		      kind == SIM_BELL_SEND ? "send queue" : "CQ", number);
}

static unsigned int poll_register(struct sim_uar *uar, size_t offset, enum sim_bell_kind kind)
{
	uint64_t *reg = (uint64_t *)(uar->page + offset);
	struct sim_bell *bell;
	bool found = false;
	uint32_t value[2];
	uint32_t number;
	uint64_t bytes;

	/* No queue has the number 0, so no doorbell is all zero. */
	if (!__atomic_load_n(reg, __ATOMIC_RELAXED))
		return 0;
	bytes = __atomic_exchange_n(reg, 0, __ATOMIC_ACQ_REL);
	memcpy(value, &bytes, sizeof(value));
	number = be32toh(value[1]) >> (kind == SIM_BELL_SEND ? 8 : 0) & QUEUE_NUMBER_MASK;
	LIST_FOREACH (bell, &uar->bells[kind], link)
		found |= bell->queue->id == number;
	if (!found) {
		report_stranger(uar, kind, number);
		return 1;
	}
	LIST_FOREACH (bell, &uar->bells[kind], link)
		bell->rung(bell->queue, bell->queue->id == number ? value : NULL);
	return 1;
}

unsigned int sim_uars_poll(struct sim_adapter *adapter)
{
	struct mlxk_object *object;
	unsigned int found = 0;

	TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_uar], link) {
		struct sim_uar *uar = (struct sim_uar *)object;

		/* The kernel has unmapped an abandoned page. */
		if (object->abandoned)
			continue;
		found += poll_register(uar, MLXK_UAR_CQ_ARM, SIM_BELL_ARM);
		for (size_t at = MLXK_UAR_SEND; at < MLXK_UAR_BYTES; at += SEND_REGISTER_STEP)
			found += poll_register(uar, at, SIM_BELL_SEND);
	}
	return found;
}
