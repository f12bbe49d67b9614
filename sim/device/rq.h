/* SPDX-License-Identifier: BSD-3-Clause */
/* Receive queues. rq.c has their commands and counters; receive.c puts frames into them. */
#ifndef SIM_DEVICE_RQ_H
#define SIM_DEVICE_RQ_H

#include "sim/device/packet.h"
#include "sim/device/wq.h"

struct sim_q_counter {
	struct sim_object object;
	uint32_t out_of_buffer;
};

/* A TIR's settings for LRO. */
struct sim_lro {
	unsigned int versions; /* MLXK_LRO_IPV4 and MLXK_LRO_IPV6 */
	uint32_t max_bytes;
	uint32_t timeout_us;
};

struct sim_rq {
	struct sim_wq wq;
	uint8_t context[MLXK_SIZE(rqc)];
	struct sim_q_counter *counter; /* NULL, or the last entry of object.held[]. */
	bool strips_vlan;
	bool pads_end;
	bool keeps_fcs;
	bool was_ready;
	uint16_t lwm; /* An event is due once fewer WQEs than this are left. 0: none is. */
	uint32_t merging; /* The segments in `session`. */
	struct sim_lro_session *session; /* NULL until the first. */
	/* For MPRQ; `strides` is 0 on any other RQ. */
	uint32_t strides;
	unsigned int log_stride_bytes;
	uint32_t shift; /* Bytes left free before each packet. */
	uint32_t next_stride;
};

/* What steering and the TIR have found out about a frame. */
struct sim_arrival {
	const struct sim_packet *packet;
	uint32_t tag;
	uint32_t hash;
	uint8_t hash_type;
	bool sees_tunnels;
	const struct sim_lro *lro; /* NULL if it is off. */
	uint32_t segments; /* 0, but for a packet that comes out of an LRO session. */
};

enum sim_delivery {
	SIM_DELIVERED, /* It consumed a WQE or strides, perhaps with an error CQE. */
	SIM_RQ_EMPTY,
	SIM_RQ_CLOSED,
};

enum sim_delivery sim_rq_deliver(struct sim_rq *rq, const struct sim_arrival *arrival);

/* The same without LRO, for a queue that is ready and has a WQE. */
enum sim_delivery sim_rq_write(struct sim_rq *rq, const struct sim_arrival *arrival);

/* Ends an LRO session whose time is up, or flushes the WQEs of a queue in error. */
unsigned int sim_rq_serve(struct sim_object *object);

/* lro.c. A frame joins the open session or ends it; false leaves the frame to the caller. */
bool sim_lro_join(struct sim_rq *rq, const struct sim_arrival *arrival);
/* For a queue that has a WQE. False if the frame cannot be merged. */
bool sim_lro_open(struct sim_rq *rq, const struct sim_arrival *arrival);
/* Whether it has ended the session. */
bool sim_lro_expire(struct sim_rq *rq);
void sim_lro_describe(const struct sim_rq *rq, uint32_t segments, struct mlxk_cqe *cqe);
void sim_lro_discard(struct sim_rq *rq);

#endif
