/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The multi-packet layout (MPRQ). A WQE is one large buffer of equal strides, and each packet takes
 * the next few, which spares the adapter a descriptor fetch a packet.
 *
 * A packet is copied into an mbuf, or lent: attached to one as an external buffer. Its headroom is
 * then the end of the stride before, so only a packet that leaves as much free in its own last
 * stride is lent. A buffer that is still lent when its WQE ends is swapped for a spare.
 */

#include <rte_malloc.h>

#include "common/memory/dpdk.h"
#include "drivers/net/rx/next.h"

#define LOG_MIN_WQE_BYTES 14
#define LOG_MAX_STRIDE_BYTES 13 /* Linux and DPDK ask no capability for it. */
#define LOG_MIN_STRIDES_OLD 9 /* Without caps.few_strides. */
#define LOG_MAX_STRIDES 14 /* A buffer's 16-bit count of references has room for clones too. */
#define MIN_WQES 2u
#define BUFFERS_PER_WQE 4
#define COPY_BLOCK 64
#define MAX_SHORT 256u

struct buffer {
	struct rte_mbuf_ext_shared_info shared; /* The queue holds one reference itself. */
	struct mlxk_rx_strides *owner;
	uint8_t *data; /* The first stride; headroom lies before it. */
	rte_iova_t iova; /* Of `data`. RTE_BAD_IOVA: the buffer is not contiguous, and is never
			    lent. */
	bool idle; /* Neither posted nor the spare. */
};

/* A striding WQE's first segment is unused. */
struct strided_wqe {
	struct mlxk_data_seg link;
	struct mlxk_data_seg data;
};

/* It outlives the queue for as long as a buffer is lent. */
struct mlxk_rx_strides {
	uint32_t used; /* Strides of the current WQE. */
	uint32_t per_wqe;
	uint32_t log_bytes;
	uint32_t max_copy;
	uint32_t max_short;
	rte_be32_t key;
	struct buffer *current; /* That WQE's. */
	struct buffer *spare;
	struct buffer **posted;
	uint8_t *memory;
	uint32_t buffer_count;
	uint32_t search_from;
	uint32_t live_buffers;
	struct buffer buffers[];
};

static void retire_buffer(void *address __rte_unused, void *opaque)
{
	struct mlxk_rx_strides *strides = ((struct buffer *)opaque)->owner;

	if (__atomic_sub_fetch(&strides->live_buffers, 1, __ATOMIC_ACQ_REL))
		return;
	rte_free(strides->memory);
	rte_free(strides);
}

static void destroy(struct mlxk_rxq *rxq)
{
	struct mlxk_rx_strides *strides = rxq->strides;

	rxq->strides = NULL;
	for (uint32_t i = strides ? strides->buffer_count : 0; i-- > 0;)
		if (rte_mbuf_ext_refcnt_update(&strides->buffers[i].shared, -1) == 0)
			retire_buffer(NULL, &strides->buffers[i]);
}

static void choose_sizes(const struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	const struct mlxk_port *port = rxq->port;
	uint32_t frame = port->data->mtu + MLXK_FRAME_OVERHEAD + rxq->fcs_bytes;
	uint64_t log_bytes = port->args.mprq_log_stride_bytes;
	uint64_t log_strides = port->args.mprq_log_strides;

	if (log_bytes == MLXK_DEVARG_UNSET)
		log_bytes = rte_log2_u32(RTE_PKTMBUF_HEADROOM + frame);
	log_bytes = RTE_MIN(log_bytes, (uint64_t)LOG_MAX_STRIDE_BYTES);
	log_strides = RTE_MAX(log_strides, LOG_MIN_WQE_BYTES - log_bytes);
	if (!port->caps.few_strides)
		log_strides = RTE_MAX(log_strides, (uint64_t)LOG_MIN_STRIDES_OLD);
	attr->log_strides = RTE_MIN(log_strides, (uint64_t)LOG_MAX_STRIDES);
	attr->log_stride_bytes = log_bytes;
	attr->log_segments = 1;
	attr->log_wqes =
		rte_log2_u32(RTE_MAX((uint32_t)rxq->descriptors >> attr->log_strides, MIN_WQES));
}

/* A lent packet may go on to a device that, unlike ours, takes physical addresses. */
static rte_iova_t iova_of_strides(uint8_t *buffer, size_t bytes)
{
	rte_iova_t first = RTE_BAD_IOVA;

	for (size_t at = 0; at < bytes;) {
		const struct rte_memseg *page = rte_mem_virt2memseg(buffer + at, NULL);
		size_t offset = RTE_PTR_DIFF(buffer + at, page->addr);

		if (!at)
			first = page->iova + offset;
		if (page->iova == RTE_BAD_IOVA || page->iova + offset != first + at)
			return RTE_BAD_IOVA;
		at += page->len - offset;
	}
	return first + RTE_PKTMBUF_HEADROOM;
}

