/* SPDX-License-Identifier: BSD-3-Clause */
/* The trace file, and the start of each line. */
#include "sim/trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int mlxk_trace_open(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	return fd < 0 ? -errno : fd;
}

const char *mlxk_trace_describe(const struct mlxk_trace_entry *entry, char *text, size_t size)
{
	static const char *const kinds[] = { "cmd", "send", "recv", "cqe", "mini" };
	const uint8_t *bytes = entry->data;
	size_t used = snprintf(text, size, "%s port=%u bytes=", kinds[entry->kind], entry->port);

	for (size_t i = 0; i < entry->size && used < size; i++)
		used += snprintf(text + used, size - used, "%02x", bytes[i]);
	return text;
}

int mlxk_trace_record(int fd, const struct mlxk_trace_entry *entry)
{
	char line[4096];
	size_t length;

	if (fd < 0)
		return 0;
	length = strlen(mlxk_trace_describe(entry, line, sizeof(line)));
	line[length++] = '\n';
	return write(fd, line, length) < 0 ? -errno : 0;
}
