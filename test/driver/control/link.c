/* SPDX-License-Identifier: BSD-3-Clause */
/* The link, pause, the module, the firmware's version and the clock. */

#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include <rte_cycles.h>

#include "test/driver/control/outside.h"

static struct rte_eth_link link_of(const struct test_port *port)
{
	struct rte_eth_link link;

	assert_int_equal(rte_eth_link_get_nowait(port->id, &link), 0);
	return link;
}

static void assert_up(const struct test_port *port)
{
	struct rte_eth_link link = link_of(port);

	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
	assert_int_equal(link.link_speed, RTE_ETH_SPEED_NUM_100G);
	assert_int_equal(link.link_duplex, RTE_ETH_LINK_FULL_DUPLEX);
}

TEST(down_at_probe_up_before_start_then_one_event)
{
	static unsigned int events;
	struct test_port port;

	assert_true(test_shell(0, "ip link set $IF down carrier off"));
	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(link_of(&port).link_status, RTE_ETH_LINK_DOWN);
	test_configure_with_events(&port);
	test_count_events(&port, RTE_ETH_EVENT_INTR_LSC, &events);
	assert_true(test_shell(0, "ip link set $IF carrier on"));
	test_port_start(&port);
	assert_up(&port);

	/* The kernel announces the first change too, though it leaves the link alone. */
	assert_true(test_shell(0, "ip link set $IF mtu 1501 && ip link set $IF carrier off"));
	WAIT_UNTIL(test_load(&events));
	test_settle();
	assert_int_equal(events, 1);
	assert_int_equal(link_of(&port).link_status, RTE_ETH_LINK_DOWN);
	assert_int_equal(link_of(&port).link_speed, RTE_ETH_SPEED_NUM_UNKNOWN);

	assert_true(test_shell(0, "ip link set $IF carrier on"));
	WAIT_UNTIL(test_load(&events) == 2);
	assert_up(&port);
	test_stop_counting(&port, RTE_ETH_EVENT_INTR_LSC);
	test_port_close(&port);
}

TEST(setting_the_link_shows_at_once_and_at_both_ends)
{
	static unsigned int events[2];
	struct test_port ports[2];

	for (unsigned int i = 0; i < 2; i++) {
		test_port_probe(&ports[i], &(struct test_setup){ .device = i });
		test_configure_with_events(&ports[i]);
		test_port_start(&ports[i]);
		test_count_events(&ports[i], RTE_ETH_EVENT_INTR_LSC, &events[i]);
	}
	assert_int_equal(rte_eth_dev_set_link_down(ports[0].id), 0);
	assert_int_equal(link_of(&ports[0]).link_status, RTE_ETH_LINK_DOWN);
	WAIT_UNTIL(test_load(&events[0]) && test_load(&events[1]));
	assert_int_equal(link_of(&ports[1]).link_status, RTE_ETH_LINK_DOWN);
	assert_int_equal(rte_eth_dev_set_link_up(ports[0].id), 0);
	assert_up(&ports[0]);
	WAIT_UNTIL(test_load(&events[0]) >= 2 && test_load(&events[1]) >= 2);
	test_settle();
	for (unsigned int i = 0; i < 2; i++) {
		assert_int_equal(events[i], 2);
		test_forward(&ports[i], NULL, 60);
		test_stop_counting(&ports[i], RTE_ETH_EVENT_INTR_LSC);
		test_port_close(&ports[i]);
	}
}

TEST(without_interrupts_the_link_is_read_and_nothing_is_announced)
{
	static unsigned int events;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	test_count_events(&port, RTE_ETH_EVENT_INTR_LSC, &events);
	assert_true(test_shell(0, "ip link set $IF carrier off"));
	assert_int_equal(link_of(&port).link_status, RTE_ETH_LINK_DOWN);
	assert_true(test_shell(0, "ip link set $IF carrier on"));
	assert_up(&port);
	test_settle();
	assert_int_equal(events, 0);
	test_stop_counting(&port, RTE_ETH_EVENT_INTR_LSC);
	test_port_close(&port);
}

