/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends small records to all who listen, in any process of the run. */
#ifndef SIM_KERNEL_NEWS_H
#define SIM_KERNEL_NEWS_H

#include <stddef.h>

enum {
	SIM_TOPIC_LINK, /* struct sim_link_news */
	SIM_TOPIC_VERBS, /* Plus the port: struct ib_uverbs_async_event_desc. */
};

/* Returns a descriptor to read the topic's records from, or -errno. Closing it is all it needs. */
int sim_news_listen(unsigned int topic);

/* Never blocks: a listener that is far behind misses the record. */
void sim_news_send(unsigned int topic, const void *record, size_t size);

#endif
