/* SPDX-License-Identifier: BSD-3-Clause */
/* The link's state, its pause frames and its module. */

#include "drivers/net/kernel/link.h"

#include <pthread.h>
#include <stdlib.h>

#include <linux/ethtool.h>

#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"

/* Held from reading the link to storing it, so that an older reading never replaces a newer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* `link` holds the last reading. What cannot be read now stays as it was. */
static int read_link(struct mlxk_port *port, struct rte_eth_link *link)
{
	const unsigned int up = IFF_UP | IFF_RUNNING;
	struct mlxk_ethtool_link state = { .full_duplex = true,
					   .autonegotiated = link->link_autoneg,
					   .mbps = link->link_speed };
	unsigned int flags;
	int err = mlxk_port_was_removed(port) ? -ENODEV :
						mlxk_netdev_get_flags(&port->netdev, &flags);

	if (err && err != -ENODEV)
		return err;
	*link = (struct rte_eth_link){ 0 };
	if (err)
		return 0;
	if (mlxk_ethtool_get_link(&port->wire, &state) == 0)
		__atomic_store_n(&port->speeds, state.speeds, __ATOMIC_RELAXED);
	link->link_autoneg = state.autonegotiated;
	link->link_status = (flags & up) == up;
	link->link_speed = link->link_status && state.mbps ? state.mbps : RTE_ETH_SPEED_NUM_UNKNOWN;
	link->link_duplex = state.full_duplex;
	return 0;
}

/* From an alarm: the callback may close the port, which no descriptor's handler could do. */
static void announce(void *eth)
{
	rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_INTR_LSC, NULL);
}

void mlxk_link_cancel_event(struct rte_eth_dev *eth)
{
	rte_eal_alarm_cancel(announce, eth);
}

int mlxk_link_update(struct rte_eth_dev *eth, int wait __rte_unused)
{
	struct rte_eth_link before, now;
	int err;

	pthread_mutex_lock(&lock);
	rte_eth_linkstatus_get(eth, &before);
	now = before;
	err = read_link(mlxk_port_of(eth), &now);
	rte_eth_linkstatus_set(eth, &now);
	pthread_mutex_unlock(&lock);
	/* Not dev_started: its byte has other bits, which the control thread writes meanwhile. */
	if ((now.link_status != before.link_status || now.link_speed != before.link_speed) &&
	    !mlxk_is_secondary() &&
	    __atomic_load_n(&mlxk_port_of(eth)->running, __ATOMIC_ACQUIRE) &&
	    eth->data->dev_conf.intr_conf.lsc)
		rte_eal_alarm_set(MLXK_AT_ONCE_US, announce, eth);
	return err;
}

int mlxk_link_restore(struct mlxk_port *port)
{
	int err = mlxk_ethtool_restore_speeds(&port->netdev);

	if (!err || err == -ENODEV)
		return 0;
	return MLXK_PORT_FAIL(err, port, "cannot put the link's speeds back (%s); use ethtool -s",
			      strerror(-err));
}

static int set_speeds(struct mlxk_port *port, uint32_t asked)
{
	const uint32_t fixed = asked & RTE_ETH_LINK_SPEED_FIXED;
	struct mlxk_ethtool_link link;
	int err = mlxk_ethtool_get_link(&port->netdev, &link);

	if (fixed && !rte_is_power_of_2(asked & ~fixed))
		return MLXK_PORT_FAIL(-EINVAL, port,
				      "link_speeds 0x%x is fixed, so it must name one speed",
				      asked);
	if (!err && !(asked & link.speeds))
		return MLXK_PORT_FAIL(-EINVAL, port,
				      "link_speeds 0x%x names none of the link's speeds, 0x%x",
				      asked, link.speeds);
	if (!err)
		err = mlxk_ethtool_set_speeds(&port->netdev, fixed | (asked & link.speeds));
	if (!err)
		return 0;
	return MLXK_PORT_FAIL(err, port,
			      "cannot set link_speeds to 0x%x (%s)%s; 0 leaves the link as it is",
			      asked, strerror(-err), mlxk_netdev_cure(err));
}

int mlxk_link_configure(struct rte_eth_dev *eth)
{
	const uint32_t asked = eth->data->dev_conf.link_speeds;
	struct mlxk_port *port = mlxk_port_of(eth);
	/* 0 is also the default, so it must not undo what ethtool -s has set. */
	int err = asked ? set_speeds(port, asked) : mlxk_link_restore(port);

	mlxk_link_update(eth, 0);
	return err;
}

static int set_link(struct rte_eth_dev *eth, bool up)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	int err = mlxk_netdev_set_flag(&port->netdev, IFF_UP, up);

	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot set the link %s (%s)%s",
				      up ? "up" : "down", strerror(-err), mlxk_netdev_cure(err));
	return mlxk_link_update(eth, 0);
}

