/* SPDX-License-Identifier: BSD-3-Clause */
/* The age action. Once a second, an alarm reads the watched counters and ends the idle ages. */

#include <stdlib.h>

#include <rte_alarm.h>

#include "drivers/net/flow/flow.h"

#define POLL_US 1000000

static void poll_ages(void *argument);

static int set_alarm(struct mlxk_steering *steering)
{
	int err = steering->ages.polling ? 0 : rte_eal_alarm_set(POLL_US, poll_ages, steering);

	steering->ages.polling = !err;
	return err ? MLXK_PORT_FAIL(err, steering->port, "cannot set the alarm that ages rules") :
		     0;
}

/* Returns whether any age was idle too long at `read_ms`, before which no counter was read. */
static bool end_idle(struct mlxk_ages *ages, uint64_t read_ms)
{
	struct mlxk_age *age, *next;
	bool any = false;

	RTE_TAILQ_FOREACH_SAFE (age, &ages->running, link, next) {
		if (age->hit_ms + age->timeout_s * UINT64_C(1000) > read_ms)
			continue;
		TAILQ_REMOVE(&ages->running, age, link);
		TAILQ_INSERT_TAIL(&ages->ended, age, link);
		age->aged = true;
		any = true;
	}
	return any;
}

/* The lock is let go after each command, so that rules need not wait for the whole poll. */
static void poll_ages(void *argument)
{
	struct mlxk_steering *steering = argument;
	struct rte_eth_dev *eth = &rte_eth_devices[steering->port->data->port_id];
	struct mlxk_ages *ages = &steering->ages;
	struct mlxk_counter_pool *pool = &steering->shared->counters;
	const uint64_t now_ms = mlxk_now_ms();
	bool tells;
	int more;

	pthread_mutex_lock(&steering->shared->lock);
	/* The ports share their counters, so another's recent poll serves this one too. */
	if (now_ms - pool->poll_ms > POLL_US / 1000 / 2) {
		pool->poll++;
		pool->poll_ms = now_ms;
	}
	while ((more = mlxk_counters_poll(pool)) > 0) {
		pthread_mutex_unlock(&steering->shared->lock);
		pthread_mutex_lock(&steering->shared->lock);
	}
	/* A counter that could not be read may have moved. */
	tells = !more && end_idle(ages, pool->poll_ms) && !ages->told;
	pool->poll_ms = more ? 0 : pool->poll_ms;
	ages->told |= tells;
	ages->polling = false;
	if (!TAILQ_EMPTY(&ages->running) && !mlxk_dev_has_failed(steering->port->dev))
		set_alarm(steering);
	pthread_mutex_unlock(&steering->shared->lock);
	/* Last, since the program may close the port in its callback. */
	if (tells)
		rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_FLOW_AGED, NULL);
}

void mlxk_ages_init(struct mlxk_steering *steering)
{
	TAILQ_INIT(&steering->ages.running);
	TAILQ_INIT(&steering->ages.ended);
}

void mlxk_ages_stop(struct mlxk_steering *steering)
{
	rte_eal_alarm_cancel(poll_ages, steering);
}

int mlxk_age_get(struct mlxk_steering *steering, uint32_t timeout_s, void *context,
		 struct mlxk_age **result)
{
	struct mlxk_age *age;
	int err = set_alarm(steering);

	if (err)
		return err;
	age = malloc(sizeof(*age));
	if (!age)
		return -ENOMEM;
	*age = (struct mlxk_age){
		.context = context, .hit_ms = mlxk_now_ms(), .users = 1, .timeout_s = timeout_s
	};
	TAILQ_INSERT_TAIL(&steering->ages.running, age, link);
	*result = age;
	return 0;
}

static void unlink_age(struct mlxk_ages *ages, struct mlxk_age *age)
{
	struct mlxk_age_list *list = age->aged ? &ages->ended : &ages->running;

	TAILQ_REMOVE(list, age, link);
}

void mlxk_age_put(struct mlxk_steering *steering, struct mlxk_age *age)
{
	if (--age->users)
		return;
	unlink_age(&steering->ages, age);
	free(age);
}

/* An age that has ended runs again, and ends at the next poll if it is still too old. */
int mlxk_age_update(struct mlxk_steering *steering, struct mlxk_age *age,
		    const struct rte_flow_update_age *update)
{
	int err = set_alarm(steering);

	if (err)
		return err;
	if (update->timeout_valid)
		age->timeout_s = update->timeout;
	if (update->touch)
		age->hit_ms = mlxk_now_ms();
	unlink_age(&steering->ages, age);
	TAILQ_INSERT_TAIL(&steering->ages.running, age, link);
	age->aged = false;
	return 0;
}

void mlxk_age_query(const struct mlxk_age *age, struct rte_flow_query_age *result)
{
	*result = (struct rte_flow_query_age){
		.aged = age->aged,
		.sec_since_last_hit_valid = !age->aged,
		.sec_since_last_hit = age->aged ? 0 : (mlxk_now_ms() - age->hit_ms) / 1000,
	};
}

/* As with the stock driver, one event is raised, and no other until this has been called. */
int mlxk_ages_list(struct rte_eth_dev *eth, void **contexts, uint32_t room,
		   struct rte_flow_error *error)
{
	struct mlxk_steering *steering;
	const struct mlxk_age *age;
	uint32_t count = 0;

	if (room && !contexts)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "the list of aged rules has nowhere to go");
	steering = mlxk_flow_lock(mlxk_port_of(eth));
	TAILQ_FOREACH (age, &steering->ages.ended, link) {
		if (room)
			contexts[count] = age->context;
		if (++count == room)
			break;
	}
	steering->ages.told = false;
	mlxk_flow_unlock(steering);
	return count;
}
