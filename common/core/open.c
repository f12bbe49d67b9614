/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds an adapter among rdma-core's devices, and opens and closes it. */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/core/device.h"
#include "common/core/diagnosis.h"
#include "common/core/eal.h"
#include "common/core/loader.h"
#include "common/core/sysfs.h"

/* What rdma-core has allocated through us. It never frees the rings of a removed adapter. */
struct mlxk_verbs_block {
	struct mlxk_verbs_block *next;
	void *memory;
};

static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

static void *verbs_alloc(size_t bytes, void *opaque)
{
	struct mlxk_device *dev = opaque;
	struct mlxk_verbs_block *block = malloc(sizeof(*block));
	void *memory = block ? mlxk_dev_alloc(dev, bytes) : NULL;

	if (!memory) {
		free(block);
		return NULL;
	}
	pthread_mutex_lock(&blocks_lock);
	*block = (struct mlxk_verbs_block){ dev->verbs_blocks, memory };
	dev->verbs_blocks = block;
	pthread_mutex_unlock(&blocks_lock);
	return memory;
}

static void verbs_free(void *memory, void *opaque)
{
	struct mlxk_device *dev = opaque;
	struct mlxk_verbs_block **at = &dev->verbs_blocks, *block;

	pthread_mutex_lock(&blocks_lock);
	while (*at && (*at)->memory != memory)
		at = &(*at)->next;
	block = *at;
	if (block)
		*at = block->next;
	pthread_mutex_unlock(&blocks_lock);
	free(block);
	mlxk_dev_free(dev, memory);
}

static void verbs_free_all(struct mlxk_device *dev)
{
	while (dev->verbs_blocks) {
		struct mlxk_verbs_block *block = dev->verbs_blocks;

		dev->verbs_blocks = block->next;
		/* A secondary's descriptor can keep a healthy adapter's queues running. */
		if (mlxk_dev_is_removed(dev))
			mlxk_dev_free(dev, block->memory);
		free(block);
	}
}

int mlxk_dev_make_fork_safe(const char *subject)
{
	const struct mlxk_glue *glue;
	int err = mlxk_glue_load(MLXK_PROVIDER_MLX5, subject, &glue);

	if (err)
		return err;
	/* rdma-core has no other way to be told; without it, registering hugepages would fail. */
	if (setenv("RDMAV_HUGEPAGES_SAFE", "1", 0))
		return -errno;
	err = glue->fork_init();
	if (err)
		MLXK_LOG(WARNING, subject,
			 "fork() is unsafe in this program (%s); set RDMAV_FORK_SAFE=1 if it forks",
			 strerror(-err));
	return 0;
}

/* The mlx5 device of `list` that has `name` as its verbs name or PCI address, or NULL. */
static struct ibv_device *find(const struct mlxk_glue *glue, struct ibv_device **list,
			       const char *name, struct mlxk_glue_device *info)
{
	for (; *list; list++) {
		char address[NAME_MAX];

		glue->device_describe(*list, info);
		if (!info->supported)
			continue;
		if (strcmp(info->name, name) == 0 ||
		    (!mlxk_dev_address_of(info, address, sizeof(address)) &&
		     strcasecmp(address, name) == 0))
			break;
	}
	return *list;
}

static int open_context(struct mlxk_device *dev)
{
	struct mlxk_glue_device info;
	struct ibv_device **list, *found;
	int err;

	if (dev->glue->device_list(&list))
		return mlxk_dev_explain_absence(dev->name);
	found = find(dev->glue, list, dev->name, &info);
	err = found ? dev->glue->mlx5->open(found, &dev->context) :
		      mlxk_dev_explain_absence(dev->name);
	if (found && err)
		mlxk_dev_explain_open(dev->name, info.node_name, err);
	dev->glue->device_list_free(list);
	return err;
}

/* Reads what needs no call into the kernel's driver. False if the context is no mlx5 one. */
static bool describe_context(struct mlxk_device *dev)
{
	struct mlxk_glue_context context;
	char address[MLXK_SYSFS_NAME_BYTES];
	struct mlxk_glue_device info;

	dev->glue->context_describe(dev->context, &context);
	dev->command_fd = context.command_fd;
	dev->async_fd = context.async_fd;
	dev->vectors = context.vectors;
	dev->glue->device_describe(context.device, &info);
	snprintf(dev->verbs_name, sizeof(dev->verbs_name), "%s", info.name);
	mlxk_sysfs_link(info.sysfs_path, "device", address);
	dev->socket = mlxk_dev_socket_of(address);
	dev->eal = mlxk_dev_running_eal();
	return info.supported;
}

