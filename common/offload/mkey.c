/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates keys for UMRs. */

#include "common/offload/mkey.h"

#include <errno.h>

#include "common/log.h"

int mlxk_offload_mkey_check(const struct mlxk_device *dev, enum mlxk_mkey_kind kind)
{
	const struct mlxk_offload_state *state = &dev->offload;

	switch (kind) {
	case MLXK_KIND_PLAIN:
		return state->has_umr ? 0 : -ENOTSUP;
	case MLXK_KIND_CRYPTO:
		return state->caps.xts_single_block_le || state->many_blocks ? 0 : -ENOTSUP;
	case MLXK_KIND_SIGNATURE:
		return state->caps.crc32c ? 0 : -ENOTSUP;
	}
	return -EINVAL;
}

int mlxk_offload_check_umr(const struct mlxk_device *dev)
{
	if (dev->offload.has_umr)
		return 0;
	return MLXK_FAIL(
		-ENOTSUP, dev->name,
		"its firmware lets no UMR set up an indirect mkey, which AES-XTS and CRC32C need");
}

int mlxk_offload_mkey_create(struct mlxk_device *dev, enum mlxk_mkey_kind kind,
			     struct mlxk_mkey *mkey)
{
	const struct mlxk_devx_umr_attr attr = {
		.max_pieces = dev->offload.caps.max_sges,
		.bsf = kind != MLXK_KIND_PLAIN,
		.crypto = kind == MLXK_KIND_CRYPTO,
	};
	int err = mlxk_offload_check_umr(dev);

	*mkey = (struct mlxk_mkey){ .kind = kind };
	if (err)
		return err;
	err = mlxk_offload_mkey_check(dev, kind);
	if (err)
		return MLXK_FAIL(err, dev->name, "this adapter has no keys for %s",
				 attr.crypto ? "AES-XTS" : "CRC32C");
	return mlxk_devx_mkey_create_free(dev, &attr, &mkey->devx);
}

uint32_t mlxk_mkey_value(const struct mlxk_mkey *mkey)
{
	return mkey->devx.key;
}

enum mlxk_mkey_kind mlxk_mkey_get_kind(const struct mlxk_mkey *mkey)
{
	return mkey->kind;
}

uint32_t mlxk_mkey_signature_errors(const struct mlxk_mkey *mkey)
{
	return __atomic_load_n(&mkey->signature_errors, __ATOMIC_RELAXED);
}
