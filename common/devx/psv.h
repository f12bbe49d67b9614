/* SPDX-License-Identifier: BSD-3-Clause */
/* A persistent signature value, in which the adapter keeps a running checksum. */
#ifndef MLXK_DEVX_PSV_H
#define MLXK_DEVX_PSV_H

#include "common/devx/object.h"

int mlxk_devx_psv_create(struct mlxk_device *dev, struct mlxk_devx_object *psv);

#endif