static int prepare_own_context(struct mlxk_device *dev)
{
	const struct mlxk_glue_allocator allocator = { verbs_alloc, verbs_free, dev };
	int err = dev->glue->mlx5->set_allocator(dev->context, &allocator);

	if (!err)
		err = dev->glue->pd_alloc(dev->context, &dev->pd);
	if (!err && fcntl(dev->async_fd, F_SETFL, O_NONBLOCK))
		err = -errno;
	return err;
}

static int set_up(struct mlxk_device *dev)
{
	bool is_mlx5 = describe_context(dev);
	int err = dev->adopted ? 0 : prepare_own_context(dev);

	if (dev->adopted)
		memcpy(dev->name, dev->verbs_name, sizeof(dev->name));
	if (!is_mlx5)
		return MLXK_FAIL(-ENOTSUP, dev->name, "it is no mlx5 adapter");
	if (dev->adopted && dev->glue->pd_context(dev->pd) != dev->context)
		return MLXK_FAIL(-EINVAL, dev->name, "the protection domain is of another context");
	if (!err)
		err = dev->glue->query_device(dev->context, &dev->attr);
	if (!err)
		err = dev->glue->mlx5->pd_number(dev->pd, &dev->pdn);
	if (err)
		return MLXK_FAIL(err, dev->name, "cannot set up %s (%s); see the kernel's log",
				 dev->verbs_name, strerror(-err));
	return mlxk_dev_query_caps(dev, &dev->caps);
}

/* Opens a context and a PD, unless it is given the program's. */
static int create(const char *name, struct ibv_context *context, struct ibv_pd *pd,
		  struct mlxk_device **created)
{
	struct mlxk_device *dev = malloc(sizeof(*dev));
	int err;

	if (!dev)
		return MLXK_FAIL(-ENOMEM, name, "out of memory");
	*dev = (struct mlxk_device){ .context = context, .pd = pd, .adopted = context };
	snprintf(dev->name, sizeof(dev->name), "%s", name);
	err = mlxk_glue_load(MLXK_PROVIDER_MLX5, name, &dev->glue);
	if (!err && !context)
		err = open_context(dev);
	if (!err)
		err = set_up(dev);
	if (err)
		mlxk_dev_close(dev);
	else
		*created = dev;
	return err;
}

int mlxk_dev_open(const char *name, struct mlxk_device **opened)
{
	return create(name, NULL, NULL, opened);
}

int mlxk_dev_adopt(struct ibv_context *context, struct ibv_pd *pd, struct mlxk_device **adopted)
{
	return create("adopted context", context, pd, adopted);
}

/* On an unbind the kernel ends contexts oldest first, so this one hears of it after our queues. */
int mlxk_dev_open_watcher(struct mlxk_device *dev)
{
	struct mlxk_glue_context context;
	struct mlxk_glue_device info;
	int err;

	dev->glue->context_describe(dev->context, &context);
	dev->glue->device_describe(context.device, &info);
	err = dev->glue->mlx5->open(context.device, &dev->watcher);
	if (err)
		return mlxk_dev_explain_open(dev->name, info.node_name, err);
	dev->glue->context_describe(dev->watcher, &context);
	return fcntl(context.async_fd, F_SETFL, O_NONBLOCK) ? -errno : 0;
}

void mlxk_dev_close(struct mlxk_device *dev)
{
	int err = dev->pd && !dev->adopted ? dev->glue->pd_free(dev->pd) : 0;

	if (err && !mlxk_dev_has_gone(dev))
		MLXK_LOG(WARNING, dev->name, "closing with objects left (%s)", strerror(-err));
	if (dev->context && !dev->adopted)
		dev->glue->close(dev->context);
	if (dev->watcher)
		dev->glue->close(dev->watcher);
	verbs_free_all(dev);
	free(dev);
}
