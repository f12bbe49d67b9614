/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Uses what testpmd cannot on a looped-back port of the stock driver: Rx interrupts, the device's
 * clock, and memory that EAL frees and maps again. test_sim_control.py builds and runs it.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_ethdev.h>

#define FRAME_SIZE 64
#define ROUNDS 6
#define PATIENCE_MS 100000

#define CHECK(condition)                                                               \
	do {                                                                           \
		if (!(condition))                                                      \
			rte_exit(EXIT_FAILURE, "line %d: %s\n", __LINE__, #condition); \
	} while (0)

static struct rte_mempool *pool;

static void start_port(void)
{
	struct rte_eth_conf conf = { .intr_conf.rxq = 1 };

	pool = rte_pktmbuf_pool_create("pool", 1023, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);
	CHECK(pool && !rte_eth_dev_configure(0, 1, 1, &conf));
	CHECK(!rte_eth_rx_queue_setup(0, 0, 256, 0, NULL, pool));
	CHECK(!rte_eth_tx_queue_setup(0, 0, 256, 0, NULL));
	CHECK(!rte_eth_dev_start(0) && !rte_eth_promiscuous_enable(0));
}

static void send_frame(struct rte_mempool *from, int filling)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(from);
	char *data = mbuf ? rte_pktmbuf_append(mbuf, FRAME_SIZE) : NULL;

	CHECK(data);
	memset(data, filling, FRAME_SIZE);
	CHECK(rte_eth_tx_burst(0, 0, &mbuf, 1) == 1);
}

static void expect_frame(int filling)
{
	struct rte_mbuf *mbufs[8];

	while (!rte_eth_rx_burst(0, 0, mbufs, RTE_DIM(mbufs)))
		usleep(100);
	CHECK(rte_pktmbuf_mtod(mbufs[0], uint8_t *)[FRAME_SIZE - 1] == filling);
	rte_pktmbuf_free(mbufs[0]);
}

static void wake_on_each_frame(void)
{
	struct rte_epoll_event event;

	CHECK(!rte_eth_dev_rx_intr_ctl_q(0, 0, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD, NULL));
	for (int round = 1; round <= ROUNDS; round++) {
		CHECK(!rte_eth_dev_rx_intr_enable(0, 0));
		CHECK(rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 10) == 0);
		send_frame(pool, round);
		CHECK(rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, PATIENCE_MS) == 1);
		CHECK(!rte_eth_dev_rx_intr_disable(0, 0));
		expect_frame(round);
	}
}

static void clock_advances(void)
{
	uint64_t first, now;

	CHECK(!rte_eth_read_clock(0, &first) && first);
	do {
		usleep(1000);
		CHECK(!rte_eth_read_clock(0, &now) && now >= first);
	} while (now == first);
}

static void count_frees(enum rte_mem_event event, const void *start, size_t length, void *frees)
{
	(void)start;
	(void)length;
	*(int *)frees += event == RTE_MEM_EVENT_FREE;
}

/* Each pool needs pages of its own, and gets the addresses that the last one gave back. */
static void send_from_passing_pools(void)
{
	int frees = 0;

	CHECK(!rte_mem_event_callback_register("frees", count_frees, &frees));
	for (int round = 1; round <= ROUNDS; round++) {
		struct rte_mempool *passing =
			rte_pktmbuf_pool_create("passing", 255, 0, 0, 32768, 0);

		CHECK(passing);
		send_frame(passing, round);
		expect_frame(round);
		CHECK(!rte_eth_dev_tx_queue_stop(0, 0) && rte_mempool_full(passing));
		rte_mempool_free(passing);
		CHECK(frees >= round && !rte_eth_dev_tx_queue_start(0, 0));
	}
	CHECK(!rte_mem_event_callback_unregister("frees", &frees));
}

int main(int argc, char **argv)
{
	CHECK(rte_eal_init(argc, argv) >= 0);
	start_port();
	wake_on_each_frame();
	clock_advances();
	send_from_passing_pools();
	CHECK(!rte_eth_dev_stop(0) && !rte_eth_dev_close(0));
	return rte_eal_cleanup();
}
