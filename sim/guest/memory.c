/* SPDX-License-Identifier: BSD-3-Clause */
/* The guest's memory, and the umems and mkeys that Linux makes of its pages. */
#include <errno.h>
#include <sys/mman.h>

#include "sim/device/mkey.h"
#include "sim/device/ste/ste.h"
#include "sim/guest/machine.h"
#include "sim/guest/pci.h"

#define GIB (UINT64_C(1) << 30)
#define ACCESS_MODE_PHYSICAL 0

/* Guest address N is ram[N], so a physical mkey is an ordinary one. */
static uint8_t *ram;
static uint64_t ram_bytes;

static uint8_t *reserve(uint64_t size, uint64_t alignment)
{
	uint8_t *area = mmap(NULL, size + alignment, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint64_t gap = -(uintptr_t)area % alignment;

	if (area == MAP_FAILED)
		return NULL;
	if (gap)
		munmap(area, gap);
	munmap(area + gap + size, alignment - gap);
	return area + gap;
}

int sim_ram_reserve(void)
{
	/* QEMU leaves the last GiB below 4 GiB to devices. */
	ram_bytes = (sim_machine_memory_mb() << 20) + GIB;
	ram = reserve(ram_bytes, GIB);
	return ram ? 0 : -errno;
}

uint8_t *sim_ram_at(uint64_t address, uint64_t size)
{
	return address <= ram_bytes && size <= ram_bytes - address ? ram + address : NULL;
}

int sim_ram_map(uint64_t address, uint64_t size, int fd, uint64_t offset)
{
	uint8_t *at = sim_ram_at(address, size);

	if (!at)
		return -ERANGE;
	at = mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)offset);
	return at == MAP_FAILED ? -errno : 0;
}

/* An MTT has its rights in the low bits. */
static uint64_t page_at(const struct sim_command *command, const struct sim_page_list *list,
			uint64_t index)
{
	return mlxk_bits_get(command->in + list->at + index * MLXK_SIZE(mtt), 0, 64) &
	       ~(SIM_PAGE_BYTES - 1);
}

static uint64_t run_from(const struct sim_command *command, const struct sim_page_list *list,
			 uint64_t first, uint64_t count)
{
	uint64_t start = page_at(command, list, first), pages = 1;

	while (first + pages < count &&
	       page_at(command, list, first + pages) == start + (pages << list->log_page_size))
		pages++;
	return pages;
}

/* mremap() from a size of 0 maps shared pages a second time. */
static uint8_t *map_runs(const struct sim_command *command, const struct sim_page_list *list,
			 uint64_t count)
{
	uint64_t size = count << list->log_page_size;
	uint64_t head = list->offset & ~(SIM_PAGE_BYTES - 1);
	uint64_t end = roundup(list->offset + list->length, SIM_PAGE_BYTES);
	uint8_t *area = reserve(size, UINT64_C(1) << list->log_page_size);

	for (uint64_t i = 0, pages; area && i < count; i += pages) {
		uint64_t from, to;
		uint8_t *run;

		pages = run_from(command, list, i, count);
		from = MAX(i << list->log_page_size, head);
		to = MIN((i + pages) << list->log_page_size, end);
		run = sim_ram_at(page_at(command, list, i) + from - (i << list->log_page_size),
				 to - from);
		if (!run || mremap(run, 0, to - from, MREMAP_MAYMOVE | MREMAP_FIXED, area + from) ==
				    MAP_FAILED) {
			munmap(area, size);
			return NULL;
		}
	}
	if (area && head)
		munmap(area, head);
	if (area && end < size)
		munmap(area + end, size - end);
	return area ? area + list->offset : NULL;
}

uint8_t *sim_page_list_map(struct sim_command *command, const struct sim_page_list *list,
			   bool *mapped_here)
{
	uint64_t count =
		MAX(howmany(list->offset + list->length, UINT64_C(1) << list->log_page_size), 1);
	uint8_t *start;

	if (sim_check_list(command, list->at, count, MLXK_SIZE(mtt)))
		return NULL;
	*mapped_here = run_from(command, list, 0, count) < count;
	start = *mapped_here ? map_runs(command, list, count) :
			       sim_ram_at(page_at(command, list, 0) + list->offset, list->length);
	if (!start)
		sim_decline(command, MLXK_STATUS_NO_RESOURCES,
			    "its pages cannot be mapped; use hugepages, or raise vm.max_map_count");
	return start;
}

static void unmap(uint8_t *start, uint64_t length)
{
	uint64_t offset = (uintptr_t)start % SIM_PAGE_BYTES;

	munmap(start - offset, offset + length);
}

