/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The firmware's own flow tables for received frames, and flow counters.
 *
 * A table is an array of entries, of which the lowest index that matches wins. A group gives one
 * range of indexes its mask. No frame enters a table until a rule leads to it.
 */
#ifndef MLXK_DEVX_FLOW_H
#define MLXK_DEVX_FLOW_H

#include "common/devx/object.h"

/* The start of fte_match_param, up to the end of misc3. Older kernels take no more. */
#define MLXK_MATCH_BYTES \
	(MLXK_OFFSET_fte_match_param_misc_parameters_3 / 8 + MLXK_SIZE(fte_match_set_misc3))

struct mlxk_devx_flow_action {
	const struct mlxk_devx_object *destination; /* NULL: drop. */
	const struct mlxk_devx_object *counter; /* Optional. */
	enum mlxk_destination_type type;
	uint32_t tag; /* 0: none. */
};

struct mlxk_devx_flow_count {
	uint64_t packets;
	uint64_t bytes;
};

/* A table's entries can lead only to tables of a higher level. */
int mlxk_devx_flow_table_create(struct mlxk_device *dev, unsigned int level, unsigned int log_size,
				struct mlxk_devx_object *table);

/* The match_criteria_enable that goes with a mask of MLXK_MATCH_BYTES. */
uint8_t mlxk_devx_flow_criteria(const uint8_t *mask);

int mlxk_devx_flow_group_create(const struct mlxk_devx_object *table, const uint8_t *mask,
				uint32_t first, uint32_t size, struct mlxk_devx_object *group);

int mlxk_devx_flow_entry_create(const struct mlxk_devx_object *table,
				const struct mlxk_devx_object *group, uint32_t index,
				const uint8_t *value, const struct mlxk_devx_flow_action *action,
				struct mlxk_devx_object *entry);

/* Changes the destination of an entry whose group has an empty mask, in one step. */
int mlxk_devx_flow_entry_redirect(const struct mlxk_devx_object *table,
				  const struct mlxk_devx_object *group,
				  const struct mlxk_devx_object *entry,
				  const struct mlxk_devx_flow_action *action);

int mlxk_devx_flow_counter_create(struct mlxk_device *dev, struct mlxk_devx_object *counter);
int mlxk_devx_flow_counter_query(const struct mlxk_devx_object *counter,
				 struct mlxk_devx_flow_count *count);

#endif
