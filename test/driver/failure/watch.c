/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts lines of the log, and lets the adapter die at each point of a life. */

#include "test/driver/failure/watch.h"

#include <time.h>

static time_t began;

static time_t seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

void log_watch_begin(void)
{
	began = seconds();
	test_log_begin();
}

unsigned int log_count(const char *text)
{
	unsigned int count = 0;

	for (const char *at = test_log_end(); (at = strstr(at, text)); at++)
		count++;
	return count;
}

void log_watch_end(const char *text)
{
	assert_in_range(log_count(text), 1, seconds() - began + 2);
}

void sweep_deaths(void (*life)(void))
{
	struct sweep_holdings before;
	uint64_t nth = 0;

	sweep_begin();
	life();
	before = sweep_holdings();
	do {
		fprintf(stderr, "dying after command %" PRIu64 "\n", ++nth);
		sweep_arm("fatal@cmd", nth);
		life();
		sweep_assert_holdings(&before);
	} while (!sweep_arm("fatal@cmd", 0));
	assert_true(nth > 10);
}
