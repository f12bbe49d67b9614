# SPDX-License-Identifier: BSD-3-Clause

shared_module('dpdk_order', 'dpdk_order.c',
              dependencies: [dl_dep,
                             dpdk_sdk_dep.partial_dependency(compile_args: true, includes: true)])
shared_module('no_smaps', 'no_smaps.c', dependencies: dl_dep)
shared_module('direct_ioctl', 'direct_ioctl.c', dependencies: dl_dep)
