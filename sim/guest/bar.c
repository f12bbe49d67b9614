/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * BAR 0: the initialisation segment, the command queue and the UARs. The layouts are those of
 * Linux's include/linux/mlx5/device.h.
 */
#include <stdlib.h>

#include "common/prm/wqe.h"
#include "sim/device/uar.h"
#include "sim/guest/pci.h"

/* struct mlx5_init_seg */
enum {
	FIRMWARE_VERSION = 0x0,
	INTERFACE_VERSION = 0x4,
	QUEUE_HIGH = 0x10,
	QUEUE_LOW = 0x14,
	COMMAND_DOORBELL = 0x18,
	INITIALIZING = 0x1fc,
	TIMER_HIGH = 0x1000,
	TIMER_LOW = 0x1004,
	HEALTH_COUNTER = 0x1010,
	REAL_TIME_HIGH = 0x1040,
	REAL_TIME_LOW = 0x1044,
};

#define INTERFACE_REVISION 5
#define LOG_COMMANDS 5
#define LOG_COMMAND_BYTES 6
#define NIC_INTERFACE_DISABLED 0x100
#define EMBEDDED_CPU (1u << 23)
#define EQ_ARM 0x40
#define EQ_UPDATE 0x48
#define SEND_REGISTER_BYTES 0x100
#define EQE_COMMANDS 32
/* The longest page list, of a region as large as any guest. */
#define MAX_COMMAND_BYTES (1u << 28)

struct command_entry {
	uint32_t type;
	uint32_t in_size;
	uint64_t in_blocks;
	uint8_t in[16];
	uint8_t out[16];
	uint64_t out_blocks;
	uint32_t out_size;
	uint8_t token_and_signature[3];
	uint8_t status_own;
};

struct mailbox {
	uint8_t data[512];
	uint8_t reserved[48];
	uint64_t next;
};

/* The delivery statuses of core/cmd.c. */
#define DELIVERY_BAD_INPUT 0x5
#define DELIVERY_BAD_OUTPUT 0x4

static bool copy_mailboxes(uint64_t next, uint8_t *bytes, size_t size, bool to_guest)
{
	while (size) {
		struct mailbox *box = (void *)sim_ram_at(be64toh(next), sizeof(*box));
		size_t part = MIN(size, sizeof(box->data));

		if (!box)
			return false;
		memcpy(to_guest ? box->data : bytes, to_guest ? bytes : box->data, part);
		bytes += part;
		size -= part;
		next = box->next;
	}
	return true;
}

static uint8_t run_entry(struct sim_pci *pci, struct command_entry *entry)
{
	const size_t head = sizeof(entry->in);
	size_t in_size = MAX(be32toh(entry->in_size), head);
	size_t out_size = MAX(be32toh(entry->out_size), head);
	uint8_t status = DELIVERY_BAD_INPUT;
	uint8_t *in, *out;

	if (in_size > MAX_COMMAND_BYTES || out_size > MAX_COMMAND_BYTES)
		return status;
	in = sim_zalloc(in_size + out_size);
	out = in + in_size;
	memcpy(in, entry->in, head);
	if (copy_mailboxes(entry->in_blocks, in + head, in_size - head, false)) {
		sim_firmware_run(pci, in, in_size, out, out_size);
		memcpy(entry->out, out, head);
		status = copy_mailboxes(entry->out_blocks, out + head, out_size - head, true) ?
				 0 :
				 DELIVERY_BAD_OUTPUT;
	}
	free(in);
	return status;
}

static void run_commands(struct sim_pci *pci, uint32_t chosen)
{
	struct command_entry *entries = (void *)sim_ram_at(pci->command_queue, SIM_PAGE_BYTES);
	/* Linux polls for the command that creates this EQ, and warns if an event comes too. */
	struct sim_eq *eq = sim_eq_for(pci, SIM_EQ_COMMAND);
	uint8_t eqe[SIM_EQE_BYTES] = { 0, SIM_EQ_COMMAND };

	for (uint32_t left = chosen; entries && left; left &= left - 1) {
		struct command_entry *entry = &entries[__builtin_ctz(left)];

		__atomic_store_n(&entry->status_own, run_entry(pci, entry) << 1, __ATOMIC_RELEASE);
	}
	mlxk_bits_set(eqe + EQE_COMMANDS, 0, 32, chosen);
	if (eq && eq->entries)
		sim_eq_post(pci, eq, eqe);
}

