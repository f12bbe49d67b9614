/* SPDX-License-Identifier: BSD-3-Clause */
/* Parses the actions that rewrite fields and registers, into one list of the PRM's commands. */

#include <netinet/in.h>

#include "drivers/net/flow/flow.h"

#define COMMAND_BYTES MLXK_SIZE(set_action_in)
#define ID(name) MLXK_ACTION_IN_FIELD_##name

/* Room for any field. */
__extension__ typedef unsigned __int128 number;

/* The header that a field is in. Both of a pair share the adapter's fields, so one excludes the
 * other. */
enum header {
	ANY = 0,
	IPV4 = 0x01,
	IPV6 = 0x02,
	TCP = 0x04,
	UDP = 0x08,
	VLAN = 0x10,
	REGISTER = 0x20,
};

/* The adapter's fields have at most 32 bits. `ids` starts with the lowest, of `low_bits`. */
/* clang-format off */
static const struct field {
	uint8_t bits, low_bits;
	enum header header;
	bool adds; /* rdma-core lets only these be added to. */
	uint16_t ids[4];
} fields[] = {
	[RTE_FLOW_FIELD_MAC_DST] = { 48, 16, ANY, .ids = { ID(OUT_DMAC_15_0), ID(OUT_DMAC_47_16) } },
	[RTE_FLOW_FIELD_MAC_SRC] = { 48, 16, ANY, .ids = { ID(OUT_SMAC_15_0), ID(OUT_SMAC_47_16) } },
	[RTE_FLOW_FIELD_VLAN_ID] = { 12, 32, VLAN, .ids = { ID(OUT_FIRST_VID) } },
	[RTE_FLOW_FIELD_MAC_TYPE] = { 16, 32, ANY, .ids = { ID(OUT_ETHERTYPE) } },
	[RTE_FLOW_FIELD_IPV4_DSCP] = { 6, 32, IPV4, .ids = { ID(OUT_IP_DSCP) } },
	[RTE_FLOW_FIELD_IPV4_TTL] = { 8, 32, IPV4, true, { ID(OUT_IP_TTL) } },
	[RTE_FLOW_FIELD_IPV4_SRC] = { 32, 32, IPV4, .ids = { ID(OUT_SIPV4) } },
	[RTE_FLOW_FIELD_IPV4_DST] = { 32, 32, IPV4, .ids = { ID(OUT_DIPV4) } },
	[RTE_FLOW_FIELD_IPV6_DSCP] = { 6, 32, IPV6, .ids = { ID(OUT_IP_DSCP) } },
	[RTE_FLOW_FIELD_IPV6_HOPLIMIT] = { 8, 32, IPV6, true, { ID(OUT_IPV6_HOPLIMIT) } },
	[RTE_FLOW_FIELD_IPV6_SRC] = { 128, 32, IPV6, .ids = { ID(OUT_SIPV6_31_0), ID(OUT_SIPV6_63_32),
							      ID(OUT_SIPV6_95_64), ID(OUT_SIPV6_127_96) } },
	[RTE_FLOW_FIELD_IPV6_DST] = { 128, 32, IPV6, .ids = { ID(OUT_DIPV6_31_0), ID(OUT_DIPV6_63_32),
							      ID(OUT_DIPV6_95_64), ID(OUT_DIPV6_127_96) } },
	[RTE_FLOW_FIELD_TCP_PORT_SRC] = { 16, 32, TCP, .ids = { ID(OUT_TCP_SPORT) } },
	[RTE_FLOW_FIELD_TCP_PORT_DST] = { 16, 32, TCP, .ids = { ID(OUT_TCP_DPORT) } },
	[RTE_FLOW_FIELD_TCP_SEQ_NUM] = { 32, 32, TCP, true, { ID(OUT_TCP_SEQ_NUM) } },
	[RTE_FLOW_FIELD_TCP_ACK_NUM] = { 32, 32, TCP, true, { ID(OUT_TCP_ACK_NUM) } },
	[RTE_FLOW_FIELD_TCP_FLAGS] = { 9, 32, TCP, .ids = { ID(OUT_TCP_FLAGS) } },
	[RTE_FLOW_FIELD_UDP_PORT_SRC] = { 16, 32, UDP, .ids = { ID(OUT_UDP_SPORT) } },
	[RTE_FLOW_FIELD_UDP_PORT_DST] = { 16, 32, UDP, .ids = { ID(OUT_UDP_DPORT) } },
	[RTE_FLOW_FIELD_TAG] = { 32, 32, REGISTER, .ids = { ID(METADATA_REG_C_2) } },
	[RTE_FLOW_FIELD_META] = { 32, 32, REGISTER, .ids = { ID(METADATA_REG_C_1) } },
};

