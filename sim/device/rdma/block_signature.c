/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A signature after every block (CRC32, CRC32C or T10-DIF), as a layer of an mkey. The BSF is that
 * of rdma-core's providers/mlx5/qp.c, mlx5_umr_fill_sig_bsf.
 */
#include <isa-l/crc.h>
#include <stdlib.h>
#include <zlib.h>

#include "sim/device/rdma/psv.h"

#define SAME_STRUCTURE                                                             \
	0x10 /* In size_type. The wire's selector is then a mask of bytes to copy. \
	      */
#define FORMAT_CRC32 0x22
#define FORMAT_CRC32C 0x42

/* The signature that follows a block. */
union field {
	uint8_t bytes[8];
	uint32_t crc;
	struct {
		uint16_t guard;
		uint16_t application;
		uint32_t reference;
	};
};

struct domain {
	uint8_t side; /* MLXK_SIGERR_WIRE or MLXK_SIGERR_MEMORY */
	uint32_t word; /* 0: this side has no signature. */
	unsigned int format; /* 0 for T10-DIF. */
	uint32_t block;
	uint32_t field;
	struct mlxk_dif_bsf dif;
};

static struct domain domain_of(const struct mlxk_signature_bsf *bsf, uint8_t side)
{
	bool wire = side == MLXK_SIGERR_WIRE;
	struct domain domain = { .side = side,
				 .word = wire ? bsf->wire_block : bsf->memory_block,
				 .block = 1 };

	if (!domain.word)
		return domain;
	domain.format = be32toh(domain.word) >> MLXK_SIG_FORMAT_SHIFT;
	domain.block = sim_selector_bytes(wire && !(bsf->size_type & SAME_STRUCTURE) ?
						  bsf->wire_selector :
						  bsf->memory_selector);
	domain.field = domain.format ? SIM_CRC_BYTES : sizeof(union field);
	domain.dif = wire ? bsf->wire_dif : bsf->memory_dif;
	return domain;
}

static bool is_valid(struct domain domain)
{
	unsigned int format = domain.format & ~MLXK_SIG_FROM_ZERO;
	bool dif = !domain.format && be16toh(domain.dif.flags) & MLXK_T10_VALID &&
		   (domain.dif.guard_type == MLXK_T10_GUARD_CRC ||
		    domain.dif.guard_type == MLXK_T10_GUARD_SUM);

	return !domain.word ||
	       (domain.block && (dif || format == FORMAT_CRC32 || format == FORMAT_CRC32C));
}

const char *sim_blocks_check_bsf(const struct mlxk_signature_bsf *bsf)
{
	if (bsf->wire_transfer || bsf->memory_transfer)
		return "signatures of blocks and of the transfer are not offered together";
	if (!is_valid(domain_of(bsf, MLXK_SIGERR_WIRE)) ||
	    !is_valid(domain_of(bsf, MLXK_SIGERR_MEMORY)))
		return "a domain's format or block size is reserved";
	if (bsf->size_type & SAME_STRUCTURE &&
	    domain_of(bsf, MLXK_SIGERR_WIRE).field != domain_of(bsf, MLXK_SIGERR_MEMORY).field)
		return "its domains do not have the same structure";
	return NULL;
}

static uint64_t with_fields(const struct domain *domain, uint64_t data)
{
	return data + data / domain->block * domain->field;
}

static uint64_t without_fields(const struct domain *domain, uint64_t length)
{
	return length / (domain->block + domain->field) * domain->block;
}

uint64_t sim_blocks_wire_length(const struct sim_mkey *mkey)
{
	struct domain wire = domain_of(&mkey->setup->signature, MLXK_SIGERR_WIRE);
	struct domain memory = domain_of(&mkey->setup->signature, MLXK_SIGERR_MEMORY);

	return with_fields(&wire, without_fields(&memory, mkey->length));
}

static uint16_t internet_sum(uint32_t sum, const uint8_t *data, uint32_t length)
{
	for (uint32_t i = 0; i < length; i += 2)
		sum += data[i] << CHAR_BIT | data[i + 1];
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return ~sum;
}

static union field sign(const struct domain *domain, uint8_t *block, uint32_t index)
{
	uint32_t start = domain->format & MLXK_SIG_FROM_ZERO ? 0 : UINT32_MAX;
	uint16_t seed = domain->dif.repeat_seed & MLXK_T10_SEED_ONES ? UINT16_MAX : 0;
	union field field = { .bytes = { 0 } };

	if ((domain->format & ~MLXK_SIG_FROM_ZERO) == FORMAT_CRC32) {
		field.crc = htobe32(crc32(~start, block, domain->block));
	} else if (domain->format) {
		field.crc = htobe32(~crc32_iscsi(block, (int)domain->block, start));
	} else {
		field.guard = htobe16(domain->dif.guard_type == MLXK_T10_GUARD_CRC ?
					      crc16_t10dif(seed, block, domain->block) :
					      internet_sum(seed, block, domain->block));
		field.application = domain->dif.application_tag;
		field.reference = htobe32(be32toh(domain->dif.reference_tag) +
					  (domain->dif.options & MLXK_T10_COUNTS ? index : 0));
	}
	return field;
}

