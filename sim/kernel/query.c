/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs queries of the device, its port and its GID, answered from the model's properties. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/prm/wqe.h"
#include "sim/device/caps.h"
#include "sim/device/rdma/adapter.h"
#include "sim/kernel/flow.h"
#include "sim/kernel/netdev.h"
#include "sim/kernel/switchdev.h"
#include "sim/kernel/sysfs.h"
#include "sim/kernel/uverbs.h"
#include "sim/kernel/verbs_device.h"
#include "sim/layout/layout.h"

#define RAW_PACKET_QPS (1 << IB_UVERBS_QPT_RAW_PACKET)

/* Values of the InfiniBand specification that the kernel's user headers do not name. */
enum {
	LINK_LAYER_INFINIBAND = 1,
	LINK_LAYER_ETHERNET = 2,
	MTU_256 = 1,
	MTU_4096 = 5,
	WIDTH_1X = 1,
	WIDTH_4X = 2,
	SPEED_QDR = 4,
	SPEED_EDR = 32,
	SPEED_HDR = 64,
	ROCE_HEADERS = 96,
};

/* A method that the headers of older kernels lack. */
enum {
	METHOD_QUERY_PORT_SPEED = UVERBS_METHOD_QUERY_GID_ENTRY + 1,
	ATTR_SPEED_PORT_NUM = 0,
	ATTR_SPEED_RESP = 1,
	SPEED_UNIT_MBPS = 100,
};

struct ib_uverbs_query_device_resp sim_describe_device(unsigned int port)
{
	/* A subfunction has its parent's PCI id. */
	const struct sim_model *model = sim_run()->ports[port].function == SIM_SF ?
						&sim_run()->model :
						sim_port_model(port);
	struct ib_uverbs_query_device_resp device = {
		.fw_ver = (uint64_t)model->firmware[0] << 32 | (uint64_t)model->firmware[1] << 16 |
			  model->firmware[2],
		.max_mr_size = UINT64_MAX,
		.page_size_cap = ~(uint64_t)0xfff,
		.vendor_id = 0x02c9,
		.vendor_part_id = sim_model_device_id(model),
		.max_qp = 1 << 18,
		.max_qp_wr = 1U << model->log_max_wq_sz,
		.device_cap_flags =
			IB_UVERBS_DEVICE_PORT_ACTIVE_EVENT | IB_UVERBS_DEVICE_SYS_IMAGE_GUID,
		.max_sge = 30,
		.max_sge_rd = 30,
		.max_cq = 1 << 23,
		.max_cqe = (1U << model->log_max_cq_sz) - 1,
		.max_mr = 1 << 23,
		.max_pd = 1 << 23,
		.max_qp_rd_atom = 16,
		.max_res_rd_atom = 16 << 18,
		.max_qp_init_rd_atom = 16,
		.max_pkeys = 1,
		.local_ca_ack_delay = 16,
		.phys_port_cnt = MIN(sim_verbs_port_count(port), UINT8_MAX),
	};

	if (!sim_is_mlx4()) {
		device.device_cap_flags |=
			IB_UVERBS_DEVICE_RAW_IP_CSUM | IB_UVERBS_DEVICE_MANAGED_FLOW_STEERING;
		device.max_ah = INT32_MAX;
		device.max_srq = 1 << SIM_LOG_MAX_SRQS;
		device.max_srq_wr = device.max_qp_wr - 1;
		device.max_srq_sge = model->max_wqe_sz_rq / MLXK_SEG_BYTES - 1;
	}
	sim_sysfs_guid(port, (uint8_t *)&device.node_guid);
	sim_sysfs_guid(0, (uint8_t *)&device.sys_image_guid);
	return device;
}

static int query_device(struct sim_call *call)
{
	struct ib_uverbs_query_device_resp device = sim_describe_device(call->context->port);

	sim_write(call, UVERBS_ATTR_CORE_OUT, &device, sizeof(device));
	return 0;
}

static uint32_t fitting(const struct sim_call *call, uint16_t id, size_t size)
{
	return sim_size(call, id) < size ? sim_size(call, id) : size;
}

