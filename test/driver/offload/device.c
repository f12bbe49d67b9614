/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding, opening and adopting devices; regions; and attributes of other releases. */

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_lcore.h>
#include <rte_memory.h>

#include "common/offload/post.h"
#include "test/driver/offload/rig.h"

static const uint8_t key_bytes[32] = "the data key....the tweak key..";
static const struct mlxk_key_attr key_attr = { key_bytes, sizeof(key_bytes) };

TEST(either_name_opens_the_same_device)
{
	struct mlxk_device *by_name, *by_address, *other;
	struct mlxk_device_id *ids;
	size_t count;

	test_needs_model();
	OK(mlxk_device_list(MLXK_DEVICES_ALL, &ids, &count));
	assert_int_equal(count, 2);
	assert_string_equal(ids[1].name, "mlx5_1");
	assert_string_equal(ids[1].address, "0000:08:00.1");
	OK(mlxk_device_open(ids[1].address, &by_address));
	OK(mlxk_device_open(ids[1].name, &by_name));
	OK(mlxk_device_open(ids[0].name, &other));
	assert_ptr_equal(by_name, by_address);
	assert_ptr_not_equal(by_name, other);
	OK(mlxk_device_close(by_address));
	assert_string_equal(mlxk_device_name(by_name), "mlx5_1");
	OK(mlxk_device_close(by_name));
	OK(mlxk_device_close(other));
	assert_int_equal(mlxk_device_list((enum mlxk_device_filter)9, &ids, &count), -EINVAL);
	mlxk_device_list_free(ids);
}

TEST(an_absent_device_is_explained)
{
	struct mlxk_device *device = NULL;

	test_log_begin();
	assert_int_equal(mlxk_device_open("mlx5_99", &device), -ENODEV);
	test_assert_logged("no such adapter");
	assert_int_equal(mlxk_device_open("", &device), -EINVAL);
	assert_null(device);
}

static void assert_crypto_devices(const char *expected)
{
	struct mlxk_device_id *ids;
	char names[256] = "", *end = names;
	size_t count;

	OK(mlxk_device_list(MLXK_DEVICES_CRYPTO, &ids, &count));
	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, ids[i].name), ";");
	assert_string_equal(names, expected);
	mlxk_device_list_free(ids);
}

TEST(the_allow_list_is_replaced_and_cleared)
{
	char name[] = "mlx5_1";
	const char *names[] = { name, "0000:08:00.0", NULL };

	test_needs_model();
	assert_crypto_devices("mlx5_0;mlx5_1;");
	OK(mlxk_device_allow_crypto(names, 1));
	name[5] = '7';
	assert_crypto_devices("mlx5_1;");
	assert_int_equal(mlxk_device_allow_crypto(names, 3), -EINVAL);
	assert_crypto_devices("mlx5_1;");
	OK(mlxk_device_allow_crypto(names, 2));
	assert_crypto_devices("mlx5_0;");
	OK(mlxk_device_allow_crypto(NULL, 0));
	assert_crypto_devices("mlx5_0;mlx5_1;");
}

TEST(a_dek_is_on_every_allowed_device)
{
	struct mlxk_device *first, *second;
	struct mlxk_key *everywhere, *on_second, *nowhere;
	struct mlxk_dek dek;

	test_needs_model();
	OK(mlxk_key_create(&key_attr, &everywhere));
	OK(mlxk_device_allow_crypto((const char *[]){ "mlx5_1" }, 1));
	OK(mlxk_key_create(&key_attr, &on_second));
	OK(mlxk_device_allow_crypto((const char *[]){ "mlx5_9" }, 1));
	assert_int_equal(mlxk_key_create(&key_attr, &nowhere), -ENOTSUP);
	OK(mlxk_device_allow_crypto(NULL, 0));
	assert_int_equal(mlxk_sim_objects(0, "dek", NULL, 0), 1);
	assert_int_equal(mlxk_sim_objects(1, "dek", NULL, 0), 2);

	OK(mlxk_device_open("mlx5_0", &first));
	OK(mlxk_device_open("mlx5_1", &second));
	OK(mlxk_key_get_dek(everywhere, first, &dek));
	OK(mlxk_key_get_dek(everywhere, second, &dek));
	OK(mlxk_key_get_dek(on_second, second, &dek));
	assert_int_equal(mlxk_key_get_dek(on_second, first, &dek), -ENOKEY);
	OK(mlxk_key_destroy(everywhere));
	OK(mlxk_key_destroy(on_second));
	assert_int_equal(mlxk_sim_objects(1, "dek", NULL, 0), 0);
	OK(mlxk_device_close(first));
	OK(mlxk_device_close(second));
}

