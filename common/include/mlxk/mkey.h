/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Memory keys (mkeys) that a UMR can configure (see <mlxk/umr.h>), and the pools that they come
 * from.
 *
 * Creating an mkey is a firmware command, so mkeys are made ahead. A device has at most one pool of
 * each kind, which all threads and modules share. Any thread may call these functions.
 *
 * Each thread keeps a few free mkeys to itself, and takes no lock while they last. They return to
 * the pool when the thread ends, so size a pool for the mkeys in use plus `cache` for each thread.
 */
#ifndef MLXK_MKEY_H
#define MLXK_MKEY_H

#include <mlxk/device.h>

MLXK_BEGIN_DECLS

struct mlxk_mkey;
struct mlxk_mkey_pool;

enum mlxk_mkey_kind {
	MLXK_KIND_PLAIN,
	MLXK_KIND_CRYPTO,
	MLXK_KIND_SIGNATURE,
};

struct mlxk_mkey_pool_attr {
	uint32_t count;
	uint32_t cache; /**< The most mkeys that one thread keeps; up to `count`. */
};

MLXK_CHECKED int mlxk_mkey_pool_create_sized(struct mlxk_device *device, enum mlxk_mkey_kind kind,
					     const struct mlxk_mkey_pool_attr *attr,
					     size_t attr_size);

/** @return 0, -EEXIST, -ENOTSUP (the adapter lacks that kind), -EINVAL or -ENOMEM. */
MLXK_CHECKED static inline int mlxk_mkey_pool_create(struct mlxk_device *device,
						     enum mlxk_mkey_kind kind,
						     const struct mlxk_mkey_pool_attr *attr)
{
	return mlxk_mkey_pool_create_sized(device, kind, attr, sizeof(*attr));
}

/** @return 0, -ENOENT, or -EBUSY while the pool is acquired or any of its mkeys is out. */
int mlxk_mkey_pool_destroy(struct mlxk_device *device, enum mlxk_mkey_kind kind);

/** Takes a reference, which the functions below need. @return 0, -ENOENT or -EINVAL. */
MLXK_CHECKED int mlxk_mkey_pool_acquire(struct mlxk_device *device, enum mlxk_mkey_kind kind,
					struct mlxk_mkey_pool **pool);

/** Drops a reference. The pool stays, even with none. */
void mlxk_mkey_pool_release(struct mlxk_mkey_pool *pool);

/** Takes all `count` mkeys or none. @return 0, or -ENOBUFS: other threads' caches do not count. */
MLXK_CHECKED int mlxk_mkey_pool_get(struct mlxk_mkey_pool *pool, struct mlxk_mkey **mkeys,
				    unsigned int count);

/**
 * Gives back all `count` mkeys or none, from any thread. No request in flight may use them.
 *
 * @return 0, or -EINVAL if one is of another pool or is not out.
 */
int mlxk_mkey_pool_put(struct mlxk_mkey_pool *pool, struct mlxk_mkey *const *mkeys,
		       unsigned int count);

/** Finds the mkey that a signature error names. @return 0, or -ENOENT. */
MLXK_CHECKED int mlxk_mkey_pool_find(const struct mlxk_mkey_pool *pool, uint32_t value,
				     struct mlxk_mkey **mkey);

/** What names the mkey in a scatter entry or as a far side. Its addresses start at 0. */
uint32_t mlxk_mkey_value(const struct mlxk_mkey *mkey);

enum mlxk_mkey_kind mlxk_mkey_get_kind(const struct mlxk_mkey *mkey);

/** How many of the mkey's signature errors were ever polled, or dropped with their queue pair. */
uint32_t mlxk_mkey_signature_errors(const struct mlxk_mkey *mkey);

MLXK_END_DECLS

#endif
