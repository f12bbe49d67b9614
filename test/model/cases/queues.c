/* SPDX-License-Identifier: BSD-3-Clause */
/* Right uses of queues, mkeys and events that the stock driver never makes. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/model/cases/rig.h"

static void expect_sent(const uint8_t *frame, int length)
{
	uint8_t sent[BUFFER_BYTES] = { 0 };

	CHECK(mlxk_sim_collect(0, sent, length - 1) == -EMSGSIZE);
	CHECK(mlxk_sim_collect(0, sent, sizeof(sent)) == length && !memcmp(sent, frame, length));
}

/* What the cases that break rules start from, with both sizes of CQE. */
static void unbroken(void)
{
	struct object *sq = new_sq();
	struct object *rq =
		start(rq_command(create(cq_command(3, MLXK_CQE_SIZE_128)), 3, MLXK_LOG_SEG_BYTES));

	for (uint32_t i = 0; i < 3 * sq->size; i++) {
		const struct mlxk_cqe *cqe;

		rig.memory[FRAME_BYTES - 1] = i;
		post(sq, write_send(sq));
		expect_sent(rig.memory, FRAME_BYTES);
		CHECK((cqe = poll_cq(sq->cq)) && be16toh(cqe->wqe_counter) == i);
		post_buffers(rq, 1);
		arrive(1);
		CHECK((cqe = poll_cq(rq->cq)) && be32toh(cqe->byte_cnt) == FRAME_BYTES);
		CHECK(!memcmp(rig.memory + PAGE + (size_t)(i % rq->size) * BUFFER_BYTES, rig.memory,
			      FRAME_BYTES));
	}
}

/* Two queues on one UAR hide each other's doorbells, while the adapter's thread runs. */
static void hidden_doorbells(void)
{
	struct object *queues[2];
	uint32_t wanted = 1 << 17;

	for (int i = 0; i < 2; i++)
		queues[i] = start(sq_command(create(cq_command(10, MLXK_CQE_SIZE_64)), 10));
	CHECK(!mlxk_sim_route(0, MLXK_SIM_DISCARD) && !mlxk_sim_resume());
	CHECK(mlxk_sim_step() == -EBUSY);
	for (int i = 0; queues[0]->cq->index < wanted || queues[1]->cq->index < wanted; i ^= 1) {
		struct object *sq = queues[i];

		if (sq->index < wanted && sq->index - sq->cq->index < sq->size) {
			const struct send_wqe *wqe = write_send(sq);

			write_record(sq);
			ring(wqe);
		} else if (!poll_cq(sq->cq)) {
			sched_yield();
		}
	}
	CHECK(counter("tx_frames") == 2ull * wanted);
}

/* A CQ this large compares all 24 bits of its index, and NOPs soon take it past them. */
static void past_24_bits(void)
{
	struct object *sq = start(sq_command(create(cq_command(16, MLXK_CQE_SIZE_64)), 8));

	while (sq->cq->index <= MLXK_CQ_INDEX_MASK + 2 * sq->cq->size) {
		struct send_wqe *wqe = NULL;

		for (uint32_t i = 0; i < sq->size; i++)
			set_opcode(wqe = write_send(sq), MLXK_OPCODE_NOP, 1);
		post(sq, wqe);
		while (poll_cq(sq->cq))
			continue;
		CHECK(sq->cq->index == sq->index);
	}
}

static void send_through(struct object *sq, const struct object *mkey, uint64_t address)
{
	struct send_wqe *wqe = write_send(sq);

	wqe->data[0].lkey = htobe32(mkey->id << 8);
	wqe->data[0].addr = htobe64(address);
	post(sq, wqe);
	CHECK(next_syndrome(sq->cq) == 0);
}

static void set_klm(struct object *mkey, size_t i, uint32_t count, uint32_t lkey, uint64_t address)
{
	uint8_t *klm = MLXK_ADDR(create_mkey_in, mkey->in, klm_pas_mtt) + i * MLXK_SIZE(klm);

	MLXK_SET(klm, klm, byte_count, count);
	MLXK_SET(klm, klm, mkey, lkey);
	MLXK_SET(klm, klm, address, address);
}

