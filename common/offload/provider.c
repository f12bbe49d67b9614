/* SPDX-License-Identifier: BSD-3-Clause */
/* The flag by which one module says that it configures UMRs for the others. */

#include <mlxk/umr.h>

static bool provided;

void mlxk_umr_set_provider(bool present)
{
	__atomic_store_n(&provided, present, __ATOMIC_RELEASE);
}

bool mlxk_umr_has_provider(void)
{
	return __atomic_load_n(&provided, __ATOMIC_ACQUIRE);
}
