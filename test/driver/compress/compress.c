/* SPDX-License-Identifier: BSD-3-Clause */
/* The compress driver against zlib, both ways. */

#include <pthread.h>
#include <sched.h>

#include <rte_compressdev.h>
#include <rte_malloc.h>
#include <zlib.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define MAX_BYTES 40000
#define ROOM (MAX_BYTES + MAX_BYTES / 4)
#define QUEUE 16
#define RAW_DEFLATE (-MAX_WBITS)

static struct rte_mempool *pool;
static uint8_t device;

struct job {
	struct rte_comp_op op;
	uint32_t plain_bytes;
	uint8_t plain[MAX_BYTES];
};

static struct job jobs[QUEUE];
static uint8_t scratch[ROOM], restored[ROOM];

static void open_device_with(const char *args)
{
	struct rte_compressdev_config config = { .nb_queue_pairs = 1, .max_nb_priv_xforms = 8 };

	test_park();
	assert_int_equal(test_device_probe(0, args), 0);
	assert_int_equal(rte_compressdev_devices_get("mlxk_pci", &device, 1), 1);
	assert_int_equal(rte_compressdev_configure(device, &config), 0);
	assert_int_equal(rte_compressdev_queue_pair_setup(device, 0, QUEUE, 0), 0);
	assert_int_equal(rte_compressdev_start(device), 0);
	pool = test_pool_create(4000, RTE_PKTMBUF_HEADROOM + 3000);
}

static void open_device(void)
{
	open_device_with("class=compress");
}

static void close_device(void)
{
	test_device_remove(0);
	assert_int_equal(test_objects(NULL), 0);
	test_pool_free(pool);
}

static struct rte_comp_xform deflating(enum rte_comp_huffman huffman,
				       enum rte_comp_checksum_type checksum)
{
	return (struct rte_comp_xform){ RTE_COMP_COMPRESS,
					.compress = { .algo = RTE_COMP_ALGO_DEFLATE,
						      .deflate.huffman = huffman,
						      .level = RTE_COMP_LEVEL_PMD_DEFAULT,
						      .window_size = 15,
						      .chksum = checksum } };
}

static struct rte_comp_xform undoing(enum rte_comp_algorithm algorithm)
{
	return (struct rte_comp_xform){
		RTE_COMP_DECOMPRESS, .decompress = { .algo = algorithm,
						     .window_size = 15,
						     .chksum = RTE_COMP_CHECKSUM_CRC32_ADLER32 }
	};
}

static void *create(struct rte_comp_xform xform)
{
	void *created = NULL;

	assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &created), 0);
	return created;
}

/* Raw deflate, either way. Returns the bytes produced. */
static uint32_t by_zlib(bool compress, const uint8_t *in, uint32_t bytes, uint8_t *out)
{
	z_stream stream = {
		.next_in = (uint8_t *)in, .avail_in = bytes, .next_out = out, .avail_out = ROOM
	};

	if (compress) {
		assert_int_equal(deflateInit2(&stream, (int)(bytes % 10), Z_DEFLATED, RAW_DEFLATE,
					      8, Z_DEFAULT_STRATEGY),
				 Z_OK);
		assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
		deflateEnd(&stream);
	} else {
		assert_int_equal(inflateInit2(&stream, RAW_DEFLATE), Z_OK);
		assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
		assert_int_equal(stream.avail_in, 0);
		inflateEnd(&stream);
	}
	return stream.total_out;
}

/* Both buffers start `offset` bytes into their chains. */
static void prepare(struct rte_comp_op *op, void *xform, const void *in, uint32_t bytes,
		    uint32_t room, uint32_t offset, uint32_t segment_bytes)
{
	static uint8_t padded[ROOM + 100];

	memcpy(padded + offset, in, bytes);
	*op = (struct rte_comp_op){ .op_type = RTE_COMP_OP_STATELESS,
				    .private_xform = xform,
				    .src = { offset, bytes },
				    .dst.offset = offset,
				    .flush_flag = RTE_COMP_FLUSH_FINAL,
				    .status = RTE_COMP_OP_STATUS_NOT_PROCESSED };
	op->m_src = test_mbuf_of(pool, padded, offset + bytes, segment_bytes);
	memset(padded, 0, offset + room);
	op->m_dst = test_mbuf_of(pool, padded, offset + room, segment_bytes);
}

