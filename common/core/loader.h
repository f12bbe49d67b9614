/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds and loads a glue library. Any thread may call it. */
#ifndef MLXK_CORE_LOADER_H
#define MLXK_CORE_LOADER_H

#include "glue/glue.h"

enum mlxk_provider {
	MLXK_PROVIDER_MLX5,
	MLXK_PROVIDER_MLX4,
	MLXK_PROVIDER_COUNT,
};

/*
 * Gives the provider's table, which then stays loaded. A failure is logged about `subject`:
 * -ENOENT (no such library), -ELIBACC (it does not load) or -ELIBBAD (another version).
 */
int mlxk_glue_load(enum mlxk_provider provider, const char *subject, const struct mlxk_glue **glue);

/* The same for the glue that the PMDs need. */
int mlxk_dev_check_glue(const char *subject);

/* The same for the provider of a verbs CQ's device, or -ENOTSUP if that is none of these. */
int mlxk_glue_load_for(struct ibv_cq *cq, const char *subject, enum mlxk_provider *provider,
		       const struct mlxk_glue **glue);

#endif
