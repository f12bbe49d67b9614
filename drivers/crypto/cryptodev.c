/* SPDX-License-Identifier: BSD-3-Clause */
/* Probes a cryptodev, and answers its control calls. */

#define MLXK_DEVARGS_STRUCT struct mlxk_crypto_args

#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/crypto/crypto.h"

#define MLXK_PMD_DEV struct rte_cryptodev
#define MLXK_PMD_STATS struct rte_cryptodev_stats
#include "drivers/common/pmd.h"

/* The stock driver's name, by which programs and DPDK's tests look for these adapters. */
#define DRIVER_NAME "crypto_mlx5"
#define MAX_QUEUES 64
#define MAX_OPERATIONS (1u << 20)
#define OBJECT_ID_MAX 0xffffff

MLXK_LOG_DEFINE("pmd.crypto.mlxk")

enum {
	ALGO_XTS,
	ALGO_GCM
};

static const struct mlxk_devarg devargs[] = {
	NUMBER("algo", algo, ALGO_XTS, ALGO_GCM, ALGO_XTS),
	NUMBER("max_segs_num", max_segments, 1, UINT16_MAX, 8),
	NUMBER("keytag", keytag, 0, UINT64_MAX, 0),
	TEXT("wcs_file", credential_file),
	NUMBER("credential_id", credential_id, 0, OBJECT_ID_MAX, 0),
	NUMBER("import_kek_id", kek_id, 0, OBJECT_ID_MAX, 0),
	TEXT("crypto_mode", mode),
	NUMBER("qp_lock_en", locks_queues, 0, 1, 1),
	{ 0 },
};

/* What the table cannot check. */
static int check_args(const char *subject, const struct mlxk_crypto_args *args)
{
	if (args->algo == ALGO_GCM && args->keytag)
		return MLXK_FAIL(-EINVAL, subject,
				 "AES-GCM keys have no tag; drop keytag, or algo=1");
	if (!args->mode)
		return 0;
	if (strcmp(args->mode, "full_capable") != 0 && strcmp(args->mode, "ipsec_opt") != 0)
		return MLXK_FAIL(
			-EINVAL, subject,
			"bad device argument crypto_mode=%s; give full_capable or ipsec_opt",
			args->mode);
	MLXK_LOG(NOTICE, subject, "crypto_mode=%s is ignored: every layout of buffers is taken",
		 args->mode);
	return 0;
}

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

/* To keep such a queue saves two firmware commands for each of its mkeys. */
static bool is_reusable(const struct mlxk_op_queue *queue, uint32_t size)
{
	return queue && !queue->half_released && queue->ring.mask + 1 == size &&
	       queue->ring.head == queue->ring.tail && queue->ring.state == MLXK_RING_READY;
}

static int queue_setup(struct rte_cryptodev *cryptodev, uint16_t id,
		       const struct rte_cryptodev_qp_conf *conf, int socket)
{
	uint32_t size = rte_align32pow2(conf->nb_descriptors);
	struct mlxk_op_queue *old = cryptodev->data->queue_pairs[id];

	if (!conf->nb_descriptors || conf->nb_descriptors > MAX_OPERATIONS)
		return MLXK_FAIL(-EINVAL, device_of(cryptodev)->dev->name,
				 "a crypto queue has 1 to %u descriptors, not %u", MAX_OPERATIONS,
				 conf->nb_descriptors);
	if (!is_reusable(old, size))
		return pmd_queue_setup(cryptodev, id, size, socket);
	mlxk_op_queue_reset_stats(old);
	return 0;
}

static int close_device(struct rte_cryptodev *cryptodev)
{
	for (uint16_t i = 0; i < cryptodev->data->nb_queue_pairs; i++) {
		int err = pmd_queue_release(cryptodev, i);

		if (err)
			return err;
	}
	return mlxk_crypto_deks_clear(device_of(cryptodev));
}

static void get_info(struct rte_cryptodev *cryptodev, struct rte_cryptodev_info *info)
{
	info->driver_id = cryptodev->driver_id;
	info->feature_flags = cryptodev->feature_flags;
	info->capabilities = device_of(cryptodev)->capabilities;
	info->max_nb_queue_pairs = MAX_QUEUES;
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
	mlxk_crypto_dek_unload(device_of(cryptodev), CRYPTODEV_GET_SYM_SESS_PRIV(session));
}

static struct rte_cryptodev_ops ops = {
	.dev_configure = configure,
	.dev_start = pmd_start,
	.dev_stop = pmd_stop,
	.dev_close = close_device,
	.dev_infos_get = get_info,
	.stats_get = pmd_stats_get,
	.stats_reset = pmd_stats_reset,
	.queue_pair_setup = queue_setup,
	.queue_pair_release = pmd_queue_release,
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

static int open_device(struct mlxk_crypto_device *device, const struct mlxk_adapter *adapter,
		       const struct mlxk_crypto_args *args)
{
	int err = check_args(adapter->dev->name, args);

	device->algorithm = args->algo == ALGO_GCM ? &mlxk_crypto_gcm : &mlxk_crypto_xts;
	device->base =
		(struct mlxk_op_device){ &device->algorithm->queues, adapter, args->locks_queues };
	device->dev = adapter->dev;
	device->max_segments = args->max_segments;
	device->keytag = rte_cpu_to_be_64(args->keytag);
	device->features = RTE_CRYPTODEV_FF_SYMMETRIC_CRYPTO | RTE_CRYPTODEV_FF_HW_ACCELERATED |
			   RTE_CRYPTODEV_FF_IN_PLACE_SGL | RTE_CRYPTODEV_FF_OOP_SGL_IN_SGL_OUT |
			   RTE_CRYPTODEV_FF_OOP_SGL_IN_LB_OUT | RTE_CRYPTODEV_FF_OOP_LB_IN_SGL_OUT |
			   RTE_CRYPTODEV_FF_OOP_LB_IN_LB_OUT;
	if (!err)
		err = device->algorithm->describe(device);
	return err ? err : mlxk_crypto_deks_open(device, args);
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
	err = open_device(device_of(cryptodev), adapter, args);
	if (err) {
		rte_cryptodev_pmd_destroy(cryptodev);
		return err;
	}
	cryptodev->dev_ops = &ops;
	cryptodev->driver_id = driver_id();
	cryptodev->feature_flags = device_of(cryptodev)->features;
	cryptodev->enqueue_burst = device_of(cryptodev)->algorithm->enqueue;
	cryptodev->dequeue_burst = device_of(cryptodev)->algorithm->dequeue;
	rte_cryptodev_pmd_probing_finish(cryptodev);
	mlxk_removal_listen(adapter, announce_removal, cryptodev);
	return 0;
}

static int destroy(struct mlxk_adapter *adapter)
{
	struct rte_cryptodev *cryptodev = rte_cryptodev_pmd_get_named_dev(adapter->dev->verbs_name);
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
	int err = mlxk_is_secondary() ? 0 : destroy(adapter);

	if (!err)
		mlxk_class_closed(adapter, MLXK_CLASS_CRYPTO);
	return err;
}

RTE_INIT(register_crypto)
{
	static const struct mlxk_class class = {
		.id = MLXK_CLASS_CRYPTO,
		.args = devargs,
		.args_bytes = sizeof(struct mlxk_crypto_args),
		.probe = probe,
		.remove = remove_device,
	};

	mlxk_class_register(&class);
}
