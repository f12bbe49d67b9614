/* SPDX-License-Identifier: BSD-3-Clause */
/* Commands that start, stop and shape forwarding, with those of the csum mode. */
#include <rte_cycles.h>

#include "app/common/cli.h"
#include "app/testpmd/command.h"
#include "app/testpmd/forward.h"
#include "app/testpmd/options.h"

#define TUNNEL_TSO                                                           \
	(RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO | \
	 RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO)

/* In the order of the command's syntax. */
static const struct checksum {
	const char *name;
	uint64_t offload;
} checksums[] = {
	{ "ip", RTE_ETH_TX_OFFLOAD_IPV4_CKSUM },
	{ "udp", RTE_ETH_TX_OFFLOAD_UDP_CKSUM },
	{ "tcp", RTE_ETH_TX_OFFLOAD_TCP_CKSUM },
	{ "outer-ip", RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM },
	{ "outer-udp", RTE_ETH_TX_OFFLOAD_OUTER_UDP_CKSUM },
};

static int start(const struct arguments *arguments __rte_unused)
{
	return forward_start(0);
}

static int start_tx_first(const struct arguments *arguments)
{
	return forward_start(arguments->values[0].words ? arguments->values[0].number : 1);
}

static int stop(const struct arguments *arguments __rte_unused)
{
	return forward_stop();
}

static int sleep_seconds(const struct arguments *arguments)
{
	forward_wait(-1, arguments->values[0].number * MS_PER_S);
	return 0;
}

static int quit(const struct arguments *arguments __rte_unused)
{
	forward_request_quit();
	return 0;
}

static int show_streams(const struct arguments *arguments __rte_unused)
{
	return forward_print_streams();
}

static int show_totals(const struct arguments *arguments __rte_unused)
{
	forward_print_totals();
	return 0;
}

static int set_mode(const struct arguments *arguments)
{
	return options_set("forward-mode", arguments->values[0].words[0]);
}

static int set_option(const struct arguments *arguments)
{
	static const char *const names[] = { "burst", "nb-cores", "portmask", "txpkts" };

	return options_set(names[arguments->values[0].number], arguments->values[1].words[0]);
}

static int set_verbose(const struct arguments *arguments)
{
	options.verbose = arguments->values[0].number;
	return 0;
}

static int set_peer(const struct arguments *arguments)
{
	rte_ether_addr_copy(arguments->values[0].data, &options.peers[arguments->port->id]);
	return 0;
}

static int show_checksums(struct port *port)
{
	for (unsigned int i = 0; i < RTE_DIM(checksums); i++)
		printf("%s checksum offload is %s\n", checksums[i].name,
		       port->tx_offloads & checksums[i].offload ? "hw" : "sw");
	printf("Parse tunnel is %s\n", port->parse_tunnels ? "on" : "off");
	printf("MAC swap is %s\n", port->keep_addresses ? "off" : "on");
	return 0;
}

static int set_checksum(const struct arguments *arguments)
{
	return port_set_tx_offload(arguments->port, checksums[arguments->values[0].number].offload,
				   arguments->values[1].number == 0);
}

static int set_parse_tunnel(const struct arguments *arguments)
{
	arguments->port->parse_tunnels = arguments->values[0].number;
	return 0;
}

static int set_mac_swap(const struct arguments *arguments)
{
	arguments->port->keep_addresses = !arguments->values[0].number;
	return 0;
}

static int set_tso(const struct arguments *arguments)
{
	uint16_t size = arguments->values[1].number;
	bool in_tunnels = arguments->values[0].number;
	struct port *port = arguments->port;
	int err = port_set_tx_offload(port, in_tunnels ? TUNNEL_TSO : RTE_ETH_TX_OFFLOAD_TCP_TSO,
				      size > 0);

	if (!err)
		*(in_tunnels ? &port->tunnel_tso_size : &port->tso_size) = size;
	return err;
}

static int show_tso(const struct arguments *arguments)
{
	const struct port *port = arguments->port;
	unsigned int size = arguments->values[0].number ? port->tunnel_tso_size : port->tso_size;

	printf("TSO segment size is %u%s\n", size, size ? "" : " (off)");
	return 0;
}

const struct command forward_commands[] = {
	{ "start", "start forwarding", NOT_FORWARDING, .run = start },
	{ "start tx_first [ <count>", "send that many bursts (1) on each queue, then forward",
	  NOT_FORWARDING, .run = start_tx_first },
	{ "stop", "stop forwarding and print the totals", .run = stop },
	{ "sleep <count>", "wait for that many seconds, while forwarding goes on",
	  .run = sleep_seconds },
	{ "quit", "stop, close the ports and exit", .run = quit },
	{ "show config fwd", "list the streams", .run = show_streams },
	{ "show fwd stats all", "print the totals so far", .run = show_totals },
	{ "set fwd <mode>", "choose the forwarding mode", NOT_FORWARDING, .run = set_mode },
	{ "set burst|nbcore|portmask|txpkts <value>", "change that option", NOT_FORWARDING,
	  .run = set_option },
	{ "set verbose <count>", "unless 0, describe each received packet", NOT_FORWARDING,
	  .run = set_verbose },
	{ "set eth-peer <port> <mac>", "set the address that the port sends to", NOT_FORWARDING,
	  .run = set_peer },
	{ "csum set ip|udp|tcp|outer-ip|outer-udp hw|sw <port>",
	  "choose who computes a checksum sent on the port", PORT_STOPPED, .run = set_checksum },
	{ "csum parse-tunnel <on|off> <port>", "look inside VXLAN, Geneve and GRE sent on the port",
	  NOT_FORWARDING, .run = set_parse_tunnel },
	{ "csum mac-swap <on|off> <port>", "with off, keep the Ethernet addresses", NOT_FORWARDING,
	  .run = set_mac_swap },
	{ "csum show <port>", "print the csum mode's settings", .on_port = show_checksums },
	{ "tso|tunnel_tso set <size> <port>", "segment TCP to that size in the csum mode; 0 is off",
	  PORT_STOPPED, .run = set_tso },
	{ "tso|tunnel_tso show <port>", "print that size", .run = show_tso },
	{ 0 },
};
