/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates, shares and destroys the objects that rules refer to. */

#include "drivers/net/flow/resources.h"

#include <netinet/in.h>
#include <stdlib.h>

#include "drivers/net/rx/rxq.h"

#define IPV4_TYPES (RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER)
#define IPV6_TYPES                                                                   \
	(RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | \
	 RTE_ETH_RSS_IPV6_EX)
#define TCP6_TYPES (RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX)
#define UDP6_TYPES (RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX)

struct mlxk_deferred {
	TAILQ_ENTRY(mlxk_deferred) link;
	enum mlxk_handle_type type;
	void *handle;
	struct mlxk_devx_object object; /* If that is what the handle points to. */
};

int mlxk_resources_sync(struct mlxk_resources *resources)
{
	struct mlxk_device *dev = resources->port->dev;

	for (struct mlxk_dr *dr = resources->dr; dr < resources->dr + RTE_DIM(resources->dr);
	     dr++) {
		int err = dr->unsynced ? dev->glue->mlx5->dr_domain_sync(dr->domain) : 0;

		if (err && !mlxk_dev_has_gone(dev))
			return MLXK_PORT_FAIL(err, resources->port,
					      "cannot wait for software steering (%s)",
					      strerror(-err));
		dr->unsynced = false;
	}
	return 0;
}

/* The firmware does not know which of its objects an STE names, so those wait for a sync. */
static int destroy_now(struct mlxk_resources *resources, enum mlxk_handle_type type, void *handle)
{
	struct mlxk_device *dev = resources->port->dev;
	const struct mlxk_glue_mlx5 *glue = dev->glue->mlx5;
	int err = 0;

	switch (type) {
	case MLXK_DEVX_OBJECT:
		return mlxk_resources_sync(resources) ?: mlxk_devx_destroy(handle);
	case MLXK_ROOT_FLOW:
		err = dev->glue->flow_destroy(handle);
		break;
	case MLXK_ROOT_MATCHER:
		err = glue->matcher_destroy(handle);
		break;
	case MLXK_DR_RULE:
		err = glue->dr_rule_destroy(handle);
		break;
	case MLXK_DR_MATCHER:
		err = glue->dr_matcher_destroy(handle);
		break;
	case MLXK_DR_ACTION:
		err = glue->dr_action_destroy(handle);
		break;
	case MLXK_DR_ENCAP:
		err = mlxk_resources_sync(resources) ?: glue->dr_action_destroy(handle);
		break;
	case MLXK_DR_TABLE:
		err = glue->dr_table_destroy(handle);
		break;
	}
	if (!err || mlxk_dev_is_removed(dev))
		return 0;
	return MLXK_FAIL(err, dev->name, "cannot remove a steering rule (%s)", strerror(-err));
}

void mlxk_destroy_handle(struct mlxk_resources *resources, enum mlxk_handle_type type, void *handle)
{
	struct mlxk_deferred *kept;

	if (!handle || (TAILQ_EMPTY(&resources->deferred) && !destroy_now(resources, type, handle)))
		return;
	kept = malloc(sizeof(*kept));
	if (!kept)
		return;
	*kept = (struct mlxk_deferred){ .type = type, .handle = handle };
	if (type == MLXK_DEVX_OBJECT)
		kept->handle = memcpy(&kept->object, handle, sizeof(kept->object));
	TAILQ_INSERT_TAIL(&resources->deferred, kept, link);
}

void mlxk_destroy_or_defer(struct mlxk_resources *resources, struct mlxk_devx_object *object)
{
	if (object->handle)
		mlxk_destroy_handle(resources, MLXK_DEVX_OBJECT, object);
	*object = (struct mlxk_devx_object){ 0 };
}

int mlxk_destroy_deferred(struct mlxk_resources *resources)
{
	struct mlxk_deferred *item, *next;

	RTE_TAILQ_FOREACH_SAFE (item, &resources->deferred, link, next) {
		int err = destroy_now(resources, item->type, item->handle);

		if (err)
			return err;
		/* It may have been one of software steering's, deferred past the last sync. */
		for (size_t i = 0; item->type == MLXK_DR_RULE && i < RTE_DIM(resources->dr); i++)
			resources->dr[i].unsynced = resources->dr[i].domain;
		TAILQ_REMOVE(&resources->deferred, item, link);
		free(item);
	}
	return 0;
}

void mlxk_resources_init(struct mlxk_resources *resources, struct mlxk_port *port)
{
	*resources = (struct mlxk_resources){ .port = port };
	TAILQ_INIT(&resources->deferred);
}

