/* SPDX-License-Identifier: BSD-3-Clause */
/* One table gives each option's parser, range and line of help. Spellings are dpdk-testpmd's. */
#include "app/testpmd/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "app/common/cli.h"
#include "app/testpmd/mode.h"

#define MIN_TX_FRAME 42 /* Ethernet, IPv4 and UDP headers */

struct options options = {
	.mode = &mode_io,
	.port_mask = UINT64_MAX,
	.cores = 1,
	.rx_queues = 1,
	.tx_queues = 1,
	.rx_descriptors = 512,
	.tx_descriptors = 512,
	.burst = 32,
	.mbuf_size = RTE_MBUF_DEFAULT_BUF_SIZE,
	.mbuf_cache = 250,
	.rss_types = RTE_ETH_RSS_IP,
	.tx_segment_sizes = { 64 },
	.tx_segments = 1,
};

struct row {
	const char *name;
	const char *value_name; /* null for a switch */
	int (*set)(const struct row *row, const char *value);
	void *target;
	uint64_t min; /* for a switch, the bits that it stands for */
	uint64_t max;
	const char *help;
};

static int set_switch(const struct row *row, const char *value __rte_unused)
{
	*(bool *)row->target = true;
	return 0;
}

static int add_bits(const struct row *row, const char *value __rte_unused)
{
	*(uint64_t *)row->target |= row->min;
	return 0;
}

static int set_bits(const struct row *row, const char *value __rte_unused)
{
	*(uint64_t *)row->target = row->min;
	return 0;
}

static int ignore(const struct row *row __rte_unused, const char *value __rte_unused)
{
	return 0;
}

static int set_text(const struct row *row, const char *value)
{
	*(const char **)row->target = value;
	return 0;
}

static int set_number(const struct row *row, const char *value)
{
	if (cli_parse_number(value, row->min, row->max, row->target))
		return 0;
	return cli_fail(-EINVAL, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			row->name, row->min, row->max, value);
}

/* dpdk-testpmd reads masks as hexadecimal, with or without 0x. */
static int set_mask(const struct row *row, const char *value)
{
	char text[64];

	snprintf(text, sizeof(text), "%s%s", strncasecmp(value, "0x", 2) ? "0x" : "", value);
	if (!cli_parse_number(text, 0, UINT64_MAX, row->target))
		return cli_fail(-EINVAL, "%s takes a hexadecimal mask, not '%s'", row->name, value);
	options.tx_offloads_given |= row->target == &options.tx_offloads;
	return 0;
}

static int add_mask(const struct row *row, const char *value)
{
	uint64_t before = *(uint64_t *)row->target;
	int err = set_mask(row, value);

	*(uint64_t *)row->target |= before;
	return err;
}

static int set_mode(const struct row *row, const char *value)
{
	char known[128] = "";

	for (unsigned int i = 0; modes[i]; i++) {
		if (strcmp(value, modes[i]->name) == 0) {
			options.mode = modes[i];
			return 0;
		}
		strlcat(known, i ? ", " : "", sizeof(known));
		strlcat(known, modes[i]->name, sizeof(known));
	}
	return cli_fail(-EINVAL, "%s takes one of %s, not '%s'", row->name, known, value);
}

static int set_topology(const struct row *row, const char *value)
{
	static const char *const names[] = { "paired", "chained", "loop" };

	for (unsigned int i = 0; i < RTE_DIM(names); i++) {
		if (strcmp(value, names[i]) == 0) {
			options.topology = i;
			return 0;
		}
	}
	return cli_fail(-EINVAL, "%s takes paired, chained or loop, not '%s'", row->name, value);
}

static int set_tx_segments(const struct row *row, const char *value)
{
	uint16_t sizes[MAX_TX_SEGMENTS] = { 0 };
	char copy[MAX_TX_SEGMENTS * 8];
	unsigned int count = 0;
	uint64_t size, total = 0;
	bool good = strlcpy(copy, value, sizeof(copy)) < sizeof(copy);

	for (char *rest = copy; good && rest;) {
		good = count < MAX_TX_SEGMENTS &&
		       cli_parse_number(strsep(&rest, ","), 1, UINT16_MAX, &size);
		if (good) {
			sizes[count++] = size;
			total += size;
		}
	}
	if (!good || total < MIN_TX_FRAME || total > UINT16_MAX)
		return cli_fail(
			-EINVAL,
			"%s takes up to %d sizes, joined by commas, that add up to between %d and %d, not '%s'",
			row->name, MAX_TX_SEGMENTS, MIN_TX_FRAME, UINT16_MAX, value);
	memcpy(options.tx_segment_sizes, sizes, sizeof(sizes));
	options.tx_segments = count;
	return 0;
}

