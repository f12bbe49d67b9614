/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds event queue entries, and hands them to those who subscribed. */
#include <stdlib.h>

#include "sim/device/card.h"

/* Byte offsets in an entry. */
#define EQE_TYPE 1
#define EQE_ERROR_CQN 32
#define EQE_ERROR_SYNDROME 43
#define EQE_QUEUE_KIND 52
#define EQE_QUEUE_NUMBER 56

struct mlxk_subscription {
	LIST_ENTRY(mlxk_subscription) link;
	const struct mlxk_object *object;
	uint16_t type;
	mlxk_event_fn *fn;
	void *arg;
};

int mlxk_adapter_subscribe(struct sim_adapter *adapter, struct mlxk_object *object, uint16_t type,
			   mlxk_event_fn *fn, void *arg, struct mlxk_subscription **subscription)
{
	struct mlxk_subscription *made = sim_zalloc(sizeof(*made));

	*made = (struct mlxk_subscription){ .object = object, .type = type, .fn = fn, .arg = arg };
	mlxk_adapter_lock();
	LIST_INSERT_HEAD(&adapter->subscriptions, made, link);
	mlxk_adapter_unlock();
	*subscription = made;
	return 0;
}

void mlxk_adapter_unsubscribe(struct mlxk_subscription *subscription)
{
	mlxk_adapter_lock();
	LIST_REMOVE(subscription, link);
	mlxk_adapter_unlock();
	free(subscription);
}

void sim_event_raise(struct mlxk_object *object, enum mlxk_event_type type, uint8_t detail)
{
	bool cq_error = type == MLXK_EVENT_CQ_ERROR;
	uint8_t eqe[MLXK_EQE_BYTES] = { [EQE_TYPE] = type };
	uint32_t number = htobe32(object->id);
	struct mlxk_subscription *listener;

	memcpy(eqe + (cq_error ? EQE_ERROR_CQN : EQE_QUEUE_NUMBER), &number, sizeof(number));
	eqe[cq_error ? EQE_ERROR_SYNDROME : EQE_QUEUE_KIND] = detail;
	LIST_FOREACH (listener, &object->adapter->subscriptions, link)
		if (listener->object == object && listener->type == type && listener->fn)
			listener->fn(listener->arg, eqe);
}

void sim_events_forget(const struct mlxk_object *object)
{
	struct mlxk_subscription *listener;

	LIST_FOREACH (listener, &object->adapter->subscriptions, link)
		if (listener->object == object)
			listener->fn = NULL;
}

void sim_events_end(struct sim_adapter *adapter)
{
	const uint8_t none[MLXK_EQE_BYTES] = { 0 };
	struct mlxk_subscription *listener;

	LIST_FOREACH (listener, &adapter->subscriptions, link) {
		if (listener->type == MLXK_ADAPTER_ENDED && listener->fn)
			listener->fn(listener->arg, none);
		listener->fn = NULL;
	}
}
