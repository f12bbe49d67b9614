/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads device arguments by their table. */

#include "drivers/bus/devargs.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>

#include "common/core/diagnosis.h"

const struct mlxk_devarg *mlxk_devargs_row(const struct mlxk_devarg *table, const char *key)
{
	for (; table->key; table++)
		if (strcmp(table->key, key) == 0)
			return table;
	return NULL;
}

static bool parse_number(const char *text, uint64_t *number)
{
	char *end;

	/* strtoull() would take a sign, or nothing at all. */
	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, 0);
	return !errno && !*end;
}

static int read_one(const char *subject, const struct mlxk_devarg *row, const char *text,
		    void *values)
{
	uint64_t number;

	switch (row->kind) {
	case MLXK_DEVARG_NUMBER:
		if (!parse_number(text, &number) || number < row->min || number > row->max)
			return MLXK_FAIL(-EINVAL, subject,
					 "bad device argument %s=%s; give a number from %" PRIu64
					 " to %" PRIu64,
					 row->key, text, row->min, row->max);
		*(uint64_t *)RTE_PTR_ADD(values, row->offset) = number;
		return 0;
	case MLXK_DEVARG_SIGNED:
		if (!parse_number(text + (*text == '-'), &number) || number > row->max)
			return MLXK_FAIL(-EINVAL, subject,
					 "bad device argument %s=%s; give a number from -%" PRIu64
					 " to %" PRIu64,
					 row->key, text, row->max, row->max);
		*(uint64_t *)RTE_PTR_ADD(values, row->offset) = *text == '-' ? -number : number;
		return 0;
	case MLXK_DEVARG_TEXT:
		*(const char **)RTE_PTR_ADD(values, row->offset) = text;
		return 0;
	case MLXK_DEVARG_IGNORED:
	case MLXK_DEVARG_LIMITED:
		if (!parse_number(text + (*text == '-'), &number))
			return MLXK_FAIL(-EINVAL, subject,
					 "bad device argument %s=%s; give a number", row->key,
					 text);
		if (row->kind == MLXK_DEVARG_IGNORED) {
			MLXK_LOG(NOTICE, subject, "%s=%s is ignored: %s", row->key, text, row->why);
			return 0;
		}
		if (*text != '-' && number >= row->min && number <= row->max)
			return 0;
		break;
	case MLXK_DEVARG_REFUSED:
		break;
	}
	return MLXK_DECLINE(
		NULL, -ENOTSUP, subject,
		"the device argument %s=%s is not supported: %s; remove it, or use DPDK's mlx5 driver",
		row->key, text, row->why);
}

int mlxk_devargs_read(const char *subject, const struct rte_kvargs *given,
		      const struct mlxk_devarg *table, void *values)
{
	for (const struct mlxk_devarg *row = table; row->key; row++) {
		if (row->kind == MLXK_DEVARG_NUMBER || row->kind == MLXK_DEVARG_SIGNED)
			*(uint64_t *)RTE_PTR_ADD(values, row->offset) = row->initial;
		else if (row->kind == MLXK_DEVARG_TEXT)
			*(const char **)RTE_PTR_ADD(values, row->offset) = NULL;
	}
	for (unsigned int i = 0; i < given->count; i++) {
		const struct rte_kvargs_pair *pair = &given->pairs[i];
		const struct mlxk_devarg *row = mlxk_devargs_row(table, pair->key);
		int err = row ? read_one(subject, row, pair->value ? pair->value : "", values) : 0;

		if (err)
			return err;
	}
	return 0;
}
