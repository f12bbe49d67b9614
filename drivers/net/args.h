/* SPDX-License-Identifier: BSD-3-Clause */
/* The Ethernet class's device arguments. They keep the stock driver's names and meanings. */
#ifndef MLXK_NET_ARGS_H
#define MLXK_NET_ARGS_H

#include "drivers/bus/devargs.h"

struct mlxk_net_args {
	uint64_t rx_compression;
	uint64_t rx_vector;
	uint64_t mprq;
	uint64_t mprq_min_queues;
	uint64_t mprq_log_strides;
	uint64_t mprq_log_stride_bytes;
	uint64_t tx_multi_packet;
	uint64_t tx_inline_min;
	uint64_t tx_inline_max;
	uint64_t tx_inline_multi_packet;
	uint64_t tx_inline_min_queues;
	uint64_t decap;
	uint64_t vf_netlink;
};

extern const struct mlxk_devarg mlxk_net_devargs[];

#endif
