/* SPDX-License-Identifier: BSD-3-Clause */
/* The step that uses a cryptodev, compressdev or dmadev beside the port, on the same adapter. */

#include <rte_compressdev.h>
#include <rte_dmadev.h>
#include <rte_malloc.h>

#include "test/driver/crypto/rig.h"
#include "test/stress/walk/walk.h"

#define MAX_JOBS 32
#define MAX_BYTES 2000
#define MAX_POLLS 256
#define STORED_HEADER_BYTES 5

struct class
{
	const char *name;
	void (*find)(void);
	/* Stops it, and starts it with a queue of that size. False if a call has failed. */
	bool (*restart)(uint32_t size, bool right);
	/* Returns how many of the jobs failed. It checks the results of the others. */
	unsigned int (*run)(unsigned int jobs);
	bool offered, probed, started;
};

static struct test_crypto rig;
static int16_t compressdev, dmadev;
static uint8_t (*sources)[MAX_BYTES], (*destinations)[MAX_BYTES];

static void find_crypto(void)
{
	assert_int_equal(rte_cryptodev_devices_get("mlxk_pci", &rig.id, 1), 1);
	rte_cryptodev_info_get(rig.id, &rig.info);
}

static bool restart_crypto(uint32_t size, bool right)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	const struct rte_cryptodev_qp_conf queue = { .nb_descriptors = size,
						     .mp_session = rig.sessions };

	rte_cryptodev_stop(rig.id);
	return ATTEMPT(true, rte_cryptodev_configure(rig.id, &config)) &&
	       ATTEMPT(right, rte_cryptodev_queue_pair_setup(rig.id, 0, &queue, SOCKET_ID_ANY)) &&
	       ATTEMPT(true, rte_cryptodev_start(rig.id));
}

static unsigned int run_crypto(unsigned int count)
{
	struct test_crypto_session session = { .decrypts = ONE_IN(2) };
	struct test_crypto_job jobs[MAX_JOBS];
	unsigned int failed = 0;

	rig.seed = test_random(&walk.random);
	session.long_key = ONE_IN(2);
	test_crypto_session_create(&rig, &session);
	for (unsigned int i = 0; i < count; i++) {
		jobs[i] =
			(struct test_crypto_job){ &session, .bytes = 16 * PICK(1, MAX_BYTES / 16) };
		jobs[i].source_mbufs = PICK(1, 4);
		jobs[i].target_mbufs = PICK(0, 4);
		test_crypto_job_build(&rig, &jobs[i]);
	}
	test_crypto_pass(&rig, jobs, count);
	for (unsigned int i = 0; i < count; i++) {
		if (jobs[i].op->status == RTE_CRYPTO_OP_STATUS_SUCCESS) {
			test_crypto_job_check(&jobs[i]);
		} else {
			test_crypto_job_free(&jobs[i]);
			failed++;
		}
	}
	test_crypto_session_free(&rig, &session);
	return failed;
}

static void find_compress(void)
{
	compressdev = (int16_t)rte_compressdev_get_dev_id("mlx5_0");
}

static bool restart_compress(uint32_t size, bool right)
{
	struct rte_compressdev_config config = { .nb_queue_pairs = 1, .max_nb_priv_xforms = 1 };

	rte_compressdev_stop(compressdev);
	return ATTEMPT(true, rte_compressdev_configure(compressdev, &config)) &&
	       ATTEMPT(right, rte_compressdev_queue_pair_setup(compressdev, 0, size, 0)) &&
	       ATTEMPT(true, rte_compressdev_start(compressdev));
}

/* A stored block is deflate too, and needs no compressor to make. */
static struct rte_comp_op inflation_of(uint8_t *stream, void *xform)
{
	const uint16_t bytes = PICK(1, MAX_BYTES - STORED_HEADER_BYTES);
	struct rte_comp_op op = { .op_type = RTE_COMP_OP_STATELESS,
				  .private_xform = xform,
				  .src.length = STORED_HEADER_BYTES + bytes,
				  .flush_flag = RTE_COMP_FLUSH_FINAL };

