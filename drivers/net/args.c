/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of the Ethernet class's device arguments. */

#include "drivers/net/args.h"

#define NUMBER(name, field, low, high, preset)                                              \
	{                                                                                   \
		name, MLXK_DEVARG_NUMBER, offsetof(struct mlxk_net_args, field), low, high, \
			preset, NULL                                                        \
	}

const struct mlxk_devarg mlxk_net_devargs[] = {
	/* Values above 1 choose a format of mini-CQE; ours serves them all. */
	NUMBER("rxq_cqe_comp_en", rx_compression, 0, 4, 1),
	NUMBER("rx_vec_en", rx_vector, 0, 1, 1),
	NUMBER("mprq_en", mprq, 0, 1, 0),
	NUMBER("rxqs_min_mprq", mprq_min_queues, 0, UINT16_MAX, 12),
	NUMBER("mprq_log_stride_num", mprq_log_strides, 3, 16, 6),
	NUMBER("mprq_log_stride_size", mprq_log_stride_bytes, 6, 13, MLXK_DEVARG_UNSET),
	NUMBER("mprq_max_memcpy_len", mprq_max_copy, 0, UINT16_MAX, 128),
	NUMBER("txq_mpw_en", tx_multi_packet, 0, 1, 1),
	NUMBER("txq_inline_min", tx_inline_min, 0, UINT16_MAX, 0),
	NUMBER("txq_inline_max", tx_inline_max, 0, UINT16_MAX, 290),
	NUMBER("txq_inline_mpw", tx_inline_multi_packet, 0, UINT16_MAX, 268),
	NUMBER("txqs_min_inline", tx_inline_min_queues, 0, UINT16_MAX, 8),
	NUMBER("vf_nl_en", vf_netlink, 0, 1, 1),
	{ "representor", MLXK_DEVARG_REFUSED, .why = "there are no representor ports" },
	{ "tx_pp", MLXK_DEVARG_ONLY_ZERO, .why = "sending cannot be scheduled" },
	{ 0 },
};
