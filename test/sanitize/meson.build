# SPDX-License-Identifier: BSD-3-Clause

shared_module('dpdk_order', 'dpdk_order.c',
              dependencies: [dl_dep, threads_dep,
                             dpdk_dep.partial_dependency(compile_args: true, includes: true)])
shared_module('no_smaps', 'no_smaps.c', dependencies: dl_dep)
