/* SPDX-License-Identifier: BSD-3-Clause */
/* Packets in every kind of memory, and memory that goes away under a running port. */

#include <sys/mman.h>
#include <sys/resource.h>

#include <rte_dev.h>
#include <rte_eal_memconfig.h>
#include <rte_malloc.h>

#include "common/mr/registry.h"
#include "drivers/bus/memory.h"
#include "test/driver/control/peer.h"
#include "test/driver/net/paths.h"

#define MB ((size_t)1 << 20)
#define PAGE 4096
#define LENGTH 1000

static struct test_frame frame;

static const struct test_frame *numbered(unsigned int number)
{
	test_frame_build(&(struct test_spec){ .length = LENGTH, .payload_seed = number }, &frame);
	return &frame;
}

/* Once the adapter has said so, the queue holds none of them. */
static void send_and_release(const struct test_port *port, uint16_t queue,
			     struct rte_mbuf **packets, unsigned int count)
{
	test_send(port, queue, packets, count);
	for (unsigned int i = 0; i < 3; i++) {
		assert_true(rte_eth_tx_done_cleanup(port->id, queue, 0) >= 0);
		test_step();
	}
}

static void echo(const struct test_port *port, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct rte_mbuf *packet = test_receive_one(port, 0, numbered(i));

		test_assert_mbuf(packet, frame.bytes, LENGTH);
		test_send(port, 0, &packet, 1);
		test_assert_sent(port, frame.bytes, LENGTH);
	}
}

static uint8_t *map(void *at, size_t bytes)
{
	void *memory = mmap(at, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	assert_true(memory != MAP_FAILED);
	return memory;
}

TEST(pools_made_after_the_start_and_mixed_in_one_burst)
{
	struct rte_mempool *pools[3];
	struct rte_mbuf *packets[30];
	struct test_port port;

	FOREACH_TX_PATH (path) {
		int regions;

		if (path->offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)
			continue;
		open_tx_path(&port, path, (struct test_setup){ 0 });
		regions = mlxk_sim_objects(port.wire, "mkey", NULL, 0);
		for (unsigned int i = 0; i < RTE_DIM(pools); i++)
			pools[i] = test_pool_create(100, RTE_MBUF_DEFAULT_BUF_SIZE);
		for (unsigned int run = 1; run <= RTE_DIM(packets); run++) {
			for (unsigned int i = 0; i < RTE_DIM(packets); i++)
				packets[i] = test_mbuf_of(pools[(run + i / run) % RTE_DIM(pools)],
							  numbered(i)->bytes, LENGTH, 0);
			send_and_release(&port, 0, packets, RTE_DIM(packets));
			for (unsigned int i = 0; i < RTE_DIM(packets); i++)
				test_assert_sent(&port, numbered(i)->bytes, LENGTH);
		}
		assert_int_equal(mlxk_sim_objects(port.wire, "mkey", NULL, 0),
				 regions + RTE_DIM(pools));
		for (unsigned int i = 0; i < RTE_DIM(pools); i++)
			test_pool_free(pools[i]);
		assert_int_equal(mlxk_sim_objects(port.wire, "mkey", NULL, 0), regions);
		test_port_close(&port);
	}
}

/* With a hole between the chunks, in memory that DPDK knows nothing of. */
static struct rte_mempool *pool_in_two_chunks(uint8_t *area)
{
	struct rte_mempool *pool = rte_mempool_create_empty(
		"chunks", 800, sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE, 0,
		sizeof(struct rte_pktmbuf_pool_private), SOCKET_ID_ANY,
		RTE_MEMPOOL_F_NO_IOVA_CONTIG);

	assert_non_null(pool);
	rte_pktmbuf_pool_init(pool, NULL);
	/* If it were unmapped, the next round might map over what has moved in. */
	assert_int_equal(mprotect(area + 3 * MB, MB, PROT_NONE), 0);
	assert_true(rte_mempool_populate_iova(pool, (char *)area + 3 * MB / 2, RTE_BAD_IOVA, MB,
					      NULL, NULL) > 0);
	assert_true(rte_mempool_populate_iova(pool, (char *)area + 4 * MB, RTE_BAD_IOVA, MB, NULL,
					      NULL) > 0);
	assert_int_equal(pool->nb_mem_chunks, 2);
	assert_int_equal(rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL), pool->size);
	return pool;
}

