/* SPDX-License-Identifier: BSD-3-Clause */
/* Leads a frame from STE to STE, until it reaches a destination. */
#include <inttypes.h>
#include <zlib.h>

#include "sim/device/ste/ste.h"

/* Far more than the matchers, collisions and tables that a frame meets on a way that ends. */
#define MAX_STEPS (1 << 18)
#define MAX_DEPTH 64

/* Fields of an STE: their offset and width in bits. */
#define ENTRY_FORMAT 0x0, 8
#define COUNTER_ID 0x8, 24
#define MATCH_DEFINER 0x30, 8
#define MISS_ADDRESS_39_32 0x38, 8
#define MISS_ADDRESS_31_6 0x40, 26
#define HASH_DEFINER 0x70, 8
#define NEXT_TABLE_39_32 0x78, 8
#define NEXT_TABLE_31_5 0x80, 27
#define BYTE_MASK 0xa0, 16
#define NEXT_ENTRY_FORMAT 0xb0, 1

#define MASK_AT 32
#define TAG_AT 48
#define ACTIONS_END 32
#define MASKED_ACTION_BYTES 8
#define DEFINER_ACTION_BYTES 12

/* Formats 0 and 1 have a mask and a tag. Format 4 has a definer, and this one always hits. */
#define LAST_MASKED_FORMAT 1
#define DEFINER_FORMAT 4
#define DONT_CARE 0x0f

bool sim_walk_violation(struct sim_walk *walk, enum sim_rule rule, const char *what, uint64_t value)
{
	struct sim_verdict *verdict = walk->verdict;

	sim_violation(rule, walk->table, NULL, "the STE at %#" PRIx64 " %s %#" PRIx64,
		      walk->address, what, value);
	verdict->broken = verdict->dropped = true;
	return false;
}

static bool build_tag(struct sim_walk *walk, unsigned int lookup, uint8_t *tag)
{
	return sim_ste_tag(&walk->match, lookup, tag) ||
	       sim_walk_violation(walk, SIM_RULE_STE_FORMAT, "has the unknown lookup type", lookup);
}

/* An empty slot has no mask, and a tag that is not 0. So the tag is compared as it stands. */
static bool compare(struct sim_walk *walk, const uint8_t *ste, bool *hit)
{
	unsigned int format = mlxk_bits_get(ste, ENTRY_FORMAT);
	unsigned int lookup = format << 8 | mlxk_bits_get(ste, MATCH_DEFINER);
	uint8_t tag[SIM_STE_TAG_BYTES] = { 0 };

	*hit = true;
	if (lookup == (DEFINER_FORMAT << 8 | DONT_CARE))
		return true;
	if (format > LAST_MASKED_FORMAT)
		return sim_walk_violation(walk, SIM_RULE_STE_FORMAT, "has the unknown format",
					  format);
	if (memcmp(ste + MASK_AT, tag, sizeof(tag)) != 0 && !build_tag(walk, lookup, tag))
		return false;
	for (size_t i = 0; i < sizeof(tag); i++)
		*hit &= (tag[i] & ste[MASK_AT + i]) == ste[TAG_AT + i];
	return true;
}

/* The STE's slot in the next table (rdma-core: dr_ste.c, dr_ste_calc_hash_index). */
static bool hash(struct sim_walk *walk, const uint8_t *ste, uint32_t *value)
{
	unsigned int bytes = mlxk_bits_get(ste, BYTE_MASK);
	uint8_t tag[SIM_STE_TAG_BYTES];

	if (mlxk_bits_get(ste, ENTRY_FORMAT) == DEFINER_FORMAT)
		return sim_walk_violation(walk, SIM_RULE_STE_FORMAT, "hashes by definer",
					  mlxk_bits_get(ste, HASH_DEFINER));
	if (!build_tag(walk,
		       mlxk_bits_get(ste, NEXT_ENTRY_FORMAT) << 8 |
			       mlxk_bits_get(ste, HASH_DEFINER),
		       tag))
		return false;
	for (size_t i = 0; i < sizeof(tag); i++)
		if (!(bytes & 0x8000 >> i))
			tag[i] = 0;
	/* zlib inverts the CRC before and after, and the card does neither. */
	*value = __builtin_bswap32(~crc32(UINT32_MAX, tag, sizeof(tag)));
	return true;
}

