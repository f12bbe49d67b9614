/* SPDX-License-Identifier: BSD-3-Clause */
/* A lap creates LAP rules and destroys them, in a table that keeps as many others. */
#include "app/bench/flow.h"

#include <mlxk/sim.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_flow.h>
#include <valgrind/callgrind.h>

#include "app/common/pool.h"

#define COUNTED_LAPS 2
#define DESCRIPTORS 64
#define QUEUES 2
#define RULE_QUEUE 1
#define SERVER RTE_IPV4(192, 0, 2, 1)
#define SERVER_PORT 53
#define CLIENTS RTE_IPV4(10, 0, 0, 0)
#define TRANSLATED RTE_IPV4(172, 16, 0, 0)
#define FIRST_PORT 10000
#define FRAME_BYTES 60

enum phase {
	CREATE,
	DESTROY
};

static const struct flow_settings *settings;
static struct rte_mempool *pool;
static uint16_t port_ids[SIDES];
static struct rte_flow *flows[LAP], *lasting[SIDES][LAP];

struct rte_flow *measured_insert(uint16_t port, const struct rte_flow_attr *attr,
				 const struct rte_flow_item *pattern,
				 const struct rte_flow_action *actions,
				 struct rte_flow_error *error);
int measured_delete(uint16_t port, struct rte_flow *flow, struct rte_flow_error *error);

/* The barriers prevent tail calls, after which callgrind would see the driver called by the lap. */
__rte_noinline struct rte_flow *measured_insert(uint16_t port, const struct rte_flow_attr *attr,
						const struct rte_flow_item *pattern,
						const struct rte_flow_action *actions,
						struct rte_flow_error *error)
{
	struct rte_flow *flow = rte_flow_create(port, attr, pattern, actions, error);

	rte_compiler_barrier();
	return flow;
}

__rte_noinline int measured_delete(uint16_t port, struct rte_flow *flow,
				   struct rte_flow_error *error)
{
	int err = rte_flow_destroy(port, flow, error);

	rte_compiler_barrier();
	return err;
}

static int refused(enum side side, const struct rte_flow_error *error)
{
	return cli_fail(-EIO, "%s: a rule failed: %s", side_names[side],
			error->message ? error->message : rte_strerror(rte_errno));
}

static int create(enum side side, uint32_t number, struct rte_flow **flow)
{
	const struct rte_flow_item_ipv4 ip = { .hdr.src_addr = rte_cpu_to_be_32(CLIENTS + number),
					       .hdr.dst_addr = RTE_BE32(SERVER) };
	const struct rte_flow_item_udp udp = { .hdr.src_port =
						       rte_cpu_to_be_16(FIRST_PORT + number),
					       .hdr.dst_port = RTE_BE16(SERVER_PORT) };
	const struct rte_flow_item pattern[] = {
		{ .type = RTE_FLOW_ITEM_TYPE_ETH },
		{ .type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &rte_flow_item_ipv4_mask },
		{ .type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &rte_flow_item_udp_mask },
		{ .type = RTE_FLOW_ITEM_TYPE_END },
	};
	const struct rte_flow_action_set_ipv4 address = { rte_cpu_to_be_32(TRANSLATED + number) };
	const struct rte_flow_action_set_tp port = { rte_cpu_to_be_16(number) };
	const struct rte_flow_action actions[] = {
		{ RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC, &address },
		{ RTE_FLOW_ACTION_TYPE_SET_TP_SRC, &port },
		{ RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){ RULE_QUEUE } },
		{ RTE_FLOW_ACTION_TYPE_END, NULL },
	};
	const struct rte_flow_attr attr = { .group = settings->group, .ingress = 1 };
	struct rte_flow_error error = { 0 };

	*flow = measured_insert(port_ids[side], &attr, pattern,
				settings->rewrite ? actions : actions + 2, &error);
	return *flow ? 0 : refused(side, &error);
}

