/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which adapter is modelled: its ids and its properties. model.c needs nothing but libc, and the
 * structure holds no pointer, so the launcher fills it in and shares it with every process.
 */
#ifndef MLXK_SIM_DEVICE_MODEL_H
#define MLXK_SIM_DEVICE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define MLXK_MODEL_DEFAULT "cx6dx"
#define MLXK_MODEL_VENDOR_ID 0x15b3
#define MLXK_MODEL_CX3_ID 0x1003

enum {
	MLXK_MODEL_INFLATE_NONE,
	MLXK_MODEL_INFLATE_V1,
	MLXK_MODEL_INFLATE_V2,
};

enum {
	MLXK_MODEL_INLINE_NONE,
	MLXK_MODEL_INLINE_L2,
	MLXK_MODEL_INLINE_IP,
	MLXK_MODEL_INLINE_L4
};
enum {
	MLXK_MODEL_TS_FREE,
	MLXK_MODEL_TS_REAL,
	MLXK_MODEL_TS_BOTH
};
enum {
	MLXK_MODEL_COMPRESS_MIXED,
	MLXK_MODEL_COMPRESS_NEVER,
	MLXK_MODEL_COMPRESS_FULL
};
enum {
	MLXK_MODEL_XTS_NONE,
	MLXK_MODEL_XTS_SINGLE,
	MLXK_MODEL_XTS_LE,
	MLXK_MODEL_XTS_BE,
	MLXK_MODEL_XTS_BOTH
};
enum {
	MLXK_MODEL_DRIVER_KERNEL,
	MLXK_MODEL_DRIVER_VFIO,
	MLXK_MODEL_DRIVER_NONE
};
enum {
	MLXK_MODEL_NODE_USABLE,
	MLXK_MODEL_NODE_MISSING,
	MLXK_MODEL_NODE_FORBIDDEN
};
enum {
	MLXK_MODEL_GLUE_INSTALLED,
	MLXK_MODEL_GLUE_MISSING,
	MLXK_MODEL_GLUE_FOREIGN
};
enum {
	MLXK_MODEL_ESWITCH_LEGACY,
	MLXK_MODEL_ESWITCH_SWITCHDEV
};
enum {
	MLXK_MODEL_HYPERVISOR_NONE,
	MLXK_MODEL_HYPERVISOR_VMWARE
};

struct mlxk_model {
	char name[16]; /* "cx6dx" */
	char product[32]; /* "ConnectX-6 Dx" */
	uint16_t pf_device_id;
	uint16_t vf_device_id;
	uint16_t firmware[3]; /* major, minor, sub-minor */
#define PROPERTY(name, initial, max, words, help) uint32_t name;
#include "sim/device/properties.def"
#undef PROPERTY
};

/* Both return 0, or -EINVAL with a line for the user, without its newline, in `error`. */
int mlxk_model_init(struct mlxk_model *model, const char *name, char *error, size_t error_size);
int mlxk_model_set(struct mlxk_model *model, const char *assignment /* NAME=VALUE */, char *error,
		   size_t error_size);

/* Lists the models and the properties, for --help. */
void mlxk_model_print_help(FILE *out);

static inline uint16_t mlxk_model_device_id(const struct mlxk_model *model)
{
	return model->vf ? model->vf_device_id : model->pf_device_id;
}

static inline bool mlxk_model_is_mlx4(const struct mlxk_model *model)
{
	return model->pf_device_id == MLXK_MODEL_CX3_ID;
}

static inline bool mlxk_model_is_ethernet(const struct mlxk_model *model)
{
	return model->link_layer == 0;
}

static inline bool mlxk_model_manages_switch(const struct mlxk_model *model)
{
	return model->eswitch == MLXK_MODEL_ESWITCH_SWITCHDEV && !model->vf;
}

static inline bool mlxk_model_is_bonded(const struct mlxk_model *model, unsigned int port)
{
	return model->lag && !model->vf && port < 2;
}

static inline bool mlxk_model_keeps_real_time(const struct mlxk_model *model)
{
	return model->timestamps == MLXK_MODEL_TS_REAL ||
	       (model->timestamps == MLXK_MODEL_TS_BOTH && model->real_time_mode);
}

static inline bool mlxk_model_is_bound(const struct mlxk_model *model)
{
	return model->present && model->driver == MLXK_MODEL_DRIVER_KERNEL;
}

/* An InfiniBand port has one only with ib_ipoib, which is not modelled. */
static inline bool mlxk_model_has_interface(const struct mlxk_model *model)
{
	return mlxk_model_is_bound(model) && model->interface_here && mlxk_model_is_ethernet(model);
}

static inline bool mlxk_model_has_verbs(const struct mlxk_model *model)
{
	return mlxk_model_is_bound(model) && model->mlx5_ib && model->verbs_here;
}

static inline bool mlxk_model_has_node(const struct mlxk_model *model)
{
	return mlxk_model_has_verbs(model) && model->ib_uverbs &&
	       model->device_node != MLXK_MODEL_NODE_MISSING;
}

/* The start of the names of its kernel modules and verbs devices. */
static inline const char *mlxk_model_family(const struct mlxk_model *model)
{
	return mlxk_model_is_mlx4(model) ? "mlx4" : "mlx5";
}

#endif
