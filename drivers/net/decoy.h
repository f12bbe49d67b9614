/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The rte_pmd_mlx5_* functions take any port's private data for the stock driver's struct
 * mlx5_priv, and write through its pointers. A program is bound to them before -d loads us, so we
 * cannot replace them. Our private data begins with this instead: a stock port with no features.
 */
#ifndef MLXK_NET_DECOY_H
#define MLXK_NET_DECOY_H

/* From DPDK 22.11 to 25.11, mlx5_priv has up to 16,336 bytes, and its `sh` up to 2,512. */
struct mlxk_decoy {
	void *priv[3072];
	void *sh[512];
};

/* It must be zeroed. `cdev` is only read, and lies 128 or 192 bytes into `sh`, among names. */
static inline void mlxk_decoy_init(struct mlxk_decoy *decoy)
{
	decoy->priv[1] = decoy->sh;
	for (unsigned int offset = 128; offset <= 192; offset += sizeof(void *))
		decoy->sh[offset / sizeof(void *)] = &decoy->priv[2];
}

#endif
