/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's steering, with its two sources of rules: rte_flow (flow.c, which parses with items.c and
 * actions.c) and the filters (filters.c). It is in shared memory, so that a secondary process can
 * read the RSS settings, but all that it points to is the primary's.
 */
#ifndef MLXK_NET_FLOW_FLOW_H
#define MLXK_NET_FLOW_FLOW_H

#include <pthread.h>

#include "drivers/net/flow/domain.h"
#include "drivers/net/flow/steering.h"

#define MLXK_MAX_MULTICAST 512
#define MLXK_MAX_ADDRESSES (MLXK_MAX_MAC_ADDRS + MLXK_MAX_MULTICAST)

enum mlxk_filter_mode {
	MLXK_PROMISCUOUS,
	MLXK_ALL_MULTICAST,
	MLXK_VLAN_FILTER,
	MLXK_ISOLATED,
	MLXK_FILTER_MODES,
};

struct mlxk_filter_settings {
	/* ethdev's list, with zeros for its gaps, and after it the multicast list. */
	struct rte_ether_addr addresses[MLXK_MAX_ADDRESSES];
	uint32_t address_count;
	uint64_t vlans[(RTE_ETHER_MAX_VLAN_ID + 1) / 64];
	bool modes[MLXK_FILTER_MODES];
};

struct mlxk_ages {
	TAILQ_HEAD(mlxk_age_list, mlxk_age) running, ended;
	bool polling; /* The alarm is set, or running. */
	bool told; /* The program has had an event, and has not asked for the list since. */
};

/* What an adapter's ports share. Its lock covers every change to the steering of any of them. */
struct mlxk_shared_steering {
	struct mlxk_resources resources;
	pthread_mutex_t lock;
	struct mlxk_counter_pool counters;
	struct mlxk_domain fdb;
	unsigned int ports;
	uint32_t starts; /* Of its ports, so far. */
};

struct mlxk_steering {
	struct mlxk_port *port;
	struct mlxk_shared_steering *shared;
	struct mlxk_vport vport;
	struct mlxk_ages ages;
	struct mlxk_domain rx, tx;
	struct mlxk_hash flows, indirect; /* The application's handles. */
	LIST_HEAD(, rte_flow_action_handle) indirect_list;
	struct mlxk_hash templates; /* With their tables. */
	LIST_HEAD(, mlxk_template) template_list;
	struct mlxk_flow_queue *queues; /* The lock does not cover them. */
	uint16_t queue_count;

	struct mlxk_filter_settings settings;
	bool filters_applied; /* Until then no filter exists, whatever the settings. */
	struct mlxk_rss_context port_rss;
	bool lacks_metadata; /* At the last start, and the program has not been warned. */
	bool reta_updated; /* Since the last configure. */
	struct mlxk_action filter_actions[2]; /* They lead to `port_rss`. */
	struct mlxk_action to_vport[2]; /* What the FDB does with the frames of its SQs. */
};

struct rte_flow_action_handle {
	struct mlxk_hash_node node;
	LIST_ENTRY(rte_flow_action_handle) link;
	struct mlxk_action actions[2]; /* One, and the END. */
};

/* The order in which the adapter changes a frame. */
enum mlxk_stage {
	MLXK_DECAP,
	MLXK_POP,
	MLXK_SECOND_POP,
	MLXK_REWRITE,
	MLXK_PUSH,
	MLXK_SECOND_PUSH,
	MLXK_ENCAP,
	MLXK_STAGES,
};

/* What a template adds to a rule. */
struct mlxk_origin {
	bool masks_only; /* Only the pattern is checked, and its values are made up. */
	const struct rte_flow_item
		*matched; /* If set, the pattern serves only the actions' checks. */
	uint32_t *table_rules; /* The rule leaves this count when it is destroyed. */
};

/* An rte_flow rule while it is parsed. The parser needs the lock, but changes no state. */
struct mlxk_request {
	const struct mlxk_port *port;
	struct mlxk_domain *domain;
	const struct mlxk_origin *origin; /* NULL without a template. */
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *items;
	struct rte_flow_error *error; /* Its cause is the attribute, item or action at fault. */
	struct mlxk_match match;
	bool tunnel; /* The pattern has one. */
	bool vxlan;
	bool matches_spi;
	bool from_queues; /* These three are set only for a transfer rule. */
	uint16_t source, destination;
	uint8_t ways; /* The mlxk_ways that its frames may take. */
	uint16_t ip_items[2]; /* The EtherType of its outer and inner IP item, or 0. */
	enum mlxk_rank rank;
	/* The first of each that needs software steering. */
	const struct rte_flow_item *dr_item;
	const struct rte_flow_action *dr_action;

	unsigned int stages; /* A bit for each of `edits` that is in use. */
	unsigned int rewritten; /* rewrite.c's: a bit for each kind of header. */
	struct mlxk_edit_spec edits[MLXK_STAGES];
	struct mlxk_rss rss; /* If the fate leads to Rx queues. */
	struct mlxk_action actions[MLXK_MAX_ACTIONS];
	unsigned int action_count; /* With the END. */
};

/* The headers of the pattern that a rewrite or RSS meets. */
#define MLXK_REQUEST_SIDE(request) \
	((request)->stages & RTE_BIT32(MLXK_DECAP) ? MLXK_INNER : MLXK_OUTER)

/* flow.c */
extern struct rte_flow_ops mlxk_flow_ops; /* template.c and async.c add theirs at load. */
/* Parses and checks a rule. With a `result`, it also creates the rule. */
int mlxk_flow_submit(const struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
		     const struct rte_flow_item *items, const struct rte_flow_action *actions,
		     const struct mlxk_origin *origin, struct rte_flow_error *error,
		     struct rte_flow **result);
