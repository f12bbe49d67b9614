/* SPDX-License-Identifier: BSD-3-Clause */
/* Statistics. A port's come from its driver; a run's are what the streams counted themselves. */
#include "app/testpmd/stats.h"

#include <stdlib.h>

#include <rte_cycles.h>

#include "app/common/cli.h"

struct sample {
	struct rte_eth_stats stats;
	uint64_t cycles;
};

static struct sample last_shown[RTE_MAX_ETHPORTS];
static struct sample run_start[RTE_MAX_ETHPORTS];
static uint64_t run_start_cycles, run_cycles;

static int take_sample(const struct port *port, struct sample *sample)
{
	sample->cycles = rte_get_timer_cycles();
	return rte_eth_stats_get(port->id, &sample->stats);
}

static double per_second(uint64_t amount, uint64_t cycles)
{
	return cycles ? (double)amount * (double)rte_get_timer_hz() / (double)cycles : 0;
}

/* Someone else, such as a secondary process, may have reset the counter in between. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now >= before ? now - before : now;
}

static void print_counter(const char *label, uint64_t value)
{
	printf("  %s: %-12" PRIu64, label, value);
}

int stats_print_port(struct port *port)
{
	struct sample now, *before = &last_shown[port->id];
	const struct rte_eth_stats *stats = &now.stats;
	int err = port_check(port, take_sample(port, &now), "read statistics");
	uint64_t cycles = before->cycles ? now.cycles - before->cycles : 0;

	if (err)
		return err;
	printf("NIC statistics for port %u\n", port->id);
	print_counter("RX-packets", stats->ipackets);
	print_counter("RX-missed", stats->imissed);
	printf("  RX-bytes: %" PRIu64 "\n", stats->ibytes);
	print_counter("RX-errors", stats->ierrors);
	printf("   RX-nombuf: %" PRIu64 "\n", stats->rx_nombuf);
	print_counter("TX-packets", stats->opackets);
	print_counter("TX-errors", stats->oerrors);
	printf("  TX-bytes: %" PRIu64 "\n", stats->obytes);
	printf("  Rx-pps: %-16.0f  Rx-bps: %.0f\n",
	       per_second(growth(stats->ipackets, before->stats.ipackets), cycles),
	       per_second(growth(stats->ibytes, before->stats.ibytes), cycles) * CHAR_BIT);
	printf("  Tx-pps: %-16.0f  Tx-bps: %.0f\n",
	       per_second(growth(stats->opackets, before->stats.opackets), cycles),
	       per_second(growth(stats->obytes, before->stats.obytes), cycles) * CHAR_BIT);
	*before = now;
	return 0;
}

int stats_print_extended(struct port *port)
{
	int count = rte_eth_xstats_get_names(port->id, NULL, 0), got;
	struct rte_eth_xstat_name *names;
	struct rte_eth_xstat *values;

	if (count <= 0)
		return port_check(port, count, "list extended statistics");
	names = calloc(count, sizeof(*names));
	values = calloc(count, sizeof(*values));
	got = names && values ? rte_eth_xstats_get_names(port->id, names, count) : -ENOMEM;
	if (got == count)
		got = rte_eth_xstats_get(port->id, values, count);
	if (got == count) {
		printf("NIC extended statistics for port %u\n", port->id);
		for (int i = 0; i < count; i++)
			printf("%s: %" PRIu64 "\n", names[values[i].id].name, values[i].value);
	} else if (got >= 0) {
		got = -EAGAIN; /* the list changed between the calls */
	}
	free(values);
	free(names);
	return port_check(port, got, "read extended statistics");
}

static int after_clear(const struct port *port, int result)
{
	take_sample(port, &last_shown[port->id]);
	run_start[port->id] = last_shown[port->id];
	return port_check(port, result, "clear statistics");
}

int stats_clear(struct port *port)
{
	return after_clear(port, rte_eth_stats_reset(port->id));
}

