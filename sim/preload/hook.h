/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Defines functions that take the place of libc's. A hook has a C name of its own and only the
 * symbol is libc's, so headers that rename or fortify the function do not matter.
 */
#ifndef SIM_PRELOAD_HOOK_H
#define SIM_PRELOAD_HOOK_H

#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>

#define SIM_EXPORT __attribute__((visibility("default")))

#define SIM_HOOK(type, name, ...)                                \
	SIM_EXPORT type hook_##name(__VA_ARGS__) __asm__(#name); \
	type hook_##name(__VA_ARGS__)

/* On a 64-bit machine, NAME64 is the same function. */
#define SIM_ALIAS_64(name)                                                            \
	SIM_EXPORT extern __typeof__(hook_##name) hook_##name##64 __asm__(#name "64") \
		__attribute__((alias(#name)))

_Static_assert(sizeof(long) == 8, "the software adapter needs a 64-bit machine");

/*
 * The function that the hook hides. It is looked up at first use, since other libraries call hooks
 * before our constructors run.
 */
#define SIM_NEXT(name)                                    \
	({                                                \
		static void *_Atomic next_;               \
		if (!next_)                               \
			next_ = dlsym(RTLD_NEXT, #name);  \
		(__typeof__(hook_##name) *)(void *)next_; \
	})

/* Turns a result or -errno into libc's -1 and errno. */
static inline ssize_t sim_libc_result(ssize_t result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

#endif
