/* SPDX-License-Identifier: BSD-3-Clause */
/* Indirection tables, which are RQTs, and the TIR of a queue pair that hashes over one. */
#include <stdlib.h>
#include <string.h>

#include "sim/kernel/rdma/verbs.h"

#define BOTH(suffix) (MLX5_RX_HASH_SRC_##suffix | MLX5_RX_HASH_DST_##suffix)
#define KEY_BYTES 40

const struct sim_handle_type sim_indirection_table_type = { .name = "indirection table" };

static int make_rqt(const struct sim_call *call, const uint8_t *handles, uint32_t count,
		    struct sim_object **rqt)
{
	size_t size = MLXK_SIZE(create_rqt_in) + (size_t)count * MLXK_SIZE(rq_num);
	uint8_t *in = calloc(1, size), *rqtc, out[MLXK_SIZE(create_rqt_out)];
	int err = 0;

	if (!in)
		return -ENOMEM;
	rqtc = MLXK_ADDR(create_rqt_in, in, rqt_context);
	MLXK_SET(rqtc, rqtc, rqt_max_size, count);
	MLXK_SET(rqtc, rqtc, rqt_actual_size, count);
	for (size_t i = 0; !err && i < count; i++) {
		const struct sim_handle *wq;
		uint32_t number;

		memcpy(&number, handles + i * sizeof(number), sizeof(number));
		wq = sim_handle_find(call->context, number, &sim_wq_type);
		if (wq)
			MLXK_SET(rq_num, in + MLXK_SIZE(create_rqt_in) + i * MLXK_SIZE(rq_num),
				 rq_num, sim_object_id(wq->object));
		else
			err = sim_refuse(call, EINVAL, "%u is not the handle of a WQ", number);
	}
	if (!err)
		err = sim_verbs_command(call, MLXK_CMD_CREATE_RQT, in, size, out, sizeof(out), rqt);
	free(in);
	return err;
}

static int create_table(struct sim_call *call)
{
	struct ib_uverbs_ex_create_rwq_ind_table_resp response = { .response_length =
									   sizeof(response) };
	struct ib_uverbs_ex_create_rwq_ind_table request;
	const uint8_t *bytes = sim_bytes(call, UVERBS_ATTR_CORE_IN);
	struct sim_object *rqt = NULL;
	struct sim_handle *handle;
	int err;

	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	if (sim_is_mlx4() || request.comp_mask)
		return sim_refuse(call, EOPNOTSUPP, "only mlx5's plain tables are modelled");
	if (request.log_ind_tbl_size > sim_run()->model.log_max_rqt_size ||
	    sim_size(call, UVERBS_ATTR_CORE_IN) <
		    sizeof(request) + (sizeof(uint32_t) << request.log_ind_tbl_size))
		return sim_refuse(call, EINVAL, "the table is too long, or its list too short");
	err = make_rqt(call, bytes + sizeof(request), 1u << request.log_ind_tbl_size, &rqt);
	if (err)
		return err;
	handle = sim_handle_add(call->context, &sim_indirection_table_type, rqt, 0);
	if (!handle)
		return -ENOMEM;
	response.ind_tbl_handle = handle->number;
	response.ind_tbl_num = sim_object_id(rqt);
	sim_write(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	return 0;
}

static int destroy_table(struct sim_call *call)
{
	const struct sim_object *rqt =
		sim_handle_of(call, UVERBS_ATTR_DESTROY_RWQ_IND_TBL_HANDLE)->object;

	if (rqt && sim_object_is_used(rqt))
		return sim_refuse(call, EBUSY, "a queue pair still uses the table");
	return sim_handle_destroy(call);
}

static void select_fields(uint64_t fields, uint8_t *selector)
{
	unsigned int selected = 0;

	selected |= fields & (MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_SRC_IPV6) ? MLXK_HASH_SRC_IP : 0;
	selected |= fields & (MLX5_RX_HASH_DST_IPV4 | MLX5_RX_HASH_DST_IPV6) ? MLXK_HASH_DST_IP : 0;
	selected |= fields & (MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_SRC_PORT_UDP) ?
			    MLXK_HASH_SRC_PORT :
			    0;
	selected |= fields & (MLX5_RX_HASH_DST_PORT_TCP | MLX5_RX_HASH_DST_PORT_UDP) ?
			    MLXK_HASH_DST_PORT :
			    0;
	MLXK_SET(rx_hash_field_select, selector, selected_fields, selected);
	MLXK_SET(rx_hash_field_select, selector, l3_prot_type,
		 fields & BOTH(IPV6) ? MLXK_HASH_L3_IPV6 : MLXK_HASH_L3_IPV4);
	MLXK_SET(rx_hash_field_select, selector, l4_prot_type,
		 fields & BOTH(PORT_UDP) ? MLXK_HASH_L4_UDP : MLXK_HASH_L4_TCP);
}

/* The checks are those of Linux's hw/mlx5/qp.c, create_rss_raw_qp_tir. */
int sim_rss_describe_tir(const struct sim_call *call, uint8_t *tirc)
{
	struct mlx5_ib_create_qp_rss request;
	uint64_t fields;

	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	fields = request.rx_hash_fields_mask;
	if (request.comp_mask || request.flags ||
	    request.rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ ||
	    fields & ~(uint64_t)(BOTH(IPV4) | BOTH(IPV6) | BOTH(PORT_TCP) | BOTH(PORT_UDP)))
		return sim_refuse(call, EOPNOTSUPP,
				  "only Toeplitz of outer addresses and ports is modelled");
	if (request.rx_key_len != KEY_BYTES || (fields & BOTH(IPV4) && fields & BOTH(IPV6)) ||
	    (fields & BOTH(PORT_TCP) && fields & BOTH(PORT_UDP)))
		return sim_refuse(call, EINVAL,
				  "its key has %u bytes, or its fields exclude each other",
				  request.rx_key_len);
	MLXK_SET(tirc, tirc, disp_type, MLXK_TIR_INDIRECT);
	MLXK_SET(tirc, tirc, indirect_table,
		 sim_id_of(call, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE));
	MLXK_SET(tirc, tirc, rx_hash_fn, MLXK_HASH_TOEPLITZ);
	memcpy(MLXK_ADDR(tirc, tirc, rx_hash_toeplitz_key), request.rx_hash_key, KEY_BYTES);
	select_fields(fields, MLXK_ADDR(tirc, tirc, rx_hash_field_selector_outer));
	return 0;
}

/* clang-format off */
const struct sim_write_command sim_rss_commands[] = {
	{ "CREATE_RWQ_IND_TBL",
	  IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL, create_table,
	  sizeof(struct ib_uverbs_ex_create_rwq_ind_table),
	  sizeof(struct ib_uverbs_ex_create_rwq_ind_table_resp) },
	{ 0 },
};

const struct sim_method sim_rss_methods[] = {
	{ "RWQ_IND_TBL_DESTROY", UVERBS_OBJECT_RWQ_IND_TBL, UVERBS_METHOD_RWQ_IND_TBL_DESTROY,
	  destroy_table,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_RWQ_IND_TBL_HANDLE, sim_indirection_table_type) } },
	{ 0 },
};
/* clang-format on */