/* Each round puts new pages where the last one's were. Every mbuf is used, the chunks' ends too. */
TEST(a_pool_of_two_chunks_that_is_unmapped_and_made_again)
{
	uint8_t *area = map(NULL, 5 * MB);
	struct test_port port;

	FOREACH_RX_PATH (path) {
		struct rte_mempool *pool = pool_in_two_chunks(map(area, 5 * MB));

		open_rx_path(&port, path, (struct test_setup){ .rx_pool = pool });
		echo(&port, 2 * pool->size);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		test_pool_free(pool);
		pool = pool_in_two_chunks(map(area, 5 * MB));
		test_port_configure(&port, &(struct test_setup){ .rx_pool = pool });
		test_port_start(&port);
		echo(&port, pool->size);
		test_port_close(&port);
		test_pool_free(pool);
	}
	munmap(area, 5 * MB);
}

TEST(a_pool_of_pinned_external_buffers)
{
	struct rte_pktmbuf_extmem area = { map(NULL, 2 * MB), RTE_BAD_IOVA, 2 * MB,
					   RTE_MBUF_DEFAULT_BUF_SIZE };
	struct rte_mempool *pool = rte_pktmbuf_pool_create_extbuf(
		"pinned", 900, 32, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, &area, 1);
	struct test_port port;

	assert_non_null(pool);
	FOREACH_RX_PATH (path) {
		struct rte_mbuf *packet;

		open_rx_path(&port, path, (struct test_setup){ .rx_pool = pool });
		echo(&port, 600);
		packet = test_receive_one(&port, 0, numbered(0));
		assert_true(RTE_MBUF_HAS_EXTBUF(packet));
		assert_in_range(packet->buf_addr, area.buf_ptr,
				RTE_PTR_ADD(area.buf_ptr, area.buf_len));
		rte_pktmbuf_free(packet);
		test_port_close(&port);
	}
	test_pool_free(pool);
	munmap(area.buf_ptr, area.buf_len);
}

TEST(clones_and_shared_mbufs_are_freed_by_their_last_user)
{
	struct rte_mempool *clones = test_pool_create(200, 0);
	struct rte_mbuf *packets[64], *original;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	original = test_mbuf_of(port.pool, numbered(1)->bytes, LENGTH, 0);
	for (unsigned int odd_one = 0; odd_one < 2 * RTE_DIM(packets); odd_one += 7) {
		for (unsigned int i = 0; i < RTE_DIM(packets); i++) {
			if (i != odd_one % RTE_DIM(packets))
				packets[i] = test_mbuf_of(port.pool, frame.bytes, LENGTH, 0);
			else if (odd_one % 2)
				packets[i] = rte_pktmbuf_clone(original,
							       odd_one % 3 ? clones : port.pool);
			else
				rte_mbuf_refcnt_update(packets[i] = original, 1);
		}
		send_and_release(&port, 0, packets, RTE_DIM(packets));
		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			test_assert_sent(&port, frame.bytes, LENGTH);
		assert_int_equal(rte_mbuf_refcnt_read(original), 1);
	}
	rte_pktmbuf_free(original);
	test_port_close(&port);
	test_pool_free(clones);
}

static void count_free(void *address __rte_unused, void *count)
{
	++*(unsigned int *)count;
}

