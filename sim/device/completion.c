/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes completions to their ring, plain or as compressed sessions. */
#include "sim/device/cq.h"

#include "sim/device/bus.h"

#define CQ_ERROR_OVERRUN 1
#define RANDOM_STEP 0x9e3779b97f4a7c15ull

/*
 * How long a loaded card lets a session grow; 1 is a plain completion. Lengths at the edges of the
 * mini arrays are frequent, since drivers go wrong there.
 */
static const uint8_t mixed_limits[32] = { 1,  1,  1,  1,  1,  1,  2,  2,  3,  4,  5,
					  7,  8,  8,  9,  9,  12, 15, 16, 16, 17, 17,
					  24, 25, 31, 32, 32, 33, 48, 64, 64, 128 };

/* The 64 bytes that end an entry. */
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

/* Whether one more completion can be taken, after those held back. */
static inline bool has_room(struct sim_cq *cq)
{
	uint32_t next = cq->produced + cq->session.count;

	if (cq->overrun || !sim_ring_is_mapped(&cq->ring))
		return false;
	return cq->ignores_overrun || ((next - cq->consumed) & cq->index_mask) < cq->size ||
	       reread_has_room(cq, next);
}

static uint64_t noise_at(const struct sim_cq *cq, uint32_t index)
{
	return (index + 1ull + cq->object.id) * RANDOM_STEP;
}

static void add_noise(struct mlxk_cqe *cqe, uint64_t noise)
{
	cqe->reserved1 = noise >> 56;
	memcpy(cqe->reserved22, &noise, sizeof(cqe->reserved22));
	memcpy(cqe->reserved40, &noise, sizeof(cqe->reserved40));
	memcpy(cqe->lro, &noise, sizeof(cqe->lro));
	cqe->signature = noise >> 48;
}

static void note_written(const struct sim_cq *cq, const struct mlxk_cqe *entry)
{
	sim_bus_write(cq->object.adapter, cq->entry_size);
	if (cq->object.adapter->evicts_completions)
		sim_bus_evict(entry);
}

/* Hands `count` entries over to the driver by writing the first, op_own last. */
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
		struct mlxk_trace_entry entry =
			sim_entry(&cq->object, MLXK_TRACE_CQE, cq->produced, cqe, sizeof(*cqe));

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

static void write_arrays(struct sim_cq *cq, uint32_t count)
{
	struct mlxk_mini_cqe *minis = cq->session.minis;

	for (uint32_t i = count; i % MLXK_MINIS_PER_ARRAY; i++) {
		uint64_t noise = noise_at(cq, cq->produced + i);

		memcpy(&minis[i], &noise, sizeof(noise));
	}
	for (uint32_t i = 0; i < count; i += MLXK_MINIS_PER_ARRAY) {
		uint32_t index = cq->produced + (i ? i : 1);
		size_t used = MIN(count - i, MLXK_MINIS_PER_ARRAY) * sizeof(*minis);
		struct mlxk_trace_entry entry =
			sim_entry(&cq->object, MLXK_TRACE_MINI_CQES, index, &minis[i], used);

		memcpy(slot(cq, index), &minis[i], sizeof(struct mlxk_cqe));
		note_written(cq, slot(cq, index));
		sim_trace(&entry);
	}
}

static void close_session(struct sim_cq *cq)
{
	struct sim_session *session = &cq->session;
	uint32_t count = session->count;

	if (!count)
		return;
	session->count = 0;
	if (count > 1) {
		uint64_t garble = sim_fault_hits(SIM_FAULT_garble);

		session->title.byte_cnt = htobe32(count);
		if (garble)
			sim_garble_session(cq->object.adapter, session, garble);
		write_arrays(cq, count);
		session->title.op_own |= MLXK_CQE_COMPRESSED;
		cq->object.adapter->tally.rx_compressed += count;
	}
	add_noise(&session->title, noise_at(cq, cq->produced));
	publish(cq, &session->title, count);
}

void sim_cqs_close_sessions(struct sim_adapter *adapter)
{
	struct mlxk_object *object;

	TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_cq], link)
		close_session((struct sim_cq *)object);
}

void sim_cq_complete(struct sim_cq *cq, const struct mlxk_cqe *cqe)
{
	struct mlxk_cqe copy = *cqe;

	close_session(cq);
	add_noise(&copy, noise_at(cq, cq->produced));
	sim_cq_complete_exactly(cq, &copy);
}

