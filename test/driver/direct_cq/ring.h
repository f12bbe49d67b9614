/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Posts RDMA writes straight to a send ring, in rdma-core's structures. ibv_post_send() would run
 * out of slots, since it regains them only through ibv_poll_cq().
 */
#ifndef MLXK_TEST_DRIVER_DIRECT_CQ_RING_H
#define MLXK_TEST_DRIVER_DIRECT_CQ_RING_H

#include <mlxk/direct_cq.h>

#include "test/support/verbs/side.h"

struct ring {
	enum mlxk_direct_format format;
	uint32_t qp_number;
	uint8_t *entries;
	uint32_t count;
	uint32_t stride;
	uint32_t posted;
	volatile uint32_t *record;
	volatile void *doorbell;
};

struct ring ring_export(struct ibv_qp *qp, enum mlxk_direct_format format);
/* A signalled write of `range` to the start of `peer`. */
void ring_write(struct ring *ring, struct ibv_sge range, const struct side *peer);

#endif