/* Sends a new frame from `buffer` on each of two queues. False if both dropped it. */
static bool send_from(const struct test_port *port, uint8_t *buffer)
{
	static unsigned int number;
	uint64_t errors = test_stats(port).oerrors;

	memcpy(buffer, numbered(number++)->bytes, LENGTH);
	for (uint16_t queue = 0; queue < 2; queue++) {
		unsigned int freed = 0;
		struct rte_mbuf_ext_shared_info shared = { count_free, &freed, 1 };
		struct rte_mbuf *packet = rte_pktmbuf_alloc(port->pool);

		rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, LENGTH, &shared);
		packet->pkt_len = packet->data_len = LENGTH;
		send_and_release(port, queue, &packet, 1);
		assert_int_equal(freed, 1);
	}
	errors = test_stats(port).oerrors - errors;
	assert_true(errors == 0 || errors == 2);
	for (unsigned int i = 0; !errors && i < 2; i++)
		test_assert_sent(port, frame.bytes, LENGTH);
	test_assert_nothing_sent(port);
	return !errors;
}

TEST(outside_memory_is_sent_only_while_it_is_mapped)
{
	uint8_t *area = map(NULL, MB);
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	assert_false(send_from(&port, area));
	assert_int_equal(rte_extmem_register(area, MB, NULL, 0, PAGE), 0);
	for (unsigned int round = 0; round < 3; round++) {
		assert_false(send_from(&port, area));
		assert_int_equal(rte_dev_dma_map(port.info.device, area, 0, MB / 2), 0);
		assert_true(send_from(&port, area));
		assert_true(send_from(&port, area + MB / 2 - LENGTH));
		assert_false(send_from(&port, area + MB / 2 - LENGTH + 1));
		assert_true(send_from(&port, area + PAGE));
		assert_int_equal(rte_dev_dma_unmap(port.info.device, area, 0, MB / 2), 0);
		map(area, MB);
	}
	assert_int_equal(rte_dev_dma_unmap(port.info.device, area, 0, MB / 2), -1);
	assert_int_equal(rte_extmem_unregister(area, MB), 0);
	test_port_close(&port);
	munmap(area, MB);
}

/* Each round puts new pages where the last one's were. */
TEST(an_external_heap_that_is_removed_and_added_again)
{
	uint8_t *area = map(NULL, MB);
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	assert_int_equal(rte_malloc_heap_create("outside"), 0);
	for (unsigned int round = 0; round < 3; round++) {
		uint8_t *buffer;

		assert_int_equal(
			rte_malloc_heap_memory_add("outside", map(area, MB), MB, NULL, 0, PAGE), 0);
		buffer = rte_malloc_socket(NULL, LENGTH, 0, rte_malloc_heap_get_socket("outside"));
		assert_non_null(buffer);
		assert_true(send_from(&port, buffer));
		rte_free(buffer);
		assert_int_equal(rte_malloc_heap_memory_remove("outside", area, MB), 0);
	}
	assert_int_equal(rte_malloc_heap_destroy("outside"), 0);
	test_port_close(&port);
	munmap(area, MB);
}

/* The program maps each round's pages, but never unmaps them. */
TEST(a_mapping_ends_when_its_memory_is_unregistered)
{
	uint8_t *area = map(NULL, 5 * MB);
	struct rte_mempool *pool;
	struct rte_mbuf *packet;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	for (unsigned int round = 0; round < 3; round++) {
		assert_int_equal(rte_extmem_register(map(area, 5 * MB), 5 * MB, NULL, 0, PAGE), 0);
		assert_int_equal(rte_dev_dma_map(port.info.device, area, 0, 5 * MB), 0);
		assert_true(send_from(&port, area));
		assert_int_equal(rte_extmem_unregister(area, 5 * MB), 0);
	}
	pool = pool_in_two_chunks(map(area, 5 * MB));
	packet = test_mbuf_of(pool, numbered(0)->bytes, LENGTH, 0);
	send_and_release(&port, 0, &packet, 1);
	test_assert_sent(&port, frame.bytes, LENGTH);
	test_port_close(&port);
	test_pool_free(pool);
	munmap(area, 5 * MB);
}

static struct rte_mempool *pinned_pool(uint8_t *start, unsigned int mbufs, uint16_t step)
{
	const struct rte_pktmbuf_extmem area = { start, RTE_BAD_IOVA, (size_t)mbufs * step, step };
	struct rte_mempool *pool = rte_pktmbuf_pool_create_extbuf(
		"pinned", mbufs, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, &area, 1);

