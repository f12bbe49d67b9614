/* SPDX-License-Identifier: BSD-3-Clause */
/* PSVs, which hold a signature between transfers, and the reporting of signature errors. */
#ifndef MLXK_SIM_DEVICE_RDMA_PSV_H
#define MLXK_SIM_DEVICE_RDMA_PSV_H

#include "sim/device/rdma/access.h"

struct sim_psv {
	struct mlxk_object object;
	const struct mlxk_object *pd;
	struct sim_mark touched;
	uint32_t crc; /* As it runs: not yet inverted. */
	bool failed;
};

/* As sim_key_note_use(), for the PSVs that a key's BSF names. */
void sim_psvs_note_use(struct sim_work *work, const struct mlxk_signature_bsf *bsf, bool late);

/* The PSV in the low bits of a BSF's word. NULL ends the access, as false does for a layer. */
struct sim_psv *sim_psv_use(const struct sim_view *view, uint32_t word);

/* Completes `cqe`, which describes the mismatch, and writes it. The transfer goes on. */
void sim_psv_report(const struct sim_view *view, struct sim_psv *psv, struct mlxk_sigerr_cqe *cqe);

#endif
