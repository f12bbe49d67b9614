/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The wire socket:PATH, a cable to another mlxk-sim: a Unix SOCK_SEQPACKET connection with one
 * frame per message. Whoever comes first listens. Frames sent while nobody is there are lost, and
 * when one side leaves, the other waits for the next.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "sim/wire/far_end.h"

struct link {
	struct sockaddr_un address;
	int listener;
	int connection;
};

/* Keeps two runs that start at the same time from both becoming the listener. */
static int lock_folder(struct sockaddr_un address)
{
	int fd = open(dirname(address.sun_path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

static int connect_or_listen(struct link *link, int fd)
{
	const struct sockaddr *address = (const struct sockaddr *)&link->address;
	const char *path = link->address.sun_path;
	struct stat status;

	if (!lstat(path, &status) && !S_ISSOCK(status.st_mode))
		return -ENOTSOCK;
	if (!connect(fd, address, sizeof(link->address))) {
		link->connection = fd;
		return 0;
	}
	if (errno == ECONNREFUSED)
		unlink(path); /* Left by a run that was killed. */
	else if (errno != ENOENT)
		return -errno;
	if (bind(fd, address, sizeof(link->address)) || listen(fd, 1))
		return -errno;
	link->listener = fd;
	return 0;
}

static int meet(struct sim_far_end *end)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct link *link = end->state;
	int err = fd < 0 ? -errno : 0;
	int lock = lock_folder(link->address);

	if (!err)
		err = connect_or_listen(link, fd);
	if (lock >= 0)
		close(lock);
	if (err) {
		sim_say("cannot use %s as a wire: %s; name a new file in a folder that you can write to",
			end->argument, strerror(-err));
		if (fd >= 0)
			close(fd);
	}
	end->wake_fd = err ? -1 : fd;
	return err;
}

static int link_open(struct sim_far_end *end)
{
	struct link *link = calloc(1, sizeof(*link));
	size_t length = strlen(end->argument);

	if (!link)
		return -ENOMEM;
	end->state = link;
	link->listener = link->connection = -1;
	if (!length || length >= sizeof(link->address.sun_path)) {
		sim_say("bad wire socket:%s; write socket:PATH, with 1 to %zu characters",
			end->argument, sizeof(link->address.sun_path) - 1);
		return -EINVAL;
	}
	link->address.sun_family = AF_UNIX;
	memcpy(link->address.sun_path, end->argument, length);
	return meet(end);
}

static bool is_connected(struct sim_far_end *end)
{
	struct link *link = end->state;

	if (link->connection < 0 && link->listener >= 0) {
		link->connection =
			accept4(link->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (link->connection >= 0)
			end->wake_fd = link->connection;
	}
	return link->connection >= 0;
}

static bool link_read(struct sim_far_end *end, struct sim_frame *frame)
{
	static uint8_t buffer[SIM_FRAME_MAX];
	struct link *link = end->state;
	ssize_t length;

	if (!is_connected(end))
		return false;
	length = recv(link->connection, buffer, sizeof(buffer), 0);
	/* ECONNRESET comes once, ahead of the frames that the peer sent before it left. */
	if (!length || (length < 0 && errno != EAGAIN && errno != ECONNRESET)) {
		close(link->connection);
		link->connection = -1;
		end->wake_fd = link->listener;
		if (link->listener < 0 && meet(end))
			end->failed = true;
	}
	frame->data = buffer;
	frame->length = (uint32_t)length;
	return length > 0;
}

static bool link_write(struct sim_far_end *end, const struct sim_frame *frame)
{
	const struct link *link = end->state;

	return !is_connected(end) ||
	       send(link->connection, frame->data, frame->length, MSG_NOSIGNAL) >= 0 ||
	       errno != EAGAIN;
}

static void link_close(struct sim_far_end *end, bool ran)
{
	struct link *link = end->state;

	(void)ran;
	if (!link)
		return;
	if (link->listener >= 0) {
		unlink(link->address.sun_path);
		close(link->listener);
	}
	if (link->connection >= 0)
		close(link->connection);
	free(link);
}

const struct sim_far_end_ops sim_socket_ops = {
	.open = link_open,
	.read = link_read,
	.write = link_write,
	.close = link_close,
};
