/* SPDX-License-Identifier: BSD-3-Clause */
/* The ConnectX-3's model as a plain verbs program sees it, through unmodified libmlx4. */
#include <errno.h>
#include <string.h>

#include "test/model/cases/rig.h"
#include "test/support/verbs/side.h"

static struct side near, far;

static void open_sides(struct side_shape shape)
{
	CHECK(!mlxk_sim_park());
	sides_open(&near, &far, shape);
}

static void close_sides(void)
{
	struct ibv_wc extra;

	mlxk_sim_step();
	CHECK(!ibv_poll_cq(near.cq, 1, &extra) && !ibv_poll_cq(far.cq, 1, &extra));
	side_close(&near);
	side_close(&far);
}

static void fill(const struct side *side, unsigned int seed)
{
	for (unsigned int i = 0; i < SIDE_BYTES; i++)
		side->bytes[i] = (i + seed) % 251;
}

static void post_bytes(enum ibv_wr_opcode opcode, uint64_t id, uint32_t length, unsigned int flags)
{
	struct ibv_sge range = side_range(&near, 0, length);
	struct ibv_send_wr request = side_request(&far, opcode, id, &range, 1);

	request.send_flags = flags;
	post_send(near.qp, request);
}

static void post_room(uint64_t id, uint32_t length)
{
	struct ibv_sge range = side_range(&far, 0, length);

	post_receive(far.qp, id, &range, 1);
}

static void send_scattered(uint32_t round, unsigned int flags)
{
	uint32_t length = round % 150;
	struct ibv_sge from[] = { side_range(&near, 0, length), side_range(&near, 9000, 0),
				  side_range(&near, 5000, 7) };
	struct ibv_sge to[] = { side_range(&far, 0, 3), side_range(&far, 3, 4000) };
	struct ibv_send_wr request =
		side_request(&far, round % 3 ? IBV_WR_SEND : IBV_WR_SEND_WITH_IMM, round, from, 3);
	struct ibv_wc got;

	fill(&near, round);
	request.imm_data = round;
	request.send_flags |= flags;
	post_receive(far.qp, ~round, to, 2);
	post_send(near.qp, request);
	CHECK(expect_completion(near.cq, round, IBV_WC_SUCCESS).opcode == IBV_WC_SEND);
	got = expect_completion(far.cq, ~round, IBV_WC_SUCCESS);
	CHECK(got.opcode == IBV_WC_RECV && got.byte_len == length + 7);
	CHECK(got.qp_num == far.qp->qp_num);
	CHECK(round % 3 ? !got.wc_flags : got.wc_flags == IBV_WC_WITH_IMM && got.imm_data == round);
	CHECK(!memcmp(far.bytes, near.bytes, length));
	CHECK(!memcmp(far.bytes + length, near.bytes + 5000, 7));
}

/* Often enough for every ring to wrap. */
static void sends(void)
{
	open_sides((struct side_shape){ .cap = { 16, 10, 3, 2, 200 } });
	for (uint32_t round = 0; round < 600; round++)
		send_scattered(round, round % 7 < 3 ? IBV_SEND_INLINE : 0);
	close_sides();
}

static void receive_ring_first(void)
{
	open_sides((struct side_shape){ .cap = { 4, 4, 3, 17, 0 } });
	for (uint32_t round = 0; round < 100; round++)
		send_scattered(round, 0);
	close_sides();
}

static void writes_and_reads(void)
{
	struct ibv_wc got;

	open_sides((struct side_shape){ 0 });
	fill(&near, 1);
	post_bytes(IBV_WR_RDMA_WRITE, 1, 100, 0);
	post_send(near.qp, side_request(&far, IBV_WR_RDMA_WRITE, 2, NULL, 0));
	CHECK(expect_completion(near.cq, 2, IBV_WC_SUCCESS).opcode == IBV_WC_RDMA_WRITE);
	CHECK(!memcmp(far.bytes, near.bytes, 100) && !far.bytes[100]);

	post_receive(far.qp, 3, NULL, 0);
	post_bytes(IBV_WR_RDMA_WRITE_WITH_IMM, 4, SIDE_BYTES, IBV_SEND_SIGNALED);
	expect_completion(near.cq, 4, IBV_WC_SUCCESS);
	got = expect_completion(far.cq, 3, IBV_WC_SUCCESS);
	CHECK(got.opcode == IBV_WC_RECV_RDMA_WITH_IMM && got.byte_len == SIDE_BYTES);
	CHECK(!memcmp(far.bytes, near.bytes, SIDE_BYTES));

	fill(&far, 2);
	post_bytes(IBV_WR_RDMA_READ, 5, 3000, IBV_SEND_SIGNALED);
	got = expect_completion(near.cq, 5, IBV_WC_SUCCESS);
	CHECK(got.opcode == IBV_WC_RDMA_READ && got.byte_len == 3000);
	CHECK(!memcmp(far.bytes, near.bytes, 3000) && far.bytes[3000] != near.bytes[3000]);
	close_sides();
}

