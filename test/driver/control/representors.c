/* SPDX-License-Identifier: BSD-3-Clause */
/* The ports of an e-switch, of a bond and of a subfunction. The peer is a secondary. */

#include <net/if.h>

#include <ethdev_driver.h>
#include <rte_dev.h>
#include <rte_malloc.h>

#include "test/driver/control/outside.h"
#include "test/driver/control/peer.h"

/* The adapter numbers its functions after the two physical ports. */
#define FIRST_VF 2
#define SF 5
#define SUBFUNCTION "mlx5_core.sf.5"
#define MANY 30
/* What doc/ethernet.md promises for a representor with 256 descriptors each way. */
#define REPRESENTOR_KIB 200
#define REPRESENTOR_LIBC_KIB 100

static struct test_port uplink, vfs[MANY];
static struct rte_mempool *pool;
static struct test_frame frame;

static int probe(const char *args)
{
	return rte_eal_hotplug_add("pci", test_device_address(0), args);
}

static uint16_t id_of(const char *suffix)
{
	char name[2 * RTE_ETH_NAME_MAX_LEN];
	uint16_t id;

	snprintf(name, sizeof(name), "%s%s", test_device_address(0), suffix);
	return rte_eth_dev_get_port_by_name(name, &id) ? RTE_MAX_ETHPORTS : id;
}

static void find(struct test_port *port, const char *suffix, unsigned int wire)
{
	*port = (struct test_port){ .id = id_of(suffix), .wire = wire, .pool = pool };
	assert_int_equal(rte_eth_dev_info_get(port->id, &port->info), 0);
	assert_string_equal(port->info.driver_name, "mlxk_pci");
	assert_int_equal(mlxk_sim_route(wire, MLXK_SIM_COLLECT), 0);
}

static void find_vf(unsigned int number)
{
	char suffix[32];

	snprintf(suffix, sizeof(suffix), "_representor_vf%u", number);
	find(&vfs[number], suffix, FIRST_VF + number);
}

static void start(struct test_port *port)
{
	test_configure_with_events(port);
	test_port_start(port);
}

static void begin(const char *args, unsigned int mbufs)
{
	test_park();
	pool = test_pool_create(mbufs, RTE_MBUF_DEFAULT_BUF_SIZE);
	assert_int_equal(test_device_probe(0, args), 0);
}

static void start_switch(const char *args, unsigned int count)
{
	begin(args, 2048);
	find(&uplink, "", 0);
	start(&uplink);
	for (unsigned int i = 0; i < count; i++) {
		find_vf(i);
		start(&vfs[i]);
	}
}

static void close_port(const struct test_port *port)
{
	assert_int_equal(rte_eth_dev_stop(port->id), 0);
	assert_int_equal(rte_eth_dev_close(port->id), 0);
}

static unsigned int count_ports(void)
{
	unsigned int count = 0;

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		count += rte_eth_dev_is_valid_port(id) &&
			 strstr(rte_eth_devices[id].data->name, test_device_address(0));
	return count;
}

/* The removal has to stop and close whatever still runs. */
static void finish(void)
{
	test_device_remove(0);
	assert_int_equal(count_ports(), 0);
	assert_int_equal(test_objects(NULL), 0);
	test_pool_free(pool);
}

/* As Open vSwitch finds a port. */
static uint16_t match(const char *representor)
{
	struct rte_dev_iterator iterator;
	char text[64];
	uint16_t id;

	snprintf(text, sizeof(text), "%s,representor=%s", test_device_address(0), representor);
	assert_int_equal(rte_eth_iterator_init(&iterator, text), 0);
	id = rte_eth_iterator_next(&iterator);
	rte_eth_iterator_cleanup(&iterator);
	return id;
}

static uint64_t xstat(const struct test_port *port, const char *name)
{
	uint64_t id, value;

	assert_int_equal(rte_eth_xstats_get_id_by_name(port->id, name, &id), 0);
	assert_int_equal(rte_eth_xstats_get_by_id(port->id, &id, &value, 1), 1);
	return value;
}

