/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets, adds to and copies the fields of a frame's outer headers, and its metadata registers. */
#include <netinet/in.h>

#include "sim/device/card.h"
#include "sim/device/edit.h"

#define NO_WORD UINT16_MAX
#define IPV4_ADDRESSES_AT 12
#define IPV6_ADDRESSES_AT 8

enum header {
	IN_MAC,
	IN_TYPE, /* The 4 bytes that end with the last ethertype. */
	IN_VLAN,
	IN_IPV4,
	IN_IPV6,
	IN_TCP,
	IN_UDP,
	IN_REGISTER,
};

enum {
#define FIELD(name, id, header, ...) header##_##name = (id),
#include "sim/layout/fields.def"
#undef FIELD
};

static const struct field {
	uint16_t id;
	enum header header;
	uint8_t at;
	uint8_t shift;
	uint8_t width;
	uint16_t word;
	uint8_t word_shift;
} fields[] = {
#define FIELD(name, id, header, ...) { id, IN_##header, __VA_ARGS__ },
#include "sim/layout/fields.def"
#undef FIELD
};

static uint32_t header_offset(const struct sim_headers *headers, enum header header)
{
	switch (header) {
	case IN_TYPE:
		return headers->l3 - sizeof(uint32_t);
	case IN_VLAN:
		return headers->vlans ? SIM_ETHERTYPE_AT : SIM_NO_HEADER;
	case IN_IPV4:
		return headers->ip_version == 4 ? headers->l3 : SIM_NO_HEADER;
	case IN_IPV6:
		return headers->ip_version == 6 ? headers->l3 : SIM_NO_HEADER;
	case IN_TCP:
		return headers->payload && headers->protocol == IPPROTO_TCP ? headers->l4 :
									      SIM_NO_HEADER;
	case IN_UDP:
		return headers->payload && headers->protocol == IPPROTO_UDP ? headers->l4 :
									      SIM_NO_HEADER;
	default:
		return 0;
	}
}

static bool is_in(const struct sim_packet *packet, const struct field *field)
{
	return header_offset(&packet->outer, field->header) != SIM_NO_HEADER;
}

/* With a packet, only if it has the field. */
static const struct field *find_field(const struct sim_packet *packet, uint16_t id)
{
	for (const struct field *field = fields; field < fields + SIM_COUNT(fields); field++)
		if (field->id == id && (!packet || is_in(packet, field)))
			return field;
	return NULL;
}

bool sim_bits_of_word(const struct sim_packet *packet, unsigned int word, unsigned int shift,
		      unsigned int length, struct sim_bits *bits)
{
	bool found = false;

	for (const struct field *field = fields; field < fields + SIM_COUNT(fields); field++) {
		if (field->word != word || !length || shift < field->word_shift ||
		    shift - field->word_shift + length > field->width)
			continue;
		*bits = (struct sim_bits){ field->id, shift - field->word_shift, length };
		found = true;
		if (is_in(packet, field))
			break;
	}
	return found;
}

static const char *bits_refusal(const struct sim_bits *bits, unsigned int table_type)
{
	const struct field *field = find_field(NULL, bits->field);

	if (!field)
		return "its field is not offered";
	if (bits->offset + bits->length > field->width)
		return "its bits end past their field";
	/* rdma-core: providers/mlx5/dr_action.c, dr_action_modify_check_field_limitation_set */
	if ((bits->field == REGISTER_METADATA_REG_A && table_type != MLXK_FLOW_TABLE_NIC_TX) ||
	    (bits->field == REGISTER_METADATA_REG_B && table_type != MLXK_FLOW_TABLE_NIC_RX))
		return "reg_a exists only in NIC Tx, and reg_b in NIC Rx";
	return NULL;
}

