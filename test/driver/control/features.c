/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Holds the tables of doc/features.md against what each driver advertises. A row
 * names flags, calls or limits in backquotes, and ends in a cell for each driver.
 */

#include <stdio.h>
#include <stdlib.h>

#include <ethdev_driver.h>

#include "test/support/compat.h"
#include "test/support/port.h"

#define MAX_FACTS 256
#define NAME_BYTES 64

struct fact {
	char name[NAME_BYTES];
	char value[16]; /* yes, no or a number. */
	bool documented;
};

static struct fact facts[MAX_FACTS];
static unsigned int fact_count;

static void note(const char *prefix, const char *name, const char *value)
{
	struct fact *fact = &facts[fact_count++];

	assert_in_range(fact_count, 1, MAX_FACTS);
	*fact = (struct fact){ 0 };
	snprintf(fact->name, sizeof(fact->name), "%s%s", prefix, name);
	snprintf(fact->value, sizeof(fact->value), "%s", value);
}

static void note_flags(const char *prefix, const char *(*name_of)(uint64_t), uint64_t offered)
{
	for (uint64_t flag = 1; flag; flag <<= 1)
		if (offered & flag || strcmp(name_of(flag), "UNKNOWN") != 0)
			note(prefix, name_of(flag), offered & flag ? "yes" : "no");
}

static void note_number(const char *name, unsigned int number)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", number);
	note("", name, text);
}

#define NOTE_CALL(call, present) note("rte_", #call, (present) ? "yes" : "no")
#define NOTE_LIMIT(field) note_number(#field, info->field)

static void note_calls(const struct rte_eth_dev *eth)
{
	const struct eth_dev_ops *ops = eth->dev_ops;

	NOTE_CALL(eth_dev_set_link_up, ops->dev_set_link_up);
	NOTE_CALL(eth_dev_flow_ctrl_set, ops->flow_ctrl_set);
	NOTE_CALL(eth_dev_set_mtu, ops->mtu_set);
	NOTE_CALL(eth_dev_fw_version_get, ops->fw_version_get);
	NOTE_CALL(eth_dev_get_module_eeprom, ops->get_module_eeprom);
	NOTE_CALL(eth_read_clock, ops->read_clock);
	NOTE_CALL(eth_dev_is_removed, ops->is_removed);
	NOTE_CALL(eth_stats_get, ops->stats_get);
	NOTE_CALL(eth_xstats_get, ops->xstats_get);
	NOTE_CALL(eth_promiscuous_enable, ops->promiscuous_enable);
	NOTE_CALL(eth_allmulticast_enable, ops->allmulticast_enable);
	NOTE_CALL(eth_dev_mac_addr_add, ops->mac_addr_add);
	NOTE_CALL(eth_dev_set_mc_addr_list, ops->set_mc_addr_list);
	NOTE_CALL(eth_dev_rss_hash_update, ops->rss_hash_update);
	NOTE_CALL(eth_dev_rss_reta_update, ops->reta_update);
	NOTE_CALL(flow_create, ops->flow_ops_get);
	NOTE_CALL(eth_dev_rx_queue_start, ops->rx_queue_start);
	NOTE_CALL(eth_dev_tx_queue_start, ops->tx_queue_start);
	NOTE_CALL(eth_dev_rx_intr_enable, ops->rx_queue_intr_enable);
	NOTE_CALL(eth_get_monitor_addr, ops->get_monitor_addr);
	NOTE_CALL(eth_rx_burst_mode_get, ops->rx_burst_mode_get);
	NOTE_CALL(eth_dev_get_supported_ptypes, ops->dev_supported_ptypes_get);
	NOTE_CALL(eth_rx_queue_count, eth->rx_queue_count);
	NOTE_CALL(eth_rx_descriptor_status, eth->rx_descriptor_status);
	NOTE_CALL(eth_tx_descriptor_status, eth->tx_descriptor_status);
	NOTE_CALL(eth_tx_prepare, eth->tx_pkt_prepare != MLXK_NO_TX_PREPARE);
	NOTE_CALL(eth_tx_done_cleanup, ops->tx_done_cleanup);
	NOTE_CALL(eth_rx_hairpin_queue_setup, ops->rx_hairpin_queue_setup);
	NOTE_CALL(eth_rx_avail_thresh_set, ops->rx_queue_avail_thresh_set);
	NOTE_CALL(eth_set_queue_rate_limit, ops->set_queue_rate_limit);
	NOTE_CALL(eth_representor_info_get, ops->representor_info_get);
	NOTE_CALL(eth_dev_udp_tunnel_port_add, ops->udp_tunnel_port_add);
	NOTE_CALL(mtr_create, ops->mtr_ops_get);
}

