/* SPDX-License-Identifier: BSD-3-Clause */
/* Root rules, their actions, and what software steering asks of the kernel. */
#include <sched.h>
#include <stdlib.h>

#include "sim/layout/layout.h"
#include "test/model/linux/answers.h"

#define SET_TTL 0x100a000800000040ull
#define SET_DSCP 0x1006000600000001ull

union match {
	struct mlx5dv_flow_match_parameters parameters;
	uint8_t room[sizeof(struct mlx5dv_flow_match_parameters) + 2 * MATCH_BYTES];
};

static struct mlx5dv_flow_match_parameters *ethertype(union match *match, uint16_t type)
{
	*match = (union match){ .parameters.match_sz = MLXK_SIZE(fte_match_set_lyr_2_4) };
	MLXK_SET(fte_match_set_lyr_2_4, match->parameters.match_buf, ethertype, type);
	return &match->parameters;
}

static struct mlx5dv_flow_matcher *ask_matcher(const char *question, uint16_t priority,
					       uint8_t criteria, size_t bytes,
					       enum mlx5dv_flow_table_type type)
{
	union match mask;
	struct mlx5dv_flow_matcher_attr attr = { .priority = priority,
						 .match_criteria_enable = criteria,
						 .match_mask = ethertype(&mask, 0xff00),
						 .comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE,
						 .ft_type = type };

	mask.parameters.match_sz = bytes;
	return answer_pointer(question, mlx5dv_create_flow_matcher(rig.context, &attr));
}

static struct ibv_flow *ask_flow(const char *question, struct mlx5dv_flow_matcher *matcher,
				 uint16_t type, size_t count,
				 struct mlx5dv_flow_action_attr *actions)
{
	union match value;

	return answer_pointer(question,
			      mlx5dv_create_flow(matcher, ethertype(&value, type), count, actions));
}

#define ASK(question, matcher, type, ...)                                    \
	ask_flow(question, matcher, type,                                    \
		 COUNT(((struct mlx5dv_flow_action_attr[]){ __VA_ARGS__ })), \
		 (struct mlx5dv_flow_action_attr[]){ __VA_ARGS__ })
#define ACTION(name, ...)                                      \
	{                                                      \
		.type = MLX5DV_FLOW_ACTION_##name, __VA_ARGS__ \
	}
#define TO(object) ACTION(DEST_DEVX, .obj = (object)->handle)
#define DROP ACTION(DROP, )
#define RX MLX5DV_FLOW_TABLE_TYPE_NIC_RX
#define TX MLX5DV_FLOW_TABLE_TYPE_NIC_TX
#define FDB MLX5DV_FLOW_TABLE_TYPE_FDB

static struct object *new_table(unsigned int type, unsigned int level)
{
	struct object *table =
		new_command(MLXK_CMD_CREATE_FLOW_TABLE, MLXK_SIZE(create_flow_table_in));

	MLXK_SET(flow_table_context, MLXK_ADDR(create_flow_table_in, table->in, flow_table_context),
		 level, level);
	MLXK_SET(create_flow_table_in, table->in, table_type, type);
	return create(table);
}

static void ask_edits(struct mlx5dv_flow_matcher *matcher, const struct object *tir)
{
	uint64_t set_ttl = htobe64(SET_TTL), nonsense = UINT64_MAX;
	struct ibv_flow_action *rewrite, *decap;
	struct ibv_flow *flow;

	answer_pointer("unknown rewrite", mlx5dv_create_flow_action_modify_header(
						  rig.context, sizeof(nonsense), &nonsense, RX));
	rewrite = answer_pointer("rewrite", mlx5dv_create_flow_action_modify_header(
						    rig.context, sizeof(set_ttl), &set_ttl, RX));
	decap = answer_pointer(
		"decap", mlx5dv_create_flow_action_packet_reformat(
				 rig.context, 0, NULL,
				 MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2, RX));
	for (int type = RX; type <= TX; type++)
		answer_pointer(type == RX ? "encap on receiving" : "encap on sending",
			       mlx5dv_create_flow_action_packet_reformat(
				       rig.context, 50, rig.memory,
				       MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL,
				       type));
	CHECK(rewrite && decap);
	ASK("rule with a decap", matcher, 0x2000, TO(tir),
	    ACTION(IBV_FLOW_ACTION, .action = decap));
	flow = ASK("rule with a rewrite", matcher, 0x2100, TO(tir),
		   ACTION(IBV_FLOW_ACTION, .action = rewrite));
	answer_status("destroy a rewrite in use", ibv_destroy_flow_action(rewrite));
	CHECK(flow && !ibv_destroy_flow(flow));
	answer_status("destroy the rewrite", ibv_destroy_flow_action(rewrite));
}

