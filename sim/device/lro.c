/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * LRO: joins the payloads of TCP segments that follow one another. The packet keeps its first
 * segment's headers, and its CQE has what software needs to mend them (Linux: core/en_rx.c,
 * mlx5e_lro_update_hdr). An RQ has one session, which any other frame ends.
 */
#include <netinet/in.h>

#include "sim/device/rq.h"

#define TCP_ACK_AT 8
#define TCP_WINDOW_AT 14
#define TCP_OPTIONS_AT 20
#define IPV4_FLAGS_AT 6
#define RANDOM_STEP 0x9e3779b97f4a7c15ull

/* A card's reasons to end a session are unknown, so each draws its most segments from these. */
static const uint8_t limits[] = { 1, 2, 2, 3, 4, 5, 7, 8, 16, 17, 32, 45, 64, 255, 255, 255 };

struct sim_lro_session {
	struct sim_arrival arrival; /* The first segment's. */
	struct sim_packet packet;
	uint64_t deadline_ns;
	uint32_t max_length;
	uint32_t max_segments;
	bool ends_at_push;
	bool pushes;
	uint8_t min_ttl;
	uint16_t window;
	uint32_t ack;
	uint8_t frame[SIM_LONGEST_LRO];
};

/* Drivers take the IP header to have no options or extensions, and sum the payload unchecked. */
static bool can_merge(const struct sim_arrival *arrival)
{
	const struct sim_packet *packet = arrival->packet;
	const struct sim_headers *headers = &packet->outer;
	bool v4 = headers->ip_version == 4;

	return arrival->lro && arrival->lro->versions & (v4 ? MLXK_LRO_IPV4 : MLXK_LRO_IPV6) &&
	       headers->payload && headers->protocol == IPPROTO_TCP && !headers->options &&
	       !headers->cut && headers->end == packet->length &&
	       headers->end - headers->payload >= SIM_LRO_MIN_MSS &&
	       (packet->data[headers->l4 + SIM_TCP_FLAGS_AT] & ~SIM_TCP_PSH) == SIM_TCP_ACK &&
	       (!v4 || sim_sum(packet->data + headers->l3, SIM_IPV4_BYTES) == UINT16_MAX) &&
	       sim_l4_sum(packet->data, headers) == UINT16_MAX;
}

static bool agree(const struct sim_packet *a, const struct sim_packet *b, uint32_t from,
		  uint32_t to)
{
	return !memcmp(a->data + from, b->data + from, to - from);
}

/* Only lengths, id, TTL, checksums, PSH, and TCP's numbers and window may differ. */
static bool continues(const struct sim_lro_session *session, const struct sim_arrival *arrival)
{
	const struct sim_packet *first = &session->packet, *next = arrival->packet;
	const struct sim_headers *at = &first->outer;
	const uint8_t *tcp = next->data + at->l4;
	uint32_t addresses = sim_addresses(first->data, at) - first->data;
	bool v4 = at->ip_version == 4;

	return arrival->lro == session->arrival.lro && arrival->tag == session->arrival.tag &&
	       next->outer.l4 == at->l4 && next->outer.payload == at->payload &&
	       agree(first, next, 0, at->l3 + (v4 ? SIM_IPV4_LENGTH_AT : SIM_IPV6_LENGTH_AT)) &&
	       (!v4 || agree(first, next, at->l3 + IPV4_FLAGS_AT, at->l3 + SIM_IPV4_TTL_AT)) &&
	       agree(first, next, addresses, at->l4 + SIM_TCP_SEQUENCE_AT) &&
	       agree(first, next, at->l4 + TCP_OPTIONS_AT, at->payload) &&
	       sim_get32(tcp + SIM_TCP_SEQUENCE_AT) ==
		       sim_get32(first->data + at->l4 + SIM_TCP_SEQUENCE_AT) + first->length -
			       at->payload &&
	       (int32_t)(sim_get32(tcp + TCP_ACK_AT) - session->ack) >= 0 &&
	       first->length + next->length - at->payload <= session->max_length;
}

static void close_session(struct sim_rq *rq)
{
	rq->session->arrival.segments = rq->merging;
	rq->merging = 0;
	sim_rq_write(rq, &rq->session->arrival);
}

