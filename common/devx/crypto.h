/* SPDX-License-Identifier: BSD-3-Clause */
/* Data encryption keys (DEKs), the login for wrapped ones, and signature state (PSVs). */
#ifndef MLXK_DEVX_CRYPTO_H
#define MLXK_DEVX_CRYPTO_H

#include "common/devx/object.h"
#include "common/prm/offload.h"

#define MLXK_CREDENTIAL_BYTES MLXK_LENGTH(crypto_login, credential)

struct mlxk_devx_dek_attr {
	const void *bytes;
	size_t length;
	bool gcm; /* One plain AES key of 16 or 32 bytes. XTS has two, and perhaps a tag. */
	bool wrapped; /* By RFC 3394, which adds 8 bytes. It needs a login. */
};

/*
 * memcpy() would leave the bytes in vector registers, which the next signal or lazily bound call
 * saves on the stack, where nothing wipes them.
 */
static inline void mlxk_secret_copy(void *to, const void *from, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		((volatile uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i];
}

/* 0, or -EKEYREJECTED for a length that fits no DEK of that sort. */
int mlxk_devx_dek_check(const struct mlxk_devx_dek_attr *attr);

/* dek->id names the DEK in a BSF, or in a GCM WQE. */
int mlxk_devx_dek_create(struct mlxk_device *dev, const struct mlxk_devx_dek_attr *attr,
			 struct mlxk_devx_object *dek);

/* `credential` is wrapped with the KEK `kek_id`. Both ids are 0 on a newly commissioned card. */
int mlxk_devx_login_create(struct mlxk_device *dev, uint32_t credential_id, uint32_t kek_id,
			   const uint8_t credential[MLXK_CREDENTIAL_BYTES],
			   struct mlxk_devx_object *login);

int mlxk_devx_psv_create(struct mlxk_device *dev, struct mlxk_devx_object *psv);

#endif
