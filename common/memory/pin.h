/* SPDX-License-Identifier: BSD-3-Clause */
/* Explains a failure to pin memory, which a umem and a memory region meet alike. */
#ifndef MLXK_MEMORY_PIN_H
#define MLXK_MEMORY_PIN_H

#include <errno.h>
#include <inttypes.h>

#include "common/device/device.h"
#include "common/log.h"

static inline int mlxk_pin_failed(const struct mlxk_device *dev, uint64_t bytes, int err)
{
	bool over_limit = err == -ENOMEM || err == -EPERM;

	return MLXK_FAIL(err, dev->name, "cannot register %" PRIu64 " bytes (%s)%s", bytes,
			 strerror(-err),
			 over_limit ? "; raise ulimit -l, or grant CAP_IPC_LOCK" : "");
}

#endif
