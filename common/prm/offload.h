/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Queue pairs and what they offload: RDMA, UMR, AES-XTS, signatures and the memory-to-memory (MMO)
 * engines. Every field is big-endian. The commands' fields are in layout/offload.def.
 */
#ifndef MLXK_PRM_OFFLOAD_H
#define MLXK_PRM_OFFLOAD_H

#include "common/prm/command.h"
#include "common/prm/cqe.h"
#include "common/prm/wqe.h"

/* More pages of QUERY_HCA_CAP: roce_cap and crypto_caps. */
#define MLXK_CAP_ROCE 0x04
#define MLXK_CAP_CRYPTO 0x1a

/* Bits of cmd_hca_cap that the kernel's header does not name, for mlxk_bits_get(). */
#define MLXK_CAP_BIT_LZ4_PLAIN 0x79
#define MLXK_CAP_BIT_LZ4_CHECKSUM 0x7a
#define MLXK_CAP_BIT_CRC32C 0x148
#define MLXK_CAP_BIT_RELAXED_ORDER_ONLY 0x3a9
#define MLXK_CAP_BIT_SIGERR_DETAILS 0x480
#define MLXK_CAP_BIT_INFLATE_V2 0x750
/* The same of crypto_caps. */
#define MLXK_CAP_BIT_GCM_QP 0x100
#define MLXK_CAP_BIT_GCM_256_ENCRYPT 0x101
#define MLXK_CAP_BIT_GCM_128_ENCRYPT 0x102
#define MLXK_CAP_BIT_GCM_256_DECRYPT 0x103
#define MLXK_CAP_BIT_GCM_128_DECRYPT 0x104
#define MLXK_CAP_BIT_GCM_TAG_16 0x105
#define MLXK_CAP_BIT_GCM_TAG_12 0x106
#define MLXK_CAP_BIT_GCM_LOG_SIZE 0x10a
#define MLXK_CAP_GCM_LOG_SIZE_WIDTH 6

/* crypto_caps.wrapped_import_method: XTS DEKs must come wrapped. */
#define MLXK_IMPORT_WRAPPED_XTS 0x4
/* cmd_hca_cap.umr_fence: which fence a WQE needs after a UMR. */
#define MLXK_UMR_FENCE_CAP_STRONG 0
#define MLXK_UMR_FENCE_CAP_SMALL 1
#define MLXK_UMR_FENCE_CAP_NONE 2

enum mlxk_qp_state {
	MLXK_QP_RESET = 0,
	MLXK_QP_INIT = 1,
	MLXK_QP_RTR = 2,
	MLXK_QP_RTS = 3,
	MLXK_QP_ERROR = 6,
};

/* qpc.st, pm_state and rq_type. mtu is 1 for 256 bytes, up to 5 for 4096. */
#define MLXK_QP_SERVICE_RC 0
#define MLXK_QP_MIGRATED 3
#define MLXK_QP_RQ_OWN 0
#define MLXK_QP_RQ_NONE 3

/* opt_param_mask: the optional fields that a state change sets. */
#define MLXK_QP_SET_RRE 0x0002
#define MLXK_QP_SET_RAE 0x0004
#define MLXK_QP_SET_RWE 0x0008
#define MLXK_QP_SET_PKEY_INDEX 0x0010
#define MLXK_QP_SET_RNR_TIMEOUT 0x0040
#define MLXK_QP_SET_PM_STATE 0x0400
#define MLXK_QP_SET_PORT 0x10000

/*
 * INIT2INIT_QP turns the MMO engines on for a QP made without them: set these two bits, and append
 * a qpc_extension with `mmo` set.
 */
#define MLXK_INIT2INIT_BIT_EXTENDED 0x40
#define MLXK_INIT2INIT_BIT_SET_MMO 0x87c

/* general_obj_in.obj_type. cmd_hca_cap.general_obj_types has the bit of that number. */
#define MLXK_OBJECT_DEK 0x0c
#define MLXK_OBJECT_LOGIN 0x1f

