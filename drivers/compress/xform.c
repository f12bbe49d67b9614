/* SPDX-License-Identifier: BSD-3-Clause */
/* Which engines the adapter has, and the transforms that they can do. */

#include <rte_bitops.h>
#include <rte_malloc.h>

#include "common/log.h"
#include "drivers/compress/compress.h"

#define LOG_MIN_WINDOW 10
#define LOG_MAX_WINDOW 15

#define EVERY_ALGORITHM                                                      \
	(RTE_COMP_FF_SHAREABLE_PRIV_XFORM | RTE_COMP_FF_CRC32_CHECKSUM |     \
	 RTE_COMP_FF_ADLER32_CHECKSUM | RTE_COMP_FF_CRC32_ADLER32_CHECKSUM | \
	 RTE_COMP_FF_OOP_SGL_IN_SGL_OUT | RTE_COMP_FF_OOP_SGL_IN_LB_OUT |    \
	 RTE_COMP_FF_OOP_LB_IN_SGL_OUT)

static void list_capabilities(struct mlxk_compress_device *device)
{
	struct rte_compressdev_capabilities *next = device->capabilities;

	if (device->max_bytes[MLXK_ENGINE_DEFLATE] || device->max_bytes[MLXK_ENGINE_INFLATE])
		*next++ = (struct rte_compressdev_capabilities){
			RTE_COMP_ALGO_DEFLATE,
			EVERY_ALGORITHM | RTE_COMP_FF_HUFFMAN_FIXED | RTE_COMP_FF_HUFFMAN_DYNAMIC,
			{ LOG_MIN_WINDOW, LOG_MAX_WINDOW, 1 },
		};
	if (device->max_bytes[MLXK_ENGINE_COPY])
		*next++ = (struct rte_compressdev_capabilities){ .algo = RTE_COMP_ALGO_NULL,
								 .comp_feature_flags =
									 EVERY_ALGORITHM };
	*next = (struct rte_compressdev_capabilities){ .algo = RTE_COMP_ALGO_UNSPECIFIED };
}

int mlxk_compress_query(struct mlxk_compress_device *device, unsigned int log_block)
{
	struct mlxk_compress_engines engines;
	int err = mlxk_offload_find_compress(device->dev, &engines);

	if (err)
		return err;
	memcpy(device->max_bytes, engines.max_bytes, sizeof(device->max_bytes));
	device->log_block = RTE_MAX(log_block, (unsigned int)engines.log_min_block);
	device->crc32_at =
		engines.new_report ? MLXK_OPAQUE_V2_CRC32 : offsetof(struct mlxk_mmo_opaque, crc32);
	device->adler32_at = engines.new_report ? MLXK_OPAQUE_V2_ADLER32 :
						  offsetof(struct mlxk_mmo_opaque, adler32);
	list_capabilities(device);
	return 0;
}

static int tune_deflate(const struct mlxk_compress_device *device,
			const struct rte_comp_compress_xform *given,
			struct mlxk_compress_xform *xform)
{
	/* As other drivers take it, 0 leaves the choice to us. */
	unsigned int log_window = given->window_size ? given->window_size : LOG_MAX_WINDOW;

	if (given->level == RTE_COMP_LEVEL_NONE)
		return MLXK_FAIL(-ENOTSUP, device->dev->name,
				 "its engine makes no stored blocks; give a level above 0");
	if (given->level < RTE_COMP_LEVEL_PMD_DEFAULT || given->level > RTE_COMP_LEVEL_MAX)
		return MLXK_FAIL(-EINVAL, device->dev->name, "there is no level %d", given->level);
	if ((unsigned int)given->deflate.huffman > RTE_COMP_HUFFMAN_DYNAMIC)
		return MLXK_FAIL(-EINVAL, device->dev->name, "there is no Huffman mode %d",
				 given->deflate.huffman);
	if (log_window < LOG_MIN_WINDOW || log_window > LOG_MAX_WINDOW)
		return MLXK_FAIL(-ENOTSUP, device->dev->name,
				 "its window is 2^%d to 2^%d bytes, not 2^%u", LOG_MIN_WINDOW,
				 LOG_MAX_WINDOW, log_window);
	xform->control = (log_window - LOG_MIN_WINDOW) << MLXK_DEFLATE_WINDOW_SHIFT |
			 (uint32_t)device->log_block << MLXK_DEFLATE_BLOCK_SHIFT;
	if (given->deflate.huffman != RTE_COMP_HUFFMAN_FIXED)
		xform->control |= MLXK_DEFLATE_DYNAMIC << MLXK_DEFLATE_DYNAMIC_SHIFT;
	xform->usual_flushes = RTE_BIT32(RTE_COMP_FLUSH_FINAL);
	return 0;
}

