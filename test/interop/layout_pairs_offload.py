# SPDX-License-Identifier: BSD-3-Clause
"""What layout_pairs.py says of common/prm/offload.h, in the same form."""


def named(ours, theirs, names):
    """Pairs that differ in their prefix, and in the rest where it is given as OURS=THEIRS."""
    pairs = (name.partition("=") for name in names.split())
    return {ours + a: theirs + (b or a) for a, _, b in pairs}


CONSTANTS = {
    "rdma-core": {
        **named("OPCODE_", "MLX5_OPCODE_", """SEND_INVALIDATE=SEND_INVAL WRITE=RDMA_WRITE
            WRITE_IMMEDIATE=RDMA_WRITE_IMM SEND_IMMEDIATE=SEND_IMM READ=RDMA_READ SET_PSV UMR
            MMO"""),
        **named("UMR_", "MLX5_WQE_UMR_CTRL_FLAG_",
                "INLINE CHECK_FREE TRANSLATION_OFFSET=TRNSLATION_OFFSET CHECK_QPN"),
        **named("UMR_SET_", "MLX5_WQE_UMR_CTRL_MKEY_MASK_", """LENGTH=LEN START=START_ADDR
            SIGERR_PARITY=SIG_ERR BSF_ENABLE KEY_BYTE=MKEY QPN LOCAL_WRITE=ACCESS_LOCAL_WRITE
            REMOTE_READ=ACCESS_REMOTE_READ REMOTE_WRITE=ACCESS_REMOTE_WRITE ATOMIC=ACCESS_ATOMIC
            FREE"""),
        **named("CQE_", "MLX5_CQE_", """RX_WRITE_IMMEDIATE=RESP_WR_IMM RX_IMMEDIATE=RESP_SEND_IMM
            RX_INVALIDATE=RESP_SEND_INV SIGNATURE_ERROR=SIG_ERR"""),
        **named("SYNDROME_", "MLX5_CQE_SYNDROME_", """BIND=MW_BIND_ERR LOCAL_ACCESS=LOCAL_ACCESS_ERR
            REMOTE_INVALID_REQUEST=REMOTE_INVAL_REQ_ERR REMOTE_ACCESS=REMOTE_ACCESS_ERR
            REMOTE_OPERATION=REMOTE_OP_ERR RETRIES_EXCEEDED=TRANSPORT_RETRY_EXC_ERR
            RNR_RETRIES_EXCEEDED=RNR_RETRY_EXC_ERR"""),
        **named("SIG_CHECK_", "MLX5DV_SIG_MASK_T10DIF_",
                "GUARD APPLICATION=APPTAG REFERENCE=REFTAG"),
        "CTRL_SOLICITED": "MLX5_WQE_CTRL_SOLICITED",
    },
    "linux": {
        **named("CAP_", "MLX5_CAP_", "ROCE CRYPTO"),
        **named("QP_", "MLX5_QP_", """RESET=STATE_RST INIT=STATE_INIT RTR=STATE_RTR RTS=STATE_RTS
            ERROR=STATE_ERR SERVICE_RC=ST_RC MIGRATED=PM_MIGRATED"""),
        **named("QP_SET_", "MLX5_QP_OPTPAR_",
                "RRE RAE RWE PKEY_INDEX RNR_TIMEOUT PM_STATE PORT=PRI_PORT"),
        **named("CTRL_FENCE_", "MLX5_FENCE_MODE_", """NONE SMALL=INITIATOR_SMALL READS=FENCE
            STRONG=STRONG_ORDERING SMALL_AND_READS=SMALL_AND_FENCE"""),
        **named("UMR_FENCE_CAP_", "MLX5_CAP_UMR_FENCE_", "STRONG SMALL NONE"),
        **named("T10_", "MLX5_", """VALID=BSF_INL_VALID REFRESH=BSF_REFRESH_DIF GUARD_CRC=DIF_CRC
            GUARD_SUM=DIF_IPCS REPEAT=BSF_REPEAT_BLOCK COUNTS=BSF_INC_REFTAG
            APPLICATION_ESCAPE=BSF_APPTAG_ESCAPE BOTH_ESCAPE=BSF_APPREF_ESCAPE"""),
        "QP_RQ_OWN": "MLX5_NON_ZERO_RQ",
        "QP_RQ_NONE": "MLX5_ZERO_LEN_RQ",
        "WQE_MAX_SEGS": "MLX5_WQE_CTRL_DS_MASK",
        "READ_MAX_DATA_SEGS": "MLX5_MAX_SGE_RD",
        "UMR_SET_LOCAL_READ": "MLX5_MKEY_MASK_LR",
        "MKEY_SIGERR_PARITY":
            "1 << (31 - offsetof(struct mlx5_ifc_mkc_bits, expected_sigerr_count) % 32)",
        "REPEAT_OP": "MLX5_STRIDE_BLOCK_OP",
        "BSF_BYTES": "2 * sizeof(struct mlx5_bsf_inl) + offsetof(struct mlx5_bsf, w_inl)",
        "BSF_OCTWORDS": "MLX5_MKEY_BSF_OCTO_SIZE",
    },
    "dpdk": {
        **named("OBJECT_", "MLX5_GENERAL_OBJ_TYPE_", "DEK LOGIN=CRYPTO_LOGIN"),
        **named("DEK_", "MLX5_CRYPTO_KEY_",
                "128=SIZE_128b 256=SIZE_256b FOR_XTS=PURPOSE_AES_XTS FOR_GCM=PURPOSE_GCM"),
        **named("BSF_", "MLX5_BSF_", """SIZE_32=SIZE_32B SIZE_64=SIZE_64B SIZE_128=SIZE_128B
            TYPE_SIGNATURE=P_TYPE_SIGNATURE TYPE_CRYPTO=P_TYPE_CRYPTO"""),
        **named("SELECTOR_", "MLX5_BLOCK_SIZE_",
                "512=512B 520=520B 4096=4096B 4160=4160B 1M=1MB 4048=4048B"),
        **named("ORDER_", "MLX5_ENCRYPTION_ORDER_ENCRYPTED_", """WIRE=RAW_WIRE MEMORY=RAW_MEMORY
            WIRE_WITH_SIGNATURE=WIRE_SIGNATURE MEMORY_WITH_SIGNATURE=MEMORY_SIGNATURE"""),
        **named("CRYPTO_", "MLX5_", """TYPE_SHIFT=BSF_P_TYPE_OFFSET
            ORDER_SHIFT=ENCRYPTION_ORDER_OFFSET SELECTOR_SHIFT=BLOCK_SIZE_OFFSET"""),
        **named("MMO_", "MLX5_OPC_MOD_MMO_", "DMA COMPRESS=COMP DECOMPRESS=DECOMP"),
        **named("DEFLATE_", "WQE_GGA_COMP_", """WINDOW_SHIFT=WIN_SIZE_OFFSET
            BLOCK_SHIFT=BLOCK_SIZE_OFFSET DYNAMIC_SHIFT=DYNAMIC_SIZE_OFFSET"""),
        "DEFLATE_LOG_BLOCK_MAX": "MLX5_GGA_COMP_LOG_BLOCK_SIZE_MAX",
        "DEFLATE_DYNAMIC": "MLX5_GGA_COMP_LOG_DYNAMIC_SIZE_MAX",
        "BSF_SIZE_SHIFT": "MLX5_BSF_SIZE_OFFSET - MLX5_BSF_P_TYPE_OFFSET",
        "DEK_TAG_BYTES": "sizeof((struct mlx5_wqe_umr_bsf_seg){}.keytag)",
        "CTRL_CQE_AND_EVENT": "MLX5_COMP_CQE_AND_EQE << MLX5_COMP_MODE_OFFSET",
        "VENDOR_SYNDROME_MMO": "MLX5_GGA_COMP_OUT_OF_SPACE_SYNDROME_BE >> 16 & 0xff",
        "MMO_OUT_OF_SPACE": "MLX5_GGA_COMP_OUT_OF_SPACE_SYNDROME_BE & 0xff",
        "MMO_NO_FINAL_BLOCK": "MLX5_GGA_COMP_MISSING_BFINAL_SYNDROME_BE & 0xff",
    },
}

