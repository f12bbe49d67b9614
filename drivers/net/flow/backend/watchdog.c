/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * rdma-core polls for its writes to a failed adapter for ever, until some thread has read the fatal
 * event (dr_send.c, dr_handle_pending_wc). EAL's interrupt thread reads events, but may itself be
 * changing rules in a program's callback. So this thread, which does nothing else, reads them too.
 */

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "drivers/net/flow/backend/backend.h"

struct mlxk_watchdog {
	struct mlxk_device *dev;
	pthread_t thread;
	int stop_fd;
};

static void *watch(void *argument)
{
	const struct mlxk_watchdog *watchdog = argument;
	struct pollfd fds[] = { { watchdog->stop_fd, POLLIN, 0 },
				{ watchdog->dev->async_fd, POLLIN, 0 } };

	pthread_setname_np(pthread_self(), "mlxk-watchdog");
	while (!fds[0].revents && !mlxk_dev_has_failed(watchdog->dev))
		if (poll(fds, RTE_DIM(fds), -1) > 0 && fds[1].revents)
			mlxk_dev_take_events(watchdog->dev);
	return NULL;
}

int mlxk_watchdog_start(struct mlxk_device *dev, struct mlxk_watchdog **result)
{
	struct mlxk_watchdog *watchdog = malloc(sizeof(*watchdog));
	int err;

	if (!watchdog)
		return -ENOMEM;
	*watchdog = (struct mlxk_watchdog){ dev, .stop_fd = eventfd(0, EFD_CLOEXEC) };
	err = watchdog->stop_fd < 0 ? -errno :
				      -pthread_create(&watchdog->thread, NULL, watch, watchdog);
	if (!err) {
		*result = watchdog;
		return 0;
	}
	if (watchdog->stop_fd >= 0)
		close(watchdog->stop_fd);
	free(watchdog);
	return err;
}

void mlxk_watchdog_stop(struct mlxk_watchdog *watchdog)
{
	if (!watchdog)
		return;
	eventfd_write(watchdog->stop_fd, 1);
	pthread_join(watchdog->thread, NULL);
	close(watchdog->stop_fd);
	free(watchdog);
}
