/* SPDX-License-Identifier: BSD-3-Clause */
/* Commands for a port's RSS hash types, key and redirection table. */
#include "app/testpmd/rss.h"

#include "app/common/cli.h"

#define MAX_RETA 2048
#define RETA_GROUPS (MAX_RETA / RTE_ETH_RETA_GROUP_SIZE)
#define PLAIN_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_SCTP)

static const struct rss_type {
	const char *name;
	uint64_t bits;
} types[] = {
	{ "all", PLAIN_TYPES },
	{ "default", PLAIN_TYPES },
	{ "none", 0 },
	{ "ip", RTE_ETH_RSS_IP },
	{ "tcp", RTE_ETH_RSS_TCP },
	{ "udp", RTE_ETH_RSS_UDP },
	{ "sctp", RTE_ETH_RSS_SCTP },
	{ "ipv4", RTE_ETH_RSS_IPV4 },
	{ "ipv4-frag", RTE_ETH_RSS_FRAG_IPV4 },
	{ "ipv4-tcp", RTE_ETH_RSS_NONFRAG_IPV4_TCP },
	{ "ipv4-udp", RTE_ETH_RSS_NONFRAG_IPV4_UDP },
	{ "ipv4-sctp", RTE_ETH_RSS_NONFRAG_IPV4_SCTP },
	{ "ipv4-other", RTE_ETH_RSS_NONFRAG_IPV4_OTHER },
	{ "ipv6", RTE_ETH_RSS_IPV6 },
	{ "ipv6-frag", RTE_ETH_RSS_FRAG_IPV6 },
	{ "ipv6-tcp", RTE_ETH_RSS_NONFRAG_IPV6_TCP },
	{ "ipv6-udp", RTE_ETH_RSS_NONFRAG_IPV6_UDP },
	{ "ipv6-sctp", RTE_ETH_RSS_NONFRAG_IPV6_SCTP },
	{ "ipv6-other", RTE_ETH_RSS_NONFRAG_IPV6_OTHER },
	{ "ipv6-ex", RTE_ETH_RSS_IPV6_EX },
	{ "ipv6-tcp-ex", RTE_ETH_RSS_IPV6_TCP_EX },
	{ "ipv6-udp-ex", RTE_ETH_RSS_IPV6_UDP_EX },
	{ "esp", RTE_ETH_RSS_ESP },
	{ "l3-src-only", RTE_ETH_RSS_L3_SRC_ONLY },
	{ "l3-dst-only", RTE_ETH_RSS_L3_DST_ONLY },
	{ "l4-src-only", RTE_ETH_RSS_L4_SRC_ONLY },
	{ "l4-dst-only", RTE_ETH_RSS_L4_DST_ONLY },
};

bool rss_parse_type(struct parser *parser, struct value *value)
{
	for (unsigned int i = 0; i < RTE_DIM(types); i++) {
		value->number = types[i].bits;
		if (parser_keyword(parser, types[i].name))
			return true;
	}
	return false;
}

bool rss_parse_key(struct parser *parser, struct value *value)
{
	static uint8_t key[RSS_MAX_KEY];
	size_t length = sizeof(key);

	if (!parser_hex(parser, key, &length))
		return false;
	value->data = key;
	value->number = length;
	return true;
}

/* A name may cover hash types that the port lacks; those are left out. */
static int set_hash(const struct arguments *arguments)
{
	const struct value *type = &arguments->values[0], *key = &arguments->values[1];
	struct port *port = arguments->port;
	struct rte_eth_rss_conf conf = {
		.rss_hf = type->number & port->info.flow_type_rss_offloads,
		.rss_key = (uint8_t *)(uintptr_t)key->data,
		.rss_key_len = key->number,
	};
	int err;

	if (type->number && !conf.rss_hf)
		return cli_fail(-ENOTSUP, "port %u cannot hash by %s", port->id, type->words[0]);
	if (key->data && key->number != port->info.hash_key_size)
		return cli_fail(-EINVAL, "port %u takes an RSS key of %u bytes, not %" PRIu64,
				port->id, port->info.hash_key_size, key->number);
	err = port_check(port, rte_eth_dev_rss_hash_update(port->id, &conf), "change the RSS hash");
	if (!err)
		port->rss_types = conf.rss_hf;
	return err;
}

static int show_hash(const struct port *port, bool with_key)
{
	uint8_t key[UINT8_MAX];
	struct rte_eth_rss_conf conf = { .rss_key = key, .rss_key_len = port->info.hash_key_size };
	int err = port_check(port, rte_eth_dev_rss_hash_conf_get(port->id, &conf),
			     "read the RSS hash");

	if (err)
		return err;
	printf("RSS functions:%s", conf.rss_hf ? "" : " none");
	for (unsigned int i = 0; i < RTE_DIM(types); i++)
		if (__builtin_popcountll(types[i].bits) == 1 && conf.rss_hf & types[i].bits)
			printf(" %s", types[i].name);
	if (with_key)
		printf("\nRSS key: ");
	for (unsigned int i = 0; with_key && i < conf.rss_key_len; i++)
		printf("%02X", key[i]);
	putchar('\n');
	return 0;
}

