/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A rule is a match and an ordered array of actions. A domain has the rules and tables for one
 * direction, such as NIC Rx. While it is started, each rule has entries in a table.
 *
 * The root table is the kernel's, which searches it before its own interface's rules. A frame that
 * matches nothing there stays the kernel's. It needs only CAP_NET_RAW, but keeps little order
 * (backend/root.c). So for a rule that it would misplace, all of group 0 moves to a table of its
 * own, like the other groups'. Each rule then leaves a root jump rule behind: its own match,
 * leading to that table. Which of them a frame takes does not matter. A rule that changes frames
 * moves group 0 likewise.
 *
 * NIC Tx sees the frames of every SQ of the function, the kernel's too. So there group 0 always has
 * its own table, and the only root jump rules are one for each of the port's SQs.
 *
 * A port has its own NIC domains, but an adapter's ports share the FDB, which is always started.
 * There too group 0 has its own table. eswitch.c leads frames to it.
 */
#ifndef MLXK_NET_FLOW_DOMAIN_H
#define MLXK_NET_FLOW_DOMAIN_H

#include <rte_flow.h>

#include "drivers/net/flow/counters.h"

/* The root table keeps the order of flow rules with a priority below this. */
#define MLXK_ROOT_PRIORITIES 4
/* After any flow rule. */
#define MLXK_FILTER_PRIORITY (UINT32_MAX + UINT64_C(1))

#define MLXK_NEEDS_DR "this needs software steering, but "

/* Two types of our own: any change to the frame, and a NIC table's fate for a frame with no rule.
 */
#define MLXK_ACTION_EDIT RTE_FLOW_ACTION_TYPE_MODIFY_FIELD
#define MLXK_ACTION_SEND RTE_FLOW_ACTION_TYPE_VOID
/* The FDB's two ways out. */
#define MLXK_ACTION_VPORT RTE_FLOW_ACTION_TYPE_REPRESENTED_PORT
#define MLXK_ACTION_MANAGER RTE_FLOW_ACTION_TYPE_PORT_REPRESENTOR
#define MLXK_MAX_ACTIONS 12 /* With the END. */

/* In an array, the fate (such as queue or drop) comes last, and then an action of type END. */
struct mlxk_action {
	enum rte_flow_action_type type;
	uint32_t value; /* A group, a port id, a mark's flow_tag, or whose headers RSS hashes. */
	const void *conf; /* From the parser: valid only until the rule has been created. */
	/* What it holds, from mlxk_actions_get() on. */
	struct mlxk_rss_context *rss; /* If it leads to Rx queues. */
	union {
		void *resource;
		struct mlxk_counter *counter;
		struct mlxk_age *age;
		struct mlxk_edit *edit;
		struct mlxk_table *table;
	};
};

#define MLXK_NO_PORT UINT16_MAX

struct mlxk_rule {
	uint32_t group;
	enum mlxk_rank rank : 8;
	bool needs_dr; /* It changes frames, or matches a register. */
	bool matches_spi; /* Which software steering would ignore (rdma-core's dr_ste.c). */
	bool multicast; /* It is of group 0, and mlxk_match_is_multicast(). */
	uint64_t priority;
	const struct mlxk_match *match;
	const struct mlxk_action *actions;

	/* For a transfer rule: the ids of the port that has it, and of those that it names. */
	uint16_t owner, source, destination;
	bool from_queues : 1; /* It matches what ports send, not what their vports do. */
	bool orphaned : 1; /* A port that it names has closed. */
	bool idle : 1; /* It has no entries for now. */

	/* The rest is the domain's, and starts as zeros. */
	bool misplaced : 1; /* A multicast flow rule of group 0. */
	bool pinned : 1; /* It matches an SPI, so it stays in the root table when group 0 moves. */
	TAILQ_ENTRY(mlxk_rule) link;
	LIST_ENTRY(mlxk_rule) misplaced_link;
	struct mlxk_table *table; /* Held. In group 0, only while the rule has entries. */
	struct mlxk_entry *entries;
	struct mlxk_entry *copies; /* In group 0's own table, if made ahead of the move. */
};

/* Software steering has two sides, which can do different things. The FDB's tables have both. */
enum mlxk_ways {
	MLXK_FROM_WIRE = 1,
	MLXK_FROM_FUNCTION = 2,
};

