/* SPDX-License-Identifier: BSD-3-Clause */
/* Faults in a secondary's queues, and processes that die. Functions named peer_* run there. */

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_malloc.h>
#include <rte_memzone.h>

#include "drivers/net/mp/mp.h"
#include "test/driver/control/outside.h"
#include "test/driver/control/peer.h"

#define BURST 8
#define LENGTH 100
/* More than the heap has to spare, so that EAL must map pages. */
#define FRESH_BYTES (16 << 20)

static struct test_port port;
static struct test_frame frame;

static void peer_find_port(void)
{
	struct rte_eth_rxq_info queue;

	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), 0);
	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &queue), 0);
	port.pool = queue.mp;
	test_frame_build(&(struct test_spec){ .length = LENGTH }, &frame);
}

static void open_both(void)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(test_device_probe(1, ""), 0);
	test_frame_build(&(struct test_spec){ .length = LENGTH }, &frame);
	test_peer_start();
	test_peer_run(peer_find_port);
}

static void peer_forward(void)
{
	struct rte_mbuf *packets[2 * BURST];
	uint16_t count = rte_eth_rx_burst(port.id, 0, packets, RTE_DIM(packets));

	assert_int_equal(rte_eth_tx_burst(port.id, 0, packets, count), count);
}

/* Returns how many of a burst have left again. */
static unsigned int forward_in_peer(void)
{
	static struct test_frame sent;
	unsigned int count = 0;

	for (int i = 0; i < BURST; i++)
		test_inject(&port, &frame);
	test_step();
	test_peer_run(peer_forward);
	test_step();
	for (; test_collect(&port, &sent); count++)
		assert_memory_equal(sent.bytes, frame.bytes, LENGTH);
	return count;
}

TEST(a_secondarys_queues_recover_by_themselves)
{
	open_both();
	for (unsigned int round = 1; round <= 3; round++) {
		assert_int_equal(mlxk_sim_fault("rx", 3), 0);
		assert_int_equal(forward_in_peer(), 2);
		assert_int_equal(mlxk_sim_fault("tx", 1), 0);
		assert_int_equal(forward_in_peer(), 0);
		assert_int_equal(forward_in_peer(), BURST);
		assert_int_equal(test_stats(&port).ierrors, round);
		assert_int_equal(test_stats(&port).oerrors, round * BURST);
	}
	test_peer_finish();
	test_port_close(&port);
}

static uint16_t send_one(struct rte_mbuf *packet)
{
	uint16_t sent = rte_eth_tx_burst(port.id, 0, &packet, 1);

	if (!sent)
		rte_pktmbuf_free(packet);
	return sent;
}

static void peer_find_it_dead(void)
{
	struct rte_mbuf *packet;

	WAIT_UNTIL(rte_eth_dev_is_removed(port.id));
	assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 0);
	assert_int_equal(send_one(test_mbuf_of(port.pool, frame.bytes, LENGTH, 0)), 0);
}

TEST(a_secondarys_bursts_return_0_after_a_fatal_error)
{
	open_both();
	assert_int_equal(forward_in_peer(), BURST);
	assert_int_equal(mlxk_sim_cause(port.wire, "fatal"), 0);
	test_peer_run(peer_find_it_dead);
	test_port_close(&port);
	test_peer_finish();
}

static void take_over(const char *service, rte_mp_t handler)
{
	rte_mp_action_unregister(service);
	assert_int_equal(rte_mp_action_register(service, handler), 0);
}

static unsigned int requests;

static int leave_unanswered(const struct rte_mp_msg *message __rte_unused,
			    const void *peer __rte_unused)
{
	__atomic_add_fetch(&requests, 1, __ATOMIC_RELEASE);
	return 0;
}

static int die(const struct rte_mp_msg *message __rte_unused, const void *peer __rte_unused)
{
	return raise(SIGKILL);
}

/* Its count never falls to 0, so no process needs a function to call then. */
static struct rte_mbuf *on_a_new_page(void)
{
	struct rte_mbuf_ext_shared_info *shared = rte_zmalloc(NULL, FRESH_BYTES, 0);
	uint8_t *data = RTE_PTR_ADD(shared, FRESH_BYTES / 2);
	struct rte_mbuf *packet = rte_pktmbuf_alloc(port.pool);

	assert_true(shared && packet);
	rte_mbuf_ext_refcnt_set(shared, 2);
	rte_pktmbuf_attach_extbuf(packet, data, 0, LENGTH, shared);
	memcpy(rte_pktmbuf_append(packet, LENGTH), frame.bytes, LENGTH);
	return packet;
}

static void peer_send_from_the_heap(void)
{
	assert_int_equal(send_one(on_a_new_page()), 1);
}

static void *send_aside(void *packet)
{
	send_one(packet);
	return NULL;
}

static void peer_begin_to_send_from_the_heap(void)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, send_aside, on_a_new_page()), 0);
}

TEST(a_secondary_dies_while_its_memory_is_being_registered)
{
	void *block;

	open_both();
	test_peer_run(peer_send_from_the_heap);
	test_step();
	test_assert_sent(&port, frame.bytes, LENGTH);
	take_over("mlxk_memory", leave_unanswered);
	test_peer_run(peer_begin_to_send_from_the_heap);
	WAIT_UNTIL(test_load(&requests));
	test_peer_kill();
	rte_mp_action_unregister("mlxk_memory");
	block = rte_malloc(NULL, FRESH_BYTES, 0);
	assert_non_null(block);
	rte_free(block);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_port_start(&port);
	test_forward(&port, NULL, LENGTH);
	test_device_remove(port.wire);
	/* It took the packet in its hands with it. */
	assert_int_equal(rte_mempool_in_use_count(port.pool), 1);
	rte_mempool_free(port.pool);
}

