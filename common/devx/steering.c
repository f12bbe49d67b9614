/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and changes RQTs, TIRs, and the firmware's flow tables and counters. */

#include <errno.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/devx/steering.h"
#include "common/log.h"

#define LIST_BYTES(size) ((size)*MLXK_SIZE(rq_num))

static int check_size(const struct mlxk_device *dev, unsigned int size, unsigned int limit)
{
	if (rte_is_power_of_2(size) && size <= limit)
		return 0;
	return MLXK_FAIL(-EINVAL, dev->name,
			 "a table of queues takes a power of two of entries, up to %u, not %u",
			 limit, size);
}

static void fill(void *context, const uint32_t *rqns, unsigned int size)
{
	MLXK_SET(rqtc, context, rqt_actual_size, size);
	for (size_t i = 0; i < size; i++)
		MLXK_SET(rq_num, MLXK_ADDR(rqtc, context, rq_num) + LIST_BYTES(i), rq_num, rqns[i]);
}

int mlxk_devx_rqt_create(struct mlxk_device *dev, const uint32_t *rqns, unsigned int size,
			 unsigned int max_size, struct mlxk_devx_object *rqt)
{
	uint8_t in[MLXK_SIZE(create_rqt_in) + LIST_BYTES(MLXK_RQT_MAX_SIZE)] = { 0 };
	void *context = MLXK_ADDR(create_rqt_in, in, rqt_context);
	int err = check_size(dev, max_size, MLXK_RQT_MAX_SIZE);

	*rqt = (struct mlxk_devx_object){ 0 };
	if (!err)
		err = check_size(dev, size, max_size);
	if (err)
		return err;
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_CREATE_RQT);
	MLXK_SET(rqtc, context, rqt_max_size, max_size);
	fill(context, rqns, size);
	return mlxk_devx_create(dev, in, MLXK_SIZE(create_rqt_in) + LIST_BYTES(size), rqt);
}

int mlxk_devx_rqt_modify(const struct mlxk_devx_object *rqt, const uint32_t *rqns,
			 unsigned int size)
{
	uint8_t in[MLXK_SIZE(modify_rqt_in) + LIST_BYTES(MLXK_RQT_MAX_SIZE)] = { 0 };
	int err = check_size(rqt->dev, size, MLXK_RQT_MAX_SIZE);

	if (err)
		return err;
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_MODIFY_RQT);
	MLXK_SET(modify_rqt_in, in, rqtn, rqt->id);
	MLXK_SET(rqt_bitmask, MLXK_ADDR(modify_rqt_in, in, bitmask), rqn_list, 1);
	fill(MLXK_ADDR(modify_rqt_in, in, ctx), rqns, size);
	return mlxk_devx_modify(rqt, in, MLXK_SIZE(modify_rqt_in) + LIST_BYTES(size));
}

static void fill_hash(void *context, const struct mlxk_devx_hash *hash)
{
	void *selector = hash->inner ? MLXK_ADDR(tirc, context, rx_hash_field_selector_inner) :
				       MLXK_ADDR(tirc, context, rx_hash_field_selector_outer);

	MLXK_SET(tirc, context, rx_hash_fn, MLXK_HASH_TOEPLITZ);
	MLXK_SET(tirc, context, rx_hash_symmetric, hash->symmetric);
	MLXK_SET(tirc, context, tunneled_offload_en, hash->tunnels);
	memcpy(MLXK_ADDR(tirc, context, rx_hash_toeplitz_key), hash->rss_key,
	       sizeof(hash->rss_key));
	MLXK_SET(rx_hash_field_select, selector, l3_prot_type, hash->l3);
	MLXK_SET(rx_hash_field_select, selector, l4_prot_type, hash->l4);
	MLXK_SET(rx_hash_field_select, selector, selected_fields, hash->fields);
}

int mlxk_devx_tir_create(const struct mlxk_devx_object *domain, const struct mlxk_devx_object *rqt,
			 const struct mlxk_devx_hash *hash, struct mlxk_devx_object *tir)
{
	MLXK_COMMAND_IN(in, create_tir, CREATE_TIR);
	void *context = MLXK_ADDR(create_tir_in, in, ctx);

	*tir = (struct mlxk_devx_object){ 0 };
	MLXK_SET(tirc, context, disp_type, MLXK_TIR_INDIRECT);
	MLXK_SET(tirc, context, indirect_table, rqt->id);
	MLXK_SET(tirc, context, transport_domain, domain->id);
	if (hash->lro.max_bytes >= MLXK_LRO_SIZE_UNIT) {
		MLXK_SET(tirc, context, packet_merge_mask, MLXK_LRO_IPV4 | MLXK_LRO_IPV6);
		MLXK_SET(tirc, context, lro_max_ip_payload_size,
			 hash->lro.max_bytes / MLXK_LRO_SIZE_UNIT);
		MLXK_SET(tirc, context, lro_timeout_period_usecs, hash->lro.timeout_us);
	}
	fill_hash(context, hash);
	return mlxk_devx_create(domain->dev, in, sizeof(in), tir);
}

