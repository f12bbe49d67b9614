/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes CQEs to their ring, one by one or as compressed runs.
 *
 * A compressed run of N packets takes N slots. The title CQE is at index t, and arrays of eight
 * mini-CQEs are at t+1, t+8, t+16 and so on (DPDK: net/mlx5/mlx5_rx.c, mlx5_rx_poll_len).
 */
#include "sim/device/cq.h"

#include "sim/device/bus.h"

#define CQ_ERROR_OVERRUN 1
#define RANDOM_STEP 0x9e3779b97f4a7c15ull

/*
 * The lengths that compression=mixed picks from; 1 is a plain CQE. Many are near a multiple of 8,
 * where a mini-CQE array ends, since drivers go wrong there.
 */
static const uint8_t mixed_limits[32] = { 1,  1,  1,  1,  1,  1,  2,  2,  3,  4,  5,
					  7,  8,  8,  9,  9,  12, 15, 16, 16, 17, 17,
					  24, 25, 31, 32, 32, 33, 48, 64, 64, 128 };

/* The CQE in a ring slot: all of a 64-byte slot, or the upper half of a 128-byte one. */
static struct mlxk_cqe *slot(const struct sim_cq *cq, uint32_t index)
{
	size_t end = ((size_t)(index & (cq->size - 1)) + 1) * cq->entry_size;

	return (struct mlxk_cqe *)(cq->ring.entries + end) - 1;
}

static uint8_t owner_at(const struct sim_cq *cq, uint32_t index)
{
	return !!(index & cq->size);
}

static bool reread_has_room(struct sim_cq *cq, uint32_t next)
{
	const struct mlxk_cq_record *record = cq->ring.record;
	uint32_t consumed = be32toh(__atomic_load_n(&record->consumer, __ATOMIC_ACQUIRE));

	if (((cq->produced - consumed) & cq->index_mask) > cq->size) {
		sim_violation(SIM_RULE_CQ_CONSUMER, &cq->object, NULL,
			      "its record says %#x, after %#x completions in a ring of %u",
			      consumed, cq->produced, cq->size);
	} else if (((next - consumed) & cq->index_mask) == cq->size) {
		sim_violation(SIM_RULE_CQ_OVERRUN, &cq->object, NULL,
			      "all %u entries are taken: its record stands at %#x", cq->size,
			      consumed);
	} else {
		cq->consumed = consumed;
		return true;
	}
	cq->overrun = true;
	sim_event_raise(&cq->object, MLXK_EVENT_CQ_ERROR, CQ_ERROR_OVERRUN);
	return false;
}

/* Whether the ring has room for one more CQE, after those of the open compressed run. */
static inline bool has_room(struct sim_cq *cq)
{
	uint32_t next = cq->produced + cq->compressed_run.count;

	if (cq->overrun || !sim_ring_is_mapped(&cq->ring))
		return false;
	return cq->ignores_overrun || ((next - cq->consumed) & cq->index_mask) < cq->size ||
	       reread_has_room(cq, next);
}

static uint64_t noise_at(const struct sim_cq *cq, uint32_t index)
{
	return (index + 1ull + cq->object.id) * RANDOM_STEP;
}

static bool is_merged(const struct mlxk_cqe *cqe)
{
	return be32toh(cqe->user_index) >> MLXK_CQE_LRO_SEGMENTS_SHIFT > 1;
}

static void add_noise(struct mlxk_cqe *cqe, uint64_t noise)
{
	cqe->reserved1 = noise >> 56;
	memcpy(cqe->reserved22, &noise, sizeof(cqe->reserved22));
	/* libmlx5 reads the first of these as `app`, and takes 1 for tag matching. */
	memcpy(cqe->reserved40 + 1, &noise, sizeof(cqe->reserved40) - 1);
	if (!is_merged(cqe)) {
		cqe->lro_flags = noise;
		cqe->lro_min_ttl = noise >> 8;
		cqe->lro_window = noise >> 16;
		cqe->lro_ack = noise >> 32;
	}
	cqe->signature = noise >> 48;
}

static void note_written(const struct sim_cq *cq, const struct mlxk_cqe *entry)
{
	sim_bus_write(cq->object.adapter, cq->entry_size);
	if (cq->object.adapter->evicts_completions)
		sim_bus_evict(entry);
}

