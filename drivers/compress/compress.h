/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The compress class. Each operation is one MMO WQE, which takes one piece of input and one of
 * output: chains are joined in staged memory. Only the primary process has the device.
 */
#ifndef MLXK_COMPRESS_COMPRESS_H
#define MLXK_COMPRESS_COMPRESS_H

#include <rte_compressdev_pmd.h>

#include "common/offload/engines.h"
#include "drivers/common/locked.h"
#include "drivers/common/ring.h"
#include "drivers/common/stage.h"
#include "drivers/common/stats.h"

struct mlxk_compress_device {
	struct mlxk_device *dev;
	struct mlxk_mr_table *mr_table;
	uint32_t max_bytes[MLXK_ENGINES]; /* Of input. 0: the adapter lacks the engine. */
	uint8_t log_block;
	/* Where an engine's report has them, which differs between generations. */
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
	struct mlxk_loan loan; /* Its memory is NULL if there is none. */
	uint8_t *output; /* In the loan, if the engine does not write to the destination. */
	bool is_piece; /* It has RTE_COMP_FLUSH_FULL. */
	/* If it is posted again it may not borrow, since later operations have done so. */
	bool lacked_memory;
};

struct mlxk_compress_queue {
	struct mlxk_ring ring; /* Its keys serve the sources. */
	struct mlxk_mr_cache output_keys;
	struct rte_comp_op **ops;
	struct mlxk_compress_slot *slots;
	uint32_t unusual; /* Loans and pieces in the ring. */
	struct mlxk_stage reports; /* One for each slot. */
	struct mlxk_stage stage;
	const struct mlxk_compress_device *device;
	struct mlxk_op_stats stats;
	rte_spinlock_t lock; /* With qp_lock_en. */
};

/* xform.c */
int mlxk_compress_query(struct mlxk_compress_device *device, unsigned int log_block);
int mlxk_compress_xform_create(struct rte_compressdev *compressdev,
			       const struct rte_comp_xform *given, void **created);
int mlxk_compress_xform_free(struct rte_compressdev *compressdev, void *xform);

/* piece.c */
/* Whether the source ends as a full flush leaves a deflate stream. */
bool mlxk_compress_ends_in_flush(const struct rte_comp_op *op);
/* Turns a whole deflate stream into one that ends in a full flush, and is up to 5 bytes longer. */
enum rte_comp_op_status mlxk_compress_reopen(uint8_t *stream, uint32_t *bytes, uint32_t room);
/* Makes output_chksum, which covers this operation's bytes, go on from input_chksum. */
void mlxk_compress_carry_checksum(struct rte_comp_op *op);

/* burst.c */
uint16_t mlxk_compress_enqueue(void *opaque, struct rte_comp_op **ops, uint16_t count);
uint16_t mlxk_compress_dequeue(void *opaque, struct rte_comp_op **ops, uint16_t count);

#endif
