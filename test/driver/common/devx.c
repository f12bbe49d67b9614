/* SPDX-License-Identifier: BSD-3-Clause */
/* The common layer's DevX objects. Some tests provoke refusals, so this runs without --strict. */

#include <sys/mman.h>
#include <unistd.h>

#include <mlxk/sim.h>

#include "common/devx/mkey.h"
#include "common/devx/queue.h"
#include "test/support/random.h"
#include "test/support/suite.h"

#define PAGE ((size_t)4096)
#define GIB ((uint64_t)1 << 30)

/* An open adapter with a send queue, through which an mkey shows what it points to. */
static struct rig {
	struct mlxk_device *dev;
	struct mlxk_devx_uar uar;
	struct mlxk_devx_object domain, tis;
	struct mlxk_devx_cq cq;
	struct mlxk_devx_wq sq;
	unsigned int entry_bytes;
	uint16_t sent;
	int objects_before;
} rig;

static void open_rig(unsigned int entry_bytes)
{
	test_needs_model();
	rig = (struct rig){ .entry_bytes = entry_bytes,
			    .objects_before = mlxk_sim_objects(0, NULL, NULL, 0) };
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(mlxk_sim_route(0, MLXK_SIM_COLLECT), 0);
	assert_int_equal(mlxk_dev_open("mlx5_0", &rig.dev), 0);
	assert_int_equal(mlxk_devx_uar_alloc(rig.dev, &rig.uar), 0);
	assert_int_equal(mlxk_devx_domain_create(rig.dev, &rig.domain), 0);
	assert_int_equal(mlxk_devx_tis_create(&rig.domain, 0, &rig.tis), 0);
	assert_int_equal(
		mlxk_devx_cq_create(rig.dev,
				    &(struct mlxk_devx_cq_attr){ .log_size = 2,
								 .entry_bytes = entry_bytes,
								 .uar_page = rig.uar.page.page_id,
								 0,
								 false,
								 0 },
				    &rig.cq),
		0);
	assert_int_equal(
		mlxk_devx_sq_create(rig.dev,
				    &(struct mlxk_devx_sq_attr){ .log_blocks = 2,
								 .cqn = rig.cq.object.id,
								 .tisn = rig.tis.id,
								 .uar_page = rig.uar.page.page_id },
				    &rig.sq),
		0);
	assert_int_equal(mlxk_devx_sq_start(&rig.sq, MLXK_DEVX_UNCHANGED), 0);
}

static void close_rig(void)
{
	struct mlxk_devx_object *objects[] = { &rig.sq.object, &rig.cq.object, &rig.tis,
					       &rig.domain };

	for (unsigned int i = 0; i < 2 * RTE_DIM(objects); i++)
		assert_int_equal(mlxk_devx_destroy(objects[i % RTE_DIM(objects)]), 0);
	assert_int_equal(mlxk_sim_objects(0, "umem", NULL, 0), 0);
	mlxk_devx_uar_free(&rig.uar);
	mlxk_dev_close(rig.dev);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), rig.objects_before);
}

static const struct mlxk_cqe *entry(const struct mlxk_devx_cq *cq, unsigned int entry_bytes,
				    size_t index)
{
	return RTE_PTR_ADD(cq->first, index * entry_bytes);
}

static void assert_mkey_reads(uint32_t lkey, uint64_t address, const void *expected, uint32_t bytes)
{
	struct {
		struct mlxk_ctrl_seg ctrl;
		struct mlxk_eth_seg eth;
		struct mlxk_data_seg data;
	} *wqe = RTE_PTR_ADD(rig.sq.wqes, (size_t)(rig.sent % 4) * MLXK_BLOCK_BYTES);
	const struct mlxk_cqe *cqe = entry(&rig.cq, rig.entry_bytes, rig.sent % 4);
	unsigned int lap = rig.sent / 4 % 2;
	uint8_t frame[1514];

	wqe->ctrl = (struct mlxk_ctrl_seg){ .opmod_idx_opcode = htobe32((uint32_t)rig.sent << 8 |
									MLXK_OPCODE_SEND),
					    .qpn_ds = htobe32(rig.sq.object.id << 8 | 3),
					    .flags = MLXK_CTRL_CQE_ALWAYS };
	wqe->data = (struct mlxk_data_seg){ htobe32(bytes), htobe32(lkey), htobe64(address) };
	mlxk_doorbell_send(rig.uar.page.send_register, rig.sq.record, rig.sent + 1, &wqe->ctrl);
	assert_false(mlxk_cqe_is_ours(mlxk_cqe_op_own(cqe), lap));
	assert_true(mlxk_sim_step() > 0);
	assert_int_equal(mlxk_cqe_op_own(cqe), MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | lap);
	assert_int_equal(be16toh(cqe->wqe_counter), rig.sent);
	mlxk_cq_release(rig.cq.record, ++rig.sent);
	assert_int_equal(mlxk_sim_collect(0, frame, sizeof(frame)), bytes);
	assert_memory_equal(frame, expected, bytes);
}

