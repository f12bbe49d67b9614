/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies with a checksum and inserts T10 DIF on the CPU, through ISA-L. It also judges the others.
 */
#include <endian.h>

#include <isa-l/crc.h>

#include "app/bench/offload/offload.h"

static const struct offload_settings *settings;
static struct offload_buffers *buffers;

uint32_t offload_isal_copy_crc(uint8_t *to, uint8_t *from, uint32_t bytes)
{
	memcpy(to, from, bytes);
	return ~crc32_iscsi(from, (int)bytes, UINT32_MAX);
}

void offload_isal_insert(uint8_t *to, uint8_t *from, uint32_t bytes)
{
	uint64_t tags = (uint64_t)OFFLOAD_APPLICATION_TAG << 32 | OFFLOAD_REFERENCE_TAG;

	for (uint32_t at = 0; at < bytes; at += OFFLOAD_BLOCK) {
		uint64_t guard = crc16_t10dif_copy(0, to, from + at, OFFLOAD_BLOCK);
		uint64_t field = htobe64(guard << 48 | tags++);

		to = mempcpy(to + OFFLOAD_BLOCK, &field, sizeof(field));
	}
}

static int open_library(const struct offload_settings *chosen, struct offload_buffers *given)
{
	settings = chosen;
	buffers = given;
	return 0;
}

static void close_library(void)
{
}

static int post(uint64_t first __rte_unused)
{
	for (size_t i = 0; i < OFFLOAD_BURST; i++) {
		if (settings->work == OFFLOAD_COPY_CRC)
			buffers->checksums[i] = offload_isal_copy_crc(
				buffers->to[i], buffers->from[i], settings->bytes);
		else
			offload_isal_insert(buffers->to[i], buffers->from[i], settings->bytes);
	}
	return 0;
}

/* The work was done in the call. */
static unsigned int poll_burst(uint64_t first __rte_unused)
{
	return OFFLOAD_BURST;
}

const struct offload_library offload_isal = {
	"ISA-L", open_library, post, poll_burst, close_library,
};