	assert_non_null(pool);
	return pool;
}

TEST(an_rx_pool_gets_new_pages_while_the_port_is_stopped)
{
	uint8_t *area = map(NULL, 4 * MB);
	struct rte_mempool *pool = pinned_pool(area, 1024, PAGE);
	struct test_port port;

	assert_int_equal(rte_extmem_register(area, 4 * MB, NULL, 0, PAGE), 0);
	test_port_open(&port, &(struct test_setup){ .rx_pool = pool });
	for (unsigned int round = 0; round < 3; round++) {
		echo(&port, 10);
		assert_int_equal(mlxk_sim_resume(), 0);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		assert_int_equal(mlxk_sim_park(), 0);
		assert_int_equal(rte_extmem_unregister(area, 4 * MB), 0);
		assert_int_equal(rte_extmem_register(map(area, 4 * MB), 4 * MB, NULL, 0, PAGE), 0);
		test_port_start(&port);
	}
	test_port_close(&port);
	test_pool_free(pool);
	assert_int_equal(rte_extmem_unregister(area, 4 * MB), 0);
	munmap(area, 4 * MB);
}

TEST(a_pinned_pool_of_buffers_far_apart_takes_one_region)
{
	const unsigned int mbufs = MLXK_MR_MAX_RANGES + 100, step = 2 * PAGE;
	uint8_t *area = map(NULL, (size_t)mbufs * step);
	struct rte_mempool *pool = pinned_pool(area, mbufs, step);
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .rx_pool = pool });
	echo(&port, mbufs);
	assert_int_equal(mlxk_sim_objects(port.wire, "mkey", NULL, 0), 1);
	test_port_close(&port);
	test_pool_free(pool);
	munmap(area, (size_t)mbufs * step);
}

/* Its buffers lie as in one area, but between them are pages that cannot be pinned. */
TEST(a_pinned_pool_with_guard_pages_is_registered_around_them)
{
	const unsigned int mbufs = 300, step = 2 * PAGE;
	uint8_t *area = map(NULL, (size_t)mbufs * step);
	struct rte_mempool *pool = pinned_pool(area, mbufs, step);
	struct test_port port;

	for (size_t i = 0; i < mbufs; i++)
		assert_int_equal(mprotect(area + i * step + PAGE, PAGE, PROT_NONE), 0);
	test_port_open(&port, &(struct test_setup){ .rx_pool = pool, .descriptors = 64 });
	echo(&port, mbufs);
	test_port_close(&port);
	test_pool_free(pool);
	munmap(area, (size_t)mbufs * step);
}

/* A pool above a usual limit shows that none applies, so a whole window is tried first. */
TEST(a_heap_buffer_is_pinned_alone_if_its_window_cannot_be)
{
	uint8_t *buffer = rte_malloc(NULL, MB, PAGE);
	struct test_port port;
	int regions;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2, .mbufs = 5000 });
	regions = mlxk_sim_objects(port.wire, "mkey", NULL, 0);
	assert_int_equal(mlxk_sim_fault("mr", 1), 0);
	assert_true(send_from(&port, buffer));
	assert_true(send_from(&port, buffer + PAGE));
	assert_int_equal(mlxk_sim_objects(port.wire, "mkey", NULL, 0), regions + 2);
	test_port_close(&port);
	rte_free(buffer);
}

/* A primary that took this lock could be killed with it. Here, taking it would hang. */
TEST(a_heap_buffer_is_registered_without_the_memory_lock)
{
	uint8_t *buffer = rte_malloc(NULL, LENGTH, 0);
	struct test_port port;
	struct mlxk_mr_cache cache;
	struct mlxk_device *dev;
	int err;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(mlxk_dev_open(test_device_address(0), &dev), 0);
	assert_int_equal(mlxk_mr_table_create(dev, &cache.mr_table), 0);
	rte_mcfg_mem_write_lock();
	err = mlxk_mr_cache_load(&cache, (uintptr_t)buffer, LENGTH, NULL);
	rte_mcfg_mem_write_unlock();
	assert_int_equal(err, 0);
	mlxk_mr_table_destroy(cache.mr_table);
	mlxk_dev_close(dev);
	test_port_close(&port);
	rte_free(buffer);
}

