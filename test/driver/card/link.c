/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes, sends, recognises and checks the numbered frames. */

#include "test/driver/card/link.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <rte_ip.h>
#include <rte_udp.h>

#define BURST 32
#define SENDER_MBUFS 2047
#define PAUSE_US 100
#define PAUSES_A_FRAME 50
/* Only a hang should reach the first. The second is how long a plug gets to show itself. */
#define PATIENCE_S 30
#define PLUG_S 3

/* From the range for benchmarks, RFC 2544. */
static const struct test_ip our_ip = { .source = { 198, 18, 0, 1 },
				       .destination = { 198, 18, 0, 2 } };

struct link the_link;

static struct test_port peer;
static struct rte_mempool *tx_pool;
static struct rte_ether_addr from, to;
static uint16_t next_number;
static uint8_t arrivals[UINT16_MAX + 1];

bool link_has_peer(void)
{
	return getenv("MLXK_TEST_PEER");
}

static void open_port(struct test_port *port, const char *address, struct test_setup setup,
		      struct rte_ether_addr *own)
{
	while (strcmp(test_device_address(setup.device), address) != 0)
		setup.device++;
	setup.not_promiscuous = true;
	setup.tx_offloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
	*port = (struct test_port){ .wire = setup.device };
	assert_int_equal(test_device_probe(setup.device, setup.args), 0);
	assert_int_equal(rte_eth_dev_get_port_by_name(address, &port->id), 0);
	assert_int_equal(rte_eth_dev_info_get(port->id, &port->info), 0);
	assert_string_equal(port->info.driver_name, "mlxk_pci");
	assert_int_equal(rte_eth_macaddr_get(port->id, own), 0);
	if (setup.rx_offloads & ~port->info.rx_offload_capa)
		skip();
	test_port_configure(port, &setup);
	test_port_start(port);
}

void link_open(struct test_setup setup)
{
	assert_non_null(test_card());
	the_link = (struct link){ .tx_burst = BURST, .rx_burst = BURST };
	the_link.sender = link_has_peer() ? &peer : &the_link.receiver;
	next_number = 0;
	memset(arrivals, 0, sizeof(arrivals));
	tx_pool = test_pool_create(SENDER_MBUFS, RTE_MBUF_DEFAULT_BUF_SIZE);
	open_port(&the_link.receiver, test_card(), setup, &to);
	from = to;
	if (link_has_peer())
		open_port(&peer, getenv("MLXK_TEST_PEER"), (struct test_setup){ 0 }, &from);
}

static void free_pool(struct rte_mempool **pool)
{
	struct rte_mempool *freed = *pool;

	*pool = NULL;
	if (freed)
		test_pool_free(freed);
}

int link_close(void **state __rte_unused)
{
	for (unsigned int i = 0; tx_pool && i <= link_has_peer(); i++)
		test_device_remove(i);
	free_pool(&tx_pool);
	free_pool(&the_link.receiver.pool);
	free_pool(&peer.pool);
	return 0;
}

static void build(uint16_t number, bool tagged, struct test_frame *frame)
{
	/* Mostly short ones, which an adapter is quickest to compress. */
	struct test_spec spec = { .destination = to,
				  .vlan_tci = tagged ? link_tag_of(number) : 0,
				  .ip = our_ip,
				  .source_port = LINK_UDP_PORT,
				  .destination_port = LINK_UDP_PORT + number % 2,
				  .length = 64 + number * 37 % (number % 4 ? 64 : 1440),
				  .payload_seed = number + 1 };

	spec.ip.id = number;
	spec.length += tagged ? sizeof(struct rte_vlan_hdr) : 0;
	if (the_link.broadcast)
		memset(&spec.destination, 0xff, sizeof(spec.destination));
	test_frame_build(&spec, frame);
	/* A virtual function may be held to its own address. */
	memcpy(frame->bytes + RTE_ETHER_ADDR_LEN, &from, sizeof(from));
}

static struct rte_mbuf *next_packet(void)
{
	static struct test_frame frame;
	struct rte_ipv4_hdr *ip;
	struct rte_mbuf *packet;

	build(next_number++, the_link.tagged, &frame);
	packet = test_mbuf_of(tx_pool, frame.bytes, frame.length, 0);
	if (!the_link.offload_checksums)
		return packet;
	packet->ol_flags = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
	packet->l2_len = frame.l2_len;
	packet->l3_len = frame.l3_len;
	ip = rte_pktmbuf_mtod_offset(packet, struct rte_ipv4_hdr *, frame.l2_len);
	ip->hdr_checksum = 0;
	((struct rte_udp_hdr *)(ip + 1))->dgram_cksum = 0;
	return packet;
}

struct rte_mbuf *link_packet(struct test_spec spec)
{
	static struct test_frame frame;

