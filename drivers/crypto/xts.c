/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-XTS: what an adapter offers of it, its sessions and its queues. */

#include "drivers/crypto/xts.h"

#include "common/log.h"
#include "common/offload/engines.h"

#define KEY_128_BYTES 32
#define KEY_256_BYTES 64
/* A wrapped key holds its tag. */
#define WRAPPED_EXTRA (MLXK_DEK_TAG_BYTES + MLXK_WRAP_BYTES)

static int describe(struct mlxk_crypto_device *device)
{
	const struct mlxk_offload_state *state = &device->dev->offload;
	struct rte_cryptodev_symmetric_capability *sym = &device->capabilities[0].sym;
	int err = mlxk_offload_find_xts(device->dev);
	uint16_t extra = state->caps.wrapped_import_xts ? WRAPPED_EXTRA : 0;

	if (err)
		return err;
	if (device->max_segments > state->caps.max_sges)
		return MLXK_FAIL(-EINVAL, device->dev->name,
				 "bad device argument max_segs_num=%u; this adapter takes up to %u",
				 device->max_segments, state->caps.max_sges);
	device->capabilities[0].op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	sym->xform_type = RTE_CRYPTO_SYM_XFORM_CIPHER;
	sym->cipher.algo = RTE_CRYPTO_CIPHER_AES_XTS;
	sym->cipher.block_size = MLXK_AES_BYTES;
	sym->cipher.key_size =
		(struct rte_crypto_param_range){ KEY_128_BYTES + extra, KEY_256_BYTES + extra,
						 KEY_256_BYTES - KEY_128_BYTES };
	sym->cipher.iv_size = (struct rte_crypto_param_range){ MLXK_AES_BYTES, MLXK_AES_BYTES, 0 };
	sym->cipher.dataunit_set = RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_512_BYTES |
				   RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_4096_BYTES;
	device->max_bytes = state->many_blocks ? MLXK_MAX_LENGTH : 4096;
	if (state->many_blocks) {
		sym->cipher.dataunit_set |= RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_1_MEGABYTES;
		device->features |= RTE_CRYPTODEV_FF_CIPHER_MULTIPLE_DATA_UNITS;
	}
	if (state->caps.wrapped_import_xts)
		device->features |= RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY;
	return 0;
}

static int check_xform(const struct mlxk_crypto_device *device,
		       const struct rte_crypto_sym_xform *xform)
{
	const struct rte_crypto_param_range *keys = &device->capabilities[0].sym.cipher.key_size;
	const struct rte_crypto_cipher_xform *cipher = &xform->cipher;
	const char *subject = device->dev->name;
	uint32_t unit = cipher->dataunit_len;

	if (xform->type != RTE_CRYPTO_SYM_XFORM_CIPHER || cipher->algo != RTE_CRYPTO_CIPHER_AES_XTS)
		return MLXK_FAIL(-ENOTSUP, subject,
				 "this device does only AES-XTS; algo=1 makes it one for AES-GCM");
	if (!cipher->key.data || (unsigned int)cipher->op > RTE_CRYPTO_CIPHER_OP_DECRYPT)
		return MLXK_FAIL(-EINVAL, subject, "the transform has no key, or no direction");
	if (cipher->key.length != keys->min && cipher->key.length != keys->max)
		return MLXK_FAIL(-ENOTSUP, subject, "a %s AES-XTS key has %u or %u bytes, not %u",
				 keys->min == KEY_128_BYTES ? "plain" : "wrapped", keys->min,
				 keys->max, cipher->key.length);
	if (cipher->iv.length != MLXK_AES_BYTES)
		return MLXK_FAIL(-ENOTSUP, subject, "the IV of AES-XTS has 16 bytes, not %u",
				 cipher->iv.length);
	if ((unit && unit != 512 && unit != 4096 && unit != MLXK_XTS_1M) ||
	    unit > device->max_bytes)
		return MLXK_FAIL(-ENOTSUP, subject, "this adapter has no data unit of %u bytes",
				 unit);
	return 0;
}