enum how {
	UNSUPPORTED,
	SET,
	ADD,
	SUBTRACT,
	DECREMENT,
};

/* The actions whose configuration is a whole field. The pattern chooses between two. */
#define FIELDS(a, b) { RTE_FLOW_FIELD_##a, RTE_FLOW_FIELD_##b }
static const struct row {
	uint8_t how;
	uint8_t fields[2];
} rows[] = {
	[RTE_FLOW_ACTION_TYPE_SET_MAC_SRC] = { SET, FIELDS(MAC_SRC, MAC_SRC) },
	[RTE_FLOW_ACTION_TYPE_SET_MAC_DST] = { SET, FIELDS(MAC_DST, MAC_DST) },
	[RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID] = { SET, FIELDS(VLAN_ID, VLAN_ID) },
	[RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC] = { SET, FIELDS(IPV4_SRC, IPV4_SRC) },
	[RTE_FLOW_ACTION_TYPE_SET_IPV4_DST] = { SET, FIELDS(IPV4_DST, IPV4_DST) },
	[RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP] = { SET, FIELDS(IPV4_DSCP, IPV4_DSCP) },
	[RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC] = { SET, FIELDS(IPV6_SRC, IPV6_SRC) },
	[RTE_FLOW_ACTION_TYPE_SET_IPV6_DST] = { SET, FIELDS(IPV6_DST, IPV6_DST) },
	[RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP] = { SET, FIELDS(IPV6_DSCP, IPV6_DSCP) },
	[RTE_FLOW_ACTION_TYPE_SET_TTL] = { SET, FIELDS(IPV4_TTL, IPV6_HOPLIMIT) },
	[RTE_FLOW_ACTION_TYPE_DEC_TTL] = { DECREMENT, FIELDS(IPV4_TTL, IPV6_HOPLIMIT) },
	[RTE_FLOW_ACTION_TYPE_SET_TP_SRC] = { SET, FIELDS(TCP_PORT_SRC, UDP_PORT_SRC) },
	[RTE_FLOW_ACTION_TYPE_SET_TP_DST] = { SET, FIELDS(TCP_PORT_DST, UDP_PORT_DST) },
	[RTE_FLOW_ACTION_TYPE_INC_TCP_SEQ] = { ADD, FIELDS(TCP_SEQ_NUM, TCP_SEQ_NUM) },
	[RTE_FLOW_ACTION_TYPE_DEC_TCP_SEQ] = { SUBTRACT, FIELDS(TCP_SEQ_NUM, TCP_SEQ_NUM) },
	[RTE_FLOW_ACTION_TYPE_INC_TCP_ACK] = { ADD, FIELDS(TCP_ACK_NUM, TCP_ACK_NUM) },
	[RTE_FLOW_ACTION_TYPE_DEC_TCP_ACK] = { SUBTRACT, FIELDS(TCP_ACK_NUM, TCP_ACK_NUM) },
};
/* clang-format on */

/* A place in a field, counted from its lowest bit. */
struct place {
	const struct field *field;
	unsigned int tag, bit;
};

struct piece {
	uint32_t id, offset, room;
};

