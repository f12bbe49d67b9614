/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A cryptodev on the stepped software adapter, and jobs: operations that know from OpenSSL what
 * must come of them. Every call fails the test if it cannot.
 */
#ifndef MLXK_TEST_DRIVER_CRYPTO_RIG_H
#define MLXK_TEST_DRIVER_CRYPTO_RIG_H

#include <rte_cryptodev.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define TEST_CRYPTO_MAX_KEY_BYTES 64
#define TEST_CRYPTO_IV_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))
#define TEST_CRYPTO_GCM "algo=1"

struct test_crypto {
	uint8_t id;
	uint16_t queue; /* The one that jobs use. */
	struct rte_cryptodev_info info;
	struct rte_mempool *mbufs, *other_mbufs, *ops, *sessions;
	uint64_t seed;
};

/* Zeroed, it encrypts with AES-128-XTS, and each operation is one data unit. */
struct test_crypto_session {
	bool gcm;
	bool decrypts;
	bool long_key;
	bool short_tag;
	uint16_t aad_bytes;
	uint32_t unit;
	/* Set by test_crypto_session_create(). */
	uint8_t key[TEST_CRYPTO_MAX_KEY_BYTES];
	void *handle;
};

struct test_crypto_job {
	const struct test_crypto_session *session;
	uint32_t offset;
	uint32_t bytes;
	unsigned int source_mbufs; /* 0 counts as 1. */
	unsigned int target_mbufs; /* 0: in place. */
	bool joined; /* AAD and tag lie round the text, in the only source mbuf. */
	enum rte_crypto_op_status status; /* Unless it is SUCCESS, no byte may change. */
	/* Set by test_crypto_job_build(). A test may then spoil the operation. */
	struct rte_crypto_op *op;
	struct rte_mbuf *source, *target;
	uint8_t *before, *after; /* The source; and the target, or the source if there is none. */
	uint8_t *aad;
	uint8_t tag[16], right_tag[16];
};

/* Probes device 0 with those arguments, which may be NULL, after class=crypto. */
void test_crypto_probe(struct test_crypto *rig, const char *args);
/* Takes the cryptodev that device 0 has. */
void test_crypto_attach(struct test_crypto *rig);
void test_crypto_start(struct test_crypto *rig, uint16_t queues, uint32_t descriptors);
void test_crypto_open(struct test_crypto *rig, const char *args, uint32_t descriptors);
/* Removes the device, and asserts that every mbuf is back and nothing is left on the adapter. */
void test_crypto_close(struct test_crypto *rig);

/* For a count of blocks: cryptodev frees its lists of callbacks only at the next configure. */
void test_crypto_free_callbacks(const struct test_crypto *rig);

/* The path of a file with the credential that the adapter was commissioned with, or a wrong one. */
const char *test_crypto_credential_file(bool right);

/* The transform points into `session`. On an adapter that wants it, its key is wrapped. */
struct rte_crypto_sym_xform test_crypto_xform(const struct test_crypto *rig,
					      const struct test_crypto_session *session);
void test_crypto_session_create(struct test_crypto *rig, struct test_crypto_session *session);
void test_crypto_session_free(const struct test_crypto *rig,
			      const struct test_crypto_session *session);

void test_crypto_job_build(struct test_crypto *rig, struct test_crypto_job *job);
/* Asserts its status and every byte, and frees it. */
void test_crypto_job_check(struct test_crypto_job *job);
void test_crypto_job_free(struct test_crypto_job *job);
/* Moves built jobs through the queue in bursts of random sizes, and asserts their order. */
void test_crypto_pass(struct test_crypto *rig, struct test_crypto_job *jobs, unsigned int count);
/* Builds, passes and checks. */
void test_crypto_run(struct test_crypto *rig, struct test_crypto_job *jobs, unsigned int count);

uint64_t test_crypto_commands(void);
int test_crypto_objects(const char *type);

#endif
