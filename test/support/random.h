/* SPDX-License-Identifier: BSD-3-Clause */
/* A seeded generator (splitmix64), so that a failing run can be repeated. */
#ifndef MLXK_TEST_SUPPORT_RANDOM_H
#define MLXK_TEST_SUPPORT_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t test_random(uint64_t *seed)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

/* From `low` to `high`, both included. */
static inline uint32_t test_random_in(uint64_t *seed, uint32_t low, uint32_t high)
{
	return low + test_random(seed) % ((uint64_t)high - low + 1);
}

static inline void test_random_fill(uint64_t *seed, void *to, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
		uint64_t word = test_random(seed);

		__builtin_memcpy((uint8_t *)to + at, &word,
				 bytes - at < sizeof(word) ? bytes - at : sizeof(word));
	}
}

#endif
