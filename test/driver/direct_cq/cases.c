/* SPDX-License-Identifier: BSD-3-Clause */
/* The cases of <mlxk/direct_cq.h>, on whichever adapter is modelled. The argument names one. */
#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>
#include <mlxk/device.h>
#include <mlxk/direct_cq.h>
#include <mlxk/sim.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/support/verbs/check.h"
#include "test/support/verbs/side.h"

#define FLUSHED 0x05
#define REMOTE_ACCESS 0x13

static struct side near, far;

static struct mlxk_direct_cq export(const struct side *side)
{
	struct mlxk_direct_cq cq;

	REQUIRE(!mlxk_direct_cq_export(side->cq, MLXK_DIRECT_CQ_UAR, &cq));
	REQUIRE(cq.mask == MLXK_DIRECT_CQ_UAR);
	return cq;
}

static void open_parked(void)
{
	REQUIRE(!mlxk_sim_park());
	sides_open(&near, &far, (struct side_shape){ 0 });
}

static struct mlxk_direct_completion take(struct mlxk_direct_cq *cq)
{
	const void *entry = mlxk_direct_cq_peek(cq);
	struct mlxk_direct_completion done;

	REQUIRE(entry);
	done = mlxk_direct_cq_decode(cq, entry);
	mlxk_direct_cq_pop(cq);
	return done;
}

static void post_empty(enum ibv_wr_opcode opcode, unsigned int flags)
{
	struct ibv_send_wr request = side_request(&far, opcode, 1, NULL, 0);

	request.send_flags = flags;
	post_send(near.qp, request);
}

static void fields(void)
{
	struct mlx4dv_cq mlx4 = { .comp_mask = MLX4DV_CQ_MASK_UAR };
	struct mlx5dv_cq mlx5 = { 0 };
	struct mlxk_direct_cq cq;

	open_parked();
	cq = export(&near);
	printf("mlx%d, %u entries of %u bytes\n", cq.format, cq.entry_count, cq.entry_bytes);
	if (cq.format == MLXK_DIRECT_MLX4) {
		REQUIRE(!mlx4dv_init_obj(&(struct mlx4dv_obj){ .cq = { near.cq, &mlx4 } },
					 MLX4DV_OBJ_CQ));
		REQUIRE(cq.buffer == mlx4.buf.buf && cq.number == mlx4.cqn);
		REQUIRE(cq.consumer_record == mlx4.set_ci_db && cq.arm_record == mlx4.arm_db);
		REQUIRE(cq.cq_uar == mlx4.cq_uar && cq.arm_sequence == 1);
	} else {
		REQUIRE(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .cq = { near.cq, &mlx5 } },
					 MLX5DV_OBJ_CQ));
		REQUIRE(cq.buffer == mlx5.buf && cq.number == mlx5.cqn);
		REQUIRE(cq.consumer_record == mlx5.dbrec && cq.arm_record == mlx5.dbrec + 1);
		REQUIRE(cq.cq_uar == mlx5.cq_uar && cq.arm_sequence == 0);
	}
}

/* rdma-core's arming is the reference for every byte that ours writes. */
static void same_stores(void)
{
	open_parked();
	for (int round = 0; round < 70; round++) {
		struct mlxk_direct_cq cq = export(&near);
		volatile uint64_t *doorbell = (uint64_t *)((char *)cq.cq_uar + MLX5_CQ_DOORBELL);

		for (int solicited = 1; solicited >= 0; solicited--) {
			uint32_t record;
			uint64_t rung;

			REQUIRE(!ibv_req_notify_cq(near.cq, solicited));
			record = *cq.arm_record;
			rung = *doorbell;
			*cq.arm_record = *doorbell = 1;
			REQUIRE(!mlxk_direct_cq_arm(&cq, solicited ? MLXK_DIRECT_ARM_SOLICITED :
								     MLXK_DIRECT_ARM_ANY));
			REQUIRE(*cq.arm_record == record && *doorbell == rung);
		}
		post_empty(IBV_WR_RDMA_WRITE, IBV_SEND_SIGNALED);
		REQUIRE(take_event(&near) == near.cq);
		expect_completion(near.cq, 1, IBV_WC_SUCCESS);
	}
}

static void mask(void)
{
	const size_t page = getpagesize(), short_size = offsetof(struct mlxk_direct_cq, cq_uar);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct mlxk_direct_cq cq = { .mask = UINT64_MAX, .cq_uar = &cq }, *old;
	struct {
		struct mlxk_direct_cq cq;
		uint64_t later_field;
	} newer = { .later_field = 77 };
	uint32_t record;

	open_parked();
	REQUIRE(!mlxk_direct_cq_export(near.cq, 0, &cq) && cq.mask == 0 && cq.cq_uar == &cq);
	record = *cq.arm_record;
	REQUIRE(mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY) == -EINVAL &&
		*cq.arm_record == record);
	REQUIRE(!mlxk_direct_cq_export(near.cq, ~MLXK_DIRECT_CQ_UAR, &cq));
	REQUIRE(cq.mask == 0 && cq.cq_uar == &cq);

	/* A structure that ends before the optional field, where its memory ends too. */
	REQUIRE(pages != MAP_FAILED && !mprotect(pages + page, page, PROT_NONE));
	old = (struct mlxk_direct_cq *)(pages + page - short_size);
	REQUIRE(!mlxk_direct_cq_export(near.cq, 0, old) && old->buffer == cq.buffer);

	REQUIRE(!mlxk_direct_cq_export(near.cq, UINT64_MAX, &newer.cq));
	REQUIRE(newer.cq.mask == MLXK_DIRECT_CQ_UAR && newer.cq.cq_uar && newer.later_field == 77);

	cq.mask = 5;
	REQUIRE(mlxk_direct_cq_export(NULL, 0, &cq) == -EINVAL && cq.mask == 5);
	REQUIRE(mlxk_direct_cq_export(near.cq, 0, NULL) == -EINVAL);
}

