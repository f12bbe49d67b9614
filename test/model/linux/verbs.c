/* SPDX-License-Identifier: BSD-3-Clause */
/* The device, memory, and the queues of verbs, and rate limits. */
#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/prm/offload.h"
#include "test/model/linux/answers.h"

#define WRITE IBV_ACCESS_LOCAL_WRITE
#define NO_HANDLE 0xfff0

void ask_device(void)
{
	struct ibv_values_ex clock = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct mlx5dv_context direct = { .comp_mask = UINT64_MAX };
	struct mlx5dv_port vport = { 0 };
	struct ibv_device_attr_ex extended;
	struct ibv_device_attr device;
	struct ibv_port_attr port;
	union ibv_gid gid;

	answer("supported", "%d", mlx5dv_is_supported(rig.context->device));
	answer("node", "%s", rig.context->device->dev_name);
	answer_status("query", ibv_query_device(rig.context, &device));
	answer("firmware", "%s", device.fw_ver);
	ANSWER_FIELD(device, node_guid), ANSWER_FIELD(device, sys_image_guid);
	ANSWER_FIELD(device, vendor_part_id), ANSWER_FIELD(device, phys_port_cnt);
	ANSWER_FIELD(device, max_cqe), ANSWER_FIELD(device, max_qp_wr);
	ANSWER_FIELD(device, max_sge), ANSWER_FIELD(device, max_qp_rd_atom);
	ANSWER_FIELD(device, max_mr_size), ANSWER_FIELD(device, page_size_cap);
	ANSWER_FIELD(device, max_qp), ANSWER_FIELD(device, max_cq);
	ANSWER_FIELD(device, max_mr), ANSWER_FIELD(device, max_pd);
	answer_status("query extended", ibv_query_device_ex(rig.context, NULL, &extended));
	ANSWER_FIELD(extended, raw_packet_caps), ANSWER_FIELD(extended, hca_core_clock);
	ANSWER_FIELD(extended, tso_caps.max_tso), ANSWER_FIELD(extended, max_wq_type_rq);
	ANSWER_FIELD(extended, rss_caps.max_rwq_indirection_table_size);
	ANSWER_FIELD(extended, rss_caps.rx_hash_fields_mask);
	answer_status("query direct", mlx5dv_query_device(rig.context, &direct));
	ANSWER_FIELD(direct, flags), ANSWER_FIELD(direct, tunnel_offloads_caps);
	ANSWER_FIELD(direct, cqe_comp_caps.max_num),
		ANSWER_FIELD(direct, cqe_comp_caps.supported_format);
	ANSWER_FIELD(direct, sw_parsing_caps.sw_parsing_offloads);
	ANSWER_FIELD(direct, striding_rq_caps.min_single_wqe_log_num_of_strides);
	answer_status("query port 1", ibv_query_port(rig.context, 1, &port));
	ANSWER_FIELD(port, state), ANSWER_FIELD(port, link_layer), ANSWER_FIELD(port, active_mtu);
	ANSWER_FIELD(port, gid_tbl_len), ANSWER_FIELD(port, max_msg_sz);
	answer_status("query port 2", ibv_query_port(rig.context, 2, &port));
	if (answer_status("query GID 0", ibv_query_gid(rig.context, 1, 0, &gid)))
		ANSWER_FIELD(gid, global.subnet_prefix), ANSWER_FIELD(gid, global.interface_id);
	answer_status("query vport 1", mlx5dv_query_port(rig.context, 1, &vport));
	ANSWER_FIELD(vport, flags);
	answer_status("query vport 2", mlx5dv_query_port(rig.context, 2, &vport));
	answer_status("read the clock", ibv_query_rt_values_ex(rig.context, &clock));
	answer_pointer("BlueFlame UAR",
		       mlx5dv_devx_alloc_uar(rig.context, MLX5DV_UAR_ALLOC_TYPE_BF));
	answer_status("close", ibv_close_device(rig.context));
}

static void ask_raw(const char *question, uint16_t object, uint16_t method, uint32_t driver,
		    const struct ib_uverbs_attr *attributes, uint16_t count)
{
	size_t size = count * sizeof(*attributes);
	struct ib_uverbs_ioctl_hdr *header = calloc(1, sizeof(*header) + size);

	CHECK(header);
	header->length = sizeof(*header) + size;
	header->object_id = object;
	header->method_id = method;
	header->num_attrs = count;
	header->driver_id = driver;
	memcpy(header->attrs, attributes, size);
	answer_status(question, ioctl(rig.context->cmd_fd, RDMA_VERBS_IOCTL, header));
	free(header);
}

