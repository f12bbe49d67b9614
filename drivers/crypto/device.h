/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A crypto device, which offers one algorithm. Control threads only, but that any thread may create
 * and free sessions.
 */
#ifndef MLXK_CRYPTO_DEVICE_H
#define MLXK_CRYPTO_DEVICE_H

#include <pthread.h>

#include <cryptodev_pmd.h>

#include "drivers/bus/adapter.h"
#include "drivers/crypto/args.h"

struct mlxk_crypto_queue;

struct mlxk_crypto_device {
	const struct mlxk_crypto_algorithm *algorithm;
	struct mlxk_device *dev;
	struct mlxk_mr_table *mr_table;
	struct mlxk_devx_object login;
	uint64_t features;
	struct rte_cryptodev_capabilities capabilities[2]; /* The second ends the list. */
	uint32_t max_segments;
	uint32_t max_bytes; /* Of one operation. */
	rte_be64_t keytag;

	pthread_mutex_t lock; /* For the list. */
	LIST_HEAD(, mlxk_crypto_key) keys;
	uint64_t era; /* No other device has had this number. Closing changes it. */
};

struct mlxk_crypto_session {
	uint64_t era; /* Its device's. In any other era, its key is gone. */
	struct mlxk_crypto_key *key;
	uint16_t iv_offset;
	union {
		struct {
			uint32_t unit; /* 0: each operation is one data unit. */
			struct mlxk_crypto_bsf bsf; /* But for the size, and the tweak. */
		} xts;
		struct {
			uint32_t dek;
			uint16_t aad_bytes;
			uint8_t tag_bytes;
			bool decrypts;
		} gcm;
	};
};

struct mlxk_crypto_algorithm {
	/* Sets features, capabilities and max_bytes, or says why the adapter will not do. */
	int (*describe)(struct mlxk_crypto_device *device);
	int (*session_configure)(struct mlxk_crypto_device *device,
				 const struct rte_crypto_sym_xform *xform,
				 struct mlxk_crypto_session *session);
	size_t queue_bytes; /* Of a structure that starts with a struct mlxk_crypto_queue. */
	/* Creates the ring, and its own part. queue_close follows a failure too. */
	int (*queue_open)(struct mlxk_crypto_queue *queue, uint32_t operations);
	/* Ends its own part, after the ring. */
	int (*queue_close)(struct mlxk_crypto_queue *queue);
	enqueue_pkt_burst_t enqueue;
	dequeue_pkt_burst_t dequeue;
};

extern const struct mlxk_crypto_algorithm mlxk_crypto_xts, mlxk_crypto_gcm;

/* Logs in if the adapter wants wrapped keys. A failure leaves nothing behind. */
int mlxk_crypto_keys_open(struct mlxk_crypto_device *device, const struct mlxk_crypto_args *args);

/* Takes every session's key out of the adapter. Such a session can still be freed. */
int mlxk_crypto_keys_clear(struct mlxk_crypto_device *device);

/* Gives the session a key, and so makes it valid. */
int mlxk_crypto_key_load(struct mlxk_crypto_device *device, const struct mlxk_devx_dek_attr *attr,
			 struct mlxk_crypto_session *session, uint32_t *dek);
void mlxk_crypto_key_unload(struct mlxk_crypto_device *device, struct mlxk_crypto_session *session);

#endif