/* The adapter is stepped after each call, so that rdma-core seldom polls for it in a loop. */
static int run_phase(enum side side, enum phase phase)
{
	struct rte_flow_error error = { 0 };
	int err = 0;

	for (uint32_t number = 0; !err && number < LAP; number++) {
		if (phase == CREATE)
			err = create(side, number, &flows[number]);
		else if (measured_delete(port_ids[side], flows[number], &error))
			err = refused(side, &error);
		mlxk_sim_step();
	}
	return err;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES] __rte_unused)
{
	int err = run_phase(side, CREATE);

	return err ? err : run_phase(side, DESTROY);
}

static void build_frame(uint8_t frame[FRAME_BYTES], uint32_t source, uint16_t source_port)
{
	struct rte_ether_hdr ether = { .dst_addr.addr_bytes = { 6 },
				       .ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4) };
	struct rte_ipv4_hdr ip = { .version_ihl = RTE_IPV4_VHL_DEF,
				   .total_length = RTE_BE16(FRAME_BYTES - sizeof(ether)),
				   .time_to_live = 64,
				   .next_proto_id = IPPROTO_UDP,
				   .src_addr = rte_cpu_to_be_32(source),
				   .dst_addr = RTE_BE32(SERVER) };
	struct rte_udp_hdr udp = { rte_cpu_to_be_16(source_port), RTE_BE16(SERVER_PORT),
				   RTE_BE16(FRAME_BYTES - sizeof(ether) - sizeof(ip)), 0 };

	ip.hdr_checksum = rte_ipv4_cksum(&ip);
	memset(frame, 0, FRAME_BYTES);
	memcpy(frame, &ether, sizeof(ether));
	memcpy(frame + sizeof(ether), &ip, sizeof(ip));
	memcpy(frame + sizeof(ether) + sizeof(ip), &udp, sizeof(udp));
}

/* Each connection's frame arrives if its rule exists, and only then. */
static int check_frames(enum side side, bool exist)
{
	for (uint32_t number = 0; number < LAP; number++) {
		struct rte_mbuf *mbufs[DESCRIPTORS / 2];
		uint8_t frame[FRAME_BYTES];
		uint16_t count;
		bool good;

		build_frame(frame, CLIENTS + number, FIRST_PORT + number);
		mlxk_sim_inject(side, frame, sizeof(frame));
		mlxk_sim_step();
		count = rte_eth_rx_burst(port_ids[side], RULE_QUEUE, mbufs, RTE_DIM(mbufs));
		if (settings->rewrite)
			build_frame(frame, TRANSLATED + number, number);
		good = count == exist && (!count || !memcmp(rte_pktmbuf_mtod(mbufs[0], void *),
							    frame, sizeof(frame)));
		rte_pktmbuf_free_bulk(mbufs, count);
		if (!good)
			return cli_fail(-EIO, "%s: rule %u does not do as it should",
					side_names[side], number);
	}
	return 0;
}

static int verify_lap(enum side side)
{
	int err = 0;

	for (enum phase phase = CREATE; !err && phase <= DESTROY; phase++) {
		err = run_phase(side, phase);
		if (!err)
			err = check_frames(side, phase == CREATE);
	}
	return err;
}

static json_t *figures_of(uint64_t all, uint64_t own)
{
	return json_pack("{sf sf}", "instructions", (double)all / (COUNTED_LAPS * LAP),
			 "own_instructions", (double)own / (COUNTED_LAPS * LAP));
}

static int count_instructions(enum side side, json_t *figures)
{
	struct flow_cost costs[PHASES] = { 0 };
	int err = 0;

	for (unsigned int i = 0; !err && i < COUNTED_LAPS * PHASES; i++) {
		CALLGRIND_ZERO_STATS;
		err = run_phase(side, i % PHASES);
		if (!err)
			err = flow_cost_add(flow_workload.phases[i % PHASES], &costs[i % PHASES]);
	}
	for (enum phase phase = CREATE; phase <= DESTROY; phase++)
		json_object_set_new(figures, flow_workload.phases[phase],
				    figures_of(costs[phase].all, costs[phase].own));
	json_object_set_new(figures, "total",
			    figures_of(costs[CREATE].all + costs[DESTROY].all,
				       costs[CREATE].own + costs[DESTROY].own));
	return err;
}

