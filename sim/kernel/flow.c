/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flow matchers and root table rules (Linux: hw/mlx5/fs.c). A matcher exists only in the kernel;
 * the device keeps the rules.
 */
#include "sim/kernel/flow.h"

#include "sim/kernel/rdma/verbs.h"

#define MAX_TAG 0xffffff
#define FLAG_DROP MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP
#define FLAG_DEFAULT_MISS MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DEFAULT_MISS

/* A matcher's data is a struct sim_root_rule, with what its rules share. */
static const struct sim_handle_type matcher_type = { .name = "matcher" };
static const struct sim_handle_type flow_type = { .name = "flow" };

int sim_flow_table_type(const struct sim_call *call, uint64_t table)
{
	if (table == MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX)
		return MLXK_FLOW_TABLE_NIC_RX;
	if (table == MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX)
		return MLXK_FLOW_TABLE_NIC_TX;
	if (table != MLX5_IB_UAPI_FLOW_TABLE_TYPE_FDB)
		return sim_refuse(call, EINVAL, "table type %lu is not modelled", table);
	if (!sim_manages_switch(call))
		return sim_refuse(call, EINVAL, "only a manager in switchdev mode has an FDB");
	return MLXK_FLOW_TABLE_FDB;
}

static int create_matcher(struct sim_call *call)
{
	uint64_t table = sim_number(call, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE);
	uint64_t flags = sim_number(call, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS);
	int table_type =
		sim_flow_table_type(call, flags ? MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX : table);
	struct sim_root_rule *shared;
	struct sim_handle *handle;

	if (sim_has(call, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE) &&
	    sim_has(call, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS))
		return sim_refuse(call, EINVAL, "it has both a table type and flags");
	if (table_type < 0)
		return table_type;
	handle = sim_handle_add(call->context, &matcher_type, NULL, sizeof(*shared));
	if (!handle)
		return -ENOMEM;
	shared = (struct sim_root_rule *)handle->data;
	sim_read(call, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK, shared->mask, sizeof(shared->mask));
	shared->criteria = sim_number(call, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA);
	shared->priority = sim_number(call, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	shared->table_type = table_type;
	sim_give(call, MLX5_IB_ATTR_FLOW_MATCHER_CREATE_HANDLE, handle->number);
	return 0;
}

int sim_flow_lead_to_qp(const struct sim_call *call, const struct sim_handle *qp,
			struct sim_root_rule *rule)
{
	rule->fate = SIM_ROOT_FORWARD;
	rule->destination = ((const struct sim_verbs_qp *)qp->data)->raw.tir;
	return rule->destination ?
		       0 :
		       sim_refuse(call, EINVAL, "its queue pair receives no raw packets");
}

static int choose_fate(const struct sim_call *call, struct sim_root_rule *rule)
{
	const struct sim_handle *to = sim_handle_of(call, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX);
	const struct sim_handle *qp = sim_handle_of(call, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP);
	uint64_t flags = sim_number(call, MLX5_IB_ATTR_CREATE_FLOW_FLAGS);
	int fates = !!to + !!qp + !!(flags & FLAG_DROP) + !!(flags & FLAG_DEFAULT_MISS);

	if (flags & ~(uint64_t)(FLAG_DROP | FLAG_DEFAULT_MISS))
		return sim_refuse(call, EINVAL, "flags %#lx are unknown", flags);
	if (fates > 1 || (!fates && rule->table_type != MLXK_FLOW_TABLE_NIC_TX))
		return sim_refuse(call, EINVAL,
				  "it needs exactly one of a destination, drop and default miss");
	if (rule->table_type == MLXK_FLOW_TABLE_FDB && !to && !(flags & FLAG_DROP))
		return sim_refuse(call, EINVAL, "the FDB's root can only drop, or lead to a table");
	/* Linux: core/fs_core.c, fwd_next_prio_supported */
	if (rule->table_type == MLXK_FLOW_TABLE_NIC_TX && flags & FLAG_DEFAULT_MISS)
		return sim_refuse(call, EOPNOTSUPP, "only a receiving rule has a default miss");
	if (qp)
		return sim_flow_lead_to_qp(call, qp, rule);
	if (to) {
		rule->fate = SIM_ROOT_FORWARD;
		rule->destination = to->object;
	} else {
		rule->fate = flags & FLAG_DROP ? SIM_ROOT_DROP : SIM_ROOT_DEFAULT_MISS;
	}
	return 0;
}

static int choose_actions(const struct sim_call *call, struct sim_root_rule *rule)
{
	uint64_t number = sim_number(call, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX);
	const struct sim_handle *counter;

	rule->tag = sim_number(call, MLX5_IB_ATTR_CREATE_FLOW_TAG);
	if (rule->tag > MAX_TAG)
		return sim_refuse(call, EINVAL, "tag %#x has more than 24 bits", rule->tag);
	if (!sim_size(call, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX))
		return 0;
	counter = sim_handle_find(call->context, number, &sim_devx_object_type);
	if (!counter)
		return sim_refuse(call, ENOENT, "%lu is not the handle of a counter", number);
	rule->counter = counter->object;
	rule->counter_offset = sim_number(call, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX_OFFSET);
	return 0;
}

int sim_flow_add(const struct sim_call *call, const struct sim_root_rule *rule,
		 struct sim_handle *parent, uint32_t *number)
{
	struct sim_object *object;
	struct sim_handle *handle;
	int err = sim_adapter_add_root_rule(call->context->adapter, rule, &object);

	if (err)
		return err;
	handle = sim_handle_add(call->context, &flow_type, object, 0);
	if (!handle)
		return -ENOMEM;
	sim_handle_set_parent(handle, parent);
	*number = handle->number;
	return 0;
}

static int create_flow(struct sim_call *call)
{
	struct sim_handle *matcher = sim_handle_of(call, MLX5_IB_ATTR_CREATE_FLOW_MATCHER);
	struct sim_root_rule rule;
	uint32_t number;
	int err;

	if (!sim_run()->model.net_raw)
		return -EPERM;
	memcpy(&rule, matcher->data, sizeof(rule));
	sim_read(call, MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE, rule.value, sizeof(rule.value));
	err = choose_fate(call, &rule);
	if (!err)
		err = choose_actions(call, &rule);
	if (!err)
		err = sim_flow_read_edits(call, &rule.edits);
	if (!err)
		err = sim_flow_add(call, &rule, matcher, &number);
	if (!err)
		sim_give(call, MLX5_IB_ATTR_CREATE_FLOW_HANDLE, number);
	return err;
}

/* clang-format off */
const struct sim_method sim_flow_methods[] = {
	{ "FLOW_MATCHER_CREATE", MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_CREATE,
	  create_matcher,
	  { SIM_NEW(MLX5_IB_ATTR_FLOW_MATCHER_CREATE_HANDLE),
	    SIM_IN(MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK, 1, sizeof(struct mlx5_ib_match_params)),
	    SIM_NUMBER(MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE, uint16_t),
	    SIM_NUMBER(MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA, uint8_t),
	    SIM_FLAGS(MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS, .optional = true),
	    SIM_NUMBER(MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE, uint64_t, .optional = true) } },
	{ "FLOW_MATCHER_DESTROY", MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_DESTROY,
	  sim_handle_destroy,
	  { SIM_HANDLE(MLX5_IB_ATTR_FLOW_MATCHER_DESTROY_HANDLE, matcher_type) } },
	{ "CREATE_FLOW", UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_CREATE_FLOW, create_flow,
	  { SIM_NEW(MLX5_IB_ATTR_CREATE_FLOW_HANDLE),
	    SIM_IN(MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE, 1, sizeof(struct mlx5_ib_match_params)),
	    SIM_HANDLE(MLX5_IB_ATTR_CREATE_FLOW_MATCHER, matcher_type),
	    SIM_HANDLE(MLX5_IB_ATTR_CREATE_FLOW_DEST_QP, sim_qp_type, .optional = true),
	    SIM_HANDLE(MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX, sim_devx_object_type, .optional = true),
	    SIM_IN(MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS, 0, UINT16_MAX, .optional = true),
	    SIM_NUMBER(MLX5_IB_ATTR_CREATE_FLOW_TAG, uint32_t, .optional = true),
	    SIM_IN(MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX, 0, 4, .optional = true),
	    SIM_IN(MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX_OFFSET, 4, 4, .optional = true),
	    SIM_FLAGS(MLX5_IB_ATTR_CREATE_FLOW_FLAGS, .optional = true) } },
	{ "FLOW_DESTROY", UVERBS_OBJECT_FLOW, UVERBS_METHOD_FLOW_DESTROY, sim_handle_destroy,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_FLOW_HANDLE, flow_type) } },
	{ "DESTROY_FLOW", UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_DESTROY_FLOW, sim_handle_destroy,
	  { SIM_HANDLE(MLX5_IB_ATTR_DESTROY_FLOW_HANDLE, flow_type) } },
	{ 0 },
};
/* clang-format on */
