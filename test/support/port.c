/* SPDX-License-Identifier: BSD-3-Clause */
/* Brings ports up and down for tests, and moves frames between them and the adapter. */

#include "test/support/port.h"

#include <dirent.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include <ethdev_driver.h>
#include <rte_dev.h>

#define DEFAULT_DESCRIPTORS 256
#define POOL_CACHE 64
#define SPARE_MBUFS 1024
/* Polls that may find nothing before a queue counts as empty: one may only restart it. */
#define IDLE_POLLS 2
#define CARD_STEP_US 100
#define CARD_STEPS 600000

void test_device_remove(unsigned int device)
{
	const char *address = test_device_address(device);
	struct rte_dev_iterator iterator;
	struct rte_device *found;

	RTE_DEV_FOREACH (found, "bus=pci", &iterator) {
		if (strcmp(rte_dev_name(found), address) == 0 && rte_dev_is_probed(found)) {
			assert_int_equal(rte_dev_remove(found), 0);
			return;
		}
	}
}

int test_device_probe(unsigned int device, const char *args)
{
	test_device_remove(device);
	return rte_eal_hotplug_add("pci", test_device_address(device), args ? args : "");
}

void test_port_probe(struct test_port *port, const struct test_setup *setup)
{
	static struct test_frame stale;
	const char *address = test_device_address(setup->device);

	test_needs_model();
	*port = (struct test_port){ .wire = setup->device };
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(mlxk_sim_route(port->wire, MLXK_SIM_COLLECT), 0);
	/* After a failed test. The stock driver does not remove a port that runs. */
	if (rte_eth_dev_get_port_by_name(address, &port->id) == 0 &&
	    rte_eth_devices[port->id].data->dev_started)
		rte_eth_dev_stop(port->id);
	assert_int_equal(setenv("MLXK_SKIP", setup->stock ? address : "", 1), 0);
	assert_int_equal(test_device_probe(setup->device, setup->args), 0);
	assert_int_equal(unsetenv("MLXK_SKIP"), 0);
	assert_int_equal(rte_eth_dev_get_port_by_name(address, &port->id), 0);
	assert_int_equal(rte_eth_dev_info_get(port->id, &port->info), 0);
	assert_string_equal(port->info.driver_name, setup->stock ? "mlx5_pci" : "mlxk_pci");
	/* What a failed test left. */
	test_step();
	while (test_collect(port, &stale))
		;
}

struct rte_mempool *test_pool_create(unsigned int mbufs, uint16_t buffer_bytes)
{
	static unsigned int serial;
	struct rte_pktmbuf_pool_private layout = { .mbuf_data_room_size = buffer_bytes };
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	snprintf(name, sizeof(name), "test_pool_%u", serial++);
	pool = rte_mempool_create(name, mbufs, sizeof(struct rte_mbuf) + buffer_bytes,
				  RTE_MIN((unsigned int)POOL_CACHE, mbufs / 2), sizeof(layout),
				  rte_pktmbuf_pool_init, &layout, rte_pktmbuf_init, NULL,
				  SOCKET_ID_ANY, 0);
	assert_non_null(pool);
	return pool;
}

void test_pool_free(struct rte_mempool *pool)
{
	unsigned int count = rte_mempool_get_ops(pool->ops_index)->get_count(pool);

	/* rte_mempool_avail_count() stops at the pool's size, and so hides a double free. */
	for (unsigned int lcore = 0; pool->cache_size && lcore < RTE_MAX_LCORE; lcore++)
		count += pool->local_cache[lcore].len;
	assert_int_equal(count, pool->size);
	rte_mempool_free(pool);
}

void test_port_configure(struct test_port *port, const struct test_setup *setup)
{
	uint16_t rx_queues = RTE_MAX(setup->rx_queues, 1), tx_queues = RTE_MAX(setup->tx_queues, 1);
	uint16_t descriptors = setup->descriptors ? setup->descriptors : DEFAULT_DESCRIPTORS;
	const struct rte_eth_rxconf rx = { .rx_deferred_start = setup->deferred_start };
	const struct rte_eth_txconf tx = { .tx_deferred_start = setup->deferred_start };
	const struct rte_eth_conf conf = {
		.rxmode = { .mtu = setup->mtu,
			    .offloads = setup->rx_offloads,
			    .mq_mode = setup->rss_types ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE },
		.txmode.offloads = setup->tx_offloads,
		.rx_adv_conf.rss_conf.rss_hf = setup->rss_types,
		.intr_conf.rxq = setup->rx_interrupts,
	};

	if (!port->pool)
		port->pool = test_pool_create(
			setup->mbufs ? setup->mbufs : (rx_queues + 1u) * descriptors + SPARE_MBUFS,
			setup->buffer_bytes ? setup->buffer_bytes : RTE_MBUF_DEFAULT_BUF_SIZE);
	assert_int_equal(rte_eth_dev_configure(port->id, rx_queues, tx_queues, &conf), 0);
	for (uint16_t i = 0; i < rx_queues; i++)
		assert_int_equal(
			rte_eth_rx_queue_setup(port->id, i, descriptors, SOCKET_ID_ANY, &rx,
					       setup->rx_pool ? setup->rx_pool : port->pool),
			0);
	for (uint16_t i = 0; i < tx_queues; i++)
		assert_int_equal(
			rte_eth_tx_queue_setup(port->id, i, descriptors, SOCKET_ID_ANY, &tx), 0);
	if (!setup->not_promiscuous)
		assert_int_equal(rte_eth_promiscuous_enable(port->id), 0);
}

