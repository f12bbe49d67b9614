/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies with a checksum and T10 DIF, through an accelerator. */
#include <mlxk/mlxk.h>

#include "app/bench/offload/offload.h"

static const struct offload_settings *settings;
static struct offload_buffers *buffers;
static struct mlxk_device *device;
static struct mlxk_region *region;
static struct mlxk_accel *accel;
static uint32_t lkey;

static int open_library(const struct offload_settings *chosen, struct offload_buffers *given)
{
	int err = mlxk_device_open(side_addresses[OURS], &device);

	settings = chosen;
	buffers = given;
	if (!err)
		err = mlxk_region_register(device, buffers, sizeof(*buffers),
					   MLXK_ACCESS_READ_WRITE, &region);
	if (err)
		return err;
	lkey = mlxk_region_local_key(region);
	return mlxk_accel_create(device, &(struct mlxk_accel_attr){ 0 }, &accel);
}

static void close_library(void)
{
	mlxk_accel_destroy(accel);
	mlxk_region_deregister(region);
	mlxk_device_close(device);
}

static int post(uint64_t first)
{
	static struct mlxk_sge sources[OFFLOAD_BURST], targets[OFFLOAD_BURST];
	static struct mlxk_dif_error errors[OFFLOAD_BURST];
	const struct mlxk_dif dif = { OFFLOAD_BLOCK, MLXK_DIF_TYPE_1, OFFLOAD_REFERENCE_TAG,
				      OFFLOAD_APPLICATION_TAG, 0 };
	const uint32_t from_bytes = offload_from_bytes(settings),
		       to_bytes = offload_to_bytes(settings);
	int err = 0;

	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		const struct mlxk_sgl from = { &sources[i], 1 }, to = { &targets[i], 1 };

		sources[i] = (struct mlxk_sge){ (uintptr_t)buffers->from[i], from_bytes, lkey };
		targets[i] = (struct mlxk_sge){ (uintptr_t)buffers->to[i], to_bytes, lkey };
		if (settings->work == OFFLOAD_COPY_CRC)
			err |= mlxk_accel_copy_crc32c(accel, first + i, 0, to, from);
		else if (settings->work == OFFLOAD_DIF_INSERT)
			err |= mlxk_accel_dif_insert(accel, first + i, &dif, to, from);
		else
			err |= mlxk_accel_dif_strip(accel, first + i, &dif, to, from, &errors[i]);
	}
	mlxk_accel_submit(accel);
	return err;
}

static unsigned int poll_burst(uint64_t first)
{
	struct mlxk_accel_done done[OFFLOAD_BURST];
	unsigned int count = mlxk_accel_poll(accel, done, OFFLOAD_BURST), good = 0;

	for (; good < count && done[good].result == MLXK_RESULT_OK && done[good].id == first + good;
	     good++)
		buffers->checksums[good] = done[good].crc32c;
	return good;
}

const struct offload_library offload_accel = {
	"libmlxk", open_library, post, poll_burst, close_library,
};
