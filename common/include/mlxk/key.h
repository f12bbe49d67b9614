/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * AES-XTS keys. The adapter keeps the key; the library wipes its own copy at once, and never logs
 * it. Any thread may call these functions.
 */
#ifndef MLXK_KEY_H
#define MLXK_KEY_H

#include <mlxk/device.h>

MLXK_BEGIN_DECLS

struct mlxk_key;

#define MLXK_KEY_TAG_BYTES 8

struct mlxk_key_attr {
	/** The data key, then the tweak key, then an optional tag that each use must repeat. */
	const void *bytes;
	/** 32 for AES-128 or 64 for AES-256, plus MLXK_KEY_TAG_BYTES with a tag. */
	size_t length;
};

/** How an adapter wants a tweak laid out. The ciphertext is the same either way. */
enum mlxk_tweak_mode {
	/** Not 0, so that a struct mlxk_dek that was left unset is refused. */
	MLXK_TWEAK_LITTLE_ENDIAN = 1,
	MLXK_TWEAK_BIG_ENDIAN,
};

/** A key as one device knows it: its data encryption key. */
struct mlxk_dek {
	uint32_t id;
	enum mlxk_tweak_mode tweak_mode;
};

MLXK_CHECKED int mlxk_key_create_sized(const struct mlxk_key_attr *attr, size_t attr_size,
				       struct mlxk_key **key);

/**
 * Loads a key into every adapter of MLXK_DEVICES_CRYPTO: for the device that mlxk_device_open()
 * gives, now or later, and for each device that is adopted now. An adapter that fails loses its
 * keys, so create them again for the device that a new open gives.
 *
 * @return 0, -EKEYREJECTED, -ENOTSUP (there is no such adapter), -EINVAL, -ENOMEM, -EMFILE or -EIO.
 */
MLXK_CHECKED static inline int mlxk_key_create(const struct mlxk_key_attr *attr,
					       struct mlxk_key **key)
{
	return mlxk_key_create_sized(attr, sizeof(*attr), key);
}

/** No request in flight may use the key. */
int mlxk_key_destroy(struct mlxk_key *key);

/** @return 0, or -ENOKEY if the key was not loaded for that device. */
MLXK_CHECKED int mlxk_key_get_dek(const struct mlxk_key *key, const struct mlxk_device *device,
				  struct mlxk_dek *dek);

MLXK_END_DECLS

#endif
