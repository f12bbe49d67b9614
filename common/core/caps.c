/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads an adapter's pages of capabilities. */

#include "common/core/caps.h"

#include <errno.h>

#include <rte_common.h>

#include "common/core/device.h"

#define GENERAL(field) MLXK_GET(cmd_hca_cap, general, field)
#define ETHERNET(field) MLXK_GET(per_protocol_networking_offload_caps, page, field)

#define VPORT_ECPF 0xfffe
/* steering_format_version: from ConnectX-6 Dx on, ICMP and VXLAN-GPE need no flex parser. */
#define FORMAT_CONNECTX_6DX 1
#define BULK_OF_512 4

int mlxk_dev_query_cap_page(struct mlxk_device *dev, enum mlxk_cap_page which, void *page)
{
	MLXK_COMMAND_IN(in, query_hca_cap, QUERY_HCA_CAP);
	uint8_t out[MLXK_SIZE(query_hca_cap_out)];
	int err;

	MLXK_SET(cmd_in, in, op_mod, which << 1 | MLXK_CAP_CURRENT);
	err = mlxk_devx_command(dev, in, sizeof(in), out, sizeof(out));
	if (!err)
		memcpy(page, MLXK_ADDR(query_hca_cap_out, out, capability), MLXK_CAP_PAGE_BYTES);
	return err;
}

static int query_min_inline(struct mlxk_device *dev, enum mlxk_inline_cap cap,
			    enum mlxk_inline_mode *mode)
{
	MLXK_COMMAND_IN(in, query_nic_vport_context, QUERY_NIC_VPORT_CONTEXT);
	uint8_t out[MLXK_SIZE(query_nic_vport_context_out)];
	const void *vport = MLXK_ADDR(query_nic_vport_context_out, out, nic_vport_context);
	int err;

	if (cap != MLXK_INLINE_CAP_ASK_VPORT) {
		*mode = cap == MLXK_INLINE_CAP_NOT_REQUIRED ? MLXK_INLINE_NONE : MLXK_INLINE_L2;
		return 0;
	}
	err = mlxk_devx_command(dev, in, sizeof(in), out, sizeof(out));
	if (!err)
		*mode = MLXK_GET(nic_vport_context, vport, min_wqe_inline_mode);
	return err;
}

/* Without packet_pacing_uid, Linux gives a program no entry of the rate table (hw/mlx5/qos.c). */
static int query_rates(struct mlxk_device *dev, struct mlxk_dev_eth_caps *eth)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_QOS, page);

	if (err || !MLXK_GET(qos_cap, page, packet_pacing) ||
	    !MLXK_GET(qos_cap, page, packet_pacing_uid))
		return err;
	eth->min_rate_kbps = MLXK_GET(qos_cap, page, packet_pacing_min_rate);
	eth->max_rate_kbps = MLXK_GET(qos_cap, page, packet_pacing_max_rate);
	return 0;
}

static int query_ethernet(struct mlxk_device *dev, const void *general,
			  struct mlxk_dev_eth_caps *eth)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_ETHERNET, page);

	if (err)
		return err;
	*eth = (struct mlxk_dev_eth_caps){
		.supported = true,
		.checksum = ETHERNET(csum_cap),
		.vlan_strip = ETHERNET(vlan_cap),
		.vlan_insert = ETHERNET(wqe_vlan_insert),
		.keep_fcs = ETHERNET(scatter_fcs),
		.decap_loses_fcs = GENERAL(scatter_fcs_w_decap_disable),
		.empw = ETHERNET(enhanced_multi_pkt_send_wqe),
		.software_parser = ETHERNET(swp),
		.software_parser_checksum = ETHERNET(swp_csum),
		.software_parser_tso = ETHERNET(swp_lso),
		.software_parser_partial = ETHERNET(swp_csum_l4_partial),
		.vxlan = ETHERNET(tunnel_stateless_vxlan),
		.gre = ETHERNET(tunnel_stateless_gre),
		.geneve_rx = ETHERNET(tunnel_stateless_geneve_rx),
		.geneve_tx = ETHERNET(tunnel_stateless_geneve_tx),
		.ip_in_ip = ETHERNET(tunnel_stateless_ip_over_ip) ||
			    ETHERNET(tunnel_stateless_ip_over_ip_rx),
		.inline_by_vport = ETHERNET(wqe_inline_mode) == MLXK_INLINE_CAP_ASK_VPORT,
		.lro = ETHERNET(lro_cap),
		.lro_counts_from_l4 = ETHERNET(lro_max_msg_sz_mode) == MLXK_LRO_SIZE_FROM_L4,
		.lro_timeout_us = mlxk_bits_get(MLXK_ADDR(per_protocol_networking_offload_caps,
							  page, lro_timer_supported_periods),
						0, 32),
		.log_max_tso = ETHERNET(max_lso_cap),
		.log_max_rqt_size = RTE_MIN(ETHERNET(rss_ind_tbl_cap), GENERAL(log_max_rqt_size)),
	};
	err = GENERAL(qos) ? query_rates(dev, eth) : 0;
	return err ? err : query_min_inline(dev, ETHERNET(wqe_inline_mode), &eth->min_inline);
}

