/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens a port on a chosen burst function, and makes sure that it is the one in use. */

#include "test/driver/net/paths.h"

#include <rte_vect.h>

#include "common/core/device.h"

const struct path rx_paths[] = {
	{ VECTOR, "", 0, false },
	{ "Scalar", "rx_vec_en=0", 0, false },
	{ VECTOR, "", RTE_ETH_RX_OFFLOAD_TIMESTAMP, false },
	{ VECTOR, "rxq_pkt_pad_en=1", RTE_ETH_RX_OFFLOAD_KEEP_CRC, false },
	{ VECTOR " MPRQ", MPRQ, 0, false },
	{ "Scalar MPRQ", MPRQ ",mprq_log_stride_size=8,mprq_log_stride_num=9", 0, true },
	{ 0 },
};

const struct path tx_paths[] = {
	{ VECTOR " eMPW", "", 0, false },
	{ VECTOR " eMPW", "", RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE, false },
	{ "Scalar eMPW", "", 0, true },
	{ VECTOR " eMPW", "txqs_min_inline=0", 0, false },
	{ "Scalar eMPW", "txqs_min_inline=0,txq_inline_mpw=700", 0, true },
	{ "Scalar", "txq_mpw_en=0", 0, false },
	{ "Scalar", "txqs_min_inline=0,txq_inline_min=1,txq_inline_max=700", 0, false },
	{ 0 },
};

struct mlxk_dev_caps caps_of(const struct test_port *port)
{
	struct mlxk_device *dev;
	struct mlxk_dev_caps caps;

	assert_int_equal(mlxk_dev_open(test_device_address(port->wire), &dev), 0);
	caps = dev->caps;
	mlxk_dev_close(dev);
	return caps;
}

static void probe(struct test_port *port, const struct path *path, struct test_setup *setup)
{
	assert_int_equal(rte_vect_set_max_simd_bitwidth(path->scalar ? RTE_VECT_SIMD_DISABLED :
								       RTE_VECT_SIMD_256),
			 0);
	setup->args = path->args;
	test_port_probe(port, setup);
}

void open_rx_path(struct test_port *port, const struct path *path, struct test_setup setup)
{
	struct rte_eth_burst_mode mode;

	probe(port, path, &setup);
	setup.rx_offloads |= path->offloads;
	test_port_configure(port, &setup);
	test_port_start(port);
	assert_int_equal(rte_eth_rx_burst_mode_get(port->id, 0, &mode), 0);
	if (path->name && (!strstr(path->name, "MPRQ") || caps_of(port).striding_rq))
		assert_string_equal(mode.info, path->name);
}

void open_tx_path(struct test_port *port, const struct path *path, struct test_setup setup)
{
	struct rte_eth_burst_mode mode;
	struct mlxk_dev_caps caps;
	const char *name;

	probe(port, path, &setup);
	setup.tx_offloads = (setup.tx_offloads | path->offloads) & port->info.tx_offload_capa;
	test_port_configure(port, &setup);
	test_port_start(port);
	caps = caps_of(port);
	assert_int_equal(rte_eth_tx_burst_mode_get(port->id, 0, &mode), 0);
	name = caps.eth.empw && !caps.eth.min_inline ? path->name : "Scalar";
	if (setup.tx_offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP)
		name = strstr(name, VECTOR) ? VECTOR " eMPW Scheduled" : "Scalar Scheduled";
	assert_string_equal(mode.info, name);
}