static void send_waits_for_a_receive(void)
{
	struct ibv_wc early;

	open_sides((struct side_shape){ 0 });
	post_bytes(IBV_WR_SEND, 1, 10, IBV_SEND_SIGNALED);
	mlxk_sim_step();
	CHECK(!ibv_poll_cq(near.cq, 1, &early));
	post_room(2, 10);
	expect_completion(near.cq, 1, IBV_WC_SUCCESS);
	expect_completion(far.cq, 2, IBV_WC_SUCCESS);
	close_sides();
}

static void events(void)
{
	open_sides((struct side_shape){ 0 });
	for (uint64_t id = 0; id < 10; id++) {
		post_bytes(IBV_WR_RDMA_WRITE, id, 1, IBV_SEND_SIGNALED);
		CHECK(!take_event(&near));
		CHECK(!ibv_req_notify_cq(near.cq, 0));
		CHECK(take_event(&near) == near.cq);
		expect_completion(near.cq, id, IBV_WC_SUCCESS);

		CHECK(!ibv_req_notify_cq(near.cq, 0) && !take_event(&near));
		post_bytes(IBV_WR_RDMA_WRITE, id, 1, IBV_SEND_SIGNALED);
		expect_completion(near.cq, id, IBV_WC_SUCCESS);
		/* This repeats the request that was just answered. */
		CHECK(!ibv_req_notify_cq(near.cq, 0));
		post_bytes(IBV_WR_RDMA_WRITE, id, 1, IBV_SEND_SIGNALED);
		expect_completion(near.cq, id, IBV_WC_SUCCESS);
		CHECK(take_event(&near) == near.cq && !take_event(&near));
	}
	close_sides();
}

static void solicited_events(void)
{
	open_sides((struct side_shape){ 0 });
	for (uint64_t id = 0; id < 4; id++)
		post_room(id, 10);
	post_bytes(IBV_WR_SEND, 0, 1, 0);
	CHECK(!take_event(&far) && !ibv_req_notify_cq(far.cq, 1));
	post_bytes(IBV_WR_SEND, 0, 1, 0);
	CHECK(!take_event(&far));
	post_bytes(IBV_WR_SEND, 0, 1, IBV_SEND_SOLICITED);
	CHECK(take_event(&far) == far.cq);
	CHECK(!ibv_req_notify_cq(far.cq, 1) && take_event(&far) == far.cq);
	for (uint64_t id = 0; id < 3; id++)
		expect_completion(far.cq, id, IBV_WC_SUCCESS);
	CHECK(!ibv_req_notify_cq(far.cq, 1) && !take_event(&far));
	set_state(far.qp, IBV_QPS_ERR);
	CHECK(take_event(&far) == far.cq);
	expect_completion(far.cq, 3, IBV_WC_WR_FLUSH_ERR);
	close_sides();
}

/* The second store to each register hides the first. */
static void queues_share_a_page(void)
{
	struct ibv_cq *cq;
	struct ibv_qp *qp;

	open_sides((struct side_shape){ 0 });
	CHECK((cq = ibv_create_cq(near.context, 4, NULL, near.channel, 1)));
	qp = side_make_qp(&near, cq);
	side_connect(&near, qp, qp);
	CHECK(!ibv_req_notify_cq(near.cq, 0) && !ibv_req_notify_cq(cq, 0));
	post_bytes(IBV_WR_RDMA_WRITE, 1, 1, IBV_SEND_SIGNALED);
	post_send(qp, side_request(&near, IBV_WR_RDMA_WRITE, 2, NULL, 0));
	CHECK(take_event(&near) == near.cq && take_event(&near) == cq);
	expect_completion(near.cq, 1, IBV_WC_SUCCESS);
	expect_completion(cq, 2, IBV_WC_SUCCESS);
	/* Destroys queues whose doorbells the adapter has not yet seen. */
	post_send(qp, side_request(&near, IBV_WR_RDMA_WRITE, 3, NULL, 0));
	CHECK(!ibv_req_notify_cq(cq, 1) && !ibv_destroy_qp(qp) && !ibv_destroy_cq(cq));
	close_sides();
}

