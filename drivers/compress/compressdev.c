/* SPDX-License-Identifier: BSD-3-Clause */
/* Probes a compressdev, and answers its control calls. */

#include <rte_malloc.h>
#include <rte_memzone.h>

#include "common/log.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/compress/compress.h"

#define MAX_QUEUES 1024
#define MAX_OPERATIONS (1u << 16)
/* More operations than this wait in the ring. */
#define MAX_REQUESTS 1024u
#define LOG_MIN_BLOCK 4

MLXK_LOG_DEFINE("pmd.compress.mlxk")

struct args {
	uint64_t log_block;
	uint64_t locks_queues;
};

static const struct mlxk_devarg devargs[] = {
	{ "log-block-size", MLXK_DEVARG_NUMBER, offsetof(struct args, log_block), LOG_MIN_BLOCK,
	  MLXK_DEFLATE_LOG_BLOCK_MAX, MLXK_DEFLATE_LOG_BLOCK_MAX, NULL },
	{ "qp_lock_en", MLXK_DEVARG_NUMBER, offsetof(struct args, locks_queues), .max = 1,
	  .initial = 1 },
	{ 0 },
};

static int queue_release(struct rte_compressdev *compressdev, uint16_t id)
{
	struct mlxk_compress_queue *queue = compressdev->data->queue_pairs[id];
	int err;

	if (!queue)
		return 0;
	err = mlxk_ring_destroy(&queue->ring);
	if (!err)
		err = mlxk_stage_destroy(&queue->stage);
	if (!err)
		err = mlxk_stage_destroy(&queue->reports);
	if (err)
		return err;
	rte_free(queue);
	compressdev->data->queue_pairs[id] = NULL;
	return 0;
}

static int open_queue(struct mlxk_compress_queue *queue, uint32_t size)
{
	const struct mlxk_ring_attr attr = { size, RTE_MIN(size, MAX_REQUESTS), .engines = true };
	const struct mlxk_compress_device *device = queue->device;
	int err = mlxk_ring_create(device->dev, device->mr_table, &attr, &queue->ring);

	queue->output_keys.mr_table = device->mr_table;
	queue->slots = (struct mlxk_compress_slot *)(queue + 1);
	queue->ops = (struct rte_comp_op **)(queue->slots + size);
	return err ? err :
		     mlxk_stage_create(device->dev, size * sizeof(struct mlxk_mmo_opaque),
				       &queue->reports);
}

static int queue_setup(struct rte_compressdev *compressdev, uint16_t id, uint32_t operations,
		       int socket)
{
	const struct mlxk_compress_device *device = compressdev->data->dev_private;
	uint32_t size = rte_align32pow2(operations);
	struct mlxk_compress_queue *queue;
	int err;

	if (operations > MAX_OPERATIONS)
		return MLXK_FAIL(-EINVAL, device->dev->name,
				 "a compress queue holds up to %u operations, not %u",
				 MAX_OPERATIONS, operations);
	err = queue_release(compressdev, id);
	if (err)
		return err;
	queue = rte_zmalloc_socket("mlxk",
				   sizeof(*queue) + size * (sizeof(*queue->slots) + sizeof(void *)),
				   0, socket);
	if (!queue)
		return MLXK_FAIL(-ENOMEM, device->dev->name,
				 "no memory on socket %d for a compress queue", socket);
	queue->device = device;
	compressdev->data->queue_pairs[id] = queue;
	err = open_queue(queue, size);
	if (err)
		queue_release(compressdev, id);
	return err;
}

static int configure(struct rte_compressdev *compressdev __rte_unused,
		     struct rte_compressdev_config *config __rte_unused)
{
	return 0;
}

static int start(struct rte_compressdev *compressdev)
{
	const struct mlxk_compress_device *device = compressdev->data->dev_private;

	for (uint16_t i = 0; i < compressdev->data->nb_queue_pairs; i++) {
		const struct mlxk_compress_queue *queue = compressdev->data->queue_pairs[i];

		if (queue && !queue->ring.qp)
			return MLXK_FAIL(-EIO, device->dev->name,
					 "compress queue %u is half released; set it up again", i);
	}
	return 0;
}

/* Operations stay in their queues, and can be dequeued after the next start. */
static void stop(struct rte_compressdev *compressdev __rte_unused)
{
}

/* DPDK has released the queues, and the device may be configured again. */
static int close_device(struct rte_compressdev *compressdev __rte_unused)
{
	return 0;
}

static void get_info(struct rte_compressdev *compressdev, struct rte_compressdev_info *info)
{
	const struct mlxk_compress_device *device = compressdev->data->dev_private;

	info->feature_flags = compressdev->feature_flags;
	info->capabilities = device->capabilities;
	info->max_nb_queue_pairs = MAX_QUEUES;
}

