/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * While it watches the model, ThreadSanitizer is told to ignore all that happens within libc's
 * functions. The model answers within ioctl(), so this bypasses the sanitizer's interceptor.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/ioctl.h>

static __typeof__(ioctl) *next;

static __attribute__((constructor)) void find_next(void)
{
	void *model = dlopen("libmlxk_sim.so", RTLD_LAZY | RTLD_NOLOAD);

	next = dlsym(model ? model : RTLD_NEXT, "ioctl");
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (!next)
		find_next();
	return next(fd, request, argument);
}
