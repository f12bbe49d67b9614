/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RC and UD queue pairs. qp.c has their commands, requester.c walks the send ring, and the other
 * files of this folder carry out one type of WQE each.
 *
 * A WQE is first issued, which reads its source or changes its mkey, and later retired, which
 * writes its destination and its CQE. WQEs are issued as far ahead as the fences allow.
 */
#ifndef SIM_DEVICE_RDMA_QP_H
#define SIM_DEVICE_RDMA_QP_H

#include "common/prm/offload.h"
#include "sim/device/rdma/adapter.h"
#include "sim/device/sq.h"

#define SIM_MAX_IN_FLIGHT 16
#define SIM_LOG_MAX_MESSAGE 30
#define SIM_LOG_MAX_READS 4
#define SIM_DATAGRAM_SEGS 4 /* Ahead of the list of a UD SEND. */

/* What a fence can wait for. */
enum sim_class {
	SIM_CLASS_LOCAL, /* UMR, SET_PSV and NOP */
	SIM_CLASS_READ,
	SIM_CLASS_MMO,
	SIM_CLASS_OUTBOUND, /* SEND and WRITE */
	SIM_CLASS_COUNT
};

/* Identifies one WQE. Serials are never reused within a process. */
struct sim_mark {
	uint32_t qpn;
	enum sim_class class;
	uint64_t serial;
};

/* Returned in place of a syndrome: the responder is not ready, so try again. */
#define SIM_WAIT (-1)

struct sim_work {
	struct sim_qp *qp;
	struct sim_send wqe;
	const struct sim_operation *operation;
	struct sim_mark mark;
	unsigned int blocks;
	int status; /* The result of issuing it: 0, a syndrome or SIM_WAIT. */
	uint64_t deadline_ns; /* 0 until it first waits. */
	uint8_t *data; /* The message, between issue and retirement. */
	uint32_t length;
	bool in_cqe; /* The completion carries the message. */
	uint8_t engine_error; /* An MMO's hw_syndrome. */
	struct mlxk_mmo_opaque opaque;
};

/* Both functions are optional, and return 0, a syndrome or SIM_WAIT. */
struct sim_operation {
	uint8_t opcode;
	enum sim_class class;
	unsigned int least_segments;
	int (*issue)(struct sim_work *work);
	int (*retire)(struct sim_work *work);
};

struct sim_receive_ring {
	struct sim_cq *cq;
	uint8_t *entries;
	uint32_t size; /* 0: there is none. */
	unsigned int log_stride;
	uint16_t done;
};

struct sim_srq {
	struct sim_object object;
	struct sim_ring ring;
	const struct sim_object *pd;
	struct sim_receive_ring list;
	uint16_t next; /* The WQE to use next. */
	bool cyclic; /* It ignores the links, and `next` runs freely. */
};

struct sim_qp {
	/* Its `done` counts issued WQEBBs. It stays in reset until the QP is in RTS. */
	struct sim_sq sq;
	struct sim_receive_ring rq;
	struct sim_srq *srq; /* Or NULL. With one, `rq` has only its CQ. */
	uint8_t context[MLXK_SIZE(qpc)];
	enum mlxk_qp_state state;
	bool has_mmo;
	bool has_sent;
	struct sim_work in_flight[SIM_MAX_IN_FLIGHT];
	unsigned int issued;
	unsigned int retired;
	uint64_t reported; /* The serial of the last WQE that got a completion. */
	/* For each class, the last serial that a fence or a CQE covers. */
	uint64_t settled[SIM_CLASS_COUNT];
};

#define SIM_QPC(qp, field) MLXK_GET(qpc, (qp)->context, field)
#define SIM_PATH(qp, field) \
	MLXK_GET(ads, MLXK_ADDR(qpc, &(qp)->context[0], primary_address_path), field)

static inline struct sim_object *sim_qp_object(struct sim_qp *qp)
{
	return &qp->sq.wq.object;
}

static inline const struct sim_model *sim_qp_model(const struct sim_qp *qp)
{
	return &qp->sq.wq.object.adapter->model;
}

static inline bool sim_qp_is_ud(const struct sim_qp *qp)
{
	return SIM_QPC(qp, st) == SIM_QP_SERVICE_UD;
}

/* qp.c */
void sim_qp_fail(struct sim_qp *qp);

/* requester.c */
void sim_requester_rung(struct sim_object *object, const uint32_t *value);
unsigned int sim_requester_serve(struct sim_qp *qp);
/* Drops what is in flight, without completions. */
void sim_requester_reset(struct sim_qp *qp);
/*
 * Reports missing-fence unless `work` is ordered after `earlier`. `did` and `number` describe the
 * earlier WQE in the message.
 */
void sim_work_check_after(const struct sim_work *work, const struct sim_mark *earlier,
			  const char *did, uint32_t number);
/* Makes room for a message of that length. */
void sim_work_reserve(struct sim_work *work, uint32_t length);

/* Both report the error, and evaluate to the syndrome. */
#define sim_work_violation(work, rule, ...) sim_send_violation(&(work)->wqe, rule, __VA_ARGS__)
#define sim_work_error(work, syndrome, ...)                                            \
	(sim_error_answer(sim_qp_object((work)->qp), &(work)->wqe.entry, __VA_ARGS__), \
	 MLXK_SYNDROME_##syndrome)

/* completion.c. A message of up to this length may be scattered to the CQE, not to memory. */
#define SIM_CQE_DATA_BYTES 32
void sim_qp_complete_send(const struct sim_work *work);
void sim_qp_fail_send(const struct sim_work *work, uint8_t syndrome);
/* These two use up a receive WQE. */
void sim_qp_complete_receive(struct sim_qp *qp, const struct sim_work *from, bool with_data);
void sim_qp_fail_receive(struct sim_qp *qp, uint8_t syndrome);

/* responder.c: the responder's half of a request. Each returns 0, a syndrome or SIM_WAIT. */
int sim_respond_to_read(struct sim_work *work);
int sim_respond_to_write(struct sim_work *work);
int sim_respond_to_send(struct sim_work *work);
/* The connected QP, or NULL if none would answer this one's packets. */
struct sim_qp *sim_qp_peer(struct sim_qp *qp);
unsigned int sim_responder_flush(struct sim_qp *qp);
/* Whether it is not NULL, and ready to receive. */
bool sim_qp_receives(const struct sim_qp *qp);
bool sim_qp_has_receive(struct sim_qp *qp);
/* Uses up the next receive WQE, and returns its index. */
uint16_t sim_qp_take_receive(struct sim_qp *qp);
/* Completes the next receive WQE with the message, and returns that WQE's syndrome. */
int sim_qp_receive(struct sim_qp *peer, struct sim_work *work);

/* The functions of the operations, in transfer.c, datagram.c, umr.c, psv.c and mmo.c. */
int sim_respond_to_datagram(struct sim_work *work);
int sim_send_issue(struct sim_work *work);
int sim_write_issue(struct sim_work *work);
int sim_read_issue(struct sim_work *work);
int sim_read_retire(struct sim_work *work);
int sim_umr_issue(struct sim_work *work);
int sim_set_psv_issue(struct sim_work *work);
int sim_mmo_issue(struct sim_work *work);
int sim_mmo_retire(struct sim_work *work);

static inline const struct mlxk_remote_seg *sim_work_remote(const struct sim_work *work)
{
	return (const struct mlxk_remote_seg *)(&work->wqe.ctrl + 1);
}

#endif
