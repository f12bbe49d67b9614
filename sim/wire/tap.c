/* SPDX-License-Identifier: BSD-3-Clause */
/* The wire tap:NAME: the port is cabled to a TAP device, which is made if it does not exist. */
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sim/wire/far_end.h"

static const char *cure_for(int error)
{
	switch (error) {
	case EPERM:
	case EACCES:
		return "run under unshare -Urn, or have root make it: ip tuntap add NAME mode tap user $USER";
	case EBUSY:
		return "another wire or program holds it";
	case ENOENT:
	case ENODEV:
		return "load the tun module, or give the container /dev/net/tun";
	default:
		return "choose a valid name that no other kind of interface has";
	}
}

static int tap_open(struct sim_far_end *end)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };
	size_t length = strlen(end->argument);
	int error;

	if (!length || length >= IF_NAMESIZE) {
		sim_say("bad wire tap:%s; write tap:NAME, with 1 to %d characters", end->argument,
			IF_NAMESIZE - 1);
		return -EINVAL;
	}
	memcpy(request.ifr_name, end->argument, length);
	end->wake_fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (end->wake_fd >= 0 && !ioctl(end->wake_fd, TUNSETIFF, &request))
		return 0;
	error = errno;
	sim_say("cannot open TAP device %s: %s; %s", end->argument, strerror(error),
		cure_for(error));
	return -error;
}

static void tap_close(struct sim_far_end *end, bool ran)
{
	(void)ran;
	if (end->wake_fd >= 0)
		close(end->wake_fd);
	end->wake_fd = -1;
}

static bool tap_read(struct sim_far_end *end, struct sim_frame *frame)
{
	static uint8_t buffer[SIM_FRAME_MAX];
	ssize_t length;

	if (end->wake_fd < 0)
		return false;
	length = read(end->wake_fd, buffer, sizeof(buffer));
	if (length < 0 && errno == EBADFD) /* The device was deleted, or its namespace. */
		tap_close(end, true);
	frame->data = buffer;
	frame->length = (uint32_t)length;
	return length > 0;
}

static bool tap_write(struct sim_far_end *end, const struct sim_frame *frame)
{
	/* A device that is down or gone loses the frame, as an unplugged host would. */
	return end->wake_fd < 0 || write(end->wake_fd, frame->data, frame->length) >= 0 ||
	       errno != EAGAIN;
}

const struct sim_far_end_ops sim_tap_ops = {
	.open = tap_open,
	.read = tap_read,
	.write = tap_write,
	.close = tap_close,
};
