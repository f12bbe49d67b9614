/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the kernels leave out of an mbuf: tunnels, marks, metadata and timestamps. Each is a pass of
 * its own over a span, so that a queue pays only for those that it has.
 */

#include "drivers/net/rx/cqe.h"

static void add_from_rules(const struct mlxk_rxq *rxq, struct mlxk_cqe *cqe,
			   struct rte_mbuf **packets, size_t count)
{
	for (size_t i = 0; i < count; i++, cqe = mlxk_cqe_after(cqe, 1)) {
		struct rte_mbuf *mbuf = packets[i];
		uint32_t tag, metadata;

		/* Slots of compressed runs are empty by now; their packets have these already. */
		if (cqe->op_own == MLXK_CQE_EMPTY)
			continue;
		tag = mlxk_rx_tag(cqe);
		metadata = mlxk_rx_metadata(rxq, cqe);
		if (cqe->pkt_info & MLXK_CQE_TUNNELLED)
			mbuf->packet_type = mlxk_rx_tunnel_type(cqe->pkt_info, mbuf->packet_type);
		if (tag) {
			mbuf->ol_flags |= mlxk_rx_tag_flags(tag);
			mbuf->hash.fdir.hi = tag - 1;
		}
		if (metadata) {
			mbuf->ol_flags |= rxq->metadata_flag;
			*RTE_MBUF_DYNFIELD(mbuf, rxq->metadata_offset, uint32_t *) = metadata;
		}
	}
}

static __rte_always_inline void add_timestamps(struct mlxk_cqe *cqe, struct rte_mbuf **packets,
					       size_t count, size_t offset, bool real_time)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint64_t stamp = rte_be_to_cpu_64(mlxk_cqe_after(cqe, i)->timestamp);

		*RTE_MBUF_DYNFIELD(packets[i], offset, rte_mbuf_timestamp_t *) =
			real_time ? mlxk_real_time_to_ns(stamp) : stamp;
	}
}

/*
 * A frame that its TIR did not hash has the hash 0. That is all that a mini-CQE tells of it, so the
 * rare packet whose true hash is 0 loses its flag too.
 */
static void check_hashes(struct rte_mbuf **packets, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!packets[i]->hash.rss)
			packets[i]->ol_flags &= ~RTE_MBUF_F_RX_RSS_HASH;
}

void mlxk_rx_add_extras(const struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count,
			unsigned int pending)
{
	struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	if (pending & MLXK_RX_FROM_RULES || rxq->metadata_flag)
		add_from_rules(rxq, cqe, packets, count);
	if (pending & MLXK_RX_UNHASHED)
		check_hashes(packets, count);
	if (unlikely(rxq->lro))
		mlxk_rx_lro_mend(cqe, packets, count);
	if (rxq->timestamp_offset && rxq->base.port->caps.real_time)
		add_timestamps(cqe, packets, count, rxq->timestamp_offset, true);
	else if (rxq->timestamp_offset)
		add_timestamps(cqe, packets, count, rxq->timestamp_offset, false);
}
