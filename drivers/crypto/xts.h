/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * AES-XTS. An operation is two WQEs: a UMR that lays an encrypting key over the destination, and a
 * WRITE of the source to that key.
 */
#ifndef MLXK_CRYPTO_XTS_H
#define MLXK_CRYPTO_XTS_H

#include "common/offload/umr.h"
#include "drivers/crypto/queue.h"

#define MLXK_XTS_WQES 2
#define MLXK_XTS_1M (1u << 20)

struct mlxk_xts_queue {
	struct mlxk_crypto_queue queue;
	struct mlxk_mr_cache target_keys; /* Out of place, where it is often another pool. */
	uint32_t max_bytes;
	rte_be32_t write_flags; /* The WRITE waits for the UMR. */
	bool reverses_tweak;
	/*
	 * The keys are used in turn. The queue pair holds as many operations as there are keys, so
	 * a key's last use has completed before its next UMR is posted.
	 */
	uint32_t key_count;
	rte_be32_t key_values[2 * MLXK_CRYPTO_IN_FLIGHT]; /* Twice over, so that no run wraps. */
	struct mlxk_mkey keys[MLXK_CRYPTO_IN_FLIGHT];
};

/* The smallest data unit that is at least that long. */
static __rte_always_inline enum mlxk_block_selector mlxk_xts_selector(uint32_t bytes)
{
	return bytes <= 512  ? MLXK_SELECTOR_512 :
	       bytes <= 4096 ? MLXK_SELECTOR_4096 :
			       MLXK_SELECTOR_1M;
}

uint16_t mlxk_xts_enqueue(void *queue, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlxk_xts_dequeue(void *given, struct rte_crypto_op **ops, uint16_t room);

#endif
