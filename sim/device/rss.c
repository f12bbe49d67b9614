/* SPDX-License-Identifier: BSD-3-Clause */
/* The Toeplitz hash over just the fields that a TIR selects. */
#include <netinet/in.h>

#include "sim/device/transport.h"

#define SPI_BYTES 4
#define PORT_BYTES 2

struct hashing {
	const struct sim_tir *tir;
	unsigned int taken;
	uint32_t hash;
};

static void build_terms(struct sim_tir *tir)
{
	const uint8_t *rss_key = MLXK_ADDR(tirc, tir->context, rx_hash_toeplitz_key);

	tir->terms = sim_zalloc(SIM_HASH_INPUT_BYTES * sizeof(*tir->terms));
	for (unsigned int at = 0; at < SIM_HASH_INPUT_BYTES; at++) {
		/*
		 * Each set input bit XORs in the 32 bits of the RSS key that start at its position.
		 */
		uint64_t window = (uint64_t)sim_get32(rss_key + at) << 8 | rss_key[at + 4];

		for (unsigned int value = 1; value < 256; value++)
			tir->terms[at][value] = tir->terms[at][value & (value - 1)] ^
						(uint32_t)(window >> (__builtin_ctz(value) + 1));
	}
}

static inline void take(struct hashing *hashing, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hashing->hash ^= hashing->tir->terms[hashing->taken++][bytes[i]];
}

/* A symmetric hash takes the OR of source and destination, then their XOR. */
static inline void take_pair(struct hashing *hashing, const uint8_t *pair, size_t size, bool source,
			     bool destination)
{
	uint8_t mixed[32];

	if (hashing->tir->symmetric && source && destination) {
		for (size_t i = 0; i < size; i++) {
			mixed[i] = pair[i] | pair[size + i];
			mixed[size + i] = pair[i] ^ pair[size + i];
		}
		take(hashing, mixed, 2 * size);
		return;
	}
	if (source)
		take(hashing, pair, size);
	if (destination)
		take(hashing, pair + size, size);
}

static void hash(struct sim_tir *tir, const struct sim_selector *selector,
		 const struct sim_headers *headers, struct sim_arrival *arrival)
{
	const uint8_t *frame = arrival->packet->data;
	unsigned int fields = selector->fields;
	bool ports = fields & (MLXK_HASH_SRC_PORT | MLXK_HASH_DST_PORT);
	bool spi = fields & MLXK_HASH_SPI;
	struct hashing hashing = { .tir = tir };

	/*
	 * A packet of another type than the selector's gets hash 0. No source says what a card
	 * does.
	 */
	if (!fields || headers->ip_version != selector->ip_version ||
	    (ports && (!headers->payload || headers->protocol != selector->protocol)) ||
	    (spi && (headers->protocol != IPPROTO_ESP || !sim_has_l4_bytes(headers, SPI_BYTES))))
		return;
	if (!tir->terms)
		build_terms(tir);
	take_pair(&hashing, sim_addresses(frame, headers), sim_address_bytes(headers),
		  fields & MLXK_HASH_SRC_IP, fields & MLXK_HASH_DST_IP);
	if (fields & (MLXK_HASH_SRC_IP | MLXK_HASH_DST_IP))
		arrival->hash_type =
			headers->ip_version == 4 ? MLXK_CQE_HASHED_IPV4 : MLXK_CQE_HASHED_IPV6;
	if (ports) {
		take_pair(&hashing, frame + headers->l4, PORT_BYTES, fields & MLXK_HASH_SRC_PORT,
			  fields & MLXK_HASH_DST_PORT);
		arrival->hash_type |= headers->protocol == IPPROTO_TCP ? MLXK_CQE_HASHED_TCP :
									 MLXK_CQE_HASHED_UDP;
	} else if (spi) {
		take(&hashing, frame + headers->l4, SPI_BYTES);
		arrival->hash_type |= MLXK_CQE_HASHED_SPI;
	}
	arrival->hash = hashing.hash;
}

struct sim_rq *sim_tir_choose(struct sim_tir *tir, struct sim_arrival *arrival)
{
	const struct sim_packet *packet = arrival->packet;
	const struct sim_object *table;

	arrival->sees_tunnels = tir->sees_tunnels;
	arrival->lro = tir->lro.versions ? &tir->lro : NULL;
	arrival->hash = 0;
	arrival->hash_type = 0;
	if (tir->rq)
		return tir->rq;
	if (tir->inner.fields && packet->tunnel)
		hash(tir, &tir->inner, &packet->inner, arrival);
	else
		hash(tir, &tir->outer, &packet->outer, arrival);
	table = &tir->rqt->object;
	return (struct sim_rq *)table->held[arrival->hash & (table->held_count - 1)];
}
