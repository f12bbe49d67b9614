/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds a received frame's CQE, and scatters the frame into an RQ's buffers. */
#include <netinet/in.h>
#include <zlib.h>

#include "sim/device/bus.h"
#include "sim/device/rq.h"

#define PREFETCH_WQES 16
/* In a segment's count: the card may write before the frame (Linux: MLX5_HW_START_PADDING). */
#define PADDED_LINE 64
#define PADDING 0xa5
#define START_PADDING 0x80000000u

static uint8_t l4_type(const uint8_t *frame, const struct sim_headers *headers)
{
	if (!headers->payload)
		return 0;
	if (headers->protocol == IPPROTO_UDP)
		return MLXK_CQE_L4_UDP;
	if (!(frame[headers->l4 + SIM_TCP_FLAGS_AT] & SIM_TCP_ACK))
		return MLXK_CQE_L4_TCP;
	return headers->payload == headers->end ? MLXK_CQE_L4_TCP_EMPTY_ACK : MLXK_CQE_L4_TCP_ACK;
}

static bool l3_is_ok(const uint8_t *frame, const struct sim_headers *headers)
{
	if (headers->ip_version == 4 &&
	    sim_sum(frame + headers->l3, headers->l4 - headers->l3) != UINT16_MAX)
		return false;
	return headers->ip_version && !headers->cut;
}

static bool l4_is_ok(const uint8_t *frame, const struct sim_headers *headers)
{
	if (!headers->payload || headers->cut)
		return false;
	if (headers->protocol == IPPROTO_UDP &&
	    !sim_get16(frame + headers->l4 + SIM_UDP_CHECKSUM_AT))
		return headers->ip_version == 4;
	return sim_l4_sum(frame, headers) == UINT16_MAX;
}

static void describe(const struct sim_rq *rq, const struct sim_arrival *arrival,
		     struct mlxk_cqe *cqe)
{
	const struct sim_packet *packet = arrival->packet;
	bool tunnelled = arrival->sees_tunnels && packet->inner.ip_version;
	const struct sim_headers *headers = tunnelled ? &packet->inner : &packet->outer;

	*cqe = (struct mlxk_cqe){
		.pkt_info = (tunnelled ? MLXK_CQE_TUNNELLED : 0) |
			    (packet->outer.ip_version == 6 ? MLXK_CQE_OUTER_IPV6 : 0),
		.rss_hash = htobe32(arrival->hash),
		.rss_hash_type = arrival->hash_type,
		.checks = MLXK_CQE_L2_OK | (l3_is_ok(packet->data, headers) ? MLXK_CQE_L3_OK : 0) |
			  (l4_is_ok(packet->data, headers) ? MLXK_CQE_L4_OK : 0),
		.headers = (headers->ip_version == 4 ? MLXK_CQE_L3_IPV4 : 0) |
			   (headers->ip_version == 6 ? MLXK_CQE_L3_IPV6 : 0) |
			   (headers->options ? MLXK_CQE_IP_OPTIONS : 0) |
			   (headers->fragment ? MLXK_CQE_IP_FRAGMENT : 0) |
			   l4_type(packet->data, headers),
		.user_index = rq->wq.user_index,
		.metadata = htobe32(packet->registers[SIM_REG_B]),
		.timestamp = htobe64(sim_clock_stamp(rq->wq.object.adapter, rq->wq.real_time)),
		.sop_drop_qpn = htobe32(arrival->tag),
		.op_own = MLXK_CQE_RX << MLXK_CQE_OPCODE_SHIFT,
	};
}

/*
 * Returns the bytes to scatter: the frame, with its VLAN tag stripped or FCS added as configured.
 */
static const uint8_t *shape(const struct sim_rq *rq, const struct sim_packet *packet,
			    struct mlxk_cqe *cqe, uint32_t *length)
{
	static uint8_t frame[SIM_LONGEST_LRO + SIM_FCS_BYTES];
	const uint8_t *type = packet->data + SIM_ETHERTYPE_AT;
	uint32_t stripped = 0;

