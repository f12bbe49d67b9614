/* SPDX-License-Identifier: BSD-3-Clause */
/* TIRs, which hash a frame and choose its queue. transport.c has the commands; rss.c the hash. */
#ifndef SIM_DEVICE_TRANSPORT_H
#define SIM_DEVICE_TRANSPORT_H

#include "sim/device/rq.h"

/* Two IPv6 addresses and two ports. */
#define SIM_HASH_INPUT_BYTES 36

/* Its RQs are in object.held[], in table order. */
struct sim_rqt {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(rqtc)];
};

struct sim_selector {
	unsigned int fields;
	uint8_t ip_version;
	uint8_t protocol;
};

struct sim_tir {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(tirc)];
	struct sim_rq *rq; /* One of these two is NULL. */
	struct sim_rqt *rqt;
	bool sees_tunnels;
	bool symmetric;
	struct sim_lro lro;
	struct sim_selector outer;
	struct sim_selector inner;
	/*
	 * The Toeplitz term of each value of each input byte; built when the first frame is hashed.
	 */
	uint32_t (*terms)[256];
};

/* Hashes arrival->packet, fills in the rest of `arrival`, and returns the frame's RQ. */
struct sim_rq *sim_tir_choose(struct sim_tir *tir, struct sim_arrival *arrival);

#endif
