/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What stands between a program and an adapter on a first run, and what to type against it. The
 * drivers and mlxk-info both ask here, so they give one cure. Any thread may.
 *
 * A check returns 0, or logs one line and returns a negative errno.
 */
#ifndef MLXK_DEVICE_OBSTACLE_H
#define MLXK_DEVICE_OBSTACLE_H

#include <stdint.h>

#include "common/log.h"

struct mlxk_device;

/* As MLXK_FAIL, for an obstacle with one of the ids that doc/info.md lists. */
#define MLXK_OBSTACLE(id, err, subject, ...) \
	(mlxk_obstacle_note(id), MLXK_FAIL(err, subject, __VA_ARGS__))
void mlxk_obstacle_note(const char *id);

/* The id of the obstacle that this thread has met since it last asked, or NULL. */
const char *mlxk_dev_take_obstacle(void);

/* That the kernel offers a verbs device for `name`, a PCI address or a verbs name. */
int mlxk_dev_check_kernel(const char *name);

/* That an open adapter can be an Ethernet port. Gives the index of its network interface. */
int mlxk_dev_check_ethernet(const struct mlxk_device *dev, unsigned int *interface);

/* Logs why rdma-core does not list `name`, and returns -ENODEV. */
int mlxk_dev_explain_absence(const char *name);

/* These explain a failure that has happened, and return `err`. */
int mlxk_dev_explain_open(const char *name, const char *node_name, int err);
int mlxk_dev_explain_net_raw(const char *name, int err);
int mlxk_dev_explain_pinning(const char *name, uint64_t bytes, int err);

#endif
