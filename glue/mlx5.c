/* SPDX-License-Identifier: BSD-3-Clause */
/* The glue's calls into libmlx5, and the mlx5 table. */

#include <string.h>

#include <infiniband/mlx5dv.h>

#include "glue/verbs.h"

bool glue_is_supported(struct ibv_device *device)
{
	return mlx5dv_is_supported(device);
}

static int open_device(struct ibv_device *device, struct ibv_context **context)
{
	struct mlx5dv_context_attr attr = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };

	*context = mlx5dv_open_device(device, &attr);
	return glue_pointer(*context);
}

static int set_allocator(struct ibv_context *context, const struct mlxk_glue_allocator *allocator)
{
	struct mlx5dv_ctx_allocators calls = {
		.alloc = allocator->alloc,
		.free = allocator->free,
		.data = allocator->context,
	};

	return glue_status(
		mlx5dv_set_context_attr(context, MLX5DV_CTX_ATTR_BUF_ALLOCATORS, &calls));
}

static int pd_number(struct ibv_pd *pd, uint32_t *pdn)
{
	struct mlx5dv_pd exported = { 0 };
	struct mlx5dv_obj object = { .pd = { .in = pd, .out = &exported } };
	int err = glue_status(mlx5dv_init_obj(&object, MLX5DV_OBJ_PD));

	*pdn = exported.pdn;
	return err;
}

union match {
	struct mlx5dv_flow_match_parameters parameters;
	uint8_t room[sizeof(struct mlx5dv_flow_match_parameters) + MLXK_GLUE_MATCH_MAX_BYTES];
};

static int match_fill(union match *match, const void *bits, size_t bytes)
{
	if (bytes > MLXK_GLUE_MATCH_MAX_BYTES)
		return -EINVAL;
	match->parameters.match_sz = bytes;
	memcpy(match->parameters.match_buf, bits, bytes);
	return 0;
}

static int matcher_create_in(struct ibv_context *context, enum mlxk_glue_domain_type type,
			     uint16_t priority, uint8_t criteria, const void *mask, size_t bytes,
			     struct mlx5dv_flow_matcher **matcher)
{
	union match match;
	struct mlx5dv_flow_matcher_attr attr = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.priority = priority,
		.match_criteria_enable = criteria,
		.match_mask = &match.parameters,
		.comp_mask = MLX5DV_FLOW_MATCHER_MASK_FT_TYPE,
		.ft_type = (enum mlx5dv_flow_table_type)type,
	};
	int err = match_fill(&match, mask, bytes);

	if (err)
		return err;
	*matcher = mlx5dv_create_flow_matcher(context, &attr);
	return glue_pointer(*matcher);
}

static int matcher_create(struct ibv_context *context, uint16_t priority, uint8_t criteria,
			  const void *mask, size_t bytes, struct mlx5dv_flow_matcher **matcher)
{
	return matcher_create_in(context, MLXK_GLUE_NIC_RX, priority, criteria, mask, bytes,
				 matcher);
}

static int flow_create(struct mlx5dv_flow_matcher *matcher, const void *value, size_t bytes,
		       const struct mlxk_glue_actions *actions, struct ibv_flow **flow)
{
	static const enum mlx5dv_flow_action_type fates[] = {
		[MLXK_GLUE_FORWARD] = MLX5DV_FLOW_ACTION_DEST_DEVX,
		[MLXK_GLUE_DROP] = MLX5DV_FLOW_ACTION_DROP,
		[MLXK_GLUE_DEFAULT_MISS] = MLX5DV_FLOW_ACTION_DEFAULT_MISS,
	};
	struct mlx5dv_flow_action_attr list[3] = {
		{ .type = fates[actions->fate], .obj = actions->destination },
	};
	size_t count = 1;
	union match match;
	int err = match_fill(&match, value, bytes);

	if (err)
		return err;
	if (actions->tag) {
		list[count].type = MLX5DV_FLOW_ACTION_TAG;
		list[count++].tag_value = actions->tag;
	}
	if (actions->counter) {
		list[count].type = MLX5DV_FLOW_ACTION_COUNTERS_DEVX;
		list[count++].obj = actions->counter;
	}
	*flow = mlx5dv_create_flow(matcher, &match.parameters, count, list);
	return glue_pointer(*flow);
}

static int uar_alloc(struct ibv_context *context, bool write_combining, struct mlxk_glue_uar *uar)
{
	struct mlx5dv_devx_uar *got = mlx5dv_devx_alloc_uar(
		context, write_combining ? MLX5DV_UAR_ALLOC_TYPE_BF : MLX5DV_UAR_ALLOC_TYPE_NC);

	if (!got)
		return glue_errno();
	*uar = (struct mlxk_glue_uar){
		.handle = got,
		.send_register = got->reg_addr,
		.page_id = got->page_id,
		.mmap_offset = got->mmap_off,
	};
	return 0;
}

