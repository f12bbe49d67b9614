/* SPDX-License-Identifier: BSD-3-Clause */
/* The faults that a run has been asked for. All its processes share the counts. */
#ifndef SIM_RUN_FAULT_H
#define SIM_RUN_FAULT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SIM_MAX_FAULTS 16
/* A suffix of a fault's name: inject it at random, once in N on average. */
#define SIM_FAULT_RANDOM ":one_in"

enum sim_fault_kind {
#define FAULT(name, meaning) SIM_FAULT_##name,
#include "sim/run/faults.def"
#undef FAULT
	SIM_FAULT_KIND_COUNT
};

enum sim_injected_event {
#define INJECTED_EVENT(name, meaning) SIM_INJECT_##name,
#include "sim/run/injected_events.def"
#undef INJECTED_EVENT
	SIM_NO_INJECTED_EVENT
};

/* KIND or EVENT@KIND. In the second form, the kind only says what is counted. */
struct sim_fault_name {
	enum sim_fault_kind kind;
	enum sim_injected_event event;
	bool random;
};

struct sim_fault {
	struct sim_fault_name name;
	_Atomic uint64_t nth; /* 0: the slot is free. */
	_Atomic uint64_t seen;
	_Atomic uint64_t struck;
};

/* SIM_NO_INJECTED_EVENT for an unknown name. */
enum sim_injected_event sim_injected_event_named(const char *text);

/* Reads the first `length` bytes of the text. Returns 0 or -ENOENT. */
int sim_fault_parse(const char *text, unsigned int length, struct sim_fault_name *name);

/*
 * Counts one opportunity for a fault of this kind. Returns 0, or, if the fault is due now, a random
 * number for choosing its details. That depends only on the seed and the count.
 */
uint64_t sim_fault_hits(enum sim_fault_kind kind);

/* Counts a finished command, WQE or frame. Returns a bit for each injected event that is due. */
unsigned int sim_injected_events_due(enum sim_fault_kind counted);

/* As mlxk_sim_fault(). One thread of the run at a time may call it. */
int sim_fault_replace(const char *text, uint64_t nth);

/* Prints how often each random fault was injected. */
void sim_faults_report(void);

#endif
