/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preloaded into dpdk-test, this shortens its crypto queues. Before each case it sets up all of a
 * driver's queues with 4096 descriptors; the stock driver has 128, and an mkey for each one.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <rte_cryptodev.h>

#define MOST_DESCRIPTORS 4U

int rte_cryptodev_queue_pair_setup(uint8_t dev_id, uint16_t queue_pair_id,
				   const struct rte_cryptodev_qp_conf *qp_conf, int socket_id)
{
	__typeof__(rte_cryptodev_queue_pair_setup) *setup = dlsym(RTLD_NEXT, __func__);
	struct rte_cryptodev_qp_conf shorter = *qp_conf;

	shorter.nb_descriptors = RTE_MIN(shorter.nb_descriptors, MOST_DESCRIPTORS);
	return setup(dev_id, queue_pair_id, &shorter, socket_id);
}

/* Once this is on, libibverbs reads all of /proc/self/smaps for each ring. The test never forks. */
int ibv_fork_init(void)
{
	return 0;
}