static void flush_and_reconnect(void)
{
	open_sides((struct side_shape){ 0 });
	send_scattered(1, 0);
	post_bytes(IBV_WR_SEND, 1, 10, 0);
	post_receive(near.qp, 2, NULL, 0);
	set_state(near.qp, IBV_QPS_ERR);
	expect_completion(near.cq, 1, IBV_WC_WR_FLUSH_ERR);
	expect_completion(near.cq, 2, IBV_WC_WR_FLUSH_ERR);
	post_bytes(IBV_WR_RDMA_WRITE, 3, 10, 0);
	expect_completion(near.cq, 3, IBV_WC_WR_FLUSH_ERR);
	set_state(near.qp, IBV_QPS_RESET);
	set_state(far.qp, IBV_QPS_RESET);
	side_connect(&near, near.qp, far.qp);
	side_connect(&far, far.qp, near.qp);
	send_scattered(2, 0);
	close_sides();
}

/* With the adapter's own thread, and from one port to the other. */
static void across_ports(void)
{
	side_open(&near, (struct side_shape){ .port = 0 });
	side_open(&far, (struct side_shape){ .port = 1 });
	side_connect(&near, near.qp, far.qp);
	side_connect(&far, far.qp, near.qp);
	for (uint32_t round = 0; round < 50; round++) {
		CHECK(!ibv_req_notify_cq(far.cq, 0));
		send_scattered(round, 0);
		CHECK(take_event(&far) == far.cq);
	}
	close_sides();
}

/* Request 1 has been posted. It fails, and the next is flushed. */
static void expect_failure(enum ibv_wc_status status, enum ibv_qp_state far_state)
{
	post_bytes(IBV_WR_RDMA_WRITE, 2, 10, 0);
	expect_completion(near.cq, 1, status);
	expect_completion(near.cq, 2, IBV_WC_WR_FLUSH_ERR);
	CHECK(state_of(near.qp) == IBV_QPS_ERR && state_of(far.qp) == far_state);
	CHECK(!far.bytes[0]);
	close_sides();
}

static void open_filled(void)
{
	open_sides((struct side_shape){ .no_rnr_retries = true });
	fill(&near, 1);
}

static void wrong_send_lkey(void)
{
	struct ibv_sge range;

	open_filled();
	range = side_range(&far, 0, 10);
	post_send(near.qp, side_request(&far, IBV_WR_RDMA_WRITE, 1, &range, 1));
	expect_failure(IBV_WC_LOC_PROT_ERR, IBV_QPS_RTS);
}

static void write_past_region(void)
{
	struct ibv_send_wr request;
	struct ibv_sge range;

	open_filled();
	range = side_range(&near, 0, 10);
	request = side_request(&far, IBV_WR_RDMA_WRITE, 1, &range, 1);
	request.wr.rdma.remote_addr += SIDE_BYTES - 9;
	post_send(near.qp, request);
	expect_failure(IBV_WC_REM_ACCESS_ERR, IBV_QPS_ERR);
}

static void write_not_allowed(void)
{
	struct ibv_qp_attr attr = { .qp_access_flags = IBV_ACCESS_REMOTE_READ };

	open_filled();
	CHECK(!ibv_modify_qp(far.qp, &attr, IBV_QP_ACCESS_FLAGS));
	post_bytes(IBV_WR_RDMA_WRITE, 1, 10, 0);
	expect_failure(IBV_WC_REM_ACCESS_ERR, IBV_QPS_ERR);
}

static void short_receive(void)
{
	open_filled();
	post_room(7, 9);
	post_room(8, 10);
	post_bytes(IBV_WR_SEND, 1, 10, 0);
	expect_completion(far.cq, 7, IBV_WC_LOC_LEN_ERR);
	expect_completion(far.cq, 8, IBV_WC_WR_FLUSH_ERR);
	expect_failure(IBV_WC_REM_INV_REQ_ERR, IBV_QPS_ERR);
}

