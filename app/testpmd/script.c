/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs --cmdline-file, as any editor may have saved it: any line ends, UTF-8 or marked UTF-16. */
#include <iconv.h>
#include <stdlib.h>

#include "app/common/cli.h"
#include "app/testpmd/command.h"
#include "app/testpmd/forward.h"

/* The caller frees `text`, also after a failure. */
static int read_file(const char *path, char **text, size_t *length)
{
	FILE *file = fopen(path, "re");
	FILE *copy = file ? open_memstream(text, length) : NULL;
	char block[BUFSIZ];
	int err = copy ? 0 : -errno;

	while (!err && !feof(file)) {
		size_t got = fread(block, 1, sizeof(block), file);

		if (ferror(file) || fwrite(block, 1, got, copy) != got)
			err = -errno;
	}
	if (copy && fclose(copy) != 0)
		err = -ENOMEM;
	if (file)
		fclose(file);
	return err;
}

/* Leaves the text as it is unless it is sound UTF-16 with a byte order mark. */
static void convert_utf16(char **text, size_t *length)
{
	size_t in_left = *length, out_left = *length * 2;
	char *in = *text, *converted, *out;
	iconv_t converter;

	if (strncmp(in, "\xff\xfe", 2) != 0 && strncmp(in, "\xfe\xff", 2) != 0)
		return;
	converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return;
	converted = out = calloc(1, out_left + 1);
	if (converted && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1) {
		*length = out - converted;
		RTE_SWAP(*text, converted);
	}
	free(converted);
	iconv_close(converter);
}

/* A byte order mark, a no-break or zero-width space from a web page, and DOS's end of file. */
static void blank_invisibles(char *text)
{
	static const char *const invisibles[] = { "\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b",
						  "\x1a" };

	for (unsigned int i = 0; i < RTE_DIM(invisibles); i++)
		for (char *at = text; (at = strstr(at, invisibles[i]));)
			memset(at, ' ', strlen(invisibles[i]));
}

static int run_lines(const char *path, char *text)
{
	int err = 0;

	for (unsigned int number = 1; *text && !err && !forward_quit_requested(); number++) {
		char *line = text, *end = line + strcspn(line, "\r\n");

		text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		cli_set_place(path, number);
		err = command_run(line);
	}
	cli_set_place(NULL, 0);
	return err;
}

int script_run(const char *path)
{
	char *text = NULL;
	size_t length = 0;
	int err = read_file(path, &text, &length);

	if (err || !text) {
		free(text);
		return cli_fail(-EIO, "cannot read --cmdline-file %s: %s", path, strerror(-err));
	}
	convert_utf16(&text, &length);
	if (strlen(text) == length) {
		blank_invisibles(text);
		err = run_lines(path, text);
	} else {
		err = cli_fail(-EINVAL, "%s is not text: save it as UTF-8", path);
	}
	free(text);
	return err;
}
