/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The state that all processes of one mlxk-sim run share: a file in the run folder, which the
 * launcher fills before COMMAND starts and every process maps. Fields that change afterwards are
 * atomic, so any thread may use anything here.
 */
#ifndef SIM_RUN_RUN_H
#define SIM_RUN_RUN_H

#include <limits.h>
#include <net/if.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "sim/device/model.h"
#include "sim/run/fault.h"

/* Names the run folder to COMMAND and its children. */
#define SIM_RUN_VARIABLE "MLXK_SIM_RUN"

/* A port is a function. The physical ones come first, and those behind their e-switches follow. */
#define SIM_MAX_PHYSICAL_PORTS 8
#define SIM_MAX_PORTS 64
#define SIM_BOND_MEMBERS 2
#define SIM_MAX_MACS 128
#define SIM_NAME_SIZE 64
#define SIM_MAC_SIZE 6
#define SIM_MTU_MIN 68
#define SIM_MTU_MAX 9978

/* What Linux keeps for a network interface. */
struct sim_netdev {
	char name[IF_NAMESIZE];
	uint32_t ifindex;
	uint8_t mac[SIM_MAC_SIZE];
	_Atomic uint32_t mtu;
	_Atomic uint32_t flags; /* IFF_UP, IFF_PROMISC, IFF_ALLMULTI and so on. */
	_Atomic bool unplugged; /* No carrier, whatever the flags say. */
	_Atomic bool forced; /* The speed is not negotiated. */
	_Atomic uint32_t barred_modes; /* A bit for each link mode that is not advertised. */
	_Atomic bool rx_pause;
	_Atomic bool tx_pause;
	_Atomic uint64_t extra_macs[SIM_MAX_MACS]; /* Added by netlink; 0 marks a free slot. */
};

enum sim_cast {
	SIM_UNICAST,
	SIM_MULTICAST,
	SIM_BROADCAST,
	SIM_CAST_COUNT
};

/* Bytes leave out the FCS. */
struct sim_traffic {
	_Atomic uint64_t packets;
	_Atomic uint64_t bytes;
};

/* What the device counts, and ethtool shows. */
struct sim_port_counters {
	struct sim_traffic rx[SIM_CAST_COUNT];
	struct sim_traffic tx[SIM_CAST_COUNT];
	/* With an e-switch or a bond, not all that passes a vport passes the wire. */
	struct sim_traffic vport_rx[SIM_CAST_COUNT];
	struct sim_traffic vport_tx[SIM_CAST_COUNT];
	struct sim_traffic representor_rx; /* What the kernel's slow path has taken. */
	_Atomic uint64_t rx_oversize; /* Longer than the MTU allows. */
	_Atomic uint64_t rx_unsteered; /* No rule led to a queue, so the frame was the kernel's. */
	_Atomic uint64_t rx_bad_fcs;
	_Atomic uint64_t rx_discards;
	_Atomic uint64_t tx_discards;
};

enum sim_wire_kind {
	SIM_WIRE_LOOPBACK,
	SIM_WIRE_CABLE,
	SIM_WIRE_PCAP,
	SIM_WIRE_TAP,
	SIM_WIRE_SOCKET,
	SIM_WIRE_NONE
};

enum sim_function {
	SIM_PHYSICAL, /* It has a physical port. With --set vf=1 it still looks like a VF. */
	SIM_VF,
	SIM_SF,
	SIM_HOST_PF, /* The function that a BlueField gives its host. */
};