	if (rq->strips_vlan && sim_get16(type) == SIM_ETHERTYPE_CVLAN) {
		stripped = SIM_VLAN_BYTES;
		cqe->headers |= MLXK_CQE_VLAN_STRIPPED;
		cqe->vlan_tci = htobe16(sim_get16(type + 2));
	}
	*length = packet->length - stripped;
	if (!stripped && !rq->keeps_fcs)
		return packet->data;
	memcpy(frame, packet->data, SIM_ETHERTYPE_AT);
	memcpy(frame + SIM_ETHERTYPE_AT, type + stripped, *length - SIM_ETHERTYPE_AT);
	if (rq->keeps_fcs) {
		uint32_t fcs = htole32(crc32(0, packet->data, packet->length));

		memcpy(frame + *length, &fcs, sizeof(fcs));
		*length += sizeof(fcs);
	}
	return frame;
}

static struct sim_trace_entry present_wqe(const struct sim_wq *wq)
{
	return sim_entry(&wq->object, SIM_TRACE_RECV_WQE, wq->done, sim_wq_entry(wq, wq->done),
			 (size_t)1 << wq->log_stride);
}

static bool read_record(struct sim_wq *wq)
{
	uint16_t record = be32toh(__atomic_load_n(&sim_wq_record(wq)->rx_wqes, __ATOMIC_ACQUIRE));

	if ((uint16_t)(record - wq->done) > wq->size) {
		sim_violation(SIM_RULE_RING_OVERRUN, &wq->object, NULL,
			      "its record says %#x, with %u WQEs and %#x used", record, wq->size,
			      wq->done);
		return false;
	}
	wq->posted = record;
	return wq->done != wq->posted;
}

static inline bool has_wqe(struct sim_wq *wq)
{
	return wq->done != wq->posted || read_record(wq);
}

static int write_segment(struct sim_wq *wq, const struct mlxk_data_seg *segment, uint64_t offset,
			 const uint8_t *data, uint32_t length)
{
	uint64_t address = be64toh(segment->addr) + offset;
	uint8_t *to = sim_window_find(&wq->window, be32toh(segment->lkey), address, length);
	struct sim_trace_entry entry;

	sim_bus_write(wq->object.adapter, length);
	if (to) {
		memcpy(to, data, length);
		return 0;
	}
	if (sim_window_copy(&wq->window, be32toh(segment->lkey), address, (void *)data, length))
		return 0;
	entry = present_wqe(wq);
	sim_window_report(&wq->window, &wq->object, &entry);
	return MLXK_SYNDROME_LOCAL_PROTECTION;
}

/* Nothing says what the padding holds, or that it stops at the segment's end. */
static void pad_line(struct sim_wq *wq, const struct mlxk_data_seg *segment, uint64_t offset)
{
	const uint64_t address = be64toh(segment->addr) + offset;
	const uint32_t length = -address % PADDED_LINE;
	uint8_t *to = sim_window_find(&wq->window, be32toh(segment->lkey), address, length);

	if (to)
		memset(to, PADDING, length);
}

/* Writes at an offset in the current WQE's buffers. Returns 0 or a syndrome. */
static int scatter(struct sim_rq *rq, uint64_t offset, const uint8_t *data, uint32_t length)
{
	struct sim_wq *wq = &rq->wq;
	const struct mlxk_data_seg *segments = (const void *)sim_wq_entry(wq, wq->done);
	unsigned int count = 1u << (wq->log_stride - MLXK_LOG_SEG_BYTES);

	/* An MPRQ WQE starts with a link segment, which a cyclic RQ does not use. */
	for (unsigned int i = rq->strides ? 1 : 0; i < count && length; i++) {
		uint32_t room = be32toh(segments[i].byte_count) & ~START_PADDING;
		uint32_t part = offset < room ? MIN(room - offset, length) : 0;

		if (!room && be32toh(segments[i].lkey) == MLXK_LKEY_END_OF_LIST)
			break;
		if (!room) {
			struct sim_trace_entry entry = present_wqe(wq);

			sim_violation(SIM_RULE_EMPTY_SEGMENT, &wq->object, &entry,
				      "segment %u has a count of 0, which stands for 2 GiB", i);
			return MLXK_SYNDROME_LOCAL_QP_OPERATION;
		}
		if (part && write_segment(wq, &segments[i], offset, data, part))
			return MLXK_SYNDROME_LOCAL_PROTECTION;
		if (rq->pads_end && part == length)
			pad_line(wq, &segments[i], offset + part);
		offset -= MIN(offset, room);
		data += part;
		length -= part;
	}
	return length ? MLXK_SYNDROME_LOCAL_LENGTH : 0;
}

