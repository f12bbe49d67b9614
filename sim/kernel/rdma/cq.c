/* SPDX-License-Identifier: BSD-3-Clause */
/* Verbs CQs. The process polls and arms them by itself, as it does DevX's. */
#include "sim/kernel/rdma/verbs.h"
#include "sim/mlx4/kernel.h"

#define KNOWN_FLAGS (IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)
#define KNOWN_DRIVER_FLAGS                                                               \
	(MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD | MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX | \
	 MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS)

struct verbs_cq {
	bool real_time;
	struct sim_notifier *notifier; /* NULL without a channel. */
	uint32_t *events_read; /* Where a destroy in progress wants the count of events read. */
	uint32_t final_events; /* That count, kept for a destroy after the device is removed. */
};

static void release_cq(struct sim_context *context, struct sim_handle *handle)
{
	struct verbs_cq *cq = (struct verbs_cq *)handle->data;
	uint32_t events = cq->notifier ? sim_notifier_end(cq->notifier) : 0;

	(void)context;
	cq->final_events = events;
	if (cq->events_read)
		*cq->events_read = events;
}

const struct sim_handle_type sim_cq_type = { .name = "CQ", .release = release_cq };

/* As Linux's hw/mlx5/qp.c, get_ts_format. */
enum mlxk_timestamp_format sim_verbs_ts_format(const struct sim_handle *cq)
{
	if (((const struct verbs_cq *)cq->data)->real_time)
		return MLXK_TS_REAL_TIME;
	return sim_run()->model.timestamps == SIM_MODEL_TS_REAL ? MLXK_TS_DEFAULT :
								  MLXK_TS_FREE_RUNNING;
}

static bool wants_real_time(const struct sim_call *call)
{
	struct mlx5_ib_create_cq request;

	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	return !sim_is_mlx4() && request.flags & MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS;
}

static enum mlxk_mini_cqe_format mini_cqe_format(uint8_t asked)
{
	if (asked == MLX5_IB_CQE_RES_FORMAT_CSUM)
		return MLXK_MINI_CQE_CHECKSUM;
	return asked == MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX ? MLXK_MINI_CQE_CHECKSUM_STRIDE :
							     MLXK_MINI_CQE_HASH;
}

static int describe(const struct sim_call *call, const struct mlx5_ib_create_cq *request,
		    uint8_t *cqc)
{
	uint64_t entries = sim_number(call, UVERBS_ATTR_CREATE_CQ_CQE);
	uint64_t flags = sim_number(call, UVERBS_ATTR_CREATE_CQ_FLAGS);
	uint32_t vector = sim_number(call, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR), eqn;

	if (flags & ~(uint64_t)KNOWN_FLAGS || request->flags & ~KNOWN_DRIVER_FLAGS ||
	    !(request->flags & MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX))
		return sim_refuse(call, EOPNOTSUPP, "it has unknown flags, or names no UAR");
	if (request->cqe_size != sizeof(struct mlxk_cqe) &&
	    request->cqe_size != 2 * sizeof(struct mlxk_cqe))
		return sim_refuse(call, EINVAL, "an entry cannot have %u bytes", request->cqe_size);
	if (request->cqe_comp_en && __builtin_popcount(request->cqe_comp_res_format) != 1)
		return sim_refuse(call, EINVAL, "a compressed CQ has one mini-CQE format");
	sim_adapter_eqn(call->context->adapter, vector, &eqn);
	/* One more than was asked for, rounded up. */
	MLXK_SET(cqc, cqc, log_cq_size, 64 - __builtin_clzll(entries));
	MLXK_SET(cqc, cqc, cqe_sz, request->cqe_size > sizeof(struct mlxk_cqe));
	MLXK_SET(cqc, cqc, oi, !!(flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN));
	MLXK_SET(cqc, cqc, c_eqn_or_apu_element, eqn);
	MLXK_SET(cqc, cqc, uar_page, request->uar_page_index);
	MLXK_SET(cqc, cqc, cqe_comp_en, !!request->cqe_comp_en);
	MLXK_SET(cqc, cqc, mini_cqe_res_format, mini_cqe_format(request->cqe_comp_res_format));
	return 0;
}

