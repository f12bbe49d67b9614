/* SPDX-License-Identifier: BSD-3-Clause */
/* Brings a cryptodev up and down for tests, and makes its sessions. */

#include "test/driver/crypto/rig.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cryptodev_pmd.h>
#include <openssl/evp.h>
#include <rte_dev.h>

#define MBUFS 8191
#define OPERATIONS 1024
#define SESSIONS 64
#define WRAP_BYTES 8
#define KEYTAG_BYTES 8
#define CREDENTIAL_BYTES 40

/* RFC 3394, under the adapter's KEK of zeros. */
static int wrap(const uint8_t *plain, int bytes, uint8_t *wrapped)
{
	static const uint8_t kek[16];
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();

	assert_true(EVP_EncryptInit_ex(cipher, EVP_aes_128_wrap(), NULL, kek, NULL));
	assert_true(EVP_EncryptUpdate(cipher, wrapped, &bytes, plain, bytes));
	EVP_CIPHER_CTX_free(cipher);
	return bytes;
}

const char *test_crypto_credential_file(bool right)
{
	static char path[64];
	static int fd = -1;
	uint8_t plain[CREDENTIAL_BYTES] = { !right }, wrapped[CREDENTIAL_BYTES + WRAP_BYTES];

	close(fd);
	fd = memfd_create("credential", 0);
	assert_true(fd >= 0);
	for (int i = 0, bytes = wrap(plain, sizeof(plain), wrapped); i < bytes; i++)
		dprintf(fd, i % 8 == 7 ? "%02X\n" : "%02x", wrapped[i]);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

void test_crypto_attach(struct test_crypto *rig)
{
	static unsigned int serial;
	char name[RTE_MEMPOOL_NAMESIZE];

	test_park();
	*rig = (struct test_crypto){ .seed = ++serial };
	assert_int_equal(rte_cryptodev_devices_get("mlxk_pci", &rig->id, 1), 1);
	rte_cryptodev_info_get(rig->id, &rig->info);
	assert_string_equal(rte_dev_name(rig->info.device), test_device_address(0));
	rig->mbufs = test_pool_create(MBUFS, RTE_MBUF_DEFAULT_BUF_SIZE);
	rig->other_mbufs = test_pool_create(MBUFS, RTE_MBUF_DEFAULT_BUF_SIZE);
	snprintf(name, sizeof(name), "ops_%u", serial);
	rig->ops = rte_crypto_op_pool_create(name, RTE_CRYPTO_OP_TYPE_SYMMETRIC, OPERATIONS, 0, 16,
					     SOCKET_ID_ANY);
	snprintf(name, sizeof(name), "sessions_%u", serial);
	rig->sessions = rte_cryptodev_sym_session_pool_create(
		name, SESSIONS, rte_cryptodev_sym_get_private_session_size(rig->id), 0, 0,
		SOCKET_ID_ANY);
	assert_true(rig->ops && rig->sessions);
}

void test_crypto_probe(struct test_crypto *rig, const char *args)
{
	char all[256];

	snprintf(all, sizeof(all), "class=crypto,wcs_file=%s%s%s",
		 test_crypto_credential_file(true), args ? "," : "", args ? args : "");
	test_log_begin(); /* An adapter with plain keys says that it ignores the file. */
	if (test_device_probe(0, all))
		fail_msg("it does not probe:\n%s", test_log_end());
	test_log_end();
	test_crypto_attach(rig);
}

void test_crypto_start(struct test_crypto *rig, uint16_t queues, uint32_t descriptors)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY,
					       .nb_queue_pairs = queues };
	const struct rte_cryptodev_qp_conf queue = { .nb_descriptors = descriptors,
						     .mp_session = rig->sessions };

	assert_int_equal(rte_cryptodev_configure(rig->id, &config), 0);
	for (uint16_t i = 0; i < queues; i++)
		assert_int_equal(rte_cryptodev_queue_pair_setup(rig->id, i, &queue, SOCKET_ID_ANY),
				 0);
	assert_int_equal(rte_cryptodev_start(rig->id), 0);
}