static int umem_register(struct ibv_context *context, void *start, size_t bytes,
			 unsigned int access, struct mlx5dv_devx_umem **umem, uint32_t *id)
{
	*umem = mlx5dv_devx_umem_reg(context, start, bytes, access);
	if (!*umem)
		return glue_errno();
	*id = (*umem)->umem_id;
	return 0;
}

static int eq_number(struct ibv_context *context, uint32_t vector, uint32_t *eqn)
{
	return glue_status(mlx5dv_devx_query_eqn(context, vector, eqn));
}

static int devx_command(struct ibv_context *context, const void *in, size_t in_bytes, void *out,
			size_t out_bytes)
{
	return glue_status(mlx5dv_devx_general_cmd(context, in, in_bytes, out, out_bytes));
}

static int devx_create(struct ibv_context *context, const void *in, size_t in_bytes, void *out,
		       size_t out_bytes, struct mlx5dv_devx_obj **object)
{
	*object = mlx5dv_devx_obj_create(context, in, in_bytes, out, out_bytes);
	return glue_pointer(*object);
}

static int devx_modify(struct mlx5dv_devx_obj *object, const void *in, size_t in_bytes, void *out,
		       size_t out_bytes)
{
	return glue_status(mlx5dv_devx_obj_modify(object, in, in_bytes, out, out_bytes));
}

static int devx_query(struct mlx5dv_devx_obj *object, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes)
{
	return glue_status(mlx5dv_devx_obj_query(object, in, in_bytes, out, out_bytes));
}

static int devx_channel_create(struct ibv_context *context,
			       struct mlx5dv_devx_event_channel **channel, int *fd)
{
	*channel = mlx5dv_devx_create_event_channel(
		context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	if (!*channel)
		return glue_errno();
	*fd = (*channel)->fd;
	return 0;
}

static int devx_subscribe(struct mlx5dv_devx_event_channel *channel, struct mlx5dv_devx_obj *object,
			  uint16_t event, uint64_t cookie)
{
	return glue_status(
		mlx5dv_devx_subscribe_devx_event(channel, object, sizeof(event), &event, cookie));
}

static int devx_event_get(struct mlx5dv_devx_event_channel *channel, uint64_t *cookie)
{
	struct mlx5dv_devx_async_event_hdr event;

	if (mlx5dv_devx_get_event(channel, &event, sizeof(event)) < 0)
		return glue_errno();
	*cookie = event.cookie;
	return 0;
}

static int cq_create(struct ibv_context *context, const struct mlxk_glue_cq_attr *attr,
		     struct ibv_cq **cq)
{
	struct ibv_cq_init_attr_ex verbs = {
		.cqe = attr->entries,
		.cq_context = attr->user,
		.channel = attr->channel,
		.comp_vector = attr->vector,
	};
	struct mlx5dv_cq_init_attr direct = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
		.cqe_size = attr->entry_bytes,
	};

	*cq = ibv_cq_ex_to_cq(mlx5dv_create_cq(context, &verbs, &direct));
	return glue_pointer(*cq);
}

int glue_cq_export(struct ibv_cq *cq, struct mlxk_glue_cq_ring *ring)
{
	struct mlx5dv_cq exported = { 0 };
	struct mlx5dv_obj object = { .cq = { .in = cq, .out = &exported } };
	int err = glue_status(mlx5dv_init_obj(&object, MLX5DV_OBJ_CQ));

	*ring = (struct mlxk_glue_cq_ring){
		.entries = exported.buf,
		.count = exported.cqe_cnt,
		.entry_bytes = exported.cqe_size,
		.number = exported.cqn,
		/* libmlx5 keeps its own count of the events to itself. */
		.arm_sequence = cq->comp_events_completed,
		.record = exported.dbrec,
		.uar = exported.cq_uar,
	};
	return err;
}

static int qp_create(struct ibv_pd *pd, const struct mlxk_glue_qp_attr *attr, struct ibv_qp **qp)
{
	struct ibv_qp_init_attr_ex verbs = {
		.qp_type = IBV_QPT_RC,
		.send_cq = attr->cq,
		.recv_cq = attr->cq,
		.cap = { .max_send_wr = attr->requests, .max_send_sge = attr->sges },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pd,
		/* Only for a window's bind does rdma-core leave room for a UMR in each request. */
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ |
				  IBV_QP_EX_WITH_BIND_MW,
	};
	/* Data that the adapter put into a completion would reach its buffer only by rdma-core. */
	struct mlx5dv_qp_init_attr direct = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS |
			     MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
		.create_flags = MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE,
		.send_ops_flags = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE,
	};

	*qp = mlx5dv_create_qp(pd->context, &verbs, &direct);
	return glue_pointer(*qp);
}