void mlxk_resources_fini(struct mlxk_resources *resources)
{
	struct mlxk_deferred *item, *next;

	mlxk_destroy_deferred(resources);
	RTE_TAILQ_FOREACH_SAFE (item, &resources->deferred, link, next)
		free(item);
}

int mlxk_dr_action_open(const struct mlxk_resources *resources, struct mlxk_glue_dr_action attr,
			struct mlx5dv_dr_action **action)
{
	int err = *action ? 0 : resources->port->dev->glue->mlx5->dr_action_create(&attr, action);

	return err ? MLXK_PORT_FAIL(err, resources->port, "cannot create a flow action (%s)",
				    strerror(-err)) :
		     0;
}

int mlxk_edit_get(struct mlxk_resources *resources, const struct mlxk_edit_spec *spec,
		  struct mlxk_edit **result)
{
	const size_t head = offsetof(struct mlxk_edit_spec, data), bytes = head + spec->bytes;
	const uint32_t hash = mlxk_hash_bytes(spec, bytes);
	struct mlxk_edit *edit;
	int err;

	MLXK_HASH_FOREACH(node, &resources->edits, hash)
	{
		edit = container_of(node, struct mlxk_edit, node);
		if (!memcmp(edit->spec, spec, head) && !memcmp(edit->spec, spec, bytes)) {
			edit->users++;
			*result = edit;
			return 0;
		}
	}
	edit = mlxk_slab_alloc(&resources->slabs, sizeof(*edit) + bytes);
	if (!edit)
		return -ENOMEM;
	*edit = (struct mlxk_edit){ .users = 1 };
	memcpy(edit->spec, spec, bytes);
	err = mlxk_dr_action_open(resources,
				  (struct mlxk_glue_dr_action){
					  spec->type, 0, resources->dr[spec->domain_type].domain,
					  edit->spec + head, spec->bytes },
				  &edit->dr_action);
	if (err) {
		mlxk_slab_free(edit);
		return err;
	}
	mlxk_hash_add(&resources->edits, &edit->node, hash);
	*result = edit;
	return 0;
}

void mlxk_edit_put(struct mlxk_resources *resources, struct mlxk_edit *edit)
{
	const uint8_t type = edit->spec[offsetof(struct mlxk_edit_spec, type)];
	const bool encap = type == MLXK_GLUE_DR_L2_ENCAP || type == MLXK_GLUE_DR_L3_ENCAP;

	if (--edit->users)
		return;
	mlxk_destroy_handle(resources, encap ? MLXK_DR_ENCAP : MLXK_DR_ACTION, edit->dr_action);
	mlxk_hash_remove(&resources->edits, &edit->node);
	mlxk_slab_free(edit);
}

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

