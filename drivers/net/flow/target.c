/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns RSS settings into an RQT and TIRs. */

#include <netinet/in.h>
#include <search.h>
#include <stdlib.h>

#include "drivers/net/flow/state.h"
#include "drivers/net/rx/rxq.h"

#define IPV4_TYPES (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER)
#define IPV6_TYPES                                                                   \
	(RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | \
	 RTE_ETH_RSS_IPV6_EX)
#define TCP6_TYPES (RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX)
#define UDP6_TYPES (RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX)

/* The stock driver's, so that a program that changes drivers keeps its flows on their queues. */
const uint8_t mlxk_default_rss_key[MLXK_RSS_KEY_BYTES] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

/* clang-format off */
static const struct kind {
	uint64_t types;
	enum mlxk_packet_kind wider;
	uint16_t ethertype;
	uint8_t protocol;
} kinds[MLXK_PACKET_KINDS] = {
	[MLXK_PACKET_TCP4] = { RTE_ETH_RSS_NONFRAG_IPV4_TCP, MLXK_PACKET_IPV4, RTE_ETHER_TYPE_IPV4, IPPROTO_TCP },
	[MLXK_PACKET_UDP4] = { RTE_ETH_RSS_NONFRAG_IPV4_UDP, MLXK_PACKET_IPV4, RTE_ETHER_TYPE_IPV4, IPPROTO_UDP },
	[MLXK_PACKET_ESP4] = { RTE_ETH_RSS_ESP, MLXK_PACKET_IPV4, RTE_ETHER_TYPE_IPV4, IPPROTO_ESP },
	[MLXK_PACKET_TCP6] = { TCP6_TYPES, MLXK_PACKET_IPV6, RTE_ETHER_TYPE_IPV6, IPPROTO_TCP },
	[MLXK_PACKET_UDP6] = { UDP6_TYPES, MLXK_PACKET_IPV6, RTE_ETHER_TYPE_IPV6, IPPROTO_UDP },
	[MLXK_PACKET_ESP6] = { RTE_ETH_RSS_ESP, MLXK_PACKET_IPV6, RTE_ETHER_TYPE_IPV6, IPPROTO_ESP },
	[MLXK_PACKET_IPV4] = { IPV4_TYPES, MLXK_PACKET_ANY, RTE_ETHER_TYPE_IPV4, 0 },
	[MLXK_PACKET_IPV6] = { IPV6_TYPES, MLXK_PACKET_ANY, RTE_ETHER_TYPE_IPV6, 0 },
	[MLXK_PACKET_ANY] = { 0, MLXK_PACKET_ANY, 0, 0 },
};
/* clang-format on */

bool mlxk_packet_kind_narrow(enum mlxk_packet_kind kind, uint32_t side, struct mlxk_match *match)
{
	const struct kind *row = &kinds[kind];

	if (row->ethertype &&
	    !mlxk_match_demand(match, MLXK_HEADERS(ethertype) + side, row->ethertype))
		return false;
	/* All fragments of a packet must hash alike, so they count as plain IP. */
	return !row->protocol ||
	       (mlxk_match_demand(match, MLXK_HEADERS(ip_protocol) + side, row->protocol) &&
		mlxk_match_demand(match, MLXK_HEADERS(frag) + side, 0));
}

enum mlxk_rank mlxk_packet_kind_rank(enum mlxk_packet_kind kind)
{
	if (kinds[kind].protocol)
		return MLXK_RANK_L4;
	return kinds[kind].ethertype ? MLXK_RANK_L3 : MLXK_RANK_L2;
}

static uint8_t hashed_fields(enum mlxk_packet_kind kind, uint64_t types)
{
	const struct kind *row = &kinds[kind];
	uint8_t addresses = (types & RTE_ETH_RSS_L3_DST_ONLY ? 0 : MLXK_HASH_SRC_IP) |
			    (types & RTE_ETH_RSS_L3_SRC_ONLY ? 0 : MLXK_HASH_DST_IP);
	uint8_t ports = (types & RTE_ETH_RSS_L4_DST_ONLY ? 0 : MLXK_HASH_SRC_PORT) |
			(types & RTE_ETH_RSS_L4_SRC_ONLY ? 0 : MLXK_HASH_DST_PORT);
	uint8_t as_wider = types & kinds[row->wider].types ? addresses : 0;

	if (!(types & row->types))
		return as_wider;
	if (row->protocol == IPPROTO_ESP)
		return as_wider | MLXK_HASH_SPI;
	return row->protocol ? addresses | ports : addresses;
}

bool mlxk_target_tells_apart(const struct mlxk_target *target, enum mlxk_packet_kind kind)
{
	return target->all_kinds || kind == MLXK_PACKET_ANY ||
	       target->rss.types & kinds[kind].types;
}

