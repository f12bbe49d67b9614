/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * With MLXK_TEST_CARD=ADDRESS the suites keep to that adapter, and take it for a card: <mlxk/sim.h>
 * finds no model even under mlxk-sim. So a run there goes the ways that it would go on a card.
 */

#include <stdlib.h>
#include <string.h>

#include <mlxk/device.h>

#include "test/unit/support/suite.h"

/* The linker's --wrap leads the program's own calls here. */
void *real_dlsym(void *library, const char *name) __asm__("__real_dlsym");
void *dlsym_but_for_the_model(void *library, const char *name) __asm__("__wrap_dlsym");

void *dlsym_but_for_the_model(void *library, const char *name)
{
	return test_card() && strstr(name, "mlxk_sim_") ? NULL : real_dlsym(library, name);
}

/* A key would otherwise go to every adapter of the machine. */
static void __attribute__((constructor)) keep_keys_on_the_card(void)
{
	if (test_card() && mlxk_device_allow_crypto((const char *[]){ test_card() }, 1))
		abort();
}