static void tune_checksum(const struct mlxk_compress_device *device,
			  enum rte_comp_checksum_type type, struct mlxk_compress_xform *xform)
{
	const uint64_t adler32_of_nothing = 1;
	bool both = type == RTE_COMP_CHECKSUM_CRC32_ADLER32,
	     adler32 = type == RTE_COMP_CHECKSUM_ADLER32;

	xform->checksum = type;
	xform->low_at = adler32 ? device->adler32_at : device->crc32_at;
	xform->high_at = device->adler32_at;
	xform->checksum_mask = both ? UINT64_MAX : type == RTE_COMP_CHECKSUM_NONE ? 0 : UINT32_MAX;
	xform->empty_checksum = both ? adler32_of_nothing << 32 : adler32 ? adler32_of_nothing : 0;
}

static int translate(const struct mlxk_compress_device *device, const struct rte_comp_xform *given,
		     struct mlxk_compress_xform *xform)
{
	static const uint8_t opmods[] = { MLXK_MMO_DMA, MLXK_MMO_COMPRESS, MLXK_MMO_DECOMPRESS };
	static const char *const verbs[] = { "copy", "compress", "decompress" };
	bool compress = given->type == RTE_COMP_COMPRESS;
	enum rte_comp_algorithm algorithm =
		compress ? given->compress.algo : given->decompress.algo;
	enum mlxk_engine engine = compress ? MLXK_ENGINE_DEFLATE : MLXK_ENGINE_INFLATE;
	enum rte_comp_checksum_type checksum =
		compress ? given->compress.chksum : given->decompress.chksum;

	if (!compress && given->type != RTE_COMP_DECOMPRESS)
		return MLXK_FAIL(-EINVAL, device->dev->name, "transform type %d is not known",
				 given->type);
	if (algorithm == RTE_COMP_ALGO_NULL)
		engine = MLXK_ENGINE_COPY;
	else if (algorithm != RTE_COMP_ALGO_DEFLATE)
		return MLXK_FAIL(-ENOTSUP, device->dev->name,
				 "its algorithms are deflate and null");
	if (!device->max_bytes[engine])
		return MLXK_FAIL(-ENOTSUP, device->dev->name, "this adapter cannot %s",
				 verbs[engine]);
	if ((compress ? given->compress.hash_algo : given->decompress.hash_algo) !=
		    RTE_COMP_HASH_ALGO_NONE ||
	    checksum > RTE_COMP_CHECKSUM_CRC32_ADLER32)
		return MLXK_FAIL(-ENOTSUP, device->dev->name,
				 "it computes CRC32 and Adler-32, and no hash");
	tune_checksum(device, checksum, xform);
	xform->opmod = opmods[engine];
	xform->usual_flushes = ~RTE_BIT32(RTE_COMP_FLUSH_FULL);
	xform->max_bytes = device->max_bytes[engine];
	return engine == MLXK_ENGINE_DEFLATE ? tune_deflate(device, &given->compress, xform) : 0;
}

int mlxk_compress_xform_create(struct rte_compressdev *compressdev,
			       const struct rte_comp_xform *given, void **created)
{
	struct mlxk_compress_xform xform = { 0 };
	int err = translate(compressdev->data->dev_private, given, &xform);

	if (err)
		return err;
	*created = malloc(sizeof(xform));
	if (!*created)
		return -ENOMEM;
	memcpy(*created, &xform, sizeof(xform));
	return 0;
}

int mlxk_compress_xform_free(struct rte_compressdev *compressdev __rte_unused, void *xform)
{
	free(xform);
	return 0;
}
