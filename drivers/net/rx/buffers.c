/* SPDX-License-Identifier: BSD-3-Clause */
/* Fills an RQ with mbufs, and takes them back. */

#include "drivers/net/rx/buffers.h"

#include <rte_malloc.h>

int mlxk_rx_buffers_create(struct mlxk_rxq *rxq, const struct mlxk_devx_rq_attr *attr)
{
	size_t segments = RTE_BIT64(attr->log_wqes + attr->log_segments);
	int err = mlxk_mr_add_pool(rxq->keys.mr_table, rxq->pool);

	if (err)
		return err;
	rxq->mbufs = rte_calloc_socket("mlxk", segments, sizeof(void *), 0, rxq->socket);
	if (!rxq->mbufs)
		return MLXK_PORT_FAIL(-ENOMEM, rxq->port, "no memory for Rx queue %u", rxq->index);
	return 0;
}

void mlxk_rx_buffers_destroy(struct mlxk_rxq *rxq)
{
	rte_free(rxq->mbufs);
	rxq->mbufs = NULL;
}

int mlxk_rx_buffers_post(struct mlxk_rxq *rxq)
{
	uint32_t segments = (rxq->wqe_mask + 1) << rxq->log_segments;

	if (rte_mempool_get_bulk(rxq->pool, (void **)rxq->mbufs, segments))
		return -ENOBUFS;
	mlxk_mr_cache_sync(&rxq->keys);
	for (uint32_t i = 0; i < segments; i++)
		mlxk_rx_post_mbuf(rxq, i, rxq->mbufs[i],
				  i % RTE_BIT32(rxq->log_segments) ? 0 : RTE_PKTMBUF_HEADROOM);
	rxq->posted = rxq->wqe_mask + 1;
	mlxk_rx_ring(rxq);
	return 0;
}

void mlxk_rx_buffers_reclaim(struct mlxk_rxq *rxq)
{
	for (uint32_t wqe = rxq->taken; wqe != rxq->posted; wqe++)
		rte_mempool_put_bulk(
			rxq->pool, (void **)&rxq->mbufs[(wqe & rxq->wqe_mask) << rxq->log_segments],
			RTE_BIT32(rxq->log_segments));
}
