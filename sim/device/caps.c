/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands that name no object: queries of capabilities, the vport and registers. */
#include "sim/device/caps.h"

#include "sim/device/command.h"
#include "sim/device/eswitch.h"
#include "sim/device/rdma/caps.h"
#include "sim/device/ste/ste.h"

/* Firmware accepts every capability page up to this one. Those that we do not fill are all zero. */
#define LAST_CAP_PAGE 0x25
#define LOG_MAX_UCTX 16
#define LOG_BLUEFLAME_REGISTER 9
/* Label, traffic class, bottom of stack and TTL. */
#define ALL_MPLS_FIELDS 0xf

#define GENERAL(field, value) MLXK_SET(cmd_hca_cap, page, field, value)
#define ETHERNET(field, value) MLXK_SET(per_protocol_networking_offload_caps, page, field, value)
#define TABLE(field, value) MLXK_SET(flow_table_prop_layout, table, field, value)
#define MATCHES(field, value) MLXK_SET(flow_table_fields_supported, fields, field, value)
#define MATCHES_BOTH(field, value) (MATCHES(outer_##field, value), MATCHES(inner_##field, value))

static void fill_object_limits(const struct sim_model *model, uint8_t *page)
{
	uint32_t counters = 1u << sim_flow_counter_class.log_max;

	GENERAL(log_max_cq, sim_cq_class.log_max);
	GENERAL(log_max_mkey, sim_mkey_class.log_max);
	GENERAL(log_max_pd, sim_pd_class.log_max);
	GENERAL(log_max_rq, sim_rq_class.log_max);
	GENERAL(log_max_rqt, sim_rqt_class.log_max);
	GENERAL(log_max_sq, sim_sq_class.log_max);
	GENERAL(log_max_tir, sim_tir_class.log_max);
	GENERAL(log_max_tis, sim_tis_class.log_max);
	GENERAL(log_max_transport_domain, sim_td_class.log_max);
	GENERAL(log_max_umem, model->devx ? sim_umem_class.log_max : 0);
	GENERAL(log_max_uctx, model->devx ? LOG_MAX_UCTX : 0);
	GENERAL(max_qp_cnt, model->q_counters ? 1u << sim_q_counter_class.log_max : 0);
	GENERAL(max_flow_counter_31_16, counters >> 16);
	GENERAL(max_flow_counter_15_0, counters);
	GENERAL(flow_counter_bulk_alloc, model->flow_counter_bulk ? UINT8_MAX : 0);
	GENERAL(log_max_flow_counter_bulk, model->flow_counter_bulk ? SIM_LOG_MAX_COUNTER_BULK : 0);
	GENERAL(flow_counters_dump, model->flow_counter_dump);
	GENERAL(log_max_klm_list_size, SIM_LOG_MAX_KLM_LIST);
	GENERAL(max_indirection, SIM_MAX_INDIRECTION);
	GENERAL(log_max_mrw_sz, 64);
}

static void fill_queue_caps(const struct sim_model *model, uint8_t *page)
{
	GENERAL(log_max_cq_sz, model->log_max_cq_sz);
	GENERAL(log_max_wq_sz, model->log_max_wq_sz);
	GENERAL(log_max_rqt_size, model->log_max_rqt_size);
	GENERAL(max_wqe_sz_sq, model->max_wqe_sz_sq);
	GENERAL(max_wqe_sz_rq, model->max_wqe_sz_rq);
	GENERAL(striding_rq, model->striding_rq);
	GENERAL(ext_stride_num_range, model->short_stride_counts);
	GENERAL(end_pad, 1);
	GENERAL(scatter_fcs_w_decap_disable, model->decap_loses_fcs);
	GENERAL(modify_rq_counter_set_id, 1);
	GENERAL(cqe_version, 1);
	GENERAL(cq_oi, 1);
	GENERAL(cqe_compression, model->cqe_compression);
	GENERAL(cqe_compression_128, model->cqe_compression && model->cqe_compression_128);
	GENERAL(cqe_128_always, model->cqe_compression_128);
	GENERAL(cqe_compression_max_num, SIM_MAX_COMPRESSED_RUN);
	GENERAL(mini_cqe_resp_stride_index, model->mini_cqe_stride_index);
	GENERAL(mini_cqe_resp_flow_tag, model->mini_cqe_tags);
	GENERAL(mini_cqe_resp_l3_l4_tag, model->mini_cqe_tags);
	GENERAL(wait_on_time, model->wait_on_time);
	GENERAL(qos, model->packet_pacing);
	GENERAL(sq_ts_format, model->timestamps);
	GENERAL(rq_ts_format, model->timestamps);
}

