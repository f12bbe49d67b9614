/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A receive queue: an RQ of posted buffers, and a CQ that completes them in order.
 *
 * rxq.c sets it up, and a layout (single.c, mprq.c) posts its buffers. span.h turns completions
 * into mbufs.
 */
#ifndef MLXK_NET_RX_RXQ_H
#define MLXK_NET_RX_RXQ_H

#include "common/devx/steering.h"
#include "drivers/net/queue.h"

/* Buffers are posted this many at a time. */
#define MLXK_RX_BATCH MLXK_BATCH

#define MLXK_RX_MAX_SEGMENTS 32u
#define MLXK_RX_MAX_LRO (UINT8_MAX * MLXK_LRO_SIZE_UNIT)

/* A flow's tag is its mark plus one, since 0 means none. The last value flags without a mark. */
#define MLXK_TAG_FLAG MLXK_CQE_TAG_MASK
#define MLXK_MARK_MAX (MLXK_TAG_FLAG - 2)

/* The 32 bytes of an mbuf, from rearm_data on, that say what was received. */
struct mlxk_rx_fields {
	uint64_t rearm;
	uint64_t ol_flags;
	uint32_t packet_type;
	uint32_t pkt_len;
	uint16_t data_len;
	uint16_t vlan_tci;
	uint32_t rss_hash;
} __rte_aligned(32);

/* A completion's three check bits and eight header bits choose ready-made fields. */
#define MLXK_RX_TEMPLATES 2048

/* The compressed run that is being read. */
struct mlxk_rx_run {
	/* A copy, so that each slot can go back to the adapter as soon as its packet is taken. */
	struct mlxk_mini_cqe mini_cqes[MLXK_MINI_CQES_PER_ARRAY] __rte_aligned(32);
	struct mlxk_rx_fields shared; /* The title CQE, decoded. */
	uint32_t left;
	uint32_t next; /* In `mini_cqes`. At its end, the slot at cq_index holds the next array. */
	uint32_t tag;
	uint32_t metadata;
};

#define MLXK_MPRQ_BLOCK 64

/* A multi-packet RQ's buffers. */
struct mlxk_rx_strides {
	const uint8_t *next; /* The first stride that no packet has taken. */
	uint32_t left; /* How many its WQE still has. */
	uint32_t per_wqe;
	uint32_t log_bytes;
	uint32_t max_short;
	rte_be32_t lkey;
	uint32_t spares; /* The last so many of `spare` are the queue's, to copy packets into. */
	struct rte_mbuf *spare[MLXK_RX_BATCH];
	struct rte_mbuf scratch; /* The spare of an empty pool. Its packet is dropped. */
	uint8_t buffers[] __rte_cache_aligned; /* One for each WQE. */
};

/* A packet's slot, and its mbuf. */
struct mlxk_rx_cursor {
	struct mlxk_cqe *cqe;
	struct rte_mbuf **mbuf;
};

struct mlxk_rxq;

/* How a queue lays packets into buffers. All queues of a port use the same. */
struct mlxk_rx_layout {
	/* Sizes the RQ and the CQ, and takes what the queue needs until `destroy`. */
	int (*create)(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr);
	void (*destroy)(struct mlxk_rxq *rxq);
	/* Fills the empty RQ, or fails and holds no mbuf. */
	int (*post)(struct mlxk_rxq *rxq);
	/* The same after an error, with the buffers still out. It must work with a short pool. */
	void (*repost)(struct mlxk_rxq *rxq);
	/* Takes the buffers back, once the adapter has let go of them. */
	void (*reclaim)(struct mlxk_rxq *rxq);
};

/* What a datapath may have to serve, beyond a WQE for each packet. */
enum mlxk_rx_need {
	MLXK_RX_SCALAR = RTE_BIT32(0), /* rx_vec_en=0 */
	MLXK_RX_MPRQ = RTE_BIT32(1),
};

struct mlxk_rxq {
	struct mlxk_queue base;
	struct mlxk_rx_cursor next;
	uint32_t span; /* From `next` on, so many packets lie in a row. 0: they must be counted. */
	uint8_t cqe_due; /* The op_own of their plain completions. */
	struct mlxk_cqe *cqes;
	const struct mlxk_cqe *last_cqe;
	struct rte_mbuf **mbufs; /* The first of each WQE, and then the others. */
	struct rte_mempool *pool;
	uint32_t cq_index;
	uint32_t cq_mask;
	uint32_t taken; /* WQEs since the last start: unlike the CQ, the RQ restarts at 0. */
	uint32_t posted;
	uint32_t wqe_mask;
	uint32_t refill_below; /* Post more when fewer WQEs than this are out. 0 while stopped. */
	uint32_t buffer_offset; /* From an mbuf to its data; 0 if that or the lkey can differ. */
	uint32_t finish_from; /* A span of fewer bytes needs no pass for an offload. */
	uint8_t log_cq_size;
	uint8_t log_segments;
	uint8_t fcs_bytes;
	bool reports_hash;
	bool lro;
	bool posts_batches; /* With the kernel. */
	struct mlxk_data_seg *wqes;
	struct mlxk_data_seg segment; /* What the segments of a batch share. */
	volatile struct mlxk_cq_record *cq_record;
	volatile struct mlxk_wq_record *rq_record;
	struct mlxk_rx_fields ceiling; /* The most that a kernel takes of each 16 bits. */
	struct mlxk_rx_run run;
	struct mlxk_rx_strides *strides;
	struct mlxk_rx_split *split; /* NULL without buffer split. */
	uint32_t buffer_bytes; /* With the headroom. With split, up to the first segment's end. */
	uint32_t headroom; /* With that segment's offset. */
	uint32_t max_frame;
	uint32_t missing_tails;
	int timestamp_offset; /* In an mbuf; 0 for no timestamps. */
	int metadata_offset;
	uint64_t metadata_flag; /* 0 if the program has none. */

