/* SPDX-License-Identifier: BSD-3-Clause */
/* Each case breaks one rule, and is named "rule/RULE" or "rule/RULE/how". */
#include <sys/mman.h>

#include "test/model/cases/rig.h"

/* A case that spoils an otherwise good WQE. Nothing of it may be sent. */
#define SPOILED_WQE(name, spoil)                                           \
	static void name(void)                                             \
	{                                                                  \
		struct object *sq = new_sq();                              \
		struct send_wqe *wqe = write_send(sq);                     \
                                                                           \
		spoil;                                                     \
		post(sq, wqe);                                             \
		CHECK(next_syndrome(sq->cq) > 0 && !counter("tx_frames")); \
	}

SPOILED_WQE(no_segments, set_opcode(wqe, MLXK_OPCODE_SEND, 0))
SPOILED_WQE(too_many_segments, set_opcode(wqe, MLXK_OPCODE_SEND, MLXK_ETH_WQE_MAX_SEGS + 1))
SPOILED_WQE(no_ethernet_segment, set_opcode(wqe, MLXK_OPCODE_SEND, 1))
SPOILED_WQE(header_past_end, wqe->eth.inline_hdr_sz = htobe16(19))
SPOILED_WQE(data_past_end, wqe->data[0].byte_count = htobe32(MLXK_DATA_INLINE | 13))
SPOILED_WQE(past_record, set_opcode(wqe, MLXK_OPCODE_SEND, 5))
SPOILED_WQE(reserved_control_bit, wqe->ctrl.flags |= 1)
SPOILED_WQE(reserved_checksum_bit, wqe->eth.cs_flags = 1)
SPOILED_WQE(swp_not_allowed, wqe->eth.swp_outer_l3 = 7)
SPOILED_WQE(empw, set_opcode(wqe, MLXK_OPCODE_EMPW, 3))
SPOILED_WQE(vlan_insertion, wqe->eth.inline_hdr_sz = htobe16(MLXK_ETH_INSERT_VLAN))
SPOILED_WQE(empty_send_segment, wqe->data[0].byte_count = 0)
SPOILED_WQE(short_frame, wqe->data[0].byte_count = htobe32(13))
SPOILED_WQE(nothing_inline, (void)wqe)
SPOILED_WQE(empw_with_mss, (set_opcode(wqe, MLXK_OPCODE_EMPW, 3), wqe->eth.mss = htobe16(64)))
SPOILED_WQE(tso_of_udp, (set_opcode(wqe, MLXK_OPCODE_TSO, 3), wqe->eth.mss = htobe16(8)))
SPOILED_WQE(unmapped_data, CHECK(!munmap(rig.memory, PAGE)))
SPOILED_WQE(remapped_data,
	    CHECK(mmap(rig.memory, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		       0) == rig.memory))

static void tso_without_inline_headers(void)
{
	struct object *sq = new_sq();
	struct send_wqe *wqe = write_send(sq);

	rig.memory[23] = IPPROTO_TCP;
	rig.memory[46] = 5 << 4;
	set_opcode(wqe, MLXK_OPCODE_TSO, 3);
	wqe->eth.mss = htobe16(8);
	wqe->eth.cs_flags = MLXK_CSUM_L3 | MLXK_CSUM_L4;
	post(sq, wqe);
}

static void swp_offsets(void)
{
	struct object *sq = sq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3);
	struct send_wqe *wqe;

	MLXK_SET(sqc, sq->context, allow_swp, 1);
	wqe = write_send(start(sq));
	wqe->eth.cs_flags = MLXK_CSUM_L3;
	wqe->eth.swp_outer_l3 = 14;
	post(sq, wqe);
}

/* The doorbell of a good WQE covers a spoiled one before it. */
static void spoil_first_of_two(uint32_t first_word, uint32_t second_word)
{
	struct object *sq = new_sq();
	struct send_wqe *wqe = write_send(sq);

	wqe->ctrl.opmod_idx_opcode ^= htobe32(first_word);
	wqe->ctrl.qpn_ds ^= htobe32(second_word);
	post(sq, write_send(sq));
}

static void wrong_index(void)
{
	spoil_first_of_two(1 << 12, 0);
}

static void wrong_queue_number(void)
{
	spoil_first_of_two(0, 1 << 12);
}

static struct mlx5dv_devx_uar *other_uar(void)
{
	struct mlx5dv_devx_uar *uar = mlx5dv_devx_alloc_uar(rig.context, MLX5DV_UAR_ALLOC_TYPE_BF);

	CHECK(uar && uar->page_id != rig.uar->page_id);
	return uar;
}

static void send_on_other_uar(void)
{
	struct object *sq = new_sq();

	rig.uar = other_uar();
	ring(write_send(sq));
	step();
}