/* What rdma-core never sends, but goes by when it chooses between old and new methods. */
void ask_ioctl(void)
{
	const uint16_t pd = UVERBS_OBJECT_PD, destroy = UVERBS_METHOD_PD_DESTROY;
	const uint32_t mlx5 = RDMA_DRIVER_MLX5;
	struct ibv_pd *spare = ibv_alloc_pd(rig.context);
	struct ib_uverbs_attr two[2] = { { .data = NO_HANDLE }, { .attr_id = 0x77 } };

	CHECK(spare);
	ask_raw("unknown object", 0x77, 0, mlx5, two, 0);
	ask_raw("unknown method", pd, 0x77, mlx5, two, 0);
	ask_raw("missing attribute", pd, destroy, mlx5, two, 0);
	ask_raw("unknown handle", pd, destroy, mlx5, two, 1);
	two[0].data = rig.mr->handle;
	ask_raw("handle of another type", pd, destroy, mlx5, two, 1);
	two[0].data = spare->handle;
	ask_raw("another driver", pd, destroy, RDMA_DRIVER_MLX4, two, 1);
	two[1].flags = UVERBS_ATTR_F_MANDATORY;
	ask_raw("unknown mandatory attribute", pd, destroy, mlx5, two, 2);
	two[1] = two[0];
	ask_raw("attribute twice", pd, destroy, mlx5, two, 2);
	two[1] = (struct ib_uverbs_attr){ .attr_id = 0x77 };
	ask_raw("unknown optional attribute", pd, destroy, mlx5, two, 2);
	ask_raw("destroyed handle", pd, destroy, mlx5, two, 1);
}

static void ask_range(const char *what, void *start, size_t bytes, unsigned int access)
{
	struct mlx5dv_devx_umem *umem;
	struct ibv_mr *mr;
	char question[96];

	snprintf(question, sizeof(question), "MR, %s", what);
	mr = answer_pointer(question, (ibv_reg_mr)(rig.pd, start, bytes, (int)access));
	CHECK(!mr || !ibv_dereg_mr(mr));
	snprintf(question, sizeof(question), "umem, %s", what);
	umem = answer_pointer(question, mlx5dv_devx_umem_reg(rig.context, start, bytes, access));
	CHECK(!umem || !mlx5dv_devx_umem_dereg(umem));
}

void ask_memory(void)
{
	uint8_t *pages = map_pages(4 * PAGE);
	int file = open("/proc/self/exe", O_RDONLY);
	struct ibv_mr *mr, *relaxed;

	ask_range("writable", pages, PAGE, WRITE);
	ask_range("one odd byte", pages + 1, 1, WRITE);
	ask_range("empty", pages, 0, WRITE);
	ask_range("wrapping", pages, SIZE_MAX, WRITE);
	ask_range("at 0", NULL, PAGE, WRITE);
	ask_range("remote", pages, PAGE, WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
	ask_range("remote write alone", pages, PAGE, IBV_ACCESS_REMOTE_WRITE);
	ask_range("relaxed", pages, PAGE, WRITE | IBV_ACCESS_RELAXED_ORDERING);
	ask_range("unknown access", pages, PAGE, 1 << 19);
	ask_range("on demand", pages, PAGE, IBV_ACCESS_ON_DEMAND);
	CHECK(!mprotect(pages + PAGE, PAGE, PROT_READ) &&
	      !mprotect(pages + 3 * PAGE, PAGE, PROT_NONE));
	ask_range("reading a read-only page", pages + PAGE, PAGE, 0);
	ask_range("writing a read-only page", pages + PAGE, PAGE, WRITE);
	ask_range("reading a forbidden page", pages + 3 * PAGE, PAGE, 0);
	ask_range("reading a shared file", mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0), PAGE,
		  0);
	ask_range("reading a private file", mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 0), PAGE,
		  0);
	CHECK(!munmap(pages + PAGE, PAGE));
	ask_range("with a hole", pages, 3 * PAGE, 0);
	mr = answer_pointer("MR at another address",
			    ibv_reg_mr_iova(rig.pd, pages, PAGE, 0, WRITE));
	answer("lkey is rkey", "%d", mr && mr->lkey == mr->rkey);
	answer_pointer("MR at another offset", ibv_reg_mr_iova(rig.pd, pages, PAGE, 1, WRITE));
	relaxed = answer_pointer(
		"relaxed MR at another address",
		ibv_reg_mr_iova2(rig.pd, pages, PAGE, 0, IBV_ACCESS_RELAXED_ORDERING));
	CHECK(!relaxed || !ibv_dereg_mr(relaxed));
	answer_status("free a PD with MRs", ibv_dealloc_pd(rig.pd));
	answer_status("deregister", mr ? ibv_dereg_mr(mr) : 0);
	answer_status("deregister the last", ibv_dereg_mr(rig.mr));
	answer_status("free the PD", ibv_dealloc_pd(rig.pd));
}

