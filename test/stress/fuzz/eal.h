/* SPDX-License-Identifier: BSD-3-Clause */
/* For the targets that run our drivers, under mlxk-sim. They use the unit tests' ports. */
#ifndef MLXK_TEST_STRESS_FUZZ_EAL_H
#define MLXK_TEST_STRESS_FUZZ_EAL_H

#include "test/stress/fuzz/fuzz.h"
#include "test/support/port.h"

/* With the adapter parked, and no device probed. */
void fuzz_start_eal(void);

/* Since the start. The launcher's exit status would not tell which input broke a rule. */
unsigned int fuzz_violations(void);

#endif
