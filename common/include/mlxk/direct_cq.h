/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Polls and arms a verbs completion queue with no call into rdma-core, on a ConnectX-3 (mlx4)
 * or any later adapter (mlx5). It needs no struct mlxk_device, no DevX and no EAL.
 *
 * One thread at a time may use a queue. To sleep on its channel:
 *
 *	for (;;) {
 *		while ((entry = mlxk_direct_cq_peek(&cq))) {
 *			handle(mlxk_direct_cq_decode(&cq, entry));
 *			mlxk_direct_cq_pop(&cq);
 *		}
 *		if (mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY) ||
 *		    ibv_get_cq_event(channel, &verbs_cq, &context))
 *			break;
 *		ibv_ack_cq_events(verbs_cq, 1);
 *		mlxk_direct_cq_count_event(&cq);
 *	}
 *
 * An entry that arrived before the arming, and was not popped, wakes the sleeper as well.
 *
 * rdma-core does not learn of popped entries. So after the first pop, ibv_poll_cq() and
 * ibv_req_notify_cq() must not be called, and ibv_post_send() and ibv_post_recv() never regain
 * their slots: post to the rings directly too. A program that only arms may go on with
 * ibv_poll_cq().
 */
#ifndef MLXK_INCLUDE_MLXK_DIRECT_CQ_H
#define MLXK_INCLUDE_MLXK_DIRECT_CQ_H

#include <errno.h>

#include <mlxk/api.h>

MLXK_BEGIN_DECLS

struct ibv_cq;

/** The layout of the entries and of the doorbell. */
enum mlxk_direct_format {
	MLXK_DIRECT_MLX4 = 4,
	MLXK_DIRECT_MLX5 = 5,
};

/** Bits of the mask, one for each optional field. */
#define MLXK_DIRECT_CQ_UAR UINT64_C(0x1)

/** It grows only at its end, by optional fields. Its pointers last as long as the verbs queue. */
struct mlxk_direct_cq {
	uint64_t mask; /**< The optional fields that were filled. */
	void *buffer;
	volatile uint32_t *consumer_record; /**< Big-endian: the entries popped, in 24 bits. */
	volatile uint32_t *arm_record;
	uint32_t entry_count; /**< A power of 2. */
	uint32_t entry_bytes; /**< 32 or 64 on mlx4; 64 or 128 on mlx5. */
	uint32_t number;
	uint32_t arm_sequence; /**< For the next arming. It grows by 1 with each event. */
	enum mlxk_direct_format format;
	uint32_t reserved;

	void *cq_uar; /**< MLXK_DIRECT_CQ_UAR: the doorbell page, which arming needs. */
};

/**
 * Exports a queue, which may have been used already if all its events were acknowledged.
 *
 * From now on, rdma-core leaves the entries of a queue pair that is reset or destroyed in the ring,
 * and the queue must not be resized. There is nothing to free.
 *
 * @param wanted The optional fields to fill. Those that this library or rdma-core does not offer
 *        are missing from `direct->mask`. A field that is missing there was not touched.
 * @return 0, -EINVAL (a null pointer), -ENOTSUP (another vendor's adapter), or an error of the
 *         glue library: -ENOENT (missing), -ELIBACC (no rdma-core), -ELIBBAD (of another release).
 */
MLXK_CHECKED int mlxk_direct_cq_export(struct ibv_cq *cq, uint64_t wanted,
				       struct mlxk_direct_cq *direct);

/* Not for callers: to or from big-endian. <endian.h> has no such thing under -std=c11. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define MLXK_DIRECT_BE_(bits, value) (value)
#else
#define MLXK_DIRECT_BE_(bits, value) __builtin_bswap##bits(value)
#endif

/*
 * Nor are these. The first orders a read of the adapter's memory before later reads and writes.
 * The second completes earlier writes, also those in a write-combining buffer.
 */
#if defined(__x86_64__)
#define MLXK_DIRECT_AFTER_READ_() __asm__ __volatile__("" ::: "memory")
#define MLXK_DIRECT_AFTER_WRITE_() __asm__ __volatile__("sfence" ::: "memory")
#elif defined(__aarch64__)
#define MLXK_DIRECT_AFTER_READ_() __asm__ __volatile__("dmb oshld" ::: "memory")
#define MLXK_DIRECT_AFTER_WRITE_() __asm__ __volatile__("dsb st" ::: "memory")
#elif defined(__powerpc64__)
#define MLXK_DIRECT_AFTER_READ_() __asm__ __volatile__("lwsync" ::: "memory")
#define MLXK_DIRECT_AFTER_WRITE_() __asm__ __volatile__("sync" ::: "memory")
#else
#error "mlxk/direct_cq.h knows the barriers of x86-64, arm64 and ppc64 only"
#endif

/**
 * The oldest entry, or NULL if there is none. It stays valid until it is popped.
 *
 * It is a struct mlx4_cqe of <infiniband/mlx4dv.h> or a struct mlx5_cqe64 of <infiniband/mlx5dv.h>:
 * the second half of an entry of the larger size. The queue must not be a compressed one.
 */
