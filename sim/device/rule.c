/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints broken rules and error answers, a bounded number of each. */
#include "sim/device/rule.h"

#include <stdarg.h>
#include <stdio.h>

#define REPORTS_PER_RULE 10
#define LOGGED_ERRORS 100

static const struct {
	const char *name;
	const char *demand;
} rules[] = {
#define RULE(constant, name, demand) { name, demand },
#include "sim/device/rules.def"
#undef RULE
};

static const char *describe(char *text, size_t size, const struct sim_object *object,
			    const struct sim_trace_entry *entry)
{
	if (object)
		snprintf(text, size, "port %u, %s %#x", object->adapter->index,
			 sim_object_type_name(object), object->id);
	else
		snprintf(text, size, "port %u", entry->port);
	return text;
}

/* After the `garble` fault, a driver's ring indexes may be wrong through no bug of its own. */
static bool follows_from_garbling(enum sim_rule rule, const struct sim_object *object)
{
	return object && object->adapter->has_garbled &&
	       (rule == SIM_RULE_RING_OVERRUN || rule == SIM_RULE_CQ_OVERRUN ||
		rule == SIM_RULE_CQ_CONSUMER || rule == SIM_RULE_CQ_STALE_ENTRY ||
		rule == SIM_RULE_WQE_INDEX || rule == SIM_RULE_DOORBELL_EARLY);
}

void sim_violation(enum sim_rule rule, const struct sim_object *object,
		   const struct sim_trace_entry *entry, const char *format, ...)
{
	static unsigned int reports[SIM_COUNT(rules)];
	char where[64], what[256], decoded[900];
	va_list arguments;

	if (follows_from_garbling(rule, object))
		return;
	sim_run()->violations++;
	if (reports[rule] == REPORTS_PER_RULE)
		return;
	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	sim_say("broken rule %s: %s: %s", rules[rule].name,
		describe(where, sizeof(where), object, entry), what);
	sim_say("  the rule: %s", rules[rule].demand);
	if (entry)
		sim_say("  the entry: %s", sim_trace_describe(entry, decoded, sizeof(decoded)));
	if (++reports[rule] == REPORTS_PER_RULE)
		sim_say("  further reports of this rule are left out");
}

void sim_error_answer(const struct sim_object *object, const struct sim_trace_entry *entry,
		      const char *format, ...)
{
	static unsigned int logged;
	char where[64], what[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	if (sim_run()->strict) {
		sim_violation(SIM_RULE_ERROR_ANSWER, object, entry, "%s", what);
	} else if (logged < LOGGED_ERRORS) {
		sim_say("%s: %s", describe(where, sizeof(where), object, entry), what);
		if (++logged == LOGGED_ERRORS)
			sim_say("further error answers are not logged");
	}
}