/* dek.key_size and key_purpose. An XTS DEK is two AES keys of that size, then the optional tag. */
#define MLXK_DEK_128 0
#define MLXK_DEK_256 1
#define MLXK_DEK_FOR_XTS 3
#define MLXK_DEK_FOR_GCM 5
#define MLXK_DEK_TAG_BYTES 8
/* What RFC 3394 adds to a DEK or a credential. */
#define MLXK_WRAP_BYTES 8
/* Where a 128-bit GCM DEK lies in dek.key. */
#define MLXK_DEK_GCM_128_OFFSET 16

/* More WQE opcodes. */
#define MLXK_OPCODE_SEND_INVALIDATE 0x01
#define MLXK_OPCODE_WRITE 0x08
#define MLXK_OPCODE_WRITE_IMMEDIATE 0x09
#define MLXK_OPCODE_SEND_IMMEDIATE 0x0b
#define MLXK_OPCODE_READ 0x10
#define MLXK_OPCODE_SET_PSV 0x20
#define MLXK_OPCODE_UMR 0x25
#define MLXK_OPCODE_MMO 0x2f

#define MLXK_WQE_MAX_SEGS 63
#define MLXK_READ_MAX_DATA_SEGS 30

/* mlxk_ctrl_seg.flags, beside the modes in wqe.h. */
#define MLXK_CTRL_SOLICITED 0x02
#define MLXK_CTRL_CQE_AND_EVENT 0x0c
#define MLXK_CTRL_FENCE_MASK 0xe0
#define MLXK_CTRL_FENCE_NONE 0x00
#define MLXK_CTRL_FENCE_SMALL 0x20 /* Waits for earlier local work, such as a UMR. */
#define MLXK_CTRL_FENCE_READS 0x40
#define MLXK_CTRL_FENCE_STRONG 0x60 /* Waits for everything. */
#define MLXK_CTRL_FENCE_SMALL_AND_READS 0x80

/* READ and WRITE: control, this, then data segments, of which none may be empty. */
struct mlxk_remote_seg {
	uint64_t addr;
	uint32_t rkey;
	uint32_t reserved;
};

/*
 * UMR: control (with the mkey in `imm`), UMR control, mkey context, KLMs padded to whole blocks,
 * then the signature BSF, the crypto BSF, or both in that order. Without MLXK_UMR_INLINE, one data
 * segment follows the mkey context and points to the KLMs.
 */
#define MLXK_UMR_INLINE 0x80
#define MLXK_UMR_CHECK_FREE 0x20
#define MLXK_UMR_TRANSLATION_OFFSET 0x10
#define MLXK_UMR_CHECK_QPN 0x08
#define MLXK_UMR_LIST_ALIGNMENT 2048

/* mkey_mask: the fields of the mkey context that a UMR sets. */
#define MLXK_UMR_SET_LENGTH 0x00000001
#define MLXK_UMR_SET_START 0x00000040
#define MLXK_UMR_SET_SIGERR_PARITY 0x00000200
#define MLXK_UMR_SET_BSF_ENABLE 0x00001000
#define MLXK_UMR_SET_KEY_BYTE 0x00002000
#define MLXK_UMR_SET_QPN 0x00004000
#define MLXK_UMR_SET_LOCAL_READ 0x00020000
#define MLXK_UMR_SET_LOCAL_WRITE 0x00040000
#define MLXK_UMR_SET_REMOTE_READ 0x00080000
#define MLXK_UMR_SET_REMOTE_WRITE 0x00100000
#define MLXK_UMR_SET_ATOMIC 0x00200000
#define MLXK_UMR_SET_FREE 0x20000000

struct mlxk_umr_ctrl_seg {
	uint8_t flags;
	uint8_t reserved1[3];
	uint16_t klm_octwords; /* In 16-byte units, padding included. */
	uint16_t bsf_octwords; /* With MLXK_UMR_TRANSLATION_OFFSET: the first KLM to replace. */
	uint64_t mkey_mask;
	uint8_t reserved16[32];
};

/* mlxk_mkey_seg.flags_pd */
#define MLXK_MKEY_SIGERR_PARITY 0x04000000

/* The same 64 bytes as the layout `mkc`. */
struct mlxk_mkey_seg {
	uint8_t free;
	uint8_t reserved1;
	uint8_t access;
	uint8_t reserved3;
	uint32_t qpn_key_byte;
	uint32_t reserved8;
	uint32_t flags_pd;
	uint64_t start_addr;
	uint64_t len;
	uint8_t reserved32[32];
};

