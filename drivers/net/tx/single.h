/* SPDX-License-Identifier: BSD-3-Clause */
/* A WQE for one packet: SEND or TSO. It can carry anything that the adapter can send. */
#ifndef MLXK_NET_TX_SINGLE_H
#define MLXK_NET_TX_SINGLE_H

#include "drivers/net/tx/txq.h"

/* Posts the packet, or drops and counts it. False only if the queue has no room for it yet. */
bool mlxk_tx_post_single(struct mlxk_txq *txq, struct rte_mbuf *packet);

#endif
