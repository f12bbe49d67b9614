/* SPDX-License-Identifier: BSD-3-Clause */
/* The life cycles of the offload classes. A fault may fail one operation, but not the next. */

#include <rte_compressdev.h>
#include <rte_dmadev.h>
#include <rte_malloc.h>

#include "test/driver/crypto/rig.h"
#include "test/support/sweep.h"

#define DESCRIPTORS 4
#define BYTES 512
#define MAX_STEPS 16

static struct test_crypto rig;
static struct test_crypto_session session;
static const char *crypto_args;

static int create_session(void)
{
	struct rte_crypto_sym_xform xform = test_crypto_xform(&rig, &session);

	session.handle = rte_cryptodev_sym_session_create(rig.id, &xform, rig.sessions);
	return !session.handle;
}

static int encrypt_one(void)
{
	struct test_crypto_job job = { &session, .bytes = BYTES, .source_mbufs = 2,
				       .target_mbufs = 3 };
	bool failed;

	test_crypto_job_build(&rig, &job);
	test_crypto_pass(&rig, &job, 1);
	failed = job.op->status != RTE_CRYPTO_OP_STATUS_SUCCESS;
	if (failed)
		test_crypto_job_free(&job);
	else
		test_crypto_job_check(&job);
	return failed;
}

static int open_crypto(void)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	const struct rte_cryptodev_qp_conf queue = { .nb_descriptors = DESCRIPTORS,
						     .mp_session = rig.sessions };

	sweep_probe(crypto_args);
	assert_int_equal(rte_cryptodev_devices_get("mlxk_pci", &rig.id, 1), 1);
	TWICE(rte_cryptodev_configure(rig.id, &config));
	return FAILS_TWICE(rte_cryptodev_queue_pair_setup(rig.id, 0, &queue, SOCKET_ID_ANY));
}

static void remove_crypto(void)
{
	test_crypto_free_callbacks(&rig);
	sweep_remove();
}

static void crypto_life_cycle(void)
{
	sweep_open(open_crypto, remove_crypto);
	TWICE(create_session());
	TWICE(rte_cryptodev_start(rig.id));
	TWICE(encrypt_one());
	test_crypto_session_free(&rig, &session);
	rte_cryptodev_stop(rig.id);
	TWICE(rte_cryptodev_close(rig.id));
	remove_crypto();
}

static void sweep_crypto(const char *more_args, bool gcm)
{
	static char args[128];

	test_crypto_probe(&rig, more_args);
	snprintf(args, sizeof(args), "class=crypto,wcs_file=%s,%s",
		 test_crypto_credential_file(true), more_args);
	crypto_args = args;
	session = (struct test_crypto_session){ .gcm = gcm };
	test_random_fill(&rig.seed, session.key, sizeof(session.key));
	sweep(crypto_life_cycle);
	test_crypto_close(&rig);
}

TEST(xts_outlives_any_one_fault)
{
	sweep_crypto("algo=0", false);
}

TEST(gcm_outlives_any_one_fault)
{
	sweep_crypto(TEST_CRYPTO_GCM, true);
}

static int16_t device;
static struct rte_mempool *pool;
static uint8_t plain[BYTES];

/* A stored block is deflate too, and needs no compressor to make. */
static int inflate_one(void *xform)
{
	uint8_t stored[5 + BYTES] = { 1, BYTES & 0xff, BYTES >> 8, ~BYTES & 0xff,
				      ~BYTES >> 8 & 0xff };
	struct rte_comp_op op = { .op_type = RTE_COMP_OP_STATELESS,
				  .private_xform = xform,
				  .src.length = sizeof(stored),
				  .flush_flag = RTE_COMP_FLUSH_FINAL };
	struct rte_comp_op *ops[] = { &op };

	memcpy(stored + 5, plain, BYTES);
	op.m_src = test_mbuf_of(pool, stored, sizeof(stored), BYTES / 2);
	op.m_dst = test_mbuf_of(pool, stored, BYTES, BYTES / 2);
	assert_int_equal(rte_compressdev_enqueue_burst(device, 0, ops, 1), 1);
	for (unsigned int steps = 0; !rte_compressdev_dequeue_burst(device, 0, ops, 1); steps++) {
		assert_true(steps < MAX_STEPS);
		test_step();
	}
	if (op.status == RTE_COMP_OP_STATUS_SUCCESS)
		assert_memory_equal(rte_pktmbuf_read(op.m_dst, 0, BYTES, stored), plain, BYTES);
	rte_pktmbuf_free(op.m_src);
	rte_pktmbuf_free(op.m_dst);
	return op.status;
}

