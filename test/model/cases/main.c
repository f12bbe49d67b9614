/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the case that the argument names, or lists them all. */
#include <stdlib.h>

#include "test/model/cases/rig.h"

void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	static const struct test_case *const lists[] = { rule_cases,	    answer_cases,
							 queue_cases,	    raw_qp_cases,
							 steering_cases,    ste_cases,
							 eswitch_cases,	    qp_rule_cases,
							 qp_transfer_cases, qp_offload_cases,
							 cx3_rule_cases,    cx3_verbs_cases,
							 fault_cases,	    NULL };

	for (const struct test_case *const *list = lists; *list; list++) {
		for (const struct test_case *one = *list; one->name; one++) {
			if (argc == 1) {
				puts(one->name);
			} else if (!strcmp(one->name, argv[1])) {
				if (!strstr(one->name, "/cx3"))
					rig_open();
				one->run();
				puts("done");
				return EXIT_SUCCESS;
			}
		}
	}
	CHECK(argc == 1);
	return EXIT_SUCCESS;
}
