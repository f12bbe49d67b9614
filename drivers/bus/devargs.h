/* SPDX-License-Identifier: BSD-3-Clause */
/* Device arguments. One row of a table gives a key's parser, range, default and error text. */
#ifndef MLXK_BUS_DEVARGS_H
#define MLXK_BUS_DEVARGS_H

#include <stddef.h>
#include <stdint.h>

#include <rte_kvargs.h>

enum mlxk_devarg_kind {
	MLXK_DEVARG_NUMBER, /* Stored as a uint64_t. */
	MLXK_DEVARG_TEXT, /* Stored as a const char *, which lasts until the probe returns. */
	MLXK_DEVARG_IGNORED, /* Only tunes something that we lack. */
	MLXK_DEVARG_REFUSED, /* Would change behaviour, so the device is declined. */
	MLXK_DEVARG_LIMITED, /* From `min` to `max` it asks for what we do anyway; else as above. */
};

/* The `initial` of a number whose default depends on the adapter or on its configuration. */
#define MLXK_DEVARG_UNSET UINT64_MAX

/* A table ends with a row that has no key. */
struct mlxk_devarg {
	const char *key;
	enum mlxk_devarg_kind kind;
	size_t offset;
	uint64_t min;
	uint64_t max;
	uint64_t initial;
	const char *why; /* What to say when the key is ignored or refused. */
};

/* Sets `values` from the table's defaults, then from those of `given` that it has a row for. */
int mlxk_devargs_read(const char *subject, const struct rte_kvargs *given,
		      const struct mlxk_devarg *table, void *values);

const struct mlxk_devarg *mlxk_devargs_row(const struct mlxk_devarg *table, const char *key);

#endif
