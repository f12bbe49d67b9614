/* SPDX-License-Identifier: BSD-3-Clause */
/* PSVs, which hold a signature between transfers, and the reporting of signature errors. */
#ifndef SIM_DEVICE_RDMA_PSV_H
#define SIM_DEVICE_RDMA_PSV_H

#include "sim/device/rdma/access.h"

struct sim_psv {
	struct sim_object object;
	const struct sim_object *pd;
	struct sim_mark touched;
	uint32_t crc; /* The running value, before the final inversion. */
	bool failed;
};

/* As sim_mkey_note_use(), for the PSVs that an mkey's BSF names. */
void sim_psvs_note_use(struct sim_work *work, const struct mlxk_signature_bsf *bsf, bool late);

/* The PSV whose index is in the low bits of a BSF word. On NULL, the access has been failed. */
struct sim_psv *sim_psv_use(const struct sim_view *view, uint32_t word);

/* Completes `cqe`, which describes the mismatch, and writes it. The transfer goes on. */
void sim_psv_report(const struct sim_view *view, struct sim_psv *psv, struct mlxk_sigerr_cqe *cqe);

#endif
