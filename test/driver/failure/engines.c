/* SPDX-License-Identifier: BSD-3-Clause */
/* Each operation turns the same input into an output buffer of its own. */

#include "test/driver/failure/engines.h"

#include <cryptodev_pmd.h>
#include <openssl/evp.h>
#include <rte_compressdev.h>
#include <rte_dmadev.h>

#include "test/driver/control/outside.h"
#include "test/driver/crypto/rig.h"

#define QUEUES 2
#define BYTES 512
#define STORED_HEADER 5
#define UNTOUCHED 0xa5

static struct rte_mempool *pool;
static struct rte_mbuf *input, *deflated, *outputs[QUEUES][ENGINE_DEPTH];
static uint8_t expected[BYTES], untouched[BYTES];
static int16_t id;

static uint8_t *plain(void)
{
	return rte_pktmbuf_mtod(input, uint8_t *);
}

static struct rte_mbuf *output(uint16_t queue, unsigned int number)
{
	return outputs[queue][number % ENGINE_DEPTH];
}

static struct rte_mbuf *blank_output(uint16_t queue, unsigned int number)
{
	memcpy(rte_pktmbuf_mtod(output(queue, number), void *), untouched, BYTES);
	return output(queue, number);
}

static bool output_is(uint16_t queue, unsigned int number, const uint8_t *bytes)
{
	return !memcmp(rte_pktmbuf_mtod(output(queue, number), void *), bytes, BYTES);
}

bool engine_output_is_right(uint16_t queue, unsigned int number)
{
	return output_is(queue, number, expected);
}

bool engine_output_is_untouched(uint16_t queue, unsigned int number)
{
	return output_is(queue, number, untouched);
}

static struct test_crypto rig;

void engines_begin(void)
{
	/* A stored block of deflate. */
	uint8_t stored[STORED_HEADER + BYTES] = { 1, BYTES & 0xff, BYTES >> 8, ~BYTES & 0xff,
						  ~BYTES >> 8 & 0xff };

	test_random_fill(&(uint64_t){ 1 }, stored + STORED_HEADER, BYTES);
	memset(untouched, UNTOUCHED, BYTES);
	pool = test_pool_create(2 * QUEUES * ENGINE_DEPTH, RTE_MBUF_DEFAULT_BUF_SIZE);
	input = test_mbuf_of(pool, stored + STORED_HEADER, BYTES, 0);
	deflated = test_mbuf_of(pool, stored, sizeof(stored), 0);
	for (int queue = 0; queue < QUEUES; queue++)
		for (int i = 0; i < ENGINE_DEPTH; i++)
			outputs[queue][i] = test_mbuf_of(pool, untouched, BYTES, 0);
	/* DPDK keeps a session that could not be configured. */
	rig.sessions = rte_cryptodev_sym_session_pool_create("engines", 16, 1024, 0, 0, 0);
	assert_non_null(rig.sessions);
}

void engines_end(void)
{
	rte_pktmbuf_free(input);
	rte_pktmbuf_free(deflated);
	rte_pktmbuf_free_bulk(&outputs[0][0], QUEUES * ENGINE_DEPTH);
	test_pool_free(pool);
	rte_mempool_free(rig.sessions);
}

static struct test_crypto_session session;
static struct crypto_job {
	struct rte_crypto_op op;
	struct rte_crypto_sym_op sym;
	uint8_t iv[16];
	uint8_t tag[16];
} crypto_jobs[QUEUES][ENGINE_DEPTH];

static int open_crypto(bool gcm)
{
	struct rte_cryptodev_config config = { .nb_queue_pairs = QUEUES };
	const struct rte_cryptodev_qp_conf conf = { .nb_descriptors = ENGINE_DEPTH,
						    .mp_session = rig.sessions };
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	struct rte_crypto_sym_xform xform;
	int err, bytes;

	session = (struct test_crypto_session){ .gcm = gcm };
	test_random_fill(&(uint64_t){ 2 }, session.key, sizeof(session.key));
	assert_true(EVP_EncryptInit_ex(cipher, gcm ? EVP_aes_128_gcm() : EVP_aes_128_xts(), NULL,
				       session.key, crypto_jobs[0][0].iv));
	assert_true(EVP_EncryptUpdate(cipher, expected, &bytes, plain(), BYTES));
	EVP_CIPHER_CTX_free(cipher);
	assert_int_equal(rte_cryptodev_devices_get("mlxk_pci", &rig.id, 1), 1);
	err = rte_cryptodev_configure(rig.id, &config);
	for (uint16_t queue = 0; !err && queue < QUEUES; queue++)
		err = rte_cryptodev_queue_pair_setup(rig.id, queue, &conf, SOCKET_ID_ANY);
	if (err)
		return err;
	xform = test_crypto_xform(&rig, &session);
	session.handle = rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions);
	return session.handle ? rte_cryptodev_start(rig.id) : -rte_errno;
}

