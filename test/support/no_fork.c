/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns off rdma-core's protection against fork(), which the stock driver turns on as it is
 * loaded. It reads all of /proc/self/smaps for each ring, and these programs only spawn.
 */

__attribute__((visibility("default"))) int ibv_fork_init(void);

int ibv_fork_init(void)
{
	return 0;
}
