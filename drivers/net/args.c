/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of the Ethernet class's device arguments. */

#define MLXK_DEVARGS_STRUCT struct mlxk_net_args
#include "drivers/net/port.h"

#define NO_PACING "a rate limit has the adapter's own bursts"
#define NO_SERVICE "counters are read when they are queried"
#define OBSOLETE "the stock PMD ignores it too"

const struct mlxk_devarg mlxk_net_devargs[] = {
	/* Values above 1 choose a format of mini-CQE; ours serves them all. */
	NUMBER("rxq_cqe_comp_en", rx_compression, 0, 4, 1),
	NUMBER("rx_vec_en", rx_vector, 0, UINT16_MAX, 1),
	NUMBER("rxq_pkt_pad_en", rx_padding, 0, UINT16_MAX, 0),
	NUMBER("mprq_en", mprq, 0, UINT16_MAX, 0),
	NUMBER("rxqs_min_mprq", mprq_min_queues, 0, UINT16_MAX, 12),
	NUMBER("mprq_log_stride_num", mprq_log_strides, 0, UINT16_MAX, 6),
	NUMBER("mprq_log_stride_size", mprq_log_stride_bytes, 0, UINT16_MAX, MLXK_DEVARG_UNSET),
	NUMBER("txq_mpw_en", tx_multi_packet, 0, UINT16_MAX, 1),
	NUMBER("txq_inline_min", tx_inline_min, 0, UINT16_MAX, 0),
	NUMBER("txq_inline_max", tx_inline_max, 0, UINT16_MAX, 290),
	NUMBER("txq_inline", tx_inline_max, 0, UINT16_MAX, 290),
	NUMBER("txq_inline_mpw", tx_inline_multi_packet, 0, UINT16_MAX, 268),
	NUMBER("txq_max_inline_len", tx_inline_multi_packet, 0, UINT16_MAX, 268),
	NUMBER("txqs_min_inline", tx_inline_min_queues, 0, UINT16_MAX, MLXK_DEVARG_UNSET),
	NUMBER("lro_timeout_usec", lro_timeout_us, 0, UINT16_MAX, 0),
	SIGNED("tx_pp", tx_pacing, 1000000),
	SIGNED("tx_skew", tx_skew_ns, 1000000000),
	NUMBER("decap_en", decap, 0, UINT16_MAX, 1),
	NUMBER("vf_nl_en", vf_netlink, 0, UINT16_MAX, 1),
	TEXT("representor", representor),
	NUMBER("dv_esw_en", esw, 0, UINT16_MAX, 1),
	NUMBER("fdb_def_rule_en", fdb_default_rule, 0, UINT16_MAX, 1),
	NUMBER("lacp_by_user", lacp_by_user, 0, UINT16_MAX, 0),
	NUMBER("repr_matching_en", match_vport, 0, UINT16_MAX, 1),
	IGNORED("mprq_max_memcpy_len", "every packet is copied out of its strides"),
	IGNORED("txq_mem_algn", "each queue has pages of its own"),
	IGNORED("reclaim_mem_mode", "only rdma-core's steering memory is kept, until close"),
	IGNORED("l3_vxlan_en", "rules can match VXLAN-GPE wherever the adapter parses it"),
	IGNORED("max_dump_files_num", "a failed queue is logged, not dumped"),
	IGNORED("service_core", NO_SERVICE),
	IGNORED("svc_cycle_time", NO_SERVICE),
	IGNORED("hp_buf_log_sz", "there are no hairpin queues"),
	IGNORED("tx_burst_bound", NO_PACING),
	IGNORED("tx_typical_pkt_sz", NO_PACING),
	IGNORED("tx_vec_en", OBSOLETE),
	IGNORED("txqs_max_vec", OBSOLETE),
	IGNORED("txq_mpw_hdr_dseg_en", OBSOLETE),
	LIMITED("delay_drop", 0, 0, "a frame that finds no buffer is dropped at once"),
	LIMITED("dv_flow_en", 0, 2, "no other flow engine is known"),
	LIMITED("dv_xmeta_en", 0, 0,
		"a mark cannot be matched, and metadata stays in its direction"),
	LIMITED("allow_duplicate_pattern", 1, 1, "a rule may always repeat another's pattern"),
	{ 0 },
};