/*
 * Every error but a length error moves the RQ to the error state (Linux: core/en/health.h,
 * cqe_syndrome_needs_recover).
 */
static void fail(struct sim_rq *rq, int syndrome, uint32_t length)
{
	struct sim_trace_entry entry = present_wqe(&rq->wq);

	if (syndrome == MLXK_SYNDROME_LOCAL_LENGTH)
		sim_error_answer(&rq->wq.object, &entry,
				 "length error: a frame of %u bytes does not fit", length);
	else
		sim_wq_fail(&rq->wq);
	sim_wq_complete_error(&rq->wq, syndrome, 0);
	rq->wq.done++;
	rq->next_stride = 0;
}

static int check_stride_buffer(const struct sim_rq *rq)
{
	const struct sim_trace_entry entry = present_wqe(&rq->wq);
	const struct mlxk_data_seg *segments = entry.data;
	uint64_t needed = (uint64_t)rq->strides << rq->log_stride_bytes;
	uint64_t room = 0;

	for (size_t i = 1; i < entry.size / MLXK_SEG_BYTES && segments[i].byte_count; i++)
		room += be32toh(segments[i].byte_count);
	if (room >= needed)
		return 0;
	sim_violation(SIM_RULE_STRIDE_BUFFER, &rq->wq.object, &entry,
		      "it has room for %llu bytes of %llu", (unsigned long long)room,
		      (unsigned long long)needed);
	return MLXK_SYNDROME_LOCAL_QP_OPERATION;
}

static void complete_strides(struct sim_rq *rq, struct mlxk_cqe *cqe, uint32_t strides,
			     uint32_t rest)
{
	cqe->wqe_id = htobe16(rq->wq.done);
	cqe->wqe_counter = htobe16(rq->next_stride);
	cqe->byte_cnt = htobe32(strides << MLXK_CQE_STRIDES_SHIFT | rest);
	sim_cq_complete_rx(rq->wq.cq, &rq->wq.object, cqe);
	rq->next_stride += strides;
	if (rq->next_stride == rq->strides) {
		rq->next_stride = 0;
		rq->wq.done++;
	}
}

/*
 * Fetches the next batch of buffers, and the WQEs of the batch after that, which the driver's CPU
 * has. Most buffers miss the TLB too, and only within a batch do those misses overlap.
 */
static void prefetch_ahead(const struct sim_wq *wq)
{
	if (wq->done % PREFETCH_WQES || (uint16_t)(wq->posted - wq->done) < 3 * PREFETCH_WQES)
		return;
	for (unsigned int i = PREFETCH_WQES; i < 2 * PREFETCH_WQES; i++) {
		const void *segment = sim_wq_entry(wq, wq->done + i);

		sim_bus_prefetch_write(sim_window_guess(&wq->window, segment));
		__builtin_prefetch(sim_wq_entry(wq, wq->done + i + PREFETCH_WQES));
	}
}

static int start_wqe(const struct sim_rq *rq)
{
	prefetch_ahead(&rq->wq);
	if (sim_trace_fd >= 0) {
		struct sim_trace_entry entry = present_wqe(&rq->wq);

		sim_trace(&entry);
	}
	sim_bus_read(rq->wq.object.adapter, (size_t)1 << rq->wq.log_stride);
	return rq->strides ? check_stride_buffer(rq) : 0;
}

/* The event comes once, and software sets the mark again (DPDK: net/mlx5/mlx5_testpmd.c). */
static void check_lwm(struct sim_rq *rq)
{
	read_record(&rq->wq);
	if ((uint16_t)(rq->wq.posted - rq->wq.done) >= rq->lwm)
		return;
	rq->lwm = 0;
	sim_event_raise(&rq->wq.object, MLXK_EVENT_RQ_LIMIT, SIM_QUEUE_KIND_RQ);
}

