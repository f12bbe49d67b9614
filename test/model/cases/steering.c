/* SPDX-License-Identifier: BSD-3-Clause */
/* Root rules as Linux orders them, and the flow tables that the stock driver cannot make here. */
#include <stdlib.h>

#include "sim/layout/layout.h"
#include "test/model/cases/rig.h"

#define SOURCE_IP_AT 26
#define SOURCE_PORT_AT 34
#define NO_FRAME (-1)
#define MANY 100000
#define NEW_BYTE 0x5a
#define FIELD_DMAC_15_0 0x5
#define FIELD_REG_A 0x49

static struct object *rq, *tir;

static void open_queue(void)
{
	rq = create(rq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3, MLXK_LOG_SEG_BYTES));
	CHECK(!try_change(rq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
	tir = create(tir_command(rq));
	post_buffers(rq, rq->size);
}

static int next_tag(void)
{
	const struct mlxk_cqe *cqe = poll_cq(rq->cq);

	if (!cqe)
		return NO_FRAME;
	post_buffers(rq, 1);
	return (int)be32toh(cqe->sop_drop_qpn);
}

static int tag_of(uint32_t source_ip, uint16_t source_port)
{
	source_ip = htobe32(source_ip);
	source_port = htobe16(source_port);
	memcpy(rig.memory + SOURCE_IP_AT, &source_ip, sizeof(source_ip));
	memcpy(rig.memory + SOURCE_PORT_AT, &source_port, sizeof(source_port));
	arrive(1);
	return next_tag();
}

static uint8_t *set_match(uint8_t *match, uint32_t source_ip, uint16_t source_port)
{
	source_ip = htobe32(source_ip);
	memcpy(MLXK_ADDR(fte_match_set_lyr_2_4, match, src_ipv4_src_ipv6) + 12, &source_ip,
	       sizeof(source_ip));
	MLXK_SET(fte_match_set_lyr_2_4, match, udp_sport, source_port);
	return match;
}

#define MATCH(source_ip, source_port) set_match((uint8_t[MATCH_BYTES]){ 0 }, source_ip, source_port)

static void root_tables(void)
{
	uint8_t group_bit[MATCH_BYTES] = { 0 };
	struct ibv_flow *wildcard;
	struct object *other_tir;

	open_queue();
	CHECK(tag_of(1, 1) == NO_FRAME && counter("rx_unclaimed") == 1);
	CHECK((wildcard = root_rule(NULL, NULL, 15, tir, 15)));
	CHECK(root_rule(MATCH(0, 0xffff), MATCH(0, 7), 3, tir, 3));
	CHECK(tag_of(1, 7) == 3 && tag_of(1, 8) == 15);
	CHECK(!root_rule(NULL, NULL, 16, tir, 0) && errno == ENOMEM);
	CHECK(!root_rule(MATCH(0, 0xff), MATCH(0, 0x100), 3, tir, 0) && errno == EINVAL);

	/* A duplicate merges, if it agrees, and each different destination gets a copy. */
	CHECK(!root_rule(MATCH(0, 0xffff), MATCH(0, 7), 3, tir, 4) && errno == EEXIST);
	CHECK(!root_rule(MATCH(0, 0xffff), MATCH(0, 7), 3, NULL, 0) && errno == EEXIST);
	other_tir = create(tir_command(rq));
	for (int i = 0; i < 2; i++)
		CHECK(root_rule(MATCH(0, 0xffff), MATCH(0, 7), 3, other_tir, 3));
	CHECK(tag_of(1, 7) == 3 && next_tag() == 3);
	CHECK(next_tag() == NO_FRAME);

	/* A multicast rule comes after all others, whatever its priority. */
	MLXK_SET(fte_match_set_lyr_2_4, group_bit, dmac_47_16, 1 << 24);
	CHECK(root_rule(group_bit, group_bit, 0, tir, 99));
	rig.memory[0] = 1;
	CHECK(tag_of(1, 8) == 15 && !ibv_destroy_flow(wildcard));
	CHECK(tag_of(1, 8) == 99);
}

static struct object *new_table(unsigned int level, const struct object *on_miss)
{
	struct object *table =
		new_command(MLXK_CMD_CREATE_FLOW_TABLE, MLXK_SIZE(create_flow_table_in));
	uint8_t *context = MLXK_ADDR(create_flow_table_in, table->in, flow_table_context);

	MLXK_SET(flow_table_context, context, level, level);
	MLXK_SET(flow_table_context, context, log_size, 17);
	MLXK_SET(flow_table_context, context, table_miss_action, on_miss != NULL);
	MLXK_SET(flow_table_context, context, table_miss_id, on_miss ? on_miss->id : 0);
	return create(table);
}

static struct object *group_command(const struct object *table, uint32_t first, uint32_t last,
				    const uint8_t *mask)
{
	struct object *group =
		new_command(MLXK_CMD_CREATE_FLOW_GROUP, MLXK_SIZE(create_flow_group_in));

	MLXK_SET(create_flow_group_in, group->in, table_id, table->id);
	MLXK_SET(create_flow_group_in, group->in, start_flow_index, first);
	MLXK_SET(create_flow_group_in, group->in, end_flow_index, last);
	MLXK_SET(create_flow_group_in, group->in, match_criteria_enable, MLXK_MATCH_OUTER);
	memcpy(MLXK_ADDR(create_flow_group_in, group->in, match_criteria), mask, MATCH_BYTES);
	return group;
}

static struct object *entry_command(const struct object *group, uint32_t index,
				    const uint8_t *value, const struct object *to, uint32_t tag)
{
	struct object *entry = new_command(MLXK_CMD_SET_FLOW_TABLE_ENTRY,
					   MLXK_SIZE(set_fte_in) + MLXK_SIZE(dest_format_struct));
	uint8_t *context = entry->context = MLXK_ADDR(set_fte_in, entry->in, flow_context);
	uint8_t *list = MLXK_ADDR(flow_context, context, destination);

	MLXK_SET(set_fte_in, entry->in, table_id,
		 MLXK_GET(create_flow_group_in, group->in, table_id));
	MLXK_SET(set_fte_in, entry->in, flow_index, index);
	MLXK_SET(flow_context, context, group_id, group->id);
	MLXK_SET(flow_context, context, flow_tag, tag);
	MLXK_SET(flow_context, context, action, MLXK_FLOW_FORWARD);
	MLXK_SET(flow_context, context, destination_list_size, 1);
	memcpy(MLXK_ADDR(flow_context, context, match_value), value, MATCH_BYTES);
	MLXK_SET(dest_format_struct, list, destination_type,
		 to == tir ? MLXK_DESTINATION_TIR : MLXK_DESTINATION_TABLE);
	MLXK_SET(dest_format_struct, list, destination_id, to->id);
	return entry;
}

static struct object *with_counter(struct object *entry, uint32_t id)
{
	MLXK_SET(flow_context, entry->context, action, MLXK_FLOW_FORWARD | MLXK_FLOW_COUNT);
	MLXK_SET(flow_context, entry->context, flow_counter_list_size, 1);
	MLXK_SET(flow_counter_list, entry->in + entry->in_size, flow_counter_id, id);
	entry->in_size += MLXK_SIZE(flow_counter_list);
	return entry;
}

static uint64_t octets(struct object *bulk, uint32_t offset)
{
	uint8_t in[MLXK_SIZE(query_flow_counter_in)] = { 0 };
	uint8_t out[MLXK_SIZE(query_flow_counter_out) + MLXK_SIZE(traffic_counter)];

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_FLOW_COUNTER);
	MLXK_SET(query_flow_counter_in, in, flow_counter_id, bulk->id + offset);
	CHECK(!try_command(bulk, in, sizeof(in), out, sizeof(out)));
	return MLXK_GET(traffic_counter, MLXK_ADDR(query_flow_counter_out, out, flow_statistics),
			octets);
}

