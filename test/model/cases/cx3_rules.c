/* SPDX-License-Identifier: BSD-3-Clause */
/* Breaks each rule of the ConnectX-3's model, on queues that libmlx4 has made and exported. */
#include <infiniband/mlx4dv.h>
#include <sys/mman.h>

#include "test/model/cases/rig.h"
#include "test/support/verbs/side.h"

#define FIRST_ARM (1 << 28 | MLX4_CQ_DB_REQ_NOT)

static struct side near, far;
static struct mlx4dv_qp qp;
static struct mlx4dv_cq cq;

/* Send WQEs have a stride of 128 bytes, and the CQ has 4 entries. */
static void open_exported(void)
{
	struct mlx4dv_obj objects = { .qp.out = &qp, .cq.out = &cq };

	CHECK(!mlxk_sim_park());
	sides_open(&near, &far, (struct side_shape){ .cq_entries = 3 });
	objects.qp.in = near.qp;
	objects.cq.in = near.cq;
	cq.comp_mask = MLX4DV_CQ_MASK_UAR;
	CHECK(!mlx4dv_init_obj(&objects, MLX4DV_OBJ_QP | MLX4DV_OBJ_CQ));
	CHECK(qp.sq.wqe_shift == 7 && cq.cqe_cnt == 4);
}

static void post_write(void)
{
	struct ibv_sge range = side_range(&near, 0, 8);

	post_send(near.qp, side_request(&far, IBV_WR_RDMA_WRITE, 1, &range, 1));
}

static struct mlx4_wqe_ctrl_seg *first_wqe(void)
{
	return (void *)((char *)qp.buf.buf + qp.sq.offset);
}

/* Opens the sides, and leaves one write that the adapter has yet to read. */
static struct mlx4_wqe_data_seg *open_with_write(void)
{
	open_exported();
	post_write();
	return (struct mlx4_wqe_data_seg *)first_wqe() + 2;
}

static void ring_arm(uint32_t recorded, uint32_t first, uint32_t second)
{
	*cq.arm_db = htobe32(recorded);
	*(uint64_t *)((char *)cq.cq_uar + MLX4_CQ_DOORBELL) =
		htobe64((uint64_t)first << 32 | second);
	CHECK(!take_event(&near));
}

static void foreign_page(void)
{
	open_exported();
	*qp.sdb = htobe32(far.qp->qp_num << 8);
	mlxk_sim_step();
}

static void doorbell_in_reset(void)
{
	open_exported();
	set_state(near.qp, IBV_QPS_RESET);
	*qp.sdb = qp.doorbell_qpn;
	mlxk_sim_step();
}

static void arm_in_mlx5_order(void)
{
	open_with_write();
	ring_arm(FIRST_ARM, FIRST_ARM, cq.cqn);
}

static void arm_with_mlx5_command(void)
{
	open_with_write();
	ring_arm(1 << 28, 1 << 28 | cq.cqn, 0);
}

static void arm_without_record(void)
{
	open_with_write();
	ring_arm(0, FIRST_ARM | cq.cqn, 0);
}

static void no_doorbell(void)
{
	open_with_write();
	*qp.sdb = 0;
	mlxk_sim_step();
}

static void too_many_receives(void)
{
	open_exported();
	*qp.rdb = htobe32(qp.rq.wqe_cnt + 1);
	post_send(far.qp, side_request(&near, IBV_WR_SEND, 1, NULL, 0));
	mlxk_sim_step();
}

static void wqe_past_stride(void)
{
	open_with_write();
	first_wqe()->fence_size = 9;
	expect_completion(near.cq, 1, IBV_WC_LOC_QP_OP_ERR);
}

static void inline_past_wqe(void)
{
	open_with_write()->byte_count = htobe32(MLX4_INLINE_SEG | 13);
	expect_completion(near.cq, 1, IBV_WC_LOC_QP_OP_ERR);
}

static void inline_across_chunks(void)
{
	open_with_write()->byte_count = htobe32(MLX4_INLINE_SEG | 29);
	first_wqe()->fence_size = 5;
	expect_completion(near.cq, 1, IBV_WC_LOC_QP_OP_ERR);
}

static void empty_segment(void)
{
	open_with_write()->byte_count = 0;
	expect_completion(near.cq, 1, IBV_WC_LOC_QP_OP_ERR);
}

static void missing_stamp(void)
{
	open_with_write();
	((uint32_t *)first_wqe())[(16 * 128 + 64) / 4] = 0;
	mlxk_sim_step();
}

/* libmlx4 hands the ring back only if it takes the queue pair to be in reset. */
static void stale_owner(void)
{
	open_with_write();
	expect_completion(near.cq, 1, IBV_WC_SUCCESS);
	set_state(near.qp, IBV_QPS_RESET);
	near.qp->state = IBV_QPS_INIT;
	CHECK(!ibv_modify_qp(near.qp,
			     &(struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1 },
			     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
}

static void cq_overrun(void)
{
	open_exported();
	for (uint32_t i = 0; i <= cq.cqe_cnt; i++)
		post_write();
	mlxk_sim_step();
}

static void consumer_ahead(void)
{
	open_with_write();
	*cq.set_ci_db = htobe32(1);
	mlxk_sim_step();
}

static void zeroed_cq(void)
{
	open_with_write();
	memset(cq.buf.buf, 0, cq.cqe_size);
	mlxk_sim_step();
}

static void unmapped_region(void)
{
	open_with_write();
	munmap(far.bytes, SIDE_BYTES);
	mlxk_sim_step();
}

const struct test_case cx3_rule_cases[] = {
	{ "rule/doorbell-uar/cx3", foreign_page },
	{ "rule/doorbell-queue/reset/cx3", doorbell_in_reset },
	{ "rule/doorbell-queue/arm/cx3", arm_in_mlx5_order },
	{ "rule/doorbell-value/command/cx3", arm_with_mlx5_command },
	{ "rule/doorbell-value/record/cx3", arm_without_record },
	{ "rule/doorbell-missing/cx3", no_doorbell },
	{ "rule/ring-overrun/cx3", too_many_receives },
	{ "rule/wqe-size/stride/cx3", wqe_past_stride },
	{ "rule/wqe-size/inline/cx3", inline_past_wqe },
	{ "rule/inline-chunk/cx3", inline_across_chunks },
	{ "rule/empty-segment/cx3", empty_segment },
	{ "rule/wqe-stamp/cx3", missing_stamp },
	{ "rule/wqe-owner/cx3", stale_owner },
	{ "rule/cq-overrun/cx3", cq_overrun },
	{ "rule/cq-consumer/cx3", consumer_ahead },
	{ "rule/cq-stale-entry/cx3", zeroed_cq },
	{ "rule/stale-key/cx3", unmapped_region },
	{ 0 },
};
