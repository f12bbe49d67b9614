/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and queries completion queues, and arms them. */
#include "sim/device/cq.h"

/*
 * A value that no driver writes. The first arm word is 0 (rdma-core: providers/mlx5/cq.c,
 * mlx5_arm_cq), so it could not be seen in a zeroed doorbell record.
 */
#define NEVER_ARMED UINT32_MAX
#define ARM_SEQUENCE_MASK 3
/* DPDK's Tx CQ index wraps at 16 bits, so cards presumably compare no more on a small CQ. */
#define SHORT_INDEX_MASK 0xffff

static uint32_t *arm_word_of(const struct sim_cq *cq)
{
	return &((struct mlxk_cq_record *)cq->ring.record)->arm;
}

void sim_cq_notify(struct sim_cq *cq, bool solicited)
{
	if (!cq->armed || (cq->solicited_only && !solicited))
		return;
	cq->armed = false;
	cq->events++;
	sim_event_raise(&cq->object, MLXK_EVENT_COMPLETION, 0);
}

static void arm_rung(struct sim_object *object, const uint32_t *value)
{
	struct sim_cq *cq = (struct sim_cq *)object;
	uint32_t word, unread;

	if (!sim_ring_is_mapped(&cq->ring))
		return;
	word = be32toh(__atomic_load_n(arm_word_of(cq), __ATOMIC_ACQUIRE));
	/* A running driver may have written its next arm word already. */
	if (value && word != be32toh(*value) && (word == NEVER_ARMED || sim_engine_is_stepping()))
		sim_violation(SIM_RULE_DOORBELL_VALUE, object, NULL,
			      "it was armed with %#x, which its record does not hold",
			      be32toh(*value));
	if (word == cq->arm_word)
		return;
	cq->arm_word = word;
	if ((word >> MLXK_CQ_ARM_SEQUENCE_SHIFT ^ cq->events) & ARM_SEQUENCE_MASK)
		return;
	cq->solicited_only = word & MLXK_CQ_ARM_SOLICITED && (!cq->armed || cq->solicited_only);
	cq->armed = true;
	unread = (cq->produced - word) & cq->index_mask;
	if (unread)
		sim_cq_notify(cq, cq->produced - cq->after_solicited < unread);
}

static int set_compression(struct sim_command *command, struct sim_cq *cq)
{
	const struct sim_model *model = &command->adapter->model;
	unsigned int format = MLXK_GET(cqc, cq->context, mini_cqe_res_format) |
			      MLXK_GET(cqc, cq->context, mini_cqe_res_format_ext) << 2;

	if (!MLXK_GET(cqc, cq->context, cqe_comp_en))
		return 0;
	if (!model->cqe_compression ||
	    (cq->entry_size > sizeof(struct mlxk_cqe) && !model->cqe_compression_128))
		return sim_bad_parameter(command, "such a CQ cannot be compressed");
	if (format > SIM_MINI_CQE_HEADERS ||
	    (format == MLXK_MINI_CQE_CHECKSUM_STRIDE && !model->mini_cqe_stride_index) ||
	    ((format == MLXK_MINI_CQE_FLOW_TAG || format == SIM_MINI_CQE_HEADERS) &&
	     !model->mini_cqe_tags))
		return sim_bad_parameter(command, "mini-CQE format %u is not offered", format);
	cq->compresses = true;
	cq->mini_cqe_format = format;
	return 0;
}

