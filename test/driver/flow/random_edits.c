/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses a rule's edits, and says what they make of a frame. It shares nothing with the driver. */

#include "test/driver/flow/random_edits.h"

#include "test/support/random.h"

#define ACTION(name) RTE_FLOW_ACTION_TYPE_##name
#define PAYLOAD_BYTES 48

/* What the pattern says of the headers that the edits meet. */
struct known {
	unsigned int tags;
	bool ipv4, ipv6, tcp, udp, tunnel;
};

static const struct rte_flow_item *read_headers(const struct rte_flow_item *item,
						struct known *known)
{
	*known = (struct known){ 0 };
	for (; item->type && !reference_is_tunnel(item->type); item++) {
		known->tags += item->type == RTE_FLOW_ITEM_TYPE_VLAN;
		known->ipv4 |= item->type == RTE_FLOW_ITEM_TYPE_IPV4;
		known->ipv6 |= item->type == RTE_FLOW_ITEM_TYPE_IPV6;
		known->tcp |= item->type == RTE_FLOW_ITEM_TYPE_TCP;
		known->udp |= item->type == RTE_FLOW_ITEM_TYPE_UDP;
	}
	return item;
}

static struct edit *add(struct edits *edits, enum rte_flow_action_type type)
{
	edits->list[edits->count].type = type;
	return &edits->list[edits->count++];
}

static void choose_rewrite(struct edits *edits, const struct known *known, uint64_t *seed)
{
	const bool ip = known->ipv4 || known->ipv6;
	const struct {
		enum rte_flow_action_type type;
		bool fits;
	} choices[] = {
		{ ACTION(SET_IPV4_SRC), known->ipv4 },
		{ ACTION(SET_IPV4_DST), known->ipv4 },
		{ ACTION(SET_IPV6_SRC), known->ipv6 },
		{ ACTION(SET_IPV6_DST), known->ipv6 },
		{ ACTION(SET_IPV4_DSCP), known->ipv4 },
		{ ACTION(SET_IPV6_DSCP), known->ipv6 },
		{ ACTION(SET_TTL), ip },
		{ ACTION(DEC_TTL), ip },
		{ ACTION(SET_TP_DST), known->tcp },
		{ ACTION(SET_TP_SRC), known->tcp || known->udp },
		{ ACTION(INC_TCP_SEQ), known->tcp },
		{ ACTION(DEC_TCP_SEQ), known->tcp },
		{ ACTION(OF_SET_VLAN_VID), known->tags },
		{ ACTION(MODIFY_FIELD), known->ipv4 },
		{ ACTION(SET_TAG), true },
		{ ACTION(SET_META), true },
	};
	const uint32_t value = test_random_in(seed, 1, 3);
	struct edit *edit;
	size_t i;

	do
		i = test_random_in(seed, 0, RTE_DIM(choices) - 1);
	while (!choices[i].fits);
	edit = add(edits, choices[i].type);
	test_random_fill(seed, edit->conf.bytes, sizeof(edit->conf.bytes));
	if (edit->type == ACTION(SET_IPV4_DSCP) || edit->type == ACTION(SET_IPV6_DSCP))
		edit->conf.bytes[0] &= 0x3f;
	else if (edit->type == ACTION(OF_SET_VLAN_VID))
		edit->conf.be16 = rte_cpu_to_be_16(4 + value);
	else if (edit->type == ACTION(SET_TAG))
		edit->conf.tag = (struct rte_flow_action_set_tag){ value, 0xff0001 + (value & 2),
								   i % 2 * 3 };
	else if (edit->type == ACTION(SET_META))
		edit->conf.meta = (struct rte_flow_action_set_meta){ value, UINT32_MAX };
	else if (edit->type == ACTION(MODIFY_FIELD)) /* The last byte of the source, into a tag. */
		edit->conf.modify = (struct rte_flow_action_modify_field){
			.dst = { RTE_FLOW_FIELD_TAG, .level = value },
			.src = { RTE_FLOW_FIELD_IPV4_SRC, .offset = 24 },
			.width = 8,
		};
}

