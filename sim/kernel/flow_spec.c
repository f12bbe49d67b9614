/* SPDX-License-Identifier: BSD-3-Clause */
/* ibv_create_flow(): turns its specs into a root rule (Linux: hw/mlx5/fs.c, parse_flow_attr). */
#include <netinet/in.h>
#include <sys/param.h>

#include "sim/kernel/flow.h"
#include "sim/kernel/rdma/verbs.h"

/* ibv_flow_spec_type, which Linux's exported headers lack. */
enum {
	SPEC_ETH = 0x20,
	SPEC_IPV4 = 0x30,
	SPEC_IPV6 = 0x31,
	SPEC_TCP = 0x40,
	SPEC_UDP = 0x41,
};

/* Linux keeps a table before each priority for rules that do not trap. */
#define TABLES_PER_PRIORITY 2
#define LAST_PRIORITY 7

#define HEADER(field, value) MLXK_SET(fte_match_set_lyr_2_4, match, field, value)
#define ADDRESS(field) ((uint8_t *)MLXK_ADDR(fte_match_set_lyr_2_4, match, field))

/* A spec has two of these: its value, and then its mask. */
union filter {
	struct ib_uverbs_flow_eth_filter eth;
	struct ib_uverbs_flow_ipv4_filter ipv4;
	struct ib_uverbs_flow_ipv6_filter ipv6;
	struct ib_uverbs_flow_tcp_udp_filter l4;
};

static void put_ip(uint8_t *match, unsigned int version, uint8_t protocol, uint8_t class,
		   uint8_t ttl)
{
	HEADER(ip_version, version);
	HEADER(ip_protocol, protocol);
	HEADER(ip_dscp, class >> 2);
	HEADER(ip_ecn, class);
	HEADER(ttl_hoplimit, ttl);
}

/* `ones` is all ones for the mask, and 0 for the value. Returns false for an unknown type. */
static bool put_filter(uint8_t *match, uint32_t type, const union filter *filter, uint8_t ones)
{
	switch (type) {
	case SPEC_ETH:
		memcpy(ADDRESS(dmac_47_16), filter->eth.dst_mac, SIM_MAC_SIZE);
		memcpy(ADDRESS(smac_47_16), filter->eth.src_mac, SIM_MAC_SIZE);
		memcpy(ADDRESS(first_prio), &filter->eth.vlan_tag, sizeof(filter->eth.vlan_tag));
		HEADER(ethertype, be16toh(filter->eth.ether_type));
		return true;
	case SPEC_IPV4:
		memcpy(ADDRESS(src_ipv4_src_ipv6) + 12, &filter->ipv4.src_ip, 4);
		memcpy(ADDRESS(dst_ipv4_dst_ipv6) + 12, &filter->ipv4.dst_ip, 4);
		put_ip(match, ones | 4, filter->ipv4.proto, filter->ipv4.tos, filter->ipv4.ttl);
		return !filter->ipv4.flags;
	case SPEC_IPV6:
		memcpy(ADDRESS(src_ipv4_src_ipv6), filter->ipv6.src_ip, 16);
		memcpy(ADDRESS(dst_ipv4_dst_ipv6), filter->ipv6.dst_ip, 16);
		put_ip(match, ones | 6, filter->ipv6.next_hdr, filter->ipv6.traffic_class,
		       filter->ipv6.hop_limit);
		MLXK_SET(fte_match_set_misc, MLXK_ADDR(fte_match_param, match, misc_parameters),
			 outer_ipv6_flow_label, be32toh(filter->ipv6.flow_label));
		return true;
	case SPEC_TCP:
		HEADER(ip_protocol, ones | IPPROTO_TCP);
		HEADER(tcp_sport, be16toh(filter->l4.src_port));
		HEADER(tcp_dport, be16toh(filter->l4.dst_port));
		return true;
	case SPEC_UDP:
		HEADER(ip_protocol, ones | IPPROTO_UDP);
		HEADER(udp_sport, be16toh(filter->l4.src_port));
		HEADER(udp_dport, be16toh(filter->l4.dst_port));
		return true;
	default:
		return false;
	}
}

static int read_specs(const struct sim_call *call, unsigned int count, struct sim_root_rule *rule)
{
	const uint8_t *request = sim_bytes(call, UVERBS_ATTR_CORE_IN);
	size_t at = sizeof(struct ib_uverbs_create_flow), end = sim_size(call, UVERBS_ATTR_CORE_IN);

	while (count--) {
		struct ib_uverbs_flow_spec_hdr spec = { 0 };
		union filter value = { 0 }, mask = { 0 };
		size_t half;

		memcpy(&spec, request + at, MIN(sizeof(spec), end - at));
		if (spec.size < sizeof(spec) || spec.size > end - at)
			return sim_refuse(call, EINVAL, "a spec has a wrong size");
		half = (spec.size - sizeof(spec)) / 2;
		memcpy(&value, request + at + sizeof(spec), MIN(half, sizeof(value)));
		memcpy(&mask, request + at + sizeof(spec) + half, MIN(half, sizeof(mask)));
		if (!put_filter(rule->value, spec.type, &value, 0) ||
		    !put_filter(rule->mask, spec.type, &mask, UINT8_MAX))
			return sim_refuse(call, EOPNOTSUPP,
					  "spec %#x or a field of it is not modelled", spec.type);
		if (spec.type == SPEC_ETH && mask.eth.vlan_tag) {
			MLXK_SET(fte_match_set_lyr_2_4, rule->value, cvlan_tag, 1);
			MLXK_SET(fte_match_set_lyr_2_4, rule->mask, cvlan_tag, 1);
		}
		at += spec.size;
	}
	for (size_t i = 0; i < sizeof(rule->value); i++)
		rule->value[i] &= rule->mask[i];
	return 0;
}

static int create_flow(struct sim_call *call)
{
	struct sim_root_rule rule = { .criteria = MLXK_MATCH_OUTER | MLXK_MATCH_MISC };
	struct ib_uverbs_create_flow_resp response = { 0 };
	struct ib_uverbs_create_flow request;
	struct sim_handle *qp;
	int err;

	if (!sim_run()->model.net_raw)
		return -EPERM;
	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	qp = sim_handle_find(call->context, request.qp_handle, &sim_qp_type);
	if (!qp || (request.flow_attr.port != 1 && !sim_manages_switch(call)) ||
	    request.flow_attr.priority > LAST_PRIORITY)
		return sim_refuse(call, EINVAL, "its queue pair, port or priority is not valid");
	if (request.flow_attr.type || request.flow_attr.flags)
		return sim_refuse(call, EOPNOTSUPP, "only normal rules with no flags are modelled");
	rule.priority = request.flow_attr.priority * TABLES_PER_PRIORITY + 1;
	err = sim_flow_lead_to_qp(call, qp, &rule);
	if (!err)
		err = read_specs(call, request.flow_attr.num_of_specs, &rule);
	if (!err && sim_manages_switch(call))
		err = sim_flow_match_vport(call, request.flow_attr.port, &rule);
	if (!err)
		err = sim_flow_add(call, &rule, qp, &response.flow_handle);
	if (!err)
		sim_write(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	return err;
}

/* clang-format off */
const struct sim_write_command sim_flow_commands[] = {
	{ "CREATE_FLOW", IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_FLOW,
	  create_flow, sizeof(struct ib_uverbs_create_flow),
	  sizeof(struct ib_uverbs_create_flow_resp) },
	{ 0 },
};
/* clang-format on */
