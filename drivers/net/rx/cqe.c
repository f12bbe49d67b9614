/* SPDX-License-Identifier: BSD-3-Clause */
/* Works out, once for each queue, what every kind of completion means. */

#include "drivers/net/rx/cqe.h"

#define FIELD_AT(ours, theirs)                    \
	(offsetof(struct mlxk_rx_fields, ours) == \
	 offsetof(struct rte_mbuf, theirs) - offsetof(struct rte_mbuf, rearm_data))

_Static_assert(FIELD_AT(ol_flags, ol_flags) && FIELD_AT(packet_type, packet_type) &&
		       FIELD_AT(pkt_len, pkt_len) && FIELD_AT(data_len, data_len) &&
		       FIELD_AT(vlan_tci, vlan_tci) && FIELD_AT(rss_hash, hash.rss),
	       "one store must fill the mbuf");

static uint32_t l4_type(uint8_t headers)
{
	if (headers & MLXK_CQE_IP_FRAGMENT)
		return RTE_PTYPE_L4_FRAG;
	switch (headers & MLXK_CQE_L4_MASK) {
	case MLXK_CQE_L4_TCP:
	case MLXK_CQE_L4_TCP_EMPTY_ACK:
	case MLXK_CQE_L4_TCP_ACK:
		return RTE_PTYPE_L4_TCP;
	case MLXK_CQE_L4_UDP:
		return RTE_PTYPE_L4_UDP;
	default:
		return RTE_PTYPE_L4_NONFRAG;
	}
}

static uint32_t packet_type(uint8_t headers)
{
	switch (headers & MLXK_CQE_L3_MASK) {
	case MLXK_CQE_L3_IPV4:
		return RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT_UNKNOWN | l4_type(headers);
	case MLXK_CQE_L3_IPV6:
		return RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV6_EXT_UNKNOWN | l4_type(headers);
	default:
		return RTE_PTYPE_L2_ETHER;
	}
}

/* A clear check bit also covers what the adapter did not check, so it means unknown, not bad. */
static uint64_t flags(uint64_t offloads, uint8_t checks, uint8_t headers)
{
	uint64_t set = 0;

	if (offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM && checks & MLXK_CQE_L3_OK)
		set |= RTE_MBUF_F_RX_IP_CKSUM_GOOD;
	if (offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM && checks & MLXK_CQE_L4_OK)
		set |= RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	if (offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH)
		set |= RTE_MBUF_F_RX_RSS_HASH; /* Until the hash turns out to be 0. */
	if (headers & MLXK_CQE_VLAN_STRIPPED)
		set |= RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
	return set;
}

void mlxk_rx_fill_templates(struct mlxk_rxq *rxq, uint64_t timestamp_flag)
{
	const struct rte_eth_conf *conf = &rxq->base.port->data->dev_conf;
	const struct rte_mbuf fresh = {
		.data_off = rxq->headroom,
		.refcnt = 1,
		.nb_segs = 1,
		.port = rxq->base.port->data->port_id,
	};
	bool pinned = rte_pktmbuf_priv_flags(rxq->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF;
	uint64_t offloads = mlxk_queue_offloads(&rxq->base), rearm;

	/* Programs that turn RSS on expect its hash, whether or not they ask for the offload. */
	if (conf->rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG)
		offloads |= RTE_ETH_RX_OFFLOAD_RSS_HASH;
	rxq->reports_hash = offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH;
	memcpy(&rearm, RTE_PTR_ADD(&fresh, offsetof(struct rte_mbuf, rearm_data)), sizeof(rearm));
	for (unsigned int kind = 0; kind < MLXK_RX_TEMPLATES; kind++)
		rxq->templates[kind] = (struct mlxk_rx_fields){
			.rearm = rearm,
			.ol_flags = flags(offloads, kind >> 8, kind) |
				    (pinned ? RTE_MBUF_F_EXTERNAL : 0) | timestamp_flag,
			.packet_type = packet_type(kind),
		};
}

bool mlxk_rx_unusual(struct mlxk_rxq *rxq)
{
	struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	rte_io_rmb(); /* The owner, before the rest. */
	/* The solicited bit means nothing on Ethernet, so the bursts do not mask it. */
	if (cqe->op_own & MLXK_CQE_SOLICITED) {
		cqe->op_own &= ~MLXK_CQE_SOLICITED;
		return true;
	}
	/* The entry stays for the restart, so that no later one is paired with its buffer. */
	mlxk_rx_fail(rxq, cqe);
	return false;
}

void mlxk_rx_skip_completions(struct mlxk_rxq *rxq)
{
	for (uint32_t i = 0; i <= rxq->cq_mask; i++, rxq->cq_index++) {
		struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);
		const uint8_t op_own = mlxk_cqe_op_own(cqe);

		if (!rxq->run.left) {
			if (!mlxk_cqe_is_ours(op_own, mlxk_rx_lap(rxq, rxq->cq_index)))
				break;
			rte_io_rmb(); /* The owner, before a title CQE's count. */
			if ((op_own & MLXK_CQE_FORMAT_MASK) == MLXK_CQE_COMPRESSED)
				rxq->run.left = mlxk_rx_run_size(rxq, cqe);
			if (!rxq->run.left)
				continue;
		}
		rxq->run.left--;
		cqe->op_own = MLXK_CQE_EMPTY;
	}
	rxq->run.left = 0;
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
}

const uint32_t *mlxk_rx_packet_types(MLXK_PTYPES_PARAMETERS(eth __rte_unused, count))
{
	static const uint32_t types[] = {
		RTE_PTYPE_L2_ETHER,
		RTE_PTYPE_L3_IPV4_EXT_UNKNOWN,
		RTE_PTYPE_L3_IPV6_EXT_UNKNOWN,
		RTE_PTYPE_L4_NONFRAG,
		RTE_PTYPE_L4_FRAG,
		RTE_PTYPE_L4_TCP,
		RTE_PTYPE_L4_UDP,
		RTE_PTYPE_TUNNEL_GRENAT,
		RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN,
		RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN,
		RTE_PTYPE_INNER_L4_NONFRAG,
		RTE_PTYPE_INNER_L4_FRAG,
		RTE_PTYPE_INNER_L4_TCP,
		RTE_PTYPE_INNER_L4_UDP,
		RTE_PTYPE_UNKNOWN,
	};

	return MLXK_PTYPES_RESULT(types, count);
}