UNJUDGED = {name: source for source, names in {
    "rdma-core's providers/mlx5/, which reads or writes it in test_rdma_core.py": """
        CAP_BIT_CRC32C CAP_BIT_SIGERR_DETAILS IMPORT_WRAPPED_XTS INIT2INIT_BIT_EXTENDED
        INIT2INIT_BIT_SET_MMO""",
    "rdma-core's providers/mlx5/wqe.h and cq.c": """
        SIG_FORMAT_SHIFT SIG_CRC32C SIG_FROM_ZERO SIGERR_GUARD SIGERR_OF_TRANSFER SIGERR_WIRE
        SIGERR_MEMORY SIGERR_APPLICATION SIGERR_REFERENCE T10_SEED_ONES""",
    "SPDK's lib/mlx5/mlx5_umr.c": """
        SIG_WIRE_INIT SIG_WIRE_CHECK_GEN SIG_MEMORY_INIT SIG_MEMORY_CHECK_GEN SIG_CHECK_ALL""",
    "the mlx5_prm.h and the GCM driver of DPDK releases after 22.11": """
        CAP_BIT_LZ4_PLAIN CAP_BIT_LZ4_CHECKSUM CAP_BIT_INFLATE_V2 CAP_BIT_GCM_QP
        CAP_BIT_GCM_256_ENCRYPT CAP_BIT_GCM_128_ENCRYPT CAP_BIT_GCM_256_DECRYPT
        CAP_BIT_GCM_128_DECRYPT CAP_BIT_GCM_TAG_16 CAP_BIT_GCM_TAG_12 CAP_BIT_GCM_LOG_SIZE
        CAP_GCM_LOG_SIZE_WIDTH DEK_GCM_128_OFFSET UMR_LIST_ALIGNMENT MMO_CRYPTO GCM GCM_DECRYPT
        OPAQUE_V2_CRC32 OPAQUE_V2_ADLER32 OPAQUE_GCM_IV OPAQUE_GCM_TAG_BYTES
        OPAQUE_GCM_AAD_BYTES OPAQUE_V2_XXHASH32 LZ4 LZ4_PLAIN LZ4_CHECKSUM LZ4_INDEPENDENT""",
    "mkc_order_write_after_write_ro_only, in mstflint's hca_cap_table.adb and DPDK after 25.11":
        "CAP_BIT_RELAXED_ORDER_ONLY",
    "RFC 3394": "WRAP_BYTES",
    "the three bits that hold the kernel's fence modes": "CTRL_FENCE_MASK",
}.items() for name in names.split()}

