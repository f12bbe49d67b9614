/* SPDX-License-Identifier: BSD-3-Clause */
/* Commands are rows of tables: a syntax, a function and a line of help. Main thread only. */
#ifndef MLXK_TESTPMD_COMMAND_H
#define MLXK_TESTPMD_COMMAND_H

#include "app/testpmd/parser.h"
#include "app/testpmd/ports.h"

#define COMMAND_MAX_VALUES 4

/* What stood for one <kind> or one a|b of a syntax. */
struct value {
	uint64_t number; /* for a|b, which of them, from 0 */
	char **words;
	unsigned int word_count;
	const void *data;
};

struct arguments {
	struct port *port; /* from <port>; for <port|all> the command runs once for each */
	struct value values[COMMAND_MAX_VALUES]; /* the others, in order; absent ones are zero */
};

enum command_needs {
	ANY_TIME,
	NOT_FORWARDING,
	PORT_STOPPED, /* its port; or all, if it names none */
};

struct command {
	const char *syntax; /* words after a lone "[" are optional, together */
	const char *help;
	enum command_needs needs;
	/* One of these. The first suits a command that takes a port alone. */
	int (*on_port)(struct port *port);
	int (*run)(const struct arguments *arguments);
};

/* Each ends in a row of zeros. */
extern const struct command forward_commands[], port_commands[], rss_commands[], flow_commands[];

/* Runs one line, which it splits in place. A failure has been reported. */
int command_run(char *line);

/* Leaves in `parser` what may follow the words of `line`; nothing, if they are wrong already. */
void command_list_next_words(struct parser *parser, char *line);

/* Runs the lines of a file, and stops at the first that fails. */
int script_run(const char *path);

/* Reads commands from standard input until it ends, or 'quit'. */
int prompt_run(void);

#endif