static void flow_tables(void)
{
	struct object *bulk =
		new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, MLXK_SIZE(alloc_flow_counter_in));
	struct object *last = new_table(9, NULL), *first = new_table(2, last);
	struct object *by_port = create(group_command(first, 10, 19, MATCH(0, 0xffff)));
	struct object *by_ip = create(group_command(first, 0, 9, MATCH(UINT32_MAX, 0)));
	struct object *low_bit = create(group_command(last, 0, 0, MATCH(0, 1)));
	uint8_t out[MLXK_SIZE(set_fte_out)];
	struct object *entry;

	open_queue();
	MLXK_SET(alloc_flow_counter_in, bulk->in, flow_counter_bulk, 1);
	create(bulk);
	entry = create(
		with_counter(entry_command(by_port, 10, MATCH(0, 6), tir, 10), bulk->id + 127));
	create(entry_command(by_ip, 3, MATCH(5, 0), last, 3));
	create(entry_command(low_bit, 0, MATCH(0, 1), tir, 0));
	CHECK(tag_of(1, 6) == NO_FRAME && root_rule(NULL, NULL, 0, first, 77));
	/* The lower index wins; a tag stays over a jump or a miss until another replaces it. */
	CHECK(tag_of(1, 6) == 10 && tag_of(5, 7) == 3 && tag_of(1, 7) == 77);
	CHECK(tag_of(5, 6) == NO_FRAME);
	CHECK(octets(bulk, 127) == FRAME_BYTES && octets(bulk, 126) == 0);

	MLXK_SET(cmd_in, entry->in, op_mod, MLXK_FTE_MODIFY);
	MLXK_SET(set_fte_in, entry->in, modify_enable_mask, MLXK_MODIFY_FTE_TAG);
	MLXK_SET(flow_context, entry->context, flow_tag, 11);
	CHECK(!try_command(entry, entry->in, entry->in_size, out, sizeof(out)));
	CHECK(tag_of(1, 6) == 11 && octets(bulk, 127) == 2ull * FRAME_BYTES);
	CHECK(!mlx5dv_devx_obj_destroy(entry->handle) && !mlx5dv_devx_obj_destroy(bulk->handle));
	CHECK(tag_of(1, 6) == NO_FRAME);
}

