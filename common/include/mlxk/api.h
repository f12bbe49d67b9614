/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * What all of libmlxk's headers share. None of them needs a header of DPDK or rdma-core.
 *
 * A function that can fail returns 0 or a negative errno, and hands its results back through
 * pointers, which a failure leaves untouched. A failed create leaves nothing behind. After a failed
 * destroy the object lives on, and destroying NULL does nothing. Failures of set-up are logged
 * through DPDK's log in a program that links DPDK, and otherwise to standard error; the fast paths
 * log only when they recover from an error.
 *
 * Pointers may not be NULL, unless a function says so.
 *
 * These errors mean one thing each, wherever they are returned:
 *
 * - -EAGAIN: the queue is full. Ring, poll, and try again.
 * - -E2BIG: too many scatter entries.
 * - -EMSGSIZE: a length that the adapter or the block size forbids.
 * - -EKEYREJECTED: an encryption key of the wrong length.
 * - -ENOTSUP: the adapter, or this release of the library, lacks the capability.
 * - -EBUSY: something still uses the object.
 * - -EINVAL: any other bad argument.
 *
 * Structures named `_attr` and `_caps` may grow. Zero the fields that you do not set, as any
 * initializer does. Their functions are inline, and pass the size that the program was compiled
 * with to a function whose name ends in `_sized`. struct mlxk_direct_cq grows by a mask.
 * No other structure ever changes. An enum may gain values, so take an unknown enum mlxk_result for
 * an error.
 */
#ifndef MLXK_API_H
#define MLXK_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define MLXK_BEGIN_DECLS extern "C" {
#define MLXK_END_DECLS }
#else
#define MLXK_BEGIN_DECLS
#define MLXK_END_DECLS
#endif

/** To ignore the result of such a function is a compiler warning. */
#define MLXK_CHECKED __attribute__((warn_unused_result))

#endif
