/* SPDX-License-Identifier: BSD-3-Clause */
/* The port's registers and the vport's context, through which Linux keeps the run's netdev. */
#include "sim/device/eswitch.h"
#include "sim/guest/pci.h"
#include "sim/kernel/netdev.h"
#include "sim/kernel/sysfs.h"

/* Linux: include/linux/mlx5/driver.h and port.h */
enum {
	REG_PMLP = 0x5002,
	REG_PMTU = 0x5003,
	REG_PTYS = 0x5004,
	REG_PAOS = 0x5006,
	REG_PFCC = 0x5007,
	REG_PPCNT = 0x5008,
	REG_PCAM = 0x507f,
	REG_NODE_DESC = 0x6001,
	REG_HOST_ENDIANNESS = 0x7004,
	REG_MCIA = 0x9014,
};

enum {
	GROUP_802_3,
	GROUP_2863,
	GROUP_2819,
};

#define PORT_UP 1
#define PORT_DOWN 2
#define CONNECTOR_DA 7
/* In pcam_reg.feature_cap_mask */
#define BIT_PTYS_EXTENDED (0x140 + 0x72)
#define BIT_PTYS_CONNECTOR (0x140 + 0x7c)
#define COUNTER_SET 8
#define EEPROM_PAGE_BYTES 128
#define MCIA_DATA 16
#define MCIA_BYTES 48
#define LONGEST_REGISTER 256
#define FRAME_OVERHEAD (SIM_MTU_OVERHEAD + SIM_FCS_BYTES)
#define LIST_MULTICAST 1
#define EQE_SUBTYPE 3
#define EQE_PORT 40
#define PORT_CHANGE_DOWN 1
#define PORT_CHANGE_ACTIVE 4
/* A capture waits for this long after a change: a driver adds its rules one by one. */
#define SETTLE_NS (2 * SIM_NS_PER_S)

/* In the order of sim_netdev.barred_modes, with their bits in the old and the extended fields. */
static const struct link_mode {
	uint32_t mbps, old, extended;
} link_modes[] = {
	{ 1000, 1 << 1, 1 << 1 },  { 10000, 1 << 4, 1 << 4 },  { 25000, 1 << 27, 1 << 6 },
	{ 40000, 1 << 6, 1 << 5 }, { 50000, 1 << 30, 1 << 7 }, { 100000, 1 << 20, 1 << 9 },
	{ 200000, 0, 1 << 12 },	   { 400000, 0, 1 << 15 },     { 800000, 0, 1 << 19 },
};

static void write_ptys(struct sim_netdev *netdev, const uint8_t *reg)
{
	uint32_t barred = 0;

	for (size_t i = 0; i < SIM_COUNT(link_modes); i++)
		if (!(MLXK_GET(ptys_reg, reg, eth_proto_admin) & link_modes[i].old) &&
		    !(MLXK_GET(ptys_reg, reg, ext_eth_proto_admin) & link_modes[i].extended))
			barred |= 1u << i;
	netdev->barred_modes = barred;
	netdev->forced = MLXK_GET(ptys_reg, reg, an_disable_admin);
}

