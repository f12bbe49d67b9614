/* SPDX-License-Identifier: BSD-3-Clause */
/* An uplink and the representors of three VFs, and where a frame ends among them. */
#ifndef MLXK_TEST_DRIVER_FLOW_SWITCH_H
#define MLXK_TEST_DRIVER_FLOW_SWITCH_H

#include "test/driver/flow/rig.h"

/* The adapter's numbers for them. The uplink is 0. */
#define VPORTS 4
#define SWITCH_TX_QUEUES 2

/* Where a frame ends. */
#define AT_VPORT(vport) (vport)
#define AT_PORT(vport) (VPORTS + (vport))
#define AT_KERNEL (2 * VPORTS)
#define NOWHERE (AT_KERNEL + 1)

/* clang-format off */
#define TRANSFER(...) (&(const struct rte_flow_attr){ .transfer = 1, __VA_ARGS__ })
#define FROM_VPORT(id) ITEM(REPRESENTED_PORT, ethdev, port_id, id, UINT16_MAX)
#define FROM_PORT(id) ITEM(PORT_REPRESENTOR, ethdev, port_id, id, UINT16_MAX)
#define TO_VPORT(id) WITH(REPRESENTED_PORT, ethdev, id)
#define TO_PORT(id) WITH(PORT_REPRESENTOR, ethdev, id)
/* clang-format on */

struct test_switch {
	const char *args;
	struct rte_mempool *pool;
	struct test_port ports[VPORTS];
	bool open[VPORTS], started[VPORTS];
	struct test_frame got; /* The last frame, as it arrived. */
};

/* All ports are started and promiscuous. `args` is empty, or begins with a comma. */
void switch_open(struct test_switch *sw, const char *args);
/* Also asserts that every mbuf is back, and that nothing is left on the adapter. */
void switch_close(struct test_switch *sw);

/* Probes and configures a port, and with it the uplink if that is closed. */
void switch_add(struct test_switch *sw, unsigned int vport);
void switch_remove(struct test_switch *sw, unsigned int vport);
void switch_run(struct test_switch *sw, unsigned int vport, bool started);

/* These assert that the frame ends in exactly one place, and return that. */
int switch_inject(struct test_switch *sw, unsigned int vport, const struct test_frame *frame);
int switch_send(struct test_switch *sw, unsigned int vport, uint16_t queue,
		const struct test_frame *frame);

#endif
