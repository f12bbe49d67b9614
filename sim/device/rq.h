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

struct sim_rq {
	struct sim_wq wq;
	uint8_t context[MLXK_SIZE(rqc)];
	struct sim_q_counter *counter; /* NULL, or the last entry of object.held[]. */
	bool strips_vlan;
	bool keeps_fcs;
	bool was_ready;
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
};

enum sim_delivery {
	SIM_DELIVERED, /* It consumed a WQE or strides, perhaps with an error CQE. */
	SIM_RQ_EMPTY,
	SIM_RQ_CLOSED,
};

enum sim_delivery sim_rq_deliver(struct sim_rq *rq, const struct sim_arrival *arrival);

/* Flushes the WQEs of a queue in error; returns how many. */
unsigned int sim_rq_flush(struct sim_object *object);

#endif