static int query_flow(struct mlxk_device *dev, const void *general, struct mlxk_dev_flow_caps *flow)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	const void *rx = MLXK_ADDR(flow_table_nic_cap, page, flow_table_properties_nic_receive);
	const void *fields = MLXK_ADDR(flow_table_prop_layout, rx, ft_field_support);
	const void *tx = MLXK_ADDR(flow_table_nic_cap, page, flow_table_properties_nic_transmit);
	const void *fields2 = MLXK_ADDR(flow_table_nic_cap, page, ft_field_support_2_nic_receive);
	const bool native = GENERAL(steering_format_version) >= FORMAT_CONNECTX_6DX;
	const uint32_t flex = GENERAL(flex_parser_protocols);
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_FLOW_TABLE, page);

	if (err || !MLXK_GET(flow_table_prop_layout, rx, ft_support))
		return err;
	*flow = (struct mlxk_dev_flow_caps){
		.counters = MLXK_GET(flow_table_prop_layout, rx, flow_counter),
		.counter_bulks = GENERAL(flow_counter_bulk_alloc) & BULK_OF_512,
		.egress = MLXK_GET(flow_table_prop_layout, tx, ft_support),
		.software_steering = MLXK_GET(flow_table_prop_layout, rx, sw_owner) ||
				     MLXK_GET(flow_table_prop_layout, rx, sw_owner_v2),
		.vlan_both_ways = native,
		.outer_ip_version = MLXK_GET(flow_table_fields_supported, fields, outer_ip_version),
		.inner_ip_version = MLXK_GET(flow_table_fields_supported, fields, inner_ip_version),
		.parses_icmp = native || flex & MLXK_PARSES_ICMP,
		.parses_icmp6 = native || flex & MLXK_PARSES_ICMPV6,
		.parses_gtp = flex & MLXK_PARSES_GTPU,
		.parses_vxlan_gpe = native || flex & MLXK_PARSES_VXLAN_GPE,
		.parses_mpls_over_gre = flex & MLXK_PARSES_MPLS_OVER_GRE,
		.parses_mpls_over_udp = flex & MLXK_PARSES_MPLS_OVER_UDP,
		.parses_esp = MLXK_GET(flow_table_fields_supported, fields, outer_esp_spi),
		.tunnel_header = native &&
				 MLXK_GET(ft_fields_support_2, fields2, tunnel_header_0_1) &&
				 MLXK_GET(ft_fields_support_2, fields2, tunnel_header_2_3),
		.max_encap_bytes = MLXK_GET(flow_table_nic_cap, page, max_encap_header_size),
		.max_level = MLXK_GET(flow_table_prop_layout, rx, max_ft_level),
		.log_max_table_size = MLXK_GET(flow_table_prop_layout, rx, log_max_ft_size),
	};
	return 0;
}

