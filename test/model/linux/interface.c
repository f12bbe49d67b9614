/* SPDX-License-Identifier: BSD-3-Clause */
/* The interface's ioctls, ethtool and netlink. Each subject leaves the interface as it found it. */
#include <libmnl/libmnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "test/model/linux/answers.h"

#define MAX_STATISTICS 4096
#define MASK_WORDS 16
#define NO_INTERFACE 999999

static int call(unsigned long request, struct ifreq *interface)
{
	static int fd;

	if (!fd)
		fd = socket(AF_INET, SOCK_DGRAM, 0);
	strcpy(interface->ifr_name, INTERFACE);
	return ioctl(fd, request, interface);
}

static void ask_mtu(int mtu)
{
	char question[32];

	snprintf(question, sizeof(question), "MTU %d", mtu);
	answer_status(question, call(SIOCSIFMTU, &(struct ifreq){ .ifr_mtu = mtu }));
}

static void ask_link_change(const char *question, short flags)
{
	struct ibv_async_event event;

	answer_status(question, call(SIOCSIFFLAGS, &(struct ifreq){ .ifr_flags = flags }));
	do {
		CHECK(is_readable(rig.context->async_fd, PATIENCE_MS));
		CHECK(!ibv_get_async_event(rig.context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_GID_CHANGE);
	answer(flags & IFF_UP ? "event after up" : "event after down", "%s",
	       ibv_event_type_str(event.event_type));
}

void ask_interface(void)
{
	struct ifreq interface = { 0 };
	char name[IF_NAMESIZE] = "";

	answer("name of its index", "%s", if_indextoname(if_nametoindex(INTERFACE), name));
	answer_status("address", call(SIOCGIFHWADDR, &interface));
	ANSWER_FIELD(interface, ifr_hwaddr.sa_family),
		ANSWER_FIELD(interface, ifr_hwaddr.sa_data[4]);
	answer_status("get the flags", call(SIOCGIFFLAGS, &interface));
	ANSWER_FIELD(interface, ifr_flags);
	ask_link_change("down", IFF_MULTICAST);
	ask_link_change("up", IFF_MULTICAST | IFF_UP);
	ask_mtu(67), ask_mtu(68), ask_mtu(9979), ask_mtu(9978);
	answer_status("get the MTU", call(SIOCGIFMTU, &interface));
	ANSWER_FIELD(interface, ifr_mtu);
	ask_mtu(1500);
}

static bool ask_tool(const char *question, void *request)
{
	return answer_status(question, call(SIOCETHTOOL, &(struct ifreq){ .ifr_data = request }));
}

static void ask_statistics(uint32_t count)
{
	static const char *const wanted[] = {
		"rx_vport_unicast_packets",
		"tx_vport_multicast_bytes",
		"rx_wqe_err",
		"rx_crc_errors_phy",
		"rx_discards_phy",
		"tx_discards_phy",
		"tx_errors_phy",
		"rx_bytes_phy",
		"tx_packets_phy",
		"rx_oversize_pkts_phy",
		"rx_symbol_err_phy",
		"rx_out_of_buffer",
		"rx_in_range_len_errors_phy",
	};
	struct ethtool_gstrings *names = calloc(MAX_STATISTICS, ETH_GSTRING_LEN);
	struct ethtool_stats *values =
		calloc(1, sizeof(*values) + MAX_STATISTICS * sizeof(uint64_t));

	CHECK(names && values && count < MAX_STATISTICS);
	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	values->cmd = ETHTOOL_GSTATS;
	ask_tool("names", names), ask_tool("statistics", values);
	answer("counts agree", "%d", names->len == count && values->n_stats == count);
	for (size_t i = 0; i < COUNT(wanted); i++)
		answer(wanted[i], "%d",
		       !!memmem(names->data, (size_t)count * ETH_GSTRING_LEN, wanted[i],
				strlen(wanted[i]) + 1));
	free(names);
	free(values);
}

static void ask_speed(void)
{
	union {
		struct ethtool_link_settings link;
		uint32_t room[sizeof(struct ethtool_link_settings) + 3 * MASK_WORDS];
	} got = { .link.cmd = ETHTOOL_GLINKSETTINGS }, set;

	ask_tool("size of the masks", &got);
	got.link.link_mode_masks_nwords = (int8_t)-got.link.link_mode_masks_nwords;
	ask_tool("link", &got);
	ANSWER_FIELD(got, link.speed), ANSWER_FIELD(got, link.duplex);
	ANSWER_FIELD(got, link.autoneg), ANSWER_FIELD(got, link.port);
	got.link.cmd = ETHTOOL_SLINKSETTINGS;
	set = got;
	set.link.autoneg = AUTONEG_DISABLE;
	set.link.speed = 12345;
	ask_tool("an unknown speed", &set);
	set.link.speed = 400000;
	ask_tool("too high a speed", &set);
	set.link.speed = 25000;
	ask_tool("a lower speed", &set);
	ask_tool("negotiate again", &got);
}

void ask_ethtool(void)
{
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };
	struct ethtool_modinfo module = { .cmd = ETHTOOL_GMODULEINFO };
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	union {
		struct ethtool_eeprom head;
		char room[sizeof(struct ethtool_eeprom) + 16];
	} eeprom = { .head = { .cmd = ETHTOOL_GMODULEEEPROM, .offset = 148, .len = 8 } };

	ask_tool("driver", &driver);
	answer("driver and bus", "%s %s", driver.driver, driver.bus_info);
	ask_statistics(driver.n_stats);
	ask_tool("pause", &pause);
	ANSWER_FIELD(pause, rx_pause), ANSWER_FIELD(pause, tx_pause), ANSWER_FIELD(pause, autoneg);
	pause.cmd = ETHTOOL_SPAUSEPARAM;
	ask_tool("set pause", &pause);
	pause.autoneg = 1;
	ask_tool("negotiate pause", &pause);
	ask_tool("module", &module);
	ANSWER_FIELD(module, type), ANSWER_FIELD(module, eeprom_len);
	ask_tool("EEPROM", &eeprom);
	answer("vendor", "%.8s", eeprom.head.data);
	eeprom.head.offset = module.eeprom_len;
	ask_tool("past the EEPROM", &eeprom);
	ask_tool("unknown command", &(uint32_t[16]){ 0x7777 });
	ask_speed();
}

static int take_attribute(const struct nlattr *attribute, void *unused)
{
	static const char *const numbers[] = {
		[IFLA_MTU] = "MTU", [IFLA_MIN_MTU] = "least MTU", [IFLA_MAX_MTU] = "largest MTU"
	};
	uint16_t type = mnl_attr_get_type(attribute);

	(void)unused;
	if (type < COUNT(numbers) && numbers[type])
		answer(numbers[type], "%u", mnl_attr_get_u32(attribute));
	if (type == IFLA_IFNAME)
		answer("name", "%s", mnl_attr_get_str(attribute));
	if (type == IFLA_PHYS_PORT_NAME)
		answer("port name", "%s", mnl_attr_get_str(attribute));
	if (type == IFLA_PHYS_SWITCH_ID)
		answer("has a switch id", "1");
	return MNL_CB_OK;
}

static int take_link(const struct nlmsghdr *message, void *unused)
{
	return mnl_attr_parse(message, sizeof(struct ifinfomsg), take_attribute, unused);
}

static void ask_socket(const char *question, int protocol, struct nlmsghdr *request, mnl_cb_t take,
		       void *result)
{
	struct mnl_socket *netlink = mnl_socket_open(protocol);
	static uint8_t reply[32768] __attribute__((aligned));
	int status;

	request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
	CHECK(netlink && !mnl_socket_bind(netlink, 0, MNL_SOCKET_AUTOPID));
	CHECK(mnl_socket_sendto(netlink, request, request->nlmsg_len) > 0);
	do {
		ssize_t size = mnl_socket_recvfrom(netlink, reply, sizeof(reply));

		CHECK(size > 0);
		status = mnl_cb_run(reply, size, 0, 0, take, result);
	} while (status > 0);
	answer_status(question, status);
	mnl_socket_close(netlink);
}

static void ask_link(const char *question, int ifindex)
{
	uint64_t room[16];
	struct nlmsghdr *request = mnl_nlmsg_put_header(room);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));

	request->nlmsg_type = RTM_GETLINK;
	link->ifi_index = ifindex;
	ask_socket(question, NETLINK_ROUTE, request, take_link, NULL);
}

