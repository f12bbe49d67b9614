/* SPDX-License-Identifier: BSD-3-Clause */
/* The shared receive queues of verbs: a list of WQEs, each of which names the next. */
#include "sim/device/rdma/adapter.h"
#include "sim/device/rdma/qp.h"

const struct sim_object_type sim_srq_class = {
	.name = "srq",
	.size = sizeof(struct sim_srq),
	.id_bits = 24,
	.log_max = SIM_LOG_MAX_SRQS,
};

int sim_adapter_make_srq(struct sim_adapter *adapter, uint16_t uid, const struct sim_srq_attr *attr,
			 struct sim_object **made)
{
	const struct sim_ring_place place = { .in_umems = true,
					      .entries_umem = attr->entries->id,
					      .size = (uint64_t)attr->size << attr->log_stride,
					      .record_umem = attr->record->id };
	struct sim_command none = { .adapter = adapter, .uid = uid };
	struct sim_srq *srq;
	int err = -ENOMEM;

	sim_adapter_lock();
	srq = sim_object_new(&none, SIM_TYPE_srq);
	if (srq)
		err = sim_ring_bind(&none, &place, &srq->ring) ? -EINVAL : 0;
	if (!err) {
		sim_object_hold(&srq->object, attr->pd);
		srq->pd = attr->pd;
		srq->list = (struct sim_receive_ring){ .entries = srq->ring.entries,
						       .size = attr->size,
						       .log_stride = attr->log_stride };
		*made = &srq->object;
	} else if (srq) {
		sim_object_free(&srq->object);
	}
	sim_adapter_unlock();
	return err;
}