/* Passes `count` slots to the driver by writing the first one's CQE, with op_own last. */
static void publish(struct sim_cq *cq, struct mlxk_cqe *cqe, uint32_t count)
{
	struct mlxk_cqe *to = slot(cq, cq->produced);
	uint8_t old = __atomic_load_n(&to->op_own, __ATOMIC_RELAXED);
	uint8_t owner = owner_at(cq, cq->produced);
	unsigned int opcode = cqe->op_own >> MLXK_CQE_OPCODE_SHIFT;
	uint64_t garble = count == 1 ? sim_fault_hits(SIM_FAULT_garble) : 0;

	if (garble)
		sim_garble_entry(cq->object.adapter, cqe, garble);
	if ((old & MLXK_CQE_OWNER) == owner && old >> MLXK_CQE_OPCODE_SHIFT != MLXK_CQE_INVALID &&
	    !(cq->may_start_blank && !to->sop_drop_qpn))
		sim_violation(SIM_RULE_CQ_STALE_ENTRY, &cq->object, NULL,
			      "entry %#x was left with op_own %#04x, which is valid on this lap",
			      cq->produced, old);
	cqe->op_own |= owner;
	if (sim_trace_fd >= 0) {
		struct sim_trace_entry entry =
			sim_entry(&cq->object, SIM_TRACE_CQE, cq->produced, cqe, sizeof(*cqe));

		sim_trace(&entry);
	}
	memcpy(to, cqe, offsetof(struct mlxk_cqe, op_own));
	__atomic_store_n(&to->op_own, cqe->op_own, __ATOMIC_RELEASE);
	note_written(cq, to);
	cq->produced += count;
	if (cqe->op_own & MLXK_CQE_SOLICITED || opcode >= MLXK_CQE_TX_ERROR)
		cq->after_solicited = cq->produced;
	if (cq->armed)
		sim_cq_notify(cq, cq->after_solicited == cq->produced);
}

static void write_mini_cqe_arrays(struct sim_cq *cq, uint32_t count)
{
	struct mlxk_mini_cqe *mini_cqes = cq->compressed_run.mini_cqes;

	for (uint32_t i = count; i % MLXK_MINI_CQES_PER_ARRAY; i++) {
		uint64_t noise = noise_at(cq, cq->produced + i);

		memcpy(&mini_cqes[i], &noise, sizeof(noise));
	}
	for (uint32_t i = 0; i < count; i += MLXK_MINI_CQES_PER_ARRAY) {
		uint32_t index = cq->produced + (i ? i : 1);
		size_t used = MIN(count - i, MLXK_MINI_CQES_PER_ARRAY) * sizeof(*mini_cqes);
		struct sim_trace_entry entry =
			sim_entry(&cq->object, SIM_TRACE_MINI_CQES, index, &mini_cqes[i], used);

		memcpy(slot(cq, index), &mini_cqes[i], sizeof(struct mlxk_cqe));
		note_written(cq, slot(cq, index));
		sim_trace(&entry);
	}
}

static void close_compressed_run(struct sim_cq *cq)
{
	struct sim_compressed_run *run = &cq->compressed_run;
	uint32_t count = run->count;

	if (!count)
		return;
	run->count = 0;
	if (count > 1) {
		uint64_t garble = sim_fault_hits(SIM_FAULT_garble);

		run->title_cqe.byte_cnt = htobe32(count);
		if (garble)
			sim_garble_compressed_run(cq->object.adapter, run, garble);
		write_mini_cqe_arrays(cq, count);
		run->title_cqe.op_own |= MLXK_CQE_COMPRESSED;
		cq->object.adapter->counters.rx_compressed += count;
	}
	add_noise(&run->title_cqe, noise_at(cq, cq->produced));
	publish(cq, &run->title_cqe, count);
}

void sim_cqs_close_compressed_runs(struct sim_adapter *adapter)
{
	struct sim_object *object;

	TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_cq], link)
		close_compressed_run((struct sim_cq *)object);
}

void sim_cq_complete(struct sim_cq *cq, const struct mlxk_cqe *cqe)
{
	struct mlxk_cqe copy = *cqe;

	close_compressed_run(cq);
	add_noise(&copy, noise_at(cq, cq->produced));
	sim_cq_complete_exactly(cq, &copy);
}

void sim_cq_complete_exactly(struct sim_cq *cq, struct mlxk_cqe *cqe)
{
	close_compressed_run(cq);
	if (has_room(cq))
		publish(cq, cqe, 1);
}

void sim_cq_complete_error(struct sim_cq *cq, const struct mlxk_error_cqe *cqe)
{
	struct mlxk_cqe same;

	memcpy(&same, cqe, sizeof(same));
	sim_cq_complete(cq, &same);
}

/*
 * Whether this CQE can join the open run: the fields that its mini-CQE lacks must equal the title
 * CQE's. The hash, the checksum and the timestamp may differ.
 */
