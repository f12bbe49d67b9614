/* SPDX-License-Identifier: BSD-3-Clause */
/* What an adapter can do, from its own answers. Behaviour follows these, never the PCI id. */
#ifndef MLXK_CORE_CAPS_H
#define MLXK_CORE_CAPS_H

#include <stdbool.h>

#include "common/prm/command.h"

struct mlxk_device;

struct mlxk_dev_eth_caps {
	bool supported;
	bool checksum;
	bool vlan_strip;
	bool vlan_insert;
	bool keep_fcs;
	bool decap_loses_fcs;
	bool empw;
	bool software_parser;
	bool software_parser_checksum;
	bool software_parser_tso;
	bool software_parser_partial; /* Its L4 checksums lack the pseudo-header's sum. */
	bool vxlan;
	bool gre;
	bool geneve_rx;
	bool geneve_tx;
	bool ip_in_ip; /* On Rx. */
	uint8_t log_max_tso; /* 0: no TSO. */
	uint8_t log_max_rqt_size;
	bool lro;
	bool lro_counts_from_l4;
	uint16_t lro_timeout_us; /* The shortest. */
	uint32_t min_rate_kbps;
	uint32_t max_rate_kbps; /* 0: an SQ cannot have a rate limit. */
	enum mlxk_inline_mode min_inline;
	bool inline_by_vport; /* Only then does an SQ name its mode. */
};

struct mlxk_dev_flow_caps {
	bool counters;
	bool counter_bulks; /* Of MLXK_FLOW_COUNTER_BULK. */
	bool egress;
	bool software_steering; /* rdma-core and the program's rights may still forbid it. */
	bool vlan_both_ways; /* It can also push a tag on Rx, and pop one on Tx. */
	bool outer_ip_version;
	bool inner_ip_version;
	bool parses_icmp;
	bool parses_icmp6;
	bool parses_gtp;
	bool parses_vxlan_gpe;
	bool parses_mpls_over_gre;
	bool parses_mpls_over_udp;
	bool parses_esp;
	bool tunnel_header; /* All four words of it can be matched. */
	bool merged_eswitch; /* A vport is named together with its owner. */
	uint16_t manager; /* The vport of the e-switch's manager. */
	uint16_t max_encap_bytes, max_fdb_encap_bytes;
	uint8_t max_level; /* 0: only the kernel's root table. */
	uint8_t log_max_table_size;
};

struct mlxk_dev_caps {
	uint8_t log_max_cq_size;
	uint8_t log_max_wq_size;
	uint8_t log_max_rqs;
	uint8_t log_max_sqs;
	uint8_t log_max_klms;
	uint16_t max_send_wqe_bytes;
	uint16_t max_receive_wqe_bytes;
	bool compression;
	bool compression_128;
	bool end_padding;
	bool striding_rq;
	bool few_strides; /* From 2^3 in a WQE, not only from 2^9. */
	enum mlxk_ts_cap rq_timestamps;
	enum mlxk_ts_cap sq_timestamps;
	bool tells_clock_mode;
	bool real_time; /* The clock is in that mode. Set by mlxk_dev_query_clock_mode(). */
	bool wait_on_time;
	uint32_t clock_khz;
	struct mlxk_dev_eth_caps eth;
	struct mlxk_dev_flow_caps flow;
};

/* Fills `page`, of MLXK_CAP_PAGE_BYTES, with the current values of one page of capabilities. */
#define MLXK_CAP_PAGE_BYTES MLXK_LENGTH(query_hca_cap_out, capability)
int mlxk_dev_query_cap_page(struct mlxk_device *dev, enum mlxk_cap_page which, void *page);

int mlxk_dev_query_caps(struct mlxk_device *dev, struct mlxk_dev_caps *caps);

/* Sets dev->caps.real_time, which the RQs and SQs that are created afterwards follow. */
int mlxk_dev_query_clock_mode(struct mlxk_device *dev);

#endif
