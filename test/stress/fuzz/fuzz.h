/* SPDX-License-Identifier: BSD-3-Clause */
/* What the fuzz targets share. An oracle is an assert(), so its line is in the stack trace. */
#ifndef MLXK_TEST_STRESS_FUZZ_FUZZ_H
#define MLXK_TEST_STRESS_FUZZ_FUZZ_H

#undef NDEBUG
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is left of an input. Past its end it reads as zeros. */
struct input {
	const uint8_t *data;
	size_t size;
};

/* Each target defines these. The working folder is an empty one of the target's own. */
void fuzz_prepare(void);
void fuzz_run(struct input *input);

uint8_t input_byte(struct input *input);
/* Up to 65536. */
uint32_t input_below(struct input *input, uint32_t limit);
void input_bytes(struct input *input, void *to, size_t count);

/* A value that lies near `old`, or is small, at a power of 2 or anything. Zeros give `old`. */
uint64_t input_number(struct input *input, uint64_t old);

/* The text up to the next zero byte, to be freed. It has no '/', so no path in it leads far. */
char *input_text(struct input *input);

/* Makes the rest of the input that file. */
void input_to_file(struct input *input, const char *name);

/* A copy in a block of exactly that size, whose ends AddressSanitizer guards. */
void *fuzz_copy(const void *data, size_t size);

#endif
