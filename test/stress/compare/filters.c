/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that change the ports' modes, addresses, VLANs and RSS. */

#include "test/stress/compare/compare.h"

#define VLANS 3
#define RETA_SIZE 512

static const struct rte_ether_addr addresses[] = {
	{ { 2, 0, 0, 0, 0, 0x10 } },
	{ { 2, 0, 0, 0, 0, 0x11 } },
	{ { 2, 0, 0, 0, 0, 0x12 } },
	{ { 1, 0, 0x5e, 0, 0, 1 } },
	{ { 1, 0, 0x5e, 0, 0, 2 } },
	{ { 0x33, 0x33, 0, 0, 0, 1 } },
	{ { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } },
};
#define FIRST_GROUP 3

struct rte_ether_addr any_address(void)
{
	return addresses[ONE_IN(2) ? 0 : PICK(0, RTE_DIM(addresses) - 1)];
}

uint64_t any_rss_types(void)
{
	const uint64_t plain = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP;
	const uint64_t partial = RTE_ETH_RSS_L3_SRC_ONLY | RTE_ETH_RSS_L3_DST_ONLY |
				 RTE_ETH_RSS_L4_SRC_ONLY | RTE_ETH_RSS_L4_DST_ONLY;
	const uint64_t halves = SOME_OF(partial);
	uint64_t some = SOME_OF(
		RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_TCP |
		RTE_ETH_RSS_NONFRAG_IPV4_UDP | RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER |
		RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_ESP);

	return ONE_OF(plain, plain, RTE_ETH_RSS_IP, RTE_ETH_RSS_TCP, RTE_ETH_RSS_UDP, some,
		      plain | halves, 0);
}

/* The model gives each port its own address. */
void filters_begin(void)
{
	struct rte_ether_addr own = addresses[0];

	for (enum side side = 0; side < SIDES; side++)
		assert_int_equal(rte_eth_dev_default_mac_addr_set(ID(side), &own), 0);
}

void step_mode(void)
{
	const bool on = ONE_IN(2);

	note("on %u", on);
	if (ONE_IN(2))
		AGREE((on ? rte_eth_promiscuous_enable : rte_eth_promiscuous_disable)(id));
	else
		AGREE((on ? rte_eth_allmulticast_enable : rte_eth_allmulticast_disable)(id));
	AGREE(rte_eth_promiscuous_get(id));
	AGREE(rte_eth_allmulticast_get(id));
}

void step_address(void)
{
	struct rte_ether_addr address = addresses[ONE_OF(0, 1, FIRST_GROUP)], list[2];
	const uint32_t count = PICK(0, RTE_DIM(list));

	note(RTE_ETHER_ADDR_PRT_FMT ", or a list of %u", RTE_ETHER_ADDR_BYTES(&address), count);
	memcpy(list, &addresses[FIRST_GROUP + 1], sizeof(list));
	if (ONE_IN(8))
		list[0] = addresses[2];
	switch (PICK(0, 4)) {
	case 0:
		AGREE(rte_eth_dev_default_mac_addr_set(id, &address));
		break;
	case 1:
		AGREE(rte_eth_dev_mac_addr_remove(id, &address));
		break;
	case 2:
		AGREE(rte_eth_dev_set_mc_addr_list(id, list, count));
		break;
	default:
		AGREE(rte_eth_dev_mac_addr_add(id, &address, 0));
	}
}

void step_vlan(void)
{
	const uint16_t vlan = PICK(1, VLANS), queue = PICK(0, QUEUES - 1);
	const int mask = SOME_OF(RTE_ETH_VLAN_STRIP_OFFLOAD | RTE_ETH_VLAN_FILTER_OFFLOAD);
	const bool on = !ONE_IN(3);

	note("VLAN %u, queue %u, on %u, mask %#x", vlan, queue, on, mask);
	/* The stock driver would crash on a queue that is not set up, and skip a stopped one. */
	for (uint16_t i = 0; i < both.rx_count; i++)
		if (!both.rx[i].set_up || both.rx[i].started != both.started)
			return;
	switch (PICK(0, 3)) {
	case 0:
		AGREE(rte_eth_dev_set_vlan_strip_on_queue(id, queue, on));
		break;
	case 1:
		if (AGREE(rte_eth_dev_set_vlan_offload(id, mask)))
			assert_int_equal(rte_eth_dev_conf_get(ID(OURS), &both.conf), 0);
		break;
	default:
		if (AGREE(rte_eth_dev_vlan_filter(id, vlan, on)))
			both.vlans = (both.vlans & ~RTE_BIT32(vlan)) | (unsigned int)on << vlan;
	}
	AGREE(rte_eth_dev_get_vlan_offload(id));
}

