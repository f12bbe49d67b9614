/* SPDX-License-Identifier: BSD-3-Clause */
/* The libc functions that take a path. fopen() and its like bypass open(), so each needs a hook. */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "sim/kernel/kernel.h"
#include "sim/preload/hook.h"

/* For a function that needs nothing but its `path` redirected. */
#define PATH_HOOK(type, name, arguments, ...)            \
	SIM_HOOK(type, name, __VA_ARGS__)                \
	{                                                \
		char buffer[PATH_MAX];                   \
		path = sim_sysfs_redirect(path, buffer); \
		return SIM_NEXT(name) arguments;         \
	}

typedef int filter_fn(const struct dirent *);
typedef int compare_fn(const struct dirent **, const struct dirent **);

/* clang-format off */
PATH_HOOK(FILE *, fopen, (path, mode), const char *path, const char *mode)
PATH_HOOK(DIR *, opendir, (path), const char *path)
PATH_HOOK(int, scandir, (path, list, filter, compare),
	  const char *path, struct dirent ***list, filter_fn *filter, compare_fn *compare)
PATH_HOOK(int, statx, (folder, path, flags, mask, status),
	  int folder, const char *path, int flags, unsigned int mask, struct statx *status)
PATH_HOOK(int, access, (path, mode), const char *path, int mode)
PATH_HOOK(int, faccessat, (folder, path, mode, flags),
	  int folder, const char *path, int mode, int flags)
PATH_HOOK(int, chdir, (path), const char *path)
PATH_HOOK(ssize_t, getxattr, (path, name, value, size),
	  const char *path, const char *name, void *value, size_t size)
PATH_HOOK(ssize_t, lgetxattr, (path, name, value, size),
	  const char *path, const char *name, void *value, size_t size)
PATH_HOOK(ssize_t, readlink, (path, target, size), const char *path, char *target, size_t size)
PATH_HOOK(ssize_t, readlinkat, (folder, path, target, size),
	  int folder, const char *path, char *target, size_t size)
PATH_HOOK(ssize_t, __readlink_chk, (path, target, size, room),
	  const char *path, char *target, size_t size, size_t room)
SIM_ALIAS_64(fopen);
SIM_ALIAS_64(scandir);
/* clang-format on */

SIM_HOOK(int, fstatat, int folder, const char *path, struct stat *status, int flags)
{
	char buffer[PATH_MAX];
	int result = SIM_NEXT(fstatat)(folder, sim_sysfs_redirect(path, buffer), status, flags);

	if (!result)
		sim_uverbs_disguise_node(path, status);
	return result;
}
SIM_ALIAS_64(fstatat);

SIM_HOOK(int, stat, const char *path, struct stat *status)
{
	return hook_fstatat(AT_FDCWD, path, status, 0);
}
SIM_ALIAS_64(stat);

SIM_HOOK(int, lstat, const char *path, struct stat *status)
{
	return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
SIM_ALIAS_64(lstat);

SIM_HOOK(char *, realpath, const char *path, char *resolved)
{
	char buffer[PATH_MAX];
	const char *actual = sim_sysfs_redirect(path, buffer);
	char *result = SIM_NEXT(realpath)(actual, resolved);

	if (result && actual != path)
		sim_sysfs_conceal(result);
	return result;
}

SIM_HOOK(char *, __realpath_chk, const char *path, char *resolved, size_t room)
{
	return room < PATH_MAX ? SIM_NEXT(__realpath_chk)(path, resolved, room) :
				 hook_realpath(path, resolved);
}

static mode_t mode_of(int flags, va_list arguments)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

SIM_HOOK(int, openat, int folder, const char *path, int flags, ...)
{
	int fd = sim_uverbs_open(path, flags);
	char buffer[PATH_MAX];
	va_list arguments;
	mode_t mode;

	if (fd != SIM_NOT_OURS)
		return (int)sim_libc_result(fd);
	va_start(arguments, flags);
	mode = mode_of(flags, arguments);
	va_end(arguments);
	return SIM_NEXT(openat)(folder, sim_sysfs_redirect(path, buffer), flags, mode);
}
SIM_ALIAS_64(openat);

SIM_HOOK(int, open, const char *path, int flags, ...)
{
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = mode_of(flags, arguments);
	va_end(arguments);
	return hook_openat(AT_FDCWD, path, flags, mode);
}
SIM_ALIAS_64(open);

/* What _FORTIFY_SOURCE makes of open() with flags that are not constant. */
SIM_HOOK(int, __open_2, const char *path, int flags)
{
	return hook_openat(AT_FDCWD, path, flags, 0);
}

SIM_HOOK(int, __open64_2, const char *path, int flags)
{
	return hook_openat(AT_FDCWD, path, flags, 0);
}