static void arm_on_other_uar(void)
{
	arm(new_sq()->cq, 0, other_uar());
	step();
}

static void ring_unknown_queue(void)
{
	struct send_wqe wqe = *write_send(new_sq());

	wqe.ctrl.qpn_ds ^= htobe32(1 << 8);
	ring(&wqe);
	step();
}

static void ring_in_reset(void)
{
	struct object *sq = create(sq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3));

	post(sq, write_send(sq));
}

static void ring_before_record(void)
{
	ring(write_send(new_sq()));
	step();
	CHECK(!counter("tx_frames"));
}

static void ring_other_bytes(void)
{
	struct object *sq = new_sq();
	struct send_wqe wqe = *write_send(sq);

	set_opcode(&wqe, MLXK_OPCODE_NOP, 1);
	post(sq, &wqe);
}

static void arm_without_record(void)
{
	struct object *cq = new_sq()->cq;
	uint32_t before = cq->record[1];

	arm(cq, 0, rig.uar);
	cq->record[1] = before;
	step();
}

static void never_ring(void)
{
	struct object *sq = new_sq();

	write_send(sq);
	write_record(sq);
	step();
	CHECK(!counter("tx_frames"));
}

/* Overwrites a WQE that has been sent, but that no CQE has completed yet. */
static void reuse_uncompleted_block(void)
{
	struct object *sq = new_sq();

	for (uint32_t i = 0; i <= sq->size; i++) {
		struct send_wqe *wqe = write_send(sq);

		wqe->ctrl.flags = MLXK_CTRL_CQE_ON_ERROR;
		post(sq, wqe);
	}
	CHECK(counter("tx_frames") == sq->size);
}

static void post_too_many_buffers(void)
{
	post_buffers(new_rq(), 9);
	arrive(1);
}

static void empty_receive_segment(void)
{
	post_buffers(new_rq(), 1)->byte_count = 0;
	arrive(1);
}

static void short_stride_buffer(void)
{
	struct object *rq =
		rq_command(create(cq_command(9, MLXK_CQE_SIZE_64)), 0, MLXK_LOG_SEG_BYTES + 1);

	MLXK_SET(wq, rq->wq, wq_type, MLXK_WQ_CYCLIC_STRIDING);
	post_buffers(start(rq), 1);
	arrive(1);
}

