/* SPDX-License-Identifier: BSD-3-Clause */
/* Device arguments. A row of a table gives one's parser, range, default and error text. */
#ifndef MLXK_BUS_DEVARGS_H
#define MLXK_BUS_DEVARGS_H

#include <stddef.h>
#include <stdint.h>

#include <rte_kvargs.h>

enum mlxk_devarg_kind {
	MLXK_DEVARG_NUMBER, /* Stored as a uint64_t. */
	MLXK_DEVARG_SIGNED, /* Stored as an int64_t, within `max` of 0. */
	MLXK_DEVARG_TEXT, /* Stored as a const char *, which lasts until the probe returns. */
	MLXK_DEVARG_IGNORED, /* Tunes something that we lack, so it is only logged. */
	MLXK_DEVARG_REFUSED, /* Would change behaviour, so the device is declined. */
	MLXK_DEVARG_LIMITED, /* Declined unless from `min` to `max`, the values we serve. */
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
	const char *why; /* What to say when the argument is ignored or refused. */
};

/*
 * The rows. A file with a table defines MLXK_DEVARGS_STRUCT, the structure that takes the values,
 * before its first include. buildtools/pmdinfo reads the tables by these names.
 */
#ifdef MLXK_DEVARGS_STRUCT
/* clang-format off */
#define NUMBER(key, field, low, high, preset) \
	{ key, MLXK_DEVARG_NUMBER, offsetof(MLXK_DEVARGS_STRUCT, field), low, high, preset, NULL }
#define SIGNED(key, field, bound) \
	{ key, MLXK_DEVARG_SIGNED, offsetof(MLXK_DEVARGS_STRUCT, field), .max = (bound) }
#define TEXT(key, field) { key, MLXK_DEVARG_TEXT, .offset = offsetof(MLXK_DEVARGS_STRUCT, field) }
#define IGNORED(key, reason) { key, MLXK_DEVARG_IGNORED, .why = (reason) }
#define LIMITED(key, low, high, reason) \
	{ key, MLXK_DEVARG_LIMITED, .min = (low), .max = (high), .why = (reason) }
/* clang-format on */
#endif

/* Sets `values` from the table's defaults, then from those of `given` that it has a row for. */
int mlxk_devargs_read(const char *subject, const struct rte_kvargs *given,
		      const struct mlxk_devarg *table, void *values);

const struct mlxk_devarg *mlxk_devargs_row(const struct mlxk_devarg *table, const char *key);

#endif
