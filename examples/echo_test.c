/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tests a DPDK program's loop on the software adapter: frame by frame, and through a failed send.
 *
 *	cc -o echo_test echo_test.c $(pkg-config --cflags --libs libdpdk) \
 *		$(pkg-config --cflags mlxk)
 *	mlxk-sim --wire loopback -- ./echo_test -d "$(pkg-config --variable=pmddir mlxk)" \
 *		--no-huge --no-shconf
 */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mlxk/sim.h>
#include <rte_ethdev.h>

#define PORT 0
#define BURST 32
#define DESCRIPTORS 256

#define EXPECT(condition)                                                                  \
	do {                                                                               \
		if (!(condition))                                                          \
			rte_exit(EXIT_FAILURE, "line %d: not %s\n", __LINE__, #condition); \
	} while (0)

/* The code under test. It knows nothing of the software adapter. */
static void echo(void)
{
	struct rte_mbuf *packets[BURST];
	uint16_t received = rte_eth_rx_burst(PORT, 0, packets, BURST);
	uint16_t sent = rte_eth_tx_burst(PORT, 0, packets, received);

	rte_pktmbuf_free_bulk(packets + sent, received - sent);
}

static void start_port(void)
{
	const struct rte_eth_conf conf = { 0 };
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"packets", 4 * DESCRIPTORS, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);

	EXPECT(pool);
	EXPECT(!rte_eth_dev_configure(PORT, 1, 1, &conf));
	EXPECT(!rte_eth_rx_queue_setup(PORT, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL, pool));
	EXPECT(!rte_eth_tx_queue_setup(PORT, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL));
	EXPECT(!rte_eth_dev_start(PORT));
}

/* Whether a broadcast frame with that number comes back as it was. */
static bool comes_back(uint8_t number)
{
	const uint8_t frame[60] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2, [20] = number };
	uint8_t answer[sizeof(frame)];

	EXPECT(!mlxk_sim_inject(PORT, frame, sizeof(frame)));
	mlxk_sim_step();
	echo();
	mlxk_sim_step();
	return mlxk_sim_collect(PORT, answer, sizeof(answer)) == sizeof(frame) &&
	       memcmp(answer, frame, sizeof(frame)) == 0;
}

int main(int argc, char **argv)
{
	struct rte_eth_stats stats;
	unsigned int lost = 0;

	if (mlxk_sim_park()) {
		fprintf(stderr, "%s: run this under mlxk-sim\n", argv[0]);
		return EXIT_FAILURE;
	}
	EXPECT(rte_eal_init(argc, argv) >= 0);
	start_port();
	EXPECT(!mlxk_sim_route(PORT, MLXK_SIM_COLLECT));
	EXPECT(comes_back(0));

	EXPECT(mlxk_sim_fault("tx", 5) >= 0);
	for (uint8_t number = 1; number <= 100; number++)
		lost += !comes_back(number);
	EXPECT(!rte_eth_stats_get(PORT, &stats));
	EXPECT(lost > 0 && lost == stats.oerrors);
	EXPECT(comes_back(101));
	printf("%u of 100 frames were lost and counted, and the queue recovered\n", lost);

	EXPECT(!rte_eth_dev_stop(PORT) && !rte_eth_dev_close(PORT));
	return rte_eal_cleanup();
}
