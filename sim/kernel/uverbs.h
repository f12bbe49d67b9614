/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the files that implement uverbs methods share. Each exports a table of methods, which
 * ioctl.c lists; it checks every attribute against its row before a method runs. Methods run under
 * the adapter's lock and return 0 or -errno.
 */
#ifndef SIM_KERNEL_UVERBS_H
#define SIM_KERNEL_UVERBS_H

#include <errno.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "sim/device/adapter.h"
#include "sim/kernel/file.h"
#include "sim/run/run.h"

/*
 * mmap offsets in pages, as libmlx5 forms them: command << 8 | index (Linux: hw/mlx5/main.c,
 * mlx5_entry_to_mmap_offset).
 */
#define SIM_CLOCK_PAGE (MLX5_IB_MMAP_CORE_CLOCK << 8)
#define SIM_CLOCK_INFO_PAGE (MLX5_IB_MMAP_CLOCK_INFO << 8 | MLX5_IB_CLOCK_INFO_V1)
#define SIM_FIRST_UAR_PAGE (9 << 8)
#define SIM_MAX_UARS 512

#define SIM_MAX_ATTRS 16

struct sim_handle;

/* One open of /dev/infiniband/uverbsN. */
struct sim_context {
	struct sim_file file;
	LIST_ENTRY(sim_context) link;
	unsigned int port;
	uint32_t generation; /* The port's generation when it was opened. */
	struct sim_adapter *adapter;
	bool ready; /* GET_CONTEXT has run. */
	bool ended; /* Its device has failed or been removed. */
	uint16_t uid; /* 0 without DevX. */
	uint8_t *pages; /* The kernel's mapping of the command file. */
	bool uar_used[SIM_MAX_UARS];
	struct sim_handle **handles;
	uint32_t handle_slots;
	uint32_t first_free_slot; /* All slots below it are in use. */
};

struct sim_handle_type {
	const char *name;
	/* Optional: undoes what the kernel keeps beside the device's object. */
	void (*release)(struct sim_context *context, struct sim_handle *handle);
};

struct sim_handle {
	const struct sim_handle_type *type;
	uint32_t number;
	struct sim_object *object; /* NULL if only the kernel keeps it. */
	struct sim_handle *parent; /* Cannot be destroyed while this handle lives. */
	unsigned int children;
	_Alignas(8) uint8_t data[]; /* Private to the handle's type. */
};

/* What the kernel keeps of an MR. A umem has only the pages that it pins. */
struct sim_mr_data {
	uint64_t pages;
	uint64_t length;
	uint64_t iova;
	uint32_t key;
};

enum sim_attr_kind {
	SIM_ATTR_END,
	SIM_ATTR_IN, /* `min` to `max` bytes. */
	SIM_ATTR_OUT, /* Room for at least `min` bytes. */
	SIM_ATTR_HANDLE, /* One of `type`. */
	SIM_ATTR_FD,
	SIM_ATTR_NEW, /* Receives a handle or a descriptor. */
};

struct sim_attr {
	uint16_t id;
	enum sim_attr_kind kind;
	bool optional;
	uint16_t min;
	uint16_t max;
	const struct sim_handle_type *type;
};

/* Rows of sim_method.attrs. `.optional = true` may follow the arguments. */
/* clang-format off */
#define SIM_IN(attr, least, most, ...) { attr, SIM_ATTR_IN, .min = (least), .max = (most), __VA_ARGS__ }
#define SIM_NUMBER(attr, ctype, ...) SIM_IN(attr, sizeof(ctype), sizeof(ctype), __VA_ARGS__)
#define SIM_FLAGS(attr, ...) SIM_IN(attr, sizeof(uint32_t), sizeof(uint64_t), __VA_ARGS__)
#define SIM_OUT(attr, least, ...) { attr, SIM_ATTR_OUT, .min = (least), __VA_ARGS__ }
#define SIM_HANDLE(attr, of, ...) { attr, SIM_ATTR_HANDLE, .type = &(of), __VA_ARGS__ }
#define SIM_FD(attr) { attr, SIM_ATTR_FD, .optional = false }
#define SIM_NEW(attr) { attr, SIM_ATTR_NEW, .optional = false }
/* clang-format on */

struct sim_call;

/* A table of these ends with a row that has no name. */
struct sim_method {
	const char *name;
	uint16_t object_id;
	uint16_t method_id;
	int (*run)(struct sim_call *call);
	struct sim_attr attrs[SIM_MAX_ATTRS];
};

/* A command of the older write() interface, which arrives inside the method INVOKE_WRITE. */
struct sim_write_command {
	const char *name;
	uint32_t number;
	int (*run)(struct sim_call *call);
	uint16_t request_size; /* Of UVERBS_ATTR_CORE_IN, at least. */
	uint16_t response_size; /* Of UVERBS_ATTR_CORE_OUT, at least. */
};