static inline struct piece piece_at(const struct mlxk_request *request, struct place place)
{
	const struct field *field = place.field;
	const unsigned int shifted = place.bit + 32 - field->low_bits;
	struct piece piece = { field->ids[shifted / 32] + place.tag,
			       shifted < 32 ? place.bit : shifted % 32, 32 - shifted % 32 };

	/* On Tx the metadata is reg_a, which comes from the WQE. */
	if (field == &fields[RTE_FLOW_FIELD_META] && request->domain->type == MLXK_GLUE_NIC_TX)
		piece.id = ID(METADATA_REG_A);
	return piece;
}

/* Returns the list's next command, or NULL if it is full. */
static inline uint8_t *append(struct mlxk_request *request)
{
	struct mlxk_edit_spec *spec = &request->edits[MLXK_REWRITE];

	if (!(request->stages & RTE_BIT32(MLXK_REWRITE))) {
		request->stages |= RTE_BIT32(MLXK_REWRITE);
		memset(spec, 0, offsetof(struct mlxk_edit_spec, data));
		spec->type = MLXK_GLUE_DR_MODIFY_HEADER;
		spec->domain_type = request->domain->type;
	}
	if (spec->bytes == sizeof(spec->data))
		return NULL;
	spec->bytes += COMMAND_BYTES;
	return spec->data + spec->bytes - COMMAND_BYTES;
}

/* A length of 32 is written as 0. An addition has neither that nor an offset. */
static __rte_always_inline bool emit(struct mlxk_request *request, uint32_t type, struct piece to,
				     struct piece from, uint32_t length, uint32_t data)
{
	uint8_t command[COMMAND_BYTES] = { 0 }, *place = append(request);

	if (!place)
		return false;
	from = type == MLXK_ACTION_TYPE_COPY ? from : to;
	MLXK_SET(set_action_in, command, action_type, type);
	MLXK_SET(set_action_in, command, field, from.id);
	MLXK_SET(set_action_in, command, offset, from.offset);
	MLXK_SET(set_action_in, command, length, type == MLXK_ACTION_TYPE_ADD ? 0 : length % 32);
	if (type == MLXK_ACTION_TYPE_COPY) {
		MLXK_SET(copy_action_in, command, dst_field, to.id);
		MLXK_SET(copy_action_in, command, dst_offset, to.offset);
	} else {
		MLXK_SET(set_action_in, command, data, data & mlxk_bits_mask(length));
	}
	memcpy(place, command, sizeof(command));
	return true;
}

static int refuse_length(const struct mlxk_request *request, const struct rte_flow_action *given)
{
	return mlxk_refuse_action(request, given, ENOTSUP,
				  "a rule takes 32 rewrites, of up to 32 adjacent bits each");
}

/* Copies from `from` if that has a field, and otherwise takes the bits of `value` that lie at `to`.
 */
static __rte_always_inline int write_bits(struct mlxk_request *request,
					  const struct rte_flow_action *given, enum how how,
					  struct place to, struct place from, unsigned int width,
					  number value)
{
	const uint32_t type = from.field ? MLXK_ACTION_TYPE_COPY :
			      how == SET ? MLXK_ACTION_TYPE_SET :
					   MLXK_ACTION_TYPE_ADD;
	const unsigned int headers = to.field->header | (from.field ? from.field->header : 0);
	bool fits = true;

	if (request->stages & RTE_BIT32(MLXK_ENCAP) ||
	    (headers & VLAN && request->stages & RTE_BIT32(MLXK_PUSH)))
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "a header that the same rule adds cannot be rewritten");
	request->rewritten |= headers;
	value = how == SUBTRACT ? -value : how == DECREMENT ? ~(number)0 : value;
	while (fits && width) {
		struct piece piece = piece_at(request, to);
		const struct piece source = from.field ? piece_at(request, from) : piece;
		const uint32_t length = RTE_MIN(RTE_MIN(piece.room, source.room), width);

		fits = emit(request, type, piece, source, length, value >> to.bit);
		/* The mbuf gets reg_b, and later rules match the copy in reg_c_1. */
		if (piece.id == ID(METADATA_REG_C_1) && request->domain->type == MLXK_GLUE_NIC_RX) {
			piece.id = ID(METADATA_REG_B);
			fits = emit(request, type, piece, source, length, value >> to.bit);
		}
		to.bit += length;
		from.bit += length;
		width -= length;
	}
	return fits ? 0 : refuse_length(request, given);
}

