/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that send. Each queue has a list of the frames that must appear on the wire. */

#include <rte_mbuf_dyn.h>

#include "test/stress/walk/walk.h"

#define LOG_MAX_BURST 7
#define MAX_TSO_FRAMES 8
#define MAX_CHAIN 40
#define MAX_POSTED (MAX_TSO_FRAMES * WALK_MAX_DESCRIPTORS)
#define MIN_LENGTH (RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN)
/* The last byte of a frame's source address names its queue. */
#define QUEUE_AT (2 * RTE_ETHER_ADDR_LEN - 1)
/* A burst reads completions only up to the last that it asked for. */
#define BURSTS_TO_RECOVER 2

struct expected {
	uint32_t length;
	uint32_t from, sum; /* TSO rewrites the headers, so the sum leaves them out. */
	bool ends_packet;
};

/* The frames that a packet must produce; none if it is too long. */
struct packet {
	struct expected frames[MAX_TSO_FRAMES];
	unsigned int count;
};

static struct posted {
	struct expected frames[MAX_POSTED];
	uint32_t head, tail;
	unsigned int unheeded_bursts;
} posted[WALK_QUEUES];

static uint64_t discarded;

static bool offers(uint64_t offloads)
{
	return (walk.conf.txmode.offloads & offloads) == offloads;
}

static void expect_whole(struct packet *packet, uint32_t length, uint32_t sum)
{
	packet->frames[0] = (struct expected){ length, 0, sum, true };
	packet->count = length <= walk.mtu + (uint32_t)WALK_FRAME_OVERHEAD;
}

static void expect_cut(struct packet *packet, const struct test_frame *frame, uint32_t mss)
{
	const uint32_t headers = test_frame_headers(frame);

	packet->count = 0;
	for (uint32_t at = headers; at < frame->length; at += mss) {
		uint32_t part = RTE_MIN(mss, frame->length - at);

		packet->frames[packet->count++] =
			(struct expected){ headers + part, headers,
					   walk_sum(frame->bytes + at, part),
					   at + part == frame->length };
	}
}

/* Asks for the offloads that the port has, and corrupts the fields that they must fill in. */
static uint64_t choose_offloads(struct test_spec *spec)
{
	uint64_t flags = spec->ip.l3 == TEST_IPV4 ? RTE_MBUF_F_TX_IPV4 : RTE_MBUF_F_TX_IPV6;
	bool tcp = spec->l4 == TEST_TCP;

	if (spec->ip.l3 == TEST_NOT_IP || spec->fragment || spec->l4 > TEST_TCP)
		return 0;
	spec->bad_ip_checksum = spec->ip.l3 == TEST_IPV4 && offers(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM);
	spec->bad_l4_checksum =
		offers(tcp ? RTE_ETH_TX_OFFLOAD_TCP_CKSUM : RTE_ETH_TX_OFFLOAD_UDP_CKSUM);
	flags |= spec->bad_ip_checksum ? RTE_MBUF_F_TX_IP_CKSUM : 0;
	if (spec->bad_l4_checksum)
		flags |= tcp ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM;
	return flags | (tcp && offers(RTE_ETH_TX_OFFLOAD_TCP_TSO) ? RTE_MBUF_F_TX_TCP_SEG : 0);
}

