/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a device's arguments, opens the adapter and probes the classes that they name. */

#define MLXK_DEVARGS_STRUCT struct common_args
#include "drivers/bus/adapter.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <rte_devargs.h>

#include "common/core/diagnosis.h"
#include "common/core/eal.h"
#include "common/mr/registry.h"
#include "drivers/bus/memory.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"

#define MAP_SERVICE "mlxk_dma_map"

#define FOREACH_CLASS(id, set)                                     \
	for (unsigned int id = 0; (id) < MLXK_CLASS_COUNT; (id)++) \
		if ((set)&1u << (id))

static const char *const class_names[MLXK_CLASS_COUNT] = {
	[MLXK_CLASS_ETH] = "eth",
	[MLXK_CLASS_CRYPTO] = "crypto",
	[MLXK_CLASS_COMPRESS] = "compress",
	[MLXK_CLASS_DMA] = "dma",
};

static const struct mlxk_class *classes[MLXK_CLASS_COUNT];
static LIST_HEAD(, mlxk_adapter) adapters;

/* A call of mlxk_adapter_remove() that is under way. It can outlast its adapter. */
struct removal_call {
	LIST_ENTRY(removal_call) link;
	const struct rte_device *device;
};

struct map_request {
	struct mlxk_adapter_name name;
	uintptr_t start;
	size_t bytes;
	bool map;
};

static LIST_HEAD(, removal_call) removal_calls;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* Guards only the list, for EAL's IPC thread: a probe may wait for that thread under `lock`. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

struct common_args {
	const char *classes;
	const char *driver; /* From EAL's syntax: bus=pci,addr=A/class=eth/driver=mlx5. */
};

static const struct mlxk_devarg common_args[] = {
	TEXT("class", classes),
	TEXT("driver", driver),
	IGNORED("mr_ext_memseg_en", "heaps are registered in windows"),
	IGNORED("mr_mempool_reg_en", "pools are always registered whole"),
	IGNORED("sys_mem_en", "only shared state is in DPDK's memory"),
	IGNORED("probe_opt_en", "probing keeps no cache"),
	IGNORED("sq_db_nc", "the doorbell's mapping is chosen for you"),
	IGNORED("tx_db_nc", "the doorbell's mapping is chosen for you"),
	{ "cmd_fd", MLXK_DEVARG_REFUSED, .why = "a context cannot be imported" },
	{ "pd_handle", MLXK_DEVARG_REFUSED, .why = "a protection domain cannot be imported" },
	{ 0 },
};

/* What one probe asks for. */
struct request {
	const char *subject;
	struct rte_kvargs *given;
	unsigned int classes;
	void *args[MLXK_CLASS_COUNT];
};

void mlxk_class_register(const struct mlxk_class *class)
{
	classes[class->id] = class;
}

static bool is_named(const char *class, const char *name, int length)
{
	return strncmp(name, class, length) == 0 && !class[length];
}

static int add_class(struct request *request, const char *name, int length)
{
	FOREACH_CLASS (id, ~0u) {
		if (!is_named(class_names[id], name, length))
			continue;
		if (!classes[id])
			return MLXK_DECLINE(
				NULL, -ENOTSUP, request->subject,
				"no driver for class=%s is loaded; give EAL's -d the whole folder of drivers",
				class_names[id]);
		request->classes |= 1u << id;
		return 0;
	}
	if (is_named("vdpa", name, length) || is_named("regex", name, length))
		return MLXK_DECLINE(NULL, -ENOTSUP, request->subject,
				    "mlxkit has no class=%.*s; give eth, crypto, compress or dma",
				    length, name);
	return MLXK_FAIL(
		-EINVAL, request->subject,
		"bad device argument class=%.*s; give eth, crypto, compress or dma, joined by ':'",
		length, name);
}

static int read_classes(struct request *request, const char *names)
{
	for (;;) {
		int length = (int)strcspn(names, ":");
		int err = add_class(request, names, length);

		if (err || !names[length])
			return err;
		names += length + 1;
	}
}

