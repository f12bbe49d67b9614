/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a function stands: in an e-switch in switchdev mode, in a hardware bond, or alone. */
#ifndef MLXK_CORE_ESWITCH_H
#define MLXK_CORE_ESWITCH_H

#include "common/core/device.h"
#include "common/core/sysfs.h"

#define MLXK_VPORT_UPLINK 0xffff
#define MLXK_MAX_BOND_MEMBERS 4
/* The number that the stock PMD gives a BlueField's host function. */
#define MLXK_HOST_FUNCTION UINT32_MAX

struct mlxk_dev_bond {
	unsigned int count; /* 0: there is no bond. */
	unsigned int members[MLXK_MAX_BOND_MEMBERS]; /* Their interfaces. */
};

/* A representor's phys_port_name: pf0vf1, pf0sf8, or c1pf0 for a BlueField's host function. */
struct mlxk_dev_represented {
	unsigned int controller;
	unsigned int pf;
	unsigned int number;
	bool is_sf;
};

/* Whether it manages an e-switch in switchdev mode. */
bool mlxk_dev_manages_switch(const struct mlxk_device *dev);

/* Leaves `uplink` zeroed outside switchdev mode. */
int mlxk_dev_find_uplink(const struct mlxk_device *dev, struct mlxk_glue_vport *uplink);

/* False if the interface is no representor. */
bool mlxk_dev_read_represented(const char *interface, struct mlxk_dev_represented *function);

/* The interface of the physical function under which sysfs lists a representor, or 0. */
unsigned int mlxk_dev_parent_interface(const char *representor);

/* Leaves `bond` empty unless the function's verbs device is that of a hardware bond. */
void mlxk_dev_read_bond(const struct mlxk_dev_sysfs *function, struct mlxk_dev_bond *bond);

/* Whether the adapter chooses a bond's member by each frame's hash, and not by its TIS. */
int mlxk_dev_query_bond_hash(struct mlxk_device *dev, bool *by_hash);

#endif
