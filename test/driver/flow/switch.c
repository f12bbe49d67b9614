/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens and closes the ports of an e-switch one at a time, and looks for a frame everywhere. */

#include "test/driver/flow/switch.h"

#include <rte_dev.h>

#define DESCRIPTORS 64

static void adopt(struct test_switch *sw, unsigned int vport)
{
	const struct test_setup setup = { .tx_queues = SWITCH_TX_QUEUES,
					  .descriptors = DESCRIPTORS };
	struct test_port *port = &sw->ports[vport];
	char name[RTE_ETH_NAME_MAX_LEN];

	if (sw->open[vport])
		return;
	snprintf(name, sizeof(name), vport ? "%s_representor_vf%u" : "%s", test_device_address(0),
		 vport - 1);
	*port = (struct test_port){ .wire = vport, .pool = sw->pool };
	assert_int_equal(rte_eth_dev_get_port_by_name(name, &port->id), 0);
	assert_int_equal(rte_eth_dev_info_get(port->id, &port->info), 0);
	assert_string_equal(port->info.driver_name, "mlxk_pci");
	test_port_configure(port, &setup);
	assert_int_equal(steer_configure_queue(port), 0);
	sw->open[vport] = true;
}

void switch_add(struct test_switch *sw, unsigned int vport)
{
	char words[128];

	snprintf(words, sizeof(words), vport ? "%s%s,representor=vf%u" : "%s%s",
		 test_device_address(0), sw->args, vport - 1);
	assert_int_equal(rte_dev_probe(words), 0);
	adopt(sw, 0);
	adopt(sw, vport);
}

/* Stop waits for what was sent last, so the adapter has to be running. */
void switch_run(struct test_switch *sw, unsigned int vport, bool started)
{
	const uint16_t id = sw->ports[vport].id;

	if (started == sw->started[vport])
		return;
	assert_int_equal(mlxk_sim_resume(), 0);
	assert_int_equal(started ? rte_eth_dev_start(id) : rte_eth_dev_stop(id), 0);
	assert_int_equal(mlxk_sim_park(), 0);
	sw->started[vport] = started;
}

void switch_remove(struct test_switch *sw, unsigned int vport)
{
	if (!sw->open[vport])
		return;
	switch_run(sw, vport, false);
	assert_int_equal(rte_eth_dev_close(sw->ports[vport].id), 0);
	sw->open[vport] = false;
}

void switch_open(struct test_switch *sw, const char *args)
{
	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
	test_device_remove(0);
	*sw = (struct test_switch){ args,
				    .pool = test_pool_create(1024, RTE_MBUF_DEFAULT_BUF_SIZE) };
	for (unsigned int vport = 0; vport < VPORTS; vport++) {
		assert_int_equal(mlxk_sim_route(vport, MLXK_SIM_COLLECT), 0);
		switch_add(sw, vport);
		switch_run(sw, vport, true);
	}
}

void switch_close(struct test_switch *sw)
{
	for (unsigned int vport = 0; vport < VPORTS; vport++)
		switch_remove(sw, vport);
	test_device_remove(0);
	assert_int_equal(test_objects(NULL), 0);
	test_pool_free(sw->pool);
}

struct losses {
	uint64_t unclaimed, dropped;
};

static struct losses read_losses(const struct test_switch *sw)
{
	return (struct losses){ test_adapter_counter(sw->ports, "rx_unclaimed"),
				test_adapter_counter(sw->ports, "rx_discarded") +
					test_adapter_counter(sw->ports, "fdb_dropped") };
}

static int find(struct test_switch *sw, struct losses before)
{
	unsigned int copies;
	struct losses after;
	int end;

	test_step();
	after = read_losses(sw);
	copies = after.unclaimed - before.unclaimed + after.dropped - before.dropped;
	end = after.unclaimed != before.unclaimed ? AT_KERNEL : NOWHERE;
	sw->got.length = 0;
	for (unsigned int vport = 0; vport < VPORTS; vport++) {
		struct rte_mbuf *packet;
		int length;

		while ((length = mlxk_sim_collect(vport, sw->got.bytes, sizeof(sw->got.bytes))) >
		       0) {
			sw->got.length = length;
			end = AT_VPORT(vport);
			copies++;
		}
		while (sw->started[vport] && rte_eth_rx_burst(sw->ports[vport].id, 0, &packet, 1)) {
			sw->got.length = packet->data_len;
			memcpy(sw->got.bytes, rte_pktmbuf_mtod(packet, void *), packet->data_len);
			rte_pktmbuf_free(packet);
			end = AT_PORT(vport);
			copies++;
		}
	}
	assert_int_equal(copies, 1);
	return end;
}

int switch_inject(struct test_switch *sw, unsigned int vport, const struct test_frame *frame)
{
	const struct losses before = read_losses(sw);

	assert_int_equal(mlxk_sim_inject(vport, frame->bytes, frame->length), 0);
	return find(sw, before);
}

int switch_send(struct test_switch *sw, unsigned int vport, uint16_t queue,
		const struct test_frame *frame)
{
	struct rte_mbuf *packet = test_mbuf_of(sw->pool, frame->bytes, frame->length, 0);
	const struct losses before = read_losses(sw);

	test_send(&sw->ports[vport], queue, &packet, 1);
	return find(sw, before);
}