static int open_compress(void)
{
	struct rte_compressdev_config config = { .nb_queue_pairs = 1, .max_nb_priv_xforms = 1 };

	sweep_probe("class=compress");
	device = (int16_t)rte_compressdev_get_dev_id("mlx5_0");
	TWICE(rte_compressdev_configure(device, &config));
	return FAILS_TWICE(rte_compressdev_queue_pair_setup(device, 0, DESCRIPTORS, 0));
}

static void compress_life_cycle(void)
{
	const struct rte_comp_xform inflating = { RTE_COMP_DECOMPRESS,
						  .decompress = { .algo = RTE_COMP_ALGO_DEFLATE,
								  .window_size = 15 } };
	void *xform;

	sweep_open(open_compress, sweep_remove);
	TWICE(rte_compressdev_private_xform_create(device, &inflating, &xform));
	TWICE(rte_compressdev_start(device));
	TWICE(inflate_one(xform));
	assert_int_equal(rte_compressdev_private_xform_free(device, xform), 0);
	rte_compressdev_stop(device);
	TWICE(rte_compressdev_close(device));
	sweep_remove();
}

TEST(compress_outlives_any_one_fault)
{
	test_random_fill(&(uint64_t){ 1 }, plain, BYTES);
	pool = test_pool_create(64, RTE_MBUF_DEFAULT_BUF_SIZE);
	sweep(compress_life_cycle);
	test_pool_free(pool);
}

static int copy_one(void)
{
	uint8_t *from = rte_zmalloc(NULL, 2 * (size_t)BYTES, 0), *to = from + BYTES;
	enum rte_dma_status_code status = RTE_DMA_STATUS_NOT_ATTEMPTED;

	test_random_fill(&(uint64_t){ 2 }, from, BYTES);
	if (rte_dma_copy(device, 0, (uintptr_t)from, (uintptr_t)to, BYTES,
			 RTE_DMA_OP_FLAG_SUBMIT) >= 0) {
		for (unsigned int steps = 0; !rte_dma_completed_status(device, 0, 1, NULL, &status);
		     steps++) {
			assert_true(steps < MAX_STEPS);
			test_step();
		}
	}
	if (status == RTE_DMA_STATUS_SUCCESSFUL)
		assert_memory_equal(to, from, BYTES);
	rte_free(from);
	return status;
}

static int open_dma(void)
{
	struct rte_dma_vchan_conf channel = { .direction = RTE_DMA_DIR_MEM_TO_MEM };
	struct rte_dma_info info;

	sweep_probe("class=dma");
	device = (int16_t)rte_dma_get_dev_id_by_name(test_device_address(0));
	assert_int_equal(rte_dma_info_get(device, &info), 0);
	channel.nb_desc = info.min_desc;
	TWICE(rte_dma_configure(device, &(struct rte_dma_conf){ .nb_vchans = 1 }));
	return FAILS_TWICE(rte_dma_vchan_setup(device, 0, &channel));
}

static void dma_life_cycle(void)
{
	sweep_open(open_dma, sweep_remove);
	TWICE(rte_dma_start(device));
	TWICE(copy_one());
	TWICE(rte_dma_stop(device));
	TWICE(rte_dma_close(device));
	sweep_remove();
}

TEST(dma_outlives_any_one_fault)
{
	sweep(dma_life_cycle);
}

MLXK_TEST_SUITE(xts_sweep, cmocka_unit_test(xts_outlives_any_one_fault))
MLXK_TEST_SUITE(gcm_sweep, cmocka_unit_test(gcm_outlives_any_one_fault))
MLXK_TEST_SUITE(compress_sweep, cmocka_unit_test(compress_outlives_any_one_fault))
MLXK_TEST_SUITE(dma_sweep, cmocka_unit_test(dma_outlives_any_one_fault))