static void bad_entries(void)
{
	struct object *low = new_table(1, NULL), *high = new_table(2, NULL);
	struct object *group = create(group_command(high, 4, 7, MATCH(0, 0xff)));

	open_queue();
	create(entry_command(group, 4, MATCH(0, 1), tir, 0));
	CHECK(try_create(group_command(high, 7, 8, MATCH(0, 1))));
	CHECK(try_create(group_command(high, 8, 1 << 17, MATCH(0, 1))));
	CHECK(try_create(entry_command(group, 4, MATCH(0, 2), tir, 0)));
	CHECK(try_create(entry_command(group, 8, MATCH(0, 2), tir, 0)));
	CHECK(try_create(entry_command(group, 5, MATCH(0, 1), tir, 0)));
	CHECK(try_create(entry_command(group, 5, MATCH(0, 0x102), tir, 0)));
	CHECK(try_create(entry_command(group, 5, MATCH(0, 2), low, 0)));
	CHECK(try_create(with_counter(entry_command(group, 5, MATCH(0, 2), tir, 0), 0)));
	CHECK(mlx5dv_devx_obj_destroy(group->handle) == EBUSY);
	CHECK(mlxk_sim_objects(0, "flow_entry", NULL, 0) == 1);
}

/* A VXLAN header and all before it, without the lengths. */
static const uint8_t vxlan[50] = { 2,		[12] = 0x08, 0,	   0x45,       [22] = 64,
				   IPPROTO_UDP, [36] = 0x12, 0xb5, [42] = 0x08 };

static struct object *rewrite_command(unsigned int table_type, unsigned int type,
				      unsigned int field, unsigned int length)
{
	struct object *list =
		new_command(MLXK_CMD_ALLOC_MODIFY_HEADER_CONTEXT,
			    MLXK_SIZE(alloc_modify_header_context_in) + MLXK_SIZE(set_action_in));
	uint8_t *action = MLXK_ADDR(alloc_modify_header_context_in, list->in, actions);

	MLXK_SET(alloc_modify_header_context_in, list->in, table_type, table_type);
	MLXK_SET(alloc_modify_header_context_in, list->in, num_of_actions, 1);
	MLXK_SET(set_action_in, action, action_type, type);
	MLXK_SET(set_action_in, action, field, field);
	MLXK_SET(set_action_in, action, length, length);
	MLXK_SET(set_action_in, action, data, NEW_BYTE);
	return list;
}

