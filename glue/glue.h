/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The tables through which mlxkit calls rdma-core. They name no rdma-core header, so everything
 * above them builds and starts without rdma-core.
 *
 * An entry makes one rdma-core call and holds no policy. It returns 0 or a negative errno.
 *
 * This is an ABI: a table grows only at its end, and the other structures never change. Any other
 * change needs a new MLXK_GLUE_ABI, which is also the last part of the library's file name.
 */
#ifndef MLXK_GLUE_GLUE_H
#define MLXK_GLUE_GLUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MLXK_GLUE_ABI 2
#define MLXK_GLUE_SYMBOL "mlxk_glue_table"

struct ibv_comp_channel;
struct ibv_context;
struct ibv_cq;
struct ibv_device;
struct ibv_flow;
struct ibv_mr;
struct ibv_pd;
struct ibv_qp;
struct mlx5dv_devx_event_channel;
struct mlx5dv_devx_obj;
struct mlx5dv_devx_uar;
struct mlx5dv_devx_umem;
struct mlx5dv_dr_action;
struct mlx5dv_dr_domain;
struct mlx5dv_dr_matcher;
struct mlx5dv_dr_rule;
struct mlx5dv_dr_table;
struct mlx5dv_flow_matcher;
struct mlx5dv_pp;

/* Access rights, with the kernel's values. */
#define MLXK_GLUE_LOCAL_WRITE 0x1
#define MLXK_GLUE_REMOTE_WRITE 0x2
#define MLXK_GLUE_REMOTE_READ 0x4
#define MLXK_GLUE_RELAXED_ORDERING 0x100000

/* The strings live as long as the device list, or a context opened on the device. */
struct mlxk_glue_device {
	const char *name;
	const char *sysfs_path;
	const char *node_name; /* In /dev/infiniband. */
	bool supported; /* By this glue's provider. */
};

struct mlxk_glue_context {
	struct ibv_device *device;
	int command_fd;
	int async_fd;
	int vectors;
};

struct mlxk_glue_device_attr {
	char firmware[64];
	uint32_t ports;
	uint32_t max_cqe;
};

struct mlxk_glue_allocator {
	void *(*alloc)(size_t bytes, void *context);
	void (*free)(void *memory, void *context);
	void *context;
};

struct mlxk_glue_mr {
	struct ibv_mr *handle;
	uint32_t lkey;
	uint32_t rkey;
};

struct mlxk_glue_uar {
	struct mlx5dv_devx_uar *handle;
	void *send_register;
	uint32_t page_id;
	int64_t mmap_offset; /* In the command descriptor, for other processes. */
};

/* A mask or a value, laid out as fte_match_param. */
#define MLXK_GLUE_MATCH_MAX_BYTES 512

enum mlxk_glue_fate {
	MLXK_GLUE_FORWARD,
	MLXK_GLUE_DROP,
	MLXK_GLUE_DEFAULT_MISS, /* On to the kernel's own tables. */
};

struct mlxk_glue_actions {
	enum mlxk_glue_fate fate;
	uint32_t tag; /* 0: none. */
	struct mlx5dv_devx_obj *destination; /* A TIR or a flow table, when forwarding. */
	struct mlx5dv_devx_obj *counter; /* Optional. */
};

/* With rdma-core's values. */
enum mlxk_glue_domain_type {
	MLXK_GLUE_NIC_RX,
	MLXK_GLUE_NIC_TX,
	MLXK_GLUE_FDB,
};

enum mlxk_glue_dr_action_type {
	MLXK_GLUE_DR_DROP,
	MLXK_GLUE_DR_TIR,
	MLXK_GLUE_DR_TABLE,
	MLXK_GLUE_DR_TAG,
	MLXK_GLUE_DR_COUNTER,
	MLXK_GLUE_DR_MODIFY_HEADER,
	MLXK_GLUE_DR_POP_VLAN,
	MLXK_GLUE_DR_PUSH_VLAN,
	MLXK_GLUE_DR_L2_DECAP,
	MLXK_GLUE_DR_L2_ENCAP,
	MLXK_GLUE_DR_L3_DECAP,
	MLXK_GLUE_DR_L3_ENCAP,
	MLXK_GLUE_DR_PORT,
};

/* Those that change a frame are for tables above level 0. */
struct mlxk_glue_dr_action {
	enum mlxk_glue_dr_action_type type;
	uint32_t value; /* The tag, the verbs port, or the counter's offset in its bulk. */
	void *object; /* The TIR, table or counter; for the later types, the domain. */
	void *data; /* The list of rewrites, or the header to add. */
	size_t bytes;
};

