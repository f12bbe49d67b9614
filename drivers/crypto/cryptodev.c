/* SPDX-License-Identifier: BSD-3-Clause */
/* The crypto class: probes a cryptodev, and answers its control calls. */

#include "common/log.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/crypto/queue.h"

/* The stock driver's name, by which programs and DPDK's tests look for these adapters. */
#define DRIVER_NAME "crypto_mlx5"
#define MAX_QUEUES 64

MLXK_LOG_DEFINE("pmd.crypto.mlxk")

static struct mlxk_crypto_device *device_of(const struct rte_cryptodev *cryptodev)
{
	return cryptodev->data->dev_private;
}

static int configure(struct rte_cryptodev *cryptodev, struct rte_cryptodev_config *config)
{
	if (config->ff_disable & RTE_CRYPTODEV_FF_SYMMETRIC_CRYPTO)
		return MLXK_FAIL(-ENOTSUP, device_of(cryptodev)->dev->name,
				 "symmetric crypto is all that it does; take it out of ff_disable");
	return 0;
}

static int start(struct rte_cryptodev *cryptodev)
{
	for (uint16_t i = 0; i < cryptodev->data->nb_queue_pairs; i++) {
		const struct mlxk_crypto_queue *queue = cryptodev->data->queue_pairs[i];

		if (queue && queue->half_released)
			return MLXK_FAIL(-EIO, device_of(cryptodev)->dev->name,
					 "crypto queue %u is half released; set it up again", i);
	}
	return 0;
}

/* Operations stay in their queues, and can be dequeued after the next start. */
static void stop(struct rte_cryptodev *cryptodev __rte_unused)
{
}

static int queue_setup(struct rte_cryptodev *cryptodev, uint16_t id,
		       const struct rte_cryptodev_qp_conf *conf, int socket)
{
	return mlxk_crypto_queue_setup(device_of(cryptodev), conf->nb_descriptors, socket,
				       &cryptodev->data->queue_pairs[id]);
}

static int queue_release(struct rte_cryptodev *cryptodev, uint16_t id)
{
	return mlxk_crypto_queue_release(&cryptodev->data->queue_pairs[id]);
}

static int close_device(struct rte_cryptodev *cryptodev)
{
	for (uint16_t i = 0; i < cryptodev->data->nb_queue_pairs; i++) {
		int err = queue_release(cryptodev, i);

		if (err)
			return err;
	}
	return mlxk_crypto_keys_clear(device_of(cryptodev));
}

static void get_info(struct rte_cryptodev *cryptodev, struct rte_cryptodev_info *info)
{
	info->driver_id = cryptodev->driver_id;
	info->feature_flags = cryptodev->feature_flags;
	info->capabilities = device_of(cryptodev)->capabilities;
	info->max_nb_queue_pairs = MAX_QUEUES;
}

static void get_stats(struct rte_cryptodev *cryptodev, struct rte_cryptodev_stats *stats)
{
	struct mlxk_op_stats sum =
		mlxk_op_stats_sum(cryptodev->data->queue_pairs, cryptodev->data->nb_queue_pairs,
				  offsetof(struct mlxk_crypto_queue, stats));

	stats->enqueued_count = sum.enqueued_count;
	stats->dequeued_count = sum.dequeued_count;
	stats->dequeue_err_count = sum.dequeue_err_count;
}

static void reset_stats(struct rte_cryptodev *cryptodev)
{
	mlxk_op_stats_reset(cryptodev->data->queue_pairs, cryptodev->data->nb_queue_pairs,
			    offsetof(struct mlxk_crypto_queue, stats));
}

static unsigned int session_bytes(struct rte_cryptodev *cryptodev __rte_unused)
{
	return sizeof(struct mlxk_crypto_session);
}

static int session_configure(struct rte_cryptodev *cryptodev, struct rte_crypto_sym_xform *xform,
			     struct rte_cryptodev_sym_session *session)
{
	struct mlxk_crypto_device *device = device_of(cryptodev);

	if (xform->next)
		return MLXK_FAIL(-ENOTSUP, device->dev->name, "transforms cannot be chained");
	return device->algorithm->session_configure(device, xform,
						    CRYPTODEV_GET_SYM_SESS_PRIV(session));
}

static void session_clear(struct rte_cryptodev *cryptodev,
			  struct rte_cryptodev_sym_session *session)
{
	mlxk_crypto_key_unload(device_of(cryptodev), CRYPTODEV_GET_SYM_SESS_PRIV(session));
}

static struct rte_cryptodev_ops ops = {
	.dev_configure = configure,
	.dev_start = start,
	.dev_stop = stop,
	.dev_close = close_device,
	.dev_infos_get = get_info,
	.stats_get = get_stats,
	.stats_reset = reset_stats,
	.queue_pair_setup = queue_setup,
	.queue_pair_release = queue_release,
	.sym_session_get_size = session_bytes,
	.sym_session_configure = session_configure,
	.sym_session_clear = session_clear,
};

