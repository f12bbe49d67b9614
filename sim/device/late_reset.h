/* SPDX-License-Identifier: BSD-3-Clause */
/* Models a PCI function that still does DMA between its fatal event and its reset. */
#ifndef SIM_DEVICE_LATE_RESET_H
#define SIM_DEVICE_LATE_RESET_H

/* Under the adapter's lock: raises the event now, and leaves the reset to a thread. */
void sim_fail_before_reset(unsigned int port);

#endif