static void fill_flex_parsers(const struct sim_model *model, uint8_t *page)
{
	GENERAL(flex_parser_protocols,
		(model->geneve ? MLXK_PARSES_GENEVE : 0) |
			(model->match_icmp ? MLXK_PARSES_ICMP | MLXK_PARSES_ICMPV6 : 0) |
			(model->vxlan_gpe ? MLXK_PARSES_VXLAN_GPE : 0) |
			(model->gtp ? MLXK_PARSES_GTPU : 0) |
			(model->mpls ? MLXK_PARSES_MPLS_OVER_GRE | MLXK_PARSES_MPLS_OVER_UDP : 0));
	if (!model->mpls)
		return;
	GENERAL(flex_parser_id_outer_first_mpls_over_gre, SIM_FLEX_PARSER_MPLS_OVER_GRE);
	GENERAL(flex_parser_id_outer_first_mpls_over_udp_label, SIM_FLEX_PARSER_MPLS_OVER_UDP);
}

static void fill_general(const struct sim_adapter *adapter, uint8_t *page)
{
	const struct sim_model *model = &adapter->model;

	fill_object_limits(model, page);
	fill_queue_caps(model, page);
	GENERAL(vhca_id, adapter->index);
	GENERAL(port_type, sim_model_is_ethernet(model) ? MLXK_PORT_TYPE_ETHERNET : 0);
	GENERAL(num_ports, 1);
	GENERAL(eth_net_offloads, sim_model_is_ethernet(model));
	GENERAL(eth_virt, 1);
	GENERAL(pad_tx_eth_packet, 1);
	GENERAL(nic_flow_table, 1);
	GENERAL(vport_counters, 1);
	GENERAL(access_register_user, model->timestamps != SIM_MODEL_TS_FREE);
	GENERAL(relaxed_ordering_write, 1);
	GENERAL(bf, 1);
	GENERAL(log_bf_reg_size, LOG_BLUEFLAME_REGISTER);
	GENERAL(uar_4k, 1);
	GENERAL(num_of_uars_per_page, 1);
	GENERAL(log_pg_sz, MLXK_LOG_ADAPTER_PAGE);
	GENERAL(device_frequency_khz, model->frequency_khz);
	GENERAL(device_frequency_mhz, model->frequency_khz / 1000);
	fill_flex_parsers(model, page);
}

static enum mlxk_inline_cap inline_cap(const struct sim_model *model)
{
	if (model->inline_by_vport || model->min_inline > SIM_MODEL_INLINE_L2)
		return MLXK_INLINE_CAP_ASK_VPORT;
	return model->min_inline ? MLXK_INLINE_CAP_L2 : MLXK_INLINE_CAP_NOT_REQUIRED;
}

static void fill_lro(const struct sim_model *model, uint8_t *page)
{
	const uint32_t periods_us[] = { htobe32(8), htobe32(16), htobe32(32), htobe32(1024) };

	ETHERNET(lro_cap, 1);
	ETHERNET(lro_psh_flag, 1);
	ETHERNET(lro_max_msg_sz_mode, model->lro == SIM_MODEL_LRO_FROM_L2 ? MLXK_LRO_SIZE_FROM_L2 :
									    MLXK_LRO_SIZE_FROM_L4);
	ETHERNET(lro_min_mss_size, SIM_LRO_MIN_MSS);
	memcpy(MLXK_ADDR(per_protocol_networking_offload_caps, page, lro_timer_supported_periods),
	       periods_us, sizeof(periods_us));
}

static void fill_qos(const struct sim_model *model, uint8_t *page)
{
	MLXK_SET(qos_cap, page, packet_pacing, 1);
	MLXK_SET(qos_cap, page, packet_pacing_uid, 1);
	MLXK_SET(qos_cap, page, packet_pacing_min_rate, 1);
	MLXK_SET(qos_cap, page, packet_pacing_max_rate, model->speed_mbps * 1000ull);
	MLXK_SET(qos_cap, page, packet_pacing_rate_table_size, SIM_RATE_TABLE_SIZE);
}

