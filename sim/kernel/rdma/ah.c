/* SPDX-License-Identifier: BSD-3-Clause */
/* Address handles. libmlx5 keeps the address, and the kernel only finds the destination's MAC. */
#include <string.h>

#include "sim/kernel/rdma/verbs.h"

static const struct sim_handle_type ah_type = { .name = "address handle" };

static int create_ah(struct sim_call *call)
{
	static const uint8_t link_local[8] = { 0xfe, 0x80 };
	struct mlx5_ib_create_ah_resp found = { .response_length = sizeof(found) };
	struct ib_uverbs_create_ah_resp response;
	struct ib_uverbs_create_ah request;
	const uint8_t *gid = request.attr.grh.dgid;
	struct sim_handle *pd, *handle;

	if (sim_is_mlx4())
		return sim_refuse(call, EOPNOTSUPP, "mlx4's address handles are not modelled");
	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	pd = sim_handle_find(call->context, request.pd_handle, &sim_pd_type);
	if (!pd || request.attr.port_num != 1 || !request.attr.is_global ||
	    request.attr.grh.sgid_index)
		return sim_refuse(call, EINVAL, "it needs a PD, and a GRH from GID 0 of port 1");
	/* Any other GID needs a route (Linux: core/verbs.c, ib_resolve_unicast_gid_dmac). */
	if (memcmp(gid, link_local, sizeof(link_local)) != 0)
		return -ENETUNREACH;
	memcpy(found.dmac, (uint8_t[]){ gid[8] ^ 2, gid[9], gid[10], gid[13], gid[14], gid[15] },
	       sizeof(found.dmac));
	handle = sim_handle_add(call->context, &ah_type, NULL, 0);
	if (!handle)
		return -ENOMEM;
	sim_handle_set_parent(handle, pd);
	response.ah_handle = handle->number;
	sim_write(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &found, sizeof(found));
	return 0;
}

/* clang-format off */
const struct sim_write_command sim_ah_commands[] = {
	{ "CREATE_AH", IB_USER_VERBS_CMD_CREATE_AH, create_ah,
	  sizeof(struct ib_uverbs_create_ah), sizeof(struct ib_uverbs_create_ah_resp) },
	{ 0 },
};

const struct sim_method sim_ah_methods[] = {
	{ "AH_DESTROY", UVERBS_OBJECT_AH, UVERBS_METHOD_AH_DESTROY, sim_handle_destroy,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_AH_HANDLE, ah_type) } },
	{ 0 },
};
/* clang-format on */
