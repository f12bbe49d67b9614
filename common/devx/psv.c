/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates persistent signature values. */

#include "common/devx/psv.h"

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
