/* SPDX-License-Identifier: BSD-3-Clause */
/* Data encryption keys (DEKs). */
#ifndef SIM_DEVICE_RDMA_DEK_H
#define SIM_DEVICE_RDMA_DEK_H

#include "common/prm/offload.h"
#include "sim/device/card.h"

#define SIM_AES_MAX_KEY_BYTES 32

struct sim_dek {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(dek)]; /* Without the key material. */
	const struct sim_object *pd;
	unsigned int key_bytes;
	uint8_t data_key[SIM_AES_MAX_KEY_BYTES];
	uint8_t tweak_key[SIM_AES_MAX_KEY_BYTES]; /* XTS only, as is the tag. */
	uint8_t tag[MLXK_DEK_TAG_BYTES];
};

/* NULL unless that PD has a DEK with this id and purpose (MLXK_DEK_FOR_*). */
const struct sim_dek *sim_dek_find(const struct sim_object *pd, uint32_t id, unsigned int purpose);

#endif
