/* SPDX-License-Identifier: BSD-3-Clause */
/* Describes a port: its driver, link, burst functions and settings. */
#include "app/testpmd/ports.h"

static void print_burst_mode(const struct port *port, const char *side,
			     int (*get)(uint16_t, uint16_t, struct rte_eth_burst_mode *),
			     unsigned int queues)
{
	struct rte_eth_burst_mode mode;

	if (queues && port->started)
		printf("  %s burst mode: %s\n", side,
		       get(port->id, 0, &mode) == 0 ? mode.info : "not reported");
}

void port_print_summary(const struct port *port)
{
	char name[RTE_ETH_NAME_MAX_LEN] = "", link_text[RTE_ETH_LINK_MAX_STR_LEN] = "Link unknown";
	struct rte_eth_dev_info info = port->info;
	struct rte_eth_link link;

	rte_eth_dev_get_name_by_port(port->id, name);
	if (rte_eth_link_get_nowait(port->id, &link) == 0)
		rte_eth_link_to_str(link_text, sizeof(link_text), &link);
	printf("Port %u: %s, driver %s, " RTE_ETHER_ADDR_PRT_FMT ", %s\n", port->id, name,
	       info.driver_name, RTE_ETHER_ADDR_BYTES(&port->address), link_text);
	if (rte_eth_dev_info_get(port->id, &info) != 0)
		return;
	print_burst_mode(port, "Rx", rte_eth_rx_burst_mode_get, info.nb_rx_queues);
	print_burst_mode(port, "Tx", rte_eth_tx_burst_mode_get, info.nb_tx_queues);
}

static void print_offloads(const char *heading, uint64_t offloads, const char *(*name_of)(uint64_t))
{
	printf("  %s:%s", heading, offloads ? "" : " none");
	for (; offloads; offloads &= offloads - 1)
		printf(" %s", name_of(offloads & -offloads));
	putchar('\n');
}

static const char *on_or_off(int state)
{
	return state > 0 ? "enabled" : "disabled";
}

int port_print_info(struct port *port)
{
	const struct rte_eth_dev_info *info = &port->info;
	char firmware[64];
	uint16_t mtu;
	int err = port_check(port, rte_eth_dev_info_get(port->id, &port->info), "read its limits");

	if (err)
		return err;
	port_print_summary(port);
	printf("  State: %s\n", port->started ? "started" : "stopped");
	if (rte_eth_dev_fw_version_get(port->id, firmware, sizeof(firmware)) == 0)
		printf("  Firmware-version: %s\n", firmware);
	if (rte_eth_dev_get_mtu(port->id, &mtu) == 0)
		printf("  MTU: %u (at most %u)\n", mtu, info->max_mtu);
	printf("  Promiscuous mode: %s\n", on_or_off(rte_eth_promiscuous_get(port->id)));
	printf("  Allmulticast mode: %s\n", on_or_off(rte_eth_allmulticast_get(port->id)));
	printf("  Rx queues: %u (at most %u)\n", info->nb_rx_queues, info->max_rx_queues);
	printf("  Tx queues: %u (at most %u)\n", info->nb_tx_queues, info->max_tx_queues);
	printf("  Hash key size in bytes: %u\n", info->hash_key_size);
	printf("  Redirection table size: %u\n", info->reta_size);
	print_offloads("Rx offloads in use", port->rx_offloads, rte_eth_dev_rx_offload_name);
	print_offloads("Rx offloads offered", info->rx_offload_capa, rte_eth_dev_rx_offload_name);
	print_offloads("Tx offloads in use", port->tx_offloads, rte_eth_dev_tx_offload_name);
	print_offloads("Tx offloads offered", info->tx_offload_capa, rte_eth_dev_tx_offload_name);
	return 0;
}
