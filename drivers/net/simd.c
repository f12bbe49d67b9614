/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks the CPU for what each set of kernels is compiled with. */

#include "drivers/net/simd.h"

#include <rte_cpuflags.h>
#include <rte_vect.h>

#if defined(RTE_ARCH_X86_64)

const struct mlxk_vector_paths *mlxk_vector_paths(void)
{
	static const struct mlxk_vector_paths avx2 = { "Vector AVX2", mlxk_rx_burst_avx2,
						       "Vector AVX2 eMPW", mlxk_tx_burst_avx2 };
	uint16_t limit = rte_vect_get_max_simd_bitwidth();

	/* Not DPDK's flags, which ask only the CPU and not whether the kernel saves the registers.
	 */
	if (limit < RTE_VECT_SIMD_256 || !__builtin_cpu_supports("avx2") ||
	    !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
	    rte_cpu_get_flag_enabled(RTE_CPUFLAG_MOVBE) != 1)
		return NULL;
	return &avx2;
}

#elif defined(RTE_ARCH_ARM64)

const struct mlxk_vector_paths *mlxk_vector_paths(void)
{
	static const struct mlxk_vector_paths neon = { "Vector NEON", mlxk_rx_burst_neon,
						       "Vector NEON eMPW", mlxk_tx_burst_neon };

	return rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_128 ? &neon : NULL;
}

#else

const struct mlxk_vector_paths *mlxk_vector_paths(void)
{
	return NULL;
}

#endif
