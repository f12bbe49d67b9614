/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A random walk over the control API, with traffic and faults. It keeps its own record of the
 * port, and predicts from that the result of each call and the fate of each frame.
 *
 * The walk is a series of cycles, each from probe to removal. A cycle depends only on its seed.
 */
#ifndef MLXK_TEST_STRESS_WALK_WALK_H
#define MLXK_TEST_STRESS_WALK_WALK_H

#include "test/driver/flow/rig.h"
#include "test/support/random.h"

#define WALK_QUEUES 4
#define WALK_VLANS 3
#define WALK_RETA_SIZE 512
#define WALK_MAX_DESCRIPTORS 512
/* Full Rx queues, Tx queues that are full of what was received, and what is held. */
#define WALK_MBUFS (3 * WALK_QUEUES * WALK_MAX_DESCRIPTORS)
#define WALK_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

/* What the report counts. Each frame ends in one of the RX_ or TX_ rows. */
enum walk_count {
#define COUNT(name, text) WALK_##name,
#include "test/stress/walk/counts.def"
#undef COUNT
	WALK_COUNTS
};

struct walk_queue {
	bool set_up, deferred, started;
	bool failed; /* On the adapter, and the driver has yet to see it. */
};

struct walk_rx_queue {
	struct walk_queue state;
	struct rte_mempool *pool;
	bool own_strip; /* VLAN strip was set on the queue itself, not only on the port. */
	bool strips;
};

/* The expected state of the port. It is zeroed for each cycle. */
struct walk {
	uint64_t random;
	struct test_port port;
	struct rte_eth_conf conf;
	uint16_t mtu, mtu_at_start;
	uint16_t rx_count, tx_count;
	struct walk_rx_queue rx[WALK_QUEUES];
	struct walk_queue tx[WALK_QUEUES];
	bool configured, started;
	bool down, unplugged, stalled;
	bool dead; /* The adapter has gone, so any call may fail. */
	bool struck; /* The last call met its fault. */
	bool hides_objects; /* A destroy may have failed for good, and lost a handle. */
	bool counts_missed;
	bool has_rates; /* rdma-core does not tell when it fails to free one. */
	struct rte_eth_stats stats;
};

extern struct walk walk;
extern uint64_t walk_counts[WALK_COUNTS];

#define PICK(low, high) test_random_in(&walk.random, low, high)
#define ONE_IN(n) (PICK(1, n) == 1)
#define ONE_OF(...)                                         \
	({                                                  \
		const uint64_t choices[] = { __VA_ARGS__ }; \
		choices[PICK(0, RTE_DIM(choices) - 1)];     \
	})

/* From 1 to 2^log, and more often small. */
static inline uint32_t walk_amount(unsigned int log)
{
	return PICK(1, RTE_BIT32(PICK(0, log)));
}

static inline bool walk_has_link(void)
{
	return !walk.down && !walk.unplugged;
}

/* Adds a line to the history that a failure prints. */
#define NOTE(format, ...) rte_log(RTE_LOG_ERR, RTE_LOGTYPE_USER1, format "\n", ##__VA_ARGS__)

/* faults.c */

/* Makes a call, perhaps with a fault. A `right` call must succeed unless the fault strikes. */
#define ATTEMPT(right, call) (walk_arm_any(), walk_judge(right, #call, call))
/* Now and then arms a fault of the control path. */
void walk_arm_any(void);
void walk_arm(const char *kind, uint64_t nth);
/* True if the fault has struck. */
bool walk_disarm(void);
/* Disarms, and returns whether the call succeeded. */
bool walk_judge(bool right, const char *call, int result);
void walk_stall(void);
void walk_pull_cable(void);
void walk_kill_adapter(void);

/* lifecycle.c */
void walk_probe(void);
void walk_remove(void);

/* port.c */
void walk_configure(void);
void walk_set_up_rx(void);
void walk_set_up_tx(void);
void walk_start(void);
void walk_stop(void);
/* Takes the next step towards starting a stopped port. */
void walk_mend(void);
/* After a call that has stopped the port. */
void walk_stopped(void);
void walk_toggle_rx(void);
void walk_toggle_tx(void);
void walk_set_mtu(void);
void walk_set_link(void);
void walk_set_rate(void);
void walk_set_threshold(void);
void walk_reset_stats(void);
void walk_check_stats(void);

/* filters.c */
void walk_filters_reset(void);
void walk_rss_reset(void);
void walk_change_address(void);
void walk_change_mode(void);
void walk_change_vlans(void);
void walk_change_rss(void);
struct rte_ether_addr walk_any_address(void);
struct fate walk_filter(const struct test_spec *spec);

/* flows.c */
#define WALK_FIRST_UDP_PORT 5000
#define WALK_UDP_PORTS 4
void walk_flows_reset(void);
bool walk_flows_allow_stalls(void);
void walk_configure_flow_queue(void);
void walk_create_flow(void);
void walk_destroy_flow(void);
void walk_query_flow(void);
/* Whether every rule's queues are below `queues`. */
bool walk_flows_fit(uint16_t queues);
unsigned int walk_flow_count(void);
/* Where the rules, or else the filters, take a frame. The rules count it. */
struct fate walk_steer(const struct test_spec *spec);

/* packets.c */
enum walk_pool {
	WALK_POOL_RX,
	WALK_POOL_RX_SMALL,
	WALK_POOL_TX,
	WALK_POOLS
};
extern struct rte_mempool *walk_pools[WALK_POOLS];
void walk_pools_create(void);
/* Asserts that the walk itself has every mbuf that is out. */
void walk_check_pools(void);
uint32_t walk_sum(const void *bytes, uint32_t length);
uint32_t walk_sum_mbuf(const struct rte_mbuf *packet);
struct test_spec walk_any_frame(void);
/* Keeps a received packet for a while, or frees it. */
void walk_hold(struct rte_mbuf *packet, uint32_t sum);
/* Returns a kept packet, after checking that it is unchanged; NULL if none is kept. */
struct rte_mbuf *walk_take_held(void);
void walk_free_held(void);

/* receive.c */
void walk_arrive(void);
void walk_arrive_damaged(void);
void walk_poll(void);
void walk_starve(void);
void walk_rx_stopped(uint16_t index);

/* send.c */
void walk_send(void);
void walk_fail_send(void);
void walk_clean_up(void);
/* Checks what the adapter has sent since the last call. */
void walk_collect(void);
/* Steps the adapter, and collects. */
void walk_wire(void);
/* After a call in which the driver may have found an error completion. */
void walk_heed_failure(uint16_t queue, unsigned int other_errors);
void walk_tx_stopped(uint16_t queue);

/* classes.c */
void walk_classes_discover(void);
/* Chooses the device classes for this cycle, and returns them as the devarg class=eth... */
const char *walk_classes_choose(void);
void walk_classes_attach(void);
void walk_use_class(void);
void walk_classes_detach(void);

/* memory.c: between two cycles. */
void walk_memory_note(void);
/* `excused`: rdma-core has lost handles. */
void walk_memory_check(bool excused);
void walk_memory_report(void);

#endif
