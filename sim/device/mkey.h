/* SPDX-License-Identifier: BSD-3-Clause */
/* A memory key. mkey.c makes it; a queue pair's UMR may change it. */
#ifndef MLXK_SIM_DEVICE_MKEY_H
#define MLXK_SIM_DEVICE_MKEY_H

#include "sim/device/memory.h"

#define SIM_KLM_ALIGNMENT 4
#define SIM_KLM_MAX_BYTES (1ull << 31)

struct sim_klm {
	uint64_t end; /* Offset in the key of the byte after this entry. */
	uint32_t key;
	uint32_t stride; /* In an interleaved list: how far each round moves the address. */
	uint64_t address;
};

struct sim_mkey {
	struct mlxk_object object;
	uint8_t context[MLXK_SIZE(mkc)];
	const struct mlxk_object *pd;
	uint32_t key;
	unsigned int rights;
	uint64_t address;
	uint64_t length;
	/* A direct key. `pages` is its umem's, or a region's own. */
	uint8_t *host;
	const struct sim_pages *pages;
	struct sim_pages own_pages;
	/* An indirect key. */
	struct sim_klm *klms;
	uint32_t klm_count;
	struct sim_key_setup *setup; /* What UMRs have added; NULL before the first. */
};

/* Brings the key's number, range and rights up to date with its context. */
void sim_mkey_refresh(struct sim_mkey *mkey);

#endif
