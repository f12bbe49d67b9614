# SPDX-License-Identifier: BSD-3-Clause
"""How the pairs of layout_pairs.py change with the headers of later DPDK and Linux releases."""

from layout_reference import kernel_version
from releases import DPDK

GCM_CAPS = {
    "QP": "crypto_mmo_qp", "LOG_SIZE": "log_crypto_mmo_max_size",
    "TAG_16": "gcm_auth_tag_128", "TAG_12": "gcm_auth_tag_96",
    **{f"{bits}_{way.upper()}": f"crypto_aes_gcm_{bits}_{way}"
       for bits in (128, 256) for way in ("encrypt", "decrypt")},
}
GENERAL_CAPS = {"LZ4_PLAIN": "decompress_lz4_no_checksum_v2",
                "LZ4_CHECKSUM": "decompress_lz4_checksum_v2", "INFLATE_V2": "decompress_deflate_v2"}

# What DPDK 22.11 lacks, and 24.11 can judge.
LATER_IN_DPDK = {
    **{f"CAP_BIT_GCM_{ours}": f"offsetof(struct mlx5_ifc_crypto_caps_bits, {theirs})"
       for ours, theirs in GCM_CAPS.items()},
    **{f"CAP_BIT_{ours}": f"offsetof(struct mlx5_ifc_cmd_hca_cap_bits, {theirs})"
       for ours, theirs in GENERAL_CAPS.items()},
    "CAP_GCM_LOG_SIZE_WIDTH":
        "sizeof((struct mlx5_ifc_crypto_caps_bits){}.log_crypto_mmo_max_size)",
    "MMO_CRYPTO": "MLX5_OPC_MOD_MMO_CRYPTO",
    "GCM": "MLX5_ENCRYPTION_TYPE_AES_GCM << MLX5_CRYPTO_MMO_TYPE_OFFSET",
    "GCM_DECRYPT": "1 << MLX5_CRYPTO_MMO_OP_OFFSET",
    "OPAQUE_V2_CRC32": "offsetof(union mlx5_gga_compress_opaque, v2.crc32)",
    "OPAQUE_V2_ADLER32": "offsetof(union mlx5_gga_compress_opaque, v2.adler32)",
    "OPAQUE_V2_XXHASH32": "offsetof(union mlx5_gga_compress_opaque, v2.xxh32)",
    "LZ4": "WQE_GGA_DECOMP_LZ4 << WQE_GGA_DECOMP_TYPE_OFFSET",
    "LZ4_PLAIN": "MLX5_GGA_DECOMP_LZ4_BLOCK_WITHOUT_CHECKSUM << WQE_GGA_DECOMP_PARAMS_OFFSET",
    "LZ4_CHECKSUM": "MLX5_GGA_DECOMP_LZ4_BLOCK_WITH_CHECKSUM << WQE_GGA_DECOMP_PARAMS_OFFSET",
    "LZ4_INDEPENDENT": "1 << WQE_GGA_DECOMP_BLOCK_INDEPENDENT_OFFSET",
    "OPAQUE_GCM_IV": "offsetof(union mlx5_gga_crypto_opaque, cp.iv)",
    "OPAQUE_GCM_TAG_BYTES": "offsetof(union mlx5_gga_crypto_opaque, cp.tag_size)",
    "OPAQUE_GCM_AAD_BYTES": "offsetof(union mlx5_gga_crypto_opaque, cp.aad_size)",
}


def follow_releases(constants, members, unjudged):
    if DPDK >= (24, 11):
        constants["dpdk"].update(LATER_IN_DPDK)
        for name in LATER_IN_DPDK:
            del unjudged[name]
        # It became a union of two versions, and the gathered length lost its name.
        del members["mlxk_mmo_opaque", "dpdk", "mlx5_gga_compress_opaque"]
        members["mlxk_mmo_opaque", "dpdk", "compress_opaque"] = [{
            "syndrome": "all.syndrome", "scattered": "all.scattered_length",
            "gathered": "all.v1.reserved1[0]", "crc32": "all.v1.crc32",
            "adler32": "all.v1.adler32"}]
    if kernel_version() > (6, 12):
        del constants["linux"]["ETH_INSERT_VLAN"]
        unjudged["ETH_INSERT_VLAN"] = "Linux 6.12's qp.h"