static int qp_export(struct ibv_qp *qp, struct mlxk_glue_qp_ring *ring)
{
	struct mlx5dv_qp exported = { 0 };
	struct mlx5dv_obj object = { .qp = { .in = qp, .out = &exported } };
	int err = glue_status(mlx5dv_init_obj(&object, MLX5DV_OBJ_QP));

	*ring = (struct mlxk_glue_qp_ring){
		.blocks = exported.sq.buf,
		.count = exported.sq.wqe_cnt,
		.number = qp->qp_num,
		.record = exported.dbrec,
		.send_register = exported.bf.reg,
	};
	return err;
}

static int devx_qp_modify(struct ibv_qp *qp, const void *in, size_t in_bytes, void *out,
			  size_t out_bytes)
{
	return glue_status(mlx5dv_devx_qp_modify(qp, in, in_bytes, out, out_bytes));
}

static int query_vport(struct ibv_context *context, uint32_t port, bool *has_vport)
{
	struct mlx5dv_port info = { 0 };
	int err = glue_status(mlx5dv_query_port(context, port, &info));

	*has_vport = info.flags & MLX5DV_QUERY_PORT_VPORT;
	return err;
}

static int describe_vport(struct ibv_context *context, uint32_t port, struct mlxk_glue_vport *vport)
{
	struct mlx5dv_port info = { 0 };
	int err = glue_status(mlx5dv_query_port(context, port, &info));

	/* The kernel leaves 0 in what it does not flag. */
	*vport = (struct mlxk_glue_vport){ port, info.vport, info.esw_owner_vhca_id,
					   info.reg_c0.value, info.reg_c0.mask };
	return err || info.flags & MLX5DV_QUERY_PORT_VPORT ? err : -EOPNOTSUPP;
}

static int rate_alloc(struct ibv_context *context, const void *rate_context, size_t bytes,
		      struct mlx5dv_pp **rate, uint16_t *index)
{
	*rate = mlx5dv_pp_alloc(context, bytes, rate_context, 0);
	if (!*rate)
		return glue_errno();
	*index = (*rate)->index;
	return 0;
}

static int dr_domain_create(struct ibv_context *context, enum mlxk_glue_domain_type type,
			    struct mlx5dv_dr_domain **domain)
{
	*domain = mlx5dv_dr_domain_create(context, (enum mlx5dv_dr_domain_type)type);
	return glue_pointer(*domain);
}

static int dr_domain_sync(struct mlx5dv_dr_domain *domain)
{
	return glue_status(mlx5dv_dr_domain_sync(domain, MLX5DV_DR_DOMAIN_SYNC_FLAGS_SW |
								 MLX5DV_DR_DOMAIN_SYNC_FLAGS_HW));
}

static int dr_table_create(struct mlx5dv_dr_domain *domain, uint32_t level,
			   struct mlx5dv_dr_table **table)
{
	*table = mlx5dv_dr_table_create(domain, level);
	return glue_pointer(*table);
}

static int dr_matcher_create(struct mlx5dv_dr_table *table, uint16_t priority, uint8_t criteria,
			     const void *mask, size_t bytes, struct mlx5dv_dr_matcher **matcher)
{
	union match match;
	int err = match_fill(&match, mask, bytes);

	if (err)
		return err;
	*matcher = mlx5dv_dr_matcher_create(table, priority, criteria, &match.parameters);
	return glue_pointer(*matcher);
}

#define REFORMAT(type)                                                                          \
	mlx5dv_dr_action_create_packet_reformat(attr->object, 0,                                \
						MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_##type, \
						attr->bytes, attr->bytes ? attr->data : NULL)

