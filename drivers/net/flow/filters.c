/* SPDX-License-Identifier: BSD-3-Clause */
/* Works out which filters the settings call for, and changes only those that differ. */

#include <stdlib.h>

#include "drivers/net/flow/state.h"

#define ALL_BITS UINT64_C(0xffffffffffff)
#define GROUP_BIT UINT64_C(0x010000000000)
#define IPV6_MULTICAST UINT64_C(0x333300000000)
#define IPV6_MULTICAST_MASK UINT64_C(0xffff00000000)

/* A filter's `vlan` is an id, or one of these. */
#define ANY_VLAN (-2)
#define UNTAGGED (-1)

static int compare(const void *left, const void *right)
{
	const struct mlxk_filter *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (a->address_mask != b->address_mask)
		return a->address_mask < b->address_mask ? -1 : 1;
	return a->vlan - b->vlan;
}

static struct mlxk_filter for_address(uint64_t address, uint64_t mask)
{
	return (struct mlxk_filter){ .address = address, .address_mask = mask, .vlan = ANY_VLAN };
}

static uint64_t as_number(const struct rte_ether_addr *address)
{
	uint64_t number = 0;

	for (int i = 0; i < RTE_ETHER_ADDR_LEN; i++)
		number = number << 8 | address->addr_bytes[i];
	return number;
}

/* Sorted, perhaps with repeats. `list` has room for two more than the settings have. */
static size_t list_addresses(const struct mlxk_filter_settings *settings, struct mlxk_filter *list)
{
	size_t count = 0;

	if (settings->isolated)
		return 0;
	if (settings->promiscuous) {
		list[0] = for_address(0, 0);
		return 1;
	}
	if (settings->all_multicast) {
		list[count++] = for_address(GROUP_BIT, GROUP_BIT);
	} else {
		/* Programs count on ARP and neighbour discovery without asking for them. */
		list[count++] = for_address(ALL_BITS, ALL_BITS);
		list[count++] = for_address(IPV6_MULTICAST, IPV6_MULTICAST_MASK);
	}
	for (uint32_t i = 0; i < settings->address_count; i++) {
		uint64_t address = as_number(&settings->addresses[i]);

		if (address && !(settings->all_multicast && address & GROUP_BIT))
			list[count++] = for_address(address, ALL_BITS);
	}
	qsort(list, count, sizeof(*list), compare);
	return count;
}

/* As with the stock driver, an empty list of VLANs filters nothing. */
static size_t list_vlans(const struct mlxk_filter_settings *settings, int *vlans)
{
	size_t count = 1;

	for (int id = 0; settings->vlan_filter && id <= RTE_ETHER_MAX_VLAN_ID; id++)
		if (settings->vlans[id / 64] & RTE_BIT64(id % 64))
			vlans[count++] = id;
	vlans[0] = count > 1 ? UNTAGGED : ANY_VLAN;
	return count;
}

static int list_filters(const struct mlxk_filter_settings *settings, struct mlxk_filters *filters)
{
	struct mlxk_filter *addresses = calloc(settings->address_count + 2, sizeof(*addresses));
	size_t address_count = addresses ? list_addresses(settings, addresses) : 0;
	int vlans[RTE_ETHER_MAX_VLAN_ID + 2];
	size_t vlan_count = list_vlans(settings, vlans);

	filters->settings = *settings;
	filters->count = 0;
	filters->list =
		addresses ? calloc(address_count * vlan_count + 1, sizeof(*addresses)) : NULL;
	for (size_t i = 0; filters->list && i < address_count; i++) {
		/* The promiscuous and all-multicast modes take every VLAN. */
		bool any_vlan = addresses[i].address_mask <= GROUP_BIT;

		if (i && !compare(&addresses[i], &addresses[i - 1]))
			continue;
		for (size_t j = 0; j < (any_vlan ? 1 : vlan_count); j++) {
			filters->list[filters->count] = addresses[i];
			filters->list[filters->count++].vlan = any_vlan ? ANY_VLAN : vlans[j];
		}
	}
	free(addresses);
	return filters->list ? 0 : -ENOMEM;
}

