/* SPDX-License-Identifier: BSD-3-Clause */
/* Suites of mlxk-test. A file lists its cmocka tests in MLXK_TEST_SUITE, which registers them. */
#ifndef MLXK_TEST_SUPPORT_SUITE_H
#define MLXK_TEST_SUPPORT_SUITE_H

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka 2 deprecates the name that cmocka 1 has, and takes a name that is too common. */
#ifdef assert_uint_in_range
#undef assert_in_range
#define assert_in_range assert_uint_in_range
#undef stop
#endif

struct test_suite {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
	struct test_suite *next;
};

void test_suite_register(struct test_suite *suite);

#define MLXK_TEST_SUITE(suite_name, ...)                                              \
	static const struct CMUnitTest suite_name##_tests[] = { __VA_ARGS__ };        \
	static void __attribute__((constructor)) register_##suite_name(void)          \
	{                                                                             \
		static struct test_suite suite = { #suite_name, suite_name##_tests,   \
						   sizeof(suite_name##_tests) /       \
							   sizeof(struct CMUnitTest), \
						   NULL };                            \
		test_suite_register(&suite);                                          \
	}

/* Defines a test that needs no state. cmocka would go on after a crash, and hang on a held lock. */
#define TEST(name)                                             \
	static void name##_body(void);                         \
	static void name(void **state __attribute__((unused))) \
	{                                                      \
		signal(SIGSEGV, SIG_DFL);                      \
		name##_body();                                 \
	}                                                      \
	static void name##_body(void)

/* Skips the test on a card. */
void test_needs_model(void);

/* MLXK_TEST_CARD: the address of the one adapter to use, as a card. NULL in a run on the model. */
const char *test_card(void);

/* The PCI address of the `index`th device that EAL probed. The test fails if there is none. */
const char *test_device_address(unsigned int index);

/* Collects what rte_log writes from here on. The text lasts until the next test_log_begin(). */
void test_log_begin(void);
const char *test_log_end(void);
void test_assert_logged(const char *text);

#endif
