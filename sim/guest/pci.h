/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One PCI function, as a guest's mlx5_core sees it. proxy.c takes QEMU's accesses to config.c and
 * bar.c, and firmware.c takes the commands on to the files that know them, or to sim/device/.
 * Everything here runs under sim_adapter_lock().
 */
#ifndef SIM_GUEST_PCI_H
#define SIM_GUEST_PCI_H

#include "sim/device/command.h"

enum {
#define MLXK_STRUCT(type, bits) MLXK_BITS_##type = (bits),
#define MLXK_FIELD(type, field, offset, width) \
	MLXK_OFFSET_##type##_##field = (offset), MLXK_WIDTH_##type##_##field = (width),
#define MLXK_NESTED(type, field, offset, inner) MLXK_OFFSET_##type##_##field = (offset),
#include "sim/layout/guest.def"
#undef MLXK_NESTED
#undef MLXK_STRUCT
#undef MLXK_FIELD
};

#define SIM_PAGE_BYTES ((size_t)1 << MLXK_LOG_ADAPTER_PAGE)
#define SIM_LOG_BAR_MB 5
#define SIM_BAR_BYTES (1u << 20 << SIM_LOG_BAR_MB)
#define SIM_CONFIG_BYTES 256
/* In BAR 0. The UARs follow them. */
#define SIM_MSIX_TABLE 0x2000
#define SIM_MSIX_PENDING 0x3000
#define SIM_FIRST_UAR 16
#define SIM_VECTORS 64
#define SIM_MAX_EQS 128
#define SIM_LOG_MAX_EQ_SIZE 22

enum sim_eq_event {
	SIM_EQ_PORT_CHANGE = 0x9,
	SIM_EQ_COMMAND = 0xa,
};

struct sim_msix_entry {
	uint32_t address_low;
	uint32_t address_high;
	uint32_t data;
	uint32_t masked;
};

struct sim_eq {
	uint8_t *entries; /* NULL: there is no EQ of this number. */
	bool mapped_here;
	uint32_t size;
	uint32_t produced;
	uint64_t events; /* A bit for each type. 0: it takes completions. */
	unsigned int vector;
	bool armed;
};

struct sim_pci {
	struct sim_adapter *adapter;
	int proxy_fd;
	uint8_t config[SIM_CONFIG_BYTES];
	struct sim_msix_entry msix[SIM_VECTORS];
	uint64_t pending; /* A bit for each vector. */
	uint64_t command_queue;
	bool disabled; /* By a fatal error, until Linux sets the command queue again. */
	uint32_t health;
	uint32_t stand_ins; /* How many numbers were given to objects that are not modelled. */
	uint8_t *uar_pages;
	struct sim_eq eqs[SIM_MAX_EQS];
	bool link_up; /* As last told to Linux. */
	uint64_t checked_ns; /* The last change that sim_port_watch() has looked at. */
};

extern struct sim_pci sim_pcis[SIM_MAX_PHYSICAL_PORTS];

static inline struct sim_pci *sim_pci_of(const struct sim_adapter *adapter)
{
	return &sim_pcis[adapter->index];
}

/* The physical ports. The functions behind their e-switches are on a BlueField's host. */
static inline unsigned int sim_pci_count(void)
{
	unsigned int count = 0;

	while (count < sim_run()->port_count && sim_run()->ports[count].function == SIM_PHYSICAL)
		count++;
	return count;
}

/* Whether it is the function of a BlueField's own CPU. */
static inline bool sim_is_embedded(const struct sim_adapter *adapter)
{
	return adapter->shared->vport == SIM_VPORT_ECPF;
}

/* proxy.c. The first gives QEMU's ends of its sockets, and starts the thread that serves them. */
int sim_proxy_start(int function_fds[SIM_MAX_PHYSICAL_PORTS], int *interrupt_fd);
/* False if QEMU cannot take it now. */
bool sim_proxy_write_memory(uint64_t address, uint32_t value);

/* config.c */
void sim_config_init(struct sim_pci *pci);
uint32_t sim_config_read(const struct sim_pci *pci, uint32_t offset, uint32_t size);
void sim_config_write(struct sim_pci *pci, uint32_t offset, uint32_t value, uint32_t size);
/* Sends the pending interrupts that are not masked. */
void sim_msix_deliver(struct sim_pci *pci);

/* bar.c. Values are as the little-endian CPU loads and stores them. */
uint64_t sim_bar_read(struct sim_pci *pci, uint32_t offset, uint32_t size);
void sim_bar_write(struct sim_pci *pci, uint32_t offset, uint64_t value, uint32_t size);

/* firmware.c */
void sim_firmware_run(struct sim_pci *pci, const uint8_t *in, size_t in_size, uint8_t *out,
		      size_t out_size);
/* Forgets every object, as after a fatal error. */
void sim_firmware_reset(struct sim_pci *pci);

/* Hands a command to sim/device/, without the fields that the model has no use for. */
int sim_dispatch_for_linux(struct sim_command *command);

/* eswitch.c. A reset leaves the e-switch as it is before Linux sets it up. */
#define SIM_TABLE_TYPE_INGRESS_ACL 0x3
#define SIM_TABLE_TYPE_RDMA_RX 0x7
extern const struct sim_handler sim_switch_handlers[];
void sim_switch_reset(struct sim_eswitch *eswitch);
int sim_switch_set_acl(struct sim_command *command);

/* caps.c */
int sim_guest_query_caps(struct sim_command *command);

/* eq.c */
extern const struct sim_handler sim_eq_handlers[];
void sim_eqs_reset(struct sim_pci *pci);
void sim_eq_rung(struct sim_pci *pci, uint32_t value, bool arms);
/* The EQ that takes this type of event, or NULL. */
struct sim_eq *sim_eq_for(struct sim_pci *pci, unsigned int type);
void sim_eq_post(struct sim_pci *pci, struct sim_eq *eq, const uint8_t eqe[SIM_EQE_BYTES]);
void sim_eq_take_event(struct sim_object *object, const uint8_t eqe[SIM_EQE_BYTES]);

/* port.c. The last tells Linux of link changes, and holds or releases a capture. */
extern const struct sim_handler sim_port_handlers[];
void sim_port_watch(struct sim_pci *pci);

/* queue.c and steering.c */
extern const struct sim_handler sim_queue_handlers[];
extern const struct sim_handler sim_steering_handlers[];
void sim_blueflame_written(struct sim_pci *pci, uint32_t first, uint32_t second, uint8_t flags);
void sim_steering_forget(const struct sim_object *object);

/* memory.c */
extern const struct sim_handler sim_memory_handlers[];
int sim_ram_reserve(void);
int sim_ram_map(uint64_t address, uint64_t size, int fd, uint64_t offset);
/* NULL if the range lies beyond the guest's memory. */
uint8_t *sim_ram_at(uint64_t address, uint64_t size);

/* The pages that a command lists at its end. */
struct sim_page_list {
	size_t at; /* Where the list starts in the command. */
	unsigned int log_page_size;
	uint64_t offset;
	uint64_t length;
};

/*
 * Gives one pointer for the listed bytes. If `mapped_here` is set, the caller must unmap them.
 * NULL has failed the command.
 */
uint8_t *sim_page_list_map(struct sim_command *command, const struct sim_page_list *list,
			   bool *mapped_here);

#endif