static void enqueue(unsigned int first, unsigned int count)
{
	struct rte_comp_op *ops[QUEUE];

	for (unsigned int i = 0; i < count; i++)
		ops[i] = &jobs[first + i].op;
	assert_int_equal(rte_compressdev_enqueue_burst(device, 0, ops, count), count);
}

static void collect(unsigned int count)
{
	struct rte_comp_op *ops[QUEUE + 1];
	unsigned int back = 0;

	for (unsigned int steps = 0; back < count; steps++) {
		assert_in_range(steps, 0, test_patience(4 * QUEUE));
		test_step();
		back += rte_compressdev_dequeue_burst(device, 0, ops + back, RTE_DIM(ops) - back);
	}
	for (unsigned int i = 0; i < count; i++)
		assert_ptr_equal(ops[i], &jobs[i].op);
}

static void run(unsigned int count)
{
	enqueue(0, count);
	collect(count);
}

/* What the operation produced. It lasts until the next call. */
static const uint8_t *finish(struct rte_comp_op *op, enum rte_comp_op_status status)
{
	const void *output = rte_pktmbuf_read(op->m_dst, op->dst.offset, op->produced, scratch);

	assert_int_equal(op->status, status);
	assert_int_equal(op->consumed, status == RTE_COMP_OP_STATUS_SUCCESS ? op->src.length : 0);
	if (op->produced)
		memmove(scratch, output, op->produced);
	rte_pktmbuf_free(op->m_src);
	rte_pktmbuf_free(op->m_dst);
	return scratch;
}

static void invent(struct job *job, uint64_t *seed)
{
	uint32_t letters = test_random_in(seed, 1, test_random_in(seed, 1, 256));

	job->plain_bytes =
		test_random_in(seed, 0, 15) ?
			test_random_in(seed, 1, test_random_in(seed, 0, 3) ? 2000 : MAX_BYTES) :
			0;
	test_random_fill(seed, job->plain, job->plain_bytes);
	for (uint32_t i = 0; i < job->plain_bytes; i++)
		job->plain[i] %= letters;
}

static void assert_restored(struct job *job, bool was_compressed)
{
	const uint8_t *output = finish(&job->op, RTE_COMP_OP_STATUS_SUCCESS);
	uint32_t bytes = job->op.produced;

	if (was_compressed) {
		bytes = by_zlib(false, output, bytes, restored);
		output = restored;
	}
	assert_int_equal(bytes, job->plain_bytes);
	assert_true(memcmp(output, job->plain, bytes) == 0);
	assert_int_equal(job->op.output_chksum,
			 adler32(1, job->plain, bytes) << 32 | crc32(0, job->plain, bytes));
}

enum {
	INFLATE,
	COPY,
	FIXED,
	DYNAMIC,
	KINDS
};

static void run_random_jobs(unsigned int kinds)
{
	const struct rte_comp_xform all[] = {
		undoing(RTE_COMP_ALGO_DEFLATE), undoing(RTE_COMP_ALGO_NULL),
		deflating(RTE_COMP_HUFFMAN_FIXED, RTE_COMP_CHECKSUM_CRC32_ADLER32),
		deflating(RTE_COMP_HUFFMAN_DYNAMIC, RTE_COMP_CHECKSUM_CRC32_ADLER32)
	};
	struct rte_compressdev_stats stats;
	uint64_t seed = kinds, total = 0;
	void *xforms[KINDS];

	for (unsigned int kind = 0; kind < kinds; kind++)
		xforms[kind] = create(all[kind]);
	for (unsigned int round = 0; round < 100; round++) {
		unsigned int count = test_random_in(&seed, 1, QUEUE), chosen[QUEUE];

		for (unsigned int i = 0; i < count; i++) {
			struct job *job = &jobs[i];
			uint32_t bytes, room;

			invent(job, &seed);
			chosen[i] = test_random_in(&seed, 0, kinds - 1);
			bytes = chosen[i] == INFLATE ?
					by_zlib(true, job->plain, job->plain_bytes, scratch) :
					job->plain_bytes;
			room = chosen[i] >= FIXED ? bytes + bytes / 5 + 20 :
						    job->plain_bytes + (chosen[i] == INFLATE);
			prepare(&job->op, xforms[chosen[i]],
				chosen[i] == INFLATE ? scratch : job->plain, bytes, room,
				test_random_in(&seed, 0, 99),
				round % 2 * test_random_in(&seed, 600, 3000));
		}
		run(count);
		for (unsigned int i = 0; i < count; i++)
			assert_restored(&jobs[i], chosen[i] >= FIXED);
		total += count;
	}
	assert_int_equal(rte_compressdev_stats_get(device, &stats), 0);
	assert_true(stats.enqueued_count == total && stats.dequeued_count == total &&
		    !stats.dequeue_err_count);
	for (unsigned int kind = 0; kind < kinds; kind++)
		assert_int_equal(rte_compressdev_private_xform_free(device, xforms[kind]), 0);
}

