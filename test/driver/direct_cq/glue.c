/* SPDX-License-Identifier: BSD-3-Clause */
/* Loads the mlx4 glue that the argument names, and calls its entries on a ConnectX-3. */
#include "glue/glue.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "test/support/verbs/check.h"

static const struct mlxk_glue *glue;
static int allocated;

static void check_no_entry_is_null(void)
{
	void (*entry)(void);

	REQUIRE(glue->abi == MLXK_GLUE_ABI && glue->size == sizeof(*glue));
	for (size_t at = offsetof(struct mlxk_glue, fork_init); at < glue->size;
	     at += sizeof(entry)) {
		memcpy(&entry, (const char *)glue + at, sizeof(entry));
		REQUIRE(entry);
	}
}

static void check_lacking(struct ibv_context *context, struct ibv_pd *pd)
{
	const int results[] = {
		glue->pd_number(pd, NULL),
		glue->read_clock(context, NULL),
		glue->matcher_create(context, 0, 0, NULL, 0, NULL),
		glue->matcher_destroy(NULL),
		glue->flow_create(NULL, NULL, 0, NULL, NULL),
		glue->uar_alloc(context, false, NULL),
		glue->umem_register(context, NULL, 0, 0, NULL, NULL),
		glue->umem_deregister(NULL),
		glue->eq_number(context, 0, NULL),
		glue->devx_command(context, NULL, 0, NULL, 0),
		glue->devx_create(context, NULL, 0, NULL, 0, NULL),
		glue->devx_modify(NULL, NULL, 0, NULL, 0),
		glue->devx_query(NULL, NULL, 0, NULL, 0),
		glue->devx_destroy(NULL),
		glue->devx_channel_create(context, NULL, NULL),
		glue->devx_subscribe(NULL, NULL, 0, 0),
		glue->devx_event_get(NULL, NULL),
		glue->cq_create(context, &(struct mlxk_glue_cq_attr){ .entry_bytes = 128 }, NULL),
		glue->qp_create(pd, NULL, NULL),
		glue->qp_export(NULL, NULL),
		glue->devx_qp_modify(NULL, NULL, 0, NULL, 0),
	};

	for (size_t i = 0; i < sizeof(results) / sizeof(results[0]); i++)
		REQUIRE(results[i] == -ENOTSUP);
}

static void *alloc_counted(size_t bytes, void *count)
{
	++*(int *)count;
	return aligned_alloc(4096, bytes);
}

static void free_counted(void *memory, void *count)
{
	--*(int *)count;
	free(memory);
}

static void check_offered(struct ibv_context *context, struct ibv_pd *pd)
{
	const struct mlxk_glue_allocator allocator = { alloc_counted, free_counted, &allocated };
	struct mlxk_glue_device_attr attr;
	struct mlxk_glue_cq_ring ring;
	struct mlxk_glue_mr mr;
	struct ibv_cq *cq;

	REQUIRE(!glue->query_device(context, &attr) && attr.part_id == 0x1003);
	REQUIRE(!glue->mr_register(pd, &attr, sizeof(attr), MLXK_GLUE_LOCAL_WRITE, &mr));
	REQUIRE(!glue->mr_deregister(mr.handle));
	REQUIRE(!glue->set_allocator(context, &allocator));
	REQUIRE(!glue->cq_create(context, &(struct mlxk_glue_cq_attr){ .entries = 100 }, &cq));
	REQUIRE(allocated && !glue->cq_export(cq, &ring) && ring.count == 128 && ring.uar);
	REQUIRE(!glue->cq_destroy(cq) && !allocated);
}

int main(int argc, char **argv)
{
	void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	struct mlxk_glue_device info;
	struct ibv_context *context;
	struct ibv_device **list;
	struct ibv_pd *pd;

	REQUIRE(library && (glue = dlsym(library, MLXK_GLUE_SYMBOL)));
	check_no_entry_is_null();
	REQUIRE(!glue->device_list(&list) && list[0]);
	glue->device_describe(list[0], &info);
	printf("%s is %s\n", info.name, info.supported ? "supported" : "another's");
	if (info.supported) {
		REQUIRE(!glue->open(list[0], &context) && !glue->pd_alloc(context, &pd));
		check_lacking(context, pd);
		check_offered(context, pd);
		REQUIRE(!glue->pd_free(pd) && !glue->close(context));
	}
	glue->device_list_free(list);
	return EXIT_SUCCESS;
}
