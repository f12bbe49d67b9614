/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kernel's verbs need of the card, beyond sim/device/adapter.h and on its terms. */
#ifndef MLXK_SIM_DEVICE_RDMA_ADAPTER_H
#define MLXK_SIM_DEVICE_RDMA_ADAPTER_H

#include "sim/device/adapter.h"

#define MLXK_GID_BYTES 16
#define MLXK_GID_TABLE_SIZE 8 /* Only entry 0 is filled. */

/* The port's only GID: the link-local address that Linux makes from the MAC. */
void mlxk_adapter_gid(const struct sim_adapter *adapter, uint8_t gid[MLXK_GID_BYTES]);

/*
 * Linux lists a verbs ring's pages within the command that creates its queue. This stands in for
 * the list: a umem that costs no command. Abandon it after that command. NULL if there is no room.
 */
struct mlxk_object *mlxk_adapter_pin(struct sim_adapter *adapter, uint16_t uid, void *start,
				     uint64_t length);

#endif
