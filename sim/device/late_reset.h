/* SPDX-License-Identifier: BSD-3-Clause */
/* A function that goes on writing to memory between its fatal event and its reset. */
#ifndef MLXK_SIM_DEVICE_LATE_RESET_H
#define MLXK_SIM_DEVICE_LATE_RESET_H

/* Under the adapter's lock: raises the event now, and leaves the reset to a thread. */
void sim_fail_before_reset(unsigned int port);

#endif
