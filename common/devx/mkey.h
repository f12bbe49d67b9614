/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory keys (mkeys) made by firmware command. Packet memory needs none: a registered region's
 * lkey goes straight into WQEs.
 */
#ifndef MLXK_DEVX_MKEY_H
#define MLXK_DEVX_MKEY_H

#include "common/devx/object.h"

struct mlxk_devx_mkey {
	struct mlxk_devx_object object;
	uint32_t value; /* Its lkey and its rkey. */
};

/* A piece of a registered region. */
struct mlxk_devx_klm {
	uint64_t address;
	uint64_t bytes;
	uint32_t lkey;
};

/* An mkey whose addresses, from `start` on, run through the pieces in turn. */
int mlxk_devx_mkey_create_indirect(struct mlxk_device *dev, uint64_t start,
				   const struct mlxk_devx_klm *pieces, size_t count,
				   unsigned int access, struct mlxk_devx_mkey *mkey);

/*
 * An mkey over a whole umem, with its virtual addresses.
 *
 * Linux picks a umem's page size with no regard to those addresses, does not tell it, and does not
 * refuse an mkey that states another. So this takes only a umem whose page size is certain: one
 * that starts on a CPU page, and whose length is no multiple of a larger page. Otherwise -ENOTSUP.
 * No driver may depend on it.
 */
int mlxk_devx_mkey_create_direct(const struct mlxk_devx_umem *umem, unsigned int access,
				 struct mlxk_devx_mkey *mkey);

/*
 * An mkey that points nowhere until a UMR configures it. It has every right. A signature and
 * encryption each need one of its `bsfs`.
 */
int mlxk_devx_mkey_create_free(struct mlxk_device *dev, uint32_t max_pieces, unsigned int bsfs,
			       bool crypto, struct mlxk_devx_mkey *mkey);

#endif
