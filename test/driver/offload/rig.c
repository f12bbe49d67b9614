/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens the rig, and waits for its adapter. */

#include "test/driver/offload/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_SPINS 600000
/* The last spins pause on the model too, since the library has waits that go by the clock. */
#define SLOW_SPINS 20000
#define CARD_SPIN_US 100
#define MAX_GAP 40

struct rig rig;

const uint32_t rig_block_bytes[] = { 0, 512, 520, 4096, 4160 };

static int objects_before;

const char *rig_device_name(unsigned int index)
{
	static struct mlxk_device_id id;
	struct mlxk_device_id *ids;
	size_t count;

	if (test_card() && index == 0)
		return test_card();
	OK(mlxk_device_list(MLXK_DEVICES_ALL, &ids, &count));
	if (index >= count)
		fail_msg("there is no adapter %u; run under mlxk-sim", index);
	id = ids[index];
	mlxk_device_list_free(ids);
	return id.name;
}

int rig_objects(const char *type)
{
	int count = mlxk_sim_present() ? mlxk_sim_objects(0, type, NULL, 0) : 0;

	assert_true(count >= 0);
	return count;
}

int rig_open(void **state __rte_unused)
{
	const struct mlxk_qp_attr attr = { .depth = RIG_DEPTH, .max_sges = RIG_SGES };
	const char *seed = getenv("MLXK_TEST_SEED");

	mlxk_sim_park();
	objects_before = rig_objects(NULL);
	rig = (struct rig){ .seed = seed ? strtoull(seed, NULL, 0) : 1619 };
	rig.source = aligned_alloc(sysconf(_SC_PAGESIZE), 2 * RIG_AREA_BYTES);
	assert_non_null(rig.source);
	rig.target = rig.source + RIG_AREA_BYTES;
	test_random_fill(&rig.seed, rig.source, RIG_AREA_BYTES);
	memset(rig.target, RIG_UNTOUCHED, RIG_AREA_BYTES);
	OK(mlxk_device_open(rig_device_name(0), &rig.device));
	mlxk_device_get_caps(rig.device, &rig.caps);
	OK(mlxk_region_register(rig.device, rig.source, 2 * RIG_AREA_BYTES, MLXK_ACCESS_READ_WRITE,
				&rig.region));
	OK(mlxk_cq_create(rig.device, &(struct mlxk_cq_attr){ .depth = 4 * RIG_DEPTH }, &rig.cq));
	if (rig.caps.loopback)
		OK(mlxk_qp_create(rig.cq, &attr, &rig.qp));
	return 0;
}

int rig_close(void **state __rte_unused)
{
	OK(mlxk_qp_destroy(rig.qp));
	OK(mlxk_cq_destroy(rig.cq));
	for (enum mlxk_mkey_kind kind = 0; kind < RIG_KINDS; kind++) {
		if (!rig.pools[kind])
			continue;
		OK(mlxk_mkey_pool_put(rig.pools[kind], rig.mkeys[kind], RIG_MKEYS));
		mlxk_mkey_pool_release(rig.pools[kind]);
		OK(mlxk_mkey_pool_destroy(rig.device, kind));
	}
	OK(mlxk_region_deregister(rig.region));
	/* Closing would hide a leak, since the kernel destroys what is left. */
	assert_int_equal(rig_objects("qp") + rig_objects("dek") + rig_objects("psv"), 0);
	OK(mlxk_device_close(rig.device));
	free(rig.source);
	assert_int_equal(rig_objects(NULL), objects_before);
	return 0;
}

void rig_replace_qp(const struct mlxk_qp_attr *attr)
{
	OK(mlxk_qp_destroy(rig.qp));
	rig.qp = NULL;
	OK(mlxk_qp_create(rig.cq, attr, &rig.qp));
}

struct mlxk_mkey **rig_mkeys(enum mlxk_mkey_kind kind)
{
	if (!rig.pools[kind]) {
		OK(mlxk_mkey_pool_create(rig.device, kind,
					 &(struct mlxk_mkey_pool_attr){ .count = RIG_MKEYS }));
		OK(mlxk_mkey_pool_acquire(rig.device, kind, &rig.pools[kind]));
		OK(mlxk_mkey_pool_get(rig.pools[kind], rig.mkeys[kind], RIG_MKEYS));
	}
	return rig.mkeys[kind];
}

