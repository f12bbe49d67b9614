/* SPDX-License-Identifier: BSD-3-Clause */
/* LRO, on both drivers. Each packet is compared with a merge made here, and summed byte by byte. */

#include <rte_flow.h>
#include <rte_tcp.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define LRO (RTE_ETH_RX_OFFLOAD_TCP_LRO | RTE_ETH_RX_OFFLOAD_CHECKSUM)
#define SCATTER RTE_ETH_RX_OFFLOAD_SCATTER
#define DESCRIPTORS 2048
#define LARGEST 65280
#define BATCH 60
#define BATCHES 30
#define FLOWS 4
#define TCP_FIELD(frame, name) \
	((frame)->l2_len + (frame)->l3_len + offsetof(struct rte_tcp_hdr, name))

struct lro_case {
	uint32_t max_bytes;
	uint64_t offloads;
	uint16_t buffer_bytes;
	const char *args;
};

struct stream {
	uint64_t seed;
	unsigned int flow;
	uint32_t sequences[FLOWS];
	uint32_t ack;
};

static struct test_frame frames[BATCH];

static int configure(struct test_port *port, const struct lro_case *given, uint16_t queues)
{
	const struct rte_eth_conf conf = { .rxmode = { .offloads = given->offloads,
						       .max_lro_pkt_size = given->max_bytes } };

	if (!port->pool)
		port->pool = test_pool_create(2 * DESCRIPTORS + 512,
					      given->buffer_bytes ?: RTE_MBUF_DEFAULT_BUF_SIZE);
	assert_int_equal(rte_eth_dev_configure(port->id, queues, 1, &conf), 0);
	assert_int_equal(rte_eth_promiscuous_enable(port->id), 0);
	assert_int_equal(rte_eth_tx_queue_setup(port->id, 0, 256, SOCKET_ID_ANY, NULL), 0);
	return rte_eth_rx_queue_setup(port->id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL, port->pool);
}

static void open_port(struct test_port *port, bool stock, const struct lro_case *given)
{
	test_port_probe(port, &(struct test_setup){ .stock = stock, .args = given->args });
	assert_int_equal(configure(port, given, 1), 0);
	test_port_start(port);
	assert_int_equal(mlxk_sim_seed(1), 0);
}

static uint32_t get(const uint8_t *at, size_t bytes)
{
	uint32_t value = 0;

	while (bytes--)
		value = value << 8 | *at++;
	return value;
}

static void put(uint8_t *at, size_t bytes, uint32_t value)
{
	for (; bytes--; value >>= 8)
		at[bytes] = value;
}

static uint16_t sum_of(const uint8_t *at, size_t bytes, uint64_t sum)
{
	for (size_t i = 0; i < bytes; i++)
		sum += at[i] << (i % 2 ? 0 : 8);
	while (sum >> 16)
		sum = (sum >> 16) + (sum & UINT16_MAX);
	return sum;
}

static bool is_ipv4(const struct test_frame *frame)
{
	return frame->bytes[frame->l2_len] >> 4 == 4;
}

static size_t ttl_at(const struct test_frame *frame)
{
	return frame->l2_len + (is_ipv4(frame) ? 8 : 7);
}

/* Sets the lengths and checksums of `length` bytes whose headers lie as those of `like`. */
static void seal(const struct test_frame *like, uint8_t *bytes, uint32_t length)
{
	uint8_t *ip = bytes + like->l2_len, *tcp = ip + like->l3_len;
	const uint32_t tcp_bytes = bytes + length - tcp, addresses = is_ipv4(like) ? 8 : 32;
	uint16_t sum;

	if (is_ipv4(like)) {
		put(ip + 2, 2, like->l3_len + tcp_bytes);
		put(ip + 10, 2, 0);
		put(ip + 10, 2, ~sum_of(ip, like->l3_len, 0));
	} else {
		put(ip + 4, 2, tcp_bytes);
	}
	put(bytes + TCP_FIELD(like, cksum), 2, 0);
	sum = sum_of(ip + (is_ipv4(like) ? 12 : 8), addresses, IPPROTO_TCP + tcp_bytes);
	put(bytes + TCP_FIELD(like, cksum), 2,
	    (uint16_t)~sum_of(tcp, tcp_bytes, sum) ?: UINT16_MAX);
}

static bool one_in(struct stream *stream, uint32_t many)
{
	return !test_random_in(&stream->seed, 0, many - 1);
}

