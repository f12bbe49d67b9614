/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a device's arguments, opens the adapter and probes the classes that they name. */

#include "common/pci/classes.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <rte_devargs.h>

#include "common/device/obstacle.h"
#include "common/device/primary.h"
#include "common/log.h"
#include "common/memory/dpdk.h"
#include "common/memory/registry.h"
#include "common/pci/map.h"
#include "common/pci/removal.h"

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
static LIST_HEAD(, mlxk_pci_function) functions;

/* A call of mlxk_classes_remove() that is under way. It can outlast its function. */
struct removal_call {
	LIST_ENTRY(removal_call) link;
	const struct rte_pci_device *pci;
};

static LIST_HEAD(, removal_call) removal_calls;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* Changing the list takes this too. EAL's message thread must not wait for a probe, which may need
 * it. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

struct common_args {
	const char *classes;
	const char
		*driver; /* Part of EAL's generic syntax: bus=pci,addr=A/class=eth/driver=mlx5. */
};

static const struct mlxk_devarg common_args[] = {
	{ "class", MLXK_DEVARG_TEXT, .offset = offsetof(struct common_args, classes) },
	{ "driver", MLXK_DEVARG_TEXT, .offset = offsetof(struct common_args, driver) },
	{ "mr_ext_memseg_en", MLXK_DEVARG_IGNORED, .why = "heaps are registered in windows" },
	{ "mr_mempool_reg_en", MLXK_DEVARG_IGNORED, .why = "pools are always registered whole" },
	{ "sys_mem_en", MLXK_DEVARG_IGNORED, .why = "only shared state is in DPDK's memory" },
	{ "probe_opt_en", MLXK_DEVARG_IGNORED, .why = "probing keeps no cache" },
	{ "sq_db_nc", MLXK_DEVARG_IGNORED, .why = "the doorbell's mapping is chosen for you" },
	{ "tx_db_nc", MLXK_DEVARG_IGNORED, .why = "the doorbell's mapping is chosen for you" },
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

void mlxk_pci_class_register(const struct mlxk_class *class)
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

static int check_keys(const struct request *request)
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
		err = check_keys(request);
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

void mlxk_pci_lock(void)
{
	pthread_mutex_lock(&lock);
}

void mlxk_pci_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static struct mlxk_pci_function *function_at(const struct rte_pci_addr *address)
{
	struct mlxk_pci_function *function;

	LIST_FOREACH (function, &functions, link)
		if (rte_pci_addr_cmp(&function->pci->addr, address) == 0)
			break;
	return function;
}

int mlxk_function_visit(const struct rte_pci_addr *address,
			int (*visit)(struct mlxk_pci_function *function, const void *argument),
			const void *argument)
{
	struct mlxk_pci_function *function;
	int err;

	pthread_mutex_lock(&list_lock);
	function = function_at(address);
	err = function ? visit(function, argument) : -ENODEV;
	pthread_mutex_unlock(&list_lock);
	return err;
}

static void destroy(struct mlxk_pci_function *function)
{
	mlxk_pci_removal_unwatch(function);
	if (function->mem)
		mlxk_mem_destroy(function->mem);
	if (function->dev)
		mlxk_dev_close(function->dev);
	free(function);
}

static void release(struct mlxk_pci_function *function)
{
	if (--function->holds)
		return;
	pthread_mutex_lock(&list_lock);
	LIST_REMOVE(function, link);
	pthread_mutex_unlock(&list_lock);
	destroy(function);
}

static int open_adapter(struct mlxk_pci_function *function)
{
	char address[PCI_PRI_STR_SIZE];
	int err;

	/* Not the device's name, which is the address as the user spelled it. */
	rte_pci_device_name(&function->pci->addr, address, sizeof(address));
	err = mlxk_dev_make_fork_safe(address);
	if (!err)
		err = mlxk_dev_open(address, &function->dev);
	if (!err)
		err = mlxk_mem_watch_dpdk();
	if (!err)
		err = mlxk_map_serve();
	if (!err)
		err = mlxk_mem_create(function->dev, &function->mem);
	return err ? err : mlxk_pci_removal_watch(function);
}

static int hold(struct rte_pci_device *pci, struct mlxk_pci_function **held)
{
	struct mlxk_pci_function *function = function_at(&pci->addr);

	if (!function) {
		int err;

		function = calloc(1, sizeof(*function));
		if (!function)
			return -ENOMEM;
		function->pci = pci;
		err = mlxk_is_secondary() ? 0 : open_adapter(function);
		if (err) {
			destroy(function);
			return err;
		}
		pthread_mutex_lock(&list_lock);
		LIST_INSERT_HEAD(&functions, function, link);
		pthread_mutex_unlock(&list_lock);
	}
	function->holds++;
	*held = function;
	return 0;
}

void mlxk_pci_class_closed(struct mlxk_pci_function *function, enum mlxk_class_id id)
{
	mlxk_pci_lock();
	function->classes &= ~(1u << id);
	release(function);
	mlxk_pci_unlock();
}

static bool has_class(const struct mlxk_pci_function *function, unsigned int id)
{
	bool has;

	mlxk_pci_lock();
	has = function->classes & 1u << id;
	mlxk_pci_unlock();
	return has;
}

static int remove_classes(struct mlxk_pci_function *function, unsigned int set)
{
	int first_err = 0;

	FOREACH_CLASS (id, set) {
		int err = has_class(function, id) ? classes[id]->remove(function) : 0;

		first_err = first_err ? first_err : err;
	}
	return first_err;
}

static bool is_being_removed(const struct rte_pci_device *pci)
{
	const struct removal_call *call;

	LIST_FOREACH (call, &removal_calls, link)
		if (call->pci == pci)
			return true;
	return false;
}

static int probe_classes(struct mlxk_pci_function *function, const struct request *request)
{
	unsigned int missing = request->classes & ~function->classes;

	FOREACH_CLASS (id, missing) {
		int err = classes[id]->probe(function, request->args[id]);

		if (err) {
			remove_classes(function, missing);
			return err;
		}
		function->classes |= 1u << id;
		function->holds++;
	}
	return missing ? 0 : -EEXIST;
}

int mlxk_classes_probe(struct rte_pci_device *pci)
{
	struct request request = { .subject = pci->name };
	struct mlxk_pci_function *function;
	int err = read_request(pci->device.devargs, &request);

	mlxk_pci_lock();
	if (!err && is_being_removed(pci))
		err = MLXK_FAIL(-EBUSY, pci->name, "it is being removed");
	if (!err)
		err = hold(pci, &function);
	if (!err) {
		err = probe_classes(function, &request);
		release(function);
	}
	mlxk_pci_unlock();
	FOREACH_CLASS (id, request.classes)
		free(request.args[id]);
	rte_kvargs_free(request.given);
	return err;
}

int mlxk_classes_remove(struct rte_pci_device *pci)
{
	struct removal_call call = { .pci = pci };
	struct mlxk_pci_function *function;
	int err;

	mlxk_pci_lock();
	if (is_being_removed(pci)) {
		mlxk_pci_unlock();
		/* After a second success the bus would free it twice. EAL undoes nothing for
		 * ENOENT. */
		return -ENOENT;
	}
	LIST_INSERT_HEAD(&removal_calls, &call, link);
	function = function_at(&pci->addr);
	if (function)
		function->holds++;
	mlxk_pci_unlock();
	/* Both wait for the program's callbacks, which may want the lock. */
	mlxk_pci_removal_pause(pci, function);
	err = function ? remove_classes(function, ~0u) : 0;
	mlxk_pci_lock();
	if (err)
		mlxk_pci_removal_resume(function);
	if (function)
		release(function);
	LIST_REMOVE(&call, link);
	mlxk_pci_unlock();
	return err;
}
