/* SPDX-License-Identifier: BSD-3-Clause */
/* Answers libmlx4's own parts of the uverbs calls. */
#include "sim/mlx4/kernel.h"

#include <rdma/mlx4-abi.h>
#include <string.h>
#include <sys/param.h>

#include "sim/kernel/rdma/qp_attr.h"
#include "sim/kernel/sysfs.h"
#include "sim/mlx4/card.h"
#include "sim/mlx4/layout.h"

/*
 * libmlx4 zeroes a new CQ, and a zero CQE is valid on the first lap. So the kernel fills the ring
 * (Linux: drivers/net/ethernet/mellanox/mlx4/cq.c, mlx4_init_user_cqes).
 */
#define CQ_FILL 0xcc
#define MIN_LOG_SQ_STRIDE 6
#define MAX_LOG_SQ_STRIDE 10

static const struct sim_handle_type uar_type = { .name = "UAR" };

/* The UAR is the context's first handle, and the first page of its file. */
static struct sim_object *uar_of(const struct sim_call *call)
{
	return sim_handle_find(call->context, 0, &uar_type)->object;
}

static uint32_t cqe_bytes(void)
{
	return sizeof(struct sim_mlx4_cqe) << sim_run()->model.mlx4_cqe_bytes;
}

static int get_context(struct sim_call *call)
{
	const struct sim_model *model = &sim_run()->model;
	uint64_t core_support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
	struct sim_context *context = call->context;
	/* With no BlueFlame register, libmlx4 rings every send on the doorbell page. */
	struct mlx4_ib_alloc_ucontext_resp response = {
		.dev_caps = model->mlx4_cqe_bytes ? MLX4_USER_DEV_CAP_LARGE_CQE : 0,
		.qp_tab_size = 1 << SIM_MLX4_LOG_MAX_QPS,
		.cqe_size = cqe_bytes(),
	};
	struct sim_object *uar;
	int err;

	if (context->ready)
		return sim_refuse(call, EINVAL, "this file already has a context");
	err = sim_mlx4_uar_create(context->adapter, context->pages, &uar);
	if (err)
		return err;
	if (!sim_handle_add(context, &uar_type, uar, 0))
		return -ENOMEM;
	context->ready = true;
	sim_write(call, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, &model->vectors,
		  sizeof(uint32_t));
	sim_write(call, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, &core_support, sizeof(core_support));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &response, sizeof(response));
	return 0;
}

/* It offers no clock and nothing for raw packets. */
static int query_device_ex(struct sim_call *call)
{
	struct mlx4_uverbs_ex_query_device_resp caps = {
		.response_length = MIN(sim_size(call, UVERBS_ATTR_UHW_OUT), sizeof(caps)),
	};
	struct ib_uverbs_ex_query_device_resp device = {
		.base = sim_describe_device(call->context->port),
		.response_length = MIN(sim_size(call, UVERBS_ATTR_CORE_OUT), sizeof(device)),
	};

	device.device_cap_flags_ex = device.base.device_cap_flags;
	sim_write(call, UVERBS_ATTR_CORE_OUT, &device, sizeof(device));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &caps, sizeof(caps));
	return 0;
}

static int check_ring(const struct sim_call *call, uint64_t ring, uint64_t ring_bytes,
		      uint64_t record, uint64_t record_bytes)
{
	int err = sim_check_pages(call, ring, ring_bytes, IB_UVERBS_ACCESS_LOCAL_WRITE);

	if (!err && (ring % (1u << MLXK_LOG_ADAPTER_PAGE) || record % record_bytes))
		return sim_refuse(call, EINVAL, "the ring or its record is not aligned");
	return err ? err :
		     sim_check_pages(call, record, record_bytes, IB_UVERBS_ACCESS_LOCAL_WRITE);
}

static uint32_t power_of_2_from(uint32_t count)
{
	return count > 1 ? 2u << (31 - __builtin_clz(count - 1)) : 1;
}

int sim_mlx4_make_cq(const struct sim_call *call, struct sim_object **cq, uint32_t *entries)
{
	struct sim_mlx4_cq_shape shape = { .uar = uar_of(call), .entry_bytes = cqe_bytes() };
	struct mlx4_ib_create_cq request;
	size_t bytes;
	int err;

	if (sim_number(call, UVERBS_ATTR_CREATE_CQ_FLAGS))
		return sim_refuse(call, EOPNOTSUPP, "no flag is modelled");
	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	*entries = power_of_2_from(sim_number(call, UVERBS_ATTR_CREATE_CQ_CQE) + 1);
	bytes = (size_t)*entries * shape.entry_bytes;
	err = check_ring(call, request.buf_addr, bytes, request.db_addr,
			 sizeof(struct sim_mlx4_cq_record));
	if (err)
		return err;
	shape.entries = memset((void *)(uintptr_t)request.buf_addr, CQ_FILL, bytes);
	shape.count = *entries;
	shape.record = (void *)(uintptr_t)request.db_addr;
	return sim_mlx4_cq_create(&shape, cq);
}

static struct sim_object *object_of(const struct sim_call *call, uint16_t attribute)
{
	return sim_handle_of(call, attribute)->object;
}

