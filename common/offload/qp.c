/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates, connects and destroys loopback queue pairs. */

#include "common/log.h"
#include "common/offload/cq.h"
#include "common/offload/device.h"

static void tabulate_flags(struct mlxk_qp *qp, enum mlxk_signaling signaling)
{
	const uint8_t umr = qp->devx.dev->offload.umr_fence;
	const uint8_t fences[MLXK_FENCES] = {
		[MLXK_FENCE_NONE] = MLXK_CTRL_FENCE_NONE,
		[MLXK_FENCE_UMR] = umr,
		[MLXK_FENCE_READS] =
			umr == MLXK_CTRL_FENCE_SMALL ? MLXK_CTRL_FENCE_SMALL_AND_READS : umr,
		[MLXK_FENCE_ALL] = MLXK_CTRL_FENCE_STRONG,
	};
	uint8_t signals[MLXK_SIGNALS] = {
		[MLXK_SIGNAL_ON_ERROR] = MLXK_CTRL_CQE_ON_ERROR,
		[MLXK_SIGNAL_ON_FIRST_ERROR] = MLXK_CTRL_CQE_ON_FIRST_ERROR,
		[MLXK_SIGNAL_ALWAYS] = MLXK_CTRL_CQE_ALWAYS,
		[MLXK_SIGNAL_EVENT] = MLXK_CTRL_CQE_AND_EVENT,
	};

	qp->signal_last = signaling == MLXK_SIGNALING_LAST;
	if (signaling == MLXK_SIGNALING_ALL)
		signals[MLXK_SIGNAL_ON_ERROR] = MLXK_CTRL_CQE_ALWAYS;
	if (qp->signal_last)
		signals[MLXK_SIGNAL_ALWAYS] = MLXK_CTRL_CQE_ON_ERROR;
	for (unsigned int i = 0; i < RTE_DIM(qp->flags); i++)
		qp->flags[i] = fences[i / MLXK_SIGNALS] | signals[i % MLXK_SIGNALS];
}

/* A queue pair in reset starts at block 0. Until it is connected, it has no room. */
static int start(struct mlxk_qp *qp)
{
	static uint64_t connections;
	int err;

	mlxk_offload_qp_clear(qp);
	err = mlxk_devx_qp_connect(&qp->devx);
	if (err)
		return err;
	qp->ceiling = qp->depth;
	qp->connection = __atomic_add_fetch(&connections, 1, __ATOMIC_RELAXED);
	return 0;
}

static int check(const struct mlxk_cq *cq, const struct mlxk_qp_attr *attr)
{
	const struct mlxk_device *dev = cq->dev;
	int err = mlxk_offload_check_loopback(dev);

	if (err)
		return err;
	if (!attr->depth || (unsigned int)attr->signaling > MLXK_SIGNALING_LAST)
		return MLXK_FAIL(-EINVAL, dev->name, "no queue pair has depth %u and signaling %d",
				 attr->depth, attr->signaling);
	if (attr->max_sges > dev->offload.caps.max_sges)
		return MLXK_FAIL(-E2BIG, dev->name, "a request lists up to %u pieces, not %u",
				 dev->offload.caps.max_sges, attr->max_sges);
	if (attr->depth > cq->depth - cq->taken)
		return MLXK_FAIL(-ENOSPC, dev->name,
				 "a queue pair of depth %u needs a deeper CQ: this has %u to spare",
				 attr->depth, cq->depth - cq->taken);
	return 0;
}