static struct rte_eth_link link_of(const struct test_port *port)
{
	struct rte_eth_link link;

	assert_int_equal(rte_eth_link_get_nowait(port->id, &link), 0);
	return link;
}

TEST(ports_come_and_go_while_others_forward)
{
	struct test_port sf;

	start_switch("representor=vf0", 1);
	assert_int_equal(probe("representor=[1,2,9]"), 0);
	assert_int_equal(probe("representor=sf0"), 0);
	assert_int_equal(count_ports(), 5);
	find_vf(1);
	find(&sf, "_representor_sf0", SF);
	assert_int_equal(match("vf1"), vfs[1].id);
	assert_int_equal(match("sf0"), sf.id);
	assert_int_equal(sf.info.switch_info.domain_id, uplink.info.switch_info.domain_id);
	assert_true(*sf.info.dev_flags & RTE_ETH_DEV_REPRESENTOR);
	assert_false(*uplink.info.dev_flags & RTE_ETH_DEV_REPRESENTOR);
	start(&vfs[1]);
	start(&sf);
	test_forward(&vfs[0], NULL, 60);
	test_forward(&vfs[1], NULL, 61);
	test_forward(&sf, NULL, 62);

	close_port(&vfs[0]);
	test_forward(&uplink, NULL, 63);
	close_port(&uplink);
	test_forward(&vfs[1], NULL, 64);
	/* The uplink comes back under another id. */
	assert_int_equal(test_device_probe(1, ""), 0);
	assert_int_equal(probe("representor=vf0"), 0);
	find(&uplink, "", 0);
	find_vf(0);
	assert_int_equal(match("vf1"), vfs[1].id);
	start(&uplink);
	start(&vfs[0]);
	test_forward(&uplink, NULL, 65);
	test_forward(&vfs[0], NULL, 66);
	test_forward(&sf, NULL, 67);
	assert_int_equal(test_stats(&sf).ipackets, 2);
	test_device_remove(1);
	finish();
}

TEST(a_later_probe_that_fails_changes_nothing)
{
	static const char *const refused[][2] = {
		{ "representor=vf1,dv_esw_en=0", "as in its first probe" },
		{ "representor=vf1,fdb_def_rule_en=0", "as in its first probe" },
		{ "representor=vfx", "write it as vf[0-1]" },
		{ "representor=pf0", "names no vf or sf" },
	};

	start_switch("representor=vf0", 1);
	for (size_t i = 0; i < RTE_DIM(refused); i++) {
		test_log_begin();
		assert_int_not_equal(probe(refused[i][0]), 0);
		test_assert_logged(refused[i][1]);
	}
	test_log_begin();
	assert_int_equal(probe("representor=sf7"), 0);
	test_assert_logged("no such representor");
	assert_int_equal(count_ports(), 2);
	test_forward(&vfs[0], NULL, 60);
	finish();
}

TEST(a_representor_has_the_bursts_of_any_port_and_its_own_interface)
{
	struct rte_eth_burst_mode own, uplinks;
	static unsigned int events;

	start_switch("representor=vf[0-1]", 2);
	assert_int_equal(rte_eth_rx_burst_mode_get(vfs[0].id, 0, &own), 0);
	assert_int_equal(rte_eth_rx_burst_mode_get(uplink.id, 0, &uplinks), 0);
	assert_string_equal(own.info, uplinks.info);
	assert_int_equal(rte_eth_tx_burst_mode_get(vfs[0].id, 0, &own), 0);
	assert_int_equal(rte_eth_tx_burst_mode_get(uplink.id, 0, &uplinks), 0);
	assert_string_equal(own.info, uplinks.info);
	assert_int_equal(vfs[1].info.if_index, if_nametoindex("enp8s0f0r1"));

	test_forward(&vfs[1], NULL, 100);
	assert_int_equal(xstat(&vfs[1], "rx_vport_packets"), 1);
	assert_int_equal(xstat(&vfs[1], "tx_vport_packets"), 1);
	assert_int_equal(xstat(&vfs[0], "rx_vport_packets"), 0);

	assert_int_equal(rte_eth_dev_set_mtu(vfs[1].id, 1400), 0);
	assert_true(test_shell(0, "ip link show ${IF}r1 | grep -q 'mtu 1400'"));
	assert_true(test_shell(0, "ip link show $IF | grep -q 'mtu 1500'"));

	test_count_events(&vfs[1], RTE_ETH_EVENT_INTR_LSC, &events);
	assert_true(test_shell(0, "ip link set ${IF}r1 down"));
	WAIT_UNTIL(test_load(&events));
	assert_int_equal(link_of(&vfs[1]).link_status, RTE_ETH_LINK_DOWN);
	assert_int_equal(link_of(&vfs[0]).link_speed, RTE_ETH_SPEED_NUM_100G);
	assert_int_equal(rte_eth_dev_set_link_up(vfs[1].id), 0);
	test_forward(&vfs[1], NULL, 100);
	test_stop_counting(&vfs[1], RTE_ETH_EVENT_INTR_LSC);
	finish();
}

