/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For each ring, rdma-core reads /proc/PID/smaps to learn its page size. A sanitizer's mappings
 * make that most of a test's time. Without the file it takes ordinary pages, as all are under
 * mlxk-sim.
 */
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

FILE *fopen(const char *filename, const char *modes)
{
	if (fnmatch("/proc/[0-9]*/smaps", filename, 0) != 0)
		return ((__typeof__(fopen) *)dlsym(RTLD_NEXT, "fopen"))(filename, modes);
	errno = ENOENT;
	return NULL;
}