uint64_t mlxk_rss_implied_types(uint64_t types, uint16_t ethertype)
{
	if (ethertype == RTE_ETHER_TYPE_IPV4 &&
	    types & (kinds[MLXK_PACKET_TCP4].types | kinds[MLXK_PACKET_UDP4].types))
		return RTE_ETH_RSS_IPV4;
	if (ethertype == RTE_ETHER_TYPE_IPV6 && types & (TCP6_TYPES | UDP6_TYPES))
		return RTE_ETH_RSS_IPV6;
	return 0;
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

bool mlxk_rss_context_tells_apart(const struct mlxk_rss_context *context,
				  enum mlxk_packet_kind kind)
{
	return context->all_kinds || kind == MLXK_PACKET_ANY ||
	       context->rss.types & kinds[kind].types;
}

static struct mlxk_devx_hash hash_of(const struct mlxk_rss *rss, enum mlxk_packet_kind kind)
{
	struct mlxk_devx_hash hash = rss->hash;

	hash.fields = hashed_fields(kind, rss->types);
	if (kinds[kind].ethertype == RTE_ETHER_TYPE_IPV6)
		hash.l3 = MLXK_HASH_L3_IPV6;
	if (kinds[kind].protocol == IPPROTO_UDP && rss->types & kinds[kind].types)
		hash.l4 = MLXK_HASH_L4_UDP;
	return hash;
}

/* An RQT's size is a power of two. Any other number of queues is repeated to fill the largest. */
static int write_rqt(const struct mlxk_port *port, const struct mlxk_rss *rss,
		     struct mlxk_devx_object *rqt)
{
	unsigned int size = rte_is_power_of_2(rss->count) ? rss->count : mlxk_reta_size(port);
	uint32_t rqns[MLXK_RQT_MAX_SIZE];

	for (unsigned int i = 0; i < size; i++) {
		const uint16_t index = rss->queues[i % rss->count];
		const struct mlxk_queue *queue = mlxk_queue_at(port->data, MLXK_RX, index);

		/* Not before the start: the bonding driver destroys its rule only after configure.
		 */
		if (!queue)
			return MLXK_PORT_FAIL(
				-EBUSY, port,
				"a rule or RSS names Rx queue %u, which is not set up", index);
		rqns[i] = queue->wq.object.id;
	}
	/* A table that repeats itself chooses as its first half would. */
	while (size > 1 && memcmp(rqns, rqns + size / 2, size / 2 * sizeof(*rqns)) == 0)
		size /= 2;
	return rqt->handle ? mlxk_devx_rqt_modify(rqt, rqns, size) :
			     mlxk_devx_rqt_create(port->dev, rqns, size, mlxk_reta_size(port), rqt);
}

int mlxk_rss_context_open(const struct mlxk_port *port, struct mlxk_rss_context *context,
			  enum mlxk_packet_kind kind)
{
	int err = context->rqt.handle ? 0 : write_rqt(port, &context->rss, &context->rqt);
	struct mlxk_devx_hash hash;

	if (err || context->tirs[kind].handle)
		return err;
	hash = hash_of(&context->rss, kind);
	/* An update may bring in any queue later. A tunnel's headers are not mended. */
	if (!hash.tunnels)
		hash.lro = context->all_kinds || context->indirect ?
				   mlxk_rx_lro_of(port, NULL, port->data->nb_rx_queues) :
				   mlxk_rx_lro_of(port, context->rss.queues, context->rss.count);
	return mlxk_devx_tir_create(&port->domain, &context->rqt, &hash, &context->tirs[kind]);
}

void mlxk_rss_context_close(struct mlxk_resources *resources, struct mlxk_rss_context *context)
{
	for (int kind = 0; kind < MLXK_PACKET_KINDS; kind++) {
		mlxk_destroy_handle(resources, MLXK_DR_ACTION, context->dr_actions[kind]);
		context->dr_actions[kind] = NULL;
		mlxk_destroy_or_defer(resources, &context->tirs[kind]);
	}
	mlxk_destroy_or_defer(resources, &context->rqt);
}

static int rehash(const struct mlxk_rss_context *context, const struct mlxk_rss *rss,
		  enum mlxk_packet_kind kind)
{
	struct mlxk_devx_hash hash = hash_of(rss, kind);

	return context->tirs[kind].handle ? mlxk_devx_tir_modify(&context->tirs[kind], &hash) : 0;
}

int mlxk_rss_context_set_hash(struct mlxk_rss_context *context, const struct mlxk_rss *rss)
{
	for (int kind = 0; kind < MLXK_PACKET_ANY; kind++) {
		int err = rehash(context, rss, kind);

		if (err) {
			while (kind--)
				rehash(context, &context->rss, kind);
			return err;
		}
	}
	context->rss = *rss;
	return 0;
}

int mlxk_rss_context_set_queues(const struct mlxk_port *port, struct mlxk_rss_context *context,
				const struct mlxk_rss *rss)
{
	int err = context->rqt.handle ? write_rqt(port, rss, &context->rqt) : 0;

	if (!err)
		context->rss = *rss;
	return err;
}

int mlxk_rss_context_get(struct mlxk_resources *resources, const struct mlxk_rss *rss,
			 bool indirect, struct mlxk_rss_context **result)
{
	const size_t bytes = RTE_PTR_DIFF(rss->queues + rss->count, rss);
	const uint32_t hash =
		mlxk_hash_bytes(&rss->count, bytes - offsetof(struct mlxk_rss, count)) ^
		rss->types ^ rss->hash.rss_key[0];
	struct mlxk_rss_context *context;

	MLXK_HASH_FOREACH(node, &resources->shared_rss_contexts, hash)
	{
		context = container_of(node, struct mlxk_rss_context, node);
		if (!indirect && context->port == resources->port &&
		    !memcmp(&context->rss, rss, bytes)) {
			context->users++;
			*result = context;
			return 0;
		}
	}
	context = malloc(sizeof(*context));
	if (!context)
		return -ENOMEM;
	*context = (struct mlxk_rss_context){ .port = resources->port,
					      .indirect = indirect,
					      .users = 1 };
	memcpy(&context->rss, rss, bytes);
	if (!indirect)
		mlxk_hash_add(&resources->shared_rss_contexts, &context->node, hash);
	LIST_INSERT_HEAD(&resources->rss_contexts, context, link);
	*result = context;
	return 0;
}

void mlxk_rss_context_put(struct mlxk_resources *resources, struct mlxk_rss_context *context)
{
	if (--context->users)
		return;
	mlxk_rss_context_close(resources, context);
	if (!context->indirect)
		mlxk_hash_remove(&resources->shared_rss_contexts, &context->node);
	LIST_REMOVE(context, link);
	free(context);
}