static uint8_t *random_pages(size_t pages)
{
	uint8_t *memory = mlxk_dev_alloc(rig.dev, pages * PAGE);
	uint64_t seed = pages;

	assert_non_null(memory);
	test_random_fill(&seed, memory, pages * PAGE);
	return memory;
}

TEST(completions_of_both_sizes_arrive_lap_after_lap)
{
	for (unsigned int entry_bytes = 64; entry_bytes <= 128; entry_bytes *= 2) {
		struct mlxk_glue_mr mr;
		uint8_t *memory;

		open_rig(entry_bytes);
		memory = random_pages(1);
		assert_int_equal(rig.dev->glue->mr_register(rig.dev->pd, memory, PAGE, 0, &mr), 0);
		for (unsigned int i = 0; i < 20; i++)
			assert_mkey_reads(mr.lkey, (uintptr_t)memory + i, memory + i, 100);
		assert_int_equal(rig.dev->glue->mr_deregister(mr.handle), 0);
		mlxk_dev_free(rig.dev, memory);
		close_rig();
	}
}

TEST(a_cq_past_16_bits_is_all_marked_empty)
{
	struct mlxk_devx_cq_attr attr = { .log_size = 17, .entry_bytes = 128 };
	struct mlxk_devx_cq cq;

	open_rig(64);
	attr.uar_page = rig.uar.page.page_id;
	assert_int_equal(mlxk_devx_cq_create(rig.dev, &attr, &cq), 0);
	assert_int_equal((uintptr_t)cq.object.ring.start % PAGE, 0);
	assert_ptr_equal(cq.record, RTE_PTR_ADD(cq.object.ring.start, (size_t)128 << 17));
	for (size_t i = 0; i < (size_t)1 << 17; i++)
		assert_int_equal(entry(&cq, 128, i)->op_own, 0xf1);
	assert_int_equal(mlxk_devx_destroy(&cq.object), 0);
	close_rig();
}

TEST(a_refused_create_says_why_and_leaves_nothing)
{
	static const struct {
		struct mlxk_devx_cq_attr attr;
		const char *says;
	} cases[] = {
		{ { .log_size = 26, .entry_bytes = 64 },
		  "2^26 entries is past the adapter's limit of 2^22" },
		{ { .log_size = 64, .entry_bytes = 64 }, "limit" },
		{ { .log_size = 4, .entry_bytes = 32 }, "64 or 128 bytes" },
		{ { .log_size = 4, .entry_bytes = 64, .vector = 1000 },
		  "no event queue for vector 1000" },
		{ { .log_size = 4, .entry_bytes = 64, .uar_page = 0xabcdef },
		  "refused CREATE_CQ: status 0x" },
	};
	struct mlxk_devx_cq cq;
	int objects;

	open_rig(64);
	objects = mlxk_sim_objects(0, NULL, NULL, 0);
	for (unsigned int i = 0; i < RTE_DIM(cases); i++) {
		test_log_begin();
		assert_true(mlxk_devx_cq_create(rig.dev, &cases[i].attr, &cq) < 0);
		test_assert_logged(cases[i].says);
		assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), objects);
		assert_int_equal(mlxk_devx_destroy(&cq.object), 0);
	}
	close_rig();
}

TEST(a_refused_destroy_keeps_the_object_and_its_ring)
{
	open_rig(64);
	test_log_begin();
	assert_true(mlxk_devx_destroy(&rig.cq.object) < 0);
	test_assert_logged("cannot destroy");
	assert_non_null(rig.cq.object.handle);
	assert_non_null(rig.cq.object.ring.handle);
	close_rig();
}