static void ask_matchers(const struct object *tir)
{
	struct mlx5dv_flow_matcher *matcher;

	ask_matcher("matcher with a short mask", 0, MLXK_MATCH_OUTER, 64, RX);
	ask_matcher("matcher with a long mask", 0, MLXK_MATCH_OUTER, MATCH_BYTES + 128, RX);
	matcher = ask_matcher("matcher of priority 15", 15, MLXK_MATCH_OUTER, MATCH_BYTES, RX);
	ASK("rule of priority 15", matcher, 0x800, TO(tir));
	matcher = ask_matcher("matcher of priority 16", 16, MLXK_MATCH_OUTER, MATCH_BYTES, RX);
	ASK("rule of priority 16", matcher, 0x800, TO(tir));
	matcher = ask_matcher("matcher for sending", 0, MLXK_MATCH_OUTER, MATCH_BYTES, TX);
	ASK("sending rule that drops", matcher, 0x800, DROP);
	ASK("sending rule to a TIR", matcher, 0x900, TO(tir));
	matcher = ask_matcher("matcher for the e-switch", 0, MLXK_MATCH_OUTER, MATCH_BYTES, FDB);
	if (matcher)
		ASK("e-switch rule", matcher, 0x800, DROP);
}

/* A sending rule that drops and counts the rig's frame, with a mask on these bits of its type. */
static struct ibv_flow *count_by_mask(uint16_t bits, const struct object *counter)
{
	struct mlx5dv_flow_action_attr actions[] = { DROP, ACTION(COUNTERS_DEVX,
								  .obj = counter->handle) };
	union match match;
	struct mlx5dv_flow_matcher_attr attr = { .match_criteria_enable = MLXK_MATCH_OUTER,
						 .match_mask = ethertype(&match, bits),
						 .comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE,
						 .ft_type = TX };
	struct mlx5dv_flow_matcher *matcher = mlx5dv_create_flow_matcher(rig.context, &attr);
	struct ibv_flow *flow;

	CHECK(matcher && (flow = mlx5dv_create_flow(matcher, ethertype(&match, 0x800),
						    COUNT(actions), actions)));
	return flow;
}

static void ask_count(const char *question, struct object *sq, struct object *counter)
{
	uint8_t in[MLXK_SIZE(query_flow_counter_in)] = { 0 };
	uint8_t out[MLXK_SIZE(query_flow_counter_out) + MLXK_SIZE(traffic_counter)];
	const struct send_wqe *wqe = write_send(sq);

	write_record(sq);
	ring(wqe);
	while (!poll_cq(sq->cq))
		sched_yield();
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_FLOW_COUNTER);
	MLXK_SET(query_flow_counter_in, in, flow_counter_id, counter->id);
	CHECK(!try_command(counter, in, sizeof(in), out, sizeof(out)));
	answer(question, "%u",
	       (unsigned int)MLXK_GET(traffic_counter,
				      MLXK_ADDR(query_flow_counter_out, out, flow_statistics),
				      packets));
}

/* Which of the masks of one priority wins. */
void ask_order(void)
{
	struct object *watched = create(new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, 16));
	struct object *other = create(new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, 16));
	struct ibv_flow *first = count_by_mask(0x0f00, watched);
	struct object *sq = new_sq();

	count_by_mask(0xff00, other);
	ask_count("hits of the first mask", sq, watched);
	CHECK(!ibv_destroy_flow(first));
	count_by_mask(0xffff, watched);
	ask_count("and of a third in its place", sq, watched);
}

