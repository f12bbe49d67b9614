/* SPDX-License-Identifier: BSD-3-Clause */
/* Filters, counts and steers the frames that pass the port in either direction. */
#include "sim/device/port.h"

#include <errno.h>
#include <stdlib.h>

#include "sim/device/eswitch.h"
#include "sim/device/transport.h"
#include "sim/kernel/switchdev.h"
#include "sim/wire/wire.h"

#define TURN_FRAMES 1024
/* A pcap frame that matches no queue is dropped only after this long without a firmware change. */
#define SETTLE_NS SIM_NS_PER_S
/*
 * A pcap input pauses at this many unconsumed CQEs, for at most this long: a driver may delay its
 * update of the consumer index.
 */
#define CAPTURE_LEAD 64
#define CAPTURE_PATIENCE_NS (SIM_NS_PER_S / 4)

int sim_frames_push(struct sim_frame_queue *queue, const void *frame, uint32_t length)
{
	uint32_t padded = MAX(length, SIM_FRAME_MIN);
	size_t needed = sizeof(padded) + padded;
	uint8_t *to;

	if (queue->tail + needed > queue->size && queue->head > queue->size / 2) {
		queue->tail -= queue->head;
		memmove(queue->bytes, queue->bytes + queue->head, queue->tail);
		queue->head = 0;
	}
	if (queue->tail + needed > queue->size) {
		to = realloc(queue->bytes, 2 * (queue->tail + needed));
		if (!to)
			return -ENOMEM;
		queue->bytes = to;
		queue->size = 2 * (queue->tail + needed);
	}
	to = mempcpy(queue->bytes + queue->tail, &padded, sizeof(padded));
	memset(mempcpy(to, frame, length), 0, padded - length);
	queue->tail += needed;
	return 0;
}

const uint8_t *sim_frames_peek(const struct sim_frame_queue *queue, uint32_t *length)
{
	if (queue->head == queue->tail)
		return NULL;
	memcpy(length, queue->bytes + queue->head, sizeof(*length));
	return queue->bytes + queue->head + sizeof(*length);
}

void sim_frames_pop(struct sim_frame_queue *queue)
{
	uint32_t length;

	if (sim_frames_peek(queue, &length))
		queue->head += sizeof(length) + length;
	if (queue->head == queue->tail)
		queue->head = queue->tail = 0;
}

/* Only the process that serves the port writes its counters, so no atomic add is needed. */
static void add(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
			      memory_order_relaxed);
}

static void count(struct sim_traffic *by_cast, const uint8_t *frame, uint32_t length)
{
	if (frame[0] & 1) {
		sim_traffic_count(by_cast, frame, length);
		return;
	}
	add(&by_cast[SIM_UNICAST].packets, 1);
	add(&by_cast[SIM_UNICAST].bytes, length);
}

/* Whose queues get the frames of this port's wire. */
static struct sim_adapter *receiver_of(struct sim_adapter *adapter)
{
	return adapter->eswitch ? adapter->eswitch->manager : adapter;
}

bool sim_port_has_room(struct sim_adapter *adapter)
{
	return adapter->route != MLXK_SIM_WIRE || !adapter->link_up ||
	       sim_wire_can_send(adapter->wire);
}

bool sim_port_can_send(struct sim_adapter *adapter)
{
	return adapter->eswitch ? sim_eswitch_can_send(adapter->eswitch) :
				  sim_port_has_room(adapter);
}

static void discard_outgoing(struct sim_adapter *adapter)
{
	add(&adapter->shared->counters.tx_discards, 1);
	adapter->counters.tx_discarded++;
}

static void transmit(struct sim_adapter *adapter, const uint8_t *frame, uint32_t length)
{
	struct sim_port_counters *counters = &adapter->shared->counters;
	uint32_t padded = MAX(length, SIM_FRAME_MIN);
	bool kept = true;

	count(counters->tx, frame, padded);
	adapter->counters.tx_frames++;
	adapter->counters.tx_bytes += padded;
	if (adapter->route == MLXK_SIM_WIRE)
		kept = sim_wire_send(adapter->wire, frame, length);
	else if (adapter->route == MLXK_SIM_COLLECT)
		kept = !sim_frames_push(&adapter->collected, frame, length);
	if (!kept)
		add(&counters->tx_discards, 1);
}

