/* SPDX-License-Identifier: BSD-3-Clause */
/* An Ethernet port on the stepped software adapter. Every call fails the test if it cannot. */
#ifndef MLXK_TEST_SUPPORT_PORT_H
#define MLXK_TEST_SUPPORT_PORT_H

#include <mlxk/sim.h>
#include <rte_ethdev.h>

#include "test/support/frame.h"
#include "test/support/suite.h"

/* Zeroed, it is a promiscuous port on device 0 with one queue each way and no offloads. */
struct test_setup {
	unsigned int device;
	const char *args;
	bool stock; /* Leaves the device to the stock driver. */
	bool not_promiscuous;
	bool deferred_start;
	bool rx_interrupts;
	uint16_t rx_queues;
	uint16_t tx_queues;
	uint16_t descriptors;
	uint16_t mtu;
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint64_t rss_types;
	uint16_t buffer_bytes; /* Of the port's own pool, with the headroom. */
	unsigned int mbufs; /* 0: enough for `descriptors`. */
	struct rte_mempool *rx_pool; /* The caller's pool, in place of the port's own. */
};

struct test_port {
	uint16_t id;
	unsigned int wire; /* The adapter's number for it. */
	struct rte_mempool *pool;
	struct rte_eth_dev_info info;
};

/* Removes the device, and probes it afresh with those arguments. Returns the probe's result. */
int test_device_probe(unsigned int device, const char *args);
void test_device_remove(unsigned int device);

/* The three steps of test_port_open(). What the port sends is then kept for test_collect(). */
void test_port_probe(struct test_port *port, const struct test_setup *setup);
void test_port_configure(struct test_port *port, const struct test_setup *setup);
void test_port_start(const struct test_port *port);
void test_port_open(struct test_port *port, const struct test_setup *setup);

/* Also asserts that every mbuf is back, and that nothing is left on the adapter. */
void test_port_close(struct test_port *port);

struct rte_mempool *test_pool_create(unsigned int mbufs, uint16_t buffer_bytes);
/* Also asserts that every mbuf is back. */
void test_pool_free(struct rte_mempool *pool);

/* Queues a frame as arriving; the next step delivers it. */
void test_inject(const struct test_port *port, const struct test_frame *frame);
void test_step(void);

/* How many files the process has open. */
unsigned int test_open_files(void);
/* libc's heap, with the software adapter's share. A sanitizer's allocator reports none. */
size_t test_libc_bytes(void);

/* For a rig that also serves test_card(), where a step is a short pause and no object is seen. */
void test_park(void);
int test_objects(const char *type);
/* How many idle steps to allow: `steps` on the model, and a long timeout on a card. */
unsigned int test_patience(unsigned int steps);

/* Steps, then polls until the queue is empty or `packets` is full. */
unsigned int test_receive(const struct test_port *port, uint16_t queue, struct rte_mbuf **packets,
			  unsigned int most);
/* Injects the frame, and returns the one packet that must come of it. */
struct rte_mbuf *test_receive_one(const struct test_port *port, uint16_t queue,
				  const struct test_frame *frame);

/* Sends them all, stepping whenever the queue is full, and once at the end. */
void test_send(const struct test_port *port, uint16_t queue, struct rte_mbuf **packets,
	       unsigned int count);

/* The oldest frame that the port has sent. False if there is none. */
bool test_collect(const struct test_port *port, struct test_frame *frame);
void test_assert_sent(const struct test_port *port, const void *bytes, uint32_t length);
void test_assert_nothing_sent(const struct test_port *port);

struct rte_eth_stats test_stats(const struct test_port *port);
uint64_t test_adapter_counter(const struct test_port *port, const char *name);

#endif
