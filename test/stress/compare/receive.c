/* SPDX-License-Identifier: BSD-3-Clause */
/* Delivers the same frames to both ports, and compares the mbufs that each frame becomes. */

#include "test/stress/compare/compare.h"

#define MAX_FRAMES 16
#define BURST 64
#define GOOD_CHECKSUMS (RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD)
/* A frame's number is the last byte of its source address. */
#define NUMBER_AT (2 * RTE_ETHER_ADDR_LEN - 1)

struct arrival {
	struct test_spec spec;
	struct rte_mbuf *packets[SIDES];
	uint16_t queues[SIDES];
};

static struct test_ip any_ip(enum test_l3 l3)
{
	struct test_ip ip = { .l3 = l3, .destination = { 10, 0, 0, PICK(0, 3) } };

	ip.tos = PICK(0, 7);
	test_random_fill(&both.random, ip.source, sizeof(ip.source));
	return ip;
}

struct test_spec any_frame(uint32_t longest)
{
	struct test_spec spec =
		test_spec_random(&both.random, ONE_IN(3) ? longest : RTE_MIN(longest, 200u));

	spec.destination = any_address();
	spec.vlan_tci = ONE_IN(3) ? PICK(1, 3) | (spec.vlan_tci & 0xe000) : 0;
	spec.ip = any_ip(spec.ip.l3);
	spec.destination_port = PICK(80, 82);
	if (ONE_IN(4)) {
		spec.tunnel = PICK(TEST_VXLAN, TEST_GENEVE);
		spec.tunnel_id = PICK(1, 2);
		spec.outer = any_ip(PICK(TEST_IPV4, TEST_IPV6));
	}
	return spec;
}

static void poll_queue(enum side side, uint16_t queue, struct arrival *arrivals, unsigned int count)
{
	struct rte_mbuf *packets[BURST];
	const unsigned int got = test_receive(&both.ports[side], queue, packets, BURST);
	unsigned int next = 0;

	for (unsigned int i = 0; i < got; i++) {
		const uint8_t number = rte_pktmbuf_mtod(packets[i], uint8_t *)[NUMBER_AT];

		/* Two entries of one multicast rule of the stock driver can each deliver it. */
		if (side == STOCK && number < count && arrivals[number].packets[STOCK] &&
		    flows_may_be_misplaced(&arrivals[number].spec.destination)) {
			notice("Rule order");
			rte_pktmbuf_free(packets[i]);
			continue;
		}
		if (number >= count || number < next || arrivals[number].packets[side])
			differ("side %u gives frame %u twice or out of order", side, number);
		arrivals[number].packets[side] = packets[i];
		arrivals[number].queues[side] = queue;
		next = number + 1;
	}
}

static void compare_bytes(struct rte_mbuf *const *packets)
{
	static uint8_t copies[SIDES][TEST_FRAME_MAX_BYTES];
	const char *reason = NULL;
	const void *bytes[SIDES];

	if (rte_mbuf_check(packets[OURS], 1, &reason))
		differ("our mbuf is bad: %s", reason);
	SAME(packets[side]->pkt_len);
	for (enum side side = 0; side < SIDES; side++)
		bytes[side] =
			rte_pktmbuf_read(packets[side], 0, packets[side]->pkt_len, copies[side]);
	SAME(!bytes[side] || memcmp(bytes[side], bytes[OURS], packets[OURS]->pkt_len) != 0);
}

/* The flags that only one driver has set, for a known cause. */
static uint64_t flags_apart(struct rte_mbuf *const *packets)
{
	const uint64_t stocks = packets[STOCK]->ol_flags & ~packets[OURS]->ol_flags;
	const uint64_t ours = packets[OURS]->ol_flags & ~packets[STOCK]->ol_flags;
	uint64_t known = 0;

	/* Its vector burst flags a hash of 0, and checksums that were not asked for. */
	if (!packets[STOCK]->hash.rss)
		known |= stocks & RTE_MBUF_F_RX_RSS_HASH;
	if (!(both.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM))
		known |= stocks & GOOD_CHECKSUMS;
	/* It hides a rule's hash while the port itself hashes nothing. */
	if (!both.conf.rx_adv_conf.rss_conf.rss_hf)
		known |= ours & RTE_MBUF_F_RX_RSS_HASH;
	if (known)
		notice("Hashes and types");
	return known;
}

