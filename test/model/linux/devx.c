/* SPDX-License-Identifier: BSD-3-Clause */
/* DevX commands and events, and a function's removal. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/layout/layout.h"
#include "test/model/linux/answers.h"

#define TUNNEL_ID_BYTE 5
#define OPCODE_ENABLE_HCA 0x104
#define OPCODE_ACCESS_REG 0x805
#define COOKIE 0x1234

static uint8_t out[MLXK_SIZE(query_hca_cap_out)];

static void answer_command(const char *question, int status)
{
	answer(question, "%s, status %#x", status ? strerrorname_np(status) : "ok",
	       status == EREMOTEIO ? (unsigned int)MLXK_GET(cmd_out, out, status) : 0);
}

static void ask_general(const char *question, uint16_t opcode, uint16_t op_mod, size_t in_size,
			size_t out_size)
{
	struct object *command = new_command(opcode, in_size);

	MLXK_SET(cmd_in, command->in, op_mod, op_mod);
	answer_command(question,
		       mlx5dv_devx_general_cmd(rig.context, command->in, in_size, out, out_size));
	free(command);
}

static void ask_create(const char *question, struct object *object)
{
	object->handle = mlx5dv_devx_obj_create(rig.context, object->in, object->in_size, out,
						MLXK_SIZE(create_cq_out));
	object->id = MLXK_GET(create_cq_out, out, cqn);
	answer_command(question, object->handle ? 0 : errno);
}

static void ask_object(const char *question, const struct object *object, uint16_t opcode,
		       uint32_t id, bool modifies)
{
	uint8_t in[MLXK_SIZE(modify_sq_in)] = { 0 };

	MLXK_SET(cmd_in, in, opcode, opcode);
	MLXK_SET(modify_sq_in, in, sqn, id);
	if (modifies)
		MLXK_SET(sqc, MLXK_ADDR(modify_sq_in, in, ctx), state, MLXK_QUEUE_READY);
	answer_command(question, (modifies ? mlx5dv_devx_obj_modify : mlx5dv_devx_obj_query)(
					 object->handle, in, sizeof(in), out, sizeof(out)));
}

static void ask_general_commands(void)
{
	struct object *tunnelled = new_command(MLXK_CMD_NOP, 16);
	uint32_t eqn;

	ask_general("capabilities", MLXK_CMD_QUERY_HCA_CAP, MLXK_CAP_CURRENT, 16, sizeof(out));
	ask_general("unknown capabilities", MLXK_CMD_QUERY_HCA_CAP, 0xfff, 16, sizeof(out));
	ask_general("no room for them", MLXK_CMD_QUERY_HCA_CAP, MLXK_CAP_CURRENT, 16, 16);
	ask_general("short command", MLXK_CMD_NOP, 0, 12, 16);
	ask_general("short reply", MLXK_CMD_NOP, 0, 16, 12);
	ask_general("vport context", MLXK_CMD_QUERY_NIC_VPORT_CONTEXT, 0, 16, sizeof(out));
	ask_general("vport state", MLXK_CMD_QUERY_VPORT_STATE, 0, 16, 16);
	ask_general("vport counters", MLXK_CMD_QUERY_VPORT_COUNTER, 0, 32, sizeof(out));
	ask_general("a create as general", MLXK_CMD_ALLOC_PD, 0, 16, 16);
	ask_general("the kernel's command", OPCODE_ENABLE_HCA, 0, 16, 16);
	ask_general("the kernel's register", OPCODE_ACCESS_REG, 1, 16, 16);
	ask_general("an open opcode", 0xcff, 0, 16, 16);
	ask_general("past the open opcodes", 0xd00, 0, 16, 16);
	tunnelled->in[TUNNEL_ID_BYTE] = 1;
	answer_command("tunnelled general",
		       mlx5dv_devx_general_cmd(rig.context, tunnelled->in, 16, out, 16));
	answer_status("last vector",
		      mlx5dv_devx_query_eqn(rig.context, rig.context->num_comp_vectors - 1, &eqn));
	answer_status("past the last vector",
		      mlx5dv_devx_query_eqn(rig.context, rig.context->num_comp_vectors, &eqn));
}

static void ask_foreign_umem(void)
{
	struct object *cq = cq_command(3, MLXK_CQE_SIZE_64);

	rig_open_device();
	ask_create("CQ in another context's umem", cq);
}

void ask_devx(void)
{
	struct object *cq = cq_command(3, MLXK_CQE_SIZE_64), *sq, *other;

	ask_general_commands();
	ask_create("a query as create", new_command(MLXK_CMD_QUERY_HCA_CAP, 16));
	ask_create("a UAR as create", new_command(MLXK_CMD_ALLOC_UAR, 16));
	ask_create("a umem as create",
		   new_command(MLXK_CMD_CREATE_UMEM, MLXK_SIZE(create_umem_in)));
	other = new_command(MLXK_CMD_CREATE_CQ, MLXK_SIZE(create_cq_in));
	ask_create("CQ without an EQ", other);
	MLXK_SET(cqc, MLXK_ADDR(create_cq_in, &other->in[0], cq_context), c_eqn_or_apu_element,
		 rig.eqn);
	ask_create("CQ without a umem", other);
	other = new_command(MLXK_CMD_ALLOC_PD, 16);
	other->in[TUNNEL_ID_BYTE] = 1;
	ask_create("tunnelled create", other);
	ask_create("RMP without a umem",
		   new_command(MLXK_CMD_CREATE_RMP, MLXK_SIZE(create_rmp_in)));
	ask_create("queue counter", new_command(MLXK_CMD_ALLOC_Q_COUNTER, 16));
	ask_create("mkey over a umem", mkey_command(MLXK_MKEY_MTT, 0, PAGE));
	ask_create("mkey with a list", mkey_command(MLXK_MKEY_KLM, 0, 0));
	ask_create("physical mkey", mkey_command(0, 0, PAGE));
	ask_create("CQ", cq);
	ask_create("SQ", sq = sq_command(cq, 3));
	ask_object("query", sq, MLXK_CMD_QUERY_SQ, sq->id, false);
	ask_object("query another", sq, MLXK_CMD_QUERY_SQ, sq->id + 1, false);
	ask_object("query another type", sq, MLXK_CMD_QUERY_RQ, sq->id, false);
	ask_object("query with a modify", sq, MLXK_CMD_MODIFY_SQ, sq->id, false);
	ask_object("modify another", sq, MLXK_CMD_MODIFY_SQ, sq->id + 1, true);
	ask_object("modify with a destroy", sq, MLXK_CMD_DESTROY_SQ, sq->id, true);
	ask_object("modify", sq, MLXK_CMD_MODIFY_SQ, sq->id, true);
	ask_object("modify from a wrong state", sq, MLXK_CMD_MODIFY_SQ, sq->id, true);
	answer_status("destroy a CQ in use", mlx5dv_devx_obj_destroy(cq->handle));
	answer_status("deregister a umem in use", mlx5dv_devx_umem_dereg(cq->umem));
	CHECK(!ibv_dereg_mr(rig.mr));
	answer_status("destroy the SQ", mlx5dv_devx_obj_destroy(sq->handle));
	answer_status("destroy the CQ", mlx5dv_devx_obj_destroy(cq->handle));
	answer_status("deregister its umem", mlx5dv_devx_umem_dereg(cq->umem));
	mlx5dv_devx_free_uar(rig.uar);
	ask_foreign_umem();
}

static struct mlx5dv_devx_event_channel *open_channel(void)
{
	struct mlx5dv_devx_event_channel *channel = mlx5dv_devx_create_event_channel(
		rig.context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);

	CHECK(answer_pointer("channel", channel) && !fcntl(channel->fd, F_SETFL, O_NONBLOCK) &&
	      !fcntl(rig.context->async_fd, F_SETFL, O_NONBLOCK));
	return channel;
}

static void ask_subscription(const char *question, struct mlx5dv_devx_event_channel *channel,
			     const struct object *object, uint16_t event)
{
	answer_status(question,
		      mlx5dv_devx_subscribe_devx_event(channel, object ? object->handle : NULL,
						       sizeof(event), &event, COOKIE));
}

static void ask_event(const char *question, struct mlx5dv_devx_event_channel *channel)
{
	struct mlx5dv_devx_async_event_hdr event = { 0 };
	ssize_t size = mlx5dv_devx_get_event(channel, &event, sizeof(event));

	if (size < 0)
		answer_status(question, -1);
	else
		answer(question, "%zd bytes, cookie %#llx", size, (unsigned long long)event.cookie);
}

void ask_events(void)
{
	struct mlx5dv_devx_event_channel *channel = open_channel();
	struct object *sq = new_sq();
	struct object *rq = create(rq_command(sq->cq, 3, MLXK_LOG_SEG_BYTES));
	struct send_wqe *wqe = write_send(sq);
	struct ibv_async_event event;

	answer_pointer("channel with unknown flags",
		       mlx5dv_devx_create_event_channel(rig.context, 2));
	answer_status("no device event", ibv_get_async_event(rig.context, &event));
	ask_subscription("completions of no object", channel, NULL, MLXK_EVENT_COMPLETION);
	ask_subscription("an unknown event", channel, sq->cq, 0x77);
	ask_subscription("an event past the last", channel, sq->cq, 0x100);
	ask_subscription("errors of an SQ", channel, sq, MLXK_EVENT_WQ_ERROR);
	ask_subscription("an RQ's limit", channel, rq, MLXK_EVENT_RQ_LIMIT);
	ask_subscription("an RQ's limit again", channel, rq, MLXK_EVENT_RQ_LIMIT);
	ask_subscription("a CQ's limit", channel, sq->cq, MLXK_EVENT_RQ_LIMIT);
	answer_status("destroy an RQ with a subscription", mlx5dv_devx_obj_destroy(rq->handle));
	ask_subscription("completions", channel, sq->cq, MLXK_EVENT_COMPLETION);
	ask_event("no event yet", channel);
	arm(sq->cq, 0, rig.uar);
	write_record(sq);
	ring(wqe);
	CHECK(is_readable(channel->fd, PATIENCE_MS));
	ask_event("event", channel);
	ask_event("no second event", channel);
	mlx5dv_devx_destroy_event_channel(channel);
}

/* Root rules and SQs need CAP_NET_RAW, which test_guest.py takes away in a second run. */
void ask_rights(void)
{
	answer_pointer("root rule", root_rule(NULL, NULL, 0, NULL, 0));
	ask_create("SQ", sq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3));
}