static void note_driver(const struct test_port *port)
{
	const struct rte_eth_dev_info *info = &port->info;

	fact_count = 0;
	note_flags("RX_", rte_eth_dev_rx_offload_name, info->rx_offload_capa);
	note_flags("TX_", rte_eth_dev_tx_offload_name, info->tx_offload_capa);
	note_flags("", rte_eth_dev_capability_name, info->dev_capa);
	note("", "INTR_LSC", *info->dev_flags & RTE_ETH_DEV_INTR_LSC ? "yes" : "no");
	note("", "INTR_RMV", *info->dev_flags & RTE_ETH_DEV_INTR_RMV ? "yes" : "no");
	note_calls(&rte_eth_devices[port->id]);
	NOTE_LIMIT(max_rx_queues);
	NOTE_LIMIT(max_tx_queues);
	NOTE_LIMIT(rx_desc_lim.nb_max);
	NOTE_LIMIT(tx_desc_lim.nb_max);
	NOTE_LIMIT(tx_desc_lim.nb_seg_max);
	NOTE_LIMIT(max_mtu);
	NOTE_LIMIT(max_mac_addrs);
	NOTE_LIMIT(hash_key_size);
	NOTE_LIMIT(reta_size);
}

static bool check_name(const char *name, const char *value)
{
	for (struct fact *fact = facts; fact < facts + fact_count; fact++) {
		if (strcmp(fact->name, name) != 0)
			continue;
		fact->documented = true;
		if (strcmp(fact->value, value) == 0)
			return true;
		print_error("%s is %s, not %s\n", name, fact->value, value);
		return false;
	}
	print_error("%s is nothing that a driver advertises\n", name);
	return false;
}

/* Lines that are no such row pass. */
static bool check_row(const char *line, bool stock)
{
	char names[512], values[2][16], name[NAME_BYTES];
	bool right = true;
	int used;

	if (sscanf(line, "|%*[^|]| %511[^|]| %15s | %15s |", names, values[0], values[1]) != 3)
		return true;
	for (const char *at = names; sscanf(at, "`%63[^`]`%*[, ]%n", name, &used) == 1; at += used)
		right &= check_name(name, values[stock]);
	return right;
}

static bool check_page(const char *name, bool stock)
{
	const char *folder = getenv("MLXK_TEST_DOC");
	char path[PATH_MAX], line[1024];
	bool right = true;
	FILE *page;

	snprintf(path, sizeof(path), "%s/%s", folder ? folder : "doc", name);
	page = fopen(path, "re");
	assert_non_null(page);
	while (fgets(line, sizeof(line), page))
		right &= check_row(line, stock);
	fclose(page);
	return right;
}

static void check_column(bool stock)
{
	struct test_port port;
	bool right;

	test_port_probe(&port, &(struct test_setup){ .stock = stock });
	note_driver(&port);
	test_port_close(&port);
	right = check_page("features.md", stock);
	for (const struct fact *fact = facts; fact < facts + fact_count; fact++) {
		if (!fact->documented && strcmp(fact->value, "no") != 0) {
			print_error("%s is missing (%s)\n", fact->name, fact->value);
			right = false;
		}
	}
	assert_true(right);
}

TEST(our_column)
{
	check_column(false);
}

TEST(the_stock_drivers_column)
{
	check_column(true);
}

MLXK_TEST_SUITE(features_autotest, cmocka_unit_test(our_column),
		cmocka_unit_test(the_stock_drivers_column))
