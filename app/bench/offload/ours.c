/* SPDX-License-Identifier: BSD-3-Clause */
/* The writes, through libmlxk's public functions. */
#include <mlxk/mlxk.h>

#include "app/bench/offload/offload.h"

static struct offload_buffers *buffers;
static struct mlxk_device *device;
static struct mlxk_region *region;
static struct mlxk_cq *cq;
static struct mlxk_qp *qp;
static uint32_t lkey, rkey;

static struct mlxk_key *xts_key;
static struct mlxk_xts xts = { .block = MLXK_XTS_BLOCK_4096, .order = MLXK_XTS_WIRE };
static struct mlxk_mkey_pool *pool;
static struct mlxk_mkey *mkeys[OFFLOAD_BURST];
static uint32_t mkey_values[OFFLOAD_BURST];

static int create_dek_and_mkeys(void)
{
	const struct mlxk_mkey_pool_attr attr = { .count = OFFLOAD_BURST };
	int err = mlxk_key_create(
		&(struct mlxk_key_attr){ offload_xts_key, sizeof(offload_xts_key) }, &xts_key);

	if (!err)
		err = mlxk_key_get_dek(xts_key, device, &xts.dek);
	if (!err)
		err = mlxk_mkey_pool_create(device, MLXK_KIND_CRYPTO, &attr);
	if (!err)
		err = mlxk_mkey_pool_acquire(device, MLXK_KIND_CRYPTO, &pool);
	if (!err)
		err = mlxk_mkey_pool_get(pool, mkeys, OFFLOAD_BURST);
	for (unsigned int i = 0; !err && i < OFFLOAD_BURST; i++)
		mkey_values[i] = mlxk_mkey_value(mkeys[i]);
	return err;
}

static int open_library(const struct offload_settings *settings, struct offload_buffers *given)
{
	int err = mlxk_device_open(side_addresses[OURS], &device);

	buffers = given;
	if (!err)
		err = mlxk_region_register(device, buffers, sizeof(*buffers),
					   MLXK_ACCESS_READ_WRITE, &region);
	if (!err)
		err = mlxk_cq_create(device, &(struct mlxk_cq_attr){ .depth = 2 * OFFLOAD_BURST },
				     &cq);
	if (!err)
		err = mlxk_qp_create(cq, &(struct mlxk_qp_attr){ .depth = 2 * OFFLOAD_BURST }, &qp);
	if (err)
		return err;
	lkey = mlxk_region_local_key(region);
	rkey = mlxk_region_remote_key(region);
	return settings->work == OFFLOAD_XTS ? create_dek_and_mkeys() : 0;
}

static void close_library(void)
{
	mlxk_qp_destroy(qp);
	mlxk_cq_destroy(cq);
	if (pool) {
		mlxk_mkey_pool_put(pool, mkeys, OFFLOAD_BURST);
		mlxk_mkey_pool_release(pool);
		mlxk_mkey_pool_destroy(device, MLXK_KIND_CRYPTO);
	}
	mlxk_key_destroy(xts_key);
	mlxk_region_deregister(region);
	mlxk_device_close(device);
}

static int post_plain(uint64_t first)
{
	struct mlxk_request request = { .signal = MLXK_SIGNAL_ALWAYS };
	struct mlxk_sge from = { .length = OFFLOAD_BYTES, .key = lkey };
	int err = 0;

	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		request.id = first + i;
		from.address = (uintptr_t)buffers->from[i];
		err |= mlxk_qp_write(qp, &request, &from, 1,
				     (struct mlxk_remote){ (uintptr_t)buffers->to[i], rkey });
	}
	return err;
}

static int post_encrypted(uint64_t first)
{
	static const struct mlxk_request silent;
	struct mlxk_request request = { .fence = MLXK_FENCE_UMR, .signal = MLXK_SIGNAL_ALWAYS };
	struct mlxk_sge from = { .length = OFFLOAD_BYTES, .key = lkey }, through = from;
	int err = 0;

	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		request.id = xts.tweak.low = first + i;
		from.address = (uintptr_t)buffers->from[i];
		through.key = mkey_values[i];
		err |= mlxk_umr_xts(qp, &silent, mkeys[i], &from, 1, &xts);
		err |= mlxk_qp_write(qp, &request, &through, 1,
				     (struct mlxk_remote){ (uintptr_t)buffers->to[i], rkey });
	}
	return err;
}

static int post(uint64_t first)
{
	int err = xts_key ? post_encrypted(first) : post_plain(first);

	mlxk_qp_ring(qp);
	return err;
}

static unsigned int poll_burst(uint64_t first)
{
	struct mlxk_completion completions[OFFLOAD_BURST];
	unsigned int count = mlxk_cq_poll(cq, completions, OFFLOAD_BURST), good = 0;

	while (good < count && completions[good].result == MLXK_RESULT_OK &&
	       completions[good].id == first + good)
		good++;
	return good;
}

const struct offload_library offload_ours = {
	"libmlxk", open_library, post, poll_burst, close_library,
};
