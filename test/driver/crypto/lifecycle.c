/* SPDX-License-Identifier: BSD-3-Clause */
/* Probing, queues and closing, alone and beside Ethernet. */

#include <stdio.h>

#include <rte_malloc.h>

#include "test/driver/crypto/rig.h"

static struct test_crypto rig;
static struct test_crypto_session session;

static void encrypt_one(void)
{
	test_crypto_run(&rig, &(struct test_crypto_job){ &session, .bytes = 512 }, 1);
}

static void assert_probe_fails(const char *args, const char *why)
{
	test_log_begin();
	assert_int_not_equal(test_device_probe(0, args), 0);
	test_assert_logged(why);
	assert_int_equal(rte_cryptodev_count(), 0);
	assert_int_equal(test_crypto_objects(NULL), 0);
}

TEST(each_class_takes_its_own_arguments)
{
	test_needs_model();
	assert_int_equal(test_device_probe(0, NULL), 0);
	assert_int_equal(rte_cryptodev_count(), 0);
	assert_int_equal(test_device_probe(0, "class=eth:crypto,mprq_en=1,keytag=0"), 0);
	assert_int_equal(rte_cryptodev_count(), 1);
	assert_int_equal(
		rte_cryptodev_device_count_by_driver(rte_cryptodev_driver_id_get("crypto_mlx5")),
		1);
	assert_probe_fails("class=eth:crypto,mprq_enn=1", "unknown device argument mprq_enn");
	assert_probe_fails("keytag=0", "unknown device argument keytag");
	assert_probe_fails("class=crypto,algo=2", "algo=2");
	assert_probe_fails("class=eth:crypto,algo=1", "has no AES-GCM");
	assert_probe_fails("class=crypto,algo=1,keytag=5", "AES-GCM keys have no tag");
	assert_probe_fails("class=crypto,max_segs_num=0", "max_segs_num=0");
	assert_probe_fails("class=crypto,max_segs_num=49", "takes up to 48");
	assert_probe_fails("class=crypto,crypto_mode=fast", "crypto_mode=fast");
}

TEST(every_queue_pair_that_it_advertises_works)
{
	const struct rte_cryptodev_qp_conf empty = { 0 };

	test_crypto_probe(&rig, NULL);
	test_crypto_start(&rig, rig.info.max_nb_queue_pairs, 64);
	assert_int_equal(test_crypto_objects("qp"), rig.info.max_nb_queue_pairs);
	test_crypto_session_create(&rig, &session);
	rig.queue = rig.info.max_nb_queue_pairs - 1;
	encrypt_one();
	rte_cryptodev_stop(rig.id);
	test_log_begin();
	assert_int_equal(rte_cryptodev_queue_pair_setup(rig.id, 0, &empty, 0), -EINVAL);
	test_assert_logged("descriptors, not 0");
	test_crypto_start(&rig, 1, 64);
	assert_int_equal(test_crypto_objects("qp"), 1);
	test_crypto_close(&rig);
}

TEST(a_queue_takes_as_many_as_it_has_descriptors_and_keeps_them_over_a_stop)
{
	static struct test_crypto_job jobs[513];
	struct rte_crypto_op *ops[RTE_DIM(jobs)];
	unsigned int back = 0;

	test_crypto_open(&rig, NULL, 512);
	test_crypto_session_create(&rig, &session);
	for (unsigned int i = 0; i < RTE_DIM(jobs); i++) {
		jobs[i] = (struct test_crypto_job){ &session, .bytes = 512 };
		test_crypto_job_build(&rig, &jobs[i]);
		ops[i] = jobs[i].op;
	}
	assert_int_equal(rte_cryptodev_enqueue_burst(rig.id, 0, ops, RTE_DIM(ops)), 512);
	assert_int_equal(rte_cryptodev_dequeue_burst(rig.id, 0, ops, RTE_DIM(ops)), 0);
	rte_cryptodev_stop(rig.id);
	assert_int_equal(rte_cryptodev_start(rig.id), 0);
	for (unsigned int round = 0; round < 10; round++) {
		test_step();
		back += rte_cryptodev_dequeue_burst(rig.id, 0, ops, RTE_DIM(ops));
	}
	assert_int_equal(back, 512);
	test_crypto_pass(&rig, &jobs[512], 1);
	for (unsigned int i = 0; i < RTE_DIM(jobs); i++)
		test_crypto_job_check(&jobs[i]);
	test_crypto_close(&rig);
}

TEST(closing_drops_operations_and_deks)
{
	struct test_crypto_job job = { &session, .bytes = 512,
				       .status = RTE_CRYPTO_OP_STATUS_INVALID_SESSION };

	test_crypto_open(&rig, NULL, 16);
	test_crypto_session_create(&rig, &session);
	test_crypto_job_build(&rig, &job);
	assert_int_equal(rte_cryptodev_enqueue_burst(rig.id, 0, &job.op, 1), 1);
	rte_cryptodev_stop(rig.id);
	assert_int_equal(rte_cryptodev_close(rig.id), 0);
	assert_int_equal(test_crypto_objects("dek") + test_crypto_objects("qp") +
				 test_crypto_objects("cq"),
			 0);
	test_step();
	test_crypto_start(&rig, 1, 16);
	test_crypto_pass(&rig, &job, 1);
	test_crypto_job_check(&job);
	test_crypto_session_free(&rig, &session);
	test_crypto_close(&rig);
}

