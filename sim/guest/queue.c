/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The queues that Linux makes, for itself and for verbs. Their commands list pages, where those of
 * DevX name umems. So each ring and doorbell record gets a umem that lives as long as its queue.
 */
#include <sys/mman.h>

#include "sim/device/rdma/adapter.h"
#include "sim/device/rdma/qp.h"
#include "sim/device/sq.h"
#include "sim/guest/pci.h"

/* A ring's page_offset counts in this many parts of a page. */
#define PAGE_PARTS 64
#define MAX_STAND_INS 4
#define SMALLEST_MTU 1

/* Objects that the model demands of a queue, and that Linux does not name. */
struct stand_ins {
	struct sim_object *objects[MAX_STAND_INS];
	unsigned int count;
	uint32_t entries_umem;
	uint32_t record_umem;
};

static uint32_t keep(struct stand_ins *made, struct sim_object *object)
{
	if (object)
		made->objects[made->count++] = object;
	return object ? object->id : 0;
}

static uint32_t keep_blank(struct stand_ins *made, const struct sim_command *command,
			   enum sim_type type)
{
	struct sim_command none = { .adapter = command->adapter };

	return keep(made, sim_object_new(&none, type));
}

static int pin(struct sim_command *command, struct stand_ins *made, size_t list_at,
	       unsigned int log_pages, unsigned int page_offset, uint64_t length, uint64_t record)
{
	struct sim_page_list list = { .at = list_at,
				      .log_page_size = MLXK_LOG_ADAPTER_PAGE + log_pages,
				      .length = length };
	uint8_t *entries, *words = sim_ram_at(record, sizeof(struct mlxk_wq_record));
	struct sim_object *umem;
	bool mapped_here;

	if (!words)
		return sim_bad_parameter(command, "its doorbell record is not in memory");
	list.offset = ((uint64_t)page_offset << list.log_page_size) / PAGE_PARTS;
	entries = sim_page_list_map(command, &list, &mapped_here);
	if (!entries)
		return command->status;
	umem = sim_adapter_pin(command->adapter, command->uid, entries, length);
	if (umem)
		((struct sim_umem *)umem)->pages.mapped_here = mapped_here;
	else if (mapped_here)
		munmap(entries - list.offset % SIM_PAGE_BYTES,
		       list.offset % SIM_PAGE_BYTES + length);
	made->entries_umem = keep(made, umem);
	made->record_umem = keep(made, sim_adapter_pin(command->adapter, command->uid, words,
						       sizeof(struct mlxk_wq_record)));
	command->in_size = list_at;
	return 0;
}

static int create(struct sim_command *command, const struct stand_ins *made)
{
	command->status = sim_dispatch_for_linux(command);
	for (unsigned int i = 0; i < made->count; i++) {
		made->objects[i]->abandoned = true;
		if (!made->objects[i]->users)
			sim_object_free(made->objects[i]);
	}
	return command->status;
}

static int create_cq(struct sim_command *command)
{
	uint8_t *in = (uint8_t *)command->in, *cqc = MLXK_ADDR(create_cq_in, in, cq_context);
	uint64_t size = sizeof(struct mlxk_cqe)
			<< MLXK_GET(cqc, cqc, cqe_sz) << MLXK_GET(cqc, cqc, log_cq_size);
	struct stand_ins made = { 0 };

	if (MLXK_GET(create_cq_in, in, cq_umem_valid))
		return sim_command_dispatch(command);
	if (pin(command, &made, MLXK_SIZE(create_cq_in), MLXK_GET(cqc, cqc, log_page_size),
		MLXK_GET(cqc, cqc, page_offset), size, MLXK_GET(cqc, cqc, dbr_addr)))
		return command->status;
	MLXK_SET(create_cq_in, in, cq_umem_valid, 1);
	MLXK_SET(create_cq_in, in, cq_umem_id, made.entries_umem);
	MLXK_SET(cqc, cqc, page_offset, 0);
	MLXK_SET(cqc, cqc, dbr_umem_valid, 1);
	MLXK_SET(cqc, cqc, dbr_umem_id, made.record_umem);
	MLXK_SET(cqc, cqc, dbr_addr, 0);
	return create(command, &made);
}

