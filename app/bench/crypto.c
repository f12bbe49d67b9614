/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets up one cryptodev for each driver, alike and on one pool, and encrypts laps of buffers. */
#include "app/bench/crypto.h"

#include <mlxk/sim.h>
#include <openssl/evp.h>
#include <rte_cryptodev.h>
#include <rte_dev.h>
#include <rte_errno.h>
#include <rte_random.h>

#include "app/common/cli.h"
#include "app/common/pool.h"

#define FULL_BURST 32
#define XTS_KEY_BYTES 64
#define TWEAK_BYTES 16
#define TWEAK_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))
#define SMALL_UNIT 512

static const struct crypto_settings *settings;
static struct rte_mempool *mbuf_pool, *op_pool, *session_pool;
static struct rte_crypto_op *ops[FULL_BURST];
static struct rte_mbuf *mbufs[2 * FULL_BURST];
static uint8_t xts_key[XTS_KEY_BYTES], plain[CRYPTO_MAX_BYTES];
static uint8_t device_ids[SIDES];
static void *sessions[SIDES];
static uint64_t setup_commands[SIDES];
static uint16_t burst;
static uint32_t unit;

uint16_t measured_enq(uint8_t device, struct rte_crypto_op **given, uint16_t count);
uint16_t measured_deq(uint8_t device, struct rte_crypto_op **taken, uint16_t count);

__rte_noinline uint16_t measured_enq(uint8_t device, struct rte_crypto_op **given, uint16_t count)
{
	return rte_cryptodev_enqueue_burst(device, 0, given, count);
}

__rte_noinline uint16_t measured_deq(uint8_t device, struct rte_crypto_op **taken, uint16_t count)
{
	return rte_cryptodev_dequeue_burst(device, 0, taken, count);
}

static int find_device(enum side side)
{
	for (uint8_t id = 0; id < rte_cryptodev_count(); id++) {
		struct rte_cryptodev_info info;

		rte_cryptodev_info_get(id, &info);
		if (strcmp(rte_dev_name(info.device), side_addresses[side]) == 0) {
			device_ids[side] = id;
			return bench_check_driver(side, info.driver_name);
		}
	}
	return cli_fail(
		-ENODEV,
		"%s: no cryptodev; the stock one needs librte-crypto-mlx5 and a model with xts=le",
		side_names[side]);
}

static int start_device(enum side side)
{
	struct rte_cryptodev_config config = { .nb_queue_pairs = 1 };
	const struct rte_cryptodev_qp_conf queue = { .nb_descriptors = LAP };
	struct rte_crypto_sym_xform xform = {
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .op = RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			    .algo = RTE_CRYPTO_CIPHER_AES_XTS,
			    .key = { xts_key, XTS_KEY_BYTES },
			    .iv = { TWEAK_OFFSET, TWEAK_BYTES },
			    .dataunit_len = unit },
	};
	uint8_t id = device_ids[side];
	uint64_t before = 0;
	int err = rte_cryptodev_configure(id, &config);

	mlxk_sim_counter(side, "commands", &before);
	if (!err)
		err = rte_cryptodev_queue_pair_setup(id, 0, &queue, 0);
	mlxk_sim_counter(side, "commands", &setup_commands[side]);
	setup_commands[side] -= before;
	if (!err)
		err = rte_cryptodev_start(id);
	if (!err)
		sessions[side] = rte_cryptodev_sym_session_create(id, &xform, session_pool);
	return sessions[side] ?
		       0 :
		       cli_fail(-EIO, "%s: the cryptodev does not start", side_names[side]);
}

static int create_pools(void)
{
	unsigned int session_bytes = 0;
	int err =
		pool_create(RTE_DIM(mbufs), 0, RTE_PKTMBUF_HEADROOM + CRYPTO_MAX_BYTES, &mbuf_pool);

	if (err)
		return err;
	for (enum side side = 0; side < SIDES; side++)
		session_bytes =
			RTE_MAX(session_bytes,
				rte_cryptodev_sym_get_private_session_size(device_ids[side]));
	session_pool = rte_cryptodev_sym_session_pool_create("sessions", SIDES, session_bytes, 0, 0,
							     SOCKET_ID_ANY);
	op_pool = rte_crypto_op_pool_create("operations", RTE_CRYPTO_OP_TYPE_SYMMETRIC, FULL_BURST,
					    0, TWEAK_BYTES, SOCKET_ID_ANY);
	if (!session_pool || !op_pool || rte_pktmbuf_alloc_bulk(mbuf_pool, mbufs, RTE_DIM(mbufs)) ||
	    !rte_crypto_op_bulk_alloc(op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC, ops, FULL_BURST))
		return cli_fail(-ENOMEM, "no memory for the operations");
	for (unsigned int i = 0; i < RTE_DIM(mbufs); i++)
		rte_pktmbuf_append(mbufs[i], CRYPTO_MAX_BYTES);
	return 0;
}

