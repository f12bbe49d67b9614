/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts EAL, and gives test/support/ what mlxk-test's main() would. */
#include "test/stress/fuzz/eal.h"

#include <sched.h>
#include <stdlib.h>

#include "sim/run/run.h"

void test_needs_model(void)
{
	assert(mlxk_sim_present());
}

const char *test_card(void)
{
	return NULL;
}

const char *test_device_address(unsigned int index)
{
	return sim_run()->ports[index].pci_address;
}

void fuzz_start_eal(void)
{
	char line[256], *words[16], *rest = line;
	cpu_set_t cpus;
	int count = 0;

	test_needs_model();
	snprintf(line, sizeof(line),
		 "fuzz --lcores=0@%d --no-huge -m 128 --no-shconf --no-telemetry -a %s",
		 sched_getcpu(), test_device_address(0));
	while (rest)
		words[count++] = strsep(&rest, " ");
	assert(!setenv("CMOCKA_TEST_ABORT", "1", 1));
	assert(!mlxk_sim_park() && !rte_openlog_stream(stderr));
	/* EAL pins this thread, and several targets may run at once. */
	assert(!sched_getaffinity(0, sizeof(cpus), &cpus));
	assert(rte_eal_init(count, words) >= 0);
	assert(!sched_setaffinity(0, sizeof(cpus), &cpus));
	test_device_remove(0);
}

unsigned int fuzz_violations(void)
{
	return sim_run()->violations;
}
