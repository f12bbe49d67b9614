/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The compress class. Each operation is one MMO WQE, which takes one piece of input and one of
 * output: chains are joined in bounce buffers. Only the primary process has the device.
 */
#ifndef MLXK_COMPRESS_COMPRESS_H
#define MLXK_COMPRESS_COMPRESS_H

#include <rte_compressdev_pmd.h>

#include "common/offload/engines.h"
#include "drivers/common/burst.h"

struct mlxk_compress_device {
	struct mlxk_op_device base;
	struct mlxk_device *dev;
	struct mlxk_compress_engines engines;
	uint8_t log_block;
	struct rte_compressdev_capabilities capabilities[4];
};

struct mlxk_compress_xform {
	mlxk_seg_value ctrl; /* `opmod` and `control`, as in a control segment. */
	uint32_t control;
	uint32_t max_bytes;
	uint8_t opmod;
	uint8_t checksum; /* An enum rte_comp_checksum_type. */
	uint32_t usual_flushes; /* A bit for each flush that needs nothing but the engine. */
	uint8_t checksum_at; /* Where the report has output_chksum's low half, and then its high. */
	uint64_t checksum_mask;
	uint64_t empty_checksum; /* Of no data. */
};

extern const struct mlxk_op_class mlxk_compress_queues;
uint16_t mlxk_compress_enqueue(void *queue, struct rte_comp_op **ops, uint16_t offered);
uint16_t mlxk_compress_dequeue(void *queue, struct rte_comp_op **ops, uint16_t room);

/* Whether the source ends as a full flush leaves a deflate stream. */
bool mlxk_compress_ends_in_flush(const struct rte_comp_op *op);
/* Turns a whole deflate stream into one that ends in a full flush, and is up to 5 bytes longer. */
enum rte_comp_op_status mlxk_compress_reopen(uint8_t *stream, uint32_t *bytes, uint32_t room);
/* Makes output_chksum, which covers this operation's bytes, go on from input_chksum. */
void mlxk_compress_carry_checksum(struct rte_comp_op *op);

#endif
