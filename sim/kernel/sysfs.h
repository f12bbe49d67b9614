/* SPDX-License-Identifier: BSD-3-Clause */
/* The files of /sys, /dev and /proc that the run replaces: a real tree, in its folder. */
#ifndef SIM_KERNEL_SYSFS_H
#define SIM_KERNEL_SYSFS_H

#include <stdint.h>

#define SIM_ROOT "root"
#define SIM_UVERBS_PREFIX "/dev/infiniband/uverbs"
#define SIM_UVERBS_MAJOR 231
#define SIM_UVERBS_FIRST_MINOR 192
#define SIM_GUID_BYTES 8
#define SIM_HUGEPAGE_FOLDER "hugepages"
#define SIM_HUGEPAGE_MB 2

/* For the launcher: writes the tree. Returns 0 or -errno. */
int sim_sysfs_build(void);

/* The 8 bytes of a port's node GUID. */
void sim_sysfs_guid(unsigned int port, uint8_t *guid);
/* The same for the card's system image GUID, as Linux shows it in phys_switch_id. */
void sim_sysfs_switch_id(uint8_t *id);

/* The version of the driver's part in the uverbs interface. */
unsigned int sim_sysfs_uverbs_abi(void);

/* The port whose uverbs device the path names, or -1. */
int sim_sysfs_uverbs_port(const char *path);

#endif
