/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds operations on random data, and holds their results against OpenSSL's. */

#include <stdlib.h>

#include <openssl/evp.h>
#include <rte_malloc.h>

#include "test/driver/crypto/rig.h"

/* After the text, so that an overrun shows. A joined tag lies here. */
#define TRAILER_BYTES 24
#define MAX_BURST 70
/* A pass that is stuck fails. The adapter is stepped, so this is no matter of time. */
#define MAX_IDLE_ROUNDS 1000

static uint32_t whole_bytes(const struct test_crypto_job *job)
{
	return job->offset + job->bytes + TRAILER_BYTES;
}

static uint8_t *iv_of(const struct test_crypto_job *job)
{
	return rte_crypto_op_ctod_offset(job->op, uint8_t *, TEST_CRYPTO_IV_OFFSET);
}

static int tag_bytes(const struct test_crypto_job *job)
{
	return job->session->short_tag ? 12 : 16;
}

static uint8_t *random_bytes(struct test_crypto *rig, size_t count)
{
	uint8_t *bytes = malloc(count + 1);

	assert_non_null(bytes);
	test_random_fill(&rig->seed, bytes, count);
	return bytes;
}

static void free_buffer(void *buffer __rte_unused, void *block)
{
	rte_free(block);
}

static struct rte_mbuf *piece_of(struct rte_mempool *pool, const uint8_t *data, uint16_t bytes)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

	assert_non_null(mbuf);
	if (bytes > rte_pktmbuf_tailroom(mbuf)) {
		struct rte_mbuf_ext_shared_info *shared =
			rte_malloc(NULL, sizeof(*shared) + bytes, 0);

		assert_non_null(shared);
		*shared = (struct rte_mbuf_ext_shared_info){ .refcnt = 1, .fcb_opaque = shared };
		shared->free_cb = free_buffer;
		rte_pktmbuf_attach_extbuf(mbuf, shared + 1, RTE_BAD_IOVA, bytes, shared);
	}
	memcpy(rte_pktmbuf_append(mbuf, bytes), data, bytes);
	return mbuf;
}

/* Cuts at random, so that some mbufs are empty, and some lie wholly before the offset. */
static struct rte_mbuf *chain_of(struct test_crypto *rig, struct rte_mempool *pool,
				 const uint8_t *data, uint32_t bytes, unsigned int mbufs)
{
	struct rte_mbuf *head = NULL;

	for (; mbufs; mbufs--) {
		uint32_t rest_holds = (mbufs - 1) * UINT16_MAX;
		uint32_t least = bytes > rest_holds ? bytes - rest_holds : 0;
		uint32_t most = RTE_MIN(bytes, RTE_MIN(2 * bytes / mbufs, (uint32_t)UINT16_MAX));
		uint32_t size = test_random_in(&rig->seed, least, RTE_MAX(least, most));
		struct rte_mbuf *piece = piece_of(pool, data, size);

		if (head)
			assert_int_equal(rte_pktmbuf_chain(head, piece), 0);
		else
			head = piece;
		data += size;
		bytes -= size;
	}
	return head;
}

static void xts_by_openssl(const struct test_crypto_job *job)
{
	const struct test_crypto_session *session = job->session;
	uint32_t unit = session->unit ? session->unit : job->bytes;
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	uint8_t tweak[16];
	int made;

	memcpy(tweak, iv_of(job), sizeof(tweak));
	for (uint32_t at = job->offset; at < job->offset + job->bytes; at += unit) {
		assert_true(EVP_CipherInit_ex(
			cipher, session->long_key ? EVP_aes_256_xts() : EVP_aes_128_xts(), NULL,
			session->key, tweak, !session->decrypts));
		assert_true(EVP_CipherUpdate(cipher, job->after + at, &made, job->before + at,
					     (int)unit));
		for (unsigned int i = 0; i < sizeof(tweak) && !++tweak[i]; i++)
			;
	}
	EVP_CIPHER_CTX_free(cipher);
}

/* To decrypt, the random text becomes the result, and its encryption the source. */
static void gcm_by_openssl(struct test_crypto_job *job)
{
	const struct test_crypto_session *session = job->session;
	const uint8_t *plain = (session->decrypts ? job->after : job->before) + job->offset;
	uint8_t *secret = (session->decrypts ? job->before : job->after) + job->offset;
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	int made;

	assert_true(EVP_EncryptInit_ex(cipher,
				       session->long_key ? EVP_aes_256_gcm() : EVP_aes_128_gcm(),
				       NULL, session->key, iv_of(job)));
	assert_true(EVP_EncryptUpdate(cipher, NULL, &made, job->aad, session->aad_bytes));
	assert_true(EVP_EncryptUpdate(cipher, secret, &made, plain, (int)job->bytes));
	assert_true(EVP_EncryptFinal_ex(cipher, secret, &made));
	assert_true(
		EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, tag_bytes(job), job->right_tag));
	EVP_CIPHER_CTX_free(cipher);
	if (session->decrypts)
		memcpy(job->tag, job->right_tag, sizeof(job->tag));
	if (job->status == RTE_CRYPTO_OP_STATUS_AUTH_FAILED)
		job->tag[tag_bytes(job) - 1] ^= 1;
}

