/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a receive queue's completions one packet at a time, for all but the fast path. */
#ifndef MLXK_NET_RX_NEXT_H
#define MLXK_NET_RX_NEXT_H

#include "drivers/net/rx/fields.h"

enum mlxk_rx_outcome {
	MLXK_RX_NOTHING,
	MLXK_RX_PACKET,
	MLXK_RX_TOO_LONG, /* It used up its WQE, and the queue runs on. */
	MLXK_RX_FAILED,
};

struct mlxk_rx_completion {
	const struct mlxk_cqe *cqe; /* Its own entry, or its session's title. */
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

/* Starts on the session of that title. False if its size cannot be true. */
static __rte_always_inline bool mlxk_rx_open_session(struct mlxk_rxq *rxq, struct mlxk_cqe *title)
{
	uint32_t packets = rte_be_to_cpu_32(title->byte_cnt);

	if (unlikely(packets - 1 > rxq->cq_mask))
		return false;
	/* The first array follows the title; each later one lies in its own first packet's slot. */
	mlxk_copy_wide(rxq->session.minis,
		       likely(title != rxq->last_cqe) ? mlxk_cqe_after(title, 1) : rxq->cqes,
		       sizeof(rxq->session.minis));
	rxq->session.left = packets;
	rxq->session.next = 0;
	return true;
}

static __rte_always_inline void mlxk_rx_next_mini(struct mlxk_rxq *rxq, struct mlxk_cqe *slot,
						  struct mlxk_rx_completion *completion)
{
	struct mlxk_rx_session *session = &rxq->session;
	const struct mlxk_mini_cqe *mini;

	if (session->next == MLXK_MINIS_PER_ARRAY) {
		mlxk_copy_wide(session->minis, slot, sizeof(session->minis));
		session->next = 0;
	}
	mini = &session->minis[session->next++];
	session->left--;
	/* The adapter left this slot's owner bit stale, and next lap it would look right. */
	slot->op_own = MLXK_CQE_EMPTY;
	*completion =
		(struct mlxk_rx_completion){ &session->title, rte_be_to_cpu_32(mini->byte_cnt),
					     rte_be_to_cpu_32(mini->rss_hash) };
}

static __rte_always_inline enum mlxk_rx_outcome mlxk_rx_next(struct mlxk_rxq *rxq,
							     struct mlxk_rx_completion *completion)
{
	struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	if (!rxq->session.left) {
		uint8_t op_own = mlxk_cqe_op_own(cqe);
		unsigned int opcode = op_own >> MLXK_CQE_OPCODE_SHIFT;

		if (!mlxk_cqe_is_ours(op_own, mlxk_rx_lap(rxq, rxq->cq_index)))
			return MLXK_RX_NOTHING;
		rte_io_rmb(); /* The owner, before the rest. */
		if ((op_own & MLXK_CQE_FORMAT_MASK) != MLXK_CQE_COMPRESSED ||
		    !mlxk_rx_open_session(rxq, cqe)) {
			*completion =
				(struct mlxk_rx_completion){ cqe, rte_be_to_cpu_32(cqe->byte_cnt),
							     rte_be_to_cpu_32(cqe->rss_hash) };
			rxq->cq_index++;
			if (likely(opcode == MLXK_CQE_RX && !(op_own & MLXK_CQE_FORMAT_MASK)))
				return MLXK_RX_PACKET;
			return mlxk_rx_is_too_long(cqe) ? MLXK_RX_TOO_LONG : MLXK_RX_FAILED;
		}
		rxq->session.title = *cqe;
	}
	mlxk_rx_next_mini(rxq, cqe, completion);
	rxq->cq_index++;
	return MLXK_RX_PACKET;
}

/* Real time comes as seconds and nanoseconds, which could not be subtracted. */
static inline uint64_t mlxk_rx_timestamp(const struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe)
{
	uint64_t stamp = rte_be_to_cpu_64(cqe->timestamp);

	if (rxq->port->caps.rq_timestamps != MLXK_TS_CAP_REAL_TIME)
		return stamp;
	return (stamp >> 32) * NS_PER_S + (uint32_t)stamp;
}

/* Fills a packet's first mbuf as if it were the only one. */
static __rte_always_inline void mlxk_rx_describe_packet(const struct mlxk_rxq *rxq,
							const struct mlxk_rx_completion *completion,
							uint32_t length, struct rte_mbuf *mbuf)
{
	const struct mlxk_cqe *cqe = completion->cqe;

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), mlxk_rx_kind(rxq, cqe),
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
	if (!rxq->recovery.needed)
		rxq->stats.now.errors++;
	mlxk_recovery_begin(&rxq->recovery, rxq->port->data->name, "Rx", rxq->index, cqe);
}

/* Returns the slots that have been read, and hands over the WQEs below `posted`. */
static __rte_always_inline void mlxk_rx_ring(struct mlxk_rxq *rxq)
{
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
	rte_io_wmb(); /* Room in the CQ, before the buffers whose completions need it. */
	rxq->rq_record->rx_wqes = rte_cpu_to_be_32((uint16_t)rxq->posted);
}

#endif
