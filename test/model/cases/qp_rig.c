/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds the commands and WQEs of queue pairs that would succeed. */
#include "test/model/cases/qp_rig.h"

#include <stdlib.h>

#define LOG_BLOCKS 6
#define MKEY_ENTRIES 16
#define ALL_RIGHTS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

struct object *qp_command(struct object *cq, bool mmo)
{
	struct object *qp =
		new_command(MLXK_CMD_CREATE_QP, MLXK_SIZE(create_qp_in) + MLXK_SIZE(qpc_extension));
	uint8_t *qpc = qp->context = MLXK_ADDR(create_qp_in, qp->in, qpc);

	qp->cq = cq;
	MLXK_SET(qpc, qpc, dbr_addr, add_ring(qp, LOG_BLOCKS, MLXK_BLOCK_BYTES));
	MLXK_SET(qpc, qpc, dbr_umem_id, qp->umem->umem_id);
	MLXK_SET(create_qp_in, qp->in, wq_umem_id, qp->umem->umem_id);
	MLXK_SET(qpc, qpc, pm_state, MLXK_QP_MIGRATED);
	MLXK_SET(qpc, qpc, pd, rig.pdn);
	MLXK_SET(qpc, qpc, uar_page, rig.uar->page_id);
	MLXK_SET(qpc, qpc, cqn_snd, cq->id);
	MLXK_SET(qpc, qpc, log_sq_size, LOG_BLOCKS);
	MLXK_SET(qpc, qpc, rq_type, MLXK_QP_RQ_NONE);
	MLXK_SET(create_qp_in, qp->in, qpc_ext, mmo);
	MLXK_SET(qpc_extension, MLXK_ADDR(create_qp_in, qp->in, pas), mmo, mmo);
	return qp;
}

int try_step(struct object *qp, uint16_t opcode)
{
	uint8_t in[MLXK_SIZE(rst2init_qp_in)] = { 0 }, out[MLXK_SIZE(rst2init_qp_out)];
	uint8_t *qpc = MLXK_ADDR(rst2init_qp_in, &in[0], qpc);
	uint8_t *path = MLXK_ADDR(qpc, qpc, primary_address_path);

	MLXK_SET(cmd_in, in, opcode, opcode);
	MLXK_SET(rst2init_qp_in, in, qpn, qp->id);
	MLXK_SET(qpc, qpc, rre, 1);
	MLXK_SET(qpc, qpc, rwe, 1);
	MLXK_SET(qpc, qpc, mtu, 1);
	MLXK_SET(qpc, qpc, log_msg_max, 30);
	MLXK_SET(qpc, qpc, remote_qpn, qp->id);
	MLXK_SET(ads, path, fl, 1);
	MLXK_SET(ads, path, vhca_port_num, 1);
	MLXK_SET(ads, path, ack_timeout, 1);
	return try_command(qp, in, sizeof(in), out, sizeof(out));
}

struct object *connect_qp(struct object *qp)
{
	CHECK(!try_step(qp, MLXK_CMD_RST2INIT_QP) && !try_step(qp, MLXK_CMD_INIT2RTR_QP) &&
	      !try_step(qp, MLXK_CMD_RTR2RTS_QP));
	return qp;
}

struct object *new_qp(bool mmo)
{
	CHECK((rig.mr = ibv_reg_mr(rig.pd, rig.memory, MEMORY_BYTES, ALL_RIGHTS)));
	for (size_t i = SOURCE; i < TARGET; i++)
		rig.memory[i] = random();
	return connect_qp(
		create(qp_command(create(cq_command(LOG_BLOCKS, MLXK_CQE_SIZE_64)), mmo)));
}

uint32_t new_mkey(bool crypto, unsigned int bsfs)
{
	struct object *mkey = mkey_command(MLXK_MKEY_KLM, 0, 0);

	MLXK_SET(mkc, mkey->context, free, 1);
	MLXK_SET(mkc, mkey->context, umr_en, 1);
	MLXK_SET(mkc, mkey->context, lw, 1);
	MLXK_SET(mkc, mkey->context, rr, 1);
	MLXK_SET(mkc, mkey->context, rw, 1);
	MLXK_SET(mkc, mkey->context, translations_octword_size, MKEY_ENTRIES);
	MLXK_SET(mkc, mkey->context, crypto_en, crypto);
	MLXK_SET(mkc, mkey->context, bsf_en, bsfs > 0);
	MLXK_SET(mkc, mkey->context, bsf_octword_size, (size_t)bsfs * MLXK_BSF_OCTWORDS);
	return create(mkey)->id << 8;
}

