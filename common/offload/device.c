/* SPDX-License-Identifier: BSD-3-Clause */
/* The process's public devices: one for each opened adapter, and one for each adopted PD. */

#include "common/offload/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/core/loader.h"
#include "common/core/sysfs.h"
#include "common/log.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mlxk_device) devices;

static void identify(const struct mlxk_glue_device *info, struct mlxk_device_id *id)
{
	snprintf(id->name, sizeof(id->name), "%s", info->name);
	if (mlxk_dev_address_of(info, id->address, sizeof(id->address)))
		id->address[0] = '\0';
}

bool mlxk_offload_is_named(const struct mlxk_device_id *id, const char *name)
{
	return strcmp(id->name, name) == 0 || strcasecmp(id->address, name) == 0;
}

/* Lists a device that is new, and closes it if that fails. */
static int count_open(struct mlxk_device *dev, struct mlxk_device **device)
{
	if (!dev->offload.listed) {
		struct mlxk_glue_context context;
		struct mlxk_glue_device info;
		int err = dev->adopted ? 0 : mlxk_dev_open_watcher(dev);

		if (!err)
			err = mlxk_offload_prepare(dev);
		if (err) {
			mlxk_dev_close(dev);
			return err;
		}
		dev->glue->context_describe(dev->context, &context);
		dev->glue->device_describe(context.device, &info);
		identify(&info, &dev->offload.id);
		dev->offload.listed = true;
		LIST_INSERT_HEAD(&devices, dev, offload.link);
	}
	dev->offload.opens++;
	*device = dev;
	return 0;
}

static void close_if_unused(struct mlxk_device *dev)
{
	if (!dev->offload.listed || dev->offload.opens || dev->offload.objects)
		return;
	LIST_REMOVE(dev, offload.link);
	mlxk_dev_close(dev);
}

int mlxk_device_open(const char *name, struct mlxk_device **device)
{
	struct mlxk_device *dev;
	int err = 0;

	if (!name || !*name)
		return -EINVAL;
	pthread_mutex_lock(&lock);
	/* A context that has failed never works again. It stays listed for its objects. */
	LIST_FOREACH (dev, &devices, offload.link)
		if (!dev->adopted && mlxk_offload_is_named(&dev->offload.id, name) &&
		    !mlxk_dev_has_gone(dev))
			break;
	if (!dev)
		err = mlxk_dev_open(name, &dev);
	if (!err)
		err = count_open(dev, device);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_device_adopt(struct ibv_context *context, struct ibv_pd *pd, struct mlxk_device **device)
{
	struct mlxk_device *dev;
	int err = 0;

	if (!context || !pd)
		return -EINVAL;
	pthread_mutex_lock(&lock);
	LIST_FOREACH (dev, &devices, offload.link)
		if (dev->context == context && dev->pd == pd)
			break;
	if (!dev)
		err = mlxk_dev_adopt(context, pd, &dev);
	else if (mlxk_dev_has_gone(dev))
		err = MLXK_FAIL(-EIO, dev->name, "the adapter has failed; open a new context");
	if (!err)
		err = count_open(dev, device);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_device_close(struct mlxk_device *device)
{
	int err = 0;

	if (!device)
		return 0;
	pthread_mutex_lock(&lock);
	if (!device->offload.opens) {
		err = MLXK_FAIL(-EINVAL, device->name,
				"it is closed more often than it was opened");
	} else if (device->adopted && device->offload.opens == 1 && device->offload.objects) {
		err = MLXK_FAIL(-EBUSY, device->name, "%u objects are still in the adopted domain",
				device->offload.objects);
	} else {
		device->offload.opens--;
		close_if_unused(device);
	}
	pthread_mutex_unlock(&lock);
	return err;
}

void mlxk_offload_hold(struct mlxk_device *dev)
{
	pthread_mutex_lock(&lock);
	dev->offload.objects++;
	pthread_mutex_unlock(&lock);
}

void mlxk_offload_drop(struct mlxk_device *dev)
{
	pthread_mutex_lock(&lock);
	dev->offload.objects--;
	close_if_unused(dev);
	pthread_mutex_unlock(&lock);
}

int mlxk_offload_list(struct mlxk_device_id **ids, size_t *count)
{
	const struct mlxk_glue *glue;
	struct ibv_device **list = NULL;
	size_t listed = 0;
	int err = mlxk_glue_load(MLXK_PROVIDER_MLX5, "devices", &glue);

	if (err)
		return err;
	/* ENOSYS: the kernel has no verbs at all. */
	err = glue->device_list(&list);
	if (err && err != -ENOSYS)
		return err;
	while (!err && list[listed])
		listed++;
	*ids = calloc(listed + 1, sizeof(**ids));
	*count = 0;
	for (size_t i = 0; *ids && i < listed; i++) {
		struct mlxk_glue_device info;

		glue->device_describe(list[i], &info);
		if (info.supported)
			identify(&info, &(*ids)[(*count)++]);
	}
	if (!err)
		glue->device_list_free(list);
	return *ids ? 0 : -ENOMEM;
}

size_t mlxk_offload_hold_adopted(bool (*wanted)(const struct mlxk_device *dev),
				 struct mlxk_device **held, size_t room)
{
	struct mlxk_device *dev;
	size_t count = 0;

	pthread_mutex_lock(&lock);
	LIST_FOREACH (dev, &devices, offload.link) {
		if (!dev->adopted || !wanted(dev) || mlxk_dev_has_gone(dev))
			continue;
		if (count < room) {
			dev->offload.objects++;
			held[count] = dev;
		}
		count++;
	}
	pthread_mutex_unlock(&lock);
	return count;
}

const char *mlxk_device_name(const struct mlxk_device *device)
{
	return device->verbs_name;
}

struct ibv_context *mlxk_device_context(const struct mlxk_device *device)
{
	return device->context;
}

struct ibv_pd *mlxk_device_pd(const struct mlxk_device *device)
{
	return device->pd;
}
