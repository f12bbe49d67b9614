/* SPDX-License-Identifier: BSD-3-Clause */
/* Each listener is a FIFO in its topic's folder. A sender removes those that nobody reads. */
#include "sim/kernel/news.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/run/run.h"

int sim_news_listen(unsigned int topic)
{
	char unborn[PATH_MAX], path[PATH_MAX];
	uint32_t serial = sim_run()->listener_serial++;
	int fd, error;

	mkdir(sim_run_path(path, "news.%u", topic), 0700);
	/* It enters the folder only when it has a reader, or a sender could take it for dead. */
	if (mkfifo(sim_run_path(unborn, "listener.%u", serial), 0600))
		return -errno;
	fd = open(unborn, O_RDWR | O_CLOEXEC);
	if (fd >= 0 && !rename(unborn, sim_run_path(path, "news.%u/%u", topic, serial)))
		return fd;
	error = errno;
	unlink(unborn);
	if (fd >= 0)
		close(fd);
	return -error;
}

void sim_news_send(unsigned int topic, const void *record, size_t size)
{
	char path[PATH_MAX];
	DIR *folder = opendir(sim_run_path(path, "news.%u", topic));
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		int fd = openat(dirfd(folder), entry->d_name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
		/* A reader of our own, so that a listener who leaves now causes no SIGPIPE. */
		int keeper;

		if (fd < 0) {
			if (errno == ENXIO)
				unlinkat(dirfd(folder), entry->d_name, 0);
			continue;
		}
		keeper = openat(dirfd(folder), entry->d_name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
		if (keeper >= 0) {
			if (write(keeper, record, size) < 0)
				sim_say("an event is lost: its listener does not read");
			close(keeper);
		}
		close(fd);
	}
	closedir(folder);
}