TEST(speeds_and_firmware)
{
	for (int stock = 0; stock <= 1; stock++) {
		struct test_port port;
		char version[16];

		test_port_open(&port, &(struct test_setup){ .stock = stock });
		assert_up(&port);
		assert_int_equal(rte_eth_dev_info_get(port.id, &port.info), 0);
		assert_int_equal(port.info.speed_capa,
				 RTE_ETH_LINK_SPEED_1G | RTE_ETH_LINK_SPEED_10G |
					 RTE_ETH_LINK_SPEED_25G | RTE_ETH_LINK_SPEED_40G |
					 RTE_ETH_LINK_SPEED_50G | RTE_ETH_LINK_SPEED_100G);
		assert_int_equal(rte_eth_dev_fw_version_get(port.id, NULL, 0),
				 sizeof("22.36.1010"));
		assert_int_equal(rte_eth_dev_fw_version_get(port.id, version, 10), 11);
		assert_int_equal(rte_eth_dev_fw_version_get(port.id, version, 11), 0);
		assert_string_equal(version, "22.36.1010");
		test_port_close(&port);
	}
}

static int configure_speeds(const struct test_port *port, uint32_t speeds)
{
	return rte_eth_dev_configure(port->id, 1, 1,
				     &(struct rte_eth_conf){ .link_speeds = speeds });
}

static void assert_speed(const struct test_port *port, uint32_t mbps, bool negotiated)
{
	assert_int_equal(link_of(port).link_speed, mbps);
	assert_int_equal(link_of(port).link_autoneg, negotiated);
}

/* As ethtool -s would, which takes a netlink that the model lacks. 0 negotiates every speed. */
static void force_from_outside(uint32_t mbps)
{
	union {
		struct ethtool_link_settings link;
		uint8_t room[sizeof(struct ethtool_link_settings) + 48];
	} settings;
	struct ifreq request = { .ifr_name = "enp8s0f0", .ifr_data = (void *)&settings };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	memset(&settings, 0xff, sizeof(settings));
	settings.link = (struct ethtool_link_settings){ .cmd = ETHTOOL_SLINKSETTINGS,
							.speed = mbps,
							.autoneg = !mbps,
							.link_mode_masks_nwords = 4 };
	assert_int_equal(ioctl(fd, SIOCETHTOOL, &request), 0);
	close(fd);
}

TEST(link_speeds_hold_until_they_are_dropped_or_the_port_closes)
{
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(configure_speeds(&port, RTE_ETH_LINK_SPEED_FIXED | RTE_ETH_LINK_SPEED_10G),
			 0);
	assert_speed(&port, 10000, false);
	assert_int_equal(configure_speeds(&port, RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_25G |
							 RTE_ETH_LINK_SPEED_200G),
			 0);
	assert_speed(&port, 25000, true);
	assert_int_equal(configure_speeds(&port, 0), 0);
	assert_speed(&port, 100000, true);

	/* The administrator's speed comes back, though the link was down and did not tell it. */
	force_from_outside(40000);
	assert_true(test_shell(0, "ip link set $IF carrier off"));
	assert_int_equal(configure_speeds(&port, RTE_ETH_LINK_SPEED_50G), 0);
	assert_true(test_shell(0, "ip link set $IF carrier on"));
	assert_speed(&port, 50000, true);
	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(configure_speeds(&port, 0), 0);
	assert_speed(&port, 40000, false);
	force_from_outside(0);
	assert_up(&port);
	test_port_close(&port);
}

TEST(speeds_that_the_link_cannot_have_are_refused)
{
	static const uint32_t wrong[] = {
		RTE_ETH_LINK_SPEED_FIXED,
		RTE_ETH_LINK_SPEED_FIXED | RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_25G,
		RTE_ETH_LINK_SPEED_FIXED | RTE_ETH_LINK_SPEED_200G,
		RTE_ETH_LINK_SPEED_100M_HD,
	};
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	for (size_t i = 0; i < RTE_DIM(wrong); i++) {
		test_log_begin();
		assert_int_equal(configure_speeds(&port, wrong[i]), -EINVAL);
		test_assert_logged("link_speeds 0x");
		assert_speed(&port, 100000, true);
	}
	test_port_close(&port);
}

/* Runs as a virtual function, and without CAP_NET_ADMIN. */
TEST(a_link_that_is_not_ours_takes_only_the_speeds_that_it_has)
{
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_int_equal(configure_speeds(&port, port.info.speed_capa), 0);
	test_log_begin();
	assert_true(configure_speeds(&port, RTE_ETH_LINK_SPEED_10G) < 0);
	test_assert_logged("cannot set link_speeds");
	assert_speed(&port, 100000, true);
	test_port_close(&port);
}

