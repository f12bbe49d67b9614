/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Finds out what the kernel lets this process do, by trying. Its capability sets would mislead:
 * whether those of a user namespace count depends on the call and on the kernel's version.
 */

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "app/info/info.h"
#include "common/core/diagnosis.h"
#include "common/devx/steering.h"

/* The mempools of a usual program take more than this. */
#define TOO_LITTLE_LOCKED ((rlim_t)64 << 20)

/* No frame has a group address as its source, so the rule takes no traffic while it stands. */
int rights_try_net_raw(struct mlxk_device *dev)
{
	const struct mlxk_glue_actions drop = { .fate = MLXK_GLUE_DROP };
	uint8_t match[MLXK_MATCH_BYTES] = { 0 };
	void *headers = MLXK_ADDR(fte_match_param, match, outer_headers);
	struct mlx5dv_flow_matcher *matcher;
	struct ibv_flow *flow;
	int err;

	MLXK_SET(fte_match_set_lyr_2_4, headers, smac_47_16, UINT32_MAX);
	MLXK_SET(fte_match_set_lyr_2_4, headers, smac_15_0, UINT16_MAX);
	err = dev->glue->matcher_create(dev->context, 0, mlxk_devx_flow_criteria(match), match,
					sizeof(match), &matcher);
	if (!err) {
		err = dev->glue->flow_create(matcher, match, sizeof(match), &drop, &flow);
		if (!err)
			dev->glue->flow_destroy(flow);
		dev->glue->matcher_destroy(matcher);
	}
	/* The kernel checks the right first, so any other refusal says nothing against it. */
	return err == -EPERM ? mlxk_dev_explain_net_raw(dev->name, err) : 0;
}

/* Only CAP_IPC_LOCK lets a page more than the limit through. */
int rights_try_pinning(struct mlxk_device *dev)
{
	struct mlxk_devx_umem umem;
	struct rlimit limit;
	void *memory;
	size_t bytes;
	int err;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur > TOO_LITTLE_LOCKED)
		return 0;
	bytes = limit.rlim_cur + getpagesize();
	memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return mlxk_dev_explain_pinning(dev->name, bytes, -errno);
	err = mlxk_devx_umem_register(dev, memory, bytes, MLXK_GLUE_LOCAL_WRITE, &umem);
	if (!err)
		err = mlxk_devx_umem_destroy(&umem);
	munmap(memory, bytes);
	return err;
}
