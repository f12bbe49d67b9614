/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the findings for people. */

#include <stdio.h>

#include "app/info/info.h"

#define ROW "%-13s %-17s %-11s %-15s %-11s %s"

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "-";
}

static void print_problems(const json_t *owner, const char *indent)
{
	const json_t *problem;
	size_t i;

	json_array_foreach (json_object_get(owner, "problems"), i, problem) {
		printf("%sPROBLEM (%s): %s\n", indent, text_of(problem, "id"),
		       text_of(problem, "message"));
		if (json_is_true(json_object_get(problem, "declined")))
			printf("%sUntil then, a probe is left to the stock driver.\n", indent);
	}
}

static bool is_a_problem(const json_t *adapter, const json_t *reason)
{
	const json_t *problem;
	size_t i;

	json_array_foreach (json_object_get(adapter, "problems"), i, problem)
		if (json_equal(json_object_get(problem, "message"), reason))
			return true;
	return false;
}

static void print_class(const json_t *adapter, const char *name, const json_t *class)
{
	const json_t *feature;
	size_t i;

	printf("  %-9s", name);
	if (json_is_true(json_object_get(class, "usable")))
		printf("yes:");
	else if (is_a_problem(adapter, json_object_get(class, "reason")))
		printf("no:  see below");
	else
		printf("no:  %s", text_of(class, "reason"));
	json_array_foreach (json_object_get(class, "features"), i, feature)
		printf(" %s", json_string_value(feature));
	putchar('\n');
}

static void print_neighbours(const json_t *adapter)
{
	const json_t *bond = json_object_get(adapter, "bond"), *each;
	size_t i;

	if (json_is_object(bond)) {
		printf("  %-9s%s:", "bond", text_of(bond, "netdev"));
		json_array_foreach (json_object_get(bond, "members"), i, each)
			printf(" %s", json_string_value(each));
		putchar('\n');
	}
	if (json_is_true(json_object_get(adapter, "switchdev")))
		printf("  %-9sswitchdev\n", "eswitch");
	json_array_foreach (json_object_get(adapter, "representors"), i, each)
		printf("    representor=%-12s %s\n", text_of(each, "name"),
		       text_of(each, "netdev"));
}

static void print_adapter(const json_t *adapter)
{
	json_int_t speed = json_integer_value(json_object_get(adapter, "speed_mbps"));
	const json_t *class;
	const char *name;

	printf(ROW, text_of(adapter, "address"), text_of(adapter, "model"),
	       text_of(adapter, "verbs"), text_of(adapter, "netdev"), text_of(adapter, "firmware"),
	       text_of(adapter, "link"));
	if (speed)
		printf(", %g Gb/s", (double)speed / 1000);
	putchar('\n');
	json_object_foreach (json_object_get(adapter, "classes"), name, class)
		print_class(adapter, name, class);
	print_neighbours(adapter);
	print_problems(adapter, "  ");
}

void table_print(const json_t *findings)
{
	const json_t *adapter;
	size_t i;

	json_array_foreach (json_object_get(findings, "adapters"), i, adapter) {
		if (!i)
			printf(ROW, "ADDRESS", "MODEL", "VERBS", "NETDEV", "FIRMWARE", "LINK");
		putchar('\n');
		print_adapter(adapter);
	}
	if (i && json_array_size(json_object_get(findings, "problems")))
		putchar('\n');
	print_problems(findings, "");
}