struct sim_run_port {
	char pci_address[16]; /* For a subfunction, its name on the auxiliary bus. */
	enum sim_wire_kind wire; /* Behind an e-switch, it stands for the kernel's interface. */
	unsigned int
		peer; /* The port at the other end of a cable, or that of a function's manager. */
	enum sim_function function;
	unsigned int parent; /* The physical port whose e-switch it is on; perhaps itself. */
	unsigned int number; /* Among the parent's functions of its kind. */
	bool is_external; /* It is on the bus of a BlueField's host, and not on ours. */
	uint16_t vport;
	uint32_t metadata; /* What the e-switch puts in reg_c_0 of its frames, or 0. */
	uint32_t verbs_port; /* That of its representor or, for a physical port, of the uplink. */
	struct sim_netdev netdev;
	struct sim_netdev representor;
	struct sim_port_counters counters;
	_Atomic pid_t owner; /* The process that serves the port's queues, or 0. */
	_Atomic bool had_queue;
	_Atomic bool capture_held; /* In a guest: no program is ready for the input yet. */
	_Atomic bool removed; /* Taken off the bus, with its interface. */
	/* Incremented by a fatal error or removal, which ends all contexts. */
	_Atomic uint32_t generation;
	_Atomic bool stalled; /* All of the port's queues are stalled. */
	_Atomic uint32_t stalls_ended;
};

struct sim_run {
	char folder[PATH_MAX];
	struct sim_model model;
	struct sim_model vport_model; /* The same card, as its VFs and subfunctions see it. */
	bool net_admin; /* The program has CAP_NET_ADMIN. */
	bool destroy_eio; /* After a removal, even the destroy methods return EIO. */
	char missing_counter[SIM_NAME_SIZE]; /* One that ethtool leaves out, or empty. */
	struct sim_fault faults[SIM_MAX_FAULTS];
	_Atomic unsigned int fault_count;
	uint64_t seed;
	bool strict;
	char trace_path[PATH_MAX]; /* Absolute, or empty. The file exists: open it to append. */
	unsigned int hugepage_mb;
	struct sim_run_port ports[SIM_MAX_PORTS];
	unsigned int port_count;
	struct sim_netdev bond;
	_Atomic uint32_t listener_serial;
	_Atomic uint32_t violations; /* Not 0: the launcher exits with 70. */
};

/* The run that this process belongs to, mapped at first use; NULL outside mlxk-sim. */
struct sim_run *sim_run(void);

/* For the launcher: shares a finished configuration in its folder and makes it sim_run(). */
int sim_run_publish(const struct sim_run *config);

/* Writes the path of a file of the run folder to a buffer of PATH_MAX bytes, and returns it. */
char *sim_run_path(char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints "mlxk-sim: ", the text and a newline to standard error, in one write. Keeps errno. */
void sim_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * Makes this process the one that serves the port's queues: 0 (also if it already is), or -EBUSY.
 * Releasing or exiting ends that. One thread at a time may call these two.
 */
int sim_port_claim(unsigned int port);
void sim_port_release(unsigned int port);

/* Whether a live process serves the port's queues. Makes system calls. */
bool sim_port_is_claimed(unsigned int port);

/* Clears the claim of an owner that has died. Makes system calls. */
void sim_port_forget_dead_owner(unsigned int port);

/* Whether frames can pass: the interface, and any representor, is up and has carrier. */
bool sim_port_link_is_up(unsigned int port);

const struct sim_model *sim_port_model(unsigned int port);

/* Whether an e-switch in switchdev mode or a bond stands between its queues and the wire. */
bool sim_port_is_switched(unsigned int port);

/* The physical port whose process switches its frames. In a bond, that is the first member. */
unsigned int sim_port_manager(unsigned int port);

/* The counters of what the function has received, or sent, by kind of address. */
const struct sim_traffic *sim_port_vport_traffic(unsigned int port, bool received);

/*
 * Counts a frame that has come to an e-switch or a bond, from that port's wire or function, while
 * no process serves it. It then has no rule but the kernel's.
 */
void sim_port_count_unserved(unsigned int port, const uint8_t *frame, uint32_t length);

/* Counts a frame that the kernel has taken on the port's representor or, if physical, uplink. */
void sim_port_count_slow_path(unsigned int port, uint32_t length);

/* Whether the interface asks for this destination: what a VF's e-switch lets through. */
bool sim_netdev_wants(const struct sim_netdev *netdev, const uint8_t *mac, bool trusted);

/* Counts a frame as unicast, multicast or broadcast, in counters.rx or counters.tx. */
void sim_traffic_count(struct sim_traffic *by_cast, const uint8_t *frame, uint32_t length);

#endif
