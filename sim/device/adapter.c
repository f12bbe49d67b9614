/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens a port's adapter. Owns the global lock, and allocates DevX uids and EQ numbers. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "sim/device/eswitch.h"

/* In the model, bit 0 of a uid says whether its context has the RAW_TX right. */
#define UID_RAW_TX 1
#define UID_COUNT 0x7ffe
#define FIRST_EQN 7
#define BRIEFLY_NS 1000000

struct sim_adapter *sim_adapters[SIM_MAX_PORTS];
unsigned int sim_adapter_count;
int sim_trace_fd = -1;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static atomic_uint waiters;

void sim_adapter_lock(void)
{
	if (!pthread_mutex_trylock(&lock))
		return;
	waiters++;
	pthread_mutex_lock(&lock);
	waiters--;
}

void sim_adapter_unlock(void)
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

/* After fork() the child's thread does not own the lock, so it must reinitialize it. */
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

	pthread_atfork(sim_adapter_lock, sim_adapter_unlock, restart_in_child);
	if (!*path)
		return;
	sim_trace_fd = sim_trace_open(path);
	if (sim_trace_fd < 0)
		sim_say("cannot append to the trace %s: %s", path, strerror(-sim_trace_fd));
}

static struct sim_adapter *new_adapter(struct sim_run *run, unsigned int port)
{
	struct sim_adapter *adapter = sim_zalloc(sizeof(*adapter));

	adapter->index = port;
	adapter->model = *sim_port_model(port);
	adapter->shared = &run->ports[port];
	adapter->fault_count = &run->fault_count;
	adapter->generation = adapter->shared->generation;
	adapter->random = run->seed;
	adapter->mkey_generation = 1;
	for (int type = 0; type < SIM_TYPE_COUNT; type++)
		TAILQ_INIT(&adapter->objects[type]);
	return adapter;
}

int sim_adapter_open(unsigned int port, struct sim_adapter **adapter)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct sim_run *run = sim_run();

	if (!run)
		return -ENODEV;
	if (port >= run->port_count)
		return -EINVAL;
	pthread_once(&once, start_process);
	sim_adapter_lock();
	if (!sim_adapters[port]) {
		sim_adapters[port] = new_adapter(run, port);
		if (sim_port_is_switched(port) && sim_port_manager(port) == port)
			sim_eswitch_create(sim_adapters[port]);
	}
	sim_adapter_count = MAX(sim_adapter_count, port + 1);
	*adapter = sim_adapters[port];
	sim_adapter_unlock();
	return 0;
}

uint16_t sim_adapter_new_uid(struct sim_adapter *adapter, bool raw_tx)
{
	uint16_t number;

	sim_adapter_lock();
	number = adapter->uids_made = adapter->uids_made % UID_COUNT + 1;
	sim_adapter_unlock();
	return number << 1 | (raw_tx ? UID_RAW_TX : 0);
}

bool sim_uid_has_raw_tx(uint16_t uid)
{
	return !uid || uid & UID_RAW_TX;
}

int sim_adapter_eqn(struct sim_adapter *adapter, uint32_t vector, uint32_t *eqn)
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
