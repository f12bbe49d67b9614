/* SPDX-License-Identifier: BSD-3-Clause */
/* A key that UMRs configure. A pool has many; a driver or an accelerator may have its own. */
#ifndef MLXK_OFFLOAD_MKEY_H
#define MLXK_OFFLOAD_MKEY_H

#include "common/devx/mkey.h"

struct mlxk_mkey {
	struct mlxk_devx_mkey devx;
	enum mlxk_mkey_kind kind;
	uint32_t signature_errors;
	bool out; /* Of its pool. */
	struct mlxk_mkey_pool *pool; /* NULL if it has none. */
	struct { /* See signature.h. */
		bool when_read;
		bool when_written;
		uint32_t errors_at_umr;
		uint32_t posted; /* The last transfer that checked, as its queue pair counts. */
		uint64_t connection;
	} check;
};

/* 0, -EINVAL, or -ENOTSUP if the device lacks that kind of key. */
int mlxk_offload_mkey_check(const struct mlxk_device *dev, enum mlxk_mkey_kind kind);

/* 0, or -ENOTSUP with the reason if the device has no kind of key at all. */
int mlxk_offload_check_umr(const struct mlxk_device *dev);

/* End it with mlxk_devx_destroy() of devx.object. */
int mlxk_offload_mkey_create(struct mlxk_device *dev, enum mlxk_mkey_kind kind,
			     struct mlxk_mkey *mkey);

/* While a pool is held, mlxk_mkey_pool_find() is safe, and finds nothing once it is destroyed. */
void mlxk_offload_pool_hold(struct mlxk_mkey_pool *pool);
void mlxk_offload_pool_drop(struct mlxk_mkey_pool *pool);

/* Counts a signature error against the key of that value, if the device's pool has one. */
void mlxk_offload_count_signature_error(struct mlxk_device *dev, uint32_t value);

#endif