struct mlxk_glue_cq_attr {
	uint32_t entries;
	uint32_t entry_bytes;
	uint32_t vector;
	struct ibv_comp_channel *channel; /* Optional. */
	void *user; /* Comes back with each event. */
};

/* A verbs CQ's ring. Once it is exported, rdma-core leaves the entries to us. */
struct mlxk_glue_cq_ring {
	void *entries;
	uint32_t count;
	uint32_t entry_bytes;
	uint32_t number;
	uint32_t arm_sequence;
	void *record;
	void *uar; /* NULL if rdma-core does not give it. */
};

/* An RC QP that only sends: reads, writes and UMRs. */
struct mlxk_glue_qp_attr {
	struct ibv_cq *cq;
	uint32_t requests;
	uint32_t sges;
};

struct mlxk_glue_qp_ring {
	void *blocks;
	uint32_t count;
	uint32_t number;
	void *record;
	void *send_register;
};

/* A vport of an e-switch in switchdev mode. */
struct mlxk_glue_vport {
	uint32_t verbs_port;
	uint16_t number;
	uint16_t owner_vhca_id;
	uint32_t tag; /* What its frames have in reg_c0. */
	uint32_t mask; /* 0: the switch uses no metadata. */
};

/* What every provider has. */
struct mlxk_glue {
	uint32_t abi;
	uint32_t size;
	const struct mlxk_glue_mlx5 *mlx5; /* NULL on mlx4, which has no DevX, matchers or UMR. */

	int (*fork_init)(void);
	int (*device_list)(struct ibv_device ***list);
	void (*device_list_free)(struct ibv_device **list);
	void (*device_describe)(struct ibv_device *device, struct mlxk_glue_device *info);

	int (*close)(struct ibv_context *context);
	void (*context_describe)(struct ibv_context *context, struct mlxk_glue_context *info);
	int (*query_device)(struct ibv_context *context, struct mlxk_glue_device_attr *attr);
	int (*read_clock)(struct ibv_context *context, uint64_t *ticks);
	/* Takes the next event and acknowledges it. */
	int (*async_event_get)(struct ibv_context *context, bool *is_fatal);

	int (*pd_alloc)(struct ibv_context *context, struct ibv_pd **pd);
	int (*pd_free)(struct ibv_pd *pd);
	struct ibv_context *(*pd_context)(struct ibv_pd *pd);
	int (*mr_register)(struct ibv_pd *pd, void *start, size_t bytes, unsigned int access,
			   struct mlxk_glue_mr *mr);
	int (*mr_deregister)(struct ibv_mr *mr);

	int (*channel_create)(struct ibv_context *context, struct ibv_comp_channel **channel,
			      int *fd);
	int (*channel_destroy)(struct ibv_comp_channel *channel);
	int (*cq_event_get)(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user);
	void (*cq_events_ack)(struct ibv_cq *cq, unsigned int count);
	struct ibv_device *(*cq_device)(struct ibv_cq *cq);
	int (*cq_export)(struct ibv_cq *cq, struct mlxk_glue_cq_ring *ring);
	int (*cq_destroy)(struct ibv_cq *cq);
	int (*qp_destroy)(struct ibv_qp *qp);
	int (*flow_destroy)(struct ibv_flow *flow);
};

struct mlxk_glue_mlx5 {
	uint32_t size;

	/* It asks for DevX, and fails without it. */
	int (*open)(struct ibv_device *device, struct ibv_context **context);
	int (*set_allocator)(struct ibv_context *context,
			     const struct mlxk_glue_allocator *allocator);
	int (*pd_number)(struct ibv_pd *pd, uint32_t *pdn);

	/* Rules in the kernel's root table for received frames. */
	int (*matcher_create)(struct ibv_context *context, uint16_t priority, uint8_t criteria,
			      const void *mask, size_t bytes, struct mlx5dv_flow_matcher **matcher);
	int (*matcher_destroy)(struct mlx5dv_flow_matcher *matcher);
	int (*flow_create)(struct mlx5dv_flow_matcher *matcher, const void *value, size_t bytes,
			   const struct mlxk_glue_actions *actions, struct ibv_flow **flow);

	int (*uar_alloc)(struct ibv_context *context, bool write_combining,
			 struct mlxk_glue_uar *uar);
	void (*uar_free)(struct mlx5dv_devx_uar *uar);
	int (*umem_register)(struct ibv_context *context, void *start, size_t bytes,
			     unsigned int access, struct mlx5dv_devx_umem **umem, uint32_t *id);
	int (*umem_deregister)(struct mlx5dv_devx_umem *umem);
	int (*eq_number)(struct ibv_context *context, uint32_t vector, uint32_t *eqn);

