/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Replaces DPDK's sleep, with which the drivers wait for the adapter. A parked adapter would
 * make each such wait run out, and its thread would make the run unrepeatable. So it is stepped.
 */

#include <time.h>

#include <mlxk/sim.h>
#include <rte_cycles.h>

__attribute__((visibility("default"))) void rte_delay_us_sleep(unsigned int us)
{
	if (mlxk_sim_step() <= 0)
		nanosleep(&(struct timespec){ us / US_PER_S, us % US_PER_S * 1000L }, NULL);
}
