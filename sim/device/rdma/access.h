/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a QP reaches memory. A transfer sees an mkey's wire side. Beneath it lie up to two layers,
 * encryption and a signature, and then the mkey's KLM list or its pages.
 */
#ifndef SIM_DEVICE_RDMA_ACCESS_H
#define SIM_DEVICE_RDMA_ACCESS_H

#include "sim/device/mkey.h"
#include "sim/device/rdma/qp.h"

#define SIM_CRC_BYTES 4

struct sim_mkey_setup {
	struct sim_mark changed;
	struct sim_mark used;
	uint32_t rounds; /* Of an interleaved list; 0 for a plain one. */
	bool has_crypto;
	bool has_signature;
	struct mlxk_crypto_bsf crypto;
	struct mlxk_signature_bsf signature;
	uint32_t signature_errors;
	uint64_t position; /* The next byte of a signed transfer. */
	uint8_t carried[SIM_CRC_BYTES]; /* The CRC bytes received so far. */
};

struct sim_access {
	struct sim_work *work; /* The request that it serves. */
	struct sim_qp *qp; /* The QP whose PD the mkeys must be in. */
	const struct sim_object *pd; /* Unless NULL, an SRQ's, in place of that. */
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

/*
 * Copies to `data` or, for a write, from it; a write may modify `data`. On failure it reports the
 * error, sets `syndrome` and returns false.
 */
bool sim_access_copy(struct sim_access *access, uint32_t mkey_value, uint64_t address, void *data,
		     uint64_t length);

struct sim_view;

/* Copies a range of a layer's wire side, using `inner` to reach the layers beneath. */
typedef bool sim_layer_fn(const struct sim_view *inner, uint64_t offset, uint8_t *data,
			  uint64_t length);

struct sim_view {
	struct sim_access *access;
	struct sim_mkey *mkey;
	sim_layer_fn *const *layers;
	unsigned int depth;
};

bool sim_view_copy(const struct sim_view *view, uint64_t offset, uint8_t *data, uint64_t length);

/* These two fail an access, without and with an error message. They return false. */
bool sim_access_fail(struct sim_access *access);
bool sim_access_refuse(struct sim_access *access, const char *reason);
#define sim_access_violation(access, rule, ...)                                                  \
	(sim_violation(SIM_RULE_##rule, sim_qp_object((access)->qp), &(access)->work->wqe.entry, \
		       __VA_ARGS__),                                                             \
	 sim_access_fail(access))

/*
 * Checks, as a WQE is issued, that it is fenced from the last UMR of an mkey that it uses. `late`
 * means that a card may still use the mkey after it has started later WQEs.
 */
void sim_mkey_note_use(struct sim_work *work, uint32_t mkey_value, bool late);
/* What a SEND with invalidate does. */
bool sim_mkey_invalidate(struct sim_qp *qp, uint32_t mkey_value);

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
