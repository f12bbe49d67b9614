/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The AES-GCM engine. It encrypts AAD and text into AAD, text and tag, or decrypts the other way
 * (DPDK: crypto/mlx5/mlx5_crypto_gcm.c). No source gives the syndrome of a wrong tag, or says
 * whether a card writes the plaintext then. The model writes it.
 */
#include <stdlib.h>

#include "sim/device/rdma/aes.h"
#include "sim/device/rdma/dek.h"
#include "sim/device/rdma/mmo.h"

#define LOG_MAX_BYTES 21
#define IV_BYTES 12
#define SHORT_TAG_BYTES 12
#define LONG_TAG_BYTES 16
#define INVENTED_SYNDROME 0xff

struct message {
	bool decrypts;
	uint32_t aad_bytes;
	uint32_t text_bytes;
	uint32_t tag_bytes;
};

static unsigned int log_max_bytes(const struct sim_model *model)
{
	return model->gcm ? LOG_MAX_BYTES : 0;
}

static void advertise(const struct sim_model *model, unsigned int number, uint8_t *page)
{
	if (number != MLXK_CAP_CRYPTO)
		return;
	for (unsigned int bit = MLXK_CAP_BIT_GCM_QP; bit <= MLXK_CAP_BIT_GCM_TAG_12; bit++)
		mlxk_bits_set(page, bit, 1, 1);
	mlxk_bits_set(page, MLXK_CAP_BIT_GCM_LOG_SIZE, MLXK_CAP_GCM_LOG_SIZE_WIDTH,
		      log_max_bytes(model));
}

static uint32_t opaque_length(const struct sim_job *job, size_t offset)
{
	uint32_t value;

	memcpy(&value, (const uint8_t *)job->opaque + offset, sizeof(value));
	return be32toh(value);
}

static void encrypt_block(const unsigned char *in, unsigned char *out, const void *schedule)
{
	AES_encrypt(in, out, schedule);
}

/* False if the tag is wrong. */
static bool transform(struct sim_job *job, const struct sim_dek *dek, const struct message *message)
{
	const uint8_t *in = job->in + message->aad_bytes;
	uint8_t *out = job->out + message->aad_bytes;
	GCM128_CONTEXT *gcm;
	AES_KEY schedule;
	bool right = true;

	AES_set_encrypt_key(dek->data_key, (int)dek->key_bytes * CHAR_BIT, &schedule);
	gcm = CRYPTO_gcm128_new(&schedule, encrypt_block);
	if (!gcm)
		abort();
	CRYPTO_gcm128_setiv(gcm, (const uint8_t *)job->opaque + MLXK_OPAQUE_GCM_IV, IV_BYTES);
	CRYPTO_gcm128_aad(gcm, memcpy(job->out, job->in, message->aad_bytes), message->aad_bytes);
	if (message->decrypts) {
		CRYPTO_gcm128_decrypt(gcm, in, out, message->text_bytes);
		right = CRYPTO_gcm128_finish(gcm, in + message->text_bytes, message->tag_bytes) ==
			0;
	} else {
		CRYPTO_gcm128_encrypt(gcm, in, out, message->text_bytes);
		CRYPTO_gcm128_tag(gcm, out + message->text_bytes, message->tag_bytes);
	}
	CRYPTO_gcm128_release(gcm);
	return right;
}

static int run(struct sim_job *job)
{
	const struct sim_dek *dek =
		sim_dek_find(job->work->qp->sq.wq.window.pd, job->control2, MLXK_DEK_FOR_GCM);
	struct message message = { .decrypts = job->control1 & MLXK_GCM_DECRYPT,
				   .aad_bytes = opaque_length(job, MLXK_OPAQUE_GCM_AAD_BYTES),
				   .tag_bytes = opaque_length(job, MLXK_OPAQUE_GCM_TAG_BYTES) };
	uint32_t not_text = message.aad_bytes + (message.decrypts ? message.tag_bytes : 0);
	uint32_t out_bytes;

	if ((job->control1 & ~MLXK_GCM_DECRYPT) != MLXK_GCM)
		return sim_work_violation(job->work, WQE_RESERVED, "its algorithm is not AES-GCM");
	if ((message.tag_bytes != SHORT_TAG_BYTES && message.tag_bytes != LONG_TAG_BYTES) ||
	    message.aad_bytes > UINT16_MAX || not_text > job->in_length)
		return sim_work_violation(job->work, MMO_OPAQUE,
					  "%u bytes of input cannot have %u of AAD and a tag of %u",
					  job->in_length, message.aad_bytes, message.tag_bytes);
	if (!dek)
		return sim_job_fail(job, INVENTED_SYNDROME, "its domain has no such AES-GCM DEK");
	message.text_bytes = job->in_length - not_text;
	out_bytes =
		message.aad_bytes + message.text_bytes + (message.decrypts ? 0 : message.tag_bytes);
	if (out_bytes > job->out_room)
		return sim_job_fail(job, MLXK_MMO_OUT_OF_SPACE, "the destination is too short");
	job->produced = out_bytes;
	if (transform(job, dek, &message))
		return 0;
	if (!sim_qp_model(job->work->qp)->gcm_quiet_tags)
		return sim_job_fail(job, INVENTED_SYNDROME, "the tag is wrong");
	job->opaque->syndrome = htobe32(INVENTED_SYNDROME);
	return 0;
}

const struct sim_mmo_engine sim_gcm_engine = {
	.opmod = MLXK_MMO_CRYPTO,
	.opaque_bytes = MLXK_BLOCK_BYTES,
	.log_max_bytes = log_max_bytes,
	.advertise = advertise,
	.run = run,
};
