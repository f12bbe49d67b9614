/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the script from standard input. */
#include <stdlib.h>

#include "test/model/script/script.h"

static char *words[32];

int must(int result, const char *call)
{
	if (result < 0)
		rte_exit(EXIT_FAILURE, "%s: %s\n", call, strerror(-result));
	return result;
}

char *text(const char *name)
{
	size_t length = strlen(name);

	for (char **word = words + 1; *word; word++)
		if (!strncmp(*word, name, length) && (*word)[length] == '=')
			return *word + length + 1;
	return NULL;
}

uint64_t number(const char *name, uint64_t otherwise)
{
	const char *value = text(name);

	return value ? strtoull(value, NULL, 0) : otherwise;
}

size_t numbers(const char *name, uint16_t *list, size_t size)
{
	char *rest = text(name);
	size_t count = 0;

	while (rest && count < size)
		list[count++] = strtoul(strsep(&rest, ","), NULL, 0);
	return count;
}

size_t from_hex(const char *hex, void *bytes, size_t size)
{
	size_t count = 0;

	for (; hex && hex[0] && hex[1] && count < size; hex += 2)
		((uint8_t *)bytes)[count++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return count;
}

void print_hex(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		printf("%02x", ((const uint8_t *)bytes)[i]);
}

static const struct verb {
	const char *name;
	void (*run)(void);
} verbs[] = {
	{ "start", do_start },	   { "rss", do_rss },
	{ "strip", do_strip },	   { "restart_queues", do_restart_queues },
	{ "stats", do_stats },	   { "inject", do_inject },
	{ "receive", do_receive }, { "send", do_send },
	{ "flush", do_flush },	   { "softrss", do_softrss },
	{ "mtu", do_mtu },	   { "flow", do_flow },
	{ "count", do_count },
};

static void obey(char *line)
{
	size_t count = 0;

	line[strcspn(line, "\n")] = 0;
	while (line && count < RTE_DIM(words) - 1)
		words[count++] = strsep(&line, " ");
	words[count] = NULL;
	for (size_t i = 0; i < RTE_DIM(verbs); i++) {
		if (!strcmp(verbs[i].name, words[0])) {
			verbs[i].run();
			return;
		}
	}
	rte_exit(EXIT_FAILURE, "no verb is named '%s'\n", words[0]);
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t size = 0;

	MUST(mlxk_sim_park());
	MUST(mlxk_sim_route(PORT, MLXK_SIM_COLLECT));
	MUST(rte_eal_init(argc, argv));
	while (getline(&line, &size, stdin) > 0)
		obey(line);
	free(line);
	do_stop();
	return rte_eal_cleanup();
}