const char *sim_rewrite_refusal(const struct sim_rewrite *rewrite, unsigned int table_type)
{
	uint16_t field = rewrite->to.field;
	const char *refusal = bits_refusal(&rewrite->to, table_type);

	if (refusal || rewrite->type == MLXK_ACTION_TYPE_SET)
		return refusal;
	if (rewrite->type == MLXK_ACTION_TYPE_COPY)
		return bits_refusal(&rewrite->from, table_type);
	if (rewrite->type != MLXK_ACTION_TYPE_ADD)
		return "its type is reserved";
	if (field != IPV4_OUT_IP_TTL && field != IPV6_OUT_IPV6_HOPLIMIT &&
	    field != TCP_OUT_TCP_SEQ_NUM && field != TCP_OUT_TCP_ACK_NUM)
		return "only a TTL, a hop limit and TCP's numbers can be added to";
	return NULL;
}

static uint32_t read_word(const struct sim_packet *packet, const struct field *field)
{
	if (field->header == IN_REGISTER)
		return packet->registers[field->at];
	return sim_get32(packet->data + header_offset(&packet->outer, field->header) + field->at);
}

/* RFC 1624. A checksum that was wrong stays wrong. */
static void adjust(uint8_t *checksum, uint32_t before, uint32_t after)
{
	uint8_t terms[10];

	sim_put32(terms, ~before);
	sim_put32(terms + 4, after);
	sim_put16(terms + 8, ~sim_get16(checksum));
	sim_put16(checksum, ~sim_sum(terms, sizeof(terms)));
}

static bool is_in_l4_sum(const struct field *field)
{
	return field->header == IN_TCP || field->header == IN_UDP ||
	       (field->header == IN_IPV4 && field->at >= IPV4_ADDRESSES_AT) ||
	       (field->header == IN_IPV6 && field->at >= IPV6_ADDRESSES_AT);
}

static void write_word(struct sim_copy *copy, const struct field *field, uint32_t word)
{
	const struct sim_headers *headers = &copy->packet.outer;
	uint32_t before = read_word(&copy->packet, field);
	uint8_t *l4 = copy->data + headers->l4;

	if (field->header == IN_REGISTER) {
		copy->packet.registers[field->at] = word;
		return;
	}
	sim_put32(copy->data + header_offset(headers, field->header) + field->at, word);
	if (field->header == IN_IPV4)
		adjust(copy->data + headers->l3 + SIM_IPV4_CHECKSUM_AT, before, word);
	if (is_in_l4_sum(field) && headers->payload) {
		if (headers->protocol == IPPROTO_TCP) {
			adjust(l4 + SIM_TCP_CHECKSUM_AT, before, word);
		} else if (sim_get16(l4 + SIM_UDP_CHECKSUM_AT)) {
			/* In UDP, 0 means that there is no checksum (RFC 768). */
			adjust(l4 + SIM_UDP_CHECKSUM_AT, before, word);
			if (!sim_get16(l4 + SIM_UDP_CHECKSUM_AT))
				sim_put16(l4 + SIM_UDP_CHECKSUM_AT, UINT16_MAX);
		}
	}
	sim_parse(&copy->packet, copy->model, 0);
}

void sim_edit_rewrite(struct sim_copy *copy, const struct sim_rewrite *rewrite)
{
	const struct sim_packet *packet = &copy->packet;
	const struct field *to = find_field(packet, rewrite->to.field), *from;
	uint32_t value = rewrite->data, word, mask;
	unsigned int shift;

	if (!to)
		return;
	word = read_word(packet, to);
	shift = to->shift + rewrite->to.offset;
	mask = mlxk_bits_mask(rewrite->to.length) << shift;
	if (rewrite->type == MLXK_ACTION_TYPE_ADD) {
		shift = to->shift;
		mask = mlxk_bits_mask(to->width) << shift;
		value += word >> shift;
	} else if (rewrite->type == MLXK_ACTION_TYPE_COPY) {
		from = find_field(packet, rewrite->from.field);
		if (!from)
			return;
		value = read_word(packet, from) >> (from->shift + rewrite->from.offset);
	}
	write_word(copy, to, (word & ~mask) | (value << shift & mask));
}
