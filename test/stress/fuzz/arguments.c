/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Device arguments, then a zero byte and the file "credential". A probe that fails says why and
 * leaves nothing behind. An Ethernet port that starts must carry a frame each way.
 */
#include <stdlib.h>

#include "test/stress/fuzz/eal.h"

#define DESCRIPTORS 64

static struct test_port port;
static size_t logged_bytes;

static ssize_t count_log(void *cookie __rte_unused, const char *text, size_t bytes)
{
	logged_bytes += bytes;
	return (ssize_t)fwrite(text, 1, bytes, stderr);
}

void fuzz_prepare(void)
{
	fuzz_start_eal();
	assert(!rte_openlog_stream(
		fopencookie(NULL, "w", (cookie_io_functions_t){ .write = count_log })));
	/* Only our own lines count as an explanation. */
	assert(!rte_log_set_level_pattern("lib.eal", RTE_LOG_EMERG));
	assert(!mlxk_sim_route(0, MLXK_SIM_COLLECT));
	port.pool = test_pool_create(4 * DESCRIPTORS, RTE_MBUF_DEFAULT_BUF_SIZE);
}

static int start_port(void)
{
	const struct rte_eth_conf conf = { 0 };
	int err = rte_eth_dev_configure(port.id, 1, 1, &conf);

	if (!err)
		err = rte_eth_rx_queue_setup(port.id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL,
					     port.pool);
	if (!err)
		err = rte_eth_tx_queue_setup(port.id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL);
	return err ? err : rte_eth_dev_start(port.id);
}

static void echo(uint32_t length)
{
	static struct test_frame frame;
	struct test_spec spec = { .length = length };
	struct rte_mbuf *packet;

	assert(!rte_eth_macaddr_get(port.id, &spec.destination));
	test_frame_build(&spec, &frame);
	packet = test_receive_one(&port, 0, &frame);
	test_assert_mbuf(packet, frame.bytes, frame.length);
	test_send(&port, 0, &packet, 1);
	test_assert_sent(&port, frame.bytes, frame.length);
}

static void use_port(void)
{
	logged_bytes = 0;
	if (start_port()) {
		assert(logged_bytes);
		return;
	}
	echo(RTE_ETHER_MIN_LEN);
	echo(RTE_ETHER_MTU);
	/* Stop waits for what was sent last. */
	assert(!mlxk_sim_resume() && !rte_eth_dev_stop(port.id) && !mlxk_sim_park());
}

void fuzz_run(struct input *input)
{
	char *text = input_text(input);
	int err;

	input_to_file(input, "credential");
	logged_bytes = 0;
	err = rte_eal_hotplug_add("pci", test_device_address(0), text);
	assert(!err || logged_bytes);
	if (!err && !rte_eth_dev_get_port_by_name(test_device_address(0), &port.id))
		use_port();
	test_device_remove(0);
	assert(mlxk_sim_objects(0, NULL, NULL, 0) == 0 && rte_mempool_full(port.pool));
	assert(!fuzz_violations());
	free(text);
}