void test_port_start(const struct test_port *port)
{
	assert_int_equal(rte_eth_dev_start(port->id), 0);
}

void test_port_open(struct test_port *port, const struct test_setup *setup)
{
	test_port_probe(port, setup);
	test_port_configure(port, setup);
	test_port_start(port);
}

void test_port_close(struct test_port *port)
{
	/* Stop waits for what was sent last, so the adapter has to be running. */
	assert_int_equal(mlxk_sim_resume(), 0);
	assert_int_equal(rte_eth_dev_stop(port->id), 0);
	assert_int_equal(rte_eth_dev_close(port->id), 0);
	assert_int_equal(mlxk_sim_park(), 0);
	test_device_remove(port->wire);
	assert_int_equal(mlxk_sim_objects(port->wire, NULL, NULL, 0), 0);
	if (port->pool)
		test_pool_free(port->pool);
	port->pool = NULL;
}

void test_inject(const struct test_port *port, const struct test_frame *frame)
{
	assert_int_equal(mlxk_sim_inject(port->wire, frame->bytes, frame->length), 0);
}

void test_step(void)
{
	if (test_card())
		usleep(CARD_STEP_US);
	else
		assert_true(mlxk_sim_step() >= 0);
}

void test_park(void)
{
	if (test_card())
		return;
	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
}

int test_objects(const char *type)
{
	return test_card() ? 0 : mlxk_sim_objects(0, type, NULL, 0);
}

unsigned int test_patience(unsigned int steps)
{
	return test_card() ? CARD_STEPS : steps;
}

unsigned int test_receive(const struct test_port *port, uint16_t queue, struct rte_mbuf **packets,
			  unsigned int most)
{
	unsigned int count = 0;

	test_step();
	for (unsigned int idle = 0; count < most && idle < IDLE_POLLS;) {
		uint16_t got = rte_eth_rx_burst(port->id, queue, packets + count,
						RTE_MIN(most - count, 64u));

		idle = got ? 0 : idle + 1;
		count += got;
	}
	return count;
}

struct rte_mbuf *test_receive_one(const struct test_port *port, uint16_t queue,
				  const struct test_frame *frame)
{
	struct rte_mbuf *packets[8] = { NULL };

	test_inject(port, frame);
	assert_int_equal(test_receive(port, queue, packets, RTE_DIM(packets)), 1);
	return packets[0];
}

void test_send(const struct test_port *port, uint16_t queue, struct rte_mbuf **packets,
	       unsigned int count)
{
	for (unsigned int idle = 0; count; test_step()) {
		uint16_t sent = rte_eth_tx_burst(port->id, queue, packets, count);

		idle = sent ? 0 : idle + 1;
		assert_in_range(idle, 0, IDLE_POLLS);
		packets += sent;
		count -= sent;
	}
}

bool test_collect(const struct test_port *port, struct test_frame *frame)
{
	int length = mlxk_sim_collect(port->wire, frame->bytes, sizeof(frame->bytes));

	assert_true(length >= 0);
	frame->length = length;
	return length;
}

void test_assert_sent(const struct test_port *port, const void *bytes, uint32_t length)
{
	static struct test_frame sent;

	assert_true(test_collect(port, &sent));
	assert_int_equal(sent.length, length);
	if (memcmp(sent.bytes, bytes, length) != 0)
		assert_memory_equal(sent.bytes, bytes, length);
}

void test_assert_nothing_sent(const struct test_port *port)
{
	static struct test_frame sent;

	test_step();
	assert_false(test_collect(port, &sent));
}

struct rte_eth_stats test_stats(const struct test_port *port)
{
	struct rte_eth_stats stats;

	assert_int_equal(rte_eth_stats_get(port->id, &stats), 0);
	return stats;
}

uint64_t test_adapter_counter(const struct test_port *port, const char *name)
{
	uint64_t value = 0;

	assert_int_equal(mlxk_sim_counter(port->wire, name, &value), 0);
	return value;
}

size_t test_libc_bytes(void)
{
	const struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

unsigned int test_open_files(void)
{
	DIR *folder = opendir("/proc/self/fd");
	unsigned int count = 0;

	assert_non_null(folder);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char target[64] = "";

		/* EAL's interrupt thread replaces its epoll descriptor at a time of its own. */
		count += readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
			 !strstr(target, "[eventpoll]");
	}
	closedir(folder);
	return count;
}
