/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The multi-packet layout (MPRQ). A WQE is one large buffer of equal strides, and each packet takes
 * the next few, which spares the adapter a descriptor fetch a packet.
 *
 * Every packet is copied into an mbuf. One that was attached to its stride could reach a driver
 * with fast free, which would put it back in the pool with the stride still attached.
 */

#include <rte_malloc.h>

#include "common/mr/registry.h"
#include "drivers/bus/memory.h"
#include "drivers/net/rx/cqe.h"

#define LOG_MIN_WQE_BYTES 14
#define LOG_MIN_STRIDE_BYTES 6
#define LOG_MAX_STRIDE_BYTES 13 /* Linux and DPDK ask no capability for it. */
#define LOG_MIN_STRIDES 3
#define LOG_MIN_STRIDES_OLD 9 /* Without caps.few_strides. */
#define LOG_MAX_STRIDES 14
#define MIN_WQES 2u
#define MAX_SHORT 256u

/* A striding WQE's first segment is unused. */
struct mprq_wqe {
	struct mlxk_data_seg link;
	struct mlxk_data_seg data;
};

static void destroy(struct mlxk_rxq *rxq)
{
	if (rxq->strides)
		mlxk_mr_forget_owner(rxq->strides);
	rte_free(rxq->strides);
	rxq->strides = NULL;
}

static void choose_sizes(const struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	const struct mlxk_port *port = rxq->base.port;
	uint64_t log_bytes = port->args.mprq_log_stride_bytes;
	uint64_t log_strides = port->args.mprq_log_strides;
	uint64_t fewest = port->caps.few_strides ? LOG_MIN_STRIDES : LOG_MIN_STRIDES_OLD;

	if (!rxq->base.index &&
	    (log_strides < LOG_MIN_STRIDES || log_strides > LOG_MAX_STRIDES ||
	     log_bytes < LOG_MIN_STRIDE_BYTES ||
	     (log_bytes > LOG_MAX_STRIDE_BYTES && log_bytes != MLXK_DEVARG_UNSET)))
		MLXK_PORT_LOG(NOTICE, port, "an mprq_log_stride_* is out of range, and adjusted");
	if (log_bytes == MLXK_DEVARG_UNSET)
		log_bytes = rte_log2_u32(rxq->frame_bytes + rxq->fcs_bytes);
	log_bytes = RTE_MAX(log_bytes, (uint64_t)LOG_MIN_STRIDE_BYTES);
	log_bytes = RTE_MIN(log_bytes, (uint64_t)LOG_MAX_STRIDE_BYTES);
	log_strides = RTE_MAX(log_strides, LOG_MIN_WQE_BYTES - log_bytes);
	log_strides = RTE_MAX(log_strides, fewest);
	attr->log_strides = RTE_MIN(log_strides, (uint64_t)LOG_MAX_STRIDES);
	attr->log_stride_bytes = log_bytes;
	attr->log_segments = 1;
	attr->log_wqes = rte_log2_u32(
		RTE_MAX((uint32_t)rxq->base.descriptors >> attr->log_strides, MIN_WQES));
}

static int allocate(struct mlxk_rxq *rxq, size_t bytes)
{
	struct mlxk_rx_strides *strides =
		rte_malloc_socket("mlxk", sizeof(*strides) + bytes, 0, rxq->base.socket);
	int err;

	if (!strides)
		return MLXK_PORT_FAIL(
			-ENOMEM, rxq->base.port,
			"no memory for Rx queue %u's %zu bytes of strides; lower mprq_log_stride_num",
			rxq->base.index, bytes);
	strides->spares = 0;
	rxq->strides = strides;
	err = mlxk_mr_hold_heap(rxq->base.mr_cache.mr_table, strides->buffers, bytes, strides);
	return err ? err :
		     mlxk_mr_cache_load(&rxq->base.mr_cache, (uintptr_t)strides->buffers, bytes,
					NULL);
}

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	bool scatter = mlxk_queue_offloads(&rxq->base) & RTE_ETH_RX_OFFLOAD_SCATTER;
	uint32_t wqe_bytes, room = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
	int err;

	choose_sizes(rxq, attr);
	wqe_bytes = RTE_BIT32(attr->log_strides + attr->log_stride_bytes);
	rxq->max_frame = RTE_MIN(scatter ? UINT16_MAX : room, wqe_bytes) - rxq->fcs_bytes;
	rxq->base.port->data->scattered_rx |= scatter;
	err = allocate(rxq, (size_t)wqe_bytes << attr->log_wqes);
	if (err)
		return err;
	rxq->strides->lkey = rxq->base.mr_cache.range.lkey;
	rxq->strides->per_wqe = RTE_BIT32(attr->log_strides);
	rxq->strides->log_bytes = attr->log_stride_bytes;
	rxq->strides->max_short =
		RTE_MIN(RTE_MIN(MAX_SHORT, RTE_BIT32(attr->log_stride_bytes) - rxq->fcs_bytes),
			room - RTE_MIN(room, 2u * MLXK_MPRQ_BLOCK));
	return 0;
}

static uint8_t *buffer_of(const struct mlxk_rxq *rxq, uint32_t wqe)
{
	struct mlxk_rx_strides *strides = rxq->strides;

	return strides->buffers +
	       ((size_t)(wqe & rxq->wqe_mask) * strides->per_wqe << strides->log_bytes);
}

