/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Completion streams. The adapter is parked, and the input takes its place: it writes true
 * completions into a queue's CQ, or changes them first. True ones must give the right packets.
 * Whatever the others say, nothing outside a ring or a buffer is touched, and every mbuf and
 * operation comes back once.
 */
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include <mlxk/mlxk.h>
#include <rte_dmadev.h>
#include <rte_flow.h>
#include <rte_malloc.h>
#include <rte_vect.h>

#include "common/offload/cq.h"
#include "drivers/common/queue.h"
#include "drivers/net/rx/cqe.h"
#include "drivers/net/tx/complete.h"
#include "sim/run/run.h"
#include "test/stress/fuzz/eal.h"

#define DESCRIPTORS 64
#define MBUFS 767
#define MAX_BURST 64
#define MAX_HELD 128
#define MAX_STEPS 64
/* Every layout has buffers for this many frames. */
#define IN_FLIGHT 32
#define DEPTH 12
#define MPRQ "mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_size=8,mprq_max_memcpy_len=64"

/* One for each burst function of both directions. */
static const struct test_setup setups[] = {
	{ .args = "", .tx_offloads = RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE },
	{ .args = "rx_vec_en=0,txq_mpw_en=0" },
	{ .args = "txqs_min_inline=0",
	  .buffer_bytes = 512,
	  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_KEEP_CRC,
	  .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS },
	{ .args = MPRQ },
	{ .args = MPRQ,
	  .buffer_bytes = 512,
	  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_KEEP_CRC },
};

static struct test_port ports[RTE_DIM(setups)];
static struct mlxk_device *device;
static int16_t dma;
static uint8_t *memory;

/* The adapter's end of a CQ. */
struct stream {
	struct input *input;
	struct mlxk_cqe *first;
	size_t entry_bytes;
	uint32_t size;
	uint32_t index;
	bool lied;
};

static struct mlxk_cqe *slot_at(const struct stream *stream, uint32_t index)
{
	return RTE_PTR_ADD(stream->first, index % stream->size * stream->entry_bytes);
}

static void put(struct stream *stream, struct mlxk_cqe cqe)
{
	cqe.op_own |= stream->index / stream->size & MLXK_CQE_OWNER;
	*slot_at(stream, stream->index++) = cqe;
}

/* Changes a word of a recent entry, or the place of the next. */
static void lie(struct stream *stream)
{
	struct input *input = stream->input;
	struct mlxk_cqe *cqe = slot_at(stream, stream->index - 1 - input_byte(input));
	unsigned int at = 32 * input_below(input, sizeof(*cqe) / sizeof(uint32_t));

	stream->lied = true;
	if (input_below(input, 16) == 15)
		stream->index = input_number(input, stream->index);
	else
		mlxk_bits_set(cqe, at, 32, input_number(input, mlxk_bits_get(cqe, at, 32)));
}

static struct mlxk_cqe with_error(struct stream *stream, struct mlxk_cqe cqe, unsigned int opcode)
{
	((uint8_t *)&cqe)[offsetof(struct mlxk_error_cqe, syndrome)] =
		input_below(stream->input, 32);
	cqe.op_own = opcode << MLXK_CQE_OPCODE_SHIFT;
	stream->lied = true;
	return cqe;
}

struct reception {
	struct stream stream;
	const struct mlxk_rxq *rxq;
	uint32_t written, taken;
	uint32_t lengths[IN_FLIGHT];
	struct rte_mbuf *held[MAX_HELD];
	unsigned int held_count;
};

static rte_be32_t next_length(struct reception *rx)
{
	bool mprq = rx->rxq->base.needs & MLXK_RX_MPRQ;
	uint32_t length = RTE_ETHER_MIN_LEN + input_below(rx->stream.input, 190) * (mprq ? 1 : 7);

	rx->lengths[rx->written++ % IN_FLIGHT] = length - rx->rxq->fcs_bytes;
	return rte_cpu_to_be_32((mprq ? RTE_BIT32(MLXK_CQE_STRIDES_SHIFT) : 0) | length);
}