void mlxk_flow_destroy_all(struct mlxk_steering *steering);

/* call.c */
struct mlxk_steering *mlxk_flow_lock(const struct mlxk_port *port);
/* First tries again what the adapter has refused to do while something was being removed. */
void mlxk_flow_unlock(struct mlxk_steering *steering);
int mlxk_refuse_action(const struct mlxk_request *request, const struct rte_flow_action *action,
		       int code, const char *message);
/* Reports a failure, if any, that the rule itself is not at fault for. The log has the details. */
int mlxk_flow_report(struct rte_flow_error *error, int err);
/* Queues look for the mbuf's metadata field only at the start, as the stock driver's do. */
void mlxk_warn_of_late_metadata(const struct mlxk_port *port);

#define MLXK_NO_SUCH_PORT "that port is not on this e-switch"

/* items.c */
int mlxk_items_parse(struct mlxk_request *request);

/* actions.c */
int mlxk_actions_parse(struct mlxk_request *request, const struct rte_flow_action *list);
/* Parses what an indirect action stands for. */
int mlxk_actions_parse_one(struct mlxk_request *request, const struct rte_flow_action *given);

bool mlxk_action_is_known(enum rte_flow_action_type type);

/* Whom actions take their resources for. */
struct mlxk_owner {
	struct mlxk_domain *domain;
	void *handle;
	bool indirect;
	bool has_bulks;
};

/* Get takes the shared resources that actions need. Call put even after a failed get. */
int mlxk_actions_get(const struct mlxk_owner *owner, struct mlxk_action *actions);
void mlxk_actions_put(struct mlxk_steering *steering, const struct mlxk_action *actions);
uint32_t *mlxk_action_users(const struct mlxk_action *action); /* Of count, age or RSS. */
/* `type` is count or age. */
int mlxk_actions_query(struct mlxk_steering *steering, const struct mlxk_action *actions,
		       enum rte_flow_action_type type, void *result, const void *cause,
		       struct rte_flow_error *error);
void mlxk_actions_print(const struct mlxk_action *actions, FILE *file);

/* edits.c: parses any other action, and moves `*at` on if it takes two. */
int mlxk_edit_parse(struct mlxk_request *request, const struct rte_flow_action **at);
/* rewrite.c */
int mlxk_rewrite_parse(struct mlxk_request *request, const struct rte_flow_action *given);
/* Makes the frame pass for one from that vport, in the manager's NIC Rx tables. */
int mlxk_rewrite_source(struct mlxk_request *request, const struct rte_flow_action *given,
			const struct mlxk_glue_vport *vport);
bool mlxk_is_rewrite(enum rte_flow_action_type type);
unsigned int mlxk_field_bytes(enum rte_flow_field_id id); /* 0 if it is not supported. */
bool mlxk_rewrites_vlan(const struct mlxk_request *request);
/* How many VLAN tags the frame is known to have, after the decap and the pops so far. */
unsigned int mlxk_edit_tags(const struct mlxk_request *request);

/* A tag's index is its reg_c less 2. The adapter cannot match reg_b, so reg_c_1 has a copy. */
#define MLXK_TAGS 4

/* age.c. Stop and list are called without the lock. */
void mlxk_ages_init(struct mlxk_steering *steering);
void mlxk_ages_stop(struct mlxk_steering *steering);
int mlxk_ages_list(struct rte_eth_dev *eth, void **contexts, uint32_t room,
		   struct rte_flow_error *error);
int mlxk_age_get(struct mlxk_steering *steering, uint32_t timeout_s, void *context,
		 struct mlxk_age **result);
void mlxk_age_put(struct mlxk_steering *steering, struct mlxk_age *age);
int mlxk_age_update(struct mlxk_steering *steering, struct mlxk_age *age,
		    const struct rte_flow_update_age *update);
void mlxk_age_query(const struct mlxk_age *age, struct rte_flow_query_age *result);

/* indirect.c */
struct rte_flow_action_handle *mlxk_indirect_create(struct rte_eth_dev *eth,
						    const struct rte_flow_indir_action_conf *conf,
						    const struct rte_flow_action *action,
						    struct rte_flow_error *error);
int mlxk_indirect_destroy(struct rte_eth_dev *eth, struct rte_flow_action_handle *handle,
			  struct rte_flow_error *error);
int mlxk_indirect_update(struct rte_eth_dev *eth, struct rte_flow_action_handle *handle,
			 const void *update, struct rte_flow_error *error);
int mlxk_indirect_query(struct rte_eth_dev *eth, const struct rte_flow_action_handle *handle,
			void *result, struct rte_flow_error *error);
void mlxk_indirect_destroy_all(struct mlxk_steering *steering);

/* eswitch.c. Stop also undoes a failed start. */
int mlxk_eswitch_start(struct mlxk_steering *steering);
void mlxk_eswitch_stop(struct mlxk_steering *steering);
void mlxk_eswitch_leave(struct mlxk_steering *steering);
/* Whether a transfer rule waits for a port to start. */
bool mlxk_eswitch_is_idle(const struct mlxk_resources *resources, const struct mlxk_rule *rule);

/* template.c */
struct rte_flow *mlxk_template_rule(const struct rte_eth_dev *eth, void *handle,
				    const struct rte_flow_item *items, uint8_t pattern_index,
				    const struct rte_flow_action *actions, uint8_t actions_index,
				    struct rte_flow_error *error);
void mlxk_templates_destroy_all(struct mlxk_steering *steering);

/*
 * filters.c: makes the filters follow new settings. The new ones come before the old go. A failure
 * changes nothing, and a change that only takes filters away cannot fail.
 */
int mlxk_filters_apply(struct mlxk_steering *steering, const struct mlxk_filter_settings *settings);

#endif
