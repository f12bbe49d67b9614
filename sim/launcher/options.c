/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the command line into the run's configuration. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/kernel/netdev.h"
#include "sim/kernel/switchdev.h"
#include "sim/kernel/sysfs.h"
#include "sim/launcher/launcher.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_SETTINGS 128
#define MAX_HUGEPAGE_MB (UINT64_C(1) << 20)
#define GUEST_TIMEOUT_S 120
#define MAX_GUEST_TIMEOUT_S 86400
#define FIRST_IFINDEX 30001 /* Far from any that the host has. */

#define REJECT(...)                   \
	do {                          \
		sim_say(__VA_ARGS__); \
		exit(SIM_EXIT_USAGE); \
	} while (0)

static const struct {
	const char *name;
	enum sim_wire_kind kind;
	const struct sim_far_end_ops *ops; /* Wires with a far end take an argument. */
} wires[] = {
	{ "loopback", SIM_WIRE_LOOPBACK, NULL },	{ "cable", SIM_WIRE_CABLE, NULL },
	{ "pcap", SIM_WIRE_PCAP, &sim_pcap_ops },	{ "tap", SIM_WIRE_TAP, &sim_tap_ops },
	{ "socket", SIM_WIRE_SOCKET, &sim_socket_ops }, { "none", SIM_WIRE_NONE, NULL },
};

static const char usage[] =
	"Usage: mlxk-sim [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"Runs COMMAND with a software ConnectX adapter in place of the machine's PCI devices.\n"
	"\n"
	"  --model NAME      The adapter (default: " SIM_MODEL_DEFAULT ")\n"
	"  --set NAME=VALUE  Changes one of its properties\n"
	"  --wire WIRE       Adds a port, at 0000:08:00.0, .1 and so on (default: two on a cable)\n"
	"  --vf WIRE         Adds a virtual function to the port before it; needs eswitch=switchdev\n"
	"  --sf WIRE         Adds a subfunction likewise. WIRE stands for its kernel interface\n"
	"  --host-pf WIRE    Adds a BlueField's host function likewise; the VFs are then the host's\n"
	"  --fault KIND=N    Injects a fault\n"
	"  --hugepages MB    Stands ordinary files in for hugepages\n"
	"  --trace FILE      Writes every command, WQE and CQE, decoded\n"
	"  --seed N          Varies what a card leaves open: ids, compression, ordering\n"
	"  --strict          Counts any error answer that was not injected as a violation\n"
	"  --guest[=KERNEL]  Runs COMMAND in QEMU, on Linux's own drivers: 6.1, 6.12 or the latest\n"
	"  --guest-timeout S Ends a guest whose kernel is silent for so long (default: 120)\n"
	"  --setup-guest     Installs QEMU, and unpacks Debian's kernels for --guest\n"
	"  --help, --version\n"
	"\n"
	"The exit status is COMMAND's, or 70 if it or a child broke a hardware rule.\n"
	"\n"
	"Wires:\n"
	"  loopback                The port receives what it sends\n"
	"  cable                   To the next port with a cable\n"
	"  pcap:in=FILE,out=FILE   From and to captures; either may be left out\n"
	"  tap:NAME                To a TAP device\n"
	"  socket:PATH             To the mlxk-sim that names the same PATH\n"
	"  none                    To nothing; for --vf, --sf and --host-pf\n"
	"\n";

static const char interface_usage[] =
	"  mtu=68..9978                  The interfaces' MTU at the start\n"
	"  link=up|down|unplugged        Their state at the start\n"
	"  net_admin=0|1                 The program has CAP_NET_ADMIN\n"
	"  destroy_eio=0|1               After a removal, destroying an object fails too\n"
	"  missing_counter=NAME          ethtool lacks this statistic\n"
	"\n"
	"Faults:\n";

static const char event_usage[] =
	"  EVENT@COUNT=N                 Follows the Nth cmd, tx, rx or qp, as in fatal@tx=100\n"
	"  KIND:one_in=N                 Any of these at random, by --seed, once in N on average\n"
	"\n"
	"Injected events:\n";

