/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The card, as the kernel's driver sees it: all that sim/kernel/ and sim/preload/ call.
 *
 * Any thread may call any function: each takes the one lock that all ports of a process share.
 * Functions return 0 or -errno. Those that stand for a firmware command count for --fault cmd=N,
 * and their refusals are logged and count for --strict here, not in the caller.
 */
#ifndef MLXK_SIM_DEVICE_ADAPTER_H
#define MLXK_SIM_DEVICE_ADAPTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sim_adapter; /* One port, that is one PCI function, within this process. */
struct mlxk_object; /* Anything that firmware keeps: a PD, a CQ, a root rule. */
struct mlxk_subscription; /* One listener to one kind of event. */

/* Gives the same adapter for the same port each time. It starts nothing, and is never closed. */
int mlxk_adapter_open(unsigned int port, struct sim_adapter **adapter);

/* The lock is recursive, so the kernel may guard its own state with it. It is safe over fork(). */
void mlxk_adapter_lock(void);
void mlxk_adapter_unlock(void);

/* Under the lock, once all objects of the port's earlier lives have been abandoned. */
void mlxk_adapter_restart(struct sim_adapter *adapter, uint32_t life);

/* Makes a user context. `raw_tx` is the right that CAP_NET_RAW gives. Returns a uid above 0. */
uint16_t mlxk_adapter_new_uid(struct sim_adapter *adapter, bool raw_tx);

/*
 * Runs a firmware command whose uid and *_umem_valid bits the kernel has already written.
 * Returns 0, or -EREMOTEIO with the status and the syndrome in `out`. `created` may be NULL; it
 * receives the object that the command made, or NULL.
 */
int mlxk_adapter_command(struct sim_adapter *adapter, const void *in, size_t in_len, void *out,
			 size_t out_len, struct mlxk_object **created);

/* The negative errno that Linux makes of a status, when the command was its own. */
int mlxk_adapter_errno(unsigned int status);

/* The number by which commands name the object: pdn, cqn, umem id, UAR page id, mkey index. */
uint32_t mlxk_object_id(const struct mlxk_object *object);
/* "pd", "mkey", "umem", "uar", "cq", "tir", "flow_table", "flow_counter", "root_rule" and so on. */
const char *mlxk_object_type_name(const struct mlxk_object *object);
/* Whether a modify or query command names this object, as the kernel demands of a handle. */
bool mlxk_object_named_by(const struct mlxk_object *object, const void *in, size_t in_len);

/* Runs the object's destroy command. After a refusal (-EBUSY, -EIO) the object lives on. */
int mlxk_object_destroy(struct mlxk_object *object);
/* For a file that is being closed: cannot fail, and takes objects in any order. */
void mlxk_object_abandon(struct mlxk_object *object);

int mlxk_adapter_alloc_pd(struct sim_adapter *adapter, uint16_t uid, struct mlxk_object **pd);

/* `access` holds IB_UVERBS_ACCESS_* flags. `key` receives the lkey, which is also the rkey. */
int mlxk_adapter_reg_mr(struct mlxk_object *pd, void *start, uint64_t length, uint64_t iova,
			uint32_t access, struct mlxk_object **mr, uint32_t *key);

/* `page_sizes` is the caller's bitmap of allowed page sizes, or 0 if it gave none. */
int mlxk_adapter_reg_umem(struct sim_adapter *adapter, uint16_t uid, void *start, uint64_t length,
			  uint32_t access, uint64_t page_sizes, struct mlxk_object **umem);

/* `page` is the kernel's own readable and writable mapping of the UAR's 4 KiB, all zero. */
int mlxk_adapter_alloc_uar(struct sim_adapter *adapter, uint16_t uid, void *page,
			   struct mlxk_object **uar);

/* The number of a completion vector's event queue, or -EINVAL. */
int mlxk_adapter_eqn(struct sim_adapter *adapter, uint32_t vector, uint32_t *eqn);

/* Call before pages are unmapped or mapped over. It is cheap while nothing is registered. */
void mlxk_adapter_pages_lost(const void *start, size_t length);

#define MLXK_MATCH_BYTES 512

enum mlxk_root_fate {
	MLXK_ROOT_FORWARD, /* to `destination` */
	MLXK_ROOT_DROP,
	MLXK_ROOT_DEFAULT_MISS, /* on to the kernel's netdev */
};

struct mlxk_root_rule {
	uint8_t mask[MLXK_MATCH_BYTES];
	uint8_t value[MLXK_MATCH_BYTES];
	uint8_t criteria; /* match_criteria_enable */
	uint16_t priority; /* the matcher's */
	bool egress;
	enum mlxk_root_fate fate;
	struct mlxk_object *destination; /* a TIR or a flow table */
	uint32_t tag; /* 0: none */
	struct mlxk_object *counter; /* NULL: none */
	uint32_t counter_offset;
};

/*
 * Adds a rule, which mlxk_object_destroy() removes. What Linux's steering core does is done here:
 * multicast rules lose their priority, duplicates merge or give -EEXIST, a value outside the mask
 * or a wrong type of object gives -EINVAL, and a priority above 15 or a full table -ENOMEM.
 */
int mlxk_adapter_add_root_rule(struct sim_adapter *adapter, const struct mlxk_root_rule *rule,
			       struct mlxk_object **handle);

#define MLXK_EQE_BYTES 64

/* Runs under the lock, in any thread, and must not block. */
typedef void mlxk_event_fn(void *arg, const uint8_t eqe[MLXK_EQE_BYTES]);

/* No event of the hardware: the port raises it once, when its function fails or leaves. */
#define MLXK_ADAPTER_ENDED UINT16_MAX

/*
 * Listens to one event type (0 is a completion) of an object, or of the port (NULL).
 * A subscription falls silent when its object dies, and must still be ended.
 */
int mlxk_adapter_subscribe(struct sim_adapter *adapter, struct mlxk_object *object, uint16_t type,
			   mlxk_event_fn *fn, void *arg, struct mlxk_subscription **subscription);
void mlxk_adapter_unsubscribe(struct mlxk_subscription *subscription);

/* Keeps the clock that stamps completions in 8 aligned, big-endian bytes. NULL ends that. */
void mlxk_adapter_publish_clock(struct sim_adapter *adapter, void *words);

#endif
