/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Queue pairs that are connected to themselves, so that a read or write moves data within the host.
 *
 * Post any number of requests, ring once, and poll the completion queue:
 *
 *	const struct mlxk_request request = { .id = 7, .signal = MLXK_SIGNAL_ALWAYS };
 *	const struct mlxk_remote to = { (uintptr_t)dst, mlxk_region_remote_key(region) };
 *
 *	err = mlxk_qp_write(qp, &request, pieces, count, to);
 *	mlxk_qp_ring(qp);
 *
 * Each request takes one slot until it, or a later one, completes; so ask for a completion at least
 * once in `depth` requests. Arguments are copied at once. A refused request posts nothing, and the
 * queue stays usable. A queue pair belongs to the thread of its completion queue.
 */
#ifndef MLXK_QP_H
#define MLXK_QP_H

#include <mlxk/cq.h>
#include <mlxk/region.h>

MLXK_BEGIN_DECLS

struct ibv_qp;

/** The most scatter entries of a read, whatever the queue pair's max_sges. */
#define MLXK_MAX_READ_SGES 30
/** The most bytes of one request. */
#define MLXK_MAX_LENGTH 0x40000000

/** Which earlier requests of the queue pair must have finished before a request starts. */
enum mlxk_fence {
	MLXK_FENCE_NONE,
	MLXK_FENCE_UMR, /**< Local work. An mkey's first use after its UMR needs at least this. */
	MLXK_FENCE_READS, /**< Reads, and local work. */
	MLXK_FENCE_ALL,
};

/** When a request gets a completion. */
enum mlxk_signal {
	MLXK_SIGNAL_ON_ERROR, /**< If it fails or is flushed. */
	MLXK_SIGNAL_ON_FIRST_ERROR, /**< If it is the first to fail; not if it is flushed. */
	MLXK_SIGNAL_ALWAYS,
	MLXK_SIGNAL_EVENT, /**< Always, and the adapter takes it for a solicited event. */
};

struct mlxk_request {
	uint64_t id; /**< Comes back in the completion. */
	enum mlxk_fence fence;
	enum mlxk_signal signal;
	bool solicited; /**< Sets the wire protocol's solicited-event bit. */
};

/** The far side of a read or write. */
struct mlxk_remote {
	uint64_t address;
	uint32_t key; /**< A region's rkey, or an mkey's value. */
};

enum mlxk_signaling {
	MLXK_SIGNALING_AS_ASKED,
	MLXK_SIGNALING_ALL, /**< ON_ERROR counts as ALWAYS. */
	/** ALWAYS counts as ON_ERROR, but the last request before a ring is ALWAYS. */
	MLXK_SIGNALING_LAST,
};

struct mlxk_qp_attr {
	uint32_t depth; /**< Requests in flight, of any kind and size. */
	uint32_t max_sges; /**< Scatter entries in one request; 0 counts as 1. */
	enum mlxk_signaling signaling;
};

MLXK_CHECKED int mlxk_qp_create_sized(struct mlxk_cq *cq, const struct mlxk_qp_attr *attr,
				      size_t attr_size, struct mlxk_qp **qp);

/**
 * Creates a queue pair, ready for requests, on the device of `cq`.
 *
 * @return 0, -ENOSPC (`cq` has less than `depth` to spare), -E2BIG (max_sges), -ENOTSUP (no
 *         loopback), -EINVAL, -ENOMEM, or the kernel's error.
 */
MLXK_CHECKED static inline int mlxk_qp_create(struct mlxk_cq *cq, const struct mlxk_qp_attr *attr,
					      struct mlxk_qp **qp)
{
	return mlxk_qp_create_sized(cq, attr, sizeof(*attr), qp);
}

/**
 * Requests in flight are dropped, and so are completions that were not polled. One may have been a
 * signature error, so reset the PSVs that those requests used.
 */
int mlxk_qp_destroy(struct mlxk_qp *qp);

/** The verbs queue pair, for queries. Do not post to it or modify it. */
struct ibv_qp *mlxk_qp_verbs(const struct mlxk_qp *qp);

/** How many more requests fit. Ask before posting several that are useless apart. */
unsigned int mlxk_qp_room(const struct mlxk_qp *qp);

/**
 * Posts a write: gathers `from`, and stores it at `to`.
 *
 * @return 0, -EAGAIN, -E2BIG, -EMSGSIZE (over MLXK_MAX_LENGTH), -EINVAL (an unknown fence or
 *         signal, or sides that overlap in part), or -EBUSY (see mlxk_umr_crc32c()). The adapter
 *         finds a wrong lkey, rkey or address, and completes the request with an error.
 */
MLXK_CHECKED int mlxk_qp_write(struct mlxk_qp *qp, const struct mlxk_request *request,
			       const struct mlxk_sge *from, unsigned int count,
			       struct mlxk_remote to);

/** Posts a read: fetches from `from`, and scatters over `to`. Errors are as for a write. */
MLXK_CHECKED int mlxk_qp_read(struct mlxk_qp *qp, const struct mlxk_request *request,
			      const struct mlxk_sge *to, unsigned int count,
			      struct mlxk_remote from);

/** Hands the adapter all that was posted since the last ring, if anything was. */
void mlxk_qp_ring(struct mlxk_qp *qp);

/**
 * Rings, and moves the queue pair to the error state. Requests that the adapter has not finished,
 * and all later ones, complete as MLXK_RESULT_FLUSHED, except those of MLXK_SIGNAL_ON_FIRST_ERROR.
 */
MLXK_CHECKED int mlxk_qp_flush(struct mlxk_qp *qp);

/**
 * Makes the queue pair empty and ready again, from any state. As with mlxk_qp_destroy(), requests
 * in flight and completions that were not polled are dropped. After a failure, call it again.
 */
MLXK_CHECKED int mlxk_qp_reconnect(struct mlxk_qp *qp);

MLXK_END_DECLS

#endif
