/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A receive queue: an RQ of posted buffers, and a CQ that completes them in order.
 *
 *   set up -> (port start) -> stopped <-> running -> (port stop) -> set up
 *
 * An error completion stops the queue and starts it again, from inside a burst.
 */
#ifndef MLXK_NET_RX_RXQ_H
#define MLXK_NET_RX_RXQ_H

#include "common/compat.h"
#include "common/devx/queue.h"
#include "common/mr/cache.h"
#include "drivers/net/batch.h"
#include "drivers/net/port.h"
#include "drivers/net/queue_state.h"

/* Buffers are posted this many at a time. */
#define MLXK_RX_BATCH MLXK_BATCH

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
#define MLXK_RX_KINDS 2048

/* The compressed session that is being read. */
struct mlxk_rx_session {
	/* A copy, so that each slot can go back to the adapter as soon as its packet is taken. */
	struct mlxk_mini_cqe minis[MLXK_MINIS_PER_ARRAY] __rte_aligned(32);
	union {
		struct mlxk_rx_fields shared; /* With one buffer a packet: the title, decoded. */
		struct mlxk_cqe title;
	};
	uint32_t left;
	uint32_t next; /* In `minis`. At its end, the slot at cq_index holds the next array. */
	rte_be32_t tag;
};

struct mlxk_rxq;

/* How a queue lays packets into buffers. All queues of a port use the same. */
struct mlxk_rx_layout {
	/* Sizes the RQ and the CQ, and takes what the queue needs until `destroy`. */
	int (*create)(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr);
	void (*destroy)(struct mlxk_rxq *rxq);
	/* Fills the empty RQ, or fails and holds no mbuf. */
	int (*post)(struct mlxk_rxq *rxq);
	/* The same after an error, with the buffers still out. A short pool must not fail it. NULL:
	 * `post` needs no pool. */
	void (*repost)(struct mlxk_rxq *rxq);
	/* Takes the buffers back, once the adapter has let go of them. */
	void (*reclaim)(struct mlxk_rxq *rxq);
};

enum mlxk_rx_layout_id {
	MLXK_RX_FLAT, /* One buffer a packet, and no rare offload: the fast path. */
	MLXK_RX_CHAINED,
	MLXK_RX_STRIDED,
};

struct mlxk_rxq {
	struct mlxk_cqe *cqes;
	const struct mlxk_cqe *last_cqe;
	struct rte_mbuf **mbufs; /* In the order of the RQ's data segments. */
	struct rte_mempool *pool;
	uint32_t cq_index;
	uint32_t cq_mask;
	uint32_t taken; /* WQEs, since the queue last started: unlike the CQ, the RQ restarts at 0.
			 */
	uint32_t posted;
	uint32_t wqe_mask;
	uint32_t refill_below; /* Post more when fewer WQEs than this are out. 0 while stopped. */
	uint32_t buffer_offset; /* From an mbuf to its data; 0 if that or the key can differ. */
	uint8_t log_cq_size;
	uint8_t log_segments;
	uint8_t fcs_bytes;
	bool reports_hash;
	struct mlxk_data_seg *wqes;
	struct mlxk_data_seg segment; /* What all segments share while buffer_offset is set. */
	volatile struct mlxk_cq_record *cq_record;
	volatile struct mlxk_wq_record *rq_record;
	struct mlxk_queue_stats stats;
	struct mlxk_rx_fields ceiling; /* The most that a vector kernel takes of each field. */
	struct mlxk_rx_session session;
	struct mlxk_recovery recovery;
	struct mlxk_mr_cache keys;
	struct mlxk_rx_strides *strides;
	uint32_t buffer_bytes; /* With the headroom. */
	uint32_t max_frame;
	int timestamp_offset; /* In an mbuf; 0 for no timestamps. */
	uint64_t timestamp_flag;

	struct mlxk_port *port;
	uint16_t index;
	uint16_t descriptors;
	int socket;
	enum mlxk_rx_layout_id layout;
	bool strips;
	bool wants_strip; /* The program's last word, for the port or for this queue. */
	struct rte_eth_rxconf conf;
	struct mlxk_devx_cq cq;
	struct mlxk_devx_wq rq;
	struct mlx5dv_devx_event_channel *channel;
	uint32_t events;

	struct mlxk_rx_fields kinds[MLXK_RX_KINDS] __rte_cache_aligned;
};