struct mlxk_domain {
	struct mlxk_port *port;
	struct mlxk_resources *resources;
	struct mlxk_counter_pool *counters;
	enum mlxk_glue_domain_type type;
	uint8_t table_type; /* The PRM's, such as MLXK_FLOW_TABLE_NIC_RX. */
	uint8_t ways; /* Its mlxk_ways. */
	bool by_queue; /* The root table only picks out the port's SQs, by `queue_jumps`. */
	bool by_rule; /* Each rule in group 0's own table leaves a root jump rule. */
	bool by_source; /* Every vport's frames pass the root table, so it matches the port's. */
	bool started;
	TAILQ_HEAD(mlxk_rules, mlxk_rule) flows, filters; /* Oldest first. */
	LIST_HEAD(, mlxk_rule) misplaced;
	uint32_t pinned_rules;
	struct mlxk_entry *queue_jumps;
	LIST_HEAD(, mlxk_entry) waiting; /* Duplicates that could not take over. */

	LIST_HEAD(, mlxk_table) tables;
	struct mlxk_table *root; /* Held until fini. */
	const struct mlxk_backend *backend; /* It serves every table but the root. */
	uint32_t max_groups; /* 0: there is only the root table. */
	bool probed; /* The adapter has shown that `backend` and `max_groups` hold. */
	struct mlxk_dr *dr;
	const char *no_dr; /* Why there is no software steering, and the cure. */
	struct mlxk_table *group0; /* The root, or group 0's own table, which is then held. */
	bool group0_moved; /* No rule is still waiting for the move to its own table. */
};

const struct mlxk_action *mlxk_rule_fate(const struct mlxk_rule *rule);
/* NULL unless the rule leads to queues. */
struct mlxk_rss_context *mlxk_rule_rss(const struct mlxk_rule *rule);

/* Fini also follows a failed init, and needs the rules removed. */
int mlxk_domain_init(struct mlxk_domain *domain, enum mlxk_glue_domain_type type,
		     struct mlxk_counter_pool *counters);
void mlxk_domain_fini(struct mlxk_domain *domain);

/* Stop also undoes a failed start. */
int mlxk_domain_start(struct mlxk_domain *domain);
void mlxk_domain_stop(struct mlxk_domain *domain);

/* Whether the rules that must stay in the root table would take the frames of earlier ones. */
bool mlxk_domain_would_reorder(const struct mlxk_domain *domain, const struct mlxk_rule *rule);

/* Whether the rule needs more than the root table, and more than its backend can match. */
bool mlxk_domain_needs_tables(const struct mlxk_domain *domain, const struct mlxk_rule *rule);
bool mlxk_domain_cannot_match(const struct mlxk_domain *domain, const struct mlxk_rule *rule);
/* Whether a counter that group 0 may use can be part of a bulk, or should be from now on. */
bool mlxk_domain_has_bulks(const struct mlxk_domain *domain);
bool mlxk_domain_wants_bulks(const struct mlxk_domain *domain);

/*
 * Settles the backend, at first need: software steering, which lasts until the last port closes; or
 * else firmware tables; or else none, and `max_groups` becomes 0.
 */
int mlxk_domain_probe(struct mlxk_domain *domain);
/* Gives group 0 its own table, ahead of any rule. */
int mlxk_domain_open_group0(struct mlxk_domain *domain);
/* Links the rule into the domain. A failure leaves it out. */
int mlxk_domain_insert(struct mlxk_domain *domain, struct mlxk_rule *rule);
void mlxk_domain_remove(struct mlxk_domain *domain, struct mlxk_rule *rule);
int mlxk_domain_set_idle(struct mlxk_domain *domain, struct mlxk_rule *rule, bool idle);
/* Tell a transfer rule, which may be on any source, that a port has started or stopped. */
int mlxk_domain_add_source(const struct mlxk_domain *fdb, struct mlxk_rule *rule,
			   const struct mlxk_port *port);
void mlxk_domain_remove_source(const struct mlxk_domain *fdb, struct mlxk_rule *rule,
			       const struct mlxk_port *port);

/* Prints where the rule is, and its match. */
void mlxk_domain_print(const struct mlxk_domain *domain, const struct mlxk_rule *rule, FILE *file);

/* backend/dr.c. Whatever could not be destroyed keeps it open, until the device is closed. */
void mlxk_dr_close(struct mlxk_resources *resources, struct mlxk_dr *dr);

/* table.c: finds or creates a group's table, and holds it. Put passes over NULL. */
int mlxk_table_get(struct mlxk_domain *domain, const struct mlxk_backend *backend, uint32_t group,
		   struct mlxk_table **result);
void mlxk_table_put(struct mlxk_table *table);
/* Tries again to install the duplicates that could not take over. */
void mlxk_tables_retry(struct mlxk_domain *domain);

#endif