static void restart_with_old_record(void)
{
	struct object *rq = new_rq();

	post_buffers(rq, 4);
	CHECK(!try_change(rq, MLXK_QUEUE_READY, MLXK_QUEUE_RESET));
	CHECK(try_change(rq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
}

static struct object *fill_cq(void)
{
	struct object *rq = new_rq();

	post_buffers(rq, rq->size);
	arrive(rq->size);
	post_buffers(rq, 1);
	return rq->cq;
}

static void overrun_cq(void)
{
	struct object *cq = fill_cq();
	uint8_t cqc[MLXK_SIZE(cqc)] = { 0 };

	arrive(1);
	CHECK(mlxk_sim_context(0, "cq", cq->id, cqc, sizeof(cqc)) == sizeof(cqc));
	CHECK(MLXK_GET(cqc, cqc, status) == MLXK_CQ_STATUS_OVERRUN);
	CHECK(MLXK_GET(cqc, cqc, producer_counter) == cq->size);
}

static void consume_too_much(void)
{
	struct object *cq = fill_cq();

	cq->record[0] = htobe32(cq->size + 1);
	arrive(1);
}

static void leave_cq_zeroed(void)
{
	struct object *sq = new_sq();

	cqe_at(sq->cq, 0)->op_own = 0;
	post(sq, write_send(sq));
}

/* A mini-CQE array ends in a byte count, here 64, which reads as op_own: opcode 4, owner 0. */
static void leave_mini_cqes_valid(void)
{
	struct object *cq = cq_command(3, MLXK_CQE_SIZE_64);
	struct object *rq;

	MLXK_SET(cqc, cq->context, cqe_comp_en, 1);
	rq = start(rq_command(create(cq), 3, MLXK_LOG_SEG_BYTES));
	CHECK(!mlxk_sim_set("compression=full"));
	for (int lap = 0; lap < 3; lap++) {
		post_buffers(rq, rq->size);
		if (lap == 2)
			CHECK(!mlxk_sim_set("compression=never"));
		arrive(rq->size);
		cq->record[0] = htobe32(rq->index);
	}
}

static void read_only_cq(void)
{
	struct object *cq = cq_command(3, MLXK_CQE_SIZE_64);
	struct mlx5dv_devx_umem *umem = mlx5dv_devx_umem_reg(rig.context, cq->entries, PAGE, 0);

	CHECK(umem);
	MLXK_SET(create_cq_in, cq->in, cq_umem_id, umem->umem_id);
	CHECK(try_create(cq));
}

static void ring_past_umem(void)
{
	struct object *cq = cq_command(3, MLXK_CQE_SIZE_64);

	MLXK_SET(cqc, cq->context, log_cq_size, 7);
	CHECK(try_create(cq));
}

static void ring_at_offset(void)
{
	struct object *cq = cq_command(6, MLXK_CQE_SIZE_64);

	MLXK_SET(create_cq_in, cq->in, cq_umem_offset, PAGE);
	CHECK(try_create(cq));
}

static void mkey_with_other_page_size(void)
{
	struct object *mkey = mkey_command(MLXK_MKEY_MTT, 0, PAGE);

	MLXK_SET(mkc, mkey->context, log_page_size, 21);
	CHECK(try_create(mkey));
}

static void mkey_at_other_offset(void)
{
	CHECK(try_create(mkey_command(MLXK_MKEY_MTT, 64, PAGE)));
}

static void mkey_with_too_few_pages(void)
{
	struct object *mkey = mkey_command(MLXK_MKEY_MTT, 0, 3 * PAGE);

	MLXK_SET(mkc, mkey->context, translations_octword_size, 1);
	CHECK(try_create(mkey));
}

static void mask_outside_criteria(void)
{
	uint8_t mask[MATCH_BYTES] = { 0 };

	MLXK_SET(fte_match_set_misc, MLXK_ADDR(fte_match_param, mask, misc_parameters), vxlan_vni,
		 1);
	CHECK(!root_rule(mask, NULL, 0, NULL, 0));
}

static void refused_command(void)
{
	CHECK(try_change(new_sq(), MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
}

SPOILED_WQE(wrong_lkey, wqe->data[0].lkey ^= htobe32(1))

const struct test_case rule_cases[] = {
	{ "rule/doorbell-uar/send", send_on_other_uar },
	{ "rule/doorbell-uar/arm", arm_on_other_uar },
	{ "rule/doorbell-queue/unknown", ring_unknown_queue },
	{ "rule/doorbell-queue/reset", ring_in_reset },
	{ "rule/doorbell-early/no-record", ring_before_record },
	{ "rule/doorbell-early/half-covered", past_record },
	{ "rule/doorbell-value/send", ring_other_bytes },
	{ "rule/doorbell-value/arm", arm_without_record },
	{ "rule/doorbell-missing", never_ring },
	{ "rule/ring-overrun/send", reuse_uncompleted_block },
	{ "rule/ring-overrun/receive", post_too_many_buffers },
	{ "rule/wqe-index", wrong_index },
	{ "rule/wqe-queue", wrong_queue_number },
	{ "rule/wqe-size/zero", no_segments },
	{ "rule/wqe-size/limit", too_many_segments },
	{ "rule/wqe-size/no-ethernet", no_ethernet_segment },
	{ "rule/wqe-size/inline-header", header_past_end },
	{ "rule/wqe-size/inline-data", data_past_end },
	{ "rule/wqe-reserved/control", reserved_control_bit },
	{ "rule/wqe-reserved/ethernet", reserved_checksum_bit },
	{ "rule/wqe-capability/swp", swp_not_allowed },
	{ "rule/wqe-capability/empw", empw },
	{ "rule/wqe-capability/vlan", vlan_insertion },
	{ "rule/empty-segment/send", empty_send_segment },
	{ "rule/empty-segment/receive", empty_receive_segment },
	{ "rule/short-frame", short_frame },
	{ "rule/min-inline", nothing_inline },
	{ "rule/empw-format", empw_with_mss },
	{ "rule/tso-header/udp", tso_of_udp },
	{ "rule/tso-header/not-inline", tso_without_inline_headers },
	{ "rule/swp-offsets", swp_offsets },
	{ "rule/stride-buffer", short_stride_buffer },
	{ "rule/rq-record-stale", restart_with_old_record },
	{ "rule/cq-overrun", overrun_cq },
	{ "rule/cq-consumer", consume_too_much },
	{ "rule/cq-stale-entry/new", leave_cq_zeroed },
	{ "rule/cq-stale-entry/compressed-run", leave_mini_cqes_valid },
	{ "rule/cq-read-only", read_only_cq },
	{ "rule/ring-place/end", ring_past_umem },
	{ "rule/ring-place/offset", ring_at_offset },
	{ "rule/mkey-pages/size", mkey_with_other_page_size },
	{ "rule/mkey-pages/offset", mkey_at_other_offset },
	{ "rule/mkey-pages/count", mkey_with_too_few_pages },
	{ "rule/stale-key/munmap", unmapped_data },
	{ "rule/stale-key/mmap", remapped_data },
	{ "rule/match-criteria", mask_outside_criteria },
	{ "rule/error-answer/command", refused_command },
	{ "rule/error-answer/wqe", wrong_lkey },
	{ 0 },
};
