/* SPDX-License-Identifier: BSD-3-Clause */
/* The rig's WQEs, doorbells and completions. */
#include "test/model/cases/rig.h"

void step(void)
{
	CHECK(mlxk_sim_step() >= 0);
}

uint64_t counter(const char *name)
{
	uint64_t value = 0;

	CHECK(!mlxk_sim_counter(0, name, &value));
	return value;
}

static struct mlxk_data_seg segment(uint32_t count, const uint8_t *at)
{
	return (struct mlxk_data_seg){ htobe32(count), htobe32(rig.mr->lkey),
				       htobe64((uintptr_t)at) };
}

static void *next_entry(struct object *queue)
{
	return queue->entries + (size_t)(queue->index++ % queue->size) * queue->entry_size;
}

struct send_wqe *write_send(struct object *sq)
{
	uint16_t index = sq->index;
	struct send_wqe *wqe = next_entry(sq);

	*wqe = (struct send_wqe){
		.ctrl = { .opmod_idx_opcode = htobe32(index << 8),
			  .qpn_ds = htobe32(sq->id << 8),
			  .flags = MLXK_CTRL_CQE_ALWAYS },
		.data = { segment(FRAME_BYTES, rig.memory), segment(FRAME_BYTES, rig.memory) },
	};
	set_opcode(wqe, MLXK_OPCODE_SEND, 3);
	return wqe;
}

void set_opcode(struct send_wqe *wqe, unsigned int opcode, unsigned int segments)
{
	wqe->ctrl.opmod_idx_opcode =
		htobe32((be32toh(wqe->ctrl.opmod_idx_opcode) & ~0xffu) | opcode);
	wqe->ctrl.qpn_ds = htobe32((be32toh(wqe->ctrl.qpn_ds) & ~0xffu) | segments);
}

void write_record(struct object *sq)
{
	__atomic_store_n(&sq->record[1], htobe32(sq->index), __ATOMIC_RELEASE);
}

static void store_doorbell(void *reg, const void *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	__atomic_store_n((uint64_t *)reg, value, __ATOMIC_RELEASE);
}

void ring(const struct send_wqe *wqe)
{
	store_doorbell(rig.uar->reg_addr, wqe);
}

void post(struct object *sq, const struct send_wqe *wqe)
{
	write_record(sq);
	ring(wqe);
	step();
}

/* Each WQE gets one buffer, in its last segment. Returns that of the first. */
struct mlxk_data_seg *post_buffers(struct object *rq, unsigned int count)
{
	struct mlxk_data_seg *first = NULL;

	while (count--) {
		uint8_t *buffer = rig.memory + PAGE + (size_t)(rq->index % rq->size) * BUFFER_BYTES;
		struct mlxk_data_seg *segments = next_entry(rq);
		struct mlxk_data_seg *last = &segments[rq->entry_size / MLXK_SEG_BYTES - 1];

		*last = segment(BUFFER_BYTES, buffer);
		first = first ? first : last;
	}
	__atomic_store_n(&rq->record[0], htobe32(rq->index), __ATOMIC_RELEASE);
	return first;
}

void arrive(unsigned int count)
{
	while (count--)
		CHECK(!mlxk_sim_inject(0, rig.memory, FRAME_BYTES));
	step();
}

struct mlxk_cqe *cqe_at(const struct object *cq, uint32_t index)
{
	return (struct mlxk_cqe *)(cq->entries + ((size_t)index % cq->size + 1) * cq->entry_size) -
	       1;
}

struct mlxk_cqe *poll_cq(struct object *cq)
{
	static struct mlxk_cqe copy;
	struct mlxk_cqe *cqe = cqe_at(cq, cq->index);
	uint8_t op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

	if (op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_INVALID ||
	    (op_own & MLXK_CQE_OWNER) != !!(cq->index & cq->size))
		return NULL;
	copy = *cqe;
	cq->index++;
	if ((op_own & MLXK_CQE_FORMAT_MASK) == MLXK_CQE_COMPRESSED)
		for (uint32_t i = 1; i < be32toh(copy.byte_cnt); i++)
			cqe_at(cq, cq->index++)->op_own = MLXK_CQE_EMPTY;
	__atomic_store_n(&cq->record[0], htobe32(cq->index & MLXK_CQ_INDEX_MASK), __ATOMIC_RELEASE);
	return &copy;
}

int next_syndrome(struct object *cq)
{
	const struct mlxk_cqe *cqe = poll_cq(cq);
	struct mlxk_error_cqe error;

	if (!cqe)
		return -1;
	memcpy(&error, cqe, sizeof(error));
	return cqe->op_own >> MLXK_CQE_OPCODE_SHIFT >= MLXK_CQE_TX_ERROR ? error.syndrome : 0;
}

void arm(struct object *cq, unsigned int sequence, const struct mlx5dv_devx_uar *uar)
{
	uint32_t words[] = { htobe32(sequence % 4 << MLXK_CQ_ARM_SEQUENCE_SHIFT | cq->index),
			     htobe32(cq->id) };

	cq->record[1] = words[0];
	store_doorbell((uint8_t *)uar->base_addr + MLXK_UAR_CQ_ARM, words);
}
