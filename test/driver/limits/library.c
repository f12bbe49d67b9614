/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of doc/features.md for the offload library: each works, and one more is refused. */

#include <sys/mman.h>
#include <unistd.h>

#include "test/driver/offload/rig.h"

#define RING_BLOCKS 32768
#define ACCEL_DEPTH 65536

static int write_byte(struct mlxk_qp *qp, uint32_t at, const struct mlxk_request *request)
{
	const struct mlxk_sge byte = rig_sge(rig.source + at, 1);

	return mlxk_qp_write(qp, request, &byte, 1, rig_remote(rig.target + at));
}

TEST(the_deepest_queues)
{
	/* A request of up to four pieces takes four blocks. */
	struct mlxk_qp_attr attr = { .depth = RING_BLOCKS / 4 + 1, .max_sges = 4 };
	struct mlxk_completion completion;
	struct mlxk_cq *cq;
	struct mlxk_qp *qp;

	OK(mlxk_cq_create(rig.device, &(struct mlxk_cq_attr){ .depth = rig.caps.max_cq_depth },
			  &cq));
	test_log_begin();
	assert_int_equal(mlxk_qp_create(cq, &attr, &qp), -EINVAL);
	test_assert_logged("ask for fewer");
	attr.depth--;
	OK(mlxk_qp_create(cq, &attr, &qp));
	for (uint32_t i = 0; i < attr.depth; i++)
		OK(write_byte(qp, i, i + 1 < attr.depth ? SILENT : SIGNALED(i, MLXK_FENCE_NONE)));
	assert_int_equal(write_byte(qp, 0, SILENT), -EAGAIN);
	mlxk_qp_ring(qp);
	rig_wait(cq, &completion, 1);
	assert_int_equal(memcmp(rig.target, rig.source, attr.depth), 0);
	OK(mlxk_qp_destroy(qp));
	OK(mlxk_cq_destroy(cq));
}

TEST(the_deepest_accelerator)
{
	static struct mlxk_sge from[ACCEL_DEPTH + 1], to[ACCEL_DEPTH + 1];
	struct mlxk_accel_done done[64];
	struct mlxk_accel *accel;
	unsigned long spins = 0;

	OK(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ ACCEL_DEPTH }, &accel));
	for (uint32_t i = 0; i <= ACCEL_DEPTH; i++) {
		from[i] = rig_sge(rig.source + i, 1);
		to[i] = rig_sge(rig.target + i, 1);
		assert_int_equal(mlxk_accel_copy(accel, i, (struct mlxk_sgl){ &to[i], 1 },
						 (struct mlxk_sgl){ &from[i], 1 }),
				 i < ACCEL_DEPTH ? 0 : -EAGAIN);
	}
	for (unsigned int count = 0; count < ACCEL_DEPTH; rig_spin(&spins))
		count += mlxk_accel_poll(accel, done, RTE_DIM(done));
	assert_int_equal(memcmp(rig.target, rig.source, ACCEL_DEPTH), 0);
	OK(mlxk_accel_destroy(accel));
}

/* Each side is the same few pages, again and again. */
static uint8_t *map_repeated(void)
{
	uint8_t *start = mmap(NULL, MLXK_MAX_LENGTH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("repeated", 0);

	assert_true(start != MAP_FAILED && fd >= 0);
	OK(ftruncate(fd, RIG_AREA_BYTES));
	for (uint8_t *at = start; at < start + MLXK_MAX_LENGTH; at += RIG_AREA_BYTES)
		assert_ptr_equal(mmap(at, RIG_AREA_BYTES, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0),
				 at);
	close(fd);
	return start;
}

TEST(the_longest_request)
{
	uint8_t *from = map_repeated(), *to = map_repeated();
	struct mlxk_region *source, *target;
	struct mlxk_remote far;
	struct mlxk_sge all;

	memcpy(from, rig.source, RIG_AREA_BYTES);
	OK(mlxk_region_register(rig.device, from, MLXK_MAX_LENGTH, MLXK_ACCESS_READ_WRITE,
				&source));
	OK(mlxk_region_register(rig.device, to, MLXK_MAX_LENGTH, MLXK_ACCESS_READ_WRITE, &target));
	far = (struct mlxk_remote){ (uintptr_t)to, mlxk_region_remote_key(target) };
	all = mlxk_region_sge(source, from, MLXK_MAX_LENGTH + 1);
	assert_int_equal(mlxk_qp_write(rig.qp, SILENT, &all, 1, far), -EMSGSIZE);
	all.length--;
	OK(mlxk_qp_write(rig.qp, SIGNALED(1, MLXK_FENCE_NONE), &all, 1, far));
	OK(rig_finish(1));
	assert_int_equal(memcmp(to, rig.source, RIG_AREA_BYTES), 0);
	OK(mlxk_region_deregister(source));
	OK(mlxk_region_deregister(target));
	munmap(from, MLXK_MAX_LENGTH);
	munmap(to, MLXK_MAX_LENGTH);
}

/* meson.build gives EAL less than such a ring takes. */
TEST(a_queue_past_the_heap_is_refused_for_lack_of_memory)
{
	const struct mlxk_cq_attr attr = { .depth = rig.caps.max_cq_depth };
	struct mlxk_cq *cq;

	errno = EEXIST;
	assert_int_equal(mlxk_cq_create(rig.device, &attr, &cq), -ENOMEM);
}

MLXK_TEST_SUITE(heap_limits, RIG_TEST(a_queue_past_the_heap_is_refused_for_lack_of_memory))
MLXK_TEST_SUITE(library_limits, RIG_TEST(the_deepest_queues), RIG_TEST(the_deepest_accelerator),
		RIG_TEST(the_longest_request))
