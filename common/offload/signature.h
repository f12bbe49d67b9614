/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a CRC32C mismatch from going unreported.
 *
 * The adapter reports one only if the mkey's last UMR gave the parity of the mismatches so far,
 * which nobody knows while a check is in flight. A UMR does not say whether its transfer will check
 * or generate, so a queue pair that has posted one looks at the keys of all its transfers.
 */
#ifndef MLXK_OFFLOAD_SIGNATURE_H
#define MLXK_OFFLOAD_SIGNATURE_H

#include <mlxk/umr.h>

#include "common/offload/mkey.h"
#include "common/offload/qp.h"

/* Before a CRC32C UMR. 0, or -EBUSY if it ends a checksum while the key's last check is in flight.
 */
int mlxk_signature_configure(struct mlxk_qp *qp, struct mlxk_mkey *mkey,
			     enum mlxk_crc_domain domain, bool ends_checksum);

/* Before a transfer. 0, or -EBUSY if it would check a key that may have had its one report. */
int mlxk_signature_transfer(const struct mlxk_qp *qp, const struct mlxk_sge *sges,
			    unsigned int count, struct mlxk_remote far, bool writes_far);

#endif