static void wrong_receive_lkey(void)
{
	struct ibv_sge range;

	open_filled();
	range = side_range(&near, 0, 10);
	post_receive(far.qp, 7, &range, 1);
	post_bytes(IBV_WR_SEND, 1, 10, 0);
	expect_completion(far.cq, 7, IBV_WC_LOC_PROT_ERR);
	expect_failure(IBV_WC_REM_OP_ERR, IBV_QPS_ERR);
}

static void no_receive(void)
{
	open_filled();
	post_bytes(IBV_WR_SEND, 1, 10, 0);
	expect_failure(IBV_WC_RNR_RETRY_EXC_ERR, IBV_QPS_RTS);
}

static void no_peer(void)
{
	open_filled();
	set_state(far.qp, IBV_QPS_RESET);
	post_bytes(IBV_WR_RDMA_WRITE, 1, 10, 0);
	expect_failure(IBV_WC_RETRY_EXC_ERR, IBV_QPS_RESET);
}

/* Only one side starts again, so the other expects a later packet. */
static void wrong_sequence(void)
{
	open_filled();
	post_send(near.qp, side_request(&far, IBV_WR_RDMA_WRITE, 9, NULL, 0));
	expect_completion(near.cq, 9, IBV_WC_SUCCESS);
	set_state(near.qp, IBV_QPS_RESET);
	side_connect(&near, near.qp, far.qp);
	post_bytes(IBV_WR_RDMA_WRITE, 1, 10, 0);
	expect_failure(IBV_WC_RETRY_EXC_ERR, IBV_QPS_RTS);
}

static void overlong_message(void)
{
	open_filled();
	post_bytes(IBV_WR_RDMA_WRITE, 1, (1u << 30) + 1, 0);
	expect_failure(IBV_WC_LOC_LEN_ERR, IBV_QPS_RTS);
}

static void atomic(void)
{
	open_filled();
	post_bytes(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 8, 0);
	expect_failure(IBV_WC_LOC_QP_OP_ERR, IBV_QPS_RTS);
}

static void refusals(void)
{
	struct ibv_qp_init_attr datagrams = { .cap = { 1, 1, 1, 1, 0 }, .qp_type = IBV_QPT_UD };
	struct ibv_qp_attr backwards = { .qp_state = IBV_QPS_INIT };

	open_sides((struct side_shape){ 0 });
	datagrams.send_cq = datagrams.recv_cq = near.cq;
	CHECK(!ibv_create_qp(near.pd, &datagrams) && errno == EOPNOTSUPP);
	CHECK(!ibv_create_cq(near.context, 1, NULL, NULL, near.context->num_comp_vectors) &&
	      errno == EINVAL);
	CHECK(ibv_modify_qp(near.qp, &backwards, IBV_QP_STATE) == EINVAL);
	CHECK(ibv_destroy_cq(near.cq) == EBUSY && ibv_dealloc_pd(near.pd) == EBUSY);
	send_scattered(1, 0);
	close_sides();
}

const struct test_case cx3_verbs_cases[] = {
	{ "good/sends/cx3", sends },
	{ "good/receive-ring-first/cx3", receive_ring_first },
	{ "good/writes-and-reads/cx3", writes_and_reads },
	{ "good/send-waits/cx3", send_waits_for_a_receive },
	{ "good/events/cx3", events },
	{ "good/solicited-events/cx3", solicited_events },
	{ "good/shared-page/cx3", queues_share_a_page },
	{ "good/flush-and-reconnect/cx3", flush_and_reconnect },
	{ "answer/send-lkey/cx3", wrong_send_lkey },
	{ "answer/past-region/cx3", write_past_region },
	{ "answer/write-not-allowed/cx3", write_not_allowed },
	{ "answer/short-receive/cx3", short_receive },
	{ "answer/receive-lkey/cx3", wrong_receive_lkey },
	{ "answer/no-receive/cx3", no_receive },
	{ "answer/no-peer/cx3", no_peer },
	{ "answer/sequence/cx3", wrong_sequence },
	{ "answer/overlong/cx3", overlong_message },
	{ "answer/atomic/cx3", atomic },
	{ "across-ports/cx3", across_ports },
	{ "refusals/cx3", refusals },
	{ 0 },
};
