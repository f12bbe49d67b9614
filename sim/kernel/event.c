/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The files that events arrive on. A DevX channel or completion file is a pipe in packet mode, so
 * each read gives one record. Asynchronous events can come from any process, so they use
 * event_fifo.c.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sim/kernel/event_fifo.h"
#include "sim/kernel/uverbs.h"

#define EVENT_PORT_CHANGE 0x9
#define MAX_EVENT_TYPES 16

struct listener {
	SLIST_ENTRY(listener) link;
	struct channel *channel;
	struct sim_subscription *subscription;
	uint64_t cookie;
	int event_fd; /* Signalled in place of the channel, or -1. */
	uint64_t record_end; /* Where its last record ends in the channel's stream. */
};

struct channel {
	struct sim_file file;
	int write_fd; /* -1 once the adapter has gone. */
	struct sim_subscription *end;
	bool omit_data;
	uint64_t written;
	SLIST_HEAD(, listener) listeners;
};

static void drop_newest_listener(struct channel *channel)
{
	struct listener *listener = SLIST_FIRST(&channel->listeners);

	SLIST_REMOVE_HEAD(&channel->listeners, link);
	if (listener->subscription)
		sim_adapter_unsubscribe(listener->subscription);
	if (listener->event_fd >= 0)
		close(listener->event_fd);
	free(listener);
}

static void release_channel(struct sim_file *file)
{
	struct channel *channel = (struct channel *)file;

	sim_adapter_lock();
	while (!SLIST_EMPTY(&channel->listeners))
		drop_newest_listener(channel);
	sim_adapter_unsubscribe(channel->end);
	sim_adapter_unlock();
	sim_file_hang_up(&channel->write_fd, NULL);
	free(channel);
}

static int open_channel(const struct sim_call *call, uint16_t id, bool omit_data)
{
	struct channel *channel;
	int fds[2];

	if (pipe2(fds, O_CLOEXEC))
		return -errno;
	channel = calloc(1, sizeof(*channel));
	if (!channel || fcntl(fds[1], F_SETFL, O_DIRECT | O_NONBLOCK)) {
		free(channel);
		close(fds[0]);
		close(fds[1]);
		return -ENOMEM;
	}
	channel->write_fd = fds[1];
	channel->omit_data = omit_data;
	sim_file_add(&channel->file, fds[0], release_channel);
	sim_give(call, id, fds[0]);
	return sim_adapter_subscribe(call->context->adapter, NULL, SIM_ADAPTER_ENDED,
				     sim_file_hang_up, &channel->write_fd, &channel->end);
}

/* A pipe holds one packet per page, so it grows when it is full. */
static bool put_record(struct channel *channel, const void *record, size_t size)
{
	int fd = channel->write_fd;

	while (write(fd, record, size) < 0)
		if (errno != EAGAIN || fcntl(fd, F_SETPIPE_SZ, 2 * fcntl(fd, F_GETPIPE_SZ)) < 0)
			return false;
	channel->written += size;
	return true;
}

static bool last_record_is_unread(const struct listener *listener)
{
	int unread = 0;

	ioctl(listener->channel->write_fd, FIONREAD, &unread);
	return listener->channel->written - unread < listener->record_end;
}

static void deliver(void *arg, const uint8_t eqe[SIM_EQE_BYTES])
{
	struct listener *listener = arg;
	struct channel *channel = listener->channel;
	uint8_t record[sizeof(listener->cookie) + SIM_EQE_BYTES];
	uint64_t one = 1;

	if (listener->event_fd >= 0) {
		if (write(listener->event_fd, &one, sizeof(one)) < 0)
			sim_say("an event is lost: its eventfd: %s", strerror(errno));
		return;
	}
	/* With OMIT_DATA, unread events merge (Linux: hw/mlx5/devx.c, deliver_event). */
	if (channel->omit_data && last_record_is_unread(listener))
		return;
	memcpy(record, &listener->cookie, sizeof(listener->cookie));
	memcpy(record + sizeof(listener->cookie), eqe, SIM_EQE_BYTES);
	if (put_record(channel, record,
		       channel->omit_data ? sizeof(listener->cookie) : sizeof(record)))
		listener->record_end = channel->written;
	else
		sim_say("an event is lost: its channel is full");
}