/* Exports the ring of a new verbs QP, and builds our structure around it. */
static int wrap_verbs(struct mlxk_cq *cq, const struct mlxk_qp_attr *attr, struct ibv_qp *verbs,
		      bool engines, struct mlxk_qp **wrapped)
{
	uint32_t max_blocks = MLXK_UMR_SEGS(attr->max_sges, true) / MLXK_SEGS_PER_BLOCK;
	struct mlxk_device *dev = cq->dev;
	struct mlxk_glue_qp_ring ring;
	struct mlxk_qp *qp;
	int err = dev->glue->mlx5->qp_export(verbs, &ring);

	if (err)
		return MLXK_FAIL(err, dev->name, "cannot reach a queue pair's ring (%s)",
				 strerror(-err));
	if (ring.count / max_blocks < attr->depth)
		return MLXK_FAIL(-EPROTO, dev->name, "rdma-core's ring of %u blocks is too small",
				 ring.count);
	qp = mlxk_dev_alloc(dev, sizeof(*qp) + ring.count * sizeof(qp->slots[0]));
	if (!qp)
		return MLXK_FAIL(-ENOMEM, dev->name, "no memory for a queue pair");
	qp->devx =
		(struct mlxk_devx_qp){ dev, verbs, ring.number, dev->offload.log_reads, engines };
	qp->cq = cq;
	qp->ring = ring.blocks;
	qp->mask = ring.count - 1;
	qp->record = ring.record;
	qp->send_register = ring.send_register;
	qp->qpn_ds = rte_cpu_to_be_32(ring.number << 8);
	qp->depth = attr->depth;
	qp->max_sges = attr->max_sges;
	qp->max_fast_bytes = MLXK_MAX_LENGTH;
	qp->max_blocks = max_blocks;
	tabulate_flags(qp, attr->signaling);
	*wrapped = qp;
	return 0;
}

int mlxk_offload_qp_create(struct mlxk_cq *cq, struct mlxk_qp_attr attr, bool engines,
			   struct mlxk_qp **created)
{
	const struct mlxk_glue_qp_attr sizes = { cq->verbs, attr.depth,
						 RTE_MAX(attr.max_sges, 1u) };
	struct mlxk_device *dev = cq->dev;
	struct mlxk_qp *qp = NULL;
	struct ibv_qp *verbs;
	int err = check(cq, &attr);

	if (err)
		return err;
	attr.max_sges = sizes.sges;
	err = dev->glue->mlx5->qp_create(dev->pd, &sizes, &verbs);
	if (err)
		return MLXK_FAIL(err, dev->name,
				 "cannot create a queue pair of %u requests with %u pieces (%s)%s",
				 attr.depth, attr.max_sges, strerror(-err),
				 err == -EINVAL ? "; ask for fewer of either" : "");
	err = wrap_verbs(cq, &attr, verbs, engines, &qp);
	if (!err)
		err = start(qp);
	if (err) {
		dev->glue->qp_destroy(verbs);
		mlxk_dev_free(dev, qp);
		return err;
	}
	mlxk_cq_attach(cq, qp);
	*created = qp;
	return 0;
}

int mlxk_qp_create_sized(struct mlxk_cq *cq, const struct mlxk_qp_attr *given, size_t attr_size,
			 struct mlxk_qp **qp)
{
	struct mlxk_qp_attr attr;
	int err = mlxk_attr_read(&attr, sizeof(attr), given, attr_size);

	return err ? err : mlxk_offload_qp_create(cq, attr, false, qp);
}

int mlxk_qp_destroy(struct mlxk_qp *qp)
{
	struct mlxk_device *dev;
	int err;

	if (!qp)
		return 0;
	dev = qp->devx.dev;
	/* The kernel believes it to be in reset already, and so would not stop it first. */
	if (!mlxk_dev_is_removed(dev))
		mlxk_devx_qp_to_reset(&qp->devx);
	/* A failed adapter gets no command, so wait for its reset before the ring is freed. */
	err = mlxk_dev_await_reset(dev);
	if (err)
		return err;
	err = dev->glue->qp_destroy(qp->devx.verbs);
	if (err && !mlxk_dev_has_gone(dev))
		return MLXK_FAIL(err, dev->name, "cannot destroy a queue pair (%s)",
				 strerror(-err));
	mlxk_cq_purge(qp->cq, qp);
	mlxk_cq_detach(qp->cq, qp);
	mlxk_offload_pool_set(&qp->signature_pool, NULL);
	mlxk_dev_free(dev, qp);
	return 0;
}

int mlxk_qp_flush(struct mlxk_qp *qp)
{
	mlxk_qp_ring(qp);
	return mlxk_devx_qp_to_error(&qp->devx);
}

int mlxk_qp_reconnect(struct mlxk_qp *qp)
{
	int err = mlxk_devx_qp_to_reset(&qp->devx);

	if (err)
		return err;
	mlxk_cq_purge(qp->cq, qp);
	return start(qp);
}

struct ibv_qp *mlxk_qp_verbs(const struct mlxk_qp *qp)
{
	return qp->devx.verbs;
}