static void fill_ethernet(const struct sim_model *model, uint8_t *page)
{
	ETHERNET(csum_cap, 1);
	ETHERNET(vlan_cap, 1);
	ETHERNET(self_lb_en_modifiable, 1);
	ETHERNET(wqe_vlan_insert, model->vlan_insert);
	ETHERNET(max_lso_cap, model->log_max_lso);
	ETHERNET(wqe_inline_mode, inline_cap(model));
	ETHERNET(rss_ind_tbl_cap, model->log_max_rqt_size);
	ETHERNET(scatter_fcs, model->scatter_fcs);
	/* DPDK takes the enhanced form only where this bit is set too (mlx5_os.c). */
	ETHERNET(multi_pkt_send_wqe, model->empw);
	ETHERNET(enhanced_multi_pkt_send_wqe, model->empw);
	ETHERNET(tunnel_stateless_gre, model->tunnels);
	ETHERNET(tunnel_stateless_vxlan, model->tunnels);
	ETHERNET(tunnel_stateless_geneve_tx, model->geneve);
	ETHERNET(tunnel_stateless_geneve_rx, model->geneve);
	ETHERNET(tunnel_stateless_ip_over_ip, model->ip_in_ip);
	ETHERNET(tunnel_stateless_vxlan_gpe, model->vxlan_gpe);
	ETHERNET(tunnel_stateless_gtp, model->gtp);
	ETHERNET(tunnel_stateless_mpls_over_gre, model->mpls);
	ETHERNET(tunnel_stateless_mpls_over_udp, model->mpls);
	ETHERNET(max_geneve_opt_len, model->geneve);
	ETHERNET(swp, model->swp);
	ETHERNET(swp_csum, model->swp);
	ETHERNET(swp_csum_l4_partial, model->swp && model->swp_l4_partial);
	ETHERNET(swp_lso, model->swp && model->log_max_lso);
	if (model->lro)
		fill_lro(model, page);
}

static void fill_match_fields(const struct sim_model *model, uint8_t *fields)
{
	MATCHES_BOTH(dmac, 1), MATCHES_BOTH(smac, 1), MATCHES_BOTH(ether_type, 1);
	MATCHES_BOTH(first_prio, 1), MATCHES_BOTH(first_cfi, 1), MATCHES_BOTH(first_vid, 1);
	MATCHES_BOTH(second_prio, 1), MATCHES_BOTH(second_cfi, 1), MATCHES_BOTH(second_vid, 1);
	MATCHES_BOTH(sip, 1), MATCHES_BOTH(dip, 1), MATCHES_BOTH(frag, 1);
	MATCHES_BOTH(ip_protocol, 1), MATCHES_BOTH(ip_ecn, 1), MATCHES_BOTH(ip_dscp, 1);
	MATCHES_BOTH(udp_sport, 1), MATCHES_BOTH(udp_dport, 1);
	MATCHES_BOTH(tcp_sport, 1), MATCHES_BOTH(tcp_dport, 1), MATCHES_BOTH(tcp_flags, 1);
	MATCHES_BOTH(ip_version, model->match_ip_version);
	MATCHES(outer_ipv4_ttl, 1);
	MATCHES(source_eswitch_port, sim_model_manages_switch(model));
	MATCHES(outer_gre_protocol, model->tunnels);
	MATCHES(outer_gre_key, model->tunnels);
	MATCHES(outer_vxlan_vni, model->tunnels);
	MATCHES(outer_geneve_vni, model->geneve);
	MATCHES(outer_geneve_oam, model->geneve);
	MATCHES(outer_geneve_protocol_type, model->geneve);
	MATCHES(outer_geneve_opt_len, model->geneve);
	MATCHES(outer_esp_spi, model->match_esp);
	MATCHES(outer_first_mpls, model->flow_edits ? ALL_MPLS_FIELDS : 0);
	MATCHES(outer_first_mpls_over_gre, model->mpls ? ALL_MPLS_FIELDS : 0);
	MATCHES(outer_first_mpls_over_udp, model->mpls ? ALL_MPLS_FIELDS : 0);
}

static void fill_table_caps(const struct sim_model *model, uint8_t *table)
{
	TABLE(ft_support, 1);
	TABLE(flow_counter, 1);
	TABLE(flow_modify_en, 1);
	TABLE(termination_table, 1);
	TABLE(sw_owner_v2, sim_has_sw_steering(model));
	TABLE(identified_miss_table_mode, 1);
	TABLE(log_max_ft_size, model->log_max_ft_size);
	TABLE(max_ft_level, SIM_MAX_TABLE_LEVEL);
	TABLE(log_max_ft_num, sim_flow_table_class.log_max);
	TABLE(log_max_flow, sim_flow_entry_class.log_max);
	TABLE(log_max_flow_counter, SIM_LOG_MAX_ENTRY_COUNTERS);
	TABLE(log_max_destination, SIM_LOG_MAX_DESTINATIONS);
	fill_match_fields(model, MLXK_ADDR(flow_table_prop_layout, table, ft_field_support));
}

