/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The memory-to-memory (MMO) engines. mmo.c does what they share: the WQE, mkeys, buffers, ordering
 * and completion. An engine is one file that defines a struct sim_mmo_engine, and a line in
 * engines.def.
 */
#ifndef SIM_DEVICE_RDMA_MMO_H
#define SIM_DEVICE_RDMA_MMO_H

#include "sim/device/rdma/qp.h"

/* No source names a card's syndrome for a corrupt stream. */
#define SIM_CORRUPT_STREAM 0x12

struct sim_job {
	struct sim_work *work; /* For sim_work_violation(), and its queue pair's PD. */
	uint32_t control1;
	uint32_t control2;
	const uint8_t *in;
	uint32_t in_length;
	uint8_t *out;
	uint32_t out_room;
	/* Set by the engine: the bytes of `out` to scatter, even after an error. */
	uint32_t produced;
	struct mlxk_mmo_opaque *opaque; /* As the driver left it; mmo.c sets its syndrome. */
};

struct sim_mmo_engine {
	uint8_t opmod;
	size_t opaque_bytes; /* How much of the opaque area it reads and writes, and its alignment.
			      */
	/* The largest gather segment, as a power of 2; 0 if this model lacks the engine. */
	unsigned int (*log_max_bytes)(const struct sim_model *model);
	/* Sets its bits in a page of QUERY_HCA_CAP, on a model that has it. */
	void (*advertise)(const struct sim_model *model, unsigned int number, uint8_t *page);
	/* Returns 0, sim_job_fail() or sim_work_violation(). */
	int (*run)(struct sim_job *job);
};

#define ENGINE(name) extern const struct sim_mmo_engine sim_##name##_engine;
#include "sim/device/rdma/engines.def"
#undef ENGINE

/* NULL if this model lacks it. */
const struct sim_mmo_engine *sim_mmo_engine(const struct sim_model *model, unsigned int opmod);
bool sim_mmo_has_any(const struct sim_model *model);
void sim_mmo_fill_caps(const struct sim_model *model, unsigned int number, uint8_t *page);

/* Ends a job as a card does on bad data or too little room. `hw_syndrome` is not 0. */
int sim_job_fail(struct sim_job *job, uint8_t hw_syndrome, const char *reason);
/* Writes the lengths, and the checksums of the uncompressed data, to the opaque area. */
void sim_job_report(struct sim_job *job, const uint8_t *plain, uint32_t length);

/* The decompress engine, for any format but deflate. */
int sim_lz4_run(struct sim_job *job);

#endif
