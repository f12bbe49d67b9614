/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads an adapter's offload capabilities, and decides which classes it can serve. */

#include "common/offload/engines.h"

#include <errno.h>
#include <string.h>

#include <rte_bitops.h>

#include "common/devx/qp.h"
#include "common/devx/queue.h"
#include "common/log.h"
#include "common/prm/offload.h"

#define GENERAL(field) MLXK_GET(cmd_hca_cap, general, field)
#define LOG_READS 4
#define HAS(page, bit) mlxk_bits_get(page, MLXK_CAP_BIT_##bit, 1)
/* A segment's count has 31 bits. */
#define LOG_MAX_BYTES 30

/* Trailing padding could never become a field, because old programs leave it unset. */
_Static_assert(sizeof(struct mlxk_device_caps) == 20, "no hidden padding");

static int query_roce_enabled(struct mlxk_device *dev, bool *enabled)
{
	MLXK_COMMAND_IN(in, query_nic_vport_context, QUERY_NIC_VPORT_CONTEXT);
	uint8_t out[MLXK_SIZE(query_nic_vport_context_out)];
	int err = mlxk_devx_command(dev, in, sizeof(in), out, sizeof(out));

	*enabled =
		MLXK_GET(nic_vport_context,
			 MLXK_ADDR(query_nic_vport_context_out, out, nic_vport_context), roce_en);
	return err;
}

/* On Ethernet, forced loopback has one capability for RoCE on, and two for RoCE off. */
static int query_loopback(struct mlxk_device *dev, const void *general, bool *loopback)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	bool enabled;
	int err;

	*loopback = GENERAL(port_type) != MLXK_PORT_TYPE_ETHERNET ||
		    GENERAL(fl_rc_qp_when_roce_disabled);
	if (GENERAL(port_type) != MLXK_PORT_TYPE_ETHERNET || !GENERAL(roce))
		return 0;
	err = query_roce_enabled(dev, &enabled);
	if (!err)
		err = mlxk_dev_query_cap_page(dev, MLXK_CAP_ROCE, page);
	if (err)
		return err;
	if (enabled)
		*loopback = MLXK_GET(roce_cap, page, fl_rc_qp_when_roce_enabled);
	else
		*loopback |= MLXK_GET(roce_cap, page, fl_rc_qp_when_roce_disabled);
	return 0;
}

static int try_loopback_on(struct mlxk_device *dev, struct ibv_cq *cq, bool *loopback)
{
	struct mlxk_devx_qp qp = { .dev = dev };
	struct mlxk_glue_qp_ring ring;
	int err = dev->glue->mlx5->qp_create(dev->pd, &(struct mlxk_glue_qp_attr){ cq, 1, 1 },
					     &qp.verbs);

	/* With RoCE off, the kernel may offer no RC queue pair at all. */
	if (err)
		return err == -ENOTSUP || err == -EINVAL ? 0 : err;
	err = dev->glue->mlx5->qp_export(qp.verbs, &ring);
	if (!err) {
		qp.number = ring.number;
		err = mlxk_devx_qp_try_loopback(&qp, loopback);
	}
	return dev->glue->qp_destroy(qp.verbs) ?: err;
}

/*
 * Firmware may force loopback without saying so: SPDK (lib/mlx5/mlx5_qp.c) heeds the capabilities
 * only on an NVMe emulation manager, and DPDK never does.
 */
static int try_loopback(struct mlxk_device *dev, bool *loopback)
{
	const struct mlxk_glue_cq_attr attr = { .entries = 1, .entry_bytes = MLXK_CQE_BYTES };
	struct ibv_cq *cq;
	int err = dev->glue->mlx5->cq_create(dev->context, &attr, &cq);

	if (!err) {
		err = try_loopback_on(dev, cq, loopback);
		err = dev->glue->cq_destroy(cq) ?: err;
	}
	if (err)
		return MLXK_FAIL(err, dev->name, "cannot try a loopback queue pair (%s)",
				 strerror(-err));
	return 0;
}

