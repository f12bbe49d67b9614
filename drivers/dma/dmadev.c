/* SPDX-License-Identifier: BSD-3-Clause */
/* Probes a dmadev, and answers its control calls. */

#include <rte_cycles.h>
#include <rte_malloc.h>

#include "common/log.h"
#include "common/offload/engines.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/dma/dma.h"

#define MIN_JOBS 32
/* A program tells jobs apart by 16 bits. */
#define MAX_JOBS 32768
/* More jobs than this wait in the ring. */
#define MAX_REQUESTS 1024u
#define STOP_SECONDS 5
#define STOP_PAUSE_US 50

MLXK_LOG_DEFINE("pmd.dma.mlxk")

static struct mlxk_dma_channel *channel_of(const struct rte_dma_dev *dma)
{
	return dma->data->dev_private;
}

static int get_info(const struct rte_dma_dev *dma __rte_unused, struct rte_dma_info *info,
		    uint32_t size __rte_unused)
{
	info->dev_capa = RTE_DMA_CAPA_MEM_TO_MEM | RTE_DMA_CAPA_HANDLES_ERRORS |
			 RTE_DMA_CAPA_OPS_COPY | RTE_DMA_CAPA_OPS_COPY_SG;
	info->max_vchans = 1;
	info->min_desc = MIN_JOBS;
	info->max_desc = MAX_JOBS;
	info->max_sges = MLXK_DMA_MAX_PIECES;
	return 0;
}

static int configure(struct rte_dma_dev *dma __rte_unused,
		     const struct rte_dma_conf *conf __rte_unused, uint32_t size __rte_unused)
{
	return 0;
}

static int release_channel(struct mlxk_dma_channel *channel)
{
	int err = mlxk_ring_destroy(&channel->ring);

	if (err)
		return err;
	rte_free(channel->lists);
	*channel = (struct mlxk_dma_channel){ .adapter = channel->adapter };
	return 0;
}

static int setup_channel(struct rte_dma_dev *dma, uint16_t vchan __rte_unused,
			 const struct rte_dma_vchan_conf *conf, uint32_t conf_size __rte_unused)
{
	struct mlxk_dma_channel *channel = channel_of(dma);
	const struct mlxk_adapter *adapter = channel->adapter;
	uint32_t size = rte_align32pow2(conf->nb_desc);
	const struct mlxk_ring_attr attr = { size, RTE_MIN(size, MAX_REQUESTS), MLXK_DMA_MAX_PIECES,
					     false };
	int err = release_channel(channel);

	if (err)
		return err;
	channel->lists =
		rte_calloc_socket("mlxk", size, sizeof(*channel->lists) + sizeof(*channel->jobs), 0,
				  dma->data->numa_node);
	if (!channel->lists)
		return MLXK_FAIL(-ENOMEM, adapter->dev->name, "no memory for %u copies", size);
	channel->jobs = (struct mlxk_dma_job *)(channel->lists + size);
	channel->destination_keys.mr_table = adapter->mr_table;
	err = mlxk_ring_create(adapter->dev, adapter->mr_table, &attr, &channel->ring);
	if (err)
		release_channel(channel);
	return err;
}

static int start(struct rte_dma_dev *dma)
{
	struct mlxk_dma_channel *channel = channel_of(dma);

	if (!channel->ring.qp)
		return MLXK_FAIL(-EINVAL, dma->data->dev_name, "its channel is not set up");
	channel->started_at = channel->enqueued;
	return 0;
}

static int get_status(const struct rte_dma_dev *dma, uint16_t vchan __rte_unused,
		      enum rte_dma_vchan_status *status)
{
	struct mlxk_dma_channel *channel = channel_of(dma);

	if (channel->ring.qp)
		mlxk_dma_advance(channel);
	if (channel->ring.state == MLXK_RING_DOWN)
		*status = RTE_DMA_VCHAN_HALTED_ERROR;
	else
		*status = channel->ring.done == channel->ring.head ? RTE_DMA_VCHAN_IDLE :
								     RTE_DMA_VCHAN_ACTIVE;
	return 0;
}

