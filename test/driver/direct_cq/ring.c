/* SPDX-License-Identifier: BSD-3-Clause */
/* Both providers' WQEs for a write: a control, a remote and a data segment. */
#include "test/driver/direct_cq/ring.h"

#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>
#include <stdatomic.h>

#include "test/support/verbs/check.h"

#define SEGMENTS 3

struct ring ring_export(struct ibv_qp *qp, enum mlxk_direct_format format)
{
	struct ring ring = { .format = format, .qp_number = qp->qp_num };
	struct mlx4dv_qp mlx4 = { 0 };
	struct mlx5dv_qp mlx5 = { 0 };

	if (format == MLXK_DIRECT_MLX4) {
		REQUIRE(!mlx4dv_init_obj(&(struct mlx4dv_obj){ .qp = { qp, &mlx4 } },
					 MLX4DV_OBJ_QP));
		ring.entries = (uint8_t *)mlx4.buf.buf + mlx4.sq.offset;
		ring.count = mlx4.sq.wqe_cnt;
		ring.stride = 1u << mlx4.sq.wqe_shift;
		ring.doorbell = mlx4.sdb;
	} else {
		REQUIRE(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .qp = { qp, &mlx5 } },
					 MLX5DV_OBJ_QP));
		ring.entries = mlx5.sq.buf;
		ring.count = mlx5.sq.wqe_cnt;
		ring.stride = mlx5.sq.stride;
		ring.record = &mlx5.dbrec[MLX5_SND_DBR];
		ring.doorbell = mlx5.bf.reg;
	}
	return ring;
}

/* The WQE lies within its first chunk, so the others keep their stamps. */
static void publish_mlx4(struct ring *ring, struct mlx4_wqe_ctrl_seg *control)
{
	uint32_t owner = ring->posted++ & ring->count ? 1u << 31 : 0;

	control->fence_size = SEGMENTS;
	control->srcrb_flags = htobe32(MLX4_WQE_CTRL_CQ_UPDATE);
	atomic_thread_fence(memory_order_seq_cst);
	control->owner_opcode = htobe32(owner | MLX4_OPCODE_RDMA_WRITE);
	atomic_thread_fence(memory_order_seq_cst);
	*(volatile uint32_t *)ring->doorbell = htobe32(ring->qp_number << 8);
}

static void publish_mlx5(struct ring *ring, struct mlx5_wqe_ctrl_seg *control)
{
	uint64_t start;

	*control = (struct mlx5_wqe_ctrl_seg){ 0 };
	mlx5dv_set_ctrl_seg(control, ring->posted++, MLX5_OPCODE_RDMA_WRITE, 0, ring->qp_number,
			    MLX5_WQE_CTRL_CQ_UPDATE, SEGMENTS, 0, 0);
	memcpy(&start, control, sizeof(start));
	atomic_thread_fence(memory_order_seq_cst);
	*ring->record = htobe32(ring->posted & UINT16_MAX);
	atomic_thread_fence(memory_order_seq_cst);
	*(volatile uint64_t *)ring->doorbell = start;
}

void ring_write(struct ring *ring, struct ibv_sge range, const struct side *peer)
{
	void *wqe = ring->entries + (size_t)(ring->posted & (ring->count - 1)) * ring->stride;

	/* These two segments are the same on both. */
	((struct mlx5_wqe_raddr_seg *)wqe)[1] =
		(struct mlx5_wqe_raddr_seg){ .raddr = htobe64((uintptr_t)peer->bytes),
					     .rkey = htobe32(peer->mr->rkey) };
	mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)wqe + 2, range.length, range.lkey,
			    range.addr);
	if (ring->format == MLXK_DIRECT_MLX4)
		publish_mlx4(ring, wqe);
	else
		publish_mlx5(ring, wqe);
}
