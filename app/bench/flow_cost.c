/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Shares callgrind's count out among the driver, rdma-core and the model, by the calls that cross
 * from one's files to another's. Work in libc belongs to its caller.
 */
#include <stdlib.h>

#include <valgrind/callgrind.h>

#include "app/bench/flow.h"

enum owner {
	DRIVER, /* with DPDK's libraries */
	RDMA_CORE,
	MODEL,
	LIBC,
	BENCH,
	OWNERS,
};

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static enum owner owner_of(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

	if (starts_with(name, "libmlx5") || starts_with(name, "libibverbs"))
		return RDMA_CORE;
	if (starts_with(name, "libmlxk_sim"))
		return MODEL;
	if (starts_with(name, "libmlxk") || starts_with(name, "librte_"))
		return DRIVER;
	return starts_with(name, "lib") ? LIBC : BENCH;
}

/*
 * ob= names the caller's file. A call is cob=FILE if that is another, cfn=NAME, calls=COUNT TARGET,
 * and LINE INCLUSIVE_COST.
 */
static uint64_t read_calls(FILE *dump, const char *phase, uint64_t crossing[OWNERS][OWNERS])
{
	enum owner caller = BENCH, callee = BENCH;
	char wanted[64], *line = NULL;
	bool measured = false;
	uint64_t inside = 0;
	size_t room;

	snprintf(wanted, sizeof(wanted), "cfn=measured_%s\n", phase);
	while (getline(&line, &room, dump) > 0) {
		if (starts_with(line, "ob=")) {
			callee = caller = owner_of(line);
		} else if (starts_with(line, "cob=")) {
			callee = owner_of(line);
		} else if (starts_with(line, "cfn=")) {
			measured = strcmp(line, wanted) == 0;
		} else if (starts_with(line, "calls=") && getline(&line, &room, dump) > 0) {
			uint64_t cost = strtoull(line + strcspn(line, " "), NULL, 10);

			crossing[caller][callee] += cost;
			inside += measured ? cost : 0;
			callee = caller;
		}
	}
	free(line);
	return inside;
}

int flow_cost_add(const char *phase, struct flow_cost *cost)
{
	static unsigned int dumps;
	uint64_t crossing[OWNERS][OWNERS] = { 0 }, inside;
	char path[64];
	FILE *dump;

	CALLGRIND_DUMP_STATS;
	snprintf(path, sizeof(path), CALLGRIND_FILE ".%u", ++dumps);
	dump = fopen(path, "re");
	if (!dump)
		return cli_fail(-EIO, "callgrind wrote no %s", path);
	inside = read_calls(dump, phase, crossing);
	fclose(dump);
	if (!inside || !crossing[DRIVER][RDMA_CORE])
		return cli_fail(-EIO, "callgrind saw no measured_%s, or no rdma-core", phase);
	inside -= crossing[DRIVER][MODEL];
	cost->all += inside - crossing[RDMA_CORE][MODEL];
	cost->own += inside - crossing[DRIVER][RDMA_CORE];
	return 0;
}
