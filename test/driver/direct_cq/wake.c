/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * direct-cq-wake stepped|racing COUNT
 *
 * Sleeps on a completion channel COUNT times, for one write each. Between the export and the
 * acknowledgement nothing calls rdma-core, so only the exported page arms. A lost event is a hang.
 */
#include <mlxk/sim.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "test/driver/direct_cq/ring.h"
#include "test/support/verbs/check.h"

static struct side near, far;
static struct mlxk_direct_cq cq;
static struct ring ring;
static uint32_t count;
static long sleeps;
static sem_t armed;

static void arm(void)
{
	REQUIRE(!mlxk_direct_cq_arm(&cq, MLXK_DIRECT_ARM_ANY));
}

static void write_number(uint32_t round)
{
	*(uint32_t *)near.bytes = round;
	ring_write(&ring, side_range(&near, 0, sizeof(round)), &far);
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	REQUIRE(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

static void wait_for_number(uint32_t round)
{
	long before = sleeps_so_far();
	struct mlxk_direct_completion done;
	const void *entry;
	uint64_t event;

	REQUIRE(read(near.channel->fd, &event, sizeof(event)) == sizeof(event));
	sleeps += sleeps_so_far() > before;
	REQUIRE(event == (uintptr_t)near.cq);
	mlxk_direct_cq_count_event(&cq);
	REQUIRE((entry = mlxk_direct_cq_peek(&cq)));
	done = mlxk_direct_cq_decode(&cq, entry);
	mlxk_direct_cq_pop(&cq);
	REQUIRE(!done.syndrome && done.wqe_index == (uint16_t)round);
	REQUIRE(*(uint32_t *)far.bytes == round && !mlxk_direct_cq_peek(&cq));
}

/* A batch thread does not preempt the one that woke it, which so gets to sleep first. */
static void *write_and_step(void *unused)
{
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
	for (uint32_t round = 0; round < count; round++) {
		REQUIRE(!sem_wait(&armed));
		write_number(round);
		REQUIRE(mlxk_sim_step() >= 0);
	}
	return unused;
}

static void run_stepped(void)
{
	pthread_t writer;

	REQUIRE(!mlxk_sim_park() && !sem_init(&armed, 0, 0));
	REQUIRE(!pthread_create(&writer, NULL, write_and_step, NULL));
	for (uint32_t round = 0; round < count; round++) {
		arm();
		REQUIRE(!sem_post(&armed));
		wait_for_number(round);
	}
	REQUIRE(!pthread_join(writer, NULL));
}

/* It arms after the write, where that races with the adapter's thread; or before it; or both. */
static void run_racing(void)
{
	for (uint32_t round = 0; round < count; round++) {
		if (round % 3 != 0)
			arm();
		write_number(round);
		if (round % 3 != 1)
			arm();
		wait_for_number(round);
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3 && (!strcmp(argv[1], "stepped") || !strcmp(argv[1], "racing")));
	count = strtoul(argv[2], NULL, 10);
	sides_open(&near, &far, (struct side_shape){ 0 });
	REQUIRE(!mlxk_direct_cq_export(near.cq, MLXK_DIRECT_CQ_UAR, &cq));
	ring = ring_export(near.qp, cq.format);
	if (!strcmp(argv[1], "stepped"))
		run_stepped();
	else
		run_racing();
	REQUIRE(!mlxk_sim_park() && mlxk_sim_step() >= 0);
	REQUIRE(poll(&(struct pollfd){ .fd = near.channel->fd, .events = POLLIN }, 1, 0) == 0);
	/* Destroying the queue waits until this equals the kernel's own count. */
	ibv_ack_cq_events(near.cq, count);
	side_close(&near);
	side_close(&far);
	printf("woke %u times, slept %ld times\n", count, sleeps);
	return EXIT_SUCCESS;
}
