/* SPDX-License-Identifier: BSD-3-Clause */
/* What queue pairs do with right and wrong requests: order, errors, mkeys and the DMA engine. */
#include <poll.h>

#include "test/model/cases/qp_rig.h"

#define WRITE MLXK_OPCODE_WRITE
#define READ MLXK_OPCODE_READ

static bool same(size_t a, size_t b, size_t length)
{
	return !memcmp(rig.memory + a, rig.memory + b, length);
}

/* Lists of every length go round the ring, and past 2^16 blocks. */
static void lists_wrap(void)
{
	struct object *qp = new_qp(false);

	for (unsigned int i = 0; qp->index < 70000; i++) {
		size_t count = i % MLXK_READ_MAX_DATA_SEGS + 1, from = SOURCE + i % PAGE;
		struct wqe *write = remote_wqe(WRITE, 0, rig.mr->rkey, address_of(SPARE));
		struct wqe *read = remote_wqe(READ, SIGNAL, rig.mr->rkey, address_of(SPARE));

		for (size_t j = 0; j < count; j++) {
			add_data(write, from + 16 * j, 7);
			add_data(read, TARGET + 16 * j, 7);
		}
		submit(qp, write);
		CHECK(!run_wqe(qp, read));
		for (size_t j = 0; j < count; j++)
			CHECK(same(from + 16 * j, TARGET + 16 * j, 7) &&
			      !rig.memory[TARGET + 16 * j + 7]);
	}
}

/* As DPDK does: each set ends in a NOP, and a completion within a set frees all of it. */
static void padded_sets_fill_the_ring(void)
{
	struct object *qp = new_qp(false);

	for (unsigned int lap = 0; lap < 2; lap++) {
		for (unsigned int set = 0; set < qp->size / 2; set++) {
			submit(qp, copy_wqe(WRITE, SIGNAL, SOURCE, TARGET, 1));
			submit(qp, new_wqe(MLXK_OPCODE_NOP, 0));
		}
		step();
		for (unsigned int set = 0; set < qp->size / 2; set++)
			CHECK(!next_syndrome(qp->cq));
	}
}

static void inline_data(void)
{
	struct object *qp = new_qp(false);
	struct wqe *wqe = remote_wqe(WRITE, SIGNAL, rig.mr->rkey, address_of(TARGET));
	uint32_t *segment = append(wqe, 2 * (size_t)MLXK_SEG_BYTES);

	*segment = htobe32(MLXK_DATA_INLINE | 13);
	memcpy(segment + 1, rig.memory + SOURCE, 13);
	CHECK(!run_wqe(qp, add_data(wqe, SOURCE + 13, 20)) && same(SOURCE, TARGET, 33));
}

/* Whether a copy sees what the one before it wrote. */
static bool sees_earlier(struct object *qp, unsigned int first, unsigned int second,
			 unsigned int fence)
{
	memset(rig.memory + SPARE, 0, SECTOR);
	submit(qp, first == MLXK_OPCODE_MMO ? dma_wqe(0, SOURCE, SPARE, SECTOR) :
					      copy_wqe(first, 0, SOURCE, SPARE, SECTOR));
	CHECK(!run_wqe(qp, copy_wqe(second, fence | SIGNAL, SPARE, TARGET, SECTOR)));
	CHECK(same(SOURCE, SPARE, SECTOR));
	return same(SOURCE, TARGET, SECTOR);
}

static void fences(void)
{
	/* Bit N says that fence N is enough. */
	static const struct {
		unsigned int first, second, enough;
	} pairs[] = {
		{ WRITE, WRITE, 0x08 },
		{ WRITE, READ, 0x1f },
		{ READ, WRITE, 0x1c },
		{ READ, READ, 0x1c },
		{ MLXK_OPCODE_MMO, WRITE, 0x18 },
	};
	struct object *qp = new_qp(true);

	for (size_t i = 0; i < sizeof(pairs) / sizeof(pairs[0]); i++)
		for (unsigned int fence = 0; fence <= 4; fence++)
			CHECK(sees_earlier(qp, pairs[i].first, pairs[i].second,
					   fence * MLXK_CTRL_FENCE_SMALL) ==
			      (pairs[i].enough >> fence & 1));
}

