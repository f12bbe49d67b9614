/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * DPDK lets one lcore enqueue on a queue pair while another dequeues. Our dequeues post too, and
 * recover from errors, so then both must hold a lock. qp_lock_en=0 spares a program that does not.
 */
#ifndef MLXK_COMMON_LOCKED_H
#define MLXK_COMMON_LOCKED_H

#include <rte_spinlock.h>

#define MLXK_LOCKED(lock, burst)           \
	({                                 \
		uint16_t moved_;           \
		rte_spinlock_lock(lock);   \
		moved_ = (burst);          \
		rte_spinlock_unlock(lock); \
		moved_;                    \
	})

#endif
