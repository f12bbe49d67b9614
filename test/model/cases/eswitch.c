/* SPDX-License-Identifier: BSD-3-Clause */
/* What the stock driver leaves out of an e-switch with two VFs: firmware's FDB, and verbs. */
#include <errno.h>
#include <stdlib.h>

#include "sim/layout/layout.h"
#include "test/model/cases/rig.h"

/* The model's ports. */
enum {
	WIRE,
	VF0,
	VF1,
	PORTS
};

#define BIT(port) (1u << (port))
#define MISC(match, field, value)                                                               \
	MLXK_SET(fte_match_set_misc, MLXK_ADDR(fte_match_param, match, misc_parameters), field, \
		 value)

static const uint16_t vports[PORTS] = { SIM_VPORT_UPLINK, SIM_VPORT_FIRST_VF,
					SIM_VPORT_FIRST_VF + 1 };
static struct mlx5dv_port infos[PORTS];
static unsigned int verbs_ports[PORTS];

static void find_ports(void)
{
	struct ibv_device_attr_ex device;
	struct mlx5dv_port info;

	CHECK(!ibv_query_device_ex(rig.context, NULL, &device));
	for (unsigned int number = 1; number <= device.phys_port_cnt_ex; number++) {
		int err = mlx5dv_query_port(rig.context, number, &info);

		CHECK(!err || err == EOPNOTSUPP);
		for (int port = 0; !err && port < PORTS; port++) {
			if (info.vport == vports[port]) {
				infos[port] = info;
				verbs_ports[port] = number;
			}
		}
	}
	for (int port = 0; port < PORTS; port++)
		CHECK(verbs_ports[port] && !mlxk_sim_route(port, MLXK_SIM_COLLECT));
}

/* The ports on which a frame has left, each at most once. */
static unsigned int exits(void)
{
	uint8_t frame[BUFFER_BYTES];
	unsigned int found = 0;

	for (int port = 0; port < PORTS; port++) {
		found |= mlxk_sim_collect(port, frame, sizeof(frame)) ? BIT(port) : 0;
		CHECK(!mlxk_sim_collect(port, frame, sizeof(frame)));
	}
	return found;
}

static unsigned int exits_from(int port)
{
	CHECK(!mlxk_sim_inject(port, rig.memory, FRAME_BYTES));
	step();
	return exits();
}

static void ports(void)
{
	find_ports();
	CHECK(!(infos[WIRE].flags & MLX5DV_QUERY_PORT_VPORT_VHCA_ID));
	CHECK(infos[VF0].vport_vhca_id != infos[VF1].vport_vhca_id);
	for (int port = 0; port < PORTS; port++) {
		const struct mlx5dv_port *info = &infos[port];

		CHECK(info->flags & MLX5DV_QUERY_PORT_VPORT_REG_C0 &&
		      info->reg_c0.mask == 0xffff0000);
		CHECK(info->reg_c0.value != infos[(port + 1) % PORTS].reg_c0.value);
		CHECK(info->vport_steering_icm_rx != info->vport_steering_icm_tx);
		printf("%u %#x\n", verbs_ports[port], info->reg_c0.value);
	}
}

/* A driver that ignores switchdev mode takes its VFs' frames, and its own come back to it. */
static void unscoped_devx(void)
{
	struct object *sq = new_sq(), *rq = new_rq();

	find_ports();
	post_buffers(rq, 2);
	CHECK(!exits_from(VF0) && poll_cq(rq->cq));
	post(sq, write_send(sq));
	CHECK(!exits() && poll_cq(rq->cq));
}

static struct object *table_command(void)
{
	struct object *table =
		new_command(MLXK_CMD_CREATE_FLOW_TABLE, MLXK_SIZE(create_flow_table_in));
	uint8_t *context = MLXK_ADDR(create_flow_table_in, table->in, flow_table_context);

	MLXK_SET(create_flow_table_in, table->in, table_type, MLXK_FLOW_TABLE_FDB);
	MLXK_SET(flow_table_context, context, level, 1);
	MLXK_SET(flow_table_context, context, log_size, 3);
	return table;
}