/* Flows 1 and 3 are IPv6; 2 and 3 have a tag, and 12 bytes of TCP options. */
static void next_segment(struct stream *stream, struct test_frame *frame)
{
	static const uint8_t odd_flags[] = { RTE_TCP_FIN_FLAG, RTE_TCP_URG_FLAG, RTE_TCP_ECE_FLAG,
					     RTE_TCP_CWR_FLAG, RTE_TCP_SYN_FLAG };
	const unsigned int flow = stream->flow;
	struct test_spec spec = {
		.vlan_tci = flow & 2 ? 7 : 0,
		.ip = { .l3 = flow & 1 ? TEST_IPV6 : TEST_IPV4,
			.source = { 10, 0, 0, 1 },
			.destination = { 10, 0, 0, 2 },
			.option_words = one_in(stream, 80),
			.id = test_random(&stream->seed) },
		.l4 = TEST_TCP,
		.source_port = 1000 + flow,
		.destination_port = 80,
		.sequence = stream->sequences[flow],
		.tcp_flags = RTE_TCP_ACK_FLAG | (one_in(stream, 12) ? RTE_TCP_PSH_FLAG : 0),
		.length = one_in(stream, 4) ? test_random_in(&stream->seed, 90, 1514) : 1514,
		.payload_seed = test_random(&stream->seed),
	};

	if (one_in(stream, 60))
		spec.tcp_flags |= odd_flags[test_random_in(&stream->seed, 0, 4)];
	test_frame_build(&spec, frame);
	if (flow & 2) {
		memset(frame->bytes + test_frame_headers(frame), 1, 12);
		frame->l4_len += 12;
		frame->bytes[TCP_FIELD(frame, data_off)] = frame->l4_len << 2;
	}
	stream->ack += test_random_in(&stream->seed, 0, 100);
	put(frame->bytes + TCP_FIELD(frame, recv_ack), 4, stream->ack);
	put(frame->bytes + TCP_FIELD(frame, rx_win), 2, test_random(&stream->seed));
	frame->bytes[ttl_at(frame)] = test_random_in(&stream->seed, 50, 64);
	seal(frame, frame->bytes, frame->length);
	stream->sequences[flow] += frame->length - test_frame_headers(frame);
}

/* With loss, reordering, damage and other traffic. */
static void make_batch(struct stream *stream)
{
	for (size_t i = 0; i < BATCH; i++) {
		if (one_in(stream, 50))
			stream->flow = test_random_in(&stream->seed, 0, FLOWS - 1);
		do
			next_segment(stream, &frames[i]);
		while (one_in(stream, 60));
		if (one_in(stream, 100))
			frames[i].bytes[frames[i].length - 1] ^= 1;
		else if (one_in(stream, 100))
			test_frame_build(&(struct test_spec){ .length = 200 }, &frames[i]);
		if (i && one_in(stream, 60))
			RTE_SWAP(frames[i], frames[i - 1]);
	}
}

/* Merges frames from `first` on, up to `length` bytes. Returns how many. */
static unsigned int merge(size_t first, uint32_t length, uint8_t *due)
{
	const struct test_frame *head = &frames[first], *next = head + 1;
	const uint32_t headers = test_frame_headers(head);
	uint32_t have = head->length;

	memcpy(due, head->bytes, have);
	for (; have < length; have += next++->length - headers) {
		assert_true(next < frames + BATCH);
		assert_int_equal(get(next->bytes + TCP_FIELD(head, src_port), 2),
				 get(due + TCP_FIELD(head, src_port), 2));
		assert_int_equal(
			get(next->bytes + TCP_FIELD(head, sent_seq), 4),
			(uint32_t)(get(due + TCP_FIELD(head, sent_seq), 4) + have - headers));
		memcpy(due + have, next->bytes + headers, next->length - headers);
		memcpy(due + TCP_FIELD(head, recv_ack), next->bytes + TCP_FIELD(head, recv_ack), 4);
		memcpy(due + TCP_FIELD(head, rx_win), next->bytes + TCP_FIELD(head, rx_win), 2);
		due[TCP_FIELD(head, tcp_flags)] |= next->bytes[TCP_FIELD(head, tcp_flags)];
		due[ttl_at(head)] = RTE_MIN(due[ttl_at(head)], next->bytes[ttl_at(head)]);
	}
	assert_int_equal(have, length);
	if (next > head + 1)
		seal(head, due, length);
	return next - head;
}