static void print_help(void)
{
	fputs(usage, stdout);
	sim_model_print_help(stdout);
	fputs(interface_usage, stdout);
#define FAULT(kind, help) printf("  %-30s%s\n", #kind "=N", help);
#include "sim/run/faults.def"
#undef FAULT
	fputs(event_usage, stdout);
#define INJECTED_EVENT(name, help) printf("  %-30s%s\n", #name, help);
#include "sim/run/injected_events.def"
#undef INJECTED_EVENT
}

static uint64_t parse_number(const char *what, const char *text, uint64_t least, uint64_t most)
{
	unsigned long long number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most)
		REJECT("%s takes a number from %lu to %lu, not '%s'", what, least, most, text);
	return number;
}

/* What follows `name` and `separator` at the start of the text, or NULL. */
static const char *after(const char *text, const char *name, char separator)
{
	size_t length = strlen(name);

	return !strncmp(text, name, length) && text[length] == separator ? text + length + 1 : NULL;
}

static void add_fault(struct sim_run *run, const char *text)
{
	struct sim_fault *fault = &run->faults[run->fault_count];
	size_t length = strcspn(text, "=");

	if (run->fault_count++ == SIM_MAX_FAULTS)
		REJECT("too many faults; the limit is %d", SIM_MAX_FAULTS);
	if (!text[length] || sim_fault_parse(text, length, &fault->name))
		REJECT("unknown fault '%s'; write KIND=N, as in cmd=3 or fatal@tx=100; --help lists the kinds",
		       text);
	fault->nth = parse_number("--fault", text + length + 1, 1, UINT32_MAX);
}

static void add_port(struct sim_options *options, const char *text)
{
	unsigned int index = options->run.port_count++;

	for (size_t i = 0; i < COUNT(wires); i++) {
		const char *argument = wires[i].ops ? after(text, wires[i].name, ':') : NULL;

		if (!argument && strcmp(text, wires[i].name) != 0)
			continue;
		options->run.ports[index].wire = wires[i].kind;
		options->ends[index].ops = wires[i].ops;
		options->ends[index].argument = argument ? argument : "";
		return;
	}
	REJECT("unknown wire '%s'; use loopback, cable, pcap:in=FILE,out=FILE, tap:NAME or socket:PATH",
	       text);
}

static void add_wire(struct sim_options *options, const char *text)
{
	unsigned int index = options->run.port_count;

	if (index == SIM_MAX_PHYSICAL_PORTS)
		REJECT("too many wires; the adapter has at most %d ports", SIM_MAX_PHYSICAL_PORTS);
	add_port(options, text);
	if (options->run.ports[index].wire == SIM_WIRE_NONE)
		REJECT("a port needs a wire; pcap: with no file discards what it sends");
	options->run.ports[index].parent = index;
}

struct function {
	enum sim_function kind;
	unsigned int parent;
	const char *wire;
};

static void add_function(struct sim_options *options, const struct function *function)
{
	struct sim_run *run = &options->run;
	struct sim_run_port *port = &run->ports[run->port_count];

	if (!sim_model_manages_switch(&run->model) || !sim_model_is_ethernet(&run->model))
		REJECT("--vf, --sf and --host-pf need an Ethernet card's physical function with --set eswitch=switchdev");
	if (run->port_count == SIM_MAX_PORTS)
		REJECT("too many functions; the adapter has at most %d", SIM_MAX_PORTS);
	for (const struct sim_run_port *other = run->ports; other < port; other++)
		port->number +=
			other->parent == function->parent && other->function == function->kind;
	if (function->kind == SIM_HOST_PF && (port->number || !sim_model_is_bluefield(&run->model)))
		REJECT("only a BlueField has a host function, one for each port; see --model");
	port->function = function->kind;
	port->parent = function->parent;
	port->peer = sim_model_is_bonded(&run->model, port->parent) ? 0 : port->parent;
	add_port(options, function->wire);
	if (port->wire == SIM_WIRE_LOOPBACK || port->wire == SIM_WIRE_CABLE)
		REJECT("a function's interface takes a pcap, tap or socket wire, or none; not %s",
		       function->wire);
}

