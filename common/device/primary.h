/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Requests from a DPDK secondary process to the primary, which alone holds rdma-core's objects.
 * A request is a small structure that comes back, perhaps changed, with the result.
 */
#ifndef MLXK_DEVICE_PRIMARY_H
#define MLXK_DEVICE_PRIMARY_H

#include <stdbool.h>
#include <stddef.h>

#include <rte_eal.h>

#define MLXK_PRIMARY_MAX_REQUEST (RTE_MP_MAX_PARAM_LEN - 2 * sizeof(int))

static inline bool mlxk_is_secondary(void)
{
	return rte_eal_process_type() == RTE_PROC_SECONDARY;
}

/* Runs on EAL's message thread. It may set `*fd` to a descriptor to lend to the caller. */
typedef int mlxk_primary_handler(void *request, int *fd);

/* In the primary: answers `service`, a string that lasts, from now on. It may be repeated. */
int mlxk_primary_serve(const char *service, mlxk_primary_handler *handler);

/* In a secondary: the handler's result, or -ECONNABORTED. The caller closes a lent `*fd`. */
int mlxk_primary_call(const char *service, void *request, size_t bytes, int *fd);

#endif