static void describe_offloads(const struct sim_model *model, struct mlx5_ib_query_device_resp *caps)
{
	caps->rss_caps.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ;
	caps->rss_caps.rx_hash_fields_mask = (MLX5_RX_HASH_DST_PORT_UDP << 1) - 1;
	caps->mlx5_ib_support_multi_pkt_send_wqes =
		model->empw ? MLX5_IB_ALLOW_MPW | MLX5_IB_SUPPORT_EMPW : 0;
	if (model->log_max_lso)
		caps->tso_caps =
			(struct mlx5_ib_tso_caps){ 1U << model->log_max_lso, RAW_PACKET_QPS };
	if (model->cqe_compression) {
		caps->cqe_comp_caps.max_num = SIM_MAX_COMPRESSED_RUN;
		caps->cqe_comp_caps.supported_format =
			MLX5_IB_CQE_RES_FORMAT_HASH | MLX5_IB_CQE_RES_FORMAT_CSUM |
			(model->mini_cqe_stride_index ? MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX : 0);
	}
	if (model->cqe_compression_128)
		caps->flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_COMP |
			       MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	if (model->swp)
		caps->sw_parsing_caps = (struct mlx5_ib_sw_parsing_caps){
			MLX5_IB_SW_PARSING | MLX5_IB_SW_PARSING_CSUM | MLX5_IB_SW_PARSING_LSO,
			RAW_PACKET_QPS
		};
	if (model->striding_rq)
		caps->striding_rq_caps = (struct mlx5_ib_striding_rq_caps){
			.min_single_stride_log_num_of_bytes = 6,
			.max_single_stride_log_num_of_bytes = 13,
			.min_single_wqe_log_num_of_strides = model->short_stride_counts ? 3 : 9,
			.max_single_wqe_log_num_of_strides = 16,
			.supported_qpts = RAW_PACKET_QPS,
		};
	if (model->tunnels) {
		caps->rss_caps.rx_hash_fields_mask |= MLX5_RX_HASH_INNER;
		caps->tunnel_offloads_caps = MLX5_IB_TUNNELED_OFFLOADS_VXLAN |
					     MLX5_IB_TUNNELED_OFFLOADS_GRE |
					     (model->geneve ? MLX5_IB_TUNNELED_OFFLOADS_GENEVE : 0);
		if (model->mpls)
			caps->tunnel_offloads_caps |= MLX5_IB_TUNNELED_OFFLOADS_MPLS_GRE |
						      MLX5_IB_TUNNELED_OFFLOADS_MPLS_UDP;
	}
}

static int query_device_ex(struct sim_call *call)
{
	const struct sim_model *model = &sim_run()->model;
	struct mlx5_ib_query_device_resp caps = {
		.response_length = fitting(call, UVERBS_ATTR_UHW_OUT, sizeof(caps)),
	};
	struct ib_uverbs_ex_query_device_resp device = {
		.base = sim_describe_device(call->context->port),
		.response_length = fitting(call, UVERBS_ATTR_CORE_OUT, sizeof(device)),
		.timestamp_mask = INT64_MAX,
		.hca_core_clock = model->frequency_khz,
		.rss_caps = { .supported_qpts = RAW_PACKET_QPS,
			      .max_rwq_indirection_tables = 1 << 16,
			      .max_rwq_indirection_table_size = 1U << model->log_max_rqt_size },
		.max_wq_type_rq = 1 << 23,
		.raw_packet_caps =
			IB_UVERBS_RAW_PACKET_CAP_CVLAN_STRIPPING | IB_UVERBS_RAW_PACKET_CAP_IP_CSUM,
	};

	device.device_cap_flags_ex = device.base.device_cap_flags;
	if (model->scatter_fcs) {
		device.device_cap_flags_ex |= IB_UVERBS_DEVICE_RAW_SCATTER_FCS;
		device.raw_packet_caps |= IB_UVERBS_RAW_PACKET_CAP_SCATTER_FCS;
	}
	describe_offloads(model, &caps);
	sim_write(call, UVERBS_ATTR_CORE_OUT, &device, sizeof(device));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &caps, sizeof(caps));
	return 0;
}