static int open_xts(void)
{
	return open_crypto(false);
}

static int open_gcm(void)
{
	return open_crypto(true);
}

static void close_crypto(void)
{
	if (session.handle)
		test_crypto_session_free(&rig, &session);
	if (rte_cryptodev_pmd_get_dev(rig.id)->data->dev_started)
		rte_cryptodev_stop(rig.id);
	assert_int_equal(rte_cryptodev_close(rig.id), 0);
	test_crypto_free_callbacks(&rig);
}

static bool enqueue_crypto(uint16_t queue, unsigned int number)
{
	struct crypto_job *job = &crypto_jobs[queue][number % ENGINE_DEPTH];
	struct rte_crypto_op *op = &job->op;

	*job = (struct crypto_job){
		.op = { .type = RTE_CRYPTO_OP_TYPE_SYMMETRIC,
			.status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED,
			.sess_type = RTE_CRYPTO_OP_WITH_SESSION },
		.sym = { .m_src = input,
			 .m_dst = blank_output(queue, number),
			 .session = session.handle },
	};
	if (session.gcm) {
		job->sym.aead.data.length = BYTES;
		job->sym.aead.digest.data = job->tag;
	} else {
		job->sym.cipher.data.length = BYTES;
	}
	return rte_cryptodev_enqueue_burst(rig.id, queue, &op, 1);
}

static enum engine_result dequeue_crypto(uint16_t queue, unsigned int number)
{
	struct rte_crypto_op *op;

	if (!rte_cryptodev_dequeue_burst(rig.id, queue, &op, 1))
		return ENGINE_NOTHING;
	assert_ptr_equal(op, &crypto_jobs[queue][number % ENGINE_DEPTH].op);
	if (op->status == RTE_CRYPTO_OP_STATUS_SUCCESS)
		return ENGINE_DONE;
	assert_int_equal(op->status, RTE_CRYPTO_OP_STATUS_ERROR);
	return ENGINE_FAILED;
}

static void on_crypto_event(uint8_t device __rte_unused,
			    enum rte_cryptodev_event_type type __rte_unused, void *count)
{
	__atomic_add_fetch((unsigned int *)count, 1, __ATOMIC_RELEASE);
}

static void count_crypto_events(unsigned int *count)
{
	static unsigned int *counting;

	if (count)
		assert_int_equal(rte_cryptodev_callback_register(rig.id, RTE_CRYPTODEV_EVENT_ERROR,
								 on_crypto_event, count),
				 0);
	else
		WAIT_UNTIL(!rte_cryptodev_callback_unregister(rig.id, RTE_CRYPTODEV_EVENT_ERROR,
							      on_crypto_event, counting));
	counting = count;
}

static uint64_t crypto_errors(void)
{
	struct rte_cryptodev_stats stats;

	assert_int_equal(rte_cryptodev_stats_get(rig.id, &stats), 0);
	return stats.dequeue_err_count;
}

static void on_device_event(const char *name __rte_unused, enum rte_dev_event_type type,
			    void *count)
{
	__atomic_add_fetch((unsigned int *)count, type == RTE_DEV_EVENT_REMOVE, __ATOMIC_RELEASE);
}

static void count_device_events(unsigned int *count)
{
	if (count)
		assert_int_equal(rte_dev_event_callback_register(test_device_address(0),
								 on_device_event, count),
				 0);
	else
		WAIT_UNTIL(rte_dev_event_callback_unregister(test_device_address(0),
							     on_device_event, (void *)-1) == 1);
}

static void *inflating;
static struct rte_comp_op compress_ops[QUEUES][ENGINE_DEPTH];

static int open_compress(void)
{
	struct rte_compressdev_config config = { .nb_queue_pairs = QUEUES };
	const struct rte_comp_xform xform = { RTE_COMP_DECOMPRESS,
					      .decompress = { .algo = RTE_COMP_ALGO_DEFLATE,
							      .window_size = 15 } };
	int err;

	memcpy(expected, plain(), BYTES);
	id = (int16_t)rte_compressdev_get_dev_id("mlx5_0");
	assert_int_equal(rte_compressdev_private_xform_create(id, &xform, &inflating), 0);
	err = rte_compressdev_configure(id, &config);
	for (uint16_t queue = 0; !err && queue < QUEUES; queue++)
		err = rte_compressdev_queue_pair_setup(id, queue, ENGINE_DEPTH, 0);
	return err ? err : rte_compressdev_start(id);
}