/* Waits for what was submitted, and forgets all jobs. */
static int stop(struct rte_dma_dev *dma)
{
	uint64_t deadline = rte_get_timer_cycles() + STOP_SECONDS * rte_get_timer_hz();
	struct mlxk_dma_channel *channel = channel_of(dma);
	struct mlxk_ring *ring = &channel->ring;

	for (mlxk_dma_advance(channel); ring->done != ring->head; mlxk_dma_advance(channel)) {
		if (rte_get_timer_cycles() > deadline) {
			MLXK_LOG(ERR, dma->data->dev_name,
				 "its copies did not end in %d s; set its channel up again",
				 STOP_SECONDS);
			return release_channel(channel);
		}
		/* This may be the thread that would hear of a removal. */
		if (!mlxk_removal_check(channel->adapter))
			rte_delay_us_sleep(STOP_PAUSE_US);
	}
	while (mlxk_ring_finished(ring))
		mlxk_ring_take(ring);
	channel->enqueued = ring->head;
	return 0;
}

static int close_device(struct rte_dma_dev *dma)
{
	struct mlxk_dma_channel *channel = channel_of(dma);
	int err = release_channel(channel);

	if (!err)
		mlxk_class_closed(channel->adapter, MLXK_CLASS_DMA);
	return err;
}

static int get_stats(const struct rte_dma_dev *dma, uint16_t vchan __rte_unused,
		     struct rte_dma_stats *stats, uint32_t size __rte_unused)
{
	*stats = channel_of(dma)->stats;
	return 0;
}

static int reset_stats(struct rte_dma_dev *dma, uint16_t vchan __rte_unused)
{
	channel_of(dma)->stats = (struct rte_dma_stats){ 0 };
	return 0;
}

static const struct rte_dma_dev_ops ops = {
	.dev_info_get = get_info,
	.dev_configure = configure,
	.dev_start = start,
	.dev_stop = stop,
	.dev_close = close_device,
	.vchan_setup = setup_channel,
	.vchan_status = get_status,
	.stats_get = get_stats,
	.stats_reset = reset_stats,
};

static int probe(struct mlxk_adapter *adapter, const void *args __rte_unused)
{
	struct rte_dma_dev *dma;
	int err;

	/* To fail would cost the process its Ethernet port too. */
	if (mlxk_is_secondary()) {
		MLXK_LOG(NOTICE, adapter->device->name, "only the primary process has its dmadev");
		return 0;
	}
	if (rte_eal_iova_mode() != RTE_IOVA_VA)
		return MLXK_FAIL(-ENOTSUP, adapter->dev->name,
				 "the adapter copies by virtual address; give EAL --iova-mode=va");
	err = mlxk_offload_find_copy(adapter->dev);
	if (err)
		return err;
	dma = rte_dma_pmd_allocate(adapter->dev->name, adapter->device->numa_node,
				   sizeof(struct mlxk_dma_channel));
	if (!dma)
		return MLXK_FAIL(-ENOMEM, adapter->dev->name, "DPDK has no room for a dmadev");
	channel_of(dma)->adapter = adapter;
	dma->device = adapter->device;
	dma->dev_ops = &ops;
	dma->fp_obj->dev_private = channel_of(dma);
	mlxk_dma_set_calls(dma->fp_obj);
	dma->state = RTE_DMA_DEV_READY;
	mlxk_removal_tell_eal(adapter);
	return 0;
}

static int remove_device(struct mlxk_adapter *adapter)
{
	int16_t id;

	if (mlxk_is_secondary()) {
		mlxk_class_closed(adapter, MLXK_CLASS_DMA);
		return 0;
	}
	id = (int16_t)rte_dma_get_dev_id_by_name(adapter->dev->name);
	rte_dma_stop(id);
	return rte_dma_close(id);
}

RTE_INIT(register_dma)
{
	static const struct mlxk_devarg none[] = { { 0 } };
	static const struct mlxk_class class = {
		.id = MLXK_CLASS_DMA, .args = none, .probe = probe, .remove = remove_device
	};

	mlxk_class_register(&class);
}
