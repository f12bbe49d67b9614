/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Requests from a DPDK secondary process to the primary, which alone holds rdma-core's objects.
 * A request is a small structure that comes back, perhaps changed, with the result.
 */
#ifndef MLXK_BUS_MP_H
#define MLXK_BUS_MP_H

#include <stdbool.h>
#include <stddef.h>

#include <rte_eal.h>

#define MLXK_MP_MAX_REQUEST (RTE_MP_MAX_PARAM_LEN - 2 * sizeof(uint64_t))

static inline bool mlxk_is_secondary(void)
{
	return rte_eal_process_type() == RTE_PROC_SECONDARY;
}

/* Runs on EAL's IPC thread. It may add descriptors to `reply`, and keeps them open. */
typedef int mlxk_mp_handler(void *request, struct rte_mp_msg *reply);

/* In the primary: answers `service`, a string that lasts, from now on. It may be repeated. */
int mlxk_mp_serve(const char *service, mlxk_mp_handler *handler);

/* In a secondary: the handler's result, or -ECONNABORTED. `fds` takes the reply's descriptors. */
int mlxk_mp_call(const char *service, void *request, size_t bytes, int *fds);

#endif
