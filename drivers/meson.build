# SPDX-License-Identifier: BSD-3-Clause
# Every driver is built here, so that this folder of the build tree serves for EAL's -d.

# In code that fills descriptors, the compiler's own vectorising only adds moves between registers.
driver_args = ['-fno-tree-vectorize']

subdir('bus')
subdir('common')
subdir('crypto')
subdir('compress')
subdir('dma')
subdir('net')

# Kernels are compiled for their instruction set, and chosen at run time.
net_kernel_sets = {}
if host_machine.cpu_family() == 'x86_64'
  # DPDK's flags tune for CPUs on which an unaligned 32-byte access is better split in two.
  avx2_args = ['-mavx2', '-mbmi', '-mbmi2', '-mmovbe', '-mtune=skylake']
  net_kernel_sets += {'avx2': [net_avx2_sources, avx2_args]}
elif host_machine.cpu_family() == 'aarch64'
  net_kernel_sets += {'neon': [net_neon_sources, []]}
endif
net_kernels = []
foreach name, set : net_kernel_sets
  net_kernels += static_library('net_' + name, set[0], c_args: driver_args + set[1],
                                dependencies: net_deps,
                                gnu_symbol_visibility: 'hidden')
endforeach

net_common = static_library('net_common', net_sources, dependencies: net_deps,
                            gnu_symbol_visibility: 'hidden')

drivers = {'net': {'sources': net_queue_sources, 'parts': [net_common, net_kernels],
                   'tables': net_sources, 'deps': net_deps}}
offload_drivers = {
  'crypto': {'sources': crypto_sources, 'deps': offload_driver_dep},
  'compress': {'sources': compress_sources, 'deps': [offload_driver_dep, dependency('zlib')]},
  'dma': {'sources': dma_sources, 'deps': offload_driver_dep},
}
foreach name : offload_classes
  drivers += {name: offload_drivers[name]}
endforeach

pmdinfo = find_program('../buildtools/pmdinfo')
driver_libs = []
driver_paths = []
foreach name, driver : drivers
  info = custom_target(name + '_pmdinfo.c', output: name + '_pmdinfo.c', capture: true,
                       input: [bus_tables, driver.get('tables', driver['sources'])],
                       command: [pmdinfo, name + '_mlxk', '@INPUT@'])
  lib = shared_library('mlxk_' + name, driver['sources'], info,
                       c_args: driver_args,
                       link_whole: driver.get('parts', []),
                       dependencies: driver['deps'],
                       gnu_symbol_visibility: 'hidden',
                       install: true,
                       install_dir: pmddir,
                       install_rpath: pmd_rpath)
  set_variable(name + '_lib', lib)
  driver_libs += lib
  driver_paths += lib.full_path()
endforeach

# Links the drivers into a program, which then needs no -d. It calls nothing in them, so
# --as-needed alone would drop them.
mlxk_drivers_dep = declare_dependency(
  link_args: ['-Wl,--push-state,--no-as-needed'] + driver_paths + ['-Wl,--pop-state'],
  link_with: driver_libs)
mlxk_drivers_rpath = '$ORIGIN/../@0@:$ORIGIN/../@1@'.format(pmddir, get_option('libdir'))
