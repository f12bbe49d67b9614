/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Software steering: the host writes steering entries (STEs) into the card's memory (ICM) by RDMA,
 * and the card follows them. The formats are those that rdma-core writes (providers/mlx5/
 * dr_ste_v1.c and dr_ste_v2.c); Linux's exported headers lack them.
 *
 * icm.c keeps the memory and its addresses, walk.c leads a frame from STE to STE, lookup.c builds
 * what an STE compares, and action.c runs what it does on a hit.
 */
#ifndef SIM_DEVICE_STE_STE_H
#define SIM_DEVICE_STE_STE_H

#include "sim/device/steering.h"

#define SIM_STE_BYTES 64
#define SIM_STE_TAG_BYTES 16

/* Firmware chooses among 8 flex parsers. These lie in different lookup types. */
#define SIM_FLEX_PARSER_MPLS_OVER_GRE 2
#define SIM_FLEX_PARSER_MPLS_OVER_UDP 5

/* Above bit 32, an ICM address has its sim_icm_area or one of these. Below it is 64 times an id. */
enum sim_icm_target {
	SIM_ICM_RX_DROP = SIM_ICM_PATTERN + 1,
	SIM_ICM_TX_DROP,
	SIM_ICM_TX_ALLOW,
	SIM_ICM_FDB_RX_DROP,
	SIM_ICM_FDB_TX_DROP,
	SIM_ICM_RX_VPORT,
	SIM_ICM_TX_VPORT,
	SIM_ICM_TIR,
	SIM_ICM_FLOW_TABLE,
	SIM_ICM_SAMPLER,
};

static inline uint64_t sim_icm_start(unsigned int area_or_target)
{
	return (uint64_t)area_or_target << 32;
}

void sim_icm_fill_caps(const struct sim_model *model, unsigned int number, uint8_t *page);

/* These return NULL unless the range is allocated in that area, is in the block, or is an object.
 */
const uint8_t *sim_icm_find(const struct sim_adapter *adapter, enum sim_icm_area area,
			    uint64_t address, uint64_t length);
uint8_t *sim_icm_bytes(const struct sim_object *object, uint64_t offset, uint64_t length);
struct sim_object *sim_icm_object(struct sim_adapter *adapter, uint64_t address);
struct sim_object *sim_icm_vport(struct sim_adapter *adapter, uint64_t address, bool receives);

/* A queue pair counts as a writer of STEs if an MR over ICM was made in its PD. */
void sim_icm_note_mr(struct sim_object *icm, const struct sim_object *pd);
bool sim_icm_has_mr_in(const struct sim_adapter *adapter, const struct sim_object *pd);

/* writer.c: runs all that those queue pairs have posted, and returns how many WQEs that was. */
unsigned int sim_ste_write(struct sim_adapter *adapter);
/* Whether ste_writes=late holds back what this queue pair has posted. */
struct sim_qp;
bool sim_ste_writes_wait(const struct sim_qp *qp);

/* A frame on its way through STEs. */
struct sim_walk {
	struct sim_verdict *verdict;
	const struct sim_object *table; /* At which it started. */
	struct sim_match_value match;
	struct sim_copy *copy; /* NULL until an action changes the frame. */
	uint32_t tag;
	uint64_t address; /* Of the present STE. */
};

void sim_ste_walk(struct sim_verdict *verdict, const struct sim_table *table,
		  const struct sim_packet *packet, uint32_t tag);

/* Reports a broken rule at the present STE, drops the frame, and returns false. */
bool sim_walk_violation(struct sim_walk *walk, enum sim_rule rule, const char *what,
			uint64_t value);

/* Builds the frame's tag for a lookup type. Returns false if that is not modelled. */
bool sim_ste_tag(struct sim_match_value *match, unsigned int lookup,
		 uint8_t tag[SIM_STE_TAG_BYTES]);

/* Runs an STE's actions. Returns false if the frame is dropped. */
bool sim_ste_act(struct sim_walk *walk, const uint8_t *actions, size_t size);

/* For a guest, whose kernel names ICM by its address. */
int sim_icm_create(struct sim_command *command, uint64_t address, uint64_t size);
struct sim_object *sim_icm_block(const struct sim_adapter *adapter, uint64_t address,
				 uint64_t *offset);

#endif
