/* SPDX-License-Identifier: BSD-3-Clause */
/* Device 0 is removed by two threads at once: by a callback, and by the test. */
#ifndef MLXK_TEST_DRIVER_FAILURE_TWICE_H
#define MLXK_TEST_DRIVER_FAILURE_TWICE_H

/* Fails the adapter, waits for its event, and removes the device while the callback runs. */
void twice_remove_first(void);

/* For that callback: waits until the first removal is under way, and tries its own. */
void twice_remove_second(void);

#endif
