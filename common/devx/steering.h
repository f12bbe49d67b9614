/* SPDX-License-Identifier: BSD-3-Clause */
/* What leads a frame to a queue: flow tables, TIRs that hash it, and tables of RQs (RQTs). */
#ifndef MLXK_DEVX_STEERING_H
#define MLXK_DEVX_STEERING_H

#include "common/devx/object.h"

#define MLXK_RQT_MAX_SIZE 512

/* Both sizes are powers of two. `max_size` bounds every later change. */
int mlxk_devx_rqt_create(struct mlxk_device *dev, const uint32_t *rqns, unsigned int size,
			 unsigned int max_size, struct mlxk_devx_object *rqt);
int mlxk_devx_rqt_modify(const struct mlxk_devx_object *rqt, const uint32_t *rqns,
			 unsigned int size);

#define MLXK_RSS_KEY_BYTES MLXK_LENGTH(tirc, rx_hash_toeplitz_key)

struct mlxk_devx_lro {
	uint16_t max_bytes; /* Under MLXK_LRO_SIZE_UNIT, nothing is merged. */
	uint16_t timeout_us;
};

/* One TIR hashes one kind of packet. With no fields, every frame goes to the first queue. */
struct mlxk_devx_hash {
	uint8_t rss_key[MLXK_RSS_KEY_BYTES];
	uint8_t l3; /* MLXK_HASH_L3_* */
	uint8_t l4; /* MLXK_HASH_L4_* */
	uint8_t fields; /* MLXK_HASH_SRC_IP and so on. */
	bool tunnels; /* Completions describe the packet inside a tunnel. Fixed at creation. */
	bool inner; /* Hash that packet. It needs `tunnels`. */
	bool symmetric;
	struct mlxk_devx_lro lro; /* Fixed at creation. */
};

int mlxk_devx_tir_create(const struct mlxk_devx_object *domain, const struct mlxk_devx_object *rqt,
			 const struct mlxk_devx_hash *hash, struct mlxk_devx_object *tir);
int mlxk_devx_tir_modify(const struct mlxk_devx_object *tir, const struct mlxk_devx_hash *hash);

/* fte_match_param up to the end of misc5. Older kernels take less, so send only what is used. */
#define MLXK_MATCH_BLOCK_BYTES MLXK_SIZE(fte_match_set_lyr_2_4)
#define MLXK_MATCH_BYTES \
	(MLXK_OFFSET_fte_match_param_misc_parameters_5 / 8 + MLXK_MATCH_BLOCK_BYTES)

struct mlxk_devx_flow_count {
	uint64_t packets;
	uint64_t bytes;
};

/* `type` is the PRM's table_type. Entries, and `on_miss` if set, lead only to higher levels. */
int mlxk_devx_flow_table_create(struct mlxk_device *dev, uint8_t type, unsigned int level,
				unsigned int log_size, const struct mlxk_devx_object *on_miss,
				struct mlxk_devx_object *table);

/* The match_criteria_enable that goes with a mask of MLXK_MATCH_BYTES. */
uint8_t mlxk_devx_flow_criteria(const uint8_t *mask);

int mlxk_devx_flow_group_create(const struct mlxk_devx_object *table, uint8_t type,
				const uint8_t *mask, uint32_t first, uint32_t size,
				struct mlxk_devx_object *group);

#define MLXK_FLOW_COUNTER_BULK 512

/* `size` is 1 or MLXK_FLOW_COUNTER_BULK. A query reads them all. */
int mlxk_devx_flow_counter_create(struct mlxk_device *dev, uint32_t size,
				  struct mlxk_devx_object *bulk);
int mlxk_devx_flow_counter_query(const struct mlxk_devx_object *bulk, uint32_t size,
				 struct mlxk_devx_flow_count *counts);

#endif