static bool take_hit(struct sim_walk *walk, const uint8_t *ste, uint64_t *next)
{
	size_t action_bytes = mlxk_bits_get(ste, ENTRY_FORMAT) == DEFINER_FORMAT ?
				      DEFINER_ACTION_BYTES :
				      MASKED_ACTION_BYTES;
	uint64_t table =
		mlxk_bits_get(ste, NEXT_TABLE_39_32) << 27 | mlxk_bits_get(ste, NEXT_TABLE_31_5);
	uint64_t slots = table & -table; /* The lowest set bit is the table's size. */
	uint32_t counter = mlxk_bits_get(ste, COUNTER_ID), slot = 0;

	if (counter) {
		struct sim_flow_count *count = sim_flow_count_find(walk->verdict->adapter, counter);

		if (!count)
			return sim_walk_violation(walk, SIM_RULE_STE_TARGET,
						  "names the missing counter", counter);
		sim_verdict_add_count(walk->verdict, count, walk->match.packet->length);
	}
	if (slots > 1 && !hash(walk, ste, &slot))
		return false;
	*next = ((table - slots) << 5) + (slot & (slots - 1)) * SIM_STE_BYTES;
	return sim_ste_act(walk, ste + ACTIONS_END - action_bytes, action_bytes);
}

static bool is_of_table_type(const struct sim_object *object, unsigned int type)
{
	if (object->type == SIM_TYPE_flow_table)
		return ((const struct sim_flow_table *)object)->type == type;
	if (object->type == SIM_TYPE_sampler)
		return MLXK_GET(sampler_obj, object->context, table_type) == type;
	return type ==
	       (object->type == SIM_TYPE_vport ? MLXK_FLOW_TABLE_FDB : MLXK_FLOW_TABLE_NIC_RX);
}

/* The FDB has each table twice: for the wire's frames, and for all others. */
static bool is_on_rx_side(const struct sim_verdict *verdict, const struct sim_packet *packet)
{
	if (verdict->table_type == MLXK_FLOW_TABLE_FDB)
		return packet->source->vport == SIM_VPORT_UPLINK;
	return verdict->table_type == MLXK_FLOW_TABLE_NIC_RX;
}

static uint64_t drop_address(unsigned int table_type, bool receives)
{
	if (table_type == MLXK_FLOW_TABLE_FDB)
		return sim_icm_start(receives ? SIM_ICM_FDB_RX_DROP : SIM_ICM_FDB_TX_DROP);
	return sim_icm_start(receives ? SIM_ICM_RX_DROP : SIM_ICM_TX_DROP);
}

static void leave(struct sim_walk *walk, uint64_t address)
{
	struct sim_verdict *verdict = walk->verdict;
	bool receives = is_on_rx_side(verdict, walk->match.packet);
	struct sim_object *to = sim_icm_object(verdict->adapter, address);

	if (!to)
		to = sim_icm_vport(verdict->adapter, address, receives);
	if (address == drop_address(verdict->table_type, receives)) {
		verdict->dropped = true;
	} else if (address == sim_icm_start(SIM_ICM_TX_ALLOW) &&
		   verdict->table_type == MLXK_FLOW_TABLE_NIC_TX) {
		verdict->unclaimed = walk->match.packet;
	} else if (!to || !is_of_table_type(to, verdict->table_type)) {
		sim_walk_violation(walk, SIM_RULE_STE_TARGET, "leads to nothing of its domain, at",
				   address);
	} else if (verdict->depth == MAX_DEPTH) {
		sim_walk_violation(walk, SIM_RULE_STE_LOOP, "leads round in a circle, by", address);
	} else {
		verdict->depth++;
		sim_verdict_forward(verdict, to, &walk->match, walk->tag);
		verdict->depth--;
	}
}

void sim_ste_walk(struct sim_verdict *verdict, const struct sim_table *table,
		  const struct sim_packet *packet, uint32_t tag)
{
	uint64_t address =
		verdict->table_type == MLXK_FLOW_TABLE_FDB && !is_on_rx_side(verdict, packet) ?
			table->first_tx_ste :
			table->first_ste;
	struct sim_walk walk = { .table = table->object,
				 .verdict = verdict,
				 .match.packet = packet,
				 .tag = tag,
				 .address = address };

	for (unsigned int steps = 0; !verdict->broken; steps++) {
		const uint8_t *ste =
			sim_icm_find(verdict->adapter, SIM_ICM_STEERING, address, SIM_STE_BYTES);
		bool hit;

		if (!ste) {
			leave(&walk, address);
			return;
		}
		if (steps == MAX_STEPS) {
			sim_walk_violation(&walk, SIM_RULE_STE_LOOP, "leads round in a circle, by",
					   address);
			return;
		}
		walk.address = address;
		if (!compare(&walk, ste, &hit) || (hit && !take_hit(&walk, ste, &address)))
			break;
		if (!hit)
			address = mlxk_bits_get(ste, MISS_ADDRESS_39_32) << 32 |
				  mlxk_bits_get(ste, MISS_ADDRESS_31_6) << 6;
	}
	verdict->dropped = true;
}