int mlxk_link_set_up(struct rte_eth_dev *eth)
{
	return set_link(eth, true);
}

int mlxk_link_set_down(struct rte_eth_dev *eth)
{
	return set_link(eth, false);
}

int mlxk_link_get_pause(struct rte_eth_dev *eth, struct rte_eth_fc_conf *conf)
{
	static const enum rte_eth_fc_mode modes[2][2] = {
		{ RTE_ETH_FC_NONE, RTE_ETH_FC_TX_PAUSE },
		{ RTE_ETH_FC_RX_PAUSE, RTE_ETH_FC_FULL },
	};
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };
	int err = mlxk_netdev_ethtool(&mlxk_port_of(eth)->netdev, &pause);

	if (!err) {
		conf->mode = modes[!!pause.rx_pause][!!pause.tx_pause];
		conf->autoneg = !!pause.autoneg;
	}
	return err;
}

int mlxk_link_set_pause(struct rte_eth_dev *eth, struct rte_eth_fc_conf *conf)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct ethtool_pauseparam pause = {
		.cmd = ETHTOOL_SPAUSEPARAM,
		.autoneg = !!conf->autoneg,
		.rx_pause = conf->mode == RTE_ETH_FC_RX_PAUSE || conf->mode == RTE_ETH_FC_FULL,
		.tx_pause = conf->mode == RTE_ETH_FC_TX_PAUSE || conf->mode == RTE_ETH_FC_FULL,
	};
	struct rte_eth_fc_conf present;
	int err;

	if ((unsigned int)conf->mode > RTE_ETH_FC_FULL)
		return MLXK_PORT_FAIL(-EINVAL, port, "%d is no mode of flow control", conf->mode);
	if (conf->mac_ctrl_frame_fwd)
		return MLXK_PORT_FAIL(-ENOTSUP, port, "it cannot forward MAC control frames");
	if (pause.tx_pause &&
	    (conf->high_water || conf->low_water || conf->pause_time || conf->send_xon))
		return MLXK_PORT_FAIL(
			-ENOTSUP, port,
			"the firmware chooses when and how long to pause; leave high_water, low_water, pause_time and send_xon at 0");
	/* Programs set pause as they start, and many of them have no CAP_NET_ADMIN. */
	if (mlxk_link_get_pause(eth, &present) == 0 && present.mode == conf->mode &&
	    present.autoneg == pause.autoneg)
		return 0;
	err = mlxk_netdev_ethtool(&port->netdev, &pause);
	if (err)
		MLXK_PORT_LOG(ERR, port, "cannot change pause (%s)%s", strerror(-err),
			      err == -EINVAL && pause.autoneg ? "; it cannot be negotiated" :
								mlxk_netdev_cure(err));
	return err;
}

int mlxk_link_module_info(struct rte_eth_dev *eth, struct rte_eth_dev_module_info *info)
{
	struct ethtool_modinfo module = { .cmd = ETHTOOL_GMODULEINFO };
	int err = mlxk_netdev_ethtool(&mlxk_port_of(eth)->netdev, &module);

	if (!err)
		*info = (struct rte_eth_dev_module_info){ module.type, module.eeprom_len };
	else if (err == -EPERM)
		MLXK_PORT_LOG(ERR, mlxk_port_of(eth), "cannot identify the module (%s)%s",
			      strerror(-err), mlxk_netdev_cure(err));
	return err;
}

int mlxk_link_module_eeprom(struct rte_eth_dev *eth, struct rte_dev_eeprom_info *info)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct rte_eth_dev_module_info module;
	struct ethtool_eeprom *eeprom;
	int err = mlxk_link_module_info(eth, &module);

	if (err)
		return err;
	if ((uint64_t)info->offset + info->length > module.eeprom_len)
		return MLXK_PORT_FAIL(-EINVAL, port, "the module has %u bytes, so not %u from %u",
				      module.eeprom_len, info->length, info->offset);
	eeprom = calloc(1, sizeof(*eeprom) + info->length);
	if (!eeprom)
		return -ENOMEM;
	eeprom->cmd = ETHTOOL_GMODULEEEPROM;
	eeprom->offset = info->offset;
	eeprom->len = info->length;
	err = mlxk_netdev_ethtool(&port->netdev, eeprom);
	if (err)
		MLXK_PORT_LOG(ERR, port, "cannot read the module (%s)%s", strerror(-err),
			      mlxk_netdev_cure(err));
	else
		memcpy(info->data, eeprom->data, info->length);
	free(eeprom);
	return err;
}
