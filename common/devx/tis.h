/* SPDX-License-Identifier: BSD-3-Clause */
/* A transport domain groups one user's senders and receivers; a TIS joins SQs to the port. */
#ifndef MLXK_DEVX_TIS_H
#define MLXK_DEVX_TIS_H

#include "common/devx/object.h"

int mlxk_devx_domain_create(struct mlxk_device *dev, struct mlxk_devx_object *domain);
int mlxk_devx_tis_create(const struct mlxk_devx_object *domain, struct mlxk_devx_object *tis);

#endif