	/* -EREMOTEIO: the firmware refused, and `out` holds its status and syndrome. */
	int (*devx_command)(struct ibv_context *context, const void *in, size_t in_bytes, void *out,
			    size_t out_bytes);
	int (*devx_create)(struct ibv_context *context, const void *in, size_t in_bytes, void *out,
			   size_t out_bytes, struct mlx5dv_devx_obj **object);
	int (*devx_modify)(struct mlx5dv_devx_obj *object, const void *in, size_t in_bytes,
			   void *out, size_t out_bytes);
	int (*devx_query)(struct mlx5dv_devx_obj *object, const void *in, size_t in_bytes,
			  void *out, size_t out_bytes);
	int (*devx_destroy)(struct mlx5dv_devx_obj *object);

	/* Events of DevX objects. They carry only the cookie, and merge until they are read. */
	int (*devx_channel_create)(struct ibv_context *context,
				   struct mlx5dv_devx_event_channel **channel, int *fd);
	void (*devx_channel_destroy)(struct mlx5dv_devx_event_channel *channel);
	int (*devx_subscribe)(struct mlx5dv_devx_event_channel *channel,
			      struct mlx5dv_devx_obj *object, uint16_t event, uint64_t cookie);
	int (*devx_event_get)(struct mlx5dv_devx_event_channel *channel, uint64_t *cookie);

	int (*cq_create)(struct ibv_context *context, const struct mlxk_glue_cq_attr *attr,
			 struct ibv_cq **cq);
	int (*qp_create)(struct ibv_pd *pd, const struct mlxk_glue_qp_attr *attr,
			 struct ibv_qp **qp);
	int (*qp_export)(struct ibv_qp *qp, struct mlxk_glue_qp_ring *ring);
	int (*devx_qp_modify)(struct ibv_qp *qp, const void *in, size_t in_bytes, void *out,
			      size_t out_bytes);
	/* Whether a verbs port stands for a vport of the e-switch. */
	int (*query_vport)(struct ibv_context *context, uint32_t port, bool *has_vport);

	/* An entry of the rate table, from a set_pp_rate_limit_context. Equal ones are shared. */
	int (*rate_alloc)(struct ibv_context *context, const void *rate_context, size_t bytes,
			  struct mlx5dv_pp **rate, uint16_t *index);
	void (*rate_free)(struct mlx5dv_pp *rate);

	/* Software steering. A table of level 0 is the kernel's root table. */
	int (*dr_domain_create)(struct ibv_context *context, enum mlxk_glue_domain_type type,
				struct mlx5dv_dr_domain **domain);
	int (*dr_domain_destroy)(struct mlx5dv_dr_domain *domain);
	/* Waits until the adapter has every change. */
	int (*dr_domain_sync)(struct mlx5dv_dr_domain *domain);
	int (*dr_table_create)(struct mlx5dv_dr_domain *domain, uint32_t level,
			       struct mlx5dv_dr_table **table);
	int (*dr_table_destroy)(struct mlx5dv_dr_table *table);
	int (*dr_matcher_create)(struct mlx5dv_dr_table *table, uint16_t priority, uint8_t criteria,
				 const void *mask, size_t bytes,
				 struct mlx5dv_dr_matcher **matcher);
	int (*dr_matcher_destroy)(struct mlx5dv_dr_matcher *matcher);
	int (*dr_action_create)(const struct mlxk_glue_dr_action *attr,
				struct mlx5dv_dr_action **action);
	int (*dr_action_destroy)(struct mlx5dv_dr_action *action);
	int (*dr_rule_create)(struct mlx5dv_dr_matcher *matcher, const void *value, size_t bytes,
			      struct mlx5dv_dr_action **actions, size_t count,
			      struct mlx5dv_dr_rule **rule);
	int (*dr_rule_destroy)(struct mlx5dv_dr_rule *rule);
	/* As matcher_create, for the root table of any domain. */
	int (*matcher_create_in)(struct ibv_context *context, enum mlxk_glue_domain_type type,
				 uint16_t priority, uint8_t criteria, const void *mask,
				 size_t bytes, struct mlx5dv_flow_matcher **matcher);
	/* -EOPNOTSUPP: that verbs port stands for no vport. */
	int (*describe_vport)(struct ibv_context *context, uint32_t port,
			      struct mlxk_glue_vport *vport);
};

#endif