TEST(objects_keep_a_closed_device_open)
{
	int before = rig_objects("pd");
	struct mlxk_device *device;
	struct mlxk_cq *cq;
	struct mlxk_qp *qp;

	test_needs_model();
	OK(mlxk_device_open(rig_device_name(0), &device));
	OK(mlxk_cq_create(device, &(struct mlxk_cq_attr){ .depth = 1 }, &cq));
	OK(mlxk_device_close(device));
	assert_int_equal(mlxk_device_close(device), -EINVAL);
	OK(mlxk_qp_create(cq, &(struct mlxk_qp_attr){ .depth = 1 }, &qp));
	OK(mlxk_qp_destroy(qp));
	assert_true(rig_objects("pd") > before);
	OK(mlxk_cq_destroy(cq));
	assert_int_equal(rig_objects("pd"), before);
}

TEST(rings_are_in_the_heap_of_a_running_eal)
{
	bool has_eal = rte_lcore_count() > 0;

	assert_int_equal(has_eal && rte_mem_virt2memseg_list(rig.qp->ring), has_eal);
	rig_assert_usable();
}

static void *count_alloc(size_t bytes, void *live)
{
	size_t page = sysconf(_SC_PAGESIZE);

	++*(int *)live;
	return memset(aligned_alloc(page, RTE_ALIGN_CEIL(bytes, page)), 0, bytes);
}

static void count_free(void *memory, void *live)
{
	--*(int *)live;
	free(memory);
}

static void encrypt_on(struct mlxk_device *device, const struct mlxk_key *key, const int *live)
{
	const struct mlxk_cipher cipher = { .key = key, .block = MLXK_XTS_BLOCK_512 };
	struct mlxk_accel_done done;
	struct mlxk_region *region;
	struct mlxk_accel *accel;
	unsigned long spins = 0;
	uint8_t expected[512];
	struct mlxk_sge sge;

	OK(mlxk_accel_create(device, &(struct mlxk_accel_attr){ .depth = 1 }, &accel));
	assert_true(*live >= 2);
	OK(mlxk_region_register(device, rig.source, 512, MLXK_ACCESS_READ_WRITE, &region));
	sge = mlxk_region_sge(region, rig.source, 512);
	reference_xts(true, key_bytes, 32, cipher.tweak, 512, rig.source, expected, 512);
	OK(mlxk_accel_encrypt(accel, 0, &cipher, (struct mlxk_sgl){ &sge, 1 },
			      (struct mlxk_sgl){ &sge, 1 }));
	while (!mlxk_accel_poll(accel, &done, 1))
		rig_spin(&spins);
	OK(done.result);
	assert_memory_equal(rig.source, expected, 512);
	OK(mlxk_region_deregister(region));
	OK(mlxk_accel_destroy(accel));
}

/* The glue stands in for a program's own calls of rdma-core. */
TEST(an_adopted_context_is_left_alone)
{
	const struct mlxk_glue *verbs = rig.device->glue;
	struct mlxk_device *device, *again;
	struct mlxk_glue_context info;
	struct ibv_context *context;
	struct mlxk_key *key;
	struct ibv_pd *pd;
	int live = 0;

	verbs->context_describe(mlxk_device_context(rig.device), &info);
	OK(verbs->mlx5->open(info.device, &context));
	OK(verbs->mlx5->set_allocator(
		context, &(struct mlxk_glue_allocator){ count_alloc, count_free, &live }));
	OK(verbs->pd_alloc(context, &pd));
	assert_int_equal(mlxk_device_adopt(context, mlxk_device_pd(rig.device), &device), -EINVAL);
	assert_int_equal(mlxk_device_adopt(context, NULL, &device), -EINVAL);
	OK(mlxk_device_adopt(context, pd, &device));
	OK(mlxk_device_adopt(context, pd, &again));
	assert_ptr_equal(again, device);
	OK(mlxk_device_close(again));
	assert_ptr_equal(mlxk_device_context(device), context);
	assert_ptr_equal(mlxk_device_pd(device), pd);
	assert_string_equal(mlxk_device_name(device), mlxk_device_name(rig.device));
	verbs->context_describe(context, &info);
	assert_false(fcntl(info.async_fd, F_GETFL) & O_NONBLOCK);

	OK(mlxk_key_create(&key_attr, &key));
	encrypt_on(device, key, &live);
	assert_int_equal(mlxk_device_close(device), -EBUSY);
	OK(mlxk_key_destroy(key));
	OK(mlxk_device_close(device));
	assert_int_equal(live, 0);
	OK(verbs->pd_free(pd));
	OK(verbs->close(context));
}

