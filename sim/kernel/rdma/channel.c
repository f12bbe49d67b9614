/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion channels: pipes that carry a CQ's user handle for each of its events. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sim/kernel/rdma/verbs.h"

struct channel {
	struct sim_file file;
	int write_fd; /* -1 once the process has closed its end, or the adapter has gone. */
	struct sim_subscription *end;
	unsigned int users; /* One for the process's end, and one for each CQ. */
};

struct sim_notifier {
	struct channel *channel;
	struct sim_subscription *subscription;
	uint64_t user_handle;
	uint32_t sent;
};

static void drop_user(struct channel *channel)
{
	if (!--channel->users)
		free(channel);
}

static void release_channel(struct sim_file *file)
{
	struct channel *channel = (struct channel *)file;

	sim_adapter_lock();
	sim_adapter_unsubscribe(channel->end);
	sim_file_hang_up(&channel->write_fd, NULL);
	drop_user(channel);
	sim_adapter_unlock();
}

static int create_channel(struct sim_call *call)
{
	struct ib_uverbs_create_comp_channel_resp response;
	struct channel *channel = calloc(1, sizeof(*channel));
	int fds[2];

	if (!channel || pipe2(fds, O_CLOEXEC)) {
		int err = -errno;

		free(channel);
		return err;
	}
	fcntl(fds[1], F_SETFL, O_NONBLOCK);
	channel->write_fd = fds[1];
	channel->users = 1;
	sim_file_add(&channel->file, fds[0], release_channel);
	response.fd = fds[0];
	sim_write(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	return sim_adapter_subscribe(call->context->adapter, NULL, SIM_ADAPTER_ENDED,
				     sim_file_hang_up, &channel->write_fd, &channel->end);
}

static bool put_event(const struct channel *channel, uint64_t user_handle)
{
	if (channel->write_fd < 0)
		return false;
	if (write(channel->write_fd, &user_handle, sizeof(user_handle)) > 0)
		return true;
	sim_say("a completion event is lost: %s", strerror(errno));
	return false;
}

static void deliver(void *arg, const uint8_t eqe[SIM_EQE_BYTES])
{
	struct sim_notifier *notifier = arg;

	(void)eqe;
	notifier->sent += put_event(notifier->channel, notifier->user_handle);
}

int sim_notifier_start(const struct sim_call *call, int fd, struct sim_object *cq,
		       uint64_t user_handle, struct sim_notifier **notifier)
{
	struct channel *channel = sim_file_find(fd, release_channel);
	struct sim_notifier *made;

	if (!channel)
		return sim_refuse(call, EBADF, "descriptor %d is no completion channel", fd);
	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->channel = channel;
	made->user_handle = user_handle;
	channel->users++;
	*notifier = made;
	return sim_adapter_subscribe(call->context->adapter, cq, MLXK_EVENT_COMPLETION, deliver,
				     made, &made->subscription);
}

/* Removes this CQ's unread events: drains the pipe without blocking, and writes the others back. */
static void take_back_events(struct sim_notifier *notifier)
{
	int write_fd = notifier->channel->write_fd, unread = 0, fd;
	uint64_t event;
	char path[32];

	if (write_fd < 0 || ioctl(write_fd, FIONREAD, &unread) || !unread)
		return;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", write_fd);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return;
	for (; unread > 0 && read(fd, &event, sizeof(event)) > 0; unread -= (int)sizeof(event)) {
		if (event == notifier->user_handle)
			notifier->sent--;
		else
			put_event(notifier->channel, event);
	}
	close(fd);
}

uint32_t sim_notifier_end(struct sim_notifier *notifier)
{
	uint32_t taken;

	sim_adapter_unsubscribe(notifier->subscription);
	take_back_events(notifier);
	taken = notifier->sent;
	drop_user(notifier->channel);
	free(notifier);
	return taken;
}

/* clang-format off */
const struct sim_write_command sim_channel_commands[] = {
	{ "CREATE_COMP_CHANNEL", IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, create_channel,
	  sizeof(struct ib_uverbs_create_comp_channel),
	  sizeof(struct ib_uverbs_create_comp_channel_resp) },
	{ 0 },
};
/* clang-format on */
