/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * All of libmlxk's storage offloads. Build with `pkg-config --cflags --libs mlxk`.
 */
#ifndef MLXK_MLXK_H
#define MLXK_MLXK_H

#include <mlxk/accel.h>
#include <mlxk/cq.h>
#include <mlxk/device.h>
#include <mlxk/direct_cq.h>
#include <mlxk/key.h>
#include <mlxk/mkey.h>
#include <mlxk/qp.h>
#include <mlxk/region.h>
#include <mlxk/umr.h>

#endif