static void ask_address(const char *question, uint16_t type, uint16_t flags, uint8_t first)
{
	uint64_t room[16];
	struct nlmsghdr *request = mnl_nlmsg_put_header(room);
	struct ndmsg *neighbour = mnl_nlmsg_put_extra_header(request, sizeof(*neighbour));

	request->nlmsg_type = type;
	request->nlmsg_flags = flags;
	*neighbour = (struct ndmsg){ .ndm_family = PF_BRIDGE,
				     .ndm_ifindex = (int)if_nametoindex(INTERFACE),
				     .ndm_state = NUD_NOARP | NUD_PERMANENT,
				     .ndm_flags = NTF_SELF };
	mnl_attr_put(request, NDA_LLADDR, 6, (uint8_t[]){ first, 0, 0, 0, 0, !!first });
	ask_socket(question, NETLINK_ROUTE, request, take_link, NULL);
}

static void ask_vf_address(const char *question, uint32_t vf, uint8_t first)
{
	const struct ifla_vf_mac address = { vf, { first, [5] = !!first } };
	uint64_t room[16];
	struct nlmsghdr *request = mnl_nlmsg_put_header(room);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
	struct nlattr *list = mnl_attr_nest_start(request, IFLA_VFINFO_LIST);
	struct nlattr *info = mnl_attr_nest_start(request, IFLA_VF_INFO);

	request->nlmsg_type = RTM_NEWLINK;
	link->ifi_index = (int)if_nametoindex(INTERFACE);
	mnl_attr_put(request, IFLA_VF_MAC, sizeof(address), &address);
	mnl_attr_nest_end(request, info);
	mnl_attr_nest_end(request, list);
	ask_socket(question, NETLINK_ROUTE, request, take_link, NULL);
}

