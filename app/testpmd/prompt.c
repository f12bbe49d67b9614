/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The prompt. A terminal gets DPDK's line editor, with history and completion. Other input is
 * read as plain lines of any length, and a command that fails there shows in the exit status.
 */
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include <cmdline_rdline.h>
#include <rte_string_fns.h>

#include "app/common/cli.h"
#include "app/testpmd/command.h"
#include "app/testpmd/forward.h"

#define PROMPT "testpmd> "
#define COMPLETION_LIST 1 /* beside RDLINE_RES_COMPLETE, which inserts */

/* Returns EOF also when the program is to end. */
static int read_byte(void)
{
	static unsigned char block[BUFSIZ];
	static ssize_t length, at;

	if (forward_quit_requested())
		return EOF;
	if (at == length) {
		if (forward_wait(STDIN_FILENO, FORWARD_FOREVER) != FORWARD_INPUT)
			return EOF;
		length = read(STDIN_FILENO, block, sizeof(block));
		length = RTE_MAX(length, 0);
		at = 0;
	}
	return at < length ? block[at++] : EOF;
}

static int run_plain_lines(void)
{
	bool failed = false;
	int byte = 0;

	while (byte != EOF && !forward_quit_requested()) {
		char *line = NULL;
		size_t length;
		FILE *text = open_memstream(&line, &length);

		if (!text)
			return cli_fail(-ENOMEM, "no memory for a command");
		fputs(PROMPT, stdout);
		while ((byte = read_byte()) != EOF && byte != '\n')
			fputc(byte, text);
		if (fclose(text) == 0 && !forward_quit_requested()) {
			puts(line);
			failed |= command_run(line) != 0;
		}
		free(line);
	}
	return failed ? -EINVAL : 0;
}

static int write_byte(struct rdline *editor __rte_unused, char byte)
{
	return putchar(byte);
}

static void run_edited_line(struct rdline *editor, const char *line, unsigned int size __rte_unused)
{
	char *copy = strndup(line, strcspn(line, "\n"));

	if (!copy)
		return;
	if (copy[0])
		rdline_add_history(editor, copy);
	command_run(copy);
	free(copy);
}

/* Keeps those that start with `stem`, and <kinds> of value as long as nothing is typed. */
static void keep_candidates(struct parser *parser, const char *stem)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < parser->expected_count; i++)
		if (strncmp(parser->expected[i], stem, strlen(stem)) == 0)
			memmove(parser->expected[kept++], parser->expected[i], PARSER_NAME_SIZE);
	parser->expected_count = kept;
}

static size_t shared_length(const struct parser *parser)
{
	const char *first = parser->expected[0];
	size_t length = first[0] == '<' ? 0 : strlen(first);

	for (unsigned int i = 1; i < parser->expected_count; i++)
		while (strncmp(first, parser->expected[i], length) != 0)
			length--;
	return length;
}

/* `state` is 0 for Tab and -1 for '?'; the editor then calls again for each line of a list. */
static int complete(struct rdline *editor __rte_unused, const char *line, char *text,
		    unsigned int size, int *state)
{
	const char *space = strrchr(line, ' '), *stem = space ? space + 1 : line;
	unsigned int listed = RTE_MAX(*state, 0);
	struct parser parser;
	char before[BUFSIZ];

	snprintf(before, sizeof(before), "%.*s", (int)(stem - line), line);
	command_list_next_words(&parser, before);
	keep_candidates(&parser, stem);
	if (listed >= parser.expected_count)
		return 0;
	if (*state == 0) {
		int gain = (int)shared_length(&parser) - (int)strlen(stem);
		bool unique = parser.expected_count == 1 && parser.expected[0][0] != '<';

		if (gain > 0 || unique) {
			snprintf(text, size, "%.*s%s", gain, parser.expected[0] + strlen(stem),
				 unique ? " " : "");
			return RDLINE_RES_COMPLETE;
		}
	}
	strlcpy(text, parser.expected[listed], size);
	*state = (int)listed + 1;
	return COMPLETION_LIST;
}

static int run_terminal(const struct termios *saved)
{
	struct rdline *editor = rdline_new(write_byte, run_edited_line, complete, NULL);
	struct termios raw = *saved;
	int byte, result = RDLINE_RES_SUCCESS;

	if (!editor)
		return cli_fail(-ENOMEM, "no memory for the prompt");
	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	rdline_newline(editor, PROMPT);
	while (result != RDLINE_RES_EOF && (byte = read_byte()) != EOF) {
		result = rdline_char_in(editor, (char)byte);
		if (result == RDLINE_RES_VALIDATED && !forward_quit_requested())
			rdline_newline(editor, PROMPT);
	}
	putchar('\n');
	tcsetattr(STDIN_FILENO, TCSANOW, saved);
	rdline_free(editor);
	return 0;
}

int prompt_run(void)
{
	struct termios saved;

	return tcgetattr(STDIN_FILENO, &saved) == 0 ? run_terminal(&saved) : run_plain_lines();
}
