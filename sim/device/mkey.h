/* SPDX-License-Identifier: BSD-3-Clause */
/* An mkey. mkey.c creates it, and a UMR WQE may change it. */
#ifndef SIM_DEVICE_MKEY_H
#define SIM_DEVICE_MKEY_H

#include "sim/device/memory.h"

#define SIM_KLM_ALIGNMENT 4
#define SIM_KLM_MAX_BYTES (1ull << 31)

struct sim_klm {
	uint64_t end; /* Offset in the mkey of the byte after this entry. */
	uint32_t mkey_value;
	uint32_t stride; /* In an interleaved list: how far each round moves the address. */
	uint64_t address;
};

struct sim_mkey {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(mkc)];
	const struct sim_object *pd;
	uint32_t value; /* index << 8 | mkey_7_0: its lkey and its rkey. */
	unsigned int rights;
	uint64_t address;
	uint64_t length;
	/* A direct mkey. `pages` is its umem's, or an MR's own. */
	uint8_t *host;
	const struct sim_pages *pages;
	struct sim_pages own_pages;
	/* An indirect mkey. */
	struct sim_klm *klms;
	uint32_t klm_count;
	struct sim_mkey_setup *setup; /* What UMRs have added; NULL before the first. */
};

/* Reloads the mkey's value, range and rights from its context. */
void sim_mkey_refresh(struct sim_mkey *mkey);

struct sim_icm_range {
	struct sim_object *icm;
	uint8_t *bytes;
};

/* Handlers of the kernel's CREATE_MKEY. The argument is the first byte, or a sim_icm_range. */
int sim_mkey_create_region(struct sim_command *command);
int sim_mkey_create_icm_region(struct sim_command *command);

#endif