static struct mlx5dv_dr_action *new_dr_action(const struct mlxk_glue_dr_action *attr)
{
	switch (attr->type) {
	case MLXK_GLUE_DR_DROP:
		return mlx5dv_dr_action_create_drop();
	case MLXK_GLUE_DR_TIR:
		return mlx5dv_dr_action_create_dest_devx_tir(attr->object);
	case MLXK_GLUE_DR_TABLE:
		return mlx5dv_dr_action_create_dest_table(attr->object);
	case MLXK_GLUE_DR_TAG:
		return mlx5dv_dr_action_create_tag(attr->value);
	case MLXK_GLUE_DR_COUNTER:
		return mlx5dv_dr_action_create_flow_counter(attr->object, attr->value);
	case MLXK_GLUE_DR_MODIFY_HEADER:
		return mlx5dv_dr_action_create_modify_header(attr->object, 0, attr->bytes,
							     attr->data);
	case MLXK_GLUE_DR_POP_VLAN:
		return mlx5dv_dr_action_create_pop_vlan();
	case MLXK_GLUE_DR_PUSH_VLAN:
		return mlx5dv_dr_action_create_push_vlan(attr->object, *(const __be32 *)attr->data);
	case MLXK_GLUE_DR_L2_DECAP:
		return REFORMAT(L2_TUNNEL_TO_L2);
	case MLXK_GLUE_DR_L2_ENCAP:
		return REFORMAT(L2_TO_L2_TUNNEL);
	case MLXK_GLUE_DR_L3_DECAP:
		return REFORMAT(L3_TUNNEL_TO_L2);
	case MLXK_GLUE_DR_L3_ENCAP:
		return REFORMAT(L2_TO_L3_TUNNEL);
	case MLXK_GLUE_DR_PORT:
		return mlx5dv_dr_action_create_dest_ib_port(attr->object, attr->value);
	}
	errno = ENOTSUP;
	return NULL;
}

static int dr_action_create(const struct mlxk_glue_dr_action *attr,
			    struct mlx5dv_dr_action **action)
{
	*action = new_dr_action(attr);
	return glue_pointer(*action);
}

static int dr_rule_create(struct mlx5dv_dr_matcher *matcher, const void *value, size_t bytes,
			  struct mlx5dv_dr_action **actions, size_t count,
			  struct mlx5dv_dr_rule **rule)
{
	union match match;
	int err = match_fill(&match, value, bytes);

	if (err)
		return err;
	*rule = mlx5dv_dr_rule_create(matcher, &match.parameters, count, actions);
	return glue_pointer(*rule);
}

GLUE_DESTROY(dr_domain_destroy, mlx5dv_dr_domain, mlx5dv_dr_domain_destroy)
GLUE_DESTROY(dr_table_destroy, mlx5dv_dr_table, mlx5dv_dr_table_destroy)
GLUE_DESTROY(dr_matcher_destroy, mlx5dv_dr_matcher, mlx5dv_dr_matcher_destroy)
GLUE_DESTROY(dr_action_destroy, mlx5dv_dr_action, mlx5dv_dr_action_destroy)
GLUE_DESTROY(dr_rule_destroy, mlx5dv_dr_rule, mlx5dv_dr_rule_destroy)
GLUE_DESTROY(matcher_destroy, mlx5dv_flow_matcher, mlx5dv_destroy_flow_matcher)
GLUE_DESTROY(umem_deregister, mlx5dv_devx_umem, mlx5dv_devx_umem_dereg)
GLUE_DESTROY(devx_destroy, mlx5dv_devx_obj, mlx5dv_devx_obj_destroy)

const struct mlxk_glue_mlx5 glue_mlx5 = {
	.size = sizeof(struct mlxk_glue_mlx5),
	.open = open_device,
	.set_allocator = set_allocator,
	.pd_number = pd_number,
	.matcher_create = matcher_create,
	.matcher_destroy = matcher_destroy,
	.flow_create = flow_create,
	.uar_alloc = uar_alloc,
	.uar_free = mlx5dv_devx_free_uar,
	.umem_register = umem_register,
	.umem_deregister = umem_deregister,
	.eq_number = eq_number,
	.devx_command = devx_command,
	.devx_create = devx_create,
	.devx_modify = devx_modify,
	.devx_query = devx_query,
	.devx_destroy = devx_destroy,
	.devx_channel_create = devx_channel_create,
	.devx_channel_destroy = mlx5dv_devx_destroy_event_channel,
	.devx_subscribe = devx_subscribe,
	.devx_event_get = devx_event_get,
	.cq_create = cq_create,
	.qp_create = qp_create,
	.qp_export = qp_export,
	.devx_qp_modify = devx_qp_modify,
	.query_vport = query_vport,
	.describe_vport = describe_vport,
	.rate_alloc = rate_alloc,
	.rate_free = mlx5dv_pp_free,
	.dr_domain_create = dr_domain_create,
	.dr_domain_destroy = dr_domain_destroy,
	.dr_domain_sync = dr_domain_sync,
	.dr_table_create = dr_table_create,
	.dr_table_destroy = dr_table_destroy,
	.dr_matcher_create = dr_matcher_create,
	.dr_matcher_destroy = dr_matcher_destroy,
	.dr_action_create = dr_action_create,
	.dr_action_destroy = dr_action_destroy,
	.dr_rule_create = dr_rule_create,
	.dr_rule_destroy = dr_rule_destroy,
	.matcher_create_in = matcher_create_in,
};
