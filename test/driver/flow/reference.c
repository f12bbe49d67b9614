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
		[IPPROTO_GRE] = TYPE(GRE),
	};

	return types[protocol];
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
		if (number_at(header + 2) == RTE_VXLAN_DEFAULT_PORT)
			next->type = TYPE(VXLAN);
		if (number_at(header + 2) == RTE_GENEVE_DEFAULT_PORT)
			next->type = TYPE(GENEVE);
	} else if (layer->type == TYPE(GRE)) {
		next->type = TYPE(GRE_KEY);
	} else if (layer->type == TYPE(VXLAN) || layer->type == TYPE(GENEVE) ||
		   layer->type == TYPE(GRE_KEY)) {
		next->type = TYPE(ETH);
	}
}

void reference_dissect(const struct test_frame *frame, struct dissection *dissection)
{
	static const uint8_t sizes[] = {
		[TYPE(ETH)] = 14, [TYPE(VLAN)] = 4,    [TYPE(IPV4)] = 20, [TYPE(IPV6)] = 40,
		[TYPE(TCP)] = 20, [TYPE(UDP)] = 8,     [TYPE(ICMP)] = 8,  [TYPE(ICMP6)] = 4,
		[TYPE(GRE)] = 4,  [TYPE(GRE_KEY)] = 4, [TYPE(VXLAN)] = 8, [TYPE(GENEVE)] = 8,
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

bool reference_matches(const struct rte_flow_item *pattern, const struct dissection *dissection)
{
	const struct layer *layer = dissection->layers;

	for (const struct rte_flow_item *item = pattern; item->type != TYPE(END); item++, layer++) {
		/* A pattern may leave out the tags, and the GRE key. */
		while ((layer->type == TYPE(VLAN) || layer->type == TYPE(GRE_KEY)) &&
		       layer->type != item->type)
			layer++;
		if (!item_matches(item, layer))
			return false;
		/* One vlan item is a customer's tag, so it does not fit a frame with two. */
		if (item->type == TYPE(VLAN) &&
		    (item[1].type == TYPE(VLAN)) != (layer[1].type == TYPE(VLAN)))
			return false;
	}
	return true;
}
