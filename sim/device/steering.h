/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flow tables. A table is an ordered list of groups. A group has one mask and a hash table of its
 * entries' values, so a lookup costs one probe for each mask, however many rules there are.
 *
 * match.c builds a frame's match value, steering.c looks it up, root.c keeps the kernel's tables,
 * flow_table.c those made by DevX, flow_counter.c the counters and flow_action.c the edits. The
 * tables of software steering are in ste/.
 */
#ifndef SIM_DEVICE_STEERING_H
#define SIM_DEVICE_STEERING_H

#include "sim/device/flow_action.h"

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
	/* Only for a table with sw_owner: the ICM address at which it starts, and its object. */
	uint64_t first_ste;
	uint64_t first_tx_ste; /* In the FDB, for frames that are not the wire's. */
	const struct sim_object *object;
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
	struct sim_edits edits;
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
	struct sim_adapter *adapter;
	unsigned int table_type;
	bool dropped;
	bool broken; /* An STE broke a rule, and the frame goes no further. */
	unsigned int depth; /* How many STE walks are under way. */
	unsigned int tir_count;
	unsigned int count_count;
	const struct sim_packet *unclaimed; /* The frame as it left the tables for no TIR. */
	struct sim_copy *copies;
	struct {
		struct sim_object *tir; /* In the FDB, a vport. */
		const struct sim_packet *packet;
		uint32_t tag;
	} tirs[SIM_MAX_VERDICT];
	struct {
		struct sim_flow_count *count;
		uint32_t length;
	} counts[SIM_MAX_VERDICT];
};

/* Starts at the root tables of that type. sim_verdict_release() must follow. */
void sim_steer(struct sim_adapter *adapter, unsigned int table_type,
	       const struct sim_packet *packet, struct sim_verdict *verdict);
/* Moves the flow counters, for frames of at least `least` bytes. */
void sim_verdict_count(const struct sim_verdict *verdict, uint32_t least);
void sim_verdict_release(struct sim_verdict *verdict);

/* The steps of sim_steer() that STEs take too. `to` is a TIR, vport, table or sampler. */
void sim_verdict_forward(struct sim_verdict *verdict, struct sim_object *to,
			 struct sim_match_value *match, uint32_t tag);
void sim_verdict_add_count(struct sim_verdict *verdict, struct sim_flow_count *count,
			   uint32_t length);
/* Makes `match` that of a new copy of the packet, which the verdict owns. */
struct sim_copy *sim_verdict_copy(struct sim_verdict *verdict, const struct sim_packet *packet,
				  struct sim_match_value *match);

/* sampler.c */
void sim_sampler_forward(struct sim_verdict *verdict, struct sim_object *object,
			 struct sim_match_value *match, uint32_t tag);

/* The first non-empty root table of that type, or NULL. */
const struct sim_table *sim_root_table(const struct sim_adapter *adapter, unsigned int type);

/* For a guest, whose kernel keeps the root tables itself. `table` may be NULL. */
void sim_root_set(struct sim_adapter *adapter, unsigned int type, const struct sim_table *table);

/* Finds a counter by its id, which may lie within a bulk. The second refuses if there is none. */
struct sim_flow_count *sim_flow_count_find(struct sim_adapter *adapter, uint32_t id);
struct sim_flow_count *sim_flow_count_get(struct sim_command *command, uint32_t id,
					  struct sim_object **owner);

#endif
