/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens and closes an adapter. */

#include "common/core/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_lcore.h>

#include "common/core/diagnosis.h"
#include "common/core/find.h"
#include "common/core/loader.h"
#include "common/log.h"

MLXK_LOG_DEFINE("lib.mlxk")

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

static int open_context(struct mlxk_device *dev)
{
	struct mlxk_glue_device info;
	struct ibv_device **list, *found;
	int err = dev->glue->device_list(&list);

	if (err)
		return mlxk_dev_explain_absence(dev->name);
	found = mlxk_dev_find(dev->glue, list, dev->name);
	if (found) {
		dev->glue->device_describe(found, &info);
		snprintf(dev->verbs_name, sizeof(dev->verbs_name), "%s", info.name);
		dev->socket = mlxk_dev_socket_of(&info);
		err = dev->glue->open(found, &dev->context);
		if (err)
			mlxk_dev_explain_open(dev->name, info.node_name, err);
	} else {
		err = mlxk_dev_explain_absence(dev->name);
	}
	dev->glue->device_list_free(list);
	return err;
}

static int describe_context(struct mlxk_device *dev)
{
	struct mlxk_glue_context info;
	int err = dev->glue->query_device(dev->context, &dev->attr);

	dev->glue->context_describe(dev->context, &info);
	dev->command_fd = info.command_fd;
	dev->async_fd = info.async_fd;
	dev->vectors = info.vectors;
	return err ? err : dev->glue->pd_number(dev->pd, &dev->pdn);
}

static int explain_setup(const struct mlxk_device *dev, int err)
{
	return MLXK_FAIL(err, dev->name, "cannot set up %s (%s); see the kernel's log",
			 dev->verbs_name, strerror(-err));
}

static int prepare_context(struct mlxk_device *dev)
{
	const struct mlxk_glue_allocator allocator = { mlxk_dev_lend, mlxk_dev_take_back, dev };
	int err = dev->glue->set_allocator(dev->context, &allocator);

	if (!err)
		err = dev->glue->pd_alloc(dev->context, &dev->pd);
	if (!err)
		err = describe_context(dev);
	if (!err && fcntl(dev->async_fd, F_SETFL, O_NONBLOCK))
		err = -errno;
	return err ? explain_setup(dev, err) : 0;
}

int mlxk_dev_open(const char *name, struct mlxk_device **opened)
{
	struct mlxk_device *dev = calloc(1, sizeof(*dev));
	int err;

	if (!dev)
		return MLXK_FAIL(-ENOMEM, name, "out of memory");
	snprintf(dev->name, sizeof(dev->name), "%s", name);
	dev->has_eal = rte_lcore_count() > 0;
	err = mlxk_glue_load(MLXK_PROVIDER_MLX5, name, &dev->glue);
	if (!err)
		err = open_context(dev);
	if (!err)
		err = prepare_context(dev);
	if (!err)
		err = mlxk_dev_query_caps(dev, &dev->caps);
	if (err) {
		mlxk_dev_close(dev);
		return err;
	}
	*opened = dev;
	return 0;
}

static int describe_adopted(struct mlxk_device *dev)
{
	struct mlxk_glue_context context;
	struct mlxk_glue_device info;
	int err;

	dev->glue->context_describe(dev->context, &context);
	dev->glue->device_describe(context.device, &info);
	snprintf(dev->name, sizeof(dev->name), "%s", info.name);
	snprintf(dev->verbs_name, sizeof(dev->verbs_name), "%s", info.name);
	dev->socket = mlxk_dev_socket_of(&info);
	if (!info.supported)
		return MLXK_FAIL(-ENOTSUP, dev->name, "it is no mlx5 adapter");
	if (dev->glue->pd_context(dev->pd) != dev->context)
		return MLXK_FAIL(-EINVAL, dev->name, "the protection domain is of another context");
	err = describe_context(dev);
	return err ? explain_setup(dev, err) : 0;
}

int mlxk_dev_adopt(struct ibv_context *context, struct ibv_pd *pd, struct mlxk_device **adopted)
{
	struct mlxk_device *dev = calloc(1, sizeof(*dev));
	int err;

	if (!dev)
		return -ENOMEM;
	dev->adopted = true;
	dev->context = context;
	dev->pd = pd;
	dev->has_eal = rte_lcore_count() > 0;
	err = mlxk_glue_load(MLXK_PROVIDER_MLX5, "adopted context", &dev->glue);
	if (!err)
		err = describe_adopted(dev);
	if (!err)
		err = mlxk_dev_query_caps(dev, &dev->caps);
	if (err) {
		free(dev);
		return err;
	}
	*adopted = dev;
	return 0;
}

void mlxk_dev_close(struct mlxk_device *dev)
{
	int err = dev->pd && !dev->adopted ? dev->glue->pd_free(dev->pd) : 0;

	if (err && !mlxk_dev_has_gone(dev))
		MLXK_LOG(WARNING, dev->name, "closing with objects left (%s)", strerror(-err));
	if (dev->context && !dev->adopted)
		dev->glue->close(dev->context);
	mlxk_dev_take_all_back(dev);
	free(dev);
}
