/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Encrypts a file in sectors with AES-XTS, and prints each plain sector's CRC32C.
 *
 *	cc -o seal seal.c $(pkg-config --cflags --libs mlxk)
 *	head -c 64 /dev/urandom >key
 *	./seal mlx5_0 key disk.img disk.sealed
 *
 * A sector's tweak is its number, as with dm-crypt's plain64. Zeros fill up the last sector.
 */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mlxk/mlxk.h>

#define SECTOR 512
#define BATCH 32

static struct {
	uint8_t plain[BATCH][SECTOR];
	uint8_t sealed[BATCH][SECTOR];
} buffers;

static void check(int err, const char *what)
{
	if (err) {
		fprintf(stderr, "seal: %s: %s\n", what, strerror(-err));
		exit(EXIT_FAILURE);
	}
}

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	check(file ? 0 : -errno, path);
	return file;
}

static struct mlxk_key *load_key(const char *path)
{
	uint8_t bytes[128];
	struct mlxk_key_attr attr = { .bytes = bytes };
	FILE *file = open_file(path, "rb");
	struct mlxk_key *key;

	setbuf(file, NULL);
	attr.length = fread(bytes, 1, sizeof(bytes), file);
	fclose(file);
	check(mlxk_key_create(&attr, &key), path);
	explicit_bzero(bytes, sizeof(bytes));
	return key;
}

/* One operation encrypts all sectors, and one for each checksums it. They run together. */
static void seal(struct mlxk_accel *accel, const struct mlxk_region *region,
		 const struct mlxk_cipher *cipher, uint32_t count)
{
	const struct mlxk_sge from = mlxk_region_sge(region, buffers.plain, count * SECTOR);
	const struct mlxk_sge to = mlxk_region_sge(region, buffers.sealed, count * SECTOR);
	struct mlxk_sge sectors[BATCH];
	struct mlxk_accel_done done;

	check(mlxk_accel_encrypt(accel, UINT64_MAX, cipher, (struct mlxk_sgl){ &to, 1 },
				 (struct mlxk_sgl){ &from, 1 }),
	      "encrypt");
	for (uint32_t i = 0; i < count; i++) {
		sectors[i] = mlxk_region_sge(region, buffers.plain[i], SECTOR);
		check(mlxk_accel_crc32c(accel, cipher->tweak.low + i, 0,
					(struct mlxk_sgl){ &sectors[i], 1 }),
		      "checksum");
	}
	for (uint32_t left = count + 1; left; left--) {
		while (mlxk_accel_poll(accel, &done, 1) == 0)
			;
		check(done.result == MLXK_RESULT_OK ? 0 : -EIO, mlxk_result_text(done.result));
		if (done.id != UINT64_MAX)
			printf("%" PRIu64 " %08" PRIx32 "\n", done.id, done.crc32c);
	}
}

int main(int argc, char **argv)
{
	const struct mlxk_accel_attr attr = { .depth = BATCH + 1 };
	struct mlxk_cipher cipher = { .block = MLXK_XTS_BLOCK_512 };
	struct mlxk_device *device;
	struct mlxk_region *region;
	struct mlxk_accel *accel;
	struct mlxk_key *key;
	FILE *input, *output;
	size_t bytes;

	if (argc != 5) {
		fputs("Usage: seal DEVICE KEY_FILE INPUT NEW_OUTPUT\n", stderr);
		return 2;
	}
	check(mlxk_device_open(argv[1], &device), argv[1]);
	cipher.key = key = load_key(argv[2]);
	check(mlxk_accel_create(device, &attr, &accel), "accelerator");
	check(mlxk_region_register(device, &buffers, sizeof(buffers), MLXK_ACCESS_READ_WRITE,
				   &region),
	      "memory");
	input = open_file(argv[3], "rb");
	output = open_file(argv[4], "wbx");

	while ((bytes = fread(buffers.plain, 1, sizeof(buffers.plain), input)) > 0) {
		uint32_t count = (bytes + SECTOR - 1) / SECTOR;

		memset((uint8_t *)buffers.plain + bytes, 0, sizeof(buffers.plain) - bytes);
		seal(accel, region, &cipher, count);
		check(fwrite(buffers.sealed, SECTOR, count, output) == count ? 0 : -errno, argv[4]);
		cipher.tweak.low += count;
	}
	check(ferror(input) ? -EIO : 0, argv[3]);
	check(fclose(output) ? -errno : 0, argv[4]);
	fclose(input);

	check(mlxk_accel_destroy(accel), "accelerator");
	check(mlxk_region_deregister(region), "memory");
	check(mlxk_key_destroy(key), "key");
	check(mlxk_device_close(device), argv[1]);
	return 0;
}