static void get_stats(struct rte_compressdev *compressdev, struct rte_compressdev_stats *stats)
{
	struct mlxk_op_stats sum =
		mlxk_op_stats_sum(compressdev->data->queue_pairs, compressdev->data->nb_queue_pairs,
				  offsetof(struct mlxk_compress_queue, stats));

	stats->enqueued_count = sum.enqueued_count;
	stats->dequeued_count = sum.dequeued_count;
	stats->dequeue_err_count = sum.dequeue_err_count;
}

static void reset_stats(struct rte_compressdev *compressdev)
{
	mlxk_op_stats_reset(compressdev->data->queue_pairs, compressdev->data->nb_queue_pairs,
			    offsetof(struct mlxk_compress_queue, stats));
}

static struct rte_compressdev_ops ops = {
	.dev_configure = configure,
	.dev_start = start,
	.dev_stop = stop,
	.dev_close = close_device,
	.dev_infos_get = get_info,
	.stats_get = get_stats,
	.stats_reset = reset_stats,
	.queue_pair_setup = queue_setup,
	.queue_pair_release = queue_release,
	.private_xform_create = mlxk_compress_xform_create,
	.private_xform_free = mlxk_compress_xform_free,
};

static uint16_t enqueue_locked(void *opaque, struct rte_comp_op **moved, uint16_t count)
{
	struct mlxk_compress_queue *queue = opaque;

	return MLXK_LOCKED(&queue->lock, mlxk_compress_enqueue(queue, moved, count));
}

static uint16_t dequeue_locked(void *opaque, struct rte_comp_op **moved, uint16_t count)
{
	struct mlxk_compress_queue *queue = opaque;

	return MLXK_LOCKED(&queue->lock, mlxk_compress_dequeue(queue, moved, count));
}

static int probe(struct mlxk_adapter *adapter, const void *args)
{
	struct rte_compressdev_pmd_init_params params = { .socket_id = adapter->device->numa_node };
	struct mlxk_compress_device device = { .dev = adapter->dev, .mr_table = adapter->mr_table };
	struct rte_compressdev *compressdev;
	int err;

	/* To fail would cost the process its Ethernet port too. */
	if (mlxk_is_secondary()) {
		MLXK_LOG(NOTICE, adapter->device->name,
			 "only the primary process has its compressdev");
		return 0;
	}
	err = mlxk_compress_query(&device, ((const struct args *)args)->log_block);
	if (err)
		return err;
	compressdev = rte_compressdev_pmd_create(device.dev->verbs_name, adapter->device,
						 sizeof(device), &params);
	if (!compressdev)
		return MLXK_FAIL(-ENOMEM, device.dev->name, "DPDK has no room for a compressdev");
	memcpy(compressdev->data->dev_private, &device, sizeof(device));
	compressdev->dev_ops = &ops;
	compressdev->feature_flags = RTE_COMPDEV_FF_HW_ACCELERATED;
	compressdev->enqueue_burst = mlxk_compress_enqueue;
	compressdev->dequeue_burst = mlxk_compress_dequeue;
	mlxk_removal_tell_eal(adapter);
	if (((const struct args *)args)->locks_queues) {
		compressdev->enqueue_burst = enqueue_locked;
		compressdev->dequeue_burst = dequeue_locked;
	}
	return 0;
}

static int destroy(struct rte_compressdev *compressdev)
{
	char zone[RTE_MEMZONE_NAMESIZE];
	int err;

	snprintf(zone, sizeof(zone), "rte_compressdev_data_%u", compressdev->data->dev_id);
	compressdev->data->dev_started = 0;
	err = rte_compressdev_pmd_destroy(compressdev);
	/* DPDK keeps the device's memzone, and then cannot make another device in its place. */
	if (!err)
		rte_memzone_free(rte_memzone_lookup(zone));
	return err;
}

static int remove_device(struct mlxk_adapter *adapter)
{
	int err = 0;

	if (!mlxk_is_secondary())
		err = destroy(rte_compressdev_pmd_get_named_dev(adapter->dev->verbs_name));
	if (!err)
		mlxk_class_closed(adapter, MLXK_CLASS_COMPRESS);
	return err;
}

RTE_INIT(register_compress)
{
	static const struct mlxk_class class = {
		.id = MLXK_CLASS_COMPRESS,
		.args = devargs,
		.args_bytes = sizeof(struct args),
		.probe = probe,
		.remove = remove_device,
	};

	mlxk_class_register(&class);
}