void ask_removal(void)
{
	struct mlx5dv_devx_event_channel *channel = open_channel();
	struct ibv_comp_channel *completions = ibv_create_comp_channel(rig.context);
	struct object *sq = new_sq();
	struct ibv_flow *rule = root_rule(NULL, NULL, 0, NULL, 0);
	struct ibv_device_attr device;
	struct ibv_async_event event;
	unsigned int fatal = 0;
	struct ibv_cq *cq;
	void *user;

	CHECK(rule && completions && !fcntl(completions->fd, F_SETFL, O_NONBLOCK));
	remove_function();
	while (!ibv_get_async_event(rig.context, &event)) {
		fatal += event.event_type == IBV_EVENT_DEVICE_FATAL;
		ibv_ack_async_event(&event);
	}
	answer_status("after the last device event", -1);
	answer("fatal events", "%u", fatal);
	answer_status("query", ibv_query_device(rig.context, &device));
	answer_pointer("PD", ibv_alloc_pd(rig.context));
	answer_pointer("MR", ibv_reg_mr(rig.pd, rig.memory, PAGE, 0));
	ask_general("command", MLXK_CMD_NOP, 0, 16, 16);
	ask_object("query an object", sq, MLXK_CMD_QUERY_SQ, sq->id, false);
	ask_event("event", channel);
	errno = 0;
	answer("CQ event", "%s",
	       ibv_get_cq_event(completions, &cq, &user) && errno ? strerrorname_np(errno) :
								    "no errno");
	answer_status("destroy a rule", ibv_destroy_flow(rule));
	answer_status("destroy an object", mlx5dv_devx_obj_destroy(sq->handle));
	answer_status("deregister a umem", mlx5dv_devx_umem_dereg(sq->umem));
	answer_status("deregister an MR", ibv_dereg_mr(rig.mr));
	answer_status("free the PD", ibv_dealloc_pd(rig.pd));
	answer_pointer("open again", ibv_open_device(rig.context->device));
	answer_status("close", ibv_close_device(rig.context));
}
