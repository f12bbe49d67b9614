/* SPDX-License-Identifier: BSD-3-Clause */
/* The rig's queue pairs: made by DevX, looped back, and driven with raw WQEs. */
#ifndef MLXK_TEST_MODEL_CASES_QP_RIG_H
#define MLXK_TEST_MODEL_CASES_QP_RIG_H

#include "common/prm/offload.h"
#include "test/model/cases/rig.h"

#define SIGNAL MLXK_CTRL_CQE_ALWAYS
#define FENCED (MLXK_CTRL_FENCE_STRONG | SIGNAL)
#define SECTOR 512
#define CRC_BYTES 4

/* Offsets in the rig's memory. */
#define SOURCE 0x10000
#define TARGET 0x40000
#define SPARE 0x80000

/* A WQE in the making. */
struct wqe {
	size_t size;
	union {
		struct mlxk_ctrl_seg ctrl;
		struct {
			struct mlxk_ctrl_seg ctrl;
			struct mlxk_umr_ctrl_seg control;
			struct mlxk_mkey_seg mkey;
			struct mlxk_klm klms[1];
		} umr;
		struct mlxk_mmo_wqe mmo;
		uint8_t bytes[(MLXK_WQE_MAX_SEGS + 1) * MLXK_SEG_BYTES];
	};
};

struct object *qp_command(struct object *cq, bool mmo);
/* Returns firmware's status. Every state change gets all the fields of a loopback. */
int try_step(struct object *qp, uint16_t opcode);
struct object *connect_qp(struct object *qp);
/* Ready, with 64 blocks and a CQ of its own. From then on `rig.mr` has every right. */
struct object *new_qp(bool mmo);

/* A free mkey for UMR, with room for 16 entries. */
uint32_t new_mkey(bool crypto, unsigned int bsfs);
struct object *dek_command(const void *aes_key, size_t bytes, unsigned int key_size, bool has_tag);
/* An XTS-128 DEK whose bytes count up from 0. */
uint32_t new_dek(void);
uint32_t new_psv(void);

uint64_t address_of(size_t offset);
struct wqe *new_wqe(unsigned int opcode, unsigned int flags);
void *append(struct wqe *wqe, size_t size);
/* These take offsets in the rig's memory. add_data() also serves for a KLM. */
struct wqe *add_data(struct wqe *wqe, size_t offset, uint32_t length);
struct wqe *copy_wqe(unsigned int opcode, unsigned int flags, size_t from, size_t to,
		     uint32_t length);
/* A READ from an mkey to TARGET, or a WRITE from SOURCE to it. */
struct wqe *mkey_wqe(unsigned int opcode, unsigned int flags, uint32_t mkey, uint32_t length);
struct wqe *remote_wqe(unsigned int opcode, unsigned int flags, uint32_t mkey, uint64_t address);
/* A UMR up to its list. Add the entries, then end_list(), then the BSFs. */
struct wqe *umr_start(uint32_t mkey, uint64_t length);
struct wqe *end_list(struct wqe *umr);
/* The same with one entry. */
struct wqe *umr_wqe(uint32_t mkey, size_t offset, uint32_t length);
struct mlxk_crypto_bsf *add_crypto(struct wqe *umr, uint32_t dek, unsigned int order,
				   unsigned int selector);
/* `flags` choose the domain. It also sets the parity of an mkey that has had no error. */
struct mlxk_signature_bsf *add_crc(struct wqe *umr, uint32_t psv, uint32_t flags);
struct wqe *set_psv_wqe(uint32_t psv, uint32_t crc, unsigned int flags);
struct wqe *dma_wqe(unsigned int flags, size_t from, size_t to, uint32_t length);

/* Writes the WQE to the ring, frees it and rings the doorbell. The adapter sees it at a step. */
void submit(struct object *qp, struct wqe *wqe);
/* Submits it, steps, and gives next_syndrome(). */
int run_wqe(struct object *qp, struct wqe *wqe);

#define WIRE_CRC (MLXK_SIG_WIRE_INIT | MLXK_SIG_WIRE_CHECK_GEN)
#define MEMORY_CRC (MLXK_SIG_MEMORY_INIT | MLXK_SIG_MEMORY_CHECK_GEN)

#endif
