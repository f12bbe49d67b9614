/* SPDX-License-Identifier: BSD-3-Clause */
/* The vector burst functions that this process may run. */
#ifndef MLXK_NET_SIMD_H
#define MLXK_NET_SIMD_H

#include <rte_ethdev.h>

struct mlxk_vector_paths {
	const char *rx_name;
	eth_rx_burst_t rx;
	const char *tx_name;
	eth_tx_burst_t tx;
};

/* The widest that the CPU has and EAL's SIMD limit allows, or NULL. */
const struct mlxk_vector_paths *mlxk_vector_paths(void);

uint16_t mlxk_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