static struct object *encap_command(size_t size)
{
	struct object *encap =
		new_command(MLXK_CMD_ALLOC_PACKET_REFORMAT_CONTEXT,
			    MLXK_SIZE(alloc_packet_reformat_context_in) + sizeof(vxlan));
	uint8_t *context =
		MLXK_ADDR(alloc_packet_reformat_context_in, encap->in, packet_reformat_context);

	MLXK_SET(packet_reformat_context_in, context, reformat_type,
		 SIM_REFORMAT_TYPE_L2_TO_L2_TUNNEL);
	MLXK_SET(packet_reformat_context_in, context, reformat_data_size, size);
	memcpy(MLXK_ADDR(packet_reformat_context_in, context, reformat_data), vxlan, sizeof(vxlan));
	return encap;
}

/* An entry for all frames, in a new table. In NIC Tx it lets them pass. */
static struct object *editing_entry(unsigned int type, bool may_reformat, unsigned int actions,
				    struct object **table)
{
	struct object *group, *entry;
	uint8_t *context;

	*table = new_command(MLXK_CMD_CREATE_FLOW_TABLE, MLXK_SIZE(create_flow_table_in));
	context = MLXK_ADDR(create_flow_table_in, (*table)->in, flow_table_context);
	MLXK_SET(create_flow_table_in, (*table)->in, table_type, type);
	MLXK_SET(flow_table_context, context, level, 2);
	MLXK_SET(flow_table_context, context, reformat_en, may_reformat);
	MLXK_SET(flow_table_context, context, decap_en, may_reformat);
	group = group_command(create(*table), 0, 0, MATCH(0, 0));
	MLXK_SET(create_flow_group_in, group->in, table_type, type);
	entry = entry_command(create(group), 0, MATCH(0, 0), tir, 0);
	MLXK_SET(set_fte_in, entry->in, table_type, type);
	MLXK_SET(flow_context, entry->context, destination_list_size, !type);
	MLXK_SET(flow_context, entry->context, action,
		 actions | (type ? MLXK_FLOW_ALLOW : MLXK_FLOW_FORWARD));
	return entry;
}

static void lead_sent_frames_to(const struct object *table)
{
	struct mlx5dv_flow_match_parameters *all = calloc(1, sizeof(*all) + MATCH_BYTES);
	struct mlx5dv_flow_action_attr jump = { .type = MLX5DV_FLOW_ACTION_DEST_DEVX,
						.obj = table->handle };
	struct mlx5dv_flow_matcher_attr attr = { .flags = IBV_FLOW_ATTR_FLAGS_EGRESS,
						 .match_mask = all };

	CHECK(all);
	all->match_sz = MATCH_BYTES;
	CHECK(mlx5dv_create_flow(mlx5dv_create_flow_matcher(rig.context, &attr), all, 1, &jump));
	free(all);
}

