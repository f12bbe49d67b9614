/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs laps of requests on either library, and checks what they wrote. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include <mlxk/sim.h>
#include <openssl/evp.h>

#include "app/bench/offload/offload.h"
#include "app/common/cli.h"

/* Short, since callgrind has to follow ISA-L through every byte. */
#define ISAL_LAP (2 * OFFLOAD_BURST)

const uint8_t offload_xts_key[64] =
	"A benchmark's key for the data, and another one for the tweaks.";

static const struct offload_library *libraries[SIDES] = { &offload_ours, &offload_verbs };
static unsigned int lap_length = LAP;
static const struct offload_settings *settings;
static struct offload_buffers buffers __rte_aligned(OFFLOAD_BYTES);

int measured_post(const struct offload_library *library, uint64_t first);
unsigned int measured_poll(const struct offload_library *library, uint64_t first);

__rte_noinline int measured_post(const struct offload_library *library, uint64_t first)
{
	return library->post(first);
}

__rte_noinline unsigned int measured_poll(const struct offload_library *library, uint64_t first)
{
	return library->poll(first);
}

static void fill_data(uint8_t *data, size_t request)
{
	for (size_t i = 0; i < settings->bytes; i++)
		data[i] = (request + i) % 251;
}

static int open_both(const void *given)
{
	int err = 0;

	settings = given;
	if (settings->work >= OFFLOAD_COPY_CRC)
		libraries[OURS] = &offload_accel;
	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		fill_data(settings->work == OFFLOAD_DIF_STRIP ? buffers.to[i] : buffers.from[i], i);
		if (settings->work == OFFLOAD_DIF_STRIP)
			offload_isal_insert(buffers.from[i], buffers.to[i], settings->bytes);
	}
	for (enum side side = 0; !err && side < SIDES; side++) {
		err = libraries[side]->open(settings, &buffers);
		if (err)
			cli_fail(err, "%s: cannot set up: %s", libraries[side]->name,
				 strerror(-err));
	}
	return err;
}

static int open_beside_isal(const void *given)
{
	libraries[STOCK] = &offload_isal;
	lap_length = ISAL_LAP;
	return open_both(given);
}

static void close_both(void)
{
	for (enum side side = 0; side < SIDES; side++)
		libraries[side]->close();
}

static int run_burst(enum side side, uint64_t first, struct stopwatch watches[PHASES])
{
	unsigned int completed;
	int err;

	stopwatch_start(&watches[0]);
	err = measured_post(libraries[side], first);
	stopwatch_stop(&watches[0]);
	mlxk_sim_step();
	stopwatch_start(&watches[1]);
	completed = measured_poll(libraries[side], first);
	stopwatch_stop(&watches[1]);
	if (err || completed != OFFLOAD_BURST)
		return cli_fail(-EIO, "%s: %u of %d requests completed well", side_names[side],
				completed, OFFLOAD_BURST);
	return 0;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES])
{
	int err = 0;

	for (uint64_t first = 0; !err && first < lap_length; first += OFFLOAD_BURST)
		err = run_burst(side, first, watches);
	return err;
}

static bool is_right(EVP_CIPHER_CTX *openssl, uint64_t number)
{
	const uint64_t tweak[2] = { htole64(number) };
	const size_t request = number % OFFLOAD_BURST;
	uint8_t *from = buffers.from[request], expected[OFFLOAD_ROOM];
	bool good = true;
	int length;

	if (settings->work == OFFLOAD_XTS)
		good = EVP_EncryptInit(openssl, EVP_aes_256_xts(), offload_xts_key,
				       (const uint8_t *)tweak) &&
		       EVP_EncryptUpdate(openssl, expected, &length, from, OFFLOAD_BYTES);
	else if (settings->work == OFFLOAD_COPY_CRC)
		good = buffers.checksums[request] ==
		       offload_isal_copy_crc(expected, from, settings->bytes);
	else if (settings->work == OFFLOAD_DIF_INSERT)
		offload_isal_insert(expected, from, settings->bytes);
	else
		fill_data(expected, request);
	return good && memcmp(buffers.to[request], expected, offload_to_bytes(settings)) == 0;
}

static int verify_lap(enum side side)
{
	struct stopwatch unused[PHASES] = { 0 };
	EVP_CIPHER_CTX *openssl = EVP_CIPHER_CTX_new();
	int err = 0;

	for (uint64_t number = 0; !err && number < lap_length; number++) {
		if (number % OFFLOAD_BURST == 0) {
			memset(buffers.to, 0, sizeof(buffers.to));
			memset(buffers.checksums, 0, sizeof(buffers.checksums));
			err = run_burst(side, number, unused);
		}
		if (!err && !is_right(openssl, number))
			err = cli_fail(-EIO, "%s: request %u wrote other bytes", side_names[side],
				       (unsigned int)number);
	}
	EVP_CIPHER_CTX_free(openssl);
	return err;
}

static json_t *describe(enum side side)
{
	return json_pack("{ss}", "library", libraries[side]->name);
}

const struct workload offload_workload = {
	.unit = "request",
	.phases = { "post", "poll" },
	.open = open_both,
	.lap = run_lap,
	.verify = verify_lap,
	.describe = describe,
	.close = close_both,
};

const struct workload offload_isal_workload = {
	.unit = "request",
	.lap_length = ISAL_LAP,
	.phases = { "post", "poll" },
	.open = open_beside_isal,
	.lap = run_lap,
	.verify = verify_lap,
	.describe = describe,
	.close = close_both,
};