void ask_netlink(void)
{
	ask_link("link", (int)if_nametoindex(INTERFACE));
	ask_link("unknown link", NO_INTERFACE);
	ask_address("add an address", RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_EXCL, 2);
	ask_address("add it again", RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_EXCL, 2);
	ask_address("add it again, not exclusively", RTM_NEWNEIGH, NLM_F_CREATE, 2);
	ask_address("delete it", RTM_DELNEIGH, 0, 2);
	ask_address("delete it again", RTM_DELNEIGH, 0, 2);
	ask_address("add a group", RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_EXCL, 3);
	ask_address("delete the group", RTM_DELNEIGH, 0, 3);
}

static int take_verbs_port(const struct nlmsghdr *message, void *ifindex)
{
	const struct nlattr *attribute;

	mnl_attr_for_each(attribute, message, 0)
	{
		if (mnl_attr_get_type(attribute) == RDMA_NLDEV_ATTR_NDEV_INDEX)
			*(uint32_t *)ifindex = mnl_attr_get_u32(attribute);
		if (mnl_attr_get_type(attribute) == RDMA_NLDEV_ATTR_PORT_STATE)
			answer("state by netlink", "%u", mnl_attr_get_u8(attribute));
	}
	return MNL_CB_OK;
}

static void ask_vport(unsigned int number)
{
	struct mlx5dv_port vport = { 0 };
	struct ibv_port_attr port;

	if (answer_status("query", ibv_query_port(rig.context, number, &port)))
		ANSWER_FIELD(port, state), ANSWER_FIELD(port, gid_tbl_len);
	if (!answer_status("query its vport", mlx5dv_query_port(rig.context, number, &vport)))
		return;
	ANSWER_FIELD(vport, flags), ANSWER_FIELD(vport, vport), ANSWER_FIELD(vport, vport_vhca_id);
	ANSWER_FIELD(vport, esw_owner_vhca_id), ANSWER_FIELD(vport, reg_c0.mask);
	ANSWER_FIELD(vport, vport_steering_icm_rx), ANSWER_FIELD(vport, vport_steering_icm_tx);
	/* The others' are allocated. */
	if (vport.vport == UINT16_MAX)
		ANSWER_FIELD(vport, reg_c0.value);
}

/* How a driver finds the uplink and the representors. It asks for one port too many. */
void ask_verbs_ports(void)
{
	answer("count", "%u", verbs_port_count());
	if (verbs_port_count() > 1) {
		ask_vf_address("a VF's address", 1, 2);
		ask_vf_address("a group as its address", 1, 3);
		ask_vf_address("no address", 1, 0);
		ask_vf_address("an unknown VF's address", 1000, 2);
	}
	for (unsigned int number = 1; number <= verbs_port_count() + 1; number++) {
		uint64_t room[16];
		struct nlmsghdr *request = mnl_nlmsg_put_header(room);
		uint32_t ifindex = 0;

		if (!verbs_port_name(number))
			continue;
		set_topic("%s, ", verbs_port_name(number));
		ask_vport(number);
		request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_PORT_GET);
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX,
				 ibv_get_device_index(rig.context->device));
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, number);
		ask_socket("netlink", NETLINK_RDMA, request, take_verbs_port, &ifindex);
		if (ifindex)
			ask_link("link", (int)ifindex);
	}
}
