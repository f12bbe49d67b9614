/* SPDX-License-Identifier: BSD-3-Clause */
/* Mistakes that a card answers with an error status or an error completion. None breaks a rule. */
#include "test/model/cases/rig.h"

/* Runs a good command with one field changed. */
#define REFUSED(command, type, part, field, value, status)           \
	do {                                                         \
		struct object *object = command;                     \
		int before = mlxk_sim_objects(0, NULL, NULL, 0);     \
                                                                     \
		MLXK_SET(type, object->part, field, value);          \
		CHECK(try_create(object) == MLXK_STATUS_##status);   \
		CHECK(mlxk_sim_objects(0, NULL, NULL, 0) == before); \
	} while (0)

static void malformed_commands(void)
{
	uint8_t in[MLXK_SIZE(query_hca_cap_in)] = { 0 }, out[MLXK_SIZE(query_hca_cap_out)];
	struct object *cq = cq_command(3, MLXK_CQE_SIZE_64);

	MLXK_SET(cmd_in, in, opcode, 0xbff);
	CHECK(try_command(NULL, in, sizeof(in), out, sizeof(out)) == MLXK_STATUS_BAD_OPCODE);
	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_QUERY_HCA_CAP);
	CHECK(try_command(NULL, in, sizeof(in), out, sizeof(out) / 2) ==
	      MLXK_STATUS_BAD_OUTPUT_LENGTH);
	cq->in_size -= 4;
	CHECK(try_create(cq) == MLXK_STATUS_BAD_INPUT_LENGTH);
	cq->in_size += 4;
	cq->in[cq->in_size - 1] = 1;
	CHECK(try_create(cq) == MLXK_STATUS_BAD_PARAMETER);
	cq->in[cq->in_size - 1] = 0;
	create(cq);
}

static void bad_values(void)
{
	struct object *cq = create(cq_command(3, MLXK_CQE_SIZE_64));
	struct object *rq = new_rq();

	REFUSED(cq_command(3, 0), cmd_in, in, op_mod, 1, BAD_PARAMETER);
	REFUSED(cq_command(3, 0), cqc, context, log_cq_size, 23, BAD_PARAMETER);
	REFUSED(cq_command(3, 0), cqc, context, cqe_sz, 2, BAD_PARAMETER);
	REFUSED(cq_command(3, 0), cqc, context, uar_page, 0, BAD_RESOURCE);
	REFUSED(sq_command(cq, 3), wq, wq, log_wq_sz, 16, BAD_PARAMETER);
	REFUSED(sq_command(cq, 3), wq, wq, pd, 0, BAD_RESOURCE);
	REFUSED(sq_command(cq, 3), sqc, context, state, MLXK_QUEUE_READY, BAD_PARAMETER);
	REFUSED(sq_command(cq, 3), sqc, context, tis_num_0, rig.td->id, BAD_RESOURCE);
	REFUSED(rq_command(cq, 3, 4), wq, wq, log_wq_stride, 10, BAD_PARAMETER);
	REFUSED(rq_command(cq, 3, 4), rqc, context, ts_format, 3, BAD_PARAMETER);
	REFUSED(rq_command(cq, 3, 4), rqc, context, counter_set_id, 9, BAD_RESOURCE);
	REFUSED(rqt_command(rq, 4), rqtc, context, rqt_actual_size, 3, BAD_PARAMETER);
	REFUSED(rqt_command(rq, 4), rqtc, context, rqt_actual_size, 8, BAD_INPUT_LENGTH);
	REFUSED(rqt_command(rq, 4), rqtc, context, rqt_max_size, 4096, BAD_PARAMETER);
	REFUSED(tir_command(rq), tirc, context, inline_rqn, 0, BAD_RESOURCE);
	CHECK(!mlx5dv_devx_obj_destroy(cq->handle));
}

static void state_changes(void)
{
	const unsigned int reset = MLXK_QUEUE_RESET, ready = MLXK_QUEUE_READY,
			   error = MLXK_QUEUE_ERROR;
	struct object *queues[] = { new_sq(), new_rq() };

	for (int i = 0; i < 2; i++) {
		CHECK(try_change(queues[i], error, reset) == MLXK_STATUS_BAD_RESOURCE_STATE);
		CHECK(!try_change(queues[i], ready, error));
		CHECK(try_change(queues[i], error, ready) == MLXK_STATUS_BAD_RESOURCE_STATE);
		CHECK(!try_change(queues[i], error, reset));
		CHECK(try_change(queues[i], reset, error) == MLXK_STATUS_BAD_RESOURCE_STATE);
		CHECK(!try_change(queues[i], reset, ready));
	}
}

