/* SPDX-License-Identifier: BSD-3-Clause */
/* Which kernels this process may run. */
#ifndef MLXK_NET_SIMD_H
#define MLXK_NET_SIMD_H

#include <stdbool.h>

#include <rte_cpuflags.h>
#include <rte_vect.h>

#ifdef RTE_ARCH_X86_64
static inline bool mlxk_may_use_avx2(void)
{
	return rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_256 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX2) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_BMI1) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_BMI2) == 1 &&
	       rte_cpu_get_flag_enabled(RTE_CPUFLAG_MOVBE) == 1;
}
#endif

#endif
