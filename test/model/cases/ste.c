/* SPDX-License-Identifier: BSD-3-Clause */
/* Software steering through rdma-core, rightly and wrongly, while the adapter is parked. */
#include "test/model/cases/rig.h"

#define SOURCE_PORT_AT 34
/* Far more writes than rdma-core posts before it waits for one. */
#define RULES 500
/* As much of fte_match_param as every rdma-core takes. */
#define PARAM_BYTES 384
#define INNER_MPLS_AT (MLXK_OFFSET_fte_match_param_misc_parameters_2 / 8 + 4)

struct match {
	size_t size;
	uint8_t bytes[PARAM_BYTES];
};

static struct mlx5dv_dr_domain *domain;
static struct mlx5dv_dr_table *table;
static struct object *rq, *tir;
static struct match everything = { PARAM_BYTES, { 0 } };

static struct mlx5dv_dr_matcher *matcher(struct mlx5dv_dr_table *in, unsigned int criteria,
					 struct match *mask)
{
	struct mlx5dv_dr_matcher *made = mlx5dv_dr_matcher_create(in, 0, criteria, (void *)mask);

	CHECK(made);
	return made;
}

/* `first` may be NULL. */
static void add_rule(struct mlx5dv_dr_matcher *in, struct match *value,
		     struct mlx5dv_dr_action *first, struct mlx5dv_dr_action *fate)
{
	struct mlx5dv_dr_action *actions[] = { first, fate };

	CHECK(fate && mlx5dv_dr_rule_create(in, (void *)value, first ? 2 : 1, actions + !first));
}

static void jump(struct mlx5dv_dr_table *from, struct mlx5dv_dr_table *to)
{
	CHECK(from && to);
	add_rule(matcher(from, 0, &everything), &everything, NULL,
		 mlx5dv_dr_action_create_dest_table(to));
}

static void open_table(void)
{
	rq = create(rq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3, MLXK_LOG_SEG_BYTES));
	CHECK(!try_change(rq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
	tir = create(tir_command(rq));
	post_buffers(rq, rq->size);
	CHECK((domain = mlx5dv_dr_domain_create(rig.context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX)));
	table = mlx5dv_dr_table_create(domain, 1);
	jump(mlx5dv_dr_table_create(domain, 0), table);
}

static struct match *by_port(uint16_t port)
{
	static struct match match = { PARAM_BYTES, { 0 } };

	MLXK_SET(fte_match_set_lyr_2_4, match.bytes, ip_version, 4);
	MLXK_SET(fte_match_set_lyr_2_4, match.bytes, udp_sport, port);
	return &match;
}

static void rules_while_parked(void)
{
	struct mlx5dv_dr_matcher *ports;
	const struct mlxk_cqe *cqe;

	open_table();
	ports = matcher(table, MLXK_MATCH_OUTER, by_port(UINT16_MAX));
	for (unsigned int port = 1; port <= RULES; port++)
		add_rule(ports, by_port(port), mlx5dv_dr_action_create_tag(port),
			 mlx5dv_dr_action_create_dest_devx_tir(tir->handle));
	for (unsigned int port = RULES + 1; port; port--) {
		rig.memory[SOURCE_PORT_AT] = port >> 8;
		rig.memory[SOURCE_PORT_AT + 1] = port;
		arrive(1);
		cqe = poll_cq(rq->cq);
		CHECK(port > RULES ? !cqe : cqe && be32toh(cqe->sop_drop_qpn) == port);
		post_buffers(rq, !!cqe);
	}
	CHECK(counter("rx_discarded") == 1);
	CHECK(!mlx5dv_dr_domain_sync(domain, MLX5DV_DR_DOMAIN_SYNC_FLAGS_SW |
						     MLX5DV_DR_DOMAIN_SYNC_FLAGS_HW));
}

/* An STE holds 24 bits of a counter's id. */
static void counter_in_a_bulk(void)
{
	uint8_t in[MLXK_SIZE(query_flow_counter_in)] = { 0 };
	uint8_t out[MLXK_SIZE(query_flow_counter_out) + MLXK_SIZE(traffic_counter)];
	struct object *bulk = NULL;

	open_table();
	for (unsigned int units = 1; units <= 4; units *= 2) {
		bulk = new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, MLXK_SIZE(alloc_flow_counter_in));
		MLXK_SET(alloc_flow_counter_in, bulk->in, flow_counter_bulk, units);
		create(bulk);
	}
	add_rule(matcher(table, 0, &everything), &everything,
		 mlx5dv_dr_action_create_flow_counter(bulk->handle, 511),
		 mlx5dv_dr_action_create_drop());
	arrive(3);
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_FLOW_COUNTER);
	MLXK_SET(query_flow_counter_in, in, flow_counter_id, bulk->id + 511);
	CHECK(!try_command(bulk, in, sizeof(in), out, sizeof(out)));
	CHECK(MLXK_GET(traffic_counter, MLXK_ADDR(query_flow_counter_out, out, flow_statistics),
		       octets) == 3ull * FRAME_BYTES);
}

