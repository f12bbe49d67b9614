/* SPDX-License-Identifier: BSD-3-Clause */
/* NETLINK_RDMA: lists the verbs devices, their ports and their nodes (Linux: core/nldev.c). */
#include <endian.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <string.h>

#include "sim/kernel/answer.h"
#include "sim/kernel/interface.h"
#include "sim/kernel/sysfs.h"
#include "sim/kernel/verbs_device.h"

#define NODE_TYPE_CA 1
#define UVERBS "uverbs"

static struct nlmsghdr *begin(struct sim_answer *answer, unsigned int command, uint16_t flags)
{
	return sim_answer_begin(answer, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);
}

static bool is_listed(unsigned int port)
{
	return sim_verbs_device_exists(port) && !sim_run()->ports[port].removed;
}

/* A device's index is its port's number. */
static void put_handle(struct nlmsghdr *message, unsigned int port)
{
	char name[SIM_VERBS_NAME_SIZE];

	sim_verbs_device_name(port, name);
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, port);
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_DEV_NAME, name);
}

static void put_guid(struct nlmsghdr *message, uint16_t type, unsigned int port)
{
	uint64_t guid;

	sim_sysfs_guid(port, (uint8_t *)&guid);
	mnl_attr_put_u64(message, type, be64toh(guid));
}

static void put_device(struct nlmsghdr *message, unsigned int port)
{
	const struct sim_model *model = &sim_run()->model;
	char version[32];

	snprintf(version, sizeof(version), "%u.%u.%04u", model->firmware[0], model->firmware[1],
		 model->firmware[2]);
	put_handle(message, port);
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, sim_verbs_port_count(port));
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_FW_VERSION, version);
	put_guid(message, RDMA_NLDEV_ATTR_NODE_GUID, port);
	put_guid(message, RDMA_NLDEV_ATTR_SYS_IMAGE_GUID, 0);
	mnl_attr_put_u8(message, RDMA_NLDEV_ATTR_DEV_NODE_TYPE, NODE_TYPE_CA);
}

static void put_port(struct nlmsghdr *message, unsigned int port, unsigned int number)
{
	int interface = sim_verbs_port_interface(port, number);
	bool active = sim_verbs_port_is_active(port, number);

	put_handle(message, port);
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, number);
	mnl_attr_put_u8(message, RDMA_NLDEV_ATTR_PORT_STATE,
			active ? SIM_PORT_ACTIVE : SIM_PORT_DOWN);
	mnl_attr_put_u8(message, RDMA_NLDEV_ATTR_PORT_PHYS_STATE,
			active ? SIM_PHYSICAL_LINK_UP : SIM_PHYSICAL_DISABLED);
	if (interface < 0 || !sim_interface_is_present(interface))
		return;
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_NDEV_INDEX, sim_netdev(interface)->ifindex);
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_NDEV_NAME, sim_netdev(interface)->name);
}

/* UINT32_MAX, which names nothing, if the request lacks the attribute. */
static uint32_t number_in(const struct sim_answer *answer, uint16_t type)
{
	const uint32_t *number = sim_request_attribute(answer->request, 0, type, sizeof(*number));

	return number ? *number : UINT32_MAX;
}

static int put_node(struct sim_answer *answer, unsigned int port)
{
	const char *client = sim_request_attribute(answer->request, 0, RDMA_NLDEV_ATTR_CHARDEV_TYPE,
						   sizeof(UVERBS));
	const struct sim_model *model = &sim_run()->model;
	unsigned int minor = SIM_UVERBS_FIRST_MINOR + port;
	struct nlmsghdr *message;
	char name[32];

	if (!client || memcmp(client, UVERBS, sizeof(UVERBS)) != 0 || !model->ib_uverbs)
		return -EOPNOTSUPP;
	snprintf(name, sizeof(name), UVERBS "%u", port);
	message = begin(answer, RDMA_NLDEV_CMD_GET_CHARDEV, 0);
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID,
			 sim_model_is_mlx4(model) ? RDMA_DRIVER_MLX4 : RDMA_DRIVER_MLX5);
	mnl_attr_put_u64(message, RDMA_NLDEV_ATTR_CHARDEV, SIM_UVERBS_MAJOR << 8 | minor);
	mnl_attr_put_u64(message, RDMA_NLDEV_ATTR_CHARDEV_ABI, sim_sysfs_uverbs_abi());
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_CHARDEV_NAME, name);
	return 0;
}

/* Linux answers a request for one port under the type of one for a device. */
static int get(struct sim_answer *answer, unsigned int command)
{
	uint32_t port = number_in(answer, RDMA_NLDEV_ATTR_DEV_INDEX);
	uint32_t number = number_in(answer, RDMA_NLDEV_ATTR_PORT_INDEX);

	if (command == RDMA_NLDEV_CMD_SYS_GET) {
		struct nlmsghdr *message = begin(answer, command, 0);

		mnl_attr_put_u8(message, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 1);
		mnl_attr_put_u8(message, RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK, 1);
		return 0;
	}
	if (!is_listed(port))
		return -EINVAL;
	if (command == RDMA_NLDEV_CMD_GET_CHARDEV)
		return put_node(answer, port);
	if (command == RDMA_NLDEV_CMD_GET)
		put_device(begin(answer, RDMA_NLDEV_CMD_GET, 0), port);
	else if (command == RDMA_NLDEV_CMD_PORT_GET && number - 1 < sim_verbs_port_count(port))
		put_port(begin(answer, RDMA_NLDEV_CMD_GET, 0), port, number);
	else
		return -EINVAL;
	return 0;
}

static int dump(struct sim_answer *answer, unsigned int command)
{
	uint32_t port = number_in(answer, RDMA_NLDEV_ATTR_DEV_INDEX);

	if (command == RDMA_NLDEV_CMD_GET) {
		for (port = 0; port < sim_run()->port_count; port++)
			if (is_listed(port))
				put_device(begin(answer, command, NLM_F_MULTI), port);
	} else if (command == RDMA_NLDEV_CMD_PORT_GET && is_listed(port)) {
		for (unsigned int number = 1; number <= sim_verbs_port_count(port); number++)
			put_port(begin(answer, command, NLM_F_MULTI), port, number);
	} else {
		return -EINVAL;
	}
	sim_answer_end_dump(answer);
	return 0;
}

void sim_nldev_answer(struct sim_answer *answer)
{
	const struct nlmsghdr *request = answer->request;
	unsigned int command = RDMA_NL_GET_OP(request->nlmsg_type);
	bool is_dump = (request->nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP;
	int err = -EINVAL;

	if (RDMA_NL_GET_CLIENT(request->nlmsg_type) == RDMA_NL_NLDEV)
		err = is_dump ? dump(answer, command) : get(answer, command);
	/* A dump is not acknowledged. */
	if (err || !is_dump)
		sim_answer_result(answer, err);
}
