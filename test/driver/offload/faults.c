/* SPDX-License-Identifier: BSD-3-Clause */
/* Fails each call into rdma-core in turn, through a glue table of the test's own. */

#include <pthread.h>
#include <signal.h>

#include "common/devx/crypto.h"
#include "test/driver/offload/rig.h"

static const struct mlxk_glue *real;
static struct mlxk_glue faulty;
static struct mlxk_glue_mlx5 faulty_mlx5;
static unsigned int countdown;
static const void *last_command;
static size_t last_command_bytes;
static const uint8_t secret[32] = "nobody may ever read this, ever";

static bool fails(void)
{
	return countdown && --countdown == 0;
}

static int devx_create(struct ibv_context *context, const void *in, size_t in_bytes, void *out,
		       size_t out_bytes, struct mlx5dv_devx_obj **object)
{
	last_command = in;
	last_command_bytes = in_bytes;
	return fails() ? -EIO :
			 real->mlx5->devx_create(context, in, in_bytes, out, out_bytes, object);
}

/* A new DEK is queried while the command that carried it is still on the stack. */
static int devx_query(struct mlx5dv_devx_obj *object, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes)
{
	assert_null(memmem(last_command, last_command_bytes, secret, 8));
	return fails() ? -EIO : real->mlx5->devx_query(object, in, in_bytes, out, out_bytes);
}

static int devx_qp_modify(struct ibv_qp *qp, const void *in, size_t in_bytes, void *out,
			  size_t out_bytes)
{
	return fails() ? -EIO : real->mlx5->devx_qp_modify(qp, in, in_bytes, out, out_bytes);
}

static int cq_create(struct ibv_context *context, const struct mlxk_glue_cq_attr *attr,
		     struct ibv_cq **cq)
{
	return fails() ? -EIO : real->mlx5->cq_create(context, attr, cq);
}

static int cq_export(struct ibv_cq *cq, struct mlxk_glue_cq_ring *ring)
{
	return fails() ? -EIO : real->cq_export(cq, ring);
}

static int qp_create(struct ibv_pd *pd, const struct mlxk_glue_qp_attr *attr, struct ibv_qp **qp)
{
	return fails() ? -EIO : real->mlx5->qp_create(pd, attr, qp);
}

static int qp_export(struct ibv_qp *qp, struct mlxk_glue_qp_ring *ring)
{
	return fails() ? -EIO : real->mlx5->qp_export(qp, ring);
}

static int mr_register(struct ibv_pd *pd, void *start, size_t bytes, unsigned int access,
		       struct mlxk_glue_mr *mr)
{
	return fails() ? -EIO : real->mr_register(pd, start, bytes, access, mr);
}

static int open_faulty(void **state)
{
	rig_open(state);
	/* A test that failed leaves the device open, with this table. */
	if (rig.device->glue != &faulty)
		real = rig.device->glue;
	faulty = *real;
	faulty_mlx5 = *real->mlx5;
	faulty.mlx5 = &faulty_mlx5;
	faulty_mlx5.devx_create = devx_create;
	faulty_mlx5.devx_query = devx_query;
	faulty_mlx5.devx_qp_modify = devx_qp_modify;
	faulty_mlx5.cq_create = cq_create;
	faulty.cq_export = cq_export;
	faulty_mlx5.qp_create = qp_create;
	faulty_mlx5.qp_export = qp_export;
	faulty.mr_register = mr_register;
	rig.device->glue = &faulty;
	countdown = 0;
	return 0;
}

#define FAULT_TEST(name) cmocka_unit_test_setup_teardown(name, open_faulty, rig_close)

/* `attempt` creates something, and destroys it if that worked. Returns how many calls it takes. */
static unsigned int sweep(int (*attempt)(void))
{
	unsigned int holds = rig.device->offload.objects, nth = 0;
	int objects = rig_objects(NULL), err;

	do {
		test_log_begin();
		countdown = ++nth;
		err = attempt();
		if (err) {
			assert_int_equal(err, -EIO);
			test_assert_logged(strerror(EIO));
		}
		assert_null(strstr(test_log_end(), "nobody"));
		assert_int_equal(rig_objects(NULL), objects);
		assert_int_equal(rig.device->offload.objects, holds);
	} while (err);
	return nth - 1;
}

static int try_accel(void)
{
	struct mlxk_accel *accel;
	int err = mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ .depth = 1 }, &accel);

	countdown = 0;
	return err ? err : mlxk_accel_destroy(accel);
}

