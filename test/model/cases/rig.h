/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A minimal driver on rdma-core, for cases that use the software adapter rightly or
 * wrongly on purpose. A case is one run of the program, which frees nothing.
 */
#ifndef MLXK_TEST_MODEL_CASES_RIG_H
#define MLXK_TEST_MODEL_CASES_RIG_H

#include <infiniband/mlx5dv.h>
#include <mlxk/sim.h>
#include <netinet/in.h>
#include <stdio.h>

#include "common/prm/command.h"
#include "common/prm/cqe.h"
#include "common/prm/wqe.h"

#define PAGE 4096
#define FRAME_BYTES 64
#define BUFFER_BYTES 2048
#define MEMORY_BYTES (1 << 20)
#define MATCH_BYTES MLXK_SIZE(fte_match_param)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

struct test_case {
	const char *name;
	void (*run)(void);
};

/* Each ends with an empty row. */
extern const struct test_case rule_cases[], answer_cases[], queue_cases[], steering_cases[];
extern const struct test_case qp_rule_cases[], qp_transfer_cases[], qp_offload_cases[],
	fault_cases[], raw_qp_cases[], ste_cases[], eswitch_cases[];
/* Their names end in /cx3, and they open that model by themselves. */
extern const struct test_case cx3_rule_cases[], cx3_verbs_cases[];

/* A firmware object: its create command, which a case may spoil, and then the result. */
struct object {
	uint8_t in[1280];
	size_t in_size;
	uint8_t *context; /* Within `in`. */
	uint8_t *wq;
	struct mlx5dv_devx_obj *handle;
	uint32_t id;
	/* Queues. */
	struct mlx5dv_devx_umem *umem;
	uint8_t *entries;
	uint32_t *record;
	uint32_t size;
	uint32_t entry_size;
	uint32_t index; /* Posted so far, or for a CQ consumed. */
	struct object *cq;
};

extern struct rig {
	struct ibv_context *context;
	struct ibv_pd *pd;
	uint32_t pdn;
	uint32_t eqn;
	struct mlx5dv_devx_uar *uar;
	struct ibv_mr *mr;
	uint8_t *memory; /* Starts with a frame to send; receive buffers start a page on. */
	struct object *td;
	struct object *tis;
} rig;

void rig_open(void);
/* The same without parking the adapter, so also for a guest. */
void rig_open_device(void);
void *map_pages(size_t size);

/* These return firmware's status. */
int try_create(struct object *object);
int try_command(struct object *object, void *in, size_t in_size, void *out, size_t out_size);
int try_change(struct object *queue, unsigned int from, unsigned int to);

struct object *new_command(uint16_t opcode, size_t size);
struct object *create(struct object *object);

/* Returns the record's offset. A spare page lets a case move the ring within its umem. */
size_t add_ring(struct object *queue, unsigned int log_size, uint32_t entry_size);

/* Commands, not yet run. */
struct object *cq_command(unsigned int log_size, unsigned int cqe_sz);
struct object *sq_command(struct object *cq, unsigned int log_size);
struct object *rq_command(struct object *cq, unsigned int log_size, unsigned int log_stride);
struct object *rqt_command(struct object *rq, unsigned int count);
struct object *tir_command(const struct object *rq);
struct object *mkey_command(unsigned int mode, uint64_t address, uint64_t length);

/* Creates a queue and makes it ready; an RQ then gets all frames. */
struct object *start(struct object *queue);
/* The same, of 8 entries and with a CQ of its own. */
struct object *new_sq(void);
struct object *new_rq(void);

/* `to` is a TIR or a table, or NULL to drop. Returns NULL with errno if the rule is refused. */
struct ibv_flow *root_rule(const uint8_t *mask, const uint8_t *value, unsigned int priority,
			   const struct object *to, uint32_t tag);

struct send_wqe {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_eth_seg eth;
	struct mlxk_data_seg data[2];
};

/* Writes, without posting it, a signalled WQE that sends the rig's frame. */
struct send_wqe *write_send(struct object *sq);
void set_opcode(struct send_wqe *wqe, unsigned int opcode, unsigned int segments);
void write_record(struct object *sq);
void ring(const struct send_wqe *wqe);
/* Writes the doorbell record, rings the doorbell and steps the adapter. */
void post(struct object *sq, const struct send_wqe *wqe);

struct mlxk_data_seg *post_buffers(struct object *rq, unsigned int count);
/* Injects the rig's frame so many times, and steps. */
void arrive(unsigned int count);
void step(void);
uint64_t counter(const char *name);

struct mlxk_cqe *cqe_at(const struct object *cq, uint32_t index);
/* Consumes the next CQE and, if it is a title CQE, its compressed run. NULL if there is none. */
struct mlxk_cqe *poll_cq(struct object *cq);
/* The syndrome of the next CQE: 0 if it is no error, -1 if there is none. */
int next_syndrome(struct object *cq);
void arm(struct object *cq, unsigned int sequence, const struct mlx5dv_devx_uar *uar);

#endif