static void completion_in_place_of_fence(void)
{
	struct object *qp = new_qp(false);
	uint32_t mkey = new_mkey(false, 0);

	for (size_t from = SOURCE; from < SOURCE + 2; from++) {
		struct wqe *umr = umr_wqe(mkey, from, SECTOR);

		umr->ctrl.flags = SIGNAL;
		CHECK(!run_wqe(qp, umr) && !run_wqe(qp, mkey_wqe(READ, SIGNAL, mkey, SECTOR)));
		CHECK(same(from, TARGET, SECTOR));
	}
}

static void flush_and_recover(void)
{
	struct object *qp = new_qp(false);
	const struct mlxk_error_cqe *cqe;

	submit(qp, copy_wqe(WRITE, MLXK_CTRL_CQE_ON_FIRST_ERROR, SOURCE, SPARE, SECTOR));
	submit(qp, mkey_wqe(WRITE, MLXK_CTRL_CQE_ON_FIRST_ERROR, rig.mr->rkey + 1, SECTOR));
	submit(qp, copy_wqe(WRITE, MLXK_CTRL_CQE_ON_FIRST_ERROR, SOURCE, TARGET, SECTOR));
	submit(qp, copy_wqe(READ, MLXK_CTRL_CQE_ON_ERROR, SOURCE, TARGET, SECTOR));
	step();
	CHECK((cqe = (void *)poll_cq(qp->cq)) && cqe->syndrome == MLXK_SYNDROME_REMOTE_ACCESS);
	CHECK(be16toh(cqe->wqe_counter) == 1 && be32toh(cqe->opcode_qpn) == (WRITE << 24 | qp->id));
	CHECK((cqe = (void *)poll_cq(qp->cq)) && cqe->syndrome == MLXK_SYNDROME_FLUSHED);
	CHECK(be16toh(cqe->wqe_counter) == 3 && !poll_cq(qp->cq));
	CHECK(same(SOURCE, SPARE, SECTOR) && same(TARGET, TARGET + SECTOR, SECTOR));
	CHECK(run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)) == MLXK_SYNDROME_FLUSHED);

	CHECK(!try_step(qp, MLXK_CMD_2RST_QP));
	qp->index = qp->record[1] = 0;
	CHECK(!run_wqe(connect_qp(qp), copy_wqe(WRITE, SIGNAL, SOURCE, TARGET, SECTOR)));
	CHECK(same(SOURCE, TARGET, SECTOR));
}

static void wrong_mkeys(void)
{
	struct wqe *wqe;
	struct object *qp = new_qp(false);
	uint32_t local_only = ibv_reg_mr(rig.pd, rig.memory, PAGE, IBV_ACCESS_LOCAL_WRITE)->rkey;
	uint32_t mkey = new_mkey(false, 0);

	CHECK(run_wqe(qp, copy_wqe(WRITE, 0, MEMORY_BYTES - 1, TARGET, 2)) ==
	      MLXK_SYNDROME_LOCAL_PROTECTION);
	qp = new_qp(false);
	wqe = add_data(remote_wqe(READ, 0, local_only, address_of(0)), TARGET, 1);
	CHECK(run_wqe(qp, wqe) == MLXK_SYNDROME_REMOTE_ACCESS);
	CHECK(run_wqe(new_qp(false), mkey_wqe(READ, 0, mkey, 1)) == MLXK_SYNDROME_REMOTE_ACCESS);
	CHECK(run_wqe(new_qp(false), umr_wqe(mkey + 1, SOURCE, 1)) == MLXK_SYNDROME_BIND);
	CHECK(run_wqe(new_qp(false), umr_wqe(local_only, SOURCE, 1)) == MLXK_SYNDROME_BIND);
	qp = new_qp(false);
	submit(qp, umr_wqe(mkey, SOURCE, SECTOR));
	CHECK(run_wqe(qp, mkey_wqe(READ, FENCED, mkey, SECTOR + 1)) == MLXK_SYNDROME_REMOTE_ACCESS);
	wqe = umr_wqe(mkey, SOURCE, SECTOR);
	wqe->umr.control.flags |= MLXK_UMR_CHECK_FREE;
	CHECK(run_wqe(new_qp(false), wqe) == MLXK_SYNDROME_BIND);
}