int mlxk_rewrite_source(struct mlxk_request *request, const struct rte_flow_action *given,
			const struct mlxk_glue_vport *vport)
{
	const struct piece piece = { ID(METADATA_REG_C_0), rte_bsf32(vport->mask), 0 };
	const uint32_t bits = __builtin_popcount(vport->mask), tag = vport->tag >> piece.offset;
	const bool fits = emit(request, MLXK_ACTION_TYPE_SET, piece, piece, bits, tag);

	return fits ? 0 : refuse_length(request, given);
}

bool mlxk_rewrites_vlan(const struct mlxk_request *request)
{
	return request->rewritten & VLAN;
}

unsigned int mlxk_edit_tags(const struct mlxk_request *request)
{
	const uint32_t side = MLXK_REQUEST_SIDE(request);
	const uint32_t first = MLXK_HEADERS(cvlan_tag) + side;
	const struct mlxk_match *match = &request->match;
	unsigned int tags;

	if (side && request->edits[MLXK_DECAP].bytes)
		tags = request->edits[MLXK_DECAP].bytes > RTE_ETHER_HDR_LEN;
	else if (side ? mlxk_match_value(match, MLXK_MISC(inner_second_cvlan_tag)) ||
				 mlxk_match_value(match, MLXK_MISC(inner_second_svlan_tag)) :
			mlxk_match_value(match, MLXK_MISC(outer_second_cvlan_tag)) ||
				 mlxk_match_value(match, MLXK_MISC(outer_second_svlan_tag)))
		tags = 2;
	else
		tags = mlxk_match_value(match, first) ||
		       mlxk_match_value(match, MLXK_HEADERS(svlan_tag) + side);
	return tags - __builtin_popcount(request->stages &
					 (RTE_BIT32(MLXK_POP) | RTE_BIT32(MLXK_SECOND_POP)));
}

/* 0 unless all its bits are matched. */
static inline unsigned int whole_value(const struct mlxk_match *match, uint32_t field,
				       uint32_t side)
{
	const uint32_t place = MLXK_FIELD_OFFSET(field + side) / 32,
		       width = MLXK_FIELD_WIDTH(field);
	const uint32_t shift = 32 - MLXK_FIELD_OFFSET(field) % 32 - width,
		       ones = mlxk_bits_mask(width);

	for (const struct mlxk_match_word *word = match->words; word < match->words + match->count;
	     word++)
		if (word->place == place)
			return (word->mask >> shift & ones) == ones ? word->value >> shift & ones :
								      0;
	return 0;
}

/* Whether every frame that reaches the rewrite has the header. */
static inline bool is_named(const struct mlxk_request *request, enum header header)
{
	const uint32_t side = MLXK_REQUEST_SIDE(request);

	if (header & (IPV4 | IPV6))
		return whole_value(&request->match, MLXK_HEADERS(ethertype), side) ==
		       (header == IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);
	if (header & (TCP | UDP))
		return whole_value(&request->match, MLXK_HEADERS(ip_protocol), side) ==
		       (header == TCP ? IPPROTO_TCP : IPPROTO_UDP);
	return header != VLAN || mlxk_edit_tags(request);
}