enum sim_delivery sim_rq_write(struct sim_rq *rq, const struct sim_arrival *arrival)
{
	struct sim_wq *wq = &rq->wq;
	uint32_t length, strides = 0;
	const uint8_t *frame;
	struct mlxk_cqe cqe;
	int syndrome;

	describe(rq, arrival, &cqe);
	frame = shape(rq, arrival->packet, &cqe, &length);
	cqe.checksum = htobe16(sim_sum(frame + SIM_ETHERNET_BYTES, length - SIM_ETHERNET_BYTES));
	if (arrival->segments)
		sim_lro_describe(rq, arrival->segments, &cqe);
	if (rq->strides) {
		strides = howmany(rq->shift + length, 1u << rq->log_stride_bytes);
		if (strides > rq->strides)
			return SIM_RQ_CLOSED;
		/*
		 * A packet never spans two WQEs: a filler CQE uses up the rest of this one (DPDK:
		 * net/mlx5/mlx5_rx.c, mlx5_rx_burst_mprq).
		 */
		if (strides > rq->strides - rq->next_stride)
			complete_strides(rq, &cqe, rq->strides - rq->next_stride, MLXK_CQE_FILLER);
		if (!has_wqe(wq))
			return SIM_RQ_EMPTY;
	}
	syndrome = rq->next_stride ? 0 : start_wqe(rq);
	if (!syndrome && sim_has_faults(wq->object.adapter) && sim_fault_hits(SIM_FAULT_rx))
		syndrome = MLXK_SYNDROME_LOCAL_PROTECTION;
	if (!syndrome)
		syndrome =
			scatter(rq, ((uint64_t)rq->next_stride << rq->log_stride_bytes) + rq->shift,
				frame, length);
	if (syndrome) {
		wq->object.adapter->counters.rx_failed += MAX(arrival->segments, 1);
		fail(rq, syndrome, length);
		return SIM_DELIVERED;
	}
	wq->object.adapter->counters.rx_frames += MAX(arrival->segments, 1);
	if (rq->strides) {
		complete_strides(rq, &cqe, strides, rq->shift + length);
	} else {
		cqe.wqe_counter = htobe16(wq->done++);
		cqe.byte_cnt = htobe32(length);
		sim_cq_complete_rx(wq->cq, &wq->object, &cqe);
	}
	if (rq->lwm)
		check_lwm(rq);
	return SIM_DELIVERED;
}

enum sim_delivery sim_rq_deliver(struct sim_rq *rq, const struct sim_arrival *arrival)
{
	struct sim_wq *wq = &rq->wq;
	bool moves;

	if (!sim_ring_is_mapped(&wq->ring))
		return SIM_RQ_CLOSED;
	moves = sim_queue_moves(&wq->object, false);
	if (rq->merging && moves && sim_lro_join(rq, arrival))
		return SIM_DELIVERED;
	if (wq->state != MLXK_QUEUE_READY)
		return SIM_RQ_CLOSED;
	if (!moves || !has_wqe(wq))
		return SIM_RQ_EMPTY;
	if (arrival->lro && sim_lro_open(rq, arrival))
		return SIM_DELIVERED;
	return sim_rq_write(rq, arrival);
}

unsigned int sim_rq_serve(struct sim_object *object)
{
	struct sim_rq *rq = (struct sim_rq *)object;
	struct sim_wq *wq = &rq->wq;
	unsigned int flushed = 0;

	if (rq->merging)
		return sim_ring_is_mapped(&wq->ring) && sim_queue_moves(object, false) &&
		       sim_lro_expire(rq);
	if (wq->state != MLXK_QUEUE_ERROR || !wq->flushes || !sim_ring_is_mapped(&wq->ring) ||
	    !has_wqe(wq))
		return 0;
	for (; wq->done != wq->posted; wq->done++, flushed++)
		sim_wq_complete_error(wq, MLXK_SYNDROME_FLUSHED, 0);
	return flushed;
}
