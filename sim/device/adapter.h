/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The card, as the kernel's driver sees it: all that sim/kernel/ and sim/preload/ call.
 *
 * Any thread may call any function: each takes the one lock that all ports of a process share.
 * Functions return 0 or -errno. Those that stand for a firmware command count for --fault cmd=N.
 * Their failures are logged, and counted for --strict, here and not by the caller.
 */
#ifndef SIM_DEVICE_ADAPTER_H
#define SIM_DEVICE_ADAPTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sim_adapter; /* One port, that is one PCI function, within this process. */
struct sim_object; /* Anything that firmware keeps: a PD, a CQ, a root rule. */
struct sim_subscription; /* One subscriber to one event type. */

/* Gives the same adapter for the same port each time. It starts nothing, and is never closed. */
int sim_adapter_open(unsigned int port, struct sim_adapter **adapter);

/* The lock is recursive, so the kernel may guard its own state with it. It is safe over fork(). */
void sim_adapter_lock(void);
void sim_adapter_unlock(void);

/* Starts a new generation. Call it under the lock, once all older objects are abandoned. */
void sim_adapter_restart(struct sim_adapter *adapter, uint32_t generation);

/*
 * Creates a user context and returns its uid, never 0. `raw_tx` is the right that CAP_NET_RAW gives
 * (Linux: hw/mlx5/devx.c, mlx5_ib_devx_create).
 */
uint16_t sim_adapter_new_uid(struct sim_adapter *adapter, bool raw_tx);

/*
 * Runs a firmware command whose uid and *_umem_valid bits the kernel has already written.
 * Returns 0, or -EREMOTEIO with the status and the syndrome in `out`. `created` may be NULL; it
 * receives the object that the command made, or NULL.
 */
int sim_adapter_command(struct sim_adapter *adapter, const void *in, size_t in_len, void *out,
			size_t out_len, struct sim_object **created);

/* Converts a firmware status to -errno, as Linux does for the commands that it sends itself. */
int sim_adapter_errno(unsigned int status);

/* The number by which commands name the object: pdn, cqn, umem id, UAR page id, mkey index. */
uint32_t sim_object_id(const struct sim_object *object);
/* "pd", "mkey", "umem", "uar", "cq", "tir", "flow_table", "flow_counter", "root_rule" and so on. */
const char *sim_object_type_name(const struct sim_object *object);
/* Whether another object holds it. */
bool sim_object_is_used(const struct sim_object *object);
/* Whether a modify or query command carries this object's id (Linux: devx_is_valid_obj_id). */
bool sim_object_named_by(const struct sim_object *object, const void *in, size_t in_len);

/* Runs the object's destroy command. After a refusal (-EBUSY, -EIO) the object lives on. */
int sim_object_destroy(struct sim_object *object);
/* Drops an object whose file is being closed. It cannot fail, and the order does not matter. */
void sim_object_abandon(struct sim_object *object);

int sim_adapter_alloc_pd(struct sim_adapter *adapter, uint16_t uid, struct sim_object **pd);

/* `access` holds IB_UVERBS_ACCESS_* flags. The lkey is also the rkey. */
int sim_adapter_reg_mr(struct sim_object *pd, void *start, uint64_t length, uint64_t iova,
		       uint32_t access, struct sim_object **mr, uint32_t *lkey);

/* `page_sizes` is the caller's bitmap of allowed page sizes, or 0 if it gave none. */
int sim_adapter_reg_umem(struct sim_adapter *adapter, uint16_t uid, void *start, uint64_t length,
			 uint32_t access, uint64_t page_sizes, struct sim_object **umem);

/* `page` is the kernel's own readable and writable mapping of the UAR's 4 KiB, all zero. */
int sim_adapter_alloc_uar(struct sim_adapter *adapter, uint16_t uid, void *page,
			  struct sim_object **uar);

/* The number of a completion vector's event queue, or -EINVAL. */
int sim_adapter_eqn(struct sim_adapter *adapter, uint32_t vector, uint32_t *eqn);
bool sim_eqn_exists(const struct sim_adapter *adapter, uint32_t eqn);

/* Call before pages are unmapped or mapped over. It is cheap while nothing is registered. */
void sim_adapter_pages_lost(const void *start, size_t length);

#define SIM_MATCH_BYTES 512

