/* SPDX-License-Identifier: BSD-3-Clause */
/* Reports the capabilities of QPs, mkeys and signatures, from the model's properties. */
#include "sim/device/rdma/caps.h"

#include "sim/device/rdma/adapter.h"
#include "sim/device/rdma/mmo.h"

#define GENERAL(field, value) MLXK_SET(cmd_hca_cap, page, field, value)
#define ROCE_VERSION_1 0x1
#define LOG_MAX_BSF_OCTWORDS 3

static bool tells_of_loopback(const struct sim_model *model)
{
	return model->force_loopback && model->loopback_caps;
}

static void fill_general(const struct sim_model *model, uint8_t *page)
{
	GENERAL(rc, 1);
	GENERAL(roce, model->roce);
	GENERAL(fl_rc_qp_when_roce_disabled, tells_of_loopback(model));
	GENERAL(log_max_qp, sim_qp_class.log_max);
	GENERAL(log_max_rmp, sim_srq_class.log_max);
	GENERAL(log_max_qp_sz, model->log_max_wq_sz);
	GENERAL(log_max_msg, SIM_LOG_MAX_MESSAGE);
	GENERAL(log_max_ra_req_qp, SIM_LOG_MAX_READS);
	GENERAL(log_max_ra_res_qp, SIM_LOG_MAX_READS);
	GENERAL(log_max_bsf_list_size, LOG_MAX_BSF_OCTWORDS);
	GENERAL(umr_fence, model->umr_fence ? MLXK_UMR_FENCE_CAP_STRONG : MLXK_UMR_FENCE_CAP_SMALL);
	GENERAL(umr_indirect_mkey_disabled, !model->umr_indirect);
	mlxk_bits_set(page, MLXK_CAP_BIT_RELAXED_ORDER_ONLY, 1, model->relaxed_order_only);
	GENERAL(umr_ptr_rlky, 1);
	GENERAL(qpc_extension, sim_mmo_has_any(model));
	GENERAL(sho, model->crc32c);
	GENERAL(sigerr_cqe, model->crc32c);
	mlxk_bits_set(page, MLXK_CAP_BIT_CRC32C, 1, model->crc32c);
	mlxk_bits_set(page, MLXK_CAP_BIT_SIGERR_DETAILS, 1, model->crc32c);
}

static void fill_general_crypto(const struct sim_model *model, uint8_t *page)
{
	GENERAL(crypto, 1);
	GENERAL(log_max_dek, sim_dek_class.log_max);
	GENERAL(general_obj_types, MLXK_GET(cmd_hca_cap, page, general_obj_types) |
					   1ull << MLXK_OBJECT_DEK |
					   (uint64_t)model->wrapped_keys << MLXK_OBJECT_LOGIN);
	GENERAL(aes_xts_single_block_le_tweak, model->xts != SIM_MODEL_XTS_NONE);
	GENERAL(aes_xts_multi_block_be_tweak, model->xts >= SIM_MODEL_XTS_BE);
	GENERAL(aes_xts, model->xts == SIM_MODEL_XTS_LE || model->xts == SIM_MODEL_XTS_BOTH);
}

static void fill_roce(const struct sim_model *model, uint8_t *page)
{
	MLXK_SET(roce_cap, page, fl_rc_qp_when_roce_enabled, tells_of_loopback(model));
	MLXK_SET(roce_cap, page, fl_rc_qp_when_roce_disabled, tells_of_loopback(model));
	MLXK_SET(roce_cap, page, qp_ts_format, model->timestamps);
	MLXK_SET(roce_cap, page, roce_version, ROCE_VERSION_1);
	MLXK_SET(roce_cap, page, roce_address_table_size, SIM_GID_TABLE_SIZE);
}

static void fill_crypto(const struct sim_model *model, uint8_t *page)
{
	MLXK_SET(crypto_caps, page, log_max_num_deks, sim_dek_class.log_max);
	MLXK_SET(crypto_caps, page, wrapped_crypto_operational, model->wrapped_keys);
	MLXK_SET(crypto_caps, page, wrapped_import_method,
		 model->wrapped_keys ? MLXK_IMPORT_WRAPPED_XTS : 0);
}

void sim_rdma_fill_caps(const struct sim_model *model, unsigned int number, uint8_t *page)
{
	bool crypto = model->xts || sim_mmo_engine(model, MLXK_MMO_CRYPTO);

	if (number == MLXK_CAP_GENERAL)
		fill_general(model, page);
	if (number == MLXK_CAP_GENERAL && crypto)
		fill_general_crypto(model, page);
	if (number == MLXK_CAP_ROCE)
		fill_roce(model, page);
	if (number == MLXK_CAP_CRYPTO && crypto)
		fill_crypto(model, page);
	sim_mmo_fill_caps(model, number, page);
}
