/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The states of a verbs RC QP that is connected to itself.
 *
 * Only DevX can force loopback, which needs no address. The kernel does not see these commands, and
 * believes the QP to be in reset throughout, so verbs must never modify it.
 */
#ifndef MLXK_DEVX_QP_H
#define MLXK_DEVX_QP_H

#include "common/devx/object.h"

struct mlxk_devx_qp {
	struct mlxk_device *dev;
	struct ibv_qp *verbs;
	uint32_t number;
	uint8_t log_reads; /* How many may be outstanding. */
	bool engines; /* It may post MMO WQEs. */
};

/* From reset to ready. */
int mlxk_devx_qp_connect(const struct mlxk_devx_qp *qp);

/*
 * From reset to receiving, to learn whether the firmware forces loopback. A refusal is the answer,
 * so it is no error and is not logged.
 */
int mlxk_devx_qp_try_loopback(const struct mlxk_devx_qp *qp, bool *works);

/* From any state. */
int mlxk_devx_qp_to_error(const struct mlxk_devx_qp *qp);
int mlxk_devx_qp_to_reset(const struct mlxk_devx_qp *qp);

#endif
