/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a receive queue's completions, and turns each into an mbuf's flags, type and mark. */
#ifndef MLXK_NET_RX_CQE_H
#define MLXK_NET_RX_CQE_H

#include "drivers/net/clock.h"
#include "drivers/net/rx/rxq.h"

/* A vector kernel counts hashes in the place of `rearm` that is 1 in every mbuf anyway: refcnt. */
#define MLXK_RX_ONE_HASH (UINT64_C(1) << 16)

static __rte_always_inline const struct mlxk_rx_fields *mlxk_rx_template(const struct mlxk_rxq *rxq,
									 const struct mlxk_cqe *cqe)
{
	rte_be32_t word;

	/* One load that ends with `checks` and `headers`. */
	memcpy(&word, &cqe->headers - 3, sizeof(word));
	return &rxq->templates[rte_be_to_cpu_32(word) % MLXK_RX_TEMPLATES];
}

/* What the packets of a compressed run share. Lengths and hash stay 0. */
static __rte_always_inline void mlxk_rx_decode_title_cqe(const struct mlxk_rxq *rxq,
							 const struct mlxk_cqe *title_cqe,
							 struct mlxk_rx_fields *shared)
{
	*shared = *mlxk_rx_template(rxq, title_cqe);
	shared->vlan_tci = rte_be_to_cpu_16(title_cqe->vlan_tci);
}

/* The packet type of a tunnel's frame, from the type that the table gives for what is inside. */
uint32_t mlxk_rx_tunnel_type(uint8_t pkt_info, uint32_t inside);

