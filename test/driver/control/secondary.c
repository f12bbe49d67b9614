/* SPDX-License-Identifier: BSD-3-Clause */
/* A secondary process on the primary's port. Functions named peer_* run in the secondary. */

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_alarm.h>
#include <rte_cycles.h>
#include <rte_dev.h>
#include <rte_flow.h>
#include <rte_mbuf_dyn.h>
#include <rte_memzone.h>

#include "drivers/bus/mp.h"
#include "test/driver/control/outside.h"
#include "test/driver/control/peer.h"
#include "test/support/compat.h"

#define BURST 32
#define LINGER_US 300000
#define EXTERNAL_BYTES 65536
#define EXTERNAL_ADDRESS ((void *)0x200000000000)

static struct test_port port;
static struct test_frame frame;

static void build_frame(unsigned int number)
{
	test_frame_build(&(struct test_spec){ .length = 100, .payload_seed = number }, &frame);
}

static void inject_frames(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		build_frame(i);
		test_inject(&port, &frame);
	}
	test_step();
}

static void assert_frames_sent(unsigned int count)
{
	test_step();
	for (unsigned int i = 0; i < count; i++) {
		build_frame(i);
		test_assert_sent(&port, frame.bytes, frame.length);
	}
	test_assert_nothing_sent(&port);
}

static void peer_find_port(void)
{
	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), 0);
	assert_int_equal(rte_eth_dev_info_get(port.id, &port.info), 0);
	assert_string_equal(port.info.driver_name, "mlxk_pci");
}

static void start_peer(void)
{
	/* A secondary's test_device_address() counts the devices that it has probed. */
	assert_int_equal(test_device_probe(1, ""), 0);
	test_peer_start();
	test_peer_run(peer_find_port);
}

static void peer_forward_five(void)
{
	struct rte_mbuf *packets[BURST];

	assert_true(rte_eth_rx_queue_count(port.id, 0) >= 5);
	assert_int_equal(rte_eth_rx_descriptor_status(port.id, 0, 4), RTE_ETH_RX_DESC_DONE);
	assert_int_equal(rte_eth_rx_burst(port.id, 0, packets, BURST), 5);
	assert_int_equal(rte_eth_tx_prepare(port.id, 0, packets, 5), 5);
	assert_int_equal(rte_eth_tx_burst(port.id, 0, packets, 5), 5);
}

static void forward_in_peer(void)
{
	inject_frames(5);
	test_peer_run(peer_forward_five);
	assert_frames_sent(5);
}

static void peer_find_it_stopped(void)
{
	struct rte_mbuf *packet = NULL;

	assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 0);
	assert_int_equal(rte_eth_tx_burst(port.id, 0, &packet, 1), 0);
}

static void stop(void)
{
	assert_int_equal(mlxk_sim_resume(), 0);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(mlxk_sim_park(), 0);
}

static void peer_read_statistics(void)
{
	struct rte_eth_stats stats = test_stats(&port);
	uint64_t id, value, ticks = 0;
	struct rte_eth_link link;
	char version[32];

	assert_int_equal(stats.ipackets, 10);
	assert_int_equal(stats.opackets, 10);
	assert_int_equal(stats.imissed, 6);
	assert_int_equal(rte_eth_xstats_get_id_by_name(port.id, "tx_unicast_packets", &id), 0);
	assert_int_equal(rte_eth_xstats_get_by_id(port.id, &id, &value, 1), 1);
	assert_int_equal(value, 10);
	assert_int_equal(rte_eth_link_get_nowait(port.id, &link), 0);
	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
	assert_int_equal(rte_eth_dev_fw_version_get(port.id, version, sizeof(version)), 0);
	assert_string_equal(version, "22.36.1010");
	assert_int_equal(rte_eth_read_clock(port.id, &ticks), 0);
	assert_int_not_equal(ticks, 0);
	assert_int_equal(rte_eth_stats_reset(port.id), 0);
}

static unsigned int closings;

static void peer_expect_close(void)
{
	test_count_events(&port, RTE_ETH_EVENT_DESTROY, &closings);
}

