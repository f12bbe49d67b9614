/* SPDX-License-Identifier: BSD-3-Clause */
/* The word cursor under every command. */
#include "app/testpmd/parser.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <rte_string_fns.h>

#include "app/common/cli.h"

bool parser_init(struct parser *parser, char *line)
{
	char *rest;

	parser->count = parser->at = parser->furthest = parser->expected_count = 0;
	for (char *word = strtok_r(line, PARSER_BLANKS, &rest); word && word[0] != '#';
	     word = strtok_r(NULL, PARSER_BLANKS, &rest)) {
		if (parser->count == PARSER_MAX_WORDS)
			return false;
		parser->words[parser->count++] = word;
	}
	return true;
}

const char *parser_peek(const struct parser *parser)
{
	return parser->at < parser->count ? parser->words[parser->at] : "";
}

static void expect(struct parser *parser, const char *name)
{
	if (parser->at < parser->furthest)
		return;
	if (parser->at > parser->furthest) {
		parser->furthest = parser->at;
		parser->expected_count = 0;
	}
	for (unsigned int i = 0; i < parser->expected_count; i++)
		if (strcmp(parser->expected[i], name) == 0)
			return;
	if (parser->expected_count < PARSER_MAX_EXPECTED)
		strlcpy(parser->expected[parser->expected_count++], name, PARSER_NAME_SIZE);
}

bool parser_accept(struct parser *parser, bool matches, const char *name)
{
	if (matches && parser->at < parser->count) {
		parser->at++;
		return true;
	}
	expect(parser, name);
	return false;
}

bool parser_keyword(struct parser *parser, const char *keyword)
{
	return parser_accept(parser, strcmp(parser_peek(parser), keyword) == 0, keyword);
}

bool parser_number(struct parser *parser, uint64_t min, uint64_t max, uint64_t *value)
{
	char name[PARSER_NAME_SIZE];

	snprintf(name, sizeof(name), "<%" PRIu64 " to %" PRIu64 ">", min, max);
	return parser_accept(parser, cli_parse_number(parser_peek(parser), min, max, value), name);
}

bool parser_end(struct parser *parser)
{
	if (parser->at == parser->count)
		return true;
	expect(parser, "<end of line>");
	return false;
}

bool parser_hex(struct parser *parser, uint8_t *bytes, size_t *size)
{
	const char *digits = parser_peek(parser);
	char name[PARSER_NAME_SIZE];
	size_t length;
	bool good;

	if (strncasecmp(digits, "0x", 2) == 0)
		digits += 2;
	length = strspn(digits, "0123456789abcdefABCDEF");
	good = length && length % 2 == 0 && length / 2 <= *size && !digits[length];
	snprintf(name, sizeof(name), "<up to %zu bytes in hexadecimal>", *size);
	if (!parser_accept(parser, good, name))
		return false;
	*size = length / 2;
	for (size_t i = 0; i < *size; i++)
		bytes[i] = strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	return true;
}

int parser_complain(const struct parser *parser)
{
	char list[PARSER_MAX_EXPECTED * (PARSER_NAME_SIZE + 2)] = "";

	for (unsigned int i = 0; i < parser->expected_count; i++) {
		if (i > 0)
			strlcat(list, i + 1 < parser->expected_count ? ", " : " or ", sizeof(list));
		strlcat(list, parser->expected[i], sizeof(list));
	}
	if (parser->furthest == parser->count)
		return cli_fail(-EINVAL, "the command ends early: expected %s", list);
	return cli_fail(-EINVAL, "bad word '%.80s': expected %s", parser->words[parser->furthest],
			list);
}
