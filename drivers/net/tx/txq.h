/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A send queue: an SQ of WQEs, a ring of the packets that they point to, and a CQ that now and then
 * says how far the adapter has come.
 *
 * A packet takes a slot of the ring for each of its mbufs, since programs size their pools by the
 * number of descriptors. One that is copied into a multi-packet WQE takes none, and is freed at
 * once. Slots and SQ blocks are counted freely; the adapter sees 16 bits.
 */
#ifndef MLXK_NET_TX_TXQ_H
#define MLXK_NET_TX_TXQ_H

#include "drivers/net/queue.h"

/* Each completion costs a PCIe write and a cache miss, so one is asked for this seldom. */
#define MLXK_TX_SIGNAL_EVERY MLXK_BATCH
/* The most that working drivers put into one multi-packet WQE. */
#define MLXK_TX_PACKETS_PER_WQE 32
/* Every WQE starts with a control segment and an Ethernet segment. */
#define MLXK_TX_HEAD_SEGS 2
#define MLXK_TX_MAX_TSO_HEADER 192
/* What still fits a WQE beside the longest inline header. */
#define MLXK_TX_MAX_CHAIN 40

#define MLXK_TX_ADDRESSES_BYTES (2 * (size_t)RTE_ETHER_ADDR_LEN)

/* The flags that shape a packet's WQE. */
#define MLXK_TX_FLAGS                                                                    \
	(RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_OUTER_IP_CKSUM | \
	 RTE_MBUF_F_TX_TUNNEL_MASK | RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_VLAN)
/* The one bit that the generic tunnels share. */
#define MLXK_TX_GENERIC_TUNNEL \
	(RTE_MBUF_F_TX_TUNNEL_IP & RTE_MBUF_F_TX_TUNNEL_UDP & ~RTE_MBUF_F_TX_TUNNEL_GTP)
/* Those that need no more of a WQE than its checksum flags. */
#define MLXK_TX_PLAIN_FLAGS \
	(MLXK_TX_FLAGS & ~(RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_VLAN | MLXK_TX_GENERIC_TUNNEL))
#define MLXK_TX_ONE_SEGMENT (UINT64_C(1) << 16)

_Static_assert(MLXK_TX_GENERIC_TUNNEL, "one bit finds both");
_Static_assert(offsetof(struct rte_mbuf, buf_addr) == 0 &&
		       offsetof(struct rte_mbuf, data_off) == 16 &&
		       offsetof(struct rte_mbuf, nb_segs) == 20 &&
		       offsetof(struct rte_mbuf, ol_flags) == 24 &&
		       offsetof(struct rte_mbuf, data_len) == 40,
	       "the kernels' shuffles know the mbuf");

/* What a kernel gathers from an mbuf. */
struct mlxk_tx_buffer {
	uint64_t address;
	uint32_t shape; /* data_len + nb_segs * MLXK_TX_ONE_SEGMENT */
	rte_be32_t lkey;
};

/*
 * Each of a buffer's two words is held to `word - low <= span`. So one comparison checks the lkey,
 * the length and the chain.
 */
struct mlxk_tx_window {
	/* The top bits of these are flipped, so that a signed comparison serves. */
	uint64_t low[2];
	uint64_t span[2];
	uint64_t key[2]; /* A buffer with only the lkey. */
} __rte_aligned(16);

/* What a datapath may have to serve, beyond multi-packet WQEs. */
enum mlxk_tx_need {
	MLXK_TX_NO_EMPW = RTE_BIT32(0),
	MLXK_TX_SCHEDULE = RTE_BIT32(1),
};

/* The slots of the WQE that starts at a block. */
struct mlxk_tx_note {
	uint16_t first;
	uint16_t end;
};

/* Sending on time. Times are in the clock's own unit. */
struct mlxk_tx_schedule {
	uint64_t flag; /* Of a stamped mbuf. 0 if the queue takes no notice of stamps. */
	int offset;
	bool real_time;
	int64_t skew;
	uint64_t horizon;
	uint64_t latest; /* Of the stamps that waited under a rate limit. */
	rte_be64_t mask;
};

