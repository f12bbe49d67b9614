/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion, receive and send queues, and the doorbell page (UAR) that rings them. */
#ifndef MLXK_DEVX_QUEUE_H
#define MLXK_DEVX_QUEUE_H

#include <rte_atomic.h>
#include <rte_byteorder.h>
#include <rte_io.h>

#include "common/devx/object.h"
#include "common/prm/cqe.h"
#include "common/prm/wqe.h"

struct mlxk_devx_uar {
	struct mlxk_device *dev;
	struct mlxk_glue_uar page;
};

/* Takes a write-combining page where the kernel offers one, and an uncached one elsewhere. */
int mlxk_devx_uar_alloc(struct mlxk_device *dev, struct mlxk_devx_uar *uar);
void mlxk_devx_uar_free(struct mlxk_devx_uar *uar);

/* Hands the adapter all WQEs below `blocks`. `last` is the control segment of the newest. */
static __rte_always_inline void mlxk_doorbell_send(void *send_register,
						   volatile struct mlxk_wq_record *record,
						   uint16_t blocks,
						   const struct mlxk_ctrl_seg *last)
{
	uint64_t first_words;

	memcpy(&first_words, last, sizeof(first_words));
	rte_io_wmb(); /* The WQEs, before the record that covers them. */
	record->tx_blocks = rte_cpu_to_be_32(blocks);
	rte_wmb(); /* The record, before the register that makes the adapter read it. */
	rte_write64_relaxed(first_words, send_register);
	rte_wmb(); /* Or the store may linger in a write-combining buffer. */
}

/* Asks for one event at the next completion. `events` counts those received so far. */
static inline void mlxk_doorbell_arm(void *send_register, volatile struct mlxk_cq_record *record,
				     uint32_t cqn, uint32_t consumer, uint32_t events)
{
	/* With large CPU pages, several UARs share a mapping: only the register tells which. */
	uint8_t *page = RTE_PTR_ALIGN_FLOOR((uint8_t *)send_register, MLXK_UAR_BYTES);
	uint32_t word =
		(events & 3) << MLXK_CQ_ARM_SEQUENCE_SHIFT | (consumer & MLXK_CQ_INDEX_MASK);

	record->arm = rte_cpu_to_be_32(word);
	rte_wmb(); /* The record, before the register. */
	rte_write64_relaxed(rte_cpu_to_be_64((uint64_t)word << 32 | cqn), page + MLXK_UAR_CQ_ARM);
	rte_wmb(); /* Out of the write-combining buffer, before the caller sleeps. */
}

/* An entry fills a cache line, so that the adapter never has to read one in order to write it. */
#ifndef MLXK_CQE_BYTES
#define MLXK_CQE_BYTES (RTE_CACHE_LINE_SIZE == 128 ? 128 : 64)
#endif

struct mlxk_devx_cq_attr {
	unsigned int log_size;
	unsigned int entry_bytes; /* 64 or 128. */
	uint32_t uar_page;
	uint32_t vector;
	bool compress;
	enum mlxk_mini_cqe_format mini_format;
	struct mlxk_devx_ring_batch *batch; /* Or NULL. */
};

struct mlxk_devx_cq {
	struct mlxk_devx_object object;
	struct mlxk_cqe *first; /* In a 128-byte entry, the second half. */
	volatile struct mlxk_cq_record *record;
};

int mlxk_devx_cq_create(struct mlxk_device *dev, const struct mlxk_devx_cq_attr *attr,
			struct mlxk_devx_cq *cq);

/* The entry `slots` after `cqe`, in a ring of MLXK_CQE_BYTES entries. */
static __rte_always_inline struct mlxk_cqe *mlxk_cqe_after(struct mlxk_cqe *cqe, size_t slots)
{
	return cqe + slots * (MLXK_CQE_BYTES / sizeof(*cqe));
}

/*
 * The adapter writes this byte last. Read nothing else of an entry until it shows the entry to be
 * ours and rte_io_rmb() has followed: a wide load may pair a new owner with old fields.
 */
static __rte_always_inline uint8_t mlxk_cqe_op_own(const struct mlxk_cqe *cqe)
{
	return *(const volatile uint8_t *)&cqe->op_own;
}

