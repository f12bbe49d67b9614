/* SPDX-License-Identifier: BSD-3-Clause */
/* Allocates pages of doorbell registers. */

#include "common/devx/uar.h"

#include "common/log.h"

int mlxk_devx_uar_alloc(struct mlxk_device *dev, struct mlxk_devx_uar *uar)
{
	int err;

	*uar = (struct mlxk_devx_uar){ .dev = dev };
	err = dev->glue->uar_alloc(dev->context, true, &uar->page);
	/* Some virtual machines fail the kernel's test of write-combining. */
	if (err)
		err = dev->glue->uar_alloc(dev->context, false, &uar->page);
	if (err)
		MLXK_LOG(ERR, dev->name, "cannot get a doorbell page (%s)", strerror(-err));
	return err;
}

void mlxk_devx_uar_free(struct mlxk_devx_uar *uar)
{
	if (uar->page.handle)
		uar->dev->glue->uar_free(uar->page.handle);
	*uar = (struct mlxk_devx_uar){ 0 };
}