TEST(random_jobs_agree_with_zlib)
{
	open_device();
	run_random_jobs(KINDS);
	close_device();
}

TEST(checksums_of_the_nine_digits_and_the_kind_of_block)
{
	static const uint64_t expected[] = { [RTE_COMP_CHECKSUM_CRC32] = 0xcbf43926,
					     [RTE_COMP_CHECKSUM_ADLER32] = 0x091e01de,
					     [RTE_COMP_CHECKSUM_CRC32_ADLER32] =
						     0x091e01decbf43926 };
	uint64_t seed = 1;

	open_device();
	for (enum rte_comp_checksum_type type = RTE_COMP_CHECKSUM_CRC32; type < RTE_DIM(expected);
	     type++) {
		void *xform = create(deflating(RTE_COMP_HUFFMAN_FIXED, type));

		prepare(&jobs->op, xform, "123456789", 9, 100, 0, 0);
		run(1);
		finish(&jobs->op, RTE_COMP_OP_STATUS_SUCCESS);
		assert_int_equal(jobs->op.output_chksum, expected[type]);
		rte_compressdev_private_xform_free(device, xform);
	}
	for (unsigned int i = 0; i < 2000; i++)
		jobs->plain[i] = test_random_in(&seed, 'a', 'd');
	/* The second and third bits of a stream: 1 for fixed codes, 2 for dynamic ones. */
	for (unsigned int block_type = 1; block_type <= 2; block_type++) {
		void *xform = create(deflating(
			block_type == 1 ? RTE_COMP_HUFFMAN_FIXED : RTE_COMP_HUFFMAN_DYNAMIC, 0));

		prepare(&jobs->op, xform, jobs->plain, 2000, 2500, 0, 0);
		run(1);
		assert_int_equal(*finish(&jobs->op, RTE_COMP_OP_STATUS_SUCCESS) >> 1 & 3,
				 block_type);
		rte_compressdev_private_xform_free(device, xform);
	}
	close_device();
}

static uint64_t checksum_of(enum rte_comp_checksum_type type, const uint8_t *plain, uint32_t bytes)
{
	uint64_t crc = crc32(0, plain, bytes), adler = adler32(1, plain, bytes);

	if (type == RTE_COMP_CHECKSUM_CRC32_ADLER32)
		return adler << 32 | crc;
	return type == RTE_COMP_CHECKSUM_CRC32	 ? crc :
	       type == RTE_COMP_CHECKSUM_ADLER32 ? adler :
						   0;
}

/* Runs the first job as a piece, and carries `sum` on. */
static const uint8_t *run_piece(bool last, uint64_t *sum)
{
	jobs->op.flush_flag = last ? RTE_COMP_FLUSH_FINAL : RTE_COMP_FLUSH_FULL;
	jobs->op.input_chksum = *sum;
	run(1);
	*sum = jobs->op.output_chksum;
	return finish(&jobs->op, RTE_COMP_OP_STATUS_SUCCESS);
}

