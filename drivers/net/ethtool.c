/* SPDX-License-Identifier: BSD-3-Clause */
/* The ethtool requests whose answers have no fixed size. */

#include "drivers/net/ethtool.h"

#include <limits.h>
#include <stdlib.h>

#include <linux/ethtool.h>

#include "common/compat.h"

/* The kernel writes as many counters as it has by then, whatever room there is. */
#define SPARE_COUNTERS 32768
#define READ_TRIES 3

#define MODE(mbps, medium, speed) \
	[ETHTOOL_LINK_MODE_##mbps##base##medium##_Full_BIT] = RTE_ETH_LINK_SPEED_##speed

/* clang-format off */
/* The modes that Linux's mlx5 driver reports. */
static const uint32_t speed_of_mode[] = {
	MODE(100, T, 100M),
	MODE(1000, T, 1G), MODE(1000, KX, 1G), MODE(1000, X, 1G),
	MODE(2500, T, 2_5G),
	MODE(5000, T, 5G),
	MODE(10000, T, 10G), MODE(10000, KX4, 10G), MODE(10000, KR, 10G), MODE(10000, CR, 10G),
	MODE(10000, SR, 10G), MODE(10000, LR, 10G), MODE(10000, ER, 10G),
	MODE(20000, KR2, 20G),
	MODE(25000, CR, 25G), MODE(25000, KR, 25G), MODE(25000, SR, 25G),
	MODE(40000, KR4, 40G), MODE(40000, CR4, 40G), MODE(40000, SR4, 40G), MODE(40000, LR4, 40G),
	MODE(50000, CR2, 50G), MODE(50000, KR2, 50G), MODE(50000, SR2, 50G), MODE(50000, KR, 50G),
	MODE(50000, SR, 50G), MODE(50000, CR, 50G), MODE(50000, LR_ER_FR, 50G),
	MODE(50000, DR, 50G),
	MODE(56000, KR4, 56G), MODE(56000, CR4, 56G), MODE(56000, SR4, 56G), MODE(56000, LR4, 56G),
	MODE(100000, KR4, 100G), MODE(100000, SR4, 100G), MODE(100000, CR4, 100G),
	MODE(100000, LR4_ER4, 100G), MODE(100000, KR2, 100G), MODE(100000, SR2, 100G),
	MODE(100000, CR2, 100G), MODE(100000, LR2_ER2_FR2, 100G), MODE(100000, DR2, 100G),
	MODE(100000, KR, 100G), MODE(100000, SR, 100G), MODE(100000, LR_ER_FR, 100G),
	MODE(100000, CR, 100G), MODE(100000, DR, 100G),
	MODE(200000, KR4, 200G), MODE(200000, SR4, 200G), MODE(200000, LR4_ER4_FR4, 200G),
	MODE(200000, DR4, 200G), MODE(200000, CR4, 200G), MODE(200000, KR2, 200G),
	MODE(200000, SR2, 200G), MODE(200000, LR2_ER2_FR2, 200G), MODE(200000, DR2, 200G),
	MODE(200000, CR2, 200G),
	MODE(400000, KR8, 400G), MODE(400000, SR8, 400G), MODE(400000, LR8_ER8_FR8, 400G),
	MODE(400000, DR8, 400G), MODE(400000, CR8, 400G), MODE(400000, KR4, 400G),
	MODE(400000, SR4, 400G), MODE(400000, LR4_ER4_FR4, 400G), MODE(400000, DR4, 400G),
	MODE(400000, CR4, 400G),
};
/* clang-format on */

int mlxk_ethtool_get_link(const struct mlxk_netdev *netdev, struct mlxk_ethtool_link *link)
{
	union {
		struct ethtool_link_settings settings;
		uint32_t words[sizeof(struct ethtool_link_settings) / 4 + 3 * (size_t)SCHAR_MAX];
	} query = { .words = { ETHTOOL_GLINKSETTINGS } };
	const uint32_t *supported = &query.words[sizeof(query.settings) / 4];
	/* The first answer gives only the size of the masks, negated. */
	int err = mlxk_netdev_ethtool(netdev, &query);

	query.settings.link_mode_masks_nwords = (int8_t)-query.settings.link_mode_masks_nwords;
	if (!err)
		err = mlxk_netdev_ethtool(netdev, &query);
	if (err)
		return err;
	*link = (struct mlxk_ethtool_link){
		/* Linux calls it unknown in a link mode that is newer than itself. */
		.full_duplex = query.settings.duplex != DUPLEX_HALF,
		.autonegotiated = query.settings.autoneg == AUTONEG_ENABLE,
		.mbps = query.settings.speed == (uint32_t)SPEED_UNKNOWN ? 0 : query.settings.speed,
	};
	for (int mode = 0; mode < (int)RTE_DIM(speed_of_mode); mode++)
		if (mode / 32 < query.settings.link_mode_masks_nwords &&
		    supported[mode / 32] & RTE_BIT32(mode % 32))
			link->speeds |= speed_of_mode[mode];
	return 0;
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
