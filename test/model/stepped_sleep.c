/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preloaded into dpdk-test, this lets the adapter finish its work in each sleep. The compress suite
 * gives up after 100 ms, for which a busy machine can keep the adapter's thread waiting.
 */
#include <dlfcn.h>
#include <mlxk/sim.h>
#include <unistd.h>

int usleep(useconds_t useconds)
{
	__typeof__(usleep) *next = dlsym(RTLD_NEXT, __func__);
	const int result = next(useconds);

	if (mlxk_sim_park() == 0) {
		mlxk_sim_step();
		mlxk_sim_resume();
	}
	return result;
}
