/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates completion queues and channels, and passes events between them. */

#include "common/offload/cq.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/devx/queue.h"
#include "common/log.h"
#include "common/offload/device.h"

_Static_assert(sizeof(struct mlxk_cq_attr) == 2 * sizeof(void *) + 16, "no hidden padding");

static int check(const struct mlxk_device *dev, const struct mlxk_cq_attr *attr)
{
	if (attr->reserved)
		return -ENOTSUP;
	if (!attr->depth || attr->depth > dev->offload.caps.max_cq_depth)
		return MLXK_FAIL(-EINVAL, dev->name, "a CQ's depth is 1 to %u, not %u",
				 dev->offload.caps.max_cq_depth, attr->depth);
	if (attr->entry_bytes && attr->entry_bytes != 64 && attr->entry_bytes != 128)
		return MLXK_FAIL(-EINVAL, dev->name, "a completion takes 64 or 128 bytes, not %u",
				 attr->entry_bytes);
	if (attr->vector >= (uint32_t)dev->vectors)
		return MLXK_FAIL(-EINVAL, dev->name, "there is no vector %u among %d", attr->vector,
				 dev->vectors);
	if (attr->channel && attr->channel->dev != dev)
		return MLXK_FAIL(-EINVAL, dev->name, "the channel is of another device");
	return 0;
}

static int create_ring(struct mlxk_cq *cq, const struct mlxk_cq_attr *attr)
{
	const struct mlxk_glue *glue = cq->dev->glue;
	/* Each request may bring a signature error too. rdma-core adds one entry by itself. */
	const struct mlxk_glue_cq_attr verbs = {
		.entries = 2 * attr->depth - 1,
		.entry_bytes = attr->entry_bytes ? attr->entry_bytes : MLXK_CQE_BYTES,
		.vector = attr->vector,
		.channel = attr->channel ? attr->channel->verbs : NULL,
		.user = cq,
	};
	struct mlxk_glue_cq_ring ring;
	int err = glue->cq_create(cq->dev->context, &verbs, &cq->verbs);

	if (err)
		return err;
	err = glue->cq_export(cq->verbs, &ring);
	if (err) {
		glue->cq_destroy(cq->verbs);
		return err;
	}
	cq->first = RTE_PTR_ADD(ring.entries, ring.entry_bytes - sizeof(struct mlxk_cqe));
	cq->count = ring.count;
	cq->entry_bytes = ring.entry_bytes;
	cq->record = ring.record;
	cq->uar = ring.uar;
	cq->number = ring.number;
	return 0;
}

int mlxk_cq_create_sized(struct mlxk_device *device, const struct mlxk_cq_attr *given,
			 size_t attr_size, struct mlxk_cq **created)
{
	struct mlxk_cq_attr attr;
	struct mlxk_cq *cq;
	int err = mlxk_attr_read(&attr, sizeof(attr), given, attr_size);

	if (!err)
		err = check(device, &attr);
	if (err)
		return err;
	cq = mlxk_dev_alloc(device, sizeof(*cq));
	if (!cq)
		return MLXK_FAIL(-ENOMEM, device->name, "no memory for a CQ");
	cq->dev = device;
	cq->channel = attr.channel;
	cq->context = attr.context;
	cq->depth = attr.depth;
	err = create_ring(cq, &attr);
	if (err) {
		mlxk_dev_free(device, cq);
		return MLXK_FAIL(err, device->name, "cannot create a CQ of depth %u (%s)",
				 attr.depth, strerror(-err));
	}
	if (cq->channel)
		__atomic_add_fetch(&cq->channel->queues, 1, __ATOMIC_RELAXED);
	mlxk_offload_hold(device);
	*created = cq;
	return 0;
}

int mlxk_cq_destroy(struct mlxk_cq *cq)
{
	struct mlxk_device *dev;
	int err;

	if (!cq)
		return 0;
	dev = cq->dev;
	if (cq->taken)
		return MLXK_FAIL(-EBUSY, dev->name, "destroy a CQ's queue pairs first");
	err = dev->glue->cq_destroy(cq->verbs);
	if (err && !mlxk_dev_has_gone(dev))
		return MLXK_FAIL(err, dev->name, "cannot destroy a CQ (%s)", strerror(-err));
	if (cq->channel)
		__atomic_sub_fetch(&cq->channel->queues, 1, __ATOMIC_RELAXED);
	mlxk_dev_free(dev, cq);
	mlxk_offload_drop(dev);
	return 0;
}

void *mlxk_cq_context(const struct mlxk_cq *cq)
{
	return cq->context;
}

int mlxk_cq_arm(struct mlxk_cq *cq)
{
	if (!cq->channel)
		return -EINVAL;
	mlxk_doorbell_arm(cq->uar, cq->record, cq->number, cq->consumer,
			  __atomic_load_n(&cq->events, __ATOMIC_RELAXED));
	return 0;
}

int mlxk_channel_create(struct mlxk_device *device, struct mlxk_channel **created)
{
	struct mlxk_channel *channel = calloc(1, sizeof(*channel));
	int err = -ENOMEM;

	if (channel)
		err = device->glue->channel_create(device->context, &channel->verbs, &channel->fd);
	if (err) {
		free(channel);
		return MLXK_FAIL(err, device->name, "cannot create a channel (%s)", strerror(-err));
	}
	channel->dev = device;
	mlxk_offload_hold(device);
	*created = channel;
	return 0;
}

int mlxk_channel_destroy(struct mlxk_channel *channel)
{
	int err;

	if (!channel)
		return 0;
	if (__atomic_load_n(&channel->queues, __ATOMIC_RELAXED))
		return MLXK_FAIL(-EBUSY, channel->dev->name, "destroy a channel's CQs first");
	err = channel->dev->glue->channel_destroy(channel->verbs);
	if (err && !mlxk_dev_has_gone(channel->dev))
		return err;
	/* rdma-core still counts the CQs that a vanished adapter would not destroy. */
	if (err)
		close(channel->fd);
	mlxk_offload_drop(channel->dev);
	free(channel);
	return 0;
}

int mlxk_channel_fd(const struct mlxk_channel *channel)
{
	return channel->fd;
}

int mlxk_channel_take(struct mlxk_channel *channel, struct mlxk_cq **woken)
{
	const struct mlxk_glue *glue = channel->dev->glue;
	struct ibv_cq *verbs;
	struct mlxk_cq *cq;
	void *user;
	int err = glue->cq_event_get(channel->verbs, &verbs, &user);

	if (err == -EIO)
		mlxk_dev_has_gone(channel->dev); /* So that the next poll flushes at once. */
	if (err)
		return err;
	cq = user;
	__atomic_add_fetch(&cq->events, 1, __ATOMIC_RELAXED);
	glue->cq_events_ack(verbs, 1);
	*woken = cq;
	return 0;
}
