/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns libmlxk's log into reasons and problems. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <rte_log.h>

#include "app/info/info.h"
#include "common/core/diagnosis.h"

static char logged[4096];
static FILE *stream;

int words_capture(void)
{
	stream = fmemopen(logged, sizeof(logged) - 1, "w");
	return stream ? rte_openlog_stream(stream) : -errno;
}

/* JSON takes only UTF-8, which a path need not be. */
static json_t *string_of(char *text)
{
	json_t *string = json_string(text);

	if (string)
		return string;
	for (char *at = text; *at; at++)
		if (*at & 0x80)
			*at = '?';
	return json_string(text);
}

json_t *words_take(void)
{
	char *text = logged;
	json_t *words;

	fflush(stream);
	text[strcspn(text, "\n")] = '\0';
	/* "mlxk: SUBJECT: " */
	for (int part = 0; part < 2 && strstr(text, ": "); part++)
		text = strstr(text, ": ") + 2;
	words = string_of(text);
	rewind(stream);
	memset(logged, 0, sizeof(logged));
	mlxk_dev_take_diagnosis();
	return words;
}

json_t *words_take_problem(void)
{
	const struct mlxk_diagnosis diagnosis = mlxk_dev_take_diagnosis();

	return json_pack("{ss so sb}", "id", diagnosis.id ?: "other", "message", words_take(),
			 "declined", diagnosis.declined);
}
