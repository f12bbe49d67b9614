/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel keeps its network interface, and with it the port's address, MTU and link. These calls
 * reach it by ioctl (netdev.c, ethtool.c) and by netlink (netlink.c).
 */
#ifndef MLXK_NET_KERNEL_NETDEV_H
#define MLXK_NET_KERNEL_NETDEV_H

#include <errno.h>
#include <net/if.h>
#include <stdbool.h>

#include <rte_ether.h>

/* Whether a switch before the port drops what the interface has not asked for. */
enum mlxk_netdev_filter {
	MLXK_NETDEV_LEFT_ALONE, /* With vf_nl_en=0 the interface is prepared from outside. */
	MLXK_NETDEV_VIRTUAL, /* It does. */
	MLXK_NETDEV_PHYSICAL, /* It may, if the port is shared with other functions. */
};

struct mlxk_netdev {
	unsigned int index; /* The name may change under us. */
	const char *subject; /* For messages. */
	enum mlxk_netdev_filter filter;
	bool warned;
	unsigned int raised_flags;
	unsigned int added_count;
	/* These two are in the primary's own memory. */
	struct rte_ether_addr *added;
	union mlxk_ethtool_settings *found_settings;
};

/*
 * Opens the socket for the calls below, under the bus lock. The process keeps it, so that
 * they work while it is out of descriptors.
 */
int mlxk_netdev_prepare(void);

int mlxk_netdev_get_address(const struct mlxk_netdev *netdev, struct rte_ether_addr *address);
int mlxk_netdev_get_mtu(const struct mlxk_netdev *netdev, uint16_t *mtu);
int mlxk_netdev_set_mtu(const struct mlxk_netdev *netdev, uint16_t mtu);
int mlxk_netdev_get_flags(const struct mlxk_netdev *netdev, unsigned int *flags);

/* `command` is one of the structures of <linux/ethtool.h>. */
int mlxk_netdev_ethtool(const struct mlxk_netdev *netdev, void *command);

/* It needs CAP_NET_ADMIN only if it changes something. */
int mlxk_netdev_set_flag(const struct mlxk_netdev *netdev, unsigned int flag, bool on);

/* What to add to the message about a change that failed. */
static inline const char *mlxk_netdev_cure(int err)
{
	return err == -EPERM ? "; that takes CAP_NET_ADMIN" : "";
}

/*
 * vf_filter.c. These need CAP_NET_ADMIN only to change something. They log a failure, which changes
 * nothing. On a physical function it is only a warning: most have no switch before them.
 */

/* Takes the port's whole list, unicast and multicast. Zero addresses and repeats may be in it. */
int mlxk_netdev_filter_addresses(struct mlxk_netdev *netdev, const struct rte_ether_addr *addresses,
				 unsigned int count);

/* On an untrusted VF it succeeds, to no effect. A failure may leave one of the two changed. */
int mlxk_netdev_filter_modes(struct mlxk_netdev *netdev, bool promiscuous, bool all_multicast);

/* Takes back all that those two have asked for. */
void mlxk_netdev_withdraw(struct mlxk_netdev *netdev);

struct mlxk_ethtool_link {
	bool full_duplex;
	bool autonegotiated;
	uint32_t mbps; /* 0: unknown. */
	uint32_t speeds; /* Those that it can have, as RTE_ETH_LINK_SPEED_ bits. */
};

int mlxk_ethtool_get_link(const struct mlxk_netdev *netdev, struct mlxk_ethtool_link *link);

/* Takes ethdev's link_speeds, of speeds that the link can have. It changes only what differs. */
int mlxk_ethtool_set_speeds(struct mlxk_netdev *netdev, uint32_t link_speeds);

/* Puts back the settings from before the first change, if there was one. */
int mlxk_ethtool_restore_speeds(struct mlxk_netdev *netdev);

typedef void mlxk_ethtool_visitor(const char *name, uint64_t value, void *context);

/* Shows `visit` each counter. Their number and order change with the kernel's own queues. */
int mlxk_ethtool_read_counters(const struct mlxk_netdev *netdev, mlxk_ethtool_visitor *visit,
			       void *context);

struct mnl_socket;

/* Whether a call failed for a passing shortage, not because a sandbox forbids netlink. */
static inline bool mlxk_netlink_is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -ENOBUFS;
}

/* Leaves a limit that the kernel does not tell as it was. */
int mlxk_netlink_get_mtu_limits(unsigned int index, uint16_t *min, uint16_t *max);

/* Changes the interface's list of further addresses. Adding one that it has is -EEXIST. */
int mlxk_netlink_change_address(unsigned int index, const struct rte_ether_addr *address, bool add);

/* `index` is that of the VF's physical function. */
int mlxk_netlink_set_vf_address(unsigned int index, uint32_t vf,
				const struct rte_ether_addr *address);

/* Shows `visit` each port of a verbs device that has an interface here, until it fails. */
typedef int mlxk_verbs_port_visitor(uint32_t verbs_port, unsigned int index, const char *interface,
				    void *context);
int mlxk_netlink_list_verbs_ports(const char *verbs_name, mlxk_verbs_port_visitor *visit,
				  void *context);

/* Opens a socket that hears of every change to an interface, and never blocks. */
int mlxk_netlink_listen(struct mnl_socket **socket);

/* Empties that socket. True if the interface, or with `index` 0 any, may have changed. */
bool mlxk_netlink_take_events(struct mnl_socket *socket, unsigned int index);

#endif
