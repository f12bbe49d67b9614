/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kernel's verbs need of the card. The conventions are those of sim/device/adapter.h. */
#ifndef SIM_DEVICE_RDMA_ADAPTER_H
#define SIM_DEVICE_RDMA_ADAPTER_H

#include "sim/device/adapter.h"

#define SIM_GID_BYTES 16
#define SIM_GID_TABLE_SIZE 8 /* Only entry 0 is filled. */
#define SIM_LOG_MAX_SRQS 23

/* Values of the QPC, and a bit of opt_param_mask, that no driver of ours uses. */
#define SIM_QP_SERVICE_UD 2
#define SIM_QP_RQ_SHARED 1
#define SIM_QP_SET_Q_KEY 0x20

/* The port's only GID: the link-local address that Linux makes from the MAC. */
void sim_adapter_gid(const struct sim_adapter *adapter, uint8_t gid[SIM_GID_BYTES]);

/*
 * Linux passes a verbs ring's page list in the command that creates the queue. This stands in for
 * that list: a umem that costs no command. Abandon it after that command. NULL at the umem limit.
 */
struct sim_object *sim_adapter_pin(struct sim_adapter *adapter, uint16_t uid, void *start,
				   uint64_t length);

/* The free-running clock, and the real time at which it showed that. */
uint64_t sim_adapter_read_clock(struct sim_adapter *adapter, uint64_t *real_ns);

#endif
