/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Opens /dev/infiniband/uverbsN and makes it a user context. The command file is a sparse memfd
 * that holds the UAR pages, so a process that is handed the descriptor can map them.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/prm/command.h"
#include "sim/device/rdma/adapter.h"
#include "sim/kernel/kernel.h"
#include "sim/kernel/sysfs.h"
#include "sim/kernel/uverbs.h"
#include "sim/kernel/verbs_device.h"

/* The clock's offset in the clock page. */
#define CLOCK_OFFSET (MLXK_BAR_TICKS % getpagesize())
#define BAR_BYTES MAX(0x4000, getpagesize())
#define FILE_NAME "mlxk-sim uverbs "

static LIST_HEAD(, sim_context) contexts;

static size_t file_size(void)
{
	return (size_t)(SIM_FIRST_UAR_PAGE + SIM_MAX_UARS) * getpagesize();
}

static void release_context(struct sim_file *file)
{
	struct sim_context *context = (struct sim_context *)file;

	sim_adapter_lock();
	sim_handle_abandon_all(context);
	LIST_REMOVE(context, link);
	sim_adapter_unlock();
	munmap(context->pages, file_size());
	free(context);
}

struct sim_context *sim_context_of(int fd)
{
	return sim_file_find(fd, release_context);
}

bool sim_context_survives(const struct sim_context *context)
{
	uint32_t generation = sim_run()->ports[context->port].generation;
	struct sim_context *other;

	LIST_FOREACH (other, &contexts, link)
		if (other->port == context->port && other->generation != generation)
			sim_handle_end_all(other);
	sim_adapter_restart(context->adapter, generation);
	return context->generation == generation;
}

static int map_file(struct sim_context *context, int fd)
{
	if (ftruncate(fd, (off_t)file_size()))
		return -errno;
	context->pages = mmap(NULL, file_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return context->pages == MAP_FAILED ? -errno : 0;
}

int sim_uverbs_open(const char *path, int flags)
{
	int port = sim_sysfs_uverbs_port(path);
	struct sim_context *context;
	uint32_t generation;
	char name[32];
	int fd, err;

	if (port < 0)
		return SIM_NOT_OURS;
	if (!sim_model_has_node(&sim_run()->model) || !sim_verbs_device_exists(port))
		return -ENOENT;
	if (sim_run()->model.device_node == SIM_MODEL_NODE_FORBIDDEN)
		return -EACCES;
	generation = sim_run()->ports[port].generation;
	if (sim_run()->ports[port].removed)
		return -ENXIO;
	snprintf(name, sizeof(name), FILE_NAME "%d", port);
	fd = memfd_create(name, flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd < 0)
		return -errno;
	context = calloc(1, sizeof(*context));
	err = context ? sim_adapter_open(port, &context->adapter) : -ENOMEM;
	if (!err)
		err = map_file(context, fd);
	if (err) {
		free(context);
		close(fd);
		return err;
	}
	context->port = port;
	context->generation = generation;
	sim_adapter_lock();
	LIST_INSERT_HEAD(&contexts, context, link);
	sim_adapter_unlock();
	sim_file_add(&context->file, fd, release_context);
	return fd;
}

static void show_as_node(unsigned int port, struct stat *status)
{
	status->st_mode = S_IFCHR | 0666;
	status->st_rdev = makedev(SIM_UVERBS_MAJOR, SIM_UVERBS_FIRST_MINOR + port);
	status->st_size = 0;
}

void sim_uverbs_disguise_node(const char *path, struct stat *status)
{
	int port = sim_sysfs_uverbs_port(path);

	if (port >= 0)
		show_as_node(port, status);
}

void sim_uverbs_disguise(struct stat *status)
{
	const struct sim_context *context;

	if (!S_ISREG(status->st_mode) || status->st_nlink)
		return;
	context = sim_file_find_inode(status->st_dev, status->st_ino, release_context);
	if (context)
		show_as_node(context->port, status);
}

/* The port of a context that another process opened and passed on, or -1. */
static int port_of_file(int fd)
{
	char path[32], target[64] = "";
	const char *name;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	name = readlink(path, target, sizeof(target) - 1) > 0 ? strstr(target, ":" FILE_NAME) :
								NULL;
	return name ? (int)strtol(name + strlen(":" FILE_NAME), NULL, 10) : -1;
}

/* All contexts of a port, in all processes, see one clock page. It is part of sysfs's resource0. */
int sim_uverbs_open_clock(int fd, off_t *offset)
{
	static void *pages[SIM_MAX_PORTS];
	const struct sim_context *context;
	char path[PATH_MAX];
	int clock_fd, port;

	if (*offset != (off_t)SIM_CLOCK_PAGE * getpagesize())
		return SIM_NOT_OURS;
	context = sim_context_of(fd);
	port = context ? (int)context->port : port_of_file(fd);
	if (port < 0)
		return SIM_NOT_OURS;
	*offset = MLXK_BAR_TICKS - CLOCK_OFFSET;
	sim_run_path(path, "clock.%d", port);
	clock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (clock_fd < 0)
		return -errno;
	if (ftruncate(clock_fd, BAR_BYTES)) {
		close(clock_fd);
		return -EIO;
	}
	sim_adapter_lock();
	if (context && !pages[port]) {
		uint8_t *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
				     clock_fd, *offset);

		if (page != MAP_FAILED) {
			pages[port] = page;
			sim_adapter_publish_clock(context->adapter, page + CLOCK_OFFSET);
		}
	}
	sim_adapter_unlock();
	return clock_fd;
}

