/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of open files. Its lock is its own, so close() never waits for the device's engine. */
#include "sim/kernel/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static LIST_HEAD(, sim_file) files;
static _Atomic unsigned int file_count;
static pthread_mutex_t files_mutex = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holder_signals;

/* A signal handler may call close() or send(), so none may run while the lock is held. */
static void lock_files(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_mutex_lock(&files_mutex);
	holder_signals = before;
}

static void unlock_files(void)
{
	sigset_t before = holder_signals;

	pthread_mutex_unlock(&files_mutex);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void guard_fork(void)
{
	pthread_atfork(lock_files, unlock_files, unlock_files);
}

/* Uses the system call, because the fstat() hook calls this function. */
static bool identify(int fd, struct stat *status)
{
	int saved_errno = errno;
	bool known = !syscall(SYS_fstat, fd, status);

	errno = saved_errno;
	return known;
}

void sim_file_add(struct sim_file *file, int fd, sim_file_release_fn *release)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat status = { 0 };

	pthread_once(&once, guard_fork);
	identify(fd, &status);
	*file = (struct sim_file){ .device = status.st_dev,
				   .inode = status.st_ino,
				   .maker = getpid(),
				   .release = release };
	lock_files();
	LIST_INSERT_HEAD(&files, file, link);
	file_count++;
	unlock_files();
}

void *sim_file_find_inode(dev_t device, ino_t inode, sim_file_release_fn *kind)
{
	struct sim_file *file;

	if (!file_count)
		return NULL;
	lock_files();
	LIST_FOREACH (file, &files, link)
		if (file->inode == inode && file->device == device &&
		    (!kind || file->release == kind))
			break;
	unlock_files();
	return file;
}

void *sim_file_find(int fd, sim_file_release_fn *kind)
{
	struct stat status;

	if (!file_count || !identify(fd, &status))
		return NULL;
	return sim_file_find_inode(status.st_dev, status.st_ino, kind);
}

/* A pipe's write end belongs to the modelled kernel, so it does not count. */
static bool has_other_descriptor(const struct sim_file *file, int closing)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;
	bool found = false;

	if (!folder)
		return false;
	while (!found && (entry = readdir(folder))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		struct stat status;

		found = entry->d_name[0] != '.' && fd != closing && identify(fd, &status) &&
			status.st_ino == file->inode && status.st_dev == file->device &&
			(fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY;
	}
	closedir(folder);
	return found;
}

void sim_file_closing(int fd)
{
	struct sim_file *file = sim_file_find(fd, NULL);
	int saved_errno = errno;

	if (file && file->maker == getpid() && !has_other_descriptor(file, fd)) {
		lock_files();
		LIST_REMOVE(file, link);
		file_count--;
		unlock_files();
		file->release(file);
	}
	errno = saved_errno;
}

void sim_file_hang_up(void *write_fd, const uint8_t eqe[SIM_EQE_BYTES])
{
	int *fd = write_fd;

	(void)eqe;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