/* In switchdev mode the ports are only for raw packets (Linux: hw/mlx5/main.c, raw_eth_profile). */
static unsigned int gid_table_size(const struct sim_call *call)
{
	return sim_manages_switch(call) ? 0 : SIM_GID_TABLE_SIZE;
}

static int check_port(const struct sim_call *call, uint16_t id)
{
	unsigned int count = sim_verbs_port_count(call->context->port);

	if (sim_number(call, id) >= 1 && sim_number(call, id) <= count)
		return 0;
	if (count == 1)
		return sim_refuse(call, EINVAL, "the only port is 1");
	return sim_refuse(call, EINVAL, "the ports are 1 to %u", count);
}

static int query_port(struct sim_call *call)
{
	unsigned int port = call->context->port;
	uint32_t mbps = sim_run()->model.speed_mbps;
	bool up = sim_verbs_port_is_active(port, sim_number(call, UVERBS_ATTR_QUERY_PORT_PORT_NUM));
	struct ib_uverbs_query_port_resp response = {
		.max_msg_sz = 1 << 30,
		.gid_tbl_len = gid_table_size(call),
		.pkey_tbl_len = 1,
		.state = up ? SIM_PORT_ACTIVE : SIM_PORT_DOWN,
		.phys_state = up ? SIM_PHYSICAL_LINK_UP : SIM_PHYSICAL_DISABLED,
		.max_mtu = MTU_4096,
		.active_mtu = MTU_256,
		.active_width = mbps < 100000 ? WIDTH_1X : WIDTH_4X,
		.active_speed = mbps > 100000 ? SPEED_HDR : SPEED_EDR,
		.link_layer = sim_model_is_ethernet(&sim_run()->model) ? LINK_LAYER_ETHERNET :
									 LINK_LAYER_INFINIBAND,
	};
	int err = check_port(call, UVERBS_ATTR_QUERY_PORT_PORT_NUM);

	if (mbps == 40000) {
		response.active_width = WIDTH_4X;
		response.active_speed = SPEED_QDR;
	}
	while (response.active_mtu < MTU_4096 &&
	       (256U << response.active_mtu) + ROCE_HEADERS <= sim_netdev(port)->mtu)
		response.active_mtu++;
	if (!err)
		sim_write(call, UVERBS_ATTR_QUERY_PORT_RESP, &response, sizeof(response));
	return err;
}

static int query_port_speed(struct sim_call *call)
{
	uint64_t speed = sim_run()->model.speed_mbps / SPEED_UNIT_MBPS;
	int err = sim_is_mlx4() ? -EOPNOTSUPP : check_port(call, ATTR_SPEED_PORT_NUM);

	if (!err)
		sim_write(call, ATTR_SPEED_RESP, &speed, sizeof(speed));
	return err;
}

static void write_gid(const struct sim_call *call, uint16_t id)
{
	struct ib_uverbs_gid_entry entry = {
		.port_num = 1,
		.gid_type = IB_UVERBS_GID_TYPE_ROCE_V1,
		.netdev_ifindex = sim_netdev(call->context->port)->ifindex,
	};

	sim_adapter_gid(call->context->adapter, (uint8_t *)entry.gid);
	sim_write(call, id, &entry, sizeof(entry));
}

static int query_gid_entry(struct sim_call *call)
{
	int err = check_port(call, UVERBS_ATTR_QUERY_GID_ENTRY_PORT);

	if (err)
		return err;
	if (sim_number(call, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX) >= gid_table_size(call))
		return sim_refuse(call, EINVAL, "the index is past the table's end");
	if (sim_number(call, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX))
		return -ENODATA;
	write_gid(call, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY);
	return 0;
}

static int query_gid_table(struct sim_call *call)
{
	uint64_t count = 1;

	write_gid(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES);
	sim_write(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, &count, sizeof(count));
	return 0;
}

/* Linux: hw/mlx5/std_types.c, fill_switchdev_info */
static int describe_vport(const struct sim_context *context, unsigned int number,
			  struct mlx5_ib_uapi_query_port *info)
{
	struct sim_vport_info vport;
	int err = sim_vport_of(context, number, &vport);

