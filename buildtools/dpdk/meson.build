# SPDX-License-Identifier: BSD-3-Clause
# Stands in for our top meson.build inside DPDK's tree, where add-to-dpdk puts it in drivers/mlxk/.
# DPDK enters it after its own drivers.

fs = import('fs')
root_inc = [include_directories('.'), global_inc]
private_libdir = get_option('libdir') / 'mlxk'
static_libdir = get_option('libdir')
pmddir = driver_install_path
pmd_rpath = '@0@:@1@'.format(get_option('prefix') / private_libdir,
                             get_option('prefix') / get_option('libdir'))

# DPDK's dialect and warnings are not ours.
dialect = ['-std=gnu11', '-DMLXK_VERSION="@0@"'.format(fs.read('VERSION').strip())]
dialect += cc.get_supported_arguments('-Wno-cast-qual', '-Wno-pointer-arith', '-Wno-vla')

dl_dep = cc.find_library('dl')
threads_dep = dependency('threads')
ibverbs_dep = declare_dependency(compile_args: dialect, dependencies: dependency('libibverbs'))
mlx4_dep = dependency('libmlx4')
mlx5_dep = dependency('libmlx5')
have_rdma_core = true

dpdk_parts = [shared_rte_bus_pci, shared_rte_ethdev]
have_auxiliary_bus = is_variable('shared_rte_bus_auxiliary')
dpdk_parts += get_variable('shared_rte_bus_auxiliary', [])
offload_classes = []
foreach name : ['crypto', 'compress', 'dma']
  if is_variable('shared_rte_@0@dev'.format(name))
    offload_classes += name
    dpdk_parts += get_variable('shared_rte_@0@dev'.format(name))
  endif
endforeach
dpdk_sdk_dep = declare_dependency(compile_args: default_cflags + dialect, dependencies: dpdk_parts)

# These reach DPDK's programs and its libdpdk.pc. A static program finds the glue by its run path.
glue_rpath = '-Wl,-rpath,' + get_option('prefix') / private_libdir
static_drivers_deps = [dependency('libmnl'), dependency('zlib'),
                       declare_dependency(link_args: glue_rpath)]
# For app/meson.build, so that a program also runs before it is installed.
mlxk_build_rpath = meson.current_build_dir() / 'glue'

subdir('glue')
subdir('common')
subdir('drivers')
subdir('buildtools/static')

dpdk_drivers += static_drivers
