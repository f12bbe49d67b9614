/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the adapter's library, and sets the variables that bring it into COMMAND. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/kernel/sysfs.h"
#include "sim/launcher/launcher.h"

#define LIBRARY "libmlxk_sim.so"

/* A library that was built with a sanitizer needs its runtime, ahead of libc in any program. */
#ifndef SIM_SANITIZER_RUNTIME
#define SIM_SANITIZER_RUNTIME ""
#endif

/* Beside the launcher in a build tree; in an installed tree, even one that was moved. */
bool sim_find_private(const char *name, char *found)
{
	static const char *const relative[] = { ".", "../" SIM_LIBDIR };
	char program[PATH_MAX], path[2 * PATH_MAX];
	const char *folder = realpath("/proc/self/exe", program) ? dirname(program) : NULL;

	for (size_t i = 0; folder && i < sizeof(relative) / sizeof(relative[0]); i++) {
		snprintf(path, sizeof(path), "%s/%s/%s", folder, relative[i], name);
		if (realpath(path, found) && !access(found, R_OK))
			return true;
	}
	snprintf(path, sizeof(path), SIM_INSTALLED_LIBDIR "/%s", name);
	return realpath(path, found) && !access(found, R_OK);
}

/* Adds to the end of a list that the user may have begun. */
static int append(const char *variable, const char *item)
{
	const char *before = getenv(variable);
	char *joined;
	int result;

	if (!before || !*before)
		return setenv(variable, item, 1);
	if (asprintf(&joined, "%s:%s", before, item) < 0)
		return -1;
	result = setenv(variable, joined, 1);
	free(joined);
	return result;
}

int sim_environment_prepare(void)
{
	char library[PATH_MAX], alias[PATH_MAX], pci[PATH_MAX];
	bool needs_alias;

	if (!sim_find_private(LIBRARY, library)) {
		sim_say("cannot read " LIBRARY " beside this program or in " SIM_INSTALLED_LIBDIR
			"; build or install mlxkit again");
		return -ENOENT;
	}
	/* LD_PRELOAD has no way to quote its separators. */
	needs_alias = strpbrk(library, " :");
	/* It would make libibverbs look for devices outside the run's tree. */
	unsetenv("SYSFS_PATH");
	if ((needs_alias && symlink(library, sim_run_path(alias, LIBRARY))) ||
	    (*SIM_SANITIZER_RUNTIME && append("LD_PRELOAD", SIM_SANITIZER_RUNTIME)) ||
	    append("LD_PRELOAD", needs_alias ? alias : library) ||
	    /* AddressSanitizer works when loaded after our library, but by default refuses to. */
	    append("ASAN_OPTIONS", "verify_asan_link_order=0") || sim_break_libraries(library) ||
	    /* So EAL does not find the host's devices even in a child that replaces LD_PRELOAD. */
	    setenv("SYSFS_PCI_DEVICES", sim_run_path(pci, SIM_ROOT "/sys/bus/pci/devices"), 1) ||
	    setenv(SIM_RUN_VARIABLE, sim_run()->folder, 1)) {
		sim_say("cannot prepare the command's environment: %s", strerror(errno));
		return -ENOMEM;
	}
	return 0;
}
