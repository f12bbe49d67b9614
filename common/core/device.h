/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An open adapter: its rdma-core context, protection domain and capabilities. It belongs to the
 * process that opened it, and needs no running EAL.
 */
#ifndef MLXK_CORE_DEVICE_H
#define MLXK_CORE_DEVICE_H

#include <stdbool.h>
#include <time.h>

#include "common/core/caps.h"
#include "common/core/offload_state.h"
#include "glue/glue.h"

#define MLXK_DEV_NAME_BYTES 64

struct mlxk_device {
	const struct mlxk_glue *glue;
	struct ibv_context *context;
	struct ibv_pd *pd;
	uint32_t pdn;
	int command_fd;
	int async_fd;
	int vectors;
	int socket;
	const struct mlxk_eal *eal; /* NULL if none ran when it was opened. */
	bool adopted; /* The context and the domain are the program's own. */
	bool failed; /* Its fatal event has come. It may touch memory until it is `removed`. */
	bool removed; /* The kernel has taken the adapter away: it touches no memory any more. */
	char name[MLXK_DEV_NAME_BYTES]; /* What it was opened by, for messages. */
	char verbs_name[MLXK_DEV_NAME_BYTES];
	struct mlxk_glue_device_attr attr;
	struct mlxk_dev_caps caps;
	struct mlxk_offload_state offload;
	struct mlxk_verbs_block *verbs_blocks; /* What rdma-core has allocated through us. */
	uint32_t refused_opcode; /* The last command to fail, and how often it has in a row. */
	uint32_t refusals;
	void (*on_failure)(void *argument); /* NULL while the program reads async_fd. */
	void *on_failure_argument;
	struct ibv_context *watcher; /* Or NULL: a second context, whose events are ours. */
	time_t reset_deadline; /* 0 until somebody has waited for the reset. */
};

/* Opens an adapter by its PCI address (0000:08:00.0) or its verbs name (mlx5_0). */
int mlxk_dev_open(const char *name, struct mlxk_device **opened);

/* Makes a device of a program's own context and domain, and changes nothing about them. */
int mlxk_dev_adopt(struct ibv_context *context, struct ibv_pd *pd, struct mlxk_device **adopted);

/* The kernel destroys whatever objects are left. */
void mlxk_dev_close(struct mlxk_device *dev);

/* Keeps registered pages from a child of fork(). Call it before the first mlxk_dev_open(). */
int mlxk_dev_make_fork_safe(const char *subject);

/* Takes all waiting events from async_fd, and notes the adapter's failure and its removal. */
void mlxk_dev_take_events(struct mlxk_device *dev);

/*
 * Makes async_fd ours to read, so that mlxk_dev_has_gone() and mlxk_dev_await_reset() may too. The
 * thread that reads the fatal event calls `on_failure`, under a lock. NULL gives async_fd back.
 */
void mlxk_dev_own_events(struct mlxk_device *dev, void (*on_failure)(void *), void *argument);

/* The same where a program may read async_fd: opens a second context, which gets the events too. */
int mlxk_dev_open_watcher(struct mlxk_device *dev);

/* Asks the kernel whether it has taken the adapter away, unless that is known. It may wait. */
bool mlxk_dev_has_gone(struct mlxk_device *dev);

/* The same for mlxk_dev_is_removed(), and it never waits. */
void mlxk_dev_check_removal(struct mlxk_device *dev);

/*
 * Call it between destroying a queue and freeing what that may write to. If the adapter has failed,
 * it waits for its reset. -ETIMEDOUT: the memory must stay.
 */
int mlxk_dev_await_reset(struct mlxk_device *dev);

static inline bool mlxk_dev_has_failed(const struct mlxk_device *dev)
{
	return __atomic_load_n(&dev->failed, __ATOMIC_RELAXED);
}

static inline bool mlxk_dev_is_removed(const struct mlxk_device *dev)
{
	return __atomic_load_n(&dev->removed, __ATOMIC_RELAXED);
}

/* Zeroed, page-aligned memory that the adapter may touch, near it if there is any. */
void *mlxk_dev_alloc(const struct mlxk_device *dev, size_t bytes);
void mlxk_dev_free(const struct mlxk_device *dev, void *memory);

/* Declares `name` as an empty command. */
#define MLXK_COMMAND_IN(name, layout, command)                            \
	uint8_t name[MLXK_SIZE(layout##_in)] = { MLXK_CMD_##command >> 8, \
						 MLXK_CMD_##command & 0xff }

/* Runs a command that names no object. */
int mlxk_devx_command(struct mlxk_device *dev, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes);

/* Logs the failure of a command that the glue gave `err` for, and returns its errno. */
int mlxk_dev_command_result(struct mlxk_device *dev, const void *in, const void *out, int err);

#endif
