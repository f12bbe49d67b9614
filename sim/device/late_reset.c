/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A fatal error with late_reset=1. Linux raises the event, dumps the card's state, and only then
 * resets it (mlx5/core/health.c). Meanwhile destroy commands succeed without reaching the card
 * (mlx5_internal_err_ret_value in cmd.c), so they do not stop its DMA.
 *
 * Here each RQ has one frame in flight. It is written just before the reset, even if the RQ has
 * been destroyed by then.
 */
#include "sim/device/late_reset.h"

#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/device/card.h"
#include "sim/device/rq.h"
#include "sim/kernel/event_fifo.h"
#include "sim/kernel/netdev.h"

#define RESET_AFTER_US 200000
#define FRAME_BYTES 60
#define FRAME_FILL 0xee
#define EVENT_DEVICE_FATAL 8

static struct failure {
	bool pending;
	uint32_t generation;
	size_t count;
	struct iovec *buffers;
} failures[SIM_MAX_PORTS];

static void note_next_buffer(struct failure *failure, struct sim_rq *rq)
{
	struct sim_wq *wq = &rq->wq;
	const struct mlxk_data_seg *segment = (const void *)sim_wq_entry(wq, wq->done);
	struct iovec *buffer = &failure->buffers[failure->count];

	if (wq->state != MLXK_QUEUE_READY || !sim_ring_is_mapped(&wq->ring) ||
	    (uint16_t)be32toh(sim_wq_record(wq)->rx_wqes) == wq->done)
		return;
	segment += rq->strides != 0; /* Skip an MPRQ WQE's link segment. */
	buffer->iov_len = MIN(be32toh(segment->byte_count), FRAME_BYTES);
	buffer->iov_base = sim_window_find(
		&wq->window, be32toh(segment->lkey),
		be64toh(segment->addr) + ((uint64_t)rq->next_stride << rq->log_stride_bytes),
		buffer->iov_len);
	failure->count += buffer->iov_base != NULL;
}

static void *reset_later(void *argument)
{
	struct failure *failure = argument;
	unsigned int port = failure - failures;
	uint8_t frame[FRAME_BYTES];

	memset(frame, FRAME_FILL, sizeof(frame));
	usleep(RESET_AFTER_US);
	sim_adapter_lock();
	if (sim_run()->ports[port].generation == failure->generation) {
		/* Use a system call, which fails safely if the pages have been unmapped. */
		for (size_t i = 0; i < failure->count; i++)
			process_vm_writev(getpid(), &(struct iovec){ frame, sizeof(frame) }, 1,
					  &failure->buffers[i], 1, 0);
		sim_netdev_apply_event(port, SIM_INJECT_fatal);
	}
	free(failure->buffers);
	*failure = (struct failure){ 0 };
	sim_adapter_unlock();
	return NULL;
}

static void start_thread(struct failure *failure)
{
	sigset_t all, old;
	pthread_t thread;

	/* Block all signals in the new thread, so that the program's own threads get them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (pthread_create(&thread, NULL, reset_later, failure)) {
		sim_say("the software adapter cannot start a thread");
		abort();
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_detach(thread);
}

void sim_fail_before_reset(unsigned int port)
{
	const struct ib_uverbs_async_event_desc event = { .event_type = EVENT_DEVICE_FATAL };
	struct sim_run_port *shared = &sim_run()->ports[port];
	struct sim_adapter *adapter = sim_adapters[port];
	struct failure *failure = &failures[port];
	struct sim_object *object;

	if (failure->pending || shared->removed)
		return;
	*failure = (struct failure){ .pending = true, .generation = shared->generation };
	shared->stalled = true;
	if (adapter && sim_adapter_is_alive(adapter)) {
		failure->buffers = sim_zalloc(adapter->live[SIM_TYPE_rq] * sizeof(struct iovec));
		TAILQ_FOREACH (object, &adapter->objects[SIM_TYPE_rq], link)
			note_next_buffer(failure, (struct sim_rq *)object);
	}
	sim_event_fifo_send(SIM_TOPIC_VERBS + port, &event, sizeof(event));
	start_thread(failure);
}