static int show_types(struct port *port)
{
	return show_hash(port, false);
}

static int show_key(struct port *port)
{
	return show_hash(port, true);
}

/* The size may follow the number of queues, so it is asked for each time. */
static int read_reta_size(struct port *port)
{
	int err = port_check(port, rte_eth_dev_info_get(port->id, &port->info), "read its limits");

	if (!err && (port->info.reta_size == 0 || port->info.reta_size > MAX_RETA))
		return cli_fail(-ENOTSUP, "port %u has no redirection table of 1 to %d entries",
				port->id, MAX_RETA);
	return err ? err : port->info.reta_size;
}

/* Takes the next number from a list such as (1,2),(3,4) or (0xff,0x1). */
static bool next_number(char **list, uint64_t max, uint64_t *number)
{
	*list += strspn(*list, "(),");
	return cli_parse_number(strsep(list, "(),"), 0, max, number) && *list;
}

static bool list_is_over(const char *list)
{
	return list[strspn(list, "(),")] == '\0';
}

static int set_reta(const struct arguments *arguments)
{
	struct rte_eth_rss_reta_entry64 table[RETA_GROUPS] = { 0 };
	char *list = arguments->values[0].words[0];
	struct port *port = arguments->port;
	int size = read_reta_size(port);
	uint64_t index, queue;

	if (size < 0)
		return size;
	do {
		if (!next_number(&list, size - 1, &index) ||
		    !next_number(&list, port->info.nb_rx_queues - 1, &queue))
			return cli_fail(
				-EINVAL,
				"port %u takes (INDEX,QUEUE)[,(INDEX,QUEUE)]..., with indexes under %d and queues under %u",
				port->id, size, port->info.nb_rx_queues);
		table[index / RTE_ETH_RETA_GROUP_SIZE].mask |=
			RTE_BIT64(index % RTE_ETH_RETA_GROUP_SIZE);
		table[index / RTE_ETH_RETA_GROUP_SIZE].reta[index % RTE_ETH_RETA_GROUP_SIZE] =
			queue;
	} while (!list_is_over(list));
	return port_check(port, rte_eth_dev_rss_reta_update(port->id, table, size),
			  "change the redirection table");
}

static int show_reta(const struct arguments *arguments)
{
	struct rte_eth_rss_reta_entry64 table[RETA_GROUPS] = { 0 };
	char *masks = arguments->values[1].words ? arguments->values[1].words[0] : NULL;
	bool whole = !masks;
	struct port *port = arguments->port;
	int size = read_reta_size(port), err;

	if (size < 0)
		return size;
	for (int group = 0; group * RTE_ETH_RETA_GROUP_SIZE < size; group++) {
		if (whole)
			table[group].mask = UINT64_MAX;
		else if (!list_is_over(masks) &&
			 !next_number(&masks, UINT64_MAX, &table[group].mask))
			return cli_fail(-EINVAL,
					"masks are written as (0xff,0x1), one for 64 entries");
	}
	err = port_check(port, rte_eth_dev_rss_reta_query(port->id, table, size),
			 "read the redirection table");
	if (!whole)
		size = RTE_MIN(size, (int)arguments->values[0].number);
	for (int index = 0; !err && index < size; index++) {
		const struct rte_eth_rss_reta_entry64 *group =
			&table[index / RTE_ETH_RETA_GROUP_SIZE];

		if (group->mask >> index % RTE_ETH_RETA_GROUP_SIZE & 1)
			printf("RSS RETA configuration: hash index=%d, queue=%u\n", index,
			       group->reta[index % RTE_ETH_RETA_GROUP_SIZE]);
	}
	return err;
}

const struct command rss_commands[] = {
	{ "port config <port|all> rss <rss-type>", "choose what is hashed", .run = set_hash },
	{ "port config <port> rss-hash-key <rss-type> <key>", "choose that, and set the RSS key",
	  .run = set_hash },
	{ "port config <port> rss reta <(index,queue),...>", "change the redirection table",
	  .run = set_reta },
	{ "show port <port> rss-hash", "print what is hashed", .on_port = show_types },
	{ "show port <port> rss-hash key", "print that, and the RSS key", .on_port = show_key },
	{ "show port <port> rss reta [ <size> <(mask,...)>", "print the redirection table",
	  .run = show_reta },
	{ 0 },
};
