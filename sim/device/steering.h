/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flow tables. A table is an ordered list of groups. A group has one mask and a hash table of its
 * entries' values, so a lookup costs one probe for each mask, however many rules there are.
 *
 * match.c builds a frame's match value, steering.c looks it up, root.c keeps the kernel's tables,
 * flow_table.c those made by DevX, and flow_counter.c the counters.
 */
#ifndef SIM_DEVICE_STEERING_H
#define SIM_DEVICE_STEERING_H

#include "sim/device/caps.h"
#include "sim/device/command.h"
#include "sim/device/packet.h"

#define SIM_MATCH_WORDS (SIM_MATCH_BYTES / sizeof(uint64_t))
#define SIM_MAX_ENTRY_COUNTERS (1 << SIM_LOG_MAX_ENTRY_COUNTERS)
#define SIM_MAX_VERDICT 256

/* A frame as an fte_match_param, of which only the blocks that some mask needs are built. */
struct sim_match_value {
	const struct sim_packet *packet;
	unsigned int blocks;
	uint64_t words[SIM_MATCH_WORDS];
};

void sim_match_value_build(struct sim_match_value *match, unsigned int blocks);

/* Fails a mask that the card cannot match on, or that uses a block not in match_criteria_enable. */
int sim_mask_check(struct sim_command *command, const uint8_t *mask, unsigned int criteria);

struct sim_group {
	TAILQ_ENTRY(sim_group) link;
	struct sim_hash entries;
	unsigned int blocks;
	/* The words of the mask that are not 0. */
	unsigned int count;
	uint8_t places[SIM_MATCH_WORDS];
	uint64_t masks[SIM_MATCH_WORDS];
	/* `masks`, with cvlan_tag and svlan_tag both set if either is. */
	uint64_t compared[SIM_MATCH_WORDS];
};

struct sim_table {
	TAILQ_HEAD(, sim_group) groups;
	const struct sim_table *on_miss;
};

/* A table made by DevX. */
struct sim_flow_table {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(flow_table_context)];
	struct sim_table table;
	void *ranges; /* Its groups, for tsearch(). */
	unsigned int type;
	unsigned int level;
};

struct sim_flow_count {
	uint64_t packets;
	uint64_t octets;
};

/* What one rule does. Its destinations are the TIRs and tables that `owner` holds. */
struct sim_action {
	LIST_ENTRY(sim_action) link;
	struct sim_entry *entry;
	const struct sim_object *owner;
	unsigned int fate; /* MLXK_FLOW_ALLOW, _DROP or _FORWARD */
	uint32_t tag;
	struct sim_flow_count *counts[SIM_MAX_ENTRY_COUNTERS];
};

/* One value in a group. Only the kernel merges several rules into one. */
struct sim_entry {
	struct sim_hash_node node;
	struct sim_group *group;
	LIST_HEAD(, sim_action) actions;
	uint64_t values[];
};

void sim_group_init(struct sim_group *group, const uint8_t *mask);
bool sim_group_has_mask(const struct sim_group *group, const struct sim_group *other);
/* Whether a value has no bit outside the mask. */
bool sim_group_covers(const struct sim_group *group, const uint8_t *value);
struct sim_entry *sim_group_find(const struct sim_group *group, const uint8_t *value);

/* Adds an action to the entry with that value. An entry is freed with its last action. */
void sim_action_add(struct sim_action *action, struct sim_group *group, const uint8_t *value);
void sim_action_remove(struct sim_action *action);

/* The result of steering a frame. The lookup has no side effect, so the frame can be retried. */
struct sim_verdict {
	bool dropped;
	unsigned int tir_count;
	unsigned int count_count;
	struct {
		struct sim_object *tir;
		uint32_t tag;
	} tirs[SIM_MAX_VERDICT];
	struct sim_flow_count *counts[SIM_MAX_VERDICT];
};

/* `first` may be NULL. */
void sim_steer(const struct sim_table *first, const struct sim_packet *packet,
	       struct sim_verdict *verdict);
void sim_verdict_count(const struct sim_verdict *verdict, uint32_t length);

/* The first non-empty root table of that type, or NULL. */
const struct sim_table *sim_root_table(const struct sim_adapter *adapter, unsigned int type);

/* Finds a counter by its id, which may lie within a bulk, or refuses. */
struct sim_flow_count *sim_flow_count_get(struct sim_command *command, uint32_t id,
					  struct sim_object **owner);

#endif