static void direct_and_indirect_mkeys(void)
{
	struct object *direct = create(mkey_command(MLXK_MKEY_MTT, 5 * PAGE, 3 * PAGE));
	struct object *indirect = mkey_command(MLXK_MKEY_KLM, 1000, 70);
	struct object *sq = new_sq();
	uint8_t expected[FRAME_BYTES];

	for (int i = 0; i < 3 * PAGE; i++)
		rig.memory[i] = i % 251;
	send_through(sq, direct, 6 * PAGE - 10);
	expect_sent(rig.memory + PAGE - 10, FRAME_BYTES);
	indirect->in_size += 4 * MLXK_SIZE(klm);
	MLXK_SET(create_mkey_in, indirect->in, translations_octword_actual_size, 4);
	set_klm(indirect, 0, 30, rig.mr->lkey, (uintptr_t)rig.memory + 500);
	set_klm(indirect, 1, 40, direct->id << 8, 5 * PAGE + 7);
	send_through(sq, create(indirect), 1006);
	memcpy(mempcpy(expected, rig.memory + 506, 24), rig.memory + 7, 40);
	expect_sent(expected, FRAME_BYTES);
}

/* A program may unmap its rings and exit without closing the port. */
static void unmapped_ring(void)
{
	struct object *rq = new_rq();

	post_buffers(rq, 1);
	CHECK(!munmap(rq->entries, PAGE));
	arrive(1);
	CHECK(!counter("rx_frames"));
}

static bool took_event(struct mlx5dv_devx_event_channel *channel)
{
	struct mlx5dv_devx_async_event_hdr event;

	step();
	return mlx5dv_devx_get_event(channel, &event, sizeof(event)) == sizeof(event);
}