struct object *dek_command(const void *aes_key, size_t bytes, unsigned int key_size, bool has_tag)
{
	struct object *dek = new_command(MLXK_CMD_CREATE_GENERAL_OBJECT, MLXK_SIZE(create_dek_in));

	dek->context = MLXK_ADDR(create_dek_in, dek->in, dek);
	MLXK_SET(general_obj_in, dek->in, obj_type, MLXK_OBJECT_DEK);
	MLXK_SET(dek, dek->context, key_purpose, MLXK_DEK_FOR_XTS);
	MLXK_SET(dek, dek->context, key_size, key_size);
	MLXK_SET(dek, dek->context, has_keytag, has_tag);
	MLXK_SET(dek, dek->context, pd, rig.pdn);
	memcpy(MLXK_ADDR(dek, dek->context, key), aes_key, bytes);
	return dek;
}

uint32_t new_dek(void)
{
	uint8_t aes_key[32];

	for (size_t i = 0; i < sizeof(aes_key); i++)
		aes_key[i] = i;
	return create(dek_command(aes_key, sizeof(aes_key), MLXK_DEK_128, false))->id;
}

uint32_t new_psv(void)
{
	uint8_t in[MLXK_SIZE(create_psv_in)] = { 0 }, out[MLXK_SIZE(create_psv_out)];

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_CREATE_PSV);
	MLXK_SET(create_psv_in, in, num_psv, 1);
	MLXK_SET(create_psv_in, in, pd, rig.pdn);
	CHECK(mlx5dv_devx_obj_create(rig.context, in, sizeof(in), out, sizeof(out)));
	return MLXK_GET(create_psv_out, out, psv0_index);
}

uint64_t address_of(size_t offset)
{
	return (uintptr_t)rig.memory + offset;
}

struct wqe *new_wqe(unsigned int opcode, unsigned int flags)
{
	struct wqe *wqe = calloc(1, sizeof(*wqe));

	CHECK(wqe);
	wqe->size = sizeof(wqe->ctrl);
	wqe->ctrl.opmod_idx_opcode = htobe32(opcode);
	wqe->ctrl.flags = flags;
	return wqe;
}

void *append(struct wqe *wqe, size_t size)
{
	wqe->size += size;
	CHECK(wqe->size < sizeof(wqe->bytes));
	return wqe->bytes + wqe->size - size;
}

struct wqe *add_data(struct wqe *wqe, size_t offset, uint32_t length)
{
	*(struct mlxk_data_seg *)append(wqe, MLXK_SEG_BYTES) =
		(struct mlxk_data_seg){ htobe32(length), htobe32(rig.mr->lkey),
					htobe64(address_of(offset)) };
	return wqe;
}

struct wqe *remote_wqe(unsigned int opcode, unsigned int flags, uint32_t mkey, uint64_t address)
{
	struct wqe *wqe = new_wqe(opcode, flags);

	*(struct mlxk_remote_seg *)append(wqe, MLXK_SEG_BYTES) =
		(struct mlxk_remote_seg){ .addr = htobe64(address), .rkey = htobe32(mkey) };
	return wqe;
}

struct wqe *copy_wqe(unsigned int opcode, unsigned int flags, size_t from, size_t to,
		     uint32_t length)
{
	bool reads = opcode == MLXK_OPCODE_READ;

	return add_data(remote_wqe(opcode, flags, rig.mr->rkey, address_of(reads ? from : to)),
			reads ? to : from, length);
}

struct wqe *mkey_wqe(unsigned int opcode, unsigned int flags, uint32_t mkey, uint32_t length)
{
	return add_data(remote_wqe(opcode, flags, mkey, 0),
			opcode == MLXK_OPCODE_READ ? TARGET : SOURCE, length);
}

struct wqe *umr_start(uint32_t mkey, uint64_t length)
{
	struct wqe *wqe = new_wqe(MLXK_OPCODE_UMR, 0);

	append(wqe, sizeof(wqe->umr.control) + sizeof(wqe->umr.mkey));
	wqe->ctrl.imm = htobe32(mkey);
	wqe->umr.control.flags = MLXK_UMR_INLINE;
	wqe->umr.control.mkey_mask = htobe64(MLXK_UMR_SET_LENGTH | MLXK_UMR_SET_FREE);
	wqe->umr.mkey.len = htobe64(length);
	return wqe;
}

struct wqe *end_list(struct wqe *umr)
{
	append(umr, -umr->size % MLXK_BLOCK_BYTES);
	umr->umr.control.klm_octwords =
		htobe16((umr->bytes + umr->size - (uint8_t *)umr->umr.klms) / MLXK_SEG_BYTES);
	return umr;
}

