/* SPDX-License-Identifier: BSD-3-Clause */
/* The scene's commands. Each must succeed. */
#include "test/stress/fuzz/scene.h"

#define FIRST_EQN 7
#define LOG_BLOCKS 5
#define XTS_KEY_BYTES 32

#define BEGIN(opcode, layout, more) begin(MLXK_CMD_##opcode, MLXK_SIZE(layout##_in) + (more))

static uint8_t *begin(uint16_t opcode, size_t size)
{
	struct scene_command *command = &scene.commands[scene.command_count++];

	assert(scene.command_count <= SCENE_MAX_COMMANDS && size <= sizeof(command->in));
	command->size = size;
	MLXK_SET(cmd_in, command->in, opcode, opcode);
	MLXK_SET(cmd_in, command->in, uid, scene.uid);
	return command->in;
}

/* Runs the command, and returns the number of the newest object. */
static uint32_t end(void)
{
	const struct scene_command *command = &scene.commands[scene.command_count - 1];
	uint8_t out[SCENE_MAX_COMMAND_BYTES];

	assert(!scene_run(command->in, command->size, out, sizeof(out)));
	return scene.objects[scene.object_count - 1]->id;
}

static uint32_t make_plain(uint16_t opcode)
{
	begin(opcode, MLXK_SIZE(alloc_pd_in));
	return end();
}

static uint32_t make_cq(enum scene_ring ring, unsigned int log_size, bool compressed)
{
	uint8_t *in = BEGIN(CREATE_CQ, create_cq, 0);
	uint8_t *cqc = MLXK_ADDR(create_cq_in, in, cq_context);

	MLXK_SET(create_cq_in, in, cq_umem_valid, 1);
	MLXK_SET(create_cq_in, in, cq_umem_id, scene.umems[ring]);
	MLXK_SET(cqc, cqc, dbr_umem_valid, 1);
	MLXK_SET(cqc, cqc, dbr_umem_id, scene.record_umem);
	MLXK_SET(cqc, cqc, dbr_addr, ring * sizeof(struct mlxk_cq_record));
	MLXK_SET(cqc, cqc, log_cq_size, log_size);
	MLXK_SET(cqc, cqc, cqe_comp_en, compressed);
	MLXK_SET(cqc, cqc, uar_page, scene.uar);
	MLXK_SET(cqc, cqc, c_eqn_or_apu_element, FIRST_EQN);
	return end();
}

static void set_wq(uint8_t *wq, enum scene_ring ring, unsigned int log_stride)
{
	MLXK_SET(wq, wq, wq_type,
		 ring == RING_STRIDING_RQ ? MLXK_WQ_CYCLIC_STRIDING : MLXK_WQ_CYCLIC);
	MLXK_SET(wq, wq, pd, scene.pd);
	MLXK_SET(wq, wq, uar_page, scene.uar);
	MLXK_SET(wq, wq, wq_umem_valid, 1);
	MLXK_SET(wq, wq, wq_umem_id, scene.umems[ring]);
	MLXK_SET(wq, wq, dbr_umem_valid, 1);
	MLXK_SET(wq, wq, dbr_umem_id, scene.record_umem);
	MLXK_SET(wq, wq, dbr_addr, ring * sizeof(struct mlxk_wq_record));
	MLXK_SET(wq, wq, log_wq_sz, LOG_BLOCKS);
	MLXK_SET(wq, wq, log_wq_stride, log_stride);
}

/* MODIFY_SQ and MODIFY_RQ have these fields in the same places. */
static uint32_t start(uint16_t opcode, uint32_t queue)
{
	uint8_t *in = begin(opcode, MLXK_SIZE(modify_sq_in));

	MLXK_SET(modify_sq_in, in, sqn, queue);
	MLXK_SET(sqc, MLXK_ADDR(modify_sq_in, in, ctx), state, MLXK_QUEUE_READY);
	return end();
}

static void make_sq(uint32_t domain)
{
	uint32_t cq = make_cq(RING_TX_CQ, 6, false), tis;
	uint8_t *context = MLXK_ADDR(create_tis_in, BEGIN(CREATE_TIS, create_tis, 0), ctx);

	MLXK_SET(tisc, context, transport_domain, domain);
	tis = end();
	context = MLXK_ADDR(create_sq_in, BEGIN(CREATE_SQ, create_sq, 0), ctx);
	set_wq(MLXK_ADDR(sqc, context, wq), RING_SQ, MLXK_LOG_BLOCK_BYTES);
	MLXK_SET(sqc, context, flush_in_error_en, 1);
	MLXK_SET(sqc, context, allow_swp, 1);
	MLXK_SET(sqc, context, cqn, cq);
	MLXK_SET(sqc, context, tis_lst_sz, 1);
	MLXK_SET(sqc, context, tis_num_0, tis);
	start(MLXK_CMD_MODIFY_SQ, end());
}