TEST(only_setting_an_address_changes_that_of_the_vf)
{
	struct rte_ether_addr address = { { 2, 0, 0, 0, 0, 0x55 } };

	begin("representor=vf0", 1024);
	find_vf(0);
	assert_int_equal(rte_eth_dev_default_mac_addr_set(vfs[0].id, &address), 0);
	assert_true(test_shell(0, "ip link show ${IF}v0 | grep -q 02:00:00:00:00:55"));
	finish();
	start_switch("representor=vf0", 1);
	assert_true(test_shell(0, "ip link show ${IF}v0 | grep -q 02:00:00:00:00:55"));
	finish();
}

static void peer_forward(const char *suffix)
{
	struct rte_mbuf *packets[4];

	assert_int_equal(rte_eth_rx_burst(id_of(suffix), 0, packets, RTE_DIM(packets)), 1);
	assert_int_equal(rte_eth_tx_burst(id_of(suffix), 0, packets, 1), 1);
}

static void peer_forward_on_both(void)
{
	uint16_t id;

	assert_int_equal(count_ports(), 3);
	assert_int_equal(match("vf1"), id_of("_representor_vf1"));
	assert_int_equal(rte_eth_dev_get_port_by_name(SUBFUNCTION, &id), 0);
	peer_forward("_representor_vf0");
	peer_forward("_representor_vf1");
}

static void peer_find_one_closed_and_probe_it(void)
{
	assert_int_equal(id_of("_representor_vf0"), RTE_MAX_ETHPORTS);
	assert_int_equal(count_ports(), 2);
	assert_int_equal(probe("representor=vf0"), 0);
}

static void peer_find_none(void)
{
	assert_int_equal(count_ports(), 0);
}

static void forward_in_peer(void)
{
	test_frame_build(&(struct test_spec){ 0 }, &frame);
	test_inject(&vfs[0], &frame);
	test_inject(&vfs[1], &frame);
	test_step();
	test_peer_run(peer_forward_on_both);
	test_step();
	test_assert_sent(&vfs[0], frame.bytes, frame.length);
	test_assert_sent(&vfs[1], frame.bytes, frame.length);
}

TEST(a_secondary_follows_each_representor)
{
	start_switch("representor=vf0", 1);
	assert_int_equal(test_device_probe(1, ""), 0);
	test_peer_start();
	assert_int_equal(probe("representor=vf1"), 0);
	find_vf(1);
	start(&vfs[1]);
	forward_in_peer();
	close_port(&vfs[0]);
	test_peer_run(peer_find_one_closed_and_probe_it);
	find_vf(0);
	start(&vfs[0]);
	forward_in_peer();
	finish();
	test_peer_run(peer_find_none);
	test_peer_finish();
}

static void pass(const struct test_port *from, const struct test_port *to)
{
	struct rte_mbuf *packet = test_mbuf_of(pool, frame.bytes, frame.length, 0);

	test_send(from, 0, &packet, 1);
	assert_int_equal(test_receive(to, 0, &packet, 1), 1);
	test_assert_mbuf(packet, frame.bytes, frame.length);
	rte_pktmbuf_free(packet);
}

