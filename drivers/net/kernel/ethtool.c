/* SPDX-License-Identifier: BSD-3-Clause */
/* The ethtool requests whose answers have no fixed size. */

#include "drivers/net/kernel/netdev.h"

#include <limits.h>
#include <stdlib.h>

#include <linux/ethtool.h>

#include <rte_ethdev.h>

/* The kernel writes as many counters as it has by then, whatever room there is. */
#define SPARE_COUNTERS 32768
#define READ_TRIES 3

#define MODE(mbps, medium) [ETHTOOL_LINK_MODE_##mbps##base##medium##_Full_BIT] = (mbps)
/* Stands for the speeds that this DPDK has no flag for. */
#define UNNAMED_SPEED RTE_BIT32(31)

enum mask {
	SUPPORTED,
	ADVERTISED,
};

/* The three masks follow the structure, each as long as the kernel says. */
union mlxk_ethtool_settings {
	struct ethtool_link_settings link;
	uint32_t words[sizeof(struct ethtool_link_settings) / 4 + 3 * (size_t)SCHAR_MAX];
};

/* clang-format off */
/* The modes that Linux's mlx5 driver reports. */
static const uint32_t mbps_of_mode[] = {
	MODE(100, T),
	MODE(1000, T), MODE(1000, KX), MODE(1000, X),
	MODE(2500, T),
	MODE(5000, T),
	MODE(10000, T), MODE(10000, KX4), MODE(10000, KR), MODE(10000, CR),
	MODE(10000, SR), MODE(10000, LR), MODE(10000, ER),
	MODE(20000, KR2),
	MODE(25000, CR), MODE(25000, KR), MODE(25000, SR),
	MODE(40000, KR4), MODE(40000, CR4), MODE(40000, SR4), MODE(40000, LR4),
	MODE(50000, CR2), MODE(50000, KR2), MODE(50000, SR2), MODE(50000, KR),
	MODE(50000, SR), MODE(50000, CR), MODE(50000, LR_ER_FR),
	MODE(50000, DR),
	MODE(56000, KR4), MODE(56000, CR4), MODE(56000, SR4), MODE(56000, LR4),
	MODE(100000, KR4), MODE(100000, SR4), MODE(100000, CR4),
	MODE(100000, LR4_ER4), MODE(100000, KR2), MODE(100000, SR2),
	MODE(100000, CR2), MODE(100000, LR2_ER2_FR2), MODE(100000, DR2),
	MODE(100000, KR), MODE(100000, SR), MODE(100000, LR_ER_FR),
	MODE(100000, CR), MODE(100000, DR),
	MODE(200000, KR4), MODE(200000, SR4), MODE(200000, LR4_ER4_FR4),
	MODE(200000, DR4), MODE(200000, CR4), MODE(200000, KR2),
	MODE(200000, SR2), MODE(200000, LR2_ER2_FR2), MODE(200000, DR2),
	MODE(200000, CR2),
	MODE(400000, KR8), MODE(400000, SR8), MODE(400000, LR8_ER8_FR8),
	MODE(400000, DR8), MODE(400000, CR8), MODE(400000, KR4),
	MODE(400000, SR4), MODE(400000, LR4_ER4_FR4), MODE(400000, DR4),
	MODE(400000, CR4),
	/* By number, from Linux 6.15's <linux/ethtool.h>: older headers lack the names. */
	[93 ... 98] = 800000, [103 ... 108] = 200000, [109 ... 114] = 400000, [115 ... 120] = 800000,
};
/* clang-format on */

static int get_settings(const struct mlxk_netdev *netdev, union mlxk_ethtool_settings *settings)
{
	int err;

	*settings = (union mlxk_ethtool_settings){ .words = { ETHTOOL_GLINKSETTINGS } };
	/* The first answer gives only the size of the masks, negated. */
	err = mlxk_netdev_ethtool(netdev, settings);
	settings->link.link_mode_masks_nwords = (int8_t)-settings->link.link_mode_masks_nwords;
	return err ? err : mlxk_netdev_ethtool(netdev, settings);
}

static int count_modes(const union mlxk_ethtool_settings *settings)
{
	return RTE_MIN(32 * settings->link.link_mode_masks_nwords, (int)RTE_DIM(mbps_of_mode));
}

static size_t word_of(const union mlxk_ethtool_settings *settings, enum mask mask, int mode)
{
	return sizeof(settings->link) / 4 + (size_t)mask * settings->link.link_mode_masks_nwords +
	       mode / 32;
}

/* 0 unless the mode is in the mask, and is one that has a speed. */
static uint32_t mbps_in(const union mlxk_ethtool_settings *settings, enum mask mask, int mode)
{
	bool is_set = settings->words[word_of(settings, mask, mode)] & RTE_BIT32(mode % 32);

	return is_set ? mbps_of_mode[mode] : 0;
}

static uint32_t flag_of(uint32_t mbps)
{
	return mbps ? rte_eth_speed_bitflag(mbps, RTE_ETH_LINK_FULL_DUPLEX) ?: UNNAMED_SPEED : 0;
}