MEMBERS = {
    ("mlxk_remote_seg", "rdma-core", "mlx5_wqe_raddr_seg"): ["rkey", {"addr": "raddr"}],
    ("mlxk_umr_ctrl_seg", "rdma-core", "mlx5_wqe_umr_ctrl_seg"): [
        "flags", "mkey_mask", {"klm_octwords": "klm_octowords", "bsf_octwords": "bsf_octowords"}],
    ("mlxk_mkey_seg", "rdma-core", "mlx5_wqe_mkey_context_seg"): [
        "free", "flags_pd", "start_addr", "len",
        {"access": "access_flags", "qpn_key_byte": "qpn_mkey"}],
    ("mlxk_klm", "rdma-core", "mlx5_wqe_umr_klm_seg"): ["byte_count", "mkey", "address"],
    ("mlxk_repeat_header", "rdma-core", "mlx5_wqe_umr_repeat_block_seg"): [
        "byte_count", "op", "repeat_count", {"entry_count": "num_ent"}],
    ("mlxk_repeat_entry", "rdma-core", "mlx5_wqe_umr_repeat_ent_seg"): [
        "stride", "byte_count", {"mkey": "memkey", "address": "va"}],
    ("mlxk_crypto_bsf", "dpdk", "mlx5_wqe_umr_bsf_seg"): ["raw_data_size", "keytag", {
        "format": "bs_bpt_eo_es", "selector": "bsp_res", "tweak": "xts_initial_tweak",
        "dek": "res_dp"}],
    ("mlxk_signature_bsf", "linux", "mlx5_bsf"): [{
        "size_type": "basic.bsf_size_sbs", "check_mask": "basic.check_byte_mask",
        "wire_selector": "basic.wire", "memory_selector": "basic.mem",
        "raw_data_size": "basic.raw_data_size", "wire_block": "basic.w_bfs_psv",
        "memory_block": "basic.m_bfs_psv", "transfer_flags": "ext.t_init_gen_pro_size",
        "wire_transfer": "ext.w_tfs_psv", "memory_transfer": "ext.m_tfs_psv",
        "wire_dif": "w_inl", "memory_dif": "m_inl"}],
    ("mlxk_dif_bsf", "linux", "mlx5_bsf_inl"): [{
        "flags": "vld_refresh", "application_tag": "dif_apptag", "reference_tag": "dif_reftag",
        "guard_type": "sig_type", "repeat_seed": "rp_inv_seed",
        "options": "dif_inc_ref_guard_check", "application_mask": "dif_app_bitmask_check"}],
    ("mlxk_psv_seg", "linux", "mlx5_seg_set_psv"): [
        "syndrome", {"psv": "psv_num", "crc": "transient_sig", "reference_tag": "ref_tag"}],
    ("mlxk_umr_wqe", "dpdk", "mlx5_umr_wqe"): [
        {"ctrl": "ctr", "umr": "ucseg", "context": "mkc", "list[0]": "kseg[0]"}],
    ("mlxk_mmo_wqe", "dpdk", "mlx5_wqe"): [{"ctrl": "cseg"}],
    ("mlxk_mmo_wqe", "dpdk", "mlx5_gga_wqe"): [
        "opaque_lkey", "gather", "scatter",
        {"control2": "gga_ctrl2", "opaque_addr": "opaque_vaddr"}],
    ("mlxk_mmo_opaque", "dpdk", "mlx5_gga_compress_opaque"): ["crc32", "adler32", {
        "syndrome": "syndrom", "scattered": "scattered_length", "gathered": "gathered_length"}],
    ("mlxk_sigerr_cqe", "linux", "mlx5_sig_err_cqe"): [
        "syndrome", "mkey", "qpn", "signature", "op_own",
        {"expected": "expected_trans_sig", "actual": "actual_trans_sig", "type": "rsvd22[0]",
         "domain": "rsvd22[1]", "offset": "err_offset", "expected_reference": "expected_reftag",
         "actual_reference": "actual_reftag"}],
}
