/* SPDX-License-Identifier: BSD-3-Clause */
/* Pins a verbs queue's memory, and sends the kernel's own commands for it. */
#include "sim/kernel/rdma/verbs.h"

int sim_pin(const struct sim_call *call, uint64_t entries, uint64_t size, uint64_t record,
	    struct sim_pinned *pinned)
{
	const struct sim_context *context = call->context;
	int err = sim_check_pages(call, entries, size, IB_UVERBS_ACCESS_LOCAL_WRITE);

	if (!err)
		err = sim_check_pages(call, record, sizeof(struct mlxk_wq_record),
				      IB_UVERBS_ACCESS_LOCAL_WRITE);
	if (err)
		return err;
	pinned->entries =
		sim_adapter_pin(context->adapter, context->uid, (void *)(uintptr_t)entries, size);
	pinned->record = sim_adapter_pin(context->adapter, context->uid, (void *)(uintptr_t)record,
					 sizeof(struct mlxk_wq_record));
	if (pinned->entries && pinned->record)
		return 0;
	sim_unpin(pinned);
	return -ENOMEM;
}

void sim_unpin(const struct sim_pinned *pinned)
{
	if (pinned->entries)
		sim_object_abandon(pinned->entries);
	if (pinned->record)
		sim_object_abandon(pinned->record);
}

int sim_verbs_command(const struct sim_call *call, uint16_t opcode, void *in, size_t in_size,
		      void *out, size_t out_size, struct sim_object **created)
{
	int err;

	MLXK_SET(cmd_in, in, opcode, opcode);
	MLXK_SET(cmd_in, in, uid, call->context->uid);
	err = sim_adapter_command(call->context->adapter, in, in_size, out, out_size, created);
	return err == -EREMOTEIO ? sim_adapter_errno(MLXK_GET(cmd_out, out, status)) : err;
}
