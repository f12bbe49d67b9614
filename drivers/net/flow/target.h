/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where frames are delivered: a table of queues, and the hash that chooses among them.
 *
 * One TIR hashes one kind of packet. So a target has a TIR for each kind, and a rule that leads to
 * it takes an entry for each kind that it can match.
 */
#ifndef MLXK_NET_FLOW_TARGET_H
#define MLXK_NET_FLOW_TARGET_H

#include <rte_ethdev.h>

#include "common/devx/steering.h"
#include "drivers/net/flow/match.h"

struct mlxk_steering;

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

/* Among entries of one priority, the lower rank is tried first. */
enum mlxk_rank {
	MLXK_RANK_L4,
	MLXK_RANK_L3,
	MLXK_RANK_L2,
};

/* It has no padding up to `symmetric`, so that part can be compared as bytes. */
struct mlxk_rss {
	uint64_t types;
	uint8_t key[MLXK_RSS_KEY_BYTES];
	uint16_t count;
	bool tunnel; /* Completions describe the packet inside a tunnel, not the frame around it. */
	bool inner;
	bool symmetric;
	uint16_t queues[MLXK_RQT_MAX_SIZE];
};

struct mlxk_target {
	struct mlxk_rss rss;
	bool all_kinds; /* Even those that are hashed alike, so that the types can change. */
	uint32_t users;
	struct mlxk_devx_object rqt;
	struct mlxk_devx_object tirs[MLXK_PACKET_KINDS];
};

extern const uint8_t mlxk_default_rss_key[MLXK_RSS_KEY_BYTES];

/* Narrows a match to a kind of packet. False if no such packet could match. */
bool mlxk_packet_kind_narrow(enum mlxk_packet_kind kind, uint32_t side, struct mlxk_match *match);
enum mlxk_rank mlxk_packet_kind_rank(enum mlxk_packet_kind kind);

/* Whether the kind takes an entry of its own. If not, that of a wider kind serves it. */
bool mlxk_target_tells_apart(const struct mlxk_target *target, enum mlxk_packet_kind kind);

/* The adapter's objects are made at first use, and last until close. The port must be started. */
int mlxk_target_tir(struct mlxk_steering *steering, struct mlxk_target *target,
		    enum mlxk_packet_kind kind, const struct mlxk_devx_object **tir);
void mlxk_target_close(struct mlxk_steering *steering, struct mlxk_target *target);

/* These change a target with `all_kinds` in place, so no frame is lost. A failure changes nothing.
 */
int mlxk_target_set_hash(struct mlxk_target *target, const struct mlxk_rss *rss);
int mlxk_target_set_queues(struct mlxk_steering *steering, struct mlxk_target *target,
			   const struct mlxk_rss *rss);

/* Flow rules with equal settings share one target. Get returns NULL when memory is out. */
struct mlxk_target *mlxk_target_get(struct mlxk_steering *steering, const struct mlxk_rss *rss);
void mlxk_target_put(struct mlxk_steering *steering, struct mlxk_target *target);

#endif