static uint32_t make_rq(enum scene_ring ring, uint32_t cq, uint32_t counter)
{
	uint8_t *rqc = MLXK_ADDR(create_rq_in, BEGIN(CREATE_RQ, create_rq, 0), ctx);

	set_wq(MLXK_ADDR(rqc, rqc, wq), ring, MLXK_LOG_SEG_BYTES + 1);
	MLXK_SET(wq, MLXK_ADDR(rqc, rqc, wq), log_wqe_num_of_strides, -5); /* 16 */
	MLXK_SET(rqc, rqc, flush_in_error_en, 1);
	MLXK_SET(rqc, rqc, cqn, cq);
	MLXK_SET(rqc, rqc, counter_set_id, counter);
	return start(MLXK_CMD_MODIFY_RQ, end());
}

static void set_rqt(uint8_t *rqtc, const uint32_t *rqs)
{
	MLXK_SET(rqtc, rqtc, rqt_max_size, 4);
	MLXK_SET(rqtc, rqtc, rqt_actual_size, 2);
	for (size_t i = 0; i < 2; i++)
		MLXK_SET(rq_num, MLXK_ADDR(rqtc, rqtc, rq_num) + i * MLXK_SIZE(rq_num), rq_num,
			 rqs[i]);
}

static void set_hash(uint8_t *tirc)
{
	MLXK_SET(tirc, tirc, rx_hash_fn, MLXK_HASH_TOEPLITZ);
	MLXK_SET(rx_hash_field_select, MLXK_ADDR(tirc, tirc, rx_hash_field_selector_outer),
		 selected_fields, MLXK_HASH_SRC_IP | MLXK_HASH_DST_PORT);
	for (size_t i = 0; i < MLXK_LENGTH(tirc, rx_hash_toeplitz_key); i++)
		tirc[MLXK_OFFSET_tirc_rx_hash_toeplitz_key / 8 + i] = 37 * i;
}

static uint32_t make_tir(uint32_t domain)
{
	uint32_t cq = make_cq(RING_RX_CQ, 6, true), counter = make_plain(MLXK_CMD_ALLOC_Q_COUNTER);
	uint32_t rqs[2], rqt, tir;
	uint8_t *in, *tirc;

	rqs[0] = make_rq(RING_RQ, cq, counter);
	rqs[1] = make_rq(RING_STRIDING_RQ, cq, 0);
	in = BEGIN(CREATE_RQT, create_rqt, 2 * MLXK_SIZE(rq_num));
	set_rqt(MLXK_ADDR(create_rqt_in, in, rqt_context), rqs);
	rqt = end();
	in = BEGIN(MODIFY_RQT, modify_rqt, 2 * MLXK_SIZE(rq_num));
	MLXK_SET(modify_rqt_in, in, rqtn, rqt);
	MLXK_SET(rqt_bitmask, MLXK_ADDR(modify_rqt_in, in, bitmask), rqn_list, 1);
	set_rqt(MLXK_ADDR(modify_rqt_in, in, ctx), rqs);
	end();
	tirc = MLXK_ADDR(create_tir_in, BEGIN(CREATE_TIR, create_tir, 0), ctx);
	MLXK_SET(tirc, tirc, disp_type, MLXK_TIR_INDIRECT);
	MLXK_SET(tirc, tirc, indirect_table, rqt);
	MLXK_SET(tirc, tirc, inline_rqn, rqs[0]);
	MLXK_SET(tirc, tirc, transport_domain, domain);
	MLXK_SET(tirc, tirc, tunneled_offload_en, 1);
	set_hash(tirc);
	tir = end();
	in = BEGIN(MODIFY_TIR, modify_tir, 0);
	MLXK_SET(modify_tir_in, in, tirn, tir);
	MLXK_SET(modify_tir_bitmask, MLXK_ADDR(modify_tir_in, in, bitmask), hash, 1);
	set_hash(MLXK_ADDR(modify_tir_in, in, ctx));
	end();
	return tir;
}

