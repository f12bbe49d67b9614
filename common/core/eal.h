/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * All that libmlxk calls in DPDK: its log and its heap. libmlxk does not link DPDK, so it uses
 * these only in a process that has it. Any thread may call them.
 */
#ifndef MLXK_CORE_EAL_H
#define MLXK_CORE_EAL_H

#include <rte_lcore.h>
#include <rte_log.h>
#include <rte_malloc.h>

struct mlxk_eal {
	__typeof__(rte_vlog) *vlog;
	__typeof__(rte_log_register_type_and_pick_level) *register_log_type;
	__typeof__(rte_lcore_count) *lcore_count;
	__typeof__(rte_zmalloc_socket) *zmalloc_socket;
	__typeof__(rte_zmalloc) *zmalloc;
	__typeof__(rte_free) *free;
};

#define MLXK_EAL_CALLS                                                           \
	{                                                                        \
		rte_vlog, rte_log_register_type_and_pick_level, rte_lcore_count, \
			rte_zmalloc_socket, rte_zmalloc, rte_free                \
	}

/* The calls of a running EAL, or NULL. */
const struct mlxk_eal *mlxk_dev_running_eal(void);

/* For a library that links DPDK, which may have been loaded after libmlxk. `calls` must last. */
void mlxk_dev_use_eal(const struct mlxk_eal *calls);

#endif
