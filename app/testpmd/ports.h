/* SPDX-License-Identifier: BSD-3-Clause */
/* The ports of mlxk-testpmd and their pool. Every failure is reported where it happens. */
#ifndef MLXK_TESTPMD_PORTS_H
#define MLXK_TESTPMD_PORTS_H

#include <stdbool.h>

#include <rte_ethdev.h>

struct port {
	uint16_t id;
	bool started;
	bool configured; /* cleared by a setting that the next start must apply */
	struct rte_eth_dev_info info;
	struct rte_ether_addr address;
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint64_t rss_types;
	uint16_t mtu; /* 0 keeps the device's */
	/* For the csum mode. */
	bool keep_addresses;
	bool parse_tunnels;
	uint16_t tso_size;
	uint16_t tunnel_tso_size;
};

extern struct port ports[RTE_MAX_ETHPORTS];
extern struct rte_mempool *packet_pool;

/* Takes over the ports that EAL found, and starts them unless the options say not to. */
int ports_open(void);
int ports_close(void);

int port_configure(struct port *port);
int port_start(struct port *port);
int port_stop(struct port *port);

/* Makes the port's next start set an MTU that fits the option max-pkt-len. */
int port_apply_max_frame(struct port *port);

/* These take effect at the port's next start, and refuse what the port lacks. */
int port_set_rx_offload(struct port *port, uint64_t offloads, bool on);
int port_set_tx_offload(struct port *port, uint64_t offloads, bool on);

/* Passes on the result of an ethdev call, after saying "cannot `action`" if it is an error. */
int port_check(const struct port *port, int result, const char *action);

void port_print_summary(const struct port *port);
int port_print_info(struct port *port);

#endif
