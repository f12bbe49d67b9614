/* SPDX-License-Identifier: BSD-3-Clause */
/* Broadcasts link events and verbs async events to listeners in any process of the run. */
#ifndef SIM_KERNEL_EVENT_FIFO_H
#define SIM_KERNEL_EVENT_FIFO_H

#include <stddef.h>

enum {
	SIM_TOPIC_LINK, /* struct sim_link_event */
	SIM_TOPIC_VERBS, /* Add the port's number. Carries struct ib_uverbs_async_event_desc. */
};

/* Returns a descriptor to read the topic's records from, or -errno. Close it to stop listening. */
int sim_event_fifo_listen(unsigned int topic);

/* Never blocks: a listener that is far behind misses the record. */
void sim_event_fifo_send(unsigned int topic, const void *record, size_t size);

#endif
