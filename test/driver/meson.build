# SPDX-License-Identifier: BSD-3-Clause

mlxk_test_args = []

subdir('common')
subdir('crypto')
subdir('net')
subdir('flow')
subdir('compress')
subdir('dma')
subdir('control')
subdir('offload')
subdir('failure')
subdir('limits')
subdir('card')
subdir('direct_cq')

mlxk_test = executable('mlxk-test', unit_sources, c_args: mlxk_test_args, dependencies: unit_deps)
# What is worth cross-building: the suites of the code that differs by instruction set.
if meson.is_cross_build()
  executable('mlxk-test-datapath', frame_sources, datapath_sources, 'flow/rig.c',
             link_with: net_lib,
             link_args: ['-Wl,--push-state,--no-as-needed', net_lib.full_path(), '-Wl,--pop-state'],
             dependencies: [cmocka_dep, libmlxk_bus_dep, mlxk_sim_api_dep])
endif