/* Runs inside the burst that finds its packet sent. */
static void suspend(void *buffer __rte_unused, void *unused __rte_unused)
{
	raise(SIGSTOP);
}

static void *send_until_suspended(void *unused __rte_unused)
{
	static struct rte_mbuf_ext_shared_info shared = { .free_cb = suspend, .refcnt = 1 };
	struct rte_mbuf *packet = rte_pktmbuf_alloc(port.pool);

	rte_pktmbuf_attach_extbuf(packet, rte_memzone_lookup("buffer")->addr, 0, LENGTH, &shared);
	memcpy(rte_pktmbuf_append(packet, LENGTH), frame.bytes, LENGTH);
	send_one(packet);
	while (!rte_eth_tx_done_cleanup(port.id, 0, 0))
		rte_delay_us_sleep(1000);
	return NULL;
}

static pthread_t sender;

static void peer_begin_a_burst(void)
{
	assert_int_equal(pthread_create(&sender, NULL, send_until_suspended, NULL), 0);
}

static void peer_end_the_burst(void)
{
	assert_int_equal(pthread_join(sender, NULL), 0);
}

TEST(a_stop_is_refused_while_a_secondary_is_suspended_in_a_burst)
{
	const struct rte_memzone *zone = rte_memzone_reserve("buffer", LENGTH, SOCKET_ID_ANY, 0);

	assert_non_null(zone);
	open_both();
	test_peer_run(peer_begin_a_burst);
	WAIT_UNTIL((test_step(), test_peer_is_suspended()));
	test_assert_sent(&port, frame.bytes, LENGTH);
	test_log_begin();
	assert_int_equal(rte_eth_dev_stop(port.id), -EBUSY);
	test_assert_logged("a secondary process has been inside a burst");
	test_peer_resume();
	test_peer_run(peer_end_the_burst);
	assert_int_equal(forward_in_peer(), BURST);
	test_forward(&port, NULL, LENGTH);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_peer_finish();
	test_port_close(&port);
	rte_memzone_free(zone);
}

static void peer_fail_to_attach(void)
{
	struct mlxk_mp_request request = {
		MLXK_MP_ATTACH, .end = RTE_MAX_ETHPORTS,
		.adapter = mlxk_port_of(&rte_eth_devices[port.id])->adapter_name
	};

	assert_int_equal(mlxk_mp_ask(&request, NULL), -EMFILE);
}

static void peer_restart_its_queue(void)
{
	assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
}

TEST(a_primary_without_descriptors_refuses_an_attach_and_serves_on)
{
	open_both();
	for (unsigned int spare = 0; spare < 2; spare++) {
		test_use_up_descriptors(spare);
		test_peer_run(peer_fail_to_attach);
		test_free_descriptors();
	}
	test_peer_run(peer_restart_its_queue);
	assert_int_equal(forward_in_peer(), BURST);
	test_peer_finish();
	test_port_close(&port);
}

static void peer_fork(void)
{
	pid_t child = fork();

	if (!child)
		_exit((int)sleep(60));
	assert_true(child > 0);
	*(pid_t *)rte_memzone_lookup("child")->addr = child;
}

TEST(the_child_of_a_killed_secondary_delays_no_close)
{
	const struct rte_memzone *zone =
		rte_memzone_reserve("child", sizeof(pid_t), SOCKET_ID_ANY, 0);
	struct pollfd child = { .events = POLLIN };
	bool waited;

	assert_non_null(zone);
	open_both();
	test_peer_run(peer_fork);
	child.fd = pidfd_open(*(pid_t *)zone->addr, 0);
	test_peer_kill();
	test_log_begin();
	assert_int_equal(rte_eth_dev_close(1), 0);
	waited = strstr(test_log_end(), "a secondary process");
	/* EAL's own hot plug would wait for the child, which has the secondary's socket. */
	assert_int_equal(pidfd_send_signal(child.fd, SIGKILL, NULL, 0), 0);
	assert_int_equal(poll(&child, 1, -1), 1);
	close(child.fd);
	assert_false(waited);
	test_port_close(&port);
	rte_memzone_free(zone);
}

MLXK_TEST_SUITE(process_failure_autotest,
		cmocka_unit_test(a_primary_without_descriptors_refuses_an_attach_and_serves_on),
		cmocka_unit_test(the_child_of_a_killed_secondary_delays_no_close),
		cmocka_unit_test(a_secondarys_queues_recover_by_themselves),
		cmocka_unit_test(a_secondarys_bursts_return_0_after_a_fatal_error),
		cmocka_unit_test(a_secondary_dies_while_its_memory_is_being_registered),
		cmocka_unit_test(a_stop_is_refused_while_a_secondary_is_suspended_in_a_burst))

static void peer_outlive_the_primary(void)
{
	assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), -ECONNABORTED);
	for (int i = 0; i < 100; i++)
		assert_int_equal(send_one(test_mbuf_of(port.pool, frame.bytes, LENGTH, 0)), 1);
	assert_int_equal(test_stats(&port).oerrors, 100);
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	fputs("the secondary has closed its port\n", stderr);
	_exit(0);
}

/* For test_faults.py. It dies with a request in hand, and the MR table half written. */
TEST(the_primary_dies)
{
	open_both();
	mlxk_port_of(&rte_eth_devices[port.id])->mr_table->version++;
	take_over(MLXK_MP_SERVICE, die);
	test_peer_run(peer_outlive_the_primary);
}

MLXK_TEST_SUITE(doomed_primary, cmocka_unit_test(the_primary_dies))