static int check_names(const struct request *request)
{
	for (unsigned int i = 0; i < request->given->count; i++) {
		const char *key = request->given->pairs[i].key;
		bool known = mlxk_devargs_row(common_args, key);

		FOREACH_CLASS (id, request->classes)
			known |= !!mlxk_devargs_row(classes[id]->args, key);
		if (!known)
			return MLXK_FAIL(
				-EINVAL, request->subject,
				"unknown device argument %s; check its spelling, and that class= names its class",
				key);
	}
	return 0;
}

static int read_request(const struct rte_devargs *devargs, struct request *request)
{
	const char *text = devargs && devargs->args ? devargs->args : "";
	struct common_args common;
	int err;

	request->given = rte_kvargs_parse(text, NULL);
	if (!request->given)
		return MLXK_FAIL(
			-EINVAL, request->subject,
			"cannot read the device arguments '%s'; write them as key=value,key=value",
			text);
	err = mlxk_devargs_read(request->subject, request->given, common_args, &common);
	if (!err)
		err = read_classes(request, common.classes ? common.classes : "eth");
	if (!err)
		err = check_names(request);
	FOREACH_CLASS (id, request->classes) {
		if (err)
			break;
		request->args[id] = calloc(1, classes[id]->args_bytes + 1);
		err = request->args[id] ? mlxk_devargs_read(request->subject, request->given,
							    classes[id]->args, request->args[id]) :
					  -ENOMEM;
	}
	return err;
}

void mlxk_bus_lock(void)
{
	pthread_mutex_lock(&lock);
}

void mlxk_bus_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static struct mlxk_adapter *adapter_of(const struct rte_device *device)
{
	struct mlxk_adapter *adapter;

	LIST_FOREACH (adapter, &adapters, link)
		if (adapter->device == device)
			break;
	return adapter;
}

static int change_mapping(const struct map_request *request)
{
	struct mlxk_adapter *adapter;
	int err = -ENODEV;

	pthread_mutex_lock(&list_lock);
	LIST_FOREACH (adapter, &adapters, link)
		if (strcmp(adapter->name.text, request->name.text) == 0)
			err = (request->map ? mlxk_mr_map : mlxk_mr_forget)(
				adapter->mr_table, request->start, request->bytes);
	pthread_mutex_unlock(&list_lock);
	return err;
}

static int serve_mapping(void *message, struct rte_mp_msg *reply __rte_unused)
{
	const struct map_request *request = message;

	if (request->map && !mlxk_mr_is_shared(request->start, request->bytes))
		return -EFAULT;
	return change_mapping(request);
}

int mlxk_adapter_map(const struct mlxk_adapter_name *name, void *start, size_t bytes, bool map)
{
	struct map_request request = { *name, (uintptr_t)start, bytes, map };

	return mlxk_is_secondary() ? mlxk_mp_call(MAP_SERVICE, &request, sizeof(request), NULL) :
				     change_mapping(&request);
}

static void destroy(struct mlxk_adapter *adapter)
{
	mlxk_removal_unwatch(adapter);
	if (adapter->mr_table)
		mlxk_mr_table_destroy(adapter->mr_table);
	if (adapter->dev)
		mlxk_dev_close(adapter->dev);
	free(adapter);
}

static void release(struct mlxk_adapter *adapter)
{
	if (--adapter->holds)
		return;
	pthread_mutex_lock(&list_lock);
	LIST_REMOVE(adapter, link);
	pthread_mutex_unlock(&list_lock);
	destroy(adapter);
}

static int open_adapter(struct mlxk_adapter *adapter)
{
	static const struct mlxk_eal eal = MLXK_EAL_CALLS;
	int err;

	mlxk_dev_use_eal(&eal);
	err = mlxk_dev_make_fork_safe(adapter->name.text);
	if (!err)
		err = mlxk_dev_open(adapter->name.text, &adapter->dev);
	if (!err)
		err = mlxk_mr_watch_dpdk();
	if (!err)
		err = mlxk_mp_serve(MAP_SERVICE, serve_mapping);
	if (!err)
		err = mlxk_mr_table_create(adapter->dev, &adapter->mr_table);
	return err ? err : mlxk_removal_watch(adapter);
}

