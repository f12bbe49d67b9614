/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which packets a vector kernel may take. It gathers two numbers from an mbuf:
 *
 *   its address;  its length + (nb_segs << 16) + the bytes of ol_flags that ask for offloads
 *
 * and holds each to `value - low <= span`, where `low` has the first packet's flags added. So one
 * comparison checks the key, the length, the chain and the flags.
 */
#ifndef MLXK_NET_TX_WINDOW_H
#define MLXK_NET_TX_WINDOW_H

#include <rte_mbuf.h>

#include "common/prm/wqe.h"

/* The flags that shape a packet's WQE, and the same rounded out to bytes. */
#define MLXK_TX_FLAGS                                                                    \
	(RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_OUTER_IP_CKSUM | \
	 RTE_MBUF_F_TX_TUNNEL_MASK | RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_VLAN)
#define MLXK_TX_FLAG_BYTES UINT64_C(0xffffff0000000000)
#define MLXK_TX_ONE_SEGMENT (UINT64_C(1) << 16)

_Static_assert(!(MLXK_TX_FLAGS & ~MLXK_TX_FLAG_BYTES), "the flags lie in three bytes");
_Static_assert(offsetof(struct rte_mbuf, buf_addr) == 0 &&
		       offsetof(struct rte_mbuf, data_off) == 16 &&
		       offsetof(struct rte_mbuf, nb_segs) == 20 &&
		       offsetof(struct rte_mbuf, ol_flags) == 24 &&
		       offsetof(struct rte_mbuf, data_len) == 40,
	       "the kernels' shuffles know the mbuf");

struct mlxk_tx_window {
	/* The top bits of these are flipped, so that a signed comparison serves. */
	uint64_t low[2];
	uint64_t span[2];
	struct mlxk_data_seg key; /* Nothing else in it is set. */
} __rte_aligned(16);

#endif
