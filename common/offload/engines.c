/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides from an adapter's capabilities which classes of offloads it can serve. */

#include "common/offload/engines.h"

#include <rte_bitops.h>

#include "common/log.h"
#include "common/offload/mkey.h"
#include "common/prm/offload.h"

#define GENERAL(field) MLXK_GET(cmd_hca_cap, page, field)
#define HAS(bit) mlxk_bits_get(page, MLXK_CAP_BIT_##bit, 1)
/* A segment's count has 31 bits. */
#define LOG_MAX_BYTES 30

/* A size of 0 stands for no limit of the engine's own. */
static uint32_t limit_of(bool present, unsigned int log_size)
{
	if (!present)
		return 0;
	return RTE_BIT32(log_size && log_size < LOG_MAX_BYTES ? log_size : LOG_MAX_BYTES);
}

int mlxk_offload_find_copy(struct mlxk_device *dev)
{
	int err = mlxk_offload_prepare(dev);

	return err ? err : mlxk_offload_check_loopback(dev);
}

int mlxk_offload_find_xts(struct mlxk_device *dev)
{
	int err = mlxk_offload_prepare(dev);

	if (!err && dev->offload.caps.crypto)
		err = mlxk_offload_check_umr(dev);
	if (err)
		return err;
	if (mlxk_offload_mkey_check(dev, MLXK_KIND_CRYPTO))
		return MLXK_FAIL(
			-ENOTSUP, dev->name,
			"this adapter has no AES-XTS; class=crypto needs a crypto-enabled ConnectX-6 or later");
	return mlxk_offload_check_loopback(dev);
}

bool mlxk_offload_takes_plain_keys(const struct mlxk_device *dev)
{
	return dev->offload.caps.loopback && !mlxk_offload_mkey_check(dev, MLXK_KIND_CRYPTO) &&
	       !dev->offload.caps.wrapped_import_xts;
}

int mlxk_offload_find_gcm(struct mlxk_device *dev, struct mlxk_gcm_engine *engine)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES] = { 0 };
	int err = mlxk_offload_prepare(dev);

	if (!err && dev->offload.caps.crypto)
		err = mlxk_dev_query_cap_page(dev, MLXK_CAP_CRYPTO, page);
	if (err)
		return err;
	*engine = (struct mlxk_gcm_engine){
		.max_bytes = limit_of(HAS(GCM_QP), mlxk_bits_get(page, MLXK_CAP_BIT_GCM_LOG_SIZE,
								 MLXK_CAP_GCM_LOG_SIZE_WIDTH)),
		.keys_128 = HAS(GCM_128_ENCRYPT) && HAS(GCM_128_DECRYPT),
		.keys_256 = HAS(GCM_256_ENCRYPT) && HAS(GCM_256_DECRYPT),
		.tags_12 = HAS(GCM_TAG_12),
		.tags_16 = HAS(GCM_TAG_16),
	};
	if (!engine->max_bytes || !(engine->keys_128 || engine->keys_256) ||
	    !(engine->tags_12 || engine->tags_16))
		return MLXK_FAIL(
			-ENOTSUP, dev->name,
			"this adapter has no AES-GCM; algo=1 needs a crypto-enabled BlueField-3");
	return mlxk_offload_check_loopback(dev);
}

int mlxk_offload_find_compress(struct mlxk_device *dev, struct mlxk_compress_engines *engines)
{
	uint32_t *max_bytes = engines->max_bytes;
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_GENERAL, page);

	if (err)
		return err;
	max_bytes[MLXK_ENGINE_COPY] = limit_of(GENERAL(dma_mmo_qp), GENERAL(log_dma_mmo_size));
	max_bytes[MLXK_ENGINE_DEFLATE] =
		limit_of(GENERAL(compress_mmo_qp), GENERAL(log_compress_mmo_size));
	max_bytes[MLXK_ENGINE_INFLATE] = limit_of(GENERAL(decompress_mmo_qp) || HAS(INFLATE_V2),
						  GENERAL(log_decompress_mmo_size));
	engines->log_min_block = GENERAL(compress_min_block_size);
	engines->new_report = HAS(INFLATE_V2) || HAS(LZ4_PLAIN) || HAS(LZ4_CHECKSUM);
	if (!max_bytes[MLXK_ENGINE_COPY] && !max_bytes[MLXK_ENGINE_DEFLATE] &&
	    !max_bytes[MLXK_ENGINE_INFLATE])
		return MLXK_FAIL(
			-ENOTSUP, dev->name,
			"it has no compression engine, as a BlueField has; take compress out of class=");
	return mlxk_offload_find_copy(dev);
}