void sim_port_transmit(struct sim_adapter *adapter, const struct sim_packet *packet)
{
	if (!adapter->link_up || sim_port_is_oversize(adapter, packet->length))
		discard_outgoing(adapter);
	else
		transmit(adapter, packet->data, packet->length);
}

static void send_to_switch(struct sim_adapter *adapter, struct sim_packet packet)
{
	count(adapter->shared->counters.vport_tx, packet.data, MAX(packet.length, SIM_FRAME_MIN));
	sim_eswitch_forward(adapter->eswitch, &adapter->eswitch->own, adapter->index, &packet,
			    false);
	/* It may have come back, and no turn of receiving need follow. */
	sim_port_end_turn(adapter);
}

static void steer_outgoing(struct sim_adapter *adapter, const uint8_t *frame, uint32_t length,
			   uint32_t metadata, uint32_t sqn)
{
	struct sim_packet packet = {
		.data = frame, .length = length, .source_sqn = sqn, .registers[SIM_REG_A] = metadata
	};
	struct sim_verdict verdict;

	sim_parse(&packet, &adapter->model, 0);
	sim_steer(adapter, MLXK_FLOW_TABLE_NIC_TX, &packet, &verdict);
	sim_verdict_count(&verdict, SIM_FRAME_MIN);
	if (verdict.dropped || sim_port_is_oversize(adapter, verdict.unclaimed->length))
		discard_outgoing(adapter);
	else if (adapter->eswitch)
		send_to_switch(adapter, *verdict.unclaimed);
	else
		transmit(adapter, verdict.unclaimed->data, verdict.unclaimed->length);
	sim_verdict_release(&verdict);
}

void sim_port_send(struct sim_adapter *adapter, const uint8_t *frame, uint32_t length,
		   uint32_t metadata, uint32_t sqn)
{
	/* An e-switch needs no link to reach its other vports. */
	if ((!adapter->link_up && !adapter->eswitch) || sim_port_is_oversize(adapter, length))
		discard_outgoing(adapter);
	else if (adapter->root[MLXK_FLOW_TABLE_NIC_TX] || adapter->eswitch)
		steer_outgoing(adapter, frame, length, metadata, sqn);
	else
		transmit(adapter, frame, length);
}

/*
 * Whether the driver has finished setting up its rules. Until then, a pcap frame that matches no
 * queue waits: drivers add rules one by one, and rebuild them all for promiscuous mode.
 */
bool sim_port_is_settled(const struct sim_adapter *adapter)
{
	return (adapter->root[MLXK_FLOW_TABLE_NIC_RX] || adapter->root[MLXK_FLOW_TABLE_FDB]) &&
	       (sim_engine_is_stepping() || sim_clock_now_ns() - adapter->changed_ns > SETTLE_NS);
}

/* Returns false if the frame must be retried. That is only possible before its first delivery. */
static inline __attribute__((always_inline)) bool
deliver(struct sim_adapter *adapter, const struct sim_verdict *verdict, bool may_wait)
{
	for (unsigned int i = 0; i < verdict->tir_count; i++, may_wait = false) {
		struct sim_arrival arrival = { .packet = verdict->tirs[i].packet,
					       .tag = verdict->tirs[i].tag };
		struct sim_rq *rq =
			sim_tir_choose((struct sim_tir *)verdict->tirs[i].tir, &arrival);
		enum sim_delivery delivery = sim_rq_deliver(rq, &arrival);

		if (delivery == SIM_DELIVERED) {
			if (sim_has_faults(adapter))
				sim_inject_due_events(adapter, &rq->wq.object, SIM_FAULT_rx);
			continue;
		}
		if (may_wait && (delivery == SIM_RQ_EMPTY || !sim_port_is_settled(adapter)))
			return false;
		if (delivery == SIM_RQ_CLOSED) {
			add(&adapter->shared->counters.rx_discards, 1);
			adapter->counters.rx_discarded++;
			continue;
		}
		adapter->counters.rx_no_buffer++;
		if (rq->counter)
			rq->counter->out_of_buffer++;
	}
	return true;
}