static void forward_one(const struct test_port *port)
{
	static struct test_frame frame;
	struct rte_mbuf *packet;

	test_frame_build(&(struct test_spec){ .length = 100 }, &frame);
	packet = test_receive_one(port, 0, &frame);
	test_send(port, 0, &packet, 1);
	test_assert_sent(port, frame.bytes, frame.length);
}

static void close_ethernet(const struct test_port *port)
{
	assert_int_equal(mlxk_sim_resume(), 0);
	assert_int_equal(rte_eth_dev_stop(port->id), 0);
	assert_int_equal(rte_eth_dev_close(port->id), 0);
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(test_crypto_objects("rq") + test_crypto_objects("sq") +
				 test_crypto_objects("tir"),
			 0);
}

static void close_crypto(void)
{
	test_crypto_session_free(&rig, &session);
	rte_cryptodev_stop(rig.id);
	assert_int_equal(rte_cryptodev_close(rig.id), 0);
	assert_int_equal(test_crypto_objects("dek") + test_crypto_objects("qp"), 0);
}

TEST(ethernet_and_crypto_share_a_device_and_either_closes_first)
{
	for (unsigned int ethernet_first = 0; ethernet_first < 2; ethernet_first++) {
		struct test_port port;

		test_port_open(&port, &(struct test_setup){ .args = "class=eth:crypto" });
		test_crypto_attach(&rig);
		test_crypto_start(&rig, 1, 64);
		test_crypto_session_create(&rig, &session);
		assert_int_equal(test_crypto_objects("pd"), 1);
		for (unsigned int i = 0; i < 10; i++) {
			forward_one(&port);
			encrypt_one();
		}
		if (ethernet_first) {
			close_ethernet(&port);
			encrypt_one();
			close_crypto();
		} else {
			close_crypto();
			forward_one(&port);
			close_ethernet(&port);
		}
		assert_int_equal(test_crypto_objects("cq"), 0);
		test_crypto_close(&rig);
		test_pool_free(port.pool);
	}
}

static unsigned int heap_blocks(void)
{
	struct rte_malloc_socket_stats stats;

	assert_int_equal(rte_malloc_get_socket_stats(0, &stats), 0);
	return stats.alloc_count;
}

/* DPDK itself frees a device's callback lists only when it is configured again. */
TEST(queues_give_their_memory_back)
{
	unsigned int blocks = 0;

	test_crypto_probe(&rig, NULL);
	for (unsigned int round = 0; round < 3; round++) {
		test_crypto_start(&rig, 2, 16 << round);
		test_crypto_session_create(&rig, &session);
		encrypt_one();
		close_crypto();
		blocks = round ? blocks : heap_blocks();
		assert_int_equal(heap_blocks(), blocks);
	}
	test_crypto_close(&rig);
}

static const char *with_file(const char *args, const char *path)
{
	static char all[256];

	snprintf(all, sizeof(all), "%s,wcs_file=%s", args, path);
	return all;
}

TEST(a_failed_probe_leaves_no_login)
{
	test_needs_model();
	assert_probe_fails("class=crypto", "wcs_file=FILE");
	assert_probe_fails(with_file("class=crypto", "/nonexistent"), "cannot open");
	assert_probe_fails(with_file("class=crypto", "/dev/null"), "96 hexadecimal digits");
	assert_probe_fails(with_file("class=crypto", test_crypto_credential_file(false)),
			   "login failed");
	assert_probe_fails(
		with_file("class=crypto,credential_id=3", test_crypto_credential_file(true)),
		"login failed");
	assert_probe_fails(
		with_file("class=crypto,max_segs_num=99", test_crypto_credential_file(true)),
		"max_segs_num=99");
	/* This class is probed after the login, and the adapter lacks it. */
	assert_probe_fails(with_file("class=crypto:compress", test_crypto_credential_file(true)),
			   "compress");
	test_crypto_open(&rig, NULL, 16);
	assert_int_equal(test_crypto_objects("login"), 1);
	test_crypto_session_create(&rig, &session);
	encrypt_one();
	test_crypto_close(&rig);
}

TEST(an_adapter_without_crypto_is_refused_and_still_does_ethernet)
{
	test_needs_model();
	assert_probe_fails("class=eth:crypto", "has no AES-XTS");
	assert_int_equal(test_device_probe(0, "class=eth"), 0);
}

TEST(firmware_without_indirect_umrs_is_refused_with_that_reason)
{
	test_needs_model();
	assert_probe_fails("class=crypto", "lets no UMR set up an indirect mkey");
}

MLXK_TEST_SUITE(no_umr_autotest,
		cmocka_unit_test(firmware_without_indirect_umrs_is_refused_with_that_reason))
MLXK_TEST_SUITE(
	crypto_lifecycle_autotest, cmocka_unit_test(each_class_takes_its_own_arguments),
	cmocka_unit_test(every_queue_pair_that_it_advertises_works),
	cmocka_unit_test(a_queue_takes_as_many_as_it_has_descriptors_and_keeps_them_over_a_stop),
	cmocka_unit_test(closing_drops_operations_and_deks),
	cmocka_unit_test(ethernet_and_crypto_share_a_device_and_either_closes_first),
	cmocka_unit_test(queues_give_their_memory_back))
MLXK_TEST_SUITE(crypto_login_autotest, cmocka_unit_test(a_failed_probe_leaves_no_login))
MLXK_TEST_SUITE(no_crypto_autotest,
		cmocka_unit_test(an_adapter_without_crypto_is_refused_and_still_does_ethernet))
