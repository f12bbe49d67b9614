/* SPDX-License-Identifier: BSD-3-Clause */
/* A struct mlxk_key is one AES-XTS DEK on each allowed adapter. This file also chooses those. */

#include <pthread.h>
#include <stdlib.h>

#include <rte_common.h>

#include "common/devx/crypto.h"
#include "common/log.h"
#include "common/offload/device.h"

struct mlxk_key {
	size_t count;
	struct mlxk_devx_object deks[]; /* Each holds its device. */
};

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

static bool takes_deks(const struct mlxk_device *dev)
{
	return mlxk_offload_takes_plain_deks(dev) && is_allowed(&dev->offload.id);
}

/*
 * Gives NULL if it takes no DEKs, or does not open: other adapters may still serve. Lack of memory
 * or descriptors is an error, or a working adapter would never get the DEK.
 */
static int hold_if_crypto(const struct mlxk_device_id *id, struct mlxk_device **held)
{
	struct mlxk_device *dev;
	int err = is_allowed(id) ? mlxk_device_open(id->name, &dev) : -EPERM;

	*held = NULL;
	if (err)
		return err == -ENOMEM || err == -EMFILE || err == -ENFILE ? err : 0;
	if (takes_deks(dev)) {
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
	err = mlxk_offload_list(&all, &listed);
	if (err)
		return err;
	for (size_t i = 0; i < listed; i++) {
		struct mlxk_device *dev = NULL;

		err = filter == MLXK_DEVICES_CRYPTO ? hold_if_crypto(&all[i], &dev) : 0;
		if (err) {
			free(all);
			return err;
		}
		if (dev || filter == MLXK_DEVICES_ALL)
			all[kept++] = all[i];
		if (dev)
			mlxk_offload_drop(dev);
	}
	*ids = all;
	*count = kept;
	return 0;
}

void mlxk_device_list_free(struct mlxk_device_id *ids)
{
	free(ids);
}

int mlxk_key_destroy(struct mlxk_key *key)
{
	for (; key && key->count; key->count--) {
		struct mlxk_devx_object *dek = &key->deks[key->count - 1];
		int err = mlxk_devx_destroy(dek);

		if (err)
			return err;
		mlxk_offload_drop(dek->dev);
	}
	free(key);
	return 0;
}

/* Creates a DEK on each adopted device and each adapter that takes one. */
static int load(const struct mlxk_devx_dek_attr *attr, const struct mlxk_device_id *ids,
		size_t listed, struct mlxk_key **loaded)
{
	size_t adopted = mlxk_offload_hold_adopted(takes_deks, NULL, 0), held = 0;
	struct mlxk_key *key = calloc(1, sizeof(*key) + (adopted + listed) * sizeof(key->deks[0]));
	struct mlxk_device **devices = calloc(adopted + listed + 1, sizeof(*devices));
	int err = key && devices ? 0 : -ENOMEM;

	if (!err)
		held = RTE_MIN(adopted, mlxk_offload_hold_adopted(takes_deks, devices, adopted));
	for (size_t i = 0; !err && i < listed; i++) {
		err = hold_if_crypto(&ids[i], &devices[held]);
		held += devices[held] != NULL;
	}
	if (!err && !held)
		err = MLXK_FAIL(-ENOTSUP, "key", "no allowed adapter does AES-XTS with plain keys");
	for (size_t i = 0; i < held; i++) {
		if (!err)
			err = mlxk_devx_dek_create(devices[i], attr, &key->deks[i]);
		if (err)
			mlxk_offload_drop(devices[i]);
		else
			key->count++;
	}
	free(devices);
	if (err)
		mlxk_key_destroy(key);
	else
		*loaded = key;
	return err;
}

int mlxk_key_create_sized(const struct mlxk_key_attr *given, size_t attr_size,
			  struct mlxk_key **key)
{
	struct mlxk_devx_dek_attr dek;
	struct mlxk_device_id *ids;
	struct mlxk_key_attr attr;
	size_t count;
	int err = mlxk_attr_read(&attr, sizeof(attr), given, attr_size);

	if (err || !attr.bytes)
		return err ? err : -EINVAL;
	dek = (struct mlxk_devx_dek_attr){ .bytes = attr.bytes, .length = attr.length };
	err = mlxk_devx_dek_check(&dek);
	if (err)
		return MLXK_FAIL(err, "key",
				 "AES-XTS takes 32 or 64 bytes, or 40 or 72 with a tag, not %zu",
				 attr.length);
	err = mlxk_offload_list(&ids, &count);
	if (err)
		return err;
	err = load(&dek, ids, count, key);
	free(ids);
	return err;
}

int mlxk_key_get_dek(const struct mlxk_key *key, const struct mlxk_device *device,
		     struct mlxk_dek *dek)
{
	for (size_t i = 0; i < key->count; i++) {
		if (key->deks[i].dev == device) {
			*dek = (struct mlxk_dek){ key->deks[i].id, device->offload.tweak_mode };
			return 0;
		}
	}
	return -ENOKEY;
}
