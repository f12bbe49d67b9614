/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens ports, and keeps the lock, the user contexts and the event queues' numbers. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "sim/device/card.h"

/* A uid's low bit is its right to send raw frames. */
#define UID_RAW_TX 1
#define UID_COUNT 0x7fff
#define FIRST_EQN 7
#define BRIEFLY_NS 1000000

struct sim_adapter *sim_adapters[SIM_MAX_PORTS];
int sim_trace_fd = -1;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static atomic_uint waiters;

void mlxk_adapter_lock(void)
{
	if (!pthread_mutex_trylock(&lock))
		return;
	waiters++;
	pthread_mutex_lock(&lock);
	waiters--;
}

void mlxk_adapter_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

bool sim_lock_briefly(void)
{
	struct timespec deadline;

	if (!pthread_mutex_trylock(&lock))
		return true;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_nsec = MIN(deadline.tv_nsec + BRIEFLY_NS, (long)SIM_NS_PER_S - 1);
	return !pthread_mutex_timedlock(&lock, &deadline);
}

bool sim_lock_is_wanted(void)
{
	return waiters;
}

/* The child's thread has another id than the owner of the lock, so it cannot just unlock. */
static void restart_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	waiters = 0;
	sim_engine_forget_after_fork();
}

static void *checked(void *block)
{
	if (!block) {
		sim_say("the software adapter is out of memory");
		abort();
	}
	return block;
}

void *sim_zalloc(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

void *sim_resize(void *block, size_t size)
{
	return checked(realloc(block, size ? size : 1));
}

static void start_process(void)
{
	const char *path = sim_run()->trace_path;

	pthread_atfork(mlxk_adapter_lock, mlxk_adapter_unlock, restart_in_child);
	if (!*path)
		return;
	sim_trace_fd = mlxk_trace_open(path);
	if (sim_trace_fd < 0)
		sim_say("cannot append to the trace %s: %s", path, strerror(-sim_trace_fd));
}

static struct sim_adapter *new_adapter(struct sim_run *run, unsigned int port)
{
	struct sim_adapter *adapter = sim_zalloc(sizeof(*adapter));

	adapter->index = port;
	adapter->model = run->model;
	adapter->shared = &run->ports[port];
	adapter->life = adapter->shared->life;
	adapter->random = run->seed;
	adapter->key_generation = 1;
	for (int type = 0; type < SIM_TYPE_COUNT; type++)
		TAILQ_INIT(&adapter->objects[type]);
	return adapter;
}

int mlxk_adapter_open(unsigned int port, struct sim_adapter **adapter)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct sim_run *run = sim_run();

	if (!run)
		return -ENODEV;
	if (port >= run->port_count)
		return -EINVAL;
	pthread_once(&once, start_process);
	mlxk_adapter_lock();
	if (!sim_adapters[port])
		sim_adapters[port] = new_adapter(run, port);
	*adapter = sim_adapters[port];
	mlxk_adapter_unlock();
	return 0;
}

uint16_t mlxk_adapter_new_uid(struct sim_adapter *adapter, bool raw_tx)
{
	uint16_t number;

	mlxk_adapter_lock();
	number = adapter->uids_made = adapter->uids_made % UID_COUNT + 1;
	mlxk_adapter_unlock();
	return number << 1 | (raw_tx ? UID_RAW_TX : 0);
}

bool sim_uid_has_raw_tx(uint16_t uid)
{
	return !uid || uid & UID_RAW_TX;
}

int mlxk_adapter_eqn(struct sim_adapter *adapter, uint32_t vector, uint32_t *eqn)
{
	if (vector >= adapter->model.vectors)
		return -EINVAL;
	*eqn = FIRST_EQN + vector;
	return 0;
}

bool sim_eqn_exists(const struct sim_adapter *adapter, uint32_t eqn)
{
	return eqn - FIRST_EQN < adapter->model.vectors;
}