/* `lap` is the parity of the consumer's trips round the ring. */
static __rte_always_inline bool mlxk_cqe_is_ours(uint8_t op_own, unsigned int lap)
{
	return (op_own & MLXK_CQE_OWNER) == lap &&
	       op_own >> MLXK_CQE_OPCODE_SHIFT != MLXK_CQE_INVALID;
}

/* Returns every entry below `consumer` to the adapter. */
static __rte_always_inline void mlxk_cq_release(volatile struct mlxk_cq_record *record,
						uint32_t consumer)
{
	rte_io_rmb(); /* Our reads of the entries, before the adapter may reuse them. */
	rte_io_wmb(); /* Our stores to them, likewise. */
	record->consumer = rte_cpu_to_be_32(consumer & MLXK_CQ_INDEX_MASK);
}

/* The record counts in 16 bits, so a full ring of 2^16 would look empty. */
#define MLXK_LOG_MAX_WQ_SIZE 15

struct mlxk_devx_wq {
	struct mlxk_devx_object object;
	void *wqes;
	volatile struct mlxk_wq_record *record;
	uint8_t log_size;
};

/* For a setting that a start can change. */
#define MLXK_DEVX_UNCHANGED (-1)

struct mlxk_devx_rq_attr {
	unsigned int log_wqes;
	unsigned int log_segments; /* In each WQE. An MPRQ WQE counts as two. */
	unsigned int log_strides; /* In each WQE; 0 unless it is an MPRQ. */
	unsigned int log_stride_bytes;
	uint32_t cqn;
	uint32_t counter_set;
	bool strip_vlan;
	bool pad_end; /* Each packet's last write is rounded up to a cache line. */
	bool keep_fcs;
	struct mlxk_devx_ring_batch *batch; /* Or NULL. */
};

int mlxk_devx_rq_create(struct mlxk_device *dev, const struct mlxk_devx_rq_attr *attr,
			struct mlxk_devx_wq *rq);

/* From reset. Post WQEs only afterwards. */
int mlxk_devx_rq_start(const struct mlxk_devx_wq *rq, int lwm);

/* Asks for one event when fewer WQEs are left; 0 for none. Does nothing unless it is ready. */
int mlxk_devx_rq_set_lwm(const struct mlxk_devx_wq *rq, uint16_t lwm);

/* From any state. The adapter then fills no more buffers, and will start again at WQE 0. */
int mlxk_devx_rq_reset(const struct mlxk_devx_wq *rq);

/* -ENETDOWN, which is not logged, unless it is ready. */
int mlxk_devx_rq_strip_vlan(const struct mlxk_devx_wq *rq, bool strip);

/* A set of counters that RQs share. It counts the frames that found no buffer, in 32 bits. */
int mlxk_devx_counter_set_create(struct mlxk_device *dev, struct mlxk_devx_object *set);
int mlxk_devx_counter_set_missed(const struct mlxk_devx_object *set, uint32_t *missed);

/* The longest WQE may be written straight past the ring's end, and its tail then moved. */
#define MLXK_SQ_SLACK_BYTES ((size_t)MLXK_ETH_WQE_MAX_SEGS * MLXK_SEG_BYTES)

struct mlxk_devx_sq_attr {
	unsigned int log_blocks;
	uint32_t cqn;
	uint32_t tisn;
	uint32_t uar_page;
	bool multi_packet;
	bool software_parser;
	struct mlxk_devx_ring_batch *batch; /* Or NULL. */
};

int mlxk_devx_sq_create(struct mlxk_device *dev, const struct mlxk_devx_sq_attr *attr,
			struct mlxk_devx_wq *sq);

/* From reset. */
int mlxk_devx_sq_start(const struct mlxk_devx_wq *sq, int rate_index);

/* An entry of the rate table, or 0 for no limit. Does nothing unless it is ready. */
int mlxk_devx_sq_set_rate(const struct mlxk_devx_wq *sq, uint16_t rate_index);

/* From any state. The adapter then reads no more WQEs, and will start again at block 0. */
int mlxk_devx_sq_reset(const struct mlxk_devx_wq *sq);

int mlxk_devx_domain_create(struct mlxk_device *dev, struct mlxk_devx_object *domain);
/* `affinity` is the member of a bond that it prefers, from 1, or 0 for none. */
int mlxk_devx_tis_create(const struct mlxk_devx_object *domain, unsigned int affinity,
			 struct mlxk_devx_object *tis);

#endif
