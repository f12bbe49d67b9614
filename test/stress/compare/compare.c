/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs MLXK_COMPARE_SEEDS seeds from MLXK_TEST_SEED on, and holds differences to the manual. */

#include "test/stress/compare/compare.h"

#include <stdlib.h>

#define STEPS 80
#define MAX_ROWS 12
#define MBUFS 8191
#define SMALL_BUFFER 512

struct state both;
struct rte_mempool *pools[SIDES][POOLS];

static struct row {
	char name[32];
	unsigned int met;
} rows[MAX_ROWS];
static unsigned int row_count;
static uint64_t seed;
static bool verbose;
static jmp_buf seed_end;

static const struct step {
	void (*run)(void);
	unsigned int stopped, started; /* Its weight in each state of the port. */
} steps[] = {
	{ step_configure, 6, 1 }, { step_set_up, 4, 1 },       { step_start, 30, 1 },
	{ step_stop, 1, 6 },	  { step_toggle_queue, 0, 3 }, { step_mtu, 2, 2 },
	{ step_link, 1, 1 },	  { step_pause, 1, 1 },	       { step_tunnel_port, 1, 1 },
	{ step_mode, 3, 5 },	  { step_address, 3, 5 },      { step_vlan, 3, 6 },
	{ step_hash, 2, 3 },	  { step_reta, 2, 3 },	       { step_rule, 1, 22 },
	{ step_destroy, 0, 3 },	  { step_count, 0, 4 },	       { step_isolate, 1, 1 },
	{ step_info, 2, 2 },	  { step_stats, 2, 5 },	       { step_xstats, 0, 1 },
	{ step_receive, 1, 40 },  { step_send, 0, 15 },
};

void note(const char *format, ...)
{
	va_list arguments;

	if (!verbose)
		return;
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
}

void differ(const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "seed %" PRIu64 " differs: ", seed);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	longjmp(seed_end, 1);
}

void notice(const char *row)
{
	for (unsigned int i = 0; i < row_count; i++) {
		if (strcmp(rows[i].name, row) == 0) {
			note("  noticed: %s", row);
			rows[i].met++;
			return;
		}
	}
	differ("the manual has no row '%s'", row);
}

void same(const char *what, uint64_t stock, uint64_t ours)
{
	if (stock != ours)
		differ("%s is %#" PRIx64 " on the stock driver, and %#" PRIx64 " on ours", what,
		       stock, ours);
}

bool agree(struct results results, const char *call)
{
	if (results.of[STOCK] != results.of[OURS])
		differ("%s gives %d on the stock driver, and %d on ours", call, results.of[STOCK],
		       results.of[OURS]);
	return results.of[OURS] >= 0;
}

bool agree_but_for_code(struct results results, const char *call)
{
	if (results.of[STOCK] >= 0 || results.of[OURS] >= 0 ||
	    results.of[STOCK] == results.of[OURS])
		return agree(results, call);
	notice("More calls succeed");
	return false;
}

bool only_we_take(struct results results)
{
	if (results.of[STOCK] >= 0 || results.of[OURS] < 0)
		return false;
	notice("More calls succeed");
	return true;
}

static void read_rows(void)
{
	FILE *page = fopen(getenv("MLXK_COMPARE_PAGE") ?: "doc/features.md", "re");
	bool inside = false;
	char line[1024];

	assert_non_null(page);
	while (fgets(line, sizeof(line), page)) {
		struct row row = { 0 };

		if (line[0] == '#')
			inside = strstr(line, "What a program may notice");
		if (!inside || sscanf(line, "| **%31[^*]", row.name) != 1)
			continue;
		assert_true(row_count < MAX_ROWS);
		rows[row_count++] = row;
	}
	fclose(page);
}

static void open_ports(void)
{
	static const char *const choices[] = {
		"",
		"",
		"rx_vec_en=2",
		"rx_vec_en=0",
		"rx_vec_en=0,txq_mpw_en=0",
		"rxq_cqe_comp_en=0",
		"txqs_min_inline=0",
		"txq_inline_min=18",
		"mprq_en=1,rxqs_min_mprq=1",
		"mprq_en=2,rxqs_min_mprq=1,mprq_log_stride_num=0",
	};
	char args[128];

	both.args = choices[PICK(0, RTE_DIM(choices) - 1)];
	/* The stock driver would write a file for each failed queue. */
	snprintf(args, sizeof(args), "max_dump_files_num=0%s%s", *both.args ? "," : "", both.args);
	note("probe with %s", args);
	for (enum side side = 0; side < SIDES; side++)
		test_port_probe(&both.ports[side], &(struct test_setup){ .device = side,
									 .args = args,
									 .stock = side == STOCK });
	flows_forget();
	filters_begin();
}

static void close_ports(void)
{
	finish_sending();
	for (enum side side = 0; side < SIDES; side++) {
		assert_int_equal(rte_eth_dev_stop(ID(side)), 0);
		assert_int_equal(rte_eth_dev_close(ID(side)), 0);
		test_device_remove(side);
	}
	/* The stock driver leaves this behind, and then cannot make it again. */
	rte_mempool_free(rte_mempool_lookup("port_0_mprq"));
	assert_int_equal(mlxk_sim_objects(OURS, NULL, NULL, 0), 0);
}

static unsigned int weight_of(const struct step *step)
{
	return both.started ? step->started : step->stopped;
}

static void take_step(void)
{
	const struct step *step = steps;
	unsigned int sum = 0, left;

	for (size_t i = 0; i < RTE_DIM(steps); i++)
		sum += weight_of(&steps[i]);
	for (left = PICK(0, sum - 1); left >= weight_of(step); step++)
		left -= weight_of(step);
	step->run();
}

static bool run_steps(void)
{
	if (setjmp(seed_end))
		return false;
	for (int i = 0; i < STEPS; i++)
		both.configured ? take_step() : step_configure();
	step_stats();
	return true;
}

static bool run_seed(void)
{
	bool alike;

	both = (struct state){ .random = seed };
	assert_int_equal(mlxk_sim_seed(seed), 0);
	for (enum side side = 0; side < SIDES; side++)
		for (enum pool pool = 0; pool < POOLS; pool++)
			pools[side][pool] = test_pool_create(
				MBUFS,
				pool == POOL_SMALL ? SMALL_BUFFER : RTE_MBUF_DEFAULT_BUF_SIZE);
	open_ports();
	alike = run_steps();
	close_ports();
	for (enum pool pool = 0; pool < POOLS; pool++) {
		rte_mempool_free(pools[STOCK][pool]);
		(alike ? test_pool_free : rte_mempool_free)(pools[OURS][pool]);
	}
	return alike;
}

TEST(the_drivers_differ_only_as_the_manual_says)
{
	const uint64_t first = strtoull(getenv("MLXK_TEST_SEED") ?: "1", NULL, 0);
	const uint64_t count = strtoull(getenv("MLXK_COMPARE_SEEDS") ?: "1", NULL, 0);
	unsigned int failed = 0;

	read_rows();
	verbose = count == 1;
	for (seed = first; seed < first + count; seed++) {
		if (!verbose)
			test_log_begin();
		failed += !run_seed();
	}
	test_log_end();
	for (unsigned int i = 0; i < row_count; i++)
		fprintf(stderr, "met %u times: %s\n", rows[i].met, rows[i].name);
	fprintf(stderr, "%" PRIu64 " seeds, %u differ\n", count, failed);
	assert_int_equal(failed, 0);
}

MLXK_TEST_SUITE(compare, cmocka_unit_test(the_drivers_differ_only_as_the_manual_says))
