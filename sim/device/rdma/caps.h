/* SPDX-License-Identifier: BSD-3-Clause */
/* The capabilities of queue pairs and their offloads. */
#ifndef SIM_DEVICE_RDMA_CAPS_H
#define SIM_DEVICE_RDMA_CAPS_H

#include "sim/device/model.h"

/* Adds them to a page of QUERY_HCA_CAP. */
void sim_rdma_fill_caps(const struct sim_model *model, unsigned int number, uint8_t *page);

#endif