static struct ibv_cq *ask_cq(const char *question, uint32_t entries, uint32_t vector,
			     uint16_t entry_bytes, struct ibv_comp_channel *channel)
{
	struct ibv_cq_init_attr_ex verbs = { .cqe = entries,
					     .channel = channel,
					     .comp_vector = vector };
	struct mlx5dv_cq_init_attr direct = { .comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
					      .cqe_size = entry_bytes };

	return answer_pointer(question, mlx5dv_create_cq(rig.context, &verbs, &direct));
}

static struct ibv_qp *ask_qp(const char *question, struct ibv_cq *cq, uint32_t requests,
			     uint32_t sges)
{
	struct ibv_qp_init_attr_ex verbs = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = requests, .max_send_sge = sges },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = rig.pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ,
	};
	struct mlx5dv_qp_init_attr direct = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
					      .send_ops_flags = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE };

	return answer_pointer(question, mlx5dv_create_qp(rig.context, &verbs, &direct));
}

static void ask_step(const char *question, struct ibv_qp *qp, uint16_t opcode, uint32_t qpn)
{
	uint8_t in[MLXK_SIZE(rst2init_qp_in)] = { 0 }, out[MLXK_SIZE(rst2init_qp_out)] = { 0 };
	uint8_t *qpc = MLXK_ADDR(rst2init_qp_in, &in[0], qpc);
	uint8_t *path = MLXK_ADDR(qpc, qpc, primary_address_path);

	MLXK_SET(cmd_in, in, opcode, opcode);
	MLXK_SET(rst2init_qp_in, in, qpn, qpn);
	MLXK_SET(ads, path, vhca_port_num, 1);
	MLXK_SET(ads, path, fl, 1);
	MLXK_SET(qpc, qpc, rwe, 1);
	MLXK_SET(qpc, qpc, mtu, IBV_MTU_1024);
	MLXK_SET(qpc, qpc, log_msg_max, 20);
	MLXK_SET(qpc, qpc, remote_qpn, qpn);
	answer_status(question, mlx5dv_devx_qp_modify(qp, in, sizeof(in), out, sizeof(out)));
}

static void ask_completion(struct ibv_qp *qp, struct ibv_comp_channel *channel)
{
	struct ibv_qp_ex *sender = ibv_qp_to_qp_ex(qp);
	struct ibv_wc completion = { 0 };
	struct ibv_cq *cq;
	void *user;

	CHECK(!fcntl(channel->fd, F_SETFL, O_NONBLOCK) && !ibv_req_notify_cq(qp->send_cq, 0));
	answer_status("no CQ event yet", ibv_get_cq_event(channel, &cq, &user));
	ibv_wr_start(sender);
	sender->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(sender, 0, 0);
	ibv_wr_set_sge_list(sender, 0, NULL);
	CHECK(!ibv_wr_complete(sender) && is_readable(channel->fd, PATIENCE_MS));
	if (answer_status("CQ event", ibv_get_cq_event(channel, &cq, &user)))
		ibv_ack_cq_events(cq, 1);
	answer("completions", "%d", ibv_poll_cq(qp->send_cq, 1, &completion));
	ANSWER_FIELD(completion, status);
}