/* NIC Tx rewrites the frame, tags it twice and wraps it. NIC Rx unwraps it and takes both tags. */
static void editing_entries(void)
{
	static const uint8_t tags[] = { 0x88, 0xa8, 0, 2, 0x81, 0, 0, 1 };
	struct object *list = create(
		rewrite_command(MLXK_FLOW_TABLE_NIC_TX, MLXK_ACTION_TYPE_SET, FIELD_DMAC_15_0, 8));
	struct object *sq = new_sq(), *table, *entry;
	uint8_t sent[2 * FRAME_BYTES], *inner = sent + sizeof(vxlan);
	const uint8_t *received = rig.memory + PAGE;
	const struct mlxk_cqe *cqe;

	open_queue();
	entry = editing_entry(MLXK_FLOW_TABLE_NIC_TX, true,
			      SIM_FLOW_CONTEXT_ACTION_MOD_HDR | SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH |
				      SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH_2 |
				      SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT,
			      &table);
	MLXK_SET(flow_context, entry->context, modify_header_id, list->id);
	MLXK_SET(flow_context, entry->context, push_vlan, 0x81000001);
	MLXK_SET(flow_context, entry->context, push_vlan_2, 0x88a80002);
	MLXK_SET(flow_context, entry->context, packet_reformat_id,
		 create(encap_command(sizeof(vxlan)))->id);
	create(entry);
	lead_sent_frames_to(table);
	CHECK(!mlxk_sim_route(0, MLXK_SIM_COLLECT));
	post(sq, write_send(sq));
	CHECK(mlxk_sim_collect(0, sent, sizeof(sent)) ==
	      sizeof(vxlan) + sizeof(tags) + FRAME_BYTES);
	CHECK(!memcmp(sent, vxlan, 16) &&
	      sent[17] == sizeof(vxlan) - 14 + sizeof(tags) + FRAME_BYTES);
	CHECK(!memcmp(inner, rig.memory, 5) && inner[5] == NEW_BYTE &&
	      !memcmp(inner + 12, tags, sizeof(tags)));
	CHECK(!memcmp(inner + 12 + sizeof(tags), rig.memory + 12, FRAME_BYTES - 12));

	create(editing_entry(MLXK_FLOW_TABLE_NIC_RX, true,
			     SIM_FLOW_CONTEXT_ACTION_DECAP | SIM_FLOW_CONTEXT_ACTION_VLAN_POP |
				     SIM_FLOW_CONTEXT_ACTION_VLAN_POP_2,
			     &table));
	CHECK(root_rule(NULL, NULL, 0, table, 0));
	CHECK(!mlxk_sim_inject(0, sent, sizeof(vxlan) + sizeof(tags) + FRAME_BYTES));
	step();
	CHECK((cqe = poll_cq(rq->cq)) && be32toh(cqe->byte_cnt) == FRAME_BYTES);
	CHECK(!memcmp(received, inner, 12) &&
	      !memcmp(received + 12, rig.memory + 12, FRAME_BYTES - 12));
	/* A frame with no tunnel cannot be unwrapped. */
	CHECK(tag_of(1, 1) == NO_FRAME && counter("rx_discarded") == 1);
}

static void bad_edits(void)
{
	const unsigned int rx = MLXK_FLOW_TABLE_NIC_RX, tx = MLXK_FLOW_TABLE_NIC_TX;
	struct object *list =
		create(rewrite_command(rx, MLXK_ACTION_TYPE_SET, FIELD_DMAC_15_0, 16));
	struct object *table, *entry;

	open_queue();
	CHECK(try_create(rewrite_command(rx, MLXK_ACTION_TYPE_SET, FIELD_DMAC_15_0, 17)));
	CHECK(try_create(rewrite_command(rx, MLXK_ACTION_TYPE_SET, FIELD_DMAC_15_0, 0)));
	CHECK(try_create(rewrite_command(rx, MLXK_ACTION_TYPE_ADD, FIELD_DMAC_15_0, 16)));
	CHECK(try_create(rewrite_command(rx, MLXK_ACTION_TYPE_SET, FIELD_REG_A, 0)));
	CHECK(try_create(rewrite_command(rx, MLXK_ACTION_TYPE_SET, 0, 1)));
	CHECK(try_create(encap_command(49)) && try_create(encap_command(128)));
	CHECK(try_create(editing_entry(rx, false, SIM_FLOW_CONTEXT_ACTION_DECAP, &table)));
	CHECK(try_create(editing_entry(tx, true, SIM_FLOW_CONTEXT_ACTION_DECAP, &table)));
	CHECK(try_create(editing_entry(rx, true, SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH, &table)));
	CHECK(try_create(editing_entry(rx, true, SIM_FLOW_CONTEXT_ACTION_VLAN_POP_2, &table)));
	CHECK(try_create(editing_entry(rx, true, SIM_FLOW_CONTEXT_ACTION_MOD_HDR, &table)));
	for (unsigned int type = rx; type <= tx; type++) {
		entry = editing_entry(type, true, SIM_FLOW_CONTEXT_ACTION_MOD_HDR, &table);
		MLXK_SET(flow_context, entry->context, modify_header_id, list->id);
		CHECK(!try_create(entry) == (type == rx));
	}
	CHECK(mlx5dv_devx_obj_destroy(list->handle) == EBUSY);
}

