/* SPDX-License-Identifier: BSD-3-Clause */
/* Data encryption keys. */
#ifndef MLXK_SIM_DEVICE_RDMA_DEK_H
#define MLXK_SIM_DEVICE_RDMA_DEK_H

#include "common/prm/offload.h"
#include "sim/device/card.h"

#define SIM_AES_MAX_KEY_BYTES 32

struct sim_dek {
	struct mlxk_object object;
	uint8_t context[MLXK_SIZE(dek)]; /* Without the key. */
	const struct mlxk_object *pd;
	unsigned int key_bytes;
	uint8_t key[SIM_AES_MAX_KEY_BYTES];
	uint8_t tweak_key[SIM_AES_MAX_KEY_BYTES]; /* XTS only, as is the tag. */
	uint8_t tag[MLXK_DEK_TAG_BYTES];
};

/* NULL unless that protection domain has such a key for that purpose, MLXK_DEK_FOR_*. */
const struct sim_dek *sim_dek_find(const struct mlxk_object *pd, uint32_t id, unsigned int purpose);

#endif