static struct rte_mbuf *make_packet(uint16_t queue, bool plain, struct packet *packet)
{
	static struct test_frame frame;
	const bool chains = offers(RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	struct test_spec sound = walk_any_frame(), spec;
	uint32_t mss = PICK(64, walk.mtu / 2), tag = 0, piece = 0;
	struct rte_mbuf *mbuf;
	uint64_t flags;

	sound.length = RTE_MIN(sound.length, chains ? UINT16_MAX : RTE_MBUF_DEFAULT_DATAROOM + 0u);
	spec = sound;
	flags = plain ? 0 : choose_offloads(&spec);
	if (flags & RTE_MBUF_F_TX_TCP_SEG)
		spec.length = sound.length = RTE_MIN(PICK(128, MAX_TSO_FRAMES * mss),
						     chains ? 16000u : RTE_MBUF_DEFAULT_DATAROOM);
	test_frame_build(&sound, &frame);
	frame.bytes[QUEUE_AT] = queue;
	if (flags & RTE_MBUF_F_TX_TCP_SEG)
		expect_cut(packet, &frame, mss);
	else
		expect_whole(packet, frame.length, walk_sum(frame.bytes, frame.length));
	if (flags)
		test_frame_build(&spec, &frame);
	frame.bytes[QUEUE_AT] = queue;
	if (!plain && spec.vlan_tci && offers(RTE_ETH_TX_OFFLOAD_VLAN_INSERT)) {
		tag = RTE_VLAN_HLEN;
		memmove(frame.bytes + tag, frame.bytes, QUEUE_AT + 1);
	}
	if (!plain && chains && ONE_IN(4))
		piece = RTE_MIN(frame.length / PICK(1, ONE_IN(8) ? MAX_CHAIN : 4) + 1,
				(uint32_t)RTE_MBUF_DEFAULT_DATAROOM);
	mbuf = test_mbuf_of(walk_pools[WALK_POOL_TX], frame.bytes + tag, frame.length - tag, piece);
	mbuf->ol_flags = flags | (tag ? RTE_MBUF_F_TX_VLAN : 0);
	mbuf->vlan_tci = spec.vlan_tci;
	mbuf->tx_offload =
		rte_mbuf_tx_offload(frame.l2_len - tag, frame.l3_len, frame.l4_len, mss, 0, 0, 0);
	return mbuf;
}

static struct rte_mbuf *forward_held(uint16_t queue, struct packet *packet)
{
	struct rte_mbuf *mbuf = walk_take_held();

