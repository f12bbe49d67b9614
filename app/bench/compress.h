/* SPDX-License-Identifier: BSD-3-Clause */
/* The compress workload: each driver deflates buffers of 2 KiB in bursts of 32, with a CRC32. */
#ifndef MLXK_APP_BENCH_COMPRESS_H
#define MLXK_APP_BENCH_COMPRESS_H

#include "app/bench/bench.h"

extern const struct workload compress_workload;

#endif