static void join_pieces(enum rte_comp_checksum_type type, enum rte_comp_huffman huffman,
			uint32_t segment_bytes, uint64_t *seed)
{
	static uint8_t plain[MAX_BYTES], joined[ROOM];
	struct rte_comp_xform back = undoing(RTE_COMP_ALGO_DEFLATE);
	void *deflate = create(deflating(huffman, type)), *inflate;
	uint64_t sum = 0, sum_back = 0;
	uint32_t total = 0, stream = 0;

	back.decompress.chksum = type;
	inflate = create(back);
	for (bool last = false; !last;) {
		uint32_t bytes, packed;

		invent(jobs, seed);
		bytes = RTE_MIN(jobs->plain_bytes, MAX_BYTES - total);
		last = !test_random_in(seed, 0, 7);
		memcpy(plain + total, jobs->plain, bytes);
		prepare(&jobs->op, deflate, plain + total, bytes, bytes + bytes / 5 + 20, 3,
			segment_bytes);
		run_piece(last, &sum);
		packed = jobs->op.produced;
		memcpy(joined + stream, scratch, packed);
		assert_int_equal(sum, checksum_of(type, plain, total + bytes));

		prepare(&jobs->op, inflate, joined + stream, packed, bytes + 1, 3, segment_bytes);
		assert_true(memcmp(run_piece(last, &sum_back), plain + total, bytes) == 0);
		assert_int_equal(jobs->op.produced, bytes);
		assert_int_equal(sum_back, sum);
		total += bytes;
		stream += packed;
	}
	assert_int_equal(by_zlib(false, joined, stream, restored), total);
	assert_true(memcmp(restored, plain, total) == 0);
	rte_compressdev_private_xform_free(device, deflate);
	rte_compressdev_private_xform_free(device, inflate);
}

TEST(pieces_join_into_one_stream_with_one_checksum_both_ways)
{
	uint64_t seed = 6;

	open_device();
	for (unsigned int round = 0; round < 64; round++)
		join_pieces(round % 4,
			    round & 4 ? RTE_COMP_HUFFMAN_FIXED : RTE_COMP_HUFFMAN_DYNAMIC,
			    round & 8 ? 700 : 0, &seed);
	close_device();
}

TEST(a_piece_needs_room_for_its_flush_and_is_no_whole_stream)
{
	uint8_t piece[100];
	void *deflate, *inflate;
	uint64_t sum = 0;
	uint32_t bytes;

	open_device();
	deflate = create(deflating(RTE_COMP_HUFFMAN_FIXED, RTE_COMP_CHECKSUM_NONE));
	inflate = create(undoing(RTE_COMP_ALGO_DEFLATE));
	prepare(&jobs->op, deflate, "123456789", 9, sizeof(piece), 0, 0);
	memcpy(piece, run_piece(false, &sum), sizeof(piece));
	bytes = jobs->op.produced;
	prepare(&jobs->op, deflate, "123456789", 9, bytes, 0, 0);
	run_piece(false, &sum);
	for (enum rte_comp_flush_flag flush = 0; flush <= RTE_COMP_FLUSH_FULL; flush++) {
		prepare(&jobs->op, deflate, "123456789", 9, bytes - 1, 0, 0);
		jobs->op.flush_flag = flush;
		run(1);
		finish(&jobs->op, flush == RTE_COMP_FLUSH_FULL ?
					  RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED :
					  RTE_COMP_OP_STATUS_INVALID_ARGS);
	}
	prepare(&jobs->op, inflate, piece, bytes, 100, 0, 0);
	run(1);
	finish(&jobs->op, RTE_COMP_OP_STATUS_ERROR);
	rte_compressdev_private_xform_free(device, deflate);
	rte_compressdev_private_xform_free(device, inflate);
	close_device();
}