	if (!mbuf)
		return NULL;
	if (mbuf->nb_segs > 1 && !offers(RTE_ETH_TX_OFFLOAD_MULTI_SEGS)) {
		rte_pktmbuf_free(mbuf);
		return NULL;
	}
	rte_pktmbuf_mtod(mbuf, uint8_t *)[QUEUE_AT] = queue;
	expect_whole(packet, mbuf->pkt_len, walk_sum_mbuf(mbuf));
	return mbuf;
}

/* Empties the list, and returns how many packets it had. */
static unsigned int give_up(struct posted *list)
{
	unsigned int packets = 0;

	while (list->tail != list->head)
		packets += list->frames[list->tail++ % MAX_POSTED].ends_packet;
	return packets;
}

static void count_errors(unsigned int packets)
{
	walk.stats.oerrors += packets;
	walk_counts[WALK_TX_FAILED] += packets;
}

/* When the driver finds the error, it must count all that it has posted from there on. */
void walk_heed_failure(uint16_t queue, unsigned int other_errors)
{
	if (!walk.tx[queue].failed ||
	    test_stats(&walk.port).oerrors == walk.stats.oerrors + other_errors)
		return;
	count_errors(give_up(&posted[queue]));
	walk.tx[queue].failed = false;
}

static void post(struct posted *list, const struct packet *packet)
{
	count_errors(!packet->count);
	for (unsigned int i = 0; i < packet->count; i++) {
		list->frames[list->head++ % MAX_POSTED] = packet->frames[i];
		walk.stats.opackets++;
		walk.stats.obytes += packet->frames[i].length;
	}
}

/* Only a stamp of this moment gets a WAIT WQE, and no stamp holds the queue. */
static void stamp_some(struct rte_mbuf **mbufs, uint16_t count)
{
	const uint32_t one_in = ONE_OF(1, 3, 40);
	uint64_t flag, now = 0;
	int offset;

	assert_int_equal(rte_mbuf_dyn_tx_timestamp_register(&offset, &flag), 0);
	assert_int_equal(rte_eth_read_clock(walk.port.id, &now), 0);
	for (uint16_t i = 0; i < count; i++) {
		mbufs[i]->ol_flags |= ONE_IN(one_in) ? flag : 0;
		*RTE_MBUF_DYNFIELD(mbufs[i], offset, uint64_t *) = ONE_OF(now, now, 0, UINT64_MAX);
	}
}

static void send_burst(uint16_t queue, uint16_t count)
{
	static struct packet packets[1 << LOG_MAX_BURST];
	const bool forwards = !offers(RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE) && ONE_IN(4);
	const bool plain = ONE_IN(2), was_idle = posted[queue].head == posted[queue].tail;
	struct rte_mbuf *mbufs[1 << LOG_MAX_BURST];
	unsigned int too_long = 0;
	uint16_t sent;

	for (uint16_t i = 0; i < count; i++) {
		mbufs[i] = forwards ? forward_held(queue, &packets[i]) : NULL;
		if (!mbufs[i])
			mbufs[i] = make_packet(queue, plain, &packets[i]);
	}
	if (offers(RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP))
		stamp_some(mbufs, count);
	sent = rte_eth_tx_burst(walk.port.id, queue, mbufs, count);
	NOTE("  Tx queue %u takes %u of %u", queue, sent, count);
	rte_pktmbuf_free_bulk(mbufs + sent, count - sent);
	if (!walk.tx[queue].started)
		assert_int_equal(sent, 0);
	else if (was_idle && !walk.stalled)
		assert_int_not_equal(sent, 0);
	for (uint16_t i = 0; i < sent; i++)
		too_long += !packets[i].count;
	walk_heed_failure(queue, too_long);
	if (walk.tx[queue].failed)
		assert_in_range(++posted[queue].unheeded_bursts, 0, BURSTS_TO_RECOVER - 1);
	for (uint16_t i = 0; i < sent; i++)
		post(&posted[queue], &packets[i]);
}

void walk_send(void)
{
	if (walk.tx_count)
		send_burst(PICK(0, walk.tx_count - 1), ONE_IN(4) ? 32 : walk_amount(LOG_MAX_BURST));
}

void walk_collect(void)
{
	static struct test_frame frame;
	uint64_t now = test_adapter_counter(&walk.port, "tx_discarded");

	while (test_collect(&walk.port, &frame)) {
		struct posted *list = &posted[frame.bytes[QUEUE_AT] % WALK_QUEUES];
		const struct expected *expected = &list->frames[list->tail % MAX_POSTED];

		assert_int_not_equal(list->tail++, list->head);
		assert_int_equal(frame.length, RTE_MAX(expected->length, (uint32_t)MIN_LENGTH));
		assert_int_equal(
			walk_sum(frame.bytes + expected->from, expected->length - expected->from),
			expected->sum);
		walk_counts[WALK_TX_INTACT]++;
	}
	if (now == discarded)
		return;
	assert_false(walk_has_link());
	walk_counts[WALK_TX_NO_LINK] += now - discarded;
	for (uint16_t i = 0; i < WALK_QUEUES; i++) {
		if (!walk.tx[i].failed) {
			discarded += posted[i].head - posted[i].tail;
			posted[i].tail = posted[i].head;
		}
	}
	assert_int_equal(discarded, now);
}

void walk_wire(void)
{
	test_step();
	walk_collect();
	for (uint16_t i = 0; i < WALK_QUEUES && !walk.stalled; i++)
		if (!walk.tx[i].failed)
			assert_int_equal(posted[i].tail, posted[i].head);
}

/* Only this burst is outstanding, so the fault must hit one of its packets. */
void walk_fail_send(void)
{
	const uint16_t queue = PICK(0, WALK_QUEUES - 1);

	if (!walk.tx[queue].started || walk.tx[queue].failed || walk.stalled || !walk_has_link())
		return;
	walk_wire();
	send_burst(queue, walk_amount(LOG_MAX_BURST));
	walk_arm("tx", walk_amount(4));
	test_step();
	walk.tx[queue].failed = walk_disarm();
	posted[queue].unheeded_bursts = 0;
}

void walk_clean_up(void)
{
	const uint16_t queue = PICK(0, WALK_QUEUES - 1);

	if (queue >= walk.tx_count)
		return;
	if (walk.tx[queue].failed && ONE_IN(2))
		walk_arm("cmd", PICK(1, 3));
	assert_true(rte_eth_tx_done_cleanup(walk.port.id, queue, ONE_OF(0, PICK(1, 64))) >= 0);
	/* The driver would try again in a second. A program need not wait for that. */
	if (walk_disarm()) {
		assert_int_equal(rte_eth_dev_tx_queue_stop(walk.port.id, queue), 0);
		assert_int_equal(rte_eth_dev_tx_queue_start(walk.port.id, queue), 0);
	}
	walk_heed_failure(queue, 0);
}

void walk_tx_stopped(uint16_t queue)
{
	unsigned int left;

	walk_collect();
	left = give_up(&posted[queue]);
	if (walk.tx[queue].failed) {
		count_errors(left);
	} else if (left) {
		assert_true(walk.stalled || walk.dead);
		walk_counts[WALK_TX_UNSENT] += left;
	}
	walk.tx[queue].started = walk.tx[queue].failed = false;
}
