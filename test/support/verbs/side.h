/* SPDX-License-Identifier: BSD-3-Clause */
/* One side of an RC connection, in plain verbs on any provider. A failure ends the program. */
#ifndef MLXK_TEST_SUPPORT_VERBS_SIDE_H
#define MLXK_TEST_SUPPORT_VERBS_SIDE_H

#include <infiniband/verbs.h>
#include <stdbool.h>

#define SIDE_BYTES 16384
#define SIDE_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define SIDE_PSN 0xfffff0

/* Zeros stand for what most tests want. */
struct side_shape {
	unsigned int port; /* Of the software adapter. */
	int cq_entries;
	struct ibv_qp_cap cap;
	bool no_rnr_retries;
};

struct side {
	struct side_shape shape;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint8_t *bytes;
};

void side_open(struct side *side, struct side_shape shape);
void side_close(struct side *side);
/* Another queue pair in the side's domain. */
struct ibv_qp *side_make_qp(const struct side *side, struct ibv_cq *cq);
/* Takes `qp`, which is of `side`, from reset to ready to send. */
void side_connect(const struct side *side, struct ibv_qp *qp, const struct ibv_qp *peer);
/* Opens both sides, and connects them. */
void sides_open(struct side *one, struct side *other, struct side_shape shape);

void set_state(struct ibv_qp *qp, enum ibv_qp_state state);
enum ibv_qp_state state_of(struct ibv_qp *qp);

struct ibv_sge side_range(const struct side *side, size_t offset, uint32_t length);
/* A signalled request, which for a read or write names the start of `peer`. */
struct ibv_send_wr side_request(const struct side *peer, enum ibv_wr_opcode opcode, uint64_t id,
				struct ibv_sge *list, int count);
void post_send(struct ibv_qp *qp, struct ibv_send_wr request);
void post_receive(struct ibv_qp *qp, uint64_t id, struct ibv_sge *list, int count);

/* These two step a parked adapter first. The second takes the event, and acknowledges it. */
struct ibv_wc expect_completion(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status);
struct ibv_cq *take_event(const struct side *side);

#endif