/*
 * Where functions share the port, the e-switch or the MPFS gives each only the addresses that its
 * netdev asked for (Linux: core/eswitch.c, core/en_fs.c).
 */
static bool passes_switch(const struct sim_adapter *adapter, const uint8_t *frame)
{
	const struct sim_model *model = &adapter->model;
	const bool is_tagged = frame[12] == 0x81 && frame[13] == 0;

	if (!model->vf)
		return !(frame[0] & 1 ? model->vf_multicast : model->multi_pf) ||
		       sim_netdev_wants(&adapter->shared->netdev, frame, true);
	if (adapter->shared->function != SIM_PHYSICAL)
		return true; /* In switchdev mode, the FDB alone decides. */
	/*
	 * ESXi passes a VLAN only if the guest has a VLAN interface for it, which is not modelled
	 * (DPDK: net/mlx5/linux/mlx5_vlan_os.c).
	 */
	if (is_tagged && model->hypervisor == SIM_MODEL_HYPERVISOR_VMWARE)
		return false;
	return sim_netdev_wants(&adapter->shared->netdev, frame, model->trusted);
}

bool sim_port_take_switched(struct sim_adapter *adapter, const struct sim_packet *packet,
			    unsigned int port, bool may_wait)
{
	struct sim_verdict verdict;
	bool taken;

	if (sim_port_is_oversize(adapter, packet->length)) {
		adapter->counters.rx_discarded++;
		return true;
	}
	sim_steer(adapter, MLXK_FLOW_TABLE_NIC_RX, packet, &verdict);
	taken = deliver(adapter, &verdict, may_wait);
	if (taken && !verdict.tir_count && verdict.dropped) {
		adapter->counters.rx_discarded++;
	} else if (taken && !verdict.tir_count) {
		adapter->counters.rx_unclaimed++;
		sim_switchdev_receive(port, packet->source->vport,
				      verdict.unclaimed->registers[SIM_REG_C], packet->length);
	}
	if (taken) {
		sim_traffic_count(adapter->shared->counters.vport_rx, packet->data, packet->length);
		sim_verdict_count(&verdict, 0);
	}
	sim_verdict_release(&verdict);
	return taken;
}

/* Returns false if the frame must be retried. It stays out of a plain port's way. */
static __attribute__((noinline)) bool take_to_switch(struct sim_adapter *adapter,
						     struct sim_packet *packet, bool may_wait)
{
	struct sim_eswitch *eswitch = adapter->eswitch;

	if (may_wait && !sim_eswitch_takes_captures(eswitch))
		return false;
	if (!sim_adapter_is_alive(eswitch->manager))
		adapter->counters.rx_lost++;
	else if (!sim_eswitch_forward(eswitch, &eswitch->uplink, adapter->index, packet, may_wait))
		return false;
	count(adapter->shared->counters.rx, packet->data, packet->length);
	return true;
}

