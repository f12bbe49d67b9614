/* SPDX-License-Identifier: BSD-3-Clause */
/* Matches a line against the tables of commands, and runs the row that fits. */
#include "app/testpmd/command.h"

#include <ctype.h>

#include <rte_string_fns.h>

#include "app/common/cli.h"
#include "app/testpmd/flow.h"
#include "app/testpmd/forward.h"
#include "app/testpmd/mode.h"
#include "app/testpmd/rss.h"

static int print_help(const struct arguments *arguments);

static const struct command general_commands[] = {
	{ "help", "list the commands", .run = print_help },
	{ 0 },
};

static const struct command *const tables[] = {
	forward_commands, port_commands, rss_commands, flow_commands, general_commands,
};

static int print_help(const struct arguments *arguments __rte_unused)
{
	for (unsigned int i = 0; i < RTE_DIM(tables); i++)
		for (const struct command *command = tables[i]; command->syntax; command++) {
			const char *optional = strstr(command->syntax, "[ ");

			printf("%s%s\n\t%s\n", command->syntax, optional ? " ]" : "",
			       command->help);
		}
	return 0;
}

static bool parse_u16(struct parser *parser, struct value *value)
{
	return parser_number(parser, 0, UINT16_MAX, &value->number);
}

static bool parse_u32(struct parser *parser, struct value *value)
{
	return parser_number(parser, 0, UINT32_MAX, &value->number);
}

static bool parse_switch(struct parser *parser, struct value *value)
{
	static const char *const names[] = { "0", "1", "false", "true", "no", "yes" };

	for (unsigned int i = 0; i < RTE_DIM(names); i++) {
		value->number = i % 2;
		if (strcmp(parser_peek(parser), names[i]) == 0)
			return parser_accept(parser, true, names[i]);
	}
	value->number = parser_keyword(parser, "on");
	return value->number || parser_keyword(parser, "off");
}

static bool parse_mac(struct parser *parser, struct value *value)
{
	static struct rte_ether_addr address;

	value->data = &address;
	return parser_accept(parser, rte_ether_unformat_addr(parser_peek(parser), &address) == 0,
			     "<MAC address>");
}

static bool parse_mode(struct parser *parser, struct value *value __rte_unused)
{
	for (unsigned int i = 0; modes[i]; i++)
		if (parser_keyword(parser, modes[i]->name))
			return true;
	return false;
}

static bool parse_offload(struct parser *parser, const char *(*name_of)(uint64_t), uint64_t *bit)
{
	for (*bit = 1; *bit; *bit <<= 1) {
		char name[PARSER_NAME_SIZE];

		strlcpy(name, name_of(*bit), sizeof(name));
		for (char *c = name; *c; c++)
			*c = (char)tolower(*c);
		if (strcmp(name, "unknown") != 0 &&
		    parser_accept(parser, strcasecmp(parser_peek(parser), name) == 0, name))
			return true;
	}
	return false;
}

static bool parse_rx_offload(struct parser *parser, struct value *value)
{
	return parse_offload(parser, rte_eth_dev_rx_offload_name, &value->number);
}

static bool parse_tx_offload(struct parser *parser, struct value *value)
{
	return parse_offload(parser, rte_eth_dev_tx_offload_name, &value->number);
}

/* A <kind> that is not listed takes any one word, which the command then checks. */
static const struct kind {
	const char *name;
	bool (*parse)(struct parser *parser, struct value *value);
} kinds[] = {
	{ "<size>", parse_u16 },
	{ "<count>", parse_u16 },
	{ "<vlan>", parse_u16 },
	{ "<number>", parse_u32 },
	{ "<on|off>", parse_switch },
	{ "<mac>", parse_mac },
	{ "<mode>", parse_mode },
	{ "<rx-offload>", parse_rx_offload },
	{ "<tx-offload>", parse_tx_offload },
	{ "<rss-type>", rss_parse_type },
	{ "<key>", rss_parse_key },
	{ "<rule>", flow_parse_rule },
	{ "<rule-ids>", flow_parse_rule_ids },
};

