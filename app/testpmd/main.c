/* SPDX-License-Identifier: BSD-3-Clause */
/* mlxk-testpmd: forwards packets between DPDK ports. See doc/tools.md. */
#include <signal.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_pdump.h>

#include "app/common/cli.h"
#include "app/testpmd/command.h"
#include "app/testpmd/forward.h"
#include "app/testpmd/stats.h"

static void on_signal(int number __rte_unused)
{
	forward_request_quit();
}

/* The handler stays: a terminal and mlxk-sim may both deliver the same Ctrl-C. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, before;

	for (unsigned int i = 0; i < RTE_DIM(numbers); i++) {
		sigaction(numbers[i], NULL, &before);
		if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN) /* nohup */
			sigaction(numbers[i], &action, NULL);
	}
}

static int print_statistics_until_quit(void)
{
	uint64_t period_ms =
		options.stats_period_s ? options.stats_period_s * MS_PER_S : FORWARD_FOREVER;
	uint16_t id;

	if (!options.exit_after)
		puts("Press Ctrl-C to exit");
	while (forward_wait(-1, period_ms) == FORWARD_TIMEOUT)
		RTE_ETH_FOREACH_DEV (id)
			stats_print_port(&ports[id]);
	return 0;
}

static int run(void)
{
	int err = ports_open();

	if (!err && options.cmdline_file)
		err = script_run(options.cmdline_file);
	if (err || (forward_quit_requested() && !options.exit_after))
		return err;
	if ((!options.interactive || options.auto_start) && !forward_is_running())
		err = forward_start(options.tx_first);
	if (err)
		return err;
	return options.interactive ? prompt_run() : print_statistics_until_quit();
}

static bool run_as_primary(void)
{
	/* For dpdk-dumpcap. Without shared files none can attach, and forwarding goes on. */
	bool serves_captures = rte_pdump_init() == 0;
	bool failed = run() != 0;

	failed |= forward_stop() != 0;
	if (serves_captures)
		rte_pdump_uninit();
	failed |= ports_close() != 0;
	return !failed;
}

int main(int argc, char **argv)
{
	int eal_words = options_parse(argc, argv);
	bool good = false;

	if (eal_words <= 0)
		return eal_words ? CLI_EXIT_USAGE : EXIT_SUCCESS;
	setvbuf(stdout, NULL, _IOLBF, 0);
	catch_signals();
	if (rte_eal_init(eal_words, argv) < 0)
		return cli_fail(
			EXIT_FAILURE,
			"EAL cannot start (%s): see its lines above; with no hugepages, add --no-huge",
			rte_strerror(rte_errno));
	if (rte_eal_process_type() == RTE_PROC_PRIMARY)
		good = run_as_primary();
	else
		cli_fail(
			0,
			"it must be the primary process: leave out --proc-type, or give it its own --file-prefix");
	rte_eal_cleanup();
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
