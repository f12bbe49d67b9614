/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and rewrites tables of receive queues. */

#include "common/devx/rqt.h"

#include <errno.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/log.h"

#define LIST_BYTES(size) ((size)*MLXK_SIZE(rq_num))

static int check_size(const struct mlxk_device *dev, unsigned int size, unsigned int limit)
{
	if (rte_is_power_of_2(size) && size <= limit)
		return 0;
	return MLXK_FAIL(-EINVAL, dev->name,
			 "a table of queues takes a power of two of entries, up to %u, not %u",
			 limit, size);
}

static void fill(void *context, const uint32_t *rqns, unsigned int size)
{
	MLXK_SET(rqtc, context, rqt_actual_size, size);
	for (size_t i = 0; i < size; i++)
		MLXK_SET(rq_num, MLXK_ADDR(rqtc, context, rq_num) + LIST_BYTES(i), rq_num, rqns[i]);
}

int mlxk_devx_rqt_create(struct mlxk_device *dev, const uint32_t *rqns, unsigned int size,
			 unsigned int max_size, struct mlxk_devx_object *rqt)
{
	uint8_t in[MLXK_SIZE(create_rqt_in) + LIST_BYTES(MLXK_RQT_MAX_SIZE)] = { 0 };
	void *context = MLXK_ADDR(create_rqt_in, in, rqt_context);
	int err = check_size(dev, max_size, MLXK_RQT_MAX_SIZE);

	*rqt = (struct mlxk_devx_object){ 0 };
	if (!err)
		err = check_size(dev, size, max_size);
	if (err)
		return err;
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_CREATE_RQT);
	MLXK_SET(rqtc, context, rqt_max_size, max_size);
	fill(context, rqns, size);
	return mlxk_devx_create(dev, in, MLXK_SIZE(create_rqt_in) + LIST_BYTES(size), rqt);
}

int mlxk_devx_rqt_modify(const struct mlxk_devx_object *rqt, const uint32_t *rqns,
			 unsigned int size)
{
	uint8_t in[MLXK_SIZE(modify_rqt_in) + LIST_BYTES(MLXK_RQT_MAX_SIZE)] = { 0 };
	int err = check_size(rqt->dev, size, MLXK_RQT_MAX_SIZE);

	if (err)
		return err;
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_MODIFY_RQT);
	MLXK_SET(modify_rqt_in, in, rqtn, rqt->id);
	MLXK_SET(rqt_bitmask, MLXK_ADDR(modify_rqt_in, in, bitmask), rqn_list, 1);
	fill(MLXK_ADDR(modify_rqt_in, in, ctx), rqns, size);
	return mlxk_devx_modify(rqt, in, MLXK_SIZE(modify_rqt_in) + LIST_BYTES(size));
}