static int set_peer(const struct row *row, const char *value)
{
	char copy[64], *address = copy;
	uint64_t port;

	strlcpy(copy, value, sizeof(copy));
	if (cli_parse_number(strsep(&address, ","), 0, RTE_MAX_ETHPORTS - 1, &port) && address &&
	    rte_ether_unformat_addr(address, &options.peers[port]) == 0)
		return 0;
	return cli_fail(-EINVAL,
			"%s takes a port and an address, as in 0,02:00:00:00:00:01, not '%s'",
			row->name, value);
}

#define SWITCH(field) NULL, set_switch, &options.field, 0, 0
#define NUMBER(field, min, max) "N", set_number, &options.field, min, max
#define RX_OFFLOAD(name) NULL, add_bits, &options.rx_offloads, RTE_ETH_RX_OFFLOAD_##name, 0
#define RSS(types) NULL, set_bits, &options.rss_types, types, 0
#define ALWAYS_SO NULL, ignore, NULL, 0, 0, "accepted: always so"

static const struct row rows[] = {
	{ "interactive", SWITCH(interactive), "(-i) read commands at a prompt" },
	{ "auto-start", SWITCH(auto_start), "(-a) start forwarding before the prompt" },
	{ "cmdline-file", "FILE", set_text, &options.cmdline_file, 0, 0, "run its commands first" },
	{ "forward-mode", "MODE", set_mode, NULL, 0, 0,
	  "io (default), mac, macswap, csum, icmpecho, rxonly or txonly" },
	{ "port-topology", "KIND", set_topology, NULL, 0, 0, "paired (default), chained or loop" },
	{ "portmask", "HEX", set_mask, &options.port_mask, 0, 0, "the ports that forward (all)" },
	{ "nb-cores", NUMBER(cores, 1, RTE_MAX_LCORE), "lcores that forward (1)" },
	{ "rxq", NUMBER(rx_queues, 0, RTE_MAX_QUEUES_PER_PORT), "Rx queues a port (1)" },
	{ "txq", NUMBER(tx_queues, 0, RTE_MAX_QUEUES_PER_PORT), "Tx queues a port (1)" },
	{ "rxd", NUMBER(rx_descriptors, 1, UINT16_MAX), "descriptors an Rx queue (512)" },
	{ "txd", NUMBER(tx_descriptors, 1, UINT16_MAX), "descriptors a Tx queue (512)" },
	{ "burst", NUMBER(burst, 1, MAX_BURST), "packets a burst (32)" },
	{ "stats-period", NUMBER(stats_period_s, 0, 86400), "print statistics every N seconds" },
	{ "exit-after", NUMBER(exit_after, 1, INT64_MAX),
	  "drop nothing, and exit after N packets; fail if one was lost" },
	{ "tx-first", SWITCH(tx_first), "send one burst on each queue at the start" },
	{ "txpkts", "N[,N]...", set_tx_segments, NULL, 0, 0,
	  "segment sizes of generated packets (64)" },
	{ "txonly-multi-flow", SWITCH(txonly_multi_flow), "vary their source address" },
	{ "eth-peer", "PORT,MAC", set_peer, NULL, 0, 0, "where mac, csum and txonly send to" },
	{ "total-num-mbufs", NUMBER(mbufs, 64, INT32_MAX), "pool size (what the rings need)" },
	{ "mbuf-size", NUMBER(mbuf_size, RTE_PKTMBUF_HEADROOM + 64, UINT16_MAX),
	  "buffer size, with the headroom (2176)" },
	{ "mbcache", NUMBER(mbuf_cache, 0, RTE_MEMPOOL_CACHE_MAX_SIZE), "pool cache size (250)" },
	{ "max-pkt-len", NUMBER(max_frame, RTE_ETHER_MIN_LEN, UINT32_MAX),
	  "longest frame, with its CRC; sets the MTU" },
	{ "rx-offloads", "HEX", add_mask, &options.rx_offloads, 0, 0,
	  "RTE_ETH_RX_OFFLOAD_* (none)" },
	{ "tx-offloads", "HEX", set_mask, &options.tx_offloads, 0, 0,
	  "RTE_ETH_TX_OFFLOAD_* (fast free)" },
	{ "enable-rx-cksum", RX_OFFLOAD(CHECKSUM), "check IP, TCP and UDP checksums" },
	{ "enable-scatter", RX_OFFLOAD(SCATTER), "receive into chains of mbufs" },
	{ "enable-hw-vlan-strip", RX_OFFLOAD(VLAN_STRIP), "strip VLAN tags" },
	{ "enable-hw-vlan-filter", RX_OFFLOAD(VLAN_FILTER), "filter by VLAN" },
	{ "enable-rx-timestamp", RX_OFFLOAD(TIMESTAMP), "stamp received packets" },
	{ "disable-crc-strip", RX_OFFLOAD(KEEP_CRC), "keep the CRC" },
	{ "rss-ip", RSS(RTE_ETH_RSS_IP), "spread by IP addresses (default)" },
	{ "rss-udp", RSS(RTE_ETH_RSS_UDP), "spread by UDP ports" },
	{ "disable-rss", RSS(0), "receive on queue 0 alone" },
	{ "flow-isolate-all", SWITCH(isolate_all), "receive only what flow rules ask for" },
	{ "disable-device-start", SWITCH(leave_ports_stopped), "wait for 'port start'" },
	{ "no-flush-rx", ALWAYS_SO },
	{ "no-lsc-interrupt", ALWAYS_SO },
	{ "no-mlockall", ALWAYS_SO },
	{ "disable-link-check", ALWAYS_SO },
};