static struct mlxk_devx_hash hash_of(const struct mlxk_rss *rss, enum mlxk_packet_kind kind)
{
	struct mlxk_devx_hash hash = {
		.l3 = kinds[kind].ethertype == RTE_ETHER_TYPE_IPV6 ? MLXK_HASH_L3_IPV6 :
								     MLXK_HASH_L3_IPV4,
		.fields = hashed_fields(kind, rss->types),
		.tunnels = rss->tunnel,
		.inner = rss->inner,
		.symmetric = rss->symmetric,
	};

	if (kinds[kind].protocol == IPPROTO_UDP && rss->types & kinds[kind].types)
		hash.l4 = MLXK_HASH_L4_UDP;
	memcpy(hash.key, rss->key, sizeof(hash.key));
	return hash;
}

/* An RQT's size is a power of two. Any other number of queues is repeated to fill the largest. */
static unsigned int list_queues(const struct mlxk_port *port, const struct mlxk_rss *rss,
				uint32_t *rqns)
{
	unsigned int size = rte_is_power_of_2(rss->count) ? rss->count : mlxk_reta_size(port);

	for (unsigned int i = 0; i < size; i++)
		rqns[i] = mlxk_rxq_number(port, rss->queues[i % rss->count]);
	/* A table that repeats itself chooses as its first half would. */
	while (size > 1 && memcmp(rqns, rqns + size / 2, size / 2 * sizeof(*rqns)) == 0)
		size /= 2;
	return size;
}

int mlxk_target_tir(struct mlxk_steering *steering, struct mlxk_target *target,
		    enum mlxk_packet_kind kind, const struct mlxk_devx_object **tir)
{
	const struct mlxk_port *port = steering->port;
	struct mlxk_devx_hash hash;

	*tir = &target->tirs[kind];
	if (target->tirs[kind].handle)
		return 0;
	if (!target->rqt.handle) {
		uint32_t rqns[MLXK_RQT_MAX_SIZE];
		unsigned int size = list_queues(port, &target->rss, rqns);
		int err = mlxk_devx_rqt_create(port->dev, rqns, size, mlxk_reta_size(port),
					       &target->rqt);

		if (err)
			return err;
	}
	hash = hash_of(&target->rss, kind);
	return mlxk_devx_tir_create(&port->domain, &target->rqt, &hash, &target->tirs[kind]);
}

void mlxk_target_close(struct mlxk_steering *steering, struct mlxk_target *target)
{
	for (int kind = 0; kind < MLXK_PACKET_KINDS; kind++)
		mlxk_trash_object(&steering->trash, &target->tirs[kind]);
	mlxk_trash_object(&steering->trash, &target->rqt);
}

static int rehash(const struct mlxk_target *target, const struct mlxk_rss *rss,
		  enum mlxk_packet_kind kind)
{
	struct mlxk_devx_hash hash = hash_of(rss, kind);

	return target->tirs[kind].handle ? mlxk_devx_tir_modify(&target->tirs[kind], &hash) : 0;
}

int mlxk_target_set_hash(struct mlxk_target *target, const struct mlxk_rss *rss)
{
	for (int kind = 0; kind < MLXK_PACKET_ANY; kind++) {
		int err = rehash(target, rss, kind);

		if (err) {
			while (kind--)
				rehash(target, &target->rss, kind);
			return err;
		}
	}
	target->rss = *rss;
	return 0;
}

int mlxk_target_set_queues(struct mlxk_steering *steering, struct mlxk_target *target,
			   const struct mlxk_rss *rss)
{
	if (target->rqt.handle) {
		uint32_t rqns[MLXK_RQT_MAX_SIZE];
		unsigned int size = list_queues(steering->port, rss, rqns);
		int err = mlxk_devx_rqt_modify(&target->rqt, rqns, size);

		if (err)
			return err;
	}
	target->rss = *rss;
	return 0;
}

/* The tree holds the settings, with which each target starts. */
static int compare(const void *left, const void *right)
{
	const struct mlxk_rss *a = left, *b = right;
	int order = memcmp(a, b, offsetof(struct mlxk_rss, symmetric) + sizeof(bool));

	return order ? order : memcmp(a->queues, b->queues, a->count * sizeof(*a->queues));
}

struct mlxk_target *mlxk_target_get(struct mlxk_steering *steering, const struct mlxk_rss *rss)
{
	struct mlxk_target **found = tfind(rss, &steering->targets, compare), *target;

	if (found) {
		(*found)->users++;
		return *found;
	}
	target = malloc(sizeof(*target));
	if (!target)
		return NULL;
	*target = (struct mlxk_target){ .rss = *rss, .users = 1 };
	if (tsearch(target, &steering->targets, compare))
		return target;
	free(target);
	return NULL;
}

void mlxk_target_put(struct mlxk_steering *steering, struct mlxk_target *target)
{
	if (!target || --target->users)
		return;
	mlxk_target_close(steering, target);
	tdelete(target, &steering->targets, compare);
	free(target);
}
