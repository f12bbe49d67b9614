/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends the same packets, with the offloads that are on, and compares the frames on the wires. */

#include "test/stress/compare/compare.h"

#define MAX_PACKETS 12
#define MAX_TSO_BYTES 8000

static uint64_t tunnel_flags(const struct test_spec *spec, uint64_t offloads)
{
	static const uint64_t kinds[] = { [TEST_VXLAN] = RTE_MBUF_F_TX_TUNNEL_VXLAN,
					  [TEST_GRE] = RTE_MBUF_F_TX_TUNNEL_GRE,
					  [TEST_GENEVE] = RTE_MBUF_F_TX_TUNNEL_GENEVE };

	if (spec->outer.l3 == TEST_IPV6)
		return kinds[spec->tunnel] | RTE_MBUF_F_TX_OUTER_IPV6;
	return kinds[spec->tunnel] | RTE_MBUF_F_TX_OUTER_IPV4 |
	       (offloads & RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM ? RTE_MBUF_F_TX_OUTER_IP_CKSUM : 0);
}

static uint64_t any_flags(const struct test_spec *spec, uint64_t offloads)
{
	static const uint64_t tso[] = { RTE_ETH_TX_OFFLOAD_TCP_TSO,
					RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO,
					RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO,
					RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO };
	const bool v4 = spec->ip.l3 == TEST_IPV4;
	uint64_t flags = 0;

	if (spec->ip.l3 == TEST_NOT_IP || spec->fragment || ONE_IN(4))
		return 0;
	if (v4 && offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM)
		flags |= RTE_MBUF_F_TX_IP_CKSUM;
	if (spec->l4 == TEST_UDP && offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM)
		flags |= RTE_MBUF_F_TX_UDP_CKSUM;
	if (spec->l4 == TEST_TCP && offloads & RTE_ETH_TX_OFFLOAD_TCP_CKSUM)
		flags |= RTE_MBUF_F_TX_TCP_CKSUM;
	/* The stock driver's TSO works only with the TCP checksum and plain TSO offloads. */
	if (flags & RTE_MBUF_F_TX_TCP_CKSUM && spec->l4 == TEST_TCP && offloads & tso[0] &&
	    offloads & tso[spec->tunnel] && both.mtu > 400 && ONE_IN(2))
		flags |= RTE_MBUF_F_TX_TCP_SEG | (v4 ? RTE_MBUF_F_TX_IP_CKSUM : 0);
	if (flags & RTE_MBUF_F_TX_TCP_SEG) /* Each segment needs its outer checksum anew. */
		offloads |= RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;
	if (!flags)
		return 0;
	return flags | (v4 ? RTE_MBUF_F_TX_IPV4 : RTE_MBUF_F_TX_IPV6) |
	       (spec->tunnel ? tunnel_flags(spec, offloads) : 0);
}

/* False if the MTU has no room for the headers. */
static bool make_packet(uint64_t offloads, struct rte_mbuf **stock, struct rte_mbuf **ours)
{
	static struct test_frame frame;
	const bool chains = offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	const uint32_t most = chains ? MAX_TSO_BYTES : RTE_MBUF_DEFAULT_DATAROOM;
	const uint32_t longest = RTE_MIN(both.mtu + (uint32_t)RTE_ETHER_HDR_LEN, most);
	const uint32_t piece = chains && ONE_IN(2) ? PICK(300, 1000) : 0, mss = PICK(100, 250);
	const uint16_t tci = PICK(1, UINT16_MAX);
	struct test_spec spec = any_frame(longest);
	uint64_t flags = any_flags(&spec, offloads);

	if (offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT && ONE_IN(3))
		flags |= RTE_MBUF_F_TX_VLAN;
	if (flags & RTE_MBUF_F_TX_TCP_SEG)
		spec.length = PICK(200, most);
	spec.bad_ip_checksum = spec.bad_l4_checksum = true;
	test_frame_build(&spec, &frame);
	if (frame.length > longest && !(flags & RTE_MBUF_F_TX_TCP_SEG))
		return false;
	/* The stock driver counts some packets twice when checksum flags change in a burst. */
	both.tx_miscounted |= flags & (RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK);
	/* The wire would pad a short last segment, which no counter includes. */
	if (flags & RTE_MBUF_F_TX_TCP_SEG &&
	    (frame.length - test_frame_headers(&frame) - 1) % mss < 8)
		return false;
	note("  %u bytes in pieces of %u, flags %#" PRIx64, frame.length, piece, flags);
	for (enum side side = 0; side < SIDES; side++) {
		struct rte_mbuf *packet =
			test_mbuf_of(pools[side][POOL_TX], frame.bytes, frame.length, piece);

		packet->ol_flags = flags;
		packet->vlan_tci = tci;
		packet->tx_offload =
			rte_mbuf_tx_offload(frame.l2_len, frame.l3_len, frame.l4_len, mss,
					    frame.outer_l3_len, frame.outer_l2_len, 0);
		*(side == STOCK ? stock : ours) = packet;
	}
	return true;
}

static void compare_wires(void)
{
	static struct test_frame frames[SIDES];

	while (AGREE(test_collect(&both.ports[side], &frames[side]) - 1)) {
		SAME(frames[side].length);
		both.counted.opackets++;
		both.counted.obytes += frames[OURS].length;
		for (uint32_t at = 0; at < frames[OURS].length; at++)
			if (frames[STOCK].bytes[at] != frames[OURS].bytes[at])
				differ("byte %u of a sent frame of %u", at, frames[OURS].length);
	}
}

void step_send(void)
{
	const uint16_t queue = PICK(0, both.tx_count - 1), wanted = PICK(1, MAX_PACKETS);
	struct rte_mbuf *packets[SIDES][MAX_PACKETS];
	uint16_t count = 0;

	/* For some sets of offloads the stock driver has no burst function. */
	if (!both.tx[queue].started || !rte_eth_fp_ops[ID(STOCK)].tx_pkt_burst)
		return;
	note("queue %u sends", queue);
	for (uint16_t i = 0; i < wanted; i++)
		count += make_packet(both.tx[queue].offloads, &packets[STOCK][count],
				     &packets[OURS][count]);
	AGREE(rte_eth_tx_prepare(id, queue, packets[side], count));
	AGREE(rte_eth_tx_burst(id, queue, packets[side], count));
	test_step();
	compare_wires();
}

void finish_sending(void)
{
	for (uint16_t queue = 0; queue < QUEUES; queue++)
		if (both.tx[queue].started)
			rte_eth_tx_done_cleanup(ID(OURS), queue, 0);
	test_step();
}