TEST(a_link_of_800g_can_be_slowed_and_comes_back)
{
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_speed(&port, 800000, true);
	assert_int_equal(
		rte_eth_speed_bitflag(800000, RTE_ETH_LINK_FULL_DUPLEX) & ~port.info.speed_capa, 0);
	assert_int_equal(configure_speeds(&port, RTE_ETH_LINK_SPEED_200G), 0);
	assert_speed(&port, 200000, true);
	assert_int_equal(configure_speeds(&port, 0), 0);
	assert_speed(&port, 800000, true);
	test_port_close(&port);
}

/* The shell is started first, and waits until the descriptors are used up. */
TEST(with_no_free_descriptor_the_link_is_read_changed_and_announced)
{
	static unsigned int events;
	struct rte_eth_xstat counters[128];
	struct rte_eth_fc_conf pause;
	struct test_port port;
	int results[4];
	FILE *shell;

	test_port_probe(&port, &(struct test_setup){ 0 });
	test_configure_with_events(&port);
	test_port_start(&port);
	test_count_events(&port, RTE_ETH_EVENT_INTR_LSC, &events);
	assert_true(test_shell(0, "ip link set $IF carrier off"));
	WAIT_UNTIL(test_load(&events) == 1);
	/* NOLINTNEXTLINE(cert-env33-c) */
	shell = popen("PATH=$PATH:/sbin; read go && ip link set enp8s0f0 carrier on", "w");
	assert_non_null(shell);
	test_use_up_descriptors(0);
	fputs("go\n", shell);
	fflush(shell);
	WAIT_UNTIL(test_load(&events) == 2);
	results[0] = rte_eth_dev_flow_ctrl_get(port.id, &pause);
	results[1] = rte_eth_dev_set_mtu(port.id, 1400) ?: rte_eth_dev_set_mtu(port.id, 1500);
	results[2] = rte_eth_xstats_reset(port.id);
	results[3] = rte_eth_xstats_get(port.id, counters, RTE_DIM(counters)) < 0;
	test_settle();
	test_free_descriptors();
	assert_int_equal(pclose(shell), 0);
	assert_memory_equal(results, (int[4]){ 0 }, sizeof(results));
	assert_int_equal(events, 2);
	assert_up(&port);
	test_stop_counting(&port, RTE_ETH_EVENT_INTR_LSC);
	test_port_close(&port);
}

TEST(each_mode_of_pause_reaches_the_kernel)
{
	struct rte_eth_fc_conf conf;
	struct test_port port;

	for (enum rte_eth_fc_mode mode = RTE_ETH_FC_NONE; mode <= RTE_ETH_FC_FULL; mode++) {
		conf = (struct rte_eth_fc_conf){ .mode = mode };
		test_port_probe(&port, &(struct test_setup){ 0 });
		assert_int_equal(rte_eth_dev_flow_ctrl_set(port.id, &conf), 0);
		for (int stock = 0; stock <= 1; stock++) {
			test_port_probe(&port, &(struct test_setup){ .stock = stock });
			assert_int_equal(rte_eth_dev_flow_ctrl_get(port.id, &conf), 0);
			assert_int_equal(conf.mode, mode);
		}
	}
	test_port_probe(&port, &(struct test_setup){ 0 });
	conf.autoneg = 1;
	test_log_begin();
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port.id, &conf), -EINVAL);
	test_assert_logged("cannot be negotiated");
	conf = (struct rte_eth_fc_conf){ .mode = RTE_ETH_FC_FULL, .pause_time = 100 };
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port.id, &conf), -ENOTSUP);
	conf = (struct rte_eth_fc_conf){ .mode = RTE_ETH_FC_FULL, .mac_ctrl_frame_fwd = 1 };
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port.id, &conf), -ENOTSUP);
	test_port_close(&port);
}

TEST(the_module_is_read_within_its_bounds)
{
	char vendor[9] = "";
	struct rte_dev_eeprom_info part = { .data = vendor, .offset = 148, .length = 8 };
	struct rte_eth_dev_module_info module;
	struct test_port port;

	for (int stock = 1; stock >= 0; stock--) {
		memset(vendor, 0, sizeof(vendor));
		test_port_probe(&port, &(struct test_setup){ .stock = stock });
		assert_int_equal(rte_eth_dev_get_module_info(port.id, &module), 0);
		assert_int_equal(module.type, RTE_ETH_MODULE_SFF_8636);
		assert_int_equal(module.eeprom_len, RTE_ETH_MODULE_SFF_8636_MAX_LEN);
		assert_int_equal(rte_eth_dev_get_module_eeprom(port.id, &part), 0);
		assert_string_equal(vendor, "mlxk-sim");
	}
	part.offset = module.eeprom_len - 7;
	test_log_begin();
	assert_int_equal(rte_eth_dev_get_module_eeprom(port.id, &part), -EINVAL);
	test_assert_logged("640 bytes");
	part.offset = UINT32_MAX;
	assert_int_equal(rte_eth_dev_get_module_eeprom(port.id, &part), -EINVAL);
	test_port_close(&port);
}

