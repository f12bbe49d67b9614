/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flow tables. A table is an ordered list of groups; a group has one mask and a hash table of the
 * values of its entries, so a lookup costs one probe for each mask, however many rules there are.
 *
 * match.c builds a frame's key, steering.c looks it up, root.c keeps the kernel's tables,
 * flow_table.c those made by DevX, and flow_counter.c the counters.
 */
#ifndef MLXK_SIM_DEVICE_STEERING_H
#define MLXK_SIM_DEVICE_STEERING_H

#include "sim/device/caps.h"
#include "sim/device/command.h"
#include "sim/device/packet.h"

#define SIM_KEY_WORDS (MLXK_MATCH_BYTES / sizeof(uint64_t))
#define SIM_MAX_ENTRY_COUNTERS (1 << SIM_LOG_MAX_ENTRY_COUNTERS)
#define SIM_MAX_VERDICT 256

/* A frame as an fte_match_param, of which only the blocks that some mask needs are built. */
struct sim_key {
	const struct sim_packet *packet;
	unsigned int blocks;
	uint64_t words[SIM_KEY_WORDS];
};

void sim_key_build(struct sim_key *key, unsigned int blocks);

/* Refuses a mask that the card cannot match on, or that its criteria would cut short. */
int sim_mask_check(struct sim_command *command, const uint8_t *mask, unsigned int criteria);

struct sim_group {
	TAILQ_ENTRY(sim_group) link;
	struct sim_hash entries;
	unsigned int blocks;
	/* The words of the mask that are not 0. */
	unsigned int count;
	uint8_t places[SIM_KEY_WORDS];
	uint64_t masks[SIM_KEY_WORDS];
	uint64_t compared[SIM_KEY_WORDS]; /* The same, with both bits of each VLAN tag that they
					     name. */
};

struct sim_table {
	TAILQ_HEAD(, sim_group) groups;
	const struct sim_table *on_miss;
};

/* A table made by DevX. */
struct sim_flow_table {
	struct mlxk_object object;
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
	const struct mlxk_object *owner;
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

/* Joins an action to the entry of that value, which lives as long as it has any. */
void sim_action_add(struct sim_action *action, struct sim_group *group, const uint8_t *value);
void sim_action_remove(struct sim_action *action);

/* What the tables make of a frame. Finding it changes nothing, so the frame may yet wait. */
struct sim_verdict {
	bool dropped;
	unsigned int target_count;
	unsigned int count_count;
	struct {
		struct mlxk_object *tir;
		uint32_t tag;
	} targets[SIM_MAX_VERDICT];
	struct sim_flow_count *counts[SIM_MAX_VERDICT];
};

/* `first` may be NULL. */
void sim_steer(const struct sim_table *first, const struct sim_packet *packet,
	       struct sim_verdict *verdict);
void sim_verdict_count(const struct sim_verdict *verdict, uint32_t length);

/* The first root table of a type that holds a rule, or NULL. */
const struct sim_table *sim_root_table(const struct sim_adapter *adapter, unsigned int type);

/* Finds a counter by its id, which may lie within a bulk, or refuses. */
struct sim_flow_count *sim_flow_count_get(struct sim_command *command, uint32_t id,
					  struct mlxk_object **owner);

#endif