	memcpy(stream, (uint8_t[]){ 1, bytes, bytes >> 8, ~bytes, ~bytes >> 8 },
	       STORED_HEADER_BYTES);
	op.m_src = test_mbuf_of(rig.mbufs, stream, op.src.length, ONE_OF(0, 700));
	op.m_dst = test_mbuf_of(rig.mbufs, stream, bytes, ONE_OF(0, 700));
	return op;
}

static unsigned int run_compress(unsigned int count)
{
	const struct rte_comp_xform inflating = { RTE_COMP_DECOMPRESS,
						  .decompress = { .algo = RTE_COMP_ALGO_DEFLATE,
								  .window_size = 15 } };
	struct rte_comp_op ops[MAX_JOBS], *given[MAX_JOBS], *back[MAX_JOBS];
	unsigned int sent = 0, done = 0, failed = 0;
	void *xform;

	assert_int_equal(rte_compressdev_private_xform_create(compressdev, &inflating, &xform), 0);
	for (unsigned int i = 0; i < count; i++) {
		ops[i] = inflation_of(sources[i], xform);
		given[i] = &ops[i];
	}
	for (unsigned int polls = 0; done < count; polls++, test_step()) {
		assert_in_range(polls, 0, MAX_POLLS);
		sent += rte_compressdev_enqueue_burst(compressdev, 0, given + sent, count - sent);
		done += rte_compressdev_dequeue_burst(compressdev, 0, back + done, count - done);
	}
	for (unsigned int i = 0; i < count; i++) {
		assert_ptr_equal(back[i], &ops[i]);
		if (ops[i].status == RTE_COMP_OP_STATUS_SUCCESS)
			test_assert_mbuf(ops[i].m_dst, sources[i] + STORED_HEADER_BYTES,
					 ops[i].produced);
		failed += ops[i].status != RTE_COMP_OP_STATUS_SUCCESS;
		rte_pktmbuf_free(ops[i].m_src);
		rte_pktmbuf_free(ops[i].m_dst);
	}
	assert_int_equal(rte_compressdev_private_xform_free(compressdev, xform), 0);
	return failed;
}

static void find_dma(void)
{
	dmadev = (int16_t)rte_dma_get_dev_id_by_name(test_device_address(0));
}

static bool restart_dma(uint32_t size, bool right)
{
	const struct rte_dma_vchan_conf channel = { .direction = RTE_DMA_DIR_MEM_TO_MEM,
						    .nb_desc = RTE_MAX(size, 32u) };

	assert_int_equal(rte_dma_stop(dmadev), 0);
	return ATTEMPT(true, rte_dma_configure(dmadev, &(struct rte_dma_conf){ .nb_vchans = 1 })) &&
	       ATTEMPT(right, rte_dma_vchan_setup(dmadev, 0, &channel)) &&
	       ATTEMPT(true, rte_dma_start(dmadev));
}

static unsigned int run_dma(unsigned int count)
{
	enum rte_dma_status_code statuses[MAX_JOBS];
	unsigned int done = 0, failed = 0;
	uint32_t lengths[MAX_JOBS];

	for (unsigned int i = 0; i < count; i++) {
		lengths[i] = PICK(1, MAX_BYTES);
		assert_true(rte_dma_copy(dmadev, 0, (uintptr_t)sources[i],
					 (uintptr_t)destinations[i], lengths[i],
					 i + 1 == count ? RTE_DMA_OP_FLAG_SUBMIT : 0) >= 0);
	}
	for (unsigned int polls = 0; done < count; polls++, test_step()) {
		assert_in_range(polls, 0, MAX_POLLS);
		done += rte_dma_completed_status(dmadev, 0, count - done, NULL, statuses + done);
	}
	for (unsigned int i = 0; i < count; i++) {
		if (statuses[i] == RTE_DMA_STATUS_SUCCESSFUL)
			assert_int_equal(memcmp(destinations[i], sources[i], lengths[i]), 0);
		failed += statuses[i] != RTE_DMA_STATUS_SUCCESSFUL;
	}
	return failed;
}