static bool can_join_run(const struct sim_cq *cq, const struct sim_object *rq,
			 const struct mlxk_cqe *cqe)
{
	const struct mlxk_cqe *title_cqe = &cq->compressed_run.title_cqe;
	bool own_headers = cq->mini_cqe_format == SIM_MINI_CQE_HEADERS;

	if (rq != cq->compressed_run.rq || cqe->wqe_id != title_cqe->wqe_id ||
	    cqe->pkt_info != title_cqe->pkt_info || cqe->checks != title_cqe->checks ||
	    cqe->rss_hash_type != title_cqe->rss_hash_type || cqe->metadata != title_cqe->metadata)
		return false;
	if (!own_headers && cqe->headers != title_cqe->headers)
		return false;
	if (cqe->headers & MLXK_CQE_VLAN_STRIPPED && cqe->vlan_tci != title_cqe->vlan_tci)
		return false;
	return cq->mini_cqe_format == MLXK_MINI_CQE_FLOW_TAG ||
	       cqe->sop_drop_qpn == title_cqe->sop_drop_qpn;
}

static struct mlxk_mini_cqe mini_cqe_of(const struct sim_cq *cq, const struct mlxk_cqe *cqe)
{
	struct mlxk_mini_cqe mini_cqe = { .byte_cnt = cqe->byte_cnt };
	uint32_t tag = be32toh(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;

	mini_cqe.stride_index = cqe->wqe_counter;
	switch (cq->mini_cqe_format) {
	case MLXK_MINI_CQE_HASH:
		mini_cqe.rss_hash = cqe->rss_hash;
		break;
	case MLXK_MINI_CQE_CHECKSUM:
		mini_cqe.checksum = cqe->checksum;
		mini_cqe.stride_index = UINT16_MAX;
		break;
	case MLXK_MINI_CQE_CHECKSUM_STRIDE:
		mini_cqe.checksum = cqe->checksum;
		break;
	case MLXK_MINI_CQE_FLOW_TAG:
		mini_cqe.checksum = htobe16(tag);
		mini_cqe.byte_cnt =
			htobe32(tag >> 16 << 24 | (be32toh(cqe->byte_cnt) & MLXK_CQE_LENGTH_MASK));
		break;
	default:
		mini_cqe.checksum = htobe16(cqe->headers << 8); /* In the first byte. */
	}
	return mini_cqe;
}

static void open_compressed_run(struct sim_cq *cq, const struct sim_object *rq,
				const struct mlxk_cqe *cqe)
{
	struct sim_adapter *adapter = cq->object.adapter;
	uint32_t limit = SIM_MAX_COMPRESSED_RUN;

	if (adapter->model.compression == SIM_MODEL_COMPRESS_MIXED)
		limit = mixed_limits[sim_mix(adapter->random += RANDOM_STEP) %
				     SIM_COUNT(mixed_limits)];
	/*
	 * DPDK's vector Rx crashes on a run that wraps round the ring, so cards presumably make
	 * none.
	 */
	if (!adapter->model.wrap_sessions)
		limit = MIN(limit, cq->size - (cq->produced & (cq->size - 1)));
	cq->compressed_run.rq = rq;
	cq->compressed_run.limit = MIN(limit, cq->size);
	cq->compressed_run.title_cqe = *cqe;
	/* The driver's CPU has these slots. It may be polling the title's, so that one can wait. */
	sim_bus_prefetch_write(slot(cq, cq->produced + 1));
	for (uint32_t i = MLXK_MINI_CQES_PER_ARRAY; i < limit; i += MLXK_MINI_CQES_PER_ARRAY)
		sim_bus_prefetch_write(slot(cq, cq->produced + i));
	sim_bus_prefetch_write(slot(cq, cq->produced + limit));
}

void sim_cq_complete_rx(struct sim_cq *cq, const struct sim_object *rq, const struct mlxk_cqe *cqe)
{
	struct sim_compressed_run *run = &cq->compressed_run;

	/* In the flow tag format, the tag overwrites the mini-CQE's filler bit. */
	if (!cq->compresses || cq->object.adapter->model.compression == SIM_MODEL_COMPRESS_NEVER ||
	    is_merged(cqe) ||
	    (cq->mini_cqe_format == MLXK_MINI_CQE_FLOW_TAG &&
	     be32toh(cqe->byte_cnt) & MLXK_CQE_FILLER)) {
		sim_cq_complete(cq, cqe);
		return;
	}
	if (run->count && !can_join_run(cq, rq, cqe))
		close_compressed_run(cq);
	if (!has_room(cq))
		return;
	if (!run->count)
		open_compressed_run(cq, rq, cqe);
	run->mini_cqes[run->count++] = mini_cqe_of(cq, cqe);
	if (run->count == run->limit)
		close_compressed_run(cq);
}
