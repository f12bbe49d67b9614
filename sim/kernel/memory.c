/* SPDX-License-Identifier: BSD-3-Clause */
/* Protection domains, memory regions and umems: the checks that Linux makes before it pins. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sim/kernel/uverbs.h"

#define ACCESS_WRITES (IB_UVERBS_ACCESS_REMOTE_WRITE | IB_UVERBS_ACCESS_REMOTE_ATOMIC)
#define SMALL_RANGE (1 << 20)
#define ACCESS_KNOWN (((IB_UVERBS_ACCESS_HUGETLB << 1) - 1) | IB_UVERBS_ACCESS_OPTIONAL_RANGE)

const struct sim_handle_type sim_pd_type = { .name = "PD" };

/*
 * Pages that this process's MRs and umems pin. As in Linux, a page counts once for each of them
 * against RLIMIT_MEMLOCK (drivers/infiniband/core/umem.c, ib_umem_get).
 */
static uint64_t pinned_pages;

static uint64_t pages_of(uint64_t start, uint64_t length)
{
	return (start + length - 1) / getpagesize() - start / getpagesize() + 1;
}

static int check_lock_limit(uint64_t pages)
{
	struct rlimit limit;

	if (sim_run()->model.ipc_lock || getrlimit(RLIMIT_MEMLOCK, &limit))
		return 0;
	if (!limit.rlim_cur)
		return -EPERM;
	return pinned_pages + pages > limit.rlim_cur / getpagesize() ? -ENOMEM : 0;
}

static struct sim_handle *add_pinned(struct sim_context *context,
				     const struct sim_handle_type *type, struct sim_object *object,
				     uint64_t pages)
{
	struct sim_handle *handle =
		sim_handle_add(context, type, object, sizeof(struct sim_mr_data));

	if (handle) {
		((struct sim_mr_data *)handle->data)->pages = pages;
		pinned_pages += pages;
	}
	return handle;
}

static void unpin(struct sim_context *context __attribute__((unused)), struct sim_handle *handle)
{
	pinned_pages -= ((const struct sim_mr_data *)handle->data)->pages;
}

const struct sim_handle_type sim_mr_type = { .name = "memory region", .release = unpin };
static const struct sim_handle_type umem_type = { .name = "umem", .release = unpin };

/* Returns the first address of the range that is not mapped as needed, or its end. */
static uint64_t first_unusable(uint64_t start, uint64_t end, bool writable)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL;
	size_t room = 0;

	if (!maps)
		return end;
	while (start < end && getline(&line, &room, maps) > 0) {
		char *rest;
		uint64_t low = strtoull(line, &rest, 16);
		uint64_t high = strtoull(rest + 1, &rest, 16);

		if (high <= start)
			continue;
		if (low > start || rest[1] != 'r' || (writable && rest[2] != 'w'))
			break;
		start = high;
	}
	free(line);
	fclose(maps);
	return start < end ? start : end;
}

