/* SPDX-License-Identifier: BSD-3-Clause */
/* LZ4 decompression against liblz4's frames. The stock driver must pass the first suite too. */

#include <lz4frame.h>
#include <rte_compressdev.h>
#include <xxhash.h>

#include "test/support/compat.h"
#include "test/support/port.h"
#include "test/support/random.h"

#define JOBS 8
#define MAX_BYTES 40000
#define ROOM (MAX_BYTES + MAX_BYTES / 4)
#define CHECKSUM RTE_COMP_LZ4_FLAG_BLOCK_CHECKSUM
#define INDEPENDENT RTE_COMP_LZ4_FLAG_BLOCK_INDEPENDENCE

static const uint8_t modes[] = { 0, CHECKSUM, INDEPENDENT, CHECKSUM | INDEPENDENT };

static struct job {
	struct rte_comp_op op;
	uint32_t plain_bytes;
	uint32_t packed_bytes;
	uint8_t plain[MAX_BYTES];
	uint8_t packed[ROOM];
} jobs[JOBS];

static struct rte_mempool *pool;
static void *xforms[RTE_DIM(modes)];
static uint8_t device;

static struct rte_comp_xform lz4(uint8_t flags)
{
	struct rte_comp_xform xform = { RTE_COMP_DECOMPRESS,
					.decompress = { .algo = RTE_COMP_ALGO_LZ4,
							.chksum = RTE_COMP_CHECKSUM_XXHASH32 } };

	MLXK_LZ4_FLAGS(&xform.decompress) = flags;
	return xform;
}

static void probe(void)
{
	const char *driver = getenv("MLXK_SKIP") ? "mlx5_pci" : "mlxk_pci";

	test_park();
	assert_int_equal(test_device_probe(0, "class=compress"), 0);
	assert_int_equal(rte_compressdev_devices_get(driver, &device, 1), 1);
}

static void open_device(void)
{
	struct rte_compressdev_config config = { .nb_queue_pairs = 1, .max_nb_priv_xforms = 8 };

	probe();
	assert_int_equal(rte_compressdev_configure(device, &config), 0);
	assert_int_equal(rte_compressdev_queue_pair_setup(device, 0, JOBS, 0), 0);
	assert_int_equal(rte_compressdev_start(device), 0);
	pool = test_pool_create(2000, RTE_PKTMBUF_HEADROOM + ROOM);
	for (size_t i = 0; i < RTE_DIM(modes); i++) {
		const struct rte_comp_xform xform = lz4(modes[i]);

		assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &xforms[i]),
				 0);
	}
}

static void close_device(void)
{
	for (size_t i = 0; i < RTE_DIM(modes); i++)
		assert_int_equal(rte_compressdev_private_xform_free(device, xforms[i]), 0);
	rte_compressdev_stop(device);
	test_device_remove(0);
	test_pool_free(pool);
}

/* Makes a frame of 1 to 4 blocks, and keeps what lies between its header and its end mark. */
static void pack(struct job *job, uint8_t flags, uint32_t block_bytes)
{
	const LZ4F_preferences_t settings = {
		.frameInfo = { .blockMode = flags & INDEPENDENT ? LZ4F_blockIndependent :
								  LZ4F_blockLinked,
			       .blockChecksumFlag = flags & CHECKSUM ? LZ4F_blockChecksumEnabled :
								       LZ4F_noBlockChecksum },
		.autoFlush = 1,
	};
	uint8_t header[LZ4F_HEADER_SIZE_MAX];
	LZ4F_cctx *context;

	assert_int_equal(LZ4F_createCompressionContext(&context, LZ4F_VERSION), 0);
	assert_false(LZ4F_isError(LZ4F_compressBegin(context, header, sizeof(header), &settings)));
	job->packed_bytes = 0;
	for (uint32_t at = 0; at < job->plain_bytes; at += block_bytes) {
		size_t bytes = LZ4F_compressUpdate(
			context, job->packed + job->packed_bytes, ROOM - job->packed_bytes,
			job->plain + at, RTE_MIN(block_bytes, job->plain_bytes - at), NULL);

		assert_false(LZ4F_isError(bytes));
		job->packed_bytes += bytes;
	}
	LZ4F_freeCompressionContext(context);
}

/* Text that repeats itself after `period` bytes. What does not repeat makes stored blocks. */
static void invent(struct job *job, uint64_t *seed, uint32_t bytes, uint32_t period)
{
	job->plain_bytes = bytes;
	test_random_fill(seed, job->plain, bytes);
	for (uint32_t i = period; i < bytes; i++)
		job->plain[i] = job->plain[i - period];
}

static void prepare(struct job *job, size_t mode, uint32_t room, uint32_t segment_bytes)
{
	static const uint8_t zeros[ROOM];

	job->op = (struct rte_comp_op){
		.private_xform = xforms[mode],
		.m_src = test_mbuf_of(pool, job->packed, job->packed_bytes, segment_bytes),
		.m_dst = test_mbuf_of(pool, zeros, room, segment_bytes),
		.src.length = job->packed_bytes,
		.flush_flag = RTE_COMP_FLUSH_FINAL,
	};
}

static void run(void)
{
	struct rte_comp_op *ops[JOBS];
	unsigned int back = 0;

	for (unsigned int i = 0; i < JOBS; i++)
		ops[i] = &jobs[i].op;
	assert_int_equal(rte_compressdev_enqueue_burst(device, 0, ops, JOBS), JOBS);
	for (unsigned int steps = 0; back < JOBS; steps++) {
		assert_in_range(steps, 0, test_patience(4 * JOBS));
		test_step();
		back += rte_compressdev_dequeue_burst(device, 0, ops + back, JOBS - back);
	}
}