static void join_cables(struct sim_run *run)
{
	int loose = -1;

	for (unsigned int i = 0; i < run->port_count; i++) {
		if (run->ports[i].wire != SIM_WIRE_CABLE)
			continue;
		if (loose >= 0) {
			run->ports[i].peer = loose;
			run->ports[loose].peer = i;
		}
		loose = loose < 0 ? (int)i : -1;
	}
	if (loose >= 0)
		REJECT("a cable needs two ports; give --wire cable twice");
}

static void start_netdev(struct sim_netdev *netdev, unsigned int interface, uint32_t mtu)
{
	const uint8_t mac[SIM_MAC_SIZE] = {
		0x02, 0, 0, 0, 0x08 + interface / SIM_MAX_PORTS, interface % SIM_MAX_PORTS
	};

	memcpy(netdev->mac, mac, sizeof(mac));
	netdev->ifindex = FIRST_IFINDEX + interface;
	netdev->mtu = mtu;
	netdev->flags = IFF_UP | IFF_BROADCAST | IFF_MULTICAST;
	netdev->rx_pause = true;
	netdev->tx_pause = true;
}

static void name_ports(struct sim_run *run)
{
	for (unsigned int i = 0; i < run->port_count; i++) {
		struct sim_run_port *port = &run->ports[i];
		struct sim_netdev *netdev = &port->netdev;

		snprintf(port->pci_address, sizeof(port->pci_address), "0000:08:00.%u", i % 8);
		snprintf(netdev->name, sizeof(netdev->name), "enp8s0f%u", i % 8);
		start_netdev(netdev, i, 1500);
		/* The runs at the two ends of a socket must not share an address. */
		if (port->wire == SIM_WIRE_SOCKET) {
			netdev->mac[1] = getpid() >> 16;
			netdev->mac[2] = getpid() >> 8;
			netdev->mac[3] = getpid();
		}
	}
}

/* The names are those of systemd, and of the udev rules that BlueFields come with. */
static void name_functions(struct sim_run *run)
{
	uint8_t vfs = 0;

	for (unsigned int i = 0; i < run->port_count; i++) {
		struct sim_run_port *port = &run->ports[i];
		char *name = port->netdev.name, *representor = port->representor.name;
		unsigned int parent = port->parent % 8, number = port->number % SIM_MAX_PORTS;

		if (port->function == SIM_PHYSICAL)
			continue;
		start_netdev(&port->netdev, i, run->ports[parent].netdev.mtu);
		start_netdev(&port->representor, SIM_REPRESENTOR_OF(i), port->netdev.mtu);
		if (port->function == SIM_VF) {
			snprintf(port->pci_address, sizeof(port->pci_address), "0000:08:%02x.%u",
				 1 + vfs / 8, vfs % 8);
			snprintf(name, IF_NAMESIZE, "enp8s0f%uv%u", parent, number);
			snprintf(representor, IF_NAMESIZE, "enp8s0f%ur%u", parent, number);
			vfs++;
		} else if (port->function == SIM_SF) {
			snprintf(port->pci_address, sizeof(port->pci_address), "mlx5_core.sf.%u",
				 i % SIM_MAX_PORTS);
			snprintf(name, IF_NAMESIZE, "enp8s0f%us%u", parent, number);
			snprintf(representor, IF_NAMESIZE, "en8f%upf%usf%u", parent, parent,
				 number);
		} else {
			snprintf(representor, IF_NAMESIZE, "pf%uhpf", parent);
		}
	}
}

/* A bond and its members have the first member's address. */
static void make_bond(struct sim_run *run)
{
	const struct sim_netdev *first = &run->ports[0].netdev;

	if (run->port_count < SIM_BOND_MEMBERS)
		REJECT("lag=1 needs two ports; give --wire twice");
	if (sim_model_manages_switch(&run->model) && !run->model.port_metadata)
		REJECT("e-switches in a bond share an FDB, which needs port_metadata=1");
	strcpy(run->bond.name, "bond0");
	start_netdev(&run->bond, SIM_BOND, first->mtu);
	run->bond.flags = first->flags | IFF_MASTER;
	memcpy(run->bond.mac, first->mac, SIM_MAC_SIZE);
	memcpy(run->ports[1].netdev.mac, first->mac, SIM_MAC_SIZE);
	for (int i = 0; i < SIM_BOND_MEMBERS; i++)
		run->ports[i].netdev.flags |= IFF_SLAVE;
}