/* One plain completion, or a compressed session of more. */
static void write_packets(struct reception *rx, uint32_t count)
{
	struct stream *stream = &rx->stream;
	struct mlxk_cqe cqe = { .op_own = MLXK_CQE_RX << MLXK_CQE_OPCODE_SHIFT };
	uint32_t title = stream->index;

	if (!count || (!stream->lied && rx->written - rx->taken + count > IN_FLIGHT))
		return;
	cqe.headers = input_byte(stream->input);
	cqe.pkt_info = cqe.checks = input_byte(stream->input);
	cqe.sop_drop_qpn = rte_cpu_to_be_32(input_below(stream->input, 2));
	cqe.byte_cnt = count == 1 ? next_length(rx) : rte_cpu_to_be_32(count);
	cqe.op_own |= count == 1 ? 0 : MLXK_CQE_COMPRESSED;
	put(stream, cqe);
	for (uint32_t i = 0; count > 1 && i < count; i++) {
		uint32_t array = RTE_MAX(RTE_ALIGN_FLOOR(i, MLXK_MINI_CQES_PER_ARRAY), 1u);
		struct mlxk_mini_cqe *minis = (void *)slot_at(stream, title + array);

		minis[i % MLXK_MINI_CQES_PER_ARRAY].byte_cnt = next_length(rx);
	}
	stream->index = title + count;
}

static void check_packet(struct reception *rx, struct rte_mbuf *packet)
{
	const char *reason;

	assert(rte_mbuf_check(packet, true, &reason) == 0);
	for (const struct rte_mbuf *mbuf = packet; mbuf; mbuf = mbuf->next)
		assert(mbuf->data_off + mbuf->data_len <= mbuf->buf_len &&
		       !__asan_region_is_poisoned(rte_pktmbuf_mtod(mbuf, void *), mbuf->data_len));
	assert(rx->stream.lied ||
	       (rx->taken != rx->written && packet->pkt_len == rx->lengths[rx->taken % IN_FLIGHT]));
	rx->taken++;
}

static uint16_t poll_packets(struct reception *rx, uint16_t port_id, uint16_t wanted, bool hold)
{
	struct rte_mbuf **packets = malloc(wanted * sizeof(*packets));
	uint16_t count = rte_eth_rx_burst(port_id, 0, packets, wanted);

	assert(count <= wanted);
	for (uint16_t i = 0; i < count; i++) {
		check_packet(rx, packets[i]);
		if (hold && rx->held_count < MAX_HELD && packets[i]->nb_segs == 1)
			rx->held[rx->held_count++] = packets[i];
		else
			rte_pktmbuf_free(packets[i]);
	}
	free(packets);
	return count;
}

static void receive(struct input *input, uint16_t port_id)
{
	const struct mlxk_rxq *rxq = rte_eth_devices[port_id].data->rx_queues[0];
	struct reception rx = { { input, rxq->cqes, MLXK_CQE_BYTES, rxq->cq_mask + 1, 0, false },
				.rxq = rxq };

	for (int step = 0; step < MAX_STEPS && input->size; step++) {
		unsigned int what = input_below(input, 8),
			     count = input_below(input, MAX_BURST + 1);

		if (what <= 2) {
			write_packets(&rx, what ? count : 1);
		} else if (what <= 4) {
			poll_packets(&rx, port_id, count, what == 4);
		} else if (what == 5) {
			int waiting = rte_eth_rx_queue_count(port_id, 0);

			assert(rx.stream.lied || waiting >= (rx.written != rx.taken));
			rte_eth_rx_descriptor_status(port_id, 0, count);
		} else if (what == 6) {
			put(&rx.stream,
			    with_error(&rx.stream, (struct mlxk_cqe){ 0 }, MLXK_CQE_RX_ERROR));
		} else {
			lie(&rx.stream);
		}
	}
	for (int i = 0; i < 4; i++)
		poll_packets(&rx, port_id, MAX_BURST, false);
	assert(rx.stream.lied || rx.taken == rx.written);
	rte_pktmbuf_free_bulk(rx.held, rx.held_count);
}

static void send_packets(const struct test_port *port, unsigned int count, unsigned int segments)
{
	struct rte_mbuf *packets[MAX_BURST];
	uint16_t sent;

	assert(!rte_pktmbuf_alloc_bulk(port->pool, packets, count));
	for (unsigned int i = 0; i < count; i++) {
		rte_pktmbuf_append(packets[i], RTE_ETHER_MIN_LEN + 4 * i);
		for (unsigned int more = 1; more < segments; more++) {
			struct rte_mbuf *tail = rte_pktmbuf_alloc(port->pool);

			assert(rte_pktmbuf_append(tail, 100) &&
			       !rte_pktmbuf_chain(packets[i], tail));
		}
	}
	sent = rte_eth_tx_burst(port->id, 0, packets, count);
	assert(sent <= count);
	rte_pktmbuf_free_bulk(packets + sent, count - sent);
}