/* The model raises each event at once, whatever the moderation. */
static int modify_cq(struct sim_command *command)
{
	if (command->op_mod)
		return sim_bad_parameter(command, "a CQ cannot be resized");
	sim_object_get(command, SIM_TYPE_cq, MLXK_GET(modify_cq_in, command->in, cqn));
	return command->status;
}

static int create_wq(struct sim_command *command, uint8_t *wq, uint8_t *sqc)
{
	uint64_t size = UINT64_C(1)
			<< MLXK_GET(wq, wq, log_wq_sz) << MLXK_GET(wq, wq, log_wq_stride);
	struct stand_ins made = { 0 };

	if (MLXK_GET(wq, wq, wq_umem_valid))
		return sim_command_dispatch(command);
	if (pin(command, &made, MLXK_SIZE(create_sq_in), MLXK_GET(wq, wq, log_wq_pg_sz),
		MLXK_GET(wq, wq, page_offset), size, MLXK_GET(wq, wq, dbr_addr)))
		return command->status;
	MLXK_SET(wq, wq, wq_umem_valid, 1);
	MLXK_SET(wq, wq, wq_umem_id, made.entries_umem);
	MLXK_SET(wq, wq, dbr_umem_valid, 1);
	MLXK_SET(wq, wq, dbr_umem_id, made.record_umem);
	MLXK_SET(wq, wq, dbr_addr, 0);
	/* The netdev's drop RQ has no PD, and its SQs for NOPs have no TIS. */
	if (!MLXK_GET(wq, wq, pd))
		MLXK_SET(wq, wq, pd, keep_blank(&made, command, SIM_TYPE_pd));
	if (sqc && !MLXK_GET(sqc, sqc, tis_lst_sz)) {
		MLXK_SET(sqc, sqc, tis_lst_sz, 1);
		MLXK_SET(sqc, sqc, tis_num_0, keep_blank(&made, command, SIM_TYPE_tis));
	}
	return create(command, &made);
}

static int create_sq(struct sim_command *command)
{
	uint8_t *sqc = MLXK_ADDR(create_sq_in, (uint8_t *)command->in, ctx);

	return create_wq(command, MLXK_ADDR(sqc, sqc, wq), sqc);
}

static int create_rq(struct sim_command *command)
{
	uint8_t *rqc = MLXK_ADDR(create_rq_in, (uint8_t *)command->in, ctx);

	return create_wq(command, MLXK_ADDR(rqc, rqc, wq), NULL);
}

static int create_qp(struct sim_command *command)
{
	uint8_t *in = (uint8_t *)command->in, *qpc = MLXK_ADDR(create_qp_in, in, qpc);
	struct stand_ins made = { 0 };
	uint64_t size = 0;

	if (MLXK_GET(create_qp_in, in, wq_umem_valid))
		return sim_command_dispatch(command);
	if (MLXK_GET(qpc, qpc, rq_type) == MLXK_QP_RQ_OWN)
		size = (uint64_t)MLXK_SEG_BYTES << MLXK_GET(qpc, qpc, log_rq_stride)
						<< MLXK_GET(qpc, qpc, log_rq_size);
	if (!MLXK_GET(qpc, qpc, no_sq))
		size += (uint64_t)MLXK_BLOCK_BYTES << MLXK_GET(qpc, qpc, log_sq_size);
	if (pin(command, &made, MLXK_SIZE(create_qp_in), MLXK_GET(qpc, qpc, log_page_size),
		MLXK_GET(qpc, qpc, page_offset), size, MLXK_GET(qpc, qpc, dbr_addr)))
		return command->status;
	MLXK_SET(create_qp_in, in, wq_umem_valid, 1);
	MLXK_SET(create_qp_in, in, wq_umem_id, made.entries_umem);
	MLXK_SET(qpc, qpc, dbr_umem_valid, 1);
	MLXK_SET(qpc, qpc, dbr_umem_id, made.record_umem);
	MLXK_SET(qpc, qpc, dbr_addr, 0);
	/* Linux's own are for MADs, for UMRs and for NOPs. Only the last is ever used here. */
	if (!command->uid)
		MLXK_SET(qpc, qpc, st, MLXK_QP_SERVICE_RC);
	if (!MLXK_GET(qpc, qpc, pd))
		MLXK_SET(qpc, qpc, pd, keep_blank(&made, command, SIM_TYPE_pd));
	return create(command, &made);
}

