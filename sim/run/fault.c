/* SPDX-License-Identifier: BSD-3-Clause */
/* Parses the names of faults, and decides when each one is injected. */
#include "sim/run/fault.h"

#include <errno.h>
#include <string.h>

#include "sim/device/hash.h"
#include "sim/run/run.h"

#define LONGEST_NAME 63

static const char *const fault_names[] = {
#define FAULT(name, meaning) #name,
#include "sim/run/faults.def"
#undef FAULT
};

static const char *const event_names[] = {
#define INJECTED_EVENT(name, meaning) #name,
#include "sim/run/injected_events.def"
#undef INJECTED_EVENT
};

static unsigned int index_of(const char *text, const char *const *names, unsigned int count)
{
	unsigned int i = 0;

	while (i < count && strcmp(names[i], text) != 0)
		i++;
	return i;
}

enum sim_injected_event sim_injected_event_named(const char *text)
{
	return index_of(text, event_names, SIM_NO_INJECTED_EVENT);
}

static bool can_trigger_events(enum sim_fault_kind kind)
{
	return kind == SIM_FAULT_cmd || kind == SIM_FAULT_tx || kind == SIM_FAULT_rx ||
	       kind == SIM_FAULT_qp;
}

int sim_fault_parse(const char *text, unsigned int length, struct sim_fault_name *name)
{
	char copy[LONGEST_NAME + 1] = "", *suffix, *at;

	if (length > LONGEST_NAME)
		return -ENOENT;
	memcpy(copy, text, length);
	suffix = strchr(copy, ':');
	name->random = suffix && !strcmp(suffix, SIM_FAULT_RANDOM);
	if (name->random)
		*suffix = '\0';
	at = strchr(copy, '@');
	if (at)
		*at = '\0';
	name->kind = index_of(at ? at + 1 : copy, fault_names, SIM_FAULT_KIND_COUNT);
	name->event = at ? sim_injected_event_named(copy) : SIM_NO_INJECTED_EVENT;
	if (at && (name->event == SIM_NO_INJECTED_EVENT || !can_trigger_events(name->kind)))
		return -ENOENT;
	return name->kind == SIM_FAULT_KIND_COUNT ? -ENOENT : 0;
}

static bool lasts(const struct sim_fault_name *name)
{
	return name->kind == SIM_FAULT_rq && !name->random;
}

static uint64_t strikes(struct sim_fault *fault, uint64_t nth)
{
	const struct sim_fault_name *name = &fault->name;
	uint64_t seen = ++fault->seen;
	uint64_t stream = sim_mix(sim_run()->seed) + ((uint64_t)name->event << 8 | name->kind);
	uint64_t noise = sim_mix(sim_mix(stream) + seen);

	if (name->random ? noise % nth : seen < nth || (seen > nth && !lasts(name)))
		return 0;
	fault->struck++;
	return sim_mix(noise) | UINT64_C(1) << 63;
}

uint64_t sim_fault_hits(enum sim_fault_kind kind)
{
	struct sim_run *run = sim_run();
	uint64_t noise = 0;

	for (unsigned int i = 0; i < run->fault_count; i++) {
		struct sim_fault *fault = &run->faults[i];
		uint64_t nth = fault->nth;

		if (nth && fault->name.kind == kind && fault->name.event == SIM_NO_INJECTED_EVENT)
			noise |= strikes(fault, nth);
	}
	return noise;
}

unsigned int sim_injected_events_due(enum sim_fault_kind counted)
{
	struct sim_run *run = sim_run();
	unsigned int due = 0;

	for (unsigned int i = 0; i < run->fault_count; i++) {
		struct sim_fault *fault = &run->faults[i];
		uint64_t nth = fault->nth;

		if (nth && fault->name.kind == counted &&
		    fault->name.event != SIM_NO_INJECTED_EVENT && strikes(fault, nth))
			due |= 1u << fault->name.event;
	}
	return due;
}

static bool is_free(const struct sim_fault *fault)
{
	return !fault->nth || (fault->struck && !fault->name.random && !lasts(&fault->name));
}

static int add(const struct sim_fault_name *name, uint64_t nth)
{
	struct sim_run *run = sim_run();
	unsigned int i = 0;

	while (i < SIM_MAX_FAULTS && !is_free(&run->faults[i]))
		i++;
	if (i == SIM_MAX_FAULTS)
		return -ENOSPC;
	run->faults[i].nth = 0;
	run->faults[i].name = *name;
	run->faults[i].seen = 0;
	run->faults[i].struck = 0;
	run->faults[i].nth = nth;
	if (i == run->fault_count)
		run->fault_count++;
	return 0;
}

int sim_fault_replace(const char *text, uint64_t nth)
{
	struct sim_run *run = sim_run();
	struct sim_fault_name name;
	int err = text ? sim_fault_parse(text, strlen(text), &name) : -ENOENT;
	int due = 0;

	if (err)
		return err;
	for (unsigned int i = 0; i < run->fault_count; i++) {
		struct sim_fault *fault = &run->faults[i];

		if (fault->name.kind == name.kind && fault->name.event == name.event) {
			due += fault->nth && !fault->struck;
			fault->nth = 0;
		}
	}
	err = nth ? add(&name, nth) : 0;
	return err ? err : due;
}

void sim_faults_report(void)
{
	const struct sim_run *run = sim_run();

	for (unsigned int i = 0; run && i < run->fault_count; i++) {
		const struct sim_fault *fault = &run->faults[i];
		bool timed = fault->name.event != SIM_NO_INJECTED_EVENT;

		if (fault->nth && fault->name.random)
			sim_say("%s%s%s struck %lu of %lu times",
				timed ? event_names[fault->name.event] : "", timed ? "@" : "",
				fault_names[fault->name.kind], (uint64_t)fault->struck,
				(uint64_t)fault->seen);
	}
}