static void access_ptys(struct sim_pci *pci, uint8_t *reg, bool writes)
{
	struct sim_netdev *netdev = &pci->adapter->shared->netdev;
	struct link_mode offered = { 0 }, advertised = { 0 }, running = { 0 };

	if (writes && !pci->adapter->model.vf)
		write_ptys(netdev, reg);
	for (size_t i = 0; i < SIM_COUNT(link_modes); i++) {
		if (link_modes[i].mbps > pci->adapter->model.speed_mbps)
			break;
		offered.old |= link_modes[i].old;
		offered.extended |= link_modes[i].extended;
		if (netdev->barred_modes & 1u << i)
			continue;
		advertised.old |= link_modes[i].old;
		advertised.extended |= link_modes[i].extended;
		if (pci->link_up)
			running = link_modes[i];
	}
#define SHOW(field, modes)                                        \
	(MLXK_SET(ptys_reg, reg, eth_proto_##field, (modes).old), \
	 MLXK_SET(ptys_reg, reg, ext_eth_proto_##field, (modes).extended))
	SHOW(capability, offered), SHOW(admin, advertised), SHOW(oper, running);
#undef SHOW
	MLXK_SET(ptys_reg, reg, an_disable_cap, 1);
	MLXK_SET(ptys_reg, reg, an_disable_admin, netdev->forced);
	MLXK_SET(ptys_reg, reg, connector_type, CONNECTOR_DA);
}

static void access_paos(struct sim_pci *pci, uint8_t *reg, bool writes)
{
	struct sim_netdev *netdev = &pci->adapter->shared->netdev;

	if (writes && MLXK_GET(paos_reg, reg, ase) && !pci->adapter->model.vf) {
		if (MLXK_GET(paos_reg, reg, admin_status) == PORT_UP)
			netdev->flags |= IFF_UP;
		else
			netdev->flags &= ~IFF_UP;
	}
	MLXK_SET(paos_reg, reg, admin_status, netdev->flags & IFF_UP ? PORT_UP : PORT_DOWN);
	MLXK_SET(paos_reg, reg, oper_status, pci->link_up ? PORT_UP : PORT_DOWN);
}

static void access_pmtu(struct sim_netdev *netdev, uint8_t *reg, bool writes)
{
	if (writes)
		netdev->mtu = MLXK_GET(pmtu_reg, reg, admin_mtu) - FRAME_OVERHEAD;
	MLXK_SET(pmtu_reg, reg, max_mtu, SIM_MTU_MAX + FRAME_OVERHEAD);
	MLXK_SET(pmtu_reg, reg, admin_mtu, netdev->mtu + FRAME_OVERHEAD);
	MLXK_SET(pmtu_reg, reg, oper_mtu, netdev->mtu + FRAME_OVERHEAD);
}

static void access_pfcc(struct sim_netdev *netdev, uint8_t *reg, bool writes)
{
	if (writes) {
		netdev->tx_pause = MLXK_GET(pfcc_reg, reg, pptx);
		netdev->rx_pause = MLXK_GET(pfcc_reg, reg, pprx);
	}
	MLXK_SET(pfcc_reg, reg, pptx, netdev->tx_pause);
	MLXK_SET(pfcc_reg, reg, pprx, netdev->rx_pause);
}

/* Each page above the first has 128 bytes of its own, at the addresses from 128. */
static void read_mcia(uint8_t *reg)
{
	size_t at = MLXK_GET(mcia_reg, reg, device_address) +
		    MLXK_GET(mcia_reg, reg, page_number) * EEPROM_PAGE_BYTES;
	size_t size = MIN(MLXK_GET(mcia_reg, reg, size), MCIA_BYTES);

	MLXK_SET(mcia_reg, reg, status, !sim_module_read(reg + MCIA_DATA, at, size));
}

static void read_ppcnt(const struct sim_port_counters *counters, uint8_t *reg)
{
	unsigned int group = MLXK_GET(ppcnt_reg, reg, grp);
	uint64_t rx = 0, tx = 0, rx_bytes = 0, tx_bytes = 0;

	for (int cast = 0; cast < SIM_CAST_COUNT; cast++) {
		rx += counters->rx[cast].packets;
		tx += counters->tx[cast].packets;
		rx_bytes += counters->rx[cast].bytes;
		tx_bytes += counters->tx[cast].bytes;
	}
#define SHOW(name, field, value)         \
	if (group == GROUP_##name)       \
	mlxk_bits_set(reg + COUNTER_SET, \
		      MLXK_OFFSET_eth_##name##_cntrs_grp_data_layout_##field##_high, 64, value)
	SHOW(802_3, a_frames_transmitted_ok, tx);
	SHOW(802_3, a_frames_received_ok, rx);
	SHOW(802_3, a_frame_check_sequence_errors, counters->rx_bad_fcs);
	SHOW(802_3, a_octets_transmitted_ok, tx_bytes + tx * SIM_FCS_BYTES);
	SHOW(802_3, a_octets_received_ok, rx_bytes + rx * SIM_FCS_BYTES);
	SHOW(2863, if_in_discards, counters->rx_discards);
	SHOW(2863, if_out_discards, counters->tx_discards);
	SHOW(2819, ether_stats_oversize_pkts, counters->rx_oversize);
#undef SHOW
}

static int access_register(struct sim_command *command)
{
	const size_t header = MLXK_SIZE(access_register_in);
	struct sim_pci *pci = sim_pci_of(command->adapter);
	struct sim_run_port *port = command->adapter->shared;
	bool writes = command->op_mod != MLXK_REGISTER_READ;
	unsigned int number = MLXK_GET(access_register_in, command->in, register_id);
	uint8_t reg[LONGEST_REGISTER];

	memcpy(reg, command->in + header, sizeof(reg));
	if (number == REG_PTYS) {
		access_ptys(pci, reg, writes);
	} else if (number == REG_PAOS) {
		access_paos(pci, reg, writes);
	} else if (number == REG_PMTU) {
		access_pmtu(&port->netdev, reg, writes);
	} else if (number == REG_PFCC) {
		access_pfcc(&port->netdev, reg, writes);
	} else if (number == REG_PPCNT) {
		read_ppcnt(&port->counters, reg);
	} else if (number == REG_MCIA) {
		read_mcia(reg);
	} else if (number == REG_PCAM) {
		mlxk_bits_set(reg, BIT_PTYS_EXTENDED, 1, 1);
		mlxk_bits_set(reg, BIT_PTYS_CONNECTOR, 1, 1);
	} else if (number != REG_PMLP && number != REG_NODE_DESC && number != REG_HOST_ENDIANNESS) {
		command->excused = true;
		return sim_bad_parameter(command, "register %#x is not modelled", number);
	}
	memcpy(command->out + header, reg, MIN(command->out_size - header, sizeof(reg)));
	return 0;
}

static int query_vport(struct sim_command *command)
{
	uint8_t *context = MLXK_ADDR(query_nic_vport_context_out, command->out, nic_vport_context);

	if (!command->uid)
		sim_command_clear_unnamed((uint8_t *)command->in, command->in_size);
	if (sim_command_dispatch(command))
		return command->status;
	sim_sysfs_guid(0, MLXK_ADDR(nic_vport_context, context, system_image_guid));
	sim_sysfs_guid(command->adapter->index, MLXK_ADDR(nic_vport_context, context, node_guid));
	sim_sysfs_guid(command->adapter->index, MLXK_ADDR(nic_vport_context, context, port_guid));
	return 0;
}

/* Linux gives its unicast and its multicast addresses in two lists, each whole. */
static void set_addresses(struct sim_netdev *netdev, const uint8_t *list, size_t count,
			  bool multicast)
{
	for (int i = 0; i < SIM_MAX_MACS; i++) {
		uint64_t address = 0;

		if (netdev->extra_macs[i] && (netdev->extra_macs[i] & 1) != multicast)
			continue;
		if (count) {
			memcpy(&address, MLXK_ADDR(mac_address_layout, list, mac_addr_47_32),
			       SIM_MAC_SIZE);
			list += MLXK_SIZE(mac_address_layout);
			count--;
		}
		netdev->extra_macs[i] = address;
	}
}

static int modify_vport(struct sim_command *command)
{
	const uint8_t *fields = MLXK_ADDR(modify_nic_vport_context_in, command->in, field_select);
	const uint8_t *context =
		MLXK_ADDR(modify_nic_vport_context_in, command->in, nic_vport_context);
	unsigned int list = MLXK_GET(nic_vport_context, context, allowed_list_type);
	size_t count = MLXK_GET(nic_vport_context, context, allowed_list_size);
	struct sim_adapter *function = sim_function_get(command);
	struct sim_netdev *netdev;

	if (!function)
		return command->status;
	netdev = &function->shared->netdev;
	if (MLXK_GET(modify_nic_vport_field_select, fields, permanent_address))
		memcpy(netdev->mac,
		       MLXK_ADDR(mac_address_layout,
				 MLXK_ADDR(nic_vport_context, context, permanent_address),
				 mac_addr_47_32),
		       SIM_MAC_SIZE);
	if (MLXK_GET(modify_nic_vport_field_select, fields, promisc))
		netdev->flags = (netdev->flags & ~(IFF_PROMISC | IFF_ALLMULTI)) |
				MLXK_GET(nic_vport_context, context, promisc_all) * IFF_PROMISC |
				MLXK_GET(nic_vport_context, context, promisc_mc) * IFF_ALLMULTI;
	if (MLXK_GET(modify_nic_vport_field_select, fields, addresses_list) &&
	    list <= LIST_MULTICAST &&
	    !sim_check_list(command, MLXK_SIZE(modify_nic_vport_context_in), count,
			    MLXK_SIZE(mac_address_layout)))
		set_addresses(netdev, command->in + MLXK_SIZE(modify_nic_vport_context_in), count,
			      list == LIST_MULTICAST);
	return command->status;
}

const struct sim_handler sim_port_handlers[] = {
	{ MLXK_CMD_ACCESS_REG, access_register, SIM_READS },
	{ MLXK_CMD_QUERY_NIC_VPORT_CONTEXT, query_vport, SIM_READS },
	{ MLXK_CMD_MODIFY_NIC_VPORT_CONTEXT, modify_vport, 0 },
	{ 0 },
};

/* Whether one of Linux's entries leads to a program's TIR or table. */
static bool has_root_rule(const struct sim_adapter *adapter)
{
	const struct sim_object *entry;

	TAILQ_FOREACH (entry, &adapter->objects[SIM_TYPE_flow_entry], link)
		for (uint32_t i = 0; !entry->uid && i < entry->held_count; i++)
			if (entry->held[i]->uid)
				return true;
	return false;
}

/* The netdev has rules from the start, and would take or drop a capture before any program. */
static void hold_capture(struct sim_pci *pci)
{
	struct sim_adapter *adapter = pci->adapter;
	struct sim_run_port *port = adapter->shared;

	if ((port->wire != SIM_WIRE_PCAP && !adapter->eswitch) ||
	    pci->checked_ns == adapter->changed_ns)
		return;
	port->capture_held = true;
	if (sim_clock_now_ns() - adapter->changed_ns < SETTLE_NS)
		return;
	pci->checked_ns = adapter->changed_ns;
	port->capture_held = !has_root_rule(adapter) && !(port->netdev.flags & IFF_PROMISC);
}

void sim_port_watch(struct sim_pci *pci)
{
	uint8_t eqe[SIM_EQE_BYTES] = { 0, SIM_EQ_PORT_CHANGE, [EQE_PORT] = 1 << 4 };

	hold_capture(pci);
	if (pci->link_up == sim_port_link_is_up(pci->adapter->index))
		return;
	pci->link_up = !pci->link_up;
	eqe[EQE_SUBTYPE] = pci->link_up ? PORT_CHANGE_ACTIVE : PORT_CHANGE_DOWN;
	sim_eq_post(pci, sim_eq_for(pci, SIM_EQ_PORT_CHANGE), eqe);
}
