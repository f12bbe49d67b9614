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
#define MLXK_MP_MAX_FDS 2

static inline bool mlxk_is_secondary(void)
{
	return rte_eal_process_type() == RTE_PROC_SECONDARY;
}

/*
 * Runs on EAL's message thread. `fds` has MLXK_MP_MAX_FDS places, with -1 in those not used.
 * On entry it holds the caller's descriptors, which the handler closes; on return, those to send.
 */
typedef int mlxk_mp_handler(void *request, int *fds);

/* In the primary: answers `service`, a string that lasts, from now on. It may be repeated. */
int mlxk_mp_serve(const char *service, mlxk_mp_handler *handler);

/*
 * In a secondary: the handler's result, or -ECONNABORTED. `fds` is NULL or like the handler's:
 * those to send are replaced with those received, and the caller closes both kinds.
 */
int mlxk_mp_call(const char *service, void *request, size_t bytes, int *fds);

#endif
