/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A record is a length and a frame. It never wraps: one that starts near the end runs on into
 * spare bytes behind the ring, and the bytes that it would have wrapped to stay unused.
 */
#include "sim/wire/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/run/run.h"

#define RECORD_ALIGN 8

struct record {
	uint32_t length;
	uint8_t data[];
};

struct sim_ring {
	alignas(64) _Atomic uint64_t produced;
	uint64_t origin; /* The position of bytes[0]. The producer moves it while the ring is empty.
			  */
	alignas(64) _Atomic uint64_t consumed;
	alignas(64) uint8_t bytes[SIM_RING_BYTES + sizeof(struct record) + SIM_FRAME_MAX];
};

static size_t record_size(size_t length)
{
	return (sizeof(struct record) + length + RECORD_ALIGN - 1) & ~(size_t)(RECORD_ALIGN - 1);
}

static struct record *record_at(struct sim_ring *ring, uint64_t position)
{
	return (struct record *)&ring->bytes[(position - ring->origin) % SIM_RING_BYTES];
}

int sim_ring_map(unsigned int port, enum sim_ring_side side, struct sim_ring **ring)
{
	char path[PATH_MAX];
	int fd, error;

	sim_run_path(path, "ring.%u.%d", port, side);
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	/* A full disk is to be an error here, not a SIGBUS later. */
	error = posix_fallocate(fd, 0, sizeof(**ring));
	if (!error) {
		void *mapped =
			mmap(NULL, sizeof(**ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (mapped == MAP_FAILED)
			error = errno;
		else
			*ring = mapped;
	}
	close(fd);
	return -error;
}

void sim_ring_unmap(struct sim_ring *ring)
{
	if (ring)
		munmap(ring, sizeof(*ring));
}

bool sim_ring_has_room(const struct sim_ring *ring, size_t bytes)
{
	return ring->produced - ring->consumed + record_size(bytes) <= SIM_RING_BYTES;
}

bool sim_ring_put(struct sim_ring *ring, const uint8_t *data, uint32_t length)
{
	uint32_t padded = length < SIM_FRAME_MIN ? SIM_FRAME_MIN : length;
	uint64_t position = ring->produced;
	struct record *record;

	if (length > SIM_FRAME_MAX || !sim_ring_has_room(ring, padded))
		return false;
	/* A ring that keeps being drained then stays in the cache. */
	if (position == ring->consumed)
		ring->origin = position;
	record = record_at(ring, position);
	record->length = padded;
	memcpy(record->data, data, length);
	if (length < padded)
		memset(record->data + length, 0, padded - length);
	atomic_store_explicit(&ring->produced, position + record_size(padded),
			      memory_order_release);
	return true;
}

bool sim_ring_peek(struct sim_ring *ring, struct sim_frame *frame)
{
	uint64_t position = ring->consumed;

	if (position == ring->produced)
		return false;
	frame->data = record_at(ring, position)->data;
	frame->length = record_at(ring, position)->length;
	return true;
}

void sim_ring_consume(struct sim_ring *ring)
{
	uint64_t position = ring->consumed;

	position += record_size(record_at(ring, position)->length);
	atomic_store_explicit(&ring->consumed, position, memory_order_release);
}
