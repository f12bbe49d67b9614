/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates completion queues. */

#include "common/devx/cq.h"

#include <errno.h>
#include <unistd.h>

#include <rte_bitops.h>

#include "common/log.h"

static int check(const struct mlxk_device *dev, const struct mlxk_devx_cq_attr *attr)
{
	if (attr->entry_bytes != 64 && attr->entry_bytes != 128)
		return MLXK_FAIL(-EINVAL, dev->name, "a completion takes 64 or 128 bytes, not %u",
				 attr->entry_bytes);
	if (attr->log_size > dev->caps.log_max_cq_size)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "a CQ of 2^%u entries is past the adapter's limit of 2^%u",
				 attr->log_size, dev->caps.log_max_cq_size);
	return 0;
}

int mlxk_devx_cq_create(struct mlxk_device *dev, const struct mlxk_devx_cq_attr *attr,
			struct mlxk_devx_cq *cq)
{
	MLXK_COMMAND_IN(in, create_cq, CREATE_CQ);
	void *context = MLXK_ADDR(create_cq_in, in, cq_context);
	struct mlxk_devx_umem *ring = &cq->object.ring;
	uint64_t bytes, record_offset;
	uint32_t eqn;
	int err = check(dev, attr);

	*cq = (struct mlxk_devx_cq){ 0 };
	if (err)
		return err;
	/* The kernel wants one of its own event queues, even for a CQ that is never armed. */
	err = dev->glue->eq_number(dev->context, attr->vector, &eqn);
	if (err)
		return MLXK_FAIL(err, dev->name, "no event queue for vector %u of %d (%s)",
				 attr->vector, dev->vectors, strerror(-err));
	bytes = (uint64_t)attr->entry_bytes << attr->log_size;
	err = mlxk_devx_umem_create_ring(dev, bytes, MLXK_GLUE_LOCAL_WRITE, attr->batch, ring,
					 &record_offset);
	if (err)
		return err;
	cq->first = RTE_PTR_ADD(ring->start, attr->entry_bytes - sizeof(struct mlxk_cqe));
	cq->record = RTE_PTR_ADD(ring->start, record_offset);
	/* A zeroed entry would pass for a completion. */
	for (uint64_t at = 0; at < bytes; at += attr->entry_bytes)
		((struct mlxk_cqe *)RTE_PTR_ADD(cq->first, at))->op_own = MLXK_CQE_EMPTY;

	MLXK_SET(create_cq_in, in, cq_umem_valid, 1);
	MLXK_SET(create_cq_in, in, cq_umem_id, ring->id);
	MLXK_SET(create_cq_in, in, cq_umem_offset, ring->offset);
	MLXK_SET(cqc, context, dbr_umem_valid, 1);
	MLXK_SET(cqc, context, dbr_umem_id, ring->id);
	MLXK_SET(cqc, context, dbr_addr, ring->offset + record_offset);
	MLXK_SET(cqc, context, log_page_size,
		 rte_log2_u64(sysconf(_SC_PAGESIZE)) - MLXK_LOG_ADAPTER_PAGE);
	MLXK_SET(cqc, context, log_cq_size, attr->log_size);
	MLXK_SET(cqc, context, cqe_sz,
		 attr->entry_bytes == 128 ? MLXK_CQE_SIZE_128 : MLXK_CQE_SIZE_64);
	MLXK_SET(cqc, context, uar_page, attr->uar_page);
	MLXK_SET(cqc, context, c_eqn_or_apu_element, eqn);
	MLXK_SET(cqc, context, cqe_comp_en, attr->compress);
	MLXK_SET(cqc, context, mini_cqe_res_format, attr->compress ? attr->mini_format : 0);
	return mlxk_devx_create(dev, in, sizeof(in), &cq->object);
}
