/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs --cmdline-file, which is UTF-8 with any line ends. */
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

/* Returns 0 or -errno, which is -EILSEQ for anything but UTF-8 text. */
static int check_utf8(char *text, size_t length)
{
	iconv_t checker = iconv_open("UTF-8", "UTF-8");
	size_t room = length;
	char *copy, *out;
	int err = 0;

	if ((intptr_t)checker == -1)
		return -errno;
	copy = out = malloc(length + 1);
	if (!copy)
		err = -ENOMEM;
	else if (strlen(text) != length || iconv(checker, &text, &length, &out, &room) != 0)
		err = -EILSEQ;
	free(copy);
	iconv_close(checker);
	return err;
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

	if (!err)
		err = text ? check_utf8(text, length) : -ENOMEM;
	if (err == -EILSEQ) {
		err = cli_fail(
			-EINVAL,
			"%s is not UTF-8 text: save it as UTF-8, or convert it with iconv -f ENCODING -t UTF-8",
			path);
	} else if (err) {
		err = cli_fail(-EIO, "cannot read --cmdline-file %s: %s", path, strerror(-err));
	} else {
		blank_invisibles(text);
		err = run_lines(path, text);
	}
	free(text);
	return err;
}
