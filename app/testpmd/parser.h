/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A cursor over the words of a command. Each word that fails to match leaves a note of what would
 * have matched, so one grammar gives parsing, error messages and completion.
 */
#ifndef MLXK_TESTPMD_PARSER_H
#define MLXK_TESTPMD_PARSER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PARSER_MAX_WORDS 2048
#define PARSER_MAX_EXPECTED 64
#define PARSER_NAME_SIZE 64
#define PARSER_BLANKS " \t\r\n"

struct parser {
	char *words[PARSER_MAX_WORDS];
	unsigned int count;
	unsigned int at;
	/* What could have stood at the furthest word reached: keywords, and <kinds> of value. */
	unsigned int furthest;
	unsigned int expected_count;
	char expected[PARSER_MAX_EXPECTED][PARSER_NAME_SIZE];
};

/* Splits `line` in place. Fails if it has too many words. */
bool parser_init(struct parser *parser, char *line);

/* The next word, or "" at the end. */
const char *parser_peek(const struct parser *parser);

/* Steps over the next word if `matches`, and otherwise notes `name` as expected. */
bool parser_accept(struct parser *parser, bool matches, const char *name);

bool parser_keyword(struct parser *parser, const char *keyword);
bool parser_number(struct parser *parser, uint64_t min, uint64_t max, uint64_t *value);
bool parser_end(struct parser *parser);

/* Reads pairs of hexadecimal digits. `size` is the room on entry, and the length on success. */
bool parser_hex(struct parser *parser, uint8_t *bytes, size_t *size);

/* Says in one line where parsing stopped and what was expected there. Returns -EINVAL. */
int parser_complain(const struct parser *parser);

#endif
