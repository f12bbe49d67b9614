/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a queue pair reaches memory. A transfer sees a key's wire side; beneath it lie up to two
 * layers, encryption and a signature, and then the key's list or its pages.
 */
#ifndef MLXK_SIM_DEVICE_RDMA_ACCESS_H
#define MLXK_SIM_DEVICE_RDMA_ACCESS_H

#include "sim/device/mkey.h"
#include "sim/device/rdma/qp.h"

#define SIM_CRC_BYTES 4

struct sim_key_setup {
	struct sim_mark changed;
	struct sim_mark used;
	uint32_t rounds; /* Of an interleaved list; 0 for a plain one. */
	bool has_crypto;
	bool has_signature;
	struct mlxk_crypto_bsf crypto;
	struct mlxk_signature_bsf signature;
	uint32_t signature_errors;
	uint64_t position; /* The next byte of a signed transfer. */
	uint8_t carried[SIM_CRC_BYTES]; /* Its CRC, as far as that has arrived. */
};

struct sim_access {
	struct sim_work *work; /* The request that it serves. */
	struct sim_qp *qp; /* Whose keys it may use. */
	struct sim_cq *cq; /* Where a signature error goes. */
	bool remote;
	bool writes;
	int syndrome;
};

static inline struct sim_access sim_local_access(struct sim_work *work, bool writes)
{
	return (struct sim_access){
		.work = work, .qp = work->qp, .cq = work->qp->sq.wq.cq, .writes = writes
	};
}

/* Copies to `data`, or from it, which may spoil it. False: it has reported, and set `syndrome`. */
bool sim_access_copy(struct sim_access *access, uint32_t key, uint64_t address, void *data,
		     uint64_t length);

struct sim_view;

/* Copies a range of one layer's outer side, by way of the view beneath it. */
typedef bool sim_layer_fn(const struct sim_view *inner, uint64_t offset, uint8_t *data,
			  uint64_t length);

struct sim_view {
	struct sim_access *access;
	struct sim_mkey *mkey;
	sim_layer_fn *const *layers;
	unsigned int depth;
};

bool sim_view_copy(const struct sim_view *view, uint64_t offset, uint8_t *data, uint64_t length);

/* These two end an access that a layer cannot serve. They return false. */
bool sim_access_fail(struct sim_access *access);
bool sim_access_refuse(struct sim_access *access, const char *reason);
#define sim_access_violation(access, rule, ...)                                                  \
	(sim_violation(SIM_RULE_##rule, sim_qp_object((access)->qp), &(access)->work->wqe.entry, \
		       __VA_ARGS__),                                                             \
	 sim_access_fail(access))

/*
 * Judges, as a WQE is issued, whether it waits for the changes to a key that it names. `late` says
 * that a card comes to that key only after it has moved on to later WQEs.
 */
void sim_key_note_use(struct sim_work *work, uint32_t key, bool late);
/* What a SEND with invalidate does. */
bool sim_key_invalidate(struct sim_qp *qp, uint32_t key);

/* The bytes of a data unit or a block; 0 for a reserved selector. */
uint32_t sim_selector_bytes(unsigned int selector);

/* The BSFs' checks return NULL, or what is wrong. */
const char *sim_xts_check_bsf(const struct mlxk_crypto_bsf *bsf);
bool sim_xts_is_outermost(const struct mlxk_crypto_bsf *bsf);
sim_layer_fn sim_xts_layer;

const char *sim_signature_check_bsf(const struct mlxk_signature_bsf *bsf);
uint64_t sim_signature_wire_length(const struct sim_mkey *mkey);
sim_layer_fn sim_signature_layer;

/* The three above turn to these for a BSF with signatures per block. */
const char *sim_blocks_check_bsf(const struct mlxk_signature_bsf *bsf);
uint64_t sim_blocks_wire_length(const struct sim_mkey *mkey);
sim_layer_fn sim_blocks_layer;

#endif