static struct class classes[] = {
	{ .name = "crypto", find_crypto, restart_crypto, run_crypto },
	{ .name = "compress", find_compress, restart_compress, run_compress },
	{ .name = "dma", find_dma, restart_dma, run_dma },
};

#define FOREACH_CLASS(class) \
	for (struct class *class = classes; (class) < classes + RTE_DIM(classes); (class)++)

/* This also lets DPDK take what it keeps from the first device of each class. */
void walk_classes_discover(void)
{
	sources = rte_malloc(NULL, MAX_JOBS * sizeof(*sources), 0);
	destinations = rte_malloc(NULL, MAX_JOBS * sizeof(*destinations), 0);
	assert_true(sources && destinations);
	rig.mbufs = rig.other_mbufs = walk_pools[WALK_POOL_TX];
	rig.ops = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, MAX_JOBS, 0, 16,
					    SOCKET_ID_ANY);
	rig.sessions =
		rte_cryptodev_sym_session_pool_create("sessions", 2, 1024, 0, 0, SOCKET_ID_ANY);
	assert_true(rig.ops && rig.sessions);
	FOREACH_CLASS (class) {
		char args[32];

		snprintf(args, sizeof(args), "class=%s", class->name);
		class->offered = test_device_probe(0, args) == 0;
	}
	test_device_remove(0);
}

const char *walk_classes_choose(void)
{
	static char text[64];
	size_t used = snprintf(text, sizeof(text), "class=eth");

	FOREACH_CLASS (class) {
		class->probed = ONE_IN(2) && class->offered;
		class->started = false;
		if (class->probed)
			used += snprintf(text + used, sizeof(text) - used, ":%s", class->name);
	}
	return text;
}

void walk_classes_attach(void)
{
	FOREACH_CLASS (class) {
		/* rdma-core opens a device even without a doorbell page, and then makes no CQ. */
		class->probed &= !walk.struck;
		if (class->probed)
			class->find();
	}
}

void walk_use_class(void)
{
	struct class *class = &classes[PICK(0, RTE_DIM(classes) - 1)];
	const unsigned int jobs = PICK(1, MAX_JOBS);
	unsigned int failed;

	if (!class->probed || walk.stalled)
		return;
	NOTE("  %s", class->name);
	if (!class->started || ONE_IN(16)) {
		const uint64_t faults = walk_counts[WALK_FAULTS];
		bool right = !ONE_IN(8);

		class->started = class->restart(right ? PICK(1, 2 * MAX_JOBS) : INT32_MAX, right);
		/* The stock driver tells rdma-core to take EIO from a verbs destroy for success. */
		walk.hides_objects |= walk_counts[WALK_FAULTS] != faults;
		return;
	}
	test_random_fill(&walk.random, sources, jobs * sizeof(*sources));
	if (ONE_IN(4)) {
		/* Software steering's writes go first: rdma-core does not survive a failed one. */
		test_step();
		walk_arm("qp", PICK(1, jobs));
	}
	failed = class->run(jobs);
	assert_in_range(failed, 0, walk_disarm());
	walk_counts[WALK_OPERATIONS] += jobs - failed;
	walk_counts[WALK_FAILED_OPERATIONS] += failed;
}

/* cryptodev frees its lists of callbacks only when it is configured, even if that is refused. */
void walk_classes_detach(void)
{
	if (!classes[0].probed)
		return;
	rte_cryptodev_stop(rig.id);
	assert_int_not_equal(rte_cryptodev_configure(rig.id, &(struct rte_cryptodev_config){ 0 }),
			     0);
}
