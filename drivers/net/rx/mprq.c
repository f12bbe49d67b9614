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
#define COPY_BLOCK 64
#define MAX_SHORT 256u

/* A striding WQE's first segment is unused. */
struct mprq_wqe {
	struct mlxk_data_seg link;
	struct mlxk_data_seg data;
};

struct mlxk_rx_strides {
	uint8_t *next; /* The first stride that no packet has taken. */
	uint32_t left; /* How many its WQE still has. */
	uint32_t per_wqe;
	uint32_t log_bytes;
	uint32_t max_short;
	rte_be32_t lkey;
	uint8_t buffers[] __rte_cache_aligned; /* One for each WQE. */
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
	rxq->strides->max_short = RTE_MIN(MAX_SHORT, room - RTE_MIN(room, 2u * COPY_BLOCK));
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

static void reclaim(struct mlxk_rxq *rxq __rte_unused)
{
	/* The buffers are the queue's own, and stay with it. */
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

/* Whole blocks, with no look at the length: strides are made of them, and the mbuf has the room. */
static __rte_always_inline void copy_short(const uint8_t *data, uint32_t bytes,
					   struct rte_mbuf *mbuf)
{
	uint8_t *to = RTE_PTR_ADD(mbuf->buf_addr, RTE_PKTMBUF_HEADROOM);
	size_t at = 0;

	do
		memcpy(to + at, data + at, COPY_BLOCK);
	while ((at += COPY_BLOCK) < bytes);
}

/* A packet that is not short. It frees the mbuf if it fails. */
static __rte_noinline bool copy_long(struct mlxk_rxq *rxq, const uint8_t *data,
				     uint32_t stride_bytes, struct rte_mbuf *mbuf)
{
	uint32_t length = mbuf->pkt_len, written = length + rxq->fcs_bytes;

	if (unlikely(length > rxq->max_frame || written > stride_bytes))
		rxq->base.counters.errors++;
	else if (likely(copy(rxq, data, mbuf)))
		return true;
	else
		rxq->base.counters.no_mbuf++;
	rte_pktmbuf_free(mbuf);
	return false;
}

static __rte_always_inline struct rte_mbuf *
take(struct mlxk_rxq *rxq, struct mlxk_rx_strides *strides, struct rte_mempool_cache *cache,
     const struct mlxk_rx_completion *completion, uint32_t used)
{
	const uint8_t *data = strides->next;
	uint32_t written = completion->byte_count & MLXK_CQE_LENGTH_MASK;
	uint32_t length = written - rxq->fcs_bytes, stride_bytes = used << strides->log_bytes;
	struct rte_mbuf *mbuf = mlxk_batch_take_one(rxq->pool, cache);

	if (unlikely(!mbuf)) {
		rxq->base.counters.no_mbuf++;
		return NULL;
	}
	mlxk_rx_describe_packet(rxq, completion, length, mbuf);
	if (likely(length <= strides->max_short && written <= stride_bytes))
		copy_short(data, written, mbuf);
	else if (!copy_long(rxq, data, stride_bytes, mbuf))
		return NULL;
	rxq->base.counters.bytes += length;
	return mbuf;
}

uint16_t mlxk_rx_burst_mprq(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct mlxk_rxq *rxq = queue;
	struct mlxk_rx_strides *strides = rxq->strides;
	struct rte_mempool_cache *cache = mlxk_batch_cache(rxq->pool);
	uint32_t posted = rxq->posted;
	size_t got = 0;

	if (unlikely(rxq->base.recovery.needed)) {
		mlxk_queue_recover(&rxq->base);
		return 0;
	}
	while (got < count && rxq->taken != posted) {
		struct mlxk_rx_completion completion;
		enum mlxk_rx_outcome outcome = mlxk_rx_next(rxq, &completion);
		uint32_t used;

		if (outcome == MLXK_RX_NOTHING)
			break;
		used = completion.byte_count >> MLXK_CQE_STRIDES_SHIFT & MLXK_CQE_STRIDES_MASK;
		/* An error entry does not say how many strides went, so only a restart is safe. */
		if (unlikely(outcome != MLXK_RX_PACKET || used - 1 >= strides->left)) {
			mlxk_rx_fail(rxq, completion.cqe);
			break;
		}
		if (likely(!(completion.byte_count & MLXK_CQE_FILLER))) {
			struct rte_mbuf *mbuf = take(rxq, strides, cache, &completion, used);

			if (likely(mbuf))
				packets[got++] = mbuf;
		}
		strides->next += used << strides->log_bytes;
		strides->left -= used;
		if (!strides->left) {
			rxq->taken++;
			rxq->posted++;
			begin_wqe(rxq);
		}
	}
	rxq->base.counters.packets += got;
	if (rxq->posted != posted)
		mlxk_rx_ring(rxq);
	return got;
}
