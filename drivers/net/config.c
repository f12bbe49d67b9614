/* SPDX-License-Identifier: BSD-3-Clause */
/* What the port offers, and the settings that belong to it as a whole. */

#include "drivers/net/control.h"
#include "drivers/net/flow/steering.h"
#include "drivers/net/kernel/link.h"
#include "drivers/net/rx/rxq.h"
#include "drivers/net/tx/txq.h"

int mlxk_port_info(struct rte_eth_dev *eth, struct rte_eth_dev_info *info)
{
	const struct mlxk_port *port = mlxk_port_of(eth);

	info->if_index = port->netdev.index;
	info->min_mtu = port->min_mtu;
	info->max_mtu = port->max_mtu;
	info->max_rx_pktlen = port->max_mtu + MLXK_FRAME_OVERHEAD + RTE_ETHER_CRC_LEN;
	info->speed_capa = __atomic_load_n(&port->speeds, __ATOMIC_RELAXED);
	info->switch_info.name = port->switch_name;
	info->switch_info.domain_id = port->switch_domain;
	info->switch_info.port_id = port->data->representor_id;
	mlxk_rx_describe(port, info);
	mlxk_tx_describe(port, info);
	mlxk_steering_describe(port, info);
	return 0;
}

int mlxk_port_firmware(struct rte_eth_dev *eth, char *text, size_t size)
{
	int needed = snprintf(text, size, "%s", mlxk_port_of(eth)->firmware) + 1;

	return (size_t)needed > size ? needed : 0;
}

static int set_interface_mtu(const struct mlxk_port *port, uint16_t mtu)
{
	uint16_t present = 0;
	int err = mlxk_netdev_get_mtu(&port->netdev, &present);

	if (!err && present != mtu)
		err = mlxk_netdev_set_mtu(&port->netdev, mtu);
	if (!err)
		return 0;
	if (err != -EPERM)
		return MLXK_PORT_FAIL(err, port, "cannot set the MTU to %u (%s)", mtu,
				      strerror(-err));
	if (mtu > present)
		return MLXK_PORT_FAIL(
			err, port, "raising its interface's MTU from %u to %u takes CAP_NET_ADMIN",
			present, mtu);
	/* ethdev asks for 1500 unless told otherwise, also in a container that was given more. */
	MLXK_PORT_LOG(
		NOTICE, port,
		"without CAP_NET_ADMIN its interface keeps an MTU of %u, so frames longer than the port's %u may arrive",
		present, mtu);
	return 0;
}

int mlxk_port_set_mtu(struct rte_eth_dev *eth, uint16_t mtu)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	int err = set_interface_mtu(port, mtu);

	if (!err && eth->data->dev_started)
		mlxk_rx_check_mtu(port, mtu);
	if (!err)
		mlxk_tx_follow_mtu(port);
	return err;
}

/* The adapter knows the usual ports, and only the kernel can give it more. */
int mlxk_port_add_tunnel(struct rte_eth_dev *eth, struct rte_eth_udp_tunnel *tunnel)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	const uint16_t type = tunnel->prot_type, number = tunnel->udp_port;

	if (type == RTE_ETH_TUNNEL_TYPE_VXLAN_GPE && number == RTE_VXLAN_GPE_DEFAULT_PORT)
		MLXK_PORT_LOG(NOTICE, port, "naming VXLAN-GPE has no effect: no rule can match it");
	else if (type != RTE_ETH_TUNNEL_TYPE_VXLAN || number != RTE_VXLAN_DEFAULT_PORT)
		return MLXK_PORT_FAIL(-ENOTSUP, port, "only the kernel can add port %u", number);
	return 0;
}

int mlxk_port_configure(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	const struct rte_eth_conf *conf = &eth->data->dev_conf;
	int err;

	if (conf->lpbk_mode)
		MLXK_PORT_LOG(WARNING, port, "lpbk_mode has no effect: frames go to the wire");
	if (conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG || conf->txmode.mq_mode ||
	    conf->dcb_capability_en)
		MLXK_PORT_LOG(WARNING, port, "DCB and VMDq have no effect; set DCB up with dcb");
	if (conf->txmode.hw_vlan_insert_pvid || conf->txmode.hw_vlan_reject_tagged ||
	    conf->txmode.hw_vlan_reject_untagged)
		return MLXK_PORT_FAIL(
			-ENOTSUP, port,
			"txmode's hw_vlan_* settings are not supported; use RTE_ETH_TX_OFFLOAD_VLAN_INSERT");
	mlxk_rx_configure(port);
	err = mlxk_link_configure(eth);
	if (!err)
		err = mlxk_steering_configure(port);
	return err ? err : mlxk_port_set_mtu(eth, eth->data->mtu);
}