static int allocate(struct mlxk_rxq *rxq, uint32_t wqes, size_t each)
{
	uint32_t count = wqes * BUFFERS_PER_WQE;
	size_t pointers_at = sizeof(struct mlxk_rx_strides) + count * sizeof(struct buffer);
	struct mlxk_rx_strides *strides =
		rte_zmalloc_socket("mlxk", pointers_at + wqes * sizeof(void *), 0, rxq->socket);
	uint8_t *memory = rte_malloc_socket("mlxk", count * each, 0, rxq->socket);

	if (!strides || !memory) {
		rte_free(strides);
		rte_free(memory);
		return MLXK_PORT_FAIL(
			-ENOMEM, rxq->port,
			"no memory for Rx queue %u's %zu bytes of strides; lower mprq_log_stride_num",
			rxq->index, count * each);
	}
	strides->posted = RTE_PTR_ADD(strides, pointers_at);
	strides->memory = memory;
	strides->buffer_count = count;
	strides->live_buffers = count;
	for (uint32_t i = 0; i < count; i++)
		strides->buffers[i] = (struct buffer){
			.shared = { retire_buffer, &strides->buffers[i], 1 },
			.owner = strides,
			.data = memory + i * each + RTE_PKTMBUF_HEADROOM,
			.iova = iova_of_strides(memory + i * each, each),
			.idle = i >= wqes,
		};
	for (uint32_t i = 0; i < wqes; i++)
		strides->posted[i] = &strides->buffers[i];
	rxq->strides = strides;
	mlxk_key_cache_sync(&rxq->keys);
	return mlxk_key_cache_get(&rxq->keys, (uintptr_t)memory, count * each, NULL);
}

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	bool scatter = mlxk_rxq_offloads(rxq) & RTE_ETH_RX_OFFLOAD_SCATTER;
	uint32_t wqe_bytes, room = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
	int err;

	choose_sizes(rxq, attr);
	wqe_bytes = RTE_BIT32(attr->log_strides + attr->log_stride_bytes);
	/* Any packet may have to be copied. */
	rxq->max_frame = RTE_MIN(scatter ? UINT16_MAX : room, wqe_bytes) - rxq->fcs_bytes;
	if (rxq->port->data->mtu + (uint32_t)MLXK_FRAME_OVERHEAD > rxq->max_frame)
		return MLXK_PORT_FAIL(
			-EINVAL, rxq->port,
			"an MTU of %u does not fit the %u bytes of Rx queue %u's mbufs; turn on RTE_ETH_RX_OFFLOAD_SCATTER",
			rxq->port->data->mtu, room, rxq->index);
	rxq->port->data->scattered_rx |= scatter;
	err = allocate(rxq, RTE_BIT32(attr->log_wqes),
		       RTE_CACHE_LINE_ROUNDUP(RTE_PKTMBUF_HEADROOM) + (size_t)wqe_bytes);
	if (err)
		return err;
	rxq->strides->key = rxq->keys.range.key;
	rxq->strides->per_wqe = RTE_BIT32(attr->log_strides);
	rxq->strides->log_bytes = attr->log_stride_bytes;
	room = RTE_MIN(MAX_SHORT, room - RTE_MIN(room, 2u * COPY_BLOCK));
	rxq->strides->max_short = RTE_MIN((uint64_t)room, rxq->port->args.mprq_max_copy);
	/* The mbufs of a pinned pool cannot take another buffer. */
	rxq->strides->max_copy =
		rte_pktmbuf_priv_flags(rxq->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF ?
			UINT32_MAX :
			rxq->port->args.mprq_max_copy;
	return 0;
}

static bool is_lent(struct buffer *buffer)
{
	/* Acquire: the borrowers' reads, before the adapter writes there again. */
	return __atomic_load_n(&buffer->shared.refcnt, __ATOMIC_ACQUIRE) > 1;
}

/* Looks at only some buffers a call, to bound a packet's cost when all are lent. */
static bool has_spare(struct mlxk_rx_strides *strides)
{
	struct buffer *buffer;

	if (likely(strides->spare))
		return true;
	for (uint32_t i = 0; i < strides->buffer_count / BUFFERS_PER_WQE + 1; i++) {
		buffer = &strides->buffers[strides->search_from++ % strides->buffer_count];
		if (buffer->idle && !is_lent(buffer)) {
			buffer->idle = false;
			strides->spare = buffer;
			return true;
		}
	}
	return false;
}

/* Nothing is lent without a spare in hand, and the spare stays until that WQE is posted again. */
static void post_wqe(struct mlxk_rxq *rxq)
{
	struct mlxk_rx_strides *strides = rxq->strides;
	uint32_t position = rxq->posted++ & rxq->wqe_mask;
	struct buffer **buffer = &strides->posted[position];

	if (strides->spare && is_lent(*buffer)) {
		(*buffer)->idle = true;
		*buffer = strides->spare;
		strides->spare = NULL;
	}
	((struct strided_wqe *)rxq->wqes)[position].data = (struct mlxk_data_seg){
		.byte_count = rte_cpu_to_be_32(strides->per_wqe << strides->log_bytes),
		.lkey = strides->key,
		.addr = rte_cpu_to_be_64((uintptr_t)(*buffer)->data),
	};
}

