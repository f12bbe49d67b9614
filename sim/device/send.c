/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks an Ethernet send WQE and gathers its frames. */
#include "sim/device/bus.h"
#include "sim/device/packet.h"
#include "sim/device/port.h"
#include "sim/device/sq.h"

#define SEGMENTS_START (sizeof(struct mlxk_ctrl_seg) + sizeof(struct mlxk_eth_seg))
#define INLINE_START (SEGMENTS_START - sizeof(((struct mlxk_eth_seg *)0)->inline_hdr_start))
#define INLINE_SIZE_MASK 0x3ff
#define KNOWN_CHECKSUMS (MLXK_CSUM_L3 | MLXK_CSUM_L4 | MLXK_CSUM_INNER_L3 | MLXK_CSUM_INNER_L4)
#define KNOWN_SWP_FLAGS \
	(MLXK_SWP_INNER_IPV6 | MLXK_SWP_INNER_UDP | MLXK_SWP_OUTER_IPV6 | MLXK_SWP_OUTER_UDP)
#define MIN_L2_INLINE 18
#define LONGEST_TSO ((1 << 18) + MLXK_ETH_WQE_MAX_SEGS * MLXK_SEG_BYTES)

struct gathering {
	uint8_t *frame;
	uint32_t length;
	uint32_t limit;
	size_t next; /* Offset of the next segment in the WQE. */
};

static struct gathering start_gathering(const struct sim_send *send, size_t next)
{
	static uint8_t buffer[SIM_VLAN_HEADROOM + LONGEST_TSO];

	return (struct gathering){
		.frame = buffer + SIM_VLAN_HEADROOM,
		.limit = send->opcode == MLXK_OPCODE_TSO ? LONGEST_TSO : SIM_LONGEST_FRAME,
		.next = next,
	};
}

static int gather_segment(struct sim_send *send, struct gathering *gathered)
{
	const struct mlxk_data_seg *segment = (const void *)(send->bytes + gathered->next);
	struct sim_wq *wq = &send->sq->wq;
	uint32_t count = be32toh(segment->byte_count) & ~MLXK_DATA_INLINE;
	uint8_t *to = gathered->frame + gathered->length;
	const uint8_t *from;

	if (!count)
		return sim_send_violation(send, EMPTY_SEGMENT, "segment %zu has a count of 0",
					  gathered->next / MLXK_SEG_BYTES);
	if (be32toh(segment->byte_count) & MLXK_DATA_INLINE) {
		from = send->bytes + gathered->next + sizeof(segment->byte_count);
		gathered->next += roundup(sizeof(segment->byte_count) + count, MLXK_SEG_BYTES);
		if (gathered->next > send->size)
			return sim_send_violation(send, WQE_SIZE, "%u inline bytes end past it",
						  count);
	} else {
		from = sim_window_find(&wq->window, be32toh(segment->lkey), be64toh(segment->addr),
				       count);
		gathered->next += MLXK_SEG_BYTES;
		sim_bus_read(wq->object.adapter, count);
	}
	if (count > gathered->limit - gathered->length) {
		sim_error_answer(&wq->object, &send->entry, "length error: it has over %u bytes",
				 gathered->limit);
		return MLXK_SYNDROME_LOCAL_LENGTH;
	}
	gathered->length += count;
	if (from) {
		memcpy(to, from, count);
	} else if (!sim_window_copy(&wq->window, be32toh(segment->lkey), be64toh(segment->addr), to,
				    count)) {
		sim_window_report(&wq->window, &wq->object, &send->entry);
		return MLXK_SYNDROME_LOCAL_PROTECTION;
	}
	return 0;
}

static bool uses_swp(const struct mlxk_eth_seg *eth)
{
	return eth->swp_outer_l3 | eth->swp_outer_l4 | eth->swp_inner_l3 | eth->swp_inner_l4;
}

static uint32_t needed_inline(const struct sim_sq *sq, const struct gathering *gathered)
{
	struct sim_headers headers;
	uint32_t needed;

	sim_parse_ethernet(&headers, gathered->frame, 0, gathered->length, SIM_IGNORE_LENGTHS);
	needed = MAX(headers.l3, MIN_L2_INLINE);
	if (sq->min_inline >= MLXK_INLINE_IP && headers.ip_version)
		needed = headers.l4;
	if (sq->min_inline >= MLXK_INLINE_TCP_UDP && headers.payload)
		needed = headers.payload;
	return MIN(needed, gathered->length);
}

/* `inlined` is how many of the frame's first bytes were inline in the WQE. */
static int finish(struct sim_send *send, const struct gathering *gathered, uint32_t inlined)
{
	const struct mlxk_eth_seg *eth = &send->eth;
	uint32_t needed;

	if (gathered->length < SIM_ETHERNET_BYTES)
		return sim_send_violation(send, SHORT_FRAME, "a frame has %u bytes",
					  gathered->length);
	needed = send->sq->min_inline ? needed_inline(send->sq, gathered) : 0;
	if (inlined < needed)
		return sim_send_violation(send, MIN_INLINE, "it holds %u bytes of the first %u",
					  inlined, needed);
	if (eth->cs_flags || be16toh(eth->inline_hdr_sz) & MLXK_ETH_INSERT_VLAN ||
	    send->opcode == MLXK_OPCODE_TSO)
		return sim_send_with_offloads(send, gathered->frame, gathered->length, inlined);
	sim_port_send(send->sq->wq.object.adapter, gathered->frame, gathered->length,
		      be32toh(eth->metadata), send->sq->wq.object.id);
	send->frames++;
	send->frame_bytes += gathered->length;
	return 0;
}

