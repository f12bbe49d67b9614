/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Starts and stops forwarding. Worker lcores do it where EAL has any. With one lcore the main
 * thread does it in slices while it waits, so a command never runs beside a burst.
 */
#include "app/testpmd/forward.h"

#include <poll.h>
#include <sched.h>

#include <mlxk/sim.h>
#include <rte_cycles.h>
#include <rte_launch.h>

#include "app/common/cli.h"
#include "app/testpmd/stats.h"
#include "app/testpmd/streams.h"

#define SLICE_MS 10
#define ROUNDS_PER_CLOCK_READ 16
#define CARD_DRAIN_MS 100

static struct streams streams;
static bool running; /* read by the workers */
static bool quit;
static bool on_model;

static uint64_t now_ms(void)
{
	return rte_get_timer_cycles() / (rte_get_timer_hz() / MS_PER_S);
}

static void serve_streams(unsigned int worker)
{
	bool moved = false;

	for (unsigned int i = 0; i < streams.count; i++)
		if (streams.all[i].worker == worker)
			moved |= stream_serve(&streams.all[i]);
	/* The software adapter is a thread, and may be waiting for this very CPU. */
	if (!moved && on_model)
		sched_yield();
}

static int run_worker(void *index)
{
	while (__atomic_load_n(&running, __ATOMIC_RELAXED))
		serve_streams((uintptr_t)index);
	return 0;
}

static int check_start(unsigned int first_bursts)
{
	unsigned int most = RTE_MAX(rte_lcore_count() - 1, 1U);

	if (options.cores > most)
		return cli_fail(-EINVAL,
				"nb-cores is %" PRIu64
				", but EAL's lcores allow %u: give it %" PRIu64 " with -l",
				options.cores, most, options.cores + 1);
	if (first_bursts && !options.tx_queues)
		return cli_fail(-EINVAL, "tx_first needs txq to be at least 1");
	for (unsigned int i = 0; i < streams.count; i++) {
		const struct port *port = streams.all[i].tx_port;

		if (!port->started)
			return cli_fail(-EINVAL, "port %u is stopped: run 'port start all' first",
					port->id);
		if ((first_bursts || !options.mode->receives) && generate_check(port) != 0)
			return -EINVAL;
	}
	return 0;
}

int forward_start(unsigned int first_bursts)
{
	unsigned int lcore;
	uintptr_t worker = 0;
	int err = streams_create(&streams);

	if (!err)
		err = check_start(first_bursts);
	if (err) {
		streams_destroy(&streams);
		return err;
	}
	on_model = mlxk_sim_present();
	stats_begin_run();
	for (unsigned int burst = 0; burst < first_bursts; burst++)
		for (unsigned int i = 0; i < streams.count; i++)
			stream_send_generated(&streams.all[i]);
	running = true;
	printf("Forwarding started: mode %s, %u streams on %" PRIu64 " lcores, bursts of %" PRIu64
	       "\n",
	       options.mode->name, streams.count, options.cores, options.burst);
	RTE_LCORE_FOREACH_WORKER (lcore)
		if (worker < options.cores)
			rte_eal_remote_launch(run_worker, (void *)worker++, lcore);
	return 0;
}

/* A stop discards what the Tx rings hold, and ethdev cannot say when they are empty. */
static void drain(void)
{
	if (mlxk_sim_park() == 0) {
		mlxk_sim_step();
		mlxk_sim_resume();
	} else {
		rte_delay_us_sleep(CARD_DRAIN_MS * 1000);
	}
}

static uint64_t packets_done(void)
{
	struct stream_counters sum = stats_sum_streams(&streams, NULL);

	return options.mode->sends ? sum.sent : sum.received;
}

static uint64_t packets_lost(void)
{
	return stats_sum_streams(&streams, NULL).dropped + stats_lost_by_ports();
}

static int check_none_lost(void)
{
	uint64_t done = packets_done(), lost = packets_lost();

	if (lost)
		return cli_fail(-EIO,
				"packets were lost (%" PRIu64
				"): 'RX-dropped' and 'TX-dropped' say where",
				lost);
	if (done < options.exit_after)
		return cli_fail(-EINTR, "stopped after %" PRIu64 " of %" PRIu64 " packets", done,
				options.exit_after);
	return 0;
}

int forward_stop(void)
{
	int err;

	if (!running)
		return 0;
	__atomic_store_n(&running, false, __ATOMIC_RELAXED);
	rte_eal_mp_wait_lcore();
	stats_end_run();
	for (unsigned int i = 0; i < streams.count; i++)
		stream_drop_pending(&streams.all[i]);
	drain();
	stats_print_run(&streams);
	err = options.exit_after ? check_none_lost() : 0;
	streams_destroy(&streams);
	return err;
}

bool forward_is_running(void)
{
	return running;
}

void forward_print_totals(void)
{
	if (running) {
		stats_end_run();
		stats_print_run(&streams);
	} else {
		puts("Forwarding is stopped");
	}
}

int forward_print_streams(void)
{
	struct streams planned = streams;
	int err = running ? 0 : streams_create(&planned);

	if (err)
		return err;
	printf("%s packet forwarding, %s\n", options.mode->name, running ? "running" : "stopped");
	for (const struct stream *s = planned.all; s < planned.all + planned.count; s++)
		printf("  worker %u: RX P=%u/Q=%u -> TX P=%u/Q=%u\n", s->worker, s->rx_port->id,
		       s->rx_queue, s->tx_port->id, s->tx_queue);
	if (!running)
		streams_destroy(&planned);
	return 0;
}

/* A port's own counters cost a firmware command, so they are read only when nothing has moved. */
static bool count_is_reached(void)
{
	static uint64_t before;
	uint64_t done = packets_done();
	bool idle = done == before;

	before = done;
	return done + (idle ? packets_lost() : 0) >= options.exit_after;
}

enum forward_event forward_wait(int input, uint64_t timeout_ms)
{
	struct pollfd watch = { .fd = input, .events = POLLIN };
	bool forwards_here = running && rte_lcore_count() == 1;
	uint64_t start = now_ms();

	fflush(stdout);
	while (!forward_quit_requested()) {
		uint64_t slice_end = now_ms() + SLICE_MS;

		if (poll(&watch, 1, forwards_here ? 0 : SLICE_MS) > 0)
			return FORWARD_INPUT;
		while (forwards_here && now_ms() < slice_end)
			for (int round = 0; round < ROUNDS_PER_CLOCK_READ; round++)
				serve_streams(0);
		if (running && options.exit_after && count_is_reached())
			forward_request_quit();
		else if (now_ms() - start >= timeout_ms)
			return FORWARD_TIMEOUT;
	}
	return FORWARD_QUIT;
}

void forward_request_quit(void)
{
	__atomic_store_n(&quit, true, __ATOMIC_RELAXED);
}

bool forward_quit_requested(void)
{
	return __atomic_load_n(&quit, __ATOMIC_RELAXED);
}