static void set_entry(unsigned int op_mod, uint32_t group, uint32_t tir, uint32_t counter)
{
	uint8_t *in = BEGIN(SET_FLOW_TABLE_ENTRY, set_fte, 2 * MLXK_SIZE(dest_format_struct));
	uint8_t *context = MLXK_ADDR(set_fte_in, in, flow_context);
	uint8_t *list = MLXK_ADDR(flow_context, context, destination);

	MLXK_SET(cmd_in, in, op_mod, op_mod);
	MLXK_SET(set_fte_in, in, table_id, scene.table);
	MLXK_SET(set_fte_in, in, modify_enable_mask, op_mod ? MLXK_MODIFY_FTE_DESTINATIONS : 0);
	MLXK_SET(flow_context, context, group_id, group);
	MLXK_SET(flow_context, context, action, MLXK_FLOW_FORWARD | MLXK_FLOW_COUNT);
	MLXK_SET(flow_context, context, destination_list_size, 1);
	MLXK_SET(flow_context, context, flow_counter_list_size, 1);
	MLXK_SET(dest_format_struct, list, destination_type, MLXK_DESTINATION_TIR);
	MLXK_SET(dest_format_struct, list, destination_id, tir);
	MLXK_SET(flow_counter_list, list + MLXK_SIZE(dest_format_struct), flow_counter_id, counter);
	end();
}

static void make_table(uint32_t tir)
{
	uint32_t counter = make_plain(MLXK_CMD_ALLOC_FLOW_COUNTER), group;
	uint8_t *in = BEGIN(CREATE_FLOW_TABLE, create_flow_table, 0);
	uint8_t *context = MLXK_ADDR(create_flow_table_in, in, flow_table_context);

	MLXK_SET(flow_table_context, context, level, 64);
	MLXK_SET(flow_table_context, context, log_size, 4);
	scene.table = end();
	in = BEGIN(CREATE_FLOW_GROUP, create_flow_group, 0);
	MLXK_SET(create_flow_group_in, in, table_id, scene.table);
	MLXK_SET(create_flow_group_in, in, end_flow_index, 3);
	MLXK_SET(create_flow_group_in, in, match_criteria_enable, MLXK_MATCH_OUTER);
	group = end();
	set_entry(MLXK_FTE_CREATE, group, tir, counter);
	set_entry(MLXK_FTE_MODIFY, group, tir, counter);
}

static uint8_t *begin_key(unsigned int mode, uint64_t length, size_t entries)
{
	uint8_t *in = BEGIN(CREATE_MKEY, create_mkey, entries * MLXK_SIZE(klm));
	uint8_t *mkc = MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry);

	MLXK_SET(create_mkey_in, in, translations_octword_actual_size, entries);
	MLXK_SET(mkc, mkc, access_mode_1_0, mode);
	MLXK_SET(mkc, mkc, lr, 1);
	MLXK_SET(mkc, mkc, lw, 1);
	MLXK_SET(mkc, mkc, rr, 1);
	MLXK_SET(mkc, mkc, rw, 1);
	MLXK_SET(mkc, mkc, umr_en, 1);
	MLXK_SET(mkc, mkc, qpn, MLXK_MKEY_ANY_QP);
	MLXK_SET(mkc, mkc, pd, scene.pd);
	MLXK_SET(mkc, mkc, len, length);
	MLXK_SET(mkc, mkc, translations_octword_size, 16);
	return in;
}

static uint32_t make_umr_key(bool crypto)
{
	uint8_t *in = begin_key(MLXK_MKEY_KLM, 0, 0);
	uint8_t *part = MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry);

	MLXK_SET(mkc, part, free, 1);
	MLXK_SET(mkc, part, crypto_en, crypto);
	MLXK_SET(mkc, part, bsf_en, 1);
	MLXK_SET(mkc, part, bsf_octword_size, 2 * MLXK_BSF_OCTWORDS);
	return end() << 8;
}

static void make_keys(void)
{
	uint8_t *in, *part;

	scene.crypto_key = make_umr_key(true);
	scene.signature_key = make_umr_key(false);
	part = MLXK_ADDR(create_mkey_in, begin_key(MLXK_MKEY_KLM, 2 * SCENE_SLOT_BYTES, 2),
			 klm_pas_mtt);
	for (size_t i = 0; i < 2; i++, part += MLXK_SIZE(klm)) {
		MLXK_SET(klm, part, byte_count, SCENE_SLOT_BYTES);
		MLXK_SET(klm, part, mkey, scene.keys[REGION_OPEN]);
		MLXK_SET(klm, part, address, SCENE_ADDRESS + i * SCENE_SLOT_BYTES);
	}
	scene.list_key = end() << 8;
	in = begin_key(MLXK_MKEY_MTT, SCENE_RING_BYTES, 0);
	MLXK_SET(create_mkey_in, in, mkey_umem_id, scene.umems[RING_RQ]);
	MLXK_SET(mkc, MLXK_ADDR(create_mkey_in, in, memory_key_mkey_entry), log_page_size,
		 MLXK_LOG_ADAPTER_PAGE);
	end();
	in = BEGIN(CREATE_PSV, create_psv, 0);
	MLXK_SET(create_psv_in, in, num_psv, 1);
	MLXK_SET(create_psv_in, in, pd, scene.pd);
	scene.psv = end();
}

