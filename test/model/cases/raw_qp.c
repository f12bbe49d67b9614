/* SPDX-License-Identifier: BSD-3-Clause */
/* What rdma-core's tests leave out of a raw-packet queue pair: its other states, and its end. */
#include "test/model/cases/rig.h"

static struct ibv_cq *cq;
static struct ibv_qp *qp;

static int change(enum ibv_qp_state state, int mask)
{
	return ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = state, .port_num = 1 },
			     IBV_QP_STATE | mask);
}

static enum ibv_qp_state queried_state(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK(!ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

static void open_qp(void)
{
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RAW_PACKET, .cap = { 4, 4, 1, 1, 0 } };

	CHECK((init.send_cq = init.recv_cq = cq = ibv_create_cq(rig.context, 16, NULL, NULL, 0)));
	CHECK((qp = ibv_create_qp(rig.pd, &init)));
}

static void make_ready(void)
{
	CHECK(!change(IBV_QPS_INIT, IBV_QP_PORT) && !change(IBV_QPS_RTR, 0) &&
	      !change(IBV_QPS_RTS, 0));
}

static void post_buffer(void)
{
	struct ibv_sge buffer = { (uintptr_t)rig.memory + PAGE, BUFFER_BYTES, rig.mr->lkey };
	struct ibv_recv_wr request = { .sg_list = &buffer, .num_sge = 1 }, *bad;

	CHECK(!ibv_post_recv(qp, &request, &bad));
}

static struct ibv_flow *take_all_frames(void)
{
	return ibv_create_flow(
		qp, &(struct ibv_flow_attr){ .size = sizeof(struct ibv_flow_attr), .port = 1 });
}

/* libmlx5 keeps the UARs that it took. */
static int objects(void)
{
	return mlxk_sim_objects(0, NULL, NULL, 0) - mlxk_sim_objects(0, "uar", NULL, 0);
}

static void life(void)
{
	int before = objects();
	struct ibv_flow *flow;
	struct ibv_wc done;

	open_qp();
	CHECK((flow = take_all_frames()));
	for (int round = 0; round < 2; round++) {
		make_ready();
		post_buffer();
		post_buffer();
		arrive(1);
		CHECK(ibv_poll_cq(cq, 1, &done) == 1 && !done.status &&
		      done.byte_len == FRAME_BYTES);
		CHECK(queried_state() == IBV_QPS_RTS && !change(IBV_QPS_ERR, 0));
		step();
		CHECK(ibv_poll_cq(cq, 1, &done) == 1 && done.status == IBV_WC_WR_FLUSH_ERR);
		CHECK(queried_state() == IBV_QPS_ERR && !change(IBV_QPS_RESET, 0));
	}
	CHECK(!ibv_destroy_flow(flow) && !ibv_destroy_qp(qp) && !ibv_destroy_cq(cq));
	CHECK(objects() == before);
}

const struct test_case raw_qp_cases[] = {
	{ "good/raw-qp", life },
	{ 0 },
};
