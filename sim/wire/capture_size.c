/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For buildtools/run; not installed. Prints how many frames a capture has, the length of the
 * longest, and that frame's number.
 */
#include <stdlib.h>

#include "sim/wire/input.h"

int main(int argc, char **argv)
{
	char error[SIM_INPUT_ERROR_SIZE];
	unsigned long count = 0, longest_at = 0;
	struct sim_input input;
	unsigned int longest = 0;
	int result;

	if (argc != 2) {
		fputs("Usage: capture-size FILE\n", stderr);
		return EXIT_FAILURE;
	}
	result = sim_input_open(&input, argv[1], error) ? 1 : -1;
	while (result == 1 && (result = sim_input_next(&input, count, error)) == 1) {
		count++;
		if (input.header.len > longest) {
			longest = input.header.len;
			longest_at = count;
		}
	}
	if (result)
		fprintf(stderr, "%s %s\n", argv[1], error);
	else
		printf("%lu %u %lu\n", count, longest, longest_at);
	sim_input_close(&input);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
