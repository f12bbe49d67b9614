/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates DEKs, logins and PSVs. */

#include <errno.h>

#include "common/devx/crypto.h"
#include "common/log.h"

#define AES_128_BYTES 16
#define AES_256_BYTES 32
#define DEK_READY 0

/* The bytes of each AES key in the DEK, or 0 if its length fits none. */
static size_t aes_bytes_of(const struct mlxk_devx_dek_attr *attr, bool *has_tag)
{
	size_t length = attr->length - (attr->wrapped ? MLXK_WRAP_BYTES : 0);

	for (size_t aes = AES_128_BYTES; aes <= AES_256_BYTES; aes *= 2) {
		*has_tag = !attr->gcm && length == 2 * aes + MLXK_DEK_TAG_BYTES;
		if (*has_tag || length == (attr->gcm ? aes : 2 * aes))
			return attr->gcm && attr->wrapped ? 0 : aes;
	}
	return 0;
}

int mlxk_devx_dek_check(const struct mlxk_devx_dek_attr *attr)
{
	bool has_tag;

	return aes_bytes_of(attr, &has_tag) ? 0 : -EKEYREJECTED;
}

/* The firmware may accept the command, yet put the DEK in its error state. */
static int check_ready(const struct mlxk_devx_object *dek)
{
	MLXK_COMMAND_IN(in, general_obj, QUERY_GENERAL_OBJECT);
	uint8_t out[MLXK_SIZE(general_obj_out) + MLXK_SIZE(dek)];
	int err;

	MLXK_SET(general_obj_in, in, obj_type, MLXK_OBJECT_DEK);
	MLXK_SET(general_obj_in, in, obj_id, dek->id);
	err = mlxk_devx_query(dek, in, sizeof(in), out, sizeof(out));
	if (!err && MLXK_GET(dek, out + MLXK_SIZE(general_obj_out), state) != DEK_READY)
		err = MLXK_FAIL(-EIO, dek->dev->name, "the adapter took a DEK, but cannot use it");
	explicit_bzero(out, sizeof(out));
	return err;
}

int mlxk_devx_dek_create(struct mlxk_device *dev, const struct mlxk_devx_dek_attr *attr,
			 struct mlxk_devx_object *dek)
{
	MLXK_COMMAND_IN(in, create_dek, CREATE_GENERAL_OBJECT);
	void *context = MLXK_ADDR(create_dek_in, in, dek);
	uint8_t *key = MLXK_ADDR(dek, context, key);
	bool has_tag;
	size_t aes_bytes = aes_bytes_of(attr, &has_tag);
	int err;

	*dek = (struct mlxk_devx_object){ 0 };
	if (!aes_bytes)
		return MLXK_FAIL(-EKEYREJECTED, dev->name, "no %s %s key is %zu bytes long",
				 attr->wrapped ? "wrapped" : "plain",
				 attr->gcm ? "AES-GCM" : "AES-XTS", attr->length);
	MLXK_SET(general_obj_in, in, obj_type, MLXK_OBJECT_DEK);
	MLXK_SET(dek, context, key_size, aes_bytes == AES_128_BYTES ? MLXK_DEK_128 : MLXK_DEK_256);
	MLXK_SET(dek, context, has_keytag, has_tag);
	MLXK_SET(dek, context, key_purpose, attr->gcm ? MLXK_DEK_FOR_GCM : MLXK_DEK_FOR_XTS);
	MLXK_SET(dek, context, pd, dev->pdn);
	if (attr->gcm && aes_bytes == AES_128_BYTES)
		key += MLXK_DEK_GCM_128_OFFSET;
	mlxk_secret_copy(key, attr->bytes, attr->length);
	err = mlxk_devx_create(dev, in, sizeof(in), dek);
	explicit_bzero(in, sizeof(in));
	if (!err)
		err = check_ready(dek);
	if (err)
		mlxk_devx_destroy(dek);
	return err;
}

int mlxk_devx_login_create(struct mlxk_device *dev, uint32_t credential_id, uint32_t kek_id,
			   const uint8_t credential[MLXK_CREDENTIAL_BYTES],
			   struct mlxk_devx_object *login)
{
	MLXK_COMMAND_IN(in, create_crypto_login, CREATE_GENERAL_OBJECT);
	void *context = MLXK_ADDR(create_crypto_login_in, in, crypto_login);
	int err;

	*login = (struct mlxk_devx_object){ 0 };
	MLXK_SET(general_obj_in, in, obj_type, MLXK_OBJECT_LOGIN);
	MLXK_SET(crypto_login, context, credential_pointer, credential_id);
	MLXK_SET(crypto_login, context, session_import_kek_ptr, kek_id);
	mlxk_secret_copy(MLXK_ADDR(crypto_login, context, credential), credential,
			 MLXK_CREDENTIAL_BYTES);
	err = mlxk_devx_create(dev, in, sizeof(in), login);
	explicit_bzero(in, sizeof(in));
	return err;
}

int mlxk_devx_psv_create(struct mlxk_device *dev, struct mlxk_devx_object *psv)
{
	MLXK_COMMAND_IN(in, create_psv, CREATE_PSV);
	uint8_t out[MLXK_SIZE(create_psv_out)];
	int err;

	*psv = (struct mlxk_devx_object){ 0 };
	/* The firmware makes up to four at once, but the kernel allows only one. */
	MLXK_SET(create_psv_in, in, num_psv, 1);
	MLXK_SET(create_psv_in, in, pd, dev->pdn);
	err = mlxk_devx_create_with_reply(dev, in, sizeof(in), out, sizeof(out), psv);
	if (!err)
		psv->id = MLXK_GET(create_psv_out, out, psv0_index);
	return err;
}