/* An entry for frames from a vport and SQ, with a group of its own. */
static struct object *entry_command(const struct object *table, uint32_t index, uint16_t from,
				    uint32_t sqn)
{
	struct object *group =
		new_command(MLXK_CMD_CREATE_FLOW_GROUP, MLXK_SIZE(create_flow_group_in));
	struct object *entry = new_command(MLXK_CMD_SET_FLOW_TABLE_ENTRY, MLXK_SIZE(set_fte_in));
	uint8_t *mask = MLXK_ADDR(create_flow_group_in, group->in, match_criteria);
	uint8_t *context = entry->context = MLXK_ADDR(set_fte_in, entry->in, flow_context);
	uint8_t *value = MLXK_ADDR(flow_context, context, match_value);

	MLXK_SET(create_flow_group_in, group->in, table_type, MLXK_FLOW_TABLE_FDB);
	MLXK_SET(create_flow_group_in, group->in, table_id, table->id);
	MLXK_SET(create_flow_group_in, group->in, start_flow_index, index);
	MLXK_SET(create_flow_group_in, group->in, end_flow_index, index);
	MLXK_SET(create_flow_group_in, group->in, match_criteria_enable, MLXK_MATCH_MISC);
	MISC(mask, source_port, UINT16_MAX);
	MISC(mask, source_sqn, UINT32_MAX);
	MLXK_SET(set_fte_in, entry->in, table_type, MLXK_FLOW_TABLE_FDB);
	MLXK_SET(set_fte_in, entry->in, table_id, table->id);
	MLXK_SET(set_fte_in, entry->in, flow_index, index);
	MLXK_SET(flow_context, context, group_id, create(group)->id);
	MLXK_SET(flow_context, context, action, MLXK_FLOW_FORWARD);
	MISC(value, source_port, from);
	MISC(value, source_sqn, sqn);
	return entry;
}

static struct object *lead(struct object *entry, unsigned int type, uint32_t id)
{
	uint8_t *element = entry->in + entry->in_size;

	entry->in_size += MLXK_SIZE(dest_format_struct);
	MLXK_SET(flow_context, entry->context, destination_list_size,
		 MLXK_GET(flow_context, entry->context, destination_list_size) + 1);
	MLXK_SET(dest_format_struct, element, destination_type, type);
	MLXK_SET(dest_format_struct, element, destination_id, id);
	return entry;
}

static struct object *lead_to(struct object *entry, uint16_t vport)
{
	return lead(entry, MLXK_DESTINATION_VPORT, vport);
}

/* One rule for all frames. Returns NULL with errno if it is refused. */
static struct ibv_flow *fdb_root_rule(struct mlx5dv_flow_action_attr action)
{
	struct mlx5dv_flow_match_parameters *match = calloc(1, sizeof(*match) + MATCH_BYTES);
	struct mlx5dv_flow_matcher_attr attr = { .match_mask = match,
						 .comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE,
						 .ft_type = MLX5DV_FLOW_TABLE_TYPE_FDB };
	struct mlx5dv_flow_matcher *matcher;

	CHECK(match);
	match->match_sz = MATCH_BYTES;
	matcher = mlx5dv_create_flow_matcher(rig.context, &attr);
	return matcher ? mlx5dv_create_flow(matcher, match, 1, &action) : NULL;
}

static struct ibv_flow *jump_to(const struct object *to)
{
	return fdb_root_rule((struct mlx5dv_flow_action_attr){ .type = MLX5DV_FLOW_ACTION_DEST_DEVX,
							       .obj = to->handle });
}

static void firmware_fdb(void)
{
	struct object *sq = new_sq(), *other_sq = new_sq(), *table = create(table_command());
	struct ibv_flow *jump;

	find_ports();
	CHECK((jump = jump_to(table)));
	/* A table's own miss is not the slow path. */
	CHECK(exits_from(VF0) == BIT(WIRE) && !exits_from(WIRE) && counter("fdb_dropped") == 1);

	create(lead_to(lead_to(entry_command(table, 0, vports[WIRE], 0), vports[VF0]),
		       vports[VF1]));
	create(lead(lead_to(entry_command(table, 1, vports[VF0], 0), vports[VF1]),
		    SIM_IFC_FLOW_DESTINATION_TYPE_UPLINK, 0));
	create(lead_to(entry_command(table, 2, vports[VF1], 0), SIM_VPORT_PF));
	create(lead_to(entry_command(table, 3, SIM_VPORT_PF, sq->id), vports[VF1]));
	CHECK(exits_from(WIRE) == (BIT(VF0) | BIT(VF1)));
	CHECK(exits_from(VF0) == (BIT(VF1) | BIT(WIRE)));
	CHECK(!exits_from(VF1) && counter("rx_unclaimed") == 1);
	post(sq, write_send(sq));
	CHECK(exits() == BIT(VF1));
	post(other_sq, write_send(other_sq));
	CHECK(exits() == BIT(WIRE));

	CHECK(!ibv_destroy_flow(jump) && !exits_from(VF0) && counter("rx_unclaimed") == 2);
	CHECK(fdb_root_rule((struct mlx5dv_flow_action_attr){ .type = MLX5DV_FLOW_ACTION_DROP }));
	CHECK(!exits_from(VF0) && counter("rx_unclaimed") == 2 && counter("fdb_dropped") == 2);
}