int stats_clear_extended(struct port *port)
{
	int result = rte_eth_xstats_reset(port->id);

	/* The basic counters are among the extended ones, but an xstats reset may skip them. */
	return after_clear(port, result ? result : rte_eth_stats_reset(port->id));
}

void stats_begin_run(void)
{
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id) {
		take_sample(&ports[id], &last_shown[id]);
		/* Under --exit-after, what a port lost between its start and now counts too. */
		if (!options.exit_after)
			run_start[id] = last_shown[id];
	}
	run_start_cycles = rte_get_timer_cycles();
}

void stats_end_run(void)
{
	run_cycles = rte_get_timer_cycles() - run_start_cycles;
}

struct losses {
	uint64_t rx, tx;
};

static struct losses sum_losses(const struct port *only)
{
	struct losses sum = { 0 };
	struct sample now;
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id) {
		const struct rte_eth_stats *before = &run_start[id].stats;

		if ((only && only->id != id) || take_sample(&ports[id], &now) != 0)
			continue;
		sum.rx += growth(now.stats.imissed, before->imissed) +
			  growth(now.stats.ierrors, before->ierrors);
		sum.tx += growth(now.stats.oerrors, before->oerrors);
	}
	return sum;
}

uint64_t stats_lost_by_ports(void)
{
	struct losses sum = sum_losses(NULL);

	return sum.rx + sum.tx;
}

static uint64_t peek(const uint64_t *counter)
{
	return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

struct stream_counters stats_sum_streams(const struct streams *streams, const struct port *port)
{
	struct stream_counters sum = { 0 };

	for (const struct stream *s = streams->all; s < streams->all + streams->count; s++) {
		if (!port || port == s->rx_port) {
			sum.received += peek(&s->counters.received);
			sum.bad_ip_checksums += peek(&s->counters.bad_ip_checksums);
			sum.bad_l4_checksums += peek(&s->counters.bad_l4_checksums);
		}
		if (!port || port == s->tx_port) {
			sum.sent += peek(&s->counters.sent);
			sum.dropped += peek(&s->counters.dropped);
		}
	}
	return sum;
}

static void print_totals(const struct streams *streams, const struct port *port)
{
	struct stream_counters sum = stats_sum_streams(streams, port);
	struct losses lost = sum_losses(port);

	print_counter("RX-packets", sum.received);
	print_counter("RX-dropped", lost.rx);
	printf("  Rx-pps: %.0f\n", per_second(sum.received, run_cycles));
	print_counter("TX-packets", sum.sent);
	print_counter("TX-dropped", sum.dropped + lost.tx);
	printf("  Tx-pps: %.0f\n", per_second(sum.sent, run_cycles));
	if (options.mode == &mode_csum) {
		print_counter("Bad-ipcsum", sum.bad_ip_checksums);
		printf("  Bad-l4csum: %" PRIu64 "\n", sum.bad_l4_checksums);
	}
}

void stats_print_run(const struct streams *streams)
{
	bool several_queues = options.rx_queues > 1 || options.tx_queues > 1;
	uint16_t id;

	for (unsigned int i = 0; several_queues && i < streams->count; i++) {
		const struct stream *s = &streams->all[i];

		printf("RX Port %u/Queue %u -> TX Port %u/Queue %u:", s->rx_port->id, s->rx_queue,
		       s->tx_port->id, s->tx_queue);
		print_counter("received", peek(&s->counters.received));
		printf("  sent: %" PRIu64 "\n", peek(&s->counters.sent));
	}
	RTE_ETH_FOREACH_DEV (id) {
		printf("Forward statistics for port %u\n", id);
		print_totals(streams, &ports[id]);
	}
	printf("Accumulated forward statistics for all ports, over %.2f s\n",
	       (double)run_cycles / (double)rte_get_timer_hz());
	print_totals(streams, NULL);
}
