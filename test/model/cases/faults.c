/* SPDX-License-Identifier: BSD-3-Clause */
/* Faults and injected events, as a program on plain rdma-core meets them. */
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <stdatomic.h>
#include <zlib.h>

#include "test/model/cases/qp_rig.h"
#include "test/support/verbs/side.h"

#define LONG_FRAME 600
#define SEEDED_ROUNDS 300
#define MANY_PDS 20000

static const uint8_t *buffer_of(const struct mlxk_cqe *cqe, const struct object *rq)
{
	return rig.memory + PAGE + (size_t)(be16toh(cqe->wqe_counter) % rq->size) * BUFFER_BYTES;
}

static void send_frames(struct object *sq, unsigned int count)
{
	while (count--)
		post(sq, write_send(sq));
}

static unsigned int completions(struct object *cq)
{
	unsigned int count = 0;

	while (!next_syndrome(cq))
		count++;
	return count;
}

/* -1 if there is none. */
static int next_event(struct ibv_context *context)
{
	struct ibv_async_event event;

	CHECK(!fcntl(context->async_fd, F_SETFL, O_NONBLOCK));
	if (ibv_get_async_event(context, &event))
		return -1;
	ibv_ack_async_event(&event);
	return (int)event.event_type;
}

static void names_and_room(void)
{
	static const char *const unknown[] = { "",	     "fatal",	   "fatal@", "@tx",
					       "fatal@drop", "cmd:always", "tx@tx",  NULL };
	static const char *const events[] = { "stall", "unstall", "link_down", "link_up" };
	static const char *const counts[] = { "cmd", "tx", "rx", "qp" };
	char name[32];

	for (size_t i = 0; i < sizeof(unknown) / sizeof(unknown[0]); i++)
		CHECK(mlxk_sim_fault(unknown[i], 1) == -ENOENT);
	CHECK(mlxk_sim_cause(0, "cmd") == -ENOENT && mlxk_sim_cause(1, "fatal") == -EINVAL);
	for (unsigned int i = 0; i < 16; i++) {
		snprintf(name, sizeof(name), "%s@%s", events[i / 4], counts[i % 4]);
		CHECK(!mlxk_sim_fault(name, 1000));
	}
	CHECK(mlxk_sim_fault("mr", 1) == -ENOSPC && !mlxk_sim_fault("mr", 0));
	CHECK(mlxk_sim_fault(name, 0) == 1 && !mlxk_sim_fault("rq", 1));
	for (int i = 0; i < 2; i++)
		CHECK(try_create(rq_command(create(cq_command(3, 0)), 3, MLXK_LOG_SEG_BYTES)));
	CHECK(!mlxk_sim_fault("rq", 0) && new_rq());
}

static void registration(void)
{
	CHECK(!mlxk_sim_fault("mr", 2));
	CHECK(ibv_reg_mr(rig.pd, rig.memory, PAGE, 0));
	CHECK(!ibv_reg_mr(rig.pd, rig.memory, PAGE, 0) && errno == ENOMEM);
	CHECK(!mlxk_sim_fault("mr", 1));
	CHECK(!mlx5dv_devx_umem_reg(rig.context, rig.memory, PAGE, 0) && errno == ENOMEM);
	CHECK(mlx5dv_devx_umem_reg(rig.context, rig.memory, PAGE, 0));
}

static void stalled_sends(void)
{
	struct object *sq = new_sq(), *other = new_sq();

	CHECK(!mlxk_sim_fault("stall@tx", 2) && !mlxk_sim_fault("unstall@tx", 5));
	send_frames(sq, 4);
	send_frames(other, 2);
	CHECK(completions(sq->cq) == 2 && completions(other->cq) == 2);
	send_frames(other, 1);
	CHECK(completions(sq->cq) == 2 && counter("tx_frames") == 7);

	CHECK(!mlxk_sim_fault("stall@tx", 1));
	send_frames(sq, 2);
	CHECK(completions(sq->cq) == 1);
	CHECK(!try_change(sq, MLXK_QUEUE_READY, MLXK_QUEUE_RESET));
	CHECK(!try_change(sq, MLXK_QUEUE_RESET, MLXK_QUEUE_READY));
	sq->index = 0;
	send_frames(sq, 1);
	CHECK(completions(sq->cq) == 1);
}