static void set_link(struct sim_netdev *netdev, const char *state)
{
	bool down = !strcmp(state, "down");

	netdev->unplugged = !strcmp(state, "unplugged");
	netdev->flags = down ? netdev->flags & ~IFF_UP : netdev->flags | IFF_UP;
	if (!down && !netdev->unplugged && strcmp(state, "up") != 0)
		REJECT("link takes up, down or unplugged, not '%s'", state);
}

static void set_missing_counter(struct sim_run *run, const char *name)
{
	unsigned int i = 0;

	while (sim_statistic_name(0, i) && strcmp(sim_statistic_name(0, i), name) != 0)
		i++;
	if (!sim_statistic_name(0, i))
		REJECT("no counter is named '%s'; 'mlxk-sim -- ethtool -S enp8s0f0' lists them",
		       name);
	snprintf(run->missing_counter, sizeof(run->missing_counter), "%s", name);
}

static void apply_setting(struct sim_run *run, const char *text)
{
	const char *mtu = after(text, "mtu", '=');
	const char *link = after(text, "link", '=');
	const char *admin = after(text, "net_admin", '=');
	const char *eio = after(text, "destroy_eio", '=');
	const char *counter = after(text, "missing_counter", '=');
	char error[256];

	for (unsigned int i = 0; i < run->port_count; i++) {
		if (mtu)
			run->ports[i].netdev.mtu =
				parse_number("mtu", mtu, SIM_MTU_MIN, SIM_MTU_MAX);
		if (link)
			set_link(&run->ports[i].netdev, link);
	}
	if (admin)
		run->net_admin = parse_number("net_admin", admin, 0, 1);
	else if (eio)
		run->destroy_eio = parse_number("destroy_eio", eio, 0, 1);
	else if (counter)
		set_missing_counter(run, counter);
	else if (!mtu && !link && sim_model_set(&run->model, text, error, sizeof(error)))
		REJECT("%s", error);
}

/* Options that take effect only when all are known, whatever their order. */
struct deferred {
	const char *model;
	const char *settings[MAX_SETTINGS];
	unsigned int setting_count;
	struct function functions[SIM_MAX_PORTS];
	unsigned int function_count;
	bool sets_up;
};

/* These stand for a state of the kernel or the machine, and a guest has its own. */
static void check_for_guest(const struct sim_run *run, const struct deferred *deferred)
{
	static const char *const refused[] = {
		"lag",	      "dual_port_roce", "hypervisor", "late_reset",	"present",
		"driver",     "ib_uverbs",	"verbs_here", "interface_here", "device_node",
		"link_layer", "rdma_core",	"glue",	      "destroy_eio",	"missing_counter",
	};

	if (sim_model_is_mlx4(&run->model))
		REJECT("--guest has no %s; choose a later model", run->model.product);
	for (const struct sim_run_port *port = run->ports; port < run->ports + run->port_count;
	     port++)
		if (port->function != SIM_PHYSICAL && !port->is_external)
			REJECT("--guest has no SR-IOV and no subfunctions; for VFs, give --model bf2 --host-pf none");
	for (unsigned int i = 0; i < deferred->setting_count; i++)
		for (size_t j = 0; j < COUNT(refused); j++)
			if (after(deferred->settings[i], refused[j], '='))
				REJECT("%s cannot be set with --guest, whose kernel is real",
				       refused[j]);
	for (unsigned int i = 0; i < run->fault_count; i++)
		if (run->faults[i].name.kind == SIM_FAULT_call ||
		    run->faults[i].name.kind == SIM_FAULT_mr)
			REJECT("--guest has a real kernel, so no call or mr fault; use cmd");
}