static void expect_only_the_root(int error)
{
	CHECK((domain = mlx5dv_dr_domain_create(rig.context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX)));
	CHECK(mlx5dv_dr_table_create(domain, 0));
	CHECK(!mlx5dv_dr_table_create(domain, 1) && errno == error);
}

static void no_rights(void)
{
	expect_only_the_root(EPERM);
}

static void not_offered(void)
{
	expect_only_the_root(EOPNOTSUPP);
}

static void expect_drop(void)
{
	arrive(1);
	CHECK(!poll_cq(rq->cq) && counter("rx_discarded") == 1);
}

/* The model lacks this lookup type. */
static void inner_mpls(void)
{
	struct match label = { PARAM_BYTES, { [INNER_MPLS_AT] = UINT8_MAX } };

	open_table();
	add_rule(matcher(table, MLXK_MATCH_MISC2, &label), &label, NULL,
		 mlx5dv_dr_action_create_drop());
	expect_drop();
}

/* Firmware cannot know that an STE names these. */
static void destroyed_tir(void)
{
	open_table();
	add_rule(matcher(table, 0, &everything), &everything, NULL,
		 mlx5dv_dr_action_create_dest_devx_tir(tir->handle));
	CHECK(!mlx5dv_devx_obj_destroy(tir->handle));
	expect_drop();
}

static void destroyed_counter(void)
{
	struct object *count =
		create(new_command(MLXK_CMD_ALLOC_FLOW_COUNTER, MLXK_SIZE(alloc_flow_counter_in)));

	open_table();
	add_rule(matcher(table, 0, &everything), &everything,
		 mlx5dv_dr_action_create_flow_counter(count->handle, 0),
		 mlx5dv_dr_action_create_dest_devx_tir(tir->handle));
	CHECK(!mlx5dv_devx_obj_destroy(count->handle));
	expect_drop();
}

/* rdma-core refuses a jump back, but not one in an array of destinations. */
static void circle(void)
{
	struct mlx5dv_dr_action_dest_attr back = { .type = MLX5DV_DR_ACTION_DEST },
					  *both[] = { &back, &back };

	open_table();
	back.dest = mlx5dv_dr_action_create_dest_table(table);
	add_rule(matcher(table, 0, &everything), &everything, NULL,
		 mlx5dv_dr_action_create_dest_array(domain, 2, both));
	expect_drop();
}

const struct test_case ste_cases[] = {
	{ "good/ste/parked", rules_while_parked },
	{ "good/ste/counter", counter_in_a_bulk },
	{ "good/ste/no-rights", no_rights },
	{ "good/ste/not-offered", not_offered },
	{ "rule/ste-format", inner_mpls },
	{ "rule/ste-target/tir", destroyed_tir },
	{ "rule/ste-target/counter", destroyed_counter },
	{ "rule/ste-loop", circle },
	{ 0 },
};