void ask_rules(void)
{
	struct object *cq = create(cq_command(3, MLXK_CQE_SIZE_64));
	struct object *rq = create(rq_command(cq, 3, MLXK_LOG_SEG_BYTES));
	struct object *tir = create(tir_command(rq)), *second = create(tir_command(rq));
	struct object *counter = create(new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, 16));
	struct object *table = new_table(MLXK_FLOW_TABLE_NIC_RX, 40);
	struct mlx5dv_flow_matcher *matcher =
		ask_matcher("matcher", 1, MLXK_MATCH_OUTER, MATCH_BYTES, RX);
	struct ibv_flow *flow;

	CHECK(matcher && (flow = ASK("rule", matcher, 0x800, TO(tir))));
	answer_status("destroy a matcher in use", mlx5dv_destroy_flow_matcher(matcher));
	answer_status("destroy a TIR in use", mlx5dv_devx_obj_destroy(tir->handle));
	ASK("the same again", matcher, 0x800, TO(tir));
	ASK("the same to another TIR", matcher, 0x800, TO(second));
	ASK("the same with a tag", matcher, 0x800, TO(tir), ACTION(TAG, .tag_value = 1));
	ASK("the same, dropping", matcher, 0x800, DROP);
	answer_status("destroy the rule", ibv_destroy_flow(flow));
	ASK("value outside the mask", matcher, 0x801, TO(tir));
	ASK("largest tag", matcher, 0x900, TO(tir), ACTION(TAG, .tag_value = 0xffffff));
	ASK("tag too large", matcher, 0xa00, TO(tir), ACTION(TAG, .tag_value = 0x1000000));
	ASK("drop", matcher, 0xb00, DROP);
	ASK("drop again", matcher, 0xb00, DROP);
	ASK("drop and count", matcher, 0xc00, DROP, ACTION(COUNTERS_DEVX, .obj = counter->handle));
	ASK("count with a TIR", matcher, 0xd00, DROP, ACTION(COUNTERS_DEVX, .obj = tir->handle));
	ASK("default miss", matcher, 0xe00, ACTION(DEFAULT_MISS, ));
	ASK("to a CQ", matcher, 0xf00, TO(cq));
	ASK("to a table", matcher, 0x1100, TO(table));
	ASK("to a table of its own level", matcher, 0x1200,
	    TO(new_table(MLXK_FLOW_TABLE_NIC_RX, 3)));
	ASK("to a table of the next level", matcher, 0x1300,
	    TO(new_table(MLXK_FLOW_TABLE_NIC_RX, 4)));
	answer_status("destroy a table in use", mlx5dv_devx_obj_destroy(table->handle));
	answer_status("destroy a counter in use", mlx5dv_devx_obj_destroy(counter->handle));
	ask_edits(matcher, tir);
	ask_matchers(tir);
	matcher = ask_matcher("spare matcher", 2, MLXK_MATCH_OUTER, MATCH_BYTES, RX);
	answer_status("destroy a matcher", mlx5dv_destroy_flow_matcher(matcher));
}

static void ask_icm(const char *question, size_t bytes, enum mlx5dv_alloc_dm_type type)
{
	struct ibv_dm *icm = answer_pointer(
		question,
		mlx5dv_alloc_dm(rig.context, &(struct ibv_alloc_dm_attr){ .length = bytes },
				&(struct mlx5dv_alloc_dm_attr){ .type = type }));

	CHECK(!icm || !ibv_free_dm(icm));
}

/* A rule of one action and, unless that is its fate, of `fate`. It frees the action. */
static void ask_action(const char *name, struct mlx5dv_dr_matcher *matcher,
		       struct mlx5dv_dr_action *action, struct mlx5dv_dr_action *fate)
{
	struct mlx5dv_dr_action *actions[] = { action, fate };
	struct mlx5dv_dr_rule *rule;
	char question[64];
	union match match;

