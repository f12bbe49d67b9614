# SPDX-License-Identifier: BSD-3-Clause

libmlxk_sources = files(
  'core/caps.c',
  'core/command.c',
  'core/device.c',
  'core/diagnosis.c',
  'core/eal.c',
  'core/eswitch.c',
  'core/loader.c',
  'core/open.c',
  'core/sysfs.c',
  'devx/crypto.c',
  'devx/mkey.c',
  'devx/object.c',
  'devx/qp.c',
  'devx/queue.c',
  'devx/steering.c',
  'mr/registry.c',
  'offload/accel.c',
  'offload/cq.c',
  'offload/device.c',
  'offload/direct_cq.c',
  'offload/engines.c',
  'offload/key.c',
  'offload/mkey.c',
  'offload/post.c',
  'offload/qp.c',
  'offload/region.c',
  'offload/ring.c',
  'offload/sgl.c',
  'offload/task.c',
)

install_headers(
  'include/mlxk/accel.h',
  'include/mlxk/api.h',
  'include/mlxk/cq.h',
  'include/mlxk/device.h',
  'include/mlxk/direct_cq.h',
  'include/mlxk/key.h',
  'include/mlxk/mkey.h',
  'include/mlxk/mlxk.h',
  'include/mlxk/qp.h',
  'include/mlxk/region.h',
  'include/mlxk/umr.h',
  subdir: 'mlxk',
)
public_inc = include_directories('include')

# The loader looks in mlxk/ beside libmlxk. This makes that true of the build tree as well.
glue_link = custom_target('glue-link', output: 'glue-link.stamp', depends: glue_libs,
                          command: ['sh', '-c', 'ln -sfn ../glue "$(dirname "$0")/mlxk" && : >"$0"',
                                    '@OUTPUT@'])

internal_map = meson.current_source_dir() / 'internal.map'
public_map = meson.current_source_dir() / 'public.map'
# For barriers and the like, which are inline. libmlxk links nothing of DPDK: see core/eal.h.
dpdk_headers_dep = dpdk_sdk_dep.partial_dependency(compile_args: true, includes: true)
# It is never unloaded: a thread that ends calls into it, to give back its cached mkeys.
libmlxk = shared_library('mlxk', libmlxk_sources,
                         soversion: '1',
                         # Packing a WQE's fields into vectors costs more than storing them.
                         c_args: cc.get_supported_arguments('-fno-tree-slp-vectorize'),
                         include_directories: [root_inc, public_inc],
                         dependencies: [dpdk_headers_dep, dl_dep, threads_dep],
                         link_args: ['-Wl,--version-script=' + public_map,
                                     '-Wl,--version-script=' + internal_map, '-Wl,-z,nodelete'],
                         link_depends: [public_map, internal_map, glue_link],
                         install: true)
libmlxk_public_dep = declare_dependency(link_with: libmlxk, include_directories: public_inc)
libmlxk_dep = declare_dependency(include_directories: root_inc,
                                 dependencies: [libmlxk_public_dep, dpdk_sdk_dep, threads_dep])
