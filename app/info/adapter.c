/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes one adapter through the steps of a probe, as far as they go, and describes its link and
 * what each class can do on it.
 *
 * Rights are found out by trying. The capability sets would mislead: whether those of a user
 * namespace count depends on the call and on the kernel's version.
 */

#include <dirent.h>
#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include <rte_string_fns.h>

#include "app/info/info.h"
#include "common/core/diagnosis.h"
#include "common/core/sysfs.h"
#include "common/devx/steering.h"
#include "common/offload/engines.h"

/* The mempools of a usual program take more than this. */
#define TOO_LITTLE_LOCKED ((rlim_t)64 << 20)

/* No frame has a group address as its source, so the rule takes no traffic while it stands. */
static int try_net_raw(struct mlxk_device *dev)
{
	const struct mlxk_glue_actions drop = { .fate = MLXK_GLUE_DROP };
	uint8_t match[MLXK_MATCH_BYTES] = { 0 };
	void *headers = MLXK_ADDR(fte_match_param, match, outer_headers);
	struct mlx5dv_flow_matcher *matcher;
	struct ibv_flow *flow;
	int err;

	MLXK_SET(fte_match_set_lyr_2_4, headers, smac_47_16, UINT32_MAX);
	MLXK_SET(fte_match_set_lyr_2_4, headers, smac_15_0, UINT16_MAX);
	err = dev->glue->mlx5->matcher_create(dev->context, 0, mlxk_devx_flow_criteria(match),
					      match, sizeof(match), &matcher);
	if (!err) {
		err = dev->glue->mlx5->flow_create(matcher, match, sizeof(match), &drop, &flow);
		if (!err)
			dev->glue->flow_destroy(flow);
		dev->glue->mlx5->matcher_destroy(matcher);
	}
	/* The kernel checks the right first, so any other refusal says nothing against it. */
	return err == -EPERM ? mlxk_dev_explain_net_raw(dev->name, err) : 0;
}

/* Only CAP_IPC_LOCK lets a page more than the limit through. */
static int try_pinning(struct mlxk_device *dev)
{
	struct mlxk_devx_umem umem;
	struct rlimit limit;
	void *memory;
	size_t bytes;
	int err;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur > TOO_LITTLE_LOCKED)
		return 0;
	bytes = limit.rlim_cur + getpagesize();
	memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return mlxk_dev_explain_pinning(dev->name, bytes, -errno);
	err = mlxk_devx_umem_register(dev, memory, bytes, MLXK_GLUE_LOCAL_WRITE, &umem);
	if (!err)
		err = mlxk_devx_umem_destroy(&umem);
	munmap(memory, bytes);
	return err;
}

static void add(json_t *features, bool present, const char *word)
{
	if (present)
		json_array_append_new(features, json_string(word));
}

static int examine_eth(struct mlxk_device *dev, json_t *features)
{
	const struct mlxk_dev_eth_caps *eth = &dev->caps.eth;
	struct mlxk_dev_ethernet found;
	int err = mlxk_dev_check_ethernet(dev, &found);

	if (!err)
		err = mlxk_dev_check_hypervisor(dev);
	if (!err)
		err = try_net_raw(dev);
	if (err)
		return err;
	add(features, eth->checksum, "checksum");
	add(features, eth->checksum && eth->log_max_tso, "tso");
	add(features, eth->vlan_strip, "vlan-strip");
	add(features, eth->keep_fcs, "keep-crc");
	add(features, dev->caps.striding_rq, "mprq");
	return 0;
}

/* If it has neither algorithm, the reason is that of the default one. */
static int examine_crypto(struct mlxk_device *dev, json_t *features)
{
	struct mlxk_gcm_engine engine;
	int xts = mlxk_offload_find_xts(dev);
	int gcm = mlxk_offload_find_gcm(dev, &engine);

	if (xts && gcm)
		return xts;
	add(features, !xts, "aes-xts");
	add(features, !gcm, "aes-gcm");
	add(features, dev->offload.caps.wrapped_import_xts, "wrapped-keys");
	return 0;
}