static void peer_find_it_closed(void)
{
	struct rte_eth_stats stats;

	assert_int_equal(test_load(&closings), 1);
	assert_int_equal(rte_eth_stats_get(port.id, &stats), -ENODEV);
	assert_int_equal(rte_eth_dev_close(port.id), -ENODEV);
}

TEST(it_shares_the_statistics_and_outlives_the_port)
{
	struct rte_mbuf *packets[10];

	test_port_open(&port, &(struct test_setup){ .descriptors = 64 });
	start_peer();
	inject_frames(70);
	assert_int_equal(test_receive(&port, 0, packets, 10), 10);
	test_send(&port, 0, packets, 10);
	test_peer_run(peer_read_statistics);
	assert_int_equal(test_stats(&port).ipackets + test_stats(&port).imissed, 0);
	test_peer_run(peer_expect_close);
	stop();
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	test_peer_run(peer_find_it_closed);
	test_peer_finish();
	test_pool_free(port.pool);
}

TEST(its_bursts_follow_start_and_stop)
{
	/* Each takes other burst functions than the one before. */
	static const struct test_setup setups[] = {
		{ 0 },
		{ .mtu = 9000, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER, .tx_queues = 8 },
		{ 0 },
	};

	test_port_probe(&port, &setups[0]);
	start_peer();
	for (size_t i = 0; i < RTE_DIM(setups); i++) {
		test_peer_run(peer_find_it_stopped);
		test_port_configure(&port, &setups[i]);
		test_port_start(&port);
		forward_in_peer();
		stop();
	}
	test_peer_finish();
	test_port_close(&port);
}

TEST(it_follows_a_restart_that_it_slept_through)
{
	const struct test_setup jumbo = { .mtu = 9000, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER };

	test_port_open(&port, &(struct test_setup){ 0 });
	start_peer();
	forward_in_peer();
	test_peer_suspend();
	test_log_begin();
	stop();
	test_port_configure(&port, &jumbo);
	test_port_start(&port);
	assert_null(strstr(test_log_end(), "secondary"));
	test_peer_resume();
	forward_in_peer();
	test_peer_finish();
	test_port_close(&port);
}

static void peer_fail_to_reset(void)
{
	assert_int_not_equal(rte_eth_stats_reset(port.id), 0);
	assert_int_equal(test_stats(&port).ipackets, 5);
}

TEST(its_reset_fails_if_the_missed_frames_cannot_be_read)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	start_peer();
	forward_in_peer();
	assert_int_equal(mlxk_sim_fault("cmd", 1), 0);
	test_peer_run(peer_fail_to_reset);
	test_peer_finish();
	test_port_close(&port);
}

static pthread_t poller;
static unsigned int polling;

static mlxk_thread_result poll_and_forward(void *unused __rte_unused)
{
	while (test_load(&polling)) {
		struct rte_mbuf *packets[BURST];
		uint16_t count = rte_eth_rx_burst(port.id, 0, packets, BURST);
		uint16_t sent = rte_eth_tx_burst(port.id, 0, packets, count);

		rte_pktmbuf_free_bulk(packets + sent, count - sent);
		if (!count)
			sched_yield();
	}
	return 0;
}

static void peer_start_polling(void)
{
	polling = 1;
	assert_int_equal(mlxk_control_thread_create(&poller, "poller", poll_and_forward, NULL), 0);
}

static void peer_stop_polling(void)
{
	__atomic_store_n(&polling, 0, __ATOMIC_RELEASE);
	assert_int_equal(pthread_join(poller, NULL), 0);
}

TEST(the_port_may_stop_while_it_polls)
{
	test_port_probe(&port, &(struct test_setup){ 0 });
	start_peer();
	test_peer_run(peer_start_polling);
	assert_int_equal(mlxk_sim_route(port.wire, MLXK_SIM_DISCARD), 0);
	assert_int_equal(mlxk_sim_resume(), 0);
	build_frame(0);
	for (int round = 0; round < 30; round++) {
		uint64_t before = test_stats(&port).opackets;

		test_port_configure(&port, &(struct test_setup){ 0 });
		test_port_start(&port);
		for (unsigned int i = 0; i < 4000; i++)
			test_inject(&port, &frame);
		WAIT_UNTIL(test_stats(&port).opackets > before);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
	}
	test_peer_run(peer_stop_polling);
	test_peer_finish();
	test_port_close(&port);
}