static uint32_t hash_of(const struct rte_mbuf *packet)
{
	return packet && packet->ol_flags & RTE_MBUF_F_RX_RSS_HASH ? packet->hash.rss : 0;
}

static bool stock_may_hash_less(const struct test_spec *spec, uint32_t hash)
{
	/* In the kernel's multicast table, its entry for IP can come before that for TCP or UDP. */
	if (rte_is_multicast_ether_addr(&spec->destination) &&
	    !rte_eth_promiscuous_get(ID(STOCK)) &&
	    (both.conf.rx_adv_conf.rss_conf.rss_hf & (RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)) !=
		    (RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP))
		return true;
	/* It hashes no fragment of a protocol whose ports it hashes, and no Ethernet in GRE. */
	return !hash && ((spec->fragment && spec->l4 <= TEST_TCP) ||
			 (spec->tunnel == TEST_GRE && both.had_tunnel_rule));
}

static bool is_hashed_apart(const struct arrival *arrival)
{
	const struct rte_mbuf *stock = arrival->packets[STOCK], *ours = arrival->packets[OURS];

	if ((!stock && !ours) || !stock_may_hash_less(&arrival->spec, hash_of(stock)))
		return false;
	if (stock && ours)
		return arrival->queues[STOCK] != arrival->queues[OURS] ||
		       hash_of(stock) != hash_of(ours);
	/* Another queue may be stopped, or have shorter buffers. */
	for (uint16_t i = 0; i < both.rx_count; i++)
		if (!both.rx[i].started || arrival->spec.length > both.rx[i].room)
			return true;
	return false;
}

static bool is_tunnelled(const struct rte_mbuf *packet)
{
	return packet->packet_type & (RTE_PTYPE_TUNNEL_MASK | RTE_PTYPE_INNER_L3_MASK);
}

/* The stock driver names the tunnel that a rule of the queue has, with its UDP. */
static void compare_types(struct rte_mbuf *const *packets)
{
	uint32_t compared = UINT32_MAX;

	if (is_tunnelled(packets[OURS]) &&
	    packets[STOCK]->packet_type != packets[OURS]->packet_type) {
		notice("Hashes and types");
		compared = ~(RTE_PTYPE_TUNNEL_MASK | RTE_PTYPE_L4_MASK);
	}
	SAME(packets[side]->packet_type & compared);
}

static void compare_mbufs(const struct arrival *arrival)
{
	struct rte_mbuf *const *packets = arrival->packets;
	uint64_t flags[SIDES] = { packets[STOCK]->ol_flags, packets[OURS]->ol_flags };

	SAME(arrival->queues[side]);
	compare_bytes(packets);
	if (!strstr(both.args, "mprq")) {
		SAME(packets[side]->nb_segs);
		SAME(packets[side]->data_len);
		SAME(packets[side]->data_off);
	} else if (flags[STOCK] & RTE_MBUF_F_EXTERNAL) {
		notice("Rx buffers");
		flags[STOCK] &= ~RTE_MBUF_F_EXTERNAL;
	}
	flags[STOCK] ^= flags_apart(packets) & (flags[STOCK] ^ flags[OURS]);
	/* The stock driver shares a TIR between rules that look into a tunnel and those that do
	 * not. */
	if (both.had_tunnel_rule && is_tunnelled(packets[STOCK]) != is_tunnelled(packets[OURS]) &&
	    arrival->spec.tunnel) {
		notice("Hashes and types");
		SAME(flags[side] & ~GOOD_CHECKSUMS);
	} else {
		SAME(flags[side]);
		compare_types(packets);
	}
	SAME(packets[side]->port == ID(side));
	if (packets[STOCK]->ol_flags & flags[OURS] & RTE_MBUF_F_RX_RSS_HASH)
		SAME(packets[side]->hash.rss);
	if (flags[OURS] & RTE_MBUF_F_RX_FDIR_ID)
		SAME(packets[side]->hash.fdir.hi);
	if (flags[OURS] & RTE_MBUF_F_RX_VLAN)
		SAME(packets[side]->vlan_tci);
}

