/* SPDX-License-Identifier: BSD-3-Clause */
/* The crypto class's device arguments. */
#ifndef MLXK_CRYPTO_ARGS_H
#define MLXK_CRYPTO_ARGS_H

#include "common/devx/crypto.h"
#include "drivers/bus/devargs.h"

enum mlxk_crypto_algo {
	MLXK_CRYPTO_XTS,
	MLXK_CRYPTO_GCM,
};

struct mlxk_crypto_args {
	uint64_t algo;
	uint64_t max_segments;
	uint64_t keytag;
	uint64_t credential_id;
	uint64_t kek_id;
	uint64_t locks_queues;
	const char *credential_file;
	const char *mode;
};

extern const struct mlxk_devarg mlxk_crypto_devargs[];

/* What the table cannot check. */
int mlxk_crypto_args_check(const char *subject, const struct mlxk_crypto_args *args);

/* Reads hexadecimal text. The caller wipes `credential`, after a failure too. */
int mlxk_crypto_credential_read(const char *subject, const char *path,
				uint8_t credential[MLXK_CREDENTIAL_BYTES]);

#endif
