/* SPDX-License-Identifier: BSD-3-Clause */
/* Every burst function of the Ethernet driver, and how a test gets it. */
#ifndef MLXK_TEST_DRIVER_NET_PATHS_H
#define MLXK_TEST_DRIVER_NET_PATHS_H

#include "common/core/caps.h"
#include "test/support/port.h"

#ifdef RTE_ARCH_ARM64
#define VECTOR "Vector NEON"
#else
#define VECTOR "Vector AVX2"
#endif
#define MPRQ "mprq_en=1,rxqs_min_mprq=1"

struct path {
	const char
		*name; /* How its burst mode starts, where the adapter has it. NULL: unchecked. */
	const char *args;
	uint64_t offloads;
	bool scalar;
};

extern const struct path rx_paths[], tx_paths[];

#define FOREACH_RX_PATH(path) for (const struct path *(path) = rx_paths; (path)->name; (path)++)
#define FOREACH_TX_PATH(path) for (const struct path *(path) = tx_paths; (path)->name; (path)++)

void open_rx_path(struct test_port *port, const struct path *path, struct test_setup setup);

/* Of `setup`'s Tx offloads, the port gets those that it offers. */
void open_tx_path(struct test_port *port, const struct path *path, struct test_setup setup);

struct mlxk_dev_caps caps_of(const struct test_port *port);

#endif
