/* SPDX-License-Identifier: BSD-3-Clause */
/* What the offload library keeps in each device. */
#ifndef MLXK_CORE_OFFLOAD_STATE_H
#define MLXK_CORE_OFFLOAD_STATE_H

#include <sys/queue.h>

#include <mlxk/key.h>
#include <mlxk/mkey.h>

#define MLXK_KINDS (MLXK_KIND_SIGNATURE + 1)

struct mlxk_offload_state {
	/* Set once, by mlxk_offload_prepare(). */
	bool prepared;
	struct mlxk_device_caps caps;
	enum mlxk_tweak_mode tweak_mode;
	bool many_blocks; /* In one UMR. */
	bool has_umr; /* A UMR may set up an indirect mkey, which all of ours are. */
	bool relaxed_order_only; /* The firmware makes no mkey with strictly ordered writes. */
	uint8_t umr_fence; /* The MLXK_CTRL_FENCE_* that waits for a UMR. */
	uint8_t log_reads;

	/* Under the lock of offload/device.c, which does not list a PMD's device. */
	bool listed;
	unsigned int opens;
	unsigned int objects;
	struct mlxk_device_id id;
	LIST_ENTRY(mlxk_device) link;

	/* Under the lock of offload/mkey.c. */
	struct mlxk_mkey_pool *pools[MLXK_KINDS];
};

#endif
