/* SPDX-License-Identifier: BSD-3-Clause */
/* Searches MLXK_GLUE_PATH, MLX5_GLUE_PATH and the install folder for a glue library. */

#include "common/core/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/core/diagnosis.h"

static const char *const provider_names[MLXK_PROVIDER_COUNT] = {
	[MLXK_PROVIDER_MLX5] = "mlx5",
	[MLXK_PROVIDER_MLX4] = "mlx4",
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct mlxk_glue *loaded[MLXK_PROVIDER_COUNT];

/* `path` is `file` in the first of these colon-separated folders that has it, or else bare. */
static bool search(const char *folders, const char *file, char path[PATH_MAX])
{
	while (folders && *folders) {
		int length = (int)strcspn(folders, ":");

		if (length &&
		    snprintf(path, PATH_MAX, "%.*s/%s", length, folders, file) < PATH_MAX &&
		    access(path, F_OK) == 0)
			return true;
		folders += length + (folders[length] == ':');
	}
	snprintf(path, PATH_MAX, "%s", file);
	return false;
}

/* Where the dynamic loader would look for a library of `object`: its run path, among others. */
static bool search_run_path(struct link_map *object, const char *file, char path[PATH_MAX])
{
	Dl_serinfo size, *list;
	bool found = false;

	if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) || !(list = malloc(size.dls_size)))
		return false;
	*list = size;
	if (dlinfo(object, RTLD_DI_SERINFO, list) == 0)
		for (unsigned int i = 0; i < list->dls_cnt && !found; i++)
			found = search(list->dls_serpath[i].dls_name, file, path);
	free(list);
	return found;
}

/* The install folder lies beside libmlxk itself, so an installed tree may be moved. */
static bool search_installed(const char *file, char path[PATH_MAX])
{
	struct link_map *object;
	char self[PATH_MAX];
	Dl_info info;

	if (!dladdr1(provider_names, &info, (void **)&object, RTLD_DL_LINKMAP))
		return false;
	/* Only a program has no name here. We are linked into it, and it may lie anywhere. */
	if (!realpath(object->l_name, self))
		return search_run_path(object, file, path);
	snprintf(path, PATH_MAX, "%s/mlxk/%s", dirname(self), file);
	return access(path, F_OK) == 0;
}

/* If there is none, `path` is what to call it in a message. */
static bool find(enum mlxk_provider provider, char path[PATH_MAX])
{
	char file[64];

	snprintf(file, sizeof(file), "libmlxk_glue_%s.so.%d", provider_names[provider],
		 MLXK_GLUE_ABI);
	return search(secure_getenv("MLXK_GLUE_PATH"), file, path) ||
	       search(secure_getenv("MLX5_GLUE_PATH"), file, path) || search_installed(file, path);
}

static int explain_dlopen(const char *subject, const char *path, const char *why)
{
	if (strstr(why, "libibverbs.so") || strstr(why, "libmlx5.so") || strstr(why, "libmlx4.so"))
		return MLXK_DECLINE(
			"no_rdma_core", -ELIBACC, subject,
			"rdma-core is missing or too old (%s); install libibverbs1 and ibverbs-providers (apt), or libibverbs (dnf)",
			why);
	return MLXK_DECLINE("no_glue", -ELIBACC, subject,
			    "the glue library %s does not load (%s); install it again", path, why);
}

static int check_version(const struct mlxk_glue *table, bool is_mlx5, const char *subject,
			 const char *path)
{
	if (!table)
		return MLXK_DECLINE(
			"glue_version", -ELIBBAD, subject,
			"%s is no mlxkit glue library; install it and libmlxk from one release",
			path);
	if (table->abi != MLXK_GLUE_ABI || table->size < sizeof(*table) ||
	    (is_mlx5 && (!table->mlx5 || table->mlx5->size < sizeof(*table->mlx5))))
		return MLXK_DECLINE(
			"glue_version", -ELIBBAD, subject,
			"the glue library %s is version %u (%u bytes), but libmlxk needs version %d with all the entries that it calls; install both from one release",
			path, table->abi, table->size, MLXK_GLUE_ABI);
	return 0;
}

static int load(enum mlxk_provider provider, const char *subject, const struct mlxk_glue **glue)
{
	const struct mlxk_glue *table;
	char path[PATH_MAX];
	void *library;
	int err;

	if (!find(provider, path))
		return MLXK_DECLINE(
			"no_glue", -ENOENT, subject,
			"the glue library %s is missing; install it (the package mlxk-glue), or name its folder in MLXK_GLUE_PATH",
			path);
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return mlxk_dev_check_descriptors(subject) ?:
							     explain_dlopen(subject, path, dlerror());
	table = dlsym(library, MLXK_GLUE_SYMBOL);
	err = check_version(table, provider == MLXK_PROVIDER_MLX5, subject, path);
	if (err) {
		dlclose(library);
		return err;
	}
	*glue = table;
	return 0;
}

int mlxk_glue_load(enum mlxk_provider provider, const char *subject, const struct mlxk_glue **glue)
{
	int err = 0;

	pthread_mutex_lock(&lock);
	if (!loaded[provider])
		err = load(provider, subject, &loaded[provider]);
	*glue = loaded[provider];
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_dev_check_glue(const char *subject)
{
	const struct mlxk_glue *glue;

	return mlxk_glue_load(MLXK_PROVIDER_MLX5, subject, &glue);
}

static bool is_available(enum mlxk_provider provider)
{
	char path[PATH_MAX];
	bool is_loaded;

	pthread_mutex_lock(&lock);
	is_loaded = loaded[provider];
	pthread_mutex_unlock(&lock);
	return is_loaded || find(provider, path);
}

/* Asks each glue whether the CQ is its own. A missing glue is an error only if none says so. */
int mlxk_glue_load_for(struct ibv_cq *cq, const char *subject, enum mlxk_provider *provider,
		       const struct mlxk_glue **glue)
{
	int err = 0;

	for (*provider = 0; *provider < MLXK_PROVIDER_COUNT; ++*provider) {
		struct mlxk_glue_device info;
		int failure = is_available(*provider) ? mlxk_glue_load(*provider, subject, glue) :
							-ENOENT;

		if (failure) {
			err = failure;
			continue;
		}
		(*glue)->device_describe((*glue)->cq_device(cq), &info);
		if (info.supported)
			return 0;
	}
	for (enum mlxk_provider other = 0; other < MLXK_PROVIDER_COUNT; other++)
		if (!is_available(other))
			err = mlxk_glue_load(other, subject, glue) ?: err;
	return err ? err : MLXK_FAIL(-ENOTSUP, subject, "the adapter is no ConnectX");
}