static int send_one(struct sim_send *send)
{
	uint32_t inlined = be16toh(send->eth.inline_hdr_sz);
	struct gathering gathered;
	int syndrome = 0;

	if (inlined & MLXK_ETH_INSERT_VLAN)
		inlined = 0;
	gathered = start_gathering(send, roundup(INLINE_START + inlined, MLXK_SEG_BYTES));
	if (gathered.next > send->size)
		return sim_send_violation(send, WQE_SIZE, "%u inline bytes end past it", inlined);
	memcpy(gathered.frame, send->bytes + INLINE_START, inlined);
	gathered.length = inlined;
	while (gathered.next < send->size && !syndrome)
		syndrome = gather_segment(send, &gathered);
	return syndrome ? syndrome : finish(send, &gathered, inlined);
}

/* Lets the cache misses of a WQE's packets overlap. */
static void prefetch_packets(const struct sim_send *send)
{
	for (size_t at = SEGMENTS_START; at < send->size; at += MLXK_SEG_BYTES) {
		const struct mlxk_data_seg *segment = (const void *)(send->bytes + at);

		if (be32toh(segment->byte_count) & MLXK_DATA_INLINE)
			return;
		__builtin_prefetch(sim_window_guess(&send->sq->wq.window, segment));
	}
}

static int send_many(struct sim_send *send)
{
	struct gathering gathered = start_gathering(send, SEGMENTS_START);
	int syndrome = 0;

	if (send->eth.inline_hdr_sz || send->eth.mss)
		return sim_send_violation(send, EMPW_FORMAT, "inline_hdr_sz is %#x and mss %u",
					  be16toh(send->eth.inline_hdr_sz), be16toh(send->eth.mss));
	if (send->size == SEGMENTS_START)
		return sim_send_violation(send, WQE_SIZE, "it holds no packet");
	prefetch_packets(send);
	while (gathered.next < send->size && !syndrome) {
		const struct mlxk_data_seg *segment = (const void *)(send->bytes + gathered.next);
		bool is_inline = be32toh(segment->byte_count) & MLXK_DATA_INLINE;

		gathered.length = 0;
		syndrome = gather_segment(send, &gathered);
		if (!syndrome)
			syndrome = finish(send, &gathered, is_inline ? gathered.length : 0);
	}
	return syndrome;
}

static const char *missing_capability(const struct sim_send *send)
{
	const struct sim_model *model = &send->sq->wq.object.adapter->model;
	const struct mlxk_eth_seg *eth = &send->eth;

	if (send->opcode == MLXK_OPCODE_EMPW && !model->empw)
		return "multi-packet WQEs";
	if (send->opcode == MLXK_OPCODE_TSO && !model->log_max_lso)
		return "TSO";
	if (be16toh(eth->inline_hdr_sz) & MLXK_ETH_INSERT_VLAN && !model->vlan_insert)
		return "VLAN insertion";
	if (uses_swp(eth) && !send->sq->allows_swp)
		return "the software parser";
	return NULL;
}

static int check_ethernet_segment(struct sim_send *send)
{
	const struct mlxk_eth_seg *eth = &send->eth;
	unsigned int inline_field;
	const char *missing;

	if (send->size < SEGMENTS_START)
		return sim_send_violation(send, WQE_SIZE, "it has no Ethernet segment");
	inline_field = be16toh(eth->inline_hdr_sz);
	if (eth->cs_flags & ~KNOWN_CHECKSUMS || eth->swp_flags & ~KNOWN_SWP_FLAGS ||
	    (inline_field > INLINE_SIZE_MASK && inline_field != MLXK_ETH_INSERT_VLAN))
		return sim_send_violation(send, WQE_RESERVED, "one is set in the Ethernet segment");
	missing = missing_capability(send);
	if (missing)
		return sim_send_violation(send, WQE_CAPABILITY, "the queue lacks %s", missing);
	return 0;
}

int sim_send_execute(struct sim_send *send)
{
	int syndrome;

	switch (send->opcode) {
	case MLXK_OPCODE_NOP:
		return 0;
	case MLXK_OPCODE_WAIT:
		return sim_send_wait(send);
	case MLXK_OPCODE_SEND:
	case MLXK_OPCODE_TSO:
	case MLXK_OPCODE_EMPW:
		syndrome = check_ethernet_segment(send);
		if (syndrome)
			return syndrome;
		return send->opcode == MLXK_OPCODE_EMPW ? send_many(send) : send_one(send);
	default:
		sim_error_answer(&send->sq->wq.object, &send->entry, "opcode %#x is not offered",
				 send->opcode);
		return MLXK_SYNDROME_LOCAL_QP_OPERATION;
	}
}
