/* SPDX-License-Identifier: BSD-3-Clause */
/* Loads the mlx4 glue that the argument names, and calls its entries on a ConnectX-3. */
#include "glue/glue.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include <infiniband/verbs.h>

#include "test/support/verbs/check.h"

static const struct mlxk_glue *glue;

static void check_no_entry_is_null(void)
{
	void (*entry)(void);

	REQUIRE(glue->abi == MLXK_GLUE_ABI && glue->size == sizeof(*glue) && !glue->mlx5);
	for (size_t at = offsetof(struct mlxk_glue, fork_init); at < glue->size;
	     at += sizeof(entry)) {
		memcpy(&entry, (const char *)glue + at, sizeof(entry));
		REQUIRE(entry);
	}
}

static void check_offered(struct ibv_context *context, struct ibv_pd *pd)
{
	struct ibv_cq *cq = ibv_create_cq(context, 100, NULL, NULL, 0);
	struct mlxk_glue_device_attr attr;
	struct mlxk_glue_cq_ring ring;
	struct mlxk_glue_mr mr;

	REQUIRE(!glue->query_device(context, &attr) && attr.ports == 1);
	REQUIRE(glue->read_clock(context, NULL) == -EOPNOTSUPP);
	REQUIRE(!glue->mr_register(pd, &attr, sizeof(attr), MLXK_GLUE_LOCAL_WRITE, &mr));
	REQUIRE(!glue->mr_deregister(mr.handle));
	REQUIRE(cq && !glue->cq_export(cq, &ring) && ring.count == 128 && ring.uar);
	REQUIRE(!glue->cq_destroy(cq));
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
		context = ibv_open_device(list[0]);
		REQUIRE(context && !glue->pd_alloc(context, &pd));
		check_offered(context, pd);
		REQUIRE(!glue->pd_free(pd) && !glue->close(context));
	}
	glue->device_list_free(list);
	return EXIT_SUCCESS;
}