static int listen_to(const struct sim_call *call, struct channel *channel, uint16_t type)
{
	const struct sim_handle *handle =
		sim_handle_of(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE);
	struct listener *listener = calloc(1, sizeof(*listener));

	if (!listener)
		return -ENOMEM;
	listener->channel = channel;
	listener->cookie = sim_number(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE);
	listener->event_fd = -1;
	SLIST_INSERT_HEAD(&channel->listeners, listener, link);
	if (sim_has(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM)) {
		int fd = (int)sim_number(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM);

		listener->event_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		if (listener->event_fd < 0)
			return sim_refuse(call, errno, "descriptor %d cannot be held", fd);
	}
	return sim_adapter_subscribe(call->context->adapter, handle ? handle->object : NULL, type,
				     deliver, listener, &listener->subscription);
}

/* Without event_cap, Linux takes these (hw/mlx5/devx.c, is_valid_events_legacy). */
static bool is_offered(uint16_t type, bool has_object)
{
	static const uint8_t of_objects[] = { 0x0,  0x1,  0x2,	0x3,  0x4,  0x5,  0x7, 0x10,
					      0x11, 0x12, 0x13, 0x14, 0x18, 0x1c, 0x1d };

	if (!has_object)
		return type == EVENT_PORT_CHANGE;
	return type <= UINT8_MAX && memchr(of_objects, type, sizeof(of_objects));
}

static int subscribe(struct sim_call *call)
{
	int fd = (int)sim_number(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE);
	size_t count = sim_size(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST) / 2;
	struct channel *channel = sim_file_find(fd, release_channel);
	const struct listener *newest_before;
	uint16_t types[MAX_EVENT_TYPES];
	int err = sim_need_devx(call);

	if (err)
		return err;
	if (!channel)
		return sim_refuse(call, EBADF, "descriptor %d is no event channel", fd);
	if (sim_has(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM) &&
	    (count > 1 || sim_has(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE)))
		return sim_refuse(call, EINVAL, "an eventfd takes one event and no cookie");
	sim_read(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, types, sizeof(types));
	for (size_t i = 0; i < count; i++)
		if (!is_offered(types[i],
				sim_has(call, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE)))
			return sim_refuse(call, EINVAL, "event %#x is not offered there", types[i]);
	newest_before = SLIST_FIRST(&channel->listeners);
	for (size_t i = 0; i < count && !err; i++)
		err = listen_to(call, channel, types[i]);
	while (err && SLIST_FIRST(&channel->listeners) != newest_before)
		drop_newest_listener(channel);
	return err;
}

static int alloc_event_channel(struct sim_call *call)
{
	uint64_t flags = sim_number(call, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS);

	if (flags & ~(uint64_t)MLX5_IB_UAPI_DEVX_CR_EV_CH_FLAGS_OMIT_DATA)
		return sim_refuse(call, EINVAL, "flags %#lx are unknown", flags);
	return open_channel(call, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE, flags);
}

static int alloc_completion_file(struct sim_call *call)
{
	return open_channel(call, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE, false);
}

int sim_complete_command(const struct sim_call *call, uint16_t id, const void *record, size_t size)
{
	struct channel *channel = sim_file_find((int)sim_number(call, id), release_channel);

	if (!channel)
		return sim_refuse(call, EBADF, "the descriptor is no completion file");
	if (size > PIPE_BUF)
		return sim_refuse(call, EINVAL, "records over %d bytes are not modelled", PIPE_BUF);
	return put_record(channel, record, size) ? 0 : -ENOSPC;
}

static int alloc_async_file(struct sim_call *call)
{
	int fd = sim_event_fifo_listen(SIM_TOPIC_VERBS + call->context->port);

	if (fd < 0)
		return fd;
	sim_give(call, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, fd);
	return 0;
}

/* clang-format off */
const struct sim_method sim_event_methods[] = {
	{ "ASYNC_EVENT_ALLOC", UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC,
	  alloc_async_file,
	  { SIM_NEW(UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE) } },
	{ "DEVX_ASYNC_CMD_FD_ALLOC", MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD,
	  MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC, alloc_completion_file,
	  { SIM_NEW(MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE) } },
	{ "DEVX_ASYNC_EVENT_FD_ALLOC", MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD,
	  MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC, alloc_event_channel,
	  { SIM_NEW(MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE),
	    SIM_FLAGS(MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS) } },
	{ "DEVX_SUBSCRIBE_EVENT", MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT, subscribe,
	  { SIM_FD(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE),
	    SIM_HANDLE(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE, sim_any_object_type,
		       .optional = true),
	    SIM_IN(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, 2, 2 * MAX_EVENT_TYPES),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM, uint32_t, .optional = true),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE, uint64_t, .optional = true) } },
	{ 0 },
};
/* clang-format on */