static int set_shape(struct sim_command *command, struct sim_cq *cq)
{
	unsigned int log_size = MLXK_GET(cqc, cq->context, log_cq_size);
	unsigned int cqe_sz = MLXK_GET(cqc, cq->context, cqe_sz);
	uint32_t eqn = MLXK_GET(cqc, cq->context, c_eqn_or_apu_element);

	if (log_size > command->adapter->model.log_max_cq_sz)
		return sim_bad_parameter(command, "log_cq_size %u is above the limit of %u",
					 log_size, command->adapter->model.log_max_cq_sz);
	if (cqe_sz > MLXK_CQE_SIZE_128)
		return sim_bad_parameter(command, "cqe_sz %u is reserved", cqe_sz);
	if (MLXK_GET(cqc, cq->context, status) || MLXK_GET(cqc, cq->context, page_offset))
		return sim_bad_parameter(command, "status and page_offset must be 0");
	if (!sim_eqn_exists(command->adapter, eqn))
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "there is no EQ %#x", eqn);
	cq->size = 1u << log_size;
	cq->entry_size = sizeof(struct mlxk_cqe) << cqe_sz;
	cq->index_mask = cq->size <= SHORT_INDEX_MASK ? SHORT_INDEX_MASK : MLXK_CQ_INDEX_MASK;
	cq->ignores_overrun = MLXK_GET(cqc, cq->context, oi);
	return set_compression(command, cq);
}

static int bind_ring(struct sim_command *command, struct sim_cq *cq)
{
	const struct sim_ring_place place = {
		.in_umems = MLXK_GET(create_cq_in, command->in, cq_umem_valid) &&
			    MLXK_GET(cqc, cq->context, dbr_umem_valid),
		.entries_umem = MLXK_GET(create_cq_in, command->in, cq_umem_id),
		.entries_offset = MLXK_GET(create_cq_in, command->in, cq_umem_offset),
		.size = (uint64_t)cq->size * cq->entry_size,
		.record_umem = MLXK_GET(cqc, cq->context, dbr_umem_id),
		.record_offset = MLXK_GET(cqc, cq->context, dbr_addr),
		.card_writes = true,
	};

	return sim_ring_bind(command, &place, &cq->ring);
}

static int create_cq(struct sim_command *command)
{
	struct sim_cq *cq = sim_object_new(command, SIM_TYPE_cq);

	if (!cq)
		return command->status;
	sim_object_keep_context(&cq->object, cq->context,
				MLXK_ADDR(create_cq_in, command->in, cq_context),
				sizeof(cq->context));
	if (set_shape(command, cq) || bind_ring(command, cq) ||
	    sim_doorbell_attach(command, MLXK_GET(cqc, cq->context, uar_page), SIM_DOORBELL_ARM,
				&cq->doorbell, arm_rung))
		return command->status;
	if (sim_claim_port(command))
		return command->status;
	cq->arm_word = NEVER_ARMED;
	if (sim_ring_is_mapped(&cq->ring))
		*arm_word_of(cq) = NEVER_ARMED;
	MLXK_SET(create_cq_out, command->out, cqn, cq->object.id);
	return 0;
}

static int query_cq(struct sim_command *command)
{
	return sim_object_query(command, SIM_TYPE_cq,
				MLXK_ADDR(query_cq_out, command->out, cq_context));
}

static uint32_t read_consumer(const struct sim_cq *cq)
{
	const struct mlxk_cq_record *record = cq->ring.record;

	if (!sim_ring_is_mapped(&cq->ring))
		return cq->produced;
	return be32toh(__atomic_load_n(&record->consumer, __ATOMIC_RELAXED));
}

uint32_t sim_cq_backlog(const struct sim_cq *cq)
{
	return cq->ignores_overrun ? 0 : (cq->produced - read_consumer(cq)) & cq->index_mask;
}

static void refresh_cq(struct sim_object *object)
{
	struct sim_cq *cq = (struct sim_cq *)object;

	MLXK_SET(cqc, cq->context, status, cq->overrun ? MLXK_CQ_STATUS_OVERRUN : 0);
	MLXK_SET(cqc, cq->context, producer_counter, cq->produced);
	MLXK_SET(cqc, cq->context, consumer_counter, read_consumer(cq));
}

static void destroy_cq(struct sim_object *object)
{
	sim_doorbell_detach(&((struct sim_cq *)object)->doorbell);
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_CREATE_CQ, create_cq, 0 },
	{ MLXK_CMD_QUERY_CQ, query_cq, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_cq_class = {
	.name = "cq",
	.size = sizeof(struct sim_cq),
	.id_bits = 24,
	.log_max = 23,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_CQ,
	.destroy = destroy_cq,
	.refresh = refresh_cq,
};