/* Returns how many frames it stands for. */
static unsigned int check_packet(const struct lro_case *given, size_t first,
				 const struct rte_mbuf *packet)
{
	static uint8_t due[LARGEST + TEST_FRAME_MAX_BYTES];
	const uint32_t tag = packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED ? RTE_VLAN_HLEN : 0;
	const unsigned int count = merge(first, packet->pkt_len + tag, due);

	memmove(due + tag, due, offsetof(struct rte_ether_hdr, ether_type));
	test_assert_mbuf(packet, due + tag, packet->pkt_len);
	assert_int_equal(!!(packet->ol_flags & RTE_MBUF_F_RX_LRO), count > 1);
	if (count > 1) {
		assert_in_range(packet->pkt_len, 0, given->max_bytes);
		assert_int_equal(packet->tso_segsz, packet->pkt_len / count);
		assert_int_equal(packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK,
				 RTE_MBUF_F_RX_L4_CKSUM_GOOD);
	}
	return count;
}

/* Returns the number of packets. */
static unsigned int receive_stream(bool stock, const struct lro_case *given)
{
	struct stream stream = { .seed = given->max_bytes, .sequences = { UINT32_MAX - 50000 } };
	unsigned int total = 0;
	struct test_port port;

	open_port(&port, stock, given);
	for (int batch = 0; batch < BATCHES; batch++) {
		struct rte_mbuf *packets[BATCH + 4];
		unsigned int count, used = 0;

		make_batch(&stream);
		for (size_t i = 0; i < BATCH; i++)
			test_inject(&port, &frames[i]);
		count = test_receive(&port, 0, packets, RTE_DIM(packets));
		for (unsigned int i = 0; i < count; i++)
			used += check_packet(given, used, packets[i]);
		assert_int_equal(used, BATCH);
		rte_pktmbuf_free_bulk(packets, count);
		total += count;
	}
	assert_int_equal(test_stats(&port).ipackets, total);
	assert_int_equal(test_adapter_counter(&port, "rx_no_buffer"), 0);
	test_port_close(&port);
	assert_in_range(total, 1, BATCH * BATCHES * 3 / 4);
	return total;
}

static const struct lro_case cases[] = {
	{ LARGEST, LRO | SCATTER, 0, NULL },
	{ 9000, LRO | SCATTER | RTE_ETH_RX_OFFLOAD_VLAN_STRIP | RTE_ETH_RX_OFFLOAD_TIMESTAMP, 0,
	  NULL },
	{ 4096, LRO, 4096 + RTE_PKTMBUF_HEADROOM, "rx_vec_en=0" },
};

TEST(a_stream_comes_through_in_fewer_packets)
{
	for (size_t i = 0; i < RTE_DIM(cases); i++)
		assert_int_equal(receive_stream(false, &cases[i]), receive_stream(true, &cases[i]));
}

TEST(a_port_with_lro_takes_no_mprq)
{
	receive_stream(false,
		       &(struct lro_case){ 9000, LRO | SCATTER, 0, "mprq_en=1,rxqs_min_mprq=1" });
}

static void assert_refused(const struct lro_case *given, int err, const char *text)
{
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	test_log_begin();
	assert_int_equal(configure(&port, given, 1), err);
	test_assert_logged(text);
	test_port_close(&port);
}

TEST(what_cannot_be_merged_into_is_refused)
{
	assert_refused(&(struct lro_case){ 2000, LRO | RTE_ETH_RX_OFFLOAD_KEEP_CRC, 0, NULL },
		       -ENOTSUP, "RTE_ETH_RX_OFFLOAD_TCP_LRO and RTE_ETH_RX_OFFLOAD_KEEP_CRC");
	assert_refused(&(struct lro_case){ 9000, LRO, 0, NULL }, -ENOSPC,
		       "SCATTER, or lower max_lro_pkt_size");
	assert_refused(&(struct lro_case){ LARGEST, LRO | SCATTER, 1024, NULL }, -ENOTSUP,
		       "the limit is 32");
	assert_refused(&(struct lro_case){ 2000, LRO | SCATTER, 240, NULL }, -ENOTSUP,
		       "must hold 122 bytes");
}

TEST(a_queue_that_was_set_up_before_is_checked_at_the_start)
{
	const struct rte_eth_conf conf = { .rxmode = { .offloads = LRO,
						       .max_lro_pkt_size = 9000 } };
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(configure(&port, &(struct lro_case){ 0 }, 1), 0);
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &conf), 0);
	assert_int_equal(rte_eth_dev_start(port.id), -ENOSPC);
	test_port_close(&port);
}