void sim_cq_complete_exactly(struct sim_cq *cq, struct mlxk_cqe *cqe)
{
	close_session(cq);
	if (has_room(cq))
		publish(cq, cqe, 1);
}

void sim_cq_complete_error(struct sim_cq *cq, const struct mlxk_error_cqe *cqe)
{
	struct mlxk_cqe same;

	memcpy(&same, cqe, sizeof(same));
	sim_cq_complete(cq, &same);
}

/* Whether the title and a mini can say all that this completion does, bar hash, sum and time. */
static bool joins(const struct sim_cq *cq, const struct mlxk_object *rq, const struct mlxk_cqe *cqe)
{
	const struct mlxk_cqe *title = &cq->session.title;
	bool own_headers = cq->mini_format == SIM_MINI_HEADERS;

	if (rq != cq->session.rq || cqe->wqe_id != title->wqe_id ||
	    cqe->pkt_info != title->pkt_info || cqe->checks != title->checks ||
	    cqe->rss_hash_type != title->rss_hash_type)
		return false;
	if (!own_headers && cqe->headers != title->headers)
		return false;
	if (cqe->headers & MLXK_CQE_VLAN_STRIPPED && cqe->vlan_tci != title->vlan_tci)
		return false;
	return cq->mini_format == MLXK_MINI_FLOW_TAG || cqe->sop_drop_qpn == title->sop_drop_qpn;
}

static struct mlxk_mini_cqe mini_of(const struct sim_cq *cq, const struct mlxk_cqe *cqe)
{
	struct mlxk_mini_cqe mini = { .byte_cnt = cqe->byte_cnt };
	uint32_t tag = be32toh(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;

	mini.stride_index = cqe->wqe_counter;
	switch (cq->mini_format) {
	case MLXK_MINI_HASH:
		mini.rss_hash = cqe->rss_hash;
		break;
	case MLXK_MINI_CHECKSUM:
		mini.checksum = cqe->checksum;
		mini.stride_index = UINT16_MAX;
		break;
	case MLXK_MINI_CHECKSUM_STRIDE:
		mini.checksum = cqe->checksum;
		break;
	case MLXK_MINI_FLOW_TAG:
		mini.checksum = htobe16(tag);
		mini.byte_cnt =
			htobe32(tag >> 16 << 24 | (be32toh(cqe->byte_cnt) & MLXK_CQE_LENGTH_MASK));
		break;
	default:
		mini.checksum = htobe16(cqe->headers << 8); /* In the first byte. */
	}
	return mini;
}

static void open_session(struct sim_cq *cq, const struct mlxk_object *rq,
			 const struct mlxk_cqe *cqe)
{
	struct sim_adapter *adapter = cq->object.adapter;
	uint32_t limit = SIM_MAX_SESSION;

	if (adapter->model.compression == MLXK_MODEL_COMPRESS_MIXED)
		limit = mixed_limits[sim_mix(adapter->random += RANDOM_STEP) %
				     SIM_COUNT(mixed_limits)];
	/* DPDK's vector code crashes on a session that wraps, so cards cannot be making any. */
	if (!adapter->model.wrap_sessions)
		limit = MIN(limit, cq->size - (cq->produced & (cq->size - 1)));
	cq->session.rq = rq;
	cq->session.limit = MIN(limit, cq->size);
	cq->session.title = *cqe;
}

void sim_cq_complete_rx(struct sim_cq *cq, const struct mlxk_object *rq, const struct mlxk_cqe *cqe)
{
	struct sim_session *session = &cq->session;

	/* A flow tag takes the byte of a mini that would mark a filler. */
	if (!cq->compresses || cq->object.adapter->model.compression == MLXK_MODEL_COMPRESS_NEVER ||
	    (cq->mini_format == MLXK_MINI_FLOW_TAG && be32toh(cqe->byte_cnt) & MLXK_CQE_FILLER)) {
		sim_cq_complete(cq, cqe);
		return;
	}
	if (session->count && !joins(cq, rq, cqe))
		close_session(cq);
	if (!has_room(cq))
		return;
	if (!session->count)
		open_session(cq, rq, cqe);
	session->minis[session->count++] = mini_of(cq, cqe);
	if (session->count == session->limit)
		close_session(cq);
}
