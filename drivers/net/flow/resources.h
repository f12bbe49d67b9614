/* SPDX-License-Identifier: BSD-3-Clause */
/* What a port's rules and backends share: RSS contexts, counters and deferred destroy. */
#ifndef MLXK_NET_FLOW_RESOURCES_H
#define MLXK_NET_FLOW_RESOURCES_H

#include <rte_tailq.h>

#include "drivers/net/flow/match.h"
#include "drivers/net/port.h"

#define MLXK_RSS_TYPES                                                                 \
	(RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_ESP |        \
	 RTE_ETH_RSS_L3_SRC_ONLY | RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_SRC_ONLY | \
	 RTE_ETH_RSS_L4_DST_ONLY)

/* The narrowest come first. */
enum mlxk_packet_kind {
	MLXK_PACKET_TCP4,
	MLXK_PACKET_UDP4,
	MLXK_PACKET_ESP4,
	MLXK_PACKET_TCP6,
	MLXK_PACKET_UDP6,
	MLXK_PACKET_ESP6,
	MLXK_PACKET_IPV4,
	MLXK_PACKET_IPV6,
	MLXK_PACKET_ANY,
	MLXK_PACKET_KINDS,
};

/* It has no padding, so it can be compared as bytes. */
struct mlxk_rss {
	uint64_t types;
	struct mlxk_devx_hash hash; /* Without l3, l4 and fields, which follow from the types. */
	uint16_t count;
	uint16_t queues[MLXK_RQT_MAX_SIZE];
};

/*
 * An RQT, and the TIRs that hash over it. A TIR's rx_hash_field_select names one L3 and one L4
 * protocol, so there is a TIR for each kind of packet, and a rule takes an entry for each.
 */
struct mlxk_rss_context {
	struct mlxk_rss rss;
	bool all_kinds; /* Even those that are hashed alike, so that the types can change. */
	uint32_t users;
	struct mlxk_devx_object rqt;
	struct mlxk_devx_object tirs[MLXK_PACKET_KINDS];
};

struct mlxk_counter {
	struct mlxk_devx_object object;
	struct mlxk_devx_flow_count at_reset;
};

/* Something to destroy: one of the three. */
struct mlxk_deferred {
	struct mlxk_devx_object object;
	struct ibv_flow *flow;
	struct mlx5dv_flow_matcher *matcher;
	TAILQ_ENTRY(mlxk_deferred) link;
};

struct mlxk_resources {
	struct mlxk_port *port;
	void *rss_contexts; /* Those of the flow rules, for tsearch(). */
	TAILQ_HEAD(, mlxk_deferred) deferred;
};

extern const uint8_t mlxk_default_rss_key[MLXK_RSS_KEY_BYTES];

/* A parser's row names the capability that it needs: a bool of struct mlxk_dev_caps. 0: none. */
#define MLXK_CAP(member) (offsetof(struct mlxk_dev_caps, member) + 1)

static inline bool mlxk_has_cap(const struct mlxk_dev_caps *caps, unsigned int cap)
{
	return !cap || ((const bool *)caps)[cap - 1];
}

static inline uint16_t mlxk_reta_size(const struct mlxk_port *port)
{
	return RTE_MIN(RTE_BIT32(port->caps.eth.log_max_rqt_size), (uint32_t)MLXK_RQT_MAX_SIZE);
}

void mlxk_resources_init(struct mlxk_resources *resources, struct mlxk_port *port);
/* What is still deferred is left to the kernel, which destroys it when the device is closed. */
void mlxk_resources_fini(struct mlxk_resources *resources);

/*
 * If the adapter refuses to destroy an object, its destroy is deferred. So is each later one, which
 * may be of an object that the first uses. Undoing therefore never fails. A DevX object is left
 * zeroed, and passed over if it does not exist.
 */
void mlxk_destroy_or_defer(struct mlxk_resources *resources, struct mlxk_devx_object *object);
void mlxk_destroy_or_defer_any(struct mlxk_resources *resources, struct mlxk_deferred item);
/* Tries them again. It fails if any is left. */
int mlxk_destroy_deferred(struct mlxk_resources *resources);

/* Narrows a match to a kind of packet. False if no such packet could match. */
bool mlxk_packet_kind_narrow(enum mlxk_packet_kind kind, uint32_t side, struct mlxk_match *match);
enum mlxk_rank mlxk_packet_kind_rank(enum mlxk_packet_kind kind);

/* As on the stock PMD, a rule on IP with an L4 type hashes its other packets by their addresses. */
uint64_t mlxk_rss_implied_types(uint64_t types, uint16_t ethertype);

/* Whether the kind takes an entry of its own. If not, that of a wider kind serves it. */
bool mlxk_rss_context_tells_apart(const struct mlxk_rss_context *context,
				  enum mlxk_packet_kind kind);

/* Flow rules with equal settings share one context. */
int mlxk_rss_context_get(struct mlxk_resources *resources, const struct mlxk_rss *rss,
			 struct mlxk_rss_context **result);
void mlxk_rss_context_put(struct mlxk_resources *resources, struct mlxk_rss_context *context);

/* Creates the kind's TIR, if it is missing. It lasts until close. The port must be started. */
int mlxk_rss_context_open(const struct mlxk_port *port, struct mlxk_rss_context *context,
			  enum mlxk_packet_kind kind);
void mlxk_rss_context_close(struct mlxk_resources *resources, struct mlxk_rss_context *context);

/* Change a context with `all_kinds` in place, and lose no frame. A failure changes nothing. */
int mlxk_rss_context_set_hash(struct mlxk_rss_context *context, const struct mlxk_rss *rss);
int mlxk_rss_context_set_queues(const struct mlxk_port *port, struct mlxk_rss_context *context,
				const struct mlxk_rss *rss);

#endif