#define MLXK_FOREACH_RXQ(rxq, data) \
	MLXK_FOREACH_QUEUE(struct mlxk_rxq, rxq, (data)->rx_queues, (data)->nb_rx_queues)

static inline uint64_t mlxk_rxq_offloads(const struct mlxk_rxq *rxq)
{
	uint64_t asked = rxq->conf.offloads | rxq->port->data->dev_conf.rxmode.offloads;

	return (asked & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP) |
	       (rxq->wants_strip ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0);
}

/* The number that an RQT knows the queue by, while the port is started. */
static inline uint32_t mlxk_rxq_number(const struct mlxk_port *port, uint16_t index)
{
	return ((const struct mlxk_rxq *)port->data->rx_queues[index])->rq.object.id;
}

extern const struct mlxk_rx_layout mlxk_rx_flat, mlxk_rx_chained, mlxk_rx_strided;

/* setup.c */
void mlxk_rx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info);
int mlxk_rxq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_rxconf *conf,
		   struct rte_mempool *pool);
void mlxk_rxq_release(struct rte_eth_dev *eth, uint16_t index);
void mlxk_rxq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_rxq_info *info);
/* Queues that are not set up anew follow the port's new offloads. */
void mlxk_rx_configure(const struct mlxk_port *port);
/* Whether the started queues have room for frames of that MTU. */
int mlxk_rx_check_mtu(const struct mlxk_port *port, uint16_t mtu);

/* life.c */
int mlxk_rx_start(struct rte_eth_dev *eth);
int mlxk_rx_stop(struct rte_eth_dev *eth);
int mlxk_rxq_start(struct rte_eth_dev *eth, uint16_t index);
int mlxk_rxq_stop(struct rte_eth_dev *eth, uint16_t index);
int mlxk_rxq_destroy(struct mlxk_rxq *rxq);
void mlxk_rxq_recover(struct mlxk_rxq *rxq);
void mlxk_rxq_strip_vlan(struct rte_eth_dev *eth, uint16_t index, int on);
/* Makes every queue follow the port's RTE_ETH_RX_OFFLOAD_VLAN_STRIP. */
int mlxk_rx_update_vlan_strip(struct mlxk_port *port);

/* path.c: sets this process's burst functions, for a started port or a stopped one. */
void mlxk_rx_install(struct rte_eth_dev *eth);
void mlxk_rx_choose_path(struct rte_eth_dev *eth);
int mlxk_rx_burst_mode(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_burst_mode *mode);

/* fields.c */
void mlxk_rx_fill_kinds(struct mlxk_rxq *rxq);
const uint32_t *mlxk_rx_packet_types(MLXK_PTYPES_PARAMETERS(eth, count));

/* peek.c */
mlxk_queue_count mlxk_rxq_count(void *queue);
int mlxk_rxq_descriptor_status(void *queue, uint16_t offset);
int mlxk_rxq_monitor(void *queue, struct rte_power_monitor_cond *condition);

/* interrupt.c */
int mlxk_rx_interrupts_start(struct rte_eth_dev *eth);
void mlxk_rx_interrupts_stop(struct rte_eth_dev *eth);
int mlxk_rxq_interrupt_enable(struct rte_eth_dev *eth, uint16_t index);
int mlxk_rxq_interrupt_disable(struct rte_eth_dev *eth, uint16_t index);

uint16_t mlxk_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_chained(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t mlxk_rx_burst_strided(void *queue, struct rte_mbuf **packets, uint16_t count);

/* clang-format off */
#define MLXK_RX_QUERY_OPS \
	.rxq_info_get = mlxk_rxq_info, \
	.rx_burst_mode_get = mlxk_rx_burst_mode, \
	.dev_supported_ptypes_get = mlxk_rx_packet_types, \
	.get_monitor_addr = mlxk_rxq_monitor
#define MLXK_RX_OPS \
	MLXK_RX_QUERY_OPS, \
	.rx_queue_setup = mlxk_rxq_setup, \
	.rx_queue_release = mlxk_rxq_release, \
	.rx_queue_start = mlxk_rxq_start, \
	.rx_queue_stop = mlxk_rxq_stop, \
	.rx_queue_intr_enable = mlxk_rxq_interrupt_enable, \
	.rx_queue_intr_disable = mlxk_rxq_interrupt_disable, \
	.vlan_strip_queue_set = mlxk_rxq_strip_vlan
/* clang-format on */

#endif
