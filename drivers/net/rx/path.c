/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses the burst function that fits a port's layout and this CPU. */

#include "drivers/net/rx/rxq.h"
#include "drivers/net/simd.h"

struct path {
	const char *name;
	eth_rx_burst_t burst;
};

static struct path path_of(const struct rte_eth_dev *eth)
{
	const struct mlxk_vector_paths *vector = mlxk_vector_paths();
	const struct mlxk_rxq *rxq = eth->data->rx_queues[0];

	if (rxq && rxq->layout == MLXK_RX_STRIDED)
		return (struct path){ "Scalar MPRQ", mlxk_rx_burst_strided };
	if (rxq && rxq->layout == MLXK_RX_CHAINED)
		return (struct path){ "Scalar Scattered", mlxk_rx_burst_chained };
	if (vector && mlxk_port_of(eth)->args.rx_vector)
		return (struct path){ vector->rx_name, vector->rx };
	return (struct path){ "Scalar", mlxk_rx_burst_scalar };
}

void mlxk_rx_choose_path(struct rte_eth_dev *eth)
{
	if (eth->data->nb_rx_queues)
		eth->rx_pkt_burst = path_of(eth).burst;
}

void mlxk_rx_install(struct rte_eth_dev *eth)
{
	eth->rx_queue_count = mlxk_rxq_count;
	eth->rx_descriptor_status = mlxk_rxq_descriptor_status;
	eth->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	if (eth->data->dev_started)
		mlxk_rx_choose_path(eth);
}

int mlxk_rx_burst_mode(struct rte_eth_dev *eth, uint16_t index __rte_unused,
		       struct rte_eth_burst_mode *mode)
{
	snprintf(mode->info, sizeof(mode->info), "%s", path_of(eth).name);
	return 0;
}