int sim_mlx4_make_qp(const struct sim_call *call, struct sim_object **qp, struct sim_verbs_qp *kept)
{
	uint32_t log_max = sim_run()->model.log_max_wq_sz;
	struct sim_mlx4_qp_shape shape;
	struct mlx4_ib_create_qp request;
	struct ib_uverbs_qp_cap sizes;
	int err;

	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	sim_read(call, UVERBS_ATTR_CREATE_QP_CAP, &sizes, sizeof(sizes));
	if (request.inl_recv_sz)
		return sim_refuse(call, EOPNOTSUPP, "inline receives are not modelled");
	if (request.log_sq_bb_count > log_max || request.log_sq_stride < MIN_LOG_SQ_STRIDE ||
	    request.log_sq_stride > MAX_LOG_SQ_STRIDE || !sizes.max_recv_wr ||
	    !sizes.max_recv_sge || sizes.max_recv_wr > 1u << log_max ||
	    sizes.max_recv_sge > SIM_MLX4_MAX_SGES)
		return sim_refuse(call, EINVAL, "a ring's size or stride is out of range");
	kept->max_recv_wr = power_of_2_from(sizes.max_recv_wr);
	kept->max_recv_sge = power_of_2_from(sizes.max_recv_sge);
	shape = (struct sim_mlx4_qp_shape){
		.uar = uar_of(call),
		.pd = object_of(call, UVERBS_ATTR_CREATE_QP_PD_HANDLE),
		.buffer = (uint8_t *)(uintptr_t)request.buf_addr,
		.record = (void *)(uintptr_t)request.db_addr,
		.sq = { object_of(call, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE),
			1u << request.log_sq_bb_count, 1u << request.log_sq_stride },
		.rq = { object_of(call, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE), kept->max_recv_wr,
			kept->max_recv_sge * sizeof(struct sim_mlx4_data) },
		.prefetches = !request.sq_no_prefetch,
	};
	err = check_ring(call, request.buf_addr,
			 (uint64_t)shape.sq.count * shape.sq.stride +
				 (uint64_t)shape.rq.count * shape.rq.stride,
			 request.db_addr, sizeof(uint32_t));
	return err ? err : sim_mlx4_qp_create(&shape, qp);
}

static int port_with_gid(const uint8_t *gid)
{
	uint8_t own[IB_GID_BYTES] = { 0xfe, 0x80 };

	for (unsigned int port = 0; port < sim_run()->port_count; port++) {
		sim_sysfs_guid(port, own + 8);
		if (!memcmp(own, gid, sizeof(own)))
			return (int)port;
	}
	return -1;
}

int sim_mlx4_change_qp(struct sim_object *qp, const struct ib_uverbs_modify_qp *request,
		       const struct sim_verbs_qp *kept)
{
	struct sim_mlx4_connection connection = sim_mlx4_qp_query(qp);
	uint32_t mask = request->attr_mask;

	connection.state = kept->state;
	connection.qp_access_flags = kept->access;
	connection.max_dest_rd_atomic = kept->max_dest_rd_atomic;
	if (mask & IB_QP_MIN_RNR_TIMER)
		connection.min_rnr_timer = request->min_rnr_timer;
	/*
	 * Verbs sets each of the next two groups of attributes all together, so one bit is tested.
	 */
	if (mask & IB_QP_AV) {
		if (request->path_mtu < IB_MTU_256 || request->path_mtu > IB_MTU_4096)
			return -EINVAL;
		connection.remote_port = port_with_gid(request->dest.dgid);
		connection.dest = request->dest;
		connection.path_mtu = request->path_mtu;
		connection.dest_qp_num = request->dest_qp_num & SIM_MLX4_NUMBER_MASK;
		connection.rq_psn = request->rq_psn & SIM_MLX4_NUMBER_MASK;
	}
	if (mask & IB_QP_SQ_PSN) {
		connection.sq_psn = request->sq_psn & SIM_MLX4_NUMBER_MASK;
		connection.timeout = request->timeout;
		connection.retry_cnt = request->retry_cnt;
		connection.rnr_retry = request->rnr_retry;
		connection.max_rd_atomic = request->max_rd_atomic;
	}
	return sim_mlx4_qp_modify(qp, &connection);
}

int sim_mlx4_report_qp(struct sim_object *qp, struct ib_uverbs_query_qp_resp *response)
{
	struct sim_mlx4_connection connection = sim_mlx4_qp_query(qp);

	response->dest = connection.dest;
	response->qp_access_flags = connection.qp_access_flags;
	response->dest_qp_num = connection.dest_qp_num;
	response->sq_psn = connection.sq_psn;
	response->rq_psn = connection.rq_psn;
	response->path_mtu = connection.path_mtu;
	response->timeout = connection.timeout;
	response->retry_cnt = connection.retry_cnt;
	response->rnr_retry = connection.rnr_retry;
	response->min_rnr_timer = connection.min_rnr_timer;
	response->max_rd_atomic = connection.max_rd_atomic;
	response->max_dest_rd_atomic = connection.max_dest_rd_atomic;
	response->port_num = 1;
	response->qp_state = connection.state;
	return 0;
}

/* clang-format off */
const struct sim_write_command sim_mlx4_commands[] = {
	{ "QUERY_DEVICE_EX", IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE,
	  query_device_ex, sizeof(struct ib_uverbs_ex_query_device),
	  offsetof(struct ib_uverbs_ex_query_device_resp, odp_caps) },
	{ 0 },
};

const struct sim_method sim_mlx4_methods[] = {
	{ "GET_CONTEXT", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, get_context,
	  { SIM_OUT(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, 4, .optional = true),
	    SIM_OUT(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, 8, .optional = true),
	    SIM_IN(UVERBS_ATTR_UHW_IN, 0, UINT16_MAX, .optional = true),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, sizeof(struct mlx4_ib_alloc_ucontext_resp)) } },
	{ 0 },
};
/* clang-format on */