/* Firmware tables keep to the limits of both the FDB and the NIC. */
static int query_eswitch(struct mlxk_device *dev, struct mlxk_dev_flow_caps *flow)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	const void *fdb =
		MLXK_ADDR(flow_table_eswitch_cap, page, flow_table_properties_nic_esw_fdb);
	struct mlxk_glue_vport first;
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_ESWITCH_FLOW_TABLE, page);

	if (err || !MLXK_GET(flow_table_prop_layout, fdb, ft_support))
		return err;
	flow->max_level =
		RTE_MIN(flow->max_level, MLXK_GET(flow_table_prop_layout, fdb, max_ft_level));
	flow->log_max_table_size = RTE_MIN(flow->log_max_table_size,
					   MLXK_GET(flow_table_prop_layout, fdb, log_max_ft_size));
	err = mlxk_dev_query_cap_page(dev, MLXK_CAP_ESWITCH, page);
	if (err)
		return err;
	flow->merged_eswitch = MLXK_GET(e_switch_cap, page, merged_eswitch);
	flow->max_fdb_encap_bytes = MLXK_GET(e_switch_cap, page, max_encap_header_size);
	if (MLXK_GET(esw_cap, page, esw_manager_vport_number_valid))
		flow->manager = MLXK_GET(esw_cap, page, esw_manager_vport_number);
	/* Older firmware does not say. Only a BlueField's first verbs port is vport 0. */
	else if (!dev->glue->mlx5->describe_vport(dev->context, 1, &first) && !first.number)
		flow->manager = VPORT_ECPF;
	return 0;
}

int mlxk_dev_query_caps(struct mlxk_device *dev, struct mlxk_dev_caps *caps)
{
	uint8_t general[MLXK_CAP_PAGE_BYTES];
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_GENERAL, general);

	if (err)
		return err;
	*caps = (struct mlxk_dev_caps){
		.log_max_cq_size = GENERAL(log_max_cq_sz),
		.log_max_wq_size = GENERAL(log_max_wq_sz),
		.log_max_rqs = GENERAL(log_max_rq),
		.log_max_sqs = GENERAL(log_max_sq),
		.log_max_klms = GENERAL(log_max_klm_list_size),
		.max_send_wqe_bytes = GENERAL(max_wqe_sz_sq),
		.max_receive_wqe_bytes = GENERAL(max_wqe_sz_rq),
		.compression = GENERAL(cqe_compression),
		.compression_128 = GENERAL(cqe_compression_128),
		.end_padding = GENERAL(end_pad),
		.striding_rq = GENERAL(striding_rq),
		.few_strides = GENERAL(ext_stride_num_range),
		.rq_timestamps = GENERAL(rq_ts_format),
		.sq_timestamps = GENERAL(sq_ts_format),
		.tells_clock_mode = GENERAL(access_register_user),
		.wait_on_time = GENERAL(wait_on_time),
		.clock_khz = GENERAL(device_frequency_khz),
	};
	if (GENERAL(port_type) == MLXK_PORT_TYPE_ETHERNET && GENERAL(eth_net_offloads))
		err = query_ethernet(dev, general, &caps->eth);
	if (!err && GENERAL(nic_flow_table))
		err = query_flow(dev, general, &caps->flow);
	if (!err && GENERAL(eswitch_manager))
		err = query_eswitch(dev, &caps->flow);
	return err;
}

int mlxk_dev_query_clock_mode(struct mlxk_device *dev)
{
	MLXK_COMMAND_IN(in, access_register, ACCESS_REGISTER_USER);
	uint8_t out[MLXK_SIZE(access_register_out) + MLXK_SIZE(register_mtutc)] = { 0 };
	struct mlxk_dev_caps *caps = &dev->caps;
	int err;

	/* Unless the register says otherwise, this is Linux's test (core/lib/clock.c). */
	caps->real_time = caps->rq_timestamps != MLXK_TS_CAP_FREE_RUNNING;
	if (caps->rq_timestamps != MLXK_TS_CAP_BOTH || !caps->tells_clock_mode)
		return 0;
	MLXK_SET(cmd_in, in, op_mod, MLXK_REGISTER_READ);
	MLXK_SET(access_register_in, in, register_id, MLXK_REGISTER_MTUTC);
	err = dev->glue->mlx5->devx_command(dev->context, in, sizeof(in), out, sizeof(out));
	if (!err)
		caps->real_time = MLXK_GET(register_mtutc, out + MLXK_SIZE(access_register_out),
					   time_stamp_mode) == MLXK_MTUTC_REAL_TIME;
	/* An old kernel does not pass the command on, and firmware may keep the register back. */
	if (err == -EINVAL ||
	    (err == -EREMOTEIO && MLXK_GET(cmd_out, out, status) != MLXK_STATUS_INTERNAL_ERROR))
		return 0;
	return mlxk_dev_command_result(dev, in, out, err);
}