enum sim_root_fate {
	SIM_ROOT_FORWARD, /* to `destination` */
	SIM_ROOT_DROP,
	SIM_ROOT_DEFAULT_MISS, /* on to the kernel's netdev */
};

/* How a rule changes its frames. */
struct sim_edits {
	unsigned int actions; /* Bits of flow_context.action. */
	uint32_t vlans[2]; /* The tags to push, in order. */
	struct sim_object *modify_header;
	struct sim_object *packet_reformat;
};

struct sim_root_rule {
	uint8_t mask[SIM_MATCH_BYTES];
	uint8_t value[SIM_MATCH_BYTES];
	uint8_t criteria; /* match_criteria_enable */
	uint16_t priority; /* the matcher's */
	unsigned int table_type; /* Firmware's: NIC Rx, NIC Tx or FDB. */
	enum sim_root_fate fate;
	struct sim_object
		*destination; /* a TIR, a flow table or, in the kernel's own rules, a vport */
	uint32_t tag; /* 0: none */
	struct sim_object *counter; /* NULL: none */
	uint32_t counter_offset;
	struct sim_edits edits;
};

/*
 * Adds a rule, which sim_object_destroy() removes. It follows Linux (hw/mlx5/fs.c and
 * core/fs_core.c): multicast rules lose their priority, duplicates merge or give -EEXIST, a value
 * outside the mask or a wrong type of object gives -EINVAL, and a priority above 15 or a full table
 * -ENOMEM.
 */
int sim_adapter_add_root_rule(struct sim_adapter *adapter, const struct sim_root_rule *rule,
			      struct sim_object **handle);

/* The areas of ICM, in the order of mlx5_ib_uapi_dm_type. */
enum sim_icm_area {
	SIM_ICM_STEERING = 1,
	SIM_ICM_MODIFY_HEADER,
	SIM_ICM_PATTERN,
};

/* Takes a block of ICM. Its size is `length` rounded up to a power of two, and aligns it. */
int sim_adapter_alloc_icm(struct sim_adapter *adapter, uint16_t uid, enum sim_icm_area area,
			  uint64_t length, struct sim_object **icm, uint64_t *address);

/* A zero-based MR over a range of that block. */
int sim_adapter_reg_icm_mr(struct sim_object *pd, struct sim_object *icm, uint64_t offset,
			   uint64_t length, uint32_t access, struct sim_object **mr,
			   uint32_t *lkey);

/* The address by which STEs lead to a TIR, table or sampler; 0 without software steering. */
uint64_t sim_object_icm_address(const struct sim_object *object);

/*
 * Takes an entry of the rate table, for a set_pp_rate_limit_context. Equal ones share an index
 * unless they are dedicated (Linux: core/rl.c). -ENOSPC if the table is full.
 */
int sim_adapter_add_rate(struct sim_adapter *adapter, uint16_t uid, const void *context,
			 bool dedicated, struct sim_object **rate);

/* A vport of the e-switch that this adapter manages, or NULL. `owner` is its PF's vhca_id. */
struct sim_object *sim_adapter_vport(struct sim_adapter *manager, unsigned int owner,
				     unsigned int number);
/* Its ICM address, for the FDB's Rx side, which has the wire's frames, or for its Tx side. */
uint64_t sim_vport_icm_address(const struct sim_object *object, bool receives);

#define SIM_EQE_BYTES 64

/* Runs under the lock, in any thread, and must not block. */
typedef void sim_event_fn(void *arg, const uint8_t eqe[SIM_EQE_BYTES]);

/* A pseudo event type, raised once when the port's PCI function fails or is removed. */
#define SIM_ADAPTER_ENDED UINT16_MAX

/*
 * Subscribes to one event type (0 is a completion) of an object, or of the port (NULL). Once the
 * object is destroyed no more events come, but the caller must still unsubscribe.
 */
int sim_adapter_subscribe(struct sim_adapter *adapter, struct sim_object *object, uint16_t type,
			  sim_event_fn *fn, void *arg, struct sim_subscription **subscription);
void sim_adapter_unsubscribe(struct sim_subscription *subscription);

/*
 * Keeps the clocks up to date in `words`, which stands for BAR 0 from MLXK_BAR_TICKS on: the ticks
 * in 8 big-endian bytes, and in real-time mode also 8 at MLXK_BAR_REAL_TIME. NULL stops it.
 */
void sim_adapter_publish_clock(struct sim_adapter *adapter, void *words);

#endif
