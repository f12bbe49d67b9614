/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A send queue: an SQ of WQEs, a ring of the packets that they point to, and a CQ that now and then
 * says how far the adapter has come. Its states are those of a receive queue.
 *
 * A packet takes a slot of the ring for each of its mbufs, since programs size their pools by the
 * number of descriptors. Slots and SQ blocks are counted freely; the adapter sees 16 bits.
 */
#ifndef MLXK_NET_TX_TXQ_H
#define MLXK_NET_TX_TXQ_H

#include "common/devx/queue.h"
#include "common/mr/cache.h"
#include "drivers/net/batch.h"
#include "drivers/net/port.h"
#include "drivers/net/queue_state.h"
#include "drivers/net/tx/window.h"

/* Each completion costs a PCIe write and a cache miss, so one is asked for this seldom. */
#define MLXK_TX_SIGNAL_EVERY MLXK_BATCH
/* The most that working drivers put into one multi-packet WQE. */
#define MLXK_TX_PACKETS_PER_WQE 32
/* Every WQE starts with a control segment and an Ethernet segment. */
#define MLXK_TX_HEAD_SEGS 2
#define MLXK_TX_MAX_TSO_HEADER 192
/* What still fits a WQE beside the longest inline header. */
#define MLXK_TX_MAX_CHAIN 40

/* The slots of the WQE that starts at a block. */
struct mlxk_tx_note {
	uint16_t first;
	uint16_t end;
};

struct mlxk_txq {
	uint8_t *blocks;
	struct rte_mbuf **packets;
	struct mlxk_tx_note *notes;
	struct mlxk_ctrl_seg *last; /* The newest WQE, until its doorbell is rung. */
	uint32_t head; /* Slots posted, */
	uint32_t done; /* completed, */
	uint32_t tail; /* and freed. */
	uint32_t mask;
	uint32_t chains_end; /* No slot from here on is part of a chain. Never below `tail`. */
	uint32_t blocks_head;
	uint32_t blocks_tail;
	uint32_t blocks_mask;
	uint32_t capacity; /* In slots. 0 while stopped. */
	uint32_t signalled; /* `head` and `blocks_head`, when a completion was last asked for. */
	uint32_t blocks_signalled;
	uint16_t port_id;
	bool fast_free;
	uint8_t log_cq_size;
	uint32_t cq_index;
	uint32_t cq_mask;
	uint32_t sqn_shifted;
	struct mlxk_cqe *cqes;
	volatile struct mlxk_cq_record *cq_record;
	volatile struct mlxk_wq_record *sq_record;
	uint64_t flags; /* Those of MLXK_TX_FLAGS that the queue heeds: none without offloads. */
	struct mlxk_tx_window window;
	struct mlxk_mr_cache keys;
	struct mlxk_queue_stats stats;

	uint32_t max_frame;
	uint32_t max_tso_payload; /* 0: TSO is off. */
	uint16_t min_inline; /* Bytes of every packet, beside what the adapter's mode asks for. */
	uint16_t inline_single; /* Packets up to these lengths are copied into their WQE. */
	uint16_t inline_packed;
	uint8_t max_segs;
	uint8_t max_chain;
	bool inlines; /* A packet's own WQE may have bytes inline, whatever its flags. */
	enum mlxk_inline_mode inline_mode;
	bool multi_packet;
	bool inserts_vlan;
	bool software_parser;
	struct mlxk_recovery recovery;

	struct mlxk_port *port;
	uint16_t index;
	uint16_t descriptors;
	int socket;
	struct rte_eth_txconf conf;
	struct mlxk_devx_cq cq;
	struct mlxk_devx_wq sq;
};

#define MLXK_FOREACH_TXQ(txq, data) \
	MLXK_FOREACH_QUEUE(struct mlxk_txq, txq, (data)->tx_queues, (data)->nb_tx_queues)

/* setup.c */
void mlxk_tx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info);
int mlxk_txq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_txconf *conf);
void mlxk_txq_release(struct rte_eth_dev *eth, uint16_t index);
void mlxk_txq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_txq_info *info);
/* Works out the queue's settings from the port's, and returns the log of its SQ's blocks. */
unsigned int mlxk_txq_tune(struct mlxk_txq *txq);
void mlxk_txq_set_mtu(struct mlxk_txq *txq, uint16_t mtu);

/* life.c */
int mlxk_tx_start(struct rte_eth_dev *eth);
int mlxk_tx_stop(struct rte_eth_dev *eth);
int mlxk_txq_start(struct rte_eth_dev *eth, uint16_t index);
int mlxk_txq_stop(struct rte_eth_dev *eth, uint16_t index);
int mlxk_txq_destroy(struct mlxk_txq *txq);
void mlxk_txq_recover(struct mlxk_txq *txq);

/* path.c: sets this process's burst functions, for a started port or a stopped one. */
void mlxk_tx_install(struct rte_eth_dev *eth);
void mlxk_tx_choose_path(struct rte_eth_dev *eth);
int mlxk_tx_burst_mode(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_burst_mode *mode);

/* complete.c */
int mlxk_txq_cleanup(void *queue, uint32_t wanted);
int mlxk_txq_descriptor_status(void *queue, uint16_t offset);

uint16_t mlxk_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count);

/* clang-format off */
#define MLXK_TX_QUERY_OPS \
	.txq_info_get = mlxk_txq_info, \
	.tx_burst_mode_get = mlxk_tx_burst_mode
#define MLXK_TX_OPS \
	MLXK_TX_QUERY_OPS, \
	.tx_done_cleanup = mlxk_txq_cleanup, \
	.tx_queue_setup = mlxk_txq_setup, \
	.tx_queue_release = mlxk_txq_release, \
	.tx_queue_start = mlxk_txq_start, \
	.tx_queue_stop = mlxk_txq_stop
/* clang-format on */

#endif
