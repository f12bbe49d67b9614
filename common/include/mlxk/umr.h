/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * UMRs: requests that point an mkey at a scatter list, and say what happens to data on its way
 * through the mkey.
 *
 * The mkey then spans the list's bytes, from address 0. The next request of the same queue pair may
 * use it at once with MLXK_FENCE_UMR; any other must wait for the UMR's completion. Configure an
 * mkey again only when its transfers have completed, or behind MLXK_FENCE_ALL.
 *
 * "Memory" is what the list holds. "Wire" is what a transfer gets out of the mkey, or puts into it.
 *
 * The three mlxk_umr_*() that post return 0, -EAGAIN, -E2BIG, -EMSGSIZE (an empty list, or one over
 * MLXK_MAX_LENGTH), or -EINVAL (an mkey of another kind or device, or an unknown constant).
 */
#ifndef MLXK_UMR_H
#define MLXK_UMR_H

#include <mlxk/key.h>
#include <mlxk/mkey.h>
#include <mlxk/qp.h>

MLXK_BEGIN_DECLS

/** Gathers a list, with an mkey of MLXK_KIND_PLAIN. */
MLXK_CHECKED int mlxk_umr_plain(struct mlxk_qp *qp, const struct mlxk_request *request,
				struct mlxk_mkey *mkey, const struct mlxk_sge *list,
				unsigned int count);

/** The bytes that share a tweak: XTS's data unit. */
enum mlxk_xts_block {
	MLXK_XTS_BLOCK_512 = 1,
	MLXK_XTS_BLOCK_520,
	MLXK_XTS_BLOCK_4096,
	MLXK_XTS_BLOCK_4160,
};

/**
 * Which side holds the ciphertext. With WIRE, reading from the mkey encrypts and writing to it
 * decrypts; with MEMORY it is the reverse. SIGNED says that the ciphertext would cover a signature,
 * which an mkey of MLXK_KIND_CRYPTO never has.
 */
enum mlxk_xts_order {
	MLXK_XTS_WIRE_SIGNED,
	MLXK_XTS_MEMORY_SIGNED,
	MLXK_XTS_WIRE,
	MLXK_XTS_MEMORY,
};

/** The first block's number, often a sector's. It grows by 1 for each block. */
struct mlxk_tweak {
	uint64_t low;
	uint64_t high;
};

struct mlxk_xts {
	struct mlxk_dek dek; /**< From mlxk_key_get_dek(). */
	enum mlxk_xts_block block;
	enum mlxk_xts_order order;
	struct mlxk_tweak tweak;
	uint8_t tag[MLXK_KEY_TAG_BYTES]; /**< The DEK's, or zeros if it has none. */
};

/**
 * Gathers a list and encrypts or decrypts, with an mkey of MLXK_KIND_CRYPTO.
 *
 * The length is a multiple of the block. Or it is a multiple of 16, and ends in a piece that is at
 * least 16 bytes long and 16 short of a block, which is a data unit of its own.
 *
 * An id that names no DEK, or a wrong tag for a DEK that has one, makes the transfer complete with
 * an error. The adapter may give a destroyed DEK's id to a new DEK; only a tag tells them apart.
 *
 * @return Also -EMSGSIZE for any other length, and -ENOTSUP for a tweak mode that is not the
 *         adapter's, or for several blocks on an adapter that takes one.
 */
MLXK_CHECKED int mlxk_umr_xts(struct mlxk_qp *qp, const struct mlxk_request *request,
			      struct mlxk_mkey *mkey, const struct mlxk_sge *list,
			      unsigned int count, const struct mlxk_xts *xts);

/** A persistent signature value: where the adapter keeps one running checksum. */
struct mlxk_psv;

/** @return 0, -ENOTSUP (no CRC32C) or -ENOMEM. */
MLXK_CHECKED int mlxk_psv_create(struct mlxk_device *device, struct mlxk_psv **psv);

/** No request in flight may use it. */
int mlxk_psv_destroy(struct mlxk_psv *psv);

/**
 * Posts a request that clears a PSV's error and sets its running value. It must follow a signature
 * error, before the PSV is used again, and that use needs MLXK_FENCE_UMR.
 *
 * @return 0, -EAGAIN or -EINVAL.
 */
MLXK_CHECKED int mlxk_psv_reset(struct mlxk_qp *qp, const struct mlxk_request *request,
				struct mlxk_psv *psv, uint32_t value);

/** The side on which the checksum follows the data, in 4 bytes with the low one first. */
enum mlxk_crc_domain {
	/** Read 4 bytes more than the list to get the checksum; write 4 more to have it checked. */
	MLXK_CRC_WIRE,
	/** The list ends in the checksum. To write the data stores it; to read checks it. */
	MLXK_CRC_MEMORY,
};

/** The adapter knows two initial values. It inverts the result in either case. */
enum mlxk_crc_seed {
	MLXK_CRC_SEED_ONES, /**< The standard CRC32C, as in iSCSI and NVMe. */
	MLXK_CRC_SEED_ZERO,
};

/**
 * One checksum may run over several mkeys that share a PSV. Transfer through them in order, with
 * MLXK_FENCE_ALL on each transfer after the first. Only the last mkey has the checksum's 4 bytes.
 */
enum mlxk_crc_part {
	MLXK_CRC_WHOLE,
	MLXK_CRC_FIRST,
	MLXK_CRC_MIDDLE,
	MLXK_CRC_LAST,
};

struct mlxk_crc {
	struct mlxk_psv *psv;
	enum mlxk_crc_domain domain;
	enum mlxk_crc_seed seed;
	enum mlxk_crc_part part;
};

/**
 * Gathers a list and generates or checks a CRC32C, with an mkey of MLXK_KIND_SIGNATURE.
 *
 * A mismatch gives a completion of MLXK_RESULT_SIGNATURE, ahead of the transfer's own, which is
 * still good. The adapter reports one mismatch for each UMR, and only if the mkey's earlier ones
 * had been polled when the UMR was posted. So check once through an mkey, and poll that transfer's
 * completion before the mkey or the PSV is used again: here MLXK_FENCE_ALL is not enough. Until
 * then, the queue pair refuses with -EBUSY a second check through the mkey, and any transfer that
 * uses the PSV. After a mismatch it refuses the check until the mkey is configured again.
 *
 * @return Also -EMSGSIZE if the list holds only the checksum, and -EBUSY.
 */
MLXK_CHECKED int mlxk_umr_crc32c(struct mlxk_qp *qp, const struct mlxk_request *request,
				 struct mlxk_mkey *mkey, const struct mlxk_sge *list,
				 unsigned int count, const struct mlxk_crc *crc);

/**
 * A flag for the whole process, by which one module tells the others that it will configure UMRs
 * for them. The library only keeps it.
 */
void mlxk_umr_set_provider(bool present);
bool mlxk_umr_has_provider(void);

MLXK_END_DECLS

#endif
