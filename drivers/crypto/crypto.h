/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The crypto class. A device offers one algorithm. Any thread may create and free sessions; one at
 * a time uses a queue; the rest is for control threads.
 */
#ifndef MLXK_CRYPTO_CRYPTO_H
#define MLXK_CRYPTO_CRYPTO_H

#include <pthread.h>

#include <cryptodev_pmd.h>

#include "drivers/common/burst.h"

/* Operations that the adapter holds at once. The others wait in the ring. */
#define MLXK_CRYPTO_IN_FLIGHT 128u

struct mlxk_crypto_args {
	uint64_t algo;
	uint64_t max_segments;
	uint64_t keytag;
	uint64_t credential_id;
	uint64_t kek_id;
	uint64_t locks_queues;
	const char *credential_file;
	const char *mode;
};

struct mlxk_crypto_device {
	struct mlxk_op_device base;
	const struct mlxk_crypto_algorithm *algorithm;
	struct mlxk_device *dev;
	struct mlxk_devx_object login;
	uint64_t features;
	struct rte_cryptodev_capabilities capabilities[2]; /* The second ends the list. */
	uint32_t max_segments;
	uint32_t max_bytes; /* Of one operation. */
	rte_be64_t keytag;

	pthread_mutex_t lock; /* For the list. */
	LIST_HEAD(, mlxk_crypto_dek) deks;
	uint64_t generation; /* No other device has had this number. Closing changes it. */
};

struct mlxk_crypto_session {
	uint64_t generation; /* Its device's. In any other, its DEK is gone. */
	struct mlxk_crypto_dek *dek;
	uint32_t dek_id;
	uint16_t iv_offset;
	union {
		struct {
			uint32_t max_bytes;
			uint32_t odd_bits; /* Those that a length may not have. */
			/* But for the size and tweak, and for the selector if it has no unit. */
			struct mlxk_crypto_bsf bsf;
		} xts;
		struct {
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
	struct mlxk_op_class queues;
	enqueue_pkt_burst_t enqueue;
	dequeue_pkt_burst_t dequeue;
};

extern const struct mlxk_crypto_algorithm mlxk_crypto_xts, mlxk_crypto_gcm;

/* Logs in if the adapter wants wrapped DEKs. A failure leaves nothing behind. */
int mlxk_crypto_deks_open(struct mlxk_crypto_device *device, const struct mlxk_crypto_args *args);

/* Takes every session's DEK out of the adapter. Such a session can still be freed. */
int mlxk_crypto_deks_clear(struct mlxk_crypto_device *device);

/* Gives the session a DEK, and so makes it valid. */
int mlxk_crypto_dek_load(struct mlxk_crypto_device *device, const struct mlxk_devx_dek_attr *attr,
			 struct mlxk_crypto_session *session);
void mlxk_crypto_dek_unload(struct mlxk_crypto_device *device, struct mlxk_crypto_session *session);

static inline const struct mlxk_crypto_device *
mlxk_crypto_device_of(const struct mlxk_op_queue *queue)
{
	return container_of(queue->device, const struct mlxk_crypto_device, base);
}

/* NULL unless the operation has a live session of this device. */
static __rte_always_inline const struct mlxk_crypto_session *
mlxk_crypto_session_of(const struct mlxk_op_queue *queue, const struct rte_crypto_op *op)
{
	const struct mlxk_crypto_session *session;

	if (unlikely(op->type != RTE_CRYPTO_OP_TYPE_SYMMETRIC ||
		     op->sess_type != RTE_CRYPTO_OP_WITH_SESSION || !op->sym->session))
		return NULL;
	session = CRYPTODEV_GET_SYM_SESS_PRIV(op->sym->session);
	return likely(session->generation == mlxk_crypto_device_of(queue)->generation) ? session :
											 NULL;
}

static __rte_always_inline struct rte_mbuf *
mlxk_crypto_destination(const struct rte_crypto_sym_op *sym)
{
	return sym->m_dst ? sym->m_dst : sym->m_src;
}

/* A refusal's reason is the operation's status. */
static __rte_always_inline enum rte_crypto_op_status mlxk_crypto_status(struct mlxk_outcome outcome)
{
	if (outcome.state == MLXK_OP_DONE)
		return RTE_CRYPTO_OP_STATUS_SUCCESS;
	return outcome.state == MLXK_OP_REFUSED ? outcome.reason : RTE_CRYPTO_OP_STATUS_ERROR;
}

#endif
