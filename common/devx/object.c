/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends firmware commands through the glue, and reports their failures. */

#include "common/devx/object.h"

#include <errno.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/log.h"

/* The reply to a create or a modify. The new object's number ends its third word. */
#define REPLY_BYTES MLXK_SIZE(create_cq_out)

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

/* Bursts and polls repeat a command for as long as it fails, so the log grows ever more slowly. */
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

static int report(struct mlxk_device *dev, const void *in, const void *out, int err)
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
	return report(dev, in, out,
		      dev->glue->devx_command(dev->context, in, in_bytes, out, out_bytes));
}

int mlxk_devx_create_with_reply(struct mlxk_device *dev, const void *in, size_t in_bytes, void *out,
				size_t out_bytes, struct mlxk_devx_object *object)
{
	int err = -E2BIG;

	memset(out, 0, out_bytes);
	if (in_bytes <= MLXK_CMD_MAX_BYTES)
		err = dev->glue->devx_create(dev->context, in, in_bytes, out, out_bytes,
					     &object->handle);
	err = report(dev, in, out, err);
	if (err) {
		mlxk_devx_umem_destroy(&object->ring);
		return err;
	}
	object->dev = dev;
	if (MLXK_GET(cmd_in, in, opcode) == MLXK_CMD_ALLOC_FLOW_COUNTER)
		object->id = MLXK_GET(alloc_flow_counter_out, out, flow_counter_id);
	else
		object->id = MLXK_GET(create_cq_out, out, cqn);
	return 0;
}

int mlxk_devx_create(struct mlxk_device *dev, const void *in, size_t in_bytes,
		     struct mlxk_devx_object *object)
{
	uint8_t out[REPLY_BYTES];

	return mlxk_devx_create_with_reply(dev, in, in_bytes, out, sizeof(out), object);
}

int mlxk_devx_modify_verbs_qp(struct mlxk_device *dev, struct ibv_qp *qp, const void *in,
			      size_t in_bytes)
{
	uint8_t out[REPLY_BYTES] = { 0 };

	return report(dev, in, out, dev->glue->devx_qp_modify(qp, in, in_bytes, out, sizeof(out)));
}

int mlxk_devx_modify(const struct mlxk_devx_object *object, const void *in, size_t in_bytes)
{
	struct mlxk_device *dev = object->dev;
	uint8_t out[REPLY_BYTES] = { 0 };

	return report(dev, in, out,
		      dev->glue->devx_modify(object->handle, in, in_bytes, out, sizeof(out)));
}

int mlxk_devx_query(const struct mlxk_devx_object *object, const void *in, size_t in_bytes,
		    void *out, size_t out_bytes)
{
	struct mlxk_device *dev = object->dev;

	memset(out, 0, out_bytes);
	return report(dev, in, out,
		      dev->glue->devx_query(object->handle, in, in_bytes, out, out_bytes));
}

int mlxk_devx_destroy(struct mlxk_devx_object *object)
{
	int err;

	if (object->handle) {
		err = object->dev->glue->devx_destroy(object->handle);
		if (err && !mlxk_dev_has_gone(object->dev))
			return MLXK_FAIL(err, object->dev->name, "cannot destroy object %#x (%s)",
					 object->id, strerror(-err));
		object->handle = NULL;
	}
	err = object->ring.start ? mlxk_dev_await_reset(object->ring.dev) : 0;
	return err ? err : mlxk_devx_umem_destroy(&object->ring);
}
