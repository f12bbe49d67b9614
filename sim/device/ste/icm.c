/* SPDX-License-Identifier: BSD-3-Clause */
/* Allocates ICM, and says what an ICM address stands for. */
#include <errno.h>
#include <stdlib.h>

#include "sim/device/eswitch.h"
#include "sim/device/ste/ste.h"

#define LOG_GRANULARITY 12

/*
 * rdma-core takes an eighth of an area at a time, and at most 2^20 STEs. An STE reaches 2^16 lists
 * of actions. No STE names a pattern, but a domain fails without that area (dr_domain.c,
 * dr_domain_check_icm_memory_caps).
 */
static const unsigned int log_sizes[] = {
	[SIM_ICM_STEERING] = 31,
	[SIM_ICM_MODIFY_HEADER] = 22,
	[SIM_ICM_PATTERN] = 15,
};

struct icm {
	struct sim_object object;
	uint64_t address;
	uint64_t size;
	uint8_t *bytes;
	uint32_t pdn; /* Of its last MR. */
};

void sim_icm_fill_caps(const struct sim_model *model, unsigned int number, uint8_t *page)
{
#define FLOW(field, target)                                                       \
	MLXK_SET(flow_table_nic_cap, page, sw_steering_nic_##field##_icm_address, \
		 sim_icm_start(target))
#define AREA(name, area)                                                                   \
	(MLXK_SET(device_mem_cap, page, name##_sw_icm_start_address, sim_icm_start(area)), \
	 MLXK_SET(device_mem_cap, page, log_##name##_sw_icm_size, log_sizes[area]))
	if (number == MLXK_CAP_GENERAL) {
		MLXK_SET(cmd_hca_cap, page, steering_format_version, model->sw_steering);
		MLXK_SET(cmd_hca_cap, page, general_obj_types,
			 MLXK_GET(cmd_hca_cap, page, general_obj_types) |
				 1ull << SIM_OBJ_TYPE_SW_ICM);
	} else if (number == MLXK_CAP_FLOW_TABLE) {
		FLOW(rx_action_drop, SIM_ICM_RX_DROP);
		FLOW(tx_action_drop, SIM_ICM_TX_DROP);
		FLOW(tx_action_allow, SIM_ICM_TX_ALLOW);
	} else if (number == SIM_CAP_DEV_MEM) {
		MLXK_SET(device_mem_cap, page, log_sw_icm_alloc_granularity, LOG_GRANULARITY);
		AREA(steering, SIM_ICM_STEERING);
		AREA(header_modify, SIM_ICM_MODIFY_HEADER);
		AREA(header_modify_pattern, SIM_ICM_PATTERN);
	}
#undef FLOW
#undef AREA
}

static const struct icm *overlapping(const struct sim_adapter *adapter, uint64_t address,
				     uint64_t size)
{
	const struct sim_object *object;

	TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_sw_icm], link) {
		const struct icm *icm = (const struct icm *)object;

		if (address < icm->address + icm->size && icm->address < address + size)
			return icm;
	}
	return NULL;
}

uint8_t *sim_icm_bytes(const struct sim_object *object, uint64_t offset, uint64_t length)
{
	const struct icm *icm = (const struct icm *)object;

	return offset <= icm->size && length <= icm->size - offset ? icm->bytes + offset : NULL;
}

const uint8_t *sim_icm_find(const struct sim_adapter *adapter, enum sim_icm_area area,
			    uint64_t address, uint64_t length)
{
	const struct icm *icm = address >> 32 == area ? overlapping(adapter, address, 1) : NULL;

	return icm ? sim_icm_bytes(&icm->object, address - icm->address, length) : NULL;
}

void sim_icm_note_mr(struct sim_object *icm, const struct sim_object *pd)
{
	((struct icm *)icm)->pdn = pd->id;
}

bool sim_icm_has_mr_in(const struct sim_adapter *adapter, const struct sim_object *pd)
{
	const struct sim_object *icm;

	TAILQ_FOREACH (icm, &adapter->objects[SIM_TYPE_sw_icm], link)
		if (((const struct icm *)icm)->pdn == pd->id)
			return true;
	return false;
}

static const enum sim_type target_types[] = { SIM_TYPE_tir, SIM_TYPE_flow_table, SIM_TYPE_sampler };

uint64_t sim_object_icm_address(const struct sim_object *object)
{
	for (unsigned int i = 0; i < SIM_COUNT(target_types); i++)
		if (target_types[i] == object->type && sim_has_sw_steering(&object->adapter->model))
			return sim_icm_start(SIM_ICM_TIR + i) +
			       (uint64_t)object->id * SIM_STE_BYTES;
	return 0;
}

struct sim_object *sim_icm_object(struct sim_adapter *adapter, uint64_t address)
{
	uint64_t i = (address >> 32) - SIM_ICM_TIR;

	if (i >= SIM_COUNT(target_types))
		return NULL;
	return sim_object_find(adapter, target_types[i], 0, (uint32_t)address / SIM_STE_BYTES);
}

/* A vport's id is its owner, above its 16 bits of number. */
uint64_t sim_vport_icm_address(const struct sim_object *object, bool receives)
{
	const struct sim_vport *vport = (const struct sim_vport *)object;

	if (!sim_has_sw_steering(&object->adapter->model))
		return 0;
	return sim_icm_start(receives ? SIM_ICM_RX_VPORT : SIM_ICM_TX_VPORT) +
	       (uint64_t)(vport->owner << 16 | vport->source.vport) * SIM_STE_BYTES;
}

struct sim_object *sim_icm_vport(struct sim_adapter *adapter, uint64_t address, bool receives)
{
	uint32_t id = (uint32_t)address / SIM_STE_BYTES;

	if (address >> 32 != (receives ? SIM_ICM_RX_VPORT : SIM_ICM_TX_VPORT))
		return NULL;
	return sim_adapter_vport(adapter, id >> 16, (uint16_t)id);
}

static int create_icm(struct sim_command *command)
{
	const struct icm *wanted = command->argument;
	struct icm *icm = sim_object_new(command, SIM_TYPE_sw_icm);

	if (!icm || sim_claim_port(command))
		return command->status;
	icm->address = wanted->address;
	icm->size = wanted->size;
	icm->bytes = sim_zalloc(icm->size);
	MLXK_SET(general_obj_out, command->out, obj_id, icm->object.id);
	return 0;
}

int sim_icm_create(struct sim_command *command, uint64_t address, uint64_t size)
{
	command->argument = &(struct icm){ .address = address, .size = size };
	if (overlapping(command->adapter, address, size))
		return sim_bad_parameter(command, "that ICM is taken");
	return create_icm(command);
}

struct sim_object *sim_icm_block(const struct sim_adapter *adapter, uint64_t address,
				 uint64_t *offset)
{
	const struct icm *icm = overlapping(adapter, address, 1);

	*offset = icm ? address - icm->address : 0;
	return (struct sim_object *)icm;
}

/* Linux chooses the place, and firmware only grants it (core/lib/dm.c, mlx5_dm_sw_icm_alloc). */
int sim_adapter_alloc_icm(struct sim_adapter *adapter, uint16_t uid, enum sim_icm_area area,
			  uint64_t length, struct sim_object **icm, uint64_t *address)
{
	struct icm wanted = { .address = sim_icm_start(area), .size = 1u << LOG_GRANULARITY };
	uint64_t end = wanted.address + (1ull << log_sizes[area]);
	uint8_t in[MLXK_SIZE(general_obj_in)] = { 0 };
	int err = -ENOMEM;

	while (wanted.size < MIN(length, end))
		wanted.size *= 2;
	MLXK_SET(general_obj_in, in, obj_type, SIM_OBJ_TYPE_SW_ICM);
	sim_adapter_lock();
	while (overlapping(adapter, wanted.address, wanted.size))
		wanted.address += wanted.size;
	if (wanted.address + wanted.size <= end)
		err = sim_kernel_command(adapter, uid, MLXK_CMD_CREATE_GENERAL_OBJECT, in,
					 create_icm, &wanted, icm);
	sim_adapter_unlock();
	*address = wanted.address;
	return err;
}

/* The model has no cache of STEs, so this adds nothing to the writes. */
static int sync_steering(struct sim_command *command)
{
	if (sim_has_sw_steering(&command->adapter->model))
		return 0;
	return sim_decline(command, MLXK_STATUS_BAD_OPCODE, "software steering is not offered");
}

static void destroy_icm(struct sim_object *object)
{
	free(((struct icm *)object)->bytes);
}

static void name_icm(const struct sim_object *object, void *in)
{
	MLXK_SET(general_obj_in, in, obj_type, SIM_OBJ_TYPE_SW_ICM);
	MLXK_SET(general_obj_in, in, obj_id, object->id);
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_SYNC_STEERING, sync_steering, 0 },
	{ 0 },
};

const struct sim_object_type sim_sw_icm_class = {
	.name = "sw_icm",
	.size = sizeof(struct icm),
	.id_bits = 24,
	.log_max = 16,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_GENERAL_OBJECT,
	.destroy = destroy_icm,
	.name_in = name_icm,
};
