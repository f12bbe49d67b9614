/* SPDX-License-Identifier: BSD-3-Clause */
/* Polls the UARs' doorbell registers, and notifies the queues. */
#include "sim/device/uar.h"

#include "common/prm/wqe.h"

/* A UAR has four send registers, each with two halves that drivers use in turn. */
#define SEND_REGISTER_STEP 0x100
#define QUEUE_NUMBER_MASK 0xffffff

struct sim_uar {
	struct sim_object object;
	uint8_t *page;
	LIST_HEAD(, sim_doorbell) doorbells[SIM_DOORBELL_TYPE_COUNT];
};

int sim_uar_init(struct sim_command *command, void *page)
{
	struct sim_uar *uar = (struct sim_uar *)command->created;

	if (!uar)
		return command->status;
	uar->page = page;
	MLXK_SET(alloc_uar_out, command->out, uar, uar->object.id);
	return 0;
}

static int alloc_uar(struct sim_command *command)
{
	sim_object_new(command, SIM_TYPE_uar);
	return sim_uar_init(command, command->argument);
}

int sim_adapter_alloc_uar(struct sim_adapter *adapter, uint16_t uid, void *page,
			  struct sim_object **uar)
{
	uint8_t in[MLXK_SIZE(alloc_uar_in)] = { 0 };

	return sim_kernel_command(adapter, uid, MLXK_CMD_ALLOC_UAR, in, alloc_uar, page, uar);
}

const struct sim_object_type sim_uar_class = {
	.name = "uar",
	.size = sizeof(struct sim_uar),
	.id_bits = 16, /* libmlx5 passes only 16 bits of it when it creates a CQ. */
	.log_max = 15,
	.destroy_opcode = MLXK_CMD_DEALLOC_UAR,
	/* rdma-core frees its UARs when a device is closed, even if queues still use them. */
	.outlives_handle = true,
};

int sim_doorbell_attach(struct sim_command *command, uint32_t uar_page, enum sim_doorbell_type type,
			struct sim_doorbell *doorbell,
			void (*rung)(struct sim_object *, const uint32_t *))
{
	struct sim_uar *uar = sim_object_use(command, SIM_TYPE_uar, uar_page);

	if (!uar)
		return command->status;
	doorbell->queue = command->created;
	doorbell->rung = rung;
	LIST_INSERT_HEAD(&uar->doorbells[type], doorbell, link);
	return 0;
}

void *sim_uar_page(const struct sim_object *uar)
{
	return ((const struct sim_uar *)uar)->page;
}

void sim_doorbell_detach(struct sim_doorbell *doorbell)
{
	if (doorbell->queue)
		LIST_REMOVE(doorbell, link);
}

static void report_unknown_queue(const struct sim_uar *uar, enum sim_doorbell_type type,
				 uint32_t number)
{
	struct sim_object *other;
	struct sim_doorbell *doorbell;

	TAILQ_FOREACH (other, &uar->object.adapter->objects[SIM_TYPE_uar], link) {
		LIST_FOREACH (doorbell, &((struct sim_uar *)other)->doorbells[type], link) {
			if (doorbell->queue->id != number)
				continue;
			sim_violation(SIM_RULE_DOORBELL_UAR, doorbell->queue, NULL,
				      "its doorbell was rung on UAR %#x, not on %#x",
				      uar->object.id, other->id);
			return;
		}
	}
	sim_violation(SIM_RULE_DOORBELL_QUEUE, &uar->object, NULL, "no %s has the number %#x",
		      type == SIM_DOORBELL_SEND ? "send queue" : "CQ", number);
}

static unsigned int poll_register(struct sim_uar *uar, size_t offset, enum sim_doorbell_type type)
{
	uint64_t *reg = (uint64_t *)(uar->page + offset);
	struct sim_doorbell *doorbell;
	bool found = false;
	uint32_t value[2];
	uint32_t number;
	uint64_t bytes;

	/* No queue has the number 0, so no doorbell is all zero. */
	if (!__atomic_load_n(reg, __ATOMIC_RELAXED))
		return 0;
	bytes = __atomic_exchange_n(reg, 0, __ATOMIC_ACQ_REL);
	memcpy(value, &bytes, sizeof(value));
	number = be32toh(value[1]) >> (type == SIM_DOORBELL_SEND ? 8 : 0) & QUEUE_NUMBER_MASK;
	LIST_FOREACH (doorbell, &uar->doorbells[type], link)
		found |= doorbell->queue->id == number;
	if (!found) {
		report_unknown_queue(uar, type, number);
		return 1;
	}
	LIST_FOREACH (doorbell, &uar->doorbells[type], link)
		doorbell->rung(doorbell->queue, doorbell->queue->id == number ? value : NULL);
	return 1;
}

unsigned int sim_uar_poll(struct sim_object *object)
{
	struct sim_uar *uar = (struct sim_uar *)object;
	unsigned int found;

	/* The kernel has unmapped an abandoned page. */
	if (object->abandoned)
		return 0;
	found = poll_register(uar, MLXK_UAR_CQ_ARM, SIM_DOORBELL_ARM);
	for (size_t at = MLXK_UAR_SEND; at < MLXK_UAR_BYTES; at += SEND_REGISTER_STEP)
		found += poll_register(uar, at, SIM_DOORBELL_SEND);
	return found;
}

unsigned int sim_uars_poll(struct sim_adapter *adapter)
{
	struct sim_object *object;
	unsigned int found = 0;

	TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_uar], link)
		found += sim_uar_poll(object);
	return found;
}