enum {
	NOT_YET,
	INSIDE,
	LEAVING
};

static unsigned int *progress(void)
{
	return rte_memzone_lookup("progress")->addr;
}

/* Runs inside the burst that finds its packet sent. */
static void linger(void *buffer __rte_unused, void *unused __rte_unused)
{
	__atomic_store_n(progress(), INSIDE, __ATOMIC_RELEASE);
	rte_delay_us_sleep(LINGER_US);
	__atomic_store_n(progress(), LEAVING, __ATOMIC_RELEASE);
}

static mlxk_thread_result send_until_one_lingers(void *pool)
{
	static struct rte_mbuf_ext_shared_info shared = { .free_cb = linger, .refcnt = 1 };

	for (bool first = true; test_load(progress()) == NOT_YET; first = false) {
		struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

		if (first)
			rte_pktmbuf_attach_extbuf(packet, progress() + 1, 0, 60, &shared);
		memset(rte_pktmbuf_append(packet, 60), 2, 60);
		if (!rte_eth_tx_burst(port.id, 0, &packet, 1))
			rte_pktmbuf_free(packet);
	}
	return 0;
}

static void peer_start_sending(void)
{
	struct rte_eth_rxq_info queue;

	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &queue), 0);
	assert_int_equal(
		mlxk_control_thread_create(&poller, "sender", send_until_one_lingers, queue.mp), 0);
}

static mlxk_thread_result clean_up_until_one_lingers(void *pool)
{
	static struct rte_mbuf_ext_shared_info shared = { .free_cb = linger, .refcnt = 1 };
	struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

	rte_pktmbuf_attach_extbuf(packet, progress() + 1, 0, 60, &shared);
	memset(rte_pktmbuf_append(packet, 60), 2, 60);
	assert_int_equal(rte_eth_tx_burst(port.id, 0, &packet, 1), 1);
	while (test_load(progress()) == NOT_YET)
		rte_eth_tx_done_cleanup(port.id, 0, 0);
	return 0;
}

static void peer_start_cleaning_up(void)
{
	struct rte_eth_rxq_info queue;

	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &queue), 0);
	assert_int_equal(mlxk_control_thread_create(&poller, "cleaner", clean_up_until_one_lingers,
						    queue.mp),
			 0);
}

static void stop_while_it_lingers(void (*peer_begin)(void))
{
	const struct rte_memzone *zone = rte_memzone_reserve("progress", 128, SOCKET_ID_ANY, 0);

	assert_non_null(zone);
	*progress() = NOT_YET;
	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(mlxk_sim_route(port.wire, MLXK_SIM_DISCARD), 0);
	assert_int_equal(mlxk_sim_resume(), 0);
	start_peer();
	test_peer_run(peer_begin);
	WAIT_UNTIL(test_load(progress()) != NOT_YET);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(test_load(progress()), LEAVING);
	test_peer_run(peer_stop_polling);
	test_peer_finish();
	test_port_close(&port);
	rte_memzone_free(zone);
}

TEST(stop_waits_for_a_burst_that_is_under_way)
{
	stop_while_it_lingers(peer_start_sending);
}

TEST(stop_waits_for_a_cleanup_too)
{
	stop_while_it_lingers(peer_start_cleaning_up);
}

static struct rte_mempool *own_pool;

static void peer_send_from_a_new_pool(void)
{
	/* The last is too small for DPDK to give a page back when it is freed. */
	static const unsigned int sizes[] = { 2047, 2047, 7 };
	static unsigned int round;
	struct rte_mbuf *packets[5];

	own_pool = rte_pktmbuf_pool_create("the_secondarys", sizes[round++], 0, 0,
					   RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	assert_non_null(own_pool);
	for (unsigned int i = 0; i < 5; i++) {
		build_frame(i);
		packets[i] = test_mbuf_of(own_pool, frame.bytes, frame.length, 0);
	}
	assert_int_equal(rte_eth_tx_burst(port.id, 0, packets, 5), 5);
}

static void peer_free_the_pool(void)
{
	test_pool_free(own_pool);
}

TEST(it_sends_from_a_pool_of_its_own)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	start_peer();
	for (int round = 0; round < 3; round++) {
		int regions = mlxk_sim_objects(port.wire, "mkey", NULL, 0);

		test_peer_run(peer_send_from_a_new_pool);
		assert_frames_sent(5);
		stop();
		test_peer_run(peer_free_the_pool);
		assert_int_equal(mlxk_sim_objects(port.wire, "mkey", NULL, 0), regions);
		test_port_start(&port);
	}
	test_peer_finish();
	test_port_close(&port);
}

