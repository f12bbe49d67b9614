/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands for what joins queues to the port: transport domains, TISes, RQ tables and TIRs. */
#include "sim/device/transport.h"

#include <netinet/in.h>
#include <stdlib.h>

#include "sim/device/eswitch.h"

#define HASH_PORTS (MLXK_HASH_SRC_PORT | MLXK_HASH_DST_PORT)
#define HASH_FIELDS (MLXK_HASH_SRC_IP | MLXK_HASH_DST_IP | HASH_PORTS | MLXK_HASH_SPI)

struct sim_tis {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(tisc)];
};

static int alloc_td(struct sim_command *command)
{
	struct sim_object *td = sim_object_new(command, SIM_TYPE_td);

	if (!td)
		return command->status;
	MLXK_SET(alloc_transport_domain_out, command->out, transport_domain, td->id);
	return 0;
}

static const struct sim_handler td_handlers[] = {
	{ MLXK_CMD_ALLOC_TRANSPORT_DOMAIN, alloc_td, 0 },
	{ 0 },
};

const struct sim_object_type sim_td_class = {
	.name = "td",
	.size = sizeof(struct sim_object),
	.id_bits = 24,
	.log_max = 16,
	.handlers = td_handlers,
	.destroy_opcode = MLXK_CMD_DEALLOC_TRANSPORT_DOMAIN,
};

static int create_tis(struct sim_command *command)
{
	const uint8_t *tisc = MLXK_ADDR(create_tis_in, command->in, ctx);
	struct sim_tis *tis = sim_object_new(command, SIM_TYPE_tis);

	if (!tis || sim_bond_check_tis(command, tisc) ||
	    !sim_object_use(command, SIM_TYPE_td, MLXK_GET(tisc, tisc, transport_domain)))
		return command->status;
	sim_object_keep_context(&tis->object, tis->context, tisc, sizeof(tis->context));
	MLXK_SET(create_tis_out, command->out, tisn, tis->object.id);
	return 0;
}

static int query_tis(struct sim_command *command)
{
	return sim_object_query(command, SIM_TYPE_tis,
				MLXK_ADDR(query_tis_out, command->out, tis_context));
}

