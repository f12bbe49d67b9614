/* SPDX-License-Identifier: BSD-3-Clause */
/* What the programs share in talking to their user: error lines and numbers. */
#ifndef MLXK_APP_CLI_H
#define MLXK_APP_CLI_H

#include <stdbool.h>
#include <stdint.h>

#define CLI_EXIT_USAGE 2

/* Prints one line on standard error, after the program's name and the place. Returns `err`. */
__attribute__((format(printf, 2, 3))) int cli_fail(int err, const char *format, ...);

/* Names the line of a file that later errors are about. A null `file` clears it. */
void cli_set_place(const char *file, unsigned int line);

/* Shows one line of progress in place of the last, if standard error is a terminal. */
__attribute__((format(printf, 1, 2))) void cli_progress(const char *format, ...);
void cli_progress_clear(void);

/* Reads a whole decimal or 0x number that lies in [min, max]. */
bool cli_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value);

void cli_print_version(const char *program);

#endif