static int open_devices(const void *given)
{
	int err = 0;

	settings = given;
	burst = settings->burst ? settings->burst : FULL_BURST;
	unit = settings->mixed_lengths ? SMALL_UNIT : CRYPTO_MAX_BYTES;
	rte_srand(0);
	for (unsigned int i = 0; i < sizeof(plain); i++)
		xts_key[i % XTS_KEY_BYTES] = plain[i] = rte_rand();
	for (enum side side = 0; !err && side < SIDES; side++)
		err = find_device(side);
	if (!err)
		err = create_pools();
	for (enum side side = 0; !err && side < SIDES; side++)
		err = start_device(side);
	return err;
}

static uint32_t length_of(unsigned int number)
{
	return settings->mixed_lengths ? (number * 3 % 8 + 1) * SMALL_UNIT : CRYPTO_MAX_BYTES;
}

static void set_tweak(uint8_t *tweak, uint64_t block)
{
	const rte_le64_t halves[] = { rte_cpu_to_le_64(block), 0 };

	memcpy(tweak, halves, TWEAK_BYTES);
}

/* Operation N starts at block N. */
static int run_burst(enum side side, unsigned int first, struct stopwatch watches[PHASES])
{
	struct rte_crypto_op *taken[FULL_BURST];
	uint16_t accepted, returned;

	for (unsigned int i = 0; i < burst; i++) {
		rte_crypto_op_attach_sym_session(ops[i], sessions[side]);
		ops[i]->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;
		ops[i]->sym->m_src = mbufs[i];
		ops[i]->sym->m_dst = settings->out_of_place ? mbufs[FULL_BURST + i] : NULL;
		ops[i]->sym->cipher.data.length = length_of(first + i);
		set_tweak(rte_crypto_op_ctod_offset(ops[i], uint8_t *, TWEAK_OFFSET), first + i);
	}
	stopwatch_start(&watches[0]);
	accepted = measured_enq(device_ids[side], ops, burst);
	stopwatch_stop(&watches[0]);
	mlxk_sim_step();
	stopwatch_start(&watches[1]);
	returned = measured_deq(device_ids[side], taken, burst);
	stopwatch_stop(&watches[1]);
	if (accepted != burst || returned != burst)
		return cli_fail(-EIO, "%s: of %u operations, %u went in and %u came back",
				side_names[side], burst, accepted, returned);
	for (unsigned int i = 0; i < burst; i++)
		if (taken[i] != ops[i] || ops[i]->status != RTE_CRYPTO_OP_STATUS_SUCCESS)
			return cli_fail(-EIO, "%s: operation %u failed", side_names[side],
					first + i);
	return 0;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES])
{
	int err = 0;

	for (unsigned int first = 0; !err && first < CRYPTO_LAP; first += burst)
		err = run_burst(side, first, watches);
	return err;
}

static bool equals_openssl(const struct rte_crypto_sym_op *sym, unsigned int number)
{
	const uint8_t *got = rte_pktmbuf_mtod(sym->m_dst ? sym->m_dst : sym->m_src, uint8_t *);
	uint8_t tweak[TWEAK_BYTES], expected[CRYPTO_MAX_BYTES];
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	bool equal = cipher;
	int bytes;

	for (uint32_t at = 0; equal && at < length_of(number); at += unit) {
		set_tweak(tweak, number + at / unit);
		equal = EVP_EncryptInit_ex(cipher, EVP_aes_256_xts(), NULL, xts_key, tweak) &&
			EVP_EncryptUpdate(cipher, expected, &bytes, plain + at, (int)unit) &&
			memcmp(got + at, expected, unit) == 0;
	}
	EVP_CIPHER_CTX_free(cipher);
	return equal;
}

static int verify(enum side side)
{
	struct stopwatch unused[PHASES] = { 0 };
	int err = 0;

	for (unsigned int first = 0; !err && first < CRYPTO_LAP; first += burst) {
		for (unsigned int i = 0; i < burst; i++)
			memcpy(rte_pktmbuf_mtod(mbufs[i], void *), plain, sizeof(plain));
		err = run_burst(side, first, unused);
		for (unsigned int i = 0; !err && i < burst; i++)
			if (!equals_openssl(ops[i]->sym, first + i))
				err = cli_fail(-EIO, "%s: operation %u differs from OpenSSL's",
					       side_names[side], first + i);
	}
	return err;
}

static json_t *describe(enum side side)
{
	struct rte_cryptodev_info info;

	rte_cryptodev_info_get(device_ids[side], &info);
	return json_pack("{ss sI}", "driver", info.driver_name, "setup_commands",
			 (json_int_t)setup_commands[side]);
}

static void close_devices(void)
{
	for (enum side side = 0; side < SIDES; side++) {
		if (!sessions[side])
			continue;
		rte_cryptodev_sym_session_free(device_ids[side], sessions[side]);
		rte_cryptodev_stop(device_ids[side]);
	}
	rte_mempool_free(session_pool);
	rte_mempool_free(op_pool);
	rte_mempool_free(mbuf_pool);
}

const struct workload crypto_workload = {
	.unit = "op",
	.lap_length = CRYPTO_LAP,
	.phases = { "enq", "deq" },
	.open = open_devices,
	.lap = run_lap,
	.verify = verify,
	.describe = describe,
	.close = close_devices,
};