static void list_by_pointer_and_offset(void)
{
	struct object *qp = new_qp(false);
	struct wqe *list = new_wqe(0, 0), *umr;
	uint32_t mkey = new_mkey(false, 0);

	for (size_t i = 0; i < 8; i++)
		add_data(list, SOURCE + 100 * i, 10);
	memcpy(rig.memory + SPARE, &list->ctrl + 1, list->size - sizeof(list->ctrl));
	umr = add_data(umr_start(mkey, 80), SPARE, 0);
	umr->umr.control.flags = 0;
	umr->umr.control.klm_octwords = htobe16(8);
	submit(qp, umr);

	umr = umr_start(mkey, 80);
	for (size_t i = 4; i < 8; i++)
		add_data(umr, SOURCE + 200 * i, 10);
	umr->umr.control.flags |= MLXK_UMR_TRANSLATION_OFFSET;
	umr->umr.control.bsf_octwords = htobe16(4);
	submit(qp, end_list(umr));
	CHECK(!run_wqe(qp, mkey_wqe(READ, FENCED, mkey, 80)));
	for (size_t i = 0; i < 8; i++)
		CHECK(same(SOURCE + (i < 4 ? 100 : 200) * i, TARGET + 10 * i, 10));
}

static void dma(void)
{
	const struct mlxk_mmo_opaque *opaque = (void *)(rig.memory + PAGE);
	struct object *qp = new_qp(true);

	memcpy(rig.memory + SOURCE, "123456789", 9);
	submit(qp, dma_wqe(SIGNAL, SOURCE, TARGET, 9));
	step();
	CHECK(be32toh(poll_cq(qp->cq)->byte_cnt) == 9 && same(SOURCE, TARGET, 9));
	CHECK(be32toh(opaque->crc32) == 0xcbf43926 && be32toh(opaque->adler32) == 0x091e01de);
}

static void dma_without_room(int afterwards)
{
	struct object *qp = new_qp(true);
	struct wqe *wqe = dma_wqe(0, SOURCE, TARGET, SECTOR);
	const struct mlxk_cqe *cqe;

	wqe->mmo.scatter.byte_count = htobe32(SECTOR - 1);
	submit(qp, wqe);
	submit(qp, dma_wqe(SIGNAL, SOURCE, TARGET, SECTOR));
	step();
	CHECK((cqe = poll_cq(qp->cq)) && !memcmp((const uint8_t *)cqe + 52, "\x84\x00\x9d\x02", 4));
	CHECK(next_syndrome(qp->cq) == afterwards);
}

static void dma_error_is_fatal(void)
{
	dma_without_room(MLXK_SYNDROME_FLUSHED);
}

static void dma_error_is_survived(void)
{
	dma_without_room(0);
}

static void no_peer(void)
{
	struct object *qp = new_qp(false);

	CHECK(run_wqe(qp, new_wqe(MLXK_OPCODE_SEND, 0)) == MLXK_SYNDROME_RNR_RETRIES_EXCEEDED);
	CHECK(try_step(qp, MLXK_CMD_RTR2RTS_QP) == MLXK_STATUS_BAD_RESOURCE_STATE);
}

static struct ibv_qp *verbs_qp(struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = { 4, 4, 1, 1, 0 }, .qp_type = IBV_QPT_RC
	};
	struct ibv_qp *qp = ibv_create_qp(rig.pd, &attr);

	CHECK(qp);
	return qp;
}

