/* SPDX-License-Identifier: BSD-3-Clause */
/* The trace file, and the start of each line. doc/software-adapter.md gives the format. */
#include "sim/trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/trace/decode.h"

static const struct {
	const char *name;
	void (*decode)(struct trace_text *text, struct trace_bytes entry);
} queue_formats[] = {
	[SIM_TRACE_SEND_WQE] = { "send", sim_trace_send_wqe },
	[SIM_TRACE_RECV_WQE] = { "recv", sim_trace_recv_wqe },
	[SIM_TRACE_CQE] = { "cqe", sim_trace_cqe },
	[SIM_TRACE_MINI_CQES] = { "minis", sim_trace_mini_cqes },
	[SIM_TRACE_MLX4_WQE] = { "send", sim_trace_mlx4_wqe },
	[SIM_TRACE_MLX4_CQE] = { "cqe", sim_trace_mlx4_cqe },
	[SIM_TRACE_QP_WQE] = { "send", sim_trace_qp_wqe },
};

/* Returns the length of the whole line, which may be more than fitted. */
static size_t format_line(const struct sim_trace_entry *entry, char *buffer, size_t size)
{
	struct trace_text text = { buffer, size, 0 };
	struct trace_bytes data = { entry->data, entry->size };
	struct trace_bytes output = { entry->output, entry->output ? entry->output_size : 0 };

	if (entry->kind == SIM_TRACE_COMMAND) {
		trace_printf(&text, "cmd port=%u", entry->port);
		sim_trace_command(&text, data, output);
	} else {
		trace_printf(&text, "%s port=%u queue=0x%x index=0x%x",
			     queue_formats[entry->kind].name, entry->port, entry->queue,
			     entry->index);
		queue_formats[entry->kind].decode(&text, data);
	}
	return text.length;
}

const char *sim_trace_describe(const struct sim_trace_entry *entry, char *text, size_t size)
{
	static const char cut[] = "...";

	if (format_line(entry, text, size) >= size && size >= sizeof(cut))
		memcpy(text + size - sizeof(cut), cut, sizeof(cut));
	return text;
}

int sim_trace_open(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	return fd < 0 ? -errno : fd;
}

/* One write keeps the lines of several processes apart; only a pipe or a full disk needs more. */
static int write_line(int fd, char *line, size_t length)
{
	line[length++] = '\n';
	while (length) {
		ssize_t written = write(fd, line, length);

		if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0) {
			line += written;
			length -= written;
		}
	}
	return 0;
}

int sim_trace_record(int fd, const struct sim_trace_entry *entry)
{
	char usual[4096];
	size_t length, size;
	char *line;
	int err;

	if (fd < 0)
		return 0;
	length = format_line(entry, usual, sizeof(usual));
	if (length < sizeof(usual))
		return write_line(fd, usual, length);

	size = length + 1;
	line = malloc(size);
	if (!line)
		return -ENOMEM;
	/* An entry that lies in a ring may have changed meanwhile, and its line grown. */
	err = write_line(fd, line, strlen(sim_trace_describe(entry, line, size)));
	free(line);
	return err;
}
