/* SPDX-License-Identifier: BSD-3-Clause */
/* --guest: finds QEMU and a kernel, and puts mlxk-sim-guest before COMMAND. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/guest/machine.h"
#include "sim/launcher/launcher.h"

#define SYSTEM_KERNELS "/var/cache/mlxk/kernels"
#define CURE "type: mlxk-sim --setup-guest"
#define OWN_WORDS 4

static bool find_part(const char *name, char *found)
{
	if (sim_find_private(name, found))
		return true;
	sim_say("cannot find %s; --guest needs an x86-64 machine, and all of mlxkit built or installed",
		name);
	return false;
}

void sim_guest_set_up(void)
{
	char script[PATH_MAX];

	if (find_part("guest/setup-guest", script)) {
		execl(script, script, NULL);
		sim_say("cannot run %s: %s", script, strerror(errno));
	}
	exit(SIM_EXIT_FAILURE);
}

static bool has_qemu(void)
{
	const char *folders = getenv("PATH") ?: "/usr/bin";
	char path[PATH_MAX];

	while (*folders) {
		int length = (int)strcspn(folders, ":");

		snprintf(path, sizeof(path), "%.*s/" SIM_QEMU, length, folders);
		if (!access(path, X_OK))
			return true;
		folders += length + !!folders[length];
	}
	return false;
}

static bool is_kernel(const char *folder)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/vmlinux", folder);
	return !access(path, R_OK);
}

/* Leaves `found` as it is unless `place` has the wanted series or, for NULL, a later one. */
static void search(const char *place, const char *wanted, char *found)
{
	DIR *folder = opendir(place);
	const struct dirent *entry;
	char path[PATH_MAX];

	while (folder && (entry = readdir(folder))) {
		snprintf(path, sizeof(path), "%.3800s/%s", place, entry->d_name);
		if (entry->d_name[0] != '.' && (!wanted || !strcmp(entry->d_name, wanted)) &&
		    is_kernel(path) &&
		    (!*found || strverscmp(entry->d_name, strrchr(found, '/') + 1) > 0))
			memcpy(found, path, sizeof(path));
	}
	if (folder)
		closedir(folder);
}

/* The places are those of buildtools/setup-guest. */
static bool find_kernel(const char *wanted, char *found)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	char own[PATH_MAX];

	if (wanted && strchr(wanted, '/'))
		return realpath(wanted, found) && is_kernel(found);
	if (cache && *cache)
		snprintf(own, sizeof(own), "%s/mlxk/kernels", cache);
	else
		snprintf(own, sizeof(own), "%s/.cache/mlxk/kernels", home ?: "");
	search(own, wanted, found);
	search(SYSTEM_KERNELS, wanted, found);
	return *found;
}

int sim_guest_prepare(struct sim_options *options)
{
	static char machine[PATH_MAX], init[PATH_MAX], kernel[PATH_MAX], timeout[16];
	size_t count = 0;
	char **words;

	if (!find_part("guest/mlxk-sim-guest", machine) || !find_part("guest/mlxk-sim-init", init))
		return -ENOENT;
	if (!has_qemu()) {
		sim_say("--guest needs " SIM_QEMU "; " CURE);
		return -ENOENT;
	}
	if (sim_model_manages_switch(&options->run.model) && access("/sbin/devlink", X_OK)) {
		sim_say("switchdev mode in a guest needs iproute2's devlink; " CURE);
		return -ENOENT;
	}
	if (!find_kernel(options->kernel, kernel)) {
		sim_say("no kernel%s%s is unpacked; to get Debian's, " CURE,
			options->kernel ? " " : "", options->kernel ?: "");
		return -ENOENT;
	}
	while (options->command[count])
		count++;
	words = calloc(OWN_WORDS + count + 1, sizeof(*words));
	if (!words || setenv(SIM_RUN_VARIABLE, options->run.folder, 1)) {
		sim_say("cannot prepare the guest: %s", strerror(errno));
		free(words);
		return -ENOMEM;
	}
	snprintf(timeout, sizeof(timeout), "%u", options->guest_timeout_s);
	memcpy(words, (char *[OWN_WORDS]){ machine, init, kernel, timeout },
	       OWN_WORDS * sizeof(*words));
	memcpy(words + OWN_WORDS, options->command, count * sizeof(*words));
	options->command = words;
	return 0;
}