	if (err)
		return err;
	*info = (struct mlx5_ib_uapi_query_port){
		.flags = MLX5_IB_UAPI_QUERY_PORT_VPORT | MLX5_IB_UAPI_QUERY_PORT_ESW_OWNER_VHCA_ID,
		.vport = vport.number,
		.vport_vhca_id = vport.vhca_id,
		.esw_owner_vhca_id = vport.owner_vhca_id,
		.vport_steering_icm_rx = sim_vport_icm_address(vport.object, true),
		.vport_steering_icm_tx = sim_vport_icm_address(vport.object, false),
		.reg_c0 = { vport.metadata, vport.metadata ? SIM_METADATA_MASK : 0 },
	};
	if (vport.number != SIM_VPORT_UPLINK)
		info->flags |= MLX5_IB_UAPI_QUERY_PORT_VPORT_VHCA_ID;
	if (info->vport_steering_icm_rx)
		info->flags |= MLX5_IB_UAPI_QUERY_PORT_VPORT_STEERING_ICM_RX |
			       MLX5_IB_UAPI_QUERY_PORT_VPORT_STEERING_ICM_TX;
	if (vport.metadata)
		info->flags |= MLX5_IB_UAPI_QUERY_PORT_VPORT_REG_C0;
	return 0;
}

static int query_vport(struct sim_call *call)
{
	struct mlx5_ib_uapi_query_port info = { 0 };
	int err = check_port(call, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);

	if (!err && sim_manages_switch(call))
		err = describe_vport(call->context,
				     sim_number(call, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM), &info);
	if (!err)
		sim_write(call, MLX5_IB_ATTR_QUERY_PORT, &info, sizeof(info));
	return err;
}

/* clang-format off */
const struct sim_write_command sim_query_commands[] = {
	{ "QUERY_DEVICE", IB_USER_VERBS_CMD_QUERY_DEVICE, query_device,
	  sizeof(struct ib_uverbs_query_device), sizeof(struct ib_uverbs_query_device_resp) },
	{ "QUERY_DEVICE_EX", IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE,
	  query_device_ex, sizeof(struct ib_uverbs_ex_query_device),
	  offsetof(struct ib_uverbs_ex_query_device_resp, odp_caps) },
	{ 0 },
};

const struct sim_method sim_query_methods[] = {
	{ "QUERY_PORT", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, query_port,
	  { SIM_NUMBER(UVERBS_ATTR_QUERY_PORT_PORT_NUM, uint64_t),
	    SIM_OUT(UVERBS_ATTR_QUERY_PORT_RESP, sizeof(struct ib_uverbs_query_port_resp)) } },
	{ "QUERY_PORT_SPEED", UVERBS_OBJECT_DEVICE, METHOD_QUERY_PORT_SPEED, query_port_speed,
	  { SIM_NUMBER(ATTR_SPEED_PORT_NUM, uint64_t), SIM_OUT(ATTR_SPEED_RESP, 8) } },
	{ "QUERY_GID_ENTRY", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY, query_gid_entry,
	  { SIM_NUMBER(UVERBS_ATTR_QUERY_GID_ENTRY_PORT, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX, uint64_t),
	    SIM_FLAGS(UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS),
	    SIM_OUT(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, sizeof(struct ib_uverbs_gid_entry)) } },
	{ "QUERY_GID_TABLE", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE, query_gid_table,
	  { SIM_NUMBER(UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, uint64_t),
	    SIM_FLAGS(UVERBS_ATTR_QUERY_GID_TABLE_FLAGS, .optional = true),
	    SIM_OUT(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, sizeof(struct ib_uverbs_gid_entry)),
	    SIM_OUT(UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, 8) } },
	{ "MLX5_QUERY_PORT", UVERBS_OBJECT_DEVICE, MLX5_IB_METHOD_QUERY_PORT, query_vport,
	  { SIM_NUMBER(MLX5_IB_ATTR_QUERY_PORT_PORT_NUM, uint32_t),
	    SIM_OUT(MLX5_IB_ATTR_QUERY_PORT, 8) } },
	{ 0 },
};
/* clang-format on */