static void expect(struct mlxk_direct_cq *cq, const struct side *side, bool is_send, uint16_t index,
		   uint8_t syndrome, uint32_t length)
{
	struct mlxk_direct_completion done = take(cq);

	REQUIRE(done.qp_number == side->qp->qp_num && done.is_send == is_send);
	REQUIRE(done.wqe_index == index && done.syndrome == syndrome);
	REQUIRE(!length || done.length == length);
}

static void entries(void)
{
	struct mlxk_direct_cq sender, receiver;
	struct ibv_send_wr request;
	struct ibv_sge from, to;

	open_parked();
	sender = export(&near);
	receiver = export(&far);
	from = side_range(&near, 0, 300);
	to = side_range(&far, 0, 1000);
	REQUIRE(!mlxk_direct_cq_peek(&sender));
	post_receive(far.qp, 0, &to, 1);
	post_receive(far.qp, 0, &to, 1);
	post_send(near.qp, side_request(&far, IBV_WR_SEND, 0, &from, 1));
	post_send(near.qp, side_request(&far, IBV_WR_RDMA_READ, 0, &from, 1));
	request = side_request(&far, IBV_WR_RDMA_WRITE, 0, &from, 1);
	request.wr.rdma.rkey++;
	post_send(near.qp, request);
	mlxk_sim_step();
	set_state(far.qp, IBV_QPS_ERR);
	mlxk_sim_step();
	expect(&sender, &near, true, 0, 0, 0);
	expect(&sender, &near, true, 1, 0, 300);
	expect(&sender, &near, true, 2, REMOTE_ACCESS, 0);
	expect(&receiver, &far, false, 0, 0, 300);
	expect(&receiver, &far, false, 1, FLUSHED, 0);
	REQUIRE(!mlxk_direct_cq_peek(&sender) && !mlxk_direct_cq_peek(&receiver));
}

/* Ours alone arms, while rdma-core polls. */
static void events(void)
{
	struct mlxk_direct_cq cq;

	open_parked();
	cq = export(&far);
	for (int round = 0; round < 40; round++) {
		for (int i = 0; i < 3; i++)
			post_receive(far.qp, i, NULL, 0);
		REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_SOLICITED));
		post_empty(IBV_WR_SEND, 0);
		REQUIRE(!take_event(&far));
		post_empty(IBV_WR_SEND, IBV_SEND_SOLICITED);
		REQUIRE(take_event(&far) == far.cq);
		REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY) && !take_event(&far));
		mlxk_direct_cq_count_event(&cq);
		/* Entries wait, so this event comes at once. */
		REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY) &&
			take_event(&far) == far.cq);
		mlxk_direct_cq_count_event(&cq);
		post_empty(IBV_WR_SEND, IBV_SEND_SIGNALED);
		REQUIRE(!take_event(&far));
		for (int i = 0; i < 3; i++)
			expect_completion(far.cq, i, IBV_WC_SUCCESS);
		expect_completion(near.cq, 1, IBV_WC_SUCCESS);
	}
}

static void solicited_arming(void)
{
	struct mlxk_direct_cq cq;

	open_parked();
	cq = export(&far);
	for (int i = 0; i < 3; i++)
		post_receive(far.qp, i, NULL, 0);
	post_empty(IBV_WR_SEND, IBV_SEND_SOLICITED);
	post_empty(IBV_WR_SEND, 0);
	REQUIRE(!take_event(&far));
	REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_SOLICITED) && take_event(&far) == far.cq);
	mlxk_direct_cq_count_event(&cq);
	take(&cq);
	REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_SOLICITED) && !take_event(&far));
	take(&cq);
	/* The wider of two requests holds. */
	REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY) && !take_event(&far));
	REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_SOLICITED) && !take_event(&far));
	post_empty(IBV_WR_SEND, 0);
	REQUIRE(take_event(&far) == far.cq);
}

static void no_offloads(void)
{
	struct mlxk_device *device;

	open_parked();
	REQUIRE(mlxk_device_open("mlx4_0", &device) == -ENODEV);
	REQUIRE(mlxk_device_open("0000:08:00.0", &device) == -ENODEV);
	REQUIRE(mlxk_device_adopt(near.context, near.pd, &device) == -ENOTSUP);
}

static void used_queue(void)
{
	struct mlxk_direct_cq cq;

	open_parked();
	for (int i = 0; i < 35; i++) {
		REQUIRE(!ibv_req_notify_cq(near.cq, 0));
		post_empty(IBV_WR_RDMA_WRITE, IBV_SEND_SIGNALED);
		REQUIRE(take_event(&near) == near.cq);
		expect_completion(near.cq, 1, IBV_WC_SUCCESS);
	}
	cq = export(&near);
	REQUIRE(!mlxk_direct_cq_peek(&cq));
	REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY) && !take_event(&near));
	post_empty(IBV_WR_RDMA_WRITE, IBV_SEND_SIGNALED);
	REQUIRE(take_event(&near) == near.cq);
	expect(&cq, &near, true, 35, 0, 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "fields", fields },
		{ "same-stores", same_stores },
		{ "mask", mask },
		{ "entries", entries },
		{ "events", events },
		{ "solicited", solicited_arming },
		{ "no-offloads", no_offloads },
		{ "used-queue", used_queue },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(cases[i].name, argv[1]) != 0)
			continue;
		cases[i].run();
		side_close(&near);
		side_close(&far);
		puts("done");
		return EXIT_SUCCESS;
	}
	fputs("name one case\n", stderr);
	return EXIT_FAILURE;
}
