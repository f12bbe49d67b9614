/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that bring frames and poll for them. Each queue has a list of what it must return. */

#include "test/stress/walk/walk.h"

#define LOG_MAX_ARRIVALS 8
#define LOG_MAX_BURST 7
#define MAX_WAITING 2048
/* One poll finds the error, the next restarts the queue. */
#define POLLS_TO_RECOVER 2
/* The fewest WQEs that a queue has, unless each takes many frames. */
#define LEAST_ROOM 16

struct expected {
	uint32_t length, sum;
	uint16_t stripped_tci;
	struct fate fate;
};

static struct waiting {
	struct expected frames[MAX_WAITING];
	uint32_t head, tail;
} waiting[WALK_QUEUES];

struct arrival {
	struct test_spec spec;
	struct fate fate;
};

/* The adapter counts each frame in exactly one of these counters. */
enum end {
	WRITTEN,
	FAILED,
	MISSED,
	UNCLAIMED,
	DISCARDED,
	LOST,
	BAD_FCS,
	ENDS
};

static void read_ends(uint64_t *ends)
{
	static const char *const names[] = { "rx_frames",    "rx_failed",    "rx_no_buffer",
					     "rx_unclaimed", "rx_discarded", "rx_lost",
					     "rx_bad_fcs" };

	for (int i = 0; i < ENDS; i++)
		ends[i] = test_adapter_counter(&walk.port, names[i]);
}

/* Delivers the `count` frames that were injected, and says how many had each outcome. */
static void deliver(unsigned int count, uint64_t *ends)
{
	uint64_t before[ENDS], sum = 0;

	read_ends(before);
	walk_wire();
	read_ends(ends);
	for (int i = 0; i < ENDS; i++)
		sum += ends[i] -= before[i];
	assert_int_equal(sum, count);
	walk.stats.imissed += ends[MISSED];
	walk_counts[WALK_RX_MISSED] += ends[MISSED];
	walk_counts[WALK_RX_KERNEL] += ends[UNCLAIMED];
	walk_counts[WALK_RX_DISCARDED] += ends[DISCARDED];
	walk_counts[WALK_RX_WIRE] += ends[LOST] + ends[BAD_FCS];
}

static bool has_mode(const char *word)
{
	struct rte_eth_burst_mode mode;

	assert_int_equal(rte_eth_rx_burst_mode_get(walk.port.id, 0, &mode), 0);
	return strstr(mode.info, word);
}

static struct expected inject(const struct arrival *arrival)
{
	static struct test_frame frame;
	struct expected expected = { .fate = arrival->fate };
	uint8_t *bytes = frame.bytes;

	test_frame_build(&arrival->spec, &frame);
	test_inject(&walk.port, &frame);
	expected.length = frame.length;
	if (arrival->fate.queue >= 0 && walk.rx[arrival->fate.queue].strips &&
	    arrival->spec.vlan_tci) {
		expected.stripped_tci = arrival->spec.vlan_tci;
		expected.length -= RTE_VLAN_HLEN;
		bytes = memmove(bytes + RTE_VLAN_HLEN, bytes, 2 * sizeof(struct rte_ether_addr));
	}
	expected.sum = walk_sum(bytes, expected.length);
	return expected;
}

/* A queue takes the first of its frames, until it is full or fails. */
static void check_queue(uint16_t index, const struct expected *frames, unsigned int count,
			const uint64_t *ends)
{
	struct walk_queue *queue = &walk.rx[index].state;
	struct waiting *list = &waiting[index];

	if (!queue->started || queue->failed) {
		assert_int_equal(ends[DISCARDED], count);
		return;
	}
	queue->failed = walk.struck;
	assert_int_equal(ends[FAILED], queue->failed);
	assert_int_equal(ends[WRITTEN] + ends[MISSED] + (queue->failed ? 1 + ends[DISCARDED] : 0),
			 count);
	for (unsigned int i = 0; i < ends[WRITTEN]; i++)
		list->frames[list->head++ % MAX_WAITING] = frames[i];
	if (ends[MISSED] && !walk.stalled)
		assert_in_range(list->head - list->tail, has_mode("MPRQ") ? 1 : LEAST_ROOM,
				MAX_WAITING);
}

