# SPDX-License-Identifier: BSD-3-Clause
project('mlxkit', 'c',
        version: '0.1.0',
        license: 'BSD-3-Clause',
        meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2',
                          'werror=true'])

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments('-D_GNU_SOURCE', '-DMLXK_VERSION="@0@"'.format(meson.project_version()),
                      '-Wformat=2', '-Wmissing-prototypes', '-Wshadow', '-Wstrict-prototypes',
                      '-Wundef', '-Wwrite-strings',
                      language: 'c')

# buildtools/dpdk/meson.build sets these variables too, for a build inside DPDK's tree.
root_inc = include_directories('.')
# What users neither link nor name on a command line: the glue and the software adapter's library.
private_libdir = get_option('libdir') / 'mlxk'
# Holds only the drivers, for EAL's -d.
pmddir = private_libdir / 'pmds'
pmd_rpath = '$ORIGIN/..:$ORIGIN/../..'
static_libdir = private_libdir
static_drivers_deps = []
offload_classes = ['crypto', 'compress', 'dma']

dl_dep = dependency('dl')
threads_dep = dependency('threads')
ibverbs_dep = dependency('libibverbs', required: get_option('glue'))
mlx4_dep = dependency('libmlx4', required: get_option('glue'))
mlx5_dep = dependency('libmlx5', required: get_option('glue'))
have_rdma_core = ibverbs_dep.found() and mlx4_dep.found() and mlx5_dep.found()

subdir('buildtools')
subdir('glue')
subdir('common')
subdir('drivers')
subdir('buildtools/static')
subdir('buildtools/pkgconfig')
subdir('sim')
subdir('app')
subdir('examples')
subdir('test')

# What buildtools/run starts.
if have_rdma_core
  alias_target('forwarder', mlxk_sim, mlxk_testpmd, glue_libs)
endif
