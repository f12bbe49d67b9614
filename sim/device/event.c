/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds EQEs and delivers them to subscribers. */
#include <stdlib.h>

#include "sim/device/card.h"

/* Byte offsets in an EQE. */
#define EQE_TYPE 1
#define EQE_ERROR_CQN 32
#define EQE_ERROR_SYNDROME 43
#define EQE_QUEUE_KIND 52
#define EQE_QUEUE_NUMBER 56

struct sim_subscription {
	LIST_ENTRY(sim_subscription) link;
	const struct sim_object *object;
	uint16_t type;
	sim_event_fn *fn;
	void *arg;
};

int sim_adapter_subscribe(struct sim_adapter *adapter, struct sim_object *object, uint16_t type,
			  sim_event_fn *fn, void *arg, struct sim_subscription **subscription)
{
	struct sim_subscription *made = sim_zalloc(sizeof(*made));

	*made = (struct sim_subscription){ .object = object, .type = type, .fn = fn, .arg = arg };
	sim_adapter_lock();
	LIST_INSERT_HEAD(&adapter->subscriptions, made, link);
	sim_adapter_unlock();
	*subscription = made;
	return 0;
}

void sim_adapter_unsubscribe(struct sim_subscription *subscription)
{
	sim_adapter_lock();
	LIST_REMOVE(subscription, link);
	sim_adapter_unlock();
	free(subscription);
}

void sim_event_raise(struct sim_object *object, enum mlxk_event_type type, uint8_t detail)
{
	bool cq_error = type == MLXK_EVENT_CQ_ERROR;
	uint8_t eqe[SIM_EQE_BYTES] = { [EQE_TYPE] = type };
	uint32_t number = htobe32(object->id);
	struct sim_subscription *listener;

	memcpy(eqe + (cq_error ? EQE_ERROR_CQN : EQE_QUEUE_NUMBER), &number, sizeof(number));
	eqe[cq_error ? EQE_ERROR_SYNDROME : EQE_QUEUE_KIND] = detail;
	if (object->adapter->on_event)
		object->adapter->on_event(object, eqe);
	LIST_FOREACH (listener, &object->adapter->subscriptions, link)
		if (listener->object == object && listener->type == type && listener->fn)
			listener->fn(listener->arg, eqe);
}

void sim_events_forget(const struct sim_object *object)
{
	struct sim_subscription *listener;

	LIST_FOREACH (listener, &object->adapter->subscriptions, link)
		if (listener->object == object)
			listener->fn = NULL;
}

void sim_events_end(struct sim_adapter *adapter)
{
	const uint8_t none[SIM_EQE_BYTES] = { 0 };
	struct sim_subscription *listener;

	LIST_FOREACH (listener, &adapter->subscriptions, link) {
		if (listener->type == SIM_ADAPTER_ENDED && listener->fn)
			listener->fn(listener->arg, none);
		listener->fn = NULL;
	}
}
