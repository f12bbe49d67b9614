/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes and connects RC queue pairs with nothing but libibverbs. */
#include "test/support/verbs/side.h"

#include <mlxk/sim.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "test/support/verbs/check.h"

static struct ibv_context *open_port(unsigned int port)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	char node[32];

	REQUIRE(list && mlxk_sim_present());
	snprintf(node, sizeof(node), "uverbs%u", port);
	for (struct ibv_device **device = list; *device; device++)
		if (strcmp((*device)->dev_name, node) == 0)
			context = ibv_open_device(*device);
	ibv_free_device_list(list);
	return context;
}

struct ibv_qp *side_make_qp(const struct side *side, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = side->shape.cap, .qp_type = IBV_QPT_RC
	};
	struct ibv_qp *qp = ibv_create_qp(side->pd, &attr);

	REQUIRE(qp);
	return qp;
}

void side_open(struct side *side, struct side_shape shape)
{
	if (!shape.cq_entries)
		shape.cq_entries = 31;
	if (!shape.cap.max_send_wr)
		shape.cap = (struct ibv_qp_cap){ 16, 16, 3, 3, 0 };
	side->shape = shape;
	REQUIRE((side->context = open_port(shape.port)));
	REQUIRE((side->pd = ibv_alloc_pd(side->context)));
	REQUIRE((side->channel = ibv_create_comp_channel(side->context)));
	REQUIRE((side->cq =
			 ibv_create_cq(side->context, shape.cq_entries, side, side->channel, 0)));
	side->qp = side_make_qp(side, side->cq);
	side->bytes =
		mmap(NULL, SIDE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(side->bytes != MAP_FAILED);
	REQUIRE((side->mr = ibv_reg_mr(side->pd, side->bytes, SIDE_BYTES, SIDE_ACCESS)));
}

void side_close(struct side *side)
{
	REQUIRE(!ibv_destroy_qp(side->qp));
	REQUIRE(!ibv_destroy_cq(side->cq));
	REQUIRE(!ibv_destroy_comp_channel(side->channel));
	REQUIRE(!ibv_dereg_mr(side->mr));
	REQUIRE(!ibv_dealloc_pd(side->pd));
	REQUIRE(!ibv_close_device(side->context));
	munmap(side->bytes, SIDE_BYTES);
}

void side_connect(const struct side *side, struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.qp_access_flags = SIDE_ACCESS,
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.rq_psn = SIDE_PSN,
		.sq_psn = SIDE_PSN,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.hop_limit = 1 },
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = side->shape.no_rnr_retries ? 0 : 7,
	};

	REQUIRE(!ibv_query_gid(peer->context, 1, 0, &attr.ah_attr.grh.dgid));
	REQUIRE(!ibv_modify_qp(
		qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	REQUIRE(!ibv_modify_qp(qp, &attr,
			       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				       IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	REQUIRE(!ibv_modify_qp(qp, &attr,
			       IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				       IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

void sides_open(struct side *one, struct side *other, struct side_shape shape)
{
	side_open(one, shape);
	side_open(other, shape);
	side_connect(one, one->qp, other->qp);
	side_connect(other, other->qp, one->qp);
}

void set_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	REQUIRE(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = state }, IBV_QP_STATE));
}

enum ibv_qp_state state_of(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	REQUIRE(!ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

struct ibv_sge side_range(const struct side *side, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)side->bytes + offset, length, side->mr->lkey };
}

struct ibv_send_wr side_request(const struct side *peer, enum ibv_wr_opcode opcode, uint64_t id,
				struct ibv_sge *list, int count)
{
	return (struct ibv_send_wr){ .wr_id = id,
				     .sg_list = list,
				     .num_sge = count,
				     .opcode = opcode,
				     .send_flags = IBV_SEND_SIGNALED,
				     .wr.rdma = { (uintptr_t)peer->bytes, peer->mr->rkey } };
}

void post_send(struct ibv_qp *qp, struct ibv_send_wr request)
{
	struct ibv_send_wr *bad;

	REQUIRE(!ibv_post_send(qp, &request, &bad));
}

void post_receive(struct ibv_qp *qp, uint64_t id, struct ibv_sge *list, int count)
{
	struct ibv_recv_wr request = { .wr_id = id, .sg_list = list, .num_sge = count }, *bad;

	REQUIRE(!ibv_post_recv(qp, &request, &bad));
}

struct ibv_wc expect_completion(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status)
{
	bool parked = mlxk_sim_step() >= 0;
	struct ibv_wc completion;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &completion)) && !parked)
		sched_yield();
	REQUIRE(count == 1);
	if (completion.wr_id != id || completion.status != status)
		fprintf(stderr, "request %lu: %s\n", completion.wr_id,
			ibv_wc_status_str(completion.status));
	REQUIRE(completion.wr_id == id && completion.status == status);
	return completion;
}

struct ibv_cq *take_event(const struct side *side)
{
	struct pollfd channel = { .fd = side->channel->fd, .events = POLLIN };
	struct ibv_cq *cq;
	void *context;

	if (mlxk_sim_step() >= 0 && poll(&channel, 1, 0) == 0)
		return NULL;
	REQUIRE(!ibv_get_cq_event(side->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	return cq;
}