static uint32_t read_segment(struct sim_pci *pci, uint32_t offset)
{
	const uint16_t *firmware = pci->adapter->model.firmware;

	sim_clock_advance();
	switch (offset) {
	case FIRMWARE_VERSION:
		return (uint32_t)firmware[1] << 16 | firmware[0];
	case INTERFACE_VERSION:
		return INTERFACE_REVISION << 16 | firmware[2];
	case QUEUE_LOW:
		return (uint32_t)pci->command_queue | (pci->disabled ? NIC_INTERFACE_DISABLED : 0) |
		       LOG_COMMANDS << 4 | LOG_COMMAND_BYTES;
	case INITIALIZING:
		return sim_is_embedded(pci->adapter) ? EMBEDDED_CPU : 0;
	case TIMER_HIGH:
	case REAL_TIME_HIGH:
		return sim_clock_stamp(pci->adapter, offset == REAL_TIME_HIGH) >> 32;
	case TIMER_LOW:
	case REAL_TIME_LOW:
		return sim_clock_stamp(pci->adapter, offset == REAL_TIME_LOW);
	case HEALTH_COUNTER:
		return ++pci->health;
	default:
		return 0;
	}
}

static uint8_t *msix_bytes(struct sim_pci *pci, uint32_t offset, uint32_t size)
{
	offset -= SIM_MSIX_TABLE;
	return offset <= sizeof(pci->msix) - size ? (uint8_t *)pci->msix + offset : NULL;
}

uint64_t sim_bar_read(struct sim_pci *pci, uint32_t offset, uint32_t size)
{
	uint64_t value = 0;

	if (pci->adapter->shared->removed)
		return UINT64_MAX;
	if (msix_bytes(pci, offset, size))
		memcpy(&value, msix_bytes(pci, offset, size), size);
	else if (offset == SIM_MSIX_PENDING)
		value = pci->pending;
	else if (size == sizeof(value))
		value = htobe64((uint64_t)read_segment(pci, offset) << 32 |
				read_segment(pci, offset + 4));
	else
		value = htobe32(read_segment(pci, offset & ~3u)) >> offset % 4 * 8;
	return value;
}

static void write_uar(struct sim_pci *pci, uint32_t offset, uint64_t value)
{
	struct sim_object *uar =
		sim_object_find(pci->adapter, SIM_TYPE_uar, 0, offset / SIM_PAGE_BYTES);
	uint32_t at = offset % SIM_PAGE_BYTES;
	bool sends = at >= MLXK_UAR_SEND;
	static uint64_t doorbell;

	if (!uar)
		return;
	if (at == EQ_ARM || at == EQ_UPDATE) {
		sim_eq_rung(pci, be32toh(value), at == EQ_ARM);
	} else if (at == MLXK_UAR_CQ_ARM || (sends && at % SEND_REGISTER_BYTES == 0)) {
		doorbell = value;
		memcpy(pci->uar_pages + offset, &value, sizeof(value));
		sim_engine_catch_up(pci->adapter);
	} else if (sends && at % SEND_REGISTER_BYTES == sizeof(value)) {
		sim_blueflame_written(pci, be32toh(doorbell), be32toh(doorbell >> 32), value >> 24);
	}
}

void sim_bar_write(struct sim_pci *pci, uint32_t offset, uint64_t value, uint32_t size)
{
	uint64_t word = be32toh(value);

	if (pci->adapter->shared->removed)
		return;
	if (msix_bytes(pci, offset, size)) {
		memcpy(msix_bytes(pci, offset, size), &value, size);
		sim_msix_deliver(pci);
	} else if (offset == QUEUE_HIGH) {
		pci->command_queue = word << 32;
		pci->disabled = false;
	} else if (offset == QUEUE_LOW) {
		pci->command_queue =
			pci->command_queue >> 32 << 32 | (word & ~(SIM_PAGE_BYTES - 1));
	} else if (offset == COMMAND_DOORBELL && !pci->disabled) {
		run_commands(pci, word);
	} else if (offset >= SIM_FIRST_UAR * SIM_PAGE_BYTES) {
		write_uar(pci, offset, value);
	}
}