static int add_lasting_rules(enum side side)
{
	const struct rte_flow_item pattern[] = { { .type = RTE_FLOW_ITEM_TYPE_ETH },
						 { .type = RTE_FLOW_ITEM_TYPE_IPV4 },
						 { .type = RTE_FLOW_ITEM_TYPE_END } };
	const struct rte_flow_action jump[] = {
		{ RTE_FLOW_ACTION_TYPE_JUMP, &(struct rte_flow_action_jump){ settings->group } },
		{ RTE_FLOW_ACTION_TYPE_END, NULL },
	};
	struct rte_flow_error error = { 0 };
	int err = 0;

	if (settings->group &&
	    !rte_flow_create(port_ids[side], &(struct rte_flow_attr){ .ingress = 1 }, pattern, jump,
			     &error))
		return refused(side, &error);
	for (uint32_t number = LAP; !err && number < 2 * LAP; number++) {
		err = create(side, number, &lasting[side][number - LAP]);
		mlxk_sim_step();
	}
	return err;
}

static int open_side(enum side side)
{
	struct rte_eth_dev_info info;
	uint16_t *port = &port_ids[side];
	int err;

	if (rte_eth_dev_get_port_by_name(side_addresses[side], port) ||
	    rte_eth_dev_info_get(*port, &info))
		return cli_fail(-ENODEV, "no driver took %s", side_addresses[side]);
	err = bench_check_driver(side, info.driver_name);
	if (err)
		return err;
	/* The stock driver of DPDK 25.11 does not start without a Tx queue. */
	err = rte_eth_dev_configure(*port, QUEUES, 1, &(struct rte_eth_conf){ 0 });
	if (!err)
		err = rte_eth_tx_queue_setup(*port, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL);
	for (uint16_t queue = 0; !err && queue < QUEUES; queue++)
		err = rte_eth_rx_queue_setup(*port, queue, DESCRIPTORS, SOCKET_ID_ANY, NULL, pool);
	if (!err)
		err = rte_eth_dev_start(*port);
	if (err)
		return cli_fail(err, "%s cannot run this scenario: %s", info.driver_name,
				rte_strerror(-err));
	return add_lasting_rules(side);
}

static int open_ports(const void *given)
{
	int err =
		pool_create(2 * SIDES * QUEUES * DESCRIPTORS, 0, RTE_MBUF_DEFAULT_BUF_SIZE, &pool);

	settings = given;
	for (enum side side = 0; !err && side < SIDES; side++)
		err = open_side(side);
	return err;
}

static void close_ports(void)
{
	uint16_t port;

	mlxk_sim_park();
	/* In a flush, rdma-core would spin while the adapter's thread waits for the CPU. */
	for (enum side side = 0; side < SIDES; side++) {
		for (uint32_t number = 0; number < LAP && lasting[side][number]; number++) {
			rte_flow_destroy(port_ids[side], lasting[side][number],
					 &(struct rte_flow_error){ 0 });
			mlxk_sim_step();
		}
	}
	mlxk_sim_resume();
	RTE_ETH_FOREACH_DEV (port) {
		rte_flow_flush(port, &(struct rte_flow_error){ 0 });
		rte_eth_dev_stop(port);
		rte_eth_dev_close(port);
	}
	rte_mempool_free(pool);
}

static json_t *describe(enum side side)
{
	struct rte_eth_dev_info info;

	if (rte_eth_dev_info_get(port_ids[side], &info))
		info.driver_name = "unknown";
	return json_pack("{ss si}", "driver", info.driver_name, "icm_blocks",
			 mlxk_sim_objects(side, "sw_icm", NULL, 0));
}

const struct workload flow_workload = {
	.unit = "rule",
	.phases = { "insert", "delete" },
	.needs_sw_steering = true,
	.open = open_ports,
	.lap = run_lap,
	.verify = verify_lap,
	.count = count_instructions,
	.describe = describe,
	.close = close_ports,
};