/* The kernel remembers reset until a query, so SPDK's move to the error state fails. */
static void two_states(void)
{
	uint8_t in[MLXK_SIZE(rst2init_qp_in)] = { 0 }, out[MLXK_SIZE(rst2init_qp_out)];
	struct ibv_qp *qp = verbs_qp(ibv_create_cq(rig.context, 8, NULL, NULL, 0));
	struct ibv_qp_attr error = { .qp_state = IBV_QPS_ERR }, found;
	struct ibv_qp_init_attr init;

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_RST2INIT_QP);
	MLXK_SET(rst2init_qp_in, in, qpn, qp->qp_num);
	MLXK_SET(ads, MLXK_ADDR(qpc, MLXK_ADDR(rst2init_qp_in, &in[0], qpc), primary_address_path),
		 vhca_port_num, 1);
	CHECK(!mlx5dv_devx_qp_modify(qp, in, sizeof(in), out, sizeof(out)));
	CHECK(ibv_modify_qp(qp, &error, IBV_QP_STATE) == EINVAL);
	CHECK(!ibv_query_qp(qp, &found, IBV_QP_STATE, &init) && found.qp_state == IBV_QPS_INIT);
	CHECK(!ibv_modify_qp(qp, &error, IBV_QP_STATE));
}

/* Flushes a receive to an armed CQ, which leaves one event on the channel. */
static struct ibv_cq *cq_with_event(struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq = ibv_create_cq(rig.context, 8, NULL, channel, 0);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_recv_wr receive = { 0 }, *bad;
	struct ibv_qp *qp = verbs_qp(cq);
	struct ibv_wc wc;

	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_ERR;
	CHECK(!ibv_post_recv(qp, &receive, &bad) && !ibv_req_notify_cq(cq, 1));
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
	step();
	CHECK(ibv_poll_cq(cq, 1, &wc) == 1 && wc.status == IBV_WC_WR_FLUSH_ERR &&
	      !ibv_destroy_qp(qp));
	return cq;
}

static void unread_events_die_with_their_cq(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(rig.context);
	int umems = mlxk_sim_objects(0, "umem", NULL, 0);
	struct ibv_cq *first = cq_with_event(channel), *second = cq_with_event(channel), *woken;
	void *context;

	CHECK(!ibv_destroy_cq(first));
	CHECK(!ibv_get_cq_event(channel, &woken, &context) && woken == second);
	CHECK(!poll(&(struct pollfd){ .fd = channel->fd, .events = POLLIN }, 1, 0));
	ibv_ack_cq_events(second, 1);
	CHECK(!ibv_destroy_cq(second) && !ibv_destroy_comp_channel(channel));
	CHECK(mlxk_sim_objects(0, "umem", NULL, 0) == umems);
}

static void injected_fault(void)
{
	struct object *qp = new_qp(false);

	CHECK(!run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)));
	CHECK(run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, 0)) == MLXK_SYNDROME_LOCAL_PROTECTION);
}

const struct test_case qp_transfer_cases[] = {
	{ "good/qp/lists-wrap", lists_wrap },
	{ "good/qp/padding", padded_sets_fill_the_ring },
	{ "good/qp/inline", inline_data },
	{ "good/qp/fences", fences },
	{ "good/qp/completion-for-fence", completion_in_place_of_fence },
	{ "good/qp/list-forms", list_by_pointer_and_offset },
	{ "good/qp/dma", dma },
	{ "good/qp/unread-events", unread_events_die_with_their_cq },
	{ "good/qp/fault", injected_fault },
	{ "answer/qp/flush", flush_and_recover },
	{ "answer/qp/mkeys", wrong_mkeys },
	{ "answer/qp/not-ready", no_peer },
	{ "answer/qp/dma-fatal", dma_error_is_fatal },
	{ "answer/qp/dma-survived", dma_error_is_survived },
	{ "two-states", two_states },
	{ 0 },
};
