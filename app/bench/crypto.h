/* SPDX-License-Identifier: BSD-3-Clause */
/* The crypto workload: each driver encrypts buffers with AES-256-XTS, on one queue pair. */
#ifndef MLXK_APP_BENCH_CRYPTO_H
#define MLXK_APP_BENCH_CRYPTO_H

#include "app/bench/bench.h"

#define CRYPTO_MAX_BYTES 4096
/* The model really encrypts, which takes far longer than either driver. */
#define CRYPTO_LAP 64

/* Zeros give 4 KiB in place, in bursts of 32. */
struct crypto_settings {
	uint16_t burst; /* up to 32, dividing CRYPTO_LAP */
	bool out_of_place;
	bool mixed_lengths; /* 1 to 8 data units of 512 bytes, each unlike its neighbours */
};

extern const struct workload crypto_workload;

#endif