static int create_umem(struct sim_command *command)
{
	const uint8_t *context = MLXK_ADDR(create_umem_in, command->in, umem);
	struct sim_page_list list = {
		.at = MLXK_SIZE(create_umem_in),
		.log_page_size = MLXK_LOG_ADAPTER_PAGE + MLXK_GET(umem, context, log_page_size),
		.offset = MLXK_GET(umem, context, page_offset),
	};
	struct sim_umem wanted = { .page_size = UINT64_C(1) << list.log_page_size };
	bool mapped_here;

	list.length = (MLXK_GET(umem, context, num_of_mtt) << list.log_page_size) - list.offset;
	wanted.largest_page = wanted.page_size;
	wanted.pages.length = list.length;
	wanted.pages.start = sim_page_list_map(command, &list, &mapped_here);
	if (!wanted.pages.start)
		return command->status;
	wanted.writable = MLXK_GET(mtt, command->in + list.at, wr_en);
	command->argument = &wanted;
	if (!sim_umem_create(command))
		((struct sim_umem *)command->created)->pages.mapped_here = mapped_here;
	else if (mapped_here)
		unmap(wanted.pages.start, list.length);
	return command->status;
}

static int create_region(struct sim_command *command, const uint8_t *mkc)
{
	struct sim_page_list list = {
		.at = MLXK_SIZE(create_mkey_in),
		.log_page_size = MLXK_GET(mkc, mkc, log_page_size),
		.length = MLXK_GET(mkc, mkc, len),
	};
	bool mapped_here = false;

	list.offset = MLXK_GET(mkc, mkc, start_addr) % (UINT64_C(1) << list.log_page_size);
	command->argument = list.length ? sim_page_list_map(command, &list, &mapped_here) : ram;
	if (!command->argument)
		return command->status;
	if (!sim_mkey_create_region(command))
		((struct sim_mkey *)command->created)->own_pages.mapped_here = mapped_here;
	else if (mapped_here)
		unmap(command->argument, list.length);
	return command->status;
}

/* Its start_addr is where it lies in ICM. WQEs count from 0 (Linux: mlx5_ib_reg_dm_mr). */
static int create_icm_region(struct sim_command *command, uint8_t *mkc)
{
	struct sim_icm_range range = { 0 };
	uint64_t offset;

	range.icm = sim_icm_block(command->adapter, MLXK_GET(mkc, mkc, start_addr), &offset);
	if (range.icm)
		range.bytes = sim_icm_bytes(range.icm, offset, MLXK_GET(mkc, mkc, len));
	if (!range.bytes)
		return sim_bad_parameter(command, "the mkey lies in no block of ICM");
	MLXK_SET(mkc, mkc, start_addr, 0);
	command->argument = &range;
	return sim_mkey_create_icm_region(command);
}

/* DevX makes only lists, and mkeys over a umem. All others are Linux's own. */
static int create_mkey(struct sim_command *command)
{
	uint8_t *mkc = MLXK_ADDR(create_mkey_in, (uint8_t *)command->in, memory_key_mkey_entry);
	unsigned int mode =
		MLXK_GET(mkc, mkc, access_mode_4_2) << 2 | MLXK_GET(mkc, mkc, access_mode_1_0);

	if (command->uid)
		return sim_command_dispatch(command);
	if (mode == MLXK_MKEY_MTT)
		return create_region(command, mkc);
	if (command->adapter->model.relaxed_order_only)
		MLXK_SET(mkc, mkc, relaxed_ordering_write, 1);
	if (mode == SIM_MKC_ACCESS_MODE_SW_ICM)
		return create_icm_region(command, mkc);
	if (mode != ACCESS_MODE_PHYSICAL || !MLXK_GET(mkc, mkc, length64))
		return sim_command_dispatch(command);
	MLXK_SET(mkc, mkc, len, ram_bytes);
	command->argument = ram;
	return sim_mkey_create_region(command);
}

static int create_general_object(struct sim_command *command)
{
	const uint8_t *icm = command->in + MLXK_SIZE(general_obj_in);

	if (MLXK_GET(general_obj_in, command->in, obj_type) != SIM_OBJ_TYPE_SW_ICM)
		return sim_command_dispatch(command);
	if (sim_check_list(command, MLXK_SIZE(general_obj_in), 1, MLXK_SIZE(sw_icm)))
		return command->status;
	if (MLXK_GET(sw_icm, icm, log_sw_icm_size) > 31)
		return sim_bad_parameter(command, "no area of ICM is so large");
	return sim_icm_create(command, MLXK_GET(sw_icm, icm, sw_icm_start_addr),
			      UINT64_C(1) << MLXK_GET(sw_icm, icm, log_sw_icm_size));
}

const struct sim_handler sim_memory_handlers[] = {
	{ MLXK_CMD_CREATE_UMEM, create_umem, 0 },
	{ MLXK_CMD_CREATE_MKEY, create_mkey, 0 },
	{ MLXK_CMD_CREATE_GENERAL_OBJECT, create_general_object, 0 },
	{ 0 },
};
