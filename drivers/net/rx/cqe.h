/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a receive queue's completions, and turns each into an mbuf's flags, type and mark. */
#ifndef MLXK_NET_RX_CQE_H
#define MLXK_NET_RX_CQE_H

#include "drivers/net/clock.h"
#include "drivers/net/rx/rxq.h"

/* A vector kernel counts hashes in the place of `rearm` that is 1 in every mbuf anyway: refcnt. */
#define MLXK_RX_ONE_HASH (UINT64_C(1) << 16)

static __rte_always_inline const struct mlxk_rx_fields *mlxk_rx_template(const struct mlxk_rxq *rxq,
									 const struct mlxk_cqe *cqe)
{
	rte_be32_t word;

	/* One load that ends with `checks` and `headers`. */
	memcpy(&word, &cqe->headers - 3, sizeof(word));
	return &rxq->templates[rte_be_to_cpu_32(word) % MLXK_RX_TEMPLATES];
}

/* What the packets of a compressed run share. Lengths and hash stay 0. */
static __rte_always_inline void mlxk_rx_decode_title_cqe(const struct mlxk_rxq *rxq,
							 const struct mlxk_cqe *title_cqe,
							 struct mlxk_rx_fields *shared)
{
	*shared = *mlxk_rx_template(rxq, title_cqe);
	shared->vlan_tci = rte_be_to_cpu_16(title_cqe->vlan_tci);
}

/* The packet type of a tunnel's frame, from the type that the table gives for what is inside. */
static __rte_always_inline uint32_t mlxk_rx_tunnel_type(uint8_t pkt_info, uint32_t inside)
{
	/* The adapter does not say which tunnel it is, which is what GRENAT stands for. */
	uint32_t type = RTE_PTYPE_L2_ETHER | RTE_PTYPE_TUNNEL_GRENAT;

	type |= pkt_info & MLXK_CQE_OUTER_IPV6 ? RTE_PTYPE_L3_IPV6_EXT_UNKNOWN :
						 RTE_PTYPE_L3_IPV4_EXT_UNKNOWN;
	if (RTE_ETH_IS_IPV4_HDR(inside))
		type |= RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN;
	else if (RTE_ETH_IS_IPV6_HDR(inside))
		type |= RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN;
	return type | (inside & RTE_PTYPE_L4_MASK) * (RTE_PTYPE_INNER_L4_TCP / RTE_PTYPE_L4_TCP);
}

static __rte_always_inline uint32_t mlxk_rx_tag(const struct mlxk_cqe *cqe)
{
	return rte_be_to_cpu_32(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;
}

static __rte_always_inline uint64_t mlxk_rx_tag_flags(uint32_t tag)
{
	return tag == MLXK_TAG_FLAG ? RTE_MBUF_F_RX_FDIR :
				      RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
}

static __rte_always_inline uint32_t mlxk_rx_metadata(const struct mlxk_rxq *rxq,
						     const struct mlxk_cqe *cqe)
{
	return rxq->metadata_flag ? rte_be_to_cpu_32(cqe->metadata) : 0;
}

/* What the kernels have noticed in a span, and left undone. */
enum mlxk_rx_pending {
	MLXK_RX_FROM_RULES = RTE_BIT32(0), /* A tunnel or a mark. */
	MLXK_RX_UNHASHED = RTE_BIT32(1),
	MLXK_RX_UNUSUAL = RTE_BIT32(2), /* The next entry is ours, but neither plain nor a title. */
};

/* extras.c, for the span at cq_index. */
void mlxk_rx_add_extras(const struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count,
			unsigned int pending);

static __rte_always_inline struct mlxk_cqe *mlxk_rx_slot(const struct mlxk_rxq *rxq, uint32_t index)
{
	return mlxk_cqe_after(rxq->cqes, index & rxq->cq_mask);
}

static __rte_always_inline unsigned int mlxk_rx_lap(const struct mlxk_rxq *rxq, uint32_t index)
{
	return index >> rxq->log_cq_size & 1;
}

/* Begins a span at cq_index, and returns how many slots follow before the ring's end. */
static __rte_always_inline uint32_t mlxk_rx_begin_span(struct mlxk_rxq *rxq)
{
	rxq->next.cqe = mlxk_rx_slot(rxq, rxq->cq_index);
	rxq->cqe_due = MLXK_CQE_RX << MLXK_CQE_OPCODE_SHIFT | mlxk_rx_lap(rxq, rxq->cq_index);
	return rxq->cq_mask + 1 - (rxq->cq_index & rxq->cq_mask);
}

/* The packets of that title CQE's compressed run. 0 if that cannot be true. */
static __rte_always_inline uint32_t mlxk_rx_run_size(const struct mlxk_rxq *rxq,
						     const struct mlxk_cqe *title_cqe)
{
	uint32_t packets = rte_be_to_cpu_32(title_cqe->byte_cnt);

	return likely(packets - 1 <= rxq->cq_mask) ? packets : 0;
}

/* Deals with an unusual completion. True: read on. */
bool mlxk_rx_unusual(struct mlxk_rxq *rxq);

/* Passes over all completions, once the RQ is reset. */
void mlxk_rx_skip_completions(struct mlxk_rxq *rxq);

/* Counts a completion that failed the queue. The next poll restarts it. */
static inline void mlxk_rx_fail(struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe)
{
	if (!rxq->base.recovery.needed)
		rxq->base.counters.errors++;
	mlxk_queue_fail(&rxq->base, cqe);
}

/* Returns the slots that have been read, and hands over the WQEs below `posted`. */
static __rte_always_inline void mlxk_rx_ring(struct mlxk_rxq *rxq)
{
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
	rte_io_wmb(); /* Room in the CQ, before the buffers whose completions need it. */
	rxq->rq_record->rx_wqes = rte_cpu_to_be_32((uint16_t)rxq->posted);
}

#endif
