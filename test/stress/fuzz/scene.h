/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One port of the model, linked into the target and looped back, with an object of every kind.
 * The commands that made them are recorded. Replayed after a reset, they get the same numbers.
 * All memory that the model may reach is from malloc, so AddressSanitizer guards its ends.
 */
#ifndef MLXK_TEST_STRESS_FUZZ_SCENE_H
#define MLXK_TEST_STRESS_FUZZ_SCENE_H

#include "sim/device/rdma/qp.h"
#include "test/stress/fuzz/fuzz.h"

#define SCENE_MAX_COMMAND_BYTES 1280
#define SCENE_MAX_COMMANDS 96
#define SCENE_MAX_OBJECTS 128
#define SCENE_RING_BYTES 4096

/* Each region has this address and size. The first holds a frame at the start of every slot. */
#define SCENE_ADDRESS 0x100000
#define SCENE_SLOT_BYTES 1024
#define SCENE_FRAMES 8
#define SCENE_FRAME_BYTES 300
#define SCENE_REGION_BYTES (32 * SCENE_SLOT_BYTES)

enum scene_region {
	REGION_OPEN,
	REGION_READ_ONLY,
	REGION_OF_OTHER_PD,
	SCENE_REGIONS
};

enum scene_ring {
	RING_TX_CQ,
	RING_RX_CQ,
	RING_QP_CQ,
	RING_SQ,
	RING_RQ,
	RING_STRIDING_RQ,
	RING_QP,
	SCENE_RINGS
};

struct scene_command {
	size_t size;
	uint8_t in[SCENE_MAX_COMMAND_BYTES];
};

extern struct scene {
	struct sim_adapter *adapter;
	uint16_t uid;
	uint8_t *uar_page;
	uint8_t *regions[SCENE_REGIONS];
	uint8_t *rings[SCENE_RINGS];
	uint8_t *records;
	uint32_t pd, uar, keys[SCENE_REGIONS], umems[SCENE_RINGS], record_umem;
	/* What the recorded commands make. */
	uint32_t table, crypto_key, signature_key, list_key, xts_dek, gcm_dek, psv;
	struct scene_command commands[SCENE_MAX_COMMANDS];
	unsigned int command_count;
	/* What commands have made since the reset, and has not been given up. */
	struct sim_object *objects[SCENE_MAX_OBJECTS];
	unsigned int object_count;
} scene;

void scene_prepare(void);
/* recording.c */
void scene_record(void);

/* Makes the port one of several cards, with fresh memory. */
void scene_reset(struct input *input);
/* Gives up all objects, and checks that none stays and that guarded memory is untouched. */
void scene_clear(void);

/* Returns the command's status. */
int scene_run(const void *in, size_t in_size, void *out, size_t out_size);
void scene_replay(unsigned int index);

/* As input_number(), or the number or key of something that exists. */
uint64_t scene_number(struct input *input, uint64_t old);

/* Has the model decode what follows, as for --trace. */
void scene_trace(bool on);

/* Fills every receive ring, and sends what arrives to that table or TIR. */
void scene_receive(struct sim_object *destination);
/* Gives a WQE its place and queue, and posts it if there is room. Its size field is kept. */
void scene_post(struct sim_sq *sq, void *wqe, size_t bytes);
void scene_step(void);

#endif