/* Takes a reference to the device's adapter, which the first one opens. */
static int hold(const struct mlxk_adapter *found, struct mlxk_adapter **held)
{
	struct mlxk_adapter *adapter = adapter_of(found->device);

	if (!adapter) {
		int err;

		adapter = malloc(sizeof(*adapter));
		if (!adapter)
			return -ENOMEM;
		*adapter = *found;
		err = mlxk_is_secondary() ? 0 : open_adapter(adapter);
		if (err) {
			destroy(adapter);
			return err;
		}
		pthread_mutex_lock(&list_lock);
		LIST_INSERT_HEAD(&adapters, adapter, link);
		pthread_mutex_unlock(&list_lock);
	}
	adapter->holds++;
	*held = adapter;
	return 0;
}

void mlxk_class_closed(struct mlxk_adapter *adapter, enum mlxk_class_id id)
{
	mlxk_bus_lock();
	/* A first probe that fails may close what it has made, before it counts. */
	if (adapter->classes & 1u << id) {
		adapter->classes &= ~(1u << id);
		release(adapter);
	}
	mlxk_bus_unlock();
}

static bool has_class(const struct mlxk_adapter *adapter, unsigned int id)
{
	bool has;

	mlxk_bus_lock();
	has = adapter->classes & 1u << id;
	mlxk_bus_unlock();
	return has;
}

static int remove_classes(struct mlxk_adapter *adapter, unsigned int set)
{
	int first_err = 0;

	FOREACH_CLASS (id, set) {
		int err = has_class(adapter, id) ? classes[id]->remove(adapter) : 0;

		first_err = first_err ? first_err : err;
	}
	return first_err;
}

static bool is_being_removed(const struct rte_device *device)
{
	const struct removal_call *call;

	LIST_FOREACH (call, &removal_calls, link)
		if (call->device == device)
			return true;
	return false;
}

static int probe_classes(struct mlxk_adapter *adapter, const struct request *request)
{
	const unsigned int missing = request->classes & ~adapter->classes;
	int result = -EEXIST;

	FOREACH_CLASS (id, request->classes) {
		const bool is_new = missing & 1u << id;
		int err = is_new || classes[id]->probes_again ?
				  classes[id]->probe(adapter, request->args[id]) :
				  -EEXIST;

		if (err == -EEXIST && !is_new)
			continue;
		if (err) {
			remove_classes(adapter, missing);
			return err;
		}
		adapter->holds += !has_class(adapter, id);
		adapter->classes |= 1u << id;
		result = 0;
	}
	return result;
}

int mlxk_adapter_probe(const struct mlxk_adapter *found)
{
	struct request request = { .subject = found->device->name };
	struct mlxk_adapter *adapter;
	int err = read_request(found->device->devargs, &request);

	mlxk_bus_lock();
	if (!err && is_being_removed(found->device))
		err = MLXK_FAIL(-EBUSY, request.subject, "it is being removed");
	if (!err)
		err = hold(found, &adapter);
	if (!err) {
		err = probe_classes(adapter, &request);
		release(adapter);
	}
	mlxk_bus_unlock();
	FOREACH_CLASS (id, request.classes)
		free(request.args[id]);
	rte_kvargs_free(request.given);
	return err;
}

int mlxk_adapter_remove(struct rte_device *device)
{
	struct removal_call call = { .device = device };
	struct mlxk_adapter *adapter;
	int err;

	mlxk_bus_lock();
	if (is_being_removed(device)) {
		mlxk_bus_unlock();
		/* After a second success, the bus would free the device twice. */
		return -ENOENT;
	}
	LIST_INSERT_HEAD(&removal_calls, &call, link);
	adapter = adapter_of(device);
	if (adapter)
		adapter->holds++;
	mlxk_bus_unlock();
	/* Both wait for the program's callbacks, which may want the lock. */
	mlxk_removal_pause(device, adapter);
	err = adapter ? remove_classes(adapter, ~0u) : 0;
	mlxk_bus_lock();
	if (err)
		mlxk_removal_resume(adapter);
	if (adapter)
		release(adapter);
	LIST_REMOVE(&call, link);
	mlxk_bus_unlock();
	return err;
}