static int query_crypto(struct mlxk_device *dev, const void *general, struct mlxk_device_caps *caps)
{
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_CRYPTO, page);

	if (err)
		return err;
	caps->crypto = true;
	if (dev->offload.has_umr) {
		caps->xts_single_block_le = GENERAL(aes_xts_single_block_le_tweak);
		caps->xts_multi_block_le = GENERAL(aes_xts);
		caps->xts_multi_block_be = GENERAL(aes_xts_multi_block_be_tweak);
	}
	caps->wrapped_operational = MLXK_GET(crypto_caps, page, wrapped_crypto_operational);
	caps->wrapped_going_to_commissioning =
		MLXK_GET(crypto_caps, page, wrapped_crypto_going_to_commissioning);
	caps->wrapped_import_xts =
		MLXK_GET(crypto_caps, page, wrapped_import_method) & MLXK_IMPORT_WRAPPED_XTS;
	return 0;
}

/* What is left for the list in the largest UMR with a BSF. */
static unsigned int max_sges(const struct mlxk_device *dev)
{
	unsigned int segs =
		RTE_MIN(dev->caps.max_send_wqe_bytes / MLXK_SEG_BYTES, MLXK_WQE_MAX_SEGS);
	unsigned int fixed = MLXK_UMR_SEGS(0, true);

	return segs > fixed ? RTE_ALIGN_FLOOR(segs - fixed, MLXK_SEGS_PER_BLOCK) : 0;
}

int mlxk_offload_prepare(struct mlxk_device *dev)
{
	struct mlxk_offload_state *state = &dev->offload;
	struct mlxk_device_caps *caps = &state->caps;
	uint8_t general[MLXK_CAP_PAGE_BYTES];
	int err = state->prepared ? 0 : mlxk_dev_query_cap_page(dev, MLXK_CAP_GENERAL, general);

	if (err || state->prepared)
		return err;
	state->has_umr = !GENERAL(umr_indirect_mkey_disabled);
	err = query_loopback(dev, general, &caps->loopback);
	if (!err && !caps->loopback)
		err = try_loopback(dev, &caps->loopback);
	if (!err && GENERAL(crypto))
		err = query_crypto(dev, general, caps);
	if (err)
		return err;
	/* Half of a CQ is kept for signature errors. */
	caps->max_cq_depth = (dev->attr.max_cqe + 1) / 2;
	caps->max_sges = max_sges(dev);
	caps->t10dif = state->has_umr && GENERAL(sho);
	caps->crc32c = caps->t10dif && HAS(general, CRC32C);
	/* An adapter that can take the tweak reversed takes it no other way. */
	state->tweak_mode =
		caps->xts_multi_block_be ? MLXK_TWEAK_BIG_ENDIAN : MLXK_TWEAK_LITTLE_ENDIAN;
	state->many_blocks = caps->xts_multi_block_be || caps->xts_multi_block_le;
	state->relaxed_order_only = HAS(general, RELAXED_ORDER_ONLY);
	/* As in Linux's get_umr_fence(), a value that is not known counts as strong. */
	state->umr_fence = GENERAL(umr_fence) == MLXK_UMR_FENCE_CAP_SMALL ||
					   GENERAL(umr_fence) == MLXK_UMR_FENCE_CAP_NONE ?
				   MLXK_CTRL_FENCE_SMALL :
				   MLXK_CTRL_FENCE_STRONG;
	state->log_reads = RTE_MIN(GENERAL(log_max_ra_req_qp), GENERAL(log_max_ra_res_qp));
	state->log_reads = RTE_MIN(state->log_reads, LOG_READS);
	state->prepared = true;
	return 0;
}

void mlxk_device_get_caps_sized(const struct mlxk_device *device, struct mlxk_device_caps *caps,
				size_t caps_size)
{
	memset(caps, 0, caps_size);
	memcpy(caps, &device->offload.caps, RTE_MIN(caps_size, sizeof(*caps)));
}

int mlxk_offload_check_loopback(const struct mlxk_device *dev)
{
	if (dev->offload.caps.loopback)
		return 0;
	return MLXK_FAIL(
		-ENOTSUP, dev->name,
		"it cannot loop a queue pair back; turn RoCE on (devlink's enable_roce), or update the firmware");
}

