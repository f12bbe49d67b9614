/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends firmware commands through the glue, and turns their failures into errnos and log lines. */

#include <errno.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/core/device.h"
#include "common/log.h"

static const struct {
	const char *text;
	int err;
} statuses[] = {
	[MLXK_STATUS_INTERNAL_ERROR] = { "internal error", -EIO },
	[MLXK_STATUS_BAD_OPCODE] = { "unsupported command", -ENOTSUP },
	[MLXK_STATUS_BAD_PARAMETER] = { "bad parameter", -EINVAL },
	[MLXK_STATUS_BAD_SYSTEM_STATE] = { "bad system state", -EIO },
	[MLXK_STATUS_BAD_RESOURCE] = { "bad resource", -EINVAL },
	[MLXK_STATUS_RESOURCE_BUSY] = { "resource busy", -EBUSY },
	[MLXK_STATUS_LIMIT_EXCEEDED] = { "limit exceeded", -ENOMEM },
	[MLXK_STATUS_BAD_RESOURCE_STATE] = { "bad resource state", -EINVAL },
	[MLXK_STATUS_NO_RESOURCES] = { "out of resources", -ENOMEM },
};

/* Bursts and polls repeat a command while it fails, so only the 1st, 2nd, 4th... is logged. */
static bool is_worth_logging(struct mlxk_device *dev, uint32_t opcode, bool failed)
{
	bool again = __atomic_load_n(&dev->refused_opcode, __ATOMIC_RELAXED) == opcode;
	uint32_t count = again ? __atomic_load_n(&dev->refusals, __ATOMIC_RELAXED) + 1 : 1;

	if (!failed && !again)
		return false;
	__atomic_store_n(&dev->refused_opcode, failed ? opcode : 0, __ATOMIC_RELAXED);
	__atomic_store_n(&dev->refusals, count, __ATOMIC_RELAXED);
	return failed && rte_is_power_of_2(count);
}

int mlxk_dev_command_result(struct mlxk_device *dev, const void *in, const void *out, int err)
{
	unsigned int opcode = MLXK_GET(cmd_in, in, opcode), status = MLXK_GET(cmd_out, out, status);
	bool known = status < RTE_DIM(statuses) && statuses[status].text;
	bool logs = is_worth_logging(dev, opcode, err);

	/* Any other error is the kernel's own, and leaves the reply untouched. */
	if (err != -EREMOTEIO) {
		if (logs)
			MLXK_LOG(ERR, dev->name, "the kernel refused %s (%s)",
				 mlxk_cmd_name(opcode), strerror(-err));
		return err;
	}
	if (logs)
		MLXK_LOG(ERR, dev->name, "the firmware refused %s: status %#x (%s), syndrome %#x",
			 mlxk_cmd_name(opcode), status, known ? statuses[status].text : "unknown",
			 (unsigned int)MLXK_GET(cmd_out, out, syndrome));
	return known ? statuses[status].err : -EIO;
}

int mlxk_devx_command(struct mlxk_device *dev, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes)
{
	memset(out, 0, out_bytes);
	return mlxk_dev_command_result(
		dev, in, out,
		dev->glue->mlx5->devx_command(dev->context, in, in_bytes, out, out_bytes));
}