static void stalled_port(void)
{
	struct object *rq = new_rq(), *qp = new_qp(false);

	post_buffers(rq, 8);
	CHECK(!mlxk_sim_cause(0, "stall"));
	arrive(3);
	CHECK(run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)) == -1);
	CHECK(!mlxk_sim_cause(0, "unstall") && !mlxk_sim_fault("stall@rx", 2));
	arrive(3);
	CHECK(completions(qp->cq) == 1 && completions(rq->cq) == 2 && counter("rx_no_buffer") == 4);

	CHECK(!mlxk_sim_fault("stall@qp", 1) && !run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)));
	CHECK(run_wqe(qp, new_wqe(MLXK_OPCODE_NOP, SIGNAL)) == -1);
	CHECK(!try_step(qp, MLXK_CMD_2ERR_QP));
	step();
	CHECK(next_syndrome(qp->cq) == MLXK_SYNDROME_FLUSHED);
}

static void link_flap(void)
{
	struct object *rq = new_rq(), *sq = new_sq();

	post_buffers(rq, 8);
	CHECK(!mlxk_sim_fault("link_down@rx", 2) && !mlxk_sim_fault("link_up@tx", 3));
	arrive(5);
	CHECK(completions(rq->cq) == 2 && counter("rx_lost") == 3);
	CHECK(next_event(rig.context) == IBV_EVENT_PORT_ERR);
	send_frames(sq, 4);
	CHECK(completions(sq->cq) == 4 && counter("tx_discarded") == 3 &&
	      counter("tx_frames") == 1);
	CHECK(next_event(rig.context) == IBV_EVENT_PORT_ACTIVE);
}

static void check_dead(struct ibv_context *context, struct object *sq, struct object *rq)
{
	uint64_t sent = counter("tx_frames"), lost = counter("rx_lost");

	for (int i = 0; i < 2; i++)
		CHECK(next_event(context) == IBV_EVENT_DEVICE_FATAL);
	send_frames(sq, 1);
	arrive(1);
	CHECK(!completions(sq->cq) && !completions(rq->cq));
	CHECK(counter("tx_frames") == sent && counter("rx_lost") == lost + 1);
	CHECK(!ibv_alloc_pd(context) && errno == EIO && !mlxk_sim_objects(0, NULL, NULL, 0));
}

static void check_reopening(struct ibv_context *old)
{
	struct object *sq;

	rig_open();
	sq = new_sq();
	CHECK(!ibv_alloc_pd(old) && errno == EIO);
	send_frames(sq, 1);
	CHECK(completions(sq->cq) == 1 && if_nametoindex("enp8s0f0"));
}

static void fatal_error(void)
{
	struct object *rq = new_rq(), *sq = new_sq();

	post_buffers(rq, 8);
	CHECK(!mlxk_sim_fault("fatal@tx", 2));
	write_send(sq);
	write_send(sq);
	send_frames(sq, 1);
	CHECK(completions(sq->cq) == 2);
	check_dead(rig.context, sq, rq);
	check_reopening(rig.context);
}

static void removal(void)
{
	struct object *rq = new_rq(), *sq = new_sq();

	post_buffers(rq, 8);
	CHECK(!mlxk_sim_fault("remove@cmd", 1) && ibv_alloc_pd(rig.context));
	check_dead(rig.context, sq, rq);
	CHECK(!ibv_open_device(rig.context->device) && !if_nametoindex("enp8s0f0"));
	CHECK(!mlxk_sim_cause(0, "link_up") && !mlxk_sim_cause(0, "restore"));
	check_reopening(rig.context);
}

static atomic_bool ringing;

static void *keep_ringing(void *wqe)
{
	for (ringing = true; ringing;)
		ring(wqe);
	return NULL;
}

/* The kernel destroys the SQ first and its UAR last, and the PDs keep those far apart. */
static void doorbells_during_a_reset(void)
{
	struct send_wqe *wqe;
	struct object *sq;
	pthread_t thread;

	for (int i = 0; i < MANY_PDS; i++)
		CHECK(ibv_alloc_pd(rig.context));
	sq = new_sq();
	wqe = write_send(sq);
	post(sq, wqe);
	CHECK(!pthread_create(&thread, NULL, keep_ringing, wqe));
	while (!ringing)
		sched_yield();
	CHECK(!mlxk_sim_cause(0, "fatal"));
	CHECK(!ibv_alloc_pd(rig.context) && errno == EIO && !mlxk_sim_objects(0, NULL, NULL, 0));
	ringing = false;
	CHECK(!pthread_join(thread, NULL));
}

static unsigned int bits_changed(const uint8_t *got, uint32_t length)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < length; i++)
		count += __builtin_popcount(got[i] ^ rig.memory[i]);
	return count;
}

