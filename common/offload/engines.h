/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Whether an adapter can serve a class of offloads, and with what. A driver's probe and mlxk-info
 * both ask here. Each function prepares the device, and logs why it returns -ENOTSUP.
 */
#ifndef MLXK_OFFLOAD_ENGINES_H
#define MLXK_OFFLOAD_ENGINES_H

#include "common/offload/device.h"

enum mlxk_engine {
	MLXK_ENGINE_COPY,
	MLXK_ENGINE_DEFLATE,
	MLXK_ENGINE_INFLATE,
	MLXK_ENGINES
};

struct mlxk_compress_engines {
	uint32_t max_bytes[MLXK_ENGINES]; /* Of input. 0: the adapter lacks the engine. */
	uint8_t log_min_block;
	bool new_report; /* The checksums stand elsewhere in it. */
};

struct mlxk_gcm_engine {
	uint32_t max_bytes;
	bool keys_128;
	bool keys_256;
	bool tags_12;
	bool tags_16;
};

int mlxk_offload_find_copy(struct mlxk_device *dev);
int mlxk_offload_find_xts(struct mlxk_device *dev);
int mlxk_offload_find_gcm(struct mlxk_device *dev, struct mlxk_gcm_engine *engine);
int mlxk_offload_find_compress(struct mlxk_device *dev, struct mlxk_compress_engines *engines);

/* Whether <mlxk/key.h> can put its plain keys on a prepared device. */
bool mlxk_offload_takes_plain_keys(const struct mlxk_device *dev);

#endif