static __rte_always_inline uint32_t mlxk_rx_tag(const struct mlxk_cqe *cqe)
{
	return rte_be_to_cpu_32(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;
}

static __rte_always_inline uint64_t mlxk_rx_tag_flags(uint32_t tag)
{
	return tag == MLXK_TAG_FLAG ? RTE_MBUF_F_RX_FDIR :
				      RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
}

/*
 * A frame that its TIR did not hash has the hash 0. That is all that a mini-CQE tells of it, so the
 * rare packet whose true hash is 0 loses its flag too.
 */
static __rte_always_inline void mlxk_rx_check_hash(uint32_t hash, struct rte_mbuf *mbuf)
{
	if (!hash)
		mbuf->ol_flags &= ~RTE_MBUF_F_RX_RSS_HASH;
}

/* Adds what the table cannot tell: a tunnel, and a flow's mark. */
static __rte_always_inline void mlxk_rx_add_extras(const struct mlxk_cqe *cqe,
						   struct rte_mbuf *mbuf)
{
	if (cqe->pkt_info & MLXK_CQE_TUNNELLED)
		mbuf->packet_type = mlxk_rx_tunnel_type(cqe->pkt_info, mbuf->packet_type);
	if (cqe->sop_drop_qpn & RTE_BE32(MLXK_CQE_TAG_MASK)) {
		uint32_t tag = mlxk_rx_tag(cqe);

		mbuf->ol_flags |= mlxk_rx_tag_flags(tag);
		mbuf->hash.fdir.hi = tag - 1;
	}
}

enum mlxk_rx_outcome {
	MLXK_RX_NOTHING,
	MLXK_RX_PACKET,
	MLXK_RX_TOO_LONG, /* It used up its WQE, and the queue runs on. */
	MLXK_RX_FAILED,
};

struct mlxk_rx_completion {
	const struct mlxk_cqe *cqe; /* Its own entry, or its compressed run's title CQE. */
	uint32_t byte_count;
	uint32_t rss_hash;
};

static __rte_always_inline struct mlxk_cqe *mlxk_rx_slot(const struct mlxk_rxq *rxq, uint32_t index)
{
	return mlxk_cqe_after(rxq->cqes, index & rxq->cq_mask);
}

static __rte_always_inline unsigned int mlxk_rx_lap(const struct mlxk_rxq *rxq, uint32_t index)
{
	return index >> rxq->log_cq_size & 1;
}

static inline bool mlxk_rx_is_too_long(const struct mlxk_cqe *cqe)
{
	const struct mlxk_error_cqe *error = (const void *)cqe;

	return cqe->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_RX_ERROR &&
	       error->syndrome == MLXK_SYNDROME_LOCAL_LENGTH;
}

/* Starts on the compressed run of that title CQE. False if its size cannot be true. */
static __rte_always_inline bool mlxk_rx_open_run(struct mlxk_rxq *rxq, struct mlxk_cqe *title_cqe)
{
	uint32_t packets = rte_be_to_cpu_32(title_cqe->byte_cnt);

	if (unlikely(packets - 1 > rxq->cq_mask))
		return false;
	/* The first array follows the title CQE; later ones lie in their first slot. */
	mlxk_copy_wide(rxq->run.mini_cqes,
		       likely(title_cqe != rxq->last_cqe) ? mlxk_cqe_after(title_cqe, 1) :
							    rxq->cqes,
		       sizeof(rxq->run.mini_cqes));
	rxq->run.left = packets;
	rxq->run.next = 0;
	return true;
}

static __rte_always_inline void mlxk_rx_next_mini_cqe(struct mlxk_rxq *rxq, struct mlxk_cqe *slot,
						      struct mlxk_rx_completion *completion)
{
	struct mlxk_rx_run *run = &rxq->run;
	const struct mlxk_mini_cqe *mini_cqe;

	if (run->next == MLXK_MINI_CQES_PER_ARRAY) {
		mlxk_copy_wide(run->mini_cqes, slot, sizeof(run->mini_cqes));
		run->next = 0;
	}
	mini_cqe = &run->mini_cqes[run->next++];
	run->left--;
	/* The adapter left this slot's owner bit stale, and next lap it would look right. */
	slot->op_own = MLXK_CQE_EMPTY;
	*completion =
		(struct mlxk_rx_completion){ &run->title_cqe, rte_be_to_cpu_32(mini_cqe->byte_cnt),
					     rte_be_to_cpu_32(mini_cqe->rss_hash) };
}

static __rte_always_inline enum mlxk_rx_outcome mlxk_rx_next(struct mlxk_rxq *rxq,
							     struct mlxk_rx_completion *completion)
{
	struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	if (!rxq->run.left) {
		uint8_t op_own = mlxk_cqe_op_own(cqe);
		unsigned int opcode = op_own >> MLXK_CQE_OPCODE_SHIFT;

		if (!mlxk_cqe_is_ours(op_own, mlxk_rx_lap(rxq, rxq->cq_index)))
			return MLXK_RX_NOTHING;
		rte_io_rmb(); /* The owner, before the rest. */
		if ((op_own & MLXK_CQE_FORMAT_MASK) != MLXK_CQE_COMPRESSED ||
		    !mlxk_rx_open_run(rxq, cqe)) {
			*completion =
				(struct mlxk_rx_completion){ cqe, rte_be_to_cpu_32(cqe->byte_cnt),
							     rte_be_to_cpu_32(cqe->rss_hash) };
			rxq->cq_index++;
			if (likely(opcode == MLXK_CQE_RX && !(op_own & MLXK_CQE_FORMAT_MASK)))
				return MLXK_RX_PACKET;
			return mlxk_rx_is_too_long(cqe) ? MLXK_RX_TOO_LONG : MLXK_RX_FAILED;
		}
		rxq->run.title_cqe = *cqe;
	}
	mlxk_rx_next_mini_cqe(rxq, cqe, completion);
	rxq->cq_index++;
	return MLXK_RX_PACKET;
}

static inline uint64_t mlxk_rx_timestamp(const struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe)
{
	uint64_t stamp = rte_be_to_cpu_64(cqe->timestamp);

	return rxq->base.port->caps.real_time ? mlxk_real_time_to_ns(stamp) : stamp;
}

/* Fills a packet's first mbuf as if it were the only one. */
static __rte_always_inline void mlxk_rx_describe_packet(const struct mlxk_rxq *rxq,
							const struct mlxk_rx_completion *completion,
							uint32_t length, struct rte_mbuf *mbuf)
{
	const struct mlxk_cqe *cqe = completion->cqe;

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), mlxk_rx_template(rxq, cqe),
	       sizeof(struct mlxk_rx_fields));
	mbuf->pkt_len = length;
	mbuf->data_len = length;
	mbuf->vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci);
	mbuf->hash.rss = completion->rss_hash;
	mlxk_rx_check_hash(completion->rss_hash, mbuf);
	mlxk_rx_add_extras(cqe, mbuf);
	if (unlikely(rxq->timestamp_offset)) {
		*RTE_MBUF_DYNFIELD(mbuf, rxq->timestamp_offset, rte_mbuf_timestamp_t *) =
			mlxk_rx_timestamp(rxq, cqe);
		mbuf->ol_flags |= rxq->timestamp_flag;
	}
}

/* Counts a completion that failed the queue. The next poll restarts it. */
static inline void mlxk_rx_fail(struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe)
{
	if (!rxq->base.recovery.needed)
		rxq->base.counters.errors++;
	mlxk_queue_fail(&rxq->base, cqe);
}

/* Returns the slots that have been read, and hands over the WQEs below `posted`. */
static __rte_always_inline void mlxk_rx_ring(struct mlxk_rxq *rxq)
{
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
	rte_io_wmb(); /* Room in the CQ, before the buffers whose completions need it. */
	rxq->rq_record->rx_wqes = rte_cpu_to_be_32((uint16_t)rxq->posted);
}

#endif
