/* SPDX-License-Identifier: BSD-3-Clause */
/* The ethtool ioctl: link settings, pause, the module, driver information and statistics. */
#include <errno.h>
#include <linux/ethtool.h>
#include <stdio.h>
#include <string.h>

#include "sim/kernel/netdev.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MASK_WORDS 4

enum {
	SUPPORTED,
	ADVERTISED,
	PEER_ADVERTISED,
	MASK_COUNT,
};

static const struct {
	uint32_t mbps;
	unsigned int bit;
} link_modes[] = {
	{ 1000, ETHTOOL_LINK_MODE_1000baseKX_Full_BIT },
	{ 10000, ETHTOOL_LINK_MODE_10000baseKR_Full_BIT },
	{ 25000, ETHTOOL_LINK_MODE_25000baseCR_Full_BIT },
	{ 40000, ETHTOOL_LINK_MODE_40000baseCR4_Full_BIT },
	{ 50000, ETHTOOL_LINK_MODE_50000baseCR2_Full_BIT },
	{ 100000, ETHTOOL_LINK_MODE_100000baseCR4_Full_BIT },
	{ 200000, ETHTOOL_LINK_MODE_200000baseCR4_Full_BIT },
	{ 400000, ETHTOOL_LINK_MODE_400000baseCR8_Full_BIT },
	{ 800000, 93 }, /* 800000baseCR8, which older headers lack. */
};

static void set_bit(uint32_t *mask, unsigned int bit)
{
	mask[bit / 32] |= 1U << bit % 32;
}

static bool is_virtual(unsigned int interface)
{
	return sim_port_model(sim_interface_port(interface))->vf;
}

/* The fastest advertised mode, or 0 without a link. */
static uint32_t speed_of(unsigned int port)
{
	uint32_t mbps = 0;

	for (size_t i = 0; i < COUNT(link_modes); i++)
		if (link_modes[i].mbps <= sim_run()->model.speed_mbps &&
		    !(sim_netdev(port)->barred_modes & 1U << i))
			mbps = link_modes[i].mbps;
	return sim_port_link_is_up(port) ? mbps : 0;
}

static int get_link_settings(unsigned int interface, void *request)
{
	struct ethtool_link_settings *settings = request;
	uint32_t masks[MASK_COUNT][MASK_WORDS] = { 0 };
	bool forced = sim_netdev(interface)->forced;
	uint32_t fastest = sim_run()->model.speed_mbps;
	bool agreed = settings->link_mode_masks_nwords == MASK_WORDS;
	uint32_t mbps = interface == SIM_BOND ? speed_of(0) + speed_of(1) : speed_of(interface);
	bool up = sim_interface_is_running(interface);

	/* The first call only learns the size of the masks. */
	*settings = (struct ethtool_link_settings){
		.cmd = ETHTOOL_GLINKSETTINGS,
		.link_mode_masks_nwords = agreed ? MASK_WORDS : -MASK_WORDS,
	};
	if (!agreed)
		return 0;
	settings->speed = mbps ? mbps : (uint32_t)SPEED_UNKNOWN;
	settings->duplex = up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	/* A bond tells only the sum of its members' speeds. */
	if (interface == SIM_BOND) {
		settings->port = PORT_OTHER;
		memcpy(settings->link_mode_masks, masks, sizeof(masks));
		return 0;
	}
	settings->port = PORT_DA;
	settings->autoneg = forced ? AUTONEG_DISABLE : AUTONEG_ENABLE;
	set_bit(masks[SUPPORTED], ETHTOOL_LINK_MODE_Autoneg_BIT);
	set_bit(masks[SUPPORTED], ETHTOOL_LINK_MODE_Pause_BIT);
	if (!forced)
		set_bit(masks[ADVERTISED], ETHTOOL_LINK_MODE_Autoneg_BIT);
	for (size_t i = 0; i < COUNT(link_modes) && link_modes[i].mbps <= fastest; i++) {
		set_bit(masks[SUPPORTED], link_modes[i].bit);
		if (!(sim_netdev(interface)->barred_modes & 1U << i))
			set_bit(masks[ADVERTISED], link_modes[i].bit);
	}
	memcpy(settings->link_mode_masks, masks, sizeof(masks));
	return 0;
}

