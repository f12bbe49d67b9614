/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of the crypto class's device arguments, and the file that one of them names. */

#include "drivers/crypto/args.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "common/log.h"

#define OBJECT_ID_MAX 0xffffff
#define AT(field) offsetof(struct mlxk_crypto_args, field)

const struct mlxk_devarg mlxk_crypto_devargs[] = {
	{ "algo", MLXK_DEVARG_NUMBER, AT(algo), .max = MLXK_CRYPTO_GCM },
	{ "max_segs_num", MLXK_DEVARG_NUMBER, AT(max_segments), .min = 1, .max = UINT16_MAX,
	  .initial = 8 },
	{ "keytag", MLXK_DEVARG_NUMBER, AT(keytag), .max = UINT64_MAX },
	{ "wcs_file", MLXK_DEVARG_TEXT, .offset = AT(credential_file) },
	{ "credential_id", MLXK_DEVARG_NUMBER, AT(credential_id), .max = OBJECT_ID_MAX },
	{ "import_kek_id", MLXK_DEVARG_NUMBER, AT(kek_id), .max = OBJECT_ID_MAX },
	{ "crypto_mode", MLXK_DEVARG_TEXT, .offset = AT(mode) },
	{ "qp_lock_en", MLXK_DEVARG_NUMBER, AT(locks_queues), .max = 1, .initial = 1 },
	{ 0 },
};

int mlxk_crypto_args_check(const char *subject, const struct mlxk_crypto_args *args)
{
	if (args->algo == MLXK_CRYPTO_GCM && args->keytag)
		return MLXK_FAIL(-EINVAL, subject,
				 "AES-GCM keys have no tag; drop keytag, or algo=1");
	if (!args->mode)
		return 0;
	if (strcmp(args->mode, "full_capable") != 0 && strcmp(args->mode, "ipsec_opt") != 0)
		return MLXK_FAIL(
			-EINVAL, subject,
			"bad device argument crypto_mode=%s; give full_capable or ipsec_opt",
			args->mode);
	MLXK_LOG(NOTICE, subject, "crypto_mode=%s is ignored: every layout of buffers is taken",
		 args->mode);
	return 0;
}

static int next_mark(FILE *file)
{
	int mark;

	do
		mark = getc(file);
	while (isspace(mark));
	return mark;
}

static bool read_hex(FILE *file, uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < 2 * count; i++) {
		int mark = next_mark(file);

		if (!isxdigit(mark))
			return false;
		bytes[i / 2] = (i % 2 ? bytes[i / 2] << 4 : 0) |
			       (isdigit(mark) ? mark - '0' : tolower(mark) - 'a' + 10);
	}
	return next_mark(file) == EOF;
}

int mlxk_crypto_credential_read(const char *subject, const char *path,
				uint8_t credential[MLXK_CREDENTIAL_BYTES])
{
	FILE *file = fopen(path, "re");
	bool whole;

	if (!file)
		return MLXK_FAIL(-errno, subject, "cannot open wcs_file=%s (%s)", path,
				 strerror(errno));
	setbuf(file, NULL); /* A buffer would be freed with the text still in it. */
	whole = read_hex(file, credential, MLXK_CREDENTIAL_BYTES);
	fclose(file);
	if (!whole)
		return MLXK_FAIL(
			-EINVAL, subject,
			"wcs_file=%s must hold the wrapped credential, as %u hexadecimal digits, and no more",
			path, (unsigned int)(2 * MLXK_CREDENTIAL_BYTES));
	return 0;
}
