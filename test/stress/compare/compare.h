/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The comparison: the stock driver has one port of the stepped model and ours the other, and both
 * get the same random calls and frames. A difference fails the seed, unless the step names a row of
 * the manual's "What a program may notice" for it. The step then makes the ports alike again.
 */
#ifndef MLXK_TEST_COMPARE_H
#define MLXK_TEST_COMPARE_H

#include <inttypes.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define QUEUES 4
#define RSS_KEY_BYTES 40
#define FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

enum side {
	STOCK,
	OURS,
	SIDES,
};

enum pool {
	POOL_PLAIN,
	POOL_SMALL,
	POOL_TX,
	POOLS,
};

struct queue {
	bool set_up;
	bool started;
	uint64_t offloads; /* With the port's. */
	uint32_t room; /* Rx: the longest frame that the stock driver's buffers hold. */
	uint16_t depth; /* Rx: how many frames they hold. */
};

/* What both ports have been told. Each seed begins with zeros. */
struct state {
	uint64_t random;
	struct test_port ports[SIDES];
	const char *args;
	struct rte_eth_conf conf;
	uint16_t mtu, rx_count, tx_count;
	struct queue rx[QUEUES], tx[QUEUES];
	bool overflowed; /* Since the reset, a frame was too long for a buffer. */
	bool steered_apart; /* Since the extended statistics' reset, a frame had two fates. */
	bool had_tunnel_rule;
	bool queues_fixed; /* With MPRQ, the stock driver breaks if they or the MTU change later. */
	bool configured, started, isolated, reta_updated;
	struct rte_eth_stats counted; /* What our bursts gave and the wire got, since the reset. */
	bool rx_miscounted, tx_miscounted; /* The stock driver has since met a cause for that. */
	unsigned int vlans; /* A bit for each id in the filter. */
};

extern struct state both;
extern struct rte_mempool *pools[SIDES][POOLS];

#define PICK(low, high) test_random_in(&both.random, low, high)
#define ONE_IN(n) (PICK(1, n) == 1)
#define ONE_OF(...)           \
	(((const uint64_t[]){ \
		__VA_ARGS__ })[PICK(0, RTE_DIM(((const uint64_t[]){ __VA_ARGS__ })) - 1)])
#define SOME_OF(bits) ((bits)&test_random(&both.random))
#define ID(side) (both.ports[side].id)

struct results {
	int of[SIDES];
};

/* Makes a call, which may name `id` and `side`, on each port. */
#define ON_BOTH(call)                                                             \
	({                                                                        \
		struct results results_;                                          \
		for (enum side side = 0; side < SIDES; side++) {                  \
			const uint16_t id __rte_unused = ID(side);                \
			results_.of[side] = (call);                               \
		}                                                                 \
		note("%s: %d, %d", #call, results_.of[STOCK], results_.of[OURS]); \
		results_;                                                         \
	})
/* The same, and the results must agree. True if the call succeeded. */
#define AGREE(call) agree(ON_BOTH(call), #call)
/* A value, which may name `side`, must be the same for both. */
#define SAME(value)                                            \
	do {                                                   \
		uint64_t values_[SIDES];                       \
		for (enum side side = 0; side < SIDES; side++) \
			values_[side] = (value);               \
		same(#value, values_[STOCK], values_[OURS]);   \
	} while (0)

/* compare.c */
__rte_format_printf(1, 2) void note(const char *format, ...);
__rte_format_printf(1, 2) __rte_noreturn void differ(const char *format, ...);
/* The ports differ as the row with that first cell says. It fails if the manual has none. */
void notice(const char *row);
bool agree(struct results results, const char *call);
bool agree_but_for_code(struct results results, const char *call);
void same(const char *what, uint64_t stock, uint64_t ours);
/* True if only ours took the call; the caller then undoes it. */
bool only_we_take(struct results results);

/* port.c */
void step_configure(void);
void step_set_up(void);
void step_start(void);
void step_stop(void);
void step_toggle_queue(void);
void step_mtu(void);
void step_link(void);
void step_pause(void);
void step_tunnel_port(void);

/* filters.c */
struct rte_ether_addr any_address(void);
uint64_t any_rss_types(void);
void filters_begin(void);
void step_mode(void);
void step_address(void);
void step_vlan(void);
void step_hash(void);
void step_reta(void);

/* flows.c */
/* The stock driver's rules on a multicast address come after all others, and after filters. */
bool flows_may_be_misplaced(const struct rte_ether_addr *destination);
void flows_forget(void);
void flows_stopped(void);
void step_rule(void);
void step_destroy(void);
void step_count(void);
void step_isolate(void);

/* queries.c */
void step_info(void);
void step_stats(void);
void step_xstats(void);
void reset_xstats(void);

/* receive.c and send.c */
struct test_spec any_frame(uint32_t longest);
void step_receive(void);
void step_send(void);
/* Lets our queues complete, which a stop would otherwise wait for. */
void finish_sending(void);

#endif
