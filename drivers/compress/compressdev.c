/* SPDX-License-Identifier: BSD-3-Clause */
/* Probes a compressdev, checks its transforms, and answers its other control calls. */

#define MLXK_DEVARGS_STRUCT struct args

#include <stdlib.h>

#include <rte_bitops.h>
#include <rte_memzone.h>

#include "common/compat.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/compress/compress.h"

#define MLXK_PMD_DEV struct rte_compressdev
#define MLXK_PMD_STATS struct rte_compressdev_stats
#include "drivers/common/pmd.h"

#define MAX_QUEUES 1024
#define MAX_OPERATIONS (1u << 16)
#define LOG_MIN_BLOCK 4
#define LOG_MIN_WINDOW 10
#define LOG_MAX_WINDOW 15
#define LOG_LZ4_WINDOW 16
#define REPORT_AT(field) offsetof(struct mlxk_mmo_opaque, field)

MLXK_LOG_DEFINE("pmd.compress.mlxk")

struct args {
	uint64_t log_block;
	uint64_t locks_queues;
};

static const struct mlxk_devarg devargs[] = {
	NUMBER("log-block-size", log_block, LOG_MIN_BLOCK, MLXK_DEFLATE_LOG_BLOCK_MAX,
	       MLXK_DEFLATE_LOG_BLOCK_MAX),
	NUMBER("qp_lock_en", locks_queues, 0, 1, 1),
	{ 0 },
};

#define EVERY_ALGORITHM                                                      \
	(RTE_COMP_FF_SHAREABLE_PRIV_XFORM | RTE_COMP_FF_OOP_SGL_IN_SGL_OUT | \
	 RTE_COMP_FF_OOP_SGL_IN_LB_OUT | RTE_COMP_FF_OOP_LB_IN_SGL_OUT)
#define BUT_LZ4                                                                        \
	(EVERY_ALGORITHM | RTE_COMP_FF_CRC32_CHECKSUM | RTE_COMP_FF_ADLER32_CHECKSUM | \
	 RTE_COMP_FF_CRC32_ADLER32_CHECKSUM)