	if (!answer_pointer(name, action))
		return;
	snprintf(question, sizeof(question), "rule with %s", name);
	rule = answer_pointer(question, mlx5dv_dr_rule_create(matcher, ethertype(&match, 0x800),
							      1 + !!fate, actions));
	CHECK((!rule || !mlx5dv_dr_rule_destroy(rule)) && !mlx5dv_dr_action_destroy(action));
}

static void ask_dr_edits(struct mlx5dv_dr_domain *domain, uint32_t flags,
			 struct mlx5dv_dr_matcher *matcher, struct mlx5dv_dr_action *fate)
{
	uint64_t rewrites[] = { htobe64(SET_TTL), htobe64(SET_DSCP) };

#define REFORMAT(name, type, bytes)                                                              \
	ask_action(name, matcher,                                                                \
		   mlx5dv_dr_action_create_packet_reformat(                                      \
			   domain, flags, MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_##type, bytes, \
			   (bytes) ? rig.memory : NULL),                                         \
		   fate)
	REFORMAT("L2 decap", L2_TUNNEL_TO_L2, 0), REFORMAT("L2 encap", L2_TO_L2_TUNNEL, 50);
	REFORMAT("L3 decap", L3_TUNNEL_TO_L2, 14), REFORMAT("L3 encap", L2_TO_L3_TUNNEL, 50);
#undef REFORMAT
	ask_action("rewrites", matcher,
		   mlx5dv_dr_action_create_modify_header(domain, flags, sizeof(rewrites),
							 (__be64 *)rewrites),
		   fate);
	ask_action("pop", matcher, mlx5dv_dr_action_create_pop_vlan(), fate);
	ask_action("push", matcher, mlx5dv_dr_action_create_push_vlan(domain, htobe32(0x81000005)),
		   fate);
}

/* Each action, in the root table and above it. */
static void ask_actions(const char *name, enum mlx5dv_dr_domain_type type)
{
	struct object *tir = create(tir_command(create(
		rq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3, MLXK_LOG_SEG_BYTES))));
	struct object *counter = create(new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, 16));
	struct mlx5dv_dr_domain *domain = mlx5dv_dr_domain_create(rig.context, type);
	struct mlx5dv_dr_table *last = domain ? mlx5dv_dr_table_create(domain, 2) : NULL;

	set_topic("%s, ", name);
	if (!answer_pointer("table", last))
		return;
	for (uint32_t level = 0; level < 2; level++) {
		struct mlx5dv_dr_action *jump = mlx5dv_dr_action_create_dest_table(last);
		struct mlx5dv_dr_table *table = mlx5dv_dr_table_create(domain, level);
		struct mlx5dv_dr_matcher *matcher;
		union match mask;

		CHECK(jump && table);
		matcher = mlx5dv_dr_matcher_create(table, 0, MLXK_MATCH_OUTER,
						   ethertype(&mask, 0xffff));
		set_topic("%s level %u, ", name, level);
		CHECK(answer_pointer("matcher", matcher));
		ask_action("drop", matcher, mlx5dv_dr_action_create_drop(), NULL);
		ask_action("miss", matcher, mlx5dv_dr_action_create_default_miss(), NULL);
		ask_action("TIR", matcher, mlx5dv_dr_action_create_dest_devx_tir(tir->handle),
			   NULL);
		ask_action("tag", matcher, mlx5dv_dr_action_create_tag(1), jump);
		ask_action("counter", matcher,
			   mlx5dv_dr_action_create_flow_counter(counter->handle, 0), jump);
		ask_dr_edits(domain, level ? 0 : MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL, matcher, jump);
		ask_action("jump", matcher, jump, NULL);
		for (unsigned int port = 1; port <= verbs_port_count() + 1; port++) {
			if (!verbs_port_name(port))
				continue;
			set_topic("%s level %u, %s, ", name, level, verbs_port_name(port));
			ask_action("vport", matcher,
				   mlx5dv_dr_action_create_dest_ib_port(domain, port), NULL);
		}
	}
}