TEST(a_short_external_buffer_is_pointed_to_and_not_copied)
{
	unsigned int freed = 0;
	struct rte_mbuf_ext_shared_info shared = { count_free, &freed, 1 };
	struct rte_mbuf *packet;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = "txqs_min_inline=0" });
	packet = rte_pktmbuf_alloc(port.pool);
	/* No CPU could read it, and as it is not registered, it must be dropped. */
	rte_pktmbuf_attach_extbuf(packet, (void *)PAGE, RTE_BAD_IOVA, 100, &shared);
	packet->pkt_len = packet->data_len = 100;
	test_send(&port, 0, &packet, 1);
	assert_true(freed == 1 && test_stats(&port).oerrors == 1);
	test_port_close(&port);
}

/* With hugepages, a free unmaps the pages, and the next buffer gets new ones at that address. */
TEST(heap_buffers_that_are_freed_and_allocated_again)
{
	struct test_port port;
	uint8_t *kept;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	kept = rte_malloc(NULL, 4 * MB, 0);
	for (unsigned int round = 0; round < 5; round++) {
		uint8_t *buffer = rte_malloc(NULL, 8 * MB, 0);

		assert_non_null(buffer);
		for (size_t at = MB; at < 8 * MB; at += MB)
			assert_true(send_from(&port, RTE_PTR_ALIGN_FLOOR(buffer + at, MB) -
							     (at > MB ? LENGTH / 2 : 0)));
		assert_true(send_from(&port, kept + 2 * MB));
		assert_true(send_from(&port, buffer + 4 * MB));
		rte_free(buffer);
		assert_true(send_from(&port, kept + 2 * MB));
	}
	rte_free(kept);
	test_port_close(&port);
}

#define LIMIT (8 * MB)
#define SPREAD (40 * MB)

static void limit_locked_memory(size_t bytes)
{
	struct rlimit limit;

	assert_int_equal(getrlimit(RLIMIT_MEMLOCK, &limit), 0);
	limit.rlim_cur = bytes;
	limit.rlim_max = RTE_MAX(limit.rlim_max, bytes);
	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
}

/* Returns a heap buffer that is far larger than what can be pinned. */
static uint8_t *open_with_limit(struct test_port *port, const char *args)
{
	uint8_t *buffer = rte_malloc(NULL, SPREAD, PAGE);

	assert_non_null(buffer);
	limit_locked_memory(LIMIT);
	test_port_open(port,
		       &(struct test_setup){
			       .args = args, .tx_queues = 2, .descriptors = 128, .mbufs = 400 });
	return buffer;
}

TEST(a_heap_buffer_pins_little_of_a_small_limit)
{
	struct test_port port;
	uint8_t *buffer = open_with_limit(&port, "");
	struct rte_mempool *pool = test_pool_create(1000, RTE_MBUF_DEFAULT_BUF_SIZE);
	struct rte_mbuf *packet;

	for (size_t at = MB; at < SPREAD; at += MB)
		assert_true(send_from(&port, buffer + at - LENGTH / 2));
	packet = test_mbuf_of(pool, numbered(0)->bytes, LENGTH, 0);
	send_and_release(&port, 0, &packet, 1);
	test_assert_sent(&port, frame.bytes, LENGTH);
	test_port_close(&port);
	test_pool_free(pool);
	rte_free(buffer);
}

TEST(sending_resumes_after_a_shortage_of_locked_memory)
{
	struct test_port port;
	uint8_t *buffer = open_with_limit(&port, "");

	limit_locked_memory(PAGE);
	assert_false(send_from(&port, buffer));
	limit_locked_memory(LIMIT);
	assert_true(send_from(&port, buffer));
	test_port_close(&port);
	rte_free(buffer);
}