static const struct sim_handler tis_handlers[] = {
	{ MLXK_CMD_CREATE_TIS, create_tis, 0 },
	{ MLXK_CMD_QUERY_TIS, query_tis, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_tis_class = {
	.name = "tis",
	.size = sizeof(struct sim_tis),
	.id_bits = 24,
	.log_max = 16,
	.handlers = tis_handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_TIS,
};

static struct sim_object *listed_rq(struct sim_command *command, const uint8_t *rqtc, size_t i)
{
	const uint8_t *element = MLXK_ADDR(rqtc, rqtc, rq_num) + i * MLXK_SIZE(rq_num);

	return sim_object_get(command, SIM_TYPE_rq, MLXK_GET(rq_num, element, rq_num));
}

/* Replaces the whole list, or nothing. */
static int set_rqs(struct sim_command *command, struct sim_rqt *rqt, const uint8_t *rqtc)
{
	uint32_t max = MLXK_GET(rqtc, rqt->context, rqt_max_size);
	uint32_t count = MLXK_GET(rqtc, rqtc, rqt_actual_size);
	uint32_t old_count = rqt->object.held_count;

	if (!count || !powerof2(count) || count > max)
		return sim_bad_parameter(command, "rqt_actual_size %u is no power of 2 up to %u",
					 count, max);
	if (sim_check_list(command, MLXK_SIZE(create_rqt_in), count, MLXK_SIZE(rq_num)))
		return command->status;
	for (uint32_t i = 0; i < count; i++)
		if (!listed_rq(command, rqtc, i))
			return command->status;
	for (uint32_t i = 0; i < count; i++)
		sim_object_hold(&rqt->object, listed_rq(command, rqtc, i));
	sim_object_release(&rqt->object, 0, old_count);
	MLXK_SET(rqtc, rqt->context, rqt_actual_size, count);
	return 0;
}

static int create_rqt(struct sim_command *command)
{
	const uint8_t *rqtc = MLXK_ADDR(create_rqt_in, command->in, rqt_context);
	uint32_t limit = 1u << command->adapter->model.log_max_rqt_size;
	uint32_t max = MLXK_GET(rqtc, rqtc, rqt_max_size);
	struct sim_rqt *rqt = sim_object_new(command, SIM_TYPE_rqt);

	if (!rqt)
		return command->status;
	if (!powerof2(max) || max > limit)
		return sim_bad_parameter(command, "rqt_max_size %u is no power of 2 up to %u", max,
					 limit);
	sim_object_keep_context(&rqt->object, rqt->context, rqtc, sizeof(rqt->context));
	MLXK_SET(create_rqt_out, command->out, rqtn, rqt->object.id);
	return set_rqs(command, rqt, rqtc);
}

static int modify_rqt(struct sim_command *command)
{
	const uint8_t *in = command->in;
	struct sim_rqt *rqt =
		sim_object_get(command, SIM_TYPE_rqt, MLXK_GET(modify_rqt_in, in, rqtn));

	if (!rqt)
		return command->status;
	if (!MLXK_GET(rqt_bitmask, MLXK_ADDR(modify_rqt_in, in, bitmask), rqn_list))
		return 0;
	return set_rqs(command, rqt, MLXK_ADDR(modify_rqt_in, in, ctx));
}

static int query_rqt(struct sim_command *command)
{
	uint8_t *rqtc = MLXK_ADDR(query_rqt_out, command->out, rqt_context);
	uint8_t *element = MLXK_ADDR(rqtc, rqtc, rq_num);
	size_t room = (command->out_size - MLXK_SIZE(query_rqt_out)) / MLXK_SIZE(rq_num);
	const struct sim_object *rqt =
		sim_object_get(command, SIM_TYPE_rqt, MLXK_GET(query_rqt_in, command->in, rqtn));

	if (!rqt)
		return command->status;
	memcpy(rqtc, rqt->context, rqt->context_size);
	for (size_t i = 0; i < MIN(room, rqt->held_count); i++, element += MLXK_SIZE(rq_num))
		MLXK_SET(rq_num, element, rq_num, rqt->held[i]->id);
	return 0;
}

static const struct sim_handler rqt_handlers[] = {
	{ MLXK_CMD_CREATE_RQT, create_rqt, 0 },
	{ MLXK_CMD_MODIFY_RQT, modify_rqt, 0 },
	{ MLXK_CMD_QUERY_RQT, query_rqt, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_rqt_class = {
	.name = "rqt",
	.size = sizeof(struct sim_rqt),
	.id_bits = 24,
	.log_max = 16,
	.handlers = rqt_handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_RQT,
};

static struct sim_selector read_selector(const uint8_t *select)
{
	bool ipv6 = MLXK_GET(rx_hash_field_select, select, l3_prot_type) == MLXK_HASH_L3_IPV6;
	bool udp = MLXK_GET(rx_hash_field_select, select, l4_prot_type) == MLXK_HASH_L4_UDP;

	return (struct sim_selector){
		.fields = MLXK_GET(rx_hash_field_select, select, selected_fields),
		.ip_version = ipv6 ? 6 : 4,
		.protocol = udp ? IPPROTO_UDP : IPPROTO_TCP,
	};
}

static int set_hash(struct sim_command *command, struct sim_tir *tir, const uint8_t *tirc)
{
	struct sim_selector outer =
		read_selector(MLXK_ADDR(tirc, tirc, rx_hash_field_selector_outer));
	struct sim_selector inner =
		read_selector(MLXK_ADDR(tirc, tirc, rx_hash_field_selector_inner));
	unsigned int function = MLXK_GET(tirc, tirc, rx_hash_fn);
	unsigned int fields = outer.fields | inner.fields;
	/* The RSS key and the two selectors are adjacent in the TIR context. */
	size_t rss_key_and_selectors =
		MLXK_LENGTH(tirc, rx_hash_toeplitz_key) + 2 * MLXK_SIZE(rx_hash_field_select);

	if (function != MLXK_HASH_NONE && function != MLXK_HASH_TOEPLITZ)
		return sim_bad_parameter(command, "hash function %u is not offered", function);
	if (fields & ~HASH_FIELDS || (fields & MLXK_HASH_SPI && fields & HASH_PORTS))
		return sim_bad_parameter(command, "the fields %#x cannot be hashed", fields);
	if (inner.fields && !tir->sees_tunnels)
		return sim_bad_parameter(command, "an inner hash needs tunneled_offload_en");
	if (function == MLXK_HASH_NONE)
		outer.fields = inner.fields = 0;
	tir->outer = outer;
	tir->inner = inner;
	tir->symmetric = MLXK_GET(tirc, tirc, rx_hash_symmetric);
	free(tir->terms);
	tir->terms = NULL;
	MLXK_SET(tirc, tir->context, rx_hash_fn, function);
	MLXK_SET(tirc, tir->context, rx_hash_symmetric, tir->symmetric);
	memcpy(MLXK_ADDR(tirc, tir->context, rx_hash_toeplitz_key),
	       MLXK_ADDR(tirc, tirc, rx_hash_toeplitz_key), rss_key_and_selectors);
	return 0;
}

/* An RQ that keeps the FCS cannot merge (DPDK: net/mlx5/mlx5_rxq.c, mlx5_rxq_new). */
static int set_lro(struct sim_command *command, struct sim_tir *tir, const uint8_t *tirc)
{
	const struct sim_lro lro = {
		.versions = MLXK_GET(tirc, tirc, packet_merge_mask),
		.max_bytes = MLXK_GET(tirc, tirc, lro_max_ip_payload_size) * MLXK_LRO_SIZE_UNIT,
		.timeout_us = MLXK_GET(tirc, tirc, lro_timeout_period_usecs),
	};
	bool keeps_fcs = tir->rq && tir->rq->keeps_fcs;

	for (uint32_t i = 0; tir->rqt && i < tir->rqt->object.held_count; i++)
		keeps_fcs |= ((const struct sim_rq *)tir->rqt->object.held[i])->keeps_fcs;
	if (lro.versions & ~(command->adapter->model.lro ? MLXK_LRO_IPV4 | MLXK_LRO_IPV6 : 0))
		return sim_bad_parameter(command, "packet_merge_mask %#x is not offered",
					 lro.versions);
	if (lro.versions && keeps_fcs)
		return sim_bad_parameter(command, "LRO leads to an RQ that keeps the FCS");
	tir->lro = lro;
	MLXK_SET(tirc, tir->context, packet_merge_mask, lro.versions);
	MLXK_SET(tirc, tir->context, lro_max_ip_payload_size, lro.max_bytes / MLXK_LRO_SIZE_UNIT);
	MLXK_SET(tirc, tir->context, lro_timeout_period_usecs, lro.timeout_us);
	return 0;
}

static int create_tir(struct sim_command *command)
{
	const struct sim_model *model = &command->adapter->model;
	const uint8_t *tirc = MLXK_ADDR(create_tir_in, command->in, ctx);
	uint32_t domain = MLXK_GET(tirc, tirc, transport_domain);
	unsigned int dispatch = MLXK_GET(tirc, tirc, disp_type);
	struct sim_tir *tir = sim_object_new(command, SIM_TYPE_tir);

	/* DPDK passes transport domain 0 until it has created an SQ, so cards must accept that. */
	if (!tir || (domain && !sim_object_use(command, SIM_TYPE_td, domain)))
		return command->status;
	sim_object_keep_context(&tir->object, tir->context, tirc, sizeof(tir->context));
	if (dispatch == MLXK_TIR_DIRECT)
		tir->rq = sim_object_use(command, SIM_TYPE_rq, MLXK_GET(tirc, tirc, inline_rqn));
	else if (dispatch == MLXK_TIR_INDIRECT)
		tir->rqt =
			sim_object_use(command, SIM_TYPE_rqt, MLXK_GET(tirc, tirc, indirect_table));
	else
		return sim_bad_parameter(command, "disp_type %u is reserved", dispatch);
	if (!tir->rq && !tir->rqt)
		return command->status;
	tir->sees_tunnels = MLXK_GET(tirc, tirc, tunneled_offload_en);
	if (tir->sees_tunnels && !model->tunnels && !model->geneve)
		return sim_bad_parameter(command, "tunnel offloads are not offered");
	MLXK_SET(create_tir_out, command->out, tirn, tir->object.id);
	MLXK_SET(create_tir_out, command->out, icm_address_39_32,
		 sim_object_icm_address(&tir->object) >> 32);
	MLXK_SET(create_tir_out, command->out, icm_address_31_0,
		 sim_object_icm_address(&tir->object));
	return set_lro(command, tir, tirc) ?: set_hash(command, tir, tirc);
}

static int modify_tir(struct sim_command *command)
{
	const uint8_t *in = command->in;
	const uint8_t *tirc = MLXK_ADDR(modify_tir_in, in, ctx);
	const uint8_t *bitmask = MLXK_ADDR(modify_tir_in, in, bitmask);
	struct sim_tir *tir =
		sim_object_get(command, SIM_TYPE_tir, MLXK_GET(modify_tir_in, in, tirn));

	if (!tir || (MLXK_GET(modify_tir_bitmask, bitmask, hash) && set_hash(command, tir, tirc)))
		return command->status;
	if (MLXK_GET(modify_tir_bitmask, bitmask, packet_merge) && set_lro(command, tir, tirc))
		return command->status;
	if (MLXK_GET(modify_tir_bitmask, bitmask, self_lb_en))
		MLXK_SET(tirc, tir->context, self_lb_block, MLXK_GET(tirc, tirc, self_lb_block));
	return 0;
}

static int query_tir(struct sim_command *command)
{
	return sim_object_query(command, SIM_TYPE_tir,
				MLXK_ADDR(query_tir_out, command->out, tir_context));
}

static void destroy_tir(struct sim_object *object)
{
	free(((struct sim_tir *)object)->terms);
}

static const struct sim_handler tir_handlers[] = {
	{ MLXK_CMD_CREATE_TIR, create_tir, 0 },
	{ MLXK_CMD_MODIFY_TIR, modify_tir, 0 },
	{ MLXK_CMD_QUERY_TIR, query_tir, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_tir_class = {
	.name = "tir",
	.size = sizeof(struct sim_tir),
	.id_bits = 24,
	.log_max = 16,
	.handlers = tir_handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_TIR,
	.destroy = destroy_tir,
};