/* A packet's fields are given in network order, and registers in the CPU's. */
static number read_value(const struct field *field, const uint8_t *bytes)
{
	number value = 0;
	uint32_t word;

	if (field->header == REGISTER)
		return *(uint32_t *)memcpy(&word, bytes, sizeof(word));
	if (field->bits == 32)
		return mlxk_bits_get(bytes, 0, 32);
	if (field->bits == 16)
		return bytes[0] << 8 | bytes[1];
	for (unsigned int i = 0; i < (field->bits + 7u) / 8; i++)
		value = value << 8 | bytes[i];
	return value;
}

static int parse_whole_field(struct mlxk_request *request, const struct rte_flow_action *given,
			     const struct row *row)
{
	const struct field *field = &fields[row->fields[0]];
	number value;

	if (!is_named(request, field->header)) {
		field = &fields[row->fields[1]];
		if (!is_named(request, field->header))
			return mlxk_refuse_action(
				request, given, EINVAL,
				"the pattern must name the header that is rewritten");
	}
	/* The usual case, an IPv4 address or a port, needs no splitting. A refusal comes below. */
	if (row->how == SET && (field->bits == 32 || field->bits == 16) &&
	    !(request->stages & RTE_BIT32(MLXK_ENCAP))) {
		const struct piece whole = { .id = field->ids[0] };

		request->rewritten |= field->header;
		if (emit(request, MLXK_ACTION_TYPE_SET, whole, whole, field->bits,
			 field->bits == 32 ? rte_be_to_cpu_32(*(const rte_be32_t *)given->conf) :
					     rte_be_to_cpu_16(*(const rte_be16_t *)given->conf)))
			return 0;
	}
	value = row->how == DECREMENT ? 0 : read_value(field, given->conf);
	if (field->bits % 8 && value >> field->bits)
		return mlxk_refuse_action(request, given, EINVAL,
					  "the value is too large for its field");
	return write_bits(request, given, row->how, (struct place){ .field = field },
			  (struct place){ 0 }, field->bits, value);
}

static int refuse_tag(const struct mlxk_request *request, const struct rte_flow_action *given)
{
	_Static_assert(MLXK_TAGS == 4, "the message names the limit");
	return mlxk_refuse_action(request, given, EINVAL, "a tag's index is 0 to 3");
}

/* Each run of bits in the mask takes a command. */
static int parse_register(struct mlxk_request *request, const struct rte_flow_action *given,
			  struct place to, uint32_t data, uint64_t mask)
{
	int err = to.tag < MLXK_TAGS ? 0 : refuse_tag(request, given);

	if (!mask)
		return mlxk_refuse_action(request, given, EINVAL, "the mask is empty");
	if (given->type == RTE_FLOW_ACTION_TYPE_SET_META)
		mlxk_warn_of_late_metadata(request->port);
	while (!err && mask) {
		unsigned int width;

		to.bit = rte_bsf64(mask);
		width = rte_bsf64(~(mask >> to.bit));
		err = write_bits(request, given, SET, to, (struct place){ 0 }, width, data);
		mask &= UINT64_MAX << (to.bit + width);
	}
	return err;
}

/*
 * As with the stock driver, an offset counts from the highest bit of a packet's field, but from the
 * lowest of a register. The header need not be in this pattern: an earlier group may have seen to
 * it.
 */
static int find_place(struct mlxk_request *request, const struct rte_flow_action *given,
		      bool is_source, struct place *place)
{
	const struct rte_flow_action_modify_field *conf = given->conf;
	const typeof(conf->dst) *data = is_source ? &conf->src : &conf->dst;
	const struct field *field =
		&fields[(unsigned int)data->field < RTE_DIM(fields) ? data->field : 0];
	const bool is_tag = data->field == RTE_FLOW_FIELD_TAG;
	const enum header rival = field->header & (IPV4 | TCP) ? field->header << 1 :
				  field->header & (IPV6 | UDP) ? field->header >> 1 :
								 ANY;

	if (!field->bits || (!is_tag && data->level > 1))
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "only outer Ethernet, VLAN id, IP (but ECN), TCP and UDP "
					  "fields, tags and metadata can be rewritten or copied");
	if (!conf->width || (uint64_t)data->offset + conf->width > field->bits)
		return mlxk_refuse_action(request, given, EINVAL,
					  "the bits must lie within the field");
	if (rival && (request->rewritten & rival || is_named(request, rival)))
		return mlxk_refuse_action(
			request, given, EINVAL,
			"the pattern or another rewrite names a different protocol");
	if (data->field == RTE_FLOW_FIELD_META)
		mlxk_warn_of_late_metadata(request->port);
	request->rewritten |= field->header;
	*place = (struct place){ field, is_tag ? MLXK_FIELD_TAG_INDEX(data) : 0,
				 field->header == REGISTER ?
					 data->offset :
					 field->bits - data->offset - conf->width };
	return place->tag < MLXK_TAGS ? 0 : refuse_tag(request, given);
}