void ask_queues(void)
{
	struct ibv_comp_channel *channel =
		answer_pointer("channel", ibv_create_comp_channel(rig.context));
	struct ibv_cq *cq = ask_cq("CQ", 100, 0, 64, channel);
	struct mlx5dv_qp ring = { 0 };
	struct ibv_qp *qp;

	CHECK(channel && cq);
	answer("CQ entries", "%d", cq->cqe);
	ask_cq("CQ of long entries", 1, 0, 128, NULL);
	ask_cq("CQ too large", 1 << 22, 0, 64, NULL);
	ask_cq("CQ on the last vector", 1, rig.context->num_comp_vectors - 1, 64, NULL);
	ask_cq("CQ past the last vector", 1, rig.context->num_comp_vectors, 64, NULL);
	ask_qp("QP too long", cq, 1 << 15, 1);
	ask_qp("QP too wide", cq, 1, 100);
	CHECK((qp = ask_qp("QP", cq, 16, 4)));
	CHECK(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .qp = { qp, &ring } }, MLX5DV_OBJ_QP));
	ANSWER_FIELD(ring, sq.wqe_cnt), ANSWER_FIELD(ring, bf.size);
	ask_step("modify another QP", qp, MLXK_CMD_RST2INIT_QP, qp->qp_num + 1);
	ask_step("modify with a query", qp, MLXK_CMD_QUERY_QP, qp->qp_num);
	ask_step("skip a state", qp, MLXK_CMD_RTR2RTS_QP, qp->qp_num);
	ask_step("to INIT", qp, MLXK_CMD_RST2INIT_QP, qp->qp_num);
	ask_step("to RTR", qp, MLXK_CMD_INIT2RTR_QP, qp->qp_num);
	ask_step("to RTS", qp, MLXK_CMD_RTR2RTS_QP, qp->qp_num);
	ask_completion(qp, channel);
	answer_status("destroy a CQ in use", ibv_destroy_cq(cq));
	answer_status("destroy a channel in use", ibv_destroy_comp_channel(channel));
	answer_status("destroy the QP", ibv_destroy_qp(qp));
	answer_status("destroy the CQ", ibv_destroy_cq(cq));
	answer_status("destroy the channel", ibv_destroy_comp_channel(channel));
}

static struct mlx5dv_pp *take_rate(uint32_t kbps, uint32_t flags)
{
	uint8_t context[MLXK_SIZE(set_pp_rate_limit_context)] = { 0 };

	MLXK_SET(set_pp_rate_limit_context, context, rate_limit, kbps);
	return mlx5dv_pp_alloc(rig.context, sizeof(context), context, flags);
}

static struct mlx5dv_pp *ask_rate(const char *question, uint32_t kbps, uint32_t flags)
{
	struct mlx5dv_pp *rate = take_rate(kbps, flags);

	if (rate)
		answer(question, "index %u", rate->index);
	else
		answer_status(question, -1);
	return rate;
}

static void ask_limited_sq(const char *question, uint16_t index)
{
	struct object *sq = sq_command(create(cq_command(3, MLXK_CQE_SIZE_64)), 3);

	MLXK_SET(sqc, sq->context, packet_pacing_rate_limit_index, index);
	answer(question, "status %#x", try_create(sq));
}

void ask_rates(void)
{
	const uint32_t own = MLX5DV_PP_ALLOC_FLAGS_DEDICATED_INDEX;
	struct mlx5dv_pp *first = ask_rate("rate limit", 1000, 0);
	struct mlx5dv_pp *second = ask_rate("the same again", 1000, 0);
	struct mlx5dv_pp *dedicated = ask_rate("the same, dedicated", 1000, own);
	unsigned int count = 0;
	uint16_t index;

	CHECK(first && second && dedicated);
	ask_rate("no rate", 0, 0);
	ask_rate("above the link's speed", UINT32_MAX, 0);
	ask_rate("unknown flags", 1000, own << 1);
	answer_pointer("long context", mlx5dv_pp_alloc(rig.context, PAGE, rig.memory, 0));
	index = first->index;
	mlx5dv_pp_free(first);
	ask_limited_sq("SQ with a rate that is still shared", index);
	ask_limited_sq("SQ with its dedicated rate", dedicated->index);
	rig_open_device();
	first = ask_rate("the same in another context", 1000, 0);
	ask_limited_sq("SQ with another context's rate", index);
	ask_limited_sq("SQ with another context's dedicated rate", dedicated->index);
	CHECK(first);
	mlx5dv_pp_free(first);
	mlx5dv_pp_free(second);
	ask_limited_sq("SQ with a rate that is freed", index);
	while (take_rate(2000 + count, 0))
		count++;
	answer_status("full table", -1);
	answer("rates until then", "%u", count);
}