static int load_key(struct mlxk_crypto_device *device, const struct rte_crypto_cipher_xform *cipher,
		    struct mlxk_crypto_session *session, uint32_t *dek)
{
	struct mlxk_devx_dek_attr attr = { cipher->key.data, cipher->key.length, .wrapped = true };
	uint8_t tagged[KEY_256_BYTES + MLXK_DEK_TAG_BYTES];
	int err;

	if (!device->dev->offload.caps.wrapped_import_xts) {
		mlxk_secret_copy(tagged, attr.bytes, attr.length);
		memcpy(tagged + attr.length, &device->keytag, MLXK_DEK_TAG_BYTES);
		attr = (struct mlxk_devx_dek_attr){ .bytes = tagged,
						    .length = attr.length + MLXK_DEK_TAG_BYTES };
	}
	err = mlxk_crypto_key_load(device, &attr, session, dek);
	explicit_bzero(tagged, sizeof(tagged));
	return err;
}

static int session_configure(struct mlxk_crypto_device *device,
			     const struct rte_crypto_sym_xform *xform,
			     struct mlxk_crypto_session *session)
{
	const struct rte_crypto_cipher_xform *cipher = &xform->cipher;
	struct mlxk_xts xts = { 0 };
	int err = check_xform(device, xform);

	if (!err)
		err = load_key(device, cipher, session, &xts.dek.id);
	if (err)
		return err;
	/* The key lies over the destination: that is its memory, and the source is its wire. */
	xts.order = cipher->op == RTE_CRYPTO_CIPHER_OP_ENCRYPT ? MLXK_XTS_MEMORY : MLXK_XTS_WIRE;
	memcpy(xts.tag, &device->keytag, sizeof(xts.tag));
	mlxk_xts_bsf_set(&session->xts.bsf, &xts, 0);
	session->xts.unit = cipher->dataunit_len;
	session->iv_offset = cipher->iv.offset;
	return 0;
}

static int queue_open(struct mlxk_crypto_queue *queue, uint32_t operations)
{
	struct mlxk_xts_queue *xts = container_of(queue, struct mlxk_xts_queue, queue);
	const struct mlxk_crypto_device *device = queue->device;
	uint32_t keys = RTE_MIN(operations, MLXK_CRYPTO_IN_FLIGHT);
	const struct mlxk_ring_attr attr = { .operations = operations,
					     .requests = MLXK_XTS_WQES * keys,
					     .max_sges = device->max_segments };
	int err = mlxk_ring_create(device->dev, device->mr_table, &attr, &queue->ring);

	xts->target_keys.mr_table = device->mr_table;
	xts->max_bytes = device->max_bytes;
	xts->reverses_tweak = device->dev->offload.tweak_mode == MLXK_TWEAK_BIG_ENDIAN;
	xts->write_flags =
		rte_cpu_to_be_32(device->dev->offload.umr_fence | MLXK_CTRL_CQE_ON_ERROR);
	xts->key_count = keys;
	for (uint32_t i = 0; !err && i < keys; i++) {
		err = mlxk_offload_mkey_create(device->dev, MLXK_KIND_CRYPTO, &xts->keys[i]);
		xts->key_values[i] = rte_cpu_to_be_32(xts->keys[i].devx.key);
		xts->key_values[keys + i] = xts->key_values[i];
	}
	return err;
}

static int queue_close(struct mlxk_crypto_queue *queue)
{
	struct mlxk_xts_queue *xts = container_of(queue, struct mlxk_xts_queue, queue);
	int err = 0;

	for (uint32_t i = 0; !err && i < xts->key_count; i++)
		err = mlxk_devx_destroy(&xts->keys[i].devx.object);
	return err;
}

const struct mlxk_crypto_algorithm mlxk_crypto_xts = {
	.describe = describe,
	.session_configure = session_configure,
	.queue_bytes = sizeof(struct mlxk_xts_queue),
	.queue_open = queue_open,
	.queue_close = queue_close,
	.enqueue = mlxk_xts_enqueue,
	.dequeue = mlxk_xts_dequeue,
};
