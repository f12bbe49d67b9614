/* SPDX-License-Identifier: BSD-3-Clause */
/* The faults that a run has been asked for. All its processes share the counts. */
#ifndef SIM_RUN_FAULT_H
#define SIM_RUN_FAULT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SIM_MAX_FAULTS 16
/* After a fault's name: it strikes at random, once in N on average. */
#define SIM_FAULT_RANDOM ":one_in"

enum sim_fault_kind {
#define FAULT(name, meaning) SIM_FAULT_##name,
#include "sim/run/faults.def"
#undef FAULT
	SIM_FAULT_KINDS
};

enum sim_incident {
#define INCIDENT(name, meaning) SIM_INCIDENT_##name,
#include "sim/run/incidents.def"
#undef INCIDENT
	SIM_NO_INCIDENT
};

/* KIND or INCIDENT@KIND. In the second form, the kind only says what is counted. */
struct sim_fault_name {
	enum sim_fault_kind kind;
	enum sim_incident incident;
	bool random;
};

struct sim_fault {
	struct sim_fault_name name;
	_Atomic uint64_t nth; /* 0: the slot is free. */
	_Atomic uint64_t seen;
	_Atomic uint64_t struck;
};

/* SIM_NO_INCIDENT for an unknown name. */
enum sim_incident sim_incident_named(const char *text);

/* Reads the first `length` bytes of the text. Returns 0 or -ENOENT. */
int sim_fault_parse(const char *text, unsigned int length, struct sim_fault_name *name);

/*
 * Counts one chance for a fault of this kind. Returns 0 unless it is to happen now, and then a
 * number to choose its details by, which depends only on the seed and the count.
 */
uint64_t sim_fault_hits(enum sim_fault_kind kind);

/* Counts a command, WQE or frame that is done. Returns one bit for each incident that follows. */
unsigned int sim_incidents_due(enum sim_fault_kind counted);

/* As mlxk_sim_fault(). One thread of the run at a time may call it. */
int sim_fault_replace(const char *text, uint64_t nth);

/* Says how often each random fault has struck, which no command line tells. */
void sim_faults_report(void);

#endif
