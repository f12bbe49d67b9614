/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets up one compressdev for each driver, alike and on one pool, and deflates laps of buffers. */
#include "app/bench/compress.h"

#include <mlxk/sim.h>
#include <rte_compressdev.h>
#include <rte_random.h>
#include <zlib.h>

#include "app/common/cli.h"
#include "app/common/pool.h"

#define BURST 32
#define BYTES 2048
/* The model really deflates, which takes far longer than either driver. */
#define COMPRESS_LAP 64

static struct rte_mempool *pool;
static struct rte_comp_op storage[BURST], *ops[BURST];
static struct rte_mbuf *mbufs[2 * BURST];
static uint8_t plain[BYTES], device_ids[SIDES];
static void *xforms[SIDES];
static uint64_t setup_commands[SIDES];

uint16_t measured_put(uint8_t device, struct rte_comp_op **given, uint16_t count);
uint16_t measured_get(uint8_t device, struct rte_comp_op **taken, uint16_t count);

__rte_noinline uint16_t measured_put(uint8_t device, struct rte_comp_op **given, uint16_t count)
{
	return rte_compressdev_enqueue_burst(device, 0, given, count);
}

__rte_noinline uint16_t measured_get(uint8_t device, struct rte_comp_op **taken, uint16_t count)
{
	return rte_compressdev_dequeue_burst(device, 0, taken, count);
}

static int start_device(enum side side)
{
	struct rte_compressdev_config config = { .nb_queue_pairs = 1, .max_nb_priv_xforms = 1 };
	const struct rte_comp_xform xform = {
		RTE_COMP_COMPRESS,
		.compress = { .algo = RTE_COMP_ALGO_DEFLATE,
			      .deflate.huffman = RTE_COMP_HUFFMAN_DYNAMIC,
			      .level = RTE_COMP_LEVEL_MIN,
			      .window_size = MAX_WBITS,
			      .chksum = RTE_COMP_CHECKSUM_CRC32 },
	};
	int id = rte_compressdev_get_dev_id(side == OURS ? "mlx5_0" : "mlx5_1"), err;
	struct rte_compressdev_info info;
	uint64_t before = 0;

	if (id < 0)
		return cli_fail(-ENODEV,
				"%s: no compressdev; the stock one needs librte-compress-mlx5",
				side_names[side]);
	device_ids[side] = id;
	rte_compressdev_info_get(id, &info);
	err = bench_check_driver(side, info.driver_name);
	if (err)
		return err;
	err = rte_compressdev_configure(id, &config);
	mlxk_sim_counter(side, "commands", &before);
	if (!err)
		err = rte_compressdev_queue_pair_setup(id, 0, LAP, 0);
	mlxk_sim_counter(side, "commands", &setup_commands[side]);
	setup_commands[side] -= before;
	if (!err)
		err = rte_compressdev_start(id);
	if (!err)
		err = rte_compressdev_private_xform_create(id, &xform, &xforms[side]);
	return err ? cli_fail(-EIO, "%s: the compressdev does not start", side_names[side]) : 0;
}

static int open_devices(const void *settings __rte_unused)
{
	int err = pool_create(RTE_DIM(mbufs), 0, RTE_PKTMBUF_HEADROOM + BYTES, &pool);

	if (!err && rte_pktmbuf_alloc_bulk(pool, mbufs, RTE_DIM(mbufs)))
		err = cli_fail(-ENOMEM, "no memory for the operations");
	rte_srand(0);
	for (unsigned int i = 0; i < BYTES; i++)
		plain[i] = 'a' + rte_rand_max(4);
	for (unsigned int i = 0; !err && i < RTE_DIM(mbufs); i++)
		memcpy(rte_pktmbuf_append(mbufs[i], BYTES), plain, BYTES);
	for (enum side side = 0; !err && side < SIDES; side++)
		err = start_device(side);
	return err;
}

static int run_burst(enum side side, struct stopwatch watches[PHASES])
{
	uint16_t accepted, returned;

	for (unsigned int i = 0; i < BURST; i++) {
		ops[i] = &storage[i];
		storage[i] = (struct rte_comp_op){ .private_xform = xforms[side],
						   .m_src = mbufs[i],
						   .m_dst = mbufs[BURST + i],
						   .src.length = BYTES,
						   .flush_flag = RTE_COMP_FLUSH_FINAL,
						   .status = RTE_COMP_OP_STATUS_NOT_PROCESSED };
	}
	stopwatch_start(&watches[0]);
	accepted = measured_put(device_ids[side], ops, BURST);
	stopwatch_stop(&watches[0]);
	mlxk_sim_step();
	stopwatch_start(&watches[1]);
	returned = measured_get(device_ids[side], ops, BURST);
	stopwatch_stop(&watches[1]);
	if (accepted != BURST || returned != BURST)
		return cli_fail(-EIO, "%s: of %u operations, %u went in and %u came back",
				side_names[side], BURST, accepted, returned);
	return 0;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES])
{
	int err = 0;

	for (unsigned int done = 0; !err && done < COMPRESS_LAP; done += BURST)
		err = run_burst(side, watches);
	return err;
}

static bool zlib_restores(const struct rte_comp_op *op)
{
	uint8_t restored[BYTES];
	z_stream stream = { .next_in = rte_pktmbuf_mtod(op->m_dst, uint8_t *),
			    .avail_in = op->produced,
			    .next_out = restored,
			    .avail_out = BYTES };
	bool ended = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
		     inflate(&stream, Z_FINISH) == Z_STREAM_END;

	inflateEnd(&stream);
	return ended && stream.total_out == BYTES && memcmp(restored, plain, BYTES) == 0 &&
	       op->status == RTE_COMP_OP_STATUS_SUCCESS &&
	       op->output_chksum == crc32(0, plain, BYTES);
}

static int verify(enum side side)
{
	struct stopwatch unused[PHASES] = { 0 };
	int err;

	for (unsigned int i = 0; i < BURST; i++)
		memset(rte_pktmbuf_mtod(mbufs[BURST + i], void *), 0, BYTES);
	err = run_burst(side, unused);
	for (unsigned int i = 0; !err && i < BURST; i++)
		if (!zlib_restores(ops[i]))
			err = cli_fail(-EIO, "%s: zlib does not restore operation %u",
				       side_names[side], i);
	return err;
}

static json_t *describe(enum side side)
{
	struct rte_compressdev_info info;

	rte_compressdev_info_get(device_ids[side], &info);
	return json_pack("{ss sI}", "driver", info.driver_name, "setup_commands",
			 (json_int_t)setup_commands[side]);
}

static void close_devices(void)
{
	for (enum side side = 0; side < SIDES; side++) {
		if (!xforms[side])
			continue;
		rte_compressdev_private_xform_free(device_ids[side], xforms[side]);
		rte_compressdev_stop(device_ids[side]);
	}
	rte_mempool_free(pool);
}

const struct workload compress_workload = {
	.unit = "op",
	.lap_length = COMPRESS_LAP,
	.phases = { "put", "get" },
	.open = open_devices,
	.lap = run_lap,
	.verify = verify,
	.describe = describe,
	.close = close_devices,
};
