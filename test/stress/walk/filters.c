/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that change filters and RSS, and what those do with a frame. */

#include "test/stress/walk/walk.h"

/* Unicast addresses come first. The last two are always taken. */
#define UNICASTS 4
#define GROUPS 3
static const struct rte_ether_addr addresses[] = {
	{ { 2, 0, 0, 0, 8, 0 } },
	{ { 2, 0, 0, 0, 9, 1 } },
	{ { 2, 0, 0, 0, 9, 2 } },
	{ { 2, 0, 0, 0, 9, 3 } },
	{ { 1, 0, 0x5e, 0, 0, 1 } },
	{ { 1, 0, 0x5e, 0, 0, 2 } },
	{ { 1, 0, 0x5e, 0, 0, 3 } },
	{ { 0x33, 0x33, 0, 0, 0, 1 } },
	{ { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } },
};

static struct filters {
	unsigned int own; /* In `addresses`. */
	uint32_t added, listed; /* A bit for each of those. */
	uint32_t vlans;
	bool promiscuous, all_multicast, isolated;
	uint64_t types;
	uint8_t rss_key[RSS_KEY_BYTES];
	uint16_t table[WALK_RETA_SIZE];
} filters;

void walk_filters_reset(void)
{
	filters = (struct filters){ 0 };
}

static bool has_rss(void)
{
	return walk.conf.rxmode.mq_mode == RTE_ETH_MQ_RX_RSS;
}

void walk_rss_reset(void)
{
	filters.types = walk.conf.rx_adv_conf.rss_conf.rss_hf;
	steer_read_rss_key(&walk.port, filters.rss_key);
	for (unsigned int i = 0; i < WALK_RETA_SIZE; i++)
		filters.table[i] = has_rss() && walk.rx_count ? i % walk.rx_count : 0;
}

struct rte_ether_addr walk_any_address(void)
{
	return addresses[ONE_IN(2) ? filters.own : PICK(0, RTE_DIM(addresses) - 1)];
}

static void set_multicast_list(void)
{
	struct rte_ether_addr list[UNICASTS + GROUPS];
	uint32_t chosen = PICK(0, RTE_BIT32(GROUPS) - 1) << UNICASTS, count = 0;

	chosen |= ONE_IN(8);
	for (unsigned int i = 0; i < RTE_DIM(list); i++)
		if (chosen & RTE_BIT32(i))
			list[count++] = addresses[i];
	if (ATTEMPT(true, rte_eth_dev_set_mc_addr_list(walk.port.id, count ? list : NULL, count)))
		filters.listed = chosen;
}

void walk_change_address(void)
{
	const unsigned int index = PICK(0, UNICASTS + GROUPS - 1), bit = RTE_BIT32(index);
	struct rte_ether_addr address = addresses[index];

	NOTE("  address %u", index);
	switch (PICK(0, 3)) {
	case 0:
		if (ATTEMPT(true, rte_eth_dev_mac_addr_add(walk.port.id, &address, 0)) &&
		    index != filters.own)
			filters.added |= bit;
		break;
	case 1:
		if (ATTEMPT(index != filters.own,
			    rte_eth_dev_mac_addr_remove(walk.port.id, &address)))
			filters.added &= ~bit;
		break;
	case 2:
		if (ATTEMPT(index < UNICASTS && !(filters.added & bit),
			    rte_eth_dev_default_mac_addr_set(walk.port.id, &address)))
			filters.own = index;
		break;
	default:
		set_multicast_list();
	}
}

void walk_change_mode(void)
{
	const uint16_t id = walk.port.id;
	const bool on = ONE_IN(2), isolates = ONE_IN(4);

	NOTE("  on: %d, isolates: %d", on, isolates);
	switch (PICK(0, 2)) {
	case 0:
		if (ATTEMPT(true,
			    on ? rte_eth_promiscuous_enable(id) : rte_eth_promiscuous_disable(id)))
			filters.promiscuous = on;
		break;
	case 1:
		if (ATTEMPT(true, on ? rte_eth_allmulticast_enable(id) :
				       rte_eth_allmulticast_disable(id)))
			filters.all_multicast = on;
		break;
	default:
		if (ATTEMPT(true, rte_flow_isolate(id, isolates, NULL)))
			filters.isolated = isolates;
	}
}