static int create_rule(struct mlxk_steering *steering, struct mlxk_filter *filter)
{
	struct mlxk_match match = { 0 };

	mlxk_match_put(&match, MLXK_HEADERS(dmac_47_16), filter->address >> 16,
		       filter->address_mask >> 16);
	mlxk_match_put(&match, MLXK_HEADERS(dmac_15_0), filter->address, filter->address_mask);
	if (filter->vlan == UNTAGGED) {
		mlxk_match_demand(&match, MLXK_HEADERS(cvlan_tag), 0);
		mlxk_match_demand(&match, MLXK_HEADERS(svlan_tag), 0);
	} else if (filter->vlan != ANY_VLAN) {
		mlxk_match_demand(&match, MLXK_HEADERS(cvlan_tag), 1);
		mlxk_match_demand(&match, MLXK_HEADERS(first_vid), filter->vlan);
	}
	filter->rule = (struct mlxk_rule){ .match = mlxk_match_clone(&match),
					   .priority = MLXK_FILTER_PRIORITY,
					   .target = &steering->own_target };
	return filter->rule.match ? 0 : -ENOMEM;
}

static void destroy_rule(struct mlxk_filter *filter)
{
	mlxk_rule_unplace(&filter->rule);
	free(filter->rule.match);
}

/* A port with no Rx queue leaves everything to the kernel. */
static int place(struct mlxk_steering *steering, struct mlxk_filter *filter)
{
	return steering->port->data->nb_rx_queues ? mlxk_rule_place(steering, &filter->rule) : 0;
}

/* Steps through a sorted list, for filters that are asked for in order. */
static struct mlxk_filter *find(const struct mlxk_filters *filters, size_t *at,
				const struct mlxk_filter *wanted)
{
	while (*at < filters->count && compare(&filters->list[*at], wanted) < 0)
		++*at;
	if (*at < filters->count && !compare(&filters->list[*at], wanted))
		return &filters->list[*at];
	return NULL;
}

/* Frees a list. The rules of filters that `kept` also has are not its to destroy. */
static void free_list(struct mlxk_filters *filters, const struct mlxk_filters *kept)
{
	for (size_t i = 0, at = 0; i < filters->count; i++) {
		if (kept && find(kept, &at, &filters->list[i]))
			continue;
		destroy_rule(&filters->list[i]);
	}
	free(filters->list);
	filters->list = NULL;
	filters->count = 0;
}

int mlxk_filters_apply(struct mlxk_steering *steering, const struct mlxk_filter_settings *settings)
{
	struct mlxk_filters *present = &steering->filters, other;
	int err = list_filters(settings, &other);

	for (size_t i = 0, at = 0; !err && i < other.count; i++) {
		struct mlxk_filter *filter = &other.list[i], *old = find(present, &at, filter);

		if (old) {
			filter->rule = old->rule;
			continue;
		}
		err = create_rule(steering, filter);
		if (!err && mlxk_flows_would_lose_to(steering, &filter->rule))
			err = MLXK_PORT_FAIL(
				-ENOTSUP, steering->port,
				"on an untrusted VF this filter would take the frames of a flow rule on a multicast address; destroy that rule first");
		if (!err)
			err = place(steering, filter);
	}
	if (!err)
		RTE_SWAP(*present, other);
	free_list(&other, present);
	return err;
}

void mlxk_filters_remove(struct mlxk_steering *steering, uint32_t index)
{
	struct mlxk_filters *filters = &steering->filters;
	const uint64_t address = as_number(&filters->settings.addresses[index]);
	bool stays = address == ALL_BITS;
	size_t kept = 0;

	filters->settings.addresses[index] = (struct rte_ether_addr){ 0 };
	for (uint32_t i = 0; i < filters->settings.address_count; i++)
		stays |= as_number(&filters->settings.addresses[i]) == address;
	for (size_t i = 0; i < filters->count; i++) {
		struct mlxk_filter *filter = &filters->list[i];

		if (!stays && filter->address == address && filter->address_mask == ALL_BITS)
			destroy_rule(filter);
		else
			filters->list[kept++] = *filter;
	}
	filters->count = kept;
}

int mlxk_filters_place(struct mlxk_steering *steering)
{
	int err = 0;

	for (size_t i = 0; !err && i < steering->filters.count; i++)
		err = place(steering, &steering->filters.list[i]);
	return err;
}

void mlxk_filters_unplace(struct mlxk_steering *steering)
{
	for (size_t i = 0; i < steering->filters.count; i++)
		mlxk_rule_unplace(&steering->filters.list[i].rule);
}

void mlxk_filters_free(struct mlxk_steering *steering)
{
	free_list(&steering->filters, NULL);
}