static void destroy_in_use(void)
{
	int before = mlxk_sim_objects(0, NULL, NULL, 0);
	struct object *sq = new_sq();

	CHECK(mlx5dv_devx_obj_destroy(sq->cq->handle) == EBUSY);
	CHECK(mlx5dv_devx_umem_dereg(sq->umem) == EBUSY);
	CHECK(mlx5dv_devx_obj_destroy(rig.tis->handle) == EBUSY);
	CHECK(!mlx5dv_devx_obj_destroy(sq->handle) && !mlx5dv_devx_obj_destroy(sq->cq->handle));
	CHECK(!mlx5dv_devx_umem_dereg(sq->umem) && !mlx5dv_devx_umem_dereg(sq->cq->umem));
	CHECK(mlxk_sim_objects(0, NULL, NULL, 0) == before);
}

static void expect_failure_and_recover(struct object *sq, int syndrome)
{
	write_send(sq)->ctrl.flags = MLXK_CTRL_CQE_ON_FIRST_ERROR;
	post(sq, write_send(sq));
	CHECK(next_syndrome(sq->cq) == syndrome);
	CHECK(next_syndrome(sq->cq) == MLXK_SYNDROME_FLUSHED);
	CHECK(next_syndrome(sq->cq) < 0);
	CHECK(!try_change(sq, MLXK_QUEUE_ERROR, MLXK_QUEUE_RESET));
	CHECK(!try_change(sq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
	sq->index = 0;
}

static void send_errors(void)
{
	struct ibv_mr *foreign = ibv_reg_mr(ibv_alloc_pd(rig.context), rig.memory, PAGE, 0);
	struct ibv_mr *gone = ibv_reg_mr(rig.pd, rig.memory, PAGE, 0);
	struct object *sq = new_sq();
	struct send_wqe *wqe;
	uint32_t gone_lkey;

	CHECK(foreign && gone);
	gone_lkey = htobe32(gone->lkey);
	wqe = write_send(sq);
	wqe->data[0].lkey = gone_lkey;
	post(sq, wqe);
	CHECK(next_syndrome(sq->cq) == 0 && !ibv_dereg_mr(gone));
	write_send(sq)->data[0].lkey = gone_lkey;
	expect_failure_and_recover(sq, MLXK_SYNDROME_LOCAL_PROTECTION);
	write_send(sq)->data[0].lkey = htobe32(foreign->lkey);
	expect_failure_and_recover(sq, MLXK_SYNDROME_LOCAL_PROTECTION);
	write_send(sq)->data[0].addr =
		htobe64((uintptr_t)rig.memory + MEMORY_BYTES - FRAME_BYTES + 1);
	expect_failure_and_recover(sq, MLXK_SYNDROME_LOCAL_PROTECTION);
	write_send(sq)->data[0].addr = htobe64((uintptr_t)rig.memory - 1);
	expect_failure_and_recover(sq, MLXK_SYNDROME_LOCAL_PROTECTION);
	write_send(sq)->data[0].byte_count = htobe32(20000);
	expect_failure_and_recover(sq, MLXK_SYNDROME_LOCAL_LENGTH);
	set_opcode(write_send(sq), 0x7f, 3);
	expect_failure_and_recover(sq, MLXK_SYNDROME_LOCAL_QP_OPERATION);
	post(sq, write_send(sq));
	CHECK(next_syndrome(sq->cq) == 0 && counter("tx_frames") == 2);
}

static void receive_errors(void)
{
	struct ibv_mr *read_only = ibv_reg_mr(rig.pd, rig.memory, MEMORY_BYTES, 0);
	struct object *rq = new_rq();

	CHECK(read_only);
	post_buffers(rq, 1)->byte_count = htobe32(FRAME_BYTES - 1);
	post_buffers(rq, 1);
	post_buffers(rq, 3)->lkey = htobe32(read_only->lkey);
	arrive(4);
	CHECK(next_syndrome(rq->cq) == MLXK_SYNDROME_LOCAL_LENGTH);
	CHECK(next_syndrome(rq->cq) == 0);
	CHECK(next_syndrome(rq->cq) == MLXK_SYNDROME_LOCAL_PROTECTION);
	CHECK(next_syndrome(rq->cq) == MLXK_SYNDROME_FLUSHED);
	CHECK(next_syndrome(rq->cq) == MLXK_SYNDROME_FLUSHED);
	CHECK(next_syndrome(rq->cq) < 0);
}

/* Makes three objects, and says which of them is refused. */
static void one_of_three_fails(void)
{
	uint64_t before = counter("commands");

	for (int i = 1; i <= 3; i++)
		if (try_create(
			    new_command(MLXK_CMD_ALLOC_Q_COUNTER, MLXK_SIZE(alloc_q_counter_in))))
			printf("refused %d\n", i);
	printf("after %llu\n", (unsigned long long)before);
}

const struct test_case answer_cases[] = {
	{ "answer/malformed-commands", malformed_commands },
	{ "answer/bad-values", bad_values },
	{ "answer/state-changes", state_changes },
	{ "answer/destroy-in-use", destroy_in_use },
	{ "answer/send-errors", send_errors },
	{ "answer/receive-errors", receive_errors },
	{ "fault", one_of_three_fails },
	{ 0 },
};