static int examine_compress(struct mlxk_device *dev, json_t *features)
{
	struct mlxk_compress_engines engines;
	int err = mlxk_offload_find_compress(dev, &engines);

	if (err)
		return err;
	add(features, engines.max_bytes[MLXK_ENGINE_COPY], "copy");
	add(features, engines.max_bytes[MLXK_ENGINE_DEFLATE], "deflate");
	add(features, engines.max_bytes[MLXK_ENGINE_INFLATE], "inflate");
	add(features, engines.max_bytes[MLXK_ENGINE_LZ4], "lz4");
	return 0;
}

static int examine_dma(struct mlxk_device *dev, json_t *features)
{
	int err = mlxk_offload_find_copy(dev);

	add(features, !err, "copy");
	return err;
}

static int examine_offload(struct mlxk_device *dev, json_t *features)
{
	int err = mlxk_offload_find_copy(dev);

	if (err)
		return err;
	add(features, true, "copy");
	add(features, mlxk_offload_has_mkeys(dev, MLXK_KIND_SIGNATURE), "crc32c");
	add(features, mlxk_offload_takes_plain_deks(dev), "aes-xts");
	add(features, dev->offload.caps.t10dif, "t10dif");
	return 0;
}

static const struct {
	const char *name;
	int (*examine)(struct mlxk_device *dev, json_t *features);
} examiners[] = {
	{ "eth", examine_eth }, { "crypto", examine_crypto },	{ "compress", examine_compress },
	{ "dma", examine_dma }, { "offload", examine_offload },
};

/* The value of "classes". What stops Ethernet is also added to `problems`. */
static json_t *examine_classes(struct mlxk_device *dev, json_t *problems)
{
	json_t *all = json_object();

	for (size_t i = 0; i < RTE_DIM(examiners); i++) {
		json_t *features = json_array();
		int err = examiners[i].examine(dev, features);
		json_t *problem = words_take_problem();

		/* To lack an engine is no fault. Ethernet is what a probe asks for by default. */
		if (err && (err != -ENOTSUP || examiners[i].examine == examine_eth))
			json_array_append(problems, problem);
		json_object_set_new(all, examiners[i].name,
				    json_pack("{sb so sO?}", "usable", !err, "features", features,
					      "reason",
					      err ? json_object_get(problem, "message") : NULL));
		json_decref(problem);
	}
	return all;
}

/* 0 if it is not known. */
static uint32_t speed_of(int fd, struct ifreq *request)
{
	union {
		struct ethtool_link_settings settings;
		uint32_t room[sizeof(struct ethtool_link_settings) + 3 * (size_t)INT8_MAX];
	} link = { .settings.cmd = ETHTOOL_GLINKSETTINGS };

	request->ifr_data = (void *)&link;
	/* The first answer has only the length of the masks, negated. */
	if (ioctl(fd, SIOCETHTOOL, request))
		return 0;
	link.settings.link_mode_masks_nwords = (int8_t)-link.settings.link_mode_masks_nwords;
	if (ioctl(fd, SIOCETHTOOL, request) || link.settings.speed == (uint32_t)SPEED_UNKNOWN)
		return 0;
	return link.settings.speed;
}

/* Sets "link" and "speed_mbps". Asking the kernel takes no right. */
static void examine_link(const char *interface, json_t *adapter)
{
	int fd = interface[0] ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
	struct ifreq request = { 0 };
	const char *state = NULL;
	uint32_t speed = 0;

	rte_strscpy(request.ifr_name, interface, sizeof(request.ifr_name));
	if (fd >= 0 && !ioctl(fd, SIOCGIFFLAGS, &request)) {
		state = request.ifr_flags & IFF_UP ? "no-carrier" : "down";
		if (request.ifr_flags & IFF_RUNNING) {
			state = "up";
			speed = speed_of(fd, &request);
		}
	}
	if (fd >= 0)
		close(fd);
	json_object_set_new(adapter, "link", state ? json_string(state) : json_null());
	json_object_set_new(adapter, "speed_mbps", speed ? json_integer(speed) : json_null());
}

static const char *or_null(const char *name)
{
	return name[0] ? name : NULL;
}

