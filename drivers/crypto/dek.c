/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The login, and each session's DEK. The device lists the DEKs apart from their sessions, whose
 * mempool the program may free without telling us.
 */

#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"
#include "drivers/crypto/crypto.h"

struct mlxk_crypto_dek {
	LIST_ENTRY(mlxk_crypto_dek) link;
	struct mlxk_devx_object object;
};

static void next_generation(struct mlxk_crypto_device *device)
{
	/* An unlikely first word for another driver's session, so that we refuse those. */
	static uint64_t last = 0x6d6c786b00000000;

	device->generation = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

static bool read_hex(FILE *file, uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < 2 * count; i++) {
		unsigned int digit;

		if (fscanf(file, " %1x", &digit) != 1)
			return false;
		bytes[i / 2] = (i % 2 ? bytes[i / 2] << 4 : 0) | digit;
	}
	return fscanf(file, " %*c") == EOF;
}

/* Reads hexadecimal text. The caller wipes `credential`, after a failure too. */
static int read_credential(const char *subject, const char *path,
			   uint8_t credential[MLXK_CREDENTIAL_BYTES])
{
	FILE *file = fopen(path, "re");
	bool whole;

	if (!file)
		return MLXK_FAIL(-errno, subject, "cannot open wcs_file=%s (%s)", path,
				 strerror(errno));
	setbuf(file, NULL); /* A buffer would be freed with the text still in it. */
	whole = read_hex(file, credential, MLXK_CREDENTIAL_BYTES);
	fclose(file);
	if (!whole)
		return MLXK_FAIL(
			-EINVAL, subject,
			"wcs_file=%s must hold the wrapped credential, as %u hexadecimal digits, and no more",
			path, (unsigned int)(2 * MLXK_CREDENTIAL_BYTES));
	return 0;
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
	err = read_credential(subject, args->credential_file, credential);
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

int mlxk_crypto_deks_open(struct mlxk_crypto_device *device, const struct mlxk_crypto_args *args)
{
	pthread_mutex_init(&device->lock, NULL);
	LIST_INIT(&device->deks);
	next_generation(device);
	if (device->dev->offload.caps.wrapped_import_xts)
		return log_in(device, args);
	if (args->credential_file)
		MLXK_LOG(NOTICE, device->dev->name,
			 "wcs_file is ignored: this adapter takes plain keys, with no login");
	return 0;
}

/* A DEK that the adapter will not give up stays listed, for the next close. */
static int destroy(struct mlxk_crypto_dek *dek)
{
	int err = mlxk_devx_destroy(&dek->object);

	if (!err) {
		LIST_REMOVE(dek, link);
		free(dek);
	}
	return err;
}

int mlxk_crypto_deks_clear(struct mlxk_crypto_device *device)
{
	int err = 0;

	pthread_mutex_lock(&device->lock);
	next_generation(device);
	for (struct mlxk_crypto_dek *dek = LIST_FIRST(&device->deks), *next; dek; dek = next) {
		int refused;

		next = LIST_NEXT(dek, link);
		refused = destroy(dek);
		err = err ? err : refused;
	}
	pthread_mutex_unlock(&device->lock);
	return err;
}

int mlxk_crypto_dek_load(struct mlxk_crypto_device *device, const struct mlxk_devx_dek_attr *attr,
			 struct mlxk_crypto_session *session)
{
	struct mlxk_crypto_dek *dek = calloc(1, sizeof(*dek));
	int err = dek ? mlxk_devx_dek_create(device->dev, attr, &dek->object) : -ENOMEM;

	if (err) {
		free(dek);
		return err;
	}
	session->dek_id = dek->object.id;
	pthread_mutex_lock(&device->lock);
	LIST_INSERT_HEAD(&device->deks, dek, link);
	session->dek = dek;
	session->generation = device->generation;
	pthread_mutex_unlock(&device->lock);
	return 0;
}

void mlxk_crypto_dek_unload(struct mlxk_crypto_device *device, struct mlxk_crypto_session *session)
{
	pthread_mutex_lock(&device->lock);
	if (session->generation == device->generation)
		destroy(session->dek);
	session->generation = 0;
	pthread_mutex_unlock(&device->lock);
}
