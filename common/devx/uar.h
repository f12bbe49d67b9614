/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A UAR: the adapter's page of doorbell registers, and the stores that ring them.
 *
 * On x86 most of these barriers only restrain the compiler, so no test there can miss one.
 */
#ifndef MLXK_DEVX_UAR_H
#define MLXK_DEVX_UAR_H

#include <rte_atomic.h>
#include <rte_byteorder.h>
#include <rte_io.h>

#include "common/device/device.h"
#include "common/prm/cqe.h"
#include "common/prm/wqe.h"

struct mlxk_devx_uar {
	struct mlxk_device *dev;
	struct mlxk_glue_uar page;
};

/* Takes a write-combining page where the kernel offers one, and an uncached one elsewhere. */
int mlxk_devx_uar_alloc(struct mlxk_device *dev, struct mlxk_devx_uar *uar);
void mlxk_devx_uar_free(struct mlxk_devx_uar *uar);

/* Hands the adapter all WQEs below `blocks`. `last` is the control segment of the newest. */
static __rte_always_inline void mlxk_doorbell_send(void *send_register,
						   volatile struct mlxk_wq_record *record,
						   uint16_t blocks,
						   const struct mlxk_ctrl_seg *last)
{
	uint64_t first_words;

	memcpy(&first_words, last, sizeof(first_words));
	rte_io_wmb(); /* The WQEs, before the record that covers them. */
	record->tx_blocks = rte_cpu_to_be_32(blocks);
	rte_wmb(); /* The record, before the register that makes the adapter read it. */
	rte_write64_relaxed(first_words, send_register);
	rte_wmb(); /* Or the store may linger in a write-combining buffer. */
}

/* Asks for one event at the next completion. `events` counts those received so far. */
static inline void mlxk_doorbell_arm(void *send_register, volatile struct mlxk_cq_record *record,
				     uint32_t cqn, uint32_t consumer, uint32_t events)
{
	/* With large CPU pages, several UARs share a mapping: only the register tells which. */
	uint8_t *page = RTE_PTR_ALIGN_FLOOR((uint8_t *)send_register, MLXK_UAR_BYTES);
	uint32_t word =
		(events & 3) << MLXK_CQ_ARM_SEQUENCE_SHIFT | (consumer & MLXK_CQ_INDEX_MASK);

	record->arm = rte_cpu_to_be_32(word);
	rte_wmb(); /* The record, before the register. */
	rte_write64_relaxed(rte_cpu_to_be_64((uint64_t)word << 32 | cqn), page + MLXK_UAR_CQ_ARM);
	rte_wmb(); /* Out of the write-combining buffer, before the caller sleeps. */
}

#endif
