# SPDX-License-Identifier: BSD-3-Clause
# Built here so that they stay correct. Each says how to build it against the installed library.

executable('seal', 'seal.c', dependencies: libmlxk_public_dep)
executable('echo_test', 'echo_test.c', dependencies: [dpdk_dep, mlxk_sim_api_dep])
