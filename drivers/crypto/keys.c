/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The login, and each session's key. The device lists the keys apart from their sessions, whose
 * pool the program may free without telling us.
 */

#include <errno.h>
#include <stdlib.h>

#include "common/log.h"
#include "drivers/crypto/device.h"

struct mlxk_crypto_key {
	LIST_ENTRY(mlxk_crypto_key) link;
	struct mlxk_devx_object dek;
};

static void begin_era(struct mlxk_crypto_device *device)
{
	/* Far from anything that another driver's session is likely to start with. */
	static uint64_t last = 0x6d6c786b00000000;

	device->era = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

static int log_in(struct mlxk_crypto_device *device, const struct mlxk_crypto_args *args)
{
	const char *subject = device->dev->name;
	uint8_t credential[MLXK_CREDENTIAL_BYTES];
	int err;

	if (!args->credential_file)
		return MLXK_FAIL(
			-EACCES, subject,
			"this adapter takes only wrapped keys, which need a login; name the credential with wcs_file=FILE");
	err = mlxk_crypto_credential_read(subject, args->credential_file, credential);
	if (!err) {
		err = mlxk_devx_login_create(device->dev, args->credential_id, args->kek_id,
					     credential, &device->login);
		if (err)
			MLXK_LOG(
				ERR, subject,
				"the login failed; check wcs_file, credential_id and import_kek_id");
	}
	explicit_bzero(credential, sizeof(credential));
	return err;
}

int mlxk_crypto_keys_open(struct mlxk_crypto_device *device, const struct mlxk_crypto_args *args)
{
	pthread_mutex_init(&device->lock, NULL);
	LIST_INIT(&device->keys);
	begin_era(device);
	if (device->dev->offload.caps.wrapped_import_xts)
		return log_in(device, args);
	if (args->credential_file)
		MLXK_LOG(NOTICE, device->dev->name,
			 "wcs_file is ignored: this adapter takes plain keys, with no login");
	return 0;
}

/* A key that the adapter will not give up stays listed, for the next close. */
static int destroy(struct mlxk_crypto_key *key)
{
	int err = mlxk_devx_destroy(&key->dek);

	if (!err) {
		LIST_REMOVE(key, link);
		free(key);
	}
	return err;
}

int mlxk_crypto_keys_clear(struct mlxk_crypto_device *device)
{
	struct mlxk_crypto_key *key, *next;
	int first_err = 0;

	pthread_mutex_lock(&device->lock);
	begin_era(device);
	for (key = LIST_FIRST(&device->keys); key; key = next) {
		int err;

		next = LIST_NEXT(key, link);
		err = destroy(key);
		first_err = first_err ? first_err : err;
	}
	pthread_mutex_unlock(&device->lock);
	return first_err;
}

int mlxk_crypto_key_load(struct mlxk_crypto_device *device, const struct mlxk_devx_dek_attr *attr,
			 struct mlxk_crypto_session *session, uint32_t *dek)
{
	struct mlxk_crypto_key *key = calloc(1, sizeof(*key));
	int err = key ? mlxk_devx_dek_create(device->dev, attr, &key->dek) : -ENOMEM;

	if (err) {
		free(key);
		return err;
	}
	*dek = key->dek.id;
	pthread_mutex_lock(&device->lock);
	LIST_INSERT_HEAD(&device->keys, key, link);
	session->key = key;
	session->era = device->era;
	pthread_mutex_unlock(&device->lock);
	return 0;
}

void mlxk_crypto_key_unload(struct mlxk_crypto_device *device, struct mlxk_crypto_session *session)
{
	pthread_mutex_lock(&device->lock);
	if (session->era == device->era)
		destroy(session->key);
	session->era = 0;
	pthread_mutex_unlock(&device->lock);
}
