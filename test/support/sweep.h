/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs a device's life cycle again and again, with one fault that comes a step later each time. */
#ifndef MLXK_TEST_SUPPORT_SWEEP_H
#define MLXK_TEST_SUPPORT_SWEEP_H

#include "test/support/port.h"

/* The fault strikes once, so the second try must succeed. */
#define FAILS_TWICE(call) ((call) != 0 && (call) != 0)
#define TWICE(call) assert_false(FAILS_TWICE(call))

/*
 * Fails each firmware command, kernel call and allocation of `life_cycle` in turn. It must take
 * device 0 from its probe to its removal, and give back all that it took.
 */
void sweep(void (*life_cycle)(void));

/*
 * rdma-core opens a device even if it got no doorbell page for CQs, and then makes no CQ until the
 * device is opened again. So if `open` fails, this calls `close` and tries once more.
 */
void sweep_open(int (*open)(void), void (*close)(void));

/* Probes device 0, in spite of a fault. */
void sweep_probe(const char *args);
/* Removes device 0. */
void sweep_remove(void);

/* Blocks are counted from here on. */
void sweep_begin(void);

struct sweep_holdings {
	unsigned int objects, dpdk_blocks, libc_blocks, descriptors;
};

struct sweep_holdings sweep_holdings(void);
/* Asserts that the process holds what it did then, and that nothing is left on the adapter. */
void sweep_assert_holdings(const struct sweep_holdings *before);

/* As mlxk_sim_fault(), with the kind "allocation" too. True if the last such was still due. */
bool sweep_arm(const char *kind, uint64_t nth);

/* The `nth` allocation of our own libraries fails; 0: none. True if the last such was still due. */
bool sweep_fail_allocation(uint64_t nth);
/* How many blocks of libc's heap our libraries hold. */
unsigned int sweep_blocks(void);

#endif
