/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's owner, link and counters. Ownership is a POSIX lock on a file of the run folder: it ends
 * when its process dies, however that happens, and a forked child does not inherit it.
 */
#include "sim/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static struct {
	pid_t pid;
	int fd;
} claims[SIM_MAX_PORTS];

static int open_lock_file(unsigned int port)
{
	char path[PATH_MAX];

	return open(sim_run_path(path, "owner.%u", port), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

int sim_port_claim(unsigned int port)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd;

	if (claims[port].pid == getpid())
		return 0;
	fd = open_lock_file(port);
	if (fd < 0)
		return -errno;
	if (fcntl(fd, F_SETLK, &lock)) {
		close(fd);
		return -EBUSY;
	}
	claims[port].fd = fd;
	claims[port].pid = getpid();
	sim_run()->ports[port].owner = getpid();
	sim_run()->ports[port].had_queue = true;
	return 0;
}

void sim_port_release(unsigned int port)
{
	if (claims[port].pid != getpid())
		return;
	sim_run()->ports[port].owner = 0;
	claims[port].pid = 0;
	close(claims[port].fd);
}

bool sim_port_is_claimed(unsigned int port)
{
	struct flock lock = { .l_type = F_WRLCK };
	bool claimed;
	int fd;

	/* The owner must not look at the file: closing any descriptor of it drops the lock. */
	if (sim_run()->ports[port].owner == getpid())
		return true;
	fd = open_lock_file(port);
	if (fd < 0)
		return false;
	claimed = !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;
	close(fd);
	return claimed;
}

void sim_port_forget_dead_owner(unsigned int port)
{
	pid_t owner = sim_run()->ports[port].owner;

	if (owner && !sim_port_is_claimed(port))
		atomic_compare_exchange_strong(&sim_run()->ports[port].owner, &owner, 0);
}

static bool gives_signal(const struct sim_netdev *netdev)
{
	return (netdev->flags & IFF_UP) && !netdev->unplugged;
}

bool sim_port_link_is_up(unsigned int port)
{
	const struct sim_run_port *ports = sim_run()->ports;

	if (ports[port].wire == SIM_WIRE_CABLE && !gives_signal(&ports[ports[port].peer].netdev))
		return false;
	/* Linux sets the vport's state from its representor's (core/en_rep.c, mlx5e_rep_open). */
	if (ports[port].function != SIM_PHYSICAL && !gives_signal(&ports[port].representor))
		return false;
	return gives_signal(&ports[port].netdev);
}

const struct sim_model *sim_port_model(unsigned int port)
{
	const struct sim_run *run = sim_run();

	return run->ports[port].function == SIM_PHYSICAL ? &run->model : &run->vport_model;
}

bool sim_port_is_switched(unsigned int port)
{
	const struct sim_model *model = &sim_run()->model;

	return sim_model_manages_switch(model) || sim_model_is_bonded(model, port);
}

unsigned int sim_port_manager(unsigned int port)
{
	unsigned int parent = sim_run()->ports[port].parent;

	return sim_model_is_bonded(&sim_run()->model, parent) ? 0 : parent;
}

const struct sim_traffic *sim_port_vport_traffic(unsigned int port, bool received)
{
	const struct sim_port_counters *counters = &sim_run()->ports[port].counters;

	if (sim_port_is_switched(port))
		return received ? counters->vport_rx : counters->vport_tx;
	return received ? counters->rx : counters->tx;
}

void sim_port_count_slow_path(unsigned int port, uint32_t length)
{
	struct sim_run_port *from = &sim_run()->ports[port];

	if (from->function == SIM_PHYSICAL) {
		from->counters.rx_unsteered++;
		return;
	}
	from->counters.representor_rx.packets++;
	from->counters.representor_rx.bytes += length;
}

void sim_port_count_unserved(unsigned int port, const uint8_t *frame, uint32_t length)
{
	struct sim_run_port *ports = sim_run()->ports;
	struct sim_port_counters *counters = &ports[port].counters;

	if (!sim_port_is_switched(port) || !sim_port_link_is_up(port))
		return;
	sim_traffic_count(ports[port].function == SIM_PHYSICAL ? counters->rx : counters->vport_tx,
			  frame, length);
	sim_traffic_count(ports[sim_port_manager(port)].counters.vport_rx, frame, length);
	sim_port_count_slow_path(port, length);
}

static enum sim_cast cast_of(const uint8_t *mac)
{
	if (!(mac[0] & 1))
		return SIM_UNICAST;
	return memcmp(mac, "\xff\xff\xff\xff\xff\xff", SIM_MAC_SIZE) ? SIM_MULTICAST :
								       SIM_BROADCAST;
}

bool sim_netdev_wants(const struct sim_netdev *netdev, const uint8_t *mac, bool trusted)
{
	enum sim_cast cast = cast_of(mac);
	uint32_t flags = trusted ? netdev->flags : 0;
	uint64_t address = 0;

	if (cast == SIM_BROADCAST || (flags & IFF_PROMISC) ||
	    (cast == SIM_MULTICAST && (flags & IFF_ALLMULTI)) ||
	    !memcmp(mac, netdev->mac, SIM_MAC_SIZE))
		return true;
	memcpy(&address, mac, SIM_MAC_SIZE);
	for (unsigned int i = 0; address && i < SIM_MAX_MACS; i++)
		if (netdev->extra_macs[i] == address)
			return true;
	return false;
}

void sim_traffic_count(struct sim_traffic *by_cast, const uint8_t *frame, uint32_t length)
{
	struct sim_traffic *traffic = &by_cast[cast_of(frame)];

	traffic->packets++;
	traffic->bytes += length;
}
