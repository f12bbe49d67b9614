# SPDX-License-Identifier: BSD-3-Clause

# What the crypto, compress and DMA drivers share. Each links its own copy, and logs as itself.
offload_common = static_library('offload_common', 'bounce.c', 'burst.c', 'chain.c',
                                '../../common/offload/ring.c',
                                dependencies: libmlxk_dep, gnu_symbol_visibility: 'hidden')
offload_driver_dep = declare_dependency(link_with: offload_common, dependencies: libmlxk_bus_dep)
