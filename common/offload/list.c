/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists adapters, and decides which of them get encryption keys. */

#include <pthread.h>
#include <stdlib.h>

#include <rte_common.h>

#include "common/core/loader.h"
#include "common/log.h"
#include "common/offload/engines.h"

typedef char allowed_name[MLXK_DEV_NAME_BYTES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allowed_name *allowed;
static size_t allowed_count;

int mlxk_device_allow_crypto(const char *const *names, size_t count)
{
	allowed_name *copy = NULL;

	for (size_t i = 0; i < count; i++)
		if (!names || !names[i] || !*names[i] || strlen(names[i]) >= sizeof(*copy))
			return -EINVAL;
	if (count && !(copy = calloc(count, sizeof(*copy))))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		strcpy(copy[i], names[i]);
	pthread_mutex_lock(&lock);
	free(allowed);
	allowed = copy;
	allowed_count = count;
	pthread_mutex_unlock(&lock);
	return 0;
}

static bool is_allowed(const struct mlxk_device_id *id)
{
	bool found;

	pthread_mutex_lock(&lock);
	found = !allowed_count;
	for (size_t i = 0; i < allowed_count; i++)
		found |= mlxk_offload_is_named(id, allowed[i]);
	pthread_mutex_unlock(&lock);
	return found;
}

static bool takes_keys(const struct mlxk_device *dev)
{
	return mlxk_offload_takes_plain_keys(dev) && is_allowed(&dev->offload.id);
}

static int list_all(struct mlxk_device_id **ids, size_t *count)
{
	static struct ibv_device *none[] = { NULL };
	const struct mlxk_glue *glue;
	struct ibv_device **list;
	size_t listed = 0;
	int err = mlxk_glue_load(MLXK_PROVIDER_MLX5, "devices", &glue);

	if (err)
		return err;
	/* ENOSYS: the kernel has no verbs at all. */
	err = glue->device_list(&list);
	if (err == -ENOSYS)
		list = none;
	else if (err)
		return err;
	while (list[listed])
		listed++;
	*ids = calloc(listed + 1, sizeof(**ids));
	*count = 0;
	for (size_t i = 0; *ids && i < listed; i++) {
		struct mlxk_glue_device info;

		glue->device_describe(list[i], &info);
		if (info.supported)
			mlxk_offload_identify(&info, &(*ids)[(*count)++]);
	}
	if (list != none)
		glue->device_list_free(list);
	return *ids ? 0 : -ENOMEM;
}

/*
 * Gives NULL if it takes no keys, or does not open: other adapters may still serve. A shortage is
 * an error, or it would leave a good adapter without the key for good.
 */
static int hold_if_crypto(const struct mlxk_device_id *id, struct mlxk_device **held)
{
	struct mlxk_device *dev;
	int err = is_allowed(id) ? mlxk_device_open(id->name, &dev) : -EPERM;

	*held = NULL;
	if (err)
		return err == -ENOMEM || err == -EMFILE || err == -ENFILE ? err : 0;
	if (takes_keys(dev)) {
		mlxk_offload_hold(dev);
		*held = dev;
	}
	mlxk_device_close(dev);
	return 0;
}

int mlxk_device_list(enum mlxk_device_filter filter, struct mlxk_device_id **ids, size_t *count)
{
	struct mlxk_device_id *all;
	size_t listed, kept = 0;
	int err;

	if (filter != MLXK_DEVICES_ALL && filter != MLXK_DEVICES_CRYPTO)
		return -EINVAL;
	err = list_all(&all, &listed);
	if (err)
		return err;
	for (size_t i = 0; i < listed; i++) {
		if (filter == MLXK_DEVICES_CRYPTO) {
			struct mlxk_device *dev;

			err = hold_if_crypto(&all[i], &dev);
			if (err) {
				free(all);
				return err;
			}
			if (!dev)
				continue;
			mlxk_offload_drop(dev);
		}
		all[kept++] = all[i];
	}
	*ids = all;
	*count = kept;
	return 0;
}

void mlxk_device_list_free(struct mlxk_device_id *ids)
{
	free(ids);
}

int mlxk_offload_hold_crypto_devices(struct mlxk_device ***devices, size_t *count)
{
	size_t adopted = mlxk_offload_hold_adopted(takes_keys, NULL, 0), listed, held;
	struct mlxk_device_id *all;
	int err = list_all(&all, &listed);

	if (err)
		return err;
	*devices = calloc(adopted + listed + 1, sizeof(**devices));
	if (!*devices) {
		free(all);
		return -ENOMEM;
	}
	held = RTE_MIN(adopted, mlxk_offload_hold_adopted(takes_keys, *devices, adopted));
	for (size_t i = 0; !err && i < listed; i++) {
		err = hold_if_crypto(&all[i], &(*devices)[held]);
		held += (*devices)[held] != NULL;
	}
	while (err && held)
		mlxk_offload_drop((*devices)[--held]);
	if (err)
		free(*devices);
	*count = held;
	free(all);
	return err;
}