/* EAL's cleanup removes no auxiliary device, so this test comes last and does. */
TEST(a_subfunction_talks_to_its_representor_and_is_probed_again)
{
	struct test_port representor, sf;

	start_switch("representor=sf0", 0);
	find(&representor, "_representor_sf0", SF);
	assert_int_equal(mlxk_sim_route(SF, MLXK_SIM_WIRE), 0);
	start(&representor);
	test_frame_build(&(struct test_spec){ 0 }, &frame);
	for (int round = 0; round < 2; round++) {
		if (round)
			assert_int_equal(rte_dev_probe("auxiliary:" SUBFUNCTION), 0);
		sf = (struct test_port){ .wire = SF, .pool = pool };
		assert_int_equal(rte_eth_dev_get_port_by_name(SUBFUNCTION, &sf.id), 0);
		assert_int_equal(rte_eth_dev_info_get(sf.id, &sf.info), 0);
		assert_string_equal(sf.info.driver_name, "mlxk_auxiliary");
		assert_int_equal(rte_eth_dev_socket_id(sf.id), 0);
		start(&sf);
		pass(&representor, &sf);
		pass(&sf, &representor);
		assert_int_equal(rte_dev_remove(sf.info.device), 0);
		assert_int_equal(mlxk_sim_objects(SF, NULL, NULL, 0), 0);
	}
	finish();
}

MLXK_TEST_SUITE(representor_autotest, cmocka_unit_test(ports_come_and_go_while_others_forward),
		cmocka_unit_test(a_later_probe_that_fails_changes_nothing),
		cmocka_unit_test(a_representor_has_the_bursts_of_any_port_and_its_own_interface),
		cmocka_unit_test(only_setting_an_address_changes_that_of_the_vf),
		cmocka_unit_test(a_secondary_follows_each_representor),
		cmocka_unit_test(a_subfunction_talks_to_its_representor_and_is_probed_again))

static void remove_after(const char *event)
{
	struct test_port *ports[] = { &uplink, &vfs[0], &vfs[1] };
	static unsigned int events[RTE_DIM(ports)];

	start_switch("representor=vf[0-1]", 2);
	for (size_t i = 0; i < RTE_DIM(ports); i++) {
		test_count_events(ports[i], RTE_ETH_EVENT_INTR_RMV, &events[i]);
		test_forward(ports[i], NULL, 60);
	}
	assert_int_equal(mlxk_sim_cause(0, event), 0);
	for (size_t i = 0; i < RTE_DIM(ports); i++) {
		WAIT_UNTIL(test_load(&events[i]));
		assert_int_equal(rte_eth_dev_is_removed(ports[i]->id), 1);
	}
	test_settle();
	for (size_t i = 0; i < RTE_DIM(ports); i++) {
		assert_int_equal(events[i], 1);
		test_stop_counting(ports[i], RTE_ETH_EVENT_INTR_RMV);
	}
	test_log_begin();
	assert_int_not_equal(probe("representor=vf2"), 0);
	test_assert_logged("remove it before a probe");
	finish();
}

TEST(each_port_hears_of_a_failure_and_all_close)
{
	remove_after("fatal");
}

TEST(each_port_hears_of_a_removal_and_all_close)
{
	remove_after("remove");
}

MLXK_TEST_SUITE(representor_removal_autotest,
		cmocka_unit_test(each_port_hears_of_a_failure_and_all_close),
		cmocka_unit_test(each_port_hears_of_a_removal_and_all_close))

static size_t heap_bytes(void)
{
	struct rte_malloc_socket_stats heap;

	assert_int_equal(rte_malloc_get_socket_stats((int)rte_socket_id(), &heap), 0);
	return heap.heap_allocsz_bytes;
}

static uint64_t commands_since(uint64_t before)
{
	return test_adapter_counter(&uplink, "commands") - before;
}

