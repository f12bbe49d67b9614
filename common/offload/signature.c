/* SPDX-License-Identifier: BSD-3-Clause */
/* Follows the checks that a queue pair makes through signature mkeys. */

#include "common/offload/signature.h"

static bool has_check_in_flight(const struct mlxk_qp *qp, const struct mlxk_mkey *mkey)
{
	return mkey->check.connection == qp->connection &&
	       qp->posted - mkey->check.posted < mlxk_qp_flight(qp).pending;
}

int mlxk_signature_configure(struct mlxk_qp *qp, struct mlxk_mkey *mkey,
			     enum mlxk_crc_domain domain, bool ends_checksum)
{
	if (ends_checksum && has_check_in_flight(qp, mkey))
		return -EBUSY;
	mkey->check.when_read = ends_checksum && domain == MLXK_CRC_MEMORY;
	mkey->check.when_written = ends_checksum && domain == MLXK_CRC_WIRE;
	mkey->check.errors_at_umr = __atomic_load_n(&mkey->signature_errors, __ATOMIC_RELAXED);
	/* An accelerator's keys have no pool, and only generate. */
	if (mkey->pool && mkey->pool != qp->signature_pool) {
		mlxk_offload_pool_drop(qp->signature_pool);
		mlxk_offload_pool_hold(mkey->pool);
		qp->signature_pool = mkey->pool;
		qp->max_fast_bytes = 0;
	}
	return 0;
}

/* The mkey, if this use of it checks a checksum. */
static struct mlxk_mkey *checking_key(const struct mlxk_qp *qp, struct mlxk_remote place,
				      bool written)
{
	struct mlxk_mkey *mkey;

	if (place.address > MLXK_MAX_LENGTH ||
	    mlxk_mkey_pool_find(qp->signature_pool, place.key, &mkey))
		return NULL;
	return (written ? mkey->check.when_written : mkey->check.when_read) ? mkey : NULL;
}

static bool may_have_reported(const struct mlxk_qp *qp, const struct mlxk_mkey *mkey)
{
	return has_check_in_flight(qp, mkey) ||
	       mlxk_mkey_signature_errors(mkey) != mkey->check.errors_at_umr;
}

int mlxk_signature_transfer(const struct mlxk_qp *qp, const struct mlxk_sge *sges,
			    unsigned int count, struct mlxk_remote far, bool writes_far)
{
	struct mlxk_mkey *checked[MLXK_WQE_MAX_SEGS];
	unsigned int found = 0;

	for (unsigned int i = 0; i <= count; i++) {
		struct mlxk_remote place =
			i < count ? (struct mlxk_remote){ sges[i].address, sges[i].key } : far;
		struct mlxk_mkey *mkey = checking_key(qp, place, (i == count) == writes_far);

		if (!mkey || (i < count && !sges[i].length))
			continue;
		/* A later address continues the check that an earlier transfer began. */
		if (!place.address && may_have_reported(qp, mkey))
			return -EBUSY;
		checked[found++] = mkey;
	}
	while (found--) {
		checked[found]->check.connection = qp->connection;
		checked[found]->check.posted = qp->posted + 1;
	}
	return 0;
}