/*
 * What turns a timestamp into the time of day. Linux renews the page; this one is written once,
 * with a shift that is small enough for hours of ticks to be multiplied.
 */
static void write_clock_info(const struct sim_context *context)
{
	const unsigned int shift = 16, tick_bits = 47;
	const uint64_t ns_per_ms = 1000000, khz = sim_run()->model.frequency_khz;
	struct mlx5_ib_clock_info *info =
		(void *)(context->pages + (size_t)SIM_CLOCK_INFO_PAGE * getpagesize());
	uint64_t real_ns, ticks = sim_adapter_read_clock(context->adapter, &real_ns);

	*info = (struct mlx5_ib_clock_info){ .nsec = real_ns,
					     .cycles = ticks,
					     .mult = ((ns_per_ms << shift) + khz / 2) / khz,
					     .shift = shift,
					     .mask = (UINT64_C(1) << tick_bits) - 1 };
}

static void describe_context(const struct sim_call *call, uint16_t response_id)
{
	const struct sim_model *model = &sim_run()->model;
	uint64_t core_support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
	struct mlx5_ib_alloc_ucontext_resp response = {
		.qp_tab_size = 1 << 18,
		.bf_reg_size = 512,
		.tot_bfregs = 0, /* Makes libmlx5 allocate UARs as objects (mlx5_set_context). */
		.cache_line_size = 64,
		.max_sq_desc_sz = model->max_wqe_sz_sq,
		.max_rq_desc_sz = model->max_wqe_sz_rq,
		.max_send_wqebb = 1U << model->log_max_wq_sz,
		.max_recv_wr = 1U << model->log_max_wq_sz,
		.max_srq_recv_wr = 1U << model->log_max_wq_sz,
		.num_ports = 1,
		.response_length = sizeof(response),
		.cqe_version = 1,
		.cmds_supp_uhw =
			MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.eth_min_inline = MLX5_USER_INLINE_MODE_NONE + model->min_inline,
		.hca_core_clock_offset = CLOCK_OFFSET,
		.clock_info_versions = 1 << MLX5_IB_CLOCK_INFO_V1,
		.log_uar_size = __builtin_ctz(getpagesize()),
		.num_uars_per_page = 1,
	};

	/* Linux maps the clock only where pages have 4 KiB (hw/mlx5/main.c, mlx5_ib_mmap). */
	if (getpagesize() == 4096)
		response.comp_mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET;
	if (model->timestamps != SIM_MODEL_TS_FREE)
		response.comp_mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_REAL_TIME_TS;
	sim_write(call, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, &model->vectors,
		  sizeof(uint32_t));
	sim_write(call, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, &core_support, sizeof(core_support));
	sim_write(call, response_id, &response, sizeof(response));
}

static int get_context(struct sim_call *call)
{
	const struct sim_model *model = &sim_run()->model;
	struct mlx5_ib_alloc_ucontext_req_v2 request;
	struct sim_context *context = call->context;

	if (context->ready)
		return sim_refuse(call, EINVAL, "this file already has a context");
	sim_read(call, UVERBS_ATTR_UHW_IN, &request, sizeof(request));
	if (request.flags & MLX5_IB_ALLOC_UCTX_DEVX && !model->devx)
		return -EINVAL;
	if (request.flags & ~MLX5_IB_ALLOC_UCTX_DEVX || !(request.lib_caps & MLX5_LIB_CAP_DYN_UAR))
		return sim_refuse(call, EOPNOTSUPP,
				  "unknown flags, or a library without dynamic UARs");
	if (request.flags & MLX5_IB_ALLOC_UCTX_DEVX)
		context->uid = sim_adapter_new_uid(context->adapter, model->net_raw);
	context->ready = true;
	write_clock_info(context);
	describe_context(call, UVERBS_ATTR_UHW_OUT);
	return 0;
}

static int query_context(struct sim_call *call)
{
	if (!call->context->ready)
		return sim_refuse(call, EINVAL, "GET_CONTEXT must come first");
	describe_context(call, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX);
	return 0;
}

/* clang-format off */
const struct sim_method sim_context_methods[] = {
	{ "GET_CONTEXT", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, get_context,
	  { SIM_OUT(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, 4, .optional = true),
	    SIM_OUT(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, 8, .optional = true),
	    SIM_IN(UVERBS_ATTR_UHW_IN, sizeof(struct mlx5_ib_alloc_ucontext_req), UINT16_MAX),
	    SIM_OUT(UVERBS_ATTR_UHW_OUT, 0) } },
	{ "QUERY_CONTEXT", UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, query_context,
	  { SIM_OUT(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, 4, .optional = true),
	    SIM_OUT(UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT, 8, .optional = true),
	    SIM_OUT(MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX, 0) } },
	{ 0 },
};
/* clang-format on */