static void begin_wqe(struct mlxk_rxq *rxq)
{
	rxq->strides->next = buffer_of(rxq, rxq->taken);
	rxq->strides->left = rxq->strides->per_wqe;
}

bool mlxk_rx_mprq_get_spares(struct mlxk_rxq *rxq)
{
	struct mlxk_rx_strides *strides = rxq->strides;
	struct rte_mbuf **last = &strides->spare[MLXK_RX_BATCH - 1];

	if (!rxq->run.left &&
	    !mlxk_cqe_is_ours(mlxk_cqe_op_own(rxq->next.cqe), rxq->cqe_due & MLXK_CQE_OWNER))
		return false;
	strides->spares =
		mlxk_batch_take(rxq->pool, strides->spare, MLXK_RX_BATCH) ? MLXK_RX_BATCH : 1;
	if (unlikely(strides->spares == 1) && !mlxk_batch_take(rxq->pool, last, 1))
		*last = &strides->scratch;
	return true;
}

/* A WQE keeps its buffer, so a burst posts it again with the doorbell record alone. */
static int post(struct mlxk_rxq *rxq)
{
	const struct mlxk_rx_strides *strides = rxq->strides;

	for (; rxq->posted <= rxq->wqe_mask; rxq->posted++)
		((struct mprq_wqe *)rxq->wqes)[rxq->posted].data = (struct mlxk_data_seg){
			.byte_count = rte_cpu_to_be_32(strides->per_wqe << strides->log_bytes),
			.lkey = strides->lkey,
			.addr = rte_cpu_to_be_64((uintptr_t)buffer_of(rxq, rxq->posted)),
		};
	begin_wqe(rxq);
	mlxk_rx_ring(rxq);
	return 0;
}

static void repost(struct mlxk_rxq *rxq)
{
	rxq->taken = 0;
	rxq->posted = 0;
	post(rxq);
}

/* The buffers are the queue's own, and stay with it. */
static void reclaim(struct mlxk_rxq *rxq)
{
	struct mlxk_rx_strides *strides = rxq->strides;

	for (; strides && strides->spares; strides->spares--)
		rte_mempool_put(rxq->pool, strides->spare[MLXK_RX_BATCH - strides->spares]);
}

const struct mlxk_rx_layout mlxk_rx_mprq = {
	.create = create,
	.destroy = destroy,
	.post = post,
	.repost = repost,
	.reclaim = reclaim,
};

/* Copies the packet, and its CRC if that is kept and fits behind it. */
static bool copy(struct mlxk_rxq *rxq, const uint8_t *data, struct rte_mbuf *head)
{
	uint32_t left = head->pkt_len;

	for (struct rte_mbuf *mbuf = head;; mbuf = mbuf->next, head->nb_segs++) {
		uint32_t room = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;

		mbuf->data_len = RTE_MIN(left, room);
		/* libc uses this CPU's widest vectors; rte_memcpy() only the build's. */
		memcpy(rte_pktmbuf_mtod(mbuf, void *), data, RTE_MIN(left + rxq->fcs_bytes, room));
		if (likely(left <= room))
			return true;
		data += room;
		left -= room;
		mbuf->next = rte_pktmbuf_alloc(rxq->pool);
		if (!mbuf->next)
			return false;
	}
}

static bool take(struct mlxk_rxq *rxq, uint32_t byte_count, uint32_t used, struct rte_mbuf *mbuf)
{
	const uint32_t written = byte_count & MLXK_CQE_LENGTH_MASK;

	mbuf->pkt_len = written - rxq->fcs_bytes;
	if (unlikely(mbuf->pkt_len > rxq->max_frame || written > used << rxq->strides->log_bytes)) {
		rxq->base.counters.errors++;
		return false;
	}
	if (unlikely(mbuf == &rxq->strides->scratch || !copy(rxq, rxq->strides->next, mbuf))) {
		rxq->base.counters.no_mbuf++;
		return false;
	}
	rxq->base.counters.bytes += mbuf->pkt_len;
	return true;
}

bool mlxk_rx_mprq_take(struct mlxk_rxq *rxq, struct rte_mbuf *mbuf)
{
	struct mlxk_rx_strides *strides = rxq->strides;
	const uint32_t byte_count = mbuf->pkt_len;
	const uint32_t used = byte_count >> MLXK_CQE_STRIDES_SHIFT & MLXK_CQE_STRIDES_MASK;
	bool taken = false;

	/* From here on, nothing says where a packet lies, so only a restart is safe. */
	if (unlikely(used - 1 >= strides->left || rxq->base.recovery.needed)) {
		mlxk_rx_fail(rxq, mlxk_rx_slot(rxq, rxq->cq_index));
	} else {
		taken = !(byte_count & MLXK_CQE_FILLER) && take(rxq, byte_count, used, mbuf);
		strides->next += used << strides->log_bytes;
		strides->left -= used;
	}
	if (!strides->left) {
		rxq->taken++;
		rxq->posted++;
		begin_wqe(rxq);
	}
	if (unlikely(!taken) && mbuf != &strides->scratch)
		rte_pktmbuf_free(mbuf);
	return taken;
}