static void compare_arrival(const struct arrival *arrival)
{
	const struct test_spec *spec = &arrival->spec;

	note("  to " RTE_ETHER_ADDR_PRT_FMT
	     ", VLAN %#x, tunnel %u over L3 %u, L3 %u, L4 %u, fragment %u, port %u, %u bytes",
	     RTE_ETHER_ADDR_BYTES(&spec->destination), spec->vlan_tci, spec->tunnel, spec->outer.l3,
	     spec->ip.l3, spec->l4, spec->fragment, spec->destination_port, spec->length);
	for (enum side side = 0; side < SIDES; side++) {
		const struct rte_mbuf *packet = arrival->packets[side];

		if (packet)
			note("    side %u: queue %u, flags %#" PRIx64
			     ", type %#x, hash %#x, mark %#x",
			     side, arrival->queues[side], packet->ol_flags, packet->packet_type,
			     packet->hash.rss, packet->hash.fdir.hi);
	}
	if (arrival->packets[OURS]) {
		both.counted.ipackets++;
		both.counted.ibytes += arrival->packets[OURS]->pkt_len;
	}
	if (!arrival->packets[STOCK] && arrival->packets[OURS] && both.vlans &&
	    !rte_eth_promiscuous_get(ID(OURS)) &&
	    (!spec->vlan_tci || !(both.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER))) {
		notice("The VLAN filter");
		both.rx_miscounted = both.steered_apart = true;
		return;
	}
	/* On two queues, the frame may differ by their VLAN stripping. */
	if (arrival->packets[STOCK] && arrival->packets[OURS] &&
	    !((arrival->packets[STOCK]->ol_flags ^ arrival->packets[OURS]->ol_flags) &
	      RTE_MBUF_F_RX_VLAN_STRIPPED) &&
	    arrival->queues[STOCK] != arrival->queues[OURS])
		compare_bytes(arrival->packets);
	if (flows_may_be_misplaced(&spec->destination)) {
		notice("Rule order");
		both.rx_miscounted = both.steered_apart = true;
		return;
	}
	if (is_hashed_apart(arrival)) {
		notice("Hashes and types");
		both.rx_miscounted = both.steered_apart = true;
		return;
	}
	if (!arrival->packets[STOCK] && arrival->packets[OURS] &&
	    spec->length > both.rx[arrival->queues[OURS]].room) {
		notice("Rx buffers");
		both.rx_miscounted = both.steered_apart = true;
		return;
	}
	SAME(arrival->packets[side] != NULL);
	if (arrival->packets[STOCK] && arrival->packets[OURS])
		compare_mbufs(arrival);
}

void step_receive(void)
{
	static struct test_frame frame;
	struct arrival arrivals[MAX_FRAMES] = { 0 };
	unsigned int count = PICK(1, MAX_FRAMES);

	for (uint16_t queue = 0; queue < QUEUES; queue++)
		if (both.rx[queue].set_up)
			count = RTE_MIN(count, both.rx[queue].depth);
	note("%u frames arrive", count);
	/* The stock driver's vector burst counts a kept CRC. */
	both.rx_miscounted |= both.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	for (unsigned int i = 0; i < count; i++) {
		struct test_spec *spec = &arrivals[i].spec;

		/* Alike frames in a row are compressed. */
		*spec = i && ONE_IN(3) ? arrivals[i - 1].spec :
					 any_frame(both.mtu + FRAME_OVERHEAD + 1);
		spec->bad_ip_checksum = ONE_IN(16);
		spec->bad_l4_checksum = ONE_IN(16);
		test_frame_build(spec, &frame);
		frame.bytes[NUMBER_AT] = i;
		spec->length = frame.length;
		for (uint16_t queue = 0; queue < both.rx_count; queue++)
			both.overflowed |= frame.length + RTE_ETHER_CRC_LEN > both.rx[queue].room;
		for (enum side side = 0; side < SIDES; side++)
			test_inject(&both.ports[side], &frame);
	}
	test_step();
	for (uint16_t queue = 0; queue < QUEUES; queue++)
		for (enum side side = 0; both.rx[queue].started && side < SIDES; side++)
			poll_queue(side, queue, arrivals, count);
	for (unsigned int i = 0; i < count; i++) {
		compare_arrival(&arrivals[i]);
		rte_pktmbuf_free_bulk(arrivals[i].packets, SIDES);
	}
}