TEST(an_adler32_of_0_is_carried_on_like_any_other)
{
	uint64_t sum = 65520; /* One less than the modulus. */
	void *xform;

	open_device();
	xform = create(deflating(RTE_COMP_HUFFMAN_FIXED, RTE_COMP_CHECKSUM_ADLER32));
	prepare(&jobs->op, xform, "\1", 1, 100, 0, 0);
	run_piece(false, &sum);
	assert_int_equal((uint32_t)sum, 0);
	prepare(&jobs->op, xform, "more", 4, 100, 0, 0);
	run_piece(true, &sum);
	assert_int_equal(sum, adler32(0, (const uint8_t *)"more", 4));
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

/* The model reads all before it writes, so the test looks at what the engine wrote to. */
TEST(the_engine_never_writes_over_its_input)
{
	struct rte_comp_op *op = &jobs->op;
	uint64_t seed = 7;
	void *xform;

	open_device();
	xform = create(undoing(RTE_COMP_ALGO_NULL));
	jobs->plain_bytes = 1000;
	test_random_fill(&seed, jobs->plain, 2000);
	prepare(op, xform, jobs->plain, 2000, 1, 0, 0);
	rte_pktmbuf_free(op->m_dst);
	op->m_dst = rte_pktmbuf_clone(op->m_src, pool);
	op->src.length = 1000;
	op->dst.offset = 999;
	assert_int_equal(rte_compressdev_enqueue_burst(device, 0, &op, 1), 1);
	test_step();
	test_assert_mbuf(op->m_src, jobs->plain, 2000);
	for (unsigned int steps = 0; !rte_compressdev_dequeue_burst(device, 0, &op, 1); test_step())
		assert_in_range(steps++, 0, test_patience(1));
	assert_restored(jobs, false);
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

enum flaw {
	CORRUPT,
	CUT_SHORT,
	NO_ROOM,
	NO_ROOM_AT_ALL,
	PAST_THE_END,
	STATEFUL,
	OUTSIDE_MEMORY,
	FLAWS
};

static void nothing(void *address __rte_unused, void *opaque __rte_unused)
{
}

TEST(a_bad_job_fails_alone_with_its_source_untouched)
{
	static const enum rte_comp_op_status statuses[] = {
		RTE_COMP_OP_STATUS_ERROR,
		RTE_COMP_OP_STATUS_ERROR,
		RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED,
		RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED,
		RTE_COMP_OP_STATUS_INVALID_ARGS,
		RTE_COMP_OP_STATUS_INVALID_ARGS,
		RTE_COMP_OP_STATUS_ERROR
	};
	static uint8_t stream[ROOM], spoilt[ROOM];
	uint64_t seed = 3;
	uint32_t bytes;
	void *xform;

	open_device();
	xform = create(undoing(RTE_COMP_ALGO_DEFLATE));
	jobs->plain_bytes = 2001;
	test_random_fill(&seed, jobs->plain, jobs->plain_bytes);
	bytes = by_zlib(true, jobs->plain, jobs->plain_bytes, stream);
	for (unsigned int round = 0; round < 2 * FLAWS; round++) {
		struct rte_mbuf_ext_shared_info shared = { nothing, NULL, 1 };
		enum flaw flaw = round / 2;
		uint32_t segment_bytes = round % 2 * 500;
		struct rte_comp_op *bad = &jobs[2].op;

		for (unsigned int i = 0; i < 5; i++) {
			memmove(&jobs[i].plain_bytes, &jobs->plain_bytes,
				sizeof(uint32_t) + jobs->plain_bytes);
			if (i != 2)
				prepare(&jobs[i].op, xform, stream, bytes, 2100, 0, segment_bytes);
		}
		memcpy(spoilt, stream, bytes);
		spoilt[0] |= flaw == CORRUPT ? 0x06 : 0; /* A block type that does not exist. */
		prepare(bad, xform, spoilt, bytes,
			flaw == NO_ROOM	       ? 2000 :
			flaw == NO_ROOM_AT_ALL ? 0 :
						 2100,
			0, flaw == OUTSIDE_MEMORY ? 0 : segment_bytes);
		bad->src.length += flaw == PAST_THE_END ? 1 : flaw == CUT_SHORT ? -100 : 0;
		bad->op_type = flaw == STATEFUL ? RTE_COMP_OP_STATEFUL : RTE_COMP_OP_STATELESS;
		if (flaw == OUTSIDE_MEMORY) {
			rte_pktmbuf_attach_extbuf(bad->m_src, spoilt, RTE_BAD_IOVA, bytes, &shared);
			bad->m_src->data_len = bytes;
		}
		run(5);
		test_assert_mbuf(bad->m_src, spoilt, bytes);
		finish(bad, statuses[flaw]);
		for (unsigned int i = 0; i < 5; i++)
			if (i != 2)
				assert_restored(&jobs[i], false);
	}
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

/* The error makes the driver post all three again, when the third already has its memory. */
TEST(a_chain_too_long_to_bounce_blocks_nobody_after_an_error)
{
	static uint8_t stream[ROOM];
	struct rte_mbuf *endless;
	uint32_t bytes;
	void *xform;

	open_device();
	xform = create(undoing(RTE_COMP_ALGO_DEFLATE));
	jobs[2].plain_bytes = 1000;
	memset(jobs[2].plain, 'x', 1000);
	bytes = by_zlib(true, jobs[2].plain, 1000, stream);
	prepare(&jobs[0].op, xform, "\x07", 1, 100, 0, 0);
	prepare(&jobs[1].op, xform, stream, bytes, 3000, 0, 0);
	prepare(&jobs[2].op, xform, stream, bytes, 1001, 0, 500);
	endless = jobs[1].op.m_dst;
	endless->next = endless;
	endless->pkt_len = 1 << 30;
	test_log_begin();
	run(3);
	test_assert_logged("bytes of bounce buffers");
	endless->next = NULL;
	endless->pkt_len = endless->data_len;
	finish(&jobs[0].op, RTE_COMP_OP_STATUS_ERROR);
	finish(&jobs[1].op, RTE_COMP_OP_STATUS_ERROR);
	assert_restored(&jobs[2], false);
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

/* No source says what a card's DMA engine does with it, so it comes back without a step. */
/* Job 1 is refused, job 2 registers their memory, and the error of job 0 posts them again. */
TEST(a_registration_that_failed_once_fails_no_later_job)
{
	struct rte_mempool *other;
	void *inflate, *copy;

	open_device();
	inflate = create(undoing(RTE_COMP_ALGO_DEFLATE));
	copy = create(undoing(RTE_COMP_ALGO_NULL));
	prepare(&jobs[0].op, inflate, "\x07", 1, 100, 0, 0);
	run(1);
	test_log_begin();
	assert_int_equal(mlxk_sim_fault("mr:one_in", 1), 0);
	other = test_pool_create(8, RTE_PKTMBUF_HEADROOM + 1000);
	for (struct job *job = jobs + 1; job < jobs + 4; job++) {
		prepare(&job->op, copy, job->plain, 1000, 1000, 0, 0);
		rte_pktmbuf_free(job->op.m_src);
		job->op.m_src = test_mbuf_of(other, job->plain, 1000, 0);
	}
	enqueue(0, 2);
	test_assert_logged("cannot register");
	assert_int_equal(mlxk_sim_fault("mr", 0), 0);
	enqueue(2, 1);
	enqueue(3, 1); /* Both MR caches are then current. */
	collect(4);
	finish(&jobs[0].op, RTE_COMP_OP_STATUS_ERROR);
	for (struct job *job = jobs + 1; job < jobs + 4; job++)
		finish(&job->op, RTE_COMP_OP_STATUS_SUCCESS);
	for (struct job *job = jobs; job < jobs + QUEUE; job++)
		prepare(&job->op, copy, job->plain, 1000, 1000, 0, 500);
	run(QUEUE);
	for (struct job *job = jobs; job < jobs + QUEUE; job++)
		finish(&job->op, RTE_COMP_OP_STATUS_SUCCESS);
	rte_compressdev_private_xform_free(device, inflate);
	rte_compressdev_private_xform_free(device, copy);
	close_device();
	test_pool_free(other);
}

TEST(a_copy_with_too_little_room_never_reaches_the_adapter)
{
	struct rte_comp_op *op = &jobs->op;
	void *xform;

	open_device();
	xform = create(undoing(RTE_COMP_ALGO_NULL));
	for (uint32_t segment_bytes = 0; segment_bytes <= 50; segment_bytes += 50) {
		prepare(op, xform, jobs->plain, 100, 99, 7, segment_bytes);
		assert_int_equal(rte_compressdev_enqueue_burst(device, 0, &op, 1), 1);
		assert_int_equal(rte_compressdev_dequeue_burst(device, 0, &op, 1), 1);
		finish(op, RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED);
	}
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

/* With hugepages, a free unmaps the pages, and the next buffer gets new ones at that address. */
TEST(a_heap_buffer_that_is_freed_and_allocated_again)
{
	uint64_t seed = 4;
	void *xform;

	open_device();
	xform = create(deflating(RTE_COMP_HUFFMAN_DYNAMIC, RTE_COMP_CHECKSUM_CRC32_ADLER32));
	for (unsigned int round = 0; round < 3; round++) {
		struct rte_mbuf_ext_shared_info shared = { nothing, NULL, 1 };
		uint8_t *buffer = rte_malloc(NULL, 8 << 20, 0), *middle = buffer + (4 << 20);

		jobs->plain_bytes = 1000;
		test_random_fill(&seed, jobs->plain, 1000);
		prepare(&jobs->op, xform, jobs->plain, 1000, 2000, 0, 0);
		rte_pktmbuf_attach_extbuf(jobs->op.m_src, memcpy(middle, jobs->plain, 1000),
					  RTE_BAD_IOVA, 1000, &shared);
		jobs->op.m_src->data_len = 1000;
		run(1);
		assert_restored(jobs, true);
		rte_free(buffer);
	}
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

TEST(an_output_buffer_that_is_freed_and_allocated_again)
{
	uint64_t seed = 5;
	void *xform;

	open_device();
	xform = create(undoing(RTE_COMP_ALGO_NULL));
	for (unsigned int round = 0; round < 3; round++) {
		struct rte_mbuf_ext_shared_info shared = { nothing, NULL, 1 };
		uint8_t *buffer = rte_malloc(NULL, 8 << 20, 0);

		jobs->plain_bytes = 1000;
		test_random_fill(&seed, jobs->plain, 1000);
		prepare(&jobs->op, xform, jobs->plain, 1000, 1000, 0, 0);
		rte_pktmbuf_attach_extbuf(jobs->op.m_dst, buffer + (4 << 20), RTE_BAD_IOVA, 1000,
					  &shared);
		jobs->op.m_dst->data_len = 1000;
		run(1);
		assert_restored(jobs, false);
		rte_free(buffer);
	}
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

static void assert_refused(struct rte_comp_xform xform, int err, const char *why)
{
	void *created;

	test_log_begin();
	assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &created), err);
	test_assert_logged(why);
}

TEST(what_the_engine_cannot_do_is_refused_with_its_reason)
{
	struct rte_comp_xform xform = deflating(RTE_COMP_HUFFMAN_FIXED, 0);

	open_device();
	assert_refused(deflating(RTE_COMP_HUFFMAN_DYNAMIC + 1, 0), -EINVAL, "no Huffman mode 3");
	xform.compress.window_size = 9;
	assert_refused(xform, -ENOTSUP, "2^10 to 2^15 bytes, not 2^9");
	xform.compress.level = RTE_COMP_LEVEL_MAX + 1;
	assert_refused(xform, -EINVAL, "there is no level 10");
	xform.compress.level = RTE_COMP_LEVEL_NONE;
	assert_refused(xform, -ENOTSUP, "no stored blocks");
	assert_refused(undoing(RTE_COMP_ALGO_LZS), -ENOTSUP, "deflate, LZ4 and null");
	close_device();
}

TEST(an_empty_stream_is_an_error_that_counts_until_a_reset)
{
	struct rte_compressdev_stats stats;
	void *xform;

	open_device();
	xform = create(undoing(RTE_COMP_ALGO_DEFLATE));
	prepare(&jobs->op, xform, "", 0, 100, 0, 0);
	run(1);
	finish(&jobs->op, RTE_COMP_OP_STATUS_ERROR);
	for (int left = 1; left >= 0; left--) {
		assert_int_equal(rte_compressdev_stats_get(device, &stats), 0);
		assert_int_equal(stats.enqueued_count, left);
		assert_int_equal(stats.dequeued_count, left);
		assert_int_equal(stats.dequeue_err_count, left);
		rte_compressdev_stats_reset(device);
	}
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

TEST(a_full_queue_takes_no_more)
{
	struct rte_comp_op *ops[QUEUE];
	void *xform;

	open_device_with("class=compress,qp_lock_en=0");
	xform = create(undoing(RTE_COMP_ALGO_NULL));
	for (unsigned int i = 0; i < QUEUE; i++) {
		ops[i] = &jobs[i].op;
		prepare(ops[i], xform, "x", 1, 1, 0, 0);
	}
	assert_int_equal(rte_compressdev_enqueue_burst(device, 0, ops, QUEUE - 1), QUEUE - 1);
	assert_int_equal(rte_compressdev_enqueue_burst(device, 0, ops + QUEUE - 1, 2), 1);
	assert_int_equal(rte_compressdev_dequeue_burst(device, 0, ops, QUEUE), 0);
	test_step();
	assert_int_equal(rte_compressdev_dequeue_burst(device, 0, ops, QUEUE), QUEUE);
	for (unsigned int i = 0; i < QUEUE; i++)
		assert_int_equal(*finish(ops[i], RTE_COMP_OP_STATUS_SUCCESS), 'x');
	rte_compressdev_private_xform_free(device, xform);
	close_device();
}

TEST(an_adapter_that_only_decompresses_refuses_the_rest)
{
	struct rte_comp_xform xform = deflating(RTE_COMP_HUFFMAN_FIXED, 0);
	void *created;

	open_device();
	run_random_jobs(FIXED);
	test_log_begin();
	assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &created), -ENOTSUP);
	xform = undoing(RTE_COMP_ALGO_DEFLATE);
	xform.decompress.hash_algo = RTE_COMP_HASH_ALGO_SHA1;
	assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &created), -ENOTSUP);
	xform.type = RTE_COMP_DECOMPRESS + 1;
	assert_int_equal(rte_compressdev_private_xform_create(device, &xform, &created), -EINVAL);
	test_assert_logged("transform type 2");
	test_assert_logged("cannot compress");
	test_assert_logged("no hash");
	close_device();
}

static void *enqueue_all(void *unused __rte_unused)
{
	for (unsigned int i = 0; i < QUEUE; i++)
		rte_compressdev_enqueue_burst(device, 0, &(struct rte_comp_op *){ &jobs[i].op }, 1);
	return NULL;
}

/* Chains, since both bursts then use the bounce buffers. */
TEST(one_thread_enqueues_while_another_dequeues)
{
	uint64_t seed = 1;
	void *copy;

	open_device();
	copy = create(undoing(RTE_COMP_ALGO_NULL));
	/* No step may meet a thread inside a burst, so the adapter runs by itself. */
	if (!test_card())
		assert_int_equal(mlxk_sim_resume(), 0);
	for (unsigned int round = 0; round < 50; round++) {
		pthread_t thread;

		for (struct job *job = jobs; job < jobs + QUEUE; job++) {
			invent(job, &seed);
			prepare(&job->op, copy, job->plain, job->plain_bytes, job->plain_bytes, 1,
				600);
		}
		assert_int_equal(pthread_create(&thread, NULL, enqueue_all, NULL), 0);
		for (unsigned int back = 0; back < QUEUE; sched_yield()) {
			struct rte_comp_op *op;

			while (rte_compressdev_dequeue_burst(device, 0, &op, 1))
				assert_ptr_equal(op, &jobs[back++].op);
		}
		assert_int_equal(pthread_join(thread, NULL), 0);
		for (unsigned int i = 0; i < QUEUE; i++)
			assert_restored(&jobs[i], false);
	}
	assert_int_equal(rte_compressdev_private_xform_free(device, copy), 0);
	close_device();
}

TEST(an_adapter_without_engines_refuses_the_class_and_takes_another)
{
	struct test_port port;

	test_needs_model();
	test_log_begin();
	assert_true(test_device_probe(0, "class=eth:compress") < 0);
	test_assert_logged("it has no compression engine");
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	test_port_open(&port, &(struct test_setup){ .args = "class=eth" });
	test_port_close(&port);
}

MLXK_TEST_SUITE(compress_autotest, cmocka_unit_test(random_jobs_agree_with_zlib),
		cmocka_unit_test(checksums_of_the_nine_digits_and_the_kind_of_block),
		cmocka_unit_test(pieces_join_into_one_stream_with_one_checksum_both_ways),
		cmocka_unit_test(a_piece_needs_room_for_its_flush_and_is_no_whole_stream),
		cmocka_unit_test(an_adler32_of_0_is_carried_on_like_any_other),
		cmocka_unit_test(the_engine_never_writes_over_its_input),
		cmocka_unit_test(a_bad_job_fails_alone_with_its_source_untouched),
		cmocka_unit_test(a_copy_with_too_little_room_never_reaches_the_adapter),
		cmocka_unit_test(a_heap_buffer_that_is_freed_and_allocated_again),
		cmocka_unit_test(an_output_buffer_that_is_freed_and_allocated_again),
		cmocka_unit_test(what_the_engine_cannot_do_is_refused_with_its_reason),
		cmocka_unit_test(an_empty_stream_is_an_error_that_counts_until_a_reset),
		cmocka_unit_test(a_full_queue_takes_no_more),
		cmocka_unit_test(one_thread_enqueues_while_another_dequeues))
/* EAL's memory must be bounded. */
MLXK_TEST_SUITE(compress_memory_autotest,
		cmocka_unit_test(a_chain_too_long_to_bounce_blocks_nobody_after_an_error),
		cmocka_unit_test(a_registration_that_failed_once_fails_no_later_job))
MLXK_TEST_SUITE(decompress_only_autotest,
		cmocka_unit_test(an_adapter_that_only_decompresses_refuses_the_rest))
MLXK_TEST_SUITE(no_compress_autotest,
		cmocka_unit_test(an_adapter_without_engines_refuses_the_class_and_takes_another))
