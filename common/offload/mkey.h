/* SPDX-License-Identifier: BSD-3-Clause */
/* An mkey that UMRs configure. A pool has many; a driver may have its own. */
#ifndef MLXK_OFFLOAD_MKEY_H
#define MLXK_OFFLOAD_MKEY_H

#include "common/devx/crypto.h"
#include "common/devx/mkey.h"

/* The last transfer that checked a checksum, as its queue pair counts. See post.c. */
struct mlxk_last_check {
	uint64_t connection;
	uint32_t posted;
};

struct mlxk_psv {
	struct mlxk_devx_object object;
	struct mlxk_last_check last;
	unsigned int holds; /* On its memory: its own, and those of mkeys. */
};

struct mlxk_mkey {
	struct mlxk_devx_mkey devx;
	enum mlxk_mkey_kind kind;
	uint32_t signature_errors;
	bool out; /* Of its pool. */
	struct mlxk_mkey_pool *pool; /* NULL if it has none. */
	struct { /* What its last CRC32C UMR set up. */
		bool when_read;
		bool when_written;
		uint32_t errors_at_umr;
		struct mlxk_psv *psv; /* Held. */
		struct mlxk_last_check last;
	} check;
};

/* End it with mlxk_devx_destroy() of devx.object. */
int mlxk_offload_mkey_create(struct mlxk_device *dev, enum mlxk_mkey_kind kind,
			     struct mlxk_mkey *mkey);

void mlxk_offload_mkey_set_psv(struct mlxk_mkey *mkey, struct mlxk_psv *psv);

/*
 * Holds `pool` in place of `*held`; either may be NULL. While a pool is held, mlxk_mkey_pool_find()
 * is safe, and finds nothing once it is destroyed.
 */
void mlxk_offload_pool_set(struct mlxk_mkey_pool **held, struct mlxk_mkey_pool *pool);

/* Counts a signature error against the mkey of that value, if the device's pool has one. */
void mlxk_offload_count_signature_error(struct mlxk_device *dev, uint32_t value);

#endif