struct wqe *umr_wqe(uint32_t mkey, size_t offset, uint32_t length)
{
	return end_list(add_data(umr_start(mkey, length), offset, length));
}

/* With two BSFs, the first byte of each says so. */
static void *add_bsf(struct wqe *umr, unsigned int size, unsigned int type)
{
	uint8_t *bsf = append(umr, MLXK_BSF_BYTES);

	if (umr->umr.control.bsf_octwords) {
		size = MLXK_BSF_SIZE_128;
		bsf[-MLXK_BSF_BYTES] |= size << MLXK_BSF_SIZE_SHIFT;
	}
	umr->umr.control.bsf_octwords =
		htobe16(be16toh(umr->umr.control.bsf_octwords) + MLXK_BSF_OCTWORDS);
	bsf[0] = size << MLXK_BSF_SIZE_SHIFT | type;
	return bsf;
}

struct mlxk_crypto_bsf *add_crypto(struct wqe *umr, uint32_t dek, unsigned int order,
				   unsigned int selector)
{
	struct mlxk_crypto_bsf *bsf = add_bsf(umr, MLXK_BSF_SIZE_64, MLXK_BSF_TYPE_CRYPTO);

	bsf->format |= htobe32(order << MLXK_CRYPTO_ORDER_SHIFT);
	bsf->raw_data_size = htobe32(be64toh(umr->umr.mkey.len));
	bsf->selector = htobe32(selector << MLXK_CRYPTO_SELECTOR_SHIFT);
	bsf->dek = htobe32(dek);
	return bsf;
}

struct mlxk_signature_bsf *add_crc(struct wqe *umr, uint32_t psv, uint32_t flags)
{
	struct mlxk_signature_bsf *bsf = add_bsf(umr, MLXK_BSF_SIZE_32, MLXK_BSF_TYPE_SIGNATURE);
	uint32_t stored = flags & MLXK_SIG_MEMORY_CHECK_GEN ? CRC_BYTES : 0;

	umr->umr.control.mkey_mask |= htobe64(MLXK_UMR_SET_SIGERR_PARITY);
	umr->umr.mkey.flags_pd = htobe32(MLXK_MKEY_SIGERR_PARITY);
	bsf->check_mask = MLXK_SIG_CHECK_ALL;
	bsf->raw_data_size = htobe32(be64toh(umr->umr.mkey.len) - stored);
	bsf->transfer_flags = htobe32(flags);
	*(flags & MEMORY_CRC ? &bsf->memory_transfer : &bsf->wire_transfer) =
		htobe32(MLXK_SIG_CRC32C << MLXK_SIG_FORMAT_SHIFT | psv);
	return bsf;
}

struct wqe *set_psv_wqe(uint32_t psv, uint32_t crc, unsigned int flags)
{
	struct wqe *wqe = new_wqe(MLXK_OPCODE_SET_PSV, flags);

	*(struct mlxk_psv_seg *)append(wqe, MLXK_SEG_BYTES) =
		(struct mlxk_psv_seg){ .psv = htobe32(psv), .crc = htobe32(crc) };
	return wqe;
}

struct wqe *dma_wqe(unsigned int flags, size_t from, size_t to, uint32_t length)
{
	struct wqe *wqe = new_wqe(MLXK_MMO_DMA << 24 | MLXK_OPCODE_MMO, flags);

	append(wqe, MLXK_SEG_BYTES);
	wqe->mmo.opaque_lkey = htobe32(rig.mr->lkey);
	wqe->mmo.opaque_addr = htobe64(address_of(PAGE));
	return add_data(add_data(wqe, from, length), to, length);
}

void submit(struct object *qp, struct wqe *wqe)
{
	const void *first = qp->entries + (size_t)(qp->index % qp->size) * MLXK_BLOCK_BYTES;

	wqe->ctrl.opmod_idx_opcode |= htobe32((qp->index & UINT16_MAX) << 8);
	wqe->ctrl.qpn_ds = htobe32(qp->id << 8 | wqe->size / MLXK_SEG_BYTES);
	for (size_t at = 0; at < wqe->size; at += MLXK_BLOCK_BYTES)
		memcpy(qp->entries + (size_t)(qp->index++ % qp->size) * MLXK_BLOCK_BYTES,
		       wqe->bytes + at, MLXK_BLOCK_BYTES);
	free(wqe);
	qp->record[1] = htobe32(qp->index & UINT16_MAX);
	ring(first);
}

int run_wqe(struct object *qp, struct wqe *wqe)
{
	submit(qp, wqe);
	step();
	return next_syndrome(qp->cq);
}