static int post(struct mlxk_rxq *rxq)
{
	rxq->strides->used = 0;
	while (rxq->posted <= rxq->wqe_mask)
		post_wqe(rxq);
	rxq->strides->current = rxq->strides->posted[0];
	mlxk_rx_ring(rxq);
	return 0;
}

static void reclaim(struct mlxk_rxq *rxq __rte_unused)
{
	/* The buffers are the queue's own, and stay with it. */
}

const struct mlxk_rx_layout mlxk_rx_strided = {
	.create = create,
	.destroy = destroy,
	.post = post,
	.reclaim = reclaim,
};

/* Copies the packet, and its CRC if that is kept and fits behind it. */
static bool copy(struct mlxk_rxq *rxq, const uint8_t *data, struct rte_mbuf *head)
{
	uint32_t left = head->pkt_len;

	for (struct rte_mbuf *mbuf = head;; mbuf = mbuf->next, head->nb_segs++) {
		uint32_t room = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;

		mbuf->data_len = RTE_MIN(left, room);
		rte_memcpy(rte_pktmbuf_mtod(mbuf, void *), data,
			   RTE_MIN(left + rxq->fcs_bytes, room));
		if (likely(left <= room))
			return true;
		data += room;
		left -= room;
		mbuf->next = rte_pktmbuf_alloc(rxq->pool);
		if (!mbuf->next)
			return false;
	}
}

static void lend(struct buffer *buffer, uint8_t *data, uint32_t stride_bytes, struct rte_mbuf *mbuf)
{
	rte_mbuf_ext_refcnt_update(&buffer->shared, 1);
	mbuf->buf_addr = data - RTE_PKTMBUF_HEADROOM;
	rte_mbuf_iova_set(mbuf, buffer->iova + (data - buffer->data) - RTE_PKTMBUF_HEADROOM);
	mbuf->buf_len = stride_bytes;
	mbuf->shinfo = &buffer->shared;
	mbuf->ol_flags |= RTE_MBUF_F_EXTERNAL;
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
static __rte_noinline bool place(struct mlxk_rxq *rxq, uint8_t *data, uint32_t stride_bytes,
				 struct rte_mbuf *mbuf)
{
	uint32_t length = mbuf->pkt_len, written = length + rxq->fcs_bytes;

	if (unlikely(length > rxq->max_frame || written > stride_bytes)) {
		rxq->stats.now.errors++;
	} else if (length > rxq->strides->max_copy && stride_bytes <= UINT16_MAX &&
		   RTE_PKTMBUF_HEADROOM + written <= stride_bytes &&
		   rxq->strides->current->iova != RTE_BAD_IOVA && has_spare(rxq->strides)) {
		lend(rxq->strides->current, data, stride_bytes, mbuf);
		return true;
	} else if (likely(copy(rxq, data, mbuf))) {
		return true;
	} else {
		rxq->stats.now.no_mbuf++;
	}
	rte_pktmbuf_free(mbuf);
	return false;
}

static __rte_always_inline struct rte_mbuf *
take(struct mlxk_rxq *rxq, struct mlxk_rx_strides *strides, struct rte_mempool_cache *cache,
     const struct mlxk_rx_completion *completion, uint32_t used)
{
	uint8_t *data = strides->current->data + (strides->used << strides->log_bytes);
	uint32_t written = completion->byte_count & MLXK_CQE_LENGTH_MASK;
	uint32_t length = written - rxq->fcs_bytes, stride_bytes = used << strides->log_bytes;
	struct rte_mbuf *mbuf = mlxk_batch_take_one(rxq->pool, cache);

	if (unlikely(!mbuf)) {
		rxq->stats.now.no_mbuf++;
		return NULL;
	}
	mlxk_rx_describe_packet(rxq, completion, length, mbuf);
	if (likely(length <= strides->max_short && written <= stride_bytes))
		copy_short(data, written, mbuf);
	else if (!place(rxq, data, stride_bytes, mbuf))
		return NULL;
	rxq->stats.now.bytes += length;
	return mbuf;
}

uint16_t mlxk_rx_burst_strided(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct mlxk_rxq *rxq = queue;
	struct mlxk_rx_strides *strides = rxq->strides;
	struct rte_mempool_cache *cache = mlxk_batch_cache(rxq->pool);
	uint32_t posted = rxq->posted;
	size_t got = 0;

	if (unlikely(rxq->recovery.needed)) {
		mlxk_rxq_recover(rxq);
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
		if (unlikely(outcome != MLXK_RX_PACKET ||
			     used - 1 >= strides->per_wqe - strides->used)) {
			mlxk_rx_fail(rxq, completion.cqe);
			break;
		}
		if (likely(!(completion.byte_count & MLXK_CQE_FILLER))) {
			struct rte_mbuf *mbuf = take(rxq, strides, cache, &completion, used);

			if (likely(mbuf))
				packets[got++] = mbuf;
		}
		strides->used += used;
		if (strides->used == strides->per_wqe) {
			strides->used = 0;
			rxq->taken++;
			post_wqe(rxq);
			strides->current = strides->posted[rxq->taken & rxq->wqe_mask];
		}
	}
	rxq->stats.now.packets += got;
	if (rxq->posted != posted)
		mlxk_rx_ring(rxq);
	return got;
}
