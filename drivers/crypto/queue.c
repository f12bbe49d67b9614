/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets queue pairs up, releases them, and locks them. */

#include "drivers/crypto/queue.h"

#include "common/log.h"

#define MAX_OPERATIONS (1u << 20)

int mlxk_crypto_queue_release(void **slot)
{
	struct mlxk_crypto_queue *queue = *slot;
	int err;

	if (!queue)
		return 0;
	err = mlxk_ring_destroy(&queue->ring);
	if (!err)
		err = queue->device->algorithm->queue_close(queue);
	if (err) {
		queue->half_released = true;
		return err;
	}
	rte_free(queue->ops);
	rte_free(queue);
	*slot = NULL;
	return 0;
}

/* To keep such a queue saves a firmware command for each of its keys, twice. */
static bool is_as_good_as_new(const struct mlxk_crypto_queue *queue, uint32_t size)
{
	return queue && !queue->half_released && queue->ring.mask + 1 == size &&
	       queue->ring.head == queue->ring.tail && queue->ring.state == MLXK_RING_WELL;
}

int mlxk_crypto_queue_setup(struct mlxk_crypto_device *device, uint32_t operations, int socket,
			    void **slot)
{
	uint32_t size = rte_align32pow2(operations);
	struct mlxk_crypto_queue *queue = *slot;
	int err;

	if (!operations || operations > MAX_OPERATIONS)
		return MLXK_FAIL(-EINVAL, device->dev->name,
				 "a crypto queue has 1 to %u descriptors, not %u", MAX_OPERATIONS,
				 operations);
	if (is_as_good_as_new(queue, size)) {
		queue->stats = (struct mlxk_op_stats){ 0 };
		return 0;
	}
	err = mlxk_crypto_queue_release(slot);
	if (err)
		return err;
	*slot = queue = rte_zmalloc_socket(NULL, device->algorithm->queue_bytes, 0, socket);
	if (queue) {
		queue->device = device;
		queue->era = device->era;
		queue->ops = rte_calloc_socket(NULL, size, sizeof(void *), 0, socket);
	}
	if (queue && queue->ops)
		err = device->algorithm->queue_open(queue, size);
	else
		err = MLXK_FAIL(-ENOMEM, device->dev->name,
				"no memory on socket %d for a crypto queue", socket);
	if (err)
		mlxk_crypto_queue_release(slot);
	return err;
}

uint16_t mlxk_crypto_enqueue_locked(void *given, struct rte_crypto_op **ops, uint16_t count)
{
	struct mlxk_crypto_queue *queue = given;

	return MLXK_LOCKED(&queue->lock, queue->device->algorithm->enqueue(queue, ops, count));
}

uint16_t mlxk_crypto_dequeue_locked(void *given, struct rte_crypto_op **ops, uint16_t room)
{
	struct mlxk_crypto_queue *queue = given;

	return MLXK_LOCKED(&queue->lock, queue->device->algorithm->dequeue(queue, ops, room));
}
