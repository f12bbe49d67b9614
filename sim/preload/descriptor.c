/* SPDX-License-Identifier: BSD-3-Clause */
/* The libc functions on descriptors: ioctl, fstat and close. */
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdarg.h>

#include "sim/kernel/file.h"
#include "sim/kernel/kernel.h"
#include "sim/preload/hook.h"

SIM_HOOK(int, ioctl, int fd, unsigned long request, ...)
{
	/* Linux reads 32 bits of it, and some callers extend the sign. */
	unsigned int number = request;
	int result = SIM_NOT_OURS;
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (number == RDMA_VERBS_IOCTL)
		result = sim_uverbs_ioctl(fd, argument);
	else if (_IOC_TYPE(number) == _IOC_TYPE(SIOCATMARK) && argument)
		result = sim_netdev_ioctl(number, argument);
	if (result == SIM_NOT_OURS)
		return SIM_NEXT(ioctl)(fd, request, argument);
	return (int)sim_libc_result(result);
}

static int disguised(int result, struct stat *status)
{
	if (!result)
		sim_uverbs_disguise(status);
	return result;
}

SIM_HOOK(int, fstat, int fd, struct stat *status)
{
	return disguised(SIM_NEXT(fstat)(fd, status), status);
}
SIM_ALIAS_64(fstat);

/* fstat's name before glibc 2.33, which ThreadSanitizer's interceptor still calls. */
SIM_HOOK(int, __fxstat, int version, int fd, struct stat *status)
{
	return disguised(SIM_NEXT(__fxstat)(version, fd, status), status);
}

SIM_HOOK(int, close, int fd)
{
	sim_file_closing(fd);
	return SIM_NEXT(close)(fd);
}
