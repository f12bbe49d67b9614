/* SPDX-License-Identifier: BSD-3-Clause */
/* What mlxk-info says of each class, against what a probe of that class then offers. */

#include <net/if.h>
#include <stdlib.h>

#include <jansson.h>
#include <mlxk/mlxk.h>
#include <rte_compressdev.h>
#include <rte_cryptodev.h>
#include <rte_dmadev.h>

#include "test/support/port.h"

static json_t *findings;

static const json_t *adapter(void)
{
	char command[64];
	FILE *output;

	if (!findings) {
		assert_non_null(getenv("MLXK_TEST_INFO"));
		snprintf(command, sizeof(command), "\"$MLXK_TEST_INFO\" --json %s",
			 test_device_address(0));
		output = popen(command, "re"); /* NOLINT(cert-env33-c) */
		assert_non_null(output);
		findings = json_loadf(output, 0, NULL);
		pclose(output);
		assert_non_null(findings);
	}
	return json_array_get(json_object_get(findings, "adapters"), 0);
}

static const char *said(const char *field)
{
	return json_string_value(json_object_get(adapter(), field)) ?: "";
}

static const json_t *said_of(const char *class, const char *field)
{
	const json_t *value = json_object_get(
		json_object_get(json_object_get(adapter(), "classes"), class), field);

	assert_non_null(value);
	return value;
}

static bool lists(const char *class, const char *word)
{
	const json_t *feature;
	size_t i;

	json_array_foreach (said_of(class, "features"), i, feature)
		if (strcmp(json_string_value(feature), word) == 0)
			return true;
	return false;
}

static void assert_listed(const char *class, const char *word, bool offered)
{
	if (lists(class, word) != offered)
		fail_msg("%s %s %s, but mlxk-info says otherwise", class,
			 offered ? "offers" : "lacks", word);
}

/* A refusal must have the very words that mlxk-info gave as the reason. */
static bool assert_verdict(const char *class, bool works)
{
	assert_int_equal(json_is_true(said_of(class, "usable")), works);
	if (!works)
		test_assert_logged(json_string_value(said_of(class, "reason")));
	test_log_end();
	return works;
}

static bool probes(const char *args)
{
	test_log_begin();
	return test_device_probe(0, args) == 0;
}

TEST(eth)
{
	char firmware[64], interface[IF_NAMESIZE];
	struct rte_eth_dev_info info;
	uint16_t id;

	if (!assert_verdict("eth", probes("class=eth,mprq_en=1")))
		return;
	assert_listed("eth", "mprq", !strstr(test_log_end(), "mprq_en=1 is ignored"));
	assert_int_equal(rte_eth_dev_get_port_by_name(said("address"), &id), 0);
	assert_int_equal(rte_eth_dev_info_get(id, &info), 0);
	assert_listed("eth", "checksum", info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_CHECKSUM);
	assert_listed("eth", "tso", info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_TCP_TSO);
	assert_listed("eth", "vlan-strip", info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
	assert_listed("eth", "keep-crc", info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_KEEP_CRC);
	assert_int_equal(rte_eth_dev_fw_version_get(id, firmware, sizeof(firmware)), 0);
	assert_string_equal(firmware, said("firmware"));
	assert_string_equal(if_indextoname(info.if_index, interface), said("netdev"));
}

TEST(crypto)
{
	bool gcm = probes("class=crypto,algo=1"), wrapped, xts;

	/* A probe that asks for the credential has found its engine. */
	gcm |= !!strstr(test_log_end(), "only wrapped keys");
	xts = probes("class=crypto");
	wrapped = strstr(test_log_end(), "only wrapped keys");
	assert_verdict("crypto", xts || gcm || wrapped);
	assert_listed("crypto", "aes-xts", xts || wrapped);
	assert_listed("crypto", "aes-gcm", gcm);
	assert_listed("crypto", "wrapped-keys", wrapped);
}

static bool takes(struct rte_comp_xform xform)
{
	uint8_t id = rte_compressdev_get_dev_id(said("verbs"));
	void *made;

	if (rte_compressdev_private_xform_create(id, &xform, &made))
		return false;
	assert_int_equal(rte_compressdev_private_xform_free(id, made), 0);
	return true;
}

TEST(compress)
{
	struct rte_comp_xform deflate = { RTE_COMP_COMPRESS, .compress.level = 1 };
	struct rte_comp_xform inflate = { RTE_COMP_DECOMPRESS, .decompress.window_size = 15 };

	if (!assert_verdict("compress", probes("class=compress")))
		return;
	inflate.decompress.algo = RTE_COMP_ALGO_NULL;
	assert_listed("compress", "copy", takes(inflate));
	inflate.decompress.algo = RTE_COMP_ALGO_DEFLATE;
	assert_listed("compress", "inflate", takes(inflate));
	deflate.compress.algo = RTE_COMP_ALGO_DEFLATE;
	assert_listed("compress", "deflate", takes(deflate));
}

TEST(dma)
{
	assert_verdict("dma", probes("class=dma"));
	assert_listed("dma", "copy", rte_dma_get_dev_id_by_name(said("address")) >= 0);
}

TEST(offload)
{
	static const uint8_t bytes[32] = "the data key....the tweak key..";
	const struct mlxk_mkey_pool_attr pool = { .count = 1 };
	struct mlxk_device *device;
	struct mlxk_key *key = NULL;
	struct mlxk_qp *qp = NULL;
	struct mlxk_cq *cq;

	assert_int_equal(mlxk_device_open(said("address"), &device), 0);
	assert_int_equal(mlxk_cq_create(device, &(struct mlxk_cq_attr){ .depth = 1 }, &cq), 0);
	test_log_begin();
	if (assert_verdict("offload",
			   !mlxk_qp_create(cq, &(struct mlxk_qp_attr){ .depth = 1 }, &qp))) {
		bool signs = !mlxk_mkey_pool_create(device, MLXK_KIND_SIGNATURE, &pool);

		assert_listed("offload", "crc32c", signs);
		if (signs)
			assert_int_equal(mlxk_mkey_pool_destroy(device, MLXK_KIND_SIGNATURE), 0);
	}
	assert_listed("offload", "copy", qp);
	assert_int_equal(mlxk_device_allow_crypto((const char *[]){ said("address") }, 1), 0);
	assert_listed("offload", "aes-xts",
		      !mlxk_key_create(&(struct mlxk_key_attr){ bytes, sizeof(bytes) }, &key));
	assert_int_equal(mlxk_key_destroy(key), 0);
	assert_int_equal(mlxk_qp_destroy(qp), 0);
	assert_int_equal(mlxk_cq_destroy(cq), 0);
	assert_int_equal(mlxk_device_close(device), 0);
}

MLXK_TEST_SUITE(info_autotest, cmocka_unit_test(eth), cmocka_unit_test(crypto),
		cmocka_unit_test(compress), cmocka_unit_test(dma), cmocka_unit_test(offload))
