/* SPDX-License-Identifier: BSD-3-Clause */
/* Splits a frame into headers, and compares each with an item under its mask. */

#include "test/driver/flow/reference.h"

#include <rte_geneve.h>

#define TYPE(name) RTE_FLOW_ITEM_TYPE_##name
#define PROTOCOL_AT offsetof(struct rte_ipv6_hdr, proto)

static uint16_t number_at(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static enum rte_flow_item_type by_ethertype(const uint8_t *at)
{
	switch (number_at(at)) {
	case RTE_ETHER_TYPE_VLAN:
	case RTE_ETHER_TYPE_QINQ:
		return TYPE(VLAN);
	case RTE_ETHER_TYPE_IPV4:
		return TYPE(IPV4);
	case RTE_ETHER_TYPE_IPV6:
		return TYPE(IPV6);
	default:
		return TYPE(END);
	}
}

static enum rte_flow_item_type by_protocol(uint8_t protocol)
{
	static const enum rte_flow_item_type types[UINT8_MAX + 1] = {
		[IPPROTO_TCP] = TYPE(TCP),   [IPPROTO_UDP] = TYPE(UDP),
		[IPPROTO_ICMP] = TYPE(ICMP), [IPPROTO_ICMPV6] = TYPE(ICMP6),
		[IPPROTO_GRE] = TYPE(GRE),   [IPPROTO_ESP] = TYPE(ESP),
	};

	return types[protocol];
}

static enum rte_flow_item_type by_port(uint16_t port)
{
	switch (port) {
	case RTE_VXLAN_DEFAULT_PORT:
		return TYPE(VXLAN);
	case RTE_GENEVE_DEFAULT_PORT:
		return TYPE(GENEVE);
	case RTE_VXLAN_GPE_DEFAULT_PORT:
		return TYPE(VXLAN_GPE);
	case 2152:
		return TYPE(GTP);
	case 6635:
		return TYPE(MPLS);
	default:
		return TYPE(END);
	}
}

bool reference_is_tunnel(enum rte_flow_item_type type)
{
	return type == TYPE(VXLAN) || type == TYPE(GRE) || type == TYPE(GENEVE) ||
	       type == TYPE(VXLAN_GPE) || type == TYPE(GTP) || type == TYPE(MPLS) ||
	       type == TYPE(NVGRE);
}

/* Moves past the header at `*at`, and says what follows. */
static void step(struct layer *layer, const uint8_t **at)
{
	const uint8_t *header = *at;
	struct layer *next = layer + 1;

	*at += layer->bytes;
	if (layer->type == TYPE(ETH) || layer->type == TYPE(VLAN)) {
		next->type = by_ethertype(*at - 2);
	} else if (layer->type == TYPE(IPV4)) {
		*at = header + (size_t)(header[0] & 0xf) * 4;
		next->type = by_protocol(header[9]);
		next->in_fragment = number_at(header + 6) & 0x3fff;
	} else if (layer->type == TYPE(IPV6)) {
		/* An item's protocol is the one after the extension headers. */
		next->in_fragment = header[PROTOCOL_AT] == IPPROTO_FRAGMENT;
		if (next->in_fragment) {
			layer->header[PROTOCOL_AT] = **at;
			*at += RTE_IPV6_FRAG_HDR_SIZE;
		}
		next->type = by_protocol(layer->header[PROTOCOL_AT]);
	} else if (layer->type == TYPE(UDP)) {
		next->type = by_port(number_at(header + 2));
	} else if (layer->type == TYPE(GRE)) {
		next->type = header[0] == 0xb0 ? TYPE(GRE_OPTION) :
			     header[0]	       ? TYPE(GRE_KEY) :
						 TYPE(MPLS);
	} else if (layer->type == TYPE(GTP) || layer->type == TYPE(MPLS)) {
		next->type = **at >> 4 == 4 ? TYPE(IPV4) : TYPE(IPV6);
	} else if (reference_is_tunnel(layer->type) || layer->type == TYPE(GRE_KEY) ||
		   layer->type == TYPE(GRE_OPTION)) {
		next->type = TYPE(ETH);
	}
}

void reference_dissect(const struct test_frame *frame, struct dissection *dissection)
{
	static const uint8_t sizes[] = {
		[TYPE(ETH)] = 14,      [TYPE(VLAN)] = 4,	[TYPE(IPV4)] = 20,
		[TYPE(IPV6)] = 40,     [TYPE(TCP)] = 20,	[TYPE(UDP)] = 8,
		[TYPE(ICMP)] = 8,      [TYPE(ICMP6)] = 4,	[TYPE(GRE)] = 4,
		[TYPE(GRE_KEY)] = 4,   [TYPE(VXLAN)] = 8,	[TYPE(GENEVE)] = 8,
		[TYPE(ESP)] = 8,       [TYPE(GTP)] = 8,		[TYPE(MPLS)] = 4,
		[TYPE(VXLAN_GPE)] = 8, [TYPE(GRE_OPTION)] = 12,
	};
	const uint8_t *at = frame->bytes;

	*dissection = (struct dissection){ .layers[0].type = TYPE(ETH) };
	for (struct layer *layer = dissection->layers; layer->type != TYPE(END); layer++) {
		layer->bytes = sizes[layer->type];
		memcpy(layer->header, at, layer->bytes);
		step(layer, &at);
	}
}

static bool item_matches(const struct rte_flow_item *item, const struct layer *layer)
{
	const uint8_t *spec = item->spec, *mask = item->mask;

	if (item->type != layer->type)
		return false;
	for (size_t i = 0; i < layer->bytes; i++)
		if ((layer->header[i] ^ spec[i]) & mask[i] || (mask[i] && layer->in_fragment))
			return false;
	return true;
}

static bool is_optional(enum rte_flow_item_type type)
{
	return type == TYPE(VLAN) || type == TYPE(GRE_KEY) || type == TYPE(GRE_OPTION);
}

/* Some headers can be named by more than one item. Returns the last layer that it takes. */
static const struct layer *view_as(enum rte_flow_item_type type, const struct layer *layer,
				   struct layer *view)
{
	*view = *layer;
	if (type == TYPE(NVGRE) && layer->type == TYPE(GRE) && layer[1].type == TYPE(GRE_KEY)) {
		*view = (struct layer){ type, .bytes = 8 };
		memcpy(mempcpy(view->header, layer->header, 4), layer[1].header, 4);
		return layer + 1;
	}
	if (type == TYPE(GRE_KEY) && layer->type == TYPE(GRE_OPTION)) {
		*view = (struct layer){ type, .bytes = 4 };
		memcpy(view->header, layer->header + 4, 4);
	}
	return layer;
}

/* An option that the mask leaves out need not be there. */
static bool options_match(const struct rte_flow_item *item, const struct layer *layer)
{
	const struct rte_flow_item_gre_opt *mask = item->mask;
	struct layer view = { TYPE(GRE_OPTION), .bytes = sizeof(*mask) };

	if (layer->type == TYPE(GRE_OPTION))
		return item_matches(item, layer);
	if (mask->checksum_rsvd.checksum || mask->sequence.sequence ||
	    (mask->key.key && layer->type != TYPE(GRE_KEY)))
		return false;
	memcpy(view.header + 4, layer->header, 4);
	return item_matches(item, &view);
}

bool reference_matches(const struct rte_flow_item *pattern, const struct dissection *dissection)
{
	const struct layer *layer = dissection->layers;

	for (const struct rte_flow_item *item = pattern; item->type != TYPE(END); item++, layer++) {
		struct layer view;

		if (item->type == TYPE(GRE_OPTION)) {
			if (!options_match(item, layer))
				return false;
			layer -= !is_optional(layer->type);
			continue;
		}
		/* A pattern may leave out the tags, and GRE's options. */
		while (is_optional(layer->type) && !is_optional(item->type))
			layer++;
		layer = view_as(item->type, layer, &view);
		if (!item_matches(item, &view))
			return false;
		/* One vlan item is a customer's tag, so it does not fit a frame with two. */
		if (item->type == TYPE(VLAN) &&
		    (item[1].type == TYPE(VLAN)) != (layer[1].type == TYPE(VLAN)))
			return false;
	}
	return true;
}
