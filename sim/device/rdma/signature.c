/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One CRC32C over a whole transfer, as a layer of an mkey (SPDK: lib/mlx5/mlx5_umr.c,
 * mlx5_set_umr_sig_bsf_seg). The CRC follows the data, low byte first, in the domain that the BSF
 * names. It is generated for data that goes to that domain, and checked for data that comes from
 * it.
 */
#include <isa-l/crc.h>
#include <stdlib.h>

#include "sim/device/rdma/psv.h"

#define WIRE_FLAGS (MLXK_SIG_WIRE_INIT | MLXK_SIG_WIRE_CHECK_GEN)
#define MEMORY_FLAGS (MLXK_SIG_MEMORY_INIT | MLXK_SIG_MEMORY_CHECK_GEN)

static bool is_per_block(const struct mlxk_signature_bsf *bsf)
{
	return bsf->wire_block || bsf->memory_block;
}

static uint32_t word_of(const struct mlxk_signature_bsf *bsf)
{
	return bsf->wire_transfer | bsf->memory_transfer;
}

static unsigned int format_of(const struct mlxk_signature_bsf *bsf)
{
	return be32toh(word_of(bsf)) >> MLXK_SIG_FORMAT_SHIFT;
}

/* The bytes of CRC that follow this mkey's data. */
static uint32_t crc_bytes(const struct mlxk_signature_bsf *bsf)
{
	return be32toh(bsf->transfer_flags) &
			       (MLXK_SIG_WIRE_CHECK_GEN | MLXK_SIG_MEMORY_CHECK_GEN) ?
		       SIM_CRC_BYTES :
		       0;
}

const char *sim_signature_check_bsf(const struct mlxk_signature_bsf *bsf)
{
	if (is_per_block(bsf))
		return sim_blocks_check_bsf(bsf);
	if (bsf->wire_transfer && bsf->memory_transfer)
		return "a transfer has a signature in one domain only";
	if ((format_of(bsf) & ~MLXK_SIG_FROM_ZERO) != MLXK_SIG_CRC32C)
		return "its format is not CRC32C";
	if (be32toh(bsf->transfer_flags) & ~(bsf->wire_transfer ? WIRE_FLAGS : MEMORY_FLAGS) ||
	    bsf->reserved20)
		return "it has a reserved flag, or one of the other domain";
	return NULL;
}

uint64_t sim_signature_wire_length(const struct sim_mkey *mkey)
{
	const struct mlxk_signature_bsf *bsf = &mkey->setup->signature;

	if (is_per_block(bsf))
		return sim_blocks_wire_length(mkey);
	return (uint64_t)be32toh(bsf->raw_data_size) + (bsf->wire_transfer ? crc_bytes(bsf) : 0);
}

static void check_crc(const struct sim_view *view, struct sim_psv *psv)
{
	const struct sim_mkey_setup *setup = view->mkey->setup;
	const struct mlxk_signature_bsf *bsf = &setup->signature;
	uint32_t carried, checked = 0;

	memcpy(&carried, setup->carried, sizeof(carried));
	carried = le32toh(carried);
	for (unsigned int i = 0; i < SIM_CRC_BYTES; i++)
		if (bsf->check_mask & 0x80 >> i)
			checked |= (uint32_t)UINT8_MAX << i * CHAR_BIT;
	if ((carried ^ ~psv->crc) & checked)
		sim_psv_report(view, psv,
			       &(struct mlxk_sigerr_cqe){ .expected = htobe32(carried),
							  .actual = htobe32(~psv->crc),
							  .syndrome = htobe16(MLXK_SIGERR_GUARD),
							  .type = MLXK_SIGERR_OF_TRANSFER,
							  .domain = bsf->wire_transfer ?
									    MLXK_SIGERR_WIRE :
									    MLXK_SIGERR_MEMORY });
}

/* Processes a range of the signed domain: data, and then perhaps some bytes of the CRC. */
static void pass(const struct sim_view *view, struct sim_psv *psv, uint64_t offset, uint8_t *bytes,
		 uint64_t length)
{
	struct sim_mkey_setup *setup = view->mkey->setup;
	uint64_t size = be32toh(setup->signature.raw_data_size);
	uint64_t data = offset < size ? MIN(length, size - offset) : 0;
	bool generates = !!setup->signature.wire_transfer != view->access->writes;

	psv->crc = crc32_iscsi(bytes, (int)data, psv->crc);
	for (uint64_t i = data; i < length; i++) {
		uint64_t place = offset + i - size;

		if (generates)
			bytes[i] = ~psv->crc >> place * CHAR_BIT;
		else
			setup->carried[place] = bytes[i];
	}
	if (!generates && offset + length == size + SIM_CRC_BYTES)
		check_crc(view, psv);
}

static bool copy_signed_wire(const struct sim_view *inner, struct sim_psv *psv, uint64_t offset,
			     uint8_t *data, uint64_t length)
{
	uint64_t size = be32toh(inner->mkey->setup->signature.raw_data_size);
	uint64_t stored = offset < size ? MIN(length, size - offset) : 0;

	if (inner->access->writes)
		pass(inner, psv, offset, data, length);
	if (!sim_view_copy(inner, offset, data, stored))
		return false;
	if (!inner->access->writes)
		pass(inner, psv, offset, data, length);
	return true;
}

static bool copy_signed_memory(const struct sim_view *inner, struct sim_psv *psv, uint64_t offset,
			       uint8_t *data, uint64_t length)
{
	const struct mlxk_signature_bsf *bsf = &inner->mkey->setup->signature;
	uint64_t stored =
		length + (offset + length == be32toh(bsf->raw_data_size) ? crc_bytes(bsf) : 0);
	uint8_t *bytes = sim_resize(NULL, stored);
	bool good;

	if (inner->access->writes)
		pass(inner, psv, offset, memcpy(bytes, data, length), stored);
	good = sim_view_copy(inner, offset, bytes, stored);
	if (good && !inner->access->writes) {
		pass(inner, psv, offset, bytes, stored);
		memcpy(data, bytes, length);
	}
	free(bytes);
	return good;
}

bool sim_signature_layer(const struct sim_view *inner, uint64_t offset, uint8_t *data,
			 uint64_t length)
{
	struct sim_mkey_setup *setup = inner->mkey->setup;
	const struct mlxk_signature_bsf *bsf = &setup->signature;
	uint64_t stored =
		(uint64_t)be32toh(bsf->raw_data_size) + (bsf->memory_transfer ? crc_bytes(bsf) : 0);
	struct sim_psv *psv;

	if (is_per_block(bsf))
		return sim_blocks_layer(inner, offset, data, length);
	psv = sim_psv_use(inner, word_of(bsf));
	if (!psv)
		return false;
	if (inner->mkey->length < stored)
		return sim_access_violation(
			inner->access, BSF_FORMAT,
			"the mkey is shorter than its data and its CRC in memory");
	if (offset && offset != setup->position)
		return sim_access_violation(inner->access, SIGNATURE_ORDER,
					    "mkey %#x is entered at byte %lu, not at %lu",
					    inner->mkey->value, offset, setup->position);
	setup->position = offset + length;
	if (!offset && be32toh(bsf->transfer_flags) & (MLXK_SIG_WIRE_INIT | MLXK_SIG_MEMORY_INIT))
		psv->crc = format_of(bsf) & MLXK_SIG_FROM_ZERO ? 0 : UINT32_MAX;
	return (bsf->wire_transfer ? copy_signed_wire : copy_signed_memory)(inner, psv, offset,
									    data, length);
}