static void close_compress(void)
{
	assert_int_equal(rte_compressdev_private_xform_free(id, inflating), 0);
	rte_compressdev_stop(id);
	assert_int_equal(rte_compressdev_close(id), 0);
}

static bool enqueue_compress(uint16_t queue, unsigned int number)
{
	struct rte_comp_op *op = &compress_ops[queue][number % ENGINE_DEPTH];

	*op = (struct rte_comp_op){ .op_type = RTE_COMP_OP_STATELESS,
				    .private_xform = inflating,
				    .m_src = deflated,
				    .m_dst = blank_output(queue, number),
				    .src.length = deflated->pkt_len,
				    .flush_flag = RTE_COMP_FLUSH_FINAL };
	return rte_compressdev_enqueue_burst(id, queue, &op, 1);
}

static enum engine_result dequeue_compress(uint16_t queue, unsigned int number)
{
	struct rte_comp_op *op;

	if (!rte_compressdev_dequeue_burst(id, queue, &op, 1))
		return ENGINE_NOTHING;
	assert_ptr_equal(op, &compress_ops[queue][number % ENGINE_DEPTH]);
	assert_in_range(op->produced, 0, BYTES);
	if (op->status == RTE_COMP_OP_STATUS_SUCCESS)
		return ENGINE_DONE;
	assert_int_equal(op->status, RTE_COMP_OP_STATUS_ERROR);
	return ENGINE_FAILED;
}

static uint64_t compress_errors(void)
{
	struct rte_compressdev_stats stats;

	assert_int_equal(rte_compressdev_stats_get(id, &stats), 0);
	return stats.dequeue_err_count;
}

static int open_dma(void)
{
	const struct rte_dma_vchan_conf channel = { .direction = RTE_DMA_DIR_MEM_TO_MEM,
						    .nb_desc = ENGINE_DEPTH };
	int err;

	memcpy(expected, plain(), BYTES);
	id = (int16_t)rte_dma_get_dev_id_by_name(test_device_address(0));
	err = rte_dma_configure(id, &(struct rte_dma_conf){ .nb_vchans = 1 });
	if (!err)
		err = rte_dma_vchan_setup(id, 0, &channel);
	return err ? err : rte_dma_start(id);
}

static void close_dma(void)
{
	assert_int_equal(rte_dma_stop(id), 0);
	assert_int_equal(rte_dma_close(id), 0);
}

static bool enqueue_dma(uint16_t queue, unsigned int number)
{
	return rte_dma_copy(id, queue, (uintptr_t)plain(),
			    rte_pktmbuf_mtod(blank_output(queue, number), uintptr_t), BYTES,
			    RTE_DMA_OP_FLAG_SUBMIT) >= 0;
}

static enum engine_result dequeue_dma(uint16_t queue, unsigned int number)
{
	enum rte_dma_status_code status;
	uint16_t last;

	if (!rte_dma_completed_status(id, queue, 1, &last, &status))
		return ENGINE_NOTHING;
	assert_int_equal(last, (uint16_t)number);
	return status == RTE_DMA_STATUS_SUCCESSFUL ? ENGINE_DONE : ENGINE_FAILED;
}

static uint64_t dma_errors(void)
{
	struct rte_dma_stats stats;

	assert_int_equal(rte_dma_stats_get(id, 0, &stats), 0);
	return stats.errors;
}

#define CRYPTO_ENGINE(arguments, opener)                                                 \
	{                                                                                \
		arguments, QUEUES, opener, close_crypto, enqueue_crypto, dequeue_crypto, \
			count_crypto_events, crypto_errors                               \
	}

const struct engine xts_engine = CRYPTO_ENGINE("class=crypto", open_xts);
const struct engine gcm_engine = CRYPTO_ENGINE("class=crypto," TEST_CRYPTO_GCM, open_gcm);
const struct engine compress_engine = { "class=compress",    QUEUES,	       open_compress,
					close_compress,	     enqueue_compress, dequeue_compress,
					count_device_events, compress_errors };
const struct engine dma_engine = { "class=dma",		1,	     open_dma,
				   close_dma,		enqueue_dma, dequeue_dma,
				   count_device_events, dma_errors };
