/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preloaded into dpdk-test-crypto-perf, this clears a cipher's dataunit_len. That program never
 * sets the field, so a driver gets what lay on its stack: 0 in some builds, and not in others.
 */
#include <dlfcn.h>
#include <rte_cryptodev.h>

void *rte_cryptodev_sym_session_create(uint8_t dev_id, struct rte_crypto_sym_xform *xforms,
				       struct rte_mempool *mp)
{
	__typeof__(rte_cryptodev_sym_session_create) *create = dlsym(RTLD_NEXT, __func__);

	if (xforms->type == RTE_CRYPTO_SYM_XFORM_CIPHER)
		xforms->cipher.dataunit_len = 0;
	return create(dev_id, xforms, mp);
}
