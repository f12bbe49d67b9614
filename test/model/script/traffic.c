/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs that move frames. */
#include <inttypes.h>
#include <rte_mbuf_dyn.h>
#include <rte_thash.h>

#include "test/model/script/script.h"

#define BURST 32
/* A driver may return nothing while it deals with an error. */
#define EMPTY_POLLS 4

static uint8_t frame[LONGEST_FRAME];
static struct rte_mbuf *to_send[1024];
static uint16_t send_count;

void do_inject(void)
{
	MUST(mlxk_sim_inject(PORT, frame, from_hex(text("frame"), frame, sizeof(frame))));
}

static void print_mbuf(const struct rte_mbuf *mbuf, uint16_t queue)
{
	int stamp = rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL);
	char flags[512], type[256];

	rte_get_rx_ol_flag_list(mbuf->ol_flags, flags, sizeof(flags));
	rte_get_ptype_name(mbuf->packet_type, type, sizeof(type));
	printf("{\"queue\": %u, \"flags\": \"%s\", \"type\": \"%s\", \"hash\": %u, \"mark\": %u, "
	       "\"vlan\": %u, \"segments\": %u, \"timestamp\": %" PRIu64 ", \"frame\": \"",
	       queue, flags, type, mbuf->hash.rss, mbuf->hash.fdir.hi, mbuf->vlan_tci,
	       mbuf->nb_segs, stamp < 0 ? 0 : *RTE_MBUF_DYNFIELD(mbuf, stamp, const uint64_t *));
	print_hex(rte_pktmbuf_read(mbuf, 0, mbuf->pkt_len, frame), mbuf->pkt_len);
	printf("\", \"after\": \"");
	if (mbuf->nb_segs == 1)
		print_hex(rte_pktmbuf_mtod_offset(mbuf, void *, mbuf->data_len), RTE_ETHER_CRC_LEN);
	printf("\"}");
}

/* Prints a list of all that the queues give. */
void do_receive(void)
{
	const char *separator = "";

	printf("[");
	for (int empty = 0; empty < EMPTY_POLLS; empty++) {
		MUST(mlxk_sim_step());
		for (uint16_t queue = 0; queue < queue_count; queue++) {
			struct rte_mbuf *mbufs[BURST];
			uint16_t count = rte_eth_rx_burst(PORT, queue, mbufs, BURST);

			for (uint16_t i = 0; i < count; i++, empty = 0, separator = ", ") {
				printf("%s", separator);
				print_mbuf(mbufs[i], queue);
				rte_pktmbuf_free(mbufs[i]);
			}
		}
	}
	printf("]\n");
}

static uint64_t tx_flags(void)
{
	uint64_t flags = 0;

	for (char *rest = text("flags"); rest;) {
		const char *wanted = strsep(&rest, ",");
		uint64_t found = 0;

		/* Some flags are small numbers in a field. */
		for (int shift = 0; shift < 64 && !found; shift++) {
			for (uint64_t value = 1; value < 16 && !found; value++) {
				const char *name = rte_get_tx_ol_flag_name(value << shift);

				if (name && !strcmp(name + strlen("RTE_MBUF_F_TX_"), wanted))
					found = value << shift;
			}
		}
		MUST(found ? 0 : -EINVAL);
		flags |= found;
	}
	return flags;
}

/* Makes a chain for the next flush: one mbuf for each of pieces=, then full ones for the rest. */
void do_send(void)
{
	size_t length = from_hex(text("frame"), frame, sizeof(frame));
	uint16_t pieces[8];
	size_t piece_count = numbers("pieces", pieces, RTE_DIM(pieces));
	struct rte_mbuf *head = NULL;

	MUST(length && send_count < RTE_DIM(to_send) ? 0 : -EINVAL);
	for (size_t at = 0, i = 0, size; at < length; at += size, i++) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

		if (!mbuf)
			rte_exit(EXIT_FAILURE, "out of mbufs\n");
		size = i < piece_count ? pieces[i] : RTE_MBUF_DEFAULT_DATAROOM;
		size = RTE_MIN(size, length - at);
		memcpy(rte_pktmbuf_mtod(mbuf, void *), frame + at, size);
		mbuf->pkt_len = mbuf->data_len = size;
		if (head) {
			MUST(rte_pktmbuf_chain(head, mbuf));
			continue;
		}
		head = to_send[send_count++] = mbuf;
		head->ol_flags = tx_flags();
		head->vlan_tci = number("vlan", 0);
		head->tx_offload = rte_mbuf_tx_offload(
			number("l2", 0), number("l3", 0), number("l4", 0), number("mss", 0),
			number("outer_l3", 0), number("outer_l2", 0), 0);
	}
}

/* Sends those, and prints a list of the frames that left the port. */
void do_flush(void)
{
	const char *separator = "";
	uint16_t sent = 0;
	int length;

	for (int empty = 0; empty < EMPTY_POLLS; empty++) {
		uint16_t count = RTE_MIN(BURST, send_count - sent);

		count = rte_eth_tx_burst(PORT, 0, to_send + sent, count);
		if (count)
			empty = 0;
		sent += count;
		MUST(mlxk_sim_step());
	}
	MUST(sent == send_count ? 0 : -EAGAIN);
	send_count = 0;
	printf("[");
	for (; (length = MUST(mlxk_sim_collect(PORT, frame, sizeof(frame)))); separator = ", ") {
		printf("%s\"", separator);
		print_hex(frame, length);
		printf("\"");
	}
	printf("]\n");
}

/* Prints DPDK's Toeplitz hash of input= under key=. */
void do_softrss(void)
{
	uint32_t input[9], rss_key[10];
	size_t count = from_hex(text("input"), input, sizeof(input)) / sizeof(*input);

	from_hex(text("key"), rss_key, sizeof(rss_key));
	for (size_t i = 0; i < count; i++)
		input[i] = rte_be_to_cpu_32(input[i]);
	printf("%u\n", rte_softrss(input, count, (const uint8_t *)rss_key));
}
