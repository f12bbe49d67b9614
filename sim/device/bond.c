/* SPDX-License-Identifier: BSD-3-Clause */
/* A hardware bond: chooses the member by which a frame leaves, and answers QUERY_LAG. */
#include "sim/device/eswitch.h"

#define LAG_STATE_ACTIVE 1

/*
 * Linux maps a member without a link to one that has it (core/lag/lag.c,
 * mlx5_infer_tx_affinity_mapping). Members count from 0 here, and affinities from 1.
 */
static unsigned int remapped(const struct sim_eswitch *eswitch, unsigned int member)
{
	for (unsigned int i = 0; i < SIM_BOND_MEMBERS; i++)
		sim_adapter_read_link(eswitch->members[i]);
	return eswitch->members[member]->link_up || !eswitch->members[!member]->link_up ? member :
											  !member;
}

/* NULL for another function's frame, whose queues are not known here. */
static const uint8_t *tis_of(const struct sim_eswitch *eswitch, const struct sim_packet *packet)
{
	const struct sim_object *sq =
		sim_object_find(eswitch->manager, SIM_TYPE_sq, 0, packet->source_sqn);

	for (uint32_t i = 0; sq && i < sq->held_count; i++)
		if (sq->held[i]->type == SIM_TYPE_tis)
			return sq->held[i]->context;
	return NULL;
}

/* By queue, a TIS without an affinity uses the first member: nothing promises more. */
struct sim_adapter *sim_bond_choose(const struct sim_eswitch *eswitch,
				    const struct sim_packet *packet)
{
	unsigned int affinity, member = 0;
	const uint8_t *tisc;

	if (eswitch->member_count == 1)
		return eswitch->manager;
	tisc = tis_of(eswitch, packet);
	affinity = tisc ? MLXK_GET(tisc, tisc, lag_tx_port_affinity) : 0;
	if (affinity && MLXK_GET(tisc, tisc, strict_lag_tx_port_affinity))
		return eswitch->members[affinity - 1];
	if (!tisc || eswitch->manager->model.lag_select == SIM_MODEL_LAG_BY_HASH)
		member = sim_packet_entropy(packet) % SIM_BOND_MEMBERS;
	else if (affinity)
		member = affinity - 1;
	return eswitch->members[remapped(eswitch, member)];
}

static bool is_bonded(const struct sim_adapter *adapter)
{
	return adapter->eswitch && adapter->eswitch->member_count > 1;
}

int sim_bond_check_tis(struct sim_command *command, const uint8_t *tisc)
{
	unsigned int affinity = MLXK_GET(tisc, tisc, lag_tx_port_affinity);

	if (affinity > (is_bonded(command->adapter) ? SIM_BOND_MEMBERS : 0))
		return sim_bad_parameter(command, "no bond has a member %u", affinity);
	return 0;
}

int sim_bond_query(struct sim_command *command)
{
	const struct sim_adapter *adapter = command->adapter;
	uint8_t *lagc = MLXK_ADDR(query_lag_out, command->out, ctx);

	if (!is_bonded(adapter))
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "the port is in no bond");
	MLXK_SET(lagc, lagc, fdb_selection_mode, sim_model_manages_switch(&adapter->model));
	MLXK_SET(lagc, lagc, port_select_mode,
		 adapter->model.lag_select == SIM_MODEL_LAG_BY_HASH ?
			 SIM_LAG_PORT_SELECT_MODE_PORT_SELECT_FT :
			 SIM_LAG_PORT_SELECT_MODE_QUEUE_AFFINITY);
	MLXK_SET(lagc, lagc, lag_state, LAG_STATE_ACTIVE);
	MLXK_SET(lagc, lagc, tx_remap_affinity_1, remapped(adapter->eswitch, 0) + 1);
	MLXK_SET(lagc, lagc, tx_remap_affinity_2, remapped(adapter->eswitch, 1) + 1);
	return 0;
}