static void map_external(void)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/external", rte_eal_get_runtime_dir());
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	assert_int_equal(ftruncate(fd, EXTERNAL_BYTES), 0);
	assert_ptr_equal(mmap(EXTERNAL_ADDRESS, EXTERNAL_BYTES, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0),
			 EXTERNAL_ADDRESS);
	close(fd);
}

static void peer_send_external(void)
{
	struct rte_eth_rxq_info queue;
	struct rte_mbuf_ext_shared_info *shared = RTE_PTR_ADD(EXTERNAL_ADDRESS, 4096);
	struct rte_mbuf *packet;

	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &queue), 0);
	packet = rte_pktmbuf_alloc(queue.mp);
	assert_non_null(packet);
	build_frame(0);
	memcpy(EXTERNAL_ADDRESS, frame.bytes, frame.length);
	/* The count never falls to 0, so no process needs a function to call then. */
	rte_mbuf_ext_refcnt_set(shared, 100);
	rte_pktmbuf_attach_extbuf(packet, EXTERNAL_ADDRESS, 0, frame.length, shared);
	packet->data_len = frame.length;
	packet->pkt_len = frame.length;
	assert_int_equal(rte_eth_tx_burst(port.id, 0, &packet, 1), 1);
}

static void peer_map_and_send(void)
{
	map_external();
	assert_int_equal(rte_extmem_attach(EXTERNAL_ADDRESS, EXTERNAL_BYTES), 0);
	assert_int_equal(rte_dev_dma_map(port.info.device, EXTERNAL_ADDRESS, 0, EXTERNAL_BYTES), 0);
	peer_send_external();
}

static void peer_unmap_and_send(void)
{
	assert_int_equal(rte_dev_dma_unmap(port.info.device, EXTERNAL_ADDRESS, 0, EXTERNAL_BYTES),
			 0);
	assert_int_equal(rte_dev_dma_unmap(port.info.device, EXTERNAL_ADDRESS, 0, EXTERNAL_BYTES),
			 -1);
	assert_int_equal(rte_errno, ENOENT);
	peer_send_external();
	assert_int_equal(rte_extmem_detach(EXTERNAL_ADDRESS, EXTERNAL_BYTES), 0);
}

TEST(it_maps_memory_that_both_processes_share)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	start_peer();
	map_external();
	assert_int_equal(rte_extmem_register(EXTERNAL_ADDRESS, EXTERNAL_BYTES, NULL, 0, 4096), 0);
	test_peer_run(peer_map_and_send);
	assert_frames_sent(1);
	test_peer_run(peer_unmap_and_send);
	test_assert_nothing_sent(&port);
	assert_int_equal(test_stats(&port).oerrors, 1);
	test_peer_finish();
	test_port_close(&port);
	assert_int_equal(rte_extmem_unregister(EXTERNAL_ADDRESS, EXTERNAL_BYTES), 0);
	assert_int_equal(munmap(EXTERNAL_ADDRESS, EXTERNAL_BYTES), 0);
}

#define ASSERT_REFUSED(call)                                    \
	do {                                                    \
		test_log_begin();                               \
		assert_int_equal(call, -ENOTSUP);               \
		test_assert_logged("only the primary process"); \
	} while (0)

static void peer_try_to_set_up(void)
{
	struct rte_eth_rxq_info queue;

	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &queue), 0);
	assert_int_equal(rte_eth_dev_configure(port.id, 2, 2, &(struct rte_eth_conf){ 0 }),
			 -ENOTSUP);
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL, queue.mp),
			 -ENOTSUP);
	assert_int_equal(rte_eth_tx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL), -ENOTSUP);
	ASSERT_REFUSED(rte_eth_dev_start(port.id));
}

