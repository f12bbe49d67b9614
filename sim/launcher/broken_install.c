/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Simulates a broken installation. The dynamic loader bypasses our libc hooks, so its search path
 * is pointed at stand-ins in the run folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/launcher/launcher.h"

#define FOLDER "libraries"

static int search_first(const char *variable)
{
	const char *before = getenv(variable);
	char folder[PATH_MAX], *joined;
	int result;

	if (mkdir(sim_run_path(folder, FOLDER), 0755) && errno != EEXIST)
		return -1;
	if (asprintf(&joined, "%s%s%s", folder, before && *before ? ":" : "", before ?: "") < 0)
		return -1;
	result = setenv(variable, joined, 1);
	free(joined);
	return result;
}

/* An empty file ends the loader's search with an error. */
static int spoil_rdma_core(void)
{
	char path[PATH_MAX];
	int fd;

	if (search_first("LD_LIBRARY_PATH"))
		return -1;
	fd = open(sim_run_path(path, FOLDER "/libibverbs.so.1"), O_WRONLY | O_CREAT, 0644);
	return fd < 0 ? -1 : close(fd);
}

static int replace_glue(const char *library)
{
	static const char *const providers[] = { "mlx4", "mlx5" };
	int result = search_first("MLXK_GLUE_PATH");
	char path[PATH_MAX];

	for (size_t i = 0; !result && i < sizeof(providers) / sizeof(providers[0]); i++)
		result = symlink(library, sim_run_path(path, FOLDER "/libmlxk_glue_%s.so.%d",
						       providers[i], SIM_GLUE_ABI));
	return result;
}

int sim_break_libraries(const char *any_library)
{
	const struct sim_model *model = &sim_run()->model;

	if (!model->rdma_core && spoil_rdma_core())
		return -1;
	return model->glue == SIM_MODEL_GLUE_FOREIGN ? replace_glue(any_library) : 0;
}