/* Maps pages of `area` until the limit refuses one. Returns how many bytes it took. */
static size_t map_to_the_limit(const struct test_port *port, uint8_t *area)
{
	size_t bytes = 0;

	for (size_t step = MB; step >= PAGE; step /= 4)
		while (bytes < LIMIT && !rte_dev_dma_map(port->info.device, area + bytes, 0, step))
			bytes += step;
	assert_in_range(bytes, MB, LIMIT - 1);
	return bytes;
}

/* The adapter has not fetched the WQE yet, as under pause frames. */
TEST(a_posted_packet_keeps_its_lkey_at_the_limit_of_locked_memory)
{
	unsigned int freed = 0;
	struct rte_mbuf_ext_shared_info shared = { count_free, &freed, 1 };
	struct test_port port;
	uint8_t *buffer = open_with_limit(&port, "");
	struct rte_mbuf *packet = rte_pktmbuf_alloc(port.pool);

	memcpy(buffer, numbered(0)->bytes, LENGTH);
	rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, LENGTH, &shared);
	packet->pkt_len = packet->data_len = LENGTH;
	assert_int_equal(rte_eth_tx_burst(port.id, 0, &packet, 1), 1);
	map_to_the_limit(&port, buffer + MB);
	test_step();
	test_assert_sent(&port, frame.bytes, LENGTH);
	assert_int_equal(test_stats(&port).oerrors, 0);
	test_port_close(&port);
	rte_free(buffer);
}

TEST(at_the_limit_only_new_memory_is_refused_until_some_is_released)
{
	struct test_port port;
	uint8_t *buffer = open_with_limit(&port, MPRQ);
	size_t mapped;

	assert_true(send_from(&port, buffer));
	echo(&port, 1); /* Under MPRQ, only sending registers the pool. */
	test_log_begin();
	mapped = map_to_the_limit(&port, buffer + MB);
	assert_non_null(strstr(test_log_end(), "ulimit -l unlimited"));
	assert_false(send_from(&port, buffer + PAGE));
	assert_true(send_from(&port, buffer));
	echo(&port, 300); /* The strides lie in the heap too. */
	assert_int_equal(rte_dev_dma_unmap(port.info.device, buffer + MB, 0, mapped), 0);
	assert_true(send_from(&port, buffer + PAGE));
	test_port_close(&port);
	rte_free(buffer);
}

TEST(an_mprq_unpins_its_strides_when_it_stops)
{
	struct test_port port;
	uint8_t *buffer = open_with_limit(&port, MPRQ);
	int regions = mlxk_sim_objects(port.wire, "mkey", NULL, 0);

	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_true(mlxk_sim_objects(port.wire, "mkey", NULL, 0) < regions);
	test_port_close(&port);
	rte_free(buffer);
}

/* Both processes have pages of their own there. */
#define PRIVATE_AREA ((uint8_t *)0x200000000000)

static void peer_send_from_own_heap(void)
{
	struct rte_mbuf_ext_shared_info shared = { NULL, NULL, 2 };
	struct rte_eth_dev_info info;
	struct rte_eth_rxq_info queue;
	struct rte_mbuf *packet;
	uint8_t *buffer;
	uint16_t id;

	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &id), 0);
	assert_int_equal(rte_eth_dev_info_get(id, &info), 0);
	assert_int_equal(rte_eth_rx_queue_info_get(id, 0, &queue), 0);
	assert_int_equal(rte_malloc_heap_create("own"), 0);
	assert_int_equal(
		rte_malloc_heap_memory_add("own", map(PRIVATE_AREA, MB), MB, NULL, 0, PAGE), 0);
	buffer = rte_malloc_socket(NULL, LENGTH, 0, rte_malloc_heap_get_socket("own"));
	memcpy(buffer, numbered(0)->bytes, LENGTH);
	packet = rte_pktmbuf_alloc(queue.mp);
	rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, LENGTH, &shared);
	packet->pkt_len = packet->data_len = LENGTH;
	assert_int_equal(rte_eth_tx_burst(id, 0, &packet, 1), 1);
	assert_int_equal(rte_mbuf_ext_refcnt_read(&shared), 1);
	assert_int_equal(rte_dev_dma_map(info.device, PRIVATE_AREA, 0, MB), -1);
	assert_int_equal(rte_errno, EFAULT);
	rte_free(buffer);
	assert_int_equal(rte_malloc_heap_memory_remove("own", PRIVATE_AREA, MB), 0);
	assert_int_equal(rte_malloc_heap_destroy("own"), 0);
}