bool mlxk_offload_has_mkeys(const struct mlxk_device *dev, enum mlxk_mkey_kind kind)
{
	if (kind == MLXK_KIND_CRYPTO)
		return dev->offload.caps.xts_single_block_le || dev->offload.many_blocks;
	return kind == MLXK_KIND_SIGNATURE ? dev->offload.caps.crc32c : dev->offload.has_umr;
}

int mlxk_offload_check_umr(const struct mlxk_device *dev)
{
	if (dev->offload.has_umr)
		return 0;
	return MLXK_FAIL(
		-ENOTSUP, dev->name,
		"its firmware lets no UMR set up an indirect mkey, which AES-XTS and CRC32C need");
}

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
	if (!mlxk_offload_has_mkeys(dev, MLXK_KIND_CRYPTO))
		return MLXK_FAIL(
			-ENOTSUP, dev->name,
			"this adapter has no AES-XTS; class=crypto needs a crypto-enabled ConnectX-6 or later");
	return mlxk_offload_check_loopback(dev);
}

bool mlxk_offload_takes_plain_deks(const struct mlxk_device *dev)
{
	return dev->offload.caps.loopback && mlxk_offload_has_mkeys(dev, MLXK_KIND_CRYPTO) &&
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
		.max_bytes =
			limit_of(HAS(page, GCM_QP), mlxk_bits_get(page, MLXK_CAP_BIT_GCM_LOG_SIZE,
								  MLXK_CAP_GCM_LOG_SIZE_WIDTH)),
		.aes_128 = HAS(page, GCM_128_ENCRYPT) && HAS(page, GCM_128_DECRYPT),
		.aes_256 = HAS(page, GCM_256_ENCRYPT) && HAS(page, GCM_256_DECRYPT),
		.tags_12 = HAS(page, GCM_TAG_12),
		.tags_16 = HAS(page, GCM_TAG_16),
	};
	if (!engine->max_bytes || !(engine->aes_128 || engine->aes_256) ||
	    !(engine->tags_12 || engine->tags_16))
		return MLXK_FAIL(
			-ENOTSUP, dev->name,
			"this adapter has no AES-GCM; algo=1 needs a crypto-enabled BlueField-3");
	return mlxk_offload_check_loopback(dev);
}

int mlxk_offload_find_compress(struct mlxk_device *dev, struct mlxk_compress_engines *engines)
{
	uint32_t *max_bytes = engines->max_bytes;
	uint8_t general[MLXK_CAP_PAGE_BYTES];
	int err = mlxk_dev_query_cap_page(dev, MLXK_CAP_GENERAL, general);

	if (err)
		return err;
	max_bytes[MLXK_ENGINE_COPY] = limit_of(GENERAL(dma_mmo_qp), GENERAL(log_dma_mmo_size));
	max_bytes[MLXK_ENGINE_DEFLATE] =
		limit_of(GENERAL(compress_mmo_qp), GENERAL(log_compress_mmo_size));
	max_bytes[MLXK_ENGINE_INFLATE] =
		limit_of(GENERAL(decompress_mmo_qp) || HAS(general, INFLATE_V2),
			 GENERAL(log_decompress_mmo_size));
	max_bytes[MLXK_ENGINE_LZ4] =
		limit_of(HAS(general, LZ4_PLAIN), GENERAL(log_decompress_mmo_size));
	max_bytes[MLXK_ENGINE_LZ4_CHECKSUM] =
		limit_of(HAS(general, LZ4_CHECKSUM), GENERAL(log_decompress_mmo_size));
	engines->log_min_block = GENERAL(compress_min_block_size);
	engines->new_report =
		HAS(general, INFLATE_V2) || HAS(general, LZ4_PLAIN) || HAS(general, LZ4_CHECKSUM);
	if (!max_bytes[MLXK_ENGINE_COPY] && !max_bytes[MLXK_ENGINE_DEFLATE] &&
	    !max_bytes[MLXK_ENGINE_INFLATE] && !engines->new_report)
		return MLXK_FAIL(
			-ENOTSUP, dev->name,
			"it has no compression engine, as a BlueField has; take compress out of class=");
	return mlxk_offload_find_copy(dev);
}