void rig_spin(unsigned long *spins)
{
	if (++*spins == MAX_SPINS)
		fail_msg("the adapter did not finish");
	if (mlxk_sim_present())
		assert_true(mlxk_sim_step() >= 0);
	if (!mlxk_sim_present() || *spins > MAX_SPINS - SLOW_SPINS)
		usleep(CARD_SPIN_US);
}

void rig_wait(struct mlxk_cq *cq, struct mlxk_completion *completions, unsigned int count)
{
	struct mlxk_completion extra;
	unsigned long spins = 0;
	unsigned int got = 0;

	do {
		rig_spin(&spins);
		got += mlxk_cq_poll(cq, completions + got, count - got);
	} while (got < count);
	if (mlxk_cq_poll(cq, &extra, 1))
		fail_msg("one completion too many: request %lu, %s", (unsigned long)extra.id,
			 mlxk_result_text(extra.result));
}

enum mlxk_result rig_finish(uint64_t id)
{
	struct mlxk_completion completion;

	mlxk_qp_ring(rig.qp);
	rig_wait(rig.cq, &completion, 1);
	assert_int_equal(completion.id, id);
	assert_ptr_equal(completion.qp, rig.qp);
	return completion.result;
}

struct mlxk_accel_done rig_accel_wait(struct mlxk_accel *accel, uint64_t id)
{
	struct mlxk_accel_done done;
	unsigned long spins = 0;

	while (!mlxk_accel_poll(accel, &done, 1))
		rig_spin(&spins);
	assert_int_equal(done.id, id);
	return done;
}

void rig_assert_usable(void)
{
	const struct mlxk_sge from = rig_sge(rig.source, 100);
	uint8_t *to = rig.target + RIG_AREA_BYTES - from.length;

	memset(to, 0, from.length);
	OK(mlxk_qp_write(rig.qp, SIGNALED(777, MLXK_FENCE_NONE), &from, 1, rig_remote(to)));
	OK(rig_finish(777));
	assert_memory_equal(to, rig.source, from.length);
}

static int compare(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

struct rig_list rig_scatter(uint8_t *start, uint32_t bytes, unsigned int pieces)
{
	struct rig_list list = { .count = pieces };
	uint32_t cuts[RIG_MAX_PIECES + 1] = { 0 };

	assert_in_range(pieces, 1, RIG_MAX_PIECES);
	for (unsigned int i = 1; i < pieces; i++)
		cuts[i] = test_random_in(&rig.seed, 0, 7) ? test_random_in(&rig.seed, 0, bytes) :
							    cuts[i - 1];
	cuts[pieces] = bytes;
	qsort(cuts, pieces, sizeof(*cuts), compare);
	for (unsigned int i = 0; i < pieces; i++) {
		list.sges[i] = rig_sge(start, cuts[i + 1] - cuts[i]);
		start += list.sges[i].length;
		*start = RIG_UNTOUCHED;
		start += test_random_in(&rig.seed, 1, MAX_GAP);
	}
	return list;
}

static uint8_t *start_of(const struct mlxk_sge *sge)
{
	return (uint8_t *)(uintptr_t)sge->address;
}

void rig_gather(const struct rig_list *list, uint8_t *bytes)
{
	for (const struct mlxk_sge *sge = list->sges; sge < list->sges + list->count; sge++)
		bytes = mempcpy(bytes, start_of(sge), sge->length);
}

void rig_fill(const struct rig_list *list, const uint8_t *bytes)
{
	for (const struct mlxk_sge *sge = list->sges; sge < list->sges + list->count; sge++) {
		memcpy(start_of(sge), bytes, sge->length);
		bytes += sge->length;
	}
}

void rig_assert_list(const struct rig_list *list, const uint8_t *bytes)
{
	for (const struct mlxk_sge *sge = list->sges; sge < list->sges + list->count; sge++) {
		if (memcmp(start_of(sge), bytes, sge->length) != 0)
			fail_msg("piece %td of %u differs", sge - list->sges, list->count);
		assert_int_equal(start_of(sge)[sge->length], RIG_UNTOUCHED);
		bytes += sge->length;
	}
}
