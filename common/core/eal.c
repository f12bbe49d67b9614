/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds DPDK through weak references, and logs to standard error without it. */

#include "common/core/eal.h"

#include <stdio.h>

#include "common/log.h"

#pragma weak rte_vlog
#pragma weak rte_log_register_type_and_pick_level
#pragma weak rte_lcore_count
#pragma weak rte_zmalloc_socket
#pragma weak rte_zmalloc
#pragma weak rte_free

static const struct mlxk_eal at_load = MLXK_EAL_CALLS;
static const struct mlxk_eal *known = &at_load;

void mlxk_dev_use_eal(const struct mlxk_eal *calls)
{
	__atomic_store_n(&known, calls, __ATOMIC_RELAXED);
}

const struct mlxk_eal *mlxk_dev_running_eal(void)
{
	const struct mlxk_eal *eal = __atomic_load_n(&known, __ATOMIC_RELAXED);

	/* A static program has only the parts of DPDK that it calls. */
	return eal->lcore_count && eal->zmalloc && eal->lcore_count() > 0 ? eal : NULL;
}

void mlxk_log(uint32_t level, const char *format, ...)
{
	const struct mlxk_eal *eal = __atomic_load_n(&known, __ATOMIC_RELAXED);
	va_list list;

	va_start(list, format);
	if (eal->vlog)
		eal->vlog(level, MLXK_LOG_TYPE("lib.mlxk", eal->register_log_type), format, list);
	else if (level <= RTE_LOG_NOTICE)
		vfprintf(stderr, format, list);
	va_end(list);
}
