/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates the public handles of PSVs. */

#include "common/offload/psv.h"

#include <stdlib.h>

#include <mlxk/umr.h>

#include "common/log.h"
#include "common/offload/device.h"

int mlxk_psv_create(struct mlxk_device *device, struct mlxk_psv **created)
{
	struct mlxk_psv *psv;
	int err;

	if (!device->offload.caps.crc32c)
		return MLXK_FAIL(-ENOTSUP, device->name, "this adapter has no CRC32C");
	psv = malloc(sizeof(*psv));
	err = psv ? mlxk_devx_psv_create(device, &psv->object) : -ENOMEM;
	if (err) {
		free(psv);
		return err;
	}
	mlxk_offload_hold(device);
	*created = psv;
	return 0;
}

int mlxk_psv_destroy(struct mlxk_psv *psv)
{
	int err = psv ? mlxk_devx_destroy(&psv->object) : 0;

	if (!psv || err)
		return err;
	mlxk_offload_drop(psv->object.dev);
	free(psv);
	return 0;
}