/* EAL would not even call the PMDs. */
static json_t *unknown_model(const struct mlxk_dev_sysfs *function)
{
	return json_pack(
		"{ss sb so}", "id", "unknown_model", "declined", true, "message",
		json_sprintf(
			"the drivers do not take the PCI id %04x:%04x; use a newer mlxkit, or DPDK's mlx5 driver",
			MLXK_VENDOR_ID, function->device_id));
}

/* As representor= takes it. */
static json_t *spell(const struct mlxk_dev_represented *function, bool bonded)
{
	char pf[16] = "";

	if (bonded)
		snprintf(pf, sizeof(pf), "pf%u", function->pf);
	return json_sprintf("%s%cf%u", pf, function->is_sf ? 's' : 'v',
			    function->number == MLXK_HOST_FUNCTION ? UINT16_MAX : function->number);
}

/* sysfs lists them beside the interface of their physical function. */
static void add_representors(const char *interface, bool bonded, json_t *representors)
{
	struct dirent **entries;
	char folder[PATH_MAX];
	int count;

	snprintf(folder, sizeof(folder), MLXK_SYSFS_NET "/%s/device/net", interface);
	count = scandir(folder, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		struct mlxk_dev_represented function;

		if (mlxk_dev_read_represented(entries[i]->d_name, &function))
			json_array_append_new(representors,
					      json_pack("{so ss}", "name", spell(&function, bonded),
							"netdev", entries[i]->d_name));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

/* Sets "bond" and "representors". */
static void examine_neighbours(const struct mlxk_dev_sysfs *function, json_t *adapter)
{
	json_t *members = json_array(), *representors = json_array();
	struct mlxk_dev_bond bond;

	mlxk_dev_read_bond(function, &bond);
	if (!bond.count && function->verbs[0])
		add_representors(function->interface, false, representors);
	for (unsigned int i = 0; i < bond.count; i++) {
		char member[IF_NAMESIZE] = "";

		if_indextoname(bond.members[i], member);
		json_array_append_new(members, json_string(member));
		add_representors(member, true, representors);
	}
	json_object_set_new(
		adapter, "bond",
		bond.count ? json_pack("{ss sO}", "netdev", function->bond, "members", members) :
			     json_null());
	json_object_set_new(adapter, "representors", representors);
	json_decref(members);
}

static json_t *open_and_examine(const char *address, json_t *adapter, json_t *problems)
{
	struct mlxk_device *dev;
	json_t *classes;

	if (mlxk_dev_open(address, &dev)) {
		json_array_append_new(problems, words_take_problem());
		return json_null();
	}
	classes = examine_classes(dev, problems);
	json_object_set_new(adapter, "switchdev", json_boolean(mlxk_dev_manages_switch(dev)));
	if (json_array_size(json_object_get(adapter, "representors")) &&
	    mlxk_dev_check_rdma_netlink(address))
		json_array_append_new(problems, words_take_problem());
	if (try_pinning(dev))
		json_array_append_new(problems, words_take_problem());
	mlxk_dev_close(dev);
	json_decref(words_take());
	return classes;
}

json_t *adapter_examine(const char *name, bool have_glue)
{
	json_t *adapter, *problems = json_array(), *classes = json_null();
	struct mlxk_dev_sysfs function;

	if (!mlxk_dev_read_sysfs(name, &function) || !function.is_adapter)
		function = (struct mlxk_dev_sysfs){ 0 };
	adapter = json_pack("{ss ss? ss? ss? ss? sn}", "address", or_null(function.address) ?: name,
			    "model", function.model, "verbs", or_null(function.verbs), "netdev",
			    or_null(function.interface), "firmware", or_null(function.firmware),
			    "switchdev");
	examine_neighbours(&function, adapter);
	examine_link(json_is_null(json_object_get(adapter, "bond")) ? function.interface :
								      function.bond,
		     adapter);
	if (function.is_adapter && !function.model && !function.is_mlx4)
		json_array_append_new(problems, unknown_model(&function));
	else if (mlxk_dev_check_kernel(name))
		json_array_append_new(problems, words_take_problem());
	else if (have_glue)
		classes = open_and_examine(function.address, adapter, problems);
	json_object_set_new(adapter, "classes", classes);
	json_object_set_new(adapter, "problems", problems);
	return adapter;
}