static const struct row *find_row(const char *name, size_t length)
{
	for (const struct row *row = rows; row < rows + RTE_DIM(rows); row++)
		if (strlen(row->name) == length && strncmp(name, row->name, length) == 0)
			return row;
	return NULL;
}

int options_set(const char *name, const char *value)
{
	const struct row *row = find_row(name, strlen(name));

	return row->set(row, value);
}

static void print_help(void)
{
	puts("Usage: mlxk-testpmd [EAL OPTION]... -- [OPTION]...\n"
	     "Forwards packets between DPDK ports, until Ctrl-C or the command 'quit'.\n\n"
	     "EAL options are DPDK's own, such as -l LCORES, -a PCI_ADDRESS, --no-huge and -m MB.\n"
	     "Options, with their defaults:");
	for (const struct row *row = rows; row < rows + RTE_DIM(rows); row++) {
		int width = printf("  --%s%s%s", row->name, row->value_name ? "=" : "",
				   row->value_name ? row->value_name : "");

		printf("%*s%s\n", 27 - width, "", row->help);
	}
	puts("  --help, --version");
}

static bool answer_help_or_version(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
			print_help();
			return true;
		}
		if (strcmp(argv[i], "--version") == 0) {
			cli_print_version("mlxk-testpmd");
			return true;
		}
	}
	return false;
}

/* EAL would answer one of our options with pages of its own usage. */
static int count_eal_words(int argc, char **argv)
{
	int i;

	for (i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		const char *word = argv[i];

		if (strcmp(word, "-i") == 0 ||
		    (strncmp(word, "--", 2) == 0 && find_row(word + 2, strcspn(word + 2, "="))))
			return cli_fail(-EINVAL, "%s is not an EAL option: put it after '--'",
					word);
	}
	return i;
}

static int parse_own_words(int argc, char **argv)
{
	struct option known[RTE_DIM(rows) + 1] = { 0 };
	int found, index, err = 0;

	/* Distinct values make getopt refuse an ambiguous abbreviation. */
	for (unsigned int i = 0; i < RTE_DIM(rows); i++)
		known[i] = (struct option){ rows[i].name, rows[i].value_name != NULL, NULL,
					    UCHAR_MAX + 1 + (int)i };
	for (int at = 1; !err && (found = getopt_long(argc, argv, "+:ai", known, &index)) != -1;
	     at = optind) {
		if (found == 'a')
			options.auto_start = true;
		else if (found == 'i')
			options.interactive = true;
		else if (found == ':')
			err = cli_fail(-EINVAL, "%s needs a value; see --help", argv[at]);
		else if (found == '?')
			err = cli_fail(-EINVAL, "bad option '%s'; see --help", argv[at]);
		else
			err = rows[index].set(&rows[index], optarg);
	}
	if (!err && optind < argc)
		err = cli_fail(-EINVAL, "'%s' is not an option; see --help", argv[optind]);
	optind = 0; /* EAL uses getopt next */
	return err;
}

static int check_together(void)
{
	if (options.interactive && (options.stats_period_s || options.exit_after))
		return cli_fail(-EINVAL, "--stats-period and --exit-after do not go with -i");
	if (options.exit_after && options.mode == &mode_icmpecho)
		return cli_fail(-EINVAL, "--exit-after does not go with the icmpecho mode");
	return 0;
}

int options_parse(int argc, char **argv)
{
	int eal_words, err;

	if (answer_help_or_version(argc, argv))
		return 0;
	for (unsigned int port = 0; port < RTE_MAX_ETHPORTS; port++)
		options.peers[port] = (struct rte_ether_addr){ { 2, 0, 0, 0, 0, port } };
	eal_words = count_eal_words(argc, argv);
	if (eal_words < 0 || eal_words == argc)
		return eal_words;
	err = parse_own_words(argc - eal_words, argv + eal_words);
	if (!err)
		err = check_together();
	return err ? err : eal_words;
}
