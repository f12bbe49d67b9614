/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Asynchronous copy, AES-XTS, CRC32C and T10 DIF on scatter lists, for those who just want the
 * result.
 *
 * An accelerator owns its queues and mkeys. It splits an operation of any size into requests,
 * fences them, and recovers from errors: a bad operation fails alone. Only if the adapter stops
 * its queue for no operation's fault do all that it holds fail, as MLXK_RESULT_FLUSHED.
 *
 *	err = mlxk_accel_encrypt(accel, id, &cipher, to, from);
 *	while (mlxk_accel_poll(accel, &done, 1) == 0)
 *		;
 *
 * Operations are reported in order but run together, so one must not depend on another that is in
 * flight. The arrays of scatter entries must last until the operation is reported; all else is
 * copied. An accelerator belongs to one thread at a time, and takes no lock.
 *
 * The functions that start an operation return 0, -EAGAIN (`depth` are in flight), -EMSGSIZE (the
 * lists are empty or differ in length), -ENOTSUP, or -ENODEV once it is known that the adapter
 * has failed or been removed. A refused operation touches nothing.
 *
 * A destination is exactly its source, or lies apart from it. Lists that overlap in any other way
 * give -EINVAL. To compare a destination of over 64 pieces takes memory, and may give -ENOMEM.
 */
#ifndef MLXK_ACCEL_H
#define MLXK_ACCEL_H

#include <mlxk/umr.h>

MLXK_BEGIN_DECLS

struct mlxk_accel;

/** A scatter list. Its lkeys are those of regions, and a source's must allow remote reads. */
struct mlxk_sgl {
	const struct mlxk_sge *sges;
	size_t count;
};

struct mlxk_accel_attr {
	uint32_t depth; /**< Operations in flight, up to 65536; 0 counts as 64. */
};

MLXK_CHECKED int mlxk_accel_create_sized(struct mlxk_device *device,
					 const struct mlxk_accel_attr *attr, size_t attr_size,
					 struct mlxk_accel **accel);

/** @return 0, -ENOTSUP (no loopback), -EINVAL, -ENOMEM, or the kernel's error. */
MLXK_CHECKED static inline int mlxk_accel_create(struct mlxk_device *device,
						 const struct mlxk_accel_attr *attr,
						 struct mlxk_accel **accel)
{
	return mlxk_accel_create_sized(device, attr, sizeof(*attr), accel);
}

/**
 * Operations in flight are dropped. Once it returns 0, the adapter leaves their memory alone. If it
 * fails, the only thing left to do with the accelerator is to destroy it again.
 */
int mlxk_accel_destroy(struct mlxk_accel *accel);

MLXK_CHECKED int mlxk_accel_copy(struct mlxk_accel *accel, uint64_t id, struct mlxk_sgl to,
				 struct mlxk_sgl from);

struct mlxk_cipher {
	const struct mlxk_key *key;
	enum mlxk_xts_block block;
	struct mlxk_tweak tweak;
	uint8_t tag[MLXK_KEY_TAG_BYTES]; /**< The DEK's, or zeros if it has none. */
};

/**
 * AES-XTS. The length is any number of blocks, and then perhaps a piece that is a multiple of 16
 * and at least 16 short of a block.
 *
 * @return Also -ENOKEY (no DEK on this device), -EINVAL (an unknown block size), and -E2BIG
 *         if one block lies in more pieces than a request can list.
 */
MLXK_CHECKED int mlxk_accel_encrypt(struct mlxk_accel *accel, uint64_t id,
				    const struct mlxk_cipher *cipher, struct mlxk_sgl to,
				    struct mlxk_sgl from);
MLXK_CHECKED int mlxk_accel_decrypt(struct mlxk_accel *accel, uint64_t id,
				    const struct mlxk_cipher *cipher, struct mlxk_sgl to,
				    struct mlxk_sgl from);

/**
 * The standard CRC32C of `from`, which is only read.
 *
 * @param before The checksum of the bytes that came before these, or 0 if none did.
 */
MLXK_CHECKED int mlxk_accel_crc32c(struct mlxk_accel *accel, uint64_t id, uint32_t before,
				   struct mlxk_sgl from);

/** Copies, and gives the checksum as mlxk_accel_crc32c() does. The adapter reads `from` once. */
MLXK_CHECKED int mlxk_accel_copy_crc32c(struct mlxk_accel *accel, uint64_t id, uint32_t before,
					struct mlxk_sgl to, struct mlxk_sgl from);

enum mlxk_checksum_of {
	MLXK_CHECKSUM_OF_CIPHERTEXT = 1, /**< The adapter does both in one pass. */
	MLXK_CHECKSUM_OF_PLAINTEXT, /**< It reads the source twice. */
};

