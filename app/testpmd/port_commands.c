/* SPDX-License-Identifier: BSD-3-Clause */
/* Commands that show and configure ports. */
#include "app/testpmd/command.h"
#include "app/testpmd/options.h"
#include "app/testpmd/stats.h"

static int show_summary(struct port *port)
{
	port_print_summary(port);
	return 0;
}

static int set_rings(const struct arguments *arguments)
{
	int err = options_set(arguments->values[0].words[0], arguments->values[1].words[0]);
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id)
		ports[id].configured &= err != 0;
	return err;
}

static int set_max_frame(const struct arguments *arguments)
{
	int err = options_set("max-pkt-len", arguments->values[0].words[0]);
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id)
		if (!err)
			err = port_apply_max_frame(&ports[id]);
	return err;
}

static int set_mtu(const struct arguments *arguments)
{
	uint16_t mtu = arguments->values[0].number;
	struct port *port = arguments->port;
	int err = port->started ? 0 : port_configure(port);

	if (!err)
		err = port_check(port, rte_eth_dev_set_mtu(port->id, mtu), "set that MTU");
	if (!err) {
		port->mtu = mtu;
		port->configured = false;
	}
	return err;
}

static int set_rx_offload(const struct arguments *arguments)
{
	return port_set_rx_offload(arguments->port, arguments->values[0].number,
				   arguments->values[1].number);
}

static int set_tx_offload(const struct arguments *arguments)
{
	return port_set_tx_offload(arguments->port, arguments->values[0].number,
				   arguments->values[1].number);
}

static int set_promiscuous(const struct arguments *arguments)
{
	uint16_t id = arguments->port->id;

	return port_check(arguments->port,
			  arguments->values[0].number ? rte_eth_promiscuous_enable(id) :
							rte_eth_promiscuous_disable(id),
			  "change promiscuous mode");
}

static int set_all_multicast(const struct arguments *arguments)
{
	int (*change)(uint16_t) = arguments->values[0].number ? rte_eth_allmulticast_enable :
								rte_eth_allmulticast_disable;

	return port_check(arguments->port, change(arguments->port->id),
			  "change all-multicast mode");
}

static int set_link(const struct arguments *arguments)
{
	int (*change)(uint16_t) =
		arguments->values[0].number ? rte_eth_dev_set_link_up : rte_eth_dev_set_link_down;

	return port_check(arguments->port, change(arguments->port->id), "change the link");
}

static int change_addresses(const struct arguments *arguments)
{
	struct rte_ether_addr address = *(const struct rte_ether_addr *)arguments->values[1].data;
	const char *verb = arguments->values[0].words[0];
	struct port *port = arguments->port;
	int result;

	if (strcmp(verb, "add") == 0)
		result = rte_eth_dev_mac_addr_add(port->id, &address, 0);
	else if (strcmp(verb, "remove") == 0)
		result = rte_eth_dev_mac_addr_remove(port->id, &address);
	else
		result = rte_eth_dev_default_mac_addr_set(port->id, &address);
	rte_eth_macaddr_get(port->id, &port->address);
	return port_check(port, result, "change its addresses");
}

static int change_vlan_filter(const struct arguments *arguments)
{
	return port_check(arguments->port,
			  rte_eth_dev_vlan_filter(arguments->port->id, arguments->values[1].number,
						  arguments->values[0].number == 0),
			  "change the VLAN filter");
}

const struct command port_commands[] = {
	{ "show port info <port|all>", "print settings and limits", .on_port = port_print_info },
	{ "show port summary <port|all>", "print driver, link and burst modes",
	  .on_port = show_summary },
	{ "show port stats <port|all>", "print counters, and rates since they were last shown",
	  .on_port = stats_print_port },
	{ "show port xstats <port|all>", "print extended statistics",
	  .on_port = stats_print_extended },
	{ "clear port stats <port|all>", "zero the counters", .on_port = stats_clear },
	{ "clear port xstats <port|all>", "zero the extended statistics",
	  .on_port = stats_clear_extended },
	{ "port start <port|all>", "apply changed settings and start", NOT_FORWARDING,
	  .on_port = port_start },
	{ "port stop <port|all>", "destroy the flow rules and stop", NOT_FORWARDING,
	  .on_port = port_stop },
	{ "port config all rxq|txq|rxd|txd|burst <value>", "change that option", PORT_STOPPED,
	  .run = set_rings },
	{ "port config all max-pkt-len <value>",
	  "set every MTU, by the frame's length with its CRC", PORT_STOPPED, .run = set_max_frame },
	{ "port config mtu <port> <size>", "set the MTU", .run = set_mtu },
	{ "port config <port> rx_offload <rx-offload> <on|off>", "change an Rx offload",
	  PORT_STOPPED, .run = set_rx_offload },
	{ "port config <port> tx_offload <tx-offload> <on|off>", "change a Tx offload",
	  PORT_STOPPED, .run = set_tx_offload },
	{ "set promisc <port|all> <on|off>", "receive frames for any address",
	  .run = set_promiscuous },
	{ "set allmulti <port|all> <on|off>", "receive all multicast frames",
	  .run = set_all_multicast },
	{ "set link-down|link-up port <port>", "take the link down or up", .run = set_link },
	{ "mac_addr add|remove|set <port> <mac>", "change the addresses that the port receives for",
	  .run = change_addresses },
	{ "rx_vlan add|rm <vlan> <port>", "change the VLAN ids that the filter lets in",
	  .run = change_vlan_filter },
	{ 0 },
};