static int parse_modify_field(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const struct rte_flow_action_modify_field *conf = given->conf;
	const bool by_pointer = conf->src.field == RTE_FLOW_FIELD_POINTER;
	const bool copies = !by_pointer && conf->src.field != RTE_FLOW_FIELD_VALUE;
	const enum how how = conf->operation == RTE_FLOW_MODIFY_SET ? SET :
			     conf->operation == RTE_FLOW_MODIFY_ADD ? ADD :
			     conf->operation == RTE_FLOW_MODIFY_SUB ? SUBTRACT :
								      UNSUPPORTED;
	struct place to = { 0 }, from = { 0 };
	int err = find_place(request, given, false, &to);

	if (!err && copies)
		err = find_place(request, given, true, &from);
	if (err || !to.field)
		return err;
	if (!how || (how != SET && (copies || !to.field->adds || conf->width != to.field->bits)))
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "only a value can be added or subtracted, and only to a "
					  "whole TTL, hop limit or TCP number");
	if ((to.field == from.field && to.tag == from.tag) || (by_pointer && !conf->src.pvalue))
		return mlxk_refuse_action(request, given, EINVAL,
					  "the source is missing, or is the destination");
	return write_bits(
		request, given, how, to, from, conf->width,
		copies ? 0 : read_value(to.field, by_pointer ? conf->src.pvalue : conf->src.value));
}

bool mlxk_is_rewrite(enum rte_flow_action_type type)
{
	return ((unsigned int)type < RTE_DIM(rows) && rows[type].how) ||
	       type == RTE_FLOW_ACTION_TYPE_SET_TAG || type == RTE_FLOW_ACTION_TYPE_SET_META ||
	       type == RTE_FLOW_ACTION_TYPE_MODIFY_FIELD;
}

unsigned int mlxk_field_bytes(enum rte_flow_field_id id)
{
	return (unsigned int)id < RTE_DIM(fields) ? (fields[id].bits + 7u) / 8 : 0;
}

int mlxk_rewrite_parse(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const struct row *row = &rows[(unsigned int)given->type < RTE_DIM(rows) ? given->type : 0];
	const struct rte_flow_action_set_meta *meta = given->conf;
	const struct rte_flow_action_set_tag *tag = given->conf;

	if (!mlxk_is_rewrite(given->type))
		return mlxk_refuse_action(request, given, ENOTSUP, "this action is not supported");
	if (!given->conf && row->how != DECREMENT)
		return mlxk_refuse_action(request, given, EINVAL,
					  "this action needs a configuration");
	if (row->how)
		return parse_whole_field(request, given, row);
	if (given->type == RTE_FLOW_ACTION_TYPE_SET_TAG)
		return parse_register(
			request, given,
			(struct place){ &fields[RTE_FLOW_FIELD_TAG], .tag = tag->index }, tag->data,
			tag->mask);
	if (given->type == RTE_FLOW_ACTION_TYPE_SET_META)
		return parse_register(request, given,
				      (struct place){ .field = &fields[RTE_FLOW_FIELD_META] },
				      meta->data, meta->mask);
	return parse_modify_field(request, given);
}
