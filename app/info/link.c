/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks the kernel for an interface's link, which takes no right. */

#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "app/info/info.h"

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

void link_examine(const char *interface, json_t *adapter)
{
	int fd = interface[0] ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
	struct ifreq request = { 0 };
	const char *state = NULL;
	uint32_t speed = 0;

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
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
