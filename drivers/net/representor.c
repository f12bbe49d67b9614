/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the representors that representor= names, and answers ethdev's calls about them. */

#include "drivers/net/representor.h"

#include <stdlib.h>

#include <rte_devargs.h>

#include "drivers/net/flow/steering.h"

/* Later releases of DPDK take a list of lists: [pf0vf0,pf1sf[1-2]]. */
#define MAX_LISTS 16
#define LAST_NUMBER 0xfff

struct search {
	const struct mlxk_adapter *adapter;
	struct mlxk_port_plans *plans;
	struct rte_eth_devargs lists[MAX_LISTS];
	int list_count;
};

static uint16_t id_of(unsigned int pf, enum rte_eth_representor_type type, unsigned int number)
{
	return pf << 14 | type << 12 | (number & LAST_NUMBER);
}

static bool holds(const uint16_t *list, uint16_t count, unsigned int wanted)
{
	for (uint16_t i = 0; i < count; i++)
		if (list[i] == wanted)
			return true;
	return false;
}

/* The host function is both vf65535 and sf65535. The list's pf counts only in a bond. */
static bool is_named(const struct rte_eth_devargs *list,
		     const struct mlxk_dev_represented *function, bool bonded)
{
	const bool is_host = function->number == MLXK_HOST_FUNCTION;

	return (is_host || function->is_sf == (list->type == RTE_ETH_REPRESENTOR_SF)) &&
	       holds(list->representor_ports, list->nb_representor_ports,
		     is_host ? UINT16_MAX : function->number) &&
	       (!bonded || holds(list->ports, list->nb_ports ?: 1, function->pf)) &&
	       (!list->nb_mh_controllers ||
		holds(list->mh_controllers, list->nb_mh_controllers, function->controller));
}

static int consider(uint32_t verbs_port, unsigned int index, const char *interface, void *context)
{
	const struct search *search = context;
	const struct mlxk_device *dev = search->adapter->dev;
	const struct rte_eth_devargs *list = search->lists, *end = list + search->list_count;
	struct mlxk_port_plans *plans = search->plans;
	const bool bonded = plans->own.bond.count;
	struct mlxk_port_plan plan = { .interface = index };
	const struct mlxk_dev_represented *function = &plan.function;
	char place[RTE_ETH_NAME_MAX_LEN] = "";
	int err;

	if (!mlxk_dev_read_represented(interface, &plan.function))
		return 0;
	while (list < end && !is_named(list, function, bonded))
		list++;
	if (list == end)
		return 0;
	err = dev->glue->mlx5->describe_vport(dev->context, verbs_port, &plan.vport);
	/* A multiport e-switch also lists the vports of other physical functions. */
	if (err || (!bonded && plan.vport.owner_vhca_id != plans->own.uplink.owner_vhca_id))
		return err;
	if (plans->count == RTE_DIM(plans->list))
		return -ENOSPC;
	plan.representor_id =
		id_of(bonded ? function->pf : list->ports[0], list->type, function->number);
	if (bonded)
		snprintf(place, sizeof(place), "c%upf%u", function->controller, function->pf);
	if (snprintf(plan.name, sizeof(plan.name), "%s_representor_%s%cf%u", plans->list[0].name,
		     place, function->is_sf ? 's' : 'v', function->number) >= RTE_ETH_NAME_MAX_LEN)
		return -ENAMETOOLONG;
	/* Two controllers may each have a function of that number, and the name serves only one. */
	for (unsigned int i = 0; i < plans->count; i++)
		if (strcmp(plans->list[i].name, plan.name) == 0)
			return 0;
	plans->list[plans->count++] = plan;
	return 0;
}

static int compare(const void *left, const void *right)
{
	const struct mlxk_dev_represented *a = &((const struct mlxk_port_plan *)left)->function,
					  *b = &((const struct mlxk_port_plan *)right)->function;

	/* The host function wraps to 0, and so comes first. */
	return (int)(a->pf - b->pf) ?: (int)(a->number - b->number);
}

