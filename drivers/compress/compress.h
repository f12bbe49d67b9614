/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The compress class. Each operation is one MMO WQE, which takes one piece of input and one of
 * output: chains are joined in bounce buffers. Only the primary process has the device.
 */
#ifndef MLXK_COMPRESS_COMPRESS_H
#define MLXK_COMPRESS_COMPRESS_H

#include <rte_compressdev_pmd.h>

#include "common/offload/engines.h"
#include "drivers/common/bounce.h"
#include "drivers/common/queue.h"

struct mlxk_compress_device {
	struct mlxk_device *dev;
	struct mlxk_mr_table *mr_table;
	uint32_t max_bytes[MLXK_ENGINES]; /* Of input. 0: the adapter lacks the engine. */
	uint8_t log_block;
	bool locks_queues;
	/* Where an engine's report has them, which differs between adapters. */
	uint8_t crc32_at;
	uint8_t adler32_at;
	struct rte_compressdev_capabilities capabilities[3];
};

struct mlxk_compress_xform {
	uint32_t control;
	uint32_t max_bytes;
	uint8_t opmod;
	uint8_t checksum; /* An enum rte_comp_checksum_type. */
	uint32_t usual_flushes; /* A bit for each flush that needs nothing but the engine. */
	uint8_t low_at; /* Where the report has the two halves of output_chksum. */
	uint8_t high_at;
	uint64_t checksum_mask;
	uint64_t empty_checksum; /* Of no data. */
};

struct mlxk_compress_slot {
	struct mlxk_bounce bounce;
	uint8_t *output; /* In the bounce buffer, unless the engine writes to the destination. */
	bool is_piece; /* It has RTE_COMP_FLUSH_FULL. */
	/* If it is posted again it may take no bounce buffer: later operations have theirs. */
	bool lacked_memory;
};

struct mlxk_compress_queue {
	struct mlxk_op_queue base;
	struct mlxk_compress_slot *slots;
	uint32_t unusual; /* Bounce buffers and pieces in the ring. */
	struct mlxk_bounce_pool reports; /* One for each slot. */
	struct mlxk_bounce_pool pool;
	const struct mlxk_compress_device *device;
};

/* piece.c */
/* Whether the source ends as a full flush leaves a deflate stream. */
bool mlxk_compress_ends_in_flush(const struct rte_comp_op *op);
/* Turns a whole deflate stream into one that ends in a full flush, and is up to 5 bytes longer. */
enum rte_comp_op_status mlxk_compress_reopen(uint8_t *stream, uint32_t *bytes, uint32_t room);
/* Makes output_chksum, which covers this operation's bytes, go on from input_chksum. */
void mlxk_compress_carry_checksum(struct rte_comp_op *op);

/* burst.c */
uint16_t mlxk_compress_enqueue(void *queue, struct rte_comp_op **ops, uint16_t count);
uint16_t mlxk_compress_dequeue(void *queue, struct rte_comp_op **ops, uint16_t room);

#endif
