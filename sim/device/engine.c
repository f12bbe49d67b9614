/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Serves the queues of the ports that this process owns, from a thread or in mlxk_sim_step(). The
 * thread exists only while there is such a port and the adapter is not parked, or has ICM.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

#include "sim/device/eswitch.h"
#include "sim/device/port.h"
#include "sim/device/ste/ste.h"
#include "sim/device/uar.h"
#include "sim/wire/wire.h"

/* A doorbell is a plain store that wakes nobody, so an idle engine polls, with a backoff. */
#define POLL_AFTER_WORK_NS 1000000
#define SHORTEST_SLEEP_NS 50000
#define LONGEST_SLEEP_NS 1000000
#define STE_SLEEP_NS 10000

static struct {
	pthread_t thread;
	bool running;
	atomic_bool stopping;
	bool parked;
	bool stepping;
	uint64_t wake_ns;
	cpu_set_t cpus;
} engine;

/*
 * Save the affinity at load time: the engine would otherwise inherit a pinned lcore's single CPU.
 */
static __attribute__((constructor)) void note_allowed_cpus(void)
{
	sched_getaffinity(0, sizeof(engine.cpus), &engine.cpus);
}

static unsigned int serve_queues(struct sim_adapter *adapter)
{
	struct sim_object *object;
	unsigned int work = 0;

	sim_adapter_read_link(adapter);
	if (!sim_adapter_is_alive(adapter))
		sim_events_end(adapter);
	else if (adapter->live[SIM_TYPE_sw_icm])
		work = sim_ste_write(adapter);
	for (int type = 0; type < SIM_TYPE_COUNT && sim_adapter_is_alive(adapter); type++)
		if (sim_types[type]->serve)
			TAILQ_FOREACH (object, &adapter->objects[type], link)
				work += sim_types[type]->serve(object);
	return work;
}

static bool is_run_here(const struct sim_adapter *adapter)
{
	return adapter && adapter->wire;
}

static unsigned int pass(void)
{
	unsigned int work = 0;

	sim_clock_advance();
	engine.wake_ns = UINT64_MAX;
	for (unsigned int port = 0; port < sim_adapter_count; port++) {
		if (is_run_here(sim_adapters[port])) {
			sim_uars_poll(sim_adapters[port]);
			work += serve_queues(sim_adapters[port]);
		}
	}
	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (is_run_here(sim_adapters[port]))
			work += sim_port_receive(sim_adapters[port]);
	return work;
}

/* rdma-core waits in a loop for the completions of its STE writes, so those cannot be parked. */
static unsigned int parked_pass(void)
{
	unsigned int work = 0;

	sim_clock_advance();
	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (is_run_here(sim_adapters[port]) && sim_adapter_is_alive(sim_adapters[port]))
			work += sim_ste_write(sim_adapters[port]);
	return work;
}

static void *run(void *unused)
{
	uint64_t worked_ns = 0, idle_ns, sleep_ns;

	while (!engine.stopping) {
		bool parked;

		/* Never block on the lock: a thread that joins this one holds it. */
		if (sim_lock_is_wanted() || !sim_lock_briefly()) {
			sched_yield();
			continue;
		}
		parked = engine.parked;
		if (parked ? parked_pass() : pass())
			worked_ns = sim_clock_now_ns();
		idle_ns = sim_clock_now_ns() - worked_ns;
		sleep_ns = MIN(SHORTEST_SLEEP_NS + idle_ns / 64, LONGEST_SLEEP_NS);
		sleep_ns = MIN(sleep_ns, engine.wake_ns - sim_clock_now_ns());
		sim_adapter_unlock();
		if (idle_ns > POLL_AFTER_WORK_NS) {
			nanosleep(&(struct timespec){ .tv_nsec = (long)sleep_ns }, NULL);
		} else if (idle_ns && parked) {
			/* rdma-core spins meanwhile, and on a busy machine a yield lasts for ms. */
			prctl(PR_SET_TIMERSLACK, 1);
			nanosleep(&(struct timespec){ .tv_nsec = STE_SLEEP_NS }, NULL);
		} else if (idle_ns) {
			sched_yield();
		}
	}
	return unused;
}

static int start_thread(void)
{
	sigset_t all, old;
	int err;

	/* Block all signals in the new thread, so that the program's own threads get them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	engine.stopping = false;
	err = pthread_create(&engine.thread, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		return -err;
	pthread_setaffinity_np(engine.thread, sizeof(engine.cpus), &engine.cpus);
	pthread_setname_np(engine.thread, "mlxk-sim-engine");
	engine.running = true;
	return 0;
}

static int start_or_stop_thread(void)
{
	bool wanted = false;

	for (unsigned int port = 0; port < sim_adapter_count; port++)
		wanted |= is_run_here(sim_adapters[port]) &&
			  (!engine.parked || sim_adapters[port]->live[SIM_TYPE_sw_icm]);
	if (wanted && !engine.running)
		return start_thread();
	if (!wanted && engine.running) {
		engine.stopping = true;
		pthread_join(engine.thread, NULL);
		engine.running = false;
	}
	return 0;
}

static void close_wires(struct sim_adapter *adapter)
{
	if (adapter->eswitch)
		sim_eswitch_detach(adapter->eswitch);
	sim_wire_close(adapter->wire);
	adapter->wire = NULL;
}

static int open_wires(struct sim_adapter *adapter)
{
	int err = sim_wire_open(adapter->index, &adapter->wire);

	if (err || !adapter->eswitch)
		return err;
	err = sim_eswitch_attach(adapter->eswitch);
	if (err)
		close_wires(adapter);
	return err;
}

int sim_engine_attach(struct sim_adapter *adapter)
{
	int err = adapter->wire ? 0 : open_wires(adapter);

	return err ? err : start_or_stop_thread();
}

void sim_engine_detach(struct sim_adapter *adapter)
{
	if (!adapter->wire)
		return;
	close_wires(adapter);
	adapter->has_garbled = false;
	start_or_stop_thread();
}

/*
 * On a busy machine the engine thread can lag. Without this, a correct command could overtake an
 * earlier doorbell and seem to break a rule. A failed adapter has nothing to catch up with, and the
 * kernel destroys its queues while the program's threads still ring them.
 */
void sim_engine_catch_up(struct sim_adapter *adapter)
{
	sim_clock_advance();
	if (!is_run_here(adapter) || !sim_adapter_is_alive(adapter))
		return;
	sim_uars_poll(adapter);
	while (!engine.parked && serve_queues(adapter))
		continue;
}

void sim_engine_wake_at(uint64_t ns)
{
	engine.wake_ns = MIN(engine.wake_ns, ns);
}

int sim_engine_park(bool parked)
{
	if (!parked)
		sim_clock_release();
	engine.parked = parked;
	return start_or_stop_thread();
}

int sim_engine_step(void)
{
	unsigned int work = 0, more;

	if (!engine.parked)
		return -EBUSY;
	engine.stepping = true;
	do {
		more = pass();
		work += more;
	} while (more && work < INT_MAX / 2);
	engine.stepping = false;
	return (int)work;
}

int sim_engine_advance(uint64_t ns)
{
	if (!engine.parked)
		return -EBUSY;
	sim_clock_jump(ns);
	return 0;
}

bool sim_engine_is_stepping(void)
{
	return engine.stepping;
}

/* After fork(), the parent goes on serving the rings and doorbells. The child must not. */
void sim_engine_forget_after_fork(void)
{
	engine.running = false;
	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (sim_adapters[port])
			sim_adapters[port]->wire = NULL;
}
