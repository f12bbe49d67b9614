/* SPDX-License-Identifier: BSD-3-Clause */
/* What a port's rules and backends share: RSS contexts, counters and deferred destroy. */
#ifndef MLXK_NET_FLOW_RESOURCES_H
#define MLXK_NET_FLOW_RESOURCES_H

#include <rte_flow.h>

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

/* It has no padding up to `symmetric`, so that part can be compared as bytes. */
struct mlxk_rss {
	uint64_t types;
	uint8_t rss_key[MLXK_RSS_KEY_BYTES];
	uint16_t count;
	bool tunnel; /* Completions describe the packet inside a tunnel, not the frame around it. */
	bool inner;
	bool symmetric;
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

struct mlxk_resources {
	struct mlxk_port *port;
	void *rss_contexts; /* Those of the flow rules, for tsearch(). */
	STAILQ_HEAD(, mlxk_deferred) deferred;
};

extern const uint8_t mlxk_default_rss_key[MLXK_RSS_KEY_BYTES];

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
void mlxk_destroy_or_defer_handle(struct mlxk_resources *resources,
				  int (*destroy)(const struct mlxk_device *dev, void *handle),
				  void *handle);
/* Tries them again. It fails if any is left. */
int mlxk_destroy_deferred(struct mlxk_resources *resources);

/* Narrows a match to a kind of packet. False if no such packet could match. */
bool mlxk_packet_kind_narrow(enum mlxk_packet_kind kind, uint32_t side, struct mlxk_match *match);
enum mlxk_rank mlxk_packet_kind_rank(enum mlxk_packet_kind kind);

/* Whether the kind takes an entry of its own. If not, that of a wider kind serves it. */
bool mlxk_rss_context_tells_apart(const struct mlxk_rss_context *context,
				  enum mlxk_packet_kind kind);

/* Flow rules with equal settings share one context. */
int mlxk_rss_context_get(struct mlxk_resources *resources, const struct mlxk_rss *rss,
			 struct mlxk_rss_context **result);
void mlxk_rss_context_put(struct mlxk_resources *resources, struct mlxk_rss_context *context);

/* Creates the kind's TIR, if it is missing. It lasts until close. The port must be started. */
int mlxk_rss_context_open(struct mlxk_resources *resources, struct mlxk_rss_context *context,
			  enum mlxk_packet_kind kind);
void mlxk_rss_context_close(struct mlxk_resources *resources, struct mlxk_rss_context *context);

/* Change a context with `all_kinds` in place, and lose no frame. A failure changes nothing. */
int mlxk_rss_context_set_hash(struct mlxk_rss_context *context, const struct mlxk_rss *rss);
int mlxk_rss_context_set_queues(const struct mlxk_port *port, struct mlxk_rss_context *context,
				const struct mlxk_rss *rss);

int mlxk_counter_create(struct mlxk_resources *resources, struct mlxk_counter **result);
void mlxk_counter_destroy(struct mlxk_resources *resources, struct mlxk_counter *counter);
int mlxk_counter_query(struct mlxk_counter *counter, struct rte_flow_query_count *result);

#endif