static uint32_t make_dek(unsigned int purpose)
{
	uint8_t *in = BEGIN(CREATE_GENERAL_OBJECT, create_dek, 0);
	uint8_t *dek = MLXK_ADDR(create_dek_in, in, dek);

	MLXK_SET(general_obj_in, in, obj_type, MLXK_OBJECT_DEK);
	MLXK_SET(dek, dek, key_purpose, purpose);
	MLXK_SET(dek, dek, pd, scene.pd);
	for (size_t i = MLXK_DEK_GCM_128_OFFSET; i < XTS_KEY_BYTES; i++)
		dek[MLXK_OFFSET_dek_key / 8 + i] = i;
	return end();
}

static void connect_to_itself(uint32_t qp)
{
	static const uint16_t steps[] = { MLXK_CMD_RST2INIT_QP, MLXK_CMD_INIT2INIT_QP,
					  MLXK_CMD_INIT2RTR_QP, MLXK_CMD_RTR2RTS_QP,
					  MLXK_CMD_RTS2RTS_QP };

	for (size_t i = 0; i < SIM_COUNT(steps); i++) {
		uint8_t *in = begin(steps[i], MLXK_SIZE(rst2init_qp_in));
		uint8_t *qpc = MLXK_ADDR(rst2init_qp_in, in, qpc);

		MLXK_SET(rst2init_qp_in, in, qpn, qp);
		MLXK_SET(qpc, qpc, rre, 1);
		MLXK_SET(qpc, qpc, rwe, 1);
		MLXK_SET(qpc, qpc, mtu, 1);
		MLXK_SET(qpc, qpc, log_msg_max, SIM_LOG_MAX_MESSAGE);
		MLXK_SET(qpc, qpc, remote_qpn, qp);
		MLXK_SET(ads, MLXK_ADDR(qpc, qpc, primary_address_path), fl, 1);
		MLXK_SET(ads, MLXK_ADDR(qpc, qpc, primary_address_path), vhca_port_num, 1);
		end();
	}
}

static void make_qp(void)
{
	uint32_t cq = make_cq(RING_QP_CQ, 6, false);
	uint8_t *in = BEGIN(CREATE_QP, create_qp, MLXK_SIZE(qpc_extension));
	uint8_t *qpc = MLXK_ADDR(create_qp_in, in, qpc);

	MLXK_SET(create_qp_in, in, wq_umem_valid, 1);
	MLXK_SET(create_qp_in, in, wq_umem_id, scene.umems[RING_QP]);
	MLXK_SET(create_qp_in, in, qpc_ext, 1);
	MLXK_SET(qpc_extension, MLXK_ADDR(create_qp_in, in, pas), mmo, 1);
	MLXK_SET(qpc, qpc, dbr_umem_valid, 1);
	MLXK_SET(qpc, qpc, dbr_umem_id, scene.record_umem);
	MLXK_SET(qpc, qpc, dbr_addr, RING_QP * sizeof(struct mlxk_wq_record));
	MLXK_SET(qpc, qpc, pm_state, MLXK_QP_MIGRATED);
	MLXK_SET(qpc, qpc, pd, scene.pd);
	MLXK_SET(qpc, qpc, uar_page, scene.uar);
	MLXK_SET(qpc, qpc, cqn_snd, cq);
	MLXK_SET(qpc, qpc, cqn_rcv, cq);
	MLXK_SET(qpc, qpc, log_sq_size, LOG_BLOCKS);
	MLXK_SET(qpc, qpc, log_rq_size, 3);
	MLXK_SET(qpc, qpc, log_rq_stride, 1);
	connect_to_itself(end());
}

void scene_record(void)
{
	uint32_t domain = make_plain(MLXK_CMD_ALLOC_TRANSPORT_DOMAIN);

	make_sq(domain);
	make_table(make_tir(domain));
	make_keys();
	scene.xts_dek = make_dek(MLXK_DEK_FOR_XTS);
	scene.gcm_dek = make_dek(MLXK_DEK_FOR_GCM);
	make_qp();
}