void edits_choose(struct edits *edits, const struct rte_flow_item *pattern, bool egress,
		  uint64_t *seed)
{
	struct known known;
	const struct rte_flow_item *tunnel = read_headers(pattern, &known);
	bool pushes;

	*edits = (struct edits){ 0 };
	if (!egress && test_random_in(seed, 0, 1) &&
	    (tunnel->type == RTE_FLOW_ITEM_TYPE_VXLAN || tunnel->type == RTE_FLOW_ITEM_TYPE_NVGRE ||
	     tunnel->type == RTE_FLOW_ITEM_TYPE_GENEVE)) {
		add(edits, tunnel->type == RTE_FLOW_ITEM_TYPE_VXLAN ? ACTION(VXLAN_DECAP) :
			   tunnel->type == RTE_FLOW_ITEM_TYPE_NVGRE ? ACTION(NVGRE_DECAP) :
								      ACTION(RAW_DECAP));
		edits->decaps = true;
		read_headers(tunnel + 1, &known);
	}
	pushes = known.tags == 1 && !test_random_in(seed, 0, 2);
	for (; !pushes && known.tags && test_random_in(seed, 0, 1); known.tags--)
		add(edits, ACTION(OF_POP_VLAN));
	for (unsigned int i = test_random_in(seed, 0, 3); i; i--)
		choose_rewrite(edits, &known, seed);
	if (pushes) {
		add(edits, ACTION(OF_PUSH_VLAN))->conf.be16 = RTE_BE16(RTE_ETHER_TYPE_QINQ);
		add(edits, ACTION(OF_SET_VLAN_PCP))->conf.bytes[0] = 0;
		add(edits, ACTION(OF_SET_VLAN_VID))->conf.be16 = RTE_BE16(7);
	}
}

static void apply_to_l4(const struct edit *edit, struct test_spec *spec)
{
	const uint32_t number = rte_be_to_cpu_32(edit->conf.be32);
	const uint16_t port = rte_be_to_cpu_16(edit->conf.be16);

	if (spec->tunnel)
		spec->tunnel_source_port = port;
	else if (spec->fragment)
		return;
	else if (edit->type == ACTION(SET_TP_SRC))
		spec->source_port = port;
	else if (edit->type == ACTION(SET_TP_DST))
		spec->destination_port = port;
	else
		spec->sequence += edit->type == ACTION(INC_TCP_SEQ) ? number : -number;
}

static void apply(const struct edit *edit, struct edited *frame)
{
	struct test_spec *spec = &frame->spec;
	struct test_ip *ip = spec->tunnel ? &spec->outer : &spec->ip;
	uint16_t *tci = spec->outer_vlan_tci ? &spec->outer_vlan_tci : &spec->vlan_tci;
	uint32_t *registers = frame->registers;

	switch (edit->type) {
	case ACTION(VXLAN_DECAP):
	case ACTION(NVGRE_DECAP):
	case ACTION(RAW_DECAP):
		spec->tunnel = TEST_NO_TUNNEL;
		spec->vlan_tci = spec->outer_vlan_tci = 0;
		break;
	case ACTION(OF_POP_VLAN):
		*tci = 0;
		break;
	case ACTION(OF_PUSH_VLAN):
		spec->outer_vlan_tci = 1;
		break;
	case ACTION(OF_SET_VLAN_PCP):
		break;
	case ACTION(OF_SET_VLAN_VID):
		*tci = (*tci & ~RTE_ETHER_MAX_VLAN_ID) | rte_be_to_cpu_16(edit->conf.be16);
		break;
	case ACTION(SET_IPV4_SRC):
	case ACTION(SET_IPV6_SRC):
		memcpy(ip->source, edit->conf.bytes, sizeof(ip->source));
		break;
	case ACTION(SET_IPV4_DST):
	case ACTION(SET_IPV6_DST):
		memcpy(ip->destination, edit->conf.bytes, sizeof(ip->destination));
		break;
	case ACTION(SET_IPV4_DSCP):
	case ACTION(SET_IPV6_DSCP):
		ip->tos = edit->conf.bytes[0] << 2 | (ip->tos & 3);
		break;
	case ACTION(SET_TTL):
		ip->hops = 64 - edit->conf.bytes[0];
		break;
	case ACTION(DEC_TTL):
		ip->hops++;
		break;
	case ACTION(SET_TAG):
		registers[edit->conf.tag.index] &= ~edit->conf.tag.mask;
		registers[edit->conf.tag.index] |= edit->conf.tag.data & edit->conf.tag.mask;
		break;
	case ACTION(SET_META):
		registers[REGISTERS - 1] = edit->conf.meta.data;
		break;
	case ACTION(MODIFY_FIELD):
		registers[edit->conf.modify.dst.level] &= ~0xffu;
		registers[edit->conf.modify.dst.level] |= ip->source[3];
		break;
	default:
		apply_to_l4(edit, spec);
	}
}

void edits_apply(const struct edits *edits, struct edited *frame)
{
	for (unsigned int i = 0; i < edits->count; i++)
		apply(&edits->list[i], frame);
}

void edits_build(const struct test_spec *spec, struct test_frame *frame)
{
	struct test_spec sized = *spec;

	test_frame_build(&sized, frame);
	sized.length = test_frame_headers(frame) + PAYLOAD_BYTES;
	test_frame_build(&sized, frame);
}