static void finish(struct job *job, enum rte_comp_op_status status)
{
	static uint8_t joined[ROOM];
	struct rte_comp_op *op = &job->op;

	assert_int_equal(op->status, status);
	if (status == RTE_COMP_OP_STATUS_SUCCESS) {
		assert_int_equal(op->consumed, job->packed_bytes);
		assert_int_equal(op->produced, job->plain_bytes);
		assert_memory_equal(rte_pktmbuf_read(op->m_dst, 0, op->produced, joined),
				    job->plain, op->produced);
		assert_int_equal(op->output_chksum, XXH32(job->plain, job->plain_bytes, 0));
	} else {
		assert_int_equal(op->consumed + op->produced, 0);
	}
	rte_pktmbuf_free(op->m_src);
	rte_pktmbuf_free(op->m_dst);
}

static void run_random_jobs(bool chained)
{
	uint64_t seed = 1;

	open_device();
	for (unsigned int round = 0; round < 50; round++) {
		for (struct job *job = jobs; job < jobs + JOBS; job++) {
			uint32_t bytes = test_random_in(&seed, 1, round % 2 ? 300 : MAX_BYTES);
			size_t mode = test_random_in(&seed, 0, RTE_DIM(modes) - 1);

			invent(job, &seed, bytes, test_random_in(&seed, 1, bytes));
			pack(job, modes[mode], test_random_in(&seed, bytes / 4 + 1, bytes + 1));
			prepare(job, mode, bytes + test_random_in(&seed, 0, 1),
				chained ? test_random_in(&seed, 600, 3000) : 0);
			/* An xxHash32 cannot be continued, and blocks need no flush. */
			job->op.input_chksum = test_random_in(&seed, 0, 1);
			job->op.flush_flag = test_random_in(&seed, 0, RTE_COMP_FLUSH_FINAL);
		}
		run();
		for (struct job *job = jobs; job < jobs + JOBS; job++)
			finish(job, RTE_COMP_OP_STATUS_SUCCESS);
	}
	close_device();
}

TEST(blocks_of_liblz4_decompress_exactly)
{
	run_random_jobs(false);
}

TEST(blocks_decompress_in_chains)
{
	run_random_jobs(true);
}

enum damage {
	CUT_SHORT,
	WRONG_SIZE,
	NO_ROOM,
	FLIPPED_BIT, /* Only a block's checksum is sure to show it. */
	NOT_INDEPENDENT,
	DAMAGES
};

TEST(damaged_blocks_fail_alone)
{
	uint64_t seed = 2;

	open_device();
	for (unsigned int round = 0; round < 20 * DAMAGES; round++) {
		enum damage damage = round % DAMAGES;
		size_t mode = round / DAMAGES % RTE_DIM(modes);
		struct job *bad = &jobs[round % JOBS];

		mode |= damage == FLIPPED_BIT ? 1 : damage == NOT_INDEPENDENT ? 2 : 0;
		for (struct job *job = jobs; job < jobs + JOBS; job++) {
			bool links = job == bad && damage == NOT_INDEPENDENT;

			invent(job, &seed, 2000, 100);
			pack(job, modes[mode] & ~(links ? INDEPENDENT : 0), 1000);
			if (job == bad) {
				job->packed_bytes -= damage == CUT_SHORT;
				job->packed[1] += damage == WRONG_SIZE ? 8 : 0;
				job->packed[test_random_in(&seed, 4, 100)] ^=
					(damage == FLIPPED_BIT) << round % CHAR_BIT;
			}
			prepare(job, mode, 2000 - (job == bad && damage == NO_ROOM), 0);
		}
		run();
		for (struct job *job = jobs; job < jobs + JOBS; job++)
			finish(job, job != bad	      ? RTE_COMP_OP_STATUS_SUCCESS :
				    damage == NO_ROOM ? RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED :
							RTE_COMP_OP_STATUS_ERROR);
	}
	close_device();
}

static void assert_refused(struct rte_comp_xform xform, const char *why)
{
	void *created;

	test_log_begin();
	assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &created), -ENOTSUP);
	test_assert_logged(why);
}

TEST(what_the_lz4_engine_cannot_do_is_refused)
{
	struct rte_comp_xform xform = lz4(0);

	probe();
	assert_non_null(rte_compressdev_capability_get(device, RTE_COMP_ALGO_LZ4));
	assert_refused(lz4(RTE_COMP_LZ4_FLAG_CONTENT_CHECKSUM), "not a whole LZ4 frame");
	assert_refused(
		(struct rte_comp_xform){ RTE_COMP_COMPRESS, .compress.algo = RTE_COMP_ALGO_LZ4 },
		"compress to LZ4");
	xform.decompress.chksum = RTE_COMP_CHECKSUM_CRC32;
	assert_refused(xform, "xxHash32 with LZ4");
	xform = lz4(0);
	xform.decompress.algo = RTE_COMP_ALGO_DEFLATE;
	assert_refused(xform, "xxHash32 with LZ4");
	test_device_remove(0);
}

TEST(lz4_needs_both_the_engine_and_dpdks_support)
{
	probe();
	assert_null(rte_compressdev_capability_get(device, RTE_COMP_ALGO_LZ4));
	assert_refused(lz4(0), "cannot decompress LZ4");
	test_device_remove(0);
}

MLXK_TEST_SUITE(lz4_autotest, cmocka_unit_test(blocks_of_liblz4_decompress_exactly),
		cmocka_unit_test(damaged_blocks_fail_alone))
MLXK_TEST_SUITE(lz4_extras_autotest, cmocka_unit_test(blocks_decompress_in_chains),
		cmocka_unit_test(what_the_lz4_engine_cannot_do_is_refused))
MLXK_TEST_SUITE(no_lz4_autotest, cmocka_unit_test(lz4_needs_both_the_engine_and_dpdks_support))