static uint64_t clock_of(const struct test_port *port)
{
	uint64_t ticks = 0;

	assert_int_equal(rte_eth_read_clock(port->id, &ticks), 0);
	return ticks;
}

TEST(a_timestamp_lies_between_two_readings_of_the_clock)
{
	static struct test_frame frame;
	struct rte_mbuf *packet;
	struct test_port port;
	uint64_t before, stamp;
	int offset;

	test_port_open(&port, &(struct test_setup){ .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP });
	assert_int_equal(rte_mbuf_dyn_rx_timestamp_register(&offset, NULL), 0);
	test_frame_build(&(struct test_spec){ 0 }, &frame);
	before = clock_of(&port);
	packet = test_receive_one(&port, 0, &frame);
	stamp = *RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *);
	rte_pktmbuf_free(packet);
	assert_true(stamp - before <
		    RTE_BIT64(40)); /* Or it is another clock's, and never passed. */
	assert_int_equal(mlxk_sim_resume(), 0);
	WAIT_UNTIL(clock_of(&port) > stamp);
	assert_in_range(stamp, before, clock_of(&port));
	test_port_close(&port);
}

static uint64_t real_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * (uint64_t)NS_PER_S + now.tv_nsec;
}

static void check_real_time(bool stock)
{
	static struct test_frame frame;
	const uint64_t machine = real_time_ns();
	struct rte_mbuf *packet;
	struct test_port port;
	uint64_t before;
	int offset;

	test_port_open(&port, &(struct test_setup){ .stock = stock,
						    .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP });
	assert_int_equal(rte_mbuf_dyn_rx_timestamp_register(&offset, NULL), 0);
	test_frame_build(&(struct test_spec){ 0 }, &frame);
	assert_int_equal(mlxk_sim_advance(0), 0);
	before = clock_of(&port);
	/* The model's time is ahead of the machine's by the steps below, of earlier tests too. */
	assert_in_range(before, machine - NS_PER_S, real_time_ns() + UINT64_C(5) * NS_PER_S);
	for (uint64_t step = 1; step <= 5; step++) {
		assert_int_equal(mlxk_sim_advance(300000001), 0);
		packet = test_receive_one(&port, 0, &frame);
		assert_int_equal(*RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *),
				 before + step * 300000001);
		assert_int_equal(clock_of(&port), before + step * 300000001);
		rte_pktmbuf_free(packet);
	}
	test_port_close(&port);
}

TEST(stamps_and_the_clock_are_the_same_nanoseconds)
{
	check_real_time(false);
}

TEST(so_they_are_on_the_stock_driver)
{
	check_real_time(true);
}

MLXK_TEST_SUITE(real_time_autotest, cmocka_unit_test(stamps_and_the_clock_are_the_same_nanoseconds),
		cmocka_unit_test(so_they_are_on_the_stock_driver))
MLXK_TEST_SUITE(foreign_link_autotest,
		cmocka_unit_test(a_link_that_is_not_ours_takes_only_the_speeds_that_it_has))
MLXK_TEST_SUITE(fast_link_autotest, cmocka_unit_test(a_link_of_800g_can_be_slowed_and_comes_back))
MLXK_TEST_SUITE(link_autotest, cmocka_unit_test(down_at_probe_up_before_start_then_one_event),
		cmocka_unit_test(setting_the_link_shows_at_once_and_at_both_ends),
		cmocka_unit_test(without_interrupts_the_link_is_read_and_nothing_is_announced),
		cmocka_unit_test(speeds_and_firmware),
		cmocka_unit_test(link_speeds_hold_until_they_are_dropped_or_the_port_closes),
		cmocka_unit_test(speeds_that_the_link_cannot_have_are_refused),
		cmocka_unit_test(with_no_free_descriptor_the_link_is_read_changed_and_announced),
		cmocka_unit_test(each_mode_of_pause_reaches_the_kernel),
		cmocka_unit_test(the_module_is_read_within_its_bounds),
		cmocka_unit_test(a_timestamp_lies_between_two_readings_of_the_clock))
