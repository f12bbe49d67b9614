/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates transport domains and TISs. */

#include "common/devx/tis.h"

int mlxk_devx_domain_create(struct mlxk_device *dev, struct mlxk_devx_object *domain)
{
	MLXK_COMMAND_IN(in, alloc_transport_domain, ALLOC_TRANSPORT_DOMAIN);

	*domain = (struct mlxk_devx_object){ 0 };
	return mlxk_devx_create(dev, in, sizeof(in), domain);
}

int mlxk_devx_tis_create(const struct mlxk_devx_object *domain, struct mlxk_devx_object *tis)
{
	MLXK_COMMAND_IN(in, create_tis, CREATE_TIS);

	*tis = (struct mlxk_devx_object){ 0 };
	MLXK_SET(tisc, MLXK_ADDR(create_tis_in, in, ctx), transport_domain, domain->id);
	return mlxk_devx_create(domain->dev, in, sizeof(in), tis);
}