TEST(read_only_memory_can_be_a_source)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *zeros = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct mlxk_sge to = rig_sge(rig.target, 64);
	struct mlxk_region *region;

	assert_int_equal(mlxk_region_register(rig.device, zeros, 0, MLXK_ACCESS_READ_ONLY, &region),
			 -EINVAL);
	assert_int_equal(
		mlxk_region_register(rig.device, zeros, page, (enum mlxk_access)2, &region),
		-EINVAL);
	OK(mlxk_region_register(rig.device, zeros, page, MLXK_ACCESS_READ_ONLY, &region));
	OK(mlxk_qp_read(rig.qp, SIGNALED(1, MLXK_FENCE_NONE), &to, 1,
			(struct mlxk_remote){ (uintptr_t)zeros, mlxk_region_remote_key(region) }));
	OK(rig_finish(1));
	assert_memory_equal(rig.target, zeros, to.length);
	OK(mlxk_region_deregister(region));
	OK(munmap(zeros, page));
}

TEST(attributes_of_other_releases)
{
	struct {
		struct mlxk_qp_attr known;
		uint32_t later;
	} attr = { { .depth = 1, .max_sges = 1, .signaling = (enum mlxk_signaling)99 }, 0 };
	union {
		struct mlxk_device_caps known;
		uint8_t bytes[64];
	} caps;
	struct mlxk_qp *qp;

	OK(mlxk_qp_create_sized(rig.cq, &attr.known, offsetof(struct mlxk_qp_attr, signaling),
				&qp));
	OK(mlxk_qp_destroy(qp));
	attr.known.signaling = MLXK_SIGNALING_ALL;
	OK(mlxk_qp_create_sized(rig.cq, &attr.known, sizeof(attr), &qp));
	OK(mlxk_qp_destroy(qp));
	attr.later = 1;
	assert_int_equal(mlxk_qp_create_sized(rig.cq, &attr.known, sizeof(attr), &qp), -ENOTSUP);

	memset(&caps, 0xff, sizeof(caps));
	mlxk_device_get_caps_sized(rig.device, &caps.known, sizeof(uint32_t));
	assert_int_equal(caps.known.max_cq_depth, rig.caps.max_cq_depth);
	assert_int_equal(caps.known.max_sges, UINT32_MAX);
	mlxk_device_get_caps_sized(rig.device, &caps.known, sizeof(caps));
	assert_int_equal(caps.known.max_sges, rig.caps.max_sges);
	assert_int_equal(caps.bytes[sizeof(caps) - 1], 0);
}

TEST(destroying_null_does_nothing)
{
	OK(mlxk_accel_destroy(NULL));
	OK(mlxk_channel_destroy(NULL));
	OK(mlxk_cq_destroy(NULL));
	OK(mlxk_device_close(NULL));
	OK(mlxk_key_destroy(NULL));
	OK(mlxk_psv_destroy(NULL));
	OK(mlxk_qp_destroy(NULL));
	OK(mlxk_region_deregister(NULL));
}

TEST(the_provider_flag_is_kept)
{
	assert_false(mlxk_umr_has_provider());
	mlxk_umr_set_provider(true);
	assert_true(mlxk_umr_has_provider());
	mlxk_umr_set_provider(false);
	assert_false(mlxk_umr_has_provider());
}

MLXK_TEST_SUITE(offload_device_autotest, cmocka_unit_test(either_name_opens_the_same_device),
		cmocka_unit_test(an_absent_device_is_explained),
		cmocka_unit_test(the_allow_list_is_replaced_and_cleared),
		cmocka_unit_test(a_dek_is_on_every_allowed_device),
		cmocka_unit_test(objects_keep_a_closed_device_open),
		RIG_TEST(rings_are_in_the_heap_of_a_running_eal),
		RIG_TEST(an_adopted_context_is_left_alone),
		RIG_TEST(read_only_memory_can_be_a_source), RIG_TEST(attributes_of_other_releases),
		cmocka_unit_test(destroying_null_does_nothing),
		cmocka_unit_test(the_provider_flag_is_kept))
