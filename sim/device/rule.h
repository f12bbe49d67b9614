/* SPDX-License-Identifier: BSD-3-Clause */
/* Reports broken rules and error answers. */
#ifndef SIM_DEVICE_RULE_H
#define SIM_DEVICE_RULE_H

#include "sim/device/card.h"

enum sim_rule {
#define RULE(constant, name, demand) SIM_RULE_##constant,
#include "sim/device/rules.def"
#undef RULE
};

/* Makes the run end with status 70. `entry` is the offending command or WQE, or NULL. */
void sim_violation(enum sim_rule rule, const struct sim_object *object,
		   const struct sim_trace_entry *entry, const char *format, ...)
	__attribute__((cold, format(printf, 4, 5)));

/* Logs an error that a card would report too. It is a violation under --strict. */
void sim_error_answer(const struct sim_object *object, const struct sim_trace_entry *entry,
		      const char *format, ...) __attribute__((cold, format(printf, 3, 4)));

#endif