static void other_functions(void)
{
	uint8_t in[MLXK_SIZE(query_vport_counter_in)] = { 0 },
		out[MLXK_SIZE(query_vport_counter_out)];
	const uint8_t *sent = MLXK_ADDR(query_vport_counter_out, out, transmitted_eth_unicast);

	new_sq();
	find_ports();
	CHECK(!exits_from(VF1));
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_VPORT_COUNTER);
	MLXK_SET(query_vport_counter_in, in, other_vport, 1);
	for (int port = VF0; port <= VF1; port++) {
		MLXK_SET(query_vport_counter_in, in, vport_number, vports[port]);
		CHECK(!try_command(NULL, in, sizeof(in), out, sizeof(out)));
		CHECK(MLXK_GET(traffic_counter, sent, packets) == (port == VF1));
	}
}

static void use_verbs_port(int port)
{
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RAW_PACKET, .cap = { 4, 4, 1, 1, 0 } };
	struct ibv_sge buffer = { (uintptr_t)rig.memory + PAGE, BUFFER_BYTES, rig.mr->lkey };
	struct ibv_sge frame = { (uintptr_t)rig.memory, FRAME_BYTES, rig.mr->lkey };
	struct ibv_send_wr send = { .sg_list = &frame, .num_sge = 1, .opcode = IBV_WR_SEND };
	struct ibv_recv_wr receive = { .sg_list = &buffer, .num_sge = 1 }, *bad_receive;
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = verbs_ports[port] };
	struct ibv_flow_attr all = { .size = sizeof(all), .port = verbs_ports[port] };
	struct ibv_send_wr *bad_send;
	struct ibv_flow *flow;
	struct ibv_wc done;
	struct ibv_qp *qp;

	CHECK((init.send_cq = init.recv_cq = ibv_create_cq(rig.context, 16, NULL, NULL, 0)));
	CHECK((qp = ibv_create_qp(rig.pd, &init)));
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT));
	for (attr.qp_state = IBV_QPS_RTR; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
	CHECK((flow = ibv_create_flow(qp, &all)) && !ibv_post_recv(qp, &receive, &bad_receive));
	for (int from = 0; from < PORTS; from++)
		CHECK(!exits_from(from) && ibv_poll_cq(init.recv_cq, 1, &done) == (from == port));
	CHECK(!ibv_post_send(qp, &send, &bad_send));
	step();
	CHECK(exits() == BIT(port));
	CHECK(!ibv_destroy_flow(flow) && !ibv_destroy_qp(qp));
	CHECK(!mlxk_sim_objects(0, "root_rule", NULL, 0));
}

static void scoped_verbs(void)
{
	find_ports();
	for (int port = 0; port < PORTS; port++)
		use_verbs_port(port);
}

static void bad_destinations(void)
{
	struct object *table = create(table_command()), *tir = create(tir_command(new_rq()));
	struct object *tis = new_command(MLXK_CMD_CREATE_TIS, MLXK_SIZE(create_tis_in));

	CHECK(try_create(lead_to(entry_command(table, 0, 1, 0), vports[VF1] + 1)) ==
	      MLXK_STATUS_BAD_PARAMETER);
	CHECK(try_create(lead(entry_command(table, 1, 1, 0), MLXK_DESTINATION_TIR, tir->id)) ==
	      MLXK_STATUS_BAD_PARAMETER);
	CHECK(!jump_to(tir) && errno == EINVAL);
	CHECK(!fdb_root_rule((struct mlx5dv_flow_action_attr){
		      .type = MLX5DV_FLOW_ACTION_DEFAULT_MISS }) &&
	      errno == EINVAL);
	CHECK(!root_rule(NULL, NULL, 0, table, 0) && errno == EINVAL);

	memcpy(tis->in, rig.tis->in, tis->in_size);
	MLXK_SET(tisc, MLXK_ADDR(create_tis_in, tis->in, ctx), lag_tx_port_affinity, 1);
	CHECK(try_create(tis) == MLXK_STATUS_BAD_PARAMETER);
}

static void legacy_mode(void)
{
	CHECK(try_create(table_command()) == MLXK_STATUS_BAD_PARAMETER);
	CHECK(!fdb_root_rule((struct mlx5dv_flow_action_attr){ .type = MLX5DV_FLOW_ACTION_DROP }) &&
	      errno == EINVAL);
}

const struct test_case eswitch_cases[] = {
	{ "good/eswitch/ports", ports },
	{ "good/eswitch/unscoped-devx", unscoped_devx },
	{ "good/eswitch/firmware-fdb", firmware_fdb },
	{ "good/eswitch/other-functions", other_functions },
	{ "good/eswitch/scoped-verbs", scoped_verbs },
	{ "good/eswitch/scoped-verbs-without-metadata", scoped_verbs },
	{ "answer/eswitch/bad-destinations", bad_destinations },
	{ "answer/no-fdb", legacy_mode },
	{ 0 },
};
