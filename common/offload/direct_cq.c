/* SPDX-License-Identifier: BSD-3-Clause */
/* Exports a verbs CQ through the glue of its own provider. */

#include <string.h>

#include <mlxk/direct_cq.h>

#include "common/core/loader.h"
#include "common/log.h"

#define SUBJECT "mlxk_direct_cq_export"

/* Programs were compiled with these offsets. */
_Static_assert(offsetof(struct mlxk_direct_cq, cq_uar) == 56, "the fields that are always filled");

int mlxk_direct_cq_export(struct ibv_cq *cq, uint64_t wanted, struct mlxk_direct_cq *direct)
{
	const struct mlxk_glue *glue;
	struct mlxk_glue_cq_ring ring;
	enum mlxk_provider provider;
	int err;

	if (!cq || !direct)
		return MLXK_FAIL(-EINVAL, SUBJECT, "an argument is NULL");
	err = mlxk_glue_load_for(cq, SUBJECT, &provider, &glue);
	if (err)
		return err;
	err = glue->cq_export(cq, &ring);
	if (err)
		return MLXK_FAIL(err, SUBJECT, "rdma-core does not export the queue (%s)",
				 strerror(-err));
	/* Field by field: the caller's structure may end before any optional one. */
	direct->mask = 0;
	direct->buffer = ring.entries;
	direct->consumer_record = ring.record;
	direct->arm_record = direct->consumer_record + 1;
	direct->entry_count = ring.count;
	direct->entry_bytes = ring.entry_bytes;
	direct->number = ring.number;
	direct->arm_sequence = ring.arm_sequence;
	direct->format = provider == MLXK_PROVIDER_MLX4 ? MLXK_DIRECT_MLX4 : MLXK_DIRECT_MLX5;
	direct->reserved = 0;
	if (wanted & MLXK_DIRECT_CQ_UAR && ring.uar) {
		direct->cq_uar = ring.uar;
		direct->mask |= MLXK_DIRECT_CQ_UAR;
	}
	return 0;
}