static bool match_value(struct parser *parser, char *token, struct value *value)
{
	if (token[0] != '<') {
		for (value->number = 0; token; value->number++)
			if (parser_keyword(parser, strsep(&token, "|")))
				return true;
		return false;
	}
	for (unsigned int i = 0; i < RTE_DIM(kinds); i++)
		if (strcmp(token, kinds[i].name) == 0)
			return kinds[i].parse(parser, value);
	return parser_accept(parser, true, token);
}

static bool match_port(struct parser *parser, struct arguments *arguments)
{
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id) {
		char name[PARSER_NAME_SIZE];

		snprintf(name, sizeof(name), "%u", id);
		if (parser_keyword(parser, name)) {
			arguments->port = &ports[id];
			return true;
		}
	}
	return false;
}

static bool match_token(struct parser *parser, char *token, struct arguments *arguments,
			struct value **value)
{
	unsigned int first = parser->at;

	if (strcmp(token, "<port>") == 0)
		return match_port(parser, arguments);
	if (strcmp(token, "<port|all>") == 0)
		return match_port(parser, arguments) || parser_keyword(parser, "all");
	if (!strpbrk(token, "<|"))
		return parser_keyword(parser, token);
	if (!match_value(parser, token, *value))
		return false;
	(*value)->words = &parser->words[first];
	(*value)->word_count = parser->at - first;
	(*value)++;
	return true;
}

/* `completing` goes on past a place where the line may end, to learn what else may follow. */
static bool match(struct parser *parser, const struct command *command, struct arguments *arguments,
		  bool completing)
{
	struct value *value = arguments->values;
	char syntax[128], *rest = syntax;

	strlcpy(syntax, command->syntax, sizeof(syntax));
	*arguments = (struct arguments){ 0 };
	parser->at = 0;
	while (rest) {
		char *token = strsep(&rest, " ");

		if (strcmp(token, "[") != 0) {
			if (!match_token(parser, token, arguments, &value))
				return false;
		} else if (parser_end(parser) && !completing) {
			return true;
		}
	}
	return parser_end(parser) && !completing;
}

static const struct command *find(struct parser *parser, struct arguments *arguments,
				  bool completing)
{
	for (unsigned int i = 0; i < RTE_DIM(tables); i++)
		for (const struct command *command = tables[i]; command->syntax; command++)
			if (match(parser, command, arguments, completing))
				return command;
	return NULL;
}

static int check_needs(enum command_needs needs, const struct port *port)
{
	uint16_t id;

	if (needs != ANY_TIME && forward_is_running())
		return cli_fail(-EBUSY, "forwarding is running: 'stop' it first");
	RTE_ETH_FOREACH_DEV (id)
		if (needs == PORT_STOPPED && ports[id].started && (!port || port->id == id))
			return cli_fail(-EBUSY, "port %u is started: run 'port stop %u' first", id,
					id);
	return 0;
}

static int call(const struct command *command, const struct arguments *arguments)
{
	return command->run ? command->run(arguments) : command->on_port(arguments->port);
}

int command_run(char *line)
{
	const struct command *command;
	struct arguments arguments;
	struct parser parser;
	uint16_t id;
	int err;

	if (!parser_init(&parser, line))
		return cli_fail(-E2BIG, "a command has at most %d words", PARSER_MAX_WORDS);
	if (parser.count == 0)
		return 0;
	command = find(&parser, &arguments, false);
	if (!command)
		return parser_complain(&parser);
	err = check_needs(command->needs, arguments.port);
	if (err)
		return err;
	if (arguments.port || !strstr(command->syntax, "<port|all>"))
		return call(command, &arguments);
	RTE_ETH_FOREACH_DEV (id) {
		arguments.port = &ports[id];
		if (!err)
			err = call(command, &arguments);
	}
	return err;
}

void command_list_next_words(struct parser *parser, char *line)
{
	struct arguments arguments;

	if (parser_init(parser, line))
		find(parser, &arguments, true);
	if (parser->furthest != parser->count)
		parser->expected_count = 0;
}