void test_crypto_open(struct test_crypto *rig, const char *args, uint32_t descriptors)
{
	test_crypto_probe(rig, args);
	test_crypto_start(rig, 1, descriptors);
}

void test_crypto_close(struct test_crypto *rig)
{
	test_device_remove(0);
	assert_int_equal(test_crypto_objects(NULL), 0);
	assert_int_equal(rte_cryptodev_count(), 0);
	test_pool_free(rig->mbufs);
	test_pool_free(rig->other_mbufs);
	test_pool_free(rig->ops);
	rte_mempool_free(rig->sessions);
}

static void free_callbacks(struct rte_cryptodev_cb_rcu **list, uint16_t queues)
{
	while (queues--)
		rte_free((*list)[queues].qsbr);
	rte_free(*list);
	*list = NULL;
}

void test_crypto_free_callbacks(const struct test_crypto *rig)
{
	struct rte_cryptodev *cryptodev = rte_cryptodev_pmd_get_dev(rig->id);

	free_callbacks(&cryptodev->enq_cbs, cryptodev->data->nb_queue_pairs);
	free_callbacks(&cryptodev->deq_cbs, cryptodev->data->nb_queue_pairs);
}

struct rte_crypto_sym_xform test_crypto_xform(const struct test_crypto *rig,
					      const struct test_crypto_session *session)
{
	static uint8_t wrapped[TEST_CRYPTO_MAX_KEY_BYTES + KEYTAG_BYTES + WRAP_BYTES];
	uint8_t tagged[TEST_CRYPTO_MAX_KEY_BYTES + KEYTAG_BYTES] = { 0 };
	uint16_t aes_bytes = session->long_key ? 32 : 16;
	struct rte_crypto_sym_xform xform = { .type = RTE_CRYPTO_SYM_XFORM_AEAD };

	if (session->gcm) {
		xform.aead = (struct rte_crypto_aead_xform){
			.op = session->decrypts ? RTE_CRYPTO_AEAD_OP_DECRYPT :
						  RTE_CRYPTO_AEAD_OP_ENCRYPT,
			.algo = RTE_CRYPTO_AEAD_AES_GCM,
			.key = { session->key, aes_bytes },
			.iv = { TEST_CRYPTO_IV_OFFSET, 12 },
			.digest_length = session->short_tag ? 12 : 16,
			.aad_length = session->aad_bytes,
		};
		return xform;
	}
	xform.type = RTE_CRYPTO_SYM_XFORM_CIPHER;
	xform.cipher = (struct rte_crypto_cipher_xform){
		.op = session->decrypts ? RTE_CRYPTO_CIPHER_OP_DECRYPT :
					  RTE_CRYPTO_CIPHER_OP_ENCRYPT,
		.algo = RTE_CRYPTO_CIPHER_AES_XTS,
		.key = { session->key, 2 * aes_bytes },
		.iv = { TEST_CRYPTO_IV_OFFSET, 16 },
		.dataunit_len = session->unit,
	};
	if (rig->info.feature_flags & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY) {
		memcpy(tagged, session->key, xform.cipher.key.length);
		xform.cipher.key.data = wrapped;
		xform.cipher.key.length = wrap(tagged, 2 * aes_bytes + KEYTAG_BYTES, wrapped);
	}
	return xform;
}

void test_crypto_session_create(struct test_crypto *rig, struct test_crypto_session *session)
{
	struct rte_crypto_sym_xform xform;

	test_random_fill(&rig->seed, session->key, sizeof(session->key));
	xform = test_crypto_xform(rig, session);
	session->handle = rte_cryptodev_sym_session_create(rig->id, &xform, rig->sessions);
	assert_non_null(session->handle);
}

void test_crypto_session_free(const struct test_crypto *rig,
			      const struct test_crypto_session *session)
{
	assert_int_equal(rte_cryptodev_sym_session_free(rig->id, session->handle), 0);
}

uint64_t test_crypto_commands(void)
{
	uint64_t commands = 0;

	assert_int_equal(mlxk_sim_counter(0, "commands", &commands), 0);
	return commands;
}

int test_crypto_objects(const char *type)
{
	return test_objects(type);
}
