/* SPDX-License-Identifier: BSD-3-Clause */
/* The assertion of the programs that end-to-end tests run. */
#ifndef MLXK_TEST_SUPPORT_VERBS_CHECK_H
#define MLXK_TEST_SUPPORT_VERBS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                      \
	do {                                                                                    \
		if (!(condition)) {                                                             \
			fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
			exit(EXIT_FAILURE);                                                     \
		}                                                                               \
	} while (0)

#endif
