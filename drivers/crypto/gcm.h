/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * AES-GCM, on the MMO engine. It reads AAD, text and any tag as one piece, and writes another.
 *
 * It always writes to the stage, and the CPU copies from there on success. So the copy of the AAD
 * that it emits lands on nothing of the program's, text with a wrong tag is never shown, and a job
 * that was flushed can be repeated whether or not it had run.
 */
#ifndef MLXK_CRYPTO_GCM_H
#define MLXK_CRYPTO_GCM_H

#include "drivers/common/stage.h"
#include "drivers/crypto/queue.h"

#define MLXK_GCM_IV_BYTES 12
#define MLXK_GCM_MAX_TAG_BYTES 16
/* An operation with no AAD and no text takes this many WQEs; any other takes one. */
#define MLXK_GCM_EMPTY_WQES 3

struct mlxk_gcm_queue {
	struct mlxk_crypto_queue queue;
	struct mlxk_stage stage;
	struct mlxk_loan *loans; /* By operation. One that is posted again keeps its loan. */
};

uint16_t mlxk_gcm_enqueue(void *queue, struct rte_crypto_op **ops, uint16_t count);
uint16_t mlxk_gcm_dequeue(void *given, struct rte_crypto_op **ops, uint16_t room);

#endif
