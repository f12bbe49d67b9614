/* SPDX-License-Identifier: BSD-3-Clause */
/* libFuzzer's entry points, a folder to work in, and the readers of an input. */
#include "test/stress/fuzz/fuzz.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* buildtools/fuzz sets TMPDIR, and removes it. The folder is two deep, so that ".." is ours too. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *parent = getenv("TMPDIR");
	char folder[PATH_MAX];

	(void)argc;
	(void)argv;
	snprintf(folder, sizeof(folder), "%s/mlxk-fuzz.XXXXXX", parent ? parent : "/tmp");
	assert(mkdtemp(folder) && !chdir(folder) && !mkdir("work", 0700) && !chdir("work"));
	assert(!setenv("RUNTIME_DIRECTORY", folder, 1)); /* EAL's */
	fuzz_prepare();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_run(&(struct input){ data, size });
	return 0;
}

void input_bytes(struct input *input, void *to, size_t count)
{
	size_t there = MIN(count, input->size);

	memset(mempcpy(to, input->data, there), 0, count - there);
	input->data += there;
	input->size -= there;
}

uint8_t input_byte(struct input *input)
{
	if (!input->size)
		return 0;
	input->size--;
	return *input->data++;
}

uint32_t input_below(struct input *input, uint32_t limit)
{
	uint32_t number = input_byte(input);

	if (limit > UINT8_MAX + 1)
		number |= input_byte(input) << 8;
	return number % limit;
}

uint64_t input_number(struct input *input, uint64_t old)
{
	uint64_t any = 0;

	switch (input_below(input, 8)) {
	case 0:
		return old + (int8_t)input_byte(input);
	case 1:
		return old ^ 1ull << input_below(input, 64);
	case 2:
		return input_below(input, 16);
	case 3:
		return 1ull << input_below(input, 64);
	case 4:
		return UINT64_MAX >> input_below(input, 64);
	case 5:
		return input_below(input, UINT16_MAX + 1);
	case 6:
		input_bytes(input, &any, sizeof(uint32_t));
		return any;
	default:
		input_bytes(input, &any, sizeof(any));
		return any;
	}
}

char *input_text(struct input *input)
{
	size_t length = strnlen((const char *)input->data, input->size);
	char *text = calloc(1, length + 1);

	assert(text);
	input_bytes(input, text, length);
	input_byte(input);
	for (char *slash = text; (slash = strchr(slash, '/'));)
		*slash = '_';
	return text;
}

void input_to_file(struct input *input, const char *name)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	/* O_TRUNC would have ext4 write the file out at each close. */
	assert(fd >= 0 && write(fd, input->data, input->size) == (ssize_t)input->size);
	assert(!ftruncate(fd, (off_t)input->size) && !close(fd));
	input->size = 0;
}

void *fuzz_copy(const void *data, size_t size)
{
	void *copy = malloc(size);

	assert(copy);
	return memcpy(copy, data, size);
}