/* The frames of one fate arrive together, so the adapter's counters tell what became of each. */
static void bring(const struct arrival *arrivals, unsigned int total, int queue)
{
	static struct expected frames[1 << LOG_MAX_ARRIVALS];
	unsigned int count = 0;
	uint64_t ends[ENDS];

	for (unsigned int i = 0; i < total; i++)
		if (arrivals[i].fate.queue == queue)
			frames[count++] = inject(&arrivals[i]);
	if (!count)
		return;
	NOTE("  %u frames for queue %d", count, queue);
	if (queue >= 0 && ONE_IN(32))
		walk_arm("rx", PICK(1, count));
	deliver(count, ends);
	walk_disarm();
	if (!walk_has_link())
		assert_int_equal(ends[LOST], count);
	else if (queue >= 0)
		check_queue(queue, frames, count, ends);
	else
		assert_int_equal(ends[queue == TO_KERNEL ? UNCLAIMED : DISCARDED], count);
}

void walk_arrive(void)
{
	static struct arrival arrivals[1 << LOG_MAX_ARRIVALS];
	const unsigned int count = walk_amount(LOG_MAX_ARRIVALS);
	/* Frames that are alike can be compressed. */
	const unsigned int run = ONE_OF(1, 8, 64);

	for (unsigned int i = 0; i < count; i++) {
		struct test_spec *spec = &arrivals[i].spec;

		*spec = !i || ONE_IN(run) ? walk_any_frame() : arrivals[i - 1].spec;
		spec->payload_seed += i;
		spec->length -= RTE_MIN(spec->length, PICK(0, 1));
		arrivals[i].fate = (struct fate){ .queue = DROPPED };
		if (walk_has_link() && spec->length <= walk.mtu + (uint32_t)WALK_FRAME_OVERHEAD)
			arrivals[i].fate = walk_steer(spec);
	}
	for (int queue = DROPPED; queue < walk.rx_count; queue++)
		bring(arrivals, count, queue);
}

static void check_packet(uint16_t index, struct rte_mbuf *packet)
{
	struct waiting *list = &waiting[index];
	const struct expected *expected = &list->frames[list->tail % MAX_WAITING];
	const uint64_t flags = packet->ol_flags;

	assert_int_not_equal(list->tail++, list->head);
	assert_int_equal(packet->port, walk.port.id);
	assert_int_equal(flags & RTE_MBUF_F_RX_VLAN_STRIPPED ? packet->vlan_tci : 0,
			 expected->stripped_tci);
	assert_int_equal(packet->pkt_len, expected->length);
	assert_int_equal(walk_sum_mbuf(packet), expected->sum);
	assert_int_equal(flags & RTE_MBUF_F_RX_FDIR_ID ? (int)packet->hash.fdir.hi : UNMARKED,
			 expected->fate.mark);
	if (flags & RTE_MBUF_F_RX_RSS_HASH) {
		assert_int_equal(packet->hash.rss, expected->fate.hash);
		assert_int_not_equal(packet->hash.rss, 0);
	}
	walk.stats.ipackets++;
	walk.stats.ibytes += expected->length;
	walk_counts[WALK_RX_INTACT]++;
	walk_hold(packet, expected->sum);
}

static uint16_t burst(uint16_t index, uint16_t wanted)
{
	struct rte_mbuf *packets[1 << LOG_MAX_BURST];
	uint16_t count = rte_eth_rx_burst(walk.port.id, index, packets, wanted);

	NOTE("  Rx queue %u gives %u of %u", index, count, wanted);
	for (uint16_t i = 0; i < count; i++)
		check_packet(index, packets[i]);
	return count;
}

static void recover(uint16_t index)
{
	struct walk_queue *queue = &walk.rx[index].state;

	if (ONE_IN(4))
		walk_arm("cmd", PICK(1, 3));
	for (int i = 0; i < POLLS_TO_RECOVER; i++)
		burst(index, 1);
	/* The driver would try again in a second. A program need not wait for that. */
	if (walk_disarm()) {
		assert_int_equal(rte_eth_dev_rx_queue_stop(walk.port.id, index), 0);
		assert_int_equal(rte_eth_dev_rx_queue_start(walk.port.id, index), 0);
	}
	queue->failed = false;
	walk.stats.ierrors++;
	walk_counts[WALK_RX_FAILED]++;
}