static void transmit(struct input *input, const struct test_port *port, bool chains)
{
	const struct mlxk_txq *txq = rte_eth_devices[port->id].data->tx_queues[0];
	struct stream stream = { input, txq->cqes, MLXK_CQE_BYTES, txq->cq_mask + 1, 0, false };

	for (int step = 0; step < MAX_STEPS && input->size; step++) {
		unsigned int what = input_below(input, 8),
			     count = input_below(input, MAX_BURST + 1);
		/* Only some of these blocks start a WQE that asked for a completion. */
		struct mlxk_cqe cqe = { .wqe_counter = rte_cpu_to_be_16(txq->blocks_head - count) };

		if (what <= 1)
			send_packets(port, count, chains && what ? 3 : 1);
		else if (what <= 4)
			put(&stream, what == 4 ? with_error(&stream, cqe, MLXK_CQE_TX_ERROR) : cqe);
		else if (what == 5)
			assert(rte_eth_tx_done_cleanup(port->id, 0, count) <=
			       txq->base.descriptors);
		else if (what == 6)
			rte_eth_tx_descriptor_status(port->id, 0, count);
		else
			lie(&stream);
		assert(txq->head - txq->tail <= txq->base.descriptors &&
		       txq->head - txq->done <= txq->head - txq->tail);
	}
	/* Or stopping would wait for what is left. */
	stream.index = txq->cq_index;
	put(&stream, (struct mlxk_cqe){ .op_own = MLXK_CQE_TX_ERROR << MLXK_CQE_OPCODE_SHIFT });
}

/* The pool's own count would hide an mbuf that is in it twice. */
static void check_pool(struct rte_mempool *pool)
{
	struct rte_mbuf *mbufs[MBUFS + 1];
	unsigned int count = 0;

	while (count <= MBUFS && (mbufs[count] = rte_mbuf_raw_alloc(pool))) {
		struct rte_mbuf *mbuf = mbufs[count++];

		assert(mbuf->pool == pool && mbuf->buf_addr == mbuf + 1 && !mbuf->next);
		assert(rte_mbuf_refcnt_update(mbuf, 1) == 2);
	}
	assert(count == MBUFS);
	while (count--) {
		rte_mbuf_refcnt_set(mbufs[count], 1);
		rte_mbuf_raw_free(mbufs[count]);
	}
}

