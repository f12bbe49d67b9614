/* SPDX-License-Identifier: BSD-3-Clause */
/* A TIR: where a steering rule sends a frame. It hashes the frame and picks a queue of an RQT. */
#ifndef MLXK_DEVX_TIR_H
#define MLXK_DEVX_TIR_H

#include "common/devx/object.h"

#define MLXK_RSS_KEY_BYTES MLXK_LENGTH(tirc, rx_hash_toeplitz_key)

/* One TIR hashes one kind of packet. With no fields, every frame goes to the first queue. */
struct mlxk_devx_hash {
	uint8_t key[MLXK_RSS_KEY_BYTES];
	uint8_t l3; /* MLXK_HASH_L3_* */
	uint8_t l4; /* MLXK_HASH_L4_* */
	uint8_t fields; /* MLXK_HASH_SRC_IP and so on. */
	bool tunnels; /* Completions describe the packet inside a tunnel. Fixed at creation. */
	bool inner; /* Hash that packet. It needs `tunnels`. */
	bool symmetric;
};

int mlxk_devx_tir_create(const struct mlxk_devx_object *domain, const struct mlxk_devx_object *rqt,
			 const struct mlxk_devx_hash *hash, struct mlxk_devx_object *tir);
int mlxk_devx_tir_modify(const struct mlxk_devx_object *tir, const struct mlxk_devx_hash *hash);

#endif