/* EAL's other syntax has them in a layer of their own: bus=pci,addr=A/class=eth,representor=0. */
static int read_lists(struct search *search, const struct mlxk_net_args *args)
{
	const struct rte_device *device = search->adapter->device;
	const char *text = args->representor ? device->devargs->args :
			   device->devargs   ? device->devargs->cls_str :
					       NULL;

	if (!text || !strstr(text, "representor"))
		return 0;
	search->list_count = MLXK_PARSE_REPRESENTORS(text, search->lists, MAX_LISTS);
	if (search->list_count <= 0)
		return MLXK_FAIL(
			-EINVAL, device->name,
			"bad device argument representor in '%s'; write it as vf[0-1], sf3 or pf1vf0",
			text);
	for (int i = 0; i < search->list_count; i++)
		if (search->lists[i].type == RTE_ETH_REPRESENTOR_PF)
			return MLXK_DECLINE(
				NULL, -ENOTSUP, device->name,
				"the device argument representor in '%s' is not supported: it names no vf or sf, as pf1vf0 does",
				text);
	return 0;
}

int mlxk_plan_ports(const struct mlxk_adapter *adapter, const struct mlxk_net_args *args,
		    struct mlxk_port_plans *plans)
{
	struct search search = { .adapter = adapter, .plans = plans };
	const char *name = adapter->device->name;
	struct mlxk_port_plan *own = &plans->list[plans->count++];
	int err = read_lists(&search, args);

	*own = (struct mlxk_port_plan){ .interface = plans->own.interface,
					.vport = plans->own.uplink,
					.representor_id = UINT16_MAX };
	snprintf(own->name, sizeof(own->name), plans->own.bond.count ? "%s_%s" : "%s", name,
		 adapter->dev->verbs_name);
	if (err || !search.list_count)
		return err;
	if (own->vport.verbs_port) {
		err = mlxk_dev_check_rdma_netlink(name);
		if (err)
			return err;
		err = mlxk_netlink_list_verbs_ports(adapter->dev->verbs_name, consider, &search);
	}
	if (err)
		return MLXK_FAIL(err, name, "cannot list its representors (%s)",
				 err == -ENOSPC ? "DPDK has too few ports" : strerror(-err));
	if (plans->count == 1)
		MLXK_LOG(WARNING, name, "it has no such representor; list them with mlxk-info");
	qsort(own + 1, plans->count - 1, sizeof(*own), compare);
	return 0;
}

/* For each PF and type there is a range of functions, and one for the host function. */
int mlxk_representor_info(struct rte_eth_dev *eth __rte_unused,
			  struct rte_eth_representor_info *info)
{
	const unsigned int count = MLXK_MAX_BOND_MEMBERS * 4;

	if (!info)
		return count;
	info->controller = info->pf = 0;
	info->nb_ranges = RTE_MIN(count, info->nb_ranges_alloc);
	for (unsigned int i = 0; i < info->nb_ranges; i++) {
		struct rte_eth_representor_range *range = &info->ranges[i];
		const bool is_sf = i & 2;

		*range = (struct rte_eth_representor_range){
			.type = is_sf ? RTE_ETH_REPRESENTOR_SF : RTE_ETH_REPRESENTOR_VF,
			.pf = (int)i / 4,
			.vf = i & 1 ? UINT16_MAX : 0,
		};
		range->id_base = id_of(range->pf, range->type, range->vf);
		range->id_end = id_of(range->pf, range->type, LAST_NUMBER);
		snprintf(range->name, sizeof(range->name), "pf%d%cf", range->pf, is_sf ? 's' : 'v');
	}
	return count;
}

static int set_vf_address(const struct mlxk_port *port, const struct rte_ether_addr *address)
{
	char interface[IF_NAMESIZE];
	struct mlxk_dev_represented function;

	if (!if_indextoname(port->netdev.index, interface) ||
	    !mlxk_dev_read_represented(interface, &function))
		return -ENODEV;
	if (function.is_sf || function.number == MLXK_HOST_FUNCTION)
		return 0;
	return mlxk_netlink_set_vf_address(mlxk_dev_parent_interface(interface), function.number,
					   address);
}

/* The kernel's interface keeps its own address, whose frames are the kernel's again. */
int mlxk_port_set_address(struct rte_eth_dev *eth, struct rte_ether_addr *address)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	int err = mlxk_mac_add(eth, address, 0, 0);

	/* ethdev replays its own copy at each start, which must not replace the VF's address. */
	if (err || !mlxk_port_is_representor(port) || address == eth->data->mac_addrs)
		return err;
	err = set_vf_address(port, address);
	if (!err)
		return 0;
	mlxk_mac_add(eth, eth->data->mac_addrs, 0, 0);
	return MLXK_PORT_FAIL(err, port, "cannot set its function's address (%s)%s", strerror(-err),
			      mlxk_netdev_cure(err));
}