/* The syndrome of the first checked byte that differs, or 0. */
static uint16_t compare(const struct domain *domain, uint8_t mask, union field carried,
			union field computed)
{
	if (!domain->format && carried.application == UINT16_MAX &&
	    (domain->dif.options & MLXK_T10_APPLICATION_ESCAPE ||
	     (domain->dif.options & MLXK_T10_BOTH_ESCAPE && carried.reference == UINT32_MAX)))
		return 0;
	for (size_t i = 0; i < domain->field; i++) {
		if (!(mask & 0x80 >> i) || carried.bytes[i] == computed.bytes[i])
			continue;
		if (domain->format || i < offsetof(union field, application))
			return MLXK_SIGERR_GUARD;
		return i < offsetof(union field, reference) ? MLXK_SIGERR_APPLICATION :
							      MLXK_SIGERR_REFERENCE;
	}
	return 0;
}

/*
 * Checks the fields of `in`, reporting the first bad one, and copies its data to `data`. As in
 * Mellanox's ibverbs-tests (mkey_test_sig_corrupt), the CQE's `actual` is the field that was read,
 * and its offset is that field's last byte. Linux's iSER divides it by a block with its field.
 */
static bool strip(const struct sim_view *view, const struct domain *domain, uint8_t *in,
		  uint8_t *data, uint64_t size)
{
	struct sim_psv *psv = domain->word ? sim_psv_use(view, domain->word) : NULL;

	if (!domain->word)
		memcpy(data, in, size);
	for (uint64_t at = 0; psv && at < size;
	     at += domain->block, in += domain->block + domain->field) {
		union field carried = { .bytes = { 0 } },
			    computed = sign(domain, in, at / domain->block);
		struct mlxk_sigerr_cqe cqe = {
			.domain = domain->side,
			.offset = htobe64(with_fields(domain, at + domain->block) - 1)
		};

		memcpy(data + at, in, domain->block);
		memcpy(&carried, in + domain->block, domain->field);
		cqe.syndrome = htobe16(compare(domain, view->mkey->setup->signature.check_mask,
					       carried, computed));
		cqe.expected = computed.crc;
		cqe.actual = carried.crc;
		cqe.expected_reference = computed.reference;
		cqe.actual_reference = carried.reference;
		if (cqe.syndrome && !psv->failed)
			sim_psv_report(view, psv, &cqe);
	}
	return psv || !domain->word;
}

/*
 * Adds each block's signature. `in` is strip()'s input: if both domains have the same structure,
 * the bytes that the BSF's copy mask selects are taken from it.
 */
static void insert(const struct sim_view *view, const struct domain *domain, const uint8_t *in,
		   uint8_t *data, uint8_t *out, uint64_t size)
{
	const struct mlxk_signature_bsf *bsf = &view->mkey->setup->signature;
	uint8_t kept = bsf->size_type & SAME_STRUCTURE ? bsf->wire_selector : 0;

	if (!domain->word)
		memcpy(out, data, size);
	for (uint64_t at = 0; domain->word && at < size; at += domain->block) {
		union field field = sign(domain, data + at, at / domain->block);
		uint64_t place = with_fields(domain, at) + domain->block;

		memcpy(out + place - domain->block, data + at, domain->block);
		for (size_t i = 0; i < domain->field; i++)
			out[place + i] = kept & 0x80 >> i ? in[place + i] : field.bytes[i];
	}
}

/* A READ that ends inside a block gets the first bytes of the result for whole blocks. */
static bool read_blocks(const struct sim_view *inner, const struct domain *wire,
			const struct domain *memory, uint8_t *data, uint64_t length)
{
	uint64_t size = roundup(without_fields(wire, length + wire->block + wire->field - 1),
				memory->block);
	uint64_t stored = with_fields(memory, size);
	uint8_t *plain;
	bool good;

	if (size % wire->block || stored > inner->mkey->length)
		return sim_access_refuse(inner->access,
					 "the transfer ends where the domains' blocks do not");
	plain = sim_resize(NULL, size + stored + with_fields(wire, size));
	good = sim_view_copy(inner, 0, plain + size, stored) &&
	       strip(inner, memory, plain + size, plain, size);
	if (good) {
		insert(inner, wire, plain + size, plain, plain + size + stored, size);
		memcpy(data, plain + size + stored, length);
	}
	free(plain);
	return good;
}

/* A last block that arrives without its signature is stored unchecked. */
static bool write_blocks(const struct sim_view *inner, const struct domain *wire,
			 const struct domain *memory, uint8_t *data, uint64_t length)
{
	uint64_t size = without_fields(wire, length), stored = with_fields(memory, size);
	uint64_t rest = MIN(length - with_fields(wire, size), wire->block);
	uint8_t *plain;
	bool good;

	if (size % memory->block || (rest && memory->word))
		return sim_access_refuse(inner->access,
					 "the transfer ends inside a block of memory");
	plain = sim_resize(NULL, size + stored + rest);
	good = strip(inner, wire, data, plain, size);
	if (good) {
		insert(inner, memory, data, plain, plain + size, size);
		memcpy(plain + size + stored, data + with_fields(wire, size), rest);
		good = sim_view_copy(inner, 0, plain + size, stored + rest);
	}
	free(plain);
	return good;
}

bool sim_blocks_layer(const struct sim_view *inner, uint64_t offset, uint8_t *data, uint64_t length)
{
	const struct mlxk_signature_bsf *bsf = &inner->mkey->setup->signature;
	struct domain wire = domain_of(bsf, MLXK_SIGERR_WIRE),
		      memory = domain_of(bsf, MLXK_SIGERR_MEMORY);

	if (offset)
		return sim_access_refuse(inner->access,
					 "blocks are modelled only from the mkey's start");
	return (inner->access->writes ? write_blocks : read_blocks)(inner, &wire, &memory, data,
								    length);
}
