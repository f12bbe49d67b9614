/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * LRO. The adapter joins the payloads of TCP segments behind the first one's headers, and leaves it
 * to us to mend those from the CQE (Linux: core/en_rx.c, mlx5e_lro_update_hdr).
 */

#include <rte_ip.h>
#include <rte_tcp.h>

#include "drivers/net/rx/lro.h"

/* The adapter merges nothing with more tags, IPv4 options or IPv6 extensions. */
#define MAX_TAGS 2
#define MAX_TCP_OFFSET (RTE_ETHER_HDR_LEN + MAX_TAGS * RTE_VLAN_HLEN + sizeof(struct rte_ipv6_hdr))
#define MAX_HEADERS (MAX_TCP_OFFSET + 60)

int mlxk_rx_lro_check(const struct mlxk_rxq *rxq)
{
	const struct mlxk_queue *queue = &rxq->base;

	if (!mlxk_rx_has_lro(queue))
		return 0;
	if (mlxk_queue_offloads(queue) & RTE_ETH_RX_OFFLOAD_KEEP_CRC)
		return MLXK_PORT_FAIL(
			-ENOTSUP, queue->port,
			"Rx queue %u cannot have both RTE_ETH_RX_OFFLOAD_TCP_LRO and RTE_ETH_RX_OFFLOAD_KEEP_CRC",
			queue->index);
	if (rxq->buffer_bytes - rxq->headroom < MAX_HEADERS)
		return MLXK_PORT_FAIL(
			-ENOTSUP, queue->port,
			"with RTE_ETH_RX_OFFLOAD_TCP_LRO, the first %s of Rx queue %u must hold %zu bytes",
			rxq->split ? "segment of RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT" : "mbuf",
			queue->index, MAX_HEADERS);
	return 0;
}

struct mlxk_devx_lro mlxk_rx_lro_of(const struct mlxk_port *port, const uint16_t *queues,
				    uint16_t count)
{
	const uint32_t bytes = port->data->dev_conf.rxmode.max_lro_pkt_size;
	const uint32_t uncounted = port->caps.eth.lro_counts_from_l4 ? MAX_TCP_OFFSET : 0;

	for (uint16_t i = 0; i < count; i++) {
		const struct mlxk_queue *queue =
			mlxk_queue_at(port->data, MLXK_RX, queues ? queues[i] : i);

		if (queue && !mlxk_rx_has_lro(queue))
			return (struct mlxk_devx_lro){ 0 };
	}
	return (struct mlxk_devx_lro){
		.max_bytes = RTE_MIN(bytes - RTE_MIN(bytes, uncounted), (uint32_t)MLXK_RX_MAX_LRO),
		.timeout_us = port->args.lro_timeout_us ?: port->caps.eth.lro_timeout_us,
	};
}

/* A ones' complement sum can be taken in any byte order and word size (RFC 1071). */
static __rte_always_inline uint64_t sum_words(const void *from, size_t count)
{
	uint64_t sum = 0;
	uint32_t word;

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		memcpy(&word, RTE_PTR_ADD(from, i * sizeof(word)), sizeof(word));
		sum += word;
	}
	return sum;
}

static __rte_always_inline uint16_t checksum_of(uint64_t sum)
{
	const uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;

	return ~(half + (half << 16 | half >> 16)) >> 16;
}

static __rte_always_inline bool is_tag(const uint8_t *at)
{
	rte_be16_t type;

	memcpy(&type, at, sizeof(type));
	return type == RTE_BE16(RTE_ETHER_TYPE_VLAN) || type == RTE_BE16(RTE_ETHER_TYPE_QINQ);
}

/* `sum` is that of the addresses. */
static __rte_always_inline void mend_tcp(const struct mlxk_cqe *cqe, struct rte_tcp_hdr *tcp,
					 uint16_t length, uint64_t sum)
{
	const size_t fixed = sizeof(*tcp) / sizeof(uint32_t);

	if ((cqe->headers & MLXK_CQE_L4_MASK) >= MLXK_CQE_L4_TCP_EMPTY_ACK) {
		tcp->tcp_flags |= RTE_TCP_ACK_FLAG;
		tcp->recv_ack = cqe->lro_ack;
		tcp->rx_win = cqe->lro_window;
	}
	if (cqe->lro_flags & MLXK_CQE_LRO_PUSH)
		tcp->tcp_flags |= RTE_TCP_PSH_FLAG;
	tcp->cksum = 0;
	sum += RTE_BE16(IPPROTO_TCP) + rte_cpu_to_be_16(length) + cqe->checksum +
	       sum_words(tcp, fixed);
	for (size_t i = fixed; i < tcp->data_off >> 4; i++)
		sum += sum_words(RTE_PTR_ADD(tcp, i * sizeof(uint32_t)), 1);
	tcp->cksum = checksum_of(sum);
}

/* Whatever the CQE and the headers say, it stays within MAX_HEADERS. */
static __rte_always_inline void mend(const struct mlxk_cqe *cqe, uint8_t *frame, uint32_t length)
{
	uint32_t offset = RTE_ETHER_HDR_LEN;

	for (int tags = 0; tags < MAX_TAGS && is_tag(frame + offset - sizeof(rte_be16_t)); tags++)
		offset += RTE_VLAN_HLEN;
	length -= offset;
	if ((cqe->headers & MLXK_CQE_L3_MASK) == MLXK_CQE_L3_IPV4) {
		struct rte_ipv4_hdr *ip = (void *)(frame + offset);

		ip->total_length = rte_cpu_to_be_16(length);
		ip->time_to_live = cqe->lro_min_ttl;
		ip->hdr_checksum = 0;
		ip->hdr_checksum = checksum_of(sum_words(ip, sizeof(*ip) / sizeof(uint32_t)));
		mend_tcp(cqe, (void *)(ip + 1), length - sizeof(*ip),
			 sum_words(RTE_PTR_ADD(ip, offsetof(struct rte_ipv4_hdr, src_addr)), 2));
	} else {
		struct rte_ipv6_hdr *ip = (void *)(frame + offset);

		ip->payload_len = rte_cpu_to_be_16(length - sizeof(*ip));
		ip->hop_limits = cqe->lro_min_ttl;
		mend_tcp(cqe, (void *)(ip + 1), length - sizeof(*ip),
			 sum_words(RTE_PTR_ADD(ip, offsetof(struct rte_ipv6_hdr, src_addr)), 8));
	}
}

void mlxk_rx_lro_mend(struct mlxk_cqe *cqe, struct rte_mbuf **packets, size_t count)
{
	for (size_t i = 0; i < count; i++, cqe = mlxk_cqe_after(cqe, 1)) {
		const uint32_t segments =
			rte_be_to_cpu_32(cqe->user_index) >> MLXK_CQE_LRO_SEGMENTS_SHIFT;
		struct rte_mbuf *mbuf = packets[i];

		if (segments < 2)
			continue;
		mbuf->ol_flags |= RTE_MBUF_F_RX_LRO;
		mbuf->tso_segsz = mbuf->pkt_len / segments;
		mend(cqe, rte_pktmbuf_mtod(mbuf, uint8_t *), mbuf->pkt_len);
	}
}
