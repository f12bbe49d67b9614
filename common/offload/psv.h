/* SPDX-License-Identifier: BSD-3-Clause */
/* A public PSV's insides. */
#ifndef MLXK_OFFLOAD_PSV_H
#define MLXK_OFFLOAD_PSV_H

#include "common/devx/crypto.h"

struct mlxk_psv {
	struct mlxk_devx_object object;
};

#endif