/* Lays AAD and tag round the text. */
static void join(const struct test_crypto_job *job, uint8_t *image, const uint8_t *tag)
{
	assert_true(job->offset >= job->session->aad_bytes && job->source_mbufs <= 1);
	memcpy(image + job->offset - job->session->aad_bytes, job->aad, job->session->aad_bytes);
	memcpy(image + job->offset + job->bytes, tag, tag_bytes(job));
}

static void compute(struct test_crypto *rig, struct test_crypto_job *job)
{
	if (job->session->gcm) {
		job->aad = random_bytes(rig, job->session->aad_bytes);
		gcm_by_openssl(job);
	} else if (!job->status) {
		xts_by_openssl(job);
	}
	if (job->joined)
		join(job, job->before, job->tag);
	if (job->joined && !job->target_mbufs)
		join(job, job->after, job->right_tag);
}

static void fill_op(struct test_crypto_job *job)
{
	struct rte_crypto_sym_op *sym = job->op->sym;

	rte_crypto_op_attach_sym_session(job->op, job->session->handle);
	sym->m_src = job->source;
	sym->m_dst = job->target;
	if (!job->session->gcm) {
		sym->cipher.data.offset = job->offset;
		sym->cipher.data.length = job->bytes;
		return;
	}
	sym->aead.data.offset = job->offset;
	sym->aead.data.length = job->bytes;
	sym->aead.aad.data = job->aad;
	sym->aead.digest.data = job->tag;
	if (job->joined) {
		uint8_t *text = rte_pktmbuf_mtod_offset(job->source, uint8_t *, job->offset);

		sym->aead.aad.data = text - job->session->aad_bytes;
		if (job->session->decrypts || !job->target)
			sym->aead.digest.data = text + job->bytes;
	}
}

void test_crypto_job_build(struct test_crypto *rig, struct test_crypto_job *job)
{
	uint32_t whole = whole_bytes(job);
	uint8_t *untouched = random_bytes(rig, whole);

	job->op = rte_crypto_op_alloc(rig->ops, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	assert_non_null(job->op);
	test_random_fill(&rig->seed, iv_of(job), 16);
	/* The step from one data unit to the next must carry into the tweak's upper half. */
	if (test_random(&rig->seed) % 4 == 0)
		memset(iv_of(job), 0xff, 8);
	job->before = random_bytes(rig, whole);
	job->after = random_bytes(rig, whole);
	memcpy(job->after, job->target_mbufs ? untouched : job->before, whole);
	test_random_fill(&rig->seed, job->after + job->offset, job->bytes);
	compute(rig, job);
	if (job->status)
		memcpy(job->after, job->target_mbufs ? untouched : job->before, whole);
	job->source = chain_of(rig, rig->mbufs, job->before, whole, RTE_MAX(job->source_mbufs, 1u));
	job->target = chain_of(rig, rig->other_mbufs, untouched, whole, job->target_mbufs);
	free(untouched);
	fill_op(job);
}

static void assert_chain(const struct rte_mbuf *mbuf, const uint8_t *image)
{
	for (; mbuf; image += mbuf->data_len, mbuf = mbuf->next)
		assert_true(memcmp(rte_pktmbuf_mtod(mbuf, void *), image, mbuf->data_len) == 0);
}

void test_crypto_job_check(struct test_crypto_job *job)
{
	assert_int_equal(job->op->status, job->status);
	assert_chain(job->source, job->target ? job->before : job->after);
	assert_chain(job->target, job->after);
	if (job->session->gcm && !job->status)
		assert_memory_equal(job->op->sym->aead.digest.data, job->right_tag, tag_bytes(job));
	test_crypto_job_free(job);
}

void test_crypto_job_free(struct test_crypto_job *job)
{
	rte_pktmbuf_free(job->source);
	rte_pktmbuf_free(job->target);
	rte_crypto_op_free(job->op);
	free(job->before);
	free(job->after);
	free(job->aad);
}

void test_crypto_pass(struct test_crypto *rig, struct test_crypto_job *jobs, unsigned int count)
{
	unsigned int sent = 0, back = 0, idle = 0;

	while (back < count) {
		unsigned int burst = test_random_in(&rig->seed, 0, MAX_BURST);
		struct rte_crypto_op *ops[MAX_BURST];

		burst = RTE_MIN(burst, count - sent);
		for (unsigned int i = 0; i < burst; i++)
			ops[i] = jobs[sent + i].op;
		sent += rte_cryptodev_enqueue_burst(rig->id, rig->queue, ops, burst);
		if (test_random(&rig->seed) % 3 == 0)
			test_step();
		burst = test_random_in(&rig->seed, 0, MAX_BURST);
		burst = rte_cryptodev_dequeue_burst(rig->id, rig->queue, ops, burst);
		for (unsigned int i = 0; i < burst; i++)
			assert_ptr_equal(ops[i], jobs[back++].op);
		idle = burst ? 0 : idle + 1;
		assert_true(idle < test_patience(MAX_IDLE_ROUNDS));
	}
}

void test_crypto_run(struct test_crypto *rig, struct test_crypto_job *jobs, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		test_crypto_job_build(rig, &jobs[i]);
	test_crypto_pass(rig, jobs, count);
	for (unsigned int i = 0; i < count; i++)
		test_crypto_job_check(&jobs[i]);
}