struct mlxk_klm {
	uint32_t byte_count;
	uint32_t mkey;
	uint64_t address;
};

/* An interleaved list: this header in the first KLM's place, then its entries. */
#define MLXK_REPEAT_OP 0x400

struct mlxk_repeat_header {
	uint32_t byte_count; /* Of one round. */
	uint32_t op;
	uint32_t repeat_count;
	uint16_t reserved;
	uint16_t entry_count;
};

struct mlxk_repeat_entry {
	uint16_t stride;
	uint16_t byte_count;
	uint32_t mkey;
	uint64_t address;
};

/* A UMR with an inline list. */
struct mlxk_umr_wqe {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_umr_ctrl_seg umr;
	struct mlxk_mkey_seg context;
	struct mlxk_data_seg list[]; /* A KLM has the same fields. */
};

#define MLXK_UMR_PADDED(klms) (((klms) + MLXK_SEGS_PER_BLOCK - 1) & ~(MLXK_SEGS_PER_BLOCK - 1u))
#define MLXK_UMR_SEGS(klms, bsfs)                                               \
	(sizeof(struct mlxk_umr_wqe) / MLXK_SEG_BYTES + MLXK_UMR_PADDED(klms) + \
	 (bsfs)*MLXK_BSF_OCTWORDS)

/* A BSF takes one block, and mkc.bsf_octword_size counts 4 for each. */
#define MLXK_BSF_BYTES 64
#define MLXK_BSF_OCTWORDS 4
/* Its first byte: size << 6 | type. */
#define MLXK_BSF_SIZE_SHIFT 6
#define MLXK_BSF_SIZE_32 1
#define MLXK_BSF_SIZE_64 2
#define MLXK_BSF_SIZE_128 3 /* A signature BSF and a crypto BSF: both say so. */
#define MLXK_BSF_TYPE_SIGNATURE 0
#define MLXK_BSF_TYPE_CRYPTO 1

enum mlxk_block_selector {
	MLXK_SELECTOR_512 = 1,
	MLXK_SELECTOR_520 = 2,
	MLXK_SELECTOR_4096 = 3,
	MLXK_SELECTOR_4160 = 4,
	MLXK_SELECTOR_1M = 5,
	MLXK_SELECTOR_4048 = 6,
};

/* Where the ciphertext is. An mkey's wire side is what a transfer sees of it. */
enum mlxk_crypto_order {
	MLXK_ORDER_WIRE_WITH_SIGNATURE = 0,
	MLXK_ORDER_MEMORY_WITH_SIGNATURE = 1,
	MLXK_ORDER_WIRE = 2,
	MLXK_ORDER_MEMORY = 3,
};

/* mlxk_crypto_bsf.format: first byte << 24 | order << 16. The rest, 0, means AES-XTS. */
#define MLXK_CRYPTO_TYPE_SHIFT 24
#define MLXK_CRYPTO_ORDER_SHIFT 16
#define MLXK_CRYPTO_SELECTOR_SHIFT 24

struct mlxk_crypto_bsf {
	uint32_t format;
	uint32_t raw_data_size;
	uint32_t selector; /* << MLXK_CRYPTO_SELECTOR_SHIFT */
	uint32_t reserved12;
	uint8_t tweak[16]; /* Reversed if the card has aes_xts_multi_block_be_tweak. */
	uint32_t dek;
	uint32_t reserved36;
	uint8_t keytag[8];
	uint8_t reserved48[16];
};

/* mlxk_signature_bsf.transfer_flags, for one CRC over a whole transfer. */
#define MLXK_SIG_WIRE_INIT 0x20000000
#define MLXK_SIG_WIRE_CHECK_GEN 0x10000000
#define MLXK_SIG_MEMORY_INIT 0x02000000
#define MLXK_SIG_MEMORY_CHECK_GEN 0x01000000
/* Its *_transfer words: format << 24 | PSV. The CRC starts from all ones, or from zero. */
#define MLXK_SIG_FORMAT_SHIFT 24
#define MLXK_SIG_CRC32C 0x40
#define MLXK_SIG_FROM_ZERO 0x01
/* Its check_mask has a bit for each byte of a signature. */
#define MLXK_SIG_CHECK_ALL 0xff
#define MLXK_SIG_CHECK_GUARD 0xc0
#define MLXK_SIG_CHECK_APPLICATION 0x30
#define MLXK_SIG_CHECK_REFERENCE 0x0f