/* How many packets come of a row of segments. */
static unsigned int packets_of_a_row(const struct test_port *port, uint16_t queue)
{
	struct test_spec spec = { .l4 = TEST_TCP, .tcp_flags = RTE_TCP_ACK_FLAG, .length = 254 };
	struct rte_mbuf *packets[BATCH];
	unsigned int count;

	for (int i = 0; i < BATCH; i++, spec.sequence += 200) {
		test_frame_build(&spec, frames);
		test_inject(port, frames);
	}
	count = test_receive(port, queue, packets, BATCH);
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

TEST(a_queue_without_lro_gets_no_merged_packet)
{
	const struct rte_eth_rxconf merging = { .offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO };
	const struct rte_flow_item pattern[] = { { .type = RTE_FLOW_ITEM_TYPE_ETH }, { 0 } };
	const struct rte_flow_action actions[] = {
		{ RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){ 1 } }, { 0 }
	};
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(configure(&port, &(struct lro_case){ 0 }, 2), 0);
	assert_int_equal(
		rte_eth_rx_queue_setup(port.id, 1, 256, SOCKET_ID_ANY, &merging, port.pool), 0);
	test_port_start(&port);
	assert_int_equal(packets_of_a_row(&port, 0), BATCH);
	assert_non_null(rte_flow_create(port.id, &(struct rte_flow_attr){ .ingress = 1 }, pattern,
					actions, &(struct rte_flow_error){ 0 }));
	assert_in_range(packets_of_a_row(&port, 1), 1, BATCH / 2);
	test_port_close(&port);
}

TEST(an_updated_rss_action_brings_no_merged_packet_to_a_queue_without_lro)
{
	const struct rte_eth_rxconf merging = { .offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO };
	const struct rte_flow_item pattern[] = { { .type = RTE_FLOW_ITEM_TYPE_ETH }, { 0 } };
	uint16_t queue = 1;
	const struct rte_flow_action rss = { RTE_FLOW_ACTION_TYPE_RSS,
					     &(struct rte_flow_action_rss){ .queue = &queue,
									    .queue_num = 1 } };
	struct rte_flow_action actions[] = { { RTE_FLOW_ACTION_TYPE_INDIRECT, NULL }, { 0 } };
	struct rte_flow_action_handle *handle;
	struct rte_flow_error error;
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(configure(&port, &(struct lro_case){ 0 }, 2), 0);
	assert_int_equal(
		rte_eth_rx_queue_setup(port.id, 1, 256, SOCKET_ID_ANY, &merging, port.pool), 0);
	test_port_start(&port);
	actions[0].conf = handle = rte_flow_action_handle_create(
		port.id, &(struct rte_flow_indir_action_conf){ .ingress = 1 }, &rss, &error);
	assert_non_null(rte_flow_create(port.id, &(struct rte_flow_attr){ .ingress = 1 }, pattern,
					actions, &error));
	queue = 0;
	assert_int_equal(rte_flow_action_handle_update(port.id, handle, &rss, &error), 0);
	assert_int_equal(packets_of_a_row(&port, 0), BATCH);
	test_port_close(&port);
}

static void check_timeout(bool stock)
{
	const struct lro_case given = { 9000, LRO | SCATTER, 0, "lro_timeout_usec=32" };
	struct rte_mbuf *packets[4];
	struct test_port port;

	open_port(&port, stock, &given);
	test_frame_build(&(struct test_spec){ .l4 = TEST_TCP,
					      .tcp_flags = RTE_TCP_ACK_FLAG,
					      .length = 1000 },
			 frames);
	assert_int_equal(mlxk_sim_advance(0), 0);
	test_inject(&port, frames);
	test_step();
	assert_int_equal(mlxk_sim_advance(31999), 0);
	assert_int_equal(test_receive(&port, 0, packets, RTE_DIM(packets)), 0);
	assert_int_equal(mlxk_sim_advance(1), 0);
	assert_int_equal(test_receive(&port, 0, packets, RTE_DIM(packets)), 1);
	test_assert_mbuf(packets[0], frames->bytes, frames->length);
	rte_pktmbuf_free(packets[0]);
	test_port_close(&port);
}

TEST(a_lone_segment_waits_for_the_timeout)
{
	check_timeout(true);
	check_timeout(false);
}

MLXK_TEST_SUITE(
	lro_autotest, cmocka_unit_test(a_stream_comes_through_in_fewer_packets),
	cmocka_unit_test(a_port_with_lro_takes_no_mprq),
	cmocka_unit_test(what_cannot_be_merged_into_is_refused),
	cmocka_unit_test(a_queue_that_was_set_up_before_is_checked_at_the_start),
	cmocka_unit_test(a_queue_without_lro_gets_no_merged_packet),
	cmocka_unit_test(an_updated_rss_action_brings_no_merged_packet_to_a_queue_without_lro),
	cmocka_unit_test(a_lone_segment_waits_for_the_timeout))
