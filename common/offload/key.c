/* SPDX-License-Identifier: BSD-3-Clause */
/* One AES-XTS key, on every device that should have it. */

#include <stdlib.h>

#include "common/devx/crypto.h"
#include "common/log.h"
#include "common/offload/device.h"

struct mlxk_key {
	size_t count;
	struct mlxk_devx_object deks[]; /* Each holds its device. */
};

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

/* Takes over the devices' holds. */
static int load(const struct mlxk_devx_dek_attr *attr, struct mlxk_device **devices, size_t count,
		struct mlxk_key **loaded)
{
	struct mlxk_key *key = calloc(1, sizeof(*key) + count * sizeof(key->deks[0]));
	int err = key ? 0 : -ENOMEM;

	for (size_t i = 0; i < count; i++) {
		if (!err)
			err = mlxk_devx_dek_create(devices[i], attr, &key->deks[i]);
		if (err)
			mlxk_offload_drop(devices[i]);
		else
			key->count++;
	}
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
	struct mlxk_device **devices;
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
	err = mlxk_offload_hold_crypto_devices(&devices, &count);
	if (err)
		return err;
	if (count)
		err = load(&dek, devices, count, key);
	else
		err = MLXK_FAIL(-ENOTSUP, "key", "no allowed adapter does AES-XTS with plain keys");
	free(devices);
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
