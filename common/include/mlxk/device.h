/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Adapters: finding them, opening them, and what they can do.
 *
 * A struct mlxk_device is one protection domain on one adapter. Objects work together only if they
 * come from the same device. Any thread may call these functions.
 *
 * EAL need not run. If it does when a device is opened, the device's rings come from EAL's heap,
 * on the adapter's socket; close such a device before rte_eal_cleanup(). An encryption key keeps
 * each of its devices open.
 */
#ifndef MLXK_DEVICE_H
#define MLXK_DEVICE_H

#include <mlxk/api.h>

MLXK_BEGIN_DECLS

struct ibv_context;
struct ibv_pd;
struct mlxk_device;

/** An adapter's two names. Either opens it. */
struct mlxk_device_id {
	char name[64]; /**< As in verbs: mlx5_0. */
	char address[64]; /**< As in sysfs: 0000:08:00.0. */
};

enum mlxk_device_filter {
	MLXK_DEVICES_ALL,
	/** Those that do AES-XTS with plain DEKs, and that mlxk_device_allow_crypto() allows. */
	MLXK_DEVICES_CRYPTO,
};

/**
 * Lists adapters. A machine with none gives an empty list.
 *
 * @param ids Receives an array for mlxk_device_list_free().
 * @return 0, -EINVAL, -ENOMEM, -EMFILE, or an error of the glue library as for mlxk_device_open().
 */
MLXK_CHECKED int mlxk_device_list(enum mlxk_device_filter filter, struct mlxk_device_id **ids,
				  size_t *count);

void mlxk_device_list_free(struct mlxk_device_id *ids);

/**
 * Limits MLXK_DEVICES_CRYPTO, and DEKs created from now on, to the adapters named.
 *
 * @param names Verbs names or PCI addresses, which are copied. They replace the earlier list.
 * @param count 0 clears the list, which allows all adapters again.
 * @return 0, -EINVAL (a null or overlong name) or -ENOMEM. After a failure the old list holds.
 */
MLXK_CHECKED int mlxk_device_allow_crypto(const char *const *names, size_t count);

/**
 * Opens an adapter by its verbs name or PCI address.
 *
 * All who open one adapter in a process get the same handle, and so share its DEKs and pools.
 * Once the adapter has failed, an open gives a new handle, which shares nothing with the old.
 *
 * @return 0, -ENODEV, -ENOENT (no glue library), -ELIBACC (no rdma-core), -ELIBBAD (a glue library
 *         of another release), or the kernel's error. The log names the cure.
 */
MLXK_CHECKED int mlxk_device_open(const char *name, struct mlxk_device **device);

/**
 * Makes a device of the caller's own context and protection domain, which must outlive it.
 *
 * Nothing about the context changes: neither its allocator nor its events. To adopt a domain again
 * gives the same handle.
 *
 * @return 0, -EINVAL (the domain is of another context), -ENOTSUP (not an mlx5 adapter), -EIO
 *         (it has failed), or the kernel's error for a context without DevX.
 */
MLXK_CHECKED int mlxk_device_adopt(struct ibv_context *context, struct ibv_pd *pd,
				   struct mlxk_device **device);

/**
 * Undoes one open or adoption. An opened adapter closes once its objects have gone too.
 *
 * @return 0, -EINVAL (only its objects keep it open), or -EBUSY if the domain is the caller's and
 *         objects, encryption keys included, are still in it.
 */
int mlxk_device_close(struct mlxk_device *device);

/** The verbs name. It lasts as long as the device. */
const char *mlxk_device_name(const struct mlxk_device *device);

/** The verbs objects underneath. Regions that the caller registers in the domain work here too. */
struct ibv_context *mlxk_device_context(const struct mlxk_device *device);
struct ibv_pd *mlxk_device_pd(const struct mlxk_device *device);

struct mlxk_device_caps {
	uint32_t max_cq_depth;
	uint32_t max_sges; /**< The most that mlxk_qp_attr.max_sges may be. */
	bool loopback; /**< Queue pairs can be created. All offloads need this. */
	bool crc32c;
	bool crypto; /**< Without it, the fields below are false. */
	bool xts_single_block_le; /**< One block for each UMR, with a little-endian tweak. */
	bool xts_multi_block_le;
	bool xts_multi_block_be;
	bool wrapped_operational; /**< The adapter is commissioned for wrapped DEKs. */
	bool wrapped_going_to_commissioning;
	bool wrapped_import_xts; /**< AES-XTS DEKs must be wrapped; plain ones are refused. */
	bool t10dif; /**< An accelerator inserts and checks T10 DIF. */
	uint8_t reserved[2];
};

void mlxk_device_get_caps_sized(const struct mlxk_device *device, struct mlxk_device_caps *caps,
				size_t caps_size);

/** Fills `caps`. Fields that this release of the library does not know are 0. */
static inline void mlxk_device_get_caps(const struct mlxk_device *device,
					struct mlxk_device_caps *caps)
{
	mlxk_device_get_caps_sized(device, caps, sizeof(*caps));
}

MLXK_END_DECLS

#endif