/* mlxk_dif_bsf.flags, guard_type, repeat_seed and options */
#define MLXK_T10_VALID 0x8000
#define MLXK_T10_REFRESH 0x4000
#define MLXK_T10_GUARD_CRC 1
#define MLXK_T10_GUARD_SUM 2
#define MLXK_T10_REPEAT 0x80
#define MLXK_T10_SEED_ONES 0x08
#define MLXK_T10_COUNTS 0x40 /* The reference tag grows with each block. */
#define MLXK_T10_APPLICATION_ESCAPE 0x01
#define MLXK_T10_BOTH_ESCAPE 0x02

/* One domain's T10 DIF. Its *_block word then has format 0. */
struct mlxk_dif_bsf {
	uint16_t flags;
	uint16_t application_tag;
	uint32_t reference_tag;
	uint8_t guard_type;
	uint8_t repeat_seed;
	uint8_t reserved10[3];
	uint8_t options;
	uint16_t application_mask;
};

struct mlxk_signature_bsf {
	uint8_t size_type;
	uint8_t check_mask;
	uint8_t wire_selector; /* This and the *_block words serve signatures per block. */
	uint8_t memory_selector;
	uint32_t raw_data_size;
	uint32_t wire_block;
	uint32_t memory_block;
	uint32_t transfer_flags;
	uint32_t reserved20;
	uint32_t wire_transfer;
	uint32_t memory_transfer;
	struct mlxk_dif_bsf wire_dif;
	struct mlxk_dif_bsf memory_dif;
};

/* SET_PSV: control, then this. It also clears the PSV's error. */
struct mlxk_psv_seg {
	uint32_t psv;
	uint16_t syndrome;
	uint16_t reserved;
	uint32_t crc;
	uint32_t reference_tag;
};

/* MMO: the engine is the control segment's opmod, and its first control word is `imm`. */
#define MLXK_MMO_DMA 1
#define MLXK_MMO_COMPRESS 2
#define MLXK_MMO_DECOMPRESS 3
#define MLXK_MMO_CRYPTO 6

/* The first control word of compress: log2(window / 1 KiB), log2(block), and the Huffman mode. */
#define MLXK_DEFLATE_WINDOW_SHIFT 12
#define MLXK_DEFLATE_BLOCK_SHIFT 16
#define MLXK_DEFLATE_DYNAMIC_SHIFT 20
#define MLXK_DEFLATE_LOG_BLOCK_MAX 15
#define MLXK_DEFLATE_DYNAMIC 15
/* Of decompress: 0 for deflate, or LZ4 with one of the next two. */
#define MLXK_LZ4 0x00000200
#define MLXK_LZ4_PLAIN 0x00100000
#define MLXK_LZ4_CHECKSUM 0x00200000
#define MLXK_LZ4_INDEPENDENT 0x00400000
/* Of crypto, whose second control word is the DEK. */
#define MLXK_GCM 0x03000000
#define MLXK_GCM_DECRYPT 0x00100000

struct mlxk_mmo_wqe {
	struct mlxk_ctrl_seg ctrl;
	uint32_t control2;
	uint32_t opaque_lkey;
	uint64_t opaque_addr;
	struct mlxk_data_seg gather;
	struct mlxk_data_seg scatter;
};

/* Where an engine reports, aligned to its size. DMA and GCM use only the first block. */
struct mlxk_mmo_opaque {
	uint32_t syndrome;
	uint32_t reserved4;
	uint32_t scattered;
	uint32_t gathered;
	uint8_t reserved16[16];
	uint32_t crc32;
	uint32_t adler32;
	uint8_t reserved40[216];
};