static void peer_try_to_change(void)
{
	struct rte_flow_error error;

	ASSERT_REFUSED(rte_eth_dev_stop(port.id));
	ASSERT_REFUSED(rte_eth_dev_set_mtu(port.id, 1400));
	ASSERT_REFUSED(rte_eth_dev_set_link_down(port.id));
	ASSERT_REFUSED(rte_eth_promiscuous_disable(port.id));
	ASSERT_REFUSED(rte_eth_allmulticast_enable(port.id));
	ASSERT_REFUSED(
		rte_eth_dev_default_mac_addr_set(port.id, &(struct rte_ether_addr){ { 2, 1 } }));
	ASSERT_REFUSED(rte_flow_flush(port.id, &error));
}

static void peer_restart_the_queues(void)
{
	assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(port.id, 0), 0);
}

static void peer_close(void)
{
	assert_int_equal(rte_eth_dev_close(port.id), 0);
}

TEST(it_controls_its_queues_and_nothing_else)
{
	test_port_probe(&port, &(struct test_setup){ 0 });
	test_port_configure(&port, &(struct test_setup){ 0 });
	start_peer();
	test_peer_run(peer_try_to_set_up);
	test_port_start(&port);
	test_peer_run(peer_try_to_change);
	test_peer_run(peer_restart_the_queues);
	forward_in_peer();
	test_peer_run(peer_close);
	test_forward(&port, NULL, 60);
	test_peer_finish();
	test_port_close(&port);
}

static void peer_plug_again(void)
{
	assert_int_equal(test_device_probe(0, ""), 0);
}

TEST(it_follows_a_device_that_either_process_plugs_again)
{
	const struct test_setup setup = { 0 };

	test_port_open(&port, &setup);
	start_peer();
	for (int by_peer = 0; by_peer <= 1; by_peer++) {
		if (by_peer)
			test_peer_run(peer_plug_again);
		else
			assert_int_equal(test_device_probe(0, ""), 0);
		assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), 0);
		test_port_configure(&port, &setup);
		test_port_start(&port);
		test_peer_run(peer_find_port);
		forward_in_peer();
	}
	test_peer_finish();
	test_port_close(&port);
}

static int reply_with_the_first_request(const struct rte_mp_msg *message, const void *peer)
{
	static struct rte_mp_msg first;

	if (!first.len_param)
		first = *message;
	return rte_mp_reply(&first, peer);
}

static void peer_ask_twice(void)
{
	int question = 1;

	assert_int_equal(mlxk_mp_call("late", &question, sizeof(question), NULL), 0);
	question = 2;
	assert_int_equal(mlxk_mp_call("late", &question, sizeof(question), NULL), -ECONNABORTED);
	assert_int_equal(question, 2);
}

TEST(the_reply_to_an_earlier_request_is_not_believed)
{
	assert_int_equal(rte_mp_action_register("late", reply_with_the_first_request), 0);
	test_peer_start();
	test_peer_run(peer_ask_twice);
	test_peer_finish();
	rte_mp_action_unregister("late");
}

static int count_request(void *request, struct rte_mp_msg *reply __rte_unused)
{
	static int served;

	*(int *)request = ++served;
	return 0;
}

static void peer_ask_too_late_and_in_time(void)
{
	/* Its deadline is 0. */
	struct rte_mp_msg expired = { .name = "counted", .len_param = RTE_MP_MAX_PARAM_LEN };
	int served = 0;

	assert_int_equal(rte_mp_sendmsg(&expired), 0);
	assert_int_equal(mlxk_mp_call("counted", &served, sizeof(served), NULL), 0);
	assert_int_equal(served, 1);
}

TEST(a_request_that_its_sender_has_given_up_is_not_served)
{
	assert_int_equal(mlxk_mp_serve("counted", count_request), 0);
	test_peer_start();
	test_peer_run(peer_ask_too_late_and_in_time);
	test_peer_finish();
}

static unsigned int deaf;

