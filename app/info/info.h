/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The parts of mlxk-info. Its findings are one JSON value, which doc/tools.md describes and the
 * table is printed from. Every verdict and every cure is libmlxk's, as in a probe.
 */
#ifndef MLXK_APP_INFO_H
#define MLXK_APP_INFO_H

#include <jansson.h>

#include "common/core/device.h"

/* words.c: takes what libmlxk logs, so that it can be shown in its place. */
int words_capture(void);
/* The first line that was logged since the last call of either, without its subject. */
json_t *words_take(void);
/* The same as a problem, with its id. */
json_t *words_take_problem(void);

/* adapter.c: one element of "adapters". Without a glue, only sysfs is asked. */
json_t *adapter_examine(const char *name, bool have_glue);

/* table.c */
void table_print(const json_t *findings);

#endif
