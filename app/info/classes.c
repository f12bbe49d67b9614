/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts into words what each class can do on an open adapter. */

#include <errno.h>

#include "app/info/info.h"
#include "common/core/diagnosis.h"
#include "common/offload/engines.h"

static void add(json_t *features, bool present, const char *word)
{
	if (present)
		json_array_append_new(features, json_string(word));
}

static int examine_eth(struct mlxk_device *dev, json_t *features)
{
	const struct mlxk_dev_eth_caps *eth = &dev->caps.eth;
	unsigned int interface;
	int err = mlxk_dev_check_ethernet(dev, &interface);

	if (!err)
		err = mlxk_dev_check_hypervisor(dev);
	if (!err)
		err = rights_try_net_raw(dev);
	if (err)
		return err;
	add(features, eth->checksum, "checksum");
	add(features, eth->checksum && eth->log_max_tso, "tso");
	add(features, eth->vlan_strip, "vlan-strip");
	add(features, eth->keep_fcs, "keep-crc");
	add(features, dev->caps.striding_rq, "mprq");
	return 0;
}

/* If it has neither algorithm, the reason is that of the default one. */
static int examine_crypto(struct mlxk_device *dev, json_t *features)
{
	struct mlxk_gcm_engine engine;
	int xts = mlxk_offload_find_xts(dev);
	int gcm = mlxk_offload_find_gcm(dev, &engine);

	if (xts && gcm)
		return xts;
	add(features, !xts, "aes-xts");
	add(features, !gcm, "aes-gcm");
	add(features, dev->offload.caps.wrapped_import_xts, "wrapped-keys");
	return 0;
}

static int examine_compress(struct mlxk_device *dev, json_t *features)
{
	struct mlxk_compress_engines engines;
	int err = mlxk_offload_find_compress(dev, &engines);

	if (err)
		return err;
	add(features, engines.max_bytes[MLXK_ENGINE_COPY], "copy");
	add(features, engines.max_bytes[MLXK_ENGINE_DEFLATE], "deflate");
	add(features, engines.max_bytes[MLXK_ENGINE_INFLATE], "inflate");
	return 0;
}

static int examine_dma(struct mlxk_device *dev, json_t *features)
{
	int err = mlxk_offload_find_copy(dev);

	add(features, !err, "copy");
	return err;
}

static int examine_offload(struct mlxk_device *dev, json_t *features)
{
	int err = mlxk_offload_find_copy(dev);

	if (err)
		return err;
	add(features, true, "copy");
	add(features, !mlxk_offload_mkey_check(dev, MLXK_KIND_SIGNATURE), "crc32c");
	add(features, mlxk_offload_takes_plain_keys(dev), "aes-xts");
	return 0;
}

static const struct {
	const char *name;
	int (*examine)(struct mlxk_device *dev, json_t *features);
} classes[] = {
	{ "eth", examine_eth }, { "crypto", examine_crypto },	{ "compress", examine_compress },
	{ "dma", examine_dma }, { "offload", examine_offload },
};

json_t *classes_examine(struct mlxk_device *dev, json_t *problems)
{
	json_t *all = json_object();

	for (size_t i = 0; i < sizeof(classes) / sizeof(classes[0]); i++) {
		json_t *features = json_array();
		int err = classes[i].examine(dev, features);
		json_t *problem = words_take_problem();

		/* To lack an engine is no fault. Ethernet is what a probe asks for by default. */
		if (err && (err != -ENOTSUP || classes[i].examine == examine_eth))
			json_array_append(problems, problem);
		json_object_set_new(all, classes[i].name,
				    json_pack("{sb so sO?}", "usable", !err, "features", features,
					      "reason",
					      err ? json_object_get(problem, "message") : NULL));
		json_decref(problem);
	}
	return all;
}