void ask_software_steering(void)
{
	struct mlx5dv_dr_domain *domain;
	struct mlx5dv_dr_matcher *matcher;
	struct mlx5dv_dr_action *drop;
	struct mlx5dv_dr_table *table;
	struct mlx5dv_dr_rule *rule;
	union match match;

	ask_icm("ICM", PAGE, MLX5DV_DM_TYPE_STEERING_SW_ICM);
	ask_icm("no ICM", 0, MLX5DV_DM_TYPE_STEERING_SW_ICM);
	ask_icm("too much ICM", 1 << 23, MLX5DV_DM_TYPE_HEADER_MODIFY_SW_ICM);
	answer_pointer("e-switch domain",
		       mlx5dv_dr_domain_create(rig.context, MLX5DV_DR_DOMAIN_TYPE_FDB));
	domain = answer_pointer("domain",
				mlx5dv_dr_domain_create(rig.context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX));
	CHECK(domain && (table = answer_pointer("table", mlx5dv_dr_table_create(domain, 1))));
	matcher = mlx5dv_dr_matcher_create(table, 0, MLXK_MATCH_OUTER, ethertype(&match, 0xffff));
	CHECK(answer_pointer("matcher", matcher) && (drop = mlx5dv_dr_action_create_drop()));
	rule = mlx5dv_dr_rule_create(matcher, ethertype(&match, 0x800), 1, &drop);
	CHECK(answer_pointer("rule", rule));
	answer_status("sync",
		      mlx5dv_dr_domain_sync(domain, MLX5DV_DR_DOMAIN_SYNC_FLAGS_SW |
							    MLX5DV_DR_DOMAIN_SYNC_FLAGS_HW));
	answer_status("destroy the rule", mlx5dv_dr_rule_destroy(rule));
	answer_status("destroy the matcher", mlx5dv_dr_matcher_destroy(matcher));
	answer_status("destroy the table", mlx5dv_dr_table_destroy(table));
	answer_status("destroy the domain", mlx5dv_dr_domain_destroy(domain));
	ask_actions("Rx", MLX5DV_DR_DOMAIN_TYPE_NIC_RX);
	ask_actions("Tx", MLX5DV_DR_DOMAIN_TYPE_NIC_TX);
	ask_actions("FDB", MLX5DV_DR_DOMAIN_TYPE_FDB);
}

/* The FDB's root, which exists only in switchdev mode. */
void ask_switch(void)
{
	struct object *cq = create(cq_command(3, MLXK_CQE_SIZE_64));
	struct object *tir = create(tir_command(create(rq_command(cq, 3, MLXK_LOG_SEG_BYTES))));
	struct object *counter = create(new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, 16));
	struct mlx5dv_flow_matcher *matcher =
		ask_matcher("matcher", 2, MLXK_MATCH_OUTER, MATCH_BYTES, FDB);

	if (!matcher || !ASK("drop", matcher, 0x800, DROP))
		return;
	ASK("drop again", matcher, 0x800, DROP);
	ASK("drop and count", matcher, 0x900, DROP, ACTION(COUNTERS_DEVX, .obj = counter->handle));
	ASK("default miss", matcher, 0xa00, ACTION(DEFAULT_MISS, ));
	ASK("to a TIR", matcher, 0xb00, TO(tir));
	ASK("to a table of its own level", matcher, 0xc00, TO(new_table(MLXK_FLOW_TABLE_FDB, 2)));
	ASK("to a table of the next level", matcher, 0xd00, TO(new_table(MLXK_FLOW_TABLE_FDB, 3)));
	ASK("to a NIC table", matcher, 0xe00, TO(new_table(MLXK_FLOW_TABLE_NIC_RX, 40)));
	ASK("with a tag", matcher, 0xf00, TO(new_table(MLXK_FLOW_TABLE_FDB, 40)),
	    ACTION(TAG, .tag_value = 1));
	matcher = ask_matcher("matcher of priority 15", 15, MLXK_MATCH_OUTER, MATCH_BYTES, FDB);
	ASK("rule of priority 15", matcher, 0x800, DROP);
	matcher = ask_matcher("matcher of priority 16", 16, MLXK_MATCH_OUTER, MATCH_BYTES, FDB);
	ASK("rule of priority 16", matcher, 0x800, DROP);
}