/* Any change of a filter has the stock driver make them all anew. */
static void remake_stock_filters(void)
{
	const bool on = rte_eth_allmulticast_get(ID(STOCK));

	assert_int_equal(
		(on ? rte_eth_allmulticast_disable : rte_eth_allmulticast_enable)(ID(STOCK)), 0);
	assert_int_equal(
		(on ? rte_eth_allmulticast_enable : rte_eth_allmulticast_disable)(ID(STOCK)), 0);
}

void step_hash(void)
{
	uint8_t rss_key[RSS_KEY_BYTES], got_keys[SIDES][RSS_KEY_BYTES] = { 0 };
	struct rte_eth_rss_conf conf = { .rss_hf = any_rss_types() }, got[SIDES];

	/* The stock driver would loop for ever over a queue that is not set up. */
	for (uint16_t i = 0; i < both.rx_count; i++)
		if (!both.rx[i].set_up)
			return;
	/* When isolated, it has no calls for RSS. */
	if (both.isolated)
		return;
	test_random_fill(&both.random, rss_key, sizeof(rss_key));
	conf.rss_key = ONE_IN(2) ? rss_key : NULL;
	conf.rss_key_len = ONE_IN(8) ? ONE_OF(0, 16) : sizeof(rss_key);
	note("RSS %#" PRIx64 ", RSS key %s of %u", conf.rss_hf, conf.rss_key ? "given" : "NULL",
	     conf.rss_key_len);
	if (AGREE(rte_eth_dev_rss_hash_update(id, &conf))) {
		both.conf.rx_adv_conf.rss_conf.rss_hf = conf.rss_hf;
		if (both.started)
			notice("RSS");
		remake_stock_filters();
	}
	for (enum side side = 0; side < SIDES; side++)
		got[side] = (struct rte_eth_rss_conf){ .rss_key = got_keys[side],
						       .rss_key_len = conf.rss_key_len };
	if (!AGREE(rte_eth_dev_rss_hash_conf_get(id, &got[side])))
		return;
	if (!(both.conf.rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG) && got[STOCK].rss_hf &&
	    !got[OURS].rss_hf)
		notice("RSS");
	else
		SAME(got[side].rss_hf);
	SAME(got[side].rss_key_len);
	SAME(memcmp(got_keys[side], got_keys[STOCK], RSS_KEY_BYTES) != 0);
}

static void compare_tables(void)
{
	struct rte_eth_rss_reta_entry64 got[SIDES][RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE];
	struct rte_eth_dev_info info;

	assert_int_equal(rte_eth_dev_info_get(ID(STOCK), &info), 0);
	memset(got, UINT8_MAX, sizeof(got));
	if (!AGREE(rte_eth_dev_rss_reta_query(id, got[side], info.reta_size)))
		return;
	for (unsigned int i = 0; i < info.reta_size; i++)
		SAME(got[side][i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE]);
}

void step_reta(void)
{
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE];
	const bool partial = both.started && ONE_IN(3);
	uint16_t size = ONE_OF(1, 4, 6, 64, 192, RETA_SIZE);
	struct rte_eth_dev_info info;

	if (both.isolated)
		return;
	assert_int_equal(rte_eth_dev_info_get(ID(STOCK), &info), 0);
	size = partial ? info.reta_size : size;
	for (size_t i = 0; i < RTE_DIM(table); i++) {
		table[i].mask = partial ? test_random(&both.random) : UINT64_MAX;
		for (unsigned int j = 0; j < RTE_ETH_RETA_GROUP_SIZE; j++) {
			table[i].reta[j] = PICK(0, both.rx_count - 1);
			if (!both.rx[table[i].reta[j]].set_up)
				return;
		}
	}
	note("%u entries, partial %u", size, partial);
	both.reta_updated |= AGREE(rte_eth_dev_rss_reta_update(id, table, size));
	if (both.conf.rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG &&
	    (both.started || both.reta_updated))
		compare_tables();
}