static void fill_edit_caps(uint8_t *table, bool removes, bool adds)
{
	TABLE(log_max_modify_header_context, sim_modify_header_class.log_max);
	TABLE(max_modify_header_actions, SIM_MAX_REWRITES);
	TABLE(reformat, 1);
	TABLE(reformat_and_vlan_action, 1);
	TABLE(reformat_and_modify_action, 1);
	TABLE(reformat_and_fwd_to_table, 1);
	TABLE(decap, removes);
	TABLE(reformat_l3_tunnel_to_l2, removes);
	TABLE(pop_vlan, removes);
	TABLE(pop_vlan_2, removes);
	TABLE(reformat_l2_to_l3_tunnel, adds);
	TABLE(push_vlan, adds);
	TABLE(push_vlan_2, adds);
}

/*
 * The fields that can be matched are followed by those whose mask may be partial (rdma-core:
 * providers/mlx5/mlx5_ifc.h, ft_field_bitmask_support_2_nic_receive).
 */
static void fill_later_match_fields(const struct sim_model *model, uint8_t *page)
{
	uint8_t *fields = MLXK_ADDR(flow_table_nic_cap, page, ft_field_support_2_nic_receive);

	MLXK_SET(ft_fields_support_2, fields, tunnel_header_0_1, model->match_tunnel_header);
	MLXK_SET(ft_fields_support_2, fields, tunnel_header_2_3, model->match_tunnel_header);
	memcpy(fields + MLXK_SIZE(ft_fields_support_2), fields, MLXK_SIZE(ft_fields_support_2));
}

static void fill_flow_table(const struct sim_model *model, uint8_t *page)
{
	uint8_t *rx = MLXK_ADDR(flow_table_nic_cap, page, flow_table_properties_nic_receive);
	uint8_t *tx = MLXK_ADDR(flow_table_nic_cap, page, flow_table_properties_nic_transmit);

	MLXK_SET(flow_table_nic_cap, page, nic_rx_multi_path_tirs, 1);
	fill_table_caps(model, rx);
	fill_table_caps(model, tx);
	fill_later_match_fields(model, page);
	if (!model->flow_edits)
		return;
	MLXK_SET(flow_table_nic_cap, page, encap_general_header, 1);
	MLXK_SET(flow_table_nic_cap, page, log_max_packet_reformat_context,
		 sim_packet_reformat_class.log_max);
	MLXK_SET(flow_table_nic_cap, page, max_encap_header_size, SIM_MAX_ENCAP_BYTES);
	fill_edit_caps(rx, true, false);
	fill_edit_caps(tx, false, true);
}

static void fill_fdb(const struct sim_model *model, uint8_t *page)
{
	uint8_t *fdb = MLXK_ADDR(flow_table_eswitch_cap, page, flow_table_properties_nic_esw_fdb);

	if (!sim_model_manages_switch(model))
		return;
	MLXK_SET(flow_table_eswitch_cap, page, fdb_multi_path_to_table, 1);
	fill_table_caps(model, fdb);
	if (model->flow_edits)
		fill_edit_caps(fdb, true, true);
}

static int query_hca_cap(struct sim_command *command)
{
	uint8_t page[MLXK_LENGTH(query_hca_cap_out, capability)] = { 0 };
	size_t room = command->out_size -
		      MIN(command->out_size, MLXK_SIZE(query_hca_cap_out) - sizeof(page));
	const struct sim_adapter *function = sim_function_get(command);
	unsigned int number = command->op_mod >> 1;

	if (!function)
		return command->status;
	/* rdma-core's tests, which run on cards, leave room for only half the page. */
	if (room < sizeof(page) / 2)
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for the page");
	if (number == MLXK_CAP_GENERAL)
		fill_general(function, page);
	else if (number == MLXK_CAP_ETHERNET)
		fill_ethernet(&function->model, page);
	else if (number == MLXK_CAP_FLOW_TABLE)
		fill_flow_table(&function->model, page);
	else if (number == MLXK_CAP_QOS && function->model.packet_pacing)
		fill_qos(&function->model, page);
	else if (number == MLXK_CAP_ESWITCH_FLOW_TABLE)
		fill_fdb(&function->model, page);
	else if (number > LAST_CAP_PAGE)
		return sim_bad_parameter(command, "there is no capability page %#x", number);
	sim_eswitch_fill_caps(function, number, page);
	sim_rdma_fill_caps(&function->model, number, page);
	if (sim_has_sw_steering(&function->model))
		sim_icm_fill_caps(&function->model, number, page);
	memcpy(MLXK_ADDR(query_hca_cap_out, command->out, capability), page,
	       MIN(room, sizeof(page)));
	return 0;
}

