/* SPDX-License-Identifier: BSD-3-Clause */
/* The rare cases of the fast path, which stay out of its loop. */
#ifndef MLXK_NET_RX_FLAT_H
#define MLXK_NET_RX_FLAT_H

#include "drivers/net/rx/next.h"

/* Takes a batch of mbufs from the pool. Returns `room`, which holds them, or NULL. */
struct rte_mbuf *const *mlxk_rx_flat_allocate(struct rte_mempool *pool, struct rte_mbuf **room);

/* Posts a batch whose addresses and keys must be read one by one. */
void mlxk_rx_flat_post_each(struct mlxk_rxq *rxq, uint32_t position, struct rte_mbuf *const *fresh);

/* Deals with a completion that is ours, but neither plain nor a title. True: read on. */
bool mlxk_rx_flat_unusual(struct mlxk_rxq *rxq);

/* Adds tunnels and marks: to packets taken from consecutive slots, and to an opened session. */
void mlxk_rx_flat_add_extras(struct mlxk_cqe *cqe, struct rte_mbuf **packets, size_t count);
void mlxk_rx_flat_title_extras(struct mlxk_rxq *rxq, const struct mlxk_cqe *title);

void mlxk_rx_flat_check_hashes(struct rte_mbuf **packets, size_t count);

#endif