MLXK_CHECKED static inline const void *mlxk_direct_cq_peek(const struct mlxk_direct_cq *cq)
{
	uint32_t index = MLXK_DIRECT_BE_(32, *cq->consumer_record);
	const uint8_t *end = (const uint8_t *)cq->buffer +
			     (size_t)((index & (cq->entry_count - 1)) + 1) * cq->entry_bytes;
	uint8_t last = *(const volatile uint8_t *)(end - 1);
	bool mlx4 = cq->format == MLXK_DIRECT_MLX4;

	/* The owner bit is the lap's parity. On mlx5, opcode 15 marks what was never written. */
	if (!(last & (mlx4 ? 0x80 : 0x01)) != !(index & cq->entry_count) || (!mlx4 && last >= 0xf0))
		return NULL;
	MLXK_DIRECT_AFTER_READ_(); /* The owner bit, before the rest of the entry. */
	return end - (mlx4 ? 32 : 64);
}

/** Gives the entry that mlxk_direct_cq_peek() has just returned back to the adapter. */
static inline void mlxk_direct_cq_pop(struct mlxk_direct_cq *cq)
{
	MLXK_DIRECT_AFTER_READ_(); /* The entry, before the record that lets it be overwritten. */
	*cq->consumer_record =
		MLXK_DIRECT_BE_(32, (MLXK_DIRECT_BE_(32, *cq->consumer_record) + 1) & 0xffffff);
}

/** What both formats tell of a send or receive request. */
struct mlxk_direct_completion {
	uint32_t qp_number;
	uint32_t length; /**< Of a successful receive or read. */
	uint16_t wqe_index; /**< The request's place in its ring, counted since the last reset. */
	uint8_t syndrome; /**< 0, or the adapter's error: 0x05 is a flush. */
	bool is_send; /**< It is of the send queue. */
};

static inline struct mlxk_direct_completion mlxk_direct_cq_decode(const struct mlxk_direct_cq *cq,
								  const void *entry)
{
	const uint8_t *bytes = (const uint8_t *)entry;
	bool mlx4 = cq->format == MLXK_DIRECT_MLX4;
	unsigned int opcode = mlx4 ? bytes[31] & 0x1f : bytes[63] >> 4;
	bool failed = mlx4 ? opcode == 0x1e : opcode == 0xd || opcode == 0xe;
	struct mlxk_direct_completion done;

	__builtin_memcpy(&done.qp_number, bytes + (mlx4 ? 0 : 56), sizeof(done.qp_number));
	__builtin_memcpy(&done.length, bytes + (mlx4 ? 20 : 44), sizeof(done.length));
	__builtin_memcpy(&done.wqe_index, bytes + (mlx4 ? 24 : 60), sizeof(done.wqe_index));
	done.qp_number = MLXK_DIRECT_BE_(32, done.qp_number) & 0xffffff;
	done.length = MLXK_DIRECT_BE_(32, done.length);
	done.wqe_index = MLXK_DIRECT_BE_(16, done.wqe_index);
	done.syndrome = failed ? bytes[mlx4 ? 27 : 55] : 0;
	done.is_send = mlx4 ? (bytes[31] & 0x40) != 0 : opcode == 0x0 || opcode == 0xd;
	return done;
}

enum mlxk_direct_arm {
	MLXK_DIRECT_ARM_ANY,
	MLXK_DIRECT_ARM_SOLICITED, /**< Only an error, or a message that its sender marked. */
};

/**
 * Asks for one event on the queue's channel. Until that event is counted, arming again adds none.
 *
 * @return 0, or -EINVAL if the mask lacks MLXK_DIRECT_CQ_UAR.
 */
MLXK_CHECKED static inline int mlxk_direct_cq_arm(struct mlxk_direct_cq *cq,
						  enum mlxk_direct_arm when)
{
	bool mlx4 = cq->format == MLXK_DIRECT_MLX4;
	uint32_t command = when == MLXK_DIRECT_ARM_SOLICITED ? 1 : mlx4 ? 2 : 0;
	uint32_t request = (cq->arm_sequence & 3) << 28 | command << 24;
	uint32_t index = MLXK_DIRECT_BE_(32, *cq->consumer_record) & 0xffffff;
	uint64_t doorbell = mlx4 ? (uint64_t)(request | cq->number) << 32 | index :
				   (uint64_t)(request | index) << 32 | cq->number;

	if (!(cq->mask & MLXK_DIRECT_CQ_UAR))
		return -EINVAL;
	*cq->arm_record = MLXK_DIRECT_BE_(32, request | index);
	MLXK_DIRECT_AFTER_WRITE_(); /* The record, before the register. */
	((volatile uint64_t *)cq->cq_uar)[0x20 / sizeof(doorbell)] = MLXK_DIRECT_BE_(64, doorbell);
	MLXK_DIRECT_AFTER_WRITE_(); /* The register, before the caller sleeps. */
	return 0;
}

/** Call it once for each of the queue's events that is read, or the next arming is ignored. */
static inline void mlxk_direct_cq_count_event(struct mlxk_direct_cq *cq)
{
	cq->arm_sequence++;
}

MLXK_END_DECLS

#endif