	uint16_t setup_mtu;
	uint32_t frame_bytes; /* What its buffers are laid out for. */
	bool strips;
	bool wants_strip; /* As last set, for the port or for this queue. */
	struct rte_eth_rxconf conf;
	struct mlx5dv_devx_event_channel *channel;
	uint32_t events;

	struct mlxk_rx_fields templates[MLXK_RX_TEMPLATES] __rte_cache_aligned;
};

#define MLXK_FOREACH_RXQ(rxq, port) MLXK_FOREACH_QUEUE (struct mlxk_rxq, rxq, port, MLXK_RX)

/* rxq.c */
void mlxk_rx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info);
int mlxk_rxq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_rxconf *conf,
		   struct rte_mempool *pool);
void mlxk_rxq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_rxq_info *info);
int mlxk_rx_burst_mode(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_burst_mode *mode);
/* Queues that are not set up anew follow the port's new offloads. */
void mlxk_rx_configure(const struct mlxk_port *port);
/* Warns if a started queue has no room for frames of that MTU. */
void mlxk_rx_check_mtu(const struct mlxk_port *port, uint16_t mtu);
void mlxk_rxq_strip_vlan(struct rte_eth_dev *eth, uint16_t index, int on);
/* Makes every queue follow the port's RTE_ETH_RX_OFFLOAD_VLAN_STRIP. */
int mlxk_rx_update_vlan_strip(struct mlxk_port *port);

/* scatter.c: whether its mbufs hold its longest packet, in chains if the queue may. */
int mlxk_rx_check_buffers(const struct mlxk_rxq *rxq);
uint32_t mlxk_rx_max_segments(const struct mlxk_port *port);

/* lro.c. The second is for a TIR that leads to those queues, or with NULL to the first `count`. */
int mlxk_rx_lro_check(const struct mlxk_rxq *rxq);
struct mlxk_devx_lro mlxk_rx_lro_of(const struct mlxk_port *port, const uint16_t *queues,
				    uint16_t count);
void mlxk_rx_lro_mend(struct mlxk_cqe *cqe, struct rte_mbuf **packets, size_t count);

/* cqe.c */
void mlxk_rx_fill_templates(struct mlxk_rxq *rxq, uint64_t timestamp_flag);
const uint32_t *mlxk_rx_packet_types(MLXK_PTYPES_PARAMETERS(eth, count));

/* wait.c */
mlxk_queue_count mlxk_rxq_count(void *queue);
int mlxk_rxq_descriptor_status(void *queue, uint16_t offset);
int mlxk_rxq_monitor(void *queue, struct rte_power_monitor_cond *condition);
int mlxk_rx_interrupts_start(struct rte_eth_dev *eth);
void mlxk_rx_interrupts_stop(struct rte_eth_dev *eth);
int mlxk_rxq_interrupt_enable(struct rte_eth_dev *eth, uint16_t index);
int mlxk_rxq_interrupt_disable(struct rte_eth_dev *eth, uint16_t index);

/* mprq.c. False if no completion waits for them. */
bool mlxk_rx_mprq_get_spares(struct mlxk_rxq *rxq);
/* Finishes any packet that the kernels have begun, or frees its mbuf. */
bool mlxk_rx_mprq_take(struct mlxk_rxq *rxq, struct rte_mbuf *mbuf);

/* The layouts, and their bursts for each instruction set. */
extern const struct mlxk_rx_layout mlxk_rx_single, mlxk_rx_mprq;
uint16_t mlxk_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_mprq_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_mprq_neon(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_mprq_scalar(void *queue, struct rte_mbuf **packets, uint16_t count);

/* A secondary process has these too. */
#define MLXK_RX_QUERY_OPS                                                       \
	.rxq_info_get = mlxk_rxq_info, .rx_burst_mode_get = mlxk_rx_burst_mode, \
	.dev_supported_ptypes_get = mlxk_rx_packet_types, .get_monitor_addr = mlxk_rxq_monitor

#endif