/* Commands are what takes time on a card. The first representor may also make shared tables. */
TEST(the_thirtieth_representor_costs_what_the_second_does)
{
	uint64_t starts[MANY], stops[MANY];
	size_t bytes, libc_bytes;

	begin("", (MANY + 2) * 256);
	find(&uplink, "", 0);
	start(&uplink);
	bytes = heap_bytes();
	libc_bytes = test_libc_bytes();
	for (unsigned int i = 0; i < MANY; i++) {
		const uint64_t before = commands_since(0);
		char args[32];

		snprintf(args, sizeof(args), "representor=vf%u", i);
		assert_int_equal(probe(args), 0);
		find_vf(i);
		start(&vfs[i]);
		starts[i] = commands_since(before);
	}
	assert_in_range((heap_bytes() - bytes) / MANY >> 10, REPRESENTOR_KIB * 9 / 10,
			REPRESENTOR_KIB);
	assert_in_range((test_libc_bytes() - libc_bytes) / MANY >> 10, 0, REPRESENTOR_LIBC_KIB - 1);
	for (unsigned int i = 0; i < MANY; i++)
		test_forward(&vfs[i], NULL, 60 + i);
	for (unsigned int i = 0; i < MANY; i++) {
		const uint64_t before = commands_since(0);

		close_port(&vfs[i]);
		stops[i] = commands_since(before);
	}
	for (unsigned int i = 2; i < MANY; i++) {
		assert_int_equal(starts[i], starts[1]);
		assert_int_equal(stops[i], stops[1]);
	}
	finish();
}

TEST(a_probe_of_more_ports_than_dpdk_has_adds_none)
{
	if (RTE_MAX_ETHPORTS > MANY + 2)
		skip();
	start_switch("representor=vf0", 1);
	assert_int_equal(test_device_probe(1, ""), 0);
	assert_int_not_equal(probe("representor=vf[0-30]"), 0);
	assert_int_equal(count_ports(), 2);
	test_forward(&vfs[0], NULL, 60);
	test_device_remove(1);
	finish();
}

MLXK_TEST_SUITE(representor_limits,
		cmocka_unit_test(the_thirtieth_representor_costs_what_the_second_does),
		cmocka_unit_test(a_probe_of_more_ports_than_dpdk_has_adds_none))

TEST(a_bond_has_the_link_mtu_and_counters_of_both_members)
{
	static unsigned int events;
	struct test_port second;

	begin("", 1024);
	find(&uplink, "_mlx5_bond_0", 0);
	find(&second, "_mlx5_bond_0", 1);
	start(&uplink);
	assert_int_equal(uplink.info.if_index, if_nametoindex("bond0"));
	assert_int_equal(link_of(&uplink).link_speed, RTE_ETH_SPEED_NUM_200G);
	assert_int_equal(rte_eth_dev_set_mtu(uplink.id, 1400), 0);
	assert_true(test_shell(1, "ip link show $IF | grep -q 'mtu 1400'"));

	test_count_events(&uplink, RTE_ETH_EVENT_INTR_LSC, &events);
	assert_int_equal(mlxk_sim_cause(0, "link_down"), 0);
	WAIT_UNTIL(test_load(&events) == 1);
	assert_int_equal(link_of(&uplink).link_speed, RTE_ETH_SPEED_NUM_100G);
	test_forward(&second, NULL, 60);
	assert_int_equal(mlxk_sim_cause(1, "link_down"), 0);
	WAIT_UNTIL(test_load(&events) == 2);
	assert_int_equal(link_of(&uplink).link_status, RTE_ETH_LINK_DOWN);
	assert_int_equal(mlxk_sim_cause(0, "link_up"), 0);
	WAIT_UNTIL(test_load(&events) == 3);
	test_forward(&uplink, NULL, 60);
	assert_int_equal(xstat(&uplink, "rx_phy_packets"), 2);
	assert_int_equal(xstat(&uplink, "tx_phy_packets"), 2);
	test_stop_counting(&uplink, RTE_ETH_EVENT_INTR_LSC);
	finish();
}

MLXK_TEST_SUITE(bond_autotest,
		cmocka_unit_test(a_bond_has_the_link_mtu_and_counters_of_both_members))