static int modify_qp(struct sim_command *command)
{
	uint8_t *in = (uint8_t *)command->in, *qpc = MLXK_ADDR(rst2init_qp_in, in, qpc);
	const struct sim_qp *qp =
		sim_object_find(command->adapter, SIM_TYPE_qp, 0, MLXK_GET(query_qp_in, in, qpn));
	uint8_t *path = MLXK_ADDR(qpc, qpc, primary_address_path);

	/* Only Linux repeats the service type and the PD in each step. */
	if (!qp || !qp->sq.wq.ring.entries_umem->of_verbs || !MLXK_GET(qpc, qpc, pd))
		return sim_command_dispatch(command);
	if (!command->uid) {
		MLXK_SET(rst2init_qp_in, in, opt_param_mask, 0);
		MLXK_SET(qpc, qpc, mtu, SMALLEST_MTU);
		MLXK_SET(ads, path, fl, !command->adapter->model.roce);
	}
	return sim_dispatch_for_linux(command);
}

/* A TIR that hashes no field may name any function. */
static int create_tir(struct sim_command *command)
{
	uint8_t *tirc = MLXK_ADDR(create_tir_in, (uint8_t *)command->in, ctx);
	const uint8_t *outer = MLXK_ADDR(tirc, tirc, rx_hash_field_selector_outer);

	if (command->uid)
		return sim_command_dispatch(command);
	if (!MLXK_GET(rx_hash_field_select, outer, selected_fields) &&
	    MLXK_GET(tirc, tirc, rx_hash_fn) != MLXK_HASH_TOEPLITZ)
		MLXK_SET(tirc, tirc, rx_hash_fn, MLXK_HASH_NONE);
	return sim_dispatch_for_linux(command);
}

const struct sim_handler sim_queue_handlers[] = {
	{ MLXK_CMD_CREATE_CQ, create_cq, 0 },
	{ MLXK_CMD_MODIFY_CQ, modify_cq, SIM_READS },
	{ MLXK_CMD_CREATE_SQ, create_sq, 0 },
	{ MLXK_CMD_CREATE_RQ, create_rq, 0 },
	{ MLXK_CMD_CREATE_QP, create_qp, 0 },
	{ MLXK_CMD_RST2INIT_QP, modify_qp, 0 },
	{ MLXK_CMD_INIT2INIT_QP, modify_qp, 0 },
	{ MLXK_CMD_INIT2RTR_QP, modify_qp, 0 },
	{ MLXK_CMD_RTR2RTS_QP, modify_qp, 0 },
	{ MLXK_CMD_RTS2RTS_QP, modify_qp, 0 },
	{ MLXK_CMD_CREATE_TIR, create_tir, 0 },
	{ MLXK_CMD_SET_PP_RATE_LIMIT, sim_rate_command, 0 },
	{ 0 },
};

/*
 * A card runs the copy of a WQE that is written whole to the BlueFlame register. Linux tests write
 * combining so, with NOPs of which only the copy asks for a CQE (core/wc.c, hw/mlx5/mem.c).
 */
void sim_blueflame_written(struct sim_pci *pci, uint32_t first, uint32_t second, uint8_t flags)
{
	struct sim_wq *wq = sim_object_find(pci->adapter, SIM_TYPE_sq, 0, second >> 8);
	const struct mlxk_cqe cqe = { .sop_drop_qpn = htobe32(second >> 8),
				      .wqe_counter = htobe16(first >> 8),
				      .op_own = MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT };
	const struct mlxk_ctrl_seg *in_ring;

	if (!wq)
		wq = sim_object_find(pci->adapter, SIM_TYPE_qp, 0, second >> 8);
	if (!wq || wq->object.uid || !pci->adapter->model.blueflame ||
	    (first & UINT8_MAX) != MLXK_OPCODE_NOP)
		return;
	in_ring = (const void *)sim_wq_entry(wq, first >> 8);
	if (flags & ~in_ring->flags & MLXK_CTRL_CQE_ALWAYS)
		sim_cq_complete(wq->cq, &cqe);
}
