/* SPDX-License-Identifier: BSD-3-Clause */
/* mlxk-test: starts EAL, notes which devices it probed, and runs the suites that are named. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mlxk/sim.h>
#include <rte_bus.h>
#include <rte_dev.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>

#include "test/support/suite.h"

#define MAX_DEVICES 8
#define EXIT_USAGE 2

static struct test_suite *suites;
static char addresses[MAX_DEVICES][RTE_DEV_NAME_MAX_LEN];
static unsigned int device_count;
static FILE *log_stream;
static char *log_text;

void test_suite_register(struct test_suite *suite)
{
	struct test_suite **at = &suites;

	while (*at && strcmp((*at)->name, suite->name) < 0)
		at = &(*at)->next;
	suite->next = *at;
	*at = suite;
}

void test_needs_model(void)
{
	if (!mlxk_sim_present())
		skip();
}

const char *test_card(void)
{
	return getenv("MLXK_TEST_CARD");
}

const char *test_device_address(unsigned int index)
{
	if (index >= device_count)
		fail_msg("device %u did not probe; run under mlxk-sim, and name it with -a", index);
	return addresses[index];
}

void test_log_begin(void)
{
	static size_t bytes;

	test_log_end();
	free(log_text);
	log_stream = open_memstream(&log_text, &bytes);
	assert_non_null(log_stream);
	rte_openlog_stream(log_stream);
}

const char *test_log_end(void)
{
	rte_openlog_stream(stderr);
	if (log_stream)
		fclose(log_stream);
	log_stream = NULL;
	return log_text ? log_text : "";
}

void test_assert_logged(const char *text)
{
	if (!strstr(test_log_end(), text))
		fail_msg("the log lacks '%s':\n%s", text, test_log_end());
}

static void note_devices(void)
{
	struct rte_dev_iterator iterator;
	struct rte_device *device;

	RTE_DEV_FOREACH (device, "bus=pci", &iterator)
		if (rte_dev_is_probed(device) && device_count < MAX_DEVICES)
			snprintf(addresses[device_count++], sizeof(*addresses), "%s",
				 rte_dev_name(device));
}

static int usage(FILE *to, int status)
{
	fputs("Usage: mlxk-test EAL_OPTION... -- SUITE...\n"
	      "       mlxk-test --no-eal SUITE...\n"
	      "Runs suites of tests on the devices that EAL probes. DPDK_TEST may name a suite instead,\n"
	      "and MLXK_TEST_FILTER a pattern of tests within it. The suites:\n",
	      to);
	for (const struct test_suite *suite = suites; suite; suite = suite->next)
		fprintf(to, "  %s\n", suite->name);
	return status;
}

static int run(const char *name)
{
	for (const struct test_suite *suite = suites; suite; suite = suite->next) {
		if (strcmp(suite->name, name) == 0)
			return _cmocka_run_group_tests(name, suite->tests, suite->count, NULL,
						       NULL) ?
				       EXIT_FAILURE :
				       0;
	}
	fprintf(stderr, "mlxk-test: there is no suite %s\n", name);
	return usage(stderr, EXIT_USAGE);
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "--help", *named = getenv("DPDK_TEST");
	bool with_eal = strcmp(first, "--no-eal") != 0;
	int used = 1, status = 0;

	if (strcmp(first, "--help") == 0)
		return usage(stdout, argc > 1 ? 0 : EXIT_USAGE);
	if (strcmp(first, "--version") == 0)
		return puts("mlxk-test " MLXK_VERSION) < 0;
	if (with_eal) {
		rte_openlog_stream(stderr); /* Standard output is the test report's. */
		used = rte_eal_init(argc, argv);
		if (used < 0) {
			fprintf(stderr, "mlxk-test: EAL did not start: %s\n",
				rte_strerror(rte_errno));
			return EXIT_FAILURE;
		}
		note_devices();
	}
	if (getenv("MLXK_TEST_FILTER"))
		cmocka_set_test_filter(getenv("MLXK_TEST_FILTER"));
	if (used + 1 == argc)
		status = named ? run(named) : usage(stderr, EXIT_USAGE);
	for (int i = used + 1; i < argc; i++)
		status |= run(argv[i]);
	if (with_eal)
		rte_eal_cleanup();
	return status;
}