struct sim_call {
	struct sim_context *context;
	const char *name;
	const struct sim_method *method;
	struct ib_uverbs_attr *given[SIM_MAX_ATTRS]; /* In the order of the method's rows. */
};

extern const struct sim_method sim_ah_methods[];
extern const struct sim_method sim_context_methods[];
extern const struct sim_method sim_cq_methods[];
extern const struct sim_method sim_devx_methods[];
extern const struct sim_method sim_dm_methods[];
extern const struct sim_method sim_pacing_methods[];
extern const struct sim_method sim_event_methods[];
extern const struct sim_method sim_flow_action_methods[];
extern const struct sim_method sim_flow_methods[];
extern const struct sim_method sim_memory_methods[];
extern const struct sim_method sim_qp_methods[];
extern const struct sim_method sim_query_methods[];
extern const struct sim_method sim_rss_methods[];
extern const struct sim_method sim_srq_methods[];
extern const struct sim_method sim_uar_methods[];
extern const struct sim_method sim_wq_methods[];
extern const struct sim_write_command sim_ah_commands[];
extern const struct sim_write_command sim_channel_commands[];
extern const struct sim_write_command sim_flow_commands[];
extern const struct sim_write_command sim_memory_commands[];
extern const struct sim_write_command sim_qp_commands[];
extern const struct sim_write_command sim_query_commands[];
extern const struct sim_write_command sim_rss_commands[];
extern const struct sim_write_command sim_wq_commands[];

extern const struct sim_handle_type sim_devx_object_type;
extern const struct sim_handle_type sim_mr_type;
extern const struct sim_handle_type sim_pd_type;
/* Matches every handle that has a firmware object: DevX can also modify and query verbs objects. */
extern const struct sim_handle_type sim_any_object_type;

/* An attribute that was left out has no size, no bytes, the number 0 and no handle. */
bool sim_has(const struct sim_call *call, uint16_t id);
size_t sim_size(const struct sim_call *call, uint16_t id);
const void *sim_bytes(const struct sim_call *call, uint16_t id);
uint64_t sim_number(const struct sim_call *call, uint16_t id);
struct sim_handle *sim_handle_of(const struct sim_call *call, uint16_t id);

/* Copies an input to a structure, which it may be shorter or longer than. */
void sim_read(const struct sim_call *call, uint16_t id, void *data, size_t size);
/* Fills an output, if it was asked for: cut to fit, or followed by zeros. */
void sim_write(const struct sim_call *call, uint16_t id, const void *data, size_t size);
/* Gives the caller a new handle's number or a new descriptor. */
void sim_give(const struct sim_call *call, uint16_t id, uint32_t number);

/* Says why the call is wrong, counts that under --strict, and returns -error. */
int sim_refuse(const struct sim_call *call, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Makes a handle with `size` zeroed bytes of data. Without memory it abandons the object. */
struct sim_handle *sim_handle_add(struct sim_context *context, const struct sim_handle_type *type,
				  struct sim_object *object, size_t size);
struct sim_handle *sim_handle_find(const struct sim_context *context, uint64_t number,
				   const struct sim_handle_type *type);
bool sim_handle_exists(const struct sim_context *context, uint64_t number);
void sim_handle_set_parent(struct sim_handle *handle, struct sim_handle *parent);

/* The method that destroys the handle in its first attribute. */
int sim_handle_destroy(struct sim_call *call);
/* Frees all that a context still holds. */
void sim_handle_abandon_all(struct sim_context *context);

/* The same, but the handles stay, as Linux keeps them when it takes the device away. */
void sim_handle_end_all(struct sim_context *context);

/* The context behind a descriptor, or NULL. */
struct sim_context *sim_context_of(int fd);

/*
 * Destroys the objects of all contexts that were opened before the port last failed or was removed,
 * as Linux does. Returns whether this context is still usable. Call it under the lock.
 */
bool sim_context_survives(const struct sim_context *context);

/* Refuses the call unless Linux could pin these pages with that access. */
int sim_check_pages(const struct sim_call *call, uint64_t start, uint64_t length, uint64_t access);

/* QUERY_DEVICE's reply, for mlx4 and mlx5 alike. */
struct ib_uverbs_query_device_resp sim_describe_device(unsigned int port);

static inline bool sim_is_mlx4(void)
{
	return sim_model_is_mlx4(&sim_run()->model);
}

static inline bool sim_manages_switch(const struct sim_call *call)
{
	return sim_model_manages_switch(sim_port_model(call->context->port));
}

/* Refuses the call unless its context has DevX. */
int sim_need_devx(const struct sim_call *call);

/* Sends the answer of an asynchronous query to the completion file in attribute `id`. */
int sim_complete_command(const struct sim_call *call, uint16_t id, const void *record, size_t size);

#endif