static void run_port(struct input *input, bool sends)
{
	unsigned int index = input_below(input, RTE_DIM(ports));
	const struct test_port *port = &ports[index];

	test_port_start(port);
	if (sends)
		transmit(input, port, setups[index].tx_offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	else
		receive(input, port->id);
	assert(!rte_eth_dev_stop(port->id));
	check_pool(port->pool);
}

static struct stream stream_of(struct input *input, const struct mlxk_cq *cq)
{
	return (struct stream){ input,	   mlxk_cq_entry(cq, 0), cq->entry_bytes,
				cq->count, cq->consumer,	 false };
}

static void write_request(struct stream *stream, const struct mlxk_qp *qp, bool fails)
{
	struct mlxk_cqe cqe = {
		.sop_drop_qpn = rte_cpu_to_be_32(qp->devx.number),
		.wqe_counter = rte_cpu_to_be_16(input_number(stream->input, 0)),
	};

	put(stream, fails ? with_error(stream, cqe, MLXK_CQE_TX_ERROR) : cqe);
}

static void poll_library(struct mlxk_cq *cq, struct mlxk_qp *const *qps, unsigned int wanted)
{
	struct mlxk_completion *completions = malloc(wanted * sizeof(*completions));
	unsigned int count = mlxk_cq_poll(cq, completions, wanted);

	assert(count <= wanted);
	for (const struct mlxk_completion *at = completions; at < completions + count; at++)
		assert(at->qp == qps[0] || at->qp == qps[1] || at->result == MLXK_RESULT_SIGNATURE);
	free(completions);
}

static void run_library(struct input *input)
{
	const struct mlxk_qp_attr attr = { .depth = DEPTH, .max_sges = 1 };
	struct mlxk_qp *qps[2];
	struct stream stream;
	struct mlxk_cq *cq;

	assert(!mlxk_cq_create(device, &(struct mlxk_cq_attr){ .depth = 2 * DEPTH }, &cq));
	assert(!mlxk_qp_create(cq, &attr, &qps[0]) && !mlxk_qp_create(cq, &attr, &qps[1]));
	stream = stream_of(input, cq);
	for (int step = 0; step < MAX_STEPS && input->size; step++) {
		struct mlxk_qp *qp = qps[input_below(input, 2)];
		unsigned int what = input_below(input, 8), room = mlxk_qp_room(qp);

		assert(room <= DEPTH);
		if (what <= 1)
			assert(!mlxk_qp_write(qp, &(struct mlxk_request){ .signal = what },
					      &(struct mlxk_sge){ .length = 1 }, 1,
					      (struct mlxk_remote){ 0 }) == !!room);
		else if (what <= 4)
			write_request(&stream, qp, what == 4);
		else if (what == 5)
			poll_library(cq, qps, input_below(input, MAX_BURST));
		else if (what == 6)
			assert(!mlxk_qp_reconnect(qp));
		else
			lie(&stream);
	}
	assert(!mlxk_qp_destroy(qps[0]) && !mlxk_qp_destroy(qps[1]) && !mlxk_cq_destroy(cq));
}

/* The ring of operations, through the simplest driver that uses it. */
static void run_ring(struct input *input)
{
	const struct rte_dma_vchan_conf conf = { .direction = RTE_DMA_DIR_MEM_TO_MEM,
						 .nb_desc = DESCRIPTORS };
	struct mlxk_op_queue *channel = rte_dma_fp_objs[dma].dev_private;
	uint16_t pending = 0, next = 0;
	struct stream stream;

	assert(!rte_dma_vchan_setup(dma, 0, &conf) && !rte_dma_start(dma));
	stream = stream_of(input, channel->ring.cq);
	for (int step = 0; step < MAX_STEPS && input->size; step++) {
		enum rte_dma_status_code codes[MAX_BURST];
		unsigned int what = input_below(input, 8);
		uint16_t count, last;

		if (what <= 2) {
			pending += rte_dma_copy(dma, 0, (uintptr_t)memory, (uintptr_t)memory + 1, 1,
						what ? RTE_DMA_OP_FLAG_SUBMIT : 0) >= 0;
		} else if (what <= 4) {
			write_request(&stream, channel->ring.qp, what == 4);
		} else if (what <= 6) {
			count = rte_dma_completed_status(dma, 0, 1 + input_below(input, MAX_BURST),
							 &last, codes);
			assert(count <= pending &&
			       (!count || last == (uint16_t)(next + count - 1)));
			pending -= count;
			next += count;
		} else {
			lie(&stream);
		}
	}
	/* Or stopping would wait for what is left. */
	channel->ring.done = channel->ring.tail = channel->ring.posted = channel->ring.head;
	channel->ring.state = MLXK_RING_READY;
	for (uint32_t i = 0; i < stream.size; i++)
		slot_at(&stream, i)->op_own = MLXK_CQE_EMPTY;
	assert(!rte_dma_stop(dma));
}

/* DPDK's header fills only the end of the line before an mbuf. */
static void guard_mbuf(struct rte_mempool *pool, void *unused __rte_unused, void *mbuf,
		       unsigned int index __rte_unused)
{
	__asan_poison_memory_region(RTE_PTR_SUB(mbuf, pool->header_size),
				    pool->header_size - sizeof(struct rte_mempool_objhdr));
}

static void close_all(void)
{
	assert(!mlxk_device_close(device));
	for (unsigned int i = 0; i <= RTE_DIM(ports); i++)
		test_device_remove(i);
}

void fuzz_prepare(void)
{
	fuzz_start_eal();
	assert(!rte_vect_set_max_simd_bitwidth(RTE_VECT_SIMD_256));
	for (unsigned int i = 0; i < RTE_DIM(ports); i++) {
		struct test_setup setup = setups[i];

		setup.device = i;
		setup.descriptors = i == 2 ? 4 * DESCRIPTORS : DESCRIPTORS;
		setup.mbufs = MBUFS;
		test_port_probe(&ports[i], &setup);
		test_port_configure(&ports[i], &setup);
		assert(!rte_eth_tx_queue_setup(ports[i].id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL));
		assert(!rte_flow_isolate(ports[i].id, true, NULL)); /* No filters to make. */
		rte_mempool_obj_iter(ports[i].pool, guard_mbuf, NULL);
	}
	assert(!test_device_probe(RTE_DIM(ports), "class=dma") && (dma = rte_dma_next_dev(0)) >= 0);
	assert(!rte_dma_configure(dma, &(struct rte_dma_conf){ .nb_vchans = 1 }));
	assert(!mlxk_device_open(test_device_address(RTE_DIM(ports)), &device));
	assert((memory = rte_malloc(NULL, 2, 0)));
	atexit(close_all);
}

void fuzz_run(struct input *input)
{
	unsigned int what = input_below(input, 8);

	if (what == 7)
		run_ring(input);
	else if (what == 6)
		run_library(input);
	else
		run_port(input, what >= 4);
	/* The model made none of these completions, so to it the driver seems to overrun rings. */
	sim_run()->violations = 0;
}
