/* SPDX-License-Identifier: BSD-3-Clause */
/* Error lines and numbers, spelt the same way in every program. Main thread only. */
#include "app/common/cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include <rte_version.h>

static const char *place_file;
static unsigned int place_line;

int cli_fail(int err, const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fprintf(stderr, "%s: ", program_invocation_short_name);
	if (place_file)
		fprintf(stderr, "%s, line %u: ", place_file, place_line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	return err;
}

void cli_set_place(const char *file, unsigned int line)
{
	place_file = file;
	place_line = line;
}

void cli_progress_clear(void)
{
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
}

void cli_progress(const char *format, ...)
{
	va_list args;

	if (!isatty(STDERR_FILENO))
		return;
	fflush(stdout);
	cli_progress_clear();
	fprintf(stderr, "%s: ", program_invocation_short_name);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
}

bool cli_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
	/* Base 0 would read 010 as eight. */
	int base = strncasecmp(text, "0x", 2) == 0 ? 16 : 10;
	uint64_t number;
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	number = strtoull(text, &end, base);
	if (errno || *end || number < min || number > max)
		return false;
	*value = number;
	return true;
}

void cli_print_version(const char *program)
{
	printf("%s %s (%s)\n", program, MLXK_VERSION, rte_version());
}