struct mlxk_txq {
	struct mlxk_queue base;
	uint8_t *blocks;
	struct rte_mbuf **packets;
	struct mlxk_tx_note *notes;
	struct mlxk_ctrl_seg *last; /* The newest WQE. */
	uint32_t head; /* Slots posted, */
	uint32_t done; /* completed, */
	uint32_t tail; /* and freed. */
	uint32_t mask;
	uint32_t chains_end; /* No slot from here on is part of a chain. Never below `tail`. */
	uint32_t blocks_head;
	uint32_t blocks_tail;
	uint32_t blocks_mask;
	uint32_t capacity; /* In slots. 0 while stopped. */
	uint32_t plain_room; /* So many plain packets can be posted with no look at the rest. */
	uint32_t signalled; /* `head` and `blocks_head`, when a completion was last asked for. */
	uint32_t blocks_signalled;
	uint32_t signals; /* `cq_index`, once all that were asked for have come. */
	uint16_t port_id;
	bool fast_free;
	uint8_t cqe_due; /* The op_own that `cqe` will have. */
	const struct mlxk_cqe *cqe; /* The next. */
	uint32_t cq_index;
	uint32_t cq_mask;
	uint32_t sqn_shifted;
	struct mlxk_cqe *cqes;
	volatile struct mlxk_cq_record *cq_record;
	volatile struct mlxk_wq_record *sq_record;
	struct mlxk_tx_window window;
	/* As a kernel's lane: `flags`, but for the bit that tells TCP from UDP, as no WQE does. */
	uint64_t compared[2];
	uint64_t flags; /* Those that the queue heeds: none without offloads. */
	uint64_t alone_flags; /* Those of them that only single.c serves. */
	uint64_t metadata_flag; /* 0 if the program has none. */
	int metadata_offset;
	uint32_t inline_from; /* It inlines once the adapter is so many slots behind. */
	uint32_t packets_signalled; /* While it inlines: the count of packets at the last signal. */
	bool inlines;
	bool all_alone; /* Inline bytes need a WQE for each packet. */
	bool mixed; /* The last batch was not plain. */

	uint32_t max_frame; /* The queue's own thread works it out from the next. */
	uint16_t interface_mtu;
	uint32_t max_tso_payload; /* 0: TSO is off. */
	uint16_t min_inline; /* Bytes of every packet, beside what the adapter's mode asks for. */
	uint16_t inline_single; /* While it inlines, it copies packets up to these lengths. */
	uint16_t inline_packed;
	uint8_t max_segs;
	uint8_t max_chain;
	bool inlines_headers; /* Of every packet. */
	enum mlxk_inline_mode inline_mode;
	bool multi_packet;
	bool inserts_vlan;
	bool software_parser;
	struct mlxk_mr_cache tails_mr_cache; /* A chain's head often has a pool of its own. */
	struct mlxk_tx_schedule schedule;
	struct rte_eth_txconf conf;
};

#define MLXK_FOREACH_TXQ(txq, port) MLXK_FOREACH_QUEUE (struct mlxk_txq, txq, port, MLXK_TX)

/* txq.c */
void mlxk_tx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info);
int mlxk_txq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_txconf *conf);
void mlxk_txq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_txq_info *info);
int mlxk_tx_burst_mode(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_burst_mode *mode);
/* The adapter goes by the MTU of the kernel's interface, which anyone may change. Any thread. */
void mlxk_tx_follow_mtu(const struct mlxk_port *port);
/* Before a stop: gives the adapter a moment to send what was posted. */
void mlxk_tx_drain(const struct mlxk_port *port);

/* schedule.c */
bool mlxk_tx_schedules(const struct mlxk_queue *queue);
int mlxk_tx_schedule_setup(struct mlxk_txq *txq);

/* complete.c */
int mlxk_txq_cleanup(void *queue, uint32_t wanted);
int mlxk_txq_descriptor_status(void *queue, uint16_t offset);

/* wqe.c, and a file for each instruction set */
uint16_t mlxk_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_scheduled_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_scheduled_neon(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_tx_burst_scheduled_scalar(void *queue, struct rte_mbuf **packets, uint16_t count);

/* A secondary process has these too. */
#define MLXK_TX_QUERY_OPS .txq_info_get = mlxk_txq_info, .tx_burst_mode_get = mlxk_tx_burst_mode

#endif
