/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Whether an adapter can serve a class of offloads, and with what. A driver's probe and mlxk-info
 * both ask here. Each mlxk_offload_find_*() prepares the device, and logs why it returns -ENOTSUP.
 */
#ifndef MLXK_OFFLOAD_ENGINES_H
#define MLXK_OFFLOAD_ENGINES_H

#include "common/core/device.h"

enum mlxk_engine {
	MLXK_ENGINE_COPY,
	MLXK_ENGINE_DEFLATE,
	MLXK_ENGINE_INFLATE,
	MLXK_ENGINE_LZ4,
	MLXK_ENGINE_LZ4_CHECKSUM, /* For blocks that have one. */
	MLXK_ENGINES
};

struct mlxk_compress_engines {
	uint32_t max_bytes[MLXK_ENGINES]; /* Of input. 0: the adapter lacks the engine. */
	uint8_t log_min_block;
	bool new_report; /* The checksums are at MLXK_OPAQUE_V2_* in the engine's report. */
};

struct mlxk_gcm_engine {
	uint32_t max_bytes;
	bool aes_128;
	bool aes_256;
	bool tags_12;
	bool tags_16;
};

/*
 * Fills dev->offload's capabilities, once, under the lock that the device was opened or probed
 * under. A driver may then pass its own device to the public functions, except mlxk_device_close()
 * and those of <mlxk/key.h>.
 */
int mlxk_offload_prepare(struct mlxk_device *dev);

/* 0, or -ENOTSUP with the cure. A driver's probe asks, so as not to offer what cannot work. */
int mlxk_offload_check_loopback(const struct mlxk_device *dev);

bool mlxk_offload_has_mkeys(const struct mlxk_device *dev, enum mlxk_mkey_kind kind);

/* 0, or -ENOTSUP with the reason if the device has no kind of mkey at all. */
int mlxk_offload_check_umr(const struct mlxk_device *dev);

int mlxk_offload_find_copy(struct mlxk_device *dev);
int mlxk_offload_find_xts(struct mlxk_device *dev);
int mlxk_offload_find_gcm(struct mlxk_device *dev, struct mlxk_gcm_engine *engine);
int mlxk_offload_find_compress(struct mlxk_device *dev, struct mlxk_compress_engines *engines);

/* Whether <mlxk/key.h> can put its plain DEKs on a prepared device. */
bool mlxk_offload_takes_plain_deks(const struct mlxk_device *dev);

#endif