static void arming(void)
{
	struct mlx5dv_devx_event_channel *channel = mlx5dv_devx_create_event_channel(
		rig.context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	struct object *sq = new_sq(), *neighbour = new_sq();
	uint16_t type = MLXK_EVENT_COMPLETION;

	CHECK(channel && !fcntl(channel->fd, F_SETFL, O_NONBLOCK));
	CHECK(!mlx5dv_devx_subscribe_devx_event(channel, sq->cq->handle, sizeof(type), &type, 1));
	/* The first arm word is 0, and the neighbour's doorbell hides this one. */
	arm(sq->cq, 0, rig.uar);
	arm(neighbour->cq, 0, rig.uar);
	CHECK(!took_event(channel));
	post(sq, write_send(sq));
	CHECK(took_event(channel) && poll_cq(sq->cq));
	/* One event for each arming, and none for a stale sequence number. */
	arm(sq->cq, 0, rig.uar);
	post(sq, write_send(sq));
	CHECK(!took_event(channel));
	/* A completion that came before the arming is not missed. */
	arm(sq->cq, 1, rig.uar);
	CHECK(took_event(channel));
}

/* Prints the length of each compressed run, 1 being a plain CQE, and "|" at the ring's end. */
static void print_compressed_runs(void)
{
	struct object *cq = cq_command(8, MLXK_CQE_SIZE_64);
	struct object *rq;

	MLXK_SET(cqc, cq->context, cqe_comp_en, 1);
	rq = start(rq_command(create(cq), 8, MLXK_LOG_SEG_BYTES));
	for (int round = 0; round < 100; round++) {
		uint32_t before = cq->index;

		post_buffers(rq, 100);
		arrive(100);
		for (const struct mlxk_cqe *cqe; (cqe = poll_cq(cq)); before = cq->index) {
			CHECK(be16toh(cqe->wqe_counter) == before);
			printf("%u%s", cq->index - before, cq->index % cq->size ? " " : " | ");
		}
	}
	CHECK(cq->index == 100 * 100);
	puts("");
}

static void reseeded_compressed_runs(void)
{
	CHECK(!mlxk_sim_seed(77));
	CHECK(mlxk_sim_set("empw=0") == -EINVAL && mlxk_sim_set("compression=some") == -EINVAL);
	print_compressed_runs();
}

static void fillers(void)
{
	struct object *rq =
		rq_command(create(cq_command(6, MLXK_CQE_SIZE_64)), 1, MLXK_LOG_SEG_BYTES + 1);
	const uint32_t counts[] = { 5 << 16 | 300, MLXK_CQE_FILLER | 3 << 16, 5 << 16 | 300 };
	const uint16_t strides[] = { 0, 5, 0 };

	MLXK_SET(wq, rq->wq, wq_type, MLXK_WQ_CYCLIC_STRIDING);
	MLXK_SET(wq, rq->wq, log_wqe_num_of_strides, 3 - 9);
	post_buffers(start(rq), 2);
	CHECK(!mlxk_sim_inject(0, rig.memory, 300) && !mlxk_sim_inject(0, rig.memory, 300));
	step();
	for (int i = 0; i < 3; i++) {
		const struct mlxk_cqe *cqe = poll_cq(rq->cq);

		CHECK(cqe && be32toh(cqe->byte_cnt) == counts[i]);
		CHECK(be16toh(cqe->wqe_counter) == strides[i] && be16toh(cqe->wqe_id) == i / 2);
	}
	CHECK(!memcmp(rig.memory + PAGE + BUFFER_BYTES, rig.memory, 300));
}

/* A child shares the doorbell page, and must leave its parent's doorbells in it. */
static void forked_child(void)
{
	struct object *sq = new_sq();
	const struct send_wqe *wqe = write_send(sq);
	int status;
	pid_t child;

	write_record(sq);
	ring(wqe);
	child = fork();
	if (!child)
		_exit(mlxk_sim_step());
	CHECK(waitpid(child, &status, 0) == child && !status);
	step();
	CHECK(next_syndrome(sq->cq) == 0);
}

static void closing_frees_all(void)
{
	uint32_t ids[2] = { 0 };
	struct object *first = new_rq(), *second = new_rq();

	new_sq();
	CHECK(mlxk_sim_objects(0, "rq", ids, 2) == 2 && ids[0] == first->id &&
	      ids[1] == second->id);
	CHECK(mlxk_sim_objects(0, "rqs", NULL, 0) == -ENOENT);
	CHECK(mlxk_sim_objects(9, NULL, NULL, 0) == -EINVAL);
	CHECK(!mlxk_sim_resume() && !ibv_close_device(rig.context));
	CHECK(mlxk_sim_objects(0, NULL, NULL, 0) == 0);
}

/* Three pages cannot be registered as larger ones. The stock driver of 25.11 counts on that. */
static void ring_at_offset(void)
{
	for (unsigned int log_size = 5; log_size <= 6; log_size++) {
		struct object *cq = cq_command(7, MLXK_CQE_SIZE_64);

		MLXK_SET(cqc, cq->context, log_cq_size, log_size);
		MLXK_SET(create_cq_in, cq->in, cq_umem_offset, sizeof(struct mlxk_cqe) << log_size);
		create(cq);
	}
}

static void *ring_late(void *wqe)
{
	nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
	ring(wqe);
	return NULL;
}

static void step_between_record_and_doorbell(void)
{
	struct object *sq = new_sq();
	struct send_wqe *wqe = write_send(sq);
	pthread_t thread;

	write_record(sq);
	CHECK(!pthread_create(&thread, NULL, ring_late, wqe));
	step();
	CHECK(!pthread_join(thread, NULL) && counter("tx_frames") == 1);
}

const struct test_case queue_cases[] = {
	{ "good/doorbell-from-another-thread", step_between_record_and_doorbell },
	{ "good/ring-at-offset", ring_at_offset },
	{ "good/unbroken", unbroken },
	{ "good/hidden-doorbells", hidden_doorbells },
	{ "good/past-24-bits", past_24_bits },
	{ "good/mkeys", direct_and_indirect_mkeys },
	{ "good/unmapped-ring", unmapped_ring },
	{ "good/arming", arming },
	{ "good/fillers", fillers },
	{ "good/forked-child", forked_child },
	{ "good/closing", closing_frees_all },
	{ "compressed-runs", print_compressed_runs },
	{ "reseeded-compressed-runs", reseeded_compressed_runs },
	{ 0 },
};
