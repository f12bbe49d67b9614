/* SPDX-License-Identifier: BSD-3-Clause */
/* TIRs, which hash a frame and choose its queue. transport.c has the commands; rss.c the hash. */
#ifndef MLXK_SIM_DEVICE_TRANSPORT_H
#define MLXK_SIM_DEVICE_TRANSPORT_H

#include "sim/device/rq.h"

/* Two IPv6 addresses and two ports. */
#define SIM_HASH_INPUT_BYTES 36

/* Its RQs are the objects that it holds, in order. */
struct sim_rqt {
	struct mlxk_object object;
	uint8_t context[MLXK_SIZE(rqtc)];
};

struct sim_selector {
	unsigned int fields;
	uint8_t ip_version;
	uint8_t protocol;
};

struct sim_tir {
	struct mlxk_object object;
	uint8_t context[MLXK_SIZE(tirc)];
	struct sim_rq *rq; /* One of these two is NULL. */
	struct sim_rqt *rqt;
	bool sees_tunnels;
	bool symmetric;
	struct sim_selector outer;
	struct sim_selector inner;
	/* What each value of each input byte adds to the hash; built for the first frame. */
	uint32_t (*terms)[256];
};

/* Completes `arrival`, which has its packet, and returns the frame's queue. */
struct sim_rq *sim_tir_choose(struct sim_tir *tir, struct sim_arrival *arrival);

#endif