static int set_link_settings(unsigned int interface, void *request)
{
	const struct ethtool_link_settings *settings = request;
	const uint32_t *advertised = &settings->link_mode_masks[(size_t)ADVERTISED * MASK_WORDS];
	const struct sim_model *model = &sim_run()->model;
	bool forced = settings->autoneg != AUTONEG_ENABLE;
	uint32_t modes = 0;

	if (settings->link_mode_masks_nwords != MASK_WORDS)
		return -EINVAL;
	for (size_t i = 0; i < COUNT(link_modes) && link_modes[i].mbps <= model->speed_mbps; i++)
		if (forced ? link_modes[i].mbps == settings->speed :
			     advertised[link_modes[i].bit / 32] & 1U << link_modes[i].bit % 32)
			modes |= 1U << i;
	if (!modes)
		return -EINVAL;
	/* A VF cannot change the link, and Linux does not report the firmware's refusal. */
	if (!is_virtual(interface)) {
		sim_netdev(interface)->forced = forced;
		sim_netdev(interface)->barred_modes = ~modes;
	}
	return 0;
}

static int get_link(unsigned int interface, void *request)
{
	((struct ethtool_value *)request)->data = sim_interface_is_running(interface);
	return 0;
}

static int get_pause(unsigned int interface, void *request)
{
	*(struct ethtool_pauseparam *)request = (struct ethtool_pauseparam){
		.cmd = ETHTOOL_GPAUSEPARAM,
		.rx_pause = sim_netdev(interface)->rx_pause,
		.tx_pause = sim_netdev(interface)->tx_pause,
	};
	return 0;
}

static int set_pause(unsigned int interface, void *request)
{
	const struct ethtool_pauseparam *pause = request;

	if (is_virtual(interface))
		return -EOPNOTSUPP;
	if (pause->autoneg)
		return -EINVAL; /* Linux's driver does not negotiate pause. */
	sim_netdev(interface)->rx_pause = pause->rx_pause;
	sim_netdev(interface)->tx_pause = pause->tx_pause;
	return 0;
}

/* A QSFP28 cable. SFF-8636 puts the identifier at bytes 0 and 128, and the vendor name at 148. */
static const struct {
	uint8_t lower_page[128];
	uint8_t identity[20];
	char vendor_and_rest[ETH_MODULE_SFF_8636_MAX_LEN - 148];
} module = { .lower_page = { 0x11, 0x07 },
	     .identity = { 0x11 },
	     .vendor_and_rest = "mlxk-sim        " };

bool sim_module_read(void *to, uint64_t offset, uint32_t size)
{
	if (!size || offset + size > sizeof(module))
		return false;
	memcpy(to, (const char *)&module + offset, size);
	return true;
}

static int get_module_info(unsigned int interface, void *request)
{
	(void)interface;
	*(struct ethtool_modinfo *)request = (struct ethtool_modinfo){
		.cmd = ETHTOOL_GMODULEINFO,
		.type = ETH_MODULE_SFF_8636,
		.eeprom_len = sizeof(module),
	};
	return 0;
}

static int get_module_eeprom(unsigned int interface, void *request)
{
	struct ethtool_eeprom *eeprom = request;

	(void)interface;
	return sim_module_read(eeprom->data, eeprom->offset, eeprom->len) ? 0 : -EINVAL;
}

/* A virtual function cannot see the physical port's counters. */
static bool is_shown(unsigned int interface, unsigned int index)
{
	const char *name = sim_statistic_name(interface, index);

	return strcmp(name, sim_run()->missing_counter) != 0 &&
	       !(is_virtual(interface) && strstr(name, "_phy"));
}

static uint32_t statistic_count(unsigned int interface)
{
	uint32_t count = 0;

	for (unsigned int i = 0; sim_statistic_name(interface, i); i++)
		count += is_shown(interface, i);
	return count;
}