TEST(the_primarys_pages_are_not_sent_for_a_secondarys_own_heap)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(test_device_probe(1, ""), 0);
	test_peer_start();
	map(PRIVATE_AREA, MB);
	test_peer_run(peer_send_from_own_heap);
	test_step();
	test_assert_nothing_sent(&port);
	assert_int_equal(test_stats(&port).oerrors, 1);
	test_peer_finish();
	test_port_close(&port);
	munmap(PRIVATE_AREA, MB);
}

static struct rte_mbuf *peer_packet;

static void peer_receive(void)
{
	uint16_t id;

	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &id), 0);
	assert_int_equal(rte_eth_rx_burst(id, 0, &peer_packet, 1), 1);
}

static void peer_free(void)
{
	test_assert_mbuf(peer_packet, numbered(0)->bytes, LENGTH);
	rte_pktmbuf_free(peer_packet);
}

TEST(a_secondary_frees_an_mprq_packet_after_the_port_stops)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = MPRQ });
	assert_int_equal(test_device_probe(1, ""), 0);
	test_peer_start();
	test_inject(&port, numbered(0));
	test_step();
	test_peer_run(peer_receive);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_peer_run(peer_free);
	test_peer_finish();
	test_port_close(&port);
}

MLXK_TEST_SUITE(secondary_memory_autotest,
		cmocka_unit_test(the_primarys_pages_are_not_sent_for_a_secondarys_own_heap),
		cmocka_unit_test(a_secondary_frees_an_mprq_packet_after_the_port_stops))
MLXK_TEST_SUITE(refused_memory_autotest,
		cmocka_unit_test(a_pinned_pool_with_guard_pages_is_registered_around_them),
		cmocka_unit_test(a_heap_buffer_is_pinned_alone_if_its_window_cannot_be))
MLXK_TEST_SUITE(locked_memory_autotest,
		cmocka_unit_test(a_heap_buffer_pins_little_of_a_small_limit),
		cmocka_unit_test(sending_resumes_after_a_shortage_of_locked_memory),
		cmocka_unit_test(a_posted_packet_keeps_its_lkey_at_the_limit_of_locked_memory),
		cmocka_unit_test(an_mprq_unpins_its_strides_when_it_stops),
		cmocka_unit_test(at_the_limit_only_new_memory_is_refused_until_some_is_released))
MLXK_TEST_SUITE(memory_autotest,
		cmocka_unit_test(pools_made_after_the_start_and_mixed_in_one_burst),
		cmocka_unit_test(a_pool_of_two_chunks_that_is_unmapped_and_made_again),
		cmocka_unit_test(a_pool_of_pinned_external_buffers),
		cmocka_unit_test(clones_and_shared_mbufs_are_freed_by_their_last_user),
		cmocka_unit_test(outside_memory_is_sent_only_while_it_is_mapped),
		cmocka_unit_test(an_external_heap_that_is_removed_and_added_again),
		cmocka_unit_test(a_mapping_ends_when_its_memory_is_unregistered),
		cmocka_unit_test(an_rx_pool_gets_new_pages_while_the_port_is_stopped),
		cmocka_unit_test(a_pinned_pool_of_buffers_far_apart_takes_one_region),
		cmocka_unit_test(a_heap_buffer_is_registered_without_the_memory_lock),
		cmocka_unit_test(a_short_external_buffer_is_pointed_to_and_not_copied),
		cmocka_unit_test(heap_buffers_that_are_freed_and_allocated_again))
