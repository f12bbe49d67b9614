# SPDX-License-Identifier: BSD-3-Clause

libmlxk_sources = files(
  'device/caps.c',
  'device/device.c',
  'device/find.c',
  'device/loader.c',
  'device/primary.c',
  'devx/cq.c',
  'devx/mkey.c',
  'devx/object.c',
  'devx/rq.c',
  'devx/rqt.c',
  'devx/sq.c',
  'devx/tir.c',
  'devx/tis.c',
  'devx/umem.c',
  'devx/wq.c',
  'devx/uar.c',
  'memory/alloc.c',
  'memory/dpdk.c',
  'memory/keys.c',
  'memory/registry.c',
)

# The loader looks in mlxk/ beside libmlxk. This makes that true of the build tree as well.
glue_link = custom_target('glue-link', output: 'glue-link.stamp', depends: glue_libs,
                          command: ['sh', '-c', 'ln -sfn ../glue "$(dirname "$0")/mlxk" && : >"$0"',
                                    '@OUTPUT@'])

internal_map = meson.current_source_dir() / 'internal.map'
libmlxk = shared_library('mlxk', libmlxk_sources,
                         soversion: '1',
                         include_directories: root_inc,
                         dependencies: [dpdk_sdk_dep, dl_dep, threads_dep],
                         link_args: '-Wl,--version-script=' + internal_map,
                         link_depends: [internal_map, glue_link],
                         install: true)
libmlxk_dep = declare_dependency(link_with: libmlxk, include_directories: root_inc,
                                 dependencies: [dpdk_sdk_dep, threads_dep])

# Holds only the drivers, for EAL's -d.
pmddir = private_libdir / 'pmds'
import('pkgconfig').generate(name: 'mlxk',
                             description: 'Drivers and storage offloads for ConnectX adapters',
                             libraries: ['-L${libdir}', '-lmlxk'],
                             variables: ['pmddir=${libdir}/mlxk/pmds'])

subdir('pci')