static void faulty_wire(void)
{
	struct object *rq = new_rq();
	const struct mlxk_cqe *cqe;

	post_buffers(rq, 8);
	CHECK(!mlxk_sim_fault("drop", 1) && !mlxk_sim_fault("corrupt", 2) &&
	      !mlxk_sim_fault("flip", 3) && !mlxk_sim_fault("truncate", 4));
	for (int i = 0; i < 5; i++)
		CHECK(!mlxk_sim_inject(0, rig.memory, LONG_FRAME));
	step();
	CHECK((cqe = poll_cq(rq->cq)) && be32toh(cqe->byte_cnt) == LONG_FRAME);
	CHECK(bits_changed(buffer_of(cqe, rq), LONG_FRAME) == 1);
	CHECK((cqe = poll_cq(rq->cq)) && be32toh(cqe->byte_cnt) < LONG_FRAME);
	CHECK(be32toh(cqe->byte_cnt) >= 60 && !bits_changed(buffer_of(cqe, rq), 14));
	CHECK((cqe = poll_cq(rq->cq)) && !bits_changed(buffer_of(cqe, rq), LONG_FRAME));
	CHECK(counter("rx_lost") == 1 && counter("rx_bad_fcs") == 1 && counter("rx_damaged") == 2);
	CHECK(counter("rx_frames") == 3 && !poll_cq(rq->cq));
}

/* Prints all that the program sees of a run whose faults come from the command line. */
static void seeded(void)
{
	static const char *const fates[] = { "rx_frames", "rx_no_buffer", "rx_bad_fcs", "rx_lost" };
	struct object *rq = new_rq(), *sq = new_sq();
	uint64_t accounted = 0;

	post_buffers(rq, 8);
	for (int round = 0; round < SEEDED_ROUNDS; round++) {
		const struct mlxk_cqe *cqe;

		CHECK(!mlxk_sim_inject(0, rig.memory, LONG_FRAME));
		if (sq->index - sq->cq->index < sq->size)
			send_frames(sq, 1);
		step();
		printf("%u sent, event %d", completions(sq->cq), next_event(rig.context));
		if ((cqe = poll_cq(rq->cq))) {
			printf(", got %lx", crc32(0, buffer_of(cqe, rq), be32toh(cqe->byte_cnt)));
			post_buffers(rq, 1);
		}
		putchar('\n');
	}
	for (size_t i = 0; i < sizeof(fates) / sizeof(fates[0]); i++) {
		CHECK(counter(fates[i]));
		accounted += counter(fates[i]);
	}
	CHECK(accounted == SEEDED_ROUNDS);
}

static void send_message(struct side *from, struct side *to)
{
	struct ibv_sge out = side_range(from, 0, 100), in = side_range(to, 0, 100);

	post_receive(to->qp, 1, &in, 1);
	post_send(from->qp, side_request(to, IBV_WR_SEND, 2, &out, 1));
}

static void verbs_queue_pairs(void)
{
	static struct side near, far;
	struct ibv_wc none;

	CHECK(!mlxk_sim_park() && !mlxk_sim_fault("stall@qp", 1) && !mlxk_sim_fault("rx", 2));
	sides_open(&near, &far, (struct side_shape){ 0 });
	send_message(&near, &far);
	send_message(&near, &far);
	expect_completion(near.cq, 2, IBV_WC_SUCCESS);
	expect_completion(far.cq, 1, IBV_WC_SUCCESS);
	CHECK(!ibv_poll_cq(near.cq, 1, &none) && !mlxk_sim_cause(0, "unstall"));
	expect_completion(far.cq, 1, IBV_WC_LOC_PROT_ERR);
	expect_completion(near.cq, 2, IBV_WC_REM_OP_ERR);

	sides_open(&near, &far, (struct side_shape){ 0 });
	CHECK(!mlxk_sim_fault("qp", 1));
	send_message(&near, &far);
	expect_completion(near.cq, 2, IBV_WC_LOC_PROT_ERR);
	CHECK(!mlxk_sim_cause(0, "fatal") && next_event(near.context) == IBV_EVENT_DEVICE_FATAL);
}

const struct test_case fault_cases[] = {
	{ "good/fault/names", names_and_room },
	{ "good/fault/registration", registration },
	{ "good/fault/stalled-sends", stalled_sends },
	{ "good/fault/stalled-port", stalled_port },
	{ "good/fault/link", link_flap },
	{ "good/fault/fatal", fatal_error },
	{ "good/fault/removal", removal },
	{ "good/fault/doorbells-during-a-reset", doorbells_during_a_reset },
	{ "good/fault/wire", faulty_wire },
	{ "good/fault/verbs", verbs_queue_pairs },
	{ "good/fault/verbs/cx3", verbs_queue_pairs },
	{ "seeded-faults", seeded },
	{ 0 },
};
