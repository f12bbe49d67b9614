/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates PSVs, sets them, and reports their errors. */
#include "sim/device/rdma/psv.h"

#define PSV_MASK 0xffffff

static struct sim_psv *find_psv(struct sim_qp *qp, uint32_t id)
{
	struct sim_psv *psv = sim_object_find(sim_qp_object(qp)->adapter, SIM_TYPE_psv, 0, id);

	return psv && psv->pd == qp->sq.wq.window.pd ? psv : NULL;
}

static void touch(struct sim_work *work, struct sim_psv *psv, bool late)
{
	sim_work_check_after(work, &psv->touched, "set or used PSV", psv->object.id);
	if (late)
		psv->touched = work->mark;
}

void sim_psvs_note_use(struct sim_work *work, const struct mlxk_signature_bsf *bsf, bool late)
{
	const uint32_t words[] = { bsf->wire_block, bsf->memory_block, bsf->wire_transfer,
				   bsf->memory_transfer };

	for (size_t i = 0; i < SIM_COUNT(words); i++) {
		struct sim_psv *psv = find_psv(work->qp, be32toh(words[i]) & PSV_MASK);

		if (psv)
			touch(work, psv, late);
	}
}

struct sim_psv *sim_psv_use(const struct sim_view *view, uint32_t word)
{
	struct sim_psv *psv = find_psv(view->access->qp, be32toh(word) & PSV_MASK);

	if (!psv)
		sim_access_refuse(view->access, "the mkey's protection domain has no such PSV");
	else if (psv->failed)
		sim_violation(SIM_RULE_PSV_IN_ERROR, &psv->object, &view->access->work->wqe.entry,
			      "mkey %#x uses it", view->mkey->value);
	return psv;
}

void sim_psv_report(const struct sim_view *view, struct sim_psv *psv, struct mlxk_sigerr_cqe *cqe)
{
	struct sim_mkey *mkey = view->mkey;
	struct mlxk_cqe same;

	psv->failed = true;
	/*
	 * A driver's sigerr_count starts at 1 (rdma-core: providers/mlx5/qp.c,
	 * upd_mkc_sig_err_cnt).
	 */
	if (MLXK_GET(mkc, mkey->context, expected_sigerr_count) ==
	    (mkey->setup->signature_errors & 1)) {
		sim_violation(SIM_RULE_SIGERR_PARITY, &mkey->object, &view->access->work->wqe.entry,
			      "a signature error goes unreported, after %u others",
			      mkey->setup->signature_errors);
		return;
	}
	mkey->setup->signature_errors++;
	cqe->mkey = htobe32(mkey->value);
	cqe->qpn = htobe32(sim_qp_object(view->access->qp)->id);
	cqe->op_own = MLXK_CQE_SIGNATURE_ERROR << MLXK_CQE_OPCODE_SHIFT;
	memcpy(&same, cqe, sizeof(same));
	sim_cq_complete_exactly(view->access->cq, &same);
}

int sim_set_psv_issue(struct sim_work *work)
{
	const struct mlxk_psv_seg *segment = (const struct mlxk_psv_seg *)(&work->wqe.ctrl + 1);
	struct sim_psv *psv = find_psv(work->qp, be32toh(segment->psv));

	if (segment->syndrome || segment->reserved)
		return sim_work_violation(work, WQE_RESERVED, "one is set in the PSV segment");
	if (!psv)
		return sim_work_error(work, LOCAL_QP_OPERATION,
				      "its protection domain has no such PSV");
	/* Two SET_PSVs in a row need no fence between them. */
	if (psv->touched.class == SIM_CLASS_LOCAL)
		psv->touched = work->mark;
	touch(work, psv, true);
	psv->crc = be32toh(segment->crc);
	psv->failed = false;
	return 0;
}

static int create_psv(struct sim_command *command)
{
	struct sim_psv *psv;

	if (!command->adapter->model.crc32c)
		return sim_decline(command, MLXK_STATUS_BAD_OPCODE, "the card has no signatures");
	if (MLXK_GET(create_psv_in, command->in, num_psv) != 1)
		return sim_bad_parameter(command, "the kernel can destroy only one PSV per handle");
	psv = sim_object_new(command, SIM_TYPE_psv);
	if (!psv)
		return command->status;
	psv->pd = sim_object_use(command, SIM_TYPE_pd, MLXK_GET(create_psv_in, command->in, pd));
	/* A card promises no value before the first SET_PSV or `init`. */
	psv->crc = sim_mix(psv->object.id);
	MLXK_SET(create_psv_out, command->out, psv0_index, psv->object.id);
	return psv->pd ? 0 : command->status;
}

const struct sim_object_type sim_psv_class = {
	.name = "psv",
	.size = sizeof(struct sim_psv),
	.id_bits = 24,
	.log_max = 23,
	.handlers = (const struct sim_handler[]){ { MLXK_CMD_CREATE_PSV, create_psv, 0 }, { 0 } },
	.destroy_opcode = MLXK_CMD_DESTROY_PSV,
};