int mlxk_devx_tir_modify(const struct mlxk_devx_object *tir, const struct mlxk_devx_hash *hash)
{
	MLXK_COMMAND_IN(in, modify_tir, MODIFY_TIR);

	MLXK_SET(modify_tir_in, in, tirn, tir->id);
	MLXK_SET(modify_tir_bitmask, MLXK_ADDR(modify_tir_in, in, bitmask), hash, 1);
	fill_hash(MLXK_ADDR(modify_tir_in, in, ctx), hash);
	return mlxk_devx_modify(tir, in, sizeof(in));
}

int mlxk_devx_flow_table_create(struct mlxk_device *dev, uint8_t type, unsigned int level,
				unsigned int log_size, const struct mlxk_devx_object *on_miss,
				struct mlxk_devx_object *table)
{
	MLXK_COMMAND_IN(in, create_flow_table, CREATE_FLOW_TABLE);
	void *context = MLXK_ADDR(create_flow_table_in, in, flow_table_context);

	*table = (struct mlxk_devx_object){ 0 };
	MLXK_SET(create_flow_table_in, in, table_type, type);
	MLXK_SET(flow_table_context, context, table_miss_action,
		 on_miss ? MLXK_MISS_GO_TO_TABLE : MLXK_MISS_DEFAULT);
	MLXK_SET(flow_table_context, context, table_miss_id, on_miss ? on_miss->id : 0);
	MLXK_SET(flow_table_context, context, level, level);
	MLXK_SET(flow_table_context, context, log_size, log_size);
	return mlxk_devx_create(dev, in, sizeof(in), table);
}

uint8_t mlxk_devx_flow_criteria(const uint8_t *mask)
{
	static const uint8_t unused[MLXK_MATCH_BLOCK_BYTES];
	uint8_t criteria = 0;

	for (size_t block = 0; block < MLXK_MATCH_BYTES / MLXK_MATCH_BLOCK_BYTES; block++)
		if (memcmp(mask + block * MLXK_MATCH_BLOCK_BYTES, unused, MLXK_MATCH_BLOCK_BYTES) !=
		    0)
			criteria |= 1u << block;
	return criteria;
}

int mlxk_devx_flow_group_create(const struct mlxk_devx_object *table, uint8_t type,
				const uint8_t *mask, uint32_t first, uint32_t size,
				struct mlxk_devx_object *group)
{
	MLXK_COMMAND_IN(in, create_flow_group, CREATE_FLOW_GROUP);

	*group = (struct mlxk_devx_object){ 0 };
	MLXK_SET(create_flow_group_in, in, table_type, type);
	MLXK_SET(create_flow_group_in, in, table_id, table->id);
	MLXK_SET(create_flow_group_in, in, start_flow_index, first);
	MLXK_SET(create_flow_group_in, in, end_flow_index, first + size - 1);
	MLXK_SET(create_flow_group_in, in, match_criteria_enable, mlxk_devx_flow_criteria(mask));
	memcpy(MLXK_ADDR(create_flow_group_in, in, match_criteria), mask, MLXK_MATCH_BYTES);
	return mlxk_devx_create(table->dev, in, sizeof(in), group);
}

int mlxk_devx_flow_counter_create(struct mlxk_device *dev, uint32_t size,
				  struct mlxk_devx_object *bulk)
{
	MLXK_COMMAND_IN(in, alloc_flow_counter, ALLOC_FLOW_COUNTER);

	*bulk = (struct mlxk_devx_object){ 0 };
	MLXK_SET(alloc_flow_counter_in, in, flow_counter_bulk, size / MLXK_FLOW_COUNTER_BULK_UNIT);
	return mlxk_devx_create(dev, in, sizeof(in), bulk);
}

#define COUNTS_BYTES(size) (MLXK_SIZE(query_flow_counter_out) + (size)*MLXK_SIZE(traffic_counter))

/* From the bulk's first counter on: older kernels let a query name no other (mlx5_ib's devx.c). */
int mlxk_devx_flow_counter_query(const struct mlxk_devx_object *bulk, uint32_t size,
				 struct mlxk_devx_flow_count *counts)
{
	MLXK_COMMAND_IN(in, query_flow_counter, QUERY_FLOW_COUNTER);
	uint8_t out[COUNTS_BYTES(MLXK_FLOW_COUNTER_BULK)];
	int err;

	MLXK_SET(query_flow_counter_in, in, flow_counter_id, bulk->id);
	MLXK_SET(query_flow_counter_in, in, num_of_counters, size > 1 ? size : 0);
	err = mlxk_devx_query(bulk, in, sizeof(in), out, COUNTS_BYTES(size));
	for (uint32_t i = 0; !err && i < size; i++) {
		counts[i].packets = MLXK_GET(traffic_counter, out + COUNTS_BYTES(i), packets);
		counts[i].bytes = MLXK_GET(traffic_counter, out + COUNTS_BYTES(i), octets);
	}
	return err;
}