	spec.destination = to;
	spec.ip = our_ip;
	test_frame_build(&spec, &frame);
	memcpy(frame.bytes + RTE_ETHER_ADDR_LEN, &from, sizeof(from));
	return test_mbuf_of(tx_pool, frame.bytes, frame.length, 0);
}

void link_pause(time_t start)
{
	usleep(PAUSE_US);
	assert_in_range(time(NULL), start, start + PATIENCE_S);
}

static time_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec;
}

static bool pause_until(time_t deadline)
{
	usleep(PAUSE_US);
	return now() <= deadline;
}

void link_send(unsigned int count)
{
	time_t deadline = now() + PATIENCE_S;

	while (count) {
		uint16_t burst = RTE_MIN(count, the_link.tx_burst), sent = 0;
		struct rte_mbuf *packets[BURST];

		for (uint16_t i = 0; i < burst; i++)
			packets[i] = next_packet();
		do
			sent += rte_eth_tx_burst(the_link.sender->id, 0, packets + sent,
						 burst - sent);
		while (sent < burst && pause_until(deadline));
		rte_pktmbuf_free_bulk(packets + sent, burst - sent);
		if (sent < burst)
			fail_msg("the send queue stands still at frame %u", next_number);
		count -= burst;
	}
}

static bool take(const struct rte_mbuf *packet)
{
	bool tagged = the_link.tagged && !(packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED);
	const struct rte_ipv4_hdr *ip = rte_pktmbuf_mtod_offset(
		packet, const struct rte_ipv4_hdr *,
		RTE_ETHER_HDR_LEN + (tagged ? sizeof(struct rte_vlan_hdr) : 0));
	uint16_t number = rte_be_to_cpu_16(ip->packet_id);
	static struct test_frame frame;

	if (memcmp(&ip->src_addr, our_ip.source, sizeof(ip->src_addr)) != 0)
		return false;
	build(number, tagged, &frame);
	test_assert_mbuf(packet, frame.bytes, frame.length);
	/* One from an earlier test may have been on its way. */
	if (number >= next_number)
		return false;
	if (arrivals[number]++)
		fail_msg("frame %u came twice", number);
	if (the_link.check)
		the_link.check(packet, number);
	return true;
}

unsigned int link_poll(const struct test_port *port)
{
	struct rte_mbuf *packets[BURST];
	unsigned int ours = 0;
	uint16_t count;

	while ((count = rte_eth_rx_burst(port->id, 0, packets, the_link.rx_burst))) {
		for (uint16_t i = 0; i < count; i++)
			ours += take(packets[i]);
		rte_pktmbuf_free_bulk(packets, count);
	}
	return ours;
}

/* Returns how many of the last `count` frames are missing in the end. */
static unsigned int await(unsigned int count, time_t seconds)
{
	time_t deadline = now() + seconds;
	unsigned int missing;

	do {
		link_poll(&the_link.receiver);
		missing = 0;
		for (unsigned int i = 1; i <= count; i++)
			missing += !arrivals[(uint16_t)(next_number - i)];
	} while (missing && pause_until(deadline));
	return missing;
}

void link_carry(unsigned int count, unsigned int window)
{
	for (unsigned int done = 0; done < count; done += window) {
		struct rte_eth_stats received;
		unsigned int missing;

		link_send(window);
		missing = await(window, PATIENCE_S);
		if (!missing)
			continue;
		received = test_stats(&the_link.receiver);
		fail_msg("%u of the %u frames before number %u did not arrive: oerrors %" PRIu64
			 ", ierrors %" PRIu64 ", imissed %" PRIu64,
			 missing, window, next_number, test_stats(the_link.sender).oerrors,
			 received.ierrors, received.imissed);
	}
}

/* A frame behind them all has to get through. It is lost too while the ring is full. */
void link_settle(void)
{
	time_t deadline = now() + PATIENCE_S;
	uint16_t first = next_number;

	for (unsigned int pauses = 0; !memchr(&arrivals[first], 1, next_number - first); pauses++) {
		if (pauses % PAUSES_A_FRAME == 0)
			link_send(1);
		if (!pause_until(deadline))
			fail_msg("the receive queue has gone silent at frame %u", first);
		link_poll(&the_link.receiver);
	}
}

void link_needs_return(void)
{
	static enum {
		UNKNOWN,
		PLUGGED,
		OPEN
	} state;

	if (state == UNKNOWN && !link_has_peer()) {
		struct rte_eth_link link;

		state = OPEN;
		link_open((struct test_setup){ 0 });
		assert_int_equal(rte_eth_link_get_nowait(the_link.receiver.id, &link), 0);
		link_send(BURST);
		if (await(BURST, link.link_status ? PLUG_S : 0) < BURST)
			state = PLUGGED;
		link_close(NULL);
	}
	if (state == OPEN)
		skip();
}
