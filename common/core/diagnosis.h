/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Probe diagnosis: why an adapter cannot be used, and the command that cures it. The PMDs and
 * mlxk-info both ask here, so they give one cure. Any thread may call these.
 *
 * A check returns 0, or logs one line and returns a negative errno.
 */
#ifndef MLXK_CORE_DIAGNOSIS_H
#define MLXK_CORE_DIAGNOSIS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/core/eswitch.h"
#include "common/log.h"

struct mlxk_diagnosis {
	const char *id; /* One of those that doc/tools.md lists, or NULL. */
	bool declined; /* The stock PMD may serve the device, so a probe leaves it. */
};

/* As MLXK_FAIL, and notes the diagnosis: of what stops any PMD, or of what stops only ours. */
#define MLXK_DIAGNOSE(id, err, subject, ...) \
	(mlxk_dev_note_diagnosis(id, false), MLXK_FAIL(err, subject, __VA_ARGS__))
#define MLXK_DECLINE(id, err, subject, ...) \
	(mlxk_dev_note_diagnosis(id, true), MLXK_FAIL(err, subject, __VA_ARGS__))
void mlxk_dev_note_diagnosis(const char *id, bool declined);

/* The diagnosis that this thread has noted since it last asked. */
struct mlxk_diagnosis mlxk_dev_take_diagnosis(void);

/* That the caller, which includes common/compat.h, was built with the DPDK that is loaded. */
#define mlxk_dev_check_dpdk(subject)   \
	(mlxk_dpdk_is_as_built() ? 0 : \
				   mlxk_dev_explain_dpdk(subject, MLXK_DPDK_BUILT, rte_version()))
int mlxk_dev_explain_dpdk(const char *subject, const char *built, const char *loaded);

/* That a few descriptors are free. Without them sysfs reads as empty, which misleads. */
int mlxk_dev_check_descriptors(const char *subject);

/* That the kernel offers a verbs device for `name`, a PCI address or a verbs name. */
int mlxk_dev_check_kernel(const char *name);

struct mlxk_dev_ethernet {
	unsigned int interface; /* The index of the function's own, or of its bond's. */
	struct mlxk_dev_bond bond;
	struct mlxk_glue_vport uplink;
};

/* That an open adapter can be an Ethernet port. */
int mlxk_dev_check_ethernet(const struct mlxk_device *dev, struct mlxk_dev_ethernet *found);

/* That the program can find representors. */
int mlxk_dev_check_rdma_netlink(const char *name);

/* That no hypervisor keeps VLANs from the port. */
int mlxk_dev_check_hypervisor(const struct mlxk_device *dev);

/* Logs why rdma-core does not list `name`, and returns -ENODEV unless descriptors ran out. */
int mlxk_dev_explain_absence(const char *name);

/* These explain a failure that has happened, and return `err`. */
int mlxk_dev_explain_open(const char *name, const char *node_name, int err);
int mlxk_dev_explain_net_raw(const char *name, int err);
int mlxk_dev_explain_pinning(const char *name, uint64_t bytes, int err);

#endif