static void stay_deaf(void *unused __rte_unused)
{
	__atomic_store_n(&deaf, 1, __ATOMIC_RELEASE);
	while (test_load(&deaf))
		rte_delay_us_sleep(1000);
}

static void peer_turn_deaf(void)
{
	assert_int_equal(rte_eal_alarm_set(1, stay_deaf, NULL), 0);
	WAIT_UNTIL(test_load(&deaf));
}

static void peer_hear_of_the_close(void)
{
	struct rte_eth_dev_info info;
	struct rte_eth_stats stats;

	assert_true(rte_eth_dev_is_valid_port(1));
	assert_int_equal(rte_eth_dev_info_get(1, &info), -ENODEV);
	assert_int_equal(rte_eth_stats_get(1, &stats), -ENODEV);
	assert_int_equal(rte_eth_xstats_reset(1), -ENODEV);
	__atomic_store_n(&deaf, 0, __ATOMIC_RELEASE);
	WAIT_UNTIL(!rte_eth_dev_is_valid_port(1));
}

TEST(a_close_that_it_hears_of_too_late_spares_its_other_port)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(port.id, 0);
	start_peer();
	test_peer_run(peer_turn_deaf);
	test_log_begin();
	assert_int_equal(rte_eth_dev_close(1), 0);
	test_assert_logged("will close the port when it runs again");
	test_peer_run(peer_hear_of_the_close);
	forward_in_peer();
	test_peer_finish();
	test_port_close(&port);
}

TEST(the_primary_goes_on_when_it_is_killed)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	start_peer();
	forward_in_peer();
	test_peer_kill();
	test_log_begin();
	stop();
	test_port_start(&port);
	assert_null(strstr(test_log_end(), "mlxk"));
	test_forward(&port, NULL, 60);
	test_port_close(&port);
}

static void peer_forward_in_a_second(void)
{
	struct rte_mbuf *packet;
	uint64_t flag, now;
	int offset;

	assert_int_equal(rte_mbuf_dyn_tx_timestamp_register(&offset, &flag), 0);
	assert_int_equal(rte_eth_read_clock(port.id, &now), 0);
	assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 1);
	packet->ol_flags |= flag;
	*RTE_MBUF_DYNFIELD(packet, offset, uint64_t *) = now + NS_PER_S;
	assert_int_equal(rte_eth_tx_burst(port.id, 0, &packet, 1), 1);
}

TEST(it_sends_on_time)
{
	test_port_open(&port,
		       &(struct test_setup){ .tx_offloads = RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP });
	start_peer();
	assert_int_equal(mlxk_sim_advance(0), 0);
	inject_frames(1);
	test_peer_run(peer_forward_in_a_second);
	assert_frames_sent(0);
	assert_int_equal(mlxk_sim_advance(NS_PER_S), 0);
	assert_frames_sent(1);
	test_peer_finish();
	test_port_close(&port);
}

MLXK_TEST_SUITE(secondary_schedule_autotest, cmocka_unit_test(it_sends_on_time))
MLXK_TEST_SUITE(secondary_autotest,
		cmocka_unit_test(it_shares_the_statistics_and_outlives_the_port),
		cmocka_unit_test(its_bursts_follow_start_and_stop),
		cmocka_unit_test(it_follows_a_restart_that_it_slept_through),
		cmocka_unit_test(its_reset_fails_if_the_missed_frames_cannot_be_read),
		cmocka_unit_test(the_port_may_stop_while_it_polls),
		cmocka_unit_test(stop_waits_for_a_burst_that_is_under_way),
		cmocka_unit_test(stop_waits_for_a_cleanup_too),
		cmocka_unit_test(it_sends_from_a_pool_of_its_own),
		cmocka_unit_test(it_maps_memory_that_both_processes_share),
		cmocka_unit_test(it_controls_its_queues_and_nothing_else),
		cmocka_unit_test(it_follows_a_device_that_either_process_plugs_again),
		cmocka_unit_test(the_reply_to_an_earlier_request_is_not_believed),
		cmocka_unit_test(a_request_that_its_sender_has_given_up_is_not_served),
		cmocka_unit_test(a_close_that_it_hears_of_too_late_spares_its_other_port),
		cmocka_unit_test(the_primary_goes_on_when_it_is_killed))