static int try_pool(void)
{
	int err = mlxk_mkey_pool_create(rig.device, MLXK_KIND_CRYPTO,
					&(struct mlxk_mkey_pool_attr){ .count = 5 });

	countdown = 0;
	return err ? err : mlxk_mkey_pool_destroy(rig.device, MLXK_KIND_CRYPTO);
}

static int try_dek(void)
{
	struct mlxk_key *key;
	int err = mlxk_key_create(&(struct mlxk_key_attr){ secret, sizeof(secret) }, &key);

	countdown = 0;
	return err ? err : mlxk_key_destroy(key);
}

TEST(a_failed_create_leaves_nothing)
{
	/* A CQ, a QP and its three states, a region, and eight steps of three mkeys and two PSVs.
	 */
	assert_int_equal(sweep(try_accel), 2 + 2 + 3 + 1 + 8 * 5);
	assert_int_equal(sweep(try_pool), 5);
	assert_int_equal(sweep(try_dek), 2);
}

static void ignore(int number __rte_unused)
{
}

/* Like the dynamic linker at a function's first call, a signal saves all registers on the stack. */
static int interrupted_create(struct ibv_context *context __rte_unused, const void *in __rte_unused,
			      size_t in_bytes __rte_unused, void *out __rte_unused,
			      size_t out_bytes __rte_unused,
			      struct mlx5dv_devx_obj **object __rte_unused)
{
	raise(SIGUSR1);
	return -EIO;
}

static void *load_secret(void *result)
{
	const struct mlxk_devx_dek_attr attr = { .bytes = secret, .length = sizeof(secret) };
	struct mlxk_devx_object dek;

	*(int *)result = mlxk_devx_dek_create(rig.device, &attr, &dek);
	return NULL;
}

TEST(no_register_carries_a_dek_to_the_stack)
{
	static uint8_t stack[1 << 20] __rte_aligned(65536);
	sighandler_t before = signal(SIGUSR1, ignore);
	pthread_attr_t attr;
	pthread_t thread;
	int err = 0;

	faulty_mlx5.devx_create = interrupted_create;
	test_log_begin();
	OK(pthread_attr_init(&attr));
	OK(pthread_attr_setstack(&attr, stack, sizeof(stack)));
	OK(pthread_create(&thread, &attr, load_secret, &err));
	OK(pthread_join(thread, NULL));
	pthread_attr_destroy(&attr);
	signal(SIGUSR1, before);
	test_assert_logged(strerror(EIO));
	assert_int_equal(err, -EIO);
	for (size_t at = 0; at < sizeof(secret); at += 8)
		assert_null(memmem(stack, sizeof(stack), secret + at, 8));
}

TEST(a_failed_reconnect_can_be_repeated)
{
	for (unsigned int nth = 1; nth <= 4; nth++) {
		countdown = nth;
		assert_int_equal(mlxk_qp_reconnect(rig.qp), -EIO);
		OK(mlxk_qp_reconnect(rig.qp));
		rig_assert_usable();
	}
}

static enum mlxk_result result_of(struct mlxk_accel *accel)
{
	struct mlxk_accel_done done;
	unsigned long spins = 0;

	while (!mlxk_accel_poll(accel, &done, 1))
		rig_spin(&spins);
	return done.result;
}

TEST(an_accelerator_that_cannot_recover_reports_all_and_tries_again)
{
	const struct mlxk_sge sges[] = { rig_sge(rig.target, 8),
					 rig_sge(rig.source, 8),
					 { (uintptr_t)rig.source, 8,
					   mlxk_region_local_key(rig.region) ^ 1 } };
	const struct mlxk_sgl to = { sges, 1 }, from = { sges + 1, 1 }, wrong = { sges + 2, 1 };
	struct mlxk_accel *accel;

	OK(mlxk_accel_create(rig.device, &(struct mlxk_accel_attr){ 0 }, &accel));
	for (unsigned int nth = 1; nth <= 4; nth++) {
		countdown = nth;
		OK(mlxk_accel_copy(accel, 0, to, wrong));
		OK(mlxk_accel_copy(accel, 1, to, from));
		assert_int_equal(result_of(accel), MLXK_RESULT_REMOTE_ACCESS);
		assert_int_equal(result_of(accel), MLXK_RESULT_FLUSHED);
		OK(mlxk_accel_copy(accel, 2, to, from));
		OK(result_of(accel));
	}
	OK(mlxk_accel_destroy(accel));
}

MLXK_TEST_SUITE(offload_fault_autotest, FAULT_TEST(a_failed_create_leaves_nothing),
		FAULT_TEST(no_register_carries_a_dek_to_the_stack),
		FAULT_TEST(a_failed_reconnect_can_be_repeated),
		FAULT_TEST(an_accelerator_that_cannot_recover_reports_all_and_tries_again))
