/* SPDX-License-Identifier: BSD-3-Clause */
/* Each listener is a FIFO in its topic's folder. A sender unlinks the FIFOs that have no reader. */
#include "sim/kernel/event_fifo.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/run/run.h"

int sim_event_fifo_listen(unsigned int topic)
{
	char temporary[PATH_MAX], path[PATH_MAX];
	uint32_t serial = sim_run()->listener_serial++;
	int fd, error;

	mkdir(sim_run_path(path, "events.%u", topic), 0700);
	/* Open the FIFO before moving it into the folder, or a sender could unlink it as unused. */
	if (mkfifo(sim_run_path(temporary, "listener.%u", serial), 0600))
		return -errno;
	fd = open(temporary, O_RDWR | O_CLOEXEC);
	if (fd >= 0 && !rename(temporary, sim_run_path(path, "events.%u/%u", topic, serial)))
		return fd;
	error = errno;
	unlink(temporary);
	if (fd >= 0)
		close(fd);
	return -error;
}

void sim_event_fifo_send(unsigned int topic, const void *record, size_t size)
{
	char path[PATH_MAX];
	DIR *folder = opendir(sim_run_path(path, "events.%u", topic));
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		int fd = openat(dirfd(folder), entry->d_name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
		/* Also open for reading, so that a listener that closes now causes no SIGPIPE. */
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