static void set_vlan_offloads(void)
{
	uint64_t *offloads = &walk.conf.rxmode.offloads;
	const bool strips = ONE_IN(2), filter = ONE_IN(2);
	const bool changes_strip = strips != !!(*offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
	const int mask = (strips ? RTE_ETH_VLAN_STRIP_OFFLOAD : 0) |
			 (filter ? RTE_ETH_VLAN_FILTER_OFFLOAD : 0);

	NOTE("  strip: %d, filter: %d", strips, filter);
	if (!ATTEMPT(true, rte_eth_dev_set_vlan_offload(walk.port.id, mask)))
		return;
	*offloads &= ~(RTE_ETH_RX_OFFLOAD_VLAN_STRIP | RTE_ETH_RX_OFFLOAD_VLAN_FILTER);
	*offloads |= (strips ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0) |
		     (filter ? RTE_ETH_RX_OFFLOAD_VLAN_FILTER : 0);
	for (uint16_t i = 0; changes_strip && i < walk.rx_count; i++) {
		walk.rx[i].strips = strips;
		walk.rx[i].own_strip &= strips;
	}
}

static void strip_on_queue(void)
{
	const uint16_t index = PICK(0, WALK_QUEUES - 1);
	const bool on = ONE_IN(2);

	/* No fault: the driver has no way to report one. */
	NOTE("  Rx queue %u strips: %d", index, on);
	if (walk.rx[index].state.set_up) {
		assert_int_equal(rte_eth_dev_set_vlan_strip_on_queue(walk.port.id, index, on), 0);
		walk.rx[index].strips = walk.rx[index].own_strip = on;
	}
}

static void change_vlan_list(void)
{
	const uint16_t vlan = PICK(1, WALK_VLANS);
	const bool on = ONE_IN(2);

	NOTE("  VLAN %u: %d", vlan, on);
	if (ATTEMPT(walk.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER,
		    rte_eth_dev_vlan_filter(walk.port.id, vlan, on)))
		filters.vlans = (filters.vlans & ~RTE_BIT32(vlan)) | on << vlan;
}

void walk_change_vlans(void)
{
	if (ONE_IN(2))
		change_vlan_list();
	else if (ONE_IN(2))
		set_vlan_offloads();
	else
		strip_on_queue();
}

static void change_hash(void)
{
	uint8_t rss_key[RSS_KEY_BYTES];
	struct rte_eth_rss_conf conf = { .rss_key = ONE_IN(2) ? rss_key : NULL };

	conf.rss_key_len = sizeof(rss_key) - (conf.rss_key && ONE_IN(8));
	conf.rss_hf = ONE_OF(0, RTE_ETH_RSS_IP, RTE_ETH_RSS_UDP, RSS_PLAIN_TYPES,
			     RSS_PLAIN_TYPES | RTE_ETH_RSS_L3_SRC_ONLY);
	test_random_fill(&walk.random, rss_key, sizeof(rss_key));
	if (!ATTEMPT(has_rss() && conf.rss_key_len == sizeof(rss_key),
		     rte_eth_dev_rss_hash_update(walk.port.id, &conf)))
		return;
	filters.types = conf.rss_hf;
	if (conf.rss_key)
		memcpy(filters.rss_key, rss_key, sizeof(rss_key));
}

static void change_table(void)
{
	struct rte_eth_rss_reta_entry64 groups[WALK_RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE];
	const unsigned int size = ONE_OF(64, 128, 192, WALK_RETA_SIZE, WALK_RETA_SIZE);
	const uint16_t highest = PICK(0, WALK_QUEUES - 1);
	uint16_t table[WALK_RETA_SIZE];

	for (size_t i = 0; i < RTE_DIM(groups); i++) {
		groups[i].mask = test_random(&walk.random) | 1;
		for (unsigned int j = 0; j < RTE_ETH_RETA_GROUP_SIZE; j++)
			groups[i].reta[j] = j ? PICK(0, highest) : highest;
	}
	for (unsigned int i = 0; i < WALK_RETA_SIZE; i++) {
		const struct rte_eth_rss_reta_entry64 *group =
			&groups[i % size / RTE_ETH_RETA_GROUP_SIZE];
		unsigned int j = i % RTE_ETH_RETA_GROUP_SIZE;

		table[i] = group->mask & RTE_BIT64(j) ? group->reta[j] : filters.table[i % size];
	}
	if (ATTEMPT(has_rss() && highest < walk.rx_count,
		    rte_eth_dev_rss_reta_update(walk.port.id, groups, size)))
		memcpy(filters.table, table, sizeof(table));
}

void walk_change_rss(void)
{
	if (ONE_IN(2))
		change_hash();
	else
		change_table();
}

static bool is_taken(const struct test_spec *spec)
{
	unsigned int index = 0, vlan = spec->vlan_tci & RTE_ETHER_MAX_VLAN_ID;

	while (memcmp(&addresses[index], &spec->destination, sizeof(*addresses)) != 0)
		index++;
	if (filters.isolated || !walk.rx_count)
		return false;
	if (filters.promiscuous || (filters.all_multicast && index >= UNICASTS))
		return true;
	if (walk.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER && filters.vlans && vlan &&
	    !(filters.vlans & RTE_BIT32(vlan)))
		return false;
	return index == filters.own || index >= UNICASTS + GROUPS ||
	       (filters.added | filters.listed) & RTE_BIT32(index);
}

struct fate walk_filter(const struct test_spec *spec)
{
	uint32_t hash = steer_hash(spec, filters.types, filters.rss_key, false);

	return (struct fate){ is_taken(spec) ? filters.table[hash % WALK_RETA_SIZE] : TO_KERNEL,
			      UNMARKED, hash };
}
