/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps the run's shared state. */
#include "sim/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STATE_FILE "state"

static struct sim_run *_Atomic current;
static pthread_once_t attach_once = PTHREAD_ONCE_INIT;

static struct sim_run *map_state(const char *folder, int flags)
{
	char path[PATH_MAX];
	void *state = MAP_FAILED;
	int fd, error;

	snprintf(path, sizeof(path), "%.4000s/" STATE_FILE, folder);
	fd = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
	if (fd < 0)
		return NULL;
	error = flags & O_CREAT ? posix_fallocate(fd, 0, sizeof(struct sim_run)) : 0;
	if (!error) {
		state = mmap(NULL, sizeof(struct sim_run), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     0);
		error = errno;
	}
	close(fd);
	errno = error;
	return state == MAP_FAILED ? NULL : state;
}

static void attach(void)
{
	const char *folder = getenv(SIM_RUN_VARIABLE);
	int saved_errno = errno;

	if (current || !folder)
		return;
	current = map_state(folder, 0);
	if (!current)
		sim_say("no adapter in this process: %s: %s", folder, strerror(errno));
	errno = saved_errno;
}

struct sim_run *sim_run(void)
{
	/* It is called several times for each frame. */
	if (!current)
		pthread_once(&attach_once, attach);
	return current;
}

int sim_run_publish(const struct sim_run *config)
{
	current = map_state(config->folder, O_CREAT | O_EXCL);
	if (!current)
		return -errno;
	memcpy(current, config, sizeof(*config));
	return 0;
}

char *sim_run_path(char *path, const char *format, ...)
{
	size_t used = (size_t)snprintf(path, PATH_MAX, "%.2000s/", sim_run()->folder);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path + used, PATH_MAX - used, format, arguments);
	va_end(arguments);
	return path;
}

void sim_say(const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) >= 0) {
		dprintf(STDERR_FILENO, "mlxk-sim: %s\n", text);
		free(text);
	}
	va_end(arguments);
	errno = saved_errno;
}
