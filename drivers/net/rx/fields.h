/* SPDX-License-Identifier: BSD-3-Clause */
/* From a completion to an mbuf's flags, type and mark. */
#ifndef MLXK_NET_RX_FIELDS_H
#define MLXK_NET_RX_FIELDS_H

#include "drivers/net/rx/rxq.h"

/* A vector kernel counts hashes in the place of `rearm` that is 1 in every mbuf anyway: refcnt. */
#define MLXK_RX_ONE_HASH (UINT64_C(1) << 16)

static __rte_always_inline const struct mlxk_rx_fields *mlxk_rx_kind(const struct mlxk_rxq *rxq,
								     const struct mlxk_cqe *cqe)
{
	rte_be32_t word;

	/* One load that ends with `checks` and `headers`. */
	memcpy(&word, &cqe->headers - 3, sizeof(word));
	return &rxq->kinds[rte_be_to_cpu_32(word) % MLXK_RX_KINDS];
}

/* What the packets of a session share. Lengths and hash stay 0. */
static __rte_always_inline void mlxk_rx_decode_title(const struct mlxk_rxq *rxq,
						     const struct mlxk_cqe *title,
						     struct mlxk_rx_fields *shared)
{
	*shared = *mlxk_rx_kind(rxq, title);
	shared->vlan_tci = rte_be_to_cpu_16(title->vlan_tci);
}

/* The packet type of a tunnel's frame, from the type that the table gives for what is inside. */
uint32_t mlxk_rx_tunnel_type(uint8_t pkt_info, uint32_t inside);

static __rte_always_inline uint32_t mlxk_rx_tag(const struct mlxk_cqe *cqe)
{
	return rte_be_to_cpu_32(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;
}

static __rte_always_inline uint64_t mlxk_rx_tag_flags(uint32_t tag)
{
	return tag == MLXK_TAG_FLAG ? RTE_MBUF_F_RX_FDIR :
				      RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
}

/*
 * A frame that its TIR did not hash has the hash 0. That is all that a mini-CQE tells of it, so the
 * rare packet whose true hash is 0 loses its flag too.
 */
static __rte_always_inline void mlxk_rx_check_hash(uint32_t hash, struct rte_mbuf *mbuf)
{
	if (!hash)
		mbuf->ol_flags &= ~RTE_MBUF_F_RX_RSS_HASH;
}

/* Adds what the table cannot tell: a tunnel, and a flow's mark. */
static __rte_always_inline void mlxk_rx_add_extras(const struct mlxk_cqe *cqe,
						   struct rte_mbuf *mbuf)
{
	if (cqe->pkt_info & MLXK_CQE_TUNNELLED)
		mbuf->packet_type = mlxk_rx_tunnel_type(cqe->pkt_info, mbuf->packet_type);
	if (cqe->sop_drop_qpn & RTE_BE32(MLXK_CQE_TAG_MASK)) {
		uint32_t tag = mlxk_rx_tag(cqe);

		mbuf->ol_flags |= mlxk_rx_tag_flags(tag);
		mbuf->hash.fdir.hi = tag - 1;
	}
}

#endif
