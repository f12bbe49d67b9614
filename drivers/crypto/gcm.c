/* SPDX-License-Identifier: BSD-3-Clause */
/* AES-GCM: what an adapter offers of it, its sessions and its queues. */

#include "drivers/crypto/gcm.h"

#include "common/log.h"
#include "common/offload/engines.h"

#define STAGE_BYTES ((size_t)256 << 10)
#define AES_BLOCK_BYTES 16

/* The sizes that the adapter has of these two, of which it has at least one. */
static struct rte_crypto_param_range range_of(bool has_short, uint16_t short_bytes, bool has_long,
					      uint16_t long_bytes)
{
	if (has_short && has_long)
		return (struct rte_crypto_param_range){ short_bytes, long_bytes,
							long_bytes - short_bytes };
	if (has_short)
		return (struct rte_crypto_param_range){ short_bytes, short_bytes, 0 };
	return (struct rte_crypto_param_range){ long_bytes, long_bytes, 0 };
}

static int describe(struct mlxk_crypto_device *device)
{
	struct rte_cryptodev_symmetric_capability *sym = &device->capabilities[0].sym;
	struct mlxk_gcm_engine engine;
	int err = mlxk_offload_find_gcm(device->dev, &engine);

	if (err)
		return err;
	device->capabilities[0].op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	sym->xform_type = RTE_CRYPTO_SYM_XFORM_AEAD;
	sym->aead.algo = RTE_CRYPTO_AEAD_AES_GCM;
	sym->aead.block_size = AES_BLOCK_BYTES;
	sym->aead.key_size = range_of(engine.keys_128, 16, engine.keys_256, 32);
	sym->aead.digest_size =
		range_of(engine.tags_12, 12, engine.tags_16, MLXK_GCM_MAX_TAG_BYTES);
	sym->aead.aad_size = (struct rte_crypto_param_range){ 0, UINT16_MAX, 1 };
	sym->aead.iv_size =
		(struct rte_crypto_param_range){ MLXK_GCM_IV_BYTES, MLXK_GCM_IV_BYTES, 0 };
	device->max_bytes = engine.max_bytes;
	return 0;
}

static int check_size(const char *subject, const char *what, uint16_t bytes,
		      const struct rte_crypto_param_range *range)
{
	if (bytes == range->min || bytes == range->max)
		return 0;
	if (range->min == range->max)
		return MLXK_FAIL(-ENOTSUP, subject, "its AES-GCM %s has %u bytes, not %u", what,
				 range->min, bytes);
	return MLXK_FAIL(-ENOTSUP, subject, "its AES-GCM %s has %u or %u bytes, not %u", what,
			 range->min, range->max, bytes);
}

static int check_xform(const struct mlxk_crypto_device *device,
		       const struct rte_crypto_sym_xform *xform)
{
	const struct rte_cryptodev_symmetric_capability *sym = &device->capabilities[0].sym;
	const struct rte_crypto_aead_xform *aead = &xform->aead;
	const char *subject = device->dev->name;
	int err;

	if (xform->type != RTE_CRYPTO_SYM_XFORM_AEAD || aead->algo != RTE_CRYPTO_AEAD_AES_GCM)
		return MLXK_FAIL(-ENOTSUP, subject,
				 "this device does only AES-GCM; algo=0 makes it one for AES-XTS");
	if (!aead->key.data || (unsigned int)aead->op > RTE_CRYPTO_AEAD_OP_DECRYPT)
		return MLXK_FAIL(-EINVAL, subject, "the transform has no key, or no direction");
	err = check_size(subject, "key", aead->key.length, &sym->aead.key_size);
	if (!err)
		err = check_size(subject, "tag", aead->digest_length, &sym->aead.digest_size);
	return err ? err : check_size(subject, "IV", aead->iv.length, &sym->aead.iv_size);
}

static int session_configure(struct mlxk_crypto_device *device,
			     const struct rte_crypto_sym_xform *xform,
			     struct mlxk_crypto_session *session)
{
	const struct rte_crypto_aead_xform *aead = &xform->aead;
	const struct mlxk_devx_dek_attr key = { aead->key.data, aead->key.length, .gcm = true };
	int err = check_xform(device, xform);

	if (err)
		return err;
	session->iv_offset = aead->iv.offset;
	session->gcm.aad_bytes = aead->aad_length;
	session->gcm.tag_bytes = aead->digest_length;
	session->gcm.decrypts = aead->op == RTE_CRYPTO_AEAD_OP_DECRYPT;
	return mlxk_crypto_key_load(device, &key, session, &session->gcm.dek);
}

static int queue_open(struct mlxk_crypto_queue *queue, uint32_t operations)
{
	struct mlxk_gcm_queue *gcm = container_of(queue, struct mlxk_gcm_queue, queue);
	const struct mlxk_crypto_device *device = queue->device;
	const struct mlxk_ring_attr attr = { .operations = operations,
					     .requests = MLXK_CRYPTO_IN_FLIGHT,
					     .engines = true };
	int err;

	gcm->loans = mlxk_dev_alloc(device->dev, operations * sizeof(*gcm->loans));
	if (!gcm->loans)
		return MLXK_FAIL(-ENOMEM, device->dev->name, "no memory for a crypto queue");
	err = mlxk_stage_create(device->dev, STAGE_BYTES, &gcm->stage);
	return err ? err : mlxk_ring_create(device->dev, device->mr_table, &attr, &queue->ring);
}

static int queue_close(struct mlxk_crypto_queue *queue)
{
	struct mlxk_gcm_queue *gcm = container_of(queue, struct mlxk_gcm_queue, queue);
	int err = mlxk_stage_destroy(&gcm->stage);

	if (!err)
		mlxk_dev_free(queue->device->dev, gcm->loans);
	return err;
}

const struct mlxk_crypto_algorithm mlxk_crypto_gcm = {
	.describe = describe,
	.session_configure = session_configure,
	.queue_bytes = sizeof(struct mlxk_gcm_queue),
	.queue_open = queue_open,
	.queue_close = queue_close,
	.enqueue = mlxk_gcm_enqueue,
	.dequeue = mlxk_gcm_dequeue,
};