static void many_entries(void)
{
	static struct mlx5dv_devx_obj *handles[MANY];
	struct object *table = new_table(2, NULL);
	struct object *group = create(group_command(table, 0, MANY - 1, MATCH(UINT32_MAX, 0)));

	open_queue();
	CHECK(root_rule(NULL, NULL, 0, table, 0));
	for (int i = 0; i < MANY; i++) {
		struct object *entry = create(entry_command(group, i, MATCH(i, 0), tir, i + 1));

		handles[i] = entry->handle;
		free(entry);
	}
	for (int i = 0; i < MANY; i++) {
		CHECK(tag_of(i, 1) == i + 1);
		CHECK(!mlx5dv_devx_obj_destroy(handles[i]));
	}
	CHECK(tag_of(0, 1) == NO_FRAME);
}

static uint32_t hash_of(uint32_t source_ip, uint16_t source_port)
{
	CHECK(tag_of(source_ip, source_port) == 0);
	return be32toh(cqe_at(rq->cq, rq->cq->index - 1)->rss_hash);
}

/* If only the RSS key's 32nd bit is set, the hash's low byte mirrors the input's first. */
static void changing_the_hash(void)
{
	uint8_t in[MLXK_SIZE(modify_tir_in)] = { 0 }, out[MLXK_SIZE(modify_tir_out)];
	uint8_t *tirc = MLXK_ADDR(modify_tir_in, in, ctx);
	uint8_t *selector = MLXK_ADDR(tirc, tirc, rx_hash_field_selector_outer);

	open_queue();
	tir = tir_command(rq);
	MLXK_SET(tirc, tir->context, disp_type, MLXK_TIR_INDIRECT);
	MLXK_SET(tirc, tir->context, indirect_table, create(rqt_command(rq, 1))->id);
	CHECK(root_rule(NULL, NULL, 0, create(tir), 0) && hash_of(0x80000000, 1) == 0);

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_MODIFY_TIR);
	MLXK_SET(modify_tir_in, in, tirn, tir->id);
	MLXK_SET(modify_tir_bitmask, MLXK_ADDR(modify_tir_in, in, bitmask), hash, 1);
	MLXK_SET(tirc, tirc, rx_hash_fn, MLXK_HASH_TOEPLITZ);
	((uint8_t *)MLXK_ADDR(tirc, tirc, rx_hash_toeplitz_key))[3] = 1;
	MLXK_SET(rx_hash_field_select, selector, selected_fields, MLXK_HASH_SRC_IP);
	CHECK(!try_command(tir, in, sizeof(in), out, sizeof(out)) &&
	      hash_of(0xc1000000, 1) == 0x83);

	MLXK_SET(rx_hash_field_select, selector, selected_fields, MLXK_HASH_SRC_PORT);
	CHECK(!try_command(tir, in, sizeof(in), out, sizeof(out)) && hash_of(1, 0xc100) == 0);
	MLXK_SET(rx_hash_field_select, selector, l4_prot_type, MLXK_HASH_L4_UDP);
	CHECK(!try_command(tir, in, sizeof(in), out, sizeof(out)) && hash_of(1, 0xc100) == 0x83);
}

static void vport_counters(void)
{
	uint8_t in[MLXK_SIZE(query_vport_counter_in)] = { 0 },
		out[MLXK_SIZE(query_vport_counter_out)];
	struct object *sq = new_sq();

	arrive(3);
	memset(rig.memory, 0xff, 6);
	post(sq, write_send(sq));
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_VPORT_COUNTER);
	CHECK(!try_command(NULL, in, sizeof(in), out, sizeof(out)));
#define PACKETS(kind) \
	MLXK_GET(traffic_counter, MLXK_ADDR(query_vport_counter_out, out, kind), packets)
	CHECK(PACKETS(received_eth_unicast) == 3 && PACKETS(received_eth_broadcast) == 0);
	CHECK(PACKETS(transmitted_eth_unicast) == 0 && PACKETS(transmitted_eth_broadcast) == 1);
#undef PACKETS
}

const struct test_case steering_cases[] = {
	{ "good/root-tables", root_tables },
	{ "good/flow-tables", flow_tables },
	{ "good/editing-entries", editing_entries },
	{ "good/many-entries", many_entries },
	{ "good/changing-the-hash", changing_the_hash },
	{ "good/vport-counters", vport_counters },
	{ "answer/bad-entries", bad_entries },
	{ "answer/bad-edits", bad_edits },
	{ 0 },
};