static uint32_t speeds_in(const union mlxk_ethtool_settings *settings, enum mask mask)
{
	uint32_t speeds = 0;

	for (int mode = 0; mode < count_modes(settings); mode++)
		speeds |= flag_of(mbps_in(settings, mask, mode));
	return speeds;
}

int mlxk_ethtool_get_link(const struct mlxk_netdev *netdev, struct mlxk_ethtool_link *link)
{
	union mlxk_ethtool_settings settings;
	int err = get_settings(netdev, &settings);

	if (err)
		return err;
	*link = (struct mlxk_ethtool_link){
		/* Linux calls it unknown in a link mode that is newer than itself. */
		.full_duplex = settings.link.duplex != DUPLEX_HALF,
		.autonegotiated = settings.link.autoneg == AUTONEG_ENABLE,
		.mbps = settings.link.speed == (uint32_t)SPEED_UNKNOWN ? 0 : settings.link.speed,
		.speeds = speeds_in(&settings, SUPPORTED) & ~UNNAMED_SPEED,
	};
	return 0;
}

/* Without negotiation Linux goes by the speed, which a link that is down did not tell. */
static int put_settings(const struct mlxk_netdev *netdev, union mlxk_ethtool_settings *settings)
{
	settings->link.cmd = ETHTOOL_SLINKSETTINGS;
	settings->link.duplex = DUPLEX_FULL;
	settings->link.speed = 0;
	for (int mode = 0; mode < count_modes(settings); mode++)
		settings->link.speed =
			RTE_MAX(settings->link.speed, mbps_in(settings, ADVERTISED, mode));
	return mlxk_netdev_ethtool(netdev, settings);
}

static uint32_t as_link_speeds(const union mlxk_ethtool_settings *settings)
{
	return speeds_in(settings, ADVERTISED) |
	       (settings->link.autoneg == AUTONEG_ENABLE ? 0 : RTE_ETH_LINK_SPEED_FIXED);
}

static void choose_speeds(union mlxk_ethtool_settings *settings, uint32_t link_speeds)
{
	settings->link.autoneg =
		link_speeds & RTE_ETH_LINK_SPEED_FIXED ? AUTONEG_DISABLE : AUTONEG_ENABLE;
	for (int mode = 0; mode < count_modes(settings); mode++) {
		uint32_t *word = &settings->words[word_of(settings, ADVERTISED, mode)];

		if (flag_of(mbps_in(settings, SUPPORTED, mode)) & link_speeds)
			*word |= RTE_BIT32(mode % 32);
		else if (mbps_of_mode[mode])
			*word &= ~RTE_BIT32(mode % 32);
	}
}

int mlxk_ethtool_set_speeds(struct mlxk_netdev *netdev, uint32_t link_speeds)
{
	union mlxk_ethtool_settings settings, *before = malloc(sizeof(*before));
	int err = before ? get_settings(netdev, before) : -ENOMEM;

	if (err || as_link_speeds(before) == link_speeds) {
		free(before);
		return err;
	}
	settings = *before;
	choose_speeds(&settings, link_speeds);
	err = put_settings(netdev, &settings);
	if (err || netdev->found_settings)
		free(before);
	else
		netdev->found_settings = before;
	/* mlx5e_ethtool_set_link_ksettings() drops the firmware's refusal, as of a VF's request. */
	if (!err)
		err = get_settings(netdev, &settings);
	return err || as_link_speeds(&settings) == link_speeds ? err : -ENOTSUP;
}

int mlxk_ethtool_restore_speeds(struct mlxk_netdev *netdev)
{
	int err = netdev->found_settings ? put_settings(netdev, netdev->found_settings) : 0;

	free(netdev->found_settings);
	netdev->found_settings = NULL;
	return err;
}

static int read_counters(const struct mlxk_netdev *netdev, uint32_t count,
			 mlxk_ethtool_visitor *visit, void *context)
{
	size_t room = (size_t)count + SPARE_COUNTERS;
	struct ethtool_gstrings *names = malloc(sizeof(*names) + room * ETH_GSTRING_LEN);
	struct ethtool_stats *values = malloc(sizeof(*values) + room * sizeof(uint64_t));
	int err = names && values ? 0 : -ENOMEM;

	if (!err) {
		*names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_STATS, count };
		*values = (struct ethtool_stats){ ETHTOOL_GSTATS, count };
		err = mlxk_netdev_ethtool(netdev, names);
	}
	if (!err)
		err = mlxk_netdev_ethtool(netdev, values);
	if (!err && (names->len != count || values->n_stats != count))
		err = -EAGAIN;
	for (size_t i = 0; !err && i < count; i++) {
		char name[ETH_GSTRING_LEN + 1] = { 0 };

		memcpy(name, names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
		visit(name, values->data[i], context);
	}
	free(names);
	free(values);
	return err;
}

int mlxk_ethtool_read_counters(const struct mlxk_netdev *netdev, mlxk_ethtool_visitor *visit,
			       void *context)
{
	int err = -EAGAIN;

	for (int i = 0; i < READ_TRIES && err == -EAGAIN; i++) {
		struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };

		err = mlxk_netdev_ethtool(netdev, &driver);
		if (!err)
			err = read_counters(netdev, driver.n_stats, visit, context);
	}
	return err;
}