/* DPDK finds only the first driver of a name, so we share the stock driver's id if it has one. */
static uint8_t driver_id(void)
{
	static const struct rte_driver driver = { .name = DRIVER_NAME };
	static struct cryptodev_driver entry;
	int id = rte_cryptodev_driver_id_get(DRIVER_NAME);

	return id >= 0 ? id : rte_cryptodev_allocate_driver(&entry, &driver);
}

static int open_device(struct mlxk_crypto_device *device, const struct mlxk_crypto_args *args)
{
	int err = mlxk_crypto_args_check(device->dev->name, args);

	device->algorithm = args->algo == MLXK_CRYPTO_GCM ? &mlxk_crypto_gcm : &mlxk_crypto_xts;
	device->max_segments = args->max_segments;
	device->keytag = rte_cpu_to_be_64(args->keytag);
	device->features = RTE_CRYPTODEV_FF_SYMMETRIC_CRYPTO | RTE_CRYPTODEV_FF_HW_ACCELERATED |
			   RTE_CRYPTODEV_FF_IN_PLACE_SGL | RTE_CRYPTODEV_FF_OOP_SGL_IN_SGL_OUT |
			   RTE_CRYPTODEV_FF_OOP_SGL_IN_LB_OUT | RTE_CRYPTODEV_FF_OOP_LB_IN_SGL_OUT |
			   RTE_CRYPTODEV_FF_OOP_LB_IN_LB_OUT;
	if (!err)
		err = device->algorithm->describe(device);
	return err ? err : mlxk_crypto_keys_open(device, args);
}

static void announce_removal(void *cryptodev)
{
	rte_cryptodev_pmd_callback_process(cryptodev, RTE_CRYPTODEV_EVENT_ERROR);
}

static int probe(struct mlxk_adapter *adapter, const void *args)
{
	struct rte_cryptodev_pmd_init_params params = {
		.private_data_size = sizeof(struct mlxk_crypto_device),
		.socket_id = adapter->device->numa_node,
		.max_nb_queue_pairs = MAX_QUEUES,
	};
	struct mlxk_crypto_device *device;
	struct rte_cryptodev *cryptodev;
	int err;

	/* To fail would cost the process its Ethernet port too. */
	if (mlxk_is_secondary()) {
		MLXK_LOG(NOTICE, adapter->device->name,
			 "only the primary process has its cryptodev");
		return 0;
	}
	cryptodev = rte_cryptodev_pmd_create(adapter->dev->verbs_name, adapter->device, &params);
	if (!cryptodev)
		return MLXK_FAIL(-ENOMEM, adapter->dev->name, "DPDK has no room for a cryptodev");
	cryptodev->dev_ops = NULL; /* DPDK leaves those of the slot's last device. */
	device = device_of(cryptodev);
	device->dev = adapter->dev;
	device->mr_table = adapter->mr_table;
	err = open_device(device, args);
	if (err) {
		rte_cryptodev_pmd_destroy(cryptodev);
		return err;
	}
	cryptodev->dev_ops = &ops;
	cryptodev->driver_id = driver_id();
	cryptodev->feature_flags = device->features;
	cryptodev->enqueue_burst = device->algorithm->enqueue;
	cryptodev->dequeue_burst = device->algorithm->dequeue;
	if (((const struct mlxk_crypto_args *)args)->locks_queues) {
		cryptodev->enqueue_burst = mlxk_crypto_enqueue_locked;
		cryptodev->dequeue_burst = mlxk_crypto_dequeue_locked;
	}
	rte_cryptodev_pmd_probing_finish(cryptodev);
	mlxk_removal_listen(adapter, announce_removal, cryptodev);
	return 0;
}

static int destroy(struct mlxk_adapter *adapter, struct rte_cryptodev *cryptodev)
{
	int err;

	if (cryptodev->data->dev_started)
		rte_cryptodev_stop(cryptodev->data->dev_id);
	err = close_device(cryptodev);
	if (!err)
		err = mlxk_devx_destroy(&device_of(cryptodev)->login);
	if (err)
		return err;
	mlxk_removal_ignore(adapter, cryptodev);
	/* DPDK allocates this array, and never frees it. */
	rte_free(cryptodev->data->queue_pairs);
	cryptodev->data->queue_pairs = NULL;
	cryptodev->data->nb_queue_pairs = 0;
	/* If the slot's next device cannot be made, DPDK would close it through these. */
	cryptodev->dev_ops = NULL;
	return rte_cryptodev_pmd_destroy(cryptodev);
}

static int remove_device(struct mlxk_adapter *adapter)
{
	int err = 0;

	if (!mlxk_is_secondary())
		err = destroy(adapter, rte_cryptodev_pmd_get_named_dev(adapter->dev->verbs_name));
	if (!err)
		mlxk_class_closed(adapter, MLXK_CLASS_CRYPTO);
	return err;
}

RTE_INIT(register_crypto)
{
	static const struct mlxk_class class = {
		.id = MLXK_CLASS_CRYPTO,
		.args = mlxk_crypto_devargs,
		.args_bytes = sizeof(struct mlxk_crypto_args),
		.probe = probe,
		.remove = remove_device,
	};

	mlxk_class_register(&class);
}
