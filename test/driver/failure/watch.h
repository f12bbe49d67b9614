/* SPDX-License-Identifier: BSD-3-Clause */
/* What the tests of failures keep an eye on: the log's length, and leaks after each death. */
#ifndef MLXK_TEST_DRIVER_FAILURE_WATCH_H
#define MLXK_TEST_DRIVER_FAILURE_WATCH_H

#include "test/support/sweep.h"

/* Between these, `text` must be logged, at most once a second. */
void log_watch_begin(void);
void log_watch_end(const char *text);

unsigned int log_count(const char *text);

/* Runs `life` with a fatal error after its first command, then its second, and so on. */
void sweep_deaths(void (*life)(void));

#endif
