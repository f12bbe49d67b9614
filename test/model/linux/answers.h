/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * sim-answers makes the calls that the glue and the Ethernet driver can make, rightly and wrongly,
 * and prints each answer. test_guest.py runs it on sim/kernel/ and on Linux, and compares the two.
 */
#ifndef MLXK_TEST_MODEL_LINUX_ANSWERS_H
#define MLXK_TEST_MODEL_LINUX_ANSWERS_H

#include "test/model/cases/rig.h"

#define INTERFACE "enp8s0f0"
#define PATIENCE_MS 60000
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

void answer(const char *question, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* `status` is 0, an errno, or -1 with errno. Returns whether it is 0. */
bool answer_status(const char *question, int status);
/* NULL comes with errno. */
void *answer_pointer(const char *question, void *pointer);
/* Each question then starts with this text, until it is empty. */
void set_topic(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define ANSWER_FIELD(structure, field) \
	answer(#structure "." #field, "%#llx", (unsigned long long)(structure).field)

unsigned int verbs_port_count(void);
/* The same whatever a kernel numbers it. Of unused ports in a row, only the first has one. */
const char *verbs_port_name(unsigned int number);
bool is_readable(int fd, int timeout_ms);
/* Takes the rig's function off the bus. */
void remove_function(void);

/* Each runs in a process of its own, with the rig open. */
void ask_device(void);
void ask_ioctl(void);
void ask_memory(void);
void ask_queues(void);
void ask_rates(void);
void ask_devx(void);
void ask_events(void);
void ask_rules(void);
void ask_software_steering(void);
void ask_order(void);
void ask_switch(void);
void ask_rights(void);
void ask_interface(void);
void ask_ethtool(void);
void ask_netlink(void);
void ask_verbs_ports(void);
void ask_removal(void);

#endif
