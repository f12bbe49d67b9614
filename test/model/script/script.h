/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A DPDK program that does what a script says, with whichever driver took port 0, on the stepped
 * software adapter. Each line is a verb and NAME=VALUE words; each result is a line of JSON.
 */
#ifndef MLXK_TEST_MODEL_SCRIPT_SCRIPT_H
#define MLXK_TEST_MODEL_SCRIPT_SCRIPT_H

#include <mlxk/sim.h>
#include <rte_ethdev.h>

#define PORT 0
#define LONGEST_FRAME 70000

/* The present line's value of that name, which may be cut up; NULL if it has none. */
char *text(const char *name);
uint64_t number(const char *name, uint64_t otherwise);
/* Both return how many elements they stored. */
size_t from_hex(const char *hex, void *bytes, size_t size);
size_t numbers(const char *name, uint16_t *list, size_t size);

void print_hex(const void *bytes, size_t size);

/* Ends the program if a call returned a negative number. */
#define MUST(call) must(call, #call)
int must(int result, const char *call);

extern struct rte_mempool *pool;
extern uint16_t queue_count;

void do_start(void);
void do_stop(void);
void do_rss(void);
void do_strip(void);
void do_mtu(void);
void do_restart_queues(void);
void do_stats(void);

void do_inject(void);
void do_receive(void);
void do_send(void);
void do_flush(void);
void do_softrss(void);

void do_flow(void);
void do_count(void);

#endif