/* The checksums' byte offsets on a card that has MLXK_CAP_BIT_INFLATE_V2 or LZ4. */
#define MLXK_OPAQUE_V2_CRC32 12
#define MLXK_OPAQUE_V2_ADLER32 16
#define MLXK_OPAQUE_V2_XXHASH32 24
/* The byte offsets of what GCM reads there: 12 bytes of IV, and two 32-bit lengths. */
#define MLXK_OPAQUE_GCM_IV 12
#define MLXK_OPAQUE_GCM_TAG_BYTES 24
#define MLXK_OPAQUE_GCM_AAD_BYTES 28

/* More CQE opcodes. */
#define MLXK_CQE_RX_WRITE_IMMEDIATE 0x1
#define MLXK_CQE_RX_IMMEDIATE 0x3
#define MLXK_CQE_RX_INVALIDATE 0x4
#define MLXK_CQE_SIGNATURE_ERROR 0xc

/* More values of mlxk_error_cqe.syndrome. */
#define MLXK_SYNDROME_BIND 0x06
#define MLXK_SYNDROME_LOCAL_ACCESS 0x11
#define MLXK_SYNDROME_REMOTE_INVALID_REQUEST 0x12
#define MLXK_SYNDROME_REMOTE_ACCESS 0x13
#define MLXK_SYNDROME_REMOTE_OPERATION 0x14
#define MLXK_SYNDROME_RETRIES_EXCEEDED 0x15
#define MLXK_SYNDROME_RNR_RETRIES_EXCEEDED 0x16
/* An MMO's error: MLXK_SYNDROME_LOCAL_QP_OPERATION, this vendor_syndrome, and a hw_syndrome. */
#define MLXK_VENDOR_SYNDROME_MMO 0x9d
#define MLXK_MMO_OUT_OF_SPACE 0x84
#define MLXK_MMO_NO_FINAL_BLOCK 0x11

/* mlxk_sigerr_cqe.syndrome, type and domain */
#define MLXK_SIGERR_GUARD 0x2000
#define MLXK_SIGERR_APPLICATION 0x1000
#define MLXK_SIGERR_REFERENCE 0x0800
#define MLXK_SIGERR_OF_TRANSFER 1
#define MLXK_SIGERR_WIRE 0
#define MLXK_SIGERR_MEMORY 1

/* It comes before its transfer's own, good completion, and retires no WQE. */
struct mlxk_sigerr_cqe {
	uint8_t reserved0[16];
	uint32_t expected; /* For T10 DIF, the guard << 16 | the application tag. */
	uint32_t actual;
	uint32_t expected_reference;
	uint32_t actual_reference;
	uint16_t syndrome;
	uint8_t type;
	uint8_t domain;
	uint32_t mkey;
	uint64_t offset;
	uint8_t reserved48[8];
	uint32_t qpn;
	uint8_t reserved60[2];
	uint8_t signature;
	uint8_t op_own;
};

_Static_assert(sizeof(struct mlxk_remote_seg) == MLXK_SEG_BYTES, "remote segment");
_Static_assert(sizeof(struct mlxk_umr_ctrl_seg) == 48, "UMR control segment");
_Static_assert(sizeof(struct mlxk_mkey_seg) == MLXK_BLOCK_BYTES, "mkey context");
_Static_assert(sizeof(struct mlxk_klm) == MLXK_SEG_BYTES, "KLM");
_Static_assert(sizeof(struct mlxk_repeat_header) == MLXK_SEG_BYTES, "interleaved list");
_Static_assert(sizeof(struct mlxk_repeat_entry) == MLXK_SEG_BYTES, "interleaved entry");
_Static_assert(sizeof(struct mlxk_crypto_bsf) == MLXK_BSF_BYTES, "crypto BSF");
_Static_assert(sizeof(struct mlxk_signature_bsf) == MLXK_BSF_BYTES, "signature BSF");
_Static_assert(sizeof(struct mlxk_dif_bsf) == MLXK_SEG_BYTES, "T10 DIF part of a BSF");
_Static_assert(sizeof(struct mlxk_psv_seg) == MLXK_SEG_BYTES, "PSV segment");
_Static_assert(sizeof(struct mlxk_mmo_wqe) == MLXK_BLOCK_BYTES, "MMO WQE");
_Static_assert(sizeof(struct mlxk_mmo_opaque) == 256, "MMO opaque area");
_Static_assert(sizeof(struct mlxk_sigerr_cqe) == 64, "signature error");

#endif
