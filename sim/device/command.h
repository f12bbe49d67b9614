/* SPDX-License-Identifier: BSD-3-Clause */
/* One firmware command, while it executes. */
#ifndef SIM_DEVICE_COMMAND_H
#define SIM_DEVICE_COMMAND_H

#include "sim/device/rule.h"

struct sim_command {
	struct sim_adapter *adapter;
	const uint8_t *in;
	size_t in_size;
	uint8_t *out; /* Zeroed. */
	size_t out_size;
	uint16_t uid;
	uint16_t op_mod;
	void *argument; /* Extra input, in the commands that the kernel builds itself. */
	struct sim_object *created;
	int status;
	uint32_t syndrome;
	bool excused; /* The failure is expected or already reported, so --strict ignores it. */
	char reason[192];
};

/* Returns 0, or the status of a refusal. Sizes and reserved bits have been checked. */
typedef int sim_handler_fn(struct sim_command *command);

#define SIM_HAS_OP_MOD 0x1 /* Else op_mod must be 0. */
#define SIM_READS 0x2 /* A query: it changes nothing. */
#define SIM_CHECKS_BITS 0x4 /* The handler looks for reserved bits itself. */
#define SIM_CHECKS_REPLY 0x8 /* The handler checks the reply's size itself. */

struct sim_handler {
	uint16_t opcode;
	sim_handler_fn *run;
	unsigned int flags;
};

/* The commands that name no object. */
extern const struct sim_handler sim_query_handlers[];

const struct sim_handler *sim_handler_find(const struct sim_handler *handlers, uint16_t opcode);

/* Notes why a command fails, and returns the status. */
int sim_decline(struct sim_command *command, enum mlxk_cmd_status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define sim_bad_parameter(command, ...) sim_decline(command, MLXK_STATUS_BAD_PARAMETER, __VA_ARGS__)

/* Fails a command that a card would accept and then misbehave on, and reports the broken rule. */
int sim_decline_for_rule(struct sim_command *command, enum sim_rule rule, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/*
 * Makes this process serve the port, or fails the command. CREATE_CQ calls it, since every queue
 * needs a CQ.
 */
int sim_claim_port(struct sim_command *command);

/* Refuses unless `count` elements follow the command's structure of `size` bytes. */
int sim_check_list(struct sim_command *command, size_t size, size_t count, size_t element_size);

/*
 * Runs a command that the kernel itself would build, so that it is traced and can be made to fail.
 * `in` has room for the opcode's structure and gets its header here. Returns 0 or -errno.
 */
int sim_kernel_command(struct sim_adapter *adapter, uint16_t uid, uint16_t opcode, void *in,
		       sim_handler_fn *run, void *argument, struct sim_object **created);

/*
 * For a front end with commands of its own. The first counts, traces and answers a command, which
 * `run` carries out; `run` may hand it, or a changed copy, to the second.
 */
void sim_command_execute(struct sim_command *command, sim_handler_fn *run);
int sim_command_dispatch(struct sim_command *command);
/* Clears the bits for which sim_command_dispatch() would refuse the command. */
void sim_command_clear_unnamed(uint8_t *in, size_t size);

#endif
