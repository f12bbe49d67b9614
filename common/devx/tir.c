/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates TIRs, and changes their hash. */

#include "common/devx/tir.h"

static void fill_hash(void *context, const struct mlxk_devx_hash *hash)
{
	void *selector = hash->inner ? MLXK_ADDR(tirc, context, rx_hash_field_selector_inner) :
				       MLXK_ADDR(tirc, context, rx_hash_field_selector_outer);

	MLXK_SET(tirc, context, rx_hash_fn, MLXK_HASH_TOEPLITZ);
	MLXK_SET(tirc, context, rx_hash_symmetric, hash->symmetric);
	MLXK_SET(tirc, context, tunneled_offload_en, hash->tunnels);
	memcpy(MLXK_ADDR(tirc, context, rx_hash_toeplitz_key), hash->key, sizeof(hash->key));
	MLXK_SET(rx_hash_field_select, selector, l3_prot_type, hash->l3);
	MLXK_SET(rx_hash_field_select, selector, l4_prot_type, hash->l4);
	MLXK_SET(rx_hash_field_select, selector, selected_fields, hash->fields);
}

int mlxk_devx_tir_create(const struct mlxk_devx_object *domain, const struct mlxk_devx_object *rqt,
			 const struct mlxk_devx_hash *hash, struct mlxk_devx_object *tir)
{
	MLXK_COMMAND_IN(in, create_tir, CREATE_TIR);
	void *context = MLXK_ADDR(create_tir_in, in, ctx);

	*tir = (struct mlxk_devx_object){ 0 };
	MLXK_SET(tirc, context, disp_type, MLXK_TIR_INDIRECT);
	MLXK_SET(tirc, context, indirect_table, rqt->id);
	MLXK_SET(tirc, context, transport_domain, domain->id);
	fill_hash(context, hash);
	return mlxk_devx_create(domain->dev, in, sizeof(in), tir);
}

int mlxk_devx_tir_modify(const struct mlxk_devx_object *tir, const struct mlxk_devx_hash *hash)
{
	MLXK_COMMAND_IN(in, modify_tir, MODIFY_TIR);

	MLXK_SET(modify_tir_in, in, tirn, tir->id);
	MLXK_SET(modify_tir_bitmask, MLXK_ADDR(modify_tir_in, in, bitmask), hash, 1);
	fill_hash(MLXK_ADDR(modify_tir_in, in, ctx), hash);
	return mlxk_devx_modify(tir, in, sizeof(in));
}