/**
 * mlxk_accel_encrypt() and mlxk_accel_crc32c() as one operation, also in place. With a checksum of
 * the ciphertext, a block may lie in 28 pieces of the source and 29 of the destination.
 */
MLXK_CHECKED int mlxk_accel_encrypt_crc32c(struct mlxk_accel *accel, uint64_t id,
					   const struct mlxk_cipher *cipher,
					   enum mlxk_checksum_of which, uint32_t before,
					   struct mlxk_sgl to, struct mlxk_sgl from);

/** What follows each protected block: its guard, application tag and reference tag, big-endian. */
#define MLXK_DIF_BYTES 8

enum mlxk_dif_type {
	MLXK_DIF_TYPE_1 = 1, /**< The reference tag grows by 1 with each block, and is checked. */
	MLXK_DIF_TYPE_3 = 3, /**< It is the same in each block, and is not checked. */
};

/** The application tag is not checked. */
#define MLXK_DIF_ANY_APPLICATION_TAG 0x1
/** Nor is a block whose application tag is all ones; in type 3, whose two tags are. */
#define MLXK_DIF_ESCAPE 0x2

/** T10 protection information. The guard is the block's CRC-16/T10-DIF. */
struct mlxk_dif {
	uint32_t block_bytes; /**< Of data: 512 or 4096. */
	enum mlxk_dif_type type;
	uint32_t reference_tag; /**< The first block's. */
	uint16_t application_tag;
	uint16_t flags; /**< MLXK_DIF_ANY_APPLICATION_TAG and MLXK_DIF_ESCAPE */
};

enum mlxk_dif_field {
	MLXK_DIF_GUARD = 1,
	MLXK_DIF_APPLICATION_TAG,
	MLXK_DIF_REFERENCE_TAG,
};

/** The first bad block of an operation. */
struct mlxk_dif_error {
	uint64_t block; /**< From 0. */
	enum mlxk_dif_field field;
	uint32_t expected; /**< The guard of the block's data, or the tag that was asked for. */
	uint32_t actual; /**< What the field holds. */
};

/**
 * Copies whole blocks, and writes MLXK_DIF_BYTES after each. The lists must lie apart. To keep the
 * fields in a buffer of their own, list them as pieces.
 *
 * @return Also -EINVAL for a bad `dif`, -EMSGSIZE unless both lists hold the same number of blocks,
 *         and -E2BIG if one block lies in more pieces than a request can list.
 */
MLXK_CHECKED int mlxk_accel_dif_insert(struct mlxk_accel *accel, uint64_t id,
				       const struct mlxk_dif *dif, struct mlxk_sgl to,
				       struct mlxk_sgl from);

/**
 * Checks protected blocks, which are only read. A mismatch gives MLXK_RESULT_SIGNATURE.
 *
 * @param error The poll that reports a mismatch fills it in, so it must last. It may be NULL.
 * @return As mlxk_accel_dif_insert().
 */
MLXK_CHECKED int mlxk_accel_dif_verify(struct mlxk_accel *accel, uint64_t id,
				       const struct mlxk_dif *dif, struct mlxk_sgl from,
				       struct mlxk_dif_error *error);

/** Checks them in the same way, and copies their data, that of bad blocks too. */
MLXK_CHECKED int mlxk_accel_dif_strip(struct mlxk_accel *accel, uint64_t id,
				      const struct mlxk_dif *dif, struct mlxk_sgl to,
				      struct mlxk_sgl from, struct mlxk_dif_error *error);

struct mlxk_accel_done {
	uint64_t id;
	enum mlxk_result result; /**< After an error, the destination may be partly written. */
	uint32_t crc32c;
};

/** Hands the adapter what was started. mlxk_accel_poll() does so too. */
void mlxk_accel_submit(struct mlxk_accel *accel);

/** Moves the work along, reports up to `max` finished operations, and returns how many. */
MLXK_CHECKED unsigned int mlxk_accel_poll(struct mlxk_accel *accel, struct mlxk_accel_done *done,
					  unsigned int max);

/** A descriptor for epoll or poll, by level or by edge. Do not read or close it. */
int mlxk_accel_fd(const struct mlxk_accel *accel);

/**
 * Call it before each sleep on the descriptor. It submits, and takes the last wake-up away. The
 * descriptor then wakes once the work has moved on, or the adapter has failed or been removed; the
 * latter as an error or a hang-up. A wake-up may bring no finished operation.
 *
 * @return 0 if the caller may sleep, -EAGAIN if it must poll first, or -ENODEV once the adapter has
 *         gone and all operations are reported.
 */
MLXK_CHECKED int mlxk_accel_arm(struct mlxk_accel *accel);

MLXK_END_DECLS

#endif