/* Returns false if the frame must be retried. */
static bool take_in(struct sim_adapter *adapter, const uint8_t *frame, uint32_t length,
		    bool may_wait)
{
	struct sim_port_counters *counters = &adapter->shared->counters;
	const struct sim_model *model = &adapter->model;
	bool oversize = sim_port_is_oversize(adapter, length);
	struct sim_verdict verdict;
	struct sim_packet packet;
	bool taken;

	if (oversize || !passes_switch(adapter, frame)) {
		if (may_wait && !sim_port_is_settled(receiver_of(adapter)))
			return false;
		add(&counters->rx_oversize, oversize);
		adapter->counters.rx_discarded++;
		return true;
	}
	packet.data = frame;
	packet.length = length;
	packet.source_sqn = 0;
	packet.source = NULL;
	memset(packet.registers, 0, sizeof(packet.registers));
	sim_parse(&packet, model, 0);
	if (adapter->eswitch)
		return take_to_switch(adapter, &packet, may_wait);
	sim_steer(adapter, MLXK_FLOW_TABLE_NIC_RX, &packet, &verdict);
	taken = (verdict.tir_count || !may_wait || sim_port_is_settled(adapter)) &&
		deliver(adapter, &verdict, may_wait);
	if (verdict.copies)
		sim_verdict_release(&verdict);
	if (!taken)
		return false;
	if (!verdict.tir_count && !verdict.dropped) {
		adapter->counters.rx_unclaimed++;
		add(&counters->rx_unsteered, 1);
		sim_wire_pass_on(adapter->wire, frame, length);
	}
	adapter->counters.rx_discarded += !verdict.tir_count && verdict.dropped;
	count(counters->rx, frame, length);
	sim_verdict_count(&verdict, 0);
	return true;
}

/* Returns false if the frame must be retried, with the same `damage`. */
static bool arrive(struct sim_adapter *adapter, struct sim_frame *frame, struct sim_damage *damage,
		   bool may_wait)
{
	if (!adapter->link_up) {
		adapter->counters.rx_lost += !may_wait;
		return !may_wait;
	}
	if (!sim_has_faults(adapter))
		return take_in(adapter, frame->data, frame->length, may_wait);
	if (!damage->chosen)
		*damage = sim_damage_choose(adapter);
	sim_damage_apply(damage, frame);
	if (!damage->fatal && !take_in(adapter, frame->data, frame->length, may_wait))
		return false;
	damage->chosen = false;
	return true;
}

/*
 * How many pcap frames may be received now. A card drains SQs as fast as it fills RQs, but the
 * engine thread can be descheduled. A program that forwarded a whole ring of frames meanwhile would
 * find its SQ full.
 */
uint32_t sim_port_capture_allowance(struct sim_adapter *adapter)
{
	const struct sim_object *rq;
	uint32_t backlog = 0;

	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (sim_adapters[port] && sim_adapters[port]->wire &&
		    !sim_port_can_send(sim_adapters[port]))
			return 0;
	TAILQ_FOREACH (rq, &adapter->objects[SIM_TYPE_rq], link)
		backlog += sim_cq_backlog(((const struct sim_wq *)rq)->cq);
	if (backlog >= CAPTURE_LEAD && sim_clock_now_ns() - adapter->fed_ns < CAPTURE_PATIENCE_NS)
		return 0;
	adapter->fed_ns = sim_clock_now_ns();
	return backlog < CAPTURE_LEAD ? CAPTURE_LEAD - backlog : CAPTURE_LEAD;
}

void sim_port_end_turn(struct sim_adapter *adapter)
{
	sim_cqs_close_compressed_runs(adapter);
}

unsigned int sim_port_receive(struct sim_adapter *adapter)
{
	bool may_wait = sim_wire_waits(adapter->wire);
	uint32_t turn = may_wait && !sim_engine_is_stepping() ?
				sim_port_capture_allowance(receiver_of(adapter)) :
				TURN_FRAMES;
	struct sim_frame frame;
	unsigned int taken = 0;

	while ((frame.data = sim_frames_peek(&adapter->injected, &frame.length))) {
		arrive(adapter, &frame, &(struct sim_damage){ 0 }, false);
		sim_frames_pop(&adapter->injected);
		taken++;
	}
	for (; turn && sim_wire_peek(adapter->wire, &frame); turn--, taken++) {
		if (!arrive(adapter, &frame, &adapter->damage, may_wait))
			break;
		sim_wire_consume(adapter->wire);
	}
	if (adapter->eswitch)
		taken += sim_eswitch_poll(adapter);
	sim_port_end_turn(receiver_of(adapter));
	return taken;
}
