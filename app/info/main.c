/* SPDX-License-Identifier: BSD-3-Clause */
/* mlxk-info: lists the adapters, what each class can do on them, and what would stop a probe. */

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_pci.h>

#include "app/common/cli.h"
#include "app/info/info.h"
#include "common/compat.h"
#include "common/core/diagnosis.h"
#include "common/core/loader.h"
#include "common/core/sysfs.h"

static const char usage[] =
	"Usage: mlxk-info [--json] [ADDR]...\n"
	"Lists ConnectX and BlueField adapters, what mlxkit can do on each, and what would stop a\n"
	"probe, with the cure. Run it as the user, and in the container, that your program has.\n"
	"\n"
	"ADDR is a PCI address, as 0000:08:00.0 or 08:00.0, a subfunction, as mlx5_core.sf.2, or a\n"
	"verbs name, as mlx5_0. The default is every adapter.\n"
	"\n"
	"Options:\n"
	"  --json      Prints JSON in place of the table\n"
	"  -h, --help  Prints this text\n"
	"  --version   Prints the version\n"
	"\n"
	"Exit status:\n"
	"  0  Each adapter can be probed and started as an Ethernet port\n"
	"  1  There is a problem\n"
	"  2  The command line is wrong\n";

/* Without a colon it can only be a verbs name, which udev may have chosen: rocep8s0f0. */
static bool is_name(const char *text)
{
	struct rte_pci_addr address;
	size_t length = 0;

	while (isgraph((unsigned char)text[length]) && text[length] != '/')
		length++;
	return length && !text[length] && length < MLXK_DEV_NAME_BYTES &&
	       (!strchr(text, ':') || rte_pci_addr_parse(text, &address) == 0);
}

static json_t *examine_named(const char *text, bool have_glue)
{
	char spelled[PCI_PRI_STR_SIZE];
	struct rte_pci_addr address;

	if (rte_pci_addr_parse(text, &address))
		return adapter_examine(text, have_glue);
	rte_pci_device_name(&address, spelled, sizeof(spelled));
	return adapter_examine(spelled, have_glue);
}

static void examine_all(const char *bus, json_t *adapters, bool have_glue)
{
	struct dirent **entries;
	int count = scandir(bus, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		struct mlxk_dev_sysfs function;

		if (mlxk_dev_read_sysfs(entries[i]->d_name, &function) && function.is_adapter)
			json_array_append_new(adapters,
					      adapter_examine(function.address, have_glue));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

static bool has_member(const json_t *bond, const json_t *interface)
{
	const json_t *member;
	size_t i;

	json_array_foreach (json_object_get(bond, "members"), i, member)
		if (json_equal(member, interface))
			return true;
	return false;
}

/* A bond's first function serves the others, so they are a problem only if they are asked for. */
static void join_bond(json_t *adapter, const json_t *adapters)
{
	json_t *problems = json_object_get(adapter, "problems"), *other;
	const char *id = json_string_value(json_object_get(json_array_get(problems, 0), "id"));
	size_t i;

	if (!id || strcmp(id, "bond") != 0)
		return;
	json_array_foreach (adapters, i, other) {
		json_t *bond = json_object_get(other, "bond");

		if (has_member(bond, json_object_get(adapter, "netdev"))) {
			json_object_set(adapter, "bond", bond);
			json_array_clear(problems);
			return;
		}
	}
}

static json_t *examine(char **names)
{
	json_t *adapters = json_array(), *problems = json_array();
	bool have_glue = mlxk_dev_check_glue("glue") == 0;

	if (!have_glue)
		json_array_append_new(problems, words_take_problem());
	if (mlxk_dev_check_dpdk("DPDK"))
		json_array_append_new(problems, words_take_problem());
	if (!*names) {
		examine_all(MLXK_SYSFS_PCI, adapters, have_glue);
		examine_all(MLXK_SYSFS_AUXILIARY, adapters, have_glue);
		for (size_t i = 0; i < json_array_size(adapters); i++)
			join_bond(json_array_get(adapters, i), adapters);
	}
	for (; *names; names++)
		json_array_append_new(adapters, examine_named(*names, have_glue));
	if (!json_array_size(adapters))
		json_array_append_new(
			problems,
			json_pack(
				"{ss sb ss}", "id", "no_adapter", "declined", false, "message",
				"there is no ConnectX or BlueField adapter; check with: lspci -D -d 15b3: (to go on without one, run: mlxk-sim -- mlxk-info)"));
	return json_pack("{ss so so}", "version", MLXK_VERSION, "adapters", adapters, "problems",
			 problems);
}

static bool has_problems(const json_t *findings)
{
	size_t i, count = json_array_size(json_object_get(findings, "problems"));
	const json_t *adapter;

	json_array_foreach (json_object_get(findings, "adapters"), i, adapter)
		count += json_array_size(json_object_get(adapter, "problems"));
	return count;
}

static int report(char **names, bool as_json)
{
	json_t *findings = words_capture() ? NULL : examine(names);
	bool failed = has_problems(findings);

	if (!findings)
		return cli_fail(EXIT_FAILURE, "out of memory");
	if (as_json) {
		json_dumpf(findings, stdout, JSON_INDENT(2));
		putchar('\n');
	} else {
		table_print(findings);
	}
	json_decref(findings);
	if (fflush(stdout) || ferror(stdout))
		return cli_fail(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	bool as_json = false;
	int option;

	argv[0] = program_invocation_short_name; /* getopt starts its messages with it. */
	while ((option = getopt_long(argc, argv, "h", options, NULL)) >= 0) {
		switch (option) {
		case 'j':
			as_json = true;
			break;
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'V':
			cli_print_version("mlxk-info");
			return EXIT_SUCCESS;
		default:
			return cli_fail(CLI_EXIT_USAGE, "see mlxk-info --help");
		}
	}
	for (int i = optind; i < argc; i++)
		if (!is_name(argv[i]))
			return cli_fail(CLI_EXIT_USAGE,
					"'%s' is no adapter's name; write 0000:08:00.0 or mlx5_0",
					argv[i]);
	return report(argv + optind, as_json);
}
