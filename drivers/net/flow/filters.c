/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The filters: the rules that take the port's own traffic, one for each pair of an address and a
 * VLAN. This works out which the settings call for, and changes only those that differ.
 */

#include <stdlib.h>

#include "drivers/net/flow/flow.h"

#define ALL_BITS UINT64_C(0xffffffffffff)
#define GROUP_BIT UINT64_C(0x010000000000)
#define IPV6_MULTICAST UINT64_C(0x333300000000)
#define IPV6_MULTICAST_MASK UINT64_C(0xffff00000000)

/* A filter's `vlan` is an id, or one of these. */
#define ANY_VLAN (-2)
#define UNTAGGED (-1)

struct address {
	uint64_t value;
	uint64_t mask;
};

struct filter {
	struct mlxk_rule rule;
	struct address address;
	int vlan;
};

/* The filters that some settings call for. */
struct filter_set {
	struct address addresses[MLXK_MAX_ADDRESSES + 2]; /* Sorted, perhaps with repeats. */
	size_t count;
	const uint64_t *vlans; /* NULL: they are not filtered. */
};

static int compare(const void *left, const void *right)
{
	const struct address *a = left, *b = right;

	if (a->value != b->value)
		return a->value < b->value ? -1 : 1;
	return (a->mask > b->mask) - (a->mask < b->mask);
}

static void list_filters(const struct mlxk_filter_settings *settings, struct filter_set *set)
{
	const bool all_multicast = settings->modes[MLXK_ALL_MULTICAST];

	if (settings->modes[MLXK_ISOLATED])
		return;
	if (settings->modes[MLXK_PROMISCUOUS]) {
		set->addresses[set->count++] = (struct address){ 0, 0 };
		return;
	}
	if (all_multicast) {
		set->addresses[set->count++] = (struct address){ GROUP_BIT, GROUP_BIT };
	} else {
		/* Programs count on ARP and neighbour discovery without asking for them. */
		set->addresses[set->count++] = (struct address){ ALL_BITS, ALL_BITS };
		set->addresses[set->count++] =
			(struct address){ IPV6_MULTICAST, IPV6_MULTICAST_MASK };
	}
	for (uint32_t i = 0; i < settings->address_count; i++) {
		uint64_t value = 0;

		for (int byte = 0; byte < RTE_ETHER_ADDR_LEN; byte++)
			value = value << 8 | settings->addresses[i].addr_bytes[byte];
		if (value && !(all_multicast && value & GROUP_BIT))
			set->addresses[set->count++] = (struct address){ value, ALL_BITS };
	}
	qsort(set->addresses, set->count, sizeof(*set->addresses), compare);
	/* As with the stock driver, an empty list of VLANs filters nothing. */
	for (size_t i = 0; i < RTE_DIM(settings->vlans); i++)
		if (settings->modes[MLXK_VLAN_FILTER] && settings->vlans[i])
			set->vlans = settings->vlans;
}

static bool has_address(const struct filter_set *set, const struct address *address)
{
	return bsearch(address, set->addresses, set->count, sizeof(*address), compare) != NULL;
}

/* The promiscuous and all-multicast modes take every VLAN. */
static bool takes_any_vlan(const struct filter_set *set, const struct address *address)
{
	return !set->vlans || address->mask <= GROUP_BIT;
}

static bool has_vlan(const struct filter_set *set, const struct address *address, int vlan)
{
	if (takes_any_vlan(set, address))
		return vlan == ANY_VLAN;
	return vlan < 0 ? vlan == UNTAGGED : set->vlans[vlan / 64] & RTE_BIT64(vlan % 64);
}

static int create_filter(struct mlxk_steering *steering, struct address address, int vlan)
{
	struct mlxk_match match = { 0 };
	struct filter *filter;
	int err;

	mlxk_match_put(&match, MLXK_HEADERS(dmac_47_16), address.value >> 16, address.mask >> 16);
	mlxk_match_put(&match, MLXK_HEADERS(dmac_15_0), address.value, address.mask);
	if (vlan == UNTAGGED) {
		mlxk_match_demand(&match, MLXK_HEADERS(cvlan_tag), 0);
		mlxk_match_demand(&match, MLXK_HEADERS(svlan_tag), 0);
	} else if (vlan != ANY_VLAN) {
		mlxk_match_demand(&match, MLXK_HEADERS(cvlan_tag), 1);
		mlxk_match_demand(&match, MLXK_HEADERS(first_vid), vlan);
	}
	filter = malloc(sizeof(*filter) + mlxk_match_bytes(&match));
	if (!filter)
		return -ENOMEM;
	*filter = (struct filter){ .rule = { .rank = MLXK_RANK_L2,
					     .multicast = mlxk_match_is_multicast(&match),
					     .priority = MLXK_FILTER_PRIORITY,
					     .match = mlxk_match_copy(filter + 1, &match),
					     .actions = steering->filter_actions },
				   .address = address,
				   .vlan = vlan };
	if (mlxk_domain_would_reorder(&steering->rx, &filter->rule))
		err = MLXK_PORT_FAIL(
			-ENOTSUP, steering->port,
			"on an untrusted VF this filter would take the frames of a flow rule on a multicast address; destroy that rule first");
	else
		err = mlxk_domain_insert(&steering->rx, &filter->rule);
	if (err)
		free(filter);
	return err;
}

static int create_missing(struct mlxk_steering *steering, const struct filter_set *present,
			  const struct filter_set *wanted)
{
	int err = 0;

	for (size_t i = 0; !err && i < wanted->count; i++) {
		const struct address *address = &wanted->addresses[i];
		const int last = takes_any_vlan(wanted, address) ? ANY_VLAN : RTE_ETHER_MAX_VLAN_ID;
		const bool known = has_address(present, address);

		if (i && !compare(address, address - 1))
			continue;
		for (int vlan = ANY_VLAN; !err && vlan <= last; vlan++)
			if (has_vlan(wanted, address, vlan) &&
			    !(known && has_vlan(present, address, vlan)))
				err = create_filter(steering, *address, vlan);
	}
	return err;
}

static void destroy_all_but(struct mlxk_steering *steering, const struct filter_set *kept)
{
	struct mlxk_rule *rule, *next;

	RTE_TAILQ_FOREACH_SAFE (rule, &steering->rx.filters, link, next) {
		struct filter *filter = container_of(rule, struct filter, rule);

		if (has_address(kept, &filter->address) &&
		    has_vlan(kept, &filter->address, filter->vlan))
			continue;
		mlxk_domain_remove(&steering->rx, rule);
		free(filter);
	}
}

int mlxk_filters_apply(struct mlxk_steering *steering, const struct mlxk_filter_settings *settings)
{
	struct filter_set present = { 0 }, wanted = { 0 };
	int err;

	if (steering->filters_applied)
		list_filters(&steering->settings, &present);
	list_filters(settings, &wanted);
	err = create_missing(steering, &present, &wanted);
	destroy_all_but(steering, err ? &present : &wanted);
	if (err)
		return err;
	steering->settings = *settings;
	steering->filters_applied = true;
	return 0;
}
