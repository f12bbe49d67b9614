/* SPDX-License-Identifier: BSD-3-Clause */
/* What the rules and backends of an adapter share: RSS contexts, edits and deferred destroy. */
#ifndef MLXK_NET_FLOW_RESOURCES_H
#define MLXK_NET_FLOW_RESOURCES_H

#include <rte_tailq.h>

#include "drivers/net/flow/hash.h"
#include "drivers/net/flow/match.h"
#include "drivers/net/flow/slab.h"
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
	struct mlxk_hash_node node;
	LIST_ENTRY(mlxk_rss_context) link;
	const struct mlxk_port *port; /* Whose queues they are. */
	struct mlxk_rss rss;
	bool all_kinds; /* Even those that are hashed alike, so that the types can change. */
	bool indirect; /* Its queues can change, so rules with equal settings do not share it. */
	uint32_t users;
	struct mlxk_devx_object rqt;
	struct mlxk_devx_object tirs[MLXK_PACKET_KINDS];
	struct mlx5dv_dr_action *dr_actions[MLXK_PACKET_KINDS]; /* Each is made at first need. */
};

/* One change to a frame. A tunnel's header is a firmware object, so equal ones are shared. */
#define MLXK_MAX_EDIT_BYTES 256

struct mlxk_edit_spec {
	uint8_t type; /* An mlxk_glue_dr_action_type. */
	uint8_t domain_type;
	uint16_t bytes;
	uint32_t zero;
	uint8_t data[MLXK_MAX_EDIT_BYTES]; /* A copy on the heap has only `bytes`. */
};

struct mlxk_edit {
	struct mlxk_hash_node node;
	struct mlx5dv_dr_action *dr_action;
	uint64_t users;
	uint8_t spec[];
};

/* A domain of rdma-core's software steering, whose changes reach the adapter some time later. */
struct mlxk_dr {
	struct mlx5dv_dr_domain *domain;
	struct mlx5dv_dr_table *root;
	struct mlx5dv_dr_action *drop;
	struct mlxk_watchdog *watchdog;
	bool unsynced;
};

enum mlxk_handle_type {
	MLXK_DEVX_OBJECT,
	MLXK_ROOT_FLOW,
	MLXK_ROOT_MATCHER,
	MLXK_DR_RULE,
	MLXK_DR_MATCHER,
	MLXK_DR_ACTION,
	MLXK_DR_ENCAP, /* An action with a firmware object of its own. */
	MLXK_DR_TABLE,
};

/* A port as the FDB knows it. */
struct mlxk_vport {
	const struct mlxk_port *port;
	bool started;
	struct mlx5dv_dr_action *dr_action; /* It leads there, and is made at first need. */
	struct mlxk_entry *entries; /* eswitch.c's. */
};

struct mlxk_resources {
	struct mlxk_port *port; /* The one on which the call was made. */
	struct mlxk_dr dr[MLXK_GLUE_FDB + 1]; /* By the domain's type. */
	LIST_HEAD(, mlxk_rss_context) rss_contexts; /* All but the ports' own. */
	struct mlxk_hash shared_rss_contexts, edits;
	TAILQ_HEAD(, mlxk_deferred) deferred;
	struct mlxk_slabs slabs;
	struct mlxk_vport *vports[RTE_MAX_ETHPORTS]; /* By port id. NULL: not on this e-switch. */
};

static inline struct mlxk_vport *mlxk_vport_find(const struct mlxk_resources *resources,
						 uint32_t port_id)
{
	return port_id < RTE_MAX_ETHPORTS ? resources->vports[port_id] : NULL;
}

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
 * may be of an object that the first uses. Undoing therefore never fails. What does not exist is
 * passed over, and a DevX object is left zeroed.
 */
void mlxk_destroy_or_defer(struct mlxk_resources *resources, struct mlxk_devx_object *object);
void mlxk_destroy_handle(struct mlxk_resources *resources, enum mlxk_handle_type type,
			 void *handle);
/* Tries them again. It fails if any is left. */
int mlxk_destroy_deferred(struct mlxk_resources *resources);

/* Waits until the adapter has all that software steering has written. */
int mlxk_resources_sync(struct mlxk_resources *resources);

/* Creates the action unless `*action` is set already. */
int mlxk_dr_action_open(const struct mlxk_resources *resources, struct mlxk_glue_dr_action attr,
			struct mlx5dv_dr_action **action);

int mlxk_edit_get(struct mlxk_resources *resources, const struct mlxk_edit_spec *spec,
		  struct mlxk_edit **result);
void mlxk_edit_put(struct mlxk_resources *resources, struct mlxk_edit *edit);

/* Narrows a match to a kind of packet. False if no such packet could match. */
bool mlxk_packet_kind_narrow(enum mlxk_packet_kind kind, uint32_t side, struct mlxk_match *match);
enum mlxk_rank mlxk_packet_kind_rank(enum mlxk_packet_kind kind);

/* As on the stock PMD, a rule on IP with an L4 type hashes its other packets by their addresses. */
uint64_t mlxk_rss_implied_types(uint64_t types, uint16_t ethertype);

/* Whether the kind takes an entry of its own. If not, that of a wider kind serves it. */
bool mlxk_rss_context_tells_apart(const struct mlxk_rss_context *context,
				  enum mlxk_packet_kind kind);

/* Flow rules with equal settings share one context, unless it is `indirect`. */
int mlxk_rss_context_get(struct mlxk_resources *resources, const struct mlxk_rss *rss,
			 bool indirect, struct mlxk_rss_context **result);
void mlxk_rss_context_put(struct mlxk_resources *resources, struct mlxk_rss_context *context);

/* Creates the kind's TIR, if it is missing. It lasts until close. The port must be started. */
int mlxk_rss_context_open(const struct mlxk_port *port, struct mlxk_rss_context *context,
			  enum mlxk_packet_kind kind);
void mlxk_rss_context_close(struct mlxk_resources *resources, struct mlxk_rss_context *context);

/* These lose no frame, and a failure changes nothing. A new hash needs `all_kinds`. */
int mlxk_rss_context_set_hash(struct mlxk_rss_context *context, const struct mlxk_rss *rss);
int mlxk_rss_context_set_queues(const struct mlxk_port *port, struct mlxk_rss_context *context,
				const struct mlxk_rss *rss);

#endif