static void take_option(struct sim_options *options, struct deferred *deferred, int option,
			const char *word)
{
	switch (option) {
	case 'm':
		deferred->model = optarg;
		break;
	case 'p':
		if (deferred->setting_count == MAX_SETTINGS)
			REJECT("too many properties are set; the limit is %d", MAX_SETTINGS);
		deferred->settings[deferred->setting_count++] = optarg;
		break;
	case 'w':
		add_wire(options, optarg);
		break;
	case 'v':
	case 'S':
	case 'P':
		if (deferred->function_count == SIM_MAX_PORTS)
			REJECT("too many functions; the adapter has at most %d", SIM_MAX_PORTS);
		deferred->functions[deferred->function_count++] = (struct function){
			.kind = option == 'v' ? SIM_VF :
				option == 'S' ? SIM_SF :
						SIM_HOST_PF,
			.parent = options->run.port_count ? options->run.port_count - 1 : 0,
			.wire = optarg,
		};
		break;
	case 'f':
		add_fault(&options->run, optarg);
		break;
	case 'H':
		options->run.hugepage_mb =
			parse_number("--hugepages", optarg, SIM_HUGEPAGE_MB, MAX_HUGEPAGE_MB);
		break;
	case 't':
		options->trace = optarg;
		break;
	case 'n':
		options->run.seed = parse_number("--seed", optarg, 0, UINT64_MAX);
		break;
	case 's':
		options->run.strict = true;
		break;
	case 'g':
		options->guest = true;
		options->kernel = optarg;
		break;
	case 'T':
		options->guest_timeout_s =
			parse_number("--guest-timeout", optarg, 1, MAX_GUEST_TIMEOUT_S);
		break;
	case 'G':
		deferred->sets_up = true;
		break;
	case 'h':
		print_help();
		exit(0);
	case 'V':
		puts("mlxk-sim " MLXK_VERSION);
		exit(0);
	case ':':
		REJECT("%s needs a value; see mlxk-sim --help", word);
	default:
		REJECT("unknown option %s; see mlxk-sim --help", word);
	}
}

void sim_options_parse(struct sim_options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "model", required_argument, NULL, 'm' },
		{ "set", required_argument, NULL, 'p' },
		{ "wire", required_argument, NULL, 'w' },
		{ "vf", required_argument, NULL, 'v' },
		{ "sf", required_argument, NULL, 'S' },
		{ "host-pf", required_argument, NULL, 'P' },
		{ "fault", required_argument, NULL, 'f' },
		{ "hugepages", required_argument, NULL, 'H' },
		{ "trace", required_argument, NULL, 't' },
		{ "seed", required_argument, NULL, 'n' },
		{ "strict", no_argument, NULL, 's' },
		{ "guest", optional_argument, NULL, 'g' },
		{ "guest-timeout", required_argument, NULL, 'T' },
		{ "setup-guest", no_argument, NULL, 'G' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	struct deferred deferred = { .model = SIM_MODEL_DEFAULT };
	struct sim_run *run = &options->run;
	char error[256];

	options->guest_timeout_s = GUEST_TIMEOUT_S;
	for (int at = optind, option; (option = getopt_long(argc, argv, "+:h", known, NULL)) >= 0;
	     at = optind)
		take_option(options, &deferred, option, argv[at]);
	if (sim_model_init(&run->model, deferred.model, error, sizeof(error)))
		REJECT("%s", error);
	if (!run->port_count) {
		add_wire(options, "cable");
		add_wire(options, "cable");
	}
	join_cables(run);
	name_ports(run);
	run->net_admin = true;
	for (unsigned int i = 0; i < deferred.setting_count; i++)
		apply_setting(run, deferred.settings[i]);
	if (sim_model_is_bonded(&run->model, 0))
		make_bond(run);
	run->vport_model = run->model;
	run->vport_model.vf = 1;
	for (unsigned int i = 0; i < deferred.function_count; i++)
		add_function(options, &deferred.functions[i]);
	name_functions(run);
	if (sim_model_manages_switch(&run->model))
		sim_switchdev_plan(run);
	if (options->guest)
		check_for_guest(run, &deferred);
	if (deferred.sets_up && optind != argc)
		REJECT("--setup-guest takes no command");
	if (deferred.sets_up)
		return;
	if (optind == argc)
		REJECT("no command; write mlxk-sim [OPTION]... -- COMMAND, or see --help");
	options->command = argv + optind;
}