static void list_capabilities(struct mlxk_compress_device *device)
{
	struct rte_compressdev_capabilities *next = device->capabilities;
	bool checks_blocks = device->engines.max_bytes[MLXK_ENGINE_LZ4_CHECKSUM];
	const uint64_t lz4 = EVERY_ALGORITHM | RTE_COMP_FF_XXHASH32_CHECKSUM;

	if (device->engines.max_bytes[MLXK_ENGINE_DEFLATE] ||
	    device->engines.max_bytes[MLXK_ENGINE_INFLATE])
		*next++ = (struct rte_compressdev_capabilities){
			RTE_COMP_ALGO_DEFLATE,
			BUT_LZ4 | RTE_COMP_FF_HUFFMAN_FIXED | RTE_COMP_FF_HUFFMAN_DYNAMIC,
			{ LOG_MIN_WINDOW, LOG_MAX_WINDOW, 1 },
		};
	if (device->engines.max_bytes[MLXK_ENGINE_COPY])
		*next++ = (struct rte_compressdev_capabilities){ .algo = RTE_COMP_ALGO_NULL,
								 .comp_feature_flags = BUT_LZ4 };
	if (device->engines.max_bytes[MLXK_ENGINE_LZ4] || checks_blocks)
		*next++ = (struct rte_compressdev_capabilities){
			RTE_COMP_ALGO_LZ4,
			lz4 | RTE_COMP_FF_LZ4_BLOCK_INDEPENDENCE |
				(checks_blocks ? RTE_COMP_FF_LZ4_BLOCK_WITH_CHECKSUM : 0),
			{ 1, LOG_LZ4_WINDOW, 1 },
		};
	*next = (struct rte_compressdev_capabilities){ .algo = RTE_COMP_ALGO_UNSPECIFIED };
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

static int tune_lz4(const struct mlxk_compress_device *device, uint8_t flags,
		    struct mlxk_compress_xform *xform)
{
	if (flags & (RTE_COMP_LZ4_FLAG_DICT_ID | RTE_COMP_LZ4_FLAG_CONTENT_CHECKSUM |
		     RTE_COMP_LZ4_FLAG_CONTENT_SIZE))
		return MLXK_FAIL(
			-ENOTSUP, device->dev->name,
			"it takes blocks, not a whole LZ4 frame; give only the flags for blocks");
	xform->control = MLXK_LZ4 | (flags & RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM ? MLXK_LZ4_CHECKSUM :
										MLXK_LZ4_PLAIN);
	if (flags & RTE_COMP_LZ4_FLAG_BLOCK_INDEPENDENCE)
		xform->control |= MLXK_LZ4_INDEPENDENT;
	xform->usual_flushes = UINT32_MAX;
	return 0;
}

static void tune_checksum(bool new_report, enum rte_comp_checksum_type type,
			  struct mlxk_compress_xform *xform)
{
	uint8_t crc32_at = new_report ? MLXK_OPAQUE_V2_CRC32 : REPORT_AT(crc32);
	uint8_t adler32_at = new_report ? MLXK_OPAQUE_V2_ADLER32 : REPORT_AT(adler32);
	const uint64_t adler32_of_nothing = 1;
	bool both = type == RTE_COMP_CHECKSUM_CRC32_ADLER32,
	     adler32 = type == RTE_COMP_CHECKSUM_ADLER32;

	xform->checksum = type;
	xform->checksum_at = adler32 ? adler32_at : crc32_at;
	if (type == RTE_COMP_CHECKSUM_XXHASH32)
		xform->checksum_at = MLXK_OPAQUE_V2_XXHASH32;
	xform->checksum_mask = both ? UINT64_MAX : type == RTE_COMP_CHECKSUM_NONE ? 0 : UINT32_MAX;
	xform->empty_checksum = both ? adler32_of_nothing << 32 : adler32 ? adler32_of_nothing : 0;
}

static int translate(const struct mlxk_compress_device *device, const struct rte_comp_xform *given,
		     struct mlxk_compress_xform *xform)
{
	static const uint8_t opmods[MLXK_ENGINES] = { MLXK_MMO_DMA, MLXK_MMO_COMPRESS,
						      MLXK_MMO_DECOMPRESS, MLXK_MMO_DECOMPRESS,
						      MLXK_MMO_DECOMPRESS };
	static const char *const verbs[MLXK_ENGINES] = { "copy", "compress", "decompress",
							 "decompress LZ4",
							 "decompress LZ4 with block checksums" };
	bool compress = given->type == RTE_COMP_COMPRESS;
	enum rte_comp_algorithm algorithm =
		compress ? given->compress.algo : given->decompress.algo;
	enum mlxk_engine engine = compress ? MLXK_ENGINE_DEFLATE : MLXK_ENGINE_INFLATE;
	enum rte_comp_checksum_type checksum =
		compress ? given->compress.chksum : given->decompress.chksum;
	bool lz4 = algorithm == RTE_COMP_ALGO_LZ4;

	if (!compress && given->type != RTE_COMP_DECOMPRESS)
		return MLXK_FAIL(-EINVAL, device->dev->name, "transform type %d is not known",
				 given->type);
	if (algorithm == RTE_COMP_ALGO_NULL)
		engine = MLXK_ENGINE_COPY;
	else if (lz4 && compress)
		return MLXK_FAIL(-ENOTSUP, device->dev->name, "no adapter can compress to LZ4");
	else if (lz4)
		engine = MLXK_LZ4_FLAGS(&given->decompress) & RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM ?
				 MLXK_ENGINE_LZ4_CHECKSUM :
				 MLXK_ENGINE_LZ4;
	else if (algorithm != RTE_COMP_ALGO_DEFLATE)
		return MLXK_FAIL(-ENOTSUP, device->dev->name,
				 "its algorithms are deflate, LZ4 and null");
	if (!device->engines.max_bytes[engine])
		return MLXK_FAIL(-ENOTSUP, device->dev->name, "this adapter cannot %s",
				 verbs[engine]);
	if ((compress ? given->compress.hash_algo : given->decompress.hash_algo) !=
		    RTE_COMP_HASH_ALGO_NONE ||
	    (lz4 ? checksum != RTE_COMP_CHECKSUM_NONE && checksum != RTE_COMP_CHECKSUM_XXHASH32 :
		   checksum > RTE_COMP_CHECKSUM_CRC32_ADLER32))
		return MLXK_FAIL(
			-ENOTSUP, device->dev->name,
			"it computes xxHash32 with LZ4, else CRC32 and Adler-32, and no hash");
	tune_checksum(device->engines.new_report, checksum, xform);
	xform->opmod = opmods[engine];
	xform->usual_flushes = ~RTE_BIT32(RTE_COMP_FLUSH_FULL);
	xform->max_bytes = device->engines.max_bytes[engine];
	if (lz4)
		return tune_lz4(device, MLXK_LZ4_FLAGS(&given->decompress), xform);
	return engine == MLXK_ENGINE_DEFLATE ? tune_deflate(device, &given->compress, xform) : 0;
}

static int xform_create(struct rte_compressdev *compressdev, const struct rte_comp_xform *given,
			void **created)
{
	struct mlxk_compress_xform *xform = calloc(1, sizeof(*xform));
	int err = xform ? translate(compressdev->data->dev_private, given, xform) : -ENOMEM;

	if (err) {
		free(xform);
		return err;
	}
	/* The fast path takes for granted that an engine takes any one mbuf. */
	if (xform->max_bytes < UINT16_MAX)
		xform->usual_flushes = 0;
	xform->ctrl =
		(mlxk_seg_value){ rte_cpu_to_be_32((uint32_t)xform->opmod << 24 | MLXK_OPCODE_MMO),
				  0, 0, rte_cpu_to_be_32(xform->control) };
	*created = xform;
	return 0;
}

static int xform_free(struct rte_compressdev *compressdev __rte_unused, void *xform)
{
	free(xform);
	return 0;
}

static int queue_setup(struct rte_compressdev *compressdev, uint16_t id, uint32_t operations,
		       int socket)
{
	const struct mlxk_compress_device *device = compressdev->data->dev_private;

	if (operations > MAX_OPERATIONS)
		return MLXK_FAIL(-EINVAL, device->dev->name,
				 "a compress queue holds up to %u operations, not %u",
				 MAX_OPERATIONS, operations);
	return pmd_queue_setup(compressdev, id, rte_align32pow2(operations), socket);
}

static int configure(struct rte_compressdev *compressdev __rte_unused,
		     struct rte_compressdev_config *config __rte_unused)
{
	return 0;
}

/* DPDK has released the queues, and the device may be configured again. */
static int close_device(struct rte_compressdev *compressdev __rte_unused)
{
	return 0;
}

static void get_info(struct rte_compressdev *compressdev, struct rte_compressdev_info *info)
{
	const struct mlxk_compress_device *device = compressdev->data->dev_private;

	info->feature_flags = compressdev->feature_flags;
	info->capabilities = device->capabilities;
	info->max_nb_queue_pairs = MAX_QUEUES;
}

static struct rte_compressdev_ops ops = {
	.dev_configure = configure,
	.dev_start = pmd_start,
	.dev_stop = pmd_stop,
	.dev_close = close_device,
	.dev_infos_get = get_info,
	.stats_get = pmd_stats_get,
	.stats_reset = pmd_stats_reset,
	.queue_pair_setup = queue_setup,
	.queue_pair_release = pmd_queue_release,
	.private_xform_create = xform_create,
	.private_xform_free = xform_free,
};

static int probe(struct mlxk_adapter *adapter, const void *values)
{
	const struct args *args = values;
	struct rte_compressdev_pmd_init_params params = { .socket_id = adapter->device->numa_node };
	struct mlxk_compress_device device = {
		.base = { &mlxk_compress_queues, adapter, args->locks_queues }, .dev = adapter->dev
	};
	struct rte_compressdev *compressdev;
	int err;

	/* To fail would cost the process its Ethernet port too. */
	if (mlxk_is_secondary()) {
		MLXK_LOG(NOTICE, adapter->device->name,
			 "only the primary process has its compressdev");
		return 0;
	}
	err = mlxk_offload_find_compress(device.dev, &device.engines);
	if (err)
		return err;
	if (!MLXK_DPDK_HAS_LZ4)
		device.engines.max_bytes[MLXK_ENGINE_LZ4] =
			device.engines.max_bytes[MLXK_ENGINE_LZ4_CHECKSUM] = 0;
	device.log_block = RTE_MAX(args->log_block, (uint64_t)device.engines.log_min_block);
	list_capabilities(&device);
	compressdev = rte_compressdev_pmd_create(device.dev->verbs_name, adapter->device,
						 sizeof(device), &params);
	if (!compressdev)
		return MLXK_FAIL(-ENOMEM, device.dev->name, "DPDK has no room for a compressdev");
	memcpy(compressdev->data->dev_private, &device, sizeof(device));
	compressdev->dev_ops = &ops;
	compressdev->feature_flags = RTE_COMPDEV_FF_HW_ACCELERATED;
	compressdev->enqueue_burst = mlxk_compress_enqueue;
	compressdev->dequeue_burst = mlxk_compress_dequeue;
	mlxk_removal_tell_eal(adapter);
	return 0;
}

static int destroy(const char *name)
{
	struct rte_compressdev *compressdev = rte_compressdev_pmd_get_named_dev(name);
	char zone[RTE_MEMZONE_NAMESIZE];
	int err;

	snprintf(zone, sizeof(zone), "rte_compressdev_data_%u", compressdev->data->dev_id);
	compressdev->data->dev_started = 0;
	err = rte_compressdev_pmd_destroy(compressdev);
	/* DPDK keeps the device's memzone, and then cannot make another device in its place. */
	if (!err)
		rte_memzone_free(rte_memzone_lookup(zone));
	return err;
}

static int remove_device(struct mlxk_adapter *adapter)
{
	int err = mlxk_is_secondary() ? 0 : destroy(adapter->dev->verbs_name);

	if (!err)
		mlxk_class_closed(adapter, MLXK_CLASS_COMPRESS);
	return err;
}

RTE_INIT(register_compress)
{
	static const struct mlxk_class class = {
		.id = MLXK_CLASS_COMPRESS,
		.args = devargs,
		.args_bytes = sizeof(struct args),
		.probe = probe,
		.remove = remove_device,
	};

	mlxk_class_register(&class);
}
