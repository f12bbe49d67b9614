/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses the burst function that fits a port's settings and this CPU. */

#include "drivers/net/simd.h"
#include "drivers/net/tx/txq.h"

struct path {
	const char *name;
	eth_tx_burst_t burst;
};

/* These settings are the same for all of a port's queues. */
static struct path path_of(const struct rte_eth_dev *eth)
{
	const struct mlxk_vector_paths *vector = mlxk_vector_paths();
	const struct mlxk_txq *txq = eth->data->tx_queues[0];

	if (!txq || !txq->multi_packet)
		return (struct path){ "Scalar", mlxk_tx_burst_scalar };
	if (txq->inline_packed)
		return (struct path){ "Scalar eMPW Inline", mlxk_tx_burst_scalar };
	if (vector)
		return (struct path){ vector->tx_name, vector->tx };
	return (struct path){ "Scalar eMPW", mlxk_tx_burst_scalar };
}

void mlxk_tx_choose_path(struct rte_eth_dev *eth)
{
	if (eth->data->nb_tx_queues)
		eth->tx_pkt_burst = path_of(eth).burst;
}

void mlxk_tx_install(struct rte_eth_dev *eth)
{
	eth->tx_pkt_prepare = mlxk_tx_prepare;
	eth->tx_descriptor_status = mlxk_txq_descriptor_status;
	eth->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	if (eth->data->dev_started)
		mlxk_tx_choose_path(eth);
}

int mlxk_tx_burst_mode(struct rte_eth_dev *eth, uint16_t index __rte_unused,
		       struct rte_eth_burst_mode *mode)
{
	snprintf(mode->info, sizeof(mode->info), "%s", path_of(eth).name);
	return 0;
}
