/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which adapter is modelled: its ids and its properties. model.c needs nothing but libc, and the
 * structure holds no pointer, so the launcher fills it in and shares it with every process.
 */
#ifndef SIM_DEVICE_MODEL_H
#define SIM_DEVICE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SIM_MODEL_DEFAULT "cx6dx"
#define SIM_MODEL_VENDOR_ID 0x15b3
#define SIM_MODEL_CX3_ID 0x1003

enum {
	SIM_MODEL_INFLATE_NONE,
	SIM_MODEL_INFLATE_V1,
	SIM_MODEL_INFLATE_V2,
};

enum {
	SIM_MODEL_INLINE_NONE,
	SIM_MODEL_INLINE_L2,
	SIM_MODEL_INLINE_IP,
	SIM_MODEL_INLINE_L4
};
enum {
	SIM_MODEL_TS_FREE,
	SIM_MODEL_TS_REAL,
	SIM_MODEL_TS_BOTH
};
enum {
	SIM_MODEL_LRO_NONE,
	SIM_MODEL_LRO_FROM_L4,
	SIM_MODEL_LRO_FROM_L2
};
enum {
	SIM_MODEL_COMPRESS_MIXED,
	SIM_MODEL_COMPRESS_NEVER,
	SIM_MODEL_COMPRESS_FULL
};
enum {
	SIM_MODEL_XTS_NONE,
	SIM_MODEL_XTS_SINGLE,
	SIM_MODEL_XTS_LE,
	SIM_MODEL_XTS_BE,
	SIM_MODEL_XTS_BOTH
};
enum {
	SIM_MODEL_DRIVER_KERNEL,
	SIM_MODEL_DRIVER_VFIO,
	SIM_MODEL_DRIVER_NONE
};
enum {
	SIM_MODEL_NODE_USABLE,
	SIM_MODEL_NODE_MISSING,
	SIM_MODEL_NODE_FORBIDDEN
};
enum {
	SIM_MODEL_GLUE_INSTALLED,
	SIM_MODEL_GLUE_MISSING,
	SIM_MODEL_GLUE_FOREIGN
};
enum {
	SIM_MODEL_ESWITCH_LEGACY,
	SIM_MODEL_ESWITCH_SWITCHDEV
};
enum {
	SIM_MODEL_LAG_BY_QUEUE,
	SIM_MODEL_LAG_BY_HASH
};
enum {
	SIM_MODEL_HYPERVISOR_NONE,
	SIM_MODEL_HYPERVISOR_VMWARE
};

enum {
	SIM_MODEL_STE_NONE,
	SIM_MODEL_STE_V1,
	SIM_MODEL_STE_V2
};

enum {
	SIM_MODEL_STE_WRITES_PROMPT,
	SIM_MODEL_STE_WRITES_LATE
};

struct sim_model {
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
int sim_model_init(struct sim_model *model, const char *name, char *error, size_t error_size);
int sim_model_set(struct sim_model *model, const char *assignment /* NAME=VALUE */, char *error,
		  size_t error_size);

/* Lists the models and the properties, for --help. */
void sim_model_print_help(FILE *out);

static inline uint16_t sim_model_device_id(const struct sim_model *model)
{
	return model->vf ? model->vf_device_id : model->pf_device_id;
}

static inline bool sim_model_is_mlx4(const struct sim_model *model)
{
	return model->pf_device_id == SIM_MODEL_CX3_ID;
}

static inline bool sim_model_is_bluefield(const struct sim_model *model)
{
	return model->name[0] == 'b';
}

static inline bool sim_model_is_ethernet(const struct sim_model *model)
{
	return model->link_layer == 0;
}

static inline bool sim_model_manages_switch(const struct sim_model *model)
{
	return model->eswitch == SIM_MODEL_ESWITCH_SWITCHDEV && !model->vf &&
	       !sim_model_is_mlx4(model);
}

static inline bool sim_model_is_bonded(const struct sim_model *model, unsigned int port)
{
	return model->lag && !model->vf && !sim_model_is_mlx4(model) && port < 2;
}

static inline bool sim_model_keeps_real_time(const struct sim_model *model)
{
	return model->timestamps == SIM_MODEL_TS_REAL ||
	       (model->timestamps == SIM_MODEL_TS_BOTH && model->real_time_mode);
}

static inline bool sim_model_is_bound(const struct sim_model *model)
{
	return model->present && model->driver == SIM_MODEL_DRIVER_KERNEL;
}

/* An InfiniBand port has a netdev only with ib_ipoib, which is not modelled. */
static inline bool sim_model_has_interface(const struct sim_model *model)
{
	return sim_model_is_bound(model) && model->interface_here && sim_model_is_ethernet(model);
}

static inline bool sim_model_has_verbs(const struct sim_model *model)
{
	return sim_model_is_bound(model) && model->mlx5_ib && model->verbs_here;
}

static inline bool sim_model_has_node(const struct sim_model *model)
{
	return sim_model_has_verbs(model) && model->ib_uverbs &&
	       model->device_node != SIM_MODEL_NODE_MISSING;
}

/* The start of the names of its kernel modules and verbs devices. */
static inline const char *sim_model_family(const struct sim_model *model)
{
	return sim_model_is_mlx4(model) ? "mlx4" : "mlx5";
}

#endif