/* Appends the frame from byte `from` on. */
static void add_segment(struct sim_rq *rq, const struct sim_packet *packet, uint32_t from)
{
	struct sim_lro_session *session = rq->session;
	const struct sim_headers *headers = &packet->outer;
	const uint8_t *ip = packet->data + headers->l3, *tcp = packet->data + headers->l4;
	uint8_t ttl = ip[headers->ip_version == 4 ? SIM_IPV4_TTL_AT : SIM_IPV6_HOPS_AT];

	memcpy(session->frame + session->packet.length, packet->data + from, packet->length - from);
	session->packet.length += packet->length - from;
	session->min_ttl = MIN(session->min_ttl, ttl);
	session->window = sim_get16(tcp + TCP_WINDOW_AT);
	session->ack = sim_get32(tcp + TCP_ACK_AT);
	session->pushes |= tcp[SIM_TCP_FLAGS_AT] & SIM_TCP_PSH;
	if (++rq->merging == session->max_segments || (session->pushes && session->ends_at_push))
		close_session(rq);
}

bool sim_lro_join(struct sim_rq *rq, const struct sim_arrival *arrival)
{
	if (can_merge(arrival) && continues(rq->session, arrival)) {
		add_segment(rq, arrival->packet, arrival->packet->outer.payload);
		return true;
	}
	close_session(rq);
	return false;
}

/* On an MPRQ a packet lies within one WQE. */
static uint32_t max_length(const struct sim_rq *rq, const struct sim_arrival *arrival)
{
	bool from_l4 = rq->wq.object.adapter->model.lro == SIM_MODEL_LRO_FROM_L4;
	uint32_t length = arrival->lro->max_bytes + (from_l4 ? arrival->packet->outer.l4 : 0);

	if (!rq->strides)
		return length;
	return MIN(length, ((rq->strides - rq->next_stride) << rq->log_stride_bytes) - rq->shift);
}

bool sim_lro_open(struct sim_rq *rq, const struct sim_arrival *arrival)
{
	struct sim_lro_session *session;
	uint64_t noise;

	if (!can_merge(arrival) || arrival->packet->length > max_length(rq, arrival))
		return false;
	if (!rq->session)
		rq->session = sim_zalloc(sizeof(*rq->session));
	session = rq->session;
	noise = sim_mix(rq->wq.object.adapter->random += RANDOM_STEP);
	session->arrival = *arrival;
	session->arrival.packet = &session->packet;
	session->packet = *arrival->packet;
	session->packet.data = session->frame;
	session->packet.length = 0;
	session->deadline_ns = sim_clock_now_ns() + arrival->lro->timeout_us * 1000ull;
	session->max_length = max_length(rq, arrival);
	session->max_segments = limits[noise % SIM_COUNT(limits)];
	session->ends_at_push = noise >> 32 & 1;
	if (rq->wq.object.adapter->model.compression == SIM_MODEL_COMPRESS_FULL) {
		session->max_segments = UINT8_MAX;
		session->ends_at_push = false;
	}
	session->pushes = false;
	session->min_ttl = UINT8_MAX;
	add_segment(rq, arrival->packet, 0);
	return true;
}

/* A step must not depend on the machine's speed, so its sessions end unless the clock is held. */
bool sim_lro_expire(struct sim_rq *rq)
{
	if (sim_clock_now_ns() < rq->session->deadline_ns &&
	    (!sim_engine_is_stepping() || sim_clock_is_held())) {
		sim_engine_wake_at(rq->session->deadline_ns);
		return false;
	}
	close_session(rq);
	sim_cqs_close_compressed_runs(rq->wq.object.adapter);
	return true;
}

void sim_lro_describe(const struct sim_rq *rq, uint32_t segments, struct mlxk_cqe *cqe)
{
	const struct sim_lro_session *session = rq->session;
	uint32_t payload = session->packet.outer.payload;

	cqe->user_index |= htobe32(segments << MLXK_CQE_LRO_SEGMENTS_SHIFT);
	if (segments == 1)
		return;
	cqe->lro_flags = session->pushes ? MLXK_CQE_LRO_PUSH : 0;
	cqe->lro_min_ttl = session->min_ttl;
	cqe->lro_window = htobe16(session->window);
	cqe->lro_ack = htobe32(session->ack);
	cqe->checksum =
		htobe16(sim_sum(session->frame + payload, session->packet.length - payload));
}

void sim_lro_discard(struct sim_rq *rq)
{
	rq->wq.object.adapter->counters.rx_discarded += rq->merging;
	rq->merging = 0;
}
