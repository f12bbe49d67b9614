/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Completion queues, and the channels on which a thread can sleep for them.
 *
 * A completion queue and its queue pairs belong to one thread at a time, creation and destruction
 * included. They take no lock. The queue cannot overflow: a queue pair takes its share of the depth
 * when it is created.
 *
 * To sleep: poll until empty, call mlxk_cq_arm(), then mlxk_channel_take(). A completion that
 * arrived before the arming, and was not polled, wakes the sleeper as well.
 */
#ifndef MLXK_CQ_H
#define MLXK_CQ_H

#include <mlxk/device.h>

MLXK_BEGIN_DECLS

struct mlxk_channel;
struct mlxk_cq;
struct mlxk_qp;

/** Every result but OK and SIGNATURE leaves the queue pair in the error state. */
enum mlxk_result {
	MLXK_RESULT_OK,
	MLXK_RESULT_SIGNATURE, /**< A checksum did not match. The transfer completes separately. */
	/** The queue pair stopped first. Any part of the work may have been done. */
	MLXK_RESULT_FLUSHED,
	MLXK_RESULT_LOCAL_LENGTH,
	MLXK_RESULT_LOCAL_OPERATION,
	MLXK_RESULT_LOCAL_PROTECTION, /**< A scatter entry's lkey is wrong or does not cover it. */
	MLXK_RESULT_BIND, /**< A UMR was refused. */
	MLXK_RESULT_REMOTE_REQUEST,
	MLXK_RESULT_REMOTE_ACCESS, /**< The far side's rkey is wrong, or does not cover it. */
	MLXK_RESULT_REMOTE_OPERATION,
	MLXK_RESULT_RETRIES_EXCEEDED,
	MLXK_RESULT_OTHER, /**< Also the oldest request's, if a completion names none in flight. */
};

/** A few words for a message. */
const char *mlxk_result_text(enum mlxk_result result);

struct mlxk_completion {
	uint64_t id; /**< The request's. A signature error has none. */
	struct mlxk_qp *qp; /**< NULL for a signature error. */
	enum mlxk_result result;
	union {
		uint32_t length; /**< OK: the bytes that a read moved. */
		uint32_t mkey; /**< SIGNATURE: the mkey's value, for mlxk_mkey_pool_find(). */
		uint32_t syndromes; /**< Otherwise: the adapter's four bytes of reasons. */
	};
};

struct mlxk_cq_attr {
	void *context; /**< For mlxk_cq_context(). */
	struct mlxk_channel *channel; /**< Optional. */
	uint32_t depth; /**< At least the sum of its queue pairs' depths. */
	uint32_t entry_bytes; /**< 64, 128, or 0 for the size of a cache line. */
	uint32_t vector; /**< The interrupt that serves the channel. */
	uint32_t reserved;
};

MLXK_CHECKED int mlxk_cq_create_sized(struct mlxk_device *device, const struct mlxk_cq_attr *attr,
				      size_t attr_size, struct mlxk_cq **cq);

/** @return 0, -EINVAL (an attribute is out of range), -ENOMEM, or the kernel's error. */
MLXK_CHECKED static inline int mlxk_cq_create(struct mlxk_device *device,
					      const struct mlxk_cq_attr *attr, struct mlxk_cq **cq)
{
	return mlxk_cq_create_sized(device, attr, sizeof(*attr), cq);
}

/** @return 0, or -EBUSY while it has queue pairs. */
int mlxk_cq_destroy(struct mlxk_cq *cq);

void *mlxk_cq_context(const struct mlxk_cq *cq);

/**
 * Takes up to `max` completions, and returns how many. It never waits and cannot fail.
 *
 * A queue pair's requests complete in order. Each completion also frees the slots of the requests
 * before it that asked for none.
 *
 * If the adapter fails or is removed, requests in flight and all later ones complete as after
 * mlxk_qp_flush(). A poll finds that out once nothing has completed for 100 ms.
 */
MLXK_CHECKED unsigned int mlxk_cq_poll(struct mlxk_cq *cq, struct mlxk_completion *completions,
				       unsigned int max);

/** Asks for one event at the next completion. @return 0, or -EINVAL if it has no channel. */
MLXK_CHECKED int mlxk_cq_arm(struct mlxk_cq *cq);

/** Several completion queues of the device may share a channel. */
MLXK_CHECKED int mlxk_channel_create(struct mlxk_device *device, struct mlxk_channel **channel);

/** @return 0, or -EBUSY while it has completion queues. */
int mlxk_channel_destroy(struct mlxk_channel *channel);

/** A descriptor that is readable while an event waits. The caller may make it non-blocking. */
int mlxk_channel_fd(const struct mlxk_channel *channel);

/**
 * Waits for an event, and gives its queue, which is then no longer armed.
 *
 * @return 0, -EINTR, -EAGAIN if the descriptor is non-blocking and no event waits, or -EIO once the
 *         adapter has failed or been removed. Poll then, for the requests in flight.
 */
MLXK_CHECKED int mlxk_channel_take(struct mlxk_channel *channel, struct mlxk_cq **cq);

MLXK_END_DECLS

#endif