TEST(an_indirect_mkey_runs_through_its_pieces)
{
	struct mlxk_devx_klm pieces[5];
	struct mlxk_devx_mkey mkey;
	struct mlxk_glue_mr mr;
	uint8_t expected[500], *memory;

	open_rig(64);
	memory = random_pages(3);
	assert_int_equal(rig.dev->glue->mr_register(rig.dev->pd, memory, 3 * PAGE, 0, &mr), 0);
	for (size_t i = 0; i < RTE_DIM(pieces); i++) {
		pieces[i] =
			(struct mlxk_devx_klm){ (uintptr_t)memory + (4 - i) * 2001, 100, mr.lkey };
		memcpy(expected + i * 100, memory + (4 - i) * 2001, 100);
	}
	assert_int_equal(mlxk_devx_mkey_create_indirect(rig.dev, 0x7000, pieces, 5, 0, &mkey), 0);
	assert_mkey_reads(mkey.value, 0x7000, expected, 500);
	assert_mkey_reads(mkey.value, 0x7000 + 150, expected + 150, 300);
	assert_int_equal(mlxk_devx_destroy(&mkey.object), 0);

	test_log_begin();
	assert_int_equal(mlxk_devx_mkey_create_indirect(rig.dev, 0, pieces, 0, 0, &mkey), -EINVAL);
	assert_int_equal(mlxk_devx_mkey_create_indirect(rig.dev, 0, pieces, 5000, 0, &mkey),
			 -EINVAL);
	assert_int_equal(
		mlxk_devx_mkey_create_indirect(rig.dev, UINT64_MAX - 9, pieces, 1, 0, &mkey),
		-EINVAL);
	pieces[0].bytes = 4 * GIB + 100;
	assert_int_equal(mlxk_devx_mkey_create_indirect(rig.dev, 0, pieces, 1, 0, &mkey), -EINVAL);
	test_assert_logged("1 byte to 2 GiB");
	assert_int_equal(rig.dev->glue->mr_deregister(mr.handle), 0);
	mlxk_dev_free(rig.dev, memory);
	close_rig();
}

static int try_direct(uint8_t *start, uint64_t bytes, uint32_t octwords)
{
	uint8_t context[MLXK_SIZE(mkc)];
	struct mlxk_devx_umem umem;
	struct mlxk_devx_mkey mkey;
	int err;

	assert_int_equal(
		mlxk_devx_umem_register(rig.dev, start, bytes, MLXK_GLUE_LOCAL_WRITE, &umem), 0);
	err = mlxk_devx_mkey_create_direct(&umem, MLXK_GLUE_LOCAL_WRITE, &mkey);
	if (!err) {
		assert_true(mlxk_sim_context(0, "mkey", mkey.object.id, context, sizeof(context)) >
			    0);
		assert_int_equal(MLXK_GET(mkc, context, translations_octword_size), octwords);
		assert_int_equal(MLXK_GET(mkc, context, len), bytes);
		assert_mkey_reads(mkey.value, (uintptr_t)start + bytes - 200, start + bytes - 200,
				  200);
	}
	assert_int_equal(mlxk_devx_destroy(&mkey.object), 0);
	assert_int_equal(mlxk_devx_umem_destroy(&umem), 0);
	return err;
}

TEST(a_direct_mkey_counts_pages_and_needs_a_known_page_size)
{
	const uint64_t huge = 8 * GIB + PAGE;
	uint8_t *memory, *sparse = mmap(NULL, huge, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	assert_int_equal(sysconf(_SC_PAGESIZE), PAGE);
	assert_true(sparse != MAP_FAILED);
	open_rig(64);
	memory = random_pages(6);
	assert_int_equal(try_direct(memory, PAGE, 1), 0);
	assert_int_equal(try_direct(memory, PAGE + 100, 1), 0);
	assert_int_equal(try_direct(memory + PAGE, 5 * PAGE, 3), 0);
	assert_int_equal(try_direct(sparse, huge, 8 * GIB / PAGE / 2 + 1), 0);
	test_log_begin();
	assert_int_equal(try_direct(memory + 64, PAGE, 0), -ENOTSUP);
	assert_int_equal(try_direct(memory, 4 * PAGE, 0), -ENOTSUP);
	test_assert_logged("register them as a region");
	mlxk_dev_free(rig.dev, memory);
	munmap(sparse, huge);
	close_rig();
}

TEST(an_absent_adapter_is_named)
{
	struct mlxk_device *dev;

	test_needs_model();
	test_log_begin();
	assert_int_equal(mlxk_dev_open("0000:09:00.0", &dev), -ENODEV);
	test_assert_logged("0000:09:00.0: there is no such adapter; list them with");
}

MLXK_TEST_SUITE(devx_autotest, cmocka_unit_test(completions_of_both_sizes_arrive_lap_after_lap),
		cmocka_unit_test(a_cq_past_16_bits_is_all_marked_empty),
		cmocka_unit_test(a_refused_create_says_why_and_leaves_nothing),
		cmocka_unit_test(a_refused_destroy_keeps_the_object_and_its_ring),
		cmocka_unit_test(an_indirect_mkey_runs_through_its_pieces),
		cmocka_unit_test(a_direct_mkey_counts_pages_and_needs_a_known_page_size),
		cmocka_unit_test(an_absent_adapter_is_named))