static void poll_queue(uint16_t index, uint16_t wanted)
{
	const struct waiting *list = &waiting[index];
	const uint32_t due = RTE_MIN(list->head - list->tail, (uint32_t)wanted);

	assert_int_equal(burst(index, wanted), due);
	if (walk.rx[index].state.failed && list->head == list->tail)
		recover(index);
}

void walk_poll(void)
{
	for (uint16_t i = 0; i < walk.rx_count; i++)
		if (ONE_IN(2))
			poll_queue(i, ONE_IN(2) ? 32 : walk_amount(LOG_MAX_BURST));
}

/* A damaged frame may go anywhere, so it comes alone, and only its end is checked. */
void walk_arrive_damaged(void)
{
	static const char *const kinds[] = { "drop", "corrupt", "flip", "truncate" };
	const unsigned int kind = PICK(0, walk_flow_count() ? 1 : RTE_DIM(kinds) - 1);
	uint64_t ends[ENDS], received = 0;

	if (!walk_has_link())
		return;
	for (uint16_t i = 0; i < walk.rx_count; i++)
		while (waiting[i].head != waiting[i].tail || walk.rx[i].state.failed)
			poll_queue(i, 1 << LOG_MAX_BURST);
	inject(&(struct arrival){ walk_any_frame(), { .queue = DROPPED } });
	walk_arm(kinds[kind], 1);
	deliver(1, ends);
	assert_true(walk_disarm());
	assert_int_equal(ends[LOST] + ends[BAD_FCS], kind < 2);
	for (uint16_t i = 0; i < walk.rx_count; i++) {
		struct rte_mbuf *packet;

		for (; rte_eth_rx_burst(walk.port.id, i, &packet, 1); received++) {
			walk.stats.ibytes += packet->pkt_len;
			walk_hold(packet, walk_sum_mbuf(packet));
		}
	}
	assert_int_equal(received, ends[WRITTEN]);
	walk.stats.ipackets += received;
	walk_counts[WALK_RX_WIRE] += received;
}

/* The head of a dropped chain goes back to the pool, and may let a later frame through. */
static uint32_t burst_with_gaps(uint16_t index)
{
	struct rte_mbuf *packets[1 << LOG_MAX_BURST];
	struct waiting *list = &waiting[index];
	const uint16_t count = rte_eth_rx_burst(walk.port.id, index, packets, RTE_DIM(packets));
	uint32_t skipped = 0;

	NOTE("  Rx queue %u gives %u", index, count);
	for (uint16_t i = 0; i < count; i++) {
		for (; list->tail != list->head &&
		       list->frames[list->tail % MAX_WAITING].sum != walk_sum_mbuf(packets[i]);
		     list->tail++)
			skipped++;
		check_packet(index, packets[i]);
	}
	return skipped;
}

/* With an empty pool, a queue hands out what it has and posts nothing. An MPRQ then drops. */
void walk_starve(void)
{
	static void *hoard[WALK_MBUFS];
	const uint16_t index = PICK(0, WALK_QUEUES - 1);
	struct waiting *list = &waiting[index];
	unsigned int count = 0, skipped = 0;
	uint64_t short_of;

	if (!walk.rx[index].state.started || walk.rx[index].state.failed)
		return;
	while (rte_mempool_get(walk.rx[index].pool, &hoard[count]) == 0)
		count++;
	if (has_mode("MPRQ"))
		skipped = burst_with_gaps(index);
	else
		burst(index, 1 << LOG_MAX_BURST);
	rte_mempool_put_bulk(walk.rx[index].pool, hoard, count);
	short_of = test_stats(&walk.port).rx_nombuf - walk.stats.rx_nombuf;
	walk.stats.rx_nombuf += short_of;
	if (has_mode("MPRQ")) {
		assert_int_equal(short_of, skipped + list->head - list->tail);
		list->tail = list->head;
		walk_counts[WALK_RX_NO_MBUF] += short_of;
	}
	poll_queue(index, 1);
}

void walk_rx_stopped(uint16_t index)
{
	struct walk_queue *queue = &walk.rx[index].state;

	walk_counts[WALK_RX_UNREAD] += waiting[index].head - waiting[index].tail + queue->failed;
	waiting[index].tail = waiting[index].head;
	queue->started = queue->failed = false;
}