/* Faults a small range in, as pinning would: that is far quicker than reading all the mappings. */
static bool is_quickly_found(uint64_t start, uint64_t length, bool writable)
{
	uint64_t offset = start % getpagesize();

	return length <= SMALL_RANGE &&
	       !madvise((void *)(uintptr_t)(start - offset), offset + length,
			writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

int sim_check_pages(const struct sim_call *call, uint64_t start, uint64_t length, uint64_t access)
{
	bool writable = access & IB_UVERBS_ACCESS_LOCAL_WRITE;
	uint64_t bad;
	int err;

	if (access & ~(uint64_t)ACCESS_KNOWN || ((access & ACCESS_WRITES) && !writable))
		return sim_refuse(call, EINVAL, "access %#lx is unknown, or lacks local write",
				  access);
	if (access & IB_UVERBS_ACCESS_ON_DEMAND)
		return sim_refuse(call, EOPNOTSUPP, "the adapter has no on-demand paging");
	if (!length || start + length < start)
		return sim_refuse(call, EINVAL, "the range is empty or wraps");
	if (sim_fault_hits(SIM_FAULT_mr))
		return -ENOMEM;
	err = check_lock_limit(pages_of(start, length));
	if (err || is_quickly_found(start, length, writable))
		return err;
	bad = first_unusable(start, start + length, writable);
	if (bad != start + length)
		return sim_refuse(call, EFAULT, "address %#lx is not mapped %s", bad,
				  writable ? "for writing" : "for reading");
	return 0;
}

static int alloc_pd(struct sim_call *call)
{
	struct mlx5_ib_alloc_pd_resp driver_response;
	struct sim_handle *handle;
	struct sim_object *pd;
	int err = sim_adapter_alloc_pd(call->context->adapter, call->context->uid, &pd);

	if (err)
		return err;
	handle = sim_handle_add(call->context, &sim_pd_type, pd, 0);
	if (!handle)
		return -ENOMEM;
	driver_response.pdn = sim_object_id(pd);
	sim_write(call, UVERBS_ATTR_CORE_OUT, &handle->number, sizeof(handle->number));
	sim_write(call, UVERBS_ATTR_UHW_OUT, &driver_response, sizeof(driver_response));
	return 0;
}

static int query_pd(struct sim_call *call)
{
	uint32_t pdn = sim_object_id(sim_handle_of(call, MLX5_IB_ATTR_QUERY_PD_HANDLE)->object);

	sim_write(call, MLX5_IB_ATTR_QUERY_PD_RESP_PDN, &pdn, sizeof(pdn));
	return 0;
}

static int reg_mr(struct sim_call *call)
{
	struct ib_uverbs_reg_mr_resp response;
	struct ib_uverbs_reg_mr request;
	struct sim_handle *pd, *handle;
	struct sim_object *mr;
	struct sim_mr_data *kept;
	int err;

	sim_read(call, UVERBS_ATTR_CORE_IN, &request, sizeof(request));
	pd = sim_handle_find(call->context, request.pd_handle, &sim_pd_type);
	if (!pd)
		return sim_refuse(call, EINVAL, "%u is not the handle of a PD", request.pd_handle);
	if ((request.start ^ request.hca_va) % getpagesize())
		return sim_refuse(call, EINVAL, "address and iova differ within the page");
	err = sim_check_pages(call, request.start, request.length, request.access_flags);
	if (!err)
		err = sim_adapter_reg_mr(pd->object, (void *)(uintptr_t)request.start,
					 request.length, request.hca_va, request.access_flags, &mr,
					 &response.lkey);
	if (err)
		return err;
	handle = add_pinned(call->context, &sim_mr_type, mr,
			    pages_of(request.start, request.length));
	if (!handle)
		return -ENOMEM;
	sim_handle_set_parent(handle, pd);
	kept = (struct sim_mr_data *)handle->data;
	*kept = (struct sim_mr_data){ kept->pages, request.length, request.hca_va, response.lkey };
	response.mr_handle = handle->number;
	response.rkey = response.lkey;
	sim_write(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	return 0;
}

static int query_mr(struct sim_call *call)
{
	const struct sim_mr_data *mr =
		(const void *)sim_handle_of(call, UVERBS_ATTR_QUERY_MR_HANDLE)->data;

	sim_write(call, UVERBS_ATTR_QUERY_MR_RESP_LKEY, &mr->key, sizeof(mr->key));
	sim_write(call, UVERBS_ATTR_QUERY_MR_RESP_RKEY, &mr->key, sizeof(mr->key));
	sim_write(call, UVERBS_ATTR_QUERY_MR_RESP_LENGTH, &mr->length, sizeof(mr->length));
	sim_write(call, UVERBS_ATTR_QUERY_MR_RESP_IOVA, &mr->iova, sizeof(mr->iova));
	return 0;
}

static int reg_umem(struct sim_call *call)
{
	uint64_t start = sim_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR);
	uint64_t length = sim_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN);
	uint64_t access = sim_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS);
	uint64_t page_sizes = sim_number(call, MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP);
	struct sim_context *context = call->context;
	struct sim_handle *handle;
	struct sim_object *umem;
	int err = sim_need_devx(call);
	uint32_t id;

	if (!err && access & IB_UVERBS_ACCESS_ON_DEMAND)
		err = sim_refuse(call, EINVAL, "a umem is always pinned");
	if (!err)
		err = sim_check_pages(call, start, length, access);
	if (!err)
		err = sim_adapter_reg_umem(context->adapter, context->uid, (void *)(uintptr_t)start,
					   length, access, page_sizes, &umem);
	if (err)
		return err;
	handle = add_pinned(context, &umem_type, umem, pages_of(start, length));
	if (!handle)
		return -ENOMEM;
	id = sim_object_id(umem);
	sim_write(call, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, &id, sizeof(id));
	sim_give(call, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, handle->number);
	return 0;
}

/* clang-format off */
const struct sim_write_command sim_memory_commands[] = {
	{ "ALLOC_PD", IB_USER_VERBS_CMD_ALLOC_PD, alloc_pd,
	  sizeof(struct ib_uverbs_alloc_pd), sizeof(struct ib_uverbs_alloc_pd_resp) },
	{ "REG_MR", IB_USER_VERBS_CMD_REG_MR, reg_mr,
	  sizeof(struct ib_uverbs_reg_mr), sizeof(struct ib_uverbs_reg_mr_resp) },
	{ 0 },
};

const struct sim_method sim_memory_methods[] = {
	{ "PD_DESTROY", UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, sim_handle_destroy,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_PD_HANDLE, sim_pd_type) } },
	{ "PD_QUERY", UVERBS_OBJECT_PD, MLX5_IB_METHOD_PD_QUERY, query_pd,
	  { SIM_HANDLE(MLX5_IB_ATTR_QUERY_PD_HANDLE, sim_pd_type),
	    SIM_OUT(MLX5_IB_ATTR_QUERY_PD_RESP_PDN, 4) } },
	{ "MR_DESTROY", UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY, sim_handle_destroy,
	  { SIM_HANDLE(UVERBS_ATTR_DESTROY_MR_HANDLE, sim_mr_type) } },
	{ "QUERY_MR", UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, query_mr,
	  { SIM_HANDLE(UVERBS_ATTR_QUERY_MR_HANDLE, sim_mr_type),
	    SIM_OUT(UVERBS_ATTR_QUERY_MR_RESP_LKEY, 4),
	    SIM_OUT(UVERBS_ATTR_QUERY_MR_RESP_RKEY, 4),
	    SIM_OUT(UVERBS_ATTR_QUERY_MR_RESP_LENGTH, 8),
	    SIM_OUT(UVERBS_ATTR_QUERY_MR_RESP_IOVA, 8, .optional = true) } },
	{ "UMEM_REG", MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, reg_umem,
	  { SIM_NEW(MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR, uint64_t),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_UMEM_REG_LEN, uint64_t),
	    SIM_FLAGS(MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS, .optional = true),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP, uint64_t, .optional = true),
	    SIM_OUT(MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, 4) } },
	{ "UMEM_DEREG", MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG, sim_handle_destroy,
	  { SIM_HANDLE(MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE, umem_type) } },
	{ 0 },
};
/* clang-format on */
