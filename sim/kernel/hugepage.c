/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes the run's plain folder of hugepages behave as hugetlbfs does when a file is mapped. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/kernel/kernel.h"
#include "sim/kernel/sysfs.h"
#include "sim/run/run.h"

static unsigned int count_files(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	unsigned int count = 0;

	if (!folder)
		return 0;
	while ((entry = readdir(folder)))
		count += entry->d_name[0] != '.';
	closedir(folder);
	return count;
}

int sim_hugepage_take(int fd, size_t length, off_t offset)
{
	char link[32], file[PATH_MAX] = "", folder[PATH_MAX];
	off_t end = offset + (off_t)length;
	struct stat status;

	if (fd < 0 || length % ((size_t)SIM_HUGEPAGE_MB << 20) || !sim_run() ||
	    !sim_run()->hugepage_mb)
		return 0;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	sim_run_path(folder, SIM_HUGEPAGE_FOLDER "/");
	if (readlink(link, file, sizeof(file) - 1) < 0 ||
	    strncmp(file, folder, strlen(folder)) != 0)
		return 0;
	/* EAL makes one file for each page. */
	if (count_files(folder) > sim_run()->hugepage_mb / SIM_HUGEPAGE_MB)
		return -ENOMEM;
	/* On hugetlbfs, mapping a file extends it. */
	return fstat(fd, &status) || (status.st_size < end && ftruncate(fd, end)) ? -errno : 0;
}
