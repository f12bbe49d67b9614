/* SPDX-License-Identifier: BSD-3-Clause */
/* Arms one fault at a time, checks the result of the call that meets it, and injects events. */

#include "test/stress/walk/walk.h"
#include "test/support/sweep.h"

#define LOG_LATEST_STRIKE 7

static const char *armed;

void walk_arm(const char *kind, uint64_t nth)
{
	NOTE("  fault %s=%" PRIu64, kind, nth);
	armed = kind;
	sweep_arm(kind, nth);
}

void walk_arm_any(void)
{
	static const char *const kinds[] = { "cmd", "call", "mr", "allocation" };
	static const char *const deaths[] = { "fatal@cmd", "remove@cmd" };
	const char *kind;

	if (walk.dead || !ONE_IN(4))
		return;
	/* Only an open port gets the event of a fatal error or a removal. */
	if (rte_eth_dev_is_valid_port(walk.port.id) && ONE_IN(100))
		kind = deaths[PICK(0, 1)];
	else
		kind = kinds[PICK(0, RTE_DIM(kinds) - 1)];
	walk_arm(kind, walk_amount(LOG_LATEST_STRIKE));
}

static void note_death(void)
{
	walk.dead = true;
	walk_counts[WALK_DEATHS]++;
	if (rte_eth_dev_is_valid_port(walk.port.id))
		assert_int_equal(rte_eth_dev_is_removed(walk.port.id), 1);
}

bool walk_disarm(void)
{
	walk.struck = armed && !sweep_arm(armed, 0);
	if (walk.struck) {
		NOTE("  it struck");
		walk_counts[WALK_FAULTS]++;
		if (strchr(armed, '@'))
			note_death();
	}
	armed = NULL;
	return walk.struck;
}

bool walk_judge(bool right, const char *call, int result)
{
	bool excused = walk_disarm() || walk.dead;

	NOTE("  %s: %d", call, result);
	if (result == 0 && !right)
		fail_msg("a wrong call succeeded: %s", call);
	if (result != 0 && right && !excused)
		fail_msg("a right call failed with %d: %s", result, call);
	walk_counts[WALK_REFUSED] += !right;
	return result == 0;
}

/* A stall or a link loss always ends at the next toggle, but begins only once in 8. */
static void toggle(bool *state, const char *begin, const char *end)
{
	*state = !*state && ONE_IN(8);
	assert_int_equal(mlxk_sim_cause(0, *state ? begin : end), 0);
	NOTE("  %s", *state ? begin : end);
	walk_counts[WALK_FAULTS] += *state;
}

void walk_stall(void)
{
	if (walk_flows_allow_stalls())
		toggle(&walk.stalled, "stall", "unstall");
}

void walk_pull_cable(void)
{
	toggle(&walk.unplugged, "link_down", "link_up");
}

void walk_kill_adapter(void)
{
	assert_int_equal(mlxk_sim_cause(0, ONE_IN(2) ? "fatal" : "remove"), 0);
	walk_counts[WALK_FAULTS]++;
	note_death();
}
