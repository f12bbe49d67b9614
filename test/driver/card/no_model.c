/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * With MLXK_TEST_CARD=ADDRESS the suites keep to that adapter, and take it for a card: <mlxk/sim.h>
 * finds no model even under mlxk-sim. So a run there goes the ways that it would go on a card.
 */

/* meson.build renames it in the suites. --wrap would also catch a sanitizer's calls. */
#undef dlsym

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <mlxk/device.h>

#include "test/support/suite.h"

void *dlsym_but_for_the_model(void *library, const char *name);

void *dlsym_but_for_the_model(void *library, const char *name)
{
	return test_card() && strstr(name, "mlxk_sim_") ? NULL : dlsym(library, name);
}

/* A key would otherwise go to every adapter of the machine. */
static void __attribute__((constructor)) keep_keys_on_the_card(void)
{
	if (test_card() && mlxk_device_allow_crypto((const char *[]){ test_card() }, 1))
		abort();
}
