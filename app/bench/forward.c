/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workloads on the stepped adapter. A round is one burst or, with several pools, one burst
 * from each of several queues, shuffled together.
 */
#include <stdlib.h>

#include <mlxk/sim.h>

#include "app/bench/ethernet.h"
#include "app/common/cli.h"

static const struct ethernet_settings *const settings = &ethernet.settings;

static void inject(enum side side, unsigned int first, unsigned int count)
{
	for (unsigned int i = first; i < first + count; i++)
		frame_inject(side, &ethernet.frames[i % LAP]);
	mlxk_sim_step();
}

/* Both sides make the same choices, which do not repeat: a CPU would learn a lap's branches. */
static unsigned int choose(enum side side, unsigned int limit)
{
	static unsigned short states[SIDES][3];

	return (unsigned int)(erand48(states[side]) * limit);
}

struct packet {
	struct rte_mbuf *mbuf;
	const struct frame *frame;
	bool sums;
};

static int receive_round(enum side side, unsigned int first, struct packet *packets,
			 struct stopwatch *watch, bool checked)
{
	unsigned int burst = settings->burst, group = ethernet.round_queues, count = 0;
	struct rte_mbuf *mbufs[2 * FULL_BURST];
	int err = 0;

	for (unsigned int queue = 0; !err && queue < group; queue++) {
		err = ports_receive(side, (first / burst + queue) % settings->queues, mbufs, watch);
		for (unsigned int i = 0; !err && i < burst; i++, count++) {
			const struct packet packet = { mbufs[i],
						       &ethernet.frames[first + i * group + queue],
						       choose(side, 4) != 0 };
			unsigned int place = group > 1 ? choose(side, count + 1) : count;

			if (checked)
				err = frame_check_mbuf(side, packet.frame, packet.mbuf);
			frame_prepare_to_send(packet.mbuf, packet.sums, checked);
			packets[count] = packets[place];
			packets[place] = packet;
		}
	}
	return err;
}

static int run_round(enum side side, unsigned int first, struct stopwatch watches[PHASES],
		     bool checked)
{
	static unsigned int bursts[SIDES];
	static struct packet packets[MAX_POOLS * FULL_BURST];
	unsigned int burst = settings->burst, size = burst * ethernet.round_queues;
	struct rte_mbuf *mbufs[FULL_BURST];
	uint64_t delay_ns;
	int err;

	inject(side, first + settings->backlog, size);
	err = receive_round(side, first, packets, &watches[0], checked);
	for (unsigned int at = 0; !err && at < size; at += burst) {
		for (unsigned int i = 0; i < burst; i++)
			mbufs[i] = packets[at + i].mbuf;
		delay_ns = frames_stamp(side, mbufs, burst);
		err = ports_send(side, bursts[side]++ % settings->tx_queues, mbufs, &watches[1]);
		if (delay_ns)
			mlxk_sim_advance(delay_ns);
		mlxk_sim_step();
	}
	for (unsigned int at = 0; !err && checked && at < size; at++)
		err = frame_check_sent(side, packets[at].frame, packets[at].sums);
	return err;
}

/* What has left so far: bytes on a wire, or frames at a VF. */
static uint64_t read_sent(enum side side)
{
	uint64_t count = 0;

	mlxk_sim_counter(ethernet.wires[side], settings->representor ? "rx_unclaimed" : "tx_bytes",
			 &count);
	return count;
}

static int run_rounds(enum side side, struct stopwatch watches[PHASES], bool checked)
{
	uint64_t due = read_sent(side) + (settings->representor ? LAP : frames_sent_bytes());
	int err =
		mlxk_sim_route(ethernet.wires[side], checked ? MLXK_SIM_COLLECT : MLXK_SIM_DISCARD);

	for (unsigned int first = 0; !err && first < LAP;
	     first += settings->burst * ethernet.round_queues)
		err = run_round(side, first, watches, checked);
	if (!err && read_sent(side) != due)
		return cli_fail(-EIO, "%s: a lap put too few or too many bytes on the wire",
				side_names[side]);
	return err;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES])
{
	return run_rounds(side, watches, false);
}

static int verify_lap(enum side side)
{
	return run_rounds(side, (struct stopwatch[PHASES]){ 0 }, true);
}

static int open_stepped(const void *given)
{
	int err = ports_open(given);

	for (enum side side = 0; !err && side < SIDES; side++) {
		mlxk_sim_seed(0);
		for (unsigned int first = 0; first < settings->backlog; first += settings->burst)
			inject(side, first, settings->burst);
		/* With several queues, it takes several laps until every ring has wrapped. */
		for (int lap = 1; !err && lap < RTE_MAX(settings->queues, settings->tx_queues);
		     lap++)
			err = run_lap(side, (struct stopwatch[PHASES]){ 0 });
	}
	return err;
}

const struct workload forward_workload = {
	.unit = "packet",
	.phases = { "rx", "tx" },
	.counts_bus = true,
	.open = open_stepped,
	.lap = run_lap,
	.verify = verify_lap,
	.describe = ports_describe,
	.close = ports_close,
};

/* The stock driver's representors do not start without software steering. */
const struct workload representor_workload = {
	.unit = "packet",
	.phases = { "rx", "tx" },
	.counts_bus = true,
	.needs_sw_steering = true,
	.needs_switch = true,
	.open = open_stepped,
	.lap = run_lap,
	.verify = verify_lap,
	.describe = ports_describe,
	.close = ports_close,
};

/* One poll is shorter than the clock's own noise, so the whole lap is timed at once. */
static int poll_lap(enum side side, struct stopwatch watches[PHASES])
{
	struct rte_mbuf *mbufs[FULL_BURST];
	unsigned int received = 0;

	stopwatch_start(&watches[0]);
	for (unsigned int i = 0; i < LAP; i++)
		received += measured_rx(ethernet.port_ids[side], 0, mbufs, FULL_BURST);
	stopwatch_stop(&watches[0]);
	return received ? cli_fail(-EIO, "%s: an empty queue gave frames", side_names[side]) : 0;
}

const struct workload empty_poll_workload = {
	.unit = "poll",
	.phases = { "rx" },
	.counts_bus = true,
	.open = open_stepped,
	.lap = poll_lap,
	.verify = verify_lap,
	.describe = ports_describe,
	.close = ports_close,
};