static int make_cq(const struct sim_call *call, struct sim_object **cq, uint32_t *entries)
{
	uint8_t in[MLXK_SIZE(create_cq_in)] = { 0 }, out[MLXK_SIZE(create_cq_out)];
	uint8_t *cqc = MLXK_ADDR(create_cq_in, &in[0], cq_context);
	struct mlx5_ib_create_cq request;
	struct sim_pinned pinned;
	int err;

	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	err = describe(call, &request, cqc);
	*entries = 1u << MLXK_GET(cqc, cqc, log_cq_size);
	if (!err)
		err = sim_pin(call, request.buf_addr, (uint64_t)*entries * request.cqe_size,
			      request.db_addr, &pinned);
	if (err)
		return err;
	MLXK_SET(create_cq_in, in, cq_umem_valid, 1);
	MLXK_SET(create_cq_in, in, cq_umem_id, sim_object_id(pinned.entries));
	MLXK_SET(cqc, cqc, dbr_umem_valid, 1);
	MLXK_SET(cqc, cqc, dbr_umem_id, sim_object_id(pinned.record));
	err = sim_verbs_command(call, MLXK_CMD_CREATE_CQ, in, sizeof(in), out, sizeof(out), cq);
	sim_unpin(&pinned);
	return err;
}

static int check_request(const struct sim_call *call)
{
	uint64_t entries = sim_number(call, UVERBS_ATTR_CREATE_CQ_CQE);
	uint64_t vector = sim_number(call, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR);

	if (!entries || entries >= 1u << sim_run()->model.log_max_cq_sz)
		return sim_refuse(call, EINVAL, "a CQ cannot have %lu entries", entries);
	if (vector >= sim_run()->model.vectors)
		return sim_refuse(call, EINVAL, "there is no completion vector %lu", vector);
	return 0;
}

static int create_cq(struct sim_call *call)
{
	struct mlx5_ib_create_cq_resp response = { 0 };
	struct sim_notifier *notifier = NULL;
	struct sim_object *cq = NULL;
	struct sim_handle *handle;
	uint32_t entries;
	int err = check_request(call);

	if (!err)
		err = (sim_is_mlx4() ? sim_mlx4_make_cq : make_cq)(call, &cq, &entries);
	if (err)
		return err;
	if (sim_has(call, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL))
		err = sim_notifier_start(
			call, (int)sim_number(call, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL), cq,
			sim_number(call, UVERBS_ATTR_CREATE_CQ_USER_HANDLE), &notifier);
	if (err) {
		sim_object_abandon(cq);
		return err;
	}
	response.cqn = sim_object_id(cq);
	handle = sim_handle_add(call->context, &sim_cq_type, cq, sizeof(struct verbs_cq));
	if (!handle) {
		if (notifier)
			sim_notifier_end(notifier);
		return -ENOMEM;
	}
	((struct verbs_cq *)handle->data)->notifier = notifier;
	((struct verbs_cq *)handle->data)->real_time = wants_real_time(call);
	entries--;
	sim_write(call, UVERBS_ATTR_CREATE_CQ_RESP_CQE, &entries, sizeof(entries));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &response, sizeof(response));
	sim_give(call, UVERBS_ATTR_CREATE_CQ_HANDLE, handle->number);
	return 0;
}

/* libibverbs then waits until the program has acknowledged the events that it read. */
static int destroy_cq(struct sim_call *call)
{
	struct verbs_cq *cq =
		(struct verbs_cq *)sim_handle_of(call, UVERBS_ATTR_DESTROY_CQ_HANDLE)->data;
	struct ib_uverbs_destroy_cq_resp response = { .comp_events_reported = cq->final_events };
	int err;

	cq->events_read = &response.comp_events_reported;
	err = sim_handle_destroy(call);
	if (err)
		cq->events_read = NULL;
	else
		sim_write(call, UVERBS_ATTR_DESTROY_CQ_RESP, &response, sizeof(response));
	return err;
}

/* clang-format off */
const struct sim_method sim_cq_methods[] = {
	{ "CQ_CREATE", UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, create_cq,
	  { SIM_NEW(UVERBS_ATTR_CREATE_CQ_HANDLE),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_CQ_CQE, uint32_t),
	    SIM_NUMBER(UVERBS_ATTR_CREATE_CQ_USER_HANDLE, uint64_t),
	    { UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, SIM_ATTR_FD, .optional = true },
	    SIM_NUMBER(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, uint32_t),
	    SIM_FLAGS(UVERBS_ATTR_CREATE_CQ_FLAGS, .optional = true),
	    { UVERBS_ATTR_CREATE_CQ_EVENT_FD, SIM_ATTR_FD, .optional = true },
	    SIM_OUT(UVERBS_ATTR_CREATE_CQ_RESP_CQE, sizeof(uint32_t)),
	    SIM_IN(UVERBS_ATTR_UHW_IN, 2 * sizeof(uint64_t), UINT16_MAX),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, sizeof(uint32_t)) } },
	{ "CQ_DESTROY", UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, destroy_cq,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_CQ_HANDLE, sim_cq_type),
	    SIM_OUT(UVERBS_ATTR_DESTROY_CQ_RESP, sizeof(struct ib_uverbs_destroy_cq_resp)) } },
	{ 0 },
};
/* clang-format on */