static int get_driver_info(unsigned int interface, void *request)
{
	const struct sim_model *model = &sim_run()->model;
	const struct sim_run_port *port = &sim_run()->ports[sim_interface_port(interface)];
	struct ethtool_drvinfo *info = request;

	*info = (struct ethtool_drvinfo){
		.cmd = ETHTOOL_GDRVINFO,
		.version = "mlxk-sim " MLXK_VERSION,
		.n_stats = statistic_count(interface),
	};
	if (interface == SIM_BOND) {
		strcpy(info->driver, "bonding");
		return 0;
	}
	strcpy(info->driver, sim_model_is_mlx4(model) ? "mlx4_en" : "mlx5_core");
	if (sim_is_representor(interface)) {
		strcpy(info->driver, "mlx5e_rep");
		port = &sim_run()->ports[port->parent];
	}
	snprintf(info->fw_version, sizeof(info->fw_version), "%u.%u.%04u", model->firmware[0],
		 model->firmware[1], model->firmware[2]);
	snprintf(info->bus_info, sizeof(info->bus_info), "%s", port->pci_address);
	return 0;
}

static int get_set_sizes(unsigned int interface, void *request)
{
	struct ethtool_sset_info *info = request;

	info->sset_mask &= UINT64_C(1) << ETH_SS_STATS;
	if (info->sset_mask)
		info->data[0] = statistic_count(interface);
	return 0;
}

static int get_strings(unsigned int interface, void *request)
{
	struct ethtool_gstrings *strings = request;

	if (strings->string_set != ETH_SS_STATS)
		return -EOPNOTSUPP;
	strings->len = 0;
	for (unsigned int i = 0; sim_statistic_name(interface, i); i++) {
		char *slot = (char *)strings->data + (size_t)strings->len * ETH_GSTRING_LEN;

		if (!is_shown(interface, i))
			continue;
		memset(slot, 0, ETH_GSTRING_LEN);
		snprintf(slot, ETH_GSTRING_LEN, "%s", sim_statistic_name(interface, i));
		strings->len++;
	}
	return 0;
}

static int get_statistics(unsigned int interface, void *request)
{
	struct ethtool_stats *stats = request;

	stats->n_stats = 0;
	for (unsigned int i = 0; sim_statistic_name(interface, i); i++)
		if (is_shown(interface, i))
			stats->data[stats->n_stats++] = sim_statistic_value(interface, i);
	return 0;
}

/* Which interfaces have a command, besides a function's own. */
#define ON_REPRESENTOR 0x1
#define ON_BOND 0x2

static const struct {
	uint32_t number;
	bool needs_admin;
	unsigned int also;
	int (*run)(unsigned int interface, void *request);
} commands[] = {
	{ ETHTOOL_GDRVINFO, false, ON_REPRESENTOR | ON_BOND, get_driver_info },
	{ ETHTOOL_GLINK, false, ON_REPRESENTOR | ON_BOND, get_link },
	{ ETHTOOL_GLINKSETTINGS, false, ON_BOND, get_link_settings },
	{ ETHTOOL_SLINKSETTINGS, true, 0, set_link_settings },
	{ ETHTOOL_GPAUSEPARAM, false, 0, get_pause },
	{ ETHTOOL_SPAUSEPARAM, true, 0, set_pause },
	{ ETHTOOL_GMODULEINFO, true, 0, get_module_info },
	{ ETHTOOL_GMODULEEEPROM, true, 0, get_module_eeprom },
	{ ETHTOOL_GSSET_INFO, false, ON_REPRESENTOR | ON_BOND, get_set_sizes },
	{ ETHTOOL_GSTRINGS, false, ON_REPRESENTOR, get_strings },
	{ ETHTOOL_GSTATS, false, ON_REPRESENTOR, get_statistics },
};

int sim_ethtool(unsigned int interface, void *request)
{
	if (!request)
		return -EFAULT;
	for (size_t i = 0; i < COUNT(commands); i++) {
		if (commands[i].number != *(const uint32_t *)request)
			continue;
		if (commands[i].needs_admin && !sim_run()->net_admin)
			return -EPERM;
		if (interface >= SIM_MAX_PORTS &&
		    !(commands[i].also & (interface == SIM_BOND ? ON_BOND : ON_REPRESENTOR)))
			break;
		return commands[i].run(interface, request);
	}
	return -EOPNOTSUPP;
}