static int query_nic_vport_context(struct sim_command *command)
{
	const struct sim_adapter *function = sim_function_get(command);
	uint8_t *context = MLXK_ADDR(query_nic_vport_context_out, command->out, nic_vport_context);
	uint8_t *address = MLXK_ADDR(nic_vport_context, context, permanent_address);
	const struct sim_netdev *netdev;

	if (!function)
		return command->status;
	netdev = &function->shared->netdev;
	MLXK_SET(nic_vport_context, context, min_wqe_inline_mode,
		 command->adapter->model.min_inline);
	MLXK_SET(nic_vport_context, context, roce_en, command->adapter->model.roce);
	MLXK_SET(nic_vport_context, context, mtu, netdev->mtu + SIM_MTU_OVERHEAD + SIM_FCS_BYTES);
	memcpy(MLXK_ADDR(mac_address_layout, address, mac_addr_47_32), netdev->mac, SIM_MAC_SIZE);
	return 0;
}

static int query_vport_state(struct sim_command *command)
{
	const struct sim_adapter *function = sim_function_get(command);

	if (!function)
		return command->status;
	MLXK_SET(query_vport_state_out, command->out, admin_state, 1);
	MLXK_SET(query_vport_state_out, command->out, state, sim_port_link_is_up(function->index));
	return 0;
}

static void show_traffic(uint8_t *counter, const struct sim_traffic *traffic)
{
	MLXK_SET(traffic_counter, counter, packets, traffic->packets);
	MLXK_SET(traffic_counter, counter, octets, traffic->bytes);
}

static int query_vport_counter(struct sim_command *command)
{
	const struct sim_adapter *function = sim_function_get(command);
	const struct sim_traffic *rx, *tx;

	if (!function)
		return command->status;
	rx = sim_port_vport_traffic(function->index, true);
	tx = sim_port_vport_traffic(function->index, false);
#define SHOW(field, traffic) \
	show_traffic(MLXK_ADDR(query_vport_counter_out, command->out, field), &(traffic))
	SHOW(received_eth_unicast, rx[SIM_UNICAST]);
	SHOW(received_eth_multicast, rx[SIM_MULTICAST]);
	SHOW(received_eth_broadcast, rx[SIM_BROADCAST]);
	SHOW(transmitted_eth_unicast, tx[SIM_UNICAST]);
	SHOW(transmitted_eth_multicast, tx[SIM_MULTICAST]);
	SHOW(transmitted_eth_broadcast, tx[SIM_BROADCAST]);
#undef SHOW
	return 0;
}

static int access_register(struct sim_command *command)
{
	unsigned int number = MLXK_GET(access_register_in, command->in, register_id);
	uint32_t timestamps = command->adapter->model.timestamps;

	if (number != MLXK_REGISTER_MTUTC || command->op_mod != MLXK_REGISTER_READ ||
	    timestamps == SIM_MODEL_TS_FREE)
		return sim_bad_parameter(command, "this access to register %#x is not offered",
					 number);
	if (command->out_size < MLXK_SIZE(access_register_out) + MLXK_SIZE(register_mtutc))
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for the register");
	if (sim_model_keeps_real_time(&command->adapter->model))
		MLXK_SET(register_mtutc, command->out + MLXK_SIZE(access_register_out),
			 time_stamp_mode, MLXK_MTUTC_REAL_TIME);
	return 0;
}

static int nop(struct sim_command *command)
{
	(void)command;
	return 0;
}

const struct sim_handler sim_query_handlers[] = {
	{ MLXK_CMD_QUERY_HCA_CAP, query_hca_cap, SIM_READS | SIM_HAS_OP_MOD | SIM_CHECKS_REPLY },
	{ MLXK_CMD_QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context, SIM_READS },
	{ MLXK_CMD_QUERY_VPORT_STATE, query_vport_state, SIM_READS },
	{ MLXK_CMD_QUERY_VPORT_COUNTER, query_vport_counter, SIM_READS },
	{ MLXK_CMD_ACCESS_REGISTER_USER, access_register, SIM_READS | SIM_HAS_OP_MOD },
	{ MLXK_CMD_NOP, nop, SIM_READS },
	{ 0 },
};
